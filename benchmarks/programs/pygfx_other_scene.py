"""pygfx_other_scene.py [--unusual] FRAMES OUTPUT: another scene for the shaders of pygfx_scene.py.

`--unusual` has settings that make every guard from that scene fail.
"""

import math
import sys

import numpy as np
import pygfx as gfx
from rendercanvas.offscreen import RenderCanvas

*flags, frames, output = sys.argv[1:]
is_unusual = "--unusual" in flags
lights = gfx.DirectionalLight(intensity=1.5), gfx.PointLight(intensity=30, decay=1.5), gfx.SpotLight(intensity=4)
world = gfx.Scene().add(gfx.AmbientLight("#cdf", 0.2), *lights)
world.add(gfx.Background.from_color((0.1, 0.3, 0.2, 0.9 if is_unusual else 1), "#963"))
for light, position, colour in zip(lights, [(-4, 6, 2), (2, 3, 3), (0, 7, 1)], ["#fed", "#8af", "#f96"], strict=True):
    light.local.position, light.color = position, colour if is_unusual else "#fff"
for index in range(8):
    material = (gfx.MeshStandardMaterial, gfx.MeshPhongMaterial)[index % 2](color=gfx.Color.from_hsv(index / 8, 0.6, 1))
    shape = gfx.Mesh(gfx.sphere_geometry(1.1) if index % 3 else gfx.box_geometry(1.6, 2.2, 1.6), material)
    shape.local.position = (3 * math.cos(index * math.tau / 8), 0, 3 * math.sin(index * math.tau / 8))
    world.add(shape)

eye, canvas = gfx.PerspectiveCamera(50, 4 / 3), RenderCanvas(size=(560, 420))
renderer = gfx.WgpuRenderer(canvas, gamma_correction=1.2 if is_unusual else 1)
canvas.request_draw(lambda: renderer.render(world, eye))
for frame in range(int(frames)):
    eye.local.position = (7 * math.sin(frame / 20), 4, 7 * math.cos(frame / 20))
    eye.look_at((0, 0, 0))
    picture = canvas.draw()
np.asarray(picture).tofile(output)
