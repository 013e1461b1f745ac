"""How format_2_bakes.blend and .json were made, with Blender 4.2 and the last release of format 2.
Neither is ever made again: they stand for the files that users have saved."""

import json
import sys
from pathlib import Path

import bpy

import visual_attention
from visual_attention import api

sys.path.insert(0, str(Path(visual_attention.__file__).parent / "tests"))
from baked import STILL, TURNED, actor, baked_curve, nudge, retime, shown, turn

SEEN, FRAMES = ("spine", "chest", "head", "eye.L", "upper_arm.R"), range(2, 33, 6)


def seen(armature):
    return [each.round(5).tolist() for each in shown(armature, SEEN, FRAMES)]


def key_an_arm(armature):
    turn(armature, "upper_arm.R", f5=STILL, f20=TURNED)


def move_all_keys(armature):
    retime(armature, lambda frame: frame + 4)


visual_attention.register()
bpy.ops.wm.read_homefile(use_empty=True)
expected = {}
for name, mode, work in (
    ("Action", "ACTION", key_an_arm),
    ("Strip", "NLA", key_an_arm),
    ("Moved", "ACTION", move_all_keys),
):
    work(twin := actor(face=True))
    api.remove_character(twin)
    expected[name] = {"own": seen(twin)}
    bpy.data.batch_remove([*twin.children, twin.animation_data.action, twin])
    armature = actor(face=True, name=name)
    armature.location.y = 50 * len(expected)
    armature.animation_data.action.name = f"{name} Body"
    api.bake(armature, mode=mode, target_empty=True)
    nudge(baked_curve(armature, "eye.L", 1), 8, 14, 0.1)
    work(armature)
    expected[name]["baked"] = seen(armature)
bpy.data.orphans_purge(do_recursive=True)
out = Path(__file__).with_name("format_2_bakes")
bpy.ops.wm.save_as_mainfile(filepath=str(out.with_suffix(".blend")), compress=True)
out.with_suffix(".json").write_text(json.dumps(expected) + "\n")
