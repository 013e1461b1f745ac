"""Remake the picture in docs/how-to-capture.md: python tools/pictures/capture.py

It needs ImageMagick, and the Rocketbox character in ../shared/rigs.
"""

import subprocess
import tempfile
from math import radians
from pathlib import Path

import close_up
from mathutils import Quaternion

import visual_attention
from visual_attention import api

FRAMES = (20, 25, 28, 32, 40)
PICTURE = Path(__file__).parents[2] / "docs" / "images" / "capture.png"

if __name__ == "__main__":
    visual_attention.register()
    armature = close_up.rocketbox()
    head = armature.pose.bones["Bip01 Head"]
    rest = (armature.matrix_world @ head.bone.matrix_local).to_quaternion()
    for frame, yaw in ((24, -16), (38, 20)):
        head.rotation_quaternion = rest.inverted() @ Quaternion((0, 0, 1), radians(yaw)) @ rest
        head.keyframe_insert("rotation_quaternion", frame=frame)
    with tempfile.TemporaryDirectory() as folder:
        files = close_up.render(FRAMES, Path(folder, "before"))
        api.add_character(armature, parts="EYES", seed=2, blink_rate=0)
        files += close_up.render(FRAMES, Path(folder, "after"))
        tiles = ["-tile", f"{len(FRAMES)}x", "-geometry", "+2+2", "-depth", "8", "-strip"]
        subprocess.run(["montage", *files, *tiles, PICTURE], check=True)
