"""Remake the how-tos' pictures: python tools/pictures/stills.py

It needs ImageMagick, and the Rocketbox character in ../shared/rigs.
"""

import subprocess
import tempfile
from pathlib import Path

import bpy
import close_up

import visual_attention
from visual_attention import api
from visual_attention.demos import catalogue, draft_shading, video

IMAGES = Path(__file__).parents[2] / "docs" / "images"
DEMO_FRAMES = {"cafe": 100, "conversation": 120, "market-walk": 150, "tennis": 100}
SMALL = ["-strip", "-colors", "128", "-depth", "8"]


def acting(folder: str) -> None:
    armature = close_up.rocketbox()
    api.add_character(armature, seed=2, blink_rate=0)
    ahead = bpy.context.scene.camera.location[:]
    api.add_cue(armature, (0, -0.5, 1.4), 1, 40, manner="READ")
    for start, style in ((41, {"lids": -0.7}), (81, {"lids": 1}), (121, {"manner": "THINK"})):
        api.add_cue(armature, ahead, start, start + 39, **style)
    api.add_cue(armature, ahead, 161, 200)
    api.add_blink(armature, 190, side="LEFT")
    files = close_up.render(range(30, 200, 40), Path(folder, "acting"))
    tiles = ["-tile", "5x", "-geometry", "+2+2"]
    subprocess.run(["montage", *files, *tiles, *SMALL, IMAGES / "close-up.png"], check=True)


def demo(name: str, frame: int, folder: str) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.window.scene = catalogue.build(name)
    draft_shading.apply(scene)
    video.set_up_cycles(scene)
    scene.render.image_settings.file_format = "PNG"
    (file,) = close_up.render([frame], Path(folder, name))
    subprocess.run(["convert", file, *SMALL, IMAGES / f"demo-{name}.png"], check=True)


if __name__ == "__main__":
    visual_attention.register()
    with tempfile.TemporaryDirectory() as temporary:
        acting(temporary)
        for each in DEMO_FRAMES.items():
            demo(*each, temporary)
