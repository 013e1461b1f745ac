"""How format_2.blend and format_2.json were made, with Blender 4.2. Neither is ever made again:
they stand for the files that users have saved."""

import json
import sys
from pathlib import Path

import bpy

import visual_attention
from visual_attention import api

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "helpers"))
import control_rigs  # noqa: E402
from baked import baked_curve, nudge  # noqa: E402
from measure import around, empty, key, poses, stored_values  # noqa: E402

visual_attention.register()
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.frame_end = 240
live, baked = control_rigs.neck_on_ik(), control_rigs.eyes_on_an_empty()
live.name, baked.name, baked.location.x = "Live", "Baked", 0.1
cup, lamp = empty(around(30), "Cup"), empty(around(-40), "Lamp")
key(baked.pose.bones["hips"], "rotation_quaternion", f1=(1, 0, 0, 0), f50=(1, 0.1, 0, 0))
api.add_characters([live, baked], seed=1)
api.add_perceivable(cup, lamp)
api.add_sound(lamp, 200, 2)
api.set_speech(live, [(10, 40)])
api.set_mood(live, "CURIOUS", 180)
api.new_take(live, start=110, end=240)
api.keep(live, 1, 60)
api.edit_look(live, 50, target=cup, head_share=0.5, offset=(0.1, 0))
api.add_cue(live, lamp, 80, 95, turn_time=0.6, tilt=0.2)
api.add_blink(live, 70, amount=0.5)
api.add_gesture(live, "NOD", 100)
api.bake(baked, tolerance_degrees=0.5, end=100)
nudge(baked_curve(baked, "head", 1), 1, 100, 0.05)
bpy.ops.wm.save_as_mainfile(filepath=str(HERE / "format_2.blend"), compress=True)
bpy.context.scene.frame_set(215)
expected = {"settings": stored_values()}
for each in (live, baked):
    expected[each.name] = poses(each, range(5, 240, 30), ["head", "eye.L"]).round(5).tolist()
expected["settings"] = {k: v for k, v in expected["settings"].items() if len(str(v)) < 200}
(HERE / "format_2.json").write_text(json.dumps(expected) + "\n")
