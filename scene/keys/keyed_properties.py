"""A property that a bake keys, and the arithmetic of its values.

Values are (F, n), as its curves hold them. Gaze is (F, 3), a rotation vector or a shift, or for a
shape key (F, 1), how much of the way to 1 it goes.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from bpy.types import FCurve
from numpy.typing import ArrayLike

from ...engine import geometry as geo
from ...engine.arrays import Floats
from ..read.face.shape_keys import FULL_LOOK as FULL_LOOK
from . import curves, key_reduction, rotations

LOCATION, SCALE, VALUE, NUMBER = "LOCATION", "SCALE", "VALUE", "NUMBER"
BETWEEN_FRAMES = np.radians(0.02)  # A straight line that is further off than this gets more keys.
EXACT = np.radians(0.0025)  # The tolerance for keys that stand for the user's own animation.

Channel = tuple[str, int]  # A data path and an index.
Curves = Mapping[Channel, FCurve]


def interpolated(frames: Floats, known: Floats, values: Floats) -> Floats:
    return np.stack([np.interp(frames, known, column) for column in values.T], axis=1)


@dataclass(frozen=True)
class KeyedProperty:
    path: str
    mode: str  # A rotation mode, LOCATION, SCALE, a shape key's VALUE, or any other NUMBER.
    group: str = ""
    reach: float = 1.0  # For a location: the distance from which its errors are seen as angles.
    is_body: bool = False  # Edits to its baked keys are body animation, which the gaze allows for.
    share: float = 1.0  # Its part of the tolerance.

    @property
    def is_rotation(self) -> bool:
        return self.mode not in {LOCATION, SCALE, VALUE, NUMBER}

    @property
    def is_quaternion(self) -> bool:
        return self.mode == "QUATERNION"

    @property
    def _multiplies(self) -> bool:
        return self.mode in {"QUATERNION", SCALE}

    @property
    def default(self) -> Floats:
        """What the NLA starts from, and what leaves a value as it is in a Combine strip."""
        special = {"QUATERNION": (1, 0, 0, 0), "AXIS_ANGLE": (0, 0, 0, 0), VALUE: (0,)}
        special |= {SCALE: (1, 1, 1), NUMBER: (0,)}
        return np.array(special.get(self.mode, (0, 0, 0)), float)

    @property
    def channels(self) -> list[Channel]:
        return [(self.path, index) for index in range(len(self.default))]

    def error(self, angle: float) -> float:
        """The largest error in the values that cannot be more than this angle."""
        per_radian = {"QUATERNION": 1 / 2, "AXIS_ANGLE": 1 / 2.3, VALUE: 1 / FULL_LOOK}
        return angle * (self.reach if self.mode == LOCATION else per_radian.get(self.mode, 1 / 1.5))

    def keys_for(
        self, motion: key_reduction.Motion, frames: Floats, angles: Callable[[Floats], Floats]
    ) -> list[curves.Keys]:
        """Keys that follow the motion. `angles` gives each frame's tolerance; 0 keys that frame."""
        error = self.error(BETWEEN_FRAMES)
        samples = key_reduction.follow(motion, frames, error, self.is_quaternion)
        return key_reduction.thin(motion, samples, angles(samples.frames) * self.error(1))

    def curves_in(self, found: Curves) -> Iterator[tuple[int, FCurve]]:
        return ((each[1], found[each]) for each in self.channels if each in found)

    def evaluate(self, found: Curves, resting: ArrayLike, frames: Floats) -> Floats:
        values = np.tile(np.array(resting, float, ndmin=1), (len(frames), 1))
        for index, curve in self.curves_in(found):
            if curves.plays(curve):
                values[:, index] = curves.evaluate(curve, frames)
        return values

    def gaze_at(self, frames: Floats, known: Floats, gaze: Floats) -> Floats:
        """Between the `known` frames, the gaze is interpolated as the live layer's keys do it."""
        if not self.is_rotation:
            return interpolated(frames, known, gaze)
        keys = rotations.to_channels(geo.quat_from_rotvec(gaze), self.mode)
        return geo.rotvec_from_quat(self._quaternions(interpolated(frames, known, keys)))

    def with_gaze(self, own: Floats, gaze: Floats) -> Floats:
        if self.mode == VALUE:
            # A lid that the animator has half closed blinks through the other half.
            return own + (1 - own) * gaze
        if not self.is_rotation:
            return own * (1 + gaze) if self.mode == SCALE else own + gaze
        turned = geo.compose(self._quaternions(own), geo.quat_from_rotvec(gaze))
        return rotations.to_channels(turned, self.mode, own[0])

    def gaze_between(self, own: Floats, values: Floats) -> Floats:
        if self.mode == VALUE:
            return np.divide(values - own, 1 - own, out=np.zeros(own.shape), where=own != 1)
        if not self.is_rotation:
            return (values - own) / (np.where(own, own, 1) if self.mode == SCALE else 1)
        back = geo.quat_conjugate(self._quaternions(own))
        return geo.rotvec_from_quat(geo.compose(back, self._quaternions(values)))

    def difference(self, before: Floats, after: Floats) -> Floats:
        """What `added` takes. It means the same in a copied action and in a Combine strip."""
        return self.gaze_between(before, after) if self._multiplies else after - before

    def added(self, values: Floats, difference: Floats) -> Floats:
        return self.with_gaze(values, difference) if self._multiplies else values + difference

    def for_strip(self, below: Floats, values: Floats) -> Floats:
        """What a Combine strip must hold to turn `below` into the values."""
        return self.added(np.tile(self.default, (len(below), 1)), self.difference(below, values))

    def _quaternions(self, values: Floats) -> Floats:
        # Blender takes a quaternion of zeros for no rotation.
        if self.is_quaternion:
            values = np.where(values.any(axis=1)[:, None], values, self.default)
        return rotations.from_channels(values, self.mode)
