"""What a small move of a control does to every bone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .skeleton import Array, Skeleton, length
from .trial import Pose, Trial

TURN = 0.1  # This many radians is within a rig's limits, and is enough for single precision.
SLIDE = 0.01  # A share of the skeleton's size.
# This turns about all three axes at once, to tell apart a bone that copies only some of them.
ANY_TURN = np.array([1, 1, 1, 0, 0, 0]) * TURN / 3**0.5


@dataclass(frozen=True)
class Effect:
    """How each of B bones has moved, in armature space."""

    turns: Array  # (B, 3): rotation vectors.
    shifts: Array  # (B, 3): how far the joints have moved.

    @cached_property
    def gains(self) -> Array:
        """How far each bone has turned, as a share of the control's turn."""
        return np.linalg.norm(self.turns, axis=1) / TURN

    @cached_property
    def levers(self) -> Array:
        """How far each joint is from the axis that it has been carried round."""
        return np.linalg.norm(self.shifts, axis=1) / TURN


def effects_of(trial: Trial, poses: Sequence[Pose]) -> list[Effect]:
    if not poses:
        return []
    rest, *posed = trial.run([{}, *poses])
    return [Effect(_turns(rest, each), each[:, :3, 3] - rest[:, :3, 3]) for each in posed]


def _turns(before: Array, after: Array) -> Array:
    """For small turns: half the sum of the cross products of the axes."""
    a, b = (m[:, :3, :3].swapaxes(1, 2) for m in (before, after))
    a, b = (m / (np.linalg.norm(m, axis=2, keepdims=True) + 1e-30) for m in (a, b))
    return np.cross(a, b).sum(axis=1) / 2


def slid(skeleton: Skeleton, bone: str, local: Array) -> Pose:
    """The pose in which one bone has slid a little in a direction of its own space."""
    return {bone: np.concatenate([np.zeros(3), local * SLIDE * skeleton.size / length(local)])}
