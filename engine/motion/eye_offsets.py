"""From where the eyes point to what their controls must add to the animator's pose."""

from collections.abc import Sequence

import numpy as np

from .. import geometry as geo
from ..arrays import TINY, Floats, clamp, length, unit
from ..joint_limits import EYE_RANGE
from .eyes import Gaze
from .skeleton import Channels, PosedEye, PosedSkeleton, RigidMotion

CONVERGENCE = np.radians(12)  # The most that each eye turns inward.
NEAREST_FOCUS = 0.1  # Metres.
FURTHEST_TARGET = 300  # A target that both eyes track stays within this many eye spacings.


def eyes_in_head(
    skeleton: PosedSkeleton, gaze: Gaze, head: RigidMotion, head_yaw: Floats, limit: Floats
) -> tuple[Floats, Floats]:
    """The eyes' angles in the turned head, within their limit, and the distance they focus at."""
    angles = gaze.angles.copy()
    # While the head is still far behind, the eyes wait at their limit on the side it turns to.
    angles[:, 0] = clamp(angles[:, 0], head_yaw - np.pi / 2, head_yaw + np.pi / 2)
    point = head.undo(geo.direction_of(angles) / gaze.inverse_distance[:, None])
    angles = in_face(skeleton, point)
    apart = length(skeleton.eyes[0].ball.joint) if skeleton.eyes else 0.0
    inward = np.minimum(CONVERGENCE, np.maximum(limit / 2, 1e-6))
    focus = np.maximum(length(point), np.maximum(apart / np.tan(inward), NEAREST_FOCUS))
    return within_limit(skeleton, angles, focus, limit), focus


def within_limit(skeleton: PosedSkeleton, angles: Floats, focus: Floats, limit: Floats) -> Floats:
    """The far eye turns further than the line from between the two, and it too keeps within it."""
    apart = length(skeleton.eyes[0].ball.joint) if skeleton.eyes else 0.0
    limit = np.maximum(limit - apart * np.cos(limit) / focus, limit / 2)
    return angles / np.maximum(excess(angles, limit), 1)[:, None]


def excess(angles: Floats, limit: Floats) -> Floats:
    """How far the eyes are turned, as a share of their limit."""
    return length(angles / EYE_RANGE) / limit


def in_face(skeleton: PosedSkeleton, vectors: Floats) -> Floats:
    return geo.angles_of(geo.quat_rotate(geo.quat_conjugate(skeleton.face), vectors))


def own_angles(
    skeleton: PosedSkeleton, of_bones: float = 1.0, of_keys: Floats | float = 1.0
) -> list[Floats]:
    """How far the animator has turned each eye in the head: these shares, by bone and by shape key.

    An eye whose target does not move with the head counts as unturned, so the gaze takes it over.
    """
    found = []
    for eye in skeleton.eyes:
        by_bone = in_face(skeleton, geo.apply_matrix(eye.ball.matrix, eye.forward))
        by_keys = in_face(skeleton, eye.sight) - by_bone if eye.by_keys.any() else 0
        found.append(by_bone * of_bones * (not eye.is_loose) + by_keys * of_keys)
    # Eyes converge on a target that they share. The mean leaves that out.
    return [np.mean(found, axis=0)] * len(found) if skeleton.eyes_share_control else found


def sight_point(eye: PosedEye, point: Floats, weight: Floats) -> Floats:
    """Where an eye looks that goes `weight` of the way from its own aim to `point`."""
    to_point, sight = point - eye.ball.joint, eye.sight
    turn = geo.quat_from_rotvec(geo.rotvec_between(sight, to_point) * weight[:, None])
    return eye.ball.joint + geo.quat_rotate(turn, sight) * length(to_point)[:, None]


def aim_eyes(skeleton: PosedSkeleton, points: Sequence[Floats]) -> Channels:
    """What to add to each eye's control, for it to look at its point."""
    pairs = list(zip(skeleton.eyes, points, strict=True))
    if not skeleton.eyes_share_control:
        offsets = [_aim(skeleton, eye, point) for eye, point in pairs]
    elif skeleton.eyes[0].is_target:
        offsets = [_shifted(skeleton.eyes[0], _meeting_point(pairs))]
    else:
        offsets = [np.mean([_aim(skeleton, eye, point) for eye, point in pairs], axis=0)]
    return {f"eye{index}": each for index, each in enumerate(offsets)}


def misses(skeleton: PosedSkeleton, points: Sequence[Floats]) -> Floats:
    """(eyes, F): how far each is from its point, as far as its control can turn it."""
    turns = []
    for eye, point in zip(skeleton.eyes, points, strict=True):
        turns.append(turn := geo.rotvec_between(eye.sight, point - eye.ball.joint))
        if eye.is_target:
            axis = unit(eye.control.joint - eye.ball.joint)
            turn -= axis * (turn * axis).sum(axis=-1, keepdims=True)
    if skeleton.eyes_share_control and not skeleton.eyes[0].is_target:
        return length(np.mean(turns, axis=0, keepdims=True))
    return length(np.array(turns))


def _aim(skeleton: PosedSkeleton, eye: PosedEye, point: Floats) -> Floats:
    if eye.is_target:
        return _shifted(eye, eye.ball.joint + _to_target(eye, point))
    to_point = point - eye.ball.joint
    if eye.control is eye.ball:
        # In the eye's own space, since it may be scaled flat.
        pupil = (eye.forward + eye.by_keys) * eye.ball.scale
        turn = geo.rotvec_between(pupil, eye.ball.local(to_point) + TINY)
    elif eye.response is None:
        turn = eye.control.local_turn(geo.quat_from_rotvec(geo.rotvec_between(eye.sight, to_point)))
    else:
        yaw, pitch = (in_face(skeleton, to_point) - in_face(skeleton, eye.sight)).T
        return np.stack([-pitch, yaw], axis=-1) @ eye.response.T
    return np.concatenate([turn, 0 * turn], axis=-1)


def _to_target(eye: PosedEye, point: Floats) -> Floats:
    """From the eye to where its target must be."""
    rotation = geo.quat_from_rotvec(geo.rotvec_between(eye.sight, point - eye.ball.joint))
    return geo.quat_rotate(rotation, eye.control.joint - eye.ball.joint)


def _shifted(eye: PosedEye, place: Floats) -> Floats:
    shift = eye.control.local_shift(place - eye.control.joint)
    return np.concatenate([0 * shift, shift], axis=-1)


def _meeting_point(pairs: Sequence[tuple[PosedEye, Floats]]) -> Floats:
    """Where one target must be for both eyes."""
    (left, right), (a, b) = (
        [eye.ball.joint for eye, _ in pairs],
        [unit(_to_target(*pair)) for pair in pairs],
    )
    ahead, across = unit(a + b), left - right
    across -= ahead * (across * ahead).sum(axis=-1, keepdims=True)
    # The two lines of sight come this much nearer to each other for each unit of distance.
    closing = ((b - a) * unit(across)).sum(axis=-1)
    distance = length(across) / np.maximum(closing, 1 / FURTHEST_TARGET)
    return (left + right + (a + b) * distance[:, None]) / 2
