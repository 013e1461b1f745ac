"""The face's shape keys: which are found, how far they go, and that all meshes go together."""

from math import radians

import bpy
import pytest
from mathutils import Vector

from blinking import BLINK, OPEN, SHUT, blinking, keyed_bones, messages
from faces import EYES, Face, drive, value_of
from measure import Sight, around, key, misses, reopen
from visual_attention import api
from visual_attention.scene.layer import shape_key_drivers
from visual_attention.scene.live import saved_takes
from visual_attention.scene.rig import detect


def with_blinks(face, mesh=None, names=("eyeBlinkLeft", "eyeBlinkRight")):
    for side, name in zip("LR", names, strict=True):
        face.add_key(name, side, upper=1, mesh=mesh)
    return face


@pytest.mark.parametrize(
    "names",
    [
        ("eye-left-closure", "eye-right-closure"),
        ("facs_bs_EyeBlinkLeft_div2", "facs_bs_EyeBlinkRight_div2"),
        ("Genesis8_1Female__facs_jnt_EyeBlinkLeft", "Genesis8_1Female__facs_jnt_EyeBlinkRight"),
        ("eCTRLEyesClosedL", "eCTRLEyesClosedR"),
    ],
)
def test_the_blink_keys_of_makehuman_and_daz_are_known(names):
    face = Face()
    for name in names:
        face.add_key(name, "")
    assert tuple(each.key for each in detect.find(face.rig, [face.mesh]).morphs) == names


def test_the_look_keys_of_daz_are_known():
    face = Face()
    for side in EYES:
        face.rig.data.bones[f"eye.{side}"].name = f"Bone.{side}"
    face.mesh.vertex_groups.clear()
    keys = {
        "facs_bs_EyeLookInLeft_div2": "RIGHT",
        "facs_bs_EyeLookInRight_div2": "LEFT",
        "facs_jnt_EyeLookUpLeft": "UP",
        "facs_ctrl_EyeLookDownRight": "DOWN",
    }
    for name in keys:
        face.add_key(name, "")
    assert {e.key: e.motion for e in detect.find(face.rig, [face.mesh]).morphs} == keys


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_upper_and_a_lower_key_go_until_the_lids_meet(by_hand):
    face = Face()
    upper, lower = ("One", "Two") if by_hand else ("lid_top", "lid_bottom")
    if by_hand:
        blinking(face.rig)
    for side in EYES:
        for block in (
            face.add_key(f"{upper}.{side}", side, upper=0.9),
            face.add_key(f"{lower}.{side}", side, lower=0.5),
        ):
            if by_hand:
                row = face.rig.attention.shape_keys.add()
                row.mesh, row.key = face.mesh, block.name
    if not by_hand:
        blinking(face.rig)
    assert len(face.rig.attention.shape_keys) == 4
    assert [face.opening(side, BLINK) for side in "LR"] == [SHUT, SHUT]


@pytest.mark.parametrize("source", ["value", "keys", "driver"])
def test_each_eye_blinks_through_what_an_expression_leaves(source, tmp_path):
    face = with_blinks(Face())
    blinking(face.rig)
    assert face.opening("L", BLINK) == SHUT
    block = face.add_key("Smirk", "L", upper=0.4, lower=0.3)
    if source == "value":
        block.value = 1
    elif source == "keys":
        key(block, "value", f1=0, f4=1)
    else:
        drive(block, "value", -1, "frame > 2")
    for _ in ("live", "baked"):
        assert face.opening("L", OPEN) == pytest.approx(0.3, abs=0.05)
        assert [face.opening(side, BLINK) for side in "LR"] == [SHUT, SHUT]
        api.bake(face.rig)
    assert not api.bake_is_out_of_date(face.rig)
    reopen(tmp_path)
    assert not api.bake_is_out_of_date(bpy.data.objects["Rig"])


@pytest.mark.parametrize("names", [("eyeBlinkLeft", "eyeBlinkRight"), ("Blink_L", "Blink_R")])
def test_lashes_that_are_added_later_blink_with_the_face(names):
    face = with_blinks(Face())
    face.add_key("Smirk", "L", upper=0.5).value = 1
    blinking(face.rig)
    lashes = face.add_mesh("Lashes")
    assert face.opening("R", BLINK, lashes) > 0.9
    with_blinks(face, lashes, names)
    lashes.name = "Eyelashes"
    for _ in ("live", "baked"):
        assert face.opening("R", BLINK, lashes) == SHUT
        assert face.opening("L", BLINK, lashes) == pytest.approx(0.5, abs=0.03)
        api.bake(face.rig)


def test_a_take_that_was_saved_with_blinks_past_shut_plays_as_saved(tmp_path, monkeypatch):
    face = with_blinks(Face())
    face.add_key("Smirk", "L", upper=0.5).value = 1
    with monkeypatch.context() as older:
        older.setattr(shape_key_drivers, "AT_REST", 9)
        older.setattr(saved_takes, "MODEL", 2)
        blinking(face.rig)
        reopen(tmp_path)
    bpy.ops.wm.revert_mainfile()
    face.rig, face.mesh = bpy.data.objects["Rig"], bpy.data.objects["Face"]
    assert face.opening("L", BLINK) == pytest.approx(-0.5, abs=0.03)
    api.update_take(face.rig)
    assert face.opening("L", BLINK) == SHUT


def test_a_face_that_is_given_its_keys_later_blinks():
    face = Face()
    blinking(face.rig)
    assert "cannot blink" in messages()
    with_blinks(face)
    assert face.opening("L", BLINK) == SHUT
    assert not api.problems()


def test_lashes_whose_keys_are_driven_by_the_face_are_no_problem():
    face = with_blinks(Face())
    lashes = face.add_mesh("Lashes")
    with_blinks(face, lashes)
    for block in lashes.data.shape_keys.key_blocks[1:]:
        drive(block, "value", -1, "a", value_of(face.mesh, block.name))
    blinking(face.rig)
    assert face.opening("L", BLINK, lashes) == SHUT
    assert not api.problems()


def character_creator():
    """Its keys turn each eye 40° out, 30° in, 20° up and 22° down, by drivers on the bones."""
    face = with_blinks(Face())
    for side, (left, right) in {"L": (40, 30), "R": (30, 40)}.items():
        eye = face.rig.pose.bones[f"eye.{side}"]
        eye.rotation_mode = "XYZ"
        for index, ways in ((1, {"L": left, "R": -right}), (0, {"Up": -20, "Down": 22})):
            names = [face.add_key(f"Eye_{side}_Look_{way}", "").name for way in ways]
            a, b = map(radians, ways.values())
            sources = (value_of(face.mesh, name) for name in names)
            drive(eye, "rotation_euler", index, f"a * {a} + b * {b}", *sources)
    return face


@pytest.mark.parametrize(
    ("target", "parts"),
    [
        (around(18, 3, 2.3), "EYES"),
        (around(-14, 0.6, 1.57), "EYES"),
        (around(70, 3, 3.5), "BOTH"),
    ],
)
def test_eye_bones_that_shape_keys_drive_are_turned_through_those_keys(target, parts):
    face = character_creator()
    blinking(face.rig, Vector(target), parts=parts)
    sights = [Sight.of(face.rig, f"eye.{side}") for side in EYES]
    for _ in ("live", "baked"):
        assert max(misses(sight, target, [10, 25]).max() for sight in sights) < 1
        assert not api.problems()
        api.bake(face.rig)
    assert not keyed_bones(face.rig) & {"eye.L", "eye.R"}
