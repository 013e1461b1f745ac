"""Copies of a baked character, library overrides, and bakes from older files."""

import json

import bpy
import numpy as np
import pytest

from baked import (
    EQUAL,
    TURNED,
    actor,
    baked_curve,
    face_keys,
    linked,
    nudge,
    override,
    pose,
    shown,
    turn,
)
from measure import around, curves_in, gap, reopen, scene
from support import ROOT
from visual_attention import api, compat
from visual_attention.scene.bake import status
from visual_attention.scene.properties import settings

MODES = pytest.mark.parametrize("mode", ["ACTION", "NLA"])
SEEN = ("chest", "head", "eye.L", "upper_arm.L")


def duplicate(operator):
    for obj in scene().objects:
        obj.select_set(obj.name in {"Actor", "Face"})
    operator()


COPIES = {
    "duplicate": lambda: duplicate(bpy.ops.object.duplicate),
    "linked duplicate": lambda: duplicate(lambda: bpy.ops.object.duplicate(linked=True)),
    "scene": lambda: bpy.ops.scene.new(type="FULL_COPY"),
}


@MODES
@pytest.mark.parametrize("how", COPIES)
def test_a_copy_loses_its_own_bake_and_the_original_keeps_its(how, mode):
    armature, first = actor(face=True), scene()
    api.configure(armature, influence=0)
    plain, _ = shown(armature, SEEN)
    api.configure(armature, influence=1)
    api.bake(armature, mode=mode, target_empty=True)
    baked, values = shown(armature, SEEN)
    COPIES[how]()
    copy = scene().objects["Actor.001"]
    api.bake(copy, mode=mode, target_empty=True)
    assert copy.attention_bake.target != armature.attention_bake.target
    api.remove_character(copy)
    after, values_after = shown(copy, SEEN)
    assert gap(after, plain) < 0.01
    assert values_after.max() == (values.max() if how == "linked duplicate" else 0)
    bpy.context.window.scene = first
    after, values_after = shown(armature, SEEN)
    assert gap(after, baked) < 0.01
    assert values_after == pytest.approx(values)
    api.remove_character(armature)
    assert not [each.name for each in (*bpy.data.actions, *bpy.data.objects) if "Gaze" in each.name]


@MODES
@pytest.mark.parametrize("baked_in", ["the shot", "the library"])
def test_a_bake_on_an_override_stays_removed_after_reopening(baked_in, mode, tmp_path):
    armature = actor()
    live = pose(armature, *SEEN)
    if baked_in == "the library":
        api.bake(armature, mode=mode)
    linked(tmp_path)
    for _ in range(2):
        if not settings.is_baked(override()):
            api.bake(override(), mode=mode)
        reopen(tmp_path)
        assert settings.is_baked(override())
        assert not api.bake_is_edited(override())
        assert gap(pose(override(), *SEEN), live) < EQUAL[mode]
        api.remove_bake(override())
        reopen(tmp_path)
        assert not settings.is_baked(override())
        assert gap(pose(override(), *SEEN), live) < 0.01


@MODES
def test_an_override_of_a_rig_with_no_animation_loses_its_bake(mode, tmp_path):
    armature = actor()
    api.remove_character(armature)
    armature.animation_data_clear()
    linked(tmp_path)
    turn(override(), "spine", f1=(1, 0, 0, 0), f20=TURNED)
    api.add_character(override())
    api.add_cue(override(), around(30), 14, 30)
    live = pose(override(), *SEEN)
    for step in (lambda rig: api.bake(rig, mode=mode), api.remove_bake) * 2:
        step(override())
        reopen(tmp_path)
        assert gap(pose(override(), *SEEN), live) < EQUAL[mode]
    assert not list(compat.strips(override()))


@pytest.mark.parametrize("whole", [False, True])
def test_an_override_whose_mesh_has_a_corrective_driver_plays_and_bakes(whole, tmp_path):
    armature = actor(face=True)
    variable = face_keys(armature).key_blocks["Smile"].driver_add("value").driver.variables.new()
    variable.type, variable.targets[0].id = "TRANSFORMS", armature
    variable.id_data.animation_data.drivers[-1].driver.type = "AVERAGE"
    live = pose(armature, *SEEN)
    linked(tmp_path, editable=whole)
    assert gap(pose(override(), *SEEN), live) < 0.01
    assert "Make its mesh local" in api.problems()[0].message
    api.bake(override())
    reopen(tmp_path)
    assert gap(pose(override(), *SEEN), live) < 0.05


OLD = ROOT / "tests" / "data" / "format_1_bakes"
OLD_SEEN, OLD_FRAMES = ("spine", "head", "eye.L", "arm.R"), range(2, 33, 6)


def open_old(name):
    bpy.ops.wm.open_mainfile(filepath=str(OLD.with_suffix(".blend")), load_ui=False)
    return scene().objects[name], json.loads(OLD.with_suffix(".json").read_text())[name]


def assert_shows(armature, expected):
    poses, values = shown(armature, OLD_SEEN, OLD_FRAMES)
    assert gap(poses, np.array(expected[0])) < 0.02
    assert values == pytest.approx(np.array(expected[1]), abs=1e-4)


@pytest.mark.parametrize("name", ["Action", "Strip", "Worked"])
def test_a_format_1_bake_plays_bakes_again_and_comes_off_with_the_users_work_kept(name):
    armature, expected = open_old(name)
    assert_shows(armature, expected["baked"])
    assert api.bake_is_edited(armature) == (name == "Worked")
    mode, old = "NLA" if name == "Strip" else "ACTION", armature.attention_bake.action
    follower, target = scene().objects[f"{name} Follower"], armature.attention_bake.target
    keys = curves_in(old)
    api.bake(armature, mode=mode, target_empty=True)
    assert follower.constraints[0].target == target == armature.attention_bake.target
    baked = shown(armature, OLD_SEEN, OLD_FRAMES)
    api.remove_bake(armature)
    assert gap(shown(armature, OLD_SEEN, OLD_FRAMES)[0], baked[0]) < EQUAL[mode]
    api.remove_character(armature)
    assert_shows(armature, expected["own"])
    assert armature.animation_data.action.name == f"{name} Body"
    assert not armature.animation_data.nla_tracks
    assert name != "Worked" or (old.use_fake_user and curves_in(old) == keys)


@pytest.mark.parametrize("discard", [False, True])
def test_the_action_that_keeps_format_1_polish_is_named_until_it_is_let_go(discard):
    def messages():
        return [each.message for each in api.problems() if "bake of" in each.message]

    armature, _ = open_old("Worked")
    old = armature.attention_bake.action
    assert len(messages()) == 1
    assert status.has_polish(armature)
    for _ in range(2):
        api.bake(armature, discard_edits=discard)
    assert [f"'{old.name}'" in each for each in messages()] == [True] * (not discard)
    old.use_fake_user = False
    assert not messages()


def test_a_copy_of_the_baked_action_is_not_taken_for_gaze_keyed_twice():
    armature = actor()
    live = pose(armature, *SEEN)
    api.bake(armature)
    armature.animation_data.action = armature.animation_data.action.copy()
    assert gap(pose(armature, *SEEN), live) < 0.05
    assert not api.problems()


@pytest.mark.parametrize("name", ["Action", "Strip"])
def test_a_format_1_bake_takes_polish_and_a_bake_of_other_frames(name):
    armature, _ = open_old(name)
    nudge(baked_curve(armature, "eye.L", 1), 8, 14, 0.1)
    before, values = shown(armature, OLD_SEEN, range(1, 25))
    api.bake(armature, start=25, mode="NLA" if name == "Strip" else "ACTION")
    after, values_after = shown(armature, OLD_SEEN, range(1, 25))
    assert gap(after, before) < 0.1
    assert values_after == pytest.approx(values, abs=1e-4)


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("name", ["Action", "Strip", "Moved"])
def test_a_format_2_bake_plays_bakes_again_and_comes_off_with_the_users_work_kept(name, again):
    def seen():
        return shown(armature, ("spine", "chest", "head", "eye.L", "upper_arm.R"), OLD_FRAMES)

    path = OLD.with_name("format_2_bakes")
    bpy.ops.wm.open_mainfile(filepath=str(path.with_suffix(".blend")), load_ui=False)
    armature = scene().objects[name]
    expected = json.loads(path.with_suffix(".json").read_text())[name]
    assert gap(seen()[0], np.array(expected["baked"][0])) < 0.1
    assert seen()[1] == pytest.approx(np.array(expected["baked"][1]), abs=1e-4)
    assert status.has_polish(armature)
    if again:
        api.bake(armature, mode="NLA" if name == "Strip" else "ACTION")
        assert status.has_polish(armature)
        assert not api.bake_is_out_of_date(armature)
    api.remove_character(armature)
    assert gap(seen()[0], np.array(expected["own"][0])) < 0.02
    assert armature.animation_data.action.name == f"{name} Body"
    assert not armature.animation_data.nla_tracks
