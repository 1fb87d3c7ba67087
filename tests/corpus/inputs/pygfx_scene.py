"""A lit, shadowed scene on pygfx's offscreen canvas. It knows nothing of vkscope.

Usage: pygfx_scene.py FILE. Writes the RGBA pixels of four frames there, one after another.
"""

import sys

import numpy as np
import pygfx as gfx
from rendercanvas.offscreen import RenderCanvas
from wgpu.backends.wgpu_native.extras import set_instance_extras

set_instance_extras(backends=["Vulkan"])
canvas = RenderCanvas(size=(320, 240), pixel_ratio=1)
renderer = gfx.WgpuRenderer(canvas)

checks = (np.indices((16, 16)).sum(axis=0) % 2 * 120 + 120).astype(np.uint8)
floor = gfx.Mesh(gfx.box_geometry(9, 0.2, 9), gfx.MeshPhongMaterial(map=gfx.Texture(checks, dim=2)))
floor.local.y = -1.6
floor.receive_shadow = True
knot = gfx.Mesh(gfx.torus_knot_geometry(1, 0.3, 64, 12), gfx.MeshStandardMaterial(color="#e08030", roughness=0.4))
knot.cast_shadow = True
sun = gfx.DirectionalLight(intensity=2, cast_shadow=True)
sun.local.position = (3, 8, 2)
lamp = gfx.PointLight("#80a0ff", 2, cast_shadow=True)
lamp.local.position = (-3, 3, 2)
scene = gfx.Scene().add(gfx.Background.from_color("#102030"), floor, knot, sun, lamp, gfx.AmbientLight(intensity=0.3))

camera = gfx.PerspectiveCamera(55, 4 / 3)
camera.local.position = (0, 3, 7)
camera.look_at((0, 0, 0))
canvas.request_draw(lambda: renderer.render(scene, camera))

with open(sys.argv[1], "wb") as file:
    for frame in range(4):
        knot.local.euler_y = frame / 2
        file.write(np.asarray(canvas.draw()).tobytes())
