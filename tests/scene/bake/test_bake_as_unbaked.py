"""An edit to a baked character comes to the same as without the bake, or in the other mode."""

import bpy
import pytest
from mathutils import Quaternion

from baked import (
    EQUAL,
    STILL,
    TURNED,
    actor,
    baked_curve,
    face_keys,
    nudge,
    pose,
    push_down,
    retime,
    shown,
    tracks,
    turn,
)
from measure import gap, key, over, own_curves, reopen, scene
from visual_attention import api
from visual_attention.scene.bake import status

SEEN, FRAMES = ("spine", "chest", "head", "eye.L", "upper_arm.L"), range(2, 33, 2)


def fresh(**options):
    bpy.ops.wm.read_homefile(use_empty=True)
    return actor(**options)


def seen(armature):
    return shown(armature, SEEN, FRAMES)[0]


def keyed_frames(owner):
    curves = own_curves(owner)
    return {
        (c.data_path, c.array_index): [round(p.co.x, 2) for p in c.keyframe_points] for c in curves
    }


def pose_and_key(armature, name, frame, angle):
    scene().frame_set(frame)
    bone = armature.pose.bones[name]
    bone.rotation_quaternion @= Quaternion((0, 1, 0), angle)
    bone.keyframe_insert("rotation_quaternion")


def rename_between(armature):
    pose_and_key(armature, "head", 10, 0.3)
    pose_and_key(armature, "hips", 10, 0.3)
    scene().frame_set(1)
    armature.data.bones["hips"].name = "Pelvis"
    pose_and_key(armature, "Pelvis", 20, 0.1)


KEYS = {
    "spine, unmoved": lambda a: pose_and_key(a, "spine", 20, 0),
    "arm": lambda a: pose_and_key(a, "upper_arm.L", 8, 0.4),
    "chest": lambda a: pose_and_key(a, "chest", 24, 0.2),
    "head": lambda a: [pose_and_key(a, "head", *each) for each in ((6, 0), (26, 0), (18, 0.3))],
    "unseen": lambda a: turn(a, "upper_arm.L", f4=TURNED, f22=STILL),
    "renamed": rename_between,
}


@pytest.mark.parametrize("edit", KEYS)
def test_a_key_over_a_strip_bake_means_what_it_does_in_an_action_copy(edit):
    results = []
    for mode in ("ACTION", "NLA"):
        api.bake(armature := fresh(), mode=mode)
        KEYS[edit](armature)
        assert api.bake_is_edited(armature) or "unmoved" in edit
        poses = [seen(armature)] if edit != "unseen" else []
        assert status.has_polish(armature) == (edit in {"head", "renamed"})
        api.bake(armature, mode=mode)
        poses.append(seen(armature))
        api.remove_character(armature)
        assert bpy.data.actions.keys() == [armature.animation_data.action.name] == ["Body"]
        results.append([*poses, seen(armature)])
    for action, strip in zip(*results, strict=True):
        assert gap(action, strip) < EQUAL["NLA"]


def test_moods_and_speech_over_a_strip_bake_join_the_earlier_ones():
    results = []
    for is_baked in (False, True):
        armature = fresh()
        stored = armature.attention

        def settings(stored=stored):
            return over(FRAMES, lambda: (stored.droop, stored.speaking))

        api.set_mood(armature, "SLEEPY", 6, blend=0.1)
        api.set_speech(armature, [(3, 9)])
        if is_baked:
            api.bake(armature, mode="NLA")
        api.set_mood(armature, "NERVOUS", 20, blend=0.1)
        key(stored, "speaking", f23=0, f24=1)
        values = [settings()]
        if is_baked:
            api.bake(armature, mode="NLA")
        values.append(settings())
        api.set_speech(armature, [(14, 16)])
        api.remove_bake(armature)
        results.append([*values, settings()])
    for live, baked in zip(*results, strict=True):
        assert baked == pytest.approx(live, abs=1e-5)


@pytest.mark.parametrize("then", ["reopened", "pushed down"])
def test_a_key_over_a_moved_body_strip_changes_only_its_frame_and_keeps_no_gaze(then, tmp_path):
    armature = actor()
    api.bake(armature, mode="NLA")
    armature.animation_data.nla_tracks[0].strips[0].frame_start_ui += 4
    api.configure(armature, influence=0)
    api.remove_bake(armature)
    own = seen(armature)
    api.configure(armature, influence=1)
    api.bake(armature, mode="NLA")
    baked = seen(armature)
    for bone in ("upper_arm.L", "chest", "head"):
        pose_and_key(armature, bone, 21, 0.2)
    keyed = shown(armature, ["upper_arm.L"], [21])[0]
    assert gap(seen(armature), baked) < 0.05
    armature.animation_data.action.name = "Fixes"
    push_down(armature) if then == "pushed down" else reopen(tmp_path)
    api.remove_character(armature := scene().objects["Actor"])
    assert gap(seen(armature), own) < 0.05
    assert gap(shown(armature, ["upper_arm.L"], [21])[0], keyed) < 8  # The trunk's gaze has gone.
    assert not bpy.data.actions["Fixes"].keys()


def test_polish_over_a_strip_bake_can_have_a_modifier_and_be_discarded():
    armature = actor()
    api.bake(armature, mode="NLA")
    plain = seen(armature)
    pose_and_key(armature, "head", 10, 0.3)
    api.bake(armature, mode="NLA", discard_edits=True)
    pose_and_key(armature, "chest", 10, 0.3)
    api.bake(armature, mode="NLA", discard_edits=True)
    assert gap(seen(armature), plain) < 0.01
    pose_and_key(armature, "eye.L", 10, 0)
    scene().frame_set(1)
    own_curves(armature)[1].modifiers.new("NOISE").strength = 0.2
    assert status.has_polish(armature)
    api.bake(armature, mode="NLA")
    assert baked_curve(armature, "eye.L", 1).modifiers


def test_another_action_that_is_put_on_over_a_strip_bake_is_left_as_it_is():
    armature = actor()
    body, armature.animation_data.action = armature.animation_data.action, None
    turn(armature, "head", f5=TURNED)
    other, armature.animation_data.action = armature.animation_data.action, body
    api.bake(armature, mode="NLA")
    armature.animation_data.action = other
    seen(armature)
    assert list(keyed_frames(armature).values()) == [[5]] * 4
    assert tracks(armature) == ["Body (under gaze)", "Gaze"]


MOVES = {
    "later": lambda frame: frame + 10,
    "slower": lambda frame: 1 + (frame - 1) * 1.37,
    "slower, snapped": lambda frame: round(frame * 1.5 + 0.1),
    "faster, snapped": lambda frame: round(frame / 2 + 0.1),
    "a pause": lambda frame: frame + 6 * (frame > 10),
}


@pytest.mark.parametrize(
    ("move", "tolerance"), [*((name, 0) for name in MOVES), ("later", 0.5), ("slower", 0.5)]
)
def test_retiming_a_baked_action_retimes_the_users_keys_and_leaves_no_gaze(move, tolerance):
    results = []
    for is_baked in (False, True):
        armature = fresh(face=True)
        keys = face_keys(armature)
        key(keys.key_blocks["Blink"], "value", f2=0.0, f12=0.4, f30=0.0)
        if is_baked:
            api.bake(armature, tolerance_degrees=tolerance)
        for owner in (armature, keys):
            retime(owner, MOVES[move])
        if is_baked:
            assert api.bake_is_edited(armature)
            assert not status.has_polish(armature)
            api.bake(armature)
        api.remove_character(armature)
        results.append((keyed_frames(armature), keyed_frames(keys), seen(armature)))
    assert results[0][:2] == results[1][:2]
    assert gap(results[0][2], results[1][2]) < 0.01


def test_polish_moves_with_a_retimed_bake_and_moving_only_the_blinks_is_polish():
    armature = actor(face=True)
    api.bake(armature)
    retime(face_keys(armature), lambda frame: frame + 3)
    blinks = shown(armature, SEEN)[1]
    api.bake(armature)
    assert shown(armature, SEEN)[1] == pytest.approx(blinks, abs=1e-4)
    nudge(baked_curve(armature, "head", 1), 10, 10, 0.1)
    retime(armature, lambda frame: frame + 4)
    api.bake(armature)
    polished = pose(armature, "head")
    api.bake(armature, discard_edits=True)
    gaps = [gap(*pair) for pair in zip(polished, pose(armature, "head"), strict=True)]
    assert [frame for frame, each in enumerate(gaps, 1) if each > 0.1] == [14]


@pytest.mark.parametrize("mode", ["ACTION", "NLA"])
@pytest.mark.parametrize("again", [False, True])
def test_changing_a_rotation_mode_while_baked_leaves_no_gaze_in_the_bone(again, mode):
    results = []
    for is_baked in (False, True):
        armature = fresh()
        if is_baked:
            api.bake(armature, mode=mode)
            nudge(baked_curve(armature, "neck", 1), 20, 26, 0.1 * (not again))
        scene().frame_set(24)
        for name, rotation in (("neck", "XYZ"), ("head", "AXIS_ANGLE"), ("chest", "ZYX")):
            armature.pose.bones[name].rotation_mode = rotation
        if is_baked:
            api.bake(armature, mode=mode) if again else api.remove_bake(armature)
        results.append(seen(armature))
    assert gap(*results) < EQUAL[mode]
