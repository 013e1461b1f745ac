"""Nods and other beats, added on top of the head's turns. The eyes keep their aim meanwhile."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, clamp, ease, shifted
from ..gestures import ANY_SEED, PLACED, Beats
from .eye_offsets import excess
from .goals import Goals
from .head import Head
from .looks_per_frame import LookFrames

FADE = 0.3  # Beats fade out over this many seconds for a look that leaves no room for them.
NO_ROOM, ROOM = 0.95, 0.65  # Beats are off, and in full, when a look uses this much eye range.


def move(head: Head, beats: Beats, looks: LookFrames, shown: slice, at: int) -> tuple[Head, Floats]:
    """One character's head on the `shown` frames with its beats added, and (F,) its brows."""
    scene, times = looks.goals.scene, looks.goals.scene.times[shown]
    beats = beats[(beats["end"] > times[0]) & (beats["start"] < times[-1])]
    if not len(beats):
        return head, np.zeros(len(times))
    settings = looks.goals.settings.at(shown).only(at)
    own = _summed(beats[beats["seed"] == ANY_SEED], times)
    for seed in np.unique(beats["seed"][beats["seed"] >= 0]):
        share = _faded(looks.turns["seed"][:, at] == seed, scene.fps)[shown, None]
        own += share * _summed(beats[beats["seed"] == seed], times)
    own[:, :3] *= _faded(_room(looks, at), scene.fps)[shown, None]
    total = own * np.reshape(settings.expression, (-1, 1))
    total += _summed(beats[beats["seed"] == PLACED], times)
    most = np.maximum(settings.roll_limit, np.abs(head.roll))
    roll = clamp(head.roll + total[:, 2], -most, most)
    return replace(head, angles=head.angles + total[:, :2], roll=roll), clamp(total[:, 3], 0, 1)


def _summed(beats: Beats, times: Floats) -> Floats:
    total = np.zeros((len(times), 4))
    for start, peak, release, end, size, _ in beats.tolist():
        during = slice(*times.searchsorted((start, end)))
        now = times[during]
        share = np.minimum((now - start) / (peak - start), (end - now) / (end - release))
        total[during] += ease(share)[:, None] * size
    return total


def _room(looks: LookFrames, at: int) -> Floats:
    """(F,): 0 where the eyes cannot make up for a beat, so that the gaze would miss."""
    scene, one = looks.goals.scene, slice(at, at + 1)
    scene, turns = scene.cut(scene.first, scene.first + len(scene.times), one), looks.turns[:, one]
    goals = Goals(scene, looks.goals.body.only(one), looks.goals.settings.only(one))
    gaze = goals.gaze(turns, looks.frames, sides=looks.sides[:, one])
    in_head = gaze[..., :2] - goals.head(turns, looks.frames, gaze)[..., :2]
    room = ease((NO_ROOM - excess(in_head, goals.settings.eye_limit)) / (NO_ROOM - ROOM))
    return np.where(turns["with_eyes"], room, ~turns["is_cued"])[:, 0]


def _faded(signal: Floats, fps: float) -> Floats:
    """Smooth over past frames only, so that a note changes no frame before its turn begins."""
    count = max(int(FADE * fps), 1)
    return ease(np.mean([shifted(signal, -late) for late in range(count)], axis=0))
