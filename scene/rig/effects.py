"""What a small move of a control does to every bone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .skeleton import Array, Skeleton, length
from .trial import Pose, Trial

TURN = 0.1  # Radians: small enough for a rig's limits, and large enough for single precision.
SLIDE = 0.01  # In skeleton sizes.
# About all three axes at once, so that a bone which copies only some of them is told apart.
ANY_TURN = np.array([1, 1, 1, 0, 0, 0]) * TURN / 3**0.5


@dataclass(frozen=True)
class Effect:
    """In armature space, for each bone."""

    turns: Array  # (B, 3): rotation vectors.
    shifts: Array  # (B, 3): of the joints.

    @cached_property
    def gains(self) -> Array:
        """1 for a bone that turns as far as a control was turned."""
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
    return {bone: np.concatenate([np.zeros(3), local * SLIDE * skeleton.size / length(local)])}
