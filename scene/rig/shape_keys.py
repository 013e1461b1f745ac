"""Finding the shape keys that blink and look: by name, or else by what they move."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from typing import cast

import numpy as np
from bpy.types import Object

from ...engine.arrays import Bools
from . import names
from .key_drivers import keys_read, users_driver
from .key_edges import KeyedMesh
from .model import Morph, Motion, Side
from .skeleton import Array, coordinates, mesh_of
from .skin import placement

# Patterns for the end of a name, in lower case and without separators. On each mesh the first
# pattern that gives a whole set wins. <side> is the eye's side and <way> the way that it turns.
BLINKS = (
    "eyeblink<side>",  # ARKit, Character Creator
    "eyes?<side>blink",
    "eyes?closed?<side>",  # VRoid, Daz
    "blink(ing)?<side>",  # VRM
    "<side>((eyes?)?blink|(eyes?|lids?|^)closed)",
    "(まばたき|瞬き)<side>",  # MMD
    "closed?eyes?<side>",
    "eye<side>closure",  # MakeHuman
)
LOOKS = (
    "eyes?look<way><side>",  # ARKit
    "eye<side>look<way>",  # Character Creator
    "look<way><side>",  # VRM
    "eyes?<side>(turn)?<way>",
)
SLIGHT = 0.02  # A blink moves a lid by more than this share of its distance from the head's joint.
LEVEL = re.compile(r"_(hd_?)?div\d+$", re.IGNORECASE)
SIDES: dict[str, Side] = {"": "BOTH", "l": "LEFT", "left": "LEFT", "r": "RIGHT", "right": "RIGHT"}


def find_morphs(
    armature: Object, meshes: Sequence[Object], joint: Array, face: Array, looks: bool
) -> tuple[Morph, ...]:
    keyed = {mesh: keys for mesh in meshes if (keys := key_names(mesh))}
    morphs = []
    for mesh, keys in keyed.items():
        shapes = KeyedMesh(armature, mesh, joint, face)
        found = named(keys, BLINKS) + (named(keys, LOOKS) if looks else [])
        tried = ((key, _judged(shapes, key, motion)) for key, motion, _ in found)
        morphs += [Morph(mesh.name, key, cast(Motion, motion)) for key, motion in tried if motion]
    if not any(each.motion == "BLINK" for each in morphs):
        for mesh in (each for each in keyed if any(map(names.is_lid, keyed[each]))):
            found = _lid_keys(KeyedMesh(armature, mesh, joint, face))
            morphs += [Morph(mesh.name, key, "BLINK") for key in found]
    if not morphs:
        for mesh in keyed:
            moves = _moves(armature, mesh, joint, face)
            found = _blinks(moves) + (_looks(moves) if looks else [])
            morphs += [Morph(mesh.name, key, motion) for key, motion, _ in found]
    return tuple(dict.fromkeys(_at_source(each, meshes) for each in morphs))


def _at_source(morph: Morph, meshes: Sequence[Object]) -> Morph:
    """The one shape key that drives this one, if there is such a key and nothing drives that."""
    mesh = next(each for each in meshes if each.name == morph.mesh)
    curve = users_driver(mesh, morph.key)
    owners: dict[object, Object] = {mesh_of(each).shape_keys: each for each in meshes}
    read = [(owners.get(e.id_data), e.name) for _, e in keys_read(curve)] if curve else []
    if len(read) == 1 and (source := read[0][0]) and not users_driver(source, read[0][1]):
        return Morph(source.name, read[0][1], morph.motion)
    return morph


def key_names(mesh: Object) -> tuple[str, ...]:
    """None for a mesh with no vertices, whose keys Blender cannot read."""
    keys = mesh_of(mesh).shape_keys
    return tuple(keys.key_blocks.keys()[1:]) if keys and mesh_of(mesh).vertices else ()


def _judged(mesh: KeyedMesh, key: str, motion: Motion) -> Motion | None:
    """What a key with such a name really does. One that is empty may drive something else."""
    sizes = np.linalg.norm(shifts := mesh.shifts(key), axis=1)
    if not sizes.any():
        return motion
    moved = np.flatnonzero(sizes > 0.3 * sizes.max())
    if motion == "BLINK":
        reach = np.linalg.norm(mesh.points[moved], axis=1).mean()
        return motion if sizes.max() > SLIGHT * reach else None
    # The back of an eyeball goes the other way.
    front = moved[mesh.points[moved, 1] >= np.median(mesh.points[moved, 1])]
    left, _, up = shifts[front].mean(axis=0)
    if motion in {"UP", "DOWN"}:
        return motion if abs(up) >= abs(left) else None
    return ("LEFT" if left > 0 else "RIGHT") if abs(left) > abs(up) else None


def named_blinks(keys: tuple[str, ...]) -> list[str]:
    return [key for key, _, _ in named(keys, BLINKS)]


def _lid_keys(mesh: KeyedMesh) -> list[str]:
    """Of the keys named after lids, those that lower each upper lid and raise each lower one."""
    found, keys = [], [key for key in mesh.blocks.keys()[1:] if names.is_lid(key)]
    for side in (0, 1):
        is_own = mesh.points[:, 0] * (1 - 2 * side) > 0
        heights = {key: mesh.shifts(key)[:, 2] * is_own for key in keys}
        upper = min(keys, key=lambda key: heights[key].min())
        fall = -heights[upper].min()
        if fall <= heights[upper].max():
            continue
        found.append(upper)
        edge = heights[upper].argmin(keepdims=True)
        landing = (mesh.points + mesh.shifts(upper))[edge[0]]
        rises = {key: mesh.lower_lid_rises(key, edge, landing, fall).max() for key in keys}
        # The lower lid's key must match the upper's: for the same eye, and driven if that is.
        kinds = {key: (not users_driver(mesh.mesh, key), names.side(key)) for key in keys}
        lowers = [key for key in keys if rises[key] > 0 and kinds[key][0] == kinds[upper][0]]
        found += sorted(lowers, key=lambda key: (kinds[key] != kinds[upper], -rises[key]))[:1]
    return list(dict.fromkeys(found))


Found = tuple[str, Motion, Side]


@lru_cache(maxsize=256)
def named(keys: tuple[str, ...], patterns: tuple[str, ...]) -> list[Found]:
    # Daz marks a key's level of subdivision. Where there are both, such a key is the corrective.
    keys = tuple(sorted(keys, key=lambda key: bool(LEVEL.search(key))))
    stems = ["".join(names.words(LEVEL.sub("", key))) for key in keys]
    for template in patterns:
        text = template.replace("<side>", "(?P<side>left|right|l|r|)")
        pattern = re.compile(text.replace("<way>", "(?P<way>up|down|left|right|in|out|l|r)") + "$")
        found: dict[tuple[Motion, Side], str] = {}
        for key, stem in zip(keys, stems, strict=True):
            if match := pattern.search(stem):
                side = SIDES[match["side"]]
                if side == "BOTH":  # Its side may come first, and a look's last word is its way.
                    words = names.words(LEVEL.sub("", key))[: -1 if "<way>" in template else None]
                    side = ("BOTH", "LEFT", "RIGHT")[names.side(" ".join(words))]
                found.setdefault((_motion(match.groupdict().get("way"), side), side), key)
        paired = {"LEFT", "RIGHT"} <= {side for _, side in found}
        whole: list[Found] = [
            (k, *role) for role, k in found.items() if (role[1] != "BOTH") == paired
        ]
        if whole:
            return sorted(whole, key=lambda each: each[1:])
    return []


def _motion(way: str | None, side: Side) -> Motion:
    if way in ("in", "out"):
        return "LEFT" if (way == "out") == (side == "LEFT") else "RIGHT"
    return cast(Motion, SIDES.get(way, way.upper()) if way else "BLINK")


@dataclass(frozen=True)
class Move:
    """What a key does. Coordinates are left, forward and up from the head's joint."""

    key: str
    moved: Bools
    points: Array  # The places of the moved vertices.
    shifts: Array  # The shifts of all vertices.

    def slide(self, vertices: Bools, axis: int) -> float:
        """How far these vertices go together along an axis; 0 if they do anything else."""
        shifts = self.shifts[vertices]
        mean = shifts.mean(0)
        together = shifts[:, axis].std() < 0.4 * abs(mean[axis])
        return mean[axis] if together and abs(mean[2 - axis]) < 0.3 * abs(mean[axis]) else 0.0


def _moves(armature: Object, mesh: Object, joint: Array, face: Array) -> list[Move]:
    """The keys that move only the front of the head, and keep clear of its midline."""
    basis, *keys = mesh_of(mesh).shape_keys.key_blocks
    matrix, _ = placement(armature, mesh)
    turn = (face @ matrix[:3, :3]).T
    rest = coordinates(basis.data)
    points = rest @ turn + face @ (matrix[:3, 3] - joint)
    moves = []
    for key in keys:
        shifts = (coordinates(key.data) - rest) @ turn
        squares = np.einsum("ij,ij->i", shifts, shifts)
        moved = squares > 0.04 * squares.max(initial=0)
        own = points[moved]
        if len(own) >= 4 and own[:, 1:].min() > 0:
            sideways = np.abs(own[:, 0])
            if sideways.min() > 0.12 * sideways.max():
                moves.append(Move(key.name, moved, own, shifts))
    return moves


def _blinks(moves: list[Move]) -> list[Found]:
    """A mirrored pair of keys, each of which squeezes a patch shut, mostly from above."""

    def closure(move: Move) -> float:
        heights = move.points[:, 2] - move.points[:, 2].mean()
        shifts = move.shifts[move.moved]
        if shifts[:, 2].mean() > -2 * abs(shifts[:, 0].mean()) or not heights.any():
            return 0.0
        return -(heights @ shifts[:, 2]) / (heights @ heights)

    def mirrored(left: Move, right: Move) -> bool:
        gap = np.abs(left.points.mean(0) - right.points.mean(0) * (-1, 1, 1)).max()
        return gap < 0.2 * left.points[:, 0].mean()

    closing = [move for move in moves if closure(move) > 0.3]
    pairs = [
        (left, right)
        for left, right in permutations(closing, 2)
        if left.points[:, 0].min() > 0 > right.points[:, 0].max() and mirrored(left, right)
    ]
    if not pairs:
        return []
    left, right = max(pairs, key=lambda pair: closure(pair[0]) + closure(pair[1]))
    return [(left.key, "BLINK", "LEFT"), (right.key, "BLINK", "RIGHT")]


def _looks(moves: list[Move]) -> list[Found]:
    """Four keys that slide the same two patches up, down, left and right."""
    ways: tuple[tuple[Motion, int, int], ...]
    ways = (("UP", 2, 1), ("DOWN", 2, -1), ("LEFT", 0, 1), ("RIGHT", 0, -1))
    for first in moves:
        if first.points[:, 0].min() < 0 < first.points[:, 0].max() and first.slide(first.moved, 0):
            found: list[Found] = []
            for motion, axis, sign in ways:
                fits = [move for move in moves if move.slide(first.moved, axis) * sign > 0]
                if fits:
                    found.append((min(fits, key=lambda move: len(move.points)).key, motion, "BOTH"))
            if len(found) == len(ways):
                return found
    return []
