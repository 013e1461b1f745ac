"""Eye contact, nodding and Talk To, and a crowd of individuals."""

from math import pi

import numpy as np
import pytest

from measure import (
    Sight,
    around,
    ball,
    bearing,
    changed_frames,
    face_poses,
    frames,
    interpolate,
    key,
    misses,
    over,
    scatter,
    skeleton,
)
from visual_attention import api

pytestmark = pytest.mark.model


def pair(end=1440, **settings):
    ada = skeleton(end=end, **settings)
    ben = skeleton(end=end, name="Ben", place=(0, -1.4, 0), turn=pi, seed=2)
    api.add_perceivable(ada, ben)
    return ada, ben


def contact(one, other, during=None):
    return misses(Sight.of(one, "eye.L"), Sight.of(other), during) < 5


@pytest.mark.parametrize("speaks", [True, False])
def test_eye_contact_goes_from_never_to_always(speaks):
    (ada, ben), shares = pair(), []
    api.set_speech(ada if speaks else ben, [(1, 1440)])
    for amount in (0, 0.25, 0.5, 0.75, 1):
        api.configure(ada, eye_contact=amount)
        shares.append(contact(ada, ben, range(30, 1440)).mean())
    assert shares[0] < 0.02
    assert shares[-1] > 0.98
    assert (np.diff(shares) > 0.04).all()


def test_eye_contact_is_keyable():
    ada, ben = pair(600)
    api.set_speech(ben, [(1, 600)])
    key(ada.attention, "eye_contact", f1=1, f299=1, f300=0)
    assert contact(ada, ben, range(30, 290)).all()
    assert contact(ada, ben, range(320, 600)).mean() < 0.03


def test_nodding_scales_a_listeners_nods_alone():
    (ada, ben), pitches = pair(720, eye_contact=1), []
    api.set_speech(ben, [(start, start + 50) for start in range(1, 480, 70)])
    api.set_speech(ada, [(600, 720)])
    for amount in (0, 1, 2):
        api.configure(ada, nodding=amount)
        pitches.append(over(frames(), lambda: bearing(Sight.of(ada))[1]))
    some, more = (np.abs(each - pitches[0]) for each in pitches[1:])
    assert 2 < some.max() < more.max() / 1.3
    assert more[560:].max() < 0.01


def test_talk_to_addresses_one_listener_and_still_looks_away():
    ada, ben = pair(960)
    cy = skeleton(end=960, name="Cy", place=(1.6, -1.6, 0), turn=pi, seed=3)
    api.set_speech(ada, [(1, 960)])
    before, during = face_poses(ada), range(215, 700)
    api.add_cue(ada, cy, 200, 700, kind="TALK_TO")
    assert 0.25 < contact(ada, cy, during).mean() < 0.75
    assert contact(ada, ben, during).mean() < 0.05
    changed = changed_frames(before, face_poses(ada))
    assert 200 - 48 <= changed[0] < changed[-1] <= 700 + 72
    assert not api.problems()


def test_a_pause_does_not_restart_turn_taking():
    (ada, ben), shares = pair(2400), []
    for speech in ([(1, 2400)], [(start, start + 40) for start in range(1, 2400, 55)]):
        api.set_speech(ada, speech)
        shares.append(contact(ada, ben, range(1, 2400)).mean())
    assert 0.3 < shares[1] < 0.55
    assert shares[1] == pytest.approx(shares[0], abs=0.05)


@pytest.mark.parametrize("seed", [1, 4, 5])
def test_after_the_last_line_they_stay_with_each_other(seed):
    ada, ben = pair(240, seed=seed)
    scatter(6, seed)
    api.set_speech(ada, [(10, 120)])
    assert contact(ada, ben, range(122, 156)).all()
    assert contact(ben, ada, range(132, 156)).all()


def crowd(count=12, end=240, **settings):
    places = [(0.8 * (at % 4) - 1.2, 0.9 * (at // 4), 0) for at in range(count)]
    return [
        skeleton(end=end, name=f"P{at}", place=place, seed=at + 1, **settings)
        for at, place in enumerate(places)
    ]


def test_a_crowd_does_not_follow_a_ball_in_lockstep():
    people, thing = crowd(end=480, variation=1), ball(around(0, 8))
    key(thing, "location", **{f"f{1 + 60 * at}": around(30 * (-1) ** at, 8) for at in range(9)})
    interpolate(thing, "LINEAR")
    api.add_perceivable(thing, never_tires=True)
    eyes = [Sight.of(each, "eye.L") for each in people]
    on = over(range(24, 480), lambda: [eye.miss(thing) < 5 for eye in eyes])
    assert 0.6 < on.mean() < 0.95
    assert on.all(axis=1).mean() < 0.4


def test_a_crowd_leaves_a_shared_cue_one_by_one():
    people, place = crowd(), around(-50, 9)
    api.add_perceivable(ball(around(20, 6)), never_tires=True)
    api.add_cue(people, place, 40, 100)
    eyes = [Sight.of(each, "eye.L") for each in people]
    on = over(range(90, 130), lambda: [eye.miss(place) < 5 for eye in eyes])
    assert on[:11].all()
    assert len(set(on.argmin(axis=0))) >= 6


def test_a_speaker_draws_only_those_within_earshot():
    ada, ben = pair(240)
    far = skeleton(end=240, name="Far", place=(5, 3, 0), seed=3)
    api.set_speech(ben, [(1, 240)])
    assert contact(ada, ben).mean() > 0.5
    assert not any(look.reason == "listening" for look in api.looks(far))
    api.configure(far, earshot=10)
    assert contact(far, ben).mean() > 0.5


def test_a_listeners_later_line_changes_no_look_or_blink_before_it():
    ada, ben = pair(blink_rate=40)
    api.add_perceivable(
        skeleton(end=1440, name="Cy", place=(1, -1.2, 0), turn=pi, seed=3), importance=3
    )
    api.set_speech(ben, [(start, start + 20) for start in range(10, 1200, 28)])
    before = face_poses(ada, range(1, 1200))
    api.set_speech(ada, [(1400, 1430)])
    api.refresh()
    assert not changed_frames(before, face_poses(ada, range(1, 1200)))
