"""Aim for rigs whose bones do not simply pass their turn on: try the offsets, measure, correct.

A head may follow its neck only in part, eyes may track a control, and a user's constraint may do
anything. The result is judged on the deforming bones. Each frame is corrected on its own, so no
result depends on its neighbours.
"""

from collections.abc import Callable

import numpy as np

from .. import geometry as geo
from ..arrays import Floats, clamp, length, unit
from ..geometry import AHEAD, UP
from . import eye_offsets, lid_correction
from .animate import CharacterMotion
from .skeleton import Channels, Measure, PosedSkeleton, RigidMotion, added, at_rest, offset

CLOSE_ENOUGH = np.radians(0.15)
ATTEMPTS = 8
PROGRESS = 0.85  # A correction that leaves more of the error than this is resisted, and is undone.

# From a measured pose to the offsets that would correct it, and its errors of shape (roles, F).
Fixes = Callable[[PosedSkeleton], tuple[Channels, Floats]]


def correct(motion: CharacterMotion, measure: Measure) -> Floats:
    """Correct the motion's channels in place. Returns (F, 2): the error left in head and eyes."""
    channels, skeleton = motion.channels, measure(motion.channels)
    face = _within_head_limits(motion, skeleton)
    skeleton, head = _improve(channels, skeleton, measure, lambda s: _head(s, face))
    eyes = 0 * head
    if motion.sights:
        skeleton, eyes = aim_eyes(channels, skeleton, measure, _within_eye_limit(motion, skeleton))
    lid_correction.correct(motion, skeleton, measure)
    return np.stack([head, eyes], axis=1)


def aim_eyes(
    channels: Channels, skeleton: PosedSkeleton, measure: Measure, sights: list[Floats]
) -> tuple[PosedSkeleton, Floats]:
    """Correct the eyes' channels in place. Returns the pose and the error that is left."""
    return _improve(channels, skeleton, measure, lambda posed: _eyes(posed, sights))


def _improve(
    channels: Channels, skeleton: PosedSkeleton, measure: Measure, fixes_for: Fixes
) -> tuple[PosedSkeleton, Floats]:
    fixes, errors = fixes_for(skeleton)
    trying = errors > CLOSE_ENOUGH
    for _ in range(ATTEMPTS):
        if not trying.any():
            break
        before = {role: channels[role] for role in fixes}
        for (role, fix), frames in zip(fixes.items(), trying, strict=True):
            channels[role] = np.where(frames[:, None], added(before[role], fix), before[role])
        skeleton = measure(channels)
        fixes, now = fixes_for(skeleton)
        resisted = trying & (now > PROGRESS * errors)
        for role, frames in zip(fixes, resisted, strict=True):
            channels[role] = np.where(frames[:, None], before[role], channels[role])
        if resisted.any():
            skeleton = measure(channels)
        errors = np.where(resisted | ~trying, errors, now)
        trying &= ~resisted & (errors > CLOSE_ENOUGH)
    return skeleton, errors.max(axis=0)


def _head(skeleton: PosedSkeleton, face: Floats) -> tuple[Channels, Floats]:
    if skeleton.is_head_target:
        now, wanted = (geo.quat_rotate(each, AHEAD) for each in (skeleton.face, face))
        rotation = geo.quat_from_rotvec(geo.rotvec_between(now, wanted))
    else:
        rotation = geo.compose(face, geo.quat_conjugate(skeleton.face))
    motion = RigidMotion.about(rotation, skeleton.head.joint, skeleton.head.joint)
    fix = offset(skeleton.head_control, motion, at_rest(len(face)), skeleton.is_head_carried)
    return {"head": fix}, length(geo.rotvec_from_quat(rotation))[None]


def _eyes(skeleton: PosedSkeleton, sights: list[Floats]) -> tuple[Channels, Floats]:
    errors = eye_offsets.misses(skeleton, sights)
    errors = errors.max(axis=0, keepdims=True) if skeleton.eyes_share_control else errors
    return eye_offsets.aim_eyes(skeleton, sights), errors


def _within_head_limits(motion: CharacterMotion, skeleton: PosedSkeleton) -> Floats:
    """The orientation to aim the face at. The neck keeps its limits if the chest will not turn."""
    planned = motion.turned
    before, after = planned.skeleton.trunk, skeleton.trunk
    if not (before and after and planned.skeleton.spine):
        return motion.face
    turned = geo.angles_of(geo.apply_matrix(after.matrix, before.local(AHEAD) / before.scale))[:, 0]
    lacking = geo.rotvec_from_quat(planned.chest.rotation)[:, 2] - turned
    yaw = geo.angles_of(geo.quat_rotate(motion.face, AHEAD))[:, 0] - turned
    past = yaw - clamp(yaw, planned.head.low[:, 0], planned.head.high[:, 0])
    past = clamp(past, np.minimum(lacking, 0), np.maximum(lacking, 0))
    return geo.compose(geo.quat_from_rotvec(-past[:, None] * UP), motion.face)


def _within_eye_limit(motion: CharacterMotion, skeleton: PosedSkeleton) -> list[Floats]:
    """The points to aim for. The eyes make up for the head only as far as they can turn."""
    found, unturned, limit = [], motion.turned.skeleton, motion.turned.settings.eye_limit
    every = zip(skeleton.eyes, unturned.eyes, motion.own_angles, strict=True)
    for (eye, before, own), sight in zip(every, motion.sights, strict=True):
        planned = eye_offsets.in_face(
            unturned, motion.turned.motion.undo(sight) - before.ball.joint
        )
        to_sight = sight - eye.ball.joint
        angles = eye_offsets.in_face(skeleton, to_sight) - own
        allowed = np.maximum(eye_offsets.excess(planned - own, limit), 1)
        angles /= np.maximum(eye_offsets.excess(angles, limit) / allowed, 1)[:, None]
        way = geo.quat_rotate(skeleton.face, geo.direction_of(angles + own))
        found.append(eye.ball.joint + unit(way) * length(to_sight)[:, None])
    return found
