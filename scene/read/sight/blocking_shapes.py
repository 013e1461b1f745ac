"""The surfaces that a sight line can meet: an object's own, and those of its instances."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import cast

import bpy
import numpy as np
from bpy.types import DepsgraphObjectInstance, Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

from ....engine.arrays import Bools, Floats
from ....engine.geometry import apply_matrix, matrix_inverse
from ..materials import textures
from ..materials.cutouts import Cutout
from ..materials.textures import ImageCache
from ..sampling import pieces
from ..sampling.pieces import Pieces
from ..sampling.temp_scene import SamplingSetup, temp_scene
from . import surfaces
from .blockers import Blocker
from .visibility import BlockingProbe

CLUSTER = 256  # Neighbouring instances are first tried as one box, this many at a time.
MOST_HOLES = 32  # A ray that has passed through this many in one mesh counts as blocked.


class _Mesh:
    """The triangles of an evaluated object that are not seen through, in its own space."""

    def __init__(self, obj: Object, mesh: bpy.types.Mesh, images: ImageCache) -> None:
        blocks, triangles = surfaces.blocking_slots(obj), mesh.loop_triangles
        slots = surfaces.slots_of(triangles, len(blocks))
        kept = blocks[slots]
        self._points, self._slots, self._images = surfaces.points(mesh), slots[kept], images
        self.triangles = textures.read_all(triangles, "vertices", 3, np.int32)[kept]
        # By material slot: its cutout, and the UV coordinates of each triangle's corners.
        self._cutouts: dict[int, tuple[Cutout, Floats]] = {}
        for slot, cutout in surfaces.cutouts(obj).items():
            if layer := textures.uv_layer(mesh, cutout.uv.name):
                corners = textures.read_all(triangles, "loops", 3, np.int32)[kept]
                self._cutouts[slot] = cutout, textures.read_all(layer.uv, "vector", 2)[corners]

    @cached_property
    def bounds(self) -> Floats:
        return np.array([self._points.min(axis=0), self._points.max(axis=0)])

    @cached_property
    def _tree(self) -> BVHTree:
        return cast(BVHTree, BVHTree.FromPolygons(self._points.tolist(), self.triangles.tolist()))

    def is_hit(self, origin: Sequence[float], ray: Sequence[float]) -> bool:
        start, way, left = Vector(origin), Vector(ray).normalized(), math.hypot(*ray)
        for _ in range(MOST_HOLES):
            point, _, triangle, distance = self._tree.ray_cast(start, way, left)
            if point is None or triangle is None or distance is None:
                return False
            if not self._is_hole(triangle, point):
                break
            step = distance + 1e-5 * (left + point.length)  # This is just past the triangle.
            start, left = start + way * step, max(left - step, 0.0)
        return True

    def _is_hole(self, triangle: int, point: Vector) -> bool:
        if (slot := int(self._slots[triangle])) not in self._cutouts:
            return False
        cutout, uv = self._cutouts[slot]
        weights = poly_3d_calc(self._points[self.triangles[triangle]].tolist(), point)
        return cutout.is_hole(np.array(weights) @ uv[triangle], self._images)


@dataclass(frozen=True)
class _OpaqueMesh:
    """A mesh of which every face blocks. Blender indexes that much faster than Python can."""

    tree: BVHTree

    def is_hit(self, origin: Sequence[float], ray: Sequence[float]) -> bool:
        return self.tree.ray_cast(origin, ray, math.hypot(*ray))[0] is not None


class _Instances:
    """The instances of one object. Each mesh is indexed once, however often it is placed."""

    def __init__(self, found: Pieces[_Mesh], to_local: Floats) -> None:
        self._pieces, self._to_world = found, np.linalg.pinv(to_local)[:3]
        self._low, self._high = pieces.corners(found.boxes())
        middles = self._low + self._high
        cell = np.ptp(middles, axis=0).max() / np.sqrt(len(middles) / CLUSTER) + 1e-9
        order = np.lexsort((middles // cell).T)
        self._clusters = np.split(order, range(CLUSTER, len(order), CLUSTER))
        self._lows = np.array([self._low[each].min(axis=0) for each in self._clusters])
        self._highs = np.array([self._high[each].max(axis=0) for each in self._clusters])

    def is_hit(self, start: list[float], way: list[float], spared: Container[int]) -> bool:
        origin = self._to_world[:, :3] @ start + self._to_world[:, 3]
        ray, found = self._to_world[:, :3] @ way, self._pieces
        for cluster in np.flatnonzero(meets(origin, ray, self._lows, self._highs)[0]):
            near = self._clusters[cluster]
            for piece in near[meets(origin, ray, self._low[near], self._high[near])[0]]:
                if int(found.ids[piece]) in spared:
                    continue
                matrix = found.matrices[piece].astype(float)
                local = apply_matrix(matrix_inverse(matrix), np.array([origin - matrix[:, 3], ray]))
                if found.measures[found.kinds[piece]].is_hit(*local.tolist()):
                    return True
        return False


@dataclass(frozen=True)
class Shape:
    """All of a blocker that stops sight on one frame, in the blocker's own space."""

    mesh: _Mesh | _OpaqueMesh | None
    instances: _Instances | None

    def is_hit(self, origin: list[float], ray: list[float], spared: Container[int]) -> bool:
        """`spared` has the IDs of the pieces that are being looked at."""
        if self.mesh and self.mesh.is_hit(origin, ray):
            return True
        return bool(self.instances and self.instances.is_hit(origin, ray, spared))


def read(
    setup: SamplingSetup, wanted: Sequence[Blocker], frame: int, images: ImageCache
) -> list[Shape]:
    probes = (each.hidden for each in wanted if isinstance(each.hidden, BlockingProbe))
    whole = any(each.varies and each.dependencies.needs_scene for each in probes)
    with temp_scene(setup, whole=whole) as temp:
        requested = [temp.request_shape(each.place.obj) for each in wanted]
        temp.go_to(frame)
        shapes, measure = [], partial(_instanced_mesh, images=images)
        for blocker, sampled in zip(wanted, requested, strict=True):
            obj, mesh, instances = temp.evaluated(sampled), None, None
            if surfaces.shows_itself(blocker.place.obj):
                is_opaque = surfaces.blocking_slots(obj).all() and not surfaces.cutouts(obj)
                if obj.type == "MESH" and is_opaque:
                    mesh = _OpaqueMesh(cast(BVHTree, BVHTree.FromObject(sampled, temp.depsgraph)))
                else:
                    mesh = _mesh_of(obj, images)
            if blocker.bounds.with_instances and (found := temp.pieces(obj, measure)):
                instances = _Instances(found, np.array(obj.matrix_world.inverted_safe()))
            shapes.append(Shape(mesh, instances))
        return shapes


def _instanced_mesh(instance: DepsgraphObjectInstance, images: ImageCache) -> _Mesh | None:
    obj = pieces.mesh_object(instance)
    return _mesh_of(obj, images) if obj and not pieces.is_left_out(instance) else None


def _mesh_of(obj: Object, images: ImageCache) -> _Mesh | None:
    with surfaces.as_mesh(obj) as mesh:
        found = mesh and _Mesh(obj, mesh, images)
        return found if found and len(found.triangles) else None


def meets(origin: Floats, ray: Floats, low: Floats, high: Floats) -> tuple[Bools, Bools]:
    """Whether a line segment meets each box, and whether it starts outside that box."""
    walls = (np.array([low, high]) - origin) / (ray + 1e-30)
    enter, leave = walls.min(axis=0).max(axis=1), walls.max(axis=0).min(axis=1)
    return (enter <= leave + 1e-9) & (enter < 1) & (leave > 0), enter > 0
