"""Finding the hands."""

from bpy.types import Object
from mathutils import Vector

from . import names
from .model import Triple
from .resolve import triple
from .skeleton import Skeleton, unit

PALM = 0.045  # The middle of the palm is this share of the body's height from the wrist.
_HAND = names.ending("hand|wrist|手首|mano|main")


def find_palms(armature: Object, head: str, height: float) -> tuple[tuple[str, Triple], ...]:
    """For each hand, a deforming bone and the middle of the palm in its space."""
    skeleton = Skeleton(armature)
    named = [i for i in skeleton.deforming if _HAND.search(skeleton.stems[i])]
    named.sort(key=lambda i: len(skeleton.stems[i]))
    by_side = {names.side(skeleton.names[i]): i for i in reversed(named)}
    wrists = list(by_side.values()) or _arm_ends(skeleton, skeleton.index[head])
    return tuple((skeleton.names[i], _palm(skeleton, i, height)) for i in sorted(wrists))


def _arm_ends(skeleton: Skeleton, head: int) -> list[int]:
    """The wrists of the limbs nearest to the head: where the fingers fork, or else the tips."""
    limbs = [each for each in skeleton.limbs if each.parent not in skeleton.branch(head)]
    arms = min(limbs, key=lambda each: skeleton.distance(each.roots[0], head), default=None)
    ends = []
    for root, tip in zip(arms.roots, arms.tips, strict=True) if arms else ():
        chain = [i for i in skeleton.ancestors(tip) if i > root]
        ends.append(next((i for i in chain if len(skeleton.children[i]) > 2), tip))
    return ends


def _palm(skeleton: Skeleton, wrist: int, height: float) -> Triple:
    joints, parent = skeleton.joints, skeleton.parents[wrist]
    fingers = skeleton.children[wrist]
    way = joints[fingers].mean(0) - joints[wrist] if fingers else joints[wrist] - joints[parent]
    is_known = (fingers or (parent >= 0 and skeleton.bones[parent].use_deform)) and way.any()
    local = skeleton.axes(wrist) @ unit(way) if is_known else Vector((0, 1, 0))
    return triple(local * PALM * height)
