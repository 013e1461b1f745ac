"""From one character's looks to its turns, working out all that a turn needs of the one before.

After this, a frame's pose needs only the turns of the last few seconds.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from .. import noise
from ..arrays import Bools, Floats, Ints, length, shifted
from ..joint_limits import BEHIND, CROSSED_BEHIND
from ..looks import Look, Reason
from . import arrival, manner_choice
from .goals import Goals
from .turns import Turns, by_frame, first_looks, turns_of

LINGERING = 0.42  # Seconds at the most. More would take a note past its bounds.
LONG_AGO = -10.0  # A turn that set off at this time, in seconds, is over when the range starts.


@dataclass(frozen=True)
class TurnList:
    turns: Turns
    sides: Ints  # (F,): the shoulder over which a target behind is looked at; 1 is left, 0 neither.
    shifts: Floats  # (F,): how far the gaze jumps on each frame.
    clock: Ints  # As in `Viewpoint`.


def plan(looks: Sequence[Look], goals: Goals, clock: Ints, is_face: Bools) -> TurnList:
    """`goals` must be for this character alone, and start on the first frame."""
    fps, frames = goals.scene.fps, np.arange(looks[-1].stop)
    firsts = first_looks(looks)
    turns, count = turns_of(firsts, goals.settings, fps), 0
    manner_choice.choose(turns, firsts, goals, is_face)
    heads_before: dict[Hashable, Floats] = {}
    earliest = -(2**31)
    for index, (look, following) in enumerate(zip(firsts, [*firsts[1:], None], strict=True)):
        turn = turns[index : index + 1].copy()
        is_early_cue = look.arrival is not None and look.arrival <= arrival.SHORTEST_LEAD * fps
        if not count and (is_early_cue or goals.settings.start_settled[0]):
            turn["time"], turn["arrives"], turn["deadline"] = LONG_AGO, False, np.nan
        elif look.arrival is not None:
            # The cue before is held to its end, unless that leaves too little time to turn.
            count = arrival.set_off(turn, turns[:count], earliest, goals)
        elif index and firsts[index - 1].reason == Reason.CUE and np.isnan(turn["deadline"][0]):
            turn["time"] += _lingering(firsts[index - 1], goals)
        if turn["head_share"][0] < 1:
            # A look that is interrupted goes back to the same pose.
            key = (look.source, look.note, look.target, look.point, look.aim, look.style)
            before = _head_before(turn, turns[:count], goals)
            turn["head_before"] = heads_before.setdefault(key, before)
        turns[count], count = turn[0], count + 1
        if turn["is_cued"][0] and following:
            earliest = _earliest_after(look, following, fps)
    turns = turns[:count]
    turns["is_leisurely"] &= turns["with_head"] & np.isnan(turns["head_share"])

    each = by_frame(turns, frames)
    gaze = goals.gaze(each[:, None], frames)[:, 0, :2]
    begins = each["frame"] == frames
    # The turn that ends a retake triggers no blink, since that could move one past the retake.
    triggers = begins & (np.isnan(each["deadline"]) | each["arrives"])
    shifts = np.where(triggers, length(gaze - shifted(gaze, -1)), 0)
    return TurnList(turns, _sides(gaze[:, 0] - each["offset"][:, 0], begins), shifts, clock)


def _lingering(cue: Look, goals: Goals) -> float:
    """The seconds by which a character is late to leave a cue, so that a crowd leaves singly."""
    variation = max(float(goals.settings.variation.ravel()[0]), cue.is_shared)
    return LINGERING * variation * noise.draw(goals.settings.seed, "lingering")[0]


def _earliest_after(cue: Look, following: Look, fps: float) -> int:
    last = following.start - 1
    if following.arrival is not None:
        last = min(last, following.arrival - round(arrival.SHORTEST_LEAD * fps))
    return max(last, cue.start if cue.arrival is None else cue.arrival)


def _head_before(turn: Turns, earlier: Turns, goals: Goals) -> Floats:
    if not len(earlier):
        return np.zeros(3)
    frames, before = np.maximum(turn["frame"] - 1, 0), earlier[-1:, None]
    head = goals.head(before, frames, goals.gaze(before, frames))[0, 0]
    return head - np.append(goals.body.ahead[frames[0], 0], 0)


def _sides(yaw: Floats, begins: Bools) -> Ints:
    """A target that passes behind is followed a little way round before the shoulder changes."""
    is_clear = begins | (np.abs(yaw) < CROSSED_BEHIND)
    latest = np.maximum.accumulate(np.where(is_clear, np.arange(len(yaw)), 0))
    return np.where(np.abs(yaw) > BEHIND, np.sign(yaw[latest]), 0).astype(np.int8)
