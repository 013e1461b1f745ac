"""A bake equals the preview: between frames, under any blending, and with any option on any rig."""

import bpy
import numpy as np
import pytest

import skeletons
from baked import END, EQUAL, STILL, TURNED, actor, face_keys, pose, push_down, shown, turn
from measure import around, gap, interpolate, key, own_curves, reopen, scene
from support import import_rig
from visual_attention import api

MODES = pytest.mark.parametrize("mode", ["ACTION", "NLA"])
BETWEEN = np.arange(8, 22, 0.45)
SEEN = ("spine", "chest", "head", "eye.L", "lid.L")


def assert_bakes_as_previewed(armature, frames, within, bones=SEEN, **options):
    live, values = shown(armature, bones, frames)
    api.bake(armature, **options)
    baked, baked_values = shown(armature, bones, frames)
    assert gap(baked, live) < within
    assert baked_values == pytest.approx(values, abs=within / 30)
    assert not api.bake_is_out_of_date(armature)
    return live, values


@MODES
@pytest.mark.parametrize(("rotation", "tolerance"), [("QUATERNION", 0), ("XYZ", 0), ("XYZ", 0.5)])
def test_a_chest_and_a_lid_on_twos_keep_their_steps(rotation, tolerance, mode):
    armature = actor(face=True)
    chest, blink = armature.pose.bones["chest"], face_keys(armature).key_blocks["Blink"]
    chest.rotation_mode = rotation
    for frame in range(2, END, 2):
        turn(armature, "chest", **{f"f{frame}": (1, 0, frame % 4 / 40, 0)})
        key(chest, "rotation_euler", **{f"f{frame}": (0, frame % 4 / 20, 0)})
        key(blink, "value", **{f"f{frame}": frame % 4 / 5})
    interpolate(armature, "CONSTANT")
    interpolate(face_keys(armature), "CONSTANT")
    assert shown(armature, frames=[11.5])[1][0, 0] == pytest.approx(0.4, abs=0.06)
    options = {"mode": mode, "tolerance_degrees": tolerance}
    assert_bakes_as_previewed(armature, BETWEEN, EQUAL[mode] + tolerance, **options)


BLENDINGS = {
    "half": {"action_influence": 0.5},
    "add": {"action_blend_type": "ADD", "action_influence": 0.7},
    "no hold": {"action_extrapolation": "NOTHING"},
    "hold forward": {"action_extrapolation": "HOLD_FORWARD"},
}


@MODES
@pytest.mark.parametrize("has_strips", [False, True])
@pytest.mark.parametrize("kind", ["cycled", "manual range", "cyclic manual range"])
def test_an_action_that_holds_nothing_bakes_as_it_plays(kind, has_strips, mode):
    armature = actor()
    animation = armature.animation_data
    push_down(armature) if has_strips else setattr(animation, "action", None)
    for bone in ("spine", "upper_arm.R"):
        turn(armature, bone, f8=STILL, f12=TURNED, f20=STILL)
    action, animation.action_extrapolation = animation.action, "NOTHING"
    for curve in own_curves(armature) if "cycl" in kind else ():
        curve.modifiers.new("CYCLES")
    if "manual" in kind:
        action.use_frame_range, action.use_cyclic = True, "cycl" in kind
        action.frame_range = 10, 14
    frames = range(1, 33)
    live = shown(armature, frames=frames)[0]
    api.bake(armature, mode=mode)
    assert gap(shown(armature, frames=frames)[0], live) < 1.5 * EQUAL[mode]
    api.remove_bake(armature)
    assert gap(shown(armature, frames=frames)[0], live) < 0.01


@MODES
@pytest.mark.parametrize(
    ("blending", "has_strips"), [("add", False), *((name, True) for name in BLENDINGS)]
)
def test_any_blending_of_the_users_actions_bakes_and_comes_back(blending, has_strips, mode):
    """Without strips, Blender ignores the blending."""
    armature = actor(face=True)
    keys = face_keys(armature)
    key(keys.key_blocks["Smile"], "value", f1=0.0, f30=1.0)
    for owner in (armature, keys) if has_strips else ():
        push_down(owner).scale = 0.7
    for bone in ("spine", "head"):
        turn(armature, bone, f12=TURNED, f18=STILL)
    for name in ("Smile", "Blink"):
        key(keys.key_blocks[name], "value", f12=0.6, f18=0.2)
    for owner in (armature, keys):
        for name, value in BLENDINGS[blending].items():
            setattr(owner.animation_data, name, value)
    frames = BETWEEN[::2]
    live, values = assert_bakes_as_previewed(armature, frames, 0.12, mode=mode)
    api.remove_bake(armature)
    after, values_after = shown(armature, SEEN, frames)
    assert gap(after, live) < 0.01
    assert values_after == pytest.approx(values, abs=1e-5)
    api.configure(armature, influence=0)
    own = shown(armature, SEEN, frames)[1]
    api.remove_character(armature)
    assert shown(armature, SEEN, frames)[1] == pytest.approx(own, abs=1e-3)


@pytest.mark.parametrize("how", ["moved", "added to", "solo", "tweaked"])
def test_a_shape_key_in_strips_of_the_users_blinks_over_what_they_play(how):
    armature = actor(face=True, blink_rate=0)
    keys = face_keys(armature)
    api.configure(armature, influence=0)
    key(keys.key_blocks["Blink"], "value", f1=0.1, f12=0.6, f18=0.2)
    (strip := push_down(keys)).scale = 1.5
    animation, column = keys.animation_data, keys.key_blocks.find("Blink") - 1
    if how in {"added to", "solo"}:
        key(keys.key_blocks["Blink"], "value", f1=0.3, f30=0.0)
        animation.action_blend_type = "ADD"
        animation.nla_tracks[0].is_solo = how == "solo"
    elif how == "tweaked":
        animation.nla_tracks.active, strip.select = animation.nla_tracks[0], True
        animation.use_tweak_mode = True
    plain = bpy.data.objects.new("Plain", keys.user.copy())
    scene().collection.objects.link(plain)
    for curve in list(plain.data.shape_keys.animation_data.drivers):
        plain.data.shape_keys.driver_remove(curve.data_path)
    api.configure(armature, influence=1)
    for scale in (1.5, 0.8):
        strip.scale = plain.data.shape_keys.animation_data.nla_tracks[0].strips[0].scale = scale
        frames = [3, 7.5, 10, 12, 14, 20, 21]
        live, own = shown(armature, frames=frames)[1][:, column], []
        for frame in frames:
            scene().frame_set(int(frame), subframe=frame % 1)
            graph = bpy.context.evaluated_depsgraph_get()
            own.append(plain.data.shape_keys.evaluated_get(graph).key_blocks["Blink"].value)
        assert np.ptp(own) > 0.2
        assert live[:5] == pytest.approx(own[:5], abs=0.01)
        assert live[5:].max() > 0.95
    assert not api.problems()
    if how in {"moved", "added to"}:
        assert_bakes_as_previewed(armature, BETWEEN[::2], 0.1)


def imported(file):
    armature, _ = import_rig(file)
    for mesh in [each for each in scene().objects if each.type == "MESH"]:
        for modifier in mesh.modifiers:
            modifier.show_viewport = False
    return armature


RIGS = {
    "shape-key blinks": lambda: imported("rocketbox_female_facial.fbx"),
    "shape-key eyes": lambda: imported("godette_vrm0.vrm"),
    "no eyes": lambda: imported("fox.glb"),
    "control rig": lambda: skeletons.rigify(False, upgraded=False),
    "lid bones": actor,
}
OPTIONS = ({"tolerance_degrees": 0.5}, {"start": 6, "end": 14, "target_empty": True})


@pytest.mark.parametrize("kind", RIGS)
def test_every_option_works_on_every_kind_of_rig(kind):
    armature = RIGS[kind]()
    scene().frame_start, scene().frame_end = 1, 16
    api.add_character(armature)
    api.add_cue(armature, around(30), 12, 16)
    api.add_blink(armature, 9)
    stored, frames = armature.attention, (6, 8.5, 9, 14)
    bones = [name for name in (stored.head_bone, stored.left_eye_bone) if name]
    live, values = shown(armature, bones, frames)
    assert not kind.startswith("shape") or values.max() > 0.9
    for mode in ("ACTION", "NLA"):
        for options in OPTIONS:
            api.bake(armature, mode=mode, **options)
            baked, baked_values = shown(armature, bones, frames)
            within = EQUAL[mode] + options.get("tolerance_degrees", 0)
            assert gap(baked, live) < within
            assert baked_values == pytest.approx(values, abs=within / 30)
            api.remove_bake(armature)


def bake_action(armature, **options):
    bpy.context.view_layer.objects.active = armature
    armature.select_set(True)
    bpy.ops.nla.bake(
        frame_start=1, frame_end=END, only_selected=False, bake_types={"POSE"}, **options
    )


@pytest.mark.parametrize("option", ["clear_constraints", "use_current_action"])
def test_gaze_that_bake_action_has_keyed_is_noticed_and_taken_out(option, tmp_path):
    armature = actor()
    live = pose(armature, *SEEN)
    bake_action(armature, visual_keying=True, **{option: True})
    assert "applied twice" in api.problems()[0].message
    reopen(tmp_path)
    (problem,) = api.problems()
    getattr(bpy.ops.attention, problem.fix.partition(".")[2])(subject=problem.subject)
    assert gap(pose(scene().objects["Actor"], *SEEN), live) < 0.05
    assert not api.problems()


def test_bake_action_without_visual_keying_is_no_problem():
    armature = actor()
    pose(armature)
    bake_action(armature, visual_keying=False)
    assert not api.problems()
    with pytest.raises(api.AttentionError, match="nothing to take out"):
        api.remove_keyed_gaze(armature)


def test_a_bake_of_the_whole_scene_is_out_of_date_when_the_scene_gets_longer():
    armature = actor()
    api.bake(armature)
    scene().frame_end = 20
    assert not api.bake_is_out_of_date(armature)
    scene().frame_end = END + 10
    assert api.bake_is_out_of_date(armature)
