"""Eyeballs that are objects, parented to a bone of the head."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from bpy.types import KinematicConstraint, Object

from . import names
from .controls import tracking_constraint
from .skeleton import Array, Skeleton, length, unit
from .skin import placement

ROUND = 0.6  # The least ratio of a ball's shortest side to its longest.
AHEAD = 0.35  # A ball that is not named as an eye must lie within this cosine of straight ahead.
OFF_CENTRE = 0.5  # The origin may be this share of the width off centre, as on half a ball.
LARGEST = 0.5  # The widest eyeball, as a share of the skeleton's size.


@dataclass(frozen=True)
class Eyeball:
    obj: Object
    origin: Array  # In armature space, at rest.
    width: float
    is_named: bool
    is_centred: bool


def find(
    skeleton: Skeleton, meshes: Sequence[Object], on_head: list[int], face: Array
) -> list[Eyeball]:
    """Two objects that are named as eyes or are twin balls, or else one that is named as an eye."""
    carriers, corners = {skeleton.names[i] for i in on_head}, {}
    for mesh in meshes:
        matrix, carrier = placement(skeleton.armature, mesh)
        if carrier in carriers and all(each.type != "ARMATURE" for each in mesh.modifiers):
            box = np.array(mesh.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]
            for owner in _with_parents(mesh, skeleton.armature):
                corners.setdefault(owner, []).append(box)
    balls = [b for obj, boxes in corners.items() if (b := _ball(skeleton, obj, np.vstack(boxes)))]
    # An iris or a cornea turns with the eyeball that it is parented to.
    owners = {each.obj for each in balls if each.is_centred}
    balls = [e for e in balls if owners.isdisjoint(_with_parents(e.obj, skeleton.armature)[1:])]
    balls.sort(key=lambda each: not each.is_named)
    joint = skeleton.joints[on_head[0]]
    balls = [e for e in balls if e.is_named or unit(e.origin - joint) @ face[1] > AHEAD]
    twins = ([a, b] for a, b in combinations(balls, 2) if _are_twins(a, b, joint))
    return next(twins, [each for each in balls if each.is_named and each.is_centred][:1])


def _with_parents(obj: Object | None, armature: Object) -> list[Object]:
    return [obj, *_with_parents(obj.parent, armature)] if obj and obj != armature else []


def _ball(skeleton: Skeleton, obj: Object, corners: Array) -> Eyeball | None:
    sides, centre = np.ptp(corners, axis=0), (corners.min(axis=0) + corners.max(axis=0)) / 2
    is_named = bool(names.EYE.search(names.stems([obj.name])[0]))
    origin = placement(skeleton.armature, obj)[0][:3, 3]
    is_centred = length(origin - centre) < OFF_CENTRE * sides.max()
    is_round = sides.min() > ROUND * sides.max() and is_centred
    if sides.max() > LARGEST * skeleton.size or not (is_named or is_round):
        return None
    return Eyeball(obj, origin if is_centred else centre, sides.max(), is_named, is_centred)


def _are_twins(a: Eyeball, b: Eyeball, joint: Array) -> bool:
    apart = length(a.origin - b.origin)
    uneven = abs(length(a.origin - joint) - length(b.origin - joint))
    is_alike = a.is_named == b.is_named and abs(a.width - b.width) < 0.2 * a.width
    # Earrings and ears are further apart than they are from the head's joint.
    is_close = a.is_named or apart < min(4 * a.width, 1.2 * length(a.origin - joint))
    return is_alike and is_close and apart > 0.5 * a.width and uneven < 0.15 * apart


def is_centred(obj: Object) -> bool:
    """Whether it turns about its middle. If not, turning would swing it out of its socket."""
    corners = np.array(obj.bound_box)
    return length(corners.mean(axis=0)) <= OFF_CENTRE * np.ptp(corners, axis=0).max()


def sight_of(armature: Object, obj: Object | None, forward: Array) -> Array:
    """An eyeball's line of sight in its own space: its tracking axis, or else straight ahead."""
    if not obj:
        return np.zeros(3)
    if (track := tracking_constraint(obj)) and not isinstance(track, KinematicConstraint):
        axis: Array = np.eye(3)["XYZ".index(track.track_axis[-1])]
        return -axis if "NEGATIVE" in track.track_axis else axis
    return unit(np.linalg.pinv(placement(armature, obj)[0][:3, :3]) @ forward)
