"""Eyes Only: the eyes that are read from a head which keeps its own animation."""

import bpy
import numpy as np
import pytest

from given_heads import (
    head_and_gaze,
    holds_and_turns,
    key_frames,
    key_turns,
    keyed_head,
    play_recording,
    turns_of,
    yaw_of,
)
from measure import (
    GREY,
    Sight,
    around,
    ball,
    box,
    changed_frames,
    closure,
    cold,
    face_poses,
    gap,
    misses,
    poses,
    scene,
    steps,
)
from support import shared_module
from visual_attention import api
from visual_attention.demos.mannequin import add_mannequin

pytestmark = pytest.mark.model

STOPS = [0, 20, -25, 35, 15, -45, 0]
SPINE = ["spine", "chest", "neck", "head"]


def recorded(monkeypatch, clip, frames, **settings):
    shared_module("human/measures.py", monkeypatch)
    yardstick = shared_module("human/captured.py", monkeypatch)
    people = yardstick.people()[clip]
    people = people._replace(**{n: getattr(people, n)[:frames] for n in ("face", "up", "gaze")})
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = add_mannequin("Actor")
    bpy.data.objects.remove(armature.children[0])
    play_recording(armature, "head", people.face, people.up)
    api.add_character(armature, parts="EYES", seed=clip, **settings)
    return yardstick, people, head_and_gaze(armature)[1]


def test_the_eyes_of_recorded_heads_are_like_the_real_ones(monkeypatch):
    # These people were left out of the fitting.
    found = [recorded(monkeypatch, clip, 1440) for clip in (0, 2, 6, 15)]
    score = found[0][0].score([each[1] for each in found], [each[2] for each in found])
    assert score["correlation"] > 0.6
    assert score["in_the_corner"] < 0.02
    assert score["in_range"] == 7


def test_calm_and_darts_quieten_a_restless_head(monkeypatch):
    def jumps(**settings):
        is_fast = steps(recorded(monkeypatch, 2, 720, **settings)[2]) > 1.5
        return np.count_nonzero(np.diff(is_fast * 1) == 1)

    usual = jumps()
    assert jumps(darts=0) < jumps(preset="CALM") < 0.85 * usual


@pytest.mark.parametrize(
    ("fps", "noise", "on"), [(24, 0, 1), (24, 0, 2), (12, 0, 1), (30, 0.4, 1), (120, 0.4, 1)]
)
def test_the_eyes_lead_each_turn_and_hold_still_while_the_head_arrives(fps, noise, on):
    clean, begins = holds_and_turns(STOPS, 1.3, 0.7, fps)
    jitter = np.random.default_rng(1).normal(0, noise, (2, len(clean)))
    yaw = np.repeat(clean[::on], on)[: len(clean)] + jitter[0]
    head, gaze = head_and_gaze(keyed_head(yaw, jitter[1], fps))
    eyes = yaw_of(gaze)
    for begin, before, after in zip(begins, STOPS, STOPS[1:], strict=False):
        turn = slice(round((begin - 0.3) * fps), round((begin + 0.7) * fps))
        done = [(each[turn] - before) / (after - before) for each in (eyes, clean)]
        for share in (0.2, 0.5, 0.8):
            assert np.argmax(done[0] > share) < np.argmax(done[1] > share)
        arriving = eyes[round((begin + 0.55) * fps) : round((begin + 0.8) * fps)]
        assert np.abs(arriving - after).max() < 5
    is_turning = np.abs(np.diff(clean)) * fps > 30
    rides = (
        is_turning & (steps(gaze) * fps > 15) & (np.abs(np.diff(eyes - yaw_of(head))) * fps < 10)
    )
    assert rides.sum() < 0.1 * is_turning.sum()


@pytest.mark.parametrize("speed", [0, 1.4])
def test_the_bob_of_a_walk_is_no_look(speed):
    times = np.arange(288) / 24
    stride = 2 * np.pi * times * 0.9
    armature = keyed_head(5 * np.sin(stride), 4 * np.sin(2 * stride))
    places = np.column_stack([0 * times, -speed * times, 0.02 * np.sin(2 * stride)])
    key_frames(armature, "location", places)
    head, gaze = head_and_gaze(armature)
    assert np.median(steps(gaze)) < 0.15 * np.median(steps(head))
    assert np.count_nonzero(np.diff((steps(gaze) > 1.5) * 1) == 1) <= 12
    assert abs(np.corrcoef(yaw_of(head), yaw_of(gaze))[0, 1]) < 0.35


def test_the_eyes_are_on_what_the_head_turns_to_and_not_on_a_brighter_thing():
    yaw, begins = holds_and_turns([0, 40, -30, 40, -30])
    armature, other = keyed_head(yaw), add_mannequin("Other", around(-42, 2.5, 0))
    api.add_character(other, influence=0)
    dull = ball(around(52, height=1.5), "Dull", 0.05, GREY)
    api.add_perceivable(dull, bright := ball(around(5, 2, 2.7), "Bright", 0.4))
    eye = Sight.of(armature, "eye.L")
    for begin, target in zip(begins, [dull, Sight.of(other)] * 2, strict=True):
        rest = range(round((begin + 0.6) * 24), round((begin + 1.7) * 24))
        assert misses(eye, target, rest).max() < 2.5
    assert bright not in [look.target for look in api.looks(armature)]
    verdicts = {each.target.name: each.verdict for each in api.explain(armature, 60)}
    assert (verdicts["Dull"], verdicts["Bright"]) == ("chosen", "the head points elsewhere")
    box(around(52, 1.5), (0.6, 0.6, 1))
    assert dull not in [look.target for look in api.looks(armature)]


def test_a_long_rest_has_a_few_glances_at_what_is_near():
    armature = keyed_head(np.zeros(1440))
    api.add_perceivable(near := ball(around(4), "Near"), beside := ball(around(-21), "Beside"))
    eye, every = Sight.of(armature, "eye.L"), range(1, 1440, 3)
    assert (misses(eye, near, every) < 3).mean() > 0.9
    assert (misses(eye, beside, every) < 3).any()


def test_blinks_fall_on_most_wide_turns_and_otherwise_keep_their_rate():
    yaw, begins = holds_and_turns([-25, 25] * 20, hold=3.5)
    armature = keyed_head(yaw)
    shut = closure(armature) > 0.4
    on_turns = [shut[round(each * 24) - 4 : round(each * 24) + 14].any() for each in begins]
    assert 0.55 < np.mean(on_turns) < 0.9
    assert 13 < len(api.blinks(armature)) / (len(yaw) / 1440) < 24
    api.configure(armature, blink_rate=0)
    assert not api.blinks(armature)


def test_the_body_is_untouched_but_for_a_cue_that_asks_for_the_head():
    armature = keyed_head(holds_and_turns(STOPS)[0], influence=0)
    own = poses(armature, bones=SPINE)
    api.configure(armature, influence=1)
    api.add_cue(armature, near := around(0), 55, 75)
    api.add_cue(armature, near, 260, 270, head_share=0)
    api.add_gesture(armature, "NOD", 100)
    assert gap(own, poses(armature, bones=SPINE)) < 1e-3
    assert misses(Sight.of(armature, "eye.L"), near, range(55, 76)).max() < 1.5
    api.add_cue(armature, far := around(-40), 160, 175, parts="BOTH")
    assert misses(Sight.of(armature), far, range(170, 176)).max() < 5
    changed = changed_frames(own, after := poses(armature, bones=SPINE))
    assert changed[0] > 160 - 48 and changed[-1] < 175 + 72
    assert steps(after[:, -1, :, 2]).max() < 12


@pytest.mark.parametrize("seed", range(3))
def test_a_change_to_one_second_of_the_head_changes_the_eyes_only_near_it(seed):
    chance = np.random.default_rng(seed)
    yaw = np.convolve(chance.normal(0, 60, 600), np.hanning(31) / 15, "same")
    armature = keyed_head(yaw, seed=seed)
    api.add_perceivable(ball(around(20)))
    before = face_poses(armature)
    yaw[300:324] += 25 * np.hanning(24)
    key_turns(armature, "head", turns_of(yaw))
    changed = changed_frames(before, face_poses(armature))
    assert changed[0] > 300 - 50 and changed[-1] < 324 + 72


def test_a_frame_is_the_same_however_it_is_reached():
    yaw = np.convolve(np.random.default_rng(4).normal(0, 60, 900), np.hanning(31) / 15, "same")
    armature = keyed_head(yaw)
    api.add_cue(armature, around(10), 400, 420)
    played = poses(armature)
    assert gap(played, cold(armature)) < 0.01
    for frame in (30, 380, 700):
        api.configure(armature, seed=2)
        scene().frame_set(1)
        api.configure(armature, seed=1)
        assert gap(poses(armature, [frame]), played[[frame - 1]]) < 0.01


def test_its_looks_are_kept_dragged_and_retargeted_as_any_others():
    armature = keyed_head(holds_and_turns(STOPS)[0])
    api.add_perceivable(cup := ball(around(28), "Cup"))
    before, eye = face_poses(armature), Sight.of(armature, "eye.L")
    api.keep(armature)
    api.new_take(armature)
    assert gap(before, face_poses(armature)) < 0.01
    look = next(each for each in api.looks(armature) if each.target == cup)
    assert look.reason == "with the head"
    assert misses(eye, cup, [look.start - 4]) > 20
    api.edit_look(armature, look.start, start=look.start - 10)
    assert misses(eye, cup, [look.start - 4]) < 2.5
    look = next(each for each in api.looks(armature) if each.start <= 110 <= each.end)
    api.edit_look(armature, 110, target=around(-8), end=look.start + 15)
    assert misses(eye, around(-8), [look.start + 6]) < 2.5


def test_on_a_vehicle_the_eyes_hold_their_place_in_the_cabin():
    armature = keyed_head(holds_and_turns(STOPS)[0])
    parked = head_and_gaze(armature)[1]
    armature.parent = car = box((0, 0, -1), (2, 4, 0.2), "Car")
    key_frames(car, "location", np.outer(np.arange(500), (0.2, -0.5, 0)))
    assert np.abs(yaw_of(head_and_gaze(armature)[1]) - yaw_of(parked)).max() < 0.5
