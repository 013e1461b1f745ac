"""How format_1.blend and format_1.json were made, with Blender 4.2. Neither is ever made again:
they stand for the files that users have saved."""

import json
import sys
from pathlib import Path

import bpy

import visual_attention
from visual_attention import api
from visual_attention.api import checks
from visual_attention.scene.properties import bone_mapping, settings

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
import skeletons  # noqa: E402
from measure import around, empty, key, poses, scene, stored_values  # noqa: E402


def use_every_setting(group, skip=()):
    for name, each in checks.declared(type(group)).items():
        if name in skip or each.type in {"STRING", "POINTER"}:
            continue
        if each.type == "BOOLEAN":
            setattr(group, name, not each.default)
        elif each.type == "ENUM":
            setattr(group, name, each.enum_items[-1].identifier)
        elif each.array_length:
            setattr(group, name, (0.1, 0.2, 0.3))
        else:
            setattr(group, name, 7 if each.type == "INT" else 0.9 * each.default or 0.25)


visual_attention.register()
bpy.ops.wm.read_homefile(use_empty=True)
scene().frame_end = 120
live, baked, cup, props = (
    skeletons.human(),
    skeletons.human(),
    empty(around(30), "Cup"),
    bpy.data.collections.new("Props"),
)
live.name, baked.name, baked.location.x = "Live", "Baked", 1
scene().collection.children.link(props)
props.objects.link(cup)
face = bpy.data.objects.new("Face", bpy.data.meshes.new("Face"))
face.data.from_pydata([(0, 0, 0), (0.3, 0, 1.7), (-0.3, 0.2, 1.7)], [], [(0, 1, 2)])
face.parent = live
scene().collection.objects.link(face)
for name in ("Basis", "Blink"):
    face.shape_key_add(name=name)
key(baked.pose.bones["head"], "rotation_quaternion", f1=(1, 0, 0, 0), f50=(1, 0.1, 0, 0))
api.add_characters([live, baked])
row = live.attention.shape_keys.add()
row.mesh, row.key = face, "Blink"
api.add_perceivable(cup, props)
api.add_perceivable(baked, bone="hand.L")
use_every_setting(live.attention, skip=bone_mapping.MAPPING_SETTINGS)
for owner in (cup, props):
    use_every_setting(owner.attention_perceivable)
use_every_setting(settings.scene_settings(scene()))
live.attention.perceives = scene().attention.blockers = props
api.add_cue(live, cup, 20, 25, parts="EYES")
api.add_cue(live, baked, 35, 40, bone="hand.L", parts="HEAD")
api.set_target(live, around(-30), 55)
api.add_cue(live, None, 85, 88)
api.add_cue(live, cup, 100, 105, kind="LOOK_AWAY")
api.add_cue(live, cup, 110, 120, kind="IGNORE", enabled=False)
api.set_speech(live, [(10, 30)])
api.lock(live, 30)
api.bake(baked, target_empty=True, tolerance_degrees=0.5)
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1], compress=True)
expected = {
    "settings": stored_values(),
    "locked": poses(live, [10, 25], ["head", "eye.L"]).round(5).tolist(),
    "baked": poses(baked, [10, 100], ["head", "eye.L"]).round(5).tolist(),
}
(HERE / "format_1.json").write_text(json.dumps(expected, indent=None) + "\n")
