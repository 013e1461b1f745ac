"""Several characters' turns, spread over a block of frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..arrays import Bools, Floats, Ints, shifted
from .goals import Goals
from .planning import TurnList
from .turns import Turns, by_frame


@dataclass(frozen=True)
class LookFrames:
    """What each character is doing on each frame, in arrays of shape (F, C)."""

    goals: Goals
    turns: Turns
    sides: Ints  # As in `TurnList`.
    begins: Bools  # The first frame of each turn.
    crosses: Bools  # The target is behind, and is looked at over the other shoulder from here.
    deadlines: Floats  # The time of the next deadline that is still to come, or infinity.
    clock: Ints  # The frame by which chance is drawn.

    @classmethod
    def of(cls, lists: Sequence[TurnList], goals: Goals) -> Self:
        times = goals.scene.times[:, None]
        frames = goals.scene.first + np.arange(len(times))
        turns = np.stack([by_frame(each.turns, frames) for each in lists], axis=1)
        sides = np.stack([each.sides.take(frames, mode="clip") for each in lists], axis=1)
        begins = turns["frame"] == frames[:, None]
        pending = np.where(times < turns["deadline"] - 1e-9, turns["deadline"], np.inf)
        crosses = (sides * shifted(sides, -1) < 0) & ~begins
        clock = np.stack([each.clock.take(frames, mode="clip") for each in lists], axis=1)
        return cls(goals, turns, sides, begins, crosses, _least_from_here(pending), clock)

    @property
    def frames(self) -> Ints:
        return np.arange(len(self.turns))

    @cached_property
    def seeds(self) -> Ints:
        """(F, C), or (C,) if no look has a seed of its own, which is quicker to draw from."""
        seeds = self.turns["seed"]
        return seeds[0] if (seeds == seeds[0]).all() else seeds

    def deadlines_of(self, frames: Ints, rows: Ints) -> Floats:
        """The deadlines of jumps on these frames. A turn to a cue ignores the cue's own."""
        scene, turns = self.goals.scene, self.turns[frames, rows]
        own = turns["arrives"] & self.begins[frames, rows]
        after = np.where(own, np.round(turns["deadline"] * scene.fps) - scene.first, frames)
        return self.deadlines[np.minimum(after.astype(int), len(self.turns) - 1), rows]

    def next_look_times(self, frames: Ints, rows: Ints) -> Floats:
        """The time at which the next turn after each of these frames begins, or infinity."""
        times = self.goals.scene.times
        found = shifted(_least_from_here(np.where(self.begins, times[:, None], np.inf)), 1)
        return np.where(found[frames, rows] > times[frames], found[frames, rows], np.inf)


def _least_from_here(times: Floats) -> Floats:
    return np.minimum.accumulate(times[::-1], axis=0)[::-1]
