"""Where the edges of the lids are on a mesh, and how far its shape keys move them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object, ShapeKey

from ...engine.arrays import Bools, Ints
from .skeleton import Array, coordinates, mesh_of
from .skin import placement

EDGE_VERTICES = 4  # This many vertices stand for the edge of a lid.
MOST_CACHED = 256


@dataclass(frozen=True)
class KeyEdges:
    """The edges of one eye's lids, as indices of vertices."""

    upper: Ints
    lower: Ints  # It is empty on a mesh that has no lower lid, such as lashes.
    gap: float  # The height that a blink closes.
    amount: float  # The value at which the blink keys together have closed the gap.


_edges_by_checksum: dict[tuple[int, ...], KeyEdges | None] = {}


class KeyedMesh:
    """A mesh's shape keys. Coordinates are left, forward and up from `origin`, on the midline."""

    def __init__(self, armature: Object, mesh: Object, origin: Array, face: Array) -> None:
        self.mesh, self._data = mesh, mesh_of(mesh)
        self.blocks = self._data.shape_keys.key_blocks
        matrix, _ = placement(armature, mesh)
        self._turn, self._shift = (face @ matrix[:3, :3]).T, face @ (matrix[:3, 3] - origin)
        self._shifts: dict[str, Array] = {}

    @cached_property
    def _basis(self) -> Array:
        return coordinates(self.blocks[0].points)

    @cached_property
    def points(self) -> Array:
        return self._basis @ self._turn + self._shift

    def shifts(self, key: str) -> Array:
        if key not in self._shifts:
            block = self.blocks[key]
            is_on_basis = block.relative_key == self.blocks[0]
            below = self._basis if is_on_basis else coordinates(block.relative_key.points)
            found = (coordinates(block.points) - below) @ self._turn
            if block.vertex_group:
                moved = np.flatnonzero(found.any(axis=1))
                found[moved] *= self._weights(block, moved)
            self._shifts[key] = found
        return self._shifts[key]

    def shift_of(self, key: str, vertices: Ints) -> Array:
        """The mean shift of a few vertices. It is quicker than `shifts`, which reads them all."""
        if not len(vertices):
            return np.zeros(3)
        block = self.blocks[key]
        own, below = block.points, block.relative_key.points
        found = np.array([(own[i].co - below[i].co)[:] for i in vertices.tolist()])
        return (found * self._weights(block, vertices)).mean(axis=0) @ self._turn

    def _weights(self, block: ShapeKey, vertices: Ints) -> Array | float:
        if not (group := self.mesh.vertex_groups.get(block.vertex_group)):
            return 1.0
        index, every = group.index, self._data.vertices
        bound = (every[i].groups for i in vertices.tolist())
        return np.array([sum(g.weight for g in e if g.group == index) for e in bound])[:, None]

    def closing(self, key: str, edges: KeyEdges) -> float:
        """How much of the gap a key closes at a value of 1."""
        rise = self.shift_of(key, edges.lower)[2] - self.shift_of(key, edges.upper)[2]
        return float(rise / edges.gap)

    def sides(self, key: str) -> tuple[int, ...]:
        """The eyes that a key moves: 0 for the left."""
        heights = np.abs(self.shifts(key)[:, 2])
        moved = self.points[heights > 0.5 * heights.max(initial=0), 0]
        shares = [(moved * sign > 0).mean() if len(moved) else 1 for sign in (1, -1)]
        return tuple(side for side in (0, 1) if shares[side] > 0.2) or (0, 1)

    def edges(self, keys: Sequence[str], side: int) -> KeyEdges | None:
        """The edges that these blink keys move. The search is slow, so it is cached by shape."""
        arrays = (self.points, *map(self.shifts, keys))
        checksum = (side, len(self._data.edges), *(zlib.crc32(each.tobytes()) for each in arrays))
        if checksum not in _edges_by_checksum:
            if len(_edges_by_checksum) > MOST_CACHED:
                _edges_by_checksum.clear()
            _edges_by_checksum[checksum] = self._edges(keys, side)
        return _edges_by_checksum[checksum]

    def _edges(self, keys: Sequence[str], side: int) -> KeyEdges | None:
        own = [key for key in keys if side in self.sides(key)]
        if not own:
            return None
        falls = -np.sum([self.shifts(key)[:, 2] for key in own], axis=0)
        falls *= self.points[:, 0] * (1 - 2 * side) >= 0
        if falls.max(initial=0) <= 1e-4 * np.ptp(self.points):
            return None
        upper = _most(falls)
        fall, start = falls[upper].mean(), self.points[upper].mean(axis=0)
        landing = start + sum(self.shifts(key)[upper].mean(axis=0) for key in own)
        for key in keys:
            if (rises := self.lower_lid_rises(key, upper, landing, fall)).any():
                # A lid is thick, so its edge need not be the part that moves most.
                edge = self._leading(falls, start, -1)
                lower = self._leading(rises, start, 1)
                gap = float(self.points[edge, 2].mean() - self.points[lower, 2].mean())
                if gap > 0.3 * fall:
                    travel = falls[edge].mean() + rises[lower].mean()
                    return KeyEdges(edge, lower, gap, min(float(gap / travel), 1.0))
        lower = self._joined(upper, landing, falls < 0.15 * fall, fall)
        return KeyEdges(upper, lower, float(fall - (falls[lower].mean() if len(lower) else 0)), 1.0)

    def lower_lid_rises(self, key: str, upper: Ints, landing: Array, fall: float) -> Array:
        """How far a key lifts each vertex near where the upper lid lands; zero for other keys."""
        heights = self.shifts(key)[:, 2]
        rises = heights * (np.linalg.norm(self.points - landing, axis=1) < 0.8 * fall)
        rises *= self.points[:, 0] * landing[0] >= 0
        lifts = rises.max() > max(0.1 * fall, -rises.min())
        return rises * (lifts and np.abs(heights[upper]).max() < 0.1 * fall)

    def _leading(self, travels: Array, middle: Array, way: int) -> Ints:
        """Of the vertices that travel far, the one in the lead near the middle of the eye."""
        strong = np.flatnonzero(travels > 0.7 * travels.max())
        aside = np.abs(self.points[strong, 0] - middle[0])
        return strong[(way * self.points[strong, 2] - 0.5 * aside).argmax(keepdims=True)]

    def _joined(self, upper: Ints, landing: Array, is_still: Bools, fall: float) -> Ints:
        """The still vertices that the upper lid lands on. The eyeball has no edges to it."""
        distances = np.linalg.norm(self.points - landing, axis=1)
        pairs = np.empty((len(self._data.edges), 2), np.int32)
        self._data.edges.foreach_get("vertices", pairs.ravel())
        pairs = pairs[(distances[pairs] < 4 * fall).all(axis=1)]
        reached = np.zeros(len(distances), bool)
        reached[upper] = True
        while len(new := pairs[reached[pairs].sum(axis=1) == 1]):
            reached[new] = True
        near = np.flatnonzero(reached & is_still & (distances < 0.6 * fall))
        near = near[distances[near] < distances[near].min(initial=fall) + 0.2 * fall]
        return near[np.argsort(distances[near], kind="stable")[:EDGE_VERTICES]]

    def edges_at(self, upper: Array, lower: Array) -> KeyEdges | None:
        """The edges at these two places, if the mesh has vertices there."""
        gap, found = float(upper[2] - lower[2]), []
        for place in (upper, lower):
            distances = np.linalg.norm(self.points - place, axis=1)
            nearest = np.argsort(distances, kind="stable")[:1]
            found.append(nearest[distances[nearest] < 0.3 * gap])
        return KeyEdges(found[0], found[1], gap, 1.0) if len(found[0]) else None


def _most(values: Array) -> Ints:
    top = np.argsort(-values, kind="stable")[:EDGE_VERTICES]
    return top[values[top] > 0.9 * values[top[0]]]
