"""Where the lids of an eye are at rest: from the skin, or else from the deforming bones."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from bpy.types import FCurve, Object

from ...engine.arrays import Bools
from . import names
from .skeleton import Array, Skeleton, coordinates, cross, length, mesh_of, unit
from .skin import deformers, placement

GAPS = np.radians((8, 120))  # An open eye has an angle between its lids in this range.
SAME_COLUMN = np.radians(8)  # Points within this much yaw of each other are one above the other.
INDIRECT = {"LATTICE", "HOOK", "MESH_DEFORM", "SURFACE_DEFORM"}  # These deform without weights.
MOST_VERTICES = 600  # Weights can be read only one vertex at a time.


@dataclass(frozen=True)
class Spot:
    """A point of a lid, in armature space."""

    point: Array
    weights: dict[int, float]  # The weight of each bone that moves it.
    by_keys: dict[FCurve, Array] = field(default_factory=dict)  # Its shift by each driven key.


@dataclass(frozen=True)
class Edges:
    """The middle of each lid's edge, around the eye's centre. `out` is the way that it opens."""

    centre: Array
    out: Array
    up: Array
    upper: Spot
    lower: Spot
    uppers: Sequence[int] = ()  # The deforming bones of the upper lid.
    beside: Sequence[tuple[Spot, Spot]] = ()  # Other points of the upper lid, and where they land.
    lower_share: float = 0.0  # How much of the gap the lower lid has to close.

    def pitch(self, points: Array) -> Array:
        return np.arctan2((points - self.centre) @ self.up, (points - self.centre) @ self.out)

    @property
    def gap(self) -> float:
        return float(self.pitch(self.upper.point) - self.pitch(self.lower.point))


@dataclass(frozen=True)
class Socket:
    """An eye, and the bones that are named as its lids."""

    side: int
    centre: Array
    reach: float  # No lid is further from the centre.
    ball: int | Object | None
    uppers: Sequence[int]
    lowers: list[int]


class Face:
    """Finds lids on a character's meshes. `axes` are the face's left, forward and up."""

    def __init__(
        self, skeleton: Skeleton, meshes: Sequence[Object], skull: int, axes: Array, upright: bool
    ) -> None:
        self.skeleton, self.meshes, self.skull, self.axes = skeleton, meshes, skull, axes
        self._yaws = np.radians([0] if upright else [0, 30, 60, 90])

    @cached_property
    def _skins(self) -> list[tuple[Object, Array, dict[int, int], int]]:
        """Each mesh, with its points, its groups' bones, and the bone that carries it."""
        found, index, armature = [], self.skeleton.index, self.skeleton.armature
        for mesh in self.meshes:
            matrix, carrier = placement(armature, mesh)
            points = coordinates(mesh_of(mesh).vertices) @ matrix[:3, :3].T + matrix[:3, 3]
            is_skinned = armature in deformers(mesh)
            groups = {
                group.index: index[group.name]
                for group in (mesh.vertex_groups if is_skinned else ())
                if group.name in index and self.skeleton.bones[index[group.name]].use_deform
            }
            found.append((mesh, points, groups, index.get(carrier, -1)))
        return found

    def edges(self, socket: Socket) -> Edges | None:
        """An eye's edges. An animal's may open sideways, so the widest direction is used."""
        left, forward, _ = self.axes
        found = []
        for yaw in self._yaws:
            out = forward * np.cos(yaw) + left * np.sin(yaw) * (1 - 2 * socket.side)
            for width in (0.12, 0.35):
                ball, skin = self._column(socket, out, width)
                if edges := self._on_skin(socket, out, ball, skin):
                    found.append(edges)
                    break
        on_skin = max(found, key=lambda each: each.gap, default=None)
        # A bendy bone carries its skin along a curve, which its matrix does not show.
        if on_skin and all(self.skeleton.bones[i].bbone_segments == 1 for i in on_skin.uppers):
            return on_skin
        return self._on_bones(socket) or on_skin

    def moves_skin(self, socket: Socket) -> bool:
        """False if there is a skinned face round this eye, and its upper lid has no part in it."""
        if any(each.type in INDIRECT for mesh in self.meshes for each in mesh.modifiers):
            return True
        for width in (0.12, 1.0):  # The narrow column is quick, and is usually enough.
            skin = self._column(socket, self.axes[1], width)[1]
            if any(_weight(spot, socket.uppers) for spot in skin):
                return True
        return not skin

    def _column(self, socket: Socket, out: Array, width: float) -> tuple[list[Spot], list[Spot]]:
        """The vertices in an upright band across the eye: the eyeball's, and the others."""
        up, ball, skin = self.axes[2], [], []
        of_ball = set(self.skeleton.branch(socket.ball)) if isinstance(socket.ball, int) else set()
        of_ball -= {*socket.uppers, *socket.lowers}
        for mesh, points, groups, carrier in self._skins:
            offsets = points - socket.centre
            squares = np.einsum("ij,ij->i", offsets, offsets)
            near = np.flatnonzero(squares < socket.reach**2)
            offsets, distances = offsets[near], np.sqrt(squares[near])
            inside = np.abs(offsets @ cross(out, up)) <= width * distances
            inside &= offsets @ out > 0.2 * distances
            vertices = mesh_of(mesh).vertices
            for at in near[inside][np.argsort(distances[inside])[:MOST_VERTICES]].tolist():
                bound = vertices[at].groups if groups else ()
                shares = {groups[g.group]: g.weight for g in bound if g.group in groups}
                shares = {i: w for i, w in shares.items() if w > 0.01} or {carrier: 1.0}
                total = sum(shares.values())
                spot = Spot(points[at], {i: w / total for i, w in shares.items()})
                if mesh == socket.ball or _weight(spot, of_ball) > 0.5:
                    ball.append(spot)
                elif -1 not in shares:
                    skin.append(spot)
        return ball, skin

    def _on_skin(
        self, socket: Socket, out: Array, ball: list[Spot], skin: list[Spot]
    ) -> Edges | None:
        if not skin:
            return None
        offsets = np.array([spot.point for spot in skin]) - socket.centre
        radii = np.linalg.norm(offsets, axis=1)
        pitches = np.arctan2(offsets @ self.axes[2], offsets @ out)
        bones = socket.uppers
        if ball and not any(_weight(spot, bones) for spot in skin):
            radius = max(length(spot.point - socket.centre) for spot in ball)
            bones = self._over_ball(socket, skin, radii < 1.5 * radius, pitches, radius)
        on_upper = np.array([_weight(spot, bones) for spot in skin])
        if on_upper.max() < 0.3:
            return None
        strong = on_upper > 0.7 * on_upper.max()
        strong &= radii < 1.3 * radii[strong].min()  # This leaves out the tips of lashes.
        upper = int(np.where(strong, pitches, np.inf).argmin())
        below = (on_upper < 0.2) & (pitches < pitches[upper] - GAPS[0])
        below &= np.abs(radii / radii[upper] - 1) < 0.3
        on_lower = np.array([_weight(spot, socket.lowers) for spot in skin]) * below
        if on_lower.max() > 0.3:
            below &= on_lower > 0.5 * on_lower.max()
        else:
            # An eyeball that no bone turns cannot be told from a lower lid.
            below &= (pitches < 0) & bool(ball)
        if not below.any():
            return None
        lower = int(np.where(below, pitches, -np.inf).argmax())
        # The edge is the vertex that meets the lower lid first, which need not be the lowest.
        travels = (pitches - pitches[lower]) / on_upper.clip(0.01)
        upper = int(np.where(strong, travels, np.inf).argmin())
        edges = Edges(socket.centre, out, self.axes[2], skin[upper], skin[lower], bones)
        return edges if edges.gap < GAPS[1] else None

    def _over_ball(
        self, socket: Socket, skin: list[Spot], is_near: Bools, pitches: Array, radius: float
    ) -> list[int]:
        """Find an upper lid by shape: a bone with skin above the eye's centre and none below."""
        lowest: dict[int, float] = {}
        for at in np.flatnonzero(is_near).tolist():
            for bone in (i for i, weight in skin[at].weights.items() if weight > 0.5):
                lowest[bone] = min(lowest.get(bone, np.inf), float(pitches[at]))
        found = [
            bone
            for bone, pitch in lowest.items()
            if 0 < pitch < np.radians(50)
            and bone != self.skull
            and length(self.skeleton.joints[bone] - socket.centre) < 2 * radius
        ]
        return sorted(found, key=lowest.__getitem__)[:1]

    def _on_bones(self, socket: Socket) -> Edges | None:
        uppers, lowers = (self._ends(socket, each) for each in (socket.uppers, socket.lowers))
        if not (uppers and lowers):
            return None
        left, forward, up = self.axes

        def yaw(spot: Spot) -> float:
            offset = spot.point - socket.centre
            return float(np.arctan2(offset @ left, offset @ forward))

        def edge(spots: list[Spot], at: float, sign: int) -> Spot:
            """The point nearest to the opening at this yaw, as a lid may have bones in tiers."""
            limit = min(abs(yaw(each) - at) for each in spots) + SAME_COLUMN
            column = (each for each in spots if abs(yaw(each) - at) < limit)
            return min(column, key=lambda each: sign * unit(each.point - socket.centre) @ up)

        upper = edge(uppers, float(np.median([yaw(each) for each in uppers])), 1)
        lower = edge(lowers, yaw(upper), -1)
        out = forward * np.cos(yaw(upper)) + left * np.sin(yaw(upper))
        rim = (each for each in uppers if each is edge(uppers, yaw(each), 1) and each is not upper)
        beside = [(each, edge(lowers, yaw(each), -1)) for each in rim]
        # A corner of the eye has no lower lid under it.
        beside = [(a, b) for a, b in beside if abs(yaw(a) - yaw(b)) < 2 * SAME_COLUMN]
        edges = Edges(socket.centre, out, up, upper, lower, socket.uppers, beside)
        return edges if GAPS[0] < edges.gap < GAPS[1] else None

    def _ends(self, socket: Socket, bones: Sequence[int]) -> list[Spot]:
        """The joints and tails that lie on the lid. Tails may be made up, so must fit the eye."""
        joints, tails = [], []
        for i in bones:
            joint, tail = self.skeleton.joints[i], np.array(self.skeleton.bones[i].tail_local)
            near, far = length(joint - socket.centre), length(tail - socket.centre)
            is_hinge = near < min(0.4 * far, 0.08 * socket.reach)
            joints += [] if is_hinge else [Spot(joint, {i: 1.0})]
            fits = abs(unit(tail - socket.centre) @ self.axes[2]) < 0.9 and far < socket.reach
            tails += [Spot(tail, {i: 1.0})] if fits and (is_hinge or far < 1.5 * near) else []
        found: list[Spot] = []
        for spot in joints + tails:
            if all(length(spot.point - each.point) > 1e-3 * socket.reach for each in found):
                found.append(spot)
        return found

    def sockets(self, eyes: Sequence[tuple[int | Object, Array] | None]) -> list[Socket]:
        """`eyes` are the left and the right ball, each with its centre."""
        skeleton, (left, _, up) = self.skeleton, self.axes
        named = [
            i
            for i, name in enumerate(skeleton.names)
            if names.is_lid(name) and skeleton.bones[i].use_deform
        ]
        joint, found = skeleton.joints[self.skull], []
        for side, eye in enumerate(eyes):
            own = [i for i in named if (skeleton.joints[i] - joint) @ left * (1 - 2 * side) > 0]
            is_central = eye and abs((eye[1] - joint) @ left) < 0.1 * length(eye[1] - joint)
            own = named if is_central and not all(eyes) else own
            if not (eye or (own and not any(eyes))):
                continue
            ball, centre = eye or (None, skeleton.joints[own].mean(axis=0))
            reach = max(2 * abs((centre - joint) @ left), 0.5 * length(centre - joint))
            own = [i for i in own if length(skeleton.joints[i] - centre) < reach]
            lowers = [i for i in own if self._is_lower(i, centre, up)]
            uppers = [i for i in own if i not in lowers]
            found.append(Socket(side, centre, reach, ball, uppers, lowers))
        return found

    def _is_lower(self, bone: int, centre: Array, up: Array) -> bool:
        stem = self.skeleton.stems[bone]
        if names.LOWER.search(stem) or names.UPPER.search(stem):
            return bool(names.LOWER.search(stem))
        middle = (self.skeleton.joints[bone] + np.array(self.skeleton.bones[bone].tail_local)) / 2
        return bool(unit(middle - centre) @ up < -0.15)


def _weight(spot: Spot, bones: Container[int]) -> float:
    return sum(weight for bone, weight in spot.weights.items() if bone in bones)
