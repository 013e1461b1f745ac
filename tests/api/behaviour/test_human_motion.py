"""Head, eyes and lids beside recorded people's, and the presets that depart from them."""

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
    scatter,
    skeleton,
    steps,
)
from support import shared_module
from visual_attention import api

pytestmark = pytest.mark.model


def record(armature):
    """(3, frames, 3): the face, the top of the head, and the gaze."""
    face, eye = Sight.of(armature), Sight.of(armature, "eye.L")
    rows = over(
        frames(), lambda: (face.direction(), matrix(armature, "head").col[1].xyz, eye.direction())
    )
    return rows.swapaxes(0, 1)


def test_head_and_eyes_move_together_as_peoples_do(monkeypatch):
    measures = shared_module("human/measures.py", monkeypatch)
    armature, clips = skeleton(end=1440), []
    scatter(9, 1)
    for seed in range(1, 7):
        api.configure(armature, seed=seed)
        clips.append(measures.Clip(*record(armature), 24))
    scored = [row for row in measures.compare(clips) if row.scored]
    assert sum(row.in_quartiles for row in scored) >= 6
    assert sum(row.in_range for row in scored) >= 9


def rhythm_inside(armature, talks, monkeypatch):
    """How many of the measures of rhythm are inside people's range, over five takes."""
    shared_module("human/measures.py", monkeypatch)
    rhythm, rows = shared_module("human/rhythm.py", monkeypatch), []
    sights = [Sight.of(armature, bone) for bone in ("head", "chest")]
    for seed in range(1, 6):
        api.configure(armature, seed=seed)
        rows.append(rhythm.measure(*over(frames(), lambda: [bearing(e)[0] for e in sights]).T, 24))
    compared = rhythm.compare(np.vstack(rows), rhythm.people(talks), talks)
    return sum(row[-1] for row in compared)


def test_an_idle_head_turns_in_peoples_rhythm(monkeypatch):
    assert rhythm_inside(skeleton(end=2890), False, monkeypatch) >= 4


def test_a_talking_head_turns_in_peoples_rhythm(monkeypatch):
    ada, ben = skeleton(end=2890), skeleton(end=2890, name="Ben", place=(0, -1.4, 0), turn=np.pi)
    api.add_perceivable(ada, ben)
    for speaker, first in ((ada, 1), (ben, 170)):
        api.set_speech(speaker, [(start, start + 150) for start in range(first, 2700, 340)])
    assert rhythm_inside(ada, True, monkeypatch) >= 3


def test_calm_and_a_low_darts_give_calmer_eyes():
    armature, counts = skeleton(end=1440), []
    scatter(9, 1)
    for preset, more in (("NATURAL", {}), ("CALM", {}), ("NATURAL", {"darts": 0})):
        api.configure(armature, preset, **more)
        jumps = steps(over(frames(), Sight.of(armature, "eye.L").direction)) > 2
        counts.append(np.count_nonzero(jumps[1:] & ~jumps[:-1]))
    assert max(counts[1:]) < 0.6 * counts[0]


def test_no_look_is_a_twitch():
    armature = skeleton(end=4800, memory_span=5)
    scatter(12, 2)
    assert min(look.end + 1 - look.start for look in api.looks(armature)[1:-1]) >= 8


def test_expression_scales_the_tilts():
    armature, spreads = skeleton(end=720, drift=0), []
    for expression in (0, 1, 2):
        api.configure(armature, expression=expression)
        spreads.append(np.degrees(over(frames(), lambda: matrix(armature, "head")[2][0]).std()))
    assert spreads[0] < 0.1
    assert 1.5 < spreads[1] == pytest.approx(spreads[2] / 2, rel=0.05)


def test_blinks_are_partial_double_and_unevenly_spaced():
    armature = skeleton(end=7200, darts=0)
    api.add_cue(armature, around(0), 1, 7200)
    shut = closure(armature)
    spans = np.flatnonzero(np.diff(shut > 0.3, prepend=False, append=False)).reshape(-1, 2)
    depths, gaps = np.array([shut[a:b].max() for a, b in spans]), np.diff(spans[:, 0]) / 24
    assert 14 <= len(spans) / 5 <= 20
    assert 0.1 < (depths < 0.9).mean() < 0.35
    assert 0.03 < (gaps < 0.6).mean() < 0.25
    assert ((gaps - gaps.mean()) ** 3).mean() / gaps.std() ** 3 > 0.8


def test_blinks_gather_at_pauses():
    armature, ends = skeleton(end=3600), np.arange(100, 3500, 120)
    api.set_speech(armature, [(int(end) - 90, int(end)) for end in ends])
    shut = closure(armature) > 0.4
    at_pauses, elsewhere = (
        np.mean([shut[e + at : e + at + 8].any() for e in ends]) for at in (0, -50)
    )
    assert at_pauses > 2 * elsewhere > 0


def yaw_through_a_turn(preset):
    armature = skeleton(preset, end=110)
    api.add_perceivable(ball(around(0), radius=0.05), never_tires=True)
    api.add_cue(armature, around(0), 1, 30)
    api.add_cue(armature, around(40), 45, 110)
    yaw = over(frames(), lambda: bearing(Sight.of(armature))[0])
    assert misses(Sight.of(armature, "eye.L"), around(40), range(45, 111)).max() < 2
    return yaw


@pytest.mark.parametrize("preset", ["NATURAL", "CARTOON"])
def test_a_cartoon_winds_up_swings_past_and_holds(preset):
    yaw, is_cartoon = yaw_through_a_turn(preset), preset == "CARTOON"
    assert (yaw.min() < -3) == (yaw.max() > 45) == (np.ptp(yaw[70:]) < 0.05) == is_cartoon


@pytest.mark.parametrize("preset", ["NATURAL", "BIRD"])
def test_a_bird_follows_in_jumps(preset):
    armature, thing = skeleton(preset, end=120), ball(around(-50))
    key(thing, "location", f1=(-3, -3, 1.6), f120=(3, -3, 1.6))
    interpolate(thing, "LINEAR")
    api.add_perceivable(thing, never_tires=True)
    moves = steps(over(range(10, 115), Sight.of(armature).direction))
    assert ((moves < 0.1).mean() > 0.5) == (preset == "BIRD")
    assert misses(Sight.of(armature), thing, range(10, 115)).max() < 15
