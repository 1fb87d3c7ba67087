"""Conway's Game of Life in wgpu-py, one submit a generation. It knows nothing of vkscope.

Usage: wgpu_life.py FOLDER. Writes each generation's cells there as 32-bit integers, from 0.bin for the start.
"""

import sys
from pathlib import Path

import numpy as np
import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

SIDE = 96
GENERATIONS = 6
SHADER = f"""
@group(0) @binding(0) var<storage, read> before: array<u32>;
@group(0) @binding(1) var<storage, read_write> after: array<u32>;
const side = {SIDE}u;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) cell: vec3<u32>) {{
    var living = 0u;
    for (var i = 0u; i < 9u; i++) {{
        living += before[(cell.y + side - 1u + i / 3u) % side * side + (cell.x + side - 1u + i % 3u) % side];
    }}
    let index = cell.y * side + cell.x;
    after[index] = u32(living == 3u || (living == 4u && before[index] == 1u));
}}
"""


def main(folder):
    # With the debug flag, wgpu passes its labels on to Vulkan.
    set_instance_extras(backends=["Vulkan"], flags=["Debug"])
    device = wgpu.gpu.request_adapter_sync().request_device_sync()
    start = np.random.default_rng(1).integers(0, 2, SIDE * SIDE, np.uint32)
    (folder / "0.bin").write_bytes(start.tobytes())

    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
    buffers = [
        device.create_buffer_with_data(label="Even generation", data=start, usage=usage),
        device.create_buffer(label="Odd generation", size=start.nbytes, usage=usage),
    ]
    module = device.create_shader_module(code=SHADER)
    pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module, "entry_point": "main"})

    for generation in range(1, GENERATIONS + 1):
        entries = [{"binding": i, "resource": {"buffer": buffer}} for i, buffer in enumerate(buffers)]
        encoder = device.create_command_encoder()
        compute = encoder.begin_compute_pass(label=f"Generation {generation}")
        compute.set_pipeline(pipeline)
        compute.set_bind_group(0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries))
        compute.dispatch_workgroups(SIDE // 8, SIDE // 8)
        compute.end()
        device.queue.submit([encoder.finish()])
        (folder / f"{generation}.bin").write_bytes(device.queue.read_buffer(buffers[1]))
        buffers.reverse()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
