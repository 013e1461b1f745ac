"""How far the animator's own shape keys shut the eyes, so that a blink only closes what is left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from bpy.types import Key, Mesh, Object
from mathutils import Vector

from .... import compat
from ....engine.arrays import Floats
from ...rig import names
from ...rig.key_drivers import OWN_EXPRESSION, keys_read, users_driver
from ...rig.key_edges import KeyEdges, KeyedMesh
from ...rig.lid_model import Lid
from ...rig.model import Anatomy
from ...rig.shape_keys import key_names
from ..index import SceneIndex
from ..materials.textures import read_all
from ..sampling.probes import AnimatedValue, PropertyProbe
from .shape_keys import ShapeKey, block_of, keys_of

_SIDES = {1: (0,), -1: (1,), 0: (0, 1)}
SLIGHT = 0.02  # A key that closes less than this share of the open eye is ignored.


@dataclass(frozen=True)
class Closer:
    """A shape key of the animator's that moves the lids of an eye."""

    side: int
    value: AnimatedValue
    closing: float  # The share of the open eye that it closes at a value of 1.


@dataclass(frozen=True)
class Closing:
    closers: tuple[Closer, ...] = ()
    shares: tuple[float, ...] = (1.0, 1.0)  # For each eye: what blink keys leave to lid bones.


def measure(
    armature: Object, body: Anatomy, keys: tuple[ShapeKey, ...], scene_index: SceneIndex
) -> tuple[Closing, tuple[ShapeKey, ...]]:
    """The closing, and `keys` with their sides and amounts. Meshes are read only if needed."""
    blinks = [key for key in keys if key.motion == "BLINK"]
    every = scene_index.meshes_of_armature.get(armature, ()) if blinks or body.lids else ()
    meshes = [each for each in every if key_names(each) and keys_of(each).use_relative]
    active = {mesh: dict(active_keys(mesh, keys, scene_index)) for mesh in meshes}
    # Two keys for one eye of a mesh may be its upper and its lower lid.
    has_pairs = len(blinks) > len({(key.uid, names.side(key.name)) for key in blinks})
    is_boned = any(lid.controls for lid in body.lids)
    is_unsided = body.lids and not all(names.side(key.name) for key in blinks)
    if not (has_pairs or any(active.values()) or (blinks and is_boned) or is_unsided) or not meshes:
        return Closing(), tuple(replace(key, sides=_SIDES[names.side(key.name)]) for key in keys)

    head = armature.pose.bones[body.head].bone.matrix_local
    forward, up = (np.array(head.to_3x3() @ Vector(each)) for each in (body.forward, body.up))
    origin = np.array(head @ Vector(body.eye_point))
    face = np.array([np.cross(up, forward), forward, up])
    # Try the face itself before its lashes and brows, which have fewer keys and vertices.
    meshes.sort(key=lambda e: (-len(keys_of(e).key_blocks), -len(cast(Mesh, e.data).vertices)))
    keyed = {mesh: KeyedMesh(armature, mesh, origin, face) for mesh in meshes}
    own = {mesh: [key.name for key in blinks if key.mesh == mesh] for mesh in meshes}
    closers, shares, amounts = [], [1.0, 1.0], [1.0, 1.0]
    for side in (0, 1):
        lid = next((each for each in body.lids if each.side == side), None)
        places: list[Floats] = (
            [face @ (each - origin) for each in _places(armature, lid)] if lid else []
        )
        by_keys = ((mesh, keyed[mesh].edges(own[mesh], side)) for mesh in meshes if own[mesh])
        at_lid = ((mesh, keyed[mesh].edges_at(*places)) for mesh in meshes if places)
        is_boned = lid and lid.controls
        options = (at_lid, by_keys) if is_boned else (by_keys, at_lid)
        mesh, edges = next((e for each in options for e in each if e[1]), (None, None))
        if not (mesh and edges):
            continue
        amounts[side] = edges.amount
        if is_boned and edges.amount == 1 and len(edges.lower):
            shares[side] = _left_by(keyed[mesh], own[mesh], edges)
        for name, value in active[mesh].items():
            if abs(closing := keyed[mesh].closing(name, edges)) > SLIGHT:
                closers.append(Closer(side, value, closing))

    def measured(key: ShapeKey) -> ShapeKey:
        if key.motion != "BLINK" or key.mesh not in keyed:
            return key
        sides = keyed[key.mesh].sides(key.name)
        return replace(key, sides=sides, amount=min(amounts[side] for side in sides))

    return Closing(tuple(closers), tuple(shares)), tuple(map(measured, keys))


def _left_by(mesh: KeyedMesh, keys: Sequence[str], edges: KeyEdges) -> float:
    """The share of the eye that these keys leave for the lid bones to close."""
    left = 1 - sum(mesh.closing(key, edges) for key in keys)
    return min(left, 1.0) if left > 0.25 else 0.0


def _places(armature: Object, lid: Lid) -> Iterator[Floats]:
    for (bone, _, point), *_ in (lid.upper, lid.lower):
        yield np.array(armature.pose.bones[bone].bone.matrix_local @ Vector(point))


def active_keys(
    mesh: Object, ours: Sequence[ShapeKey], scene_index: SceneIndex
) -> Iterator[tuple[str, AnimatedValue]]:
    """The other shape keys that are not at 0 throughout, with their values."""
    keys = cast(Key, keys_of(mesh))
    values = read_all(keys.key_blocks, "value", 1)[:, 0]
    held = {keys.key_blocks[at].name: float(values[at]) for at in np.flatnonzero(values).tolist()}
    keyed, stale = set(), set()
    for curve in compat.played_curves(keys):
        name = curve.data_path.removeprefix('key_blocks["').removesuffix('"].value')
        is_ours = curve.driver and OWN_EXPRESSION.fullmatch(curve.driver.expression)
        (stale if is_ours else keyed).add(name)
    taken = {(block_of(key).id_data, key.name) for key in ours}
    for name in sorted({*held, *keyed}):
        block = keys.key_blocks.get(name)
        if not block or block.mute or (keys, name) in taken or name in stale:
            continue
        driver = users_driver(mesh, name)
        # A corrective that follows one of our keys is a part of the blink.
        if driver and any((each.id_data, each.name) in taken for _, each in keys_read(driver)):
            continue
        if name in keyed:
            path = f"data.shape_keys.{block.path_from_id('value')}"
            dependencies = scene_index.dependency_index.of(keys)
            yield name, PropertyProbe(mesh, dependencies, mesh.session_uid, True, path)
        else:
            yield name, held[name]
