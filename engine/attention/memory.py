"""How sure each character is of each target, and what makes it doubt again."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Bools, Floats, Ints, clamp, length, some
from ..settings import AttentionSettings
from .decisions import TICK
from .perception import TargetMeasures

SHORTEST_LOOK, LONGEST_LOOK = 0.3, 6.0  # Seconds.
DOUBT_IF_MOVING, DOUBT_IF_STILL = 0.75, 0.35  # The certainty that is lost when a target changes.
DISPLACED = 0.15  # A still target has changed if it is this many metres from where it was seen.
FORGOTTEN = 0.35  # A target whose certainty fades below this is worth another look.
BOREDOM = 0.35  # Each repeated look lessens doubt and slows forgetting by this much.
MOST_REPEATS = 4  # Further repeats add no boredom.


@dataclass
class Memory:
    """What each character remembers of each target, in arrays of shape (C, T)."""

    certainty: Floats
    known: Bools  # It reached certainty, and has not been doubted or forgotten since.
    was_moving: Bools
    place: Floats  # (C, T, 1 or 2, 3), as in `TargetMeasures.places`.
    repeats: Ints

    @classmethod
    def blank(cls, shape: tuple[int, int], rides: bool) -> Self:
        known, was_moving = np.zeros((2, *shape), bool)
        place = np.zeros((*shape, 1 + rides, 3))
        return cls(np.zeros(shape), known, was_moving, place, np.zeros(shape, np.int8))

    def gain_certainty(
        self,
        rows: Ints,
        targets: Ints,
        measures: TargetMeasures,
        index: int,
        settings: AttentionSettings,
    ) -> None:
        """Grow surer of what is being looked at: slowly if it is salient, so it holds the gaze."""
        moving = measures.moving[index, rows, targets]
        base = np.where(moving, settings.moving_rate[rows], settings.static_rate[rows])
        rate = base / measures.salience[index, rows, targets]
        gain = TICK * clamp(rate, 1 / LONGEST_LOOK, 1 / SHORTEST_LOOK)
        self.certainty[rows, targets] = sure = np.minimum(self.certainty[rows, targets] + gain, 1)
        done = sure > 1 - 1e-6
        if some(done):
            rows, targets = rows[done], targets[done]
            bores = (settings.memory_span[rows] > 0) & ~self.known[rows, targets]
            repeats = self.repeats[rows, targets] + bores
            self.repeats[rows, targets] = np.minimum(repeats, MOST_REPEATS + 1)
            self.known[rows, targets] = True
            self.was_moving[rows, targets] = moving[done]
            self.place[rows, targets] = measures.places[index, targets]

    def compare(self, seen: Bools, measures: TargetMeasures, index: int) -> None:
        """Doubt whatever is in view and not as it was remembered."""
        rows, targets = (seen & self.known).nonzero()
        if not len(rows):
            return
        moving = measures.moving[index, rows, targets]
        shift = length(self.place[rows, targets] - measures.places[index, targets]).min(axis=1)
        displaced = ~moving & (shift > DISPLACED * measures.units_per_metre[index, rows])
        changed = (moving != self.was_moving[rows, targets]) | displaced
        if some(changed):
            pairs = rows[changed], targets[changed]
            fall = np.where(moving[changed], DOUBT_IF_MOVING, DOUBT_IF_STILL)
            fall /= _dullness(self.repeats[pairs])
            self.certainty[pairs] = np.maximum(self.certainty[pairs] - fall, 0)
            self.known[pairs] = False

    def fade(self, seconds: float, settings: AttentionSettings) -> None:
        span = np.where(settings.memory_span > 0, settings.memory_span, np.inf)[:, None]
        self.certainty -= self.known * ((1 - FORGOTTEN) * seconds / span) / _dullness(self.repeats)
        self.known &= self.certainty > FORGOTTEN


def _dullness(repeats: Ints) -> Floats:
    return 1 + BOREDOM * np.maximum(repeats - 1, 0)
