"""Blinks on rigs whose lids do not move in step with their controls: measure, and correct."""

import numpy as np

from ..arrays import Floats
from . import lid_offsets
from .animate import CharacterMotion
from .skeleton import Measure, PosedSkeleton

CLOSE_ENOUGH = 0.02  # A share of the gap between the open lids.
ATTEMPTS = 3


def correct(motion: CharacterMotion, skeleton: PosedSkeleton, measure: Measure) -> None:
    """Correct the motion's channels in place. `skeleton` is the pose that they give."""
    if not any(lid.is_corrected for lid in skeleton.lids):
        return
    amounts = np.array(motion.lids.amounts)
    errors = _errors(motion, skeleton, amounts)
    gains, trying = np.ones(amounts.shape), np.abs(errors) > CLOSE_ENOUGH
    for _ in range(ATTEMPTS):
        if not trying.any():
            break
        steps = np.where(trying, errors / gains, 0)
        tried = lid_offsets.offsets(motion.turned.skeleton, list(amounts + steps))
        now = _errors(motion, measure(motion.channels | tried), amounts + steps)
        gains = np.divide(errors - now, steps, out=gains, where=trying).clip(0.3, 3)
        better = trying & (np.abs(now) < 0.95 * np.abs(errors))
        amounts, errors = amounts + steps * better, np.where(better, now, errors)
        trying &= (np.abs(errors) > CLOSE_ENOUGH) & (better | (gains > 1))
    motion.channels.update(lid_offsets.offsets(motion.turned.skeleton, list(amounts)))


def _errors(motion: CharacterMotion, skeleton: PosedSkeleton, amounts: Floats) -> Floats:
    """(lids, F): how much further each has to close."""
    found, closure = np.zeros(amounts.shape), motion.lids.closure
    for at, lid in enumerate(skeleton.lids):
        if lid.is_corrected:
            gap = lid_offsets.gap_of(lid) - skeleton.shut_by_keys[:, lid.side]
            closed = amounts[at] - motion.lids.following[at]
            # Lids that the animator has pressed together are not opened.
            found[at] = closure[:, lid.side] * np.maximum(gap + closed, 0) - closed
    return found
