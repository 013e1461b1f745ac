"""From where the head points to what its bones must add to the animator's pose."""

import numpy as np

from .. import geometry as geo
from ..arrays import Floats, length, mix, unit
from ..geometry import AHEAD, UP
from ..joint_limits import Limits
from .head import Head
from .skeleton import Channels, PosedSkeleton, RigidMotion, at_rest, offset

NECK_SHARE = 0.42  # The neck takes this share of the turn above the chest, and the head the rest.
NECK_LEAN = 0.6  # An animal's raised neck turns this share of its twist into a bend to that side.
NEAREST_AIM = 0.3  # Metres.


def _twist_spine(skeleton: PosedSkeleton, yaw: Floats, waist: Floats) -> list[RigidMotion]:
    """The motion of the hips, which stay, and of each spine bone. They share the yaw equally."""
    motions = [at_rest(len(yaw))]
    for count, bone in enumerate(skeleton.spine, 1):
        own = mix(
            yaw, waist, np.array((len(skeleton.spine) - count) / max(len(skeleton.spine) - 1, 1))
        )
        rotation = geo.quat_from_rotvec(own[:, None] * UP * count / len(skeleton.spine))
        motions.append(RigidMotion.about(rotation, bone.joint, motions[-1](bone.joint)))
    return motions


def _spread(skeleton: PosedSkeleton, chest: RigidMotion, above: Floats) -> list[RigidMotion]:
    """The motion of the chest, each neck bone and the head, which share the turn `above`."""
    count, in_neck = len(skeleton.necks), above
    if count and not skeleton.is_upright:
        along = unit(skeleton.head.joint - skeleton.necks[0].joint)
        twist = NECK_LEAN * above[:, 2:] * along[:, 2:]
        in_neck = above + twist * (geo.cross(along, geo.cross(UP, AHEAD)) - along)
    turns = [in_neck * NECK_SHARE * (index + 1) / count for index in range(count)]
    motions = [chest]
    for bone, turn in zip((*skeleton.necks, skeleton.head), (*turns, above), strict=True):
        rotation = geo.compose(geo.quat_from_rotvec(turn), chest.rotation)
        motions.append(RigidMotion.about(rotation, bone.joint, motions[-1](bone.joint)))
    return motions


def turn_head(
    skeleton: PosedSkeleton, head: Head, influence: Floats
) -> tuple[Channels, RigidMotion, RigidMotion]:
    """Share one character's turn over its bones. Also returns how head and chest are moved."""
    # Turning carries the eyes away from where the angles were taken: aim again from there.
    to_eyes = geo.quat_rotate(geo.quat_conjugate(skeleton.face), -skeleton.head.joint)
    distance = np.maximum(1 / head.inverse_distance, np.maximum(2 * length(to_eyes), NEAREST_AIM))
    point = geo.direction_of(head.angles) * distance[:, None]
    chest = _twist_spine(skeleton, head.chest, head.waist)[-1]
    angles, limits = head.angles, Limits(head.low, head.high)
    undone = geo.quat_conjugate(geo.compose(chest.rotation, skeleton.face))
    for _ in range(2):
        facing = geo.orientation(angles[:, 0], angles[:, 1], head.roll)
        turn = geo.rotvec_from_quat(geo.compose(facing, undone))
        to_point = point - _spread(skeleton, chest, turn)[-2](skeleton.head.joint)
        sighted = to_eyes.copy()
        sighted[:, 0] = np.sqrt(np.maximum(length(to_point) ** 2 - length(to_eyes[:, 1:]) ** 2, 0))
        miss = geo.angles_of(to_point) - geo.angles_of(geo.quat_rotate(facing, sighted))
        angles = limits.apply(angles + (miss + np.pi) % (2 * np.pi) - np.pi, head.chest)

    facing = geo.orientation(angles[:, 0], angles[:, 1], head.roll)
    weight = influence * head.weight
    turn = geo.rotvec_from_quat(geo.compose(facing, undone)) * weight[:, None]
    spine = _twist_spine(skeleton, head.chest * weight, head.waist * weight)
    motions = _spread(skeleton, spine[-1], turn)
    return _offsets(skeleton, spine, motions), motions[-1], spine[-1]


def _offsets(
    skeleton: PosedSkeleton, spine: list[RigidMotion], motions: list[RigidMotion]
) -> Channels:
    channels = {}
    for index, bone in enumerate(skeleton.spine):
        role = "chest" if bone is skeleton.spine[-1] else f"spine{index}"
        channels[role] = offset(bone, spine[index + 1], spine[index])
    if skeleton.is_head_carried:
        parent = spine[-1 if skeleton.head_follows_chest else 0]
        channels["head"] = offset(skeleton.head_control, motions[-1], parent, shifts=True)
    else:
        # A hinged head control does not inherit the turn of the chest or the neck.
        parent = motions[-2] if skeleton.head_follows_chest else spine[0]
        channels["head"] = offset(skeleton.head_control, motions[-1], parent)
    for index, bone in enumerate(skeleton.necks if skeleton.is_neck_keyed else ()):
        channels[f"neck{index}"] = offset(bone, motions[index + 1], motions[index])
    for index, (bone, parent) in enumerate(skeleton.arms):
        channels[f"arm{index}"] = offset(bone, motions[0], motions[parent + 1], shifts=True)
    return channels
