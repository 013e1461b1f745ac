"""Bake, work, and bake again: the work is kept."""

import bpy
import numpy as np
import pytest

from baked import (
    END,
    EQUAL,
    STILL,
    TURNED,
    actor,
    baked_curve,
    face_keys,
    nudge,
    pose,
    push_down,
    shown,
    tracks,
    turn,
)
from measure import (
    Sight,
    around,
    ball,
    curves_in,
    gap,
    inventory,
    key,
    misses,
    over,
    own_curves,
    place_of,
    reopen,
    scene,
)
from visual_attention import api
from visual_attention.scene.bake import status

MODES = pytest.mark.parametrize("mode", ["ACTION", "NLA"])
BODY = ("hips", "upper_arm.L", "upper_arm.R")


def own_turns(armature, *names):
    bones = armature.pose.bones
    return over(range(1, END + 1), lambda: [bones[name].matrix_basis.to_3x3() for name in names])


def give_a_note():
    scene().objects["Ball"].location = around(-10)


@MODES
def test_keys_made_while_baked_outlast_baking_again_and_removing_the_bake(mode):
    armature = actor(face=True)
    api.bake(armature, mode=mode)
    turn(armature, "upper_arm.R", f5=STILL, f20=TURNED)
    turn(armature, "upper_arm.L", f8=TURNED)
    key(face_keys(armature).key_blocks["Smile"], "value", f1=0.0, f30=1.0)
    body, smile = own_turns(armature, *BODY), shown(armature)[1][:, 1]
    assert not status.has_polish(armature)
    for step in (lambda: api.bake(armature, mode=mode), lambda: api.remove_bake(armature)):
        step()
        assert gap(own_turns(armature, *BODY), body) < 0.01
        assert shown(armature)[1][:, 1] == pytest.approx(smile)
    assert armature.animation_data.action.name == "Body"


def test_a_curve_deleted_or_given_a_modifier_while_baked_stays_so():
    armature = actor()
    api.bake(armature)
    holder = armature.animation_data.action
    noise = baked_curve(armature, "hips", 1).modifiers.new("NOISE")
    noise.strength, noise.scale = 0.1, 3
    for frame in (1, 16, 32):
        armature.pose.bones["upper_arm.L"].keyframe_delete("rotation_quaternion", frame=frame)
    holder.pose_markers.new("Hit").frame = 7
    hips = own_turns(armature, "hips")
    api.remove_bake(armature)
    assert gap(own_turns(armature, "hips"), hips) < 0.01
    assert not [curve for curve in own_curves(armature) if "upper_arm" in curve.data_path]
    assert bpy.data.actions["Body"].pose_markers["Hit"].frame == 7


def test_keys_made_while_baked_do_not_reach_another_who_plays_the_original():
    armature = actor()
    scene().collection.objects.link(twin := armature.copy())
    keys = curves_in(bpy.data.actions["Body"])
    api.bake(armature)
    turn(armature, "upper_arm.R", f5=TURNED)
    arm = own_turns(armature, "upper_arm.R")
    api.remove_bake(armature)
    assert curves_in(twin.animation_data.action) == keys
    assert gap(own_turns(armature, "upper_arm.R"), arm) < 0.01


@pytest.mark.parametrize("bone", ["hips", "spine"])
def test_an_original_that_was_edited_meanwhile_is_not_overwritten(bone):
    armature = actor()
    original = next(c for c in own_curves(armature) if bone in c.data_path)
    api.bake(armature)
    nudge(original, 16, 16, -0.2)
    keys = curves_in(bpy.data.actions["Body"])
    turn(armature, bone, f8=TURNED)
    api.remove_bake(armature)
    assert curves_in(bpy.data.actions["Body"]) == keys
    assert bpy.data.actions["Body"].use_fake_user


@MODES
def test_the_body_goes_on_when_the_bake_was_pushed_down_and_a_new_action_begun(mode):
    armature = actor()
    live = pose(armature, "head", "eye.L")
    api.bake(armature)
    push_down(armature)
    turn(armature, "upper_arm.R", f5=STILL, f20=TURNED)
    body = own_turns(armature, *BODY)
    assert not api.bake_is_out_of_date(armature)
    for step in (lambda: api.bake(armature, mode=mode), lambda: api.remove_bake(armature)):
        step()
        assert gap(own_turns(armature, *BODY), body) < 0.01
        assert gap(pose(armature, "head", "eye.L"), live) < EQUAL[mode]


@pytest.mark.parametrize("edit", ["frame_start_ui", "scale", "blend_in", "use_reverse"])
def test_work_on_the_body_strip_is_kept(edit):
    armature = actor()
    api.bake(armature, mode="NLA")
    setattr(armature.animation_data.nla_tracks[0].strips[0], edit, edit == "use_reverse" or 6)
    body = own_turns(armature, *BODY)
    for step in (lambda: api.bake(armature, mode="NLA"), lambda: api.remove_bake(armature)):
        step()
        assert gap(own_turns(armature, *BODY), body) < 0.01
    assert tracks(armature) == ["Body (under gaze)"]


@MODES
def test_the_original_follows_bones_and_shape_keys_that_were_renamed(mode):
    def renamed(is_baked):
        bpy.ops.wm.read_homefile(use_empty=True)
        armature = actor(face=True)
        key(face_keys(armature).key_blocks["Smile"], "value", f1=0.0, f30=1.0)
        if is_baked:
            api.bake(armature, mode=mode)
        for old, new in (("upper_arm.L", 'arm "L"'), ("chest", "Chest"), ("neck", "Neck")):
            armature.data.bones[old].name = new
        face_keys(armature).key_blocks["Smile"].name = "Grin"
        api.configure(armature, chest_bone="Chest", neck_bone="Neck")
        return armature

    live, values = shown(renamed(is_baked=False))
    armature = renamed(is_baked=True)
    assert not api.bake_is_edited(armature)
    api.remove_bake(armature)
    after, values_after = shown(armature)
    assert gap(after, live) < 0.01
    assert values_after == pytest.approx(values, abs=1e-5)
    assert armature.animation_data.action.name == "Body"


@pytest.mark.parametrize("bone", ["upper_arm.R", "chest"])
def test_rounds_of_keying_and_baking_as_a_strip_do_not_pile_up_tracks(bone):
    armature = actor()
    for frame in (4, 8, 12):
        api.bake(armature, mode="NLA")
        turn(armature, bone, **{f"f{frame}": (1, frame / 100, 0, 0)})
    body, keyed = own_turns(armature, *BODY), own_turns(armature, bone)
    api.bake(armature, mode="NLA")
    assert tracks(armature) == ["Body (under gaze)", "Gaze"]
    assert misses(Sight.of(armature, "eye.L"), around(35), [25])[0] < 2
    # The chest's share of the gaze is worked out anew for its keys.
    assert gap(own_turns(armature, bone), keyed) < (1 if bone == "chest" else 0.01)
    api.remove_bake(armature)
    assert gap(own_turns(armature, *BODY), body) < 0.01
    assert bpy.data.actions["Body"].users


@MODES
def test_moods_and_speech_can_be_keyed_on_a_baked_character(mode):
    armature = actor()
    api.bake(armature, mode=mode)
    api.set_mood(armature, "SLEEPY", 4, blend=0.1)
    api.set_speech(armature, [(5, 15)])

    def settings():
        return over([1, 10, 25], lambda: (armature.attention.droop, armature.attention.speaking))

    keyed = settings()
    assert keyed[0, 0] != keyed[1, 0]
    assert keyed[:, 1].tolist() == [0, 1, 0]
    assert api.bake_is_out_of_date(armature)
    api.bake(armature, mode=mode)
    baked = pose(armature)
    api.remove_bake(armature)
    assert settings() == pytest.approx(keyed)
    assert gap(pose(armature), baked) < EQUAL[mode]


@pytest.mark.parametrize("rotation", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize("modes", ["ACTION ACTION", "NLA NLA", "ACTION NLA"])
def test_polish_rides_on_the_new_gaze_until_it_is_discarded(modes, rotation, tmp_path):
    first, second = modes.split()
    armature = actor(face=True)
    armature.pose.bones["eye.L"].rotation_mode = rotation
    api.bake(armature, mode=first)
    plain = own_turns(armature, "eye.L")
    nudge(baked_curve(armature, "eye.L", 1), 12, 16, 0.1)
    nudge(baked_curve(face_keys(armature), "Blink"), 28, 28, 0.25)
    polish = np.linalg.inv(plain) @ own_turns(armature, "eye.L")
    assert gap(polish, np.eye(3)) > 5
    give_a_note()
    reopen(tmp_path)
    armature = scene().objects["Actor"]
    for _ in range(2):
        api.bake(armature, mode=second)
    assert api.bake_is_edited(armature)
    assert not api.bake_is_out_of_date(armature)
    polished = own_turns(armature, "eye.L")
    assert shown(armature, frames=[28])[1][0, 0] == pytest.approx(0.25, abs=0.02)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.attention.bake(mode=second, discard_edits=True)
    assert not api.bake_is_edited(armature)
    new = own_turns(armature, "eye.L")
    assert gap(new, plain) > 5
    # Euler angles carry it channel by channel, as the Graph Editor shows it.
    assert gap(polished, new @ polish) < (0.1 if rotation == "QUATERNION" else 3)
    baked, values = shown(armature)
    api.remove_bake(armature)
    assert gap(pose(armature), baked) < EQUAL[second]
    assert shown(armature)[1] == pytest.approx(values, abs=1e-4)


def each_key(curve, **values):
    for point in curve.keyframe_points:
        for name, value in values.items():
            setattr(point, name, value)


def gaze_strip(armature):
    return armature.animation_data.nla_tracks[-1].strips[0]


EDITS = {
    "mute": lambda a: setattr(baked_curve(a, "eye.L", 3), "mute", True),
    "modifier": lambda a: baked_curve(a, "head", 1).modifiers.new("NOISE"),
    "interpolation": lambda a: each_key(baked_curve(a, "head", 2), interpolation="CONSTANT"),
    "target": lambda a: nudge(own_curves(a.attention_bake.target)[2], 10, 20, 0.5),
    "strip fade": lambda a: setattr(gaze_strip(a), "blend_in", 20),
    "strip mute": lambda a: setattr(gaze_strip(a), "mute", True),
}


@pytest.mark.parametrize("edit", EDITS)
def test_every_kind_of_edit_is_seen_and_kept(edit):
    armature, between = actor(), np.arange(4.5, 16)
    api.bake(armature, mode="NLA", target_empty=True)

    def places():
        return over([5, 15], lambda: place_of(armature.attention_bake.target))

    assert not api.bake_is_edited(armature)
    EDITS[edit](armature)
    armature.attention_bake.action.update_tag()
    assert api.bake_is_edited(armature)
    assert status.has_polish(armature)
    edited, aimed = shown(armature, frames=between)[0], places()
    api.bake(armature, mode="NLA")
    assert gap(shown(armature, frames=between)[0], edited) < 0.1
    assert edit != "target" or places() == pytest.approx(aimed, abs=1e-4)
    api.bake(armature, mode="NLA", discard_edits=True)
    assert not api.bake_is_edited(armature)


@MODES
@pytest.mark.parametrize("bone", ["spine", "chest"])
def test_a_key_that_makes_the_gaze_miss_puts_the_bake_out_of_date(bone, mode):
    armature = actor()
    sight, frames = Sight.of(armature, "eye.L"), range(24, 29)
    api.bake(armature, mode=mode)
    turn(armature, bone, **{f"f{frame}": (0.98, 0, -0.2, 0) for frame in frames})
    assert misses(sight, around(35), frames).min() > 15
    assert api.bake_is_out_of_date(armature)
    keyed = own_turns(armature, bone)
    api.bake(armature, mode=mode)
    assert not api.bake_is_out_of_date(armature)
    assert misses(sight, around(35), frames).max() < 2
    assert gap(own_turns(armature, bone)[25], keyed[25]) < 8
    baked = pose(armature)
    api.remove_bake(armature)
    assert gap(pose(armature), baked) < EQUAL[mode]


def test_a_key_on_the_baked_chest_changes_the_original_only_between_its_keys_there():
    armature = actor()
    live, before = pose(armature), curves_in(bpy.data.actions["Body"])
    api.bake(armature)
    turn(armature, "chest", f24=TURNED)
    api.bake(armature, discard_edits=True)
    assert gap(pose(armature), live) < 0.05
    assert curves_in(bpy.data.actions["Body"]) == before
    turn(armature, "chest", f24=TURNED)
    api.remove_character(armature)
    chest = own_turns(armature, "chest")
    after = next(row for row in curves_in(bpy.data.actions["Body"]) if "chest" in row[0])
    assert [point[0] for point in after[3:5]] == [1, 16]
    untouched = own_turns(armature, "spine")
    assert gap(np.delete(chest, 23, 0), np.delete(untouched, 23, 0)) < 0.02
    assert gap(chest[23], untouched[23]) > 10


def test_a_head_key_outside_the_baked_frames_is_the_users_own():
    armature = actor()
    api.bake(armature, start=1, end=12)
    turn(armature, "head", f24=TURNED, f50=TURNED)
    head = own_turns(armature, "head")
    api.remove_character(armature)
    assert gap(own_turns(armature, "head")[13:], head[13:]) < 0.02


@pytest.mark.parametrize("modes", ["ACTION ACTION", "NLA NLA", "NLA ACTION"])
def test_bakes_of_ranges_add_up(modes):
    first, second = modes.split()
    armature = actor(face=True)
    api.add_blink(armature, 8)
    before, values = shown(armature)
    api.bake(armature, start=1, end=15, mode=first, target_empty=True)
    give_a_note()
    api.bake(armature, start=16, end=END, mode=second)
    baked, baked_values = shown(armature)
    assert api.bake_is_out_of_date(armature)
    assert own_curves(armature.attention_bake.target)[0].range()[:] == (1, END)
    api.remove_bake(armature)
    after, values_after = shown(armature)
    assert gap(baked, np.concatenate([before[:15], after[15:]])) < 0.1
    assert baked_values == pytest.approx(np.concatenate([values[:15], values_after[15:]]), abs=1e-4)


def test_discarding_edits_in_a_range_keeps_the_others():
    armature = actor()
    api.bake(armature)
    plain = own_turns(armature, "head")
    nudge(baked_curve(armature, "head", 1), 1, END, 0.1)
    polished = own_turns(armature, "head")
    api.bake(armature, start=16, discard_edits=True)
    assert gap(own_turns(armature, "head"), np.concatenate([polished[:15], plain[15:]])) < 0.05


def test_a_polished_bake_that_was_put_aside_stays_in_the_file():
    armature = actor()
    api.bake(armature)
    nudge(baked_curve(armature, "head", 1), 5, 9, 0.1)
    polished, armature.animation_data.action = armature.animation_data.action, None
    assert api.bake_is_out_of_date(armature)
    api.bake(armature)
    assert polished.use_fake_user


def drive(owner, path, target):
    variable = owner.driver_add(path).driver.variables.new()
    variable.targets[0].id, variable.targets[0].data_path = target, "location.x"


USES = {
    "constraint": lambda a, t: setattr(ball(around(0)).constraints.new("TRACK_TO"), "target", t),
    "own bone": lambda a, t: setattr(
        a.pose.bones["hand.L"].constraints.new("TRACK_TO"), "target", t
    ),
    "driver": lambda a, t: drive(ball(around(0)), "empty_display_size", t),
    "scene driver": lambda a, t: drive(scene(), "audio_volume", t),
    "child": lambda a, t: setattr(ball(around(0)), "parent", t),
    "own keys": lambda a, t: key(t, "scale", f1=(2, 2, 2)),
}


@pytest.mark.parametrize("use", USES)
def test_a_target_empty_that_is_in_use_stays_and_is_kept_up_to_date(use):
    armature = actor()
    api.bake(armature, target_empty=True)
    USES[use](armature, target := armature.attention_bake.target)
    api.remove_bake(armature)
    give_a_note()
    api.bake(armature)
    assert misses(Sight.of(armature, "eye.L"), target, [25])[0] < 0.2
    api.remove_character(armature)
    assert scene().objects["Actor Gaze Target"] == target
    assert len(own_curves(target)) == (6 if use == "own keys" else 3)
    assert not [name for name in (*armature.keys(), *target.keys()) if "attention" in name]


def test_a_target_empty_that_the_user_deleted_is_made_anew():
    armature = actor()
    before = inventory()
    api.bake(armature, target_empty=True)
    scene().collection.objects.unlink(armature.attention_bake.target)
    api.bake(armature, target_empty=True)
    assert "Actor Gaze Target" in scene().objects
    api.remove_bake(armature)
    assert inventory()["objects"] == before["objects"]
