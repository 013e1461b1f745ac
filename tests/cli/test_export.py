"""A looping idle with blinks, through Blender's exporters and back."""

import json
import re

import bpy
import numpy as np
import pytest
from io_scene_fbx import parse_fbx

from measure import around, ball, frames, gap, key, over, poses, scene
from support import import_rig
from visual_attention import api
from visual_attention.cli import files
from visual_attention.demos.mannequin import add_mannequin

END = 73


def mannequin():
    return add_mannequin("Ann"), "spine"


def rocketbox():
    rig, _ = import_rig("rocketbox_female_facial.fbx")
    # Its other 170 shape keys would only slow the exporters down.
    (mesh,) = rig.children
    for block in mesh.data.shape_keys.key_blocks[1:]:
        if "Blink" not in block.name:
            mesh.shape_key_remove(block)
    return rig, "Bip01 Spine1"


def baked_idle(build, mode="ACTION"):
    rig, spine = build()
    scene().frame_start, scene().frame_end = 1, END
    key(rig.pose.bones[spine], "location", f1=(0, 0, 0))
    rig.pose.bones[spine].rotation_mode = "XYZ"
    key(rig.pose.bones[spine], "rotation_euler", f1=(0, 0, 0), f30=(0.1, 0.1, 0), f73=(0, 0, 0))
    api.add_character(rig, seed=3, loop=True, blink_rate=40)
    api.add_perceivable(ball(around(35)))
    api.add_cue(rig, ball(around(-20), "Cup"), 25, 45)
    api.bake(rig, mode=mode)
    return rig


def skeleton(rig):
    return {bone.name: bone.parent and bone.parent.name for bone in rig.data.bones}


def motion(rig, bones):
    """Each bone's turn from rest, in world axes, since importers choose bone axes of their own."""
    scene().frame_set(scene().frame_start)
    rest = np.array([(rig.matrix_world @ rig.data.bones[b].matrix_local).to_3x3() for b in bones])
    return poses(rig, bones=bones) @ np.linalg.inv(rest)


def blinks():
    """(frames, shape keys)"""
    every = (block for keys in bpy.data.shape_keys for block in keys.key_blocks)
    blocks = sorted((block for block in every if "Blink" in block.name), key=lambda b: b.name)
    return over(frames(), lambda: [block.value for block in blocks])


def clips(path):
    if path.suffix == ".fbx":
        root, _ = parse_fbx.parse(str(path))
        objects = next(each for each in root.elems if each.id == b"Objects").elems
        stacks = [each for each in objects if each.id == b"AnimationStack"]
        return [stack.props[1].split(b"\0")[0].decode() for stack in stacks]
    data = path.read_bytes()
    document = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    return [animation["name"] for animation in document["animations"]]


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.parametrize(
    ("build", "mode"), [(mannequin, "ACTION"), (mannequin, "NLA"), (rocketbox, "ACTION")]
)
def test_one_looping_clip_comes_back_with_body_gaze_and_blinks(tmp_path, build, mode, suffix):
    rig = baked_idle(build, mode)
    name, parents, head = rig.name, skeleton(rig), rig.attention.head_bone
    bones = list(parents)
    turns, weights = motion(rig, bones), blinks()
    of_head = turns[:, bones.index(head)]
    assert gap(of_head, of_head[:1]) > 10
    if build is rocketbox:
        assert weights.max() > 0.5
    else:
        assert gap(turns[:, bones.index("lid.L")], turns[:, bones.index("eye.L")]) > 30

    files.write(path := tmp_path / f"idle{suffix}")
    assert clips(path) == ["idle"]
    files.read(path, allow_scripts=False, fps=24)
    rig = bpy.data.objects[name]
    assert skeleton(rig) == parents
    assert len(frames()) == END
    back, weights_back = motion(rig, bones), blinks()
    assert gap(back, turns) < 0.5
    assert gap(back[0], back[-1]) < 0.05
    np.testing.assert_allclose(weights_back, weights, atol=0.01)
    np.testing.assert_allclose(weights_back[0], weights_back[-1], atol=0.01)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_default_options_export_the_users_clip_and_the_bake_and_no_other(tmp_path, suffix):
    baked_idle(mannequin)
    exporter = bpy.ops.export_scene.fbx if suffix == ".fbx" else bpy.ops.export_scene.gltf
    exporter(filepath=str(path := tmp_path / f"idle{suffix}"))
    assert {re.sub(r".*\|", "", clip) for clip in clips(path)} == {"AnnAction", "AnnAction + Gaze"}
