"""pygfx_scene.py FRAMES OUTPUT: draws twelve turning knots under three lights, and saves the last frame's bytes."""

import sys

import numpy as np
import pygfx as gfx
import pylinalg
from rendercanvas.offscreen import RenderCanvas

frames, output = sys.argv[1:]
scene = gfx.Scene()
scene.add(gfx.Background.from_color("#223", "#668"), gfx.AmbientLight(intensity=0.3))
for kind, position in [(gfx.DirectionalLight, (3, 5, 4)), (gfx.PointLight, (-3, 2, 4)), (gfx.SpotLight, (0, 4, 5))]:
    light = kind("#fff", 2)
    light.local.position = position
    scene.add(light)
knots = []
for index in range(12):
    if index % 2:
        material = gfx.MeshStandardMaterial(
            color=(0.2 + index / 16, 0.5, 0.3), roughness=0.2 + index / 20, metalness=0.3
        )
    else:
        material = gfx.MeshPhongMaterial(color=(0.3, 0.4, 0.2 + index / 16))
    knots.append(gfx.Mesh(gfx.torus_knot_geometry(0.6, 0.2, 64, 12), material))
    knots[-1].local.position = (index % 4 * 2 - 3, index // 4 * 2 - 2, 0)
scene.add(*knots)
camera = gfx.PerspectiveCamera(60, 4 / 3)
camera.local.z = 6

canvas = RenderCanvas(size=(640, 480))
renderer = gfx.WgpuRenderer(canvas)
canvas.request_draw(lambda: renderer.render(scene, camera))
for frame in range(int(frames)):
    for knot in knots:
        knot.local.rotation = pylinalg.quat_from_euler((frame * 0.1, frame * 0.07), order="XY")
    picture = np.asarray(canvas.draw())
picture.tofile(output)
