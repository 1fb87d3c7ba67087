"""A wgpu program that clears a texture in one render pass for each of its arguments, which label the passes."""

import sys

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

# With the debug flag, wgpu passes its labels on to Vulkan.
set_instance_extras(backends=["Vulkan"], flags=["Debug"])
device = wgpu.gpu.request_adapter_sync().request_device_sync()
texture = device.create_texture(
    label=sys.argv[1], size=(16, 16, 1), format="rgba8unorm", usage=wgpu.TextureUsage.RENDER_ATTACHMENT
)
target = {"view": texture.create_view(), "clear_value": (1, 0.5, 0, 1), "load_op": "clear", "store_op": "store"}
encoder = device.create_command_encoder()
for label in sys.argv[1:]:
    encoder.begin_render_pass(label=label, color_attachments=[target]).end()
device.queue.submit([encoder.finish()])
