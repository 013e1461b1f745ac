"""How much of an eyeball can be seen, on the meshes as Blender evaluates them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils.bvhtree import BVHTree

from ...engine.arrays import Bools, Ints
from .lid_edges import Socket
from .skeleton import Array, Skeleton, coordinates, cross, length, mesh_of, unit
from .skin import deformers, placement
from .trial import Pose, Trial

ROWS, COLUMNS = np.linspace(-0.97, 0.97, 56), np.linspace(-0.6, 0.6, 7)  # In the eyeball's radii.
HUGGING = 0.9  # A lid is within this many radii of the eyeball.
AROUND = 3.0  # Skin within this many radii is read.
FEWEST_RAYS = 12
MOST_VERTICES = 20_000  # Weights can be read only one vertex at a time.


class Surface:
    """The meshes round the eyes, as one list of points and triangles in armature space."""

    def __init__(
        self, skeleton: Skeleton, meshes: Sequence[Object], trial: Trial, sockets: Sequence[Socket]
    ) -> None:
        def is_near(mesh: Object) -> bool:
            matrix, _ = placement(skeleton.armature, mesh)
            points = coordinates(mesh_of(mesh).vertices) @ matrix[:3, :3].T + matrix[:3, 3]
            return any(_distances(points, e.centre).min() < e.reach for e in sockets)

        self.skeleton, self.trial = skeleton, trial
        near = [mesh for mesh in meshes if mesh_of(mesh).polygons and is_near(mesh)]
        self.copies = {mesh: trial.add_mesh(mesh) for mesh in near}
        # By the index of a point that is near an eye: its mesh, and the weight of each bone.
        self.owners: dict[int, tuple[Object, dict[int, float]]] = {}
        self.rest, self.triangles, self.parts = np.zeros((0, 3)), np.zeros((0, 3), int), np.zeros(0)
        if near:
            trial.run([{}], lambda graph: self._read_rest(graph, sockets))

    def _points(self, graph: Depsgraph) -> list[Array]:
        to_armature, found = self.trial.copy.evaluated_get(graph).matrix_world.inverted_safe(), []
        for copy in (each.evaluated_get(graph) for each in self.copies.values()):
            matrix = np.array(to_armature @ copy.matrix_world)
            found.append(coordinates(mesh_of(copy).vertices) @ matrix[:3, :3].T + matrix[:3, 3])
        return found

    def _read_rest(self, graph: Depsgraph, sockets: Sequence[Socket]) -> None:
        index, armature = self.skeleton.index, self.skeleton.armature
        for (mesh, copy), points in zip(self.copies.items(), self._points(graph), strict=True):
            data, first = mesh_of(copy.evaluated_get(graph)), len(self.rest)
            corners = np.empty((len(data.loop_triangles), 3), np.int32)
            materials = np.empty(len(corners), np.int32)
            data.loop_triangles.foreach_get("vertices", corners.ravel())
            data.loop_triangles.foreach_get("material_index", materials)
            self.rest = np.concatenate([self.rest, points])
            self.triangles = np.concatenate([self.triangles, corners + first])
            self.parts = np.concatenate([self.parts, first + materials / 1000])
            groups = mesh.vertex_groups if armature in deformers(mesh) else ()
            bones = {each.index: index[each.name] for each in groups if each.name in index}
            carried = {index[e]: 1.0 for e in [placement(armature, mesh)[1]] if e}
            away = np.min([_distances(points, e.centre) / e.reach for e in sockets], axis=0)
            for at in np.argsort(away)[: min((away < 1).sum(), MOST_VERTICES)].tolist():
                bound = data.vertices[at].groups if bones else ()
                weights = {bones[e.group]: e.weight for e in bound if e.group in bones and e.weight}
                self.owners[first + at] = mesh, weights or carried

    def posed(self, poses: Sequence[Pose]) -> list[Array]:
        found: list[Array] = []
        self.trial.run([*poses, {}], lambda e: found.append(np.concatenate(self._points(e))))
        return found[:-1]

    def with_keys(self, keys: Collection[tuple[Object, str]]) -> Array:
        """The points with these shape keys at 1."""
        own = [(self.copies[mesh], key) for mesh, key in keys if mesh in self.copies]
        blocks = [mesh_of(copy).shape_keys.key_blocks[key] for copy, key in own]
        for block in blocks:
            block.value = 1
        (found,) = self.posed([{}])
        for block in blocks:
            block.value = 0
        return found


@dataclass(frozen=True)
class EyeView:
    """Rays that leave the part of an eyeball which can be seen at rest."""

    surface: Surface
    side: int
    centre: Array
    radius: float
    out: Array
    ball: Ints
    skin: Ints  # (N, 3): the triangles that may hide it.
    starts: Array

    @classmethod
    def of(cls, surface: Surface, socket: Socket, ways: Sequence[Array], up: Array) -> Self | None:
        """It opens in the one of `ways` that shows most of it. None if it has no eyeball to see."""
        points, triangles = surface.rest, surface.triangles
        is_ball = _ball_by_bone(surface, socket)
        centre, is_ball = (
            (socket.centre, is_ball) if is_ball.any() else _round_part(surface, socket)
        )
        of_ball = is_ball[triangles].all(axis=1)
        if not of_ball.any():
            return None
        ball, tree = np.flatnonzero(is_ball), _tree(points, triangles[of_ball])
        middle = (points[ball].min(axis=0) + points[ball].max(axis=0)) / 2
        radius = float(np.ptp(points[ball], axis=0).max() / 2)
        nearest = _distances(points, middle)[triangles].min(axis=1)
        views = []
        for out in ways:
            grid = [middle + radius * (x * cross(up, out) + z * up) for x in COLUMNS for z in ROWS]
            hits = (
                tree.ray_cast((each + 2 * radius * out).tolist(), (-out).tolist())[0]
                for each in grid
            )
            starts = np.array([each[:] for each in hits if each]).reshape(-1, 3)
            outward = starts - centre
            outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-12
            seen, opaque = np.ones(len(starts), bool), ~of_ball
            for part in np.unique(surface.parts[opaque]):
                own = (surface.parts == part) & ~of_ball & (nearest < 2 * socket.reach)
                part_tree, ahead = _tree(points, triangles[own]), np.tile(out, (len(starts), 1))
                hidden = np.any([_hit(part_tree, starts, e, np.inf) for e in (outward, ahead)], 0)
                # What covers all of an open eye is a clear shell, such as a shadow or a lens.
                opaque = opaque & ~(own & hidden.all())
                seen &= ~hidden | (hidden.all() and len(ways) == 1)
            skin = triangles[opaque & (nearest < AROUND * radius)]
            views.append(cls(surface, socket.side, centre, radius, out, ball, skin, starts[seen]))
        best = max(views, key=lambda each: len(each.starts))
        return best if len(best.starts) >= FEWEST_RAYS and len(best.skin) else None

    def seen(self, points: Array) -> float:
        """The share that is still seen in a pose. Moving the eyeball does not count as hiding."""
        rest = self.surface.rest
        if np.abs(points[self.ball] - rest[self.ball]).max() > 0.3 * self.radius:
            return 1.0
        outward = (self.starts - self.centre) / _distances(self.starts, self.centre)[:, None]
        rays = np.concatenate([self.starts, self.starts + HUGGING * self.radius * outward])
        # A tree takes long to build, so it gets only what has moved and is near the rays.
        corners = points[self.skin]
        is_near = (corners.max(axis=1) > rays.min(axis=0)) & (
            corners.min(axis=1) < rays.max(axis=0)
        )
        has_moved = np.abs(corners - rest[self.skin]).max(axis=(1, 2)) > 0.01 * self.radius
        if not len(skin := self.skin[is_near.all(axis=1) & has_moved]):
            return 1.0
        return float(
            1 - _hit(_tree(points, skin), self.starts, outward, HUGGING * self.radius).mean()
        )

    def travel(self, points: Array) -> Array:
        """The longest way that any skin has gone, of that which lay or now lies on the eyeball."""
        before, after = self.surface.rest[self.near], points[self.near]
        away = np.minimum(_distances(before, self.middle), _distances(after, self.middle))
        ways = (after - before) * (away < (1 + HUGGING / 2) * self.radius)[:, None]
        return ways[np.linalg.norm(ways, axis=1).argmax()]

    @cached_property
    def middle(self) -> Array:
        points = self.surface.rest[self.ball]
        return (points.min(axis=0) + points.max(axis=0)) / 2

    @cached_property
    def near(self) -> Ints:
        return np.unique(self.skin)


def _ball_by_bone(surface: Surface, socket: Socket) -> Bools:
    is_bone, found = isinstance(socket.ball, int), np.zeros(len(surface.rest), bool)
    bones = set(surface.skeleton.branch(socket.ball)) if isinstance(socket.ball, int) else set()
    bones -= {*socket.uppers, *socket.lowers}
    for at, (mesh, weights) in surface.owners.items():
        own = sum(weight for bone, weight in weights.items() if bone in bones)
        is_object = socket.ball and not is_bone and socket.ball in (mesh, mesh.parent)
        found[at] = is_object or own > 0.8 * sum(weights.values())
    return found


def _round_part(surface: Surface, socket: Socket) -> tuple[Array, Bools]:
    """The centre and the points of the nearest loose part that is a ball, and is not a lid."""
    labels, lids = np.arange(len(surface.rest)), {*socket.uppers, *socket.lowers}
    near = surface.triangles[np.isin(surface.triangles, list(surface.owners)).all(axis=1)]
    while (np.ptp(labels[near], axis=1) > 0).any():
        np.minimum.at(labels, near, labels[near].min(axis=1, keepdims=True))
        labels = labels[labels]
    found = [(np.inf, socket.centre, -1)]
    for label in np.unique(labels[near]).tolist():
        own = np.flatnonzero(labels == label)
        if len(own) < 12 or any(not lids.isdisjoint(surface.owners[at][1]) for at in own.tolist()):
            continue
        points = (surface.rest[own] - socket.centre) / socket.reach
        terms = np.c_[2 * points, np.ones(len(own))], (points**2).sum(axis=1)
        centre = np.linalg.lstsq(*terms, rcond=None)[0][:3]
        radii = _distances(points, centre)
        if radii.std() < 0.08 * radii.mean() < 0.04 and length(centre) < 0.5:
            found.append((length(centre), socket.centre + centre * socket.reach, label))
    _, centre, label = min(found, key=lambda each: each[0])
    return centre, labels == label


def _tree(points: Array, triangles: Ints) -> BVHTree:
    used, corners = np.unique(triangles, return_inverse=True)
    return BVHTree.FromPolygons(points[used].tolist(), corners.reshape(-1, 3).tolist())  # pyright: ignore


def _hit(tree: BVHTree, starts: Array, ways: Array, reach: float) -> Bools:
    rays, reach = zip(starts.tolist(), ways.tolist(), strict=True), min(reach, 1e30)
    return np.array([tree.ray_cast(*ray, reach)[0] is not None for ray in rays], bool)


def _distances(points: Array, other: Array) -> Array:
    return np.linalg.norm(points - other, axis=1)


def ways_out(socket: Socket, axes: Array, is_upright: bool) -> list[Array]:
    """An animal's eye may open sideways."""
    yaws = np.radians([0] if is_upright else [0, 30, 60, 90]) * (1 - 2 * socket.side)
    return [unit(axes[1] * np.cos(yaw) + axes[0] * np.sin(yaw)) for yaw in yaws]
