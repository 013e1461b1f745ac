"""Attention run through a shot, with checkpoints so that it can resume from before an edit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..inputs import NOBODY, SCENE_LOOKAHEAD, SCENE_MARGIN, EngineInput
from ..looks import Look
from .decisions import DECISION, TICK, Decisions, phase, ticks_needed, to_looks
from .state import State
from .step import AttentionStep
from .tick_inputs import precompute

# The arrays of a step are kept small enough for the processor's cache.
MOST_PAIRS = 50_000  # The most characters times targets in one simulation.
PAIRS_AT_ONCE = 100_000  # The most characters times targets times ticks in one block.
POSES_AT_ONCE = 20_000  # The most characters times ticks for which the scene is read at once.
TICKS_AT_ONCE = 300
CHECKPOINT_TICKS = 30
CHECKPOINT_PAIRS = 800_000  # The most pairs in all checkpoints together, at about 50 bytes each.
EXPLAINED_AHEAD = 8  # This many ticks are explained at once, so playback seldom has to rewind.

Member = tuple[int, int]  # A character's row, and a seed to simulate it with.


@dataclass(frozen=True)
class TickExplanation:
    """One character's view of each target at one tick; arrays of shape (T,)."""

    verdicts: Ints
    salience: Floats
    size: Floats
    color: Floats
    certainty: Floats


def groups(inputs: EngineInput, members: Sequence[Member]) -> Iterator[Sequence[Member]]:
    """Split the members into groups that can each share one simulation."""
    most = max(MOST_PAIRS // inputs.perceives.shape[1], 1)
    for rows in map(set, inputs.travelling_together(row for row, _ in members)):
        together = [each for each in members if each[0] in rows]
        yield from (together[at : at + most] for at in range(0, len(together), most))


class AttentionSimulation:
    """The choices of characters who travel together. A character may be in it with many seeds."""

    def __init__(self, inputs: EngineInput, rows: Ints, seeds: Ints, frames: int) -> None:
        self.inputs, self.rows, self.seeds = inputs, rows, seeds
        ticks, self._all = ticks_needed(frames, inputs.fps), np.arange(len(rows))
        self._pairs = len(rows) * inputs.perceives.shape[1]
        self._decisions: Decisions = np.zeros((ticks, len(rows)), DECISION)
        self._done, rides = 0, bool(inputs.rides[rows[0]] != NOBODY)
        shape = (len(rows), inputs.perceives.shape[1])
        self._state, self._checkpoints = State.blank(shape, rides), {0: State.blank(shape, rides)}
        self._spacing = max(CHECKPOINT_TICKS, ticks * inputs.perceives.size // CHECKPOINT_PAIRS)
        self._explanations: dict[tuple[int, int], TickExplanation] = {}

    def covers(self, frames: int) -> bool:
        return self._done >= ticks_needed(frames, self.inputs.fps)

    def rewind(self, frame: int) -> None:
        """Forget every choice that a change to the scene on this frame could have touched."""
        tick = max(0, int(((frame - SCENE_MARGIN) / self.inputs.fps - SCENE_LOOKAHEAD) / TICK))
        self._explanations = {}
        if tick < self._done:
            self._checkpoints = {at: s for at, s in self._checkpoints.items() if at <= tick}
            self._done = max(self._checkpoints)
            self._state = self._checkpoints[self._done].only(self._all)

    def advance(self, frames: int) -> Iterator[float]:
        """Choose for this many frames, yielding how much of that is done."""
        ticks = ticks_needed(frames, self.inputs.fps)
        at_once = max(PAIRS_AT_ONCE // self._pairs, 1)
        window = min(max(POSES_AT_ONCE // len(self.rows), 1), TICKS_AT_ONCE)
        while self._done < ticks:
            run = np.arange(self._done, min(self._done + window, ticks))
            for block in precompute(self.inputs, self.rows, self.seeds, run, at_once):
                attention = AttentionStep(self.inputs, block, self._state)
                for index in range(len(block.ticks)):
                    self._decisions[self._done] = attention.step(index)
                    self._done += 1
                    if self._done % self._spacing == 0:
                        self._checkpoints[self._done] = self._state.only(self._all)
                    yield self._done / ticks

    def looks(self, member: int, frames: int) -> list[Look]:
        """`member` is an index into `rows`."""
        decisions = self._decisions[: ticks_needed(frames, self.inputs.fps), member]
        return to_looks(decisions, int(self.seeds[member]), frames, self.inputs.fps)

    def explain(self, member: int, frame: int) -> TickExplanation:
        """Replay one member's choices from the checkpoint before `frame`, to record the reasons."""
        only = self._all[[member]]
        tick = max(int((frame / self.inputs.fps - phase(self.seeds[only])[0]) / TICK), 0)
        if (member, tick) not in self._explanations:
            start = tick - tick % self._spacing
            stop = min(max(start + CHECKPOINT_TICKS, tick + EXPLAINED_AHEAD), self._done)
            run = np.arange(start, stop)
            (block,) = precompute(self.inputs, self.rows[only], self.seeds[only], run, len(run))
            attention = AttentionStep(self.inputs, block, self._checkpoints[start].only(only))
            self._explanations = {}
            for index in range(stop - start):
                attention.step(index)
                self._explanations[member, start + index] = TickExplanation(
                    attention.verdicts(index)[0],
                    block.measures.salience[index, 0],
                    block.measures.size[index, 0],
                    block.measures.color[index, 0],
                    attention.state.memory.certainty[0].copy(),
                )
        return self._explanations[member, tick]
