"""Cues, as looks that must have arrived by their first frame.

Where cues overlap, the one that starts later wins, or else the one lower in the list; when it
ends, the other resumes. A new kind of cue is an item of `CueSettings.kind`, read in
`scene/read/notes.py`.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import noise
from ..geometry import angles_of, separation
from ..gestures import Gesture
from ..inputs import NOTHING
from ..looks import SHORTEST, Details, Look, Reason, Source, Style, lay_over, visible_parts
from ..settings import MotionSettings
from .conversation import addressing
from .viewpoint import Viewpoint

RESUME = 0.8  # Seconds given to get back to an interrupted cue.
CLEARANCE = np.radians(36)  # That a cue to look away keeps, with room for darts and drift.
FORESEEN = 0.6  # Seconds ahead for which its aim must be clear.
# Where it may rest, from straight ahead. The first that is clear is taken.
AWAY = np.radians([(20, -8), (-20, -8), (45, -8), (-45, -8), (60, -12), (-60, -12)])
DOUBLE_TAKE = (0.3, 0.64)  # The shares of one by which it has looked away, and is back.


@dataclass(frozen=True)
class CuedLook:
    look: Look
    is_away: bool = False  # From the look's target, or without one from the look before.
    cut_off: int = 0  # It ranks as if it started these frames earlier.
    repeats: int | None = None  # It has the aim of the look on this frame, as to close a loop.
    is_talk: bool = False  # It addresses its target.


def overlay(
    looks: Sequence[Look], cues: Sequence[CuedLook], view: Viewpoint, motion: MotionSettings
) -> list[Look]:
    aimed = (_with_aim(cue, looks) for cue in cues)
    cues = sorted(aimed, key=lambda cue: cue.look.start - cue.cut_off)
    away = {id(cue.look) for cue in cues if cue.is_away}
    talks = {id(cue.look) for cue in cues if cue.is_talk}
    starts, shortest = [look.start for look in looks], SHORTEST * view.fps
    laid: list[Look] = []
    for cued, start, stop in visible_parts([cue.look for cue in cues], view.frames):
        look = replace(cued, start=start, stop=stop, arrival=start)
        if start > max(cued.start, 0):
            if stop - start < shortest:
                continue
            look = replace(look, arrival=None, details=replace(look.details, settle_time=RESUME))
        if id(cued) in away:
            follows_cue = laid and start - laid[-1].stop < shortest
            before = laid[-1] if follows_cue else looks[max(bisect_right(starts, start - 1) - 1, 0)]
            laid += _looks_away(look, before, view)
        else:
            laid += addressing(look, view, motion) if id(cued) in talks else [look]
    return lay_over(looks, laid, shortest)


def _with_aim(cue: CuedLook, looks: Sequence[Look]) -> CuedLook:
    if cue.repeats is None:
        return cue
    first = next((look for look in looks if look.stop > cue.repeats), looks[-1])
    aim = {name: getattr(first, name) for name in ("target", "point", "rides", "aim", "style")}
    if cue.look.style.turn_time:
        aim["style"] = replace(first.style, turn_time=cue.look.style.turn_time)
    return CuedLook(replace(cue.look, **aim))


def double_take(gesture: Gesture, target: int, seed: int, fps: float) -> list[CuedLook]:
    """A glance, a look away and a snap back. With no target, at what it was looking at."""

    def cue(start: float, end: float, turn_time: float | None = None) -> Look:
        first, last = (gesture.frame + round(each * fps) for each in (start, end))
        style, stop = Style(turn_time=turn_time), max(last, first + 1)
        return Look(first, stop, Reason.CUE, Details(seed), target, style=style, source=Source.CUE)

    away, back = (share * gesture.duration for share in DOUBLE_TAKE)
    # The gaps are the time to turn in, and are too short for a look of its own to show.
    gap, repeats = min(away / 2, 0.8 * SHORTEST), gesture.frame if target == NOTHING else None
    return [
        CuedLook(cue(0, away - gap), repeats=repeats),
        CuedLook(cue(away, back - 0.8 * gap, 1.6 * gap), is_away=True),
        CuedLook(cue(back, gesture.duration, 0.8 * gap), repeats=repeats),
    ]


def _looks_away(cue: Look, before: Look, view: Viewpoint) -> Iterator[Look]:
    """A new look begins each time that the target comes near."""
    side = np.sign(noise.signed(np.array([cue.details.seed]), "away", view.clock[cue.start])[0])
    options, foreseen = AWAY * (side, 1), round(FORESEEN * view.fps)
    frames = slice(cue.start, cue.stop + foreseen)
    gazes = view.body.ahead[frames] + options
    if cue.target == NOTHING:
        subject = view.line_of_sight(before, cue.start)
        gazes = np.broadcast_to(gazes[0], gazes.shape)
    else:
        subject = angles_of(view.offsets([cue.target], frames))
    windows = np.lib.stride_tricks.sliding_window_view(separation(gazes, subject), foreseen + 1, 0)
    room = np.minimum(windows.min(axis=-1), CLEARANCE)
    look, at = replace(cue, target=NOTHING), 0
    while at < len(room):
        choice, soonest = int(room[at].argmax()), at + round(SHORTEST * view.fps) + 1
        caught = np.flatnonzero(room[soonest:, choice] < CLEARANCE)
        stop = soonest + int(caught[0]) if len(caught) else len(room)
        aim = tuple(options[choice].tolist())
        yield replace(look, start=cue.start + at, stop=cue.start + stop, aim=aim)
        look, at = replace(look, arrival=None), stop
