"""A rest skeleton as arrays, and its pairs of limbs.

Joints are used in preference to tails, because importers make the tails up.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import acos, degrees
from typing import cast

import numpy as np
from bpy.types import Armature, Bone, Mesh, Object, bpy_prop_collection
from numpy.typing import NDArray

from ...errors import AttentionError
from . import names

Array = NDArray[np.float64]


def length(vector: Array) -> float:
    return float(vector @ vector) ** 0.5


def unit(vector: Array) -> Array:
    return vector / (length(vector) or 1.0)


def cross(a: Array, b: Array) -> Array:
    """The cross product. `np.cross` takes twenty times as long on one pair."""
    (x, y, z), (u, v, w) = a.tolist(), b.tolist()
    return np.array((y * w - z * v, z * u - x * w, x * v - y * u))


def degrees_between(a: Array, b: Array) -> float:
    """The angle between two vectors, or 90 if either is zero."""
    return degrees(acos(max(-1.0, min(1.0, float(unit(a) @ unit(b))))))


def square_to(vector: Array, axis: Array) -> Array:
    """The direction of the part of a vector that is at right angles to a unit axis, or zero."""
    rest = vector - axis * (vector @ axis)
    return unit(rest) if length(rest) > 1e-6 * length(vector) else np.zeros(3)


def data_of(armature: Object) -> Armature:
    data = armature.data
    if not isinstance(data, Armature):
        raise AttentionError(f'"{armature.name}" is not an armature. Select the rig instead.')
    if not data.bones:
        raise AttentionError(f'"{armature.name}" has no bones. Add a bone for the head.')
    return data


def mesh_of(obj: Object) -> Mesh:
    return cast(Mesh, obj.data)


def coordinates(items: bpy_prop_collection, name: str = "co") -> Array:
    """(N, 3): the vector property `name` of each vertex or bone."""
    flat = np.empty(3 * len(items), np.float32)
    items.foreach_get(name, flat)
    return flat.reshape(-1, 3).astype(float)


def skeleton_size(data: Armature) -> float:
    """The joints' spread about their centre: it follows Apply Scale, and ignores Apply Rotation."""
    joints = coordinates(data.bones, "head_local")
    spread = length((joints - joints.sum(0) / len(joints)).ravel()) / len(joints) ** 0.5
    first = data.bones[0].length
    return spread if spread > 1e-4 * first else first


@dataclass(frozen=True)
class Limbs:
    """Two sibling branches that mirror each other."""

    parent: int  # Their parent, or -1.
    roots: tuple[int, int]
    tips: tuple[int, int]
    reach: float  # The distance from a root to its tip.
    count: int  # The number of bones on one side.
    across: Array  # From the middle of one to the middle of the other.


class Skeleton:
    """Bones by index. Blender lists them depth first, so each branch is a range."""

    def __init__(self, armature: Object) -> None:
        data = data_of(armature)
        self.armature = armature
        self.bones: list[Bone] = list(data.bones)
        self.names = [bone.name for bone in self.bones]
        self.stems = names.stems(self.names)
        self.index = {name: i for i, name in enumerate(self.names)}
        self.joints = coordinates(data.bones, "head_local")
        self.size = skeleton_size(data)
        self.turned: Array | None = None  # Each bone's axes, if it stands in a pose.
        self.parents = [self.index[b.parent.name] if b.parent else -1 for b in self.bones]
        self.children: dict[int, list[int]] = {i: [] for i in range(-1, len(self.bones))}
        for i, parent in enumerate(self.parents):
            self.children[parent].append(i)
        self.ends = list(range(1, len(self.bones) + 1))
        for i in reversed(range(len(self.bones))):
            if self.children[i]:
                self.ends[i] = self.ends[self.children[i][-1]]

    def branch(self, bone: int) -> range:
        return range(bone, self.ends[bone])

    def ancestors(self, bone: int) -> list[int]:
        """The bone's parent, that bone's parent, and so on."""
        found = []
        while (bone := self.parents[bone]) >= 0:
            found.append(bone)
        return found

    def distance(self, a: int, b: int) -> float:
        return length(self.joints[a] - self.joints[b])

    def axes(self, bone: int) -> Array:
        """(3, 3): the bone's X, Y and Z axes, in armature space."""
        if self.turned is not None:
            return self.turned[bone]
        return np.array(self.bones[bone].matrix_local)[:3, :3].T

    @cached_property
    def tails(self) -> Array:
        return coordinates(data_of(self.armature).bones, "tail_local")

    @cached_property
    def deforming(self) -> list[int]:
        return [i for i, bone in enumerate(self.bones) if bone.use_deform]

    @cached_property
    def body_bones(self) -> list[int]:
        """The deforming bones, or all if none deforms. Controls may lie off the body."""
        return self.deforming or list(range(len(self.bones)))

    def body_bones_named(self, pattern: re.Pattern[str]) -> list[int]:
        """The pattern is sought in the name's words, in lower case with spaces between."""
        return [i for i in self.body_bones if pattern.search(self._spelled[i])]

    @cached_property
    def _spelled(self) -> list[str]:
        return [" ".join(names.words(name.rpartition(":")[2])) for name in self.names]

    @cached_property
    def limbs(self) -> list[Limbs]:
        """The pairs of limbs. Fingers and the like, which lie within a limb, are left out."""
        found: list[Limbs] = []
        parents = [-1]
        for parent in parents:
            pairs = self._pair_up(parent)
            found += pairs
            paired = {root for pair in pairs for root in pair.roots}
            parents += [child for child in self.children[parent] if child not in paired]
        return found

    def _pair_up(self, parent: int) -> list[Limbs]:
        chains = [child for child in self.children[parent] if self.children[child]]
        if len(chains) < 2:
            return []
        reach, tip, middle = {}, {}, {}
        for root in chains:
            joints = self.joints[root : self.ends[root]]
            squares = ((joints - joints[0]) ** 2).sum(1)
            if squares.max() > (0.3 * self.size) ** 2:
                reach[root], tip[root] = squares.max() ** 0.5, root + int(squares.argmax())
                middle[root] = joints.sum(0) / len(joints)

        def mismatch(pair: tuple[int, int]) -> float:
            a, b = pair
            counts = len(self.branch(a)), len(self.branch(b))
            offset = self.distance(a, parent) - self.distance(b, parent) if parent >= 0 else 0.0
            unlike = (abs(reach[a] - reach[b]) + abs(offset)) / max(reach[a], reach[b])
            return unlike + 0.3 * (1 - min(counts) / max(counts))

        pairs, free = [], set(reach)
        for cost, (a, b) in sorted((mismatch(pair), pair) for pair in combinations(reach, 2)):
            across = middle[a] - middle[b]
            if cost < 0.15 and {a, b} <= free and length(across) > 0.05 * self.size:
                free -= {a, b}
                count = len(self.branch(a))
                pairs.append(Limbs(parent, (a, b), (tip[a], tip[b]), reach[a], count, across))
        return pairs
