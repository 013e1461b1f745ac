"""The surfaces that a sight line can meet: an object's own, and those of its instances."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ....engine.arrays import Bools, Floats, Ints
from ....engine.geometry import apply_matrix, matrix_inverse
from ..sampling import pieces
from ..sampling.pieces import Pieces
from ..sampling.temp_scene import SamplingSetup, temp_scene
from . import surfaces

CLUSTER = 256  # Neighbouring instances are first tried as one box, this many at a time.


@dataclass
class _Mesh:
    bounds: Floats
    points: Floats
    triangles: Ints

    @cached_property
    def tree(self) -> Any:
        return BVHTree.FromPolygons(self.points.tolist(), self.triangles.tolist())


class _Instances:
    """Each mesh is indexed once, however often it is placed."""

    def __init__(self, found: Pieces, to_local: Floats) -> None:
        self._pieces, self._to_world = found, np.linalg.pinv(to_local)[:3]
        self._low, self._high = pieces.corners(found.boxes(found.of_each("bounds")))
        middles = self._low + self._high
        cell = np.ptp(middles, axis=0).max() / np.sqrt(len(middles) / CLUSTER) + 1e-9
        order = np.lexsort((middles // cell).T)
        self._clusters = np.split(order, range(CLUSTER, len(order), CLUSTER))
        self._lows = np.array([self._low[each].min(axis=0) for each in self._clusters])
        self._highs = np.array([self._high[each].max(axis=0) for each in self._clusters])

    def is_hit(self, origin: Floats, ray: Floats, spared: Container[int]) -> bool:
        origin = self._to_world[:, :3] @ origin + self._to_world[:, 3]
        ray, found = self._to_world[:, :3] @ ray, self._pieces
        for cluster in np.flatnonzero(_meets(origin, ray, self._lows, self._highs)):
            rows = self._clusters[cluster]
            for row in rows[_meets(origin, ray, self._low[rows], self._high[rows])]:
                if int(found.ids[row]) in spared:
                    continue
                matrix = found.matrices[row].astype(float)
                start, way = apply_matrix(
                    matrix_inverse(matrix), np.array([origin - matrix[:, 3], ray])
                ).tolist()
                if _is_hit(found.measures[found.kinds[row]].tree, start, way):
                    return True
        return False


@dataclass(frozen=True)
class Shape:
    """In the space of its object."""

    tree: BVHTree | None
    instances: _Instances | None

    def is_hit(self, origin: list[float], ray: list[float], spared: Container[int]) -> bool:
        """`spared` has the IDs of the pieces that are being looked at."""
        if self.tree and _is_hit(self.tree, origin, ray):
            return True
        return bool(
            self.instances and self.instances.is_hit(np.array(origin), np.array(ray), spared)
        )


def read(
    setup: SamplingSetup, wanted: Sequence[tuple[Object, bool]], frame: int, whole: bool
) -> dict[int, Shape]:
    """By session_uid. With each object comes whether its instances count."""
    with temp_scene(setup, whole=whole) as temp:
        actors = [temp.request_shape(obj) for obj, _ in wanted]
        temp.go_to(frame)
        shapes = {}
        for (obj, with_instances), sampled in zip(wanted, actors, strict=True):
            evaluated, tree, instances = temp.evaluated(sampled), None, None
            if surfaces.shows_itself(obj):
                if obj.type == "MESH" and surfaces.blocking_slots(evaluated).all():
                    tree = BVHTree.FromObject(sampled, temp.depsgraph)
                elif mesh := _mesh_of(evaluated):
                    tree = mesh.tree
            if with_instances and (found := temp.pieces(evaluated, _measure)):
                instances = _Instances(found, np.array(evaluated.matrix_world.inverted_safe()))
            shapes[obj.session_uid] = Shape(tree, instances)
        return shapes


def _measure(instance: Any) -> _Mesh | None:
    is_solid = instance.object.type == "MESH" and not pieces.is_left_out(instance)
    return _mesh_of(instance.object) if is_solid else None


def _mesh_of(obj: Any) -> _Mesh | None:
    points, triangles = surfaces.blocking_triangles(obj)
    return _Mesh(surfaces.bounds(obj), points, triangles) if len(triangles) else None


def _is_hit(tree: BVHTree, origin: Sequence[float], ray: Sequence[float]) -> bool:
    return tree.ray_cast(origin, ray, math.hypot(*ray))[0] is not None


def _meets(origin: Floats, ray: Floats, low: Floats, high: Floats) -> Bools:
    walls = (np.array([low, high]) - origin) / (ray + 1e-30)
    enter, leave = walls.min(axis=0).max(axis=1), walls.max(axis=0).min(axis=1)
    return (enter <= leave + 1e-9) & (enter < 1) & (leave > 0)
