"""Renders the README's picture: the sample photo beside the head that the installed add-on makes of it."""

import math
import os
import tempfile
from pathlib import Path

from PIL import Image

from build_extension import NEAREST_PYTHON, build_library, build_zip, this_platform
from sources import ROOT

WIDTH, HEIGHT = 300, 400
# Degrees of turn, and shape keys.
POSES: list[tuple[float, dict[str, float]]] = [
    (0, {}),
    (-32, {"mouthSmileLeft": 0.7, "mouthSmileRight": 0.7, "jawOpen": 0.15}),
    (20, {"eyeBlinkLeft": 1, "browOuterUpRight": 0.8, "jawOpen": 0.4}),
]


def render(scratch: Path, photo: Path) -> list[Image.Image]:
    os.environ["BLENDER_USER_RESOURCES"] = str(scratch)
    import bpy

    archive = build_zip(this_platform(), NEAREST_PYTHON, build_library(scratch), scratch / "zip")
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.lifemask.reconstruct(filepath=str(photo))
    scene, head = bpy.context.scene, bpy.context.active_object
    bpy.ops.object.light_add(type="SUN", rotation=(1.25, 0, -0.35))
    bpy.context.object.data.angle, bpy.context.object.data.energy = 0.8, 2.6
    bpy.ops.object.camera_add(location=(0, -1, 0.118), rotation=(math.pi / 2, 0, 0))
    scene.camera, scene.world = bpy.context.object, bpy.data.worlds.new("World")
    scene.camera.data.lens, scene.world.color = 100, (0.7, 0.7, 0.7)
    scene.render.engine, scene.cycles.samples, scene.view_settings.view_transform = "CYCLES", 32, "Standard"
    scene.render.resolution_x, scene.render.resolution_y = WIDTH, HEIGHT
    pictures, rig = [], head.parent
    for turn, weights in POSES:
        rig.rotation_euler.z = math.radians(turn)
        rig.location.x = -0.04 * math.sin(rig.rotation_euler.z)  # it turns about the neck, behind its middle
        for key in head.data.shape_keys.key_blocks:
            key.value = weights.get(key.name, 0)
        scene.render.filepath = str(scratch / "pose.png")
        bpy.ops.render.render(write_still=True)
        pictures.append(Image.open(scene.render.filepath).convert("RGB"))
    return pictures


if __name__ == "__main__":
    sample = ROOT / "samples/portrait.jpg"
    with tempfile.TemporaryDirectory() as folder:
        tiles = [Image.open(sample).resize((WIDTH, HEIGHT), box=(136, 4, 316, 244)), *render(Path(folder), sample)]
    sheet = Image.new("RGB", (WIDTH * len(tiles), HEIGHT))
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (index * WIDTH, 0))
    sheet.save(ROOT / "docs/result.jpg", quality=90)
