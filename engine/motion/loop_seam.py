"""The seam of a loop: its last frames are drawn toward its first, in finished channels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats, ease, mix
from .skeleton import Channels

LONGEST = 1.0  # Seconds.
SHORTEST, SHORTEST_FOR_LIDS = 0.4, 0.1


def moves_lids(role: str) -> bool:
    return role.startswith(("lid", "blink", "wide", "squint"))


@dataclass(frozen=True)
class Seam:
    """For each frame, how far it is drawn to the loop's start, from 0 to 1."""

    body: Floats
    lids: Floats

    @classmethod
    def of(cls, frames: int, fps: float, last_directed: int, last_blink: int) -> Self:
        """It is hurried to keep clear of the last directed frame, and of the last placed blink."""

        def length(after: int, shortest: float) -> float:
            return min(max(frames - 2 - after, shortest * fps), LONGEST * fps, frames / 3)

        body = length(last_directed, SHORTEST)
        lids = min(body, length(last_blink, SHORTEST_FOR_LIDS))
        to_go = frames - 2.0 - np.arange(frames)
        return cls(1 - ease(to_go / body), 1 - ease(to_go / lids))

    def close(self, channels: Channels) -> Channels:
        """Make the last frame equal the first, and arrive there at the speed it leaves with."""
        if len(self.body) < 2:
            return channels
        to_go, closed = np.arange(len(self.body), dtype=float)[::-1, None], {}
        for role, values in channels.items():
            run_up = values[0] - (values[1] - values[0]) * to_go / np.maximum(to_go, 1) ** 0.8
            share = self.lids if moves_lids(role) else self.body
            closed[role] = mix(values, run_up, share[:, None])
        return closed
