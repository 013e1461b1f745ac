"""How far the lids are closed on each frame."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, ease
from ..blinks import CLOSING, SHUT, closing_frames
from ..looks import Blink


def frames_of(blink: Blink, fps: float) -> range:
    """The frames on which a blink moves the lids."""
    first = blink.frame - closing_frames(blink.duration, fps)
    return range(first, blink.frame + int((1 - CLOSING) * blink.duration * fps) + 1)


def closure(blinks: Sequence[Blink], frames: range, fps: float) -> Floats:
    """From 0, open, to 1, shut. Each blink is at its most shut on a whole frame."""
    shut = np.zeros(len(frames))
    for blink in blinks:
        own = frames_of(blink, fps)
        if own.stop > frames.start and own.start < frames.stop:
            at = np.arange(max(own.start, frames.start), min(own.stop, frames.stop))
            closing = (at - own.start + 1) / (blink.frame - own.start + 1)
            opening = 1 - ((at - blink.frame) / fps / blink.duration - SHUT) / (1 - CLOSING - SHUT)
            amount = blink.amount * ease(np.minimum(closing, opening))
            shut[at - frames.start] = np.maximum(shut[at - frames.start], amount)
    return shut
