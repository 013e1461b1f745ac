"""A character's bones over some frames, in trunk space."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import geometry as geo
from ..arrays import Floats, length, unit


@dataclass(frozen=True)
class Bone:
    """A bone's pose on F frames."""

    matrix: Floats  # (F, 3, 4), in trunk space.
    basis: Floats  # (F, 3, 3): the rotation and scale in its own channels.
    signs: Floats  # (F, 3): the signs of that scale.

    @property
    def joint(self) -> Floats:
        return self.matrix[:, :3, 3]

    def local(self, vectors: Floats) -> Floats:
        """Bring vectors from trunk space into the space in which a rotation is added."""
        return geo.apply_matrix(geo.matrix_inverse(self.matrix), vectors) * self.scale

    def local_turn(self, rotation: Floats) -> Floats:
        turn = geo.rotvec_from_quat(rotation)
        return unit(self.local(turn)) * length(turn)[:, None] * self._handedness

    def local_shift(self, shift: Floats) -> Floats:
        """Bring a shift from trunk space into the space of the bone's location."""
        in_bone = geo.apply_matrix(geo.matrix_inverse(self.matrix), shift)
        return geo.apply_matrix(self.basis, in_bone)

    @property
    def scale(self) -> Floats:
        return length(self.basis.swapaxes(-1, -2)) * self.signs

    @property
    def _handedness(self) -> Floats:
        return (np.sign(geo.determinant(self.matrix)) * self.signs.prod(axis=-1))[:, None]


@dataclass(frozen=True)
class PosedEye:
    ball: Bone
    forward: Floats  # (3,), in the ball's space.
    control: Bone  # The bone that is keyed, which may be the ball.
    is_target: bool  # The eye points at its control.
    response: Floats | None  # (6, 2): a slider's offset for a radian about the face's left and up.
    is_loose: bool  # The eye's target does not move with the head.
    by_keys: Floats  # (F, 3): what the animator's shape keys add to `forward`.

    @property
    def sight(self) -> Floats:
        """Where the pupil points."""
        return unit(geo.apply_matrix(self.ball.matrix, self.forward + self.by_keys))


@dataclass(frozen=True)
class PosedLidControl:
    role: str
    bone: Bone
    angle: float  # The turn about the eye's centre that shuts the lid, if there is no `move`.
    move: Floats | None  # (6,): the offset that shuts the lid.


@dataclass(frozen=True)
class PosedLid:
    side: int  # 0 for the left.
    controls: tuple[PosedLidControl, ...]
    pivot: Floats  # The eye's centre. This and the next four have shape (F, 3).
    out: Floats  # The direction in which the eye opens.
    up: Floats
    upper: Floats  # The middle of each lid's edge.
    lower: Floats
    gap: float  # The angle between the edges at rest.
    share: float  # The bones do this share of a blink, and shape keys do the rest.
    follows_eye: bool  # The rig itself moves the lid with the eye.
    is_corrected: bool  # The edges move with the controls, so a blink can be corrected.


@dataclass(frozen=True)
class PosedSkeleton:
    face: Floats  # (F, 4): the head's orientation in trunk space.
    trunk: Bone | None
    spine: tuple[Bone, ...]  # Up to the chest.
    necks: tuple[Bone, ...]
    head: Bone  # The deforming bone.
    head_control: Bone
    is_head_carried: bool  # Its control is moved as well as turned.
    is_neck_keyed: bool
    is_head_target: bool  # The head points at its control, so it cannot be tilted.
    head_follows_chest: bool
    is_upright: bool
    arms: tuple[tuple[Bone, int], ...]  # Each has the index of the neck bone that it hangs from.
    eyes: tuple[PosedEye, ...]
    eyes_share_control: bool
    lids: tuple[PosedLid, ...]
    shut_by_keys: Floats  # (F, 2): how far the animator's shape keys shut the left and right eye.


# What is added to each bone, by its role: (F, 6), a rotation vector and then a shift, in the
# bone's spaces. Other entries describe the gaze itself; see `animate`.
Channels = dict[str, Floats]
Measure = Callable[[Channels], PosedSkeleton]  # Evaluates the real rig with these channels added.


@dataclass(frozen=True)
class RigidMotion:
    """A rigid motion in trunk space."""

    rotation: Floats  # (F, 4)
    shift: Floats  # (F, 3)

    @classmethod
    def about(cls, rotation: Floats, pivot: Floats, to: Floats) -> Self:
        return cls(rotation, to - geo.quat_rotate(rotation, pivot))

    def __call__(self, points: Floats) -> Floats:
        return geo.quat_rotate(self.rotation, points) + self.shift

    def undo(self, points: Floats) -> Floats:
        return geo.quat_rotate(geo.quat_conjugate(self.rotation), points - self.shift)


def offset(bone: Bone, motion: RigidMotion, parent: RigidMotion, shifts: bool = False) -> Floats:
    """(F, 6): the offset that gives the bone this motion, when it already has its parent's."""
    turn = bone.local_turn(geo.compose(geo.quat_conjugate(parent.rotation), motion.rotation))
    shift = bone.local_shift(parent.undo(motion(bone.joint)) - bone.joint) if shifts else 0 * turn
    return np.concatenate([turn, shift], axis=-1)


def at_rest(frames: int) -> RigidMotion:
    return RigidMotion(np.tile([1.0, 0, 0, 0], (frames, 1)), np.zeros((frames, 3)))


def added(first: Floats, more: Floats) -> Floats:
    """The offset that does what these two do, one after the other."""
    turn = geo.rotvec_from_quat(
        geo.compose(geo.quat_from_rotvec(first[:, :3]), geo.quat_from_rotvec(more[:, :3]))
    )
    return np.concatenate([turn, first[:, 3:] + more[:, 3:]], axis=-1)
