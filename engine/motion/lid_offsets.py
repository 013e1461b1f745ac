"""From how far the lids are shut to what each must add to the animator's pose.

Amounts are shares of the gap between the open lids: 1 takes a lid to where it meets the other.
"""

from dataclasses import dataclass

import numpy as np

from .. import geometry as geo
from ..arrays import Floats, unit
from .skeleton import Channels, PosedLid, PosedSkeleton, RigidMotion, at_rest, offset

LID_CLOSED = np.radians(60)  # A typical lid turns this far from open to shut.
LID_FOLLOW = (0.45, 0.7)  # How much of the eyes' pitch a lid follows: up, and down.
SLIT, WIDE = 0.68, 0.3  # At a setting of -1 and of 1, the shares of the gap to close and to add.
LOOKING_UP = np.radians(28)  # The pitch that a shape key for looking up stands for.
WIDEST = 2.0  # A blink closes lids that the animator has opened to at most this many gaps.


@dataclass(frozen=True)
class LidMotion:
    """What the gaze does to the lids. Each array has shape (F,)."""

    closure: Floats  # (F, 2): the share to close of the gap that the animator has left.
    following: list[Floats]  # For each lid: the part of its amount that goes with the eye.
    amounts: list[Floats]


def gap_of(lid: PosedLid) -> Floats:
    """The share of the gap that is open in the pose of the bones."""
    upper, lower = (
        np.arctan2(((edge - lid.pivot) * lid.up).sum(-1), ((edge - lid.pivot) * lid.out).sum(-1))
        for edge in (lid.upper, lid.lower)
    )
    return (upper - lower) / lid.gap


def close_lids(
    skeleton: PosedSkeleton, blink: Floats, hanging: Floats, lids: Floats, pitch: Floats
) -> tuple[Channels, LidMotion]:
    """Lids follow the eyes' pitch, and blink through what the animator has left open.

    `blink` is (F, 2). Between blinks they are shut by `hanging`, and narrowed or widened by `lids`.
    """
    following = -pitch * np.where(pitch > 0, *LID_FOLLOW) / LID_CLOSED
    narrow, wide = np.maximum(-lids, 0), np.maximum(lids, 0)
    closure = 1 - ((1 - hanging) * (1 - SLIT * narrow))[:, None] * (1 - blink)
    shut, motion = skeleton.shut_by_keys.copy(), LidMotion(closure, [], [])
    for lid in skeleton.lids:
        shut[:, lid.side] += 1 - gap_of(lid)
        left = (1 - shut[:, lid.side]).clip(0, WIDEST) * lid.share
        own = (following * (not lid.follows_eye) - WIDE * wide) * left.clip(max=1)
        motion.following.append(own)
        motion.amounts.append(own + (left - own) * closure[:, lid.side])
    if any(lid.follows_eye for lid in skeleton.lids):
        following = 0 * following
    keys = {"wide": wide, "squint": narrow, "lid_up": np.maximum(pitch, 0) / LOOKING_UP}
    channels = {role: each.clip(max=1)[:, None] * (1 - blink) for role, each in keys.items()}
    following = np.maximum(following, 0)[:, None]
    channels |= {"blink": following + (1 - following) * closure, "shut": shut}
    return offsets(skeleton, motion.amounts) | channels, motion


def offsets(skeleton: PosedSkeleton, amounts: list[Floats]) -> Channels:
    found: Channels = {}
    for lid, own in zip(skeleton.lids, amounts, strict=True):
        axis = unit(geo.cross(lid.up, lid.out))
        for each in lid.controls:
            # One control for both eyes stops when either is shut.
            amount = np.min(amounts, axis=0) if each.role in found else own
            if each.move is None:
                rotation = geo.quat_from_rotvec(axis * (each.angle * amount)[:, None])
                motion = RigidMotion.about(rotation, lid.pivot, lid.pivot)
                found[each.role] = offset(each.bone, motion, at_rest(len(amount)), shifts=True)
            else:
                found[each.role] = amount[:, None] * each.move
    return found
