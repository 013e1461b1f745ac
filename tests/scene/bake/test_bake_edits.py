"""No edit of a baked action costs the user their own curves, or leaves gaze in them."""

import bpy
import numpy as np
import pytest

from baked import END, EQUAL, STILL, TURNED, actor, linked, override, shown, turn
from measure import around, curves_in, gap, own_curves, reopen, scene
from visual_attention import api

SEEN = ("hips", "spine", "chest", "neck", "head", "eye.L", "upper_arm.L")
MODES = pytest.mark.parametrize("mode", ["ACTION", "NLA"])


def seen(armature, frames=range(1, END + 1, 2)):
    return shown(armature, SEEN, frames)[0]


def in_dope_sheet(armature, first, last, operator, bone=""):
    """Run an operator on the keys between two frames, with frame 16 as the pivot."""
    scene().frame_set(16)
    for curve in own_curves(armature):
        for point in curve.keyframe_points:
            is_chosen = first <= point.co.x <= last and bone in curve.data_path
            point.select_control_point = is_chosen
            point.select_left_handle = point.select_right_handle = is_chosen
    window = bpy.context.window_manager.windows[0]
    area = max(window.screen.areas, key=lambda each: each.width * each.height)
    area.type = "DOPESHEET_EDITOR"
    area.spaces[0].dopesheet.show_only_selected = False
    region = next(each for each in area.regions if each.type == "WINDOW")
    with bpy.context.temp_override(window=window, area=area, region=region):
        assert operator() == {"FINISHED"}


def move(frames):
    return lambda: bpy.ops.transform.transform(mode="TIME_TRANSLATE", value=(frames, 0, 0, 0))


def scale(factor):
    return lambda: bpy.ops.transform.transform(mode="TIME_SCALE", value=(factor, 0, 0, 0))


def mirror():
    return bpy.ops.action.mirror(type="CFRA")


def delete():
    return bpy.ops.action.delete(confirm=False)


def performer():
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = actor()
    turn(armature, "chest", f8=(0.99, 0, 0.12, 0), f22=(0.99, 0.1, -0.07, 0))
    return armature


def has_action_with(keys):
    return keys in map(curves_in, bpy.data.actions)


RETIMES = {
    "some later": [(6, 24, move(4))],
    "some earlier": [(12, 24, move(-3))],
    "some past others": [(6, 10, move(18))],
    "the chest's later": [(6, 24, move(4), "chest")],
    "all reversed": [(1, END, mirror)],
    "some reversed": [(7, 25, mirror)],
    "all faster": [(1, END, scale(0.5))],
    "some faster": [(7, 25, scale(0.5))],
    "the end slower": [(16, END, scale(1.5))],
    "twice": [(20, END, move(5)), (1, 10, move(-3))],
}


@pytest.mark.parametrize(
    ("retime", "then"),
    [
        *((name, "removed") for name in RETIMES),
        *((name, "baked again") for name in ("some later", "all reversed")),
        *((name, "sparse") for name in ("all reversed", "all faster")),
    ],
)
def test_a_retime_comes_to_the_same_as_with_no_bake_and_the_original_stays(retime, then, tmp_path):
    results = []
    for is_baked in (False, True):
        armature = performer()
        keys = curves_in(bpy.data.actions["Body"])
        if is_baked:
            api.bake(armature, tolerance_degrees=0.5 * (then == "sparse"))
        for step in RETIMES[retime]:
            in_dope_sheet(armature, *step)
        if is_baked and then == "baked again":
            api.bake(armature)
        api.remove_character(armature)
        reopen(tmp_path)
        results.append(seen(scene().objects["Actor"]))
    assert gap(*results) < 0.05
    assert scene().objects["Actor"].animation_data.action.name == "Body"
    assert has_action_with(keys)


def test_deleted_keys_leave_no_gaze_in_the_chest_and_the_original_stays(tmp_path):
    """Dense keys leave other handles than the user's would, so only the remaining frames match."""
    api.remove_character(armature := performer())
    keys, remaining = curves_in(bpy.data.actions["Body"]), [*range(1, 14), *range(25, END + 1)]
    own = shown(armature, ["chest"], remaining)[0]
    own_turns = [chest_turn(armature, frame) for frame in (13, 25)]
    api.bake(armature := performer())
    in_dope_sheet(armature, 13.1, 24.9, delete, "chest")
    api.remove_character(armature)
    reopen(tmp_path)
    armature = scene().objects["Actor"]
    assert gap(shown(armature, ["chest"], remaining)[0], own) < 0.05
    halfway = own_turns[0].slerp(own_turns[1], 0.5)
    assert np.degrees(chest_turn(armature, 19).rotation_difference(halfway).angle) < 0.2
    assert has_action_with(keys)


def chest_turn(armature, frame):
    scene().frame_set(frame)
    return armature.pose.bones["chest"].matrix_basis.to_quaternion()


def test_keys_that_cannot_be_told_from_the_gaze_are_kept_in_both_versions_and_named(tmp_path):
    armature = performer()
    keys = curves_in(bpy.data.actions["Body"])
    api.bake(armature)
    for curve in (each for each in own_curves(armature) if "chest" in each.data_path):
        points = [(frame + 3, curve.evaluate(frame)) for frame in range(1, END, 3)]
        curve.keyframe_points.clear()
        for point in points:
            curve.keyframe_points.insert(*point)
    edited = curves_in(armature.animation_data.action)
    api.remove_bake(armature)
    reopen(tmp_path)
    assert has_action_with(keys)
    assert curves_in(bpy.data.actions["Body + Gaze"]) == edited
    assert ["'Body + Gaze'" in each.message for each in api.problems()] == [True]


@MODES
@pytest.mark.parametrize("is_reopened", [False, True])
def test_a_rotation_mode_changed_on_a_baked_override_leaves_no_gaze(is_reopened, mode, tmp_path):
    results = []
    for is_baked in (False, True):
        performer()
        linked(tmp_path)
        if is_baked:
            api.bake(override(), mode=mode)
        scene().frame_set(24)
        for name in ("neck", "chest"):
            override().pose.bones[name].rotation_mode = "XYZ"
        if is_reopened:
            reopen(tmp_path)
        api.remove_character(override())
        results.append([seen(override())])
        reopen(tmp_path)
        results[-1].append(seen(override()))
    assert gap(*map(np.array, results)) < 0.05


@MODES
def test_a_key_in_a_new_rotation_mode_is_kept_without_its_gaze(mode):
    results = []
    for is_baked in (False, True):
        armature = performer()
        if is_baked:
            api.bake(armature, mode=mode)
        scene().frame_set(24)
        armature.pose.bones["chest"].rotation_mode = "XYZ"
        armature.pose.bones["chest"].keyframe_insert("rotation_euler")
        api.remove_character(armature)
        results.append(seen(armature))
    assert gap(*results) < 0.1


@MODES
def test_each_clip_keeps_its_bake_and_comes_off_to_its_own_action(mode, tmp_path):
    api.remove_character(armature := performer())
    own = seen(armature)
    api.bake(armature := performer(), mode=mode)
    name, keys = (first := armature.attention_bake.action).name, curves_in(first)
    baked = seen(armature)
    armature.animation_data.action = bpy.data.actions.new("Second")
    turn(armature, "chest", f1=TURNED, f20=STILL)
    api.add_cue(armature, around(-30), 5, 12)
    api.bake(armature, mode=mode)
    reopen(tmp_path)
    assert curves_in(bpy.data.actions[name]) == keys
    assert {"Body", "Second"} <= set(bpy.data.actions.keys())
    if mode == "ACTION":
        armature = scene().objects["Actor"]
        armature.animation_data.action = bpy.data.actions[name]
        assert gap(seen(armature), baked) < EQUAL[mode]
        api.remove_character(armature)
        assert armature.animation_data.action.name == "Body"
        assert gap(seen(armature), own) < 0.01


def test_a_fresh_bake_of_a_narrower_range_is_not_out_of_date():
    armature = actor()
    api.bake(armature)
    api.new_take(armature)
    api.add_cue(armature, around(-30), 18, END)
    scene().frame_end = 16
    api.bake(armature)
    assert not api.bake_is_out_of_date(armature)
    scene().frame_end = END
    assert api.bake_is_out_of_date(armature)
