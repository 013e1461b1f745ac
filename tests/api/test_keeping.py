"""Keeping looks, editing them, and handing them back."""

import math

import bpy
import numpy as np
import pytest

import instancing
from measure import (
    Sight,
    around,
    ball,
    changed_frames,
    empty,
    face_poses,
    inventory,
    key,
    misses,
    reopen,
    scene,
    shot,
    skeleton,
    stored_values,
    story,
)
from visual_attention import api
from visual_attention.scene.read import limits

pytestmark = pytest.mark.two_versions


def long_look(armature, after=30):
    return next(e for e in api.looks(armature) if e.target and after < e.start < e.end - 30)


@pytest.mark.parametrize("preset", ["NATURAL", "CLASSIC"])
def test_keeping_a_look_any_range_or_the_whole_take_changes_no_pose(preset):
    armature = shot(240, preset=preset)
    partner = skeleton(end=240, name="Partner", place=(0, -1.5, 0), turn=math.pi, seed=5)
    api.set_speech(partner, [(130, 200)])
    api.add_cue(armature, around(-50), 90, 100)
    before = face_poses(armature)
    for keep in (
        lambda: api.keep_look(armature, 40),
        lambda: api.keep(armature, 57, 141),
        lambda: api.keep(armature, 200, 202),
        lambda: api.keep([armature, partner]),
    ):
        keep()
        assert changed_frames(before, face_poses(armature)) == []


def test_a_kept_take_outlasts_props_seeds_and_settings_until_it_is_released(tmp_path):
    armature = shot(240)
    api.keep(armature)
    told, blinks = story(armature), api.blinks(armature)
    api.add_perceivable(ball(around(5, 1), "New", 0.3), importance=5)
    scene().objects["Ball 0"].location.z += 0.4
    api.new_take(armature)
    api.configure(armature, restlessness=3, static_rate=2, max_distance=2, blink_rate=40)
    reopen(tmp_path)
    armature = scene().objects["Viewer"]
    assert (story(armature), api.blinks(armature)) == (told, blinks)
    api.release(armature, 121, 240)
    assert story(armature)[:2] == told[:2]
    assert story(armature) != told
    api.release(armature)
    assert story(armature)[0][0] == "New"


def test_a_kept_eyeline_follows_the_body_and_the_target():
    armature = shot(240)
    look = long_look(armature)
    api.keep(armature)
    spine = armature.pose.bones["spine"]
    spine.rotation_mode, spine.rotation_euler.y = "XYZ", math.radians(15)
    look.target.location.z += 0.3
    held = range(look.start + 18, look.end + 1)
    assert misses(Sight.of(armature, "eye.L"), look.target, held).max() < 2


def test_what_keep_look_returns_can_be_edited_as_a_cue():
    armature, other = shot(240), ball(around(10), "Other")
    look = long_look(armature)
    kept = api.keep_look(armature, look.start + 3)
    assert (kept.kind, kept.target, kept.start, kept.end) == (
        "LOOK_AT",
        look.target,
        look.start,
        look.end,
    )
    kept.target, kept.end = other, look.end + 12
    assert misses(Sight.of(armature, "eye.L"), other, [look.end + 12])[0] < 2


def test_neighbours_give_way_to_a_look_that_is_moved_split_or_removed():
    armature = shot(240)
    look = long_look(armature)
    name, eye = look.target.name, Sight.of(armature, "eye.L")

    def arrival():
        return np.argmax(misses(eye, look.target, range(look.start - 12, look.end)) < 3)

    before = arrival()
    api.edit_look(armature, look.start, start=look.start - 8)
    assert arrival() == before - 8
    api.edit_look(armature, look.start, start=look.start + 4, end=look.end - 3)
    assert (name, look.start + 4, look.end - 3) in story(armature)
    poses = face_poses(armature)
    api.split_look(armature, look.start + 15)
    assert (name, look.start + 15, look.end - 3) in story(armature)
    assert changed_frames(poses, face_poses(armature)) == []
    api.remove_look(armature, look.start + 5)
    assert misses(eye, look.target, [look.start + 13])[0] > 5
    told = story(armature)
    assert [start for _, start, _ in told[1:]] == [end + 1 for _, _, end in told[:-1]]


def test_a_renamed_target_stays_the_target_and_a_deleted_one_is_flagged():
    armature = shot(240)
    look = long_look(armature)
    api.keep(armature)
    api.lock(armature, 20)
    first = api.looks(armature)[0].target
    first.name, look.target.name = "最初", 'He said "no"'
    assert api.looks(armature)[0].target == first
    assert look in api.looks(armature)
    assert api.problems() == []
    bpy.data.objects.remove(look.target)
    assert f"frames {look.start} to {look.end} is skipped" in api.problems()[0].message
    api.release_skipped(armature)
    assert api.problems() == []


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda rig: api.edit_look(rig, 50, start=60, end=40), "Swap them"),
        (lambda rig: api.edit_look(rig, 500, tilt=0.1), "widen the range"),
        (lambda rig: api.edit_look(rig, 50, end=999), "widen the range"),
        (lambda rig: api.edit_look(rig, 50, tilt=0.1, head_share=2), "from 0 to 1"),
        (lambda rig: api.edit_look(rig, 50, turn_time=float("nan")), "Give a number"),
        (lambda rig: api.edit_look(rig, 50, offset=0.2), "2 numbers"),
        (lambda rig: api.edit_look(rig, 50, speed=2), "Use one of"),
        (lambda rig: api.edit_look(rig, 50, target=rig), "own face"),
        (lambda rig: api.edit_look(rig, 50, target="Ball 1"), "Pass one from"),
        (lambda rig: api.add_cue(rig, around(9), 20, 30, chest_share=-1), "from 0 to 1"),
        (lambda rig: api.split_look(rig, 1), "Split it later"),
        (lambda rig: api.keep(rig, 80, 20), "Swap them"),
        (lambda rig: api.new_take(rig, start=80, end=200), "widen the range"),
        (lambda rig: api.add_blink(rig, 20, amount=2), "from 0 to 1"),
        (lambda rig: api.remove_blinks(rig, 30, 20), "Swap them"),
        (lambda rig: api.set_mood(rig, "GRUMPY", 20), "Use one of"),
        (lambda rig: api.set_mood(rig, "CALM", 20, blend=-1), "seconds"),
    ],
)
def test_a_bad_edit_names_the_remedy_and_changes_nothing(edit, words):
    armature = shot(96)
    before = inventory(), stored_values()
    with pytest.raises(api.AttentionError, match=words):
        edit(armature)
    assert (inventory(), stored_values()) == before


def test_keeping_more_looks_than_the_limit_is_refused(monkeypatch):
    armature = shot(240)
    monkeypatch.setattr(limits, "MOST_KEPT", 3)
    with pytest.raises(api.AttentionError, match="more than 3 kept looks"):
        api.keep(armature)
    assert not armature.attention.kept_looks


def test_asking_about_a_take_leaves_the_file_as_it_was():
    armature = shot(96)
    scene().frame_set(1)
    scene().collection.objects.link(twin := armature.copy())
    before = stored_values(), bpy.data.actions.keys()
    api.looks(twin), api.blinks(twin), api.explain(twin, 20), api.problems()
    assert (stored_values(), bpy.data.actions.keys()) == before


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_new_take_stays_in_its_range_when_little_of_that_is_left_unkept(seed):
    armature = shot(260, seed=seed)
    api.keep(armature, 60, 170)
    before = face_poses(armature)
    api.new_take(armature, start=80, end=200)
    assert max(changed_frames(before, face_poses(armature)), default=0) <= 200


@pytest.mark.parametrize(("edited", "other"), [(60, 160), (160, 60)])
def test_editing_one_piece_of_a_cue_that_another_cuts_leaves_the_other_piece(edited, other):
    armature, cup = skeleton(end=220, darts=0), ball(around(30), "Cup")
    api.add_cue(armature, cup, 40, 200)
    api.add_cue(armature, around(-20), 100, 120)
    api.edit_look(armature, edited, target=around(55))
    eye = Sight.of(armature, "eye.L")
    assert misses(eye, around(55), [edited])[0] < 1
    assert misses(eye, cup, [other])[0] < 1
    assert misses(eye, around(-20), [110])[0] < 1


def test_a_point_given_to_a_cue_that_rides_along_is_a_place_in_the_world():
    armature, cart = skeleton(end=60, darts=0), empty((0, 0, 0), "Cart")
    armature.parent = cart
    key(cart, "rotation_euler", f1=(0, 0, 0), f30=(0, 0, 0.7))
    api.add_cue(armature, around(0), 30, 60, rides_along=True)
    api.edit_look(armature, 45, target=around(10))
    assert misses(Sight.of(armature, "eye.L"), around(10), [45])[0] < 1


def test_release_skipped_forgets_a_look_at_an_instance_that_is_gone():
    armature, cups = skeleton(end=60), instancing.kit(ball((0, 0, 0), "Cup"))
    api.add_perceivable(shelf := instancing.placed(cups, around(20)))
    api.keep(armature)
    kept = [each.instance for each in armature.attention.kept_looks]
    assert any(kept)
    shelf.instance_collection = None
    api.release_skipped(armature)
    assert not any(each.instance for each in armature.attention.kept_looks)
    assert not any("skipped" in each.message for each in api.problems())
