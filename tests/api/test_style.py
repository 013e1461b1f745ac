"""When a cue arrives, how a look is played, and blinks that are placed."""

import math

import numpy as np
import pytest

from measure import (
    Sight,
    around,
    ball,
    bearing,
    closure,
    frames,
    key,
    matrix,
    misses,
    over,
    scene,
    shot,
    skeleton,
    steps,
)
from visual_attention import api

pytestmark = pytest.mark.model


def first_frame_on(sight, target, during):
    return during[np.argmax(misses(sight, target, during) < 2)]


@pytest.mark.parametrize("yaw", [-15, -45, -85])
@pytest.mark.parametrize(
    ("preset", "parts", "bone", "lead"),
    [
        ("NATURAL", "BOTH", "eye.L", 0.25),
        ("SLEEPY", "BOTH", "eye.L", 0.25),
        ("SLEEPY", "HEAD", "head", 0.4),
        ("CLASSIC", "HEAD", "head", 0.4),
    ],
)
def test_a_cue_arrives_on_its_frame_and_not_long_before(preset, parts, bone, lead, yaw):
    armature = skeleton(preset, 130, parts=parts, yaw_limit=math.radians(90))
    api.add_perceivable(ball(around(10)), never_tires=True)
    api.add_cue(armature, around(yaw), 112, 125)
    sight = Sight.of(armature, bone)
    assert 112 - lead * 24 <= first_frame_on(sight, around(yaw), range(60, 113)) <= 112
    assert misses(sight, around(yaw), range(112, 126)).max() < 2


def held_on(yaw, **settings):
    """A character that a cue holds there up to frame 60, without drift or darts."""
    armature = skeleton(end=130, drift=0, darts=0, **settings)
    api.add_cue(armature, around(yaw), 1, 59)
    return armature, Sight.of(armature), Sight.of(armature, "eye.L")


@pytest.mark.parametrize("seconds", [0.4, 1.5])
def test_the_heads_turn_takes_its_turn_time(seconds):
    armature = skeleton(end=130, drift=0)
    api.add_perceivable(ball(around(-20)), never_tires=True)
    api.add_cue(armature, around(25), 80, 130, turn_time=seconds)
    moving = steps(over(frames(), Sight.of(armature).direction)) > 0.01
    assert moving.sum() / 24 == pytest.approx(seconds, abs=0.13)
    assert misses(Sight.of(armature, "eye.L"), around(25), [80])[0] < 2


@pytest.mark.parametrize(("share", "yaw"), [(0, 44), (0.5, 32), (1, 20)])
def test_the_head_makes_its_share_of_the_turn_from_where_it_was(share, yaw):
    armature, head, eye = held_on(44)
    api.add_cue(armature, around(20), 60, 130, head_share=share)
    assert misses(head, around(yaw), [120])[0] < 1.5
    assert misses(eye, around(20), range(60, 131)).max() < 1


def test_the_chest_makes_its_share_of_the_turn():
    armature, head, _ = held_on(40)
    for share in (0, 0.5, 1):
        api.edit_look(armature, 30, chest_share=share)
        scene().frame_set(30)
        assert bearing(Sight.of(armature, "chest"))[0] == pytest.approx(40 * share, abs=1.5)
        assert head.miss(around(40)) < 1


def test_an_offset_cheats_the_eyeline_to_the_left_and_up():
    armature, _, eye = held_on(20)
    scene().frame_set(30)
    before = bearing(eye)
    api.edit_look(armature, 30, offset=(math.radians(8), math.radians(5)))
    scene().frame_set(30)
    assert bearing(eye) - before == pytest.approx([8, 5], abs=0.5)


def test_one_edit_looks_down_with_the_eyes():
    armature, head, eye = held_on(20)
    api.add_cue(armature, around(20), 60, 90, head_share=0, offset=(0, math.radians(-20)))
    scene().frame_set(80)
    assert head.miss(around(20)) < 1
    assert bearing(eye)[1] == pytest.approx(-20, abs=1)


def test_a_tilt_rolls_the_head_and_leaves_the_aim():
    armature, head, eye = held_on(0)
    api.edit_look(armature, 30, tilt=math.radians(15))
    scene().frame_set(30)
    assert math.degrees(math.asin(matrix(armature, "head").col[0].z)) == pytest.approx(-15, abs=1)
    assert max(head.miss(around(0)), eye.miss(around(0))) < 1
    api.edit_look(armature, 30, tilt=None)
    scene().frame_set(30)
    assert abs(matrix(armature, "head").col[0].z) < 0.01


def test_two_cues_make_a_double_take():
    armature, thing = skeleton(end=130), around(-35)
    api.add_perceivable(ball(around(15)), never_tires=True)
    api.add_cue(armature, thing, 40, 46)
    api.add_cue(armature, thing, 76, 110, turn_time=0.25)
    miss = misses(Sight.of(armature, "eye.L"), thing, [40, 46, 64, 76, 110])
    assert (miss < 2).tolist() == [True, True, False, True, True]


def test_a_staggered_group_arrives_one_by_one_and_nobody_before_the_thing_appears():
    group = [skeleton(name=f"Guest {n}", place=(n, 0, 0), seed=n) for n in range(6)]
    thing = ball((2, -4, 4))
    key(thing, "hide_render", f1=True, f50=False)
    api.add_cue(group, thing, 56, 96, stagger=0.75)
    arrivals = [first_frame_on(Sight.of(each, "eye.L"), thing, range(30, 80)) for each in group]
    assert min(arrivals) >= 50
    assert max(arrivals) <= 56 + 18
    assert max(arrivals) - min(arrivals) >= 8


def test_blinks_are_added_halved_slowed_moved_and_removed():
    armature, _, _ = held_on(0, blink_rate=0)
    during = range(1, 60)
    assert closure(armature, during).max() < 0.02
    api.add_blink(armature, 20)
    shut = closure(armature, during)
    assert (during[shut.argmax()], shut.max()) == (20, pytest.approx(1, abs=0.02))
    api.edit_blink(armature, 20, frame=30, amount=0.5, duration=1)
    slow = closure(armature, during)
    assert (slow[29], slow.max()) == pytest.approx((0.5, 0.5), abs=0.02)
    assert (slow > 0.25).sum() > 3 * (shut > 0.5).sum()
    assert api.blinks(armature) == [api.Blink(30, 0.5, 1)]
    api.remove_blinks(armature, 25, 35)
    assert closure(armature, during).max() < 0.02


def test_the_list_of_blinks_is_what_the_lids_do_and_automatic_ones_can_be_removed():
    armature = shot(300)
    listed = [blink.frame for blink in api.blinks(armature)]
    assert len(listed) >= 3
    assert (closure(armature, listed) > [each.amount - 0.2 for each in api.blinks(armature)]).all()
    api.remove_blinks(armature, 1, listed[1])
    assert closure(armature, range(1, listed[1] + 1)).max() < 0.5
    assert [blink.frame for blink in api.blinks(armature)] == listed[2:]
