"""How far the lids are closed on each frame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats, ease
from ..blinks import CLOSING, SHUT, closing_frames
from ..looks import Blink

_SIDES = {"BOTH": (1, 1), "LEFT": (1, 0), "RIGHT": (0, 1)}


def frames_of(blink: Blink, fps: float) -> range:
    """The frames on which a blink moves the lids."""
    last = blink.frame + (blink.count - 1) * _apart(blink, fps)
    opening = int((1 - CLOSING) * blink.duration * fps)
    return range(blink.frame - closing_frames(blink.duration, fps), last + opening + 1)


def _apart(blink: Blink, fps: float) -> int:
    """The frames from one blink of a flutter to the next."""
    return max(round(blink.duration * fps), 3)


def closure(blinks: Sequence[Blink], frames: range, fps: float) -> Floats:
    """(F, 2): the left and right eye, from 0, open, to 1. Each is most shut on a whole frame."""
    shut = np.zeros((len(frames), 2))
    singles = (
        replace(each, frame=each.frame + at * _apart(each, fps), count=1)
        if each.count > 1
        else each
        for each in blinks
        for at in range(each.count)
    )
    for blink in singles:
        own = frames_of(blink, fps)
        if own.stop > frames.start and own.start < frames.stop:
            at = np.arange(max(own.start, frames.start), min(own.stop, frames.stop))
            closing = (at - own.start + 1) / (blink.frame - own.start + 1)
            opening = 1 - ((at - blink.frame) / fps / blink.duration - SHUT) / (1 - CLOSING - SHUT)
            amount = np.outer(blink.amount * ease(np.minimum(closing, opening)), _SIDES[blink.side])
            shut[at - frames.start] = np.maximum(shut[at - frames.start], amount)
    return shut
