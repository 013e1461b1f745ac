"""The instances in a dependency graph, as arrays.

A piece is one entry in Blender's list, so an instanced collection has one for each of its objects.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from bpy.types import Depsgraph, DepsgraphObjectInstance, Object
from numpy.typing import NDArray

from ....engine.arrays import Floats, Ints

# Blender's persistent ID has a number for each level of nesting, innermost first, and then UNUSED.
LEVELS, UNUSED = 8, 2**31 - 1
_SPREAD = 6364136223846793005  # An odd number, to hash with.

T = TypeVar("T")
# It reads what the caller wants from an instance's object, or gives None to leave that out.
Measure = Callable[[DepsgraphObjectInstance], T | None]


@dataclass(frozen=True)
class Pieces(Generic[T]):
    """The pieces of one instancer on one frame, in order of ID."""

    ids: Ints  # Each is the same on every frame.
    groups: Ints  # Shared by the pieces of one outermost instance.
    matrices: Floats  # (N, 3, 4), to the world.
    kinds: Ints  # Indices into `measures`. Pieces of one kind share their object and its data.
    listed: Ints  # The place of each in Blender's list of instances.
    measures: list[T]

    def of_each(self, name: str) -> NDArray:
        """One attribute of the measures, for each piece."""
        return np.array([getattr(each, name) for each in self.measures])[self.kinds]

    def some(self, rows: Ints) -> "Pieces":
        arrays = (self.ids, self.groups, self.matrices, self.kinds, self.listed)
        return Pieces(*(each[rows] for each in arrays), measures=self.measures)

    def boxes(self) -> Floats:
        """(N, 3, 4): each piece's box in the world. The measures must have `bounds`."""
        return self.matrices @ box_matrices(self.of_each("bounds"))


def box_matrices(bounds: Floats) -> Floats:
    """From (N, 2, 3) corners to boxes, whose columns are three half sides and the centre."""
    found = np.zeros((len(bounds), 4, 4))
    found[:, range(3), range(3)] = (bounds[:, 1] - bounds[:, 0]) / 2
    found[:, :3, 3], found[:, 3, 3] = bounds.mean(axis=1), 1
    return found


def corners(boxes: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest corner around each box."""
    reach = np.abs(boxes[..., :3]).sum(axis=-1)
    return boxes[..., 3] - reach, boxes[..., 3] + reach


def is_own(instance: DepsgraphObjectInstance) -> bool:
    """Whether it is the instancer's own geometry, as the mesh of a curve object is listed."""
    return instance.instance_object == instance.parent and instance.persistent_id[1] == UNUSED


def mesh_object(instance: DepsgraphObjectInstance) -> Object | None:
    return instance.object if instance.object.type == "MESH" else None


def is_left_out(instance: DepsgraphObjectInstance) -> bool:
    """Whether a render lacks it. The viewport also lists sources that are disabled in renders."""
    return instance.parent.instance_type != "NONE" and instance.instance_object.hide_render


def read(depsgraph: Depsgraph, measure: Measure) -> dict[int, Pieces]:
    """The pieces of every instancer, by its session_uid. Each kind is measured once."""
    every, known, kinds = depsgraph.object_instances, {}, []
    owners: dict[Object | None, list[int]] = {}
    measures = []
    for each in every:
        if not each.is_instance:
            kinds.append(-1)
            continue
        key = (hash(each.parent), hash(each.instance_object), hash(each.object.data))
        if (kind := known.get(key)) is None:
            kind = known[key] = len(measures)
            measures.append(measure(each))
            if measures[kind] is not None:
                owners.setdefault(each.parent.original, []).append(kind)
        kinds.append(kind)
    if not owners:
        return {}
    levels = np.empty((len(kinds), LEVELS), np.int32)
    matrices = np.empty((len(kinds), 4, 4), np.float32)
    every.foreach_get("persistent_id", levels.ravel())
    every.foreach_get("matrix_world", matrices.ravel())
    matrices = np.nan_to_num(matrices.swapaxes(1, 2)[:, :3], posinf=0, neginf=0)
    found, kinds = {}, np.array(kinds)
    for owner, own in owners.items():
        rows = np.flatnonzero(np.isin(kinds, own))
        # A collection instance is outermost itself. A particle's outermost level is its system.
        outer = 0 if owner.instance_type == "COLLECTION" else 1 + bool(owner.particle_systems)
        ids, groups = _hashed(levels[rows], outer)
        order = ids.argsort()
        rows = rows[order]
        found[owner.session_uid] = Pieces(
            ids[order],
            groups[order],
            matrices[rows],
            np.searchsorted(own, kinds[rows]),
            rows,
            [measures[kind] for kind in own],
        )
    return found


def _hashed(levels: Ints, outer: int) -> tuple[Ints, Ints]:
    """An ID for each piece, and one for its `outer` outermost levels."""
    depth, rows = (levels != UNUSED).sum(axis=1), np.arange(len(levels))
    ids = groups = np.zeros(len(levels), np.int64)
    for level in range(depth.max()):
        ids = np.where(level < depth, (ids + 1) * _SPREAD + levels[rows, depth - 1 - level], ids)
        groups = ids if level < outer else groups
    # The objects of a collection that one particle places have the same levels.
    order = ids.argsort(kind="stable")
    repeats = np.empty_like(ids)
    repeats[order] = rows - np.searchsorted(ids[order], ids[order])
    return ids * _SPREAD + repeats, groups
