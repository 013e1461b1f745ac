"""Eye bones that shape keys turn through drivers, as Character Creator's importer sets them up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from bpy.types import ID, DriverTarget, FCurve, Object, ShapeKey

from .key_drivers import keys_read, rotation_drivers, users_driver
from .lid_model import KeyTurn, MeasuredFace
from .model import BoneMapping, Morph, Motion
from .skeleton import Array, Skeleton, mesh_of
from .trial import Trial

VALUE = 0.5  # Each key is tried at this value.
LEAST = np.radians(5)  # A key that turns the eye less is an expression.
WAYS: dict[str, tuple[int, int]] = {
    "LEFT": (1, 0),
    "RIGHT": (-1, 0),
    "UP": (0, 1),
    "DOWN": (0, -1),
}


def with_key_eyes(
    skeleton: Skeleton, meshes: Sequence[Object], trial: Trial, mapping: BoneMapping, face: Array
) -> BoneMapping:
    """The mapping with look keys added, if each eye has a key for each of the four ways."""
    eyes = list(filter(None, (mapping.left_eye_bone, mapping.right_eye_bone)))
    owners: dict[ID, Object] = {keys: mesh for mesh in meshes if (keys := mesh_of(mesh).shape_keys)}
    blocks = [
        block
        for block in dict.fromkeys(block for _, block in _read_by(skeleton.armature, eyes))
        if block.id_data in owners and not users_driver(owners[block.id_data], block.name)
    ]
    if not blocks:
        return mapping
    rest, *posed = _try_keys(trial, eyes, blocks)
    between = skeleton.joints[[skeleton.index[eye] for eye in eyes]].mean(axis=0)
    turns, morphs = [], {}
    for eye in eyes:
        at = skeleton.index[eye]
        sight = np.linalg.solve(rest[at, :3, :3], face[1])
        left, ahead, up = face @ np.array([each[at, :3, :3] @ sight for each in posed]).T
        angles = np.stack([np.arctan2(left, ahead), np.arctan2(up, np.hypot(left, ahead))], axis=1)
        offset = float((skeleton.joints[at] - between) @ face[0] / skeleton.size)
        for motion, way in WAYS.items():
            along = angles @ way / VALUE
            fits = (along > LEAST) & (along > 0.98 * np.linalg.norm(angles, axis=1) / VALUE)
            if not fits.any():
                return mapping
            own = [(blocks[i], float(along[i])) for i in np.flatnonzero(fits)]
            turns += [KeyTurn(block.name, eye, angle, offset) for block, angle in own]
            morphs[own[0][0]] = Morph(
                owners[own[0][0].id_data].name, own[0][0].name, cast(Motion, motion)
            )
    record = replace(MeasuredFace.loads(mapping.measured_face), turns=tuple(turns))
    return replace(
        mapping, morphs=(*mapping.morphs, *morphs.values()), measured_face=record.dumps()
    )


def _read_by(armature: Object, eyes: list[str]) -> list[tuple[DriverTarget, ShapeKey]]:
    drivers = (curve for eye in eyes for curve in rotation_drivers(armature, eye))
    return [each for curve in drivers for each in keys_read(curve)]


def _try_keys(trial: Trial, eyes: list[str], blocks: list[ShapeKey]) -> Array:
    """The bones at rest, and then with each key. An empty stands in for the mesh."""
    holder = trial.add_empty()
    for frame in range(len(blocks) + 1):
        holder[str(frame)] = 0.0
        curve = cast(FCurve, holder.driver_add(f'["{frame}"]'))
        curve.keyframe_points.clear()
        curve.driver.expression = f"{VALUE * bool(frame)} * (frame == {frame})"
    for target, block in _read_by(trial.copy, eyes):
        frame = blocks.index(block) + 1 if block in blocks else 0
        target.id_type = "OBJECT"
        target.id, target.data_path = holder, f'["{frame}"]'
    return trial.run([{}] * (len(blocks) + 1))
