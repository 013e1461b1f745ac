"""Small behaviours that nothing else would miss if they were switched off."""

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
    skeleton,
    steps,
)
from visual_attention import api

pytestmark = pytest.mark.model


def holding(place, end=96, **settings):
    armature = skeleton(end=end, **{"drift": 0, "darts": 0, "blink_rate": 0} | settings)
    api.add_cue(armature, place, 1, end)
    return armature


def roll(armature):
    """Degrees by which the left ear is above the right."""
    scene().frame_set(50)
    return math.degrees(math.asin(matrix(armature, "head").col[0].z))


def test_the_eyes_dart_about_a_large_thing_and_stay_on_it():
    armature, thing = skeleton(end=240, drift=0), ball(around(0, 2), radius=0.4)
    api.add_perceivable(thing, never_tires=True)
    eye = Sight.of(armature, "eye.L")
    assert (steps(over(frames(), eye.direction)) > 0.3).sum() >= 8
    assert misses(eye, thing, frames()[::4]).max() < 3.5
    api.configure(armature, darts=0)
    assert steps(over(range(1, 60), eye.direction)).max() < 0.01


def test_variation_gives_each_seed_its_own_share_of_the_chest():
    armature, chests = holding(around(70)), {0: [], 1: []}
    for variation, found in chests.items():
        for seed in range(6):
            api.configure(armature, seed=seed, variation=variation)
            found += over([50], lambda: bearing(Sight.of(armature, "chest"))[0]).tolist()
    assert np.ptp(chests[0]) < 0.01
    assert np.ptp(chests[1]) > 4


def test_droop_lowers_the_lids():
    assert closure(holding(around(0), droop=0.4), [50])[0] == pytest.approx(0.4, abs=0.02)


def test_the_lids_follow_the_eyes_down_further_than_up():
    armature = holding(around(0, 9), parts="EYES")
    lids = []
    for pitch in (-15, 15):
        api.edit_look(armature, 50, offset=(0, math.radians(pitch)))
        lids += over([50], lambda: bearing(Sight.of(armature, "lid.L"))[1]).tolist()
    assert lids == pytest.approx([-10.5, 6.75], abs=1)


def shut_frames(armature):
    shut = closure(armature) > 0.9
    return np.flatnonzero(shut[1:] & ~shut[:-1]) + 2


def test_talking_adds_blinks():
    armature = holding(around(0), 720, blink_rate=40)
    silent = len(shut_frames(armature))
    api.set_speech(armature, [(1, 720)])
    assert len(shut_frames(armature)) > 1.25 * silent


def test_blinks_come_with_large_shifts_of_the_gaze():
    armature, shifts = skeleton(end=900, blink_rate=30), range(36, 900, 36)
    for frame in shifts:
        api.add_cue(armature, around(16 if frame % 72 else -16), frame, frame + 35, parts="EYES")
    blinks = shut_frames(armature)
    with_a_shift = np.abs(blinks[:, None] - np.array(shifts)).min(axis=1) <= 3
    assert with_a_shift.mean() > 0.45


def test_the_head_turns_toward_a_thing_that_comes_toward_it():
    armature, thing = skeleton("CALM", drift=0), ball(around(45))
    api.add_perceivable(thing, ball(around(-40), "Other"))
    key(thing, "location", f20=around(45), f60=around(-30))
    api.edit_look(armature, 1, target=around(-40), end=33)
    api.edit_look(armature, 34, target=thing, end=96)
    yaw = over(frames(), lambda: bearing(Sight.of(armature))[0])
    assert yaw.min() > yaw[30] - 2


def test_the_head_takes_out_some_of_a_sideways_lean():
    armature = holding(around(0), acting=0)
    spine = armature.pose.bones["spine"]
    spine.rotation_mode, spine.rotation_euler.z = "XYZ", math.radians(20)
    assert 5 < abs(roll(armature)) < 11


def test_a_thing_that_is_seen_again_and_again_draws_ever_rarer_looks():
    armature, thing = skeleton(end=900, memory_span=3, fov_horizontal=6), ball(around(80))
    api.configure(armature, static_rate=100, restlessness=0.05)
    api.add_perceivable(thing)
    on_it = misses(Sight.of(armature, "eye.L"), thing) < 5
    waits = np.diff(np.flatnonzero(on_it[1:] & ~on_it[:-1]))
    assert waits[-1] > 1.4 * waits[0]


@pytest.mark.parametrize(("importance", "wins"), [(1.1, False), (1.4, True)])
def test_a_rival_must_be_clearly_more_salient_to_take_the_gaze(importance, wins):
    armature, held, rival = skeleton(sweep=0), ball(around(15), "Held"), ball(around(-15), "Rival")
    api.add_perceivable(held, rival, never_tires=True)
    key(rival.attention_perceivable, "importance", f30=0.5, f31=importance)
    assert misses(Sight.of(armature, "eye.L"), rival if wins else held, [80])[0] < 2
