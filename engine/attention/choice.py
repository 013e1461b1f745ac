"""Which target wins, among those that are worth a look."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Bools, Floats, Ints, length, where
from ..inputs import NOTHING
from ..settings import AttentionSettings
from .decisions import TICK
from .perception import TargetMeasures

RIVAL_MARGIN = np.log(1.2)  # A rival must outrank the present target by this much.
DULL = 0.3  # Among targets below this salience, a short turn counts for more than rank.
SWEEP_COST = 2.5  # A radian of turning takes this off the rank, which is a logarithm of salience.
VIVID_SHARE = 0.1  # Targets that are not dull pay only this share of that cost.
FOLLOW_THROUGH = 1.0  # A target that goes behind something is followed for this many seconds.
LONG_NOTICED = 60.0  # This many seconds are more than any reaction time.
RAY_TICKS = 4  # A sight line that has been tested is trusted for this many ticks.


def ranks(measures: TargetMeasures, settings: AttentionSettings) -> Floats:
    """(K, C, T). At full weight, anything that moves outranks everything that does not."""
    motion = -2 * np.log(1 - settings.motion_weight + 1e-9)
    # Ties go by place, so that neither names nor rounding decide between twins.
    place = 1e-3 * measures.angles[..., 0] + 3e-4 * measures.angles[..., 1]
    return np.log(measures.salience) + measures.moving * motion[..., None] + place


def turn_costs(measures: TargetMeasures, settings: AttentionSettings) -> Floats:
    """(K, C, T): what a radian of turning takes off each rank."""
    return (
        np.where(measures.salience < DULL, 1.0, VIVID_SHARE)
        * (SWEEP_COST * settings.sweep)[..., None]
    )


@dataclass
class Awareness:
    """How long each target has been in sight, and when it was last found hidden: shape (C, T)."""

    noticed: Floats  # For how many seconds it has been in view and worth a look.
    moving: Bools
    hidden_until: Ints
    hidden_for: Floats  # (C,): seconds that the present target has been behind something.

    @classmethod
    def blank(cls, shape: tuple[int, int]) -> Self:
        return cls(
            np.zeros(shape), np.zeros(shape, bool), np.zeros(shape, np.int32), np.zeros(shape[0])
        )

    def settle(self, rows: Bools, moving: Bools) -> None:
        """Mark these characters as having been there before the shot, so they react at once."""
        self.noticed[rows], self.moving[rows] = LONG_NOTICED, moving[rows]

    def notice(self, wanted: Bools, moving: Bools, settings: AttentionSettings) -> Bools:
        """Which targets have been wanted for the reaction time. It restarts when one sets off."""
        self.noticed = (self.noticed * (self.moving | ~moving) + TICK) * wanted
        self.moving = moving
        # Waiting for a tick, and then acting on it, already take one tick on average.
        return self.noticed > np.maximum(settings.reaction_time[..., None] - TICK / 2, 0)


def scores(
    rank: Floats, ready: Bools, held: tuple[Ints, Ints], gaze: Floats, angles: Floats, costs: Floats
) -> Floats:
    """(C, T): the highest score wins. A target that is not `ready` gets minus infinity."""
    score = np.where(ready, rank - costs * length(angles - gaze[:, None]), -np.inf)
    score[held] += RIVAL_MARGIN
    return score


def first_visible(
    score: Floats,
    held: Ints,
    awareness: Awareness,
    tick: int,
    occludes: Bools,
    blocked: Callable[[Ints, Ints], Bools],
) -> Ints:
    """(C,): the best target that is not behind something. Rays are cast only to the winners."""
    rows = np.arange(len(held))
    if tick % RAY_TICKS == 0 and len(holding := where(occludes & (score[rows, held] > -np.inf))):
        hidden = blocked(holding, held[holding])
        awareness.hidden_for[holding] = (awareness.hidden_for[holding] + RAY_TICKS * TICK) * hidden
        lost = holding[awareness.hidden_for[holding] > FOLLOW_THROUGH]
        awareness.hidden_until[lost, held[lost]] = tick + RAY_TICKS
    score[awareness.hidden_until > tick] = -np.inf
    best = score.argmax(axis=1)
    untested = where(occludes & (best != held) & (score[rows, best] > -np.inf))
    count = 1
    while len(untested):
        # Each round tries more of the runners-up, since a wall may hide a hundred things.
        own = score[untested]
        order = np.argsort(-own, kind="stable")[:, :count] if count > 1 else best[untested, None]
        hidden = (order != held[untested, None]) & (np.take_along_axis(own, order, 1) > -np.inf)
        lines, places = np.logical_and.accumulate(hidden, axis=1, out=hidden).nonzero()
        hidden[lines, places] = blocked(untested[lines], order[lines, places])
        lines, places = np.logical_and.accumulate(hidden, axis=1, out=hidden).nonzero()
        pairs = untested[lines], order[lines, places]
        awareness.hidden_until[pairs], score[pairs] = tick + RAY_TICKS, -np.inf
        best[untested] = score[untested].argmax(axis=1)
        untested, count = untested[hidden[:, -1]], 4 * count
        rival = best[untested]
        untested = untested[(rival != held[untested]) & (score[untested, rival] > -np.inf)]
    best = np.where(score[rows, best] > -np.inf, best, NOTHING)
    awareness.hidden_for *= best == held
    return best
