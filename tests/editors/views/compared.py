"""A wgpu program to compare with itself. Given a label, it differs in three ways: it has one more pass, of that name;
the last of 600 draws has two instances; and the 8x8 square of its 16x16 picture has another green."""

import sys

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

# With the debug flag, wgpu passes its labels on to Vulkan.
set_instance_extras(backends=["Vulkan"], flags=["Debug"])
device = wgpu.gpu.request_adapter_sync().request_device_sync()
changed = len(sys.argv) > 1
encoder = device.create_command_encoder()


def view_of(label):
    usage = wgpu.TextureUsage.RENDER_ATTACHMENT
    return device.create_texture(label=label, size=(16, 16, 1), format="rgba8unorm", usage=usage).create_view()


def pipeline_of(green):
    corners = """@vertex fn main(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4f(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1, 0, 1);
    }"""
    colour = f"""@fragment fn main() -> @location(0) vec4f {{
        return vec4f(1, {green}, 0, 1);
    }}"""
    return device.create_render_pipeline(
        layout="auto",
        vertex={"module": device.create_shader_module(code=corners)},
        fragment={"module": device.create_shader_module(code=colour), "targets": [{"format": "rgba8unorm"}]},
    )


def begin(label, view, load):
    target = {"view": view, "clear_value": (0, 0, 1, 1), "load_op": load, "store_op": "store"}
    return encoder.begin_render_pass(label=label, color_attachments=[target])


picture = view_of("Picture")
dots = begin("Dots", picture, "clear")
dots.set_pipeline(pipeline_of(0))
dots.set_scissor_rect(0, 0, 1, 1)
for index in range(600):
    dots.draw(3, 2 if changed and index == 599 else 1)
dots.end()
if changed:
    begin(sys.argv[1], view_of("Extra"), "clear").end()
square = begin("Square", picture, "load")
square.set_pipeline(pipeline_of(0.75 if changed else 0.25))
square.set_scissor_rect(4, 4, 8, 8)
square.draw(3)
square.end()
device.queue.submit([encoder.finish()])
