"""Directions and rotations.

Trunk space has X ahead, Y to the left and Z up, in metres as if the character were 1.75 m tall.
Angles are (yaw, pitch) in radians, positive to the left and up. Quaternions are (w, x, y, z).
"""

import numpy as np

from .arrays import TINY, Floats, length, unit

HEIGHT = 1.75
AHEAD, _, UP = np.eye(3)


def _joined(*parts: Floats) -> Floats:
    """A quicker `np.stack` on the last axis. Long columns are laid out one after another."""
    joined = np.empty((*parts[0].shape, len(parts)), order="F" if parts[0].ndim == 1 else "C")
    for index, part in enumerate(parts):
        joined[..., index] = part
    return joined


def apply_matrix(matrices: Floats, vectors: Floats) -> Floats:
    """Apply the linear part of 3x3, 3x4 or 4x4 matrices."""
    return np.einsum("...ij,...j->...i", matrices[..., :3, :3], vectors)


def transform(matrices: Floats, points: Floats) -> Floats:
    return apply_matrix(matrices, points) + matrices[..., :3, 3]


def affine_product(outer: Floats, inner: Floats) -> Floats:
    """The product of 3x4 matrices, in which `inner` is applied first."""
    product = outer[..., :3] @ inner
    product[..., 3] += outer[..., 3]
    return product


def affine_inverse(matrices: Floats) -> Floats:
    inverse = matrix_inverse(matrices)
    return np.concatenate([inverse, -apply_matrix(inverse, matrices[..., 3])[..., None]], axis=-1)


def cross(a: Floats, b: Floats) -> Floats:
    """A quicker `np.cross`."""
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    return _joined(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def determinant(matrices: Floats) -> Floats:
    x, y, z = (matrices[..., :3, i] for i in range(3))
    return (x * cross(y, z)).sum(axis=-1)


def matrix_inverse(matrices: Floats) -> Floats:
    """The 3x3 inverse of the linear part; zero, not an error, for one that is scaled flat."""
    x, y, z = (matrices[..., :3, i] for i in range(3))
    rows = np.stack([cross(y, z), cross(z, x), cross(x, y)], axis=-2)
    volume = (x * rows[..., 0, :]).sum(axis=-1)
    return rows / np.where(np.abs(volume) > 1e-30, volume, np.inf)[..., None, None]


def angles_of(vectors: Floats) -> Floats:
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    angles = np.empty_like(vectors[..., :2], float)
    angles[..., 0] = np.arctan2(y, x)
    angles[..., 1] = np.arctan2(z, np.sqrt(x * x + y * y))
    return angles


def direction_of(angles: Floats) -> Floats:
    yaw, pitch = angles[..., 0], angles[..., 1]
    level = np.cos(pitch)
    return _joined(level * np.cos(yaw), level * np.sin(yaw), np.sin(pitch))


def angle_between(a: Floats, b: Floats) -> Floats:
    return np.arctan2(length(cross(a, b)), (a * b).sum(axis=-1))


def separation(a: Floats, b: Floats) -> Floats:
    """A quick estimate of the angle between two pairs of yaw and pitch, never much too large."""
    gap = a - b
    gap[..., 0] *= np.cos(np.maximum(np.abs(a[..., 1]), np.abs(b[..., 1])))
    return length(gap) + TINY


def orientation(yaw: Floats, pitch: Floats, roll: Floats) -> Floats:
    """The quaternion that yaws, then pitches, then rolls: with no roll, the ears stay level."""
    cy, cp, cr = np.cos(yaw / 2), np.cos(pitch / 2), np.cos(roll / 2)
    sy, sp, sr = np.sin(yaw / 2), -np.sin(pitch / 2), np.sin(roll / 2)
    w, x = cr * cp * cy + sr * sp * sy, sr * cp * cy - cr * sp * sy
    y, z = cr * sp * cy + sr * cp * sy, cr * cp * sy - sr * sp * cy
    return _joined(w, x, y, z)


def roll_of(axes: Floats) -> Floats:
    """The roll of 3x3 matrices whose columns point ahead, left and up."""
    return np.arctan2(axes[..., 2, 1], axes[..., 2, 2])


def compose(outer: Floats, inner: Floats) -> Floats:
    """The quaternion product: `inner` turns first."""
    aw, ax, ay, az = (outer[..., i] for i in range(4))
    bw, bx, by, bz = (inner[..., i] for i in range(4))
    w, x = aw * bw - ax * bx - ay * by - az * bz, aw * bx + ax * bw + ay * bz - az * by
    y, z = aw * by - ax * bz + ay * bw + az * bx, aw * bz + ax * by - ay * bx + az * bw
    return _joined(w, x, y, z)


def quat_conjugate(quaternions: Floats) -> Floats:
    return quaternions * np.array([1.0, -1.0, -1.0, -1.0])


def quat_rotate(quaternions: Floats, vectors: Floats) -> Floats:
    w, x, y, z = (quaternions[..., i] for i in range(4))
    a, b, c = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    p, q, r = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return _joined(
        a + w * p + (y * r - z * q), b + w * q + (z * p - x * r), c + w * r + (x * q - y * p)
    )


def quat_from_rotvec(rotvecs: Floats) -> Floats:
    """A rotation vector is the axis times the angle, so a rotation can be scaled by scaling it."""
    angle = np.maximum(length(rotvecs), 1e-30)
    scale = np.sin(angle / 2) / angle
    return _joined(np.cos(angle / 2), *(rotvecs[..., i] * scale for i in range(3)))


def rotvec_from_quat(quaternions: Floats) -> Floats:
    """The shortest rotation vectors that the quaternions stand for."""
    w, axis = quaternions[..., :1], quaternions[..., 1:]
    sine = length(axis)[..., None]
    return axis * (np.copysign(2 * np.arctan2(sine, np.abs(w)), w) / (sine + TINY))


def rotvec_between(start: Floats, end: Floats) -> Floats:
    return unit(cross(start, end)) * angle_between(start, end)[..., None]


def quat_from_axes(axes: Floats) -> Floats:
    """Quaternions from 3x3 matrices with columns of any length."""
    axes = axes / (length(axes.swapaxes(-1, -2))[..., None, :] + TINY)
    ahead = angles_of(axes[..., 0])
    level = orientation(ahead[..., 0], ahead[..., 1], np.zeros(ahead.shape[:-1]))
    # Roll is read after yaw and pitch are taken out, so it stays exact when facing straight up.
    left = quat_rotate(quat_conjugate(level), axes[..., 1])
    return orientation(ahead[..., 0], ahead[..., 1], np.arctan2(left[..., 2], left[..., 1]))
