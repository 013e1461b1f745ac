"""Looks and blinks: what attention chooses, overlays edit and motion acts out.

A list of looks is in order, and has neither gaps nor overlaps.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, IntEnum
from itertools import groupby

import numpy as np

from .arrays import runs
from .inputs import NOTHING
from .settings import Parts

SHORTEST = 0.4  # Seconds. Less than this, left over from a look, would be a twitch.
BLINK_TIME = float(np.float32(0.27))  # As Blender stores it, so that a kept blink is the same.


class Reason(IntEnum):
    """Saved files hold these numbers."""

    DAYDREAM = 0
    STATIC = 1
    MOVING = 2
    PATH = 3
    LISTENING = 4
    SPEAKING = 5
    AVERTED = 6
    CUE = 7
    SOUND = 8
    FOLLOWING = 9
    REACHING = 10
    WITH_HEAD = 11  # The head keeps its own animation, and the eyes go where that leads.
    ANIMATED = 12  # The eyes keep their own animation too.


# As scripts and recordings have them.
REASON_NAMES = {
    Reason.DAYDREAM: "daydream",
    Reason.STATIC: "salient",
    Reason.MOVING: "moving",
    Reason.PATH: "path",
    Reason.LISTENING: "listening",
    Reason.SPEAKING: "speaking",
    Reason.AVERTED: "looking away",
    Reason.CUE: "cue",
    Reason.SOUND: "sound",
    Reason.FOLLOWING: "following",
    Reason.REACHING: "reaching",
    Reason.WITH_HEAD: "with the head",
    Reason.ANIMATED: "as animated",
}


class Source(Enum):
    FREE = "free"
    KEPT = "kept"
    CUE = "cue"


class Manner(IntEnum):
    """What the eyes do within a look."""

    NONE = 0
    HOLD = 1
    SCAN = 2
    READ = 3
    SEARCH = 4
    THINK = 5
    FACE = 6


class Feature(IntEnum):
    """The part of another character's face that is looked at."""

    EYES = 0
    LEFT_EYE = 1
    RIGHT_EYE = 2
    MOUTH = 3


@dataclass(frozen=True)
class Style:
    """How the animator wants a look to go. Where it is None, the character decides."""

    parts: Parts | None = None
    turn_time: float | None = None
    head_share: float | None = None
    chest_share: float | None = None
    offset: tuple[float, float] = (0.0, 0.0)
    tilt: float | None = None
    lids: float | None = None
    feature: Feature | None = None
    manner: Manner | None = None
    began: int = 0  # With a manner: the frame of the clock from which it is played.


@dataclass(frozen=True)
class Details:
    """What the character drew by chance for a look."""

    seed: int  # For drift, darts and blinks.
    early: float = 0.0  # Seconds before its first frame at which the turn sets off.
    speed_factor: float = 1.0  # Of Object Speed. At 0 the turn goes at an idle speed instead,
    idle_share: float = 0.5  # which lies this far from the slowest to the fastest.
    curvature: float = 0.0  # From -1 to 1: how far the head's path bows, and to which side.
    eye_offset: tuple[float, float] = (0.0, 0.0)  # From the line of sight to where the head points.
    depth: float = 3.0  # Metres, without a target.
    settle_time: float = 0.0  # If not 0, all turns so far are over this long after its start.
    is_sudden: bool = False  # Its target caught the eye, or was given: it goes straight there.


@dataclass(frozen=True)
class Look:
    start: int
    stop: int  # The frame after its last.
    reason: Reason
    details: Details
    target: int = NOTHING
    point: tuple[float, float, float] | None = None  # In the world, in place of a target.
    aim: tuple[float, float] = (0.0, 0.0)  # With neither: from straight ahead, or from the path.
    style: Style = Style()
    arrival: int | None = None  # The frame by which the gaze must be there.
    source: Source = Source.FREE
    note: int | None = None  # The id of the cue or the kept look that it comes from.
    rides: bool = False  # Its point is in the space of the character's vehicle.
    is_shared: bool = False  # It comes from a cue that was given to several characters.

    @property
    def gaze(self) -> tuple[Hashable, ...]:
        """All that bears on the pose. Between neighbours that agree in it, there is no turn."""
        how = (self.reason == Reason.PATH, self.reason == Reason.CUE, self.style, self.details)
        return (self.target, self.point, self.rides, self.aim, self.arrival, *how)


@dataclass(frozen=True)
class Blink:
    frame: int  # On which the lids are most shut.
    amount: float = 1.0
    duration: float = BLINK_TIME
    side: str = "BOTH"  # LEFT or RIGHT for a wink.
    count: int = 1  # A flutter has several in a row, each of this duration.
    source: Source = Source.FREE  # One that was placed counts as a cue.


def rounded(look: Look) -> Look:
    """The look in single precision, as Blender stores it, so that keeping it changes nothing."""
    drawn = {name: _single(value) for name, value in vars(look.details).items()}
    return replace(look, aim=_single(look.aim), details=replace(look.details, **drawn))


def _single(value: float | tuple[float, ...]) -> float | tuple[float, ...]:
    if isinstance(value, tuple):
        return tuple(np.array(value, np.float32).tolist())
    return value if isinstance(value, int) else float(np.float32(value))


def during(looks: Sequence[Look], start: int, stop: int) -> list[Look]:
    """The looks, cut to these frames."""
    return [
        replace(look, start=max(look.start, start), stop=min(look.stop, stop))
        for look in looks
        if max(look.start, start) < min(look.stop, stop)
    ]


def without_short(looks: Sequence[Look], fps: float) -> list[Look]:
    """Each look that is too short gives its frames to the one before, or the first to the next."""
    found: list[Look] = []
    for look in looks:
        if found and found[-1].stop - found[-1].start < SHORTEST * fps:
            found[-1] = replace(look, start=found[-1].start)
        elif found and look.stop - look.start < SHORTEST * fps:
            found[-1] = replace(found[-1], stop=look.stop)
        else:
            found.append(look)
    return found


def visible_parts(looks: Sequence[Look], frames: int) -> list[tuple[Look, int, int]]:
    """What shows of looks that may overlap, the later over the earlier: each with its frames."""
    top = np.full(frames, -1)
    for index, look in enumerate(looks):
        top[max(look.start, 0) : max(look.stop, 0)] = index
    return [(looks[top[start]], start, stop) for start, stop in runs(top) if top[start] >= 0]


def lay_over(base: Sequence[Look], looks: Sequence[Look], shortest: float) -> list[Look]:
    """Put `looks` in the place of whatever `base` has on their frames.

    What is left of a look in `base` goes to a neighbour if it has fewer frames than `shortest`.
    """
    if not looks:
        return list(base)
    new = {id(look) for look in looks}
    parts = visible_parts([*base, *looks], base[-1].stop)
    groups = [list(group) for _, group in groupby(parts, key=lambda part: part[0].gaze)]
    is_new = [any(id(look) in new for look, _, _ in group) for group in groups]
    found: list[Look] = []
    for at, group in enumerate(groups):
        start, stop = found[-1].stop if found else 0, group[-1][2]
        was_cut = any((look.start, look.stop) != (a, b) for look, a, b in group)
        if was_cut and stop - start < shortest and not is_new[at] and at + 1 < len(groups):
            # The neighbour that was not laid on takes it: the next one does so by starting early.
            if found and (is_new[at + 1] or not is_new[at - 1]):
                found[-1] = replace(found[-1], stop=stop)
            continue
        for look, _, stop in group:
            whole = (look.start, look.stop) == (start, stop)
            found.append(look if whole else replace(look, start=start, stop=stop))
            start = stop
    return found
