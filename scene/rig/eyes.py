"""Finding the bones of the eyes, and the point between the eyes."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from bpy.types import Object

from ... import compat
from . import names
from .controls import Wiring, tracking_constraint
from .key_drivers import bones_read, rotation_drivers
from .skeleton import Array, Skeleton, mesh_of
from .skin import placement, sample


def eyes_by_name(skeleton: Skeleton, on_head: list[int]) -> list[int]:
    """Two eyeball bones in either order, or one, or none."""
    bones = skeleton.armature.pose.bones
    named = [i for i in on_head if names.EYE.search(skeleton.stems[i])]
    tracking = {i: tracking_constraint(bones[skeleton.names[i]]) for i in named}
    targets = {each.subtarget for each in tracking.values() if each}

    def rank(i: int) -> tuple[bool, bool, int]:
        return not tracking[i], not skeleton.bones[i].use_deform, len(skeleton.stems[i])

    ranked = sorted((i for i in named if skeleton.names[i] not in targets), key=rank)
    for a, b in combinations(ranked, 2):
        if _are_twins(skeleton, a, b, on_head[0]):
            return [a, b]
    real = [i for i in ranked if tracking[i] or skeleton.bones[i].use_deform]
    sides = {names.side(skeleton.names[i]): i for i in reversed(real)}
    return [sides[1], sides[-1]] if {1, -1} <= sides.keys() else real[:1]


def move_skin(skeleton: Skeleton, meshes: Sequence[Object], eyes: list[int]) -> bool:
    """Whether any mesh goes with these bones, by weights, by its parent or by a driver."""
    armature, moved = skeleton.armature, []
    if any(rotation_drivers(armature, skeleton.names[i]) for i in eyes):
        return True  # Shape keys may drive them, which is measured later.
    for mesh in meshes:
        moved += [placement(armature, mesh)[1], *mesh.vertex_groups.keys()]
        drivers = compat.drivers(mesh_of(mesh).shape_keys)
        moved += [name for curve in drivers for name in bones_read(curve, armature)]
    sources = Wiring(armature).upstream(name for name in moved if name in skeleton.index)
    return any(skeleton.names[i] in sources for i in eyes)


def _are_twins(skeleton: Skeleton, a: int, b: int, head: int) -> bool:
    apart = skeleton.distance(a, b)
    uneven = abs(skeleton.distance(a, head) - skeleton.distance(b, head))
    related = b in skeleton.branch(a) or a in skeleton.branch(b)
    return not related and apart > 0.005 * skeleton.size and uneven < 0.15 * apart


def eyes_by_shape(
    skeleton: Skeleton, meshes: Sequence[Object], on_head: list[int], face: Array
) -> list[int]:
    """Twin bones at the front of the head, each the centre of a ball that it alone deforms."""
    head = on_head[0]
    offsets = (skeleton.joints - skeleton.joints[head]) @ face.T
    ahead = [i for i in on_head if offsets[i, 1] > 0 and abs(offsets[i, 0]) > 0.003 * skeleton.size]
    if len(ahead) < 2 or not meshes:
        return []
    skin = sample(skeleton, meshes, 2500)
    balls = []
    for i in ahead:
        own = skin.bones == i
        radii = np.linalg.norm(skin.points[own] - skeleton.joints[i], axis=1)
        if len(radii) >= 6 and skin.weights[own].min() > 0.95:
            small = radii.mean() < abs(offsets[i, 0])
            # A lid is round too, but lies on one side of the centre.
            rise = (skin.points[own] - skeleton.joints[i]).mean(axis=0) @ face[2]
            if small and max(radii.std(), abs(rise) / 2) < 0.2 * radii.mean():
                balls.append(i)
    return next(([a, b] for a, b in combinations(balls, 2) if _are_twins(skeleton, a, b, head)), [])


def eye_point(joint: Array, face: Array, skull: Array, height: float, upright: bool) -> Array:
    """An estimate of the point between the eyes, from the head's joint, for a rig without any."""
    if len(skull) < 8:
        return np.array((0, 0.05, 0.045)) * height @ face
    local = (skull - joint) @ face.T
    low, high = np.percentile(local, (3, 97), axis=0)
    # The eyes are a little behind the nose. An animal's are at the root of its muzzle.
    offset = low + (high - low) * ((0.5, 0.85, 0.45) if upright else (0.5, 0.55, 0.6))
    offset[0] = 0
    return offset @ face
