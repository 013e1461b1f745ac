"""How format_3.blend and format_3.json were made, with Blender 4.2. Neither is ever made again:
they stand for the files that users have saved."""

import json
import sys
from pathlib import Path

import bpy

import visual_attention
from visual_attention import api

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "helpers"))
from baked import baked_curve, nudge  # noqa: E402
from measure import around, empty, key, poses, stored_values  # noqa: E402
from visual_attention.demos.mannequin import add_mannequin  # noqa: E402

visual_attention.register()
bpy.ops.wm.read_homefile(use_empty=True)
scene = bpy.context.scene
scene.frame_end = 216
cast = live, baked, captured = [
    add_mannequin(name, location=(place, 0, 0))
    for name, place in (("Live", 0), ("Baked", 1.5), ("Captured", -1.5))
]
cup, lamp = empty(around(30), "Cup"), empty(around(-40), "Lamp")
key(baked.pose.bones["hips"], "rotation_quaternion", f1=(1, 0, 0, 0), f50=(1, 0.1, 0, 0))
key(captured.pose.bones["head"], "rotation_quaternion", f60=(1, 0, 0, 0), f72=(1, 0, 0.3, 0))
api.add_characters([live, baked], seed=1, eye_contact=0.8, nodding=0.5, earshot=3)
api.add_character(captured, seed=3, parts="EYES")
api.add_perceivable(cup, lamp)
api.set_speech(live, [(10, 40)])
api.add_cue([live, baked], lamp, 80, 95, manner="SCAN", lids=0.3)
api.add_cue(live, baked, 150, 170, feature="MOUTH")
api.add_blink(live, 70, side="LEFT", count=2)
api.insert_time(scene, 120, 24)
api.lock(live, 50)
api.bake(baked, tolerance_degrees=0.5)
nudge(baked_curve(baked, "head", 1), 1, 100, 0.05)
bpy.ops.wm.save_as_mainfile(filepath=str(HERE / "format_3.blend"), compress=True)
scene.frame_set(215)
expected = {"settings": {k: v for k, v in stored_values().items() if len(str(v)) < 200}}
for each in cast:
    expected[each.name] = poses(each, range(5, 240, 30), ["head", "eye.L"]).round(5).tolist()
(HERE / "format_3.json").write_text(json.dumps(expected) + "\n")
