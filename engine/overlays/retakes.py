"""Another take over a range of frames: the looks that the character chooses with another seed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from ..looks import SHORTEST, Look, Source, during, lay_over, without_short
from ..turn_timing import TURN_OVER

RETURN = 0.8  # Seconds given to the turn back into the take around it.
WORTHWHILE = 0.75  # The least that a retake lasts, in seconds.
EXACT_FROM = 4.0  # A range of this many seconds never changes a pose outside it.


@dataclass(frozen=True)
class Retake:
    seed: int
    start: int
    stop: int
    settled: int  # By this frame the pose is that of the take around it again.


def overlay(looks: Sequence[Look], retake: Retake, other: Sequence[Look], fps: float) -> list[Look]:
    """`other` is the whole list that is chosen with the retake's seed."""
    laid = lay_over(looks, without_short(during(other, retake.start, retake.stop), fps), 0)
    settle_time = float(np.float32((retake.settled - retake.stop) / fps))
    return [
        replace(look, details=replace(look.details, settle_time=settle_time))
        if look.start == retake.stop and settle_time > 0
        else look
        for look in laid
    ]


def plan(
    looks: Sequence[Look], uncued: Sequence[Look], seed: int, span: range, frames: int, fps: float
) -> list[Retake]:
    """A retake for each stretch of `span` that is not kept. The scene's range has `frames`."""
    stop = looks[-1].stop if span.stop == frames else span.stop
    groups = groupby(during(uncued, span.start, stop), key=lambda look: look.source)
    free = [list(group) for source, group in groups if source == Source.FREE]
    found, is_short = [], stop - span.start < EXACT_FROM * fps
    for first, last in ((each[0].start, each[-1].stop) for each in free if each[0].start < frames):
        if retake := _within(looks, seed, first, last, fps):
            found.append(retake)
        elif is_short or last + TURN_OVER * fps <= stop:
            found.append(_roughly(looks, seed, first, last, fps))
    return found


def _within(looks: Sequence[Look], seed: int, start: int, stop: int, fps: float) -> Retake | None:
    """A retake that changes no pose outside these frames, or None if they are too few for that.

    It ends early enough for the turns that it removes to have been over by `stop`.
    """
    first = _first_frame(looks, start, fps)
    if stop >= looks[-1].stop:
        return Retake(seed, first, stop, stop)
    over = [e for e in looks if e.start <= stop - TURN_OVER * fps and e.source != Source.CUE]
    if not over:
        return None
    latest = min(over[-1].stop - round(SHORTEST * fps), stop - round(RETURN * fps))
    last = max(over[-1].start, latest)
    return Retake(seed, first, last, stop) if last - first >= WORTHWHILE * fps else None


def _roughly(looks: Sequence[Look], seed: int, start: int, stop: int, fps: float) -> Retake:
    """A retake for a short stretch. The head may still be settling from it after `stop`."""
    first, last = _first_frame(looks, start, fps), stop - round(RETURN * fps)
    is_enough = last - first >= WORTHWHILE * fps
    return Retake(seed, first, last, stop) if is_enough else Retake(seed, start, stop, stop)


def _first_frame(looks: Sequence[Look], start: int, fps: float) -> int:
    """The first frame from `start` on that leaves no sliver of the look before."""
    under = next(look for look in looks if look.start <= start < look.stop)
    return max(start, under.start + round(SHORTEST * fps)) if under.start < start else start
