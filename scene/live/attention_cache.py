"""What attention has chosen, for each character and each seed that it plays with."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...engine.attention.simulation import AttentionSimulation, Member, TickExplanation, groups
from ...engine.inputs import EngineInput
from ...engine.looks import Look


class AttentionCache:
    def __init__(self, frames: int) -> None:
        self._frames = frames
        # Characters are simulated together, which is much quicker than one by one.
        self._members: dict[Member, tuple[AttentionSimulation, int]] = {}
        self._simulations: list[AttentionSimulation] = []

    def set_members(self, inputs: EngineInput, wanted: Iterable[Member], changed: set[int]) -> None:
        """Keep what is still wanted, unless its character's row is among those `changed`."""
        members = {key: None if key[0] in changed else self._members.get(key) for key in wanted}
        lacking = [key for key, member in members.items() if member is None]
        for missing in groups(inputs, lacking):
            rows, seeds = np.array(missing).T
            simulation = AttentionSimulation(inputs, rows, seeds, self._frames)
            members |= {key: (simulation, at) for at, key in enumerate(missing)}
        self._members = {key: member for key, member in members.items() if member}
        self._simulations = list(dict.fromkeys(each for each, _ in self._members.values()))
        for simulation in self._simulations:
            simulation.inputs = inputs

    def rewind(self, frame: int) -> None:
        for simulation in self._simulations:
            simulation.rewind(frame)

    def covers(self, frames: int) -> bool:
        return all(simulation.covers(frames) for simulation in self._simulations)

    def advance(self, frames: int) -> Iterator[float]:
        for count, simulation in enumerate(self._simulations):
            for done in simulation.advance(frames):
                yield (count + done) / len(self._simulations)

    def looks(self, row: int, seed: int, frames: int) -> list[Look]:
        simulation, at = self._members[row, seed]
        return simulation.looks(at, frames)

    def explain(self, row: int, seed: int, frame: int) -> TickExplanation | None:
        simulation, at = self._members.get((row, seed), (None, 0))
        return (
            simulation.explain(at, frame) if simulation and simulation.covers(frame + 1) else None
        )
