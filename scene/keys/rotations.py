"""Rotations as the channels of a bone hold them, in any mode, with no flip between frames."""

import numpy as np

from ...engine import geometry as geo
from ...engine.arrays import Floats, length, shifted


def path_of(mode: str) -> str:
    paths = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return paths.get(mode, "rotation_euler")


def to_channels(quaternions: Floats, mode: str, near: Floats | None = None) -> Floats:
    """(F, 3 or 4). Of the equal ways to write the first frame, it takes the closest to `near`."""
    if mode == "QUATERNION":
        return _continuous(quaternions, np.array([1.0, 0, 0, 0]) if near is None else near)
    if mode == "AXIS_ANGLE":
        return _axis_angle(_continuous(quaternions, np.array([1.0, 0, 0, 0])))
    return _euler(quaternions, mode, np.zeros(3) if near is None else near)


def from_channels(values: Floats, mode: str) -> Floats:
    if mode == "QUATERNION":
        return values / (length(values)[:, None] + 1e-12)
    if mode == "AXIS_ANGLE":
        return geo.quat_from_rotvec(
            values[:, 1:] * (values[:, 0] / (length(values[:, 1:]) + 1e-12))[:, None]
        )
    first, second, third = (
        geo.quat_from_rotvec(values[:, [axis]] * np.eye(3)[axis]) for axis in map("XYZ".index, mode)
    )
    return geo.compose(third, geo.compose(second, first))


def _continuous(vectors: Floats, near: Floats) -> Floats:
    """Negate where that brings a vector closer to the one before."""
    before = np.concatenate([near[None], vectors[:-1]])
    return vectors * np.cumprod(np.where((vectors * before).sum(axis=1) < 0, -1, 1))[:, None]


def _axis_angle(quaternions: Floats) -> Floats:
    sine = length(quaternions[:, 1:])
    # A turn of nothing has no axis of its own, and borrows the last.
    known = np.maximum.accumulate(
        np.where(sine > 1e-7, np.arange(len(sine)), (sine > 1e-7).argmax())
    )
    axes = np.where(sine[known, None] > 1e-7, quaternions[known, 1:], (0, 1, 0))
    axes = _continuous(axes / length(axes)[:, None], np.array([0.0, 1, 0]))
    angles = np.unwrap(2 * np.arctan2((quaternions[:, 1:] * axes).sum(axis=1), quaternions[:, 0]))
    return np.concatenate([angles[:, None], axes], axis=1)


def _euler(quaternions: Floats, order: str, near: Floats) -> Floats:
    axes = ["XYZ".index(letter) for letter in order]
    parity = 1 if order in "XYZXY" else -1
    # With the axes renamed so that the order is XYZ, these are roll, pitch and yaw.
    renamed = np.concatenate([quaternions[:, :1], parity * quaternions[:, 1:][:, axes]], axis=1)
    ahead = geo.angles_of(geo.quat_rotate(renamed, np.array([1.0, 0, 0])))
    level = geo.orientation(ahead[:, 0], ahead[:, 1], np.zeros(len(ahead)))
    rest = geo.compose(geo.quat_conjugate(level), renamed)
    roll = 2 * np.arctan2(rest[:, 1], rest[:, 0])
    one = parity * np.stack([roll, -ahead[:, 1], ahead[:, 0]], axis=1)
    other = one * np.array([1, -1, 1]) + np.pi

    before = shifted(one, -1)
    before[0] = near[axes]
    changes = _distance(other, before) < _distance(one, before)
    chosen = np.where((np.cumsum(changes) % 2 == 1)[:, None], other, one)
    return np.unwrap(np.concatenate([near[None, axes], chosen]), axis=0)[1:, np.argsort(axes)]


def _distance(a: Floats, b: Floats) -> Floats:
    return np.abs((a - b + np.pi) % (2 * np.pi) - np.pi).sum(axis=1)
