"""Storing which bones and shape keys were found, and reading them back."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Quaternion, Vector

from ..rig.eye_objects import sight_of
from ..rig.lids import measure_chosen
from ..rig.links import follows
from ..rig.model import BoneMapping, Triple
from ..rig.skin import meshes_of

MAPPING_SETTINGS = tuple(f.name for f in fields(BoneMapping) if f.name != "morphs")
_VECTORS = {f.name for f in fields(BoneMapping) if f.type == Triple}
_storing: list[Object] = []  # Lids that come with their measurements are not measured again.


def store_mapping(armature: Any, mapping: BoneMapping) -> None:
    """All but the shape keys."""
    stored = armature.attention
    _storing.append(armature)
    try:
        for name in MAPPING_SETTINGS:
            if getattr(stored, name) != getattr(mapping, name):
                setattr(stored, name, getattr(mapping, name))
    finally:
        _storing.pop()
    note_head_rest(armature)


def measure_lids(armature: Any) -> None:
    """For lid bones that have been chosen by hand."""
    stored = armature.attention
    if armature not in _storing:
        meshes = meshes_of(armature)
        stored.measured_face = measure_chosen(armature, meshes, stored_mapping(armature))


def note_eye_sights(armature: Any) -> None:
    """Eyeball objects are taken to look ahead as they stand now."""
    stored = armature.attention
    if head := armature.data.bones.get(stored.head_bone):
        forward = np.array(head.matrix_local.to_3x3() @ Vector(stored.face_forward))
        stored.left_eye_sight = sight_of(armature, stored.left_eye_object, forward)
        stored.right_eye_sight = sight_of(armature, stored.right_eye_object, forward)


def is_for_eyes(armature: Any, obj: Object) -> bool:
    """Whether the object may be its eyeball, or what its eyes track."""
    stored = armature.attention
    eyeballs = filter(None, (stored.left_eye_object, stored.right_eye_object))
    return follows(obj, armature) or any(follows(each, obj) for each in (armature, *eyeballs))


def _head_rest(armature: Any) -> Any:
    return armature.data.bones[armature.attention.head_bone].matrix_local.to_quaternion()


def note_head_rest(armature: Any) -> None:
    armature.attention.head_rest = _head_rest(armature)


def head_was_turned(armature: Any) -> bool:
    """Whether the head bone has been rolled or redrawn since the face was set in its space."""
    then = Quaternion(armature.attention.head_rest)
    return bool(then.magnitude) and abs(then.dot(_head_rest(armature))) < 0.9998


def store_found(armature: Any, mapping: BoneMapping, meshes: Sequence[Object]) -> None:
    store_mapping(armature, mapping)
    stored = armature.attention
    by_name = {mesh.name: mesh for mesh in meshes}
    stored.shape_keys.clear()
    for morph in mapping.morphs:
        row = stored.shape_keys.add()
        row.mesh, row.key, row.motion = by_name[morph.mesh], morph.key, morph.motion


def stored_mapping(armature: Any) -> BoneMapping:
    stored = armature.attention
    values = {name: getattr(stored, name) for name in MAPPING_SETTINGS}
    plain: Any = {k: tuple(v) if k in _VECTORS else v for k, v in values.items()}
    return BoneMapping(**plain, morphs=())
