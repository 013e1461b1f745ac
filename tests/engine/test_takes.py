"""The engine alone, on scenes made of arrays."""

import random
from itertools import pairwise

import numpy as np
import pytest

from visual_attention.engine import blinks, take, turn_timing
from visual_attention.engine.attention.simulation import AttentionSimulation
from visual_attention.engine.body_motion import BodyMotion
from visual_attention.engine.inputs import NOBODY, EngineInput, SceneFrames, frames_needed
from visual_attention.engine.looks import Blink, Details, Look, Reason, Source, lay_over
from visual_attention.engine.motion import eyes, head, manners, ways_of_turning
from visual_attention.engine.motion.goals import Goals
from visual_attention.engine.motion.looks_per_frame import LookFrames
from visual_attention.engine.overlays import kept_looks
from visual_attention.engine.overlays.cues import CuedLook
from visual_attention.engine.settings import (
    AttentionSettings,
    CharacterParameters,
    MotionSettings,
    ReflexSettings,
    integral,
    names_in,
)

FPS, FRAMES, ROWS = 24.0, 360, np.array([0])
YAWS = np.radians([0, 40, -30, 15])  # The first is the blank target's.
SETTINGS = {
    "seed": 1,
    "parts": 0,
    "avoid_camera": False,
    "variation": 0.0,
    "keep_pose": 0.0,
    "expression": 1.0,
    "darts": 0.0,
    "volume": 0.2,
    "fov_horizontal": 3.3,
    "fov_vertical": 1.6,
    "max_distance": 25.0,
    "static_rate": 0.25,
    "memory_span": 5.0,
    "reaction_time": 0.2,
    "idle_speed_min": 0.5,
    "eye_limit": 0.6,
    "blink_rate": 17.0,
}


def inputs(colors=(0, 0.2, 0.9, 0.5)):
    """One character at the origin, facing +X, with three balls around it."""
    count, targets = frames_needed(FRAMES / FPS, FPS), len(YAWS)

    def still(value):
        return np.repeat(np.array(value)[None], count, axis=0)

    points = 3 * np.stack([np.cos(YAWS), np.sin(YAWS), 0 * YAWS], axis=1)
    scene = SceneFrames(
        first=0,
        fps=FPS,
        to_trunk=still([np.eye(3, 4)]),
        eyes=still([np.zeros(3)]),
        trunk=still([np.eye(3, 4)]),
        face=still([np.eye(3)]),
        units_per_metre=still([1.0]),
        speaking=still([False]),
        drives=still([False]),
        points=still(points),
        boxes=still([np.column_stack([0.15 * np.eye(3), point]) for point in points]),
        present=still([True] * targets),
        importance=still([1.0] * targets),
        colors=still(np.column_stack([colors, colors])),
        voices=still([False] * targets),
        camera=None,
    )
    names = names_in(AttentionSettings) + names_in(MotionSettings) + names_in(ReflexSettings)
    switches = {name: True for name in names if name.startswith(("use_", "has_", "start_"))}
    values = dict.fromkeys(names, 1.0) | switches | SETTINGS
    parameters = CharacterParameters({n: np.array([v]) for n, v in values.items()}, {})
    nothing = np.zeros(targets, bool)
    return EngineInput(
        FRAMES,
        scene,
        parameters,
        ignores=[[]],
        perceives=np.arange(targets)[None] > 0,
        hears=nothing[None],
        never_tires=nothing,
        is_face=nothing,
        person=np.full(targets, NOBODY),
        is_seen_turning=still([True]),
        lands=nothing,
        sounds=[],
        hands={},
        own_eyes={},
        own_lids={},
        vehicles=np.zeros((0, 0, 3, 4)),
        travel=np.zeros((0, 0, 3, 4)),
        rides=np.full(1, NOBODY),
        on_chest=np.full(targets, NOBODY),
        blocked=lambda _frame, targets, *_: np.zeros(len(targets), bool),
    )


def chosen(given):
    simulation = AttentionSimulation(given, ROWS, np.array([1]), FRAMES)
    list(simulation.advance(FRAMES))
    return simulation.looks(0, FRAMES)


def played(given, notes):
    """The take, and the yaw of the head and of the eyes."""
    (unkept,) = take.unkept(given, {0: notes}, lambda *_: chosen(given), FRAMES, {})
    found = take.direct(given, unkept, notes)
    settings = given.parameters.motion(ROWS, len(given.scene.times), FPS)
    goals = Goals(given.scene, BodyMotion.of(given.scene), settings)
    looks = LookFrames.of([found.turn_list], goals)
    goal = goals.gaze(looks.turns, looks.frames)
    for_eyes, for_head = manners.offsets(looks, goal)
    yaws = head.move(looks, for_head).angles, eyes.move(looks, goal, for_eyes).angles
    return found, *(each[:FRAMES, 0, 0] for each in yaws)


def look(start, stop, target):
    return Look(start, stop, Reason.STATIC, Details(1), target)


def test_attention_takes_things_in_order_of_salience_and_then_daydreams():
    assert [each.target for each in chosen(inputs())][:4] == [2, 3, 1, 0]
    assert chosen(inputs((0, 0.9, 0.2, 0.5)))[0].target == 1


def test_motion_puts_the_eyes_on_each_look_ahead_of_the_head():
    found, head_yaw, eye_yaw = played(inputs(), take.Direction())
    for each in found.looks[1:3]:
        assert eye_yaw[each.start + 6] == pytest.approx(YAWS[each.target])
        assert abs(head_yaw[each.start + 6] - YAWS[each.target]) > 0.1


def test_a_new_way_of_turning_needs_only_its_class_and_its_place_in_the_list(monkeypatch):
    class Snap(ways_of_turning.Natural):
        def progress(self, done, elapsed, durations, sizes):
            return np.ones_like(done)

    _, usual, _ = played(inputs(), take.Direction())
    monkeypatch.setattr(ways_of_turning, "WAYS", (Snap(),))
    _, snapped, _ = played(inputs(), take.Direction())
    assert np.abs(np.diff(usual)).max() < np.radians(15)
    assert np.abs(np.diff(snapped)).max() > np.radians(40)


@pytest.mark.parametrize("seed", range(8))
def test_the_frames_that_a_cue_changes_are_near_it_and_are_known_beforehand(seed):
    chance, given = random.Random(seed), inputs()
    start = chance.randrange(30, 300)
    stop = start + chance.randrange(1, 40)
    cue = Look(start, stop, Reason.CUE, Details(1), chance.randrange(1, 4), source=Source.CUE)
    old, *before = played(given, take.Direction())
    new, *after = played(given, take.Direction(cues=(CuedLook(cue),)))
    changed = np.flatnonzero(np.abs(np.subtract(after, before)).max(axis=0) > 1e-9)
    assert after[1][start:stop] == pytest.approx(YAWS[cue.target])
    assert start - 2 * FPS <= changed[0] <= changed[-1] <= stop + 3 * FPS
    assert take.changed_frames(old, new, FRAMES, FPS)[changed].all()


@pytest.mark.parametrize("seed", range(20))
def test_an_overlay_leaves_no_gap_no_overlap_and_no_sliver(seed):
    chance = random.Random(seed)
    edges = [0, *sorted(chance.sample(range(20, 280, 20), 6)), 300]
    base = [look(start, stop, at + 1) for at, (start, stop) in enumerate(pairwise(edges))]
    start = chance.randrange(15, 240)
    new = look(start, start + chance.randrange(10, 40), 99)
    found = lay_over(base, [new], 10)
    assert [each.start for each in found] == [0] + [each.stop for each in found[:-1]]
    assert found[-1].stop == 300
    assert min(each.stop - each.start for each in found[:-1]) >= 10
    assert any(e.target == 99 and e.start <= new.start and e.stop >= new.stop for e in found)


def test_a_placed_blink_stands_in_for_a_near_one_and_a_gap_has_none():
    automatic, placed = [Blink(10), Blink(50), Blink(90)], Blink(53, 0.5, source=Source.CUE)
    assert kept_looks.overlay_blinks(automatic, [placed], [(85, 95)], FPS) == [Blink(10), placed]


def test_the_blink_rate_is_kept_to_when_it_changes():
    frames = 2880
    rate = np.where(np.arange(frames) < 1440, 10.0, 40.0)[:, None]
    still = np.zeros(frames)
    found = blinks.automatic(np.ones(frames, int), rate, still, still > 0, still > 0, FPS)
    counts = np.bincount([blink.frame // 1440 for blink in found])[:2]
    assert counts == pytest.approx([10, 40], abs=4)
    assert np.array_equal(integral(rate, frames, FPS)[:1440], integral(rate[0], 1440, FPS))


@pytest.mark.parametrize("human", [False, True])
def test_a_turn_never_goes_back_and_is_over_in_time_however_slow(human):
    elapsed = np.linspace(0, turn_timing.LONGEST, 200)
    for duration in (0.2, 1.0, turn_timing.SLOWEST):
        done = turn_timing.progress(elapsed, duration, 0.5, human)
        assert (done[0], done[-1]) == pytest.approx((0, 1))
        assert np.diff(done).min() > -1e-12
