"""A directed look goes straight to its target, and stays alive there."""

import numpy as np
import pytest

from measure import (
    Sight,
    around,
    ball,
    bearing,
    closure,
    frames,
    interpolate,
    key,
    matrix,
    misses,
    over,
    own_curves,
    scatter,
    scene,
    skeleton,
    steps,
)
from visual_attention import api

pytestmark = pytest.mark.model


def slowest_on_the_way(off):
    """The fewest degrees that the eye gains in a frame, between setting off and arriving."""
    there = np.flatnonzero(off < 3)[0]
    left = np.flatnonzero(off[:there] > 0.85 * off[:there].max())[-1]
    return -np.diff(off[left : there + 1]).max()


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("yaw", [20, 40])
def test_the_eyes_go_straight_to_a_cue(seed, yaw):
    armature = skeleton(seed=seed)
    api.add_cue(armature, around(0), 1, 45)
    api.add_cue(armature, around(yaw), 60, 96)
    off = misses(Sight.of(armature, "eye.L"), around(yaw), range(25, 97))
    assert off[35:].max() < 2
    assert slowest_on_the_way(off[25:]) > 2.5


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_a_retargeted_look_is_there_from_its_first_frames(seed):
    armature, thing = skeleton(end=200, seed=seed), ball(around(25))
    look = next(each for each in api.looks(armature) if each.start > 30)
    api.edit_look(armature, look.start, target=thing, end=look.start + 24)
    off = misses(Sight.of(armature, "eye.L"), thing, range(look.start + 7, look.start + 25))
    assert off.max() < 2.5


def test_the_head_does_not_copy_the_steps_of_a_target():
    armature, thing = skeleton(drift=0), ball(around(0))
    key(thing, "location", f1=around(0), f30=around(6), f50=around(12), f70=around(6))
    interpolate(thing, "CONSTANT")
    api.add_cue(armature, thing, 1, 96)
    assert steps(over(frames(), Sight.of(armature).direction)).max() < 1.3
    assert misses(Sight.of(armature, "eye.L"), thing).max() < 2


def test_an_automatic_look_arrives_before_it_is_given_up():
    armature = skeleton(end=2400, memory_span=5)
    scatter(12, 2)
    eye = Sight.of(armature, "eye.L")
    looks = [each for each in api.looks(armature)[:-1] if each.target]
    nearest = [misses(eye, e.target, range(e.start, e.end + 2)).min() for e in looks]
    assert len(looks) > 30
    assert max(nearest) < 6


def test_eyes_and_lids_take_a_good_part_of_a_look_down():
    armature, place = skeleton(drift=0, blink_rate=0), around(0, 1.08, 0.622)
    api.add_cue(armature, place, 1, 96)
    scene().frame_set(80)
    assert -32 < bearing(Sight.of(armature))[1] < -22
    assert Sight.of(armature, "eye.L").miss(place) < 1.5
    assert closure(armature, [80])[0] > 0.15


@pytest.mark.parametrize("drift", [1, 0])
def test_a_hold_is_alive_unless_drift_is_off(drift):
    armature = skeleton(end=240, drift=drift)
    api.add_cue(armature, around(20), 1, 240)
    moved = np.ptp(over(range(48, 241), lambda: bearing(Sight.of(armature))), axis=0)
    assert ((moved > 0.8) & (moved < 3) if drift else moved < 0.02).all()
    assert misses(Sight.of(armature, "eye.L"), around(20)).max() < 1.2


def test_baking_again_puts_the_eyes_back_under_a_polished_head():
    armature = skeleton(darts=0)
    api.add_cue(armature, around(20), 1, 96)
    api.bake(armature)
    eye, before = Sight.of(armature, "eye.L"), over([50], Sight.of(armature).direction)
    for curve in own_curves(armature):
        if curve.data_path.startswith('pose.bones["head"]') and curve.array_index == 2:
            for point in curve.keyframe_points:
                point.co_ui.y += 0.08
    assert misses(eye, around(20)).min() > 4
    for _ in range(2):
        api.bake(armature)
        assert misses(eye, around(20)).max() < 0.5
        assert steps([before[0], over([50], Sight.of(armature).direction)[0]])[0] > 4
        assert not api.problems()


def test_a_turn_is_spread_over_the_spine_each_part_later():
    armature = skeleton(drift=0)
    api.add_cue(armature, around(0), 1, 30)
    api.add_cue(armature, around(70), 45, 96)
    sights = [Sight.of(armature, bone) for bone in ("head", "chest", "spine", "hips")]
    yaws = over(frames(), lambda: [bearing(each)[0] for each in sights])
    assert (np.diff(yaws[-1]) < -5).all()
    assert np.abs(yaws[:, 3]).max() < 0.01
    halfway = [np.interp(0.5, own / own[-1], frames()) for own in yaws.T[:3]]
    assert (np.diff(halfway) > 0.4).all()


@pytest.mark.parametrize("source", ["sound", "cue"])
@pytest.mark.parametrize(("yaw", "is_reached"), [(135, True), (178, False)])
def test_what_is_behind_takes_the_whole_spine_or_is_flagged(source, yaw, is_reached):
    armature = skeleton(end=120)
    if source == "sound":
        api.add_sound(around(yaw), 20, 3)
    else:
        api.add_cue(armature, around(yaw), 40, 100)
    assert (misses(Sight.of(armature, "eye.L"), around(yaw)).min() < 2) == is_reached
    assert bool(api.problems() or api.cue_problems(armature)) != is_reached
    assert over(frames(), lambda: abs(matrix(armature, "chest")[1][0])).max() > 0.65
