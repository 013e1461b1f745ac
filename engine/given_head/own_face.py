"""The frames on which a character's own animation moves its eyes, or does its blinking."""

import numpy as np

from ..arrays import Bools, Floats, length, shifted, windows
from ..inputs import EngineInput

MOVED, MOVED_TIME = np.radians(0.75), 0.25  # Eyes move if they turn this far in these seconds.
POSED = np.radians(4)  # They are held aside if they are this far from where they mostly are.
LONGEST_PAUSE = 4.0  # Seconds for which eyes that are animated may keep still.
SHUT = 0.35  # Lids blink if they close this share of the eye more than they usually do.
BESIDE_A_BLINK = 1.5  # Seconds on either side that have no other.
LONGEST_STARE = 20.0  # Seconds from one blink of a capture to the next.


def eyes_move(inputs: EngineInput, row: int) -> Bools:
    """For each frame of the scene."""
    if (angles := inputs.own_eyes.get(row)) is None:
        return np.zeros(len(inputs.scene.eyes), bool)
    reach = max(round(MOVED_TIME * inputs.fps), 1)
    moves = length(shifted(angles, reach) - shifted(angles, -reach)) > MOVED
    moves |= length(angles - np.median(angles, axis=0)) > POSED
    # A capture goes on to the ends of the shot. A single glance that was keyed does not.
    is_capture = moves.mean() > 0.3
    return _without_gaps(moves, LONGEST_PAUSE * inputs.fps, is_capture)


def lids_blink(inputs: EngineInput, row: int) -> Bools:
    """For each frame of the scene."""
    if (closure := inputs.own_lids.get(row)) is None:
        return np.zeros(len(inputs.scene.eyes), bool)
    shut = closure > np.percentile(closure, 20) + SHUT
    has_several = np.count_nonzero(shut & ~shifted(shut, -1)) > 1
    if has_several:
        shut = _without_gaps(shut, LONGEST_STARE * inputs.fps, True)
    return windows(shut, round(BESIDE_A_BLINK * inputs.fps)).any(axis=-1)


def _without_gaps(flags: Bools, longest: float, to_the_ends: bool) -> Bools:
    """Fill the gaps of up to `longest` frames. One at an end counts as half of a gap."""
    frames: Floats = np.arange(len(flags))
    before = np.maximum.accumulate(np.where(flags, frames, -np.inf))
    after = np.minimum.accumulate(np.where(flags, frames, np.inf)[::-1])[::-1]
    if to_the_ends:
        before = np.where(np.isinf(before), -after, before)
        after = np.where(np.isinf(after), 2 * len(flags) - before, after)
    return after - before <= longest
