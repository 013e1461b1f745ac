"""Storing which bones and shape keys were found, and reading them back."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, cast

import numpy as np
from bpy.types import Armature, Object
from mathutils import Quaternion, Vector

from ..rig.eye_objects import sight_of
from ..rig.lids import measure_chosen
from ..rig.links import follows
from ..rig.model import BoneMapping, Triple
from ..rig.skeleton import data_of
from ..rig.skin import meshes_of

MAPPING_SETTINGS = tuple(f.name for f in fields(BoneMapping) if f.name != "morphs")
_VECTORS = {f.name for f in fields(BoneMapping) if f.type == Triple}
# Setting a lid bone measures the lids, so it needs the rest of the mapping to be in place. The
# measurements that came with the mapping are then written over the result.
_STORED_LAST = ("left_lid_bone", "right_lid_bone", "measured_face")


def _stored(armature: Object) -> Any:
    """The armature's `CharacterSettings`. That class imports this module, so cannot be named."""
    return armature.path_resolve("attention")


def store_mapping(armature: Object, mapping: BoneMapping) -> None:
    """Store all of the mapping except its shape keys."""
    stored = _stored(armature)
    for name in (*(each for each in MAPPING_SETTINGS if each not in _STORED_LAST), *_STORED_LAST):
        if getattr(stored, name) != getattr(mapping, name):
            setattr(stored, name, getattr(mapping, name))
    store_head_rest(armature)


def store_found(armature: Object, mapping: BoneMapping, meshes: Sequence[Object]) -> None:
    """Store the mapping with its shape keys, which are on `meshes`."""
    store_mapping(armature, mapping)
    items, by_name = _stored(armature).shape_keys, {mesh.name: mesh for mesh in meshes}
    items.clear()
    for morph in mapping.morphs:
        item = items.add()
        item.mesh, item.key, item.motion = by_name[morph.mesh], morph.key, morph.motion


def stored_mapping(armature: Object) -> BoneMapping:
    """The mapping as it is stored, without its shape keys."""
    stored = _stored(armature)
    values = {name: getattr(stored, name) for name in MAPPING_SETTINGS}
    values.update((name, tuple(values[name])) for name in _VECTORS)
    return BoneMapping(**values, morphs=())


def measure_lids(armature: Object) -> None:
    """Measure the lid bones that are chosen in the settings."""
    mapping = stored_mapping(armature)
    _stored(armature).measured_face = measure_chosen(armature, meshes_of(armature), mapping)


def store_eye_sights(armature: Object) -> None:
    """Record the lines of sight of eyeball objects, taking them to look ahead as they stand now."""
    stored = _stored(armature)
    if head := cast(Armature, armature.data).bones.get(stored.head_bone):
        forward = np.array(head.matrix_local.to_3x3() @ Vector(stored.face_forward))
        stored.left_eye_sight = sight_of(armature, stored.left_eye_object, forward)
        stored.right_eye_sight = sight_of(armature, stored.right_eye_object, forward)


def is_for_eyes(armature: Object, obj: Object) -> bool:
    """Whether the object may be the character's eyeball, its eyes' target, or its body."""
    stored = _stored(armature)
    eyeballs = filter(None, (stored.left_eye_object, stored.right_eye_object))
    return (
        obj == stored.body
        or follows(obj, armature)
        or any(follows(each, obj) for each in (armature, *eyeballs))
    )


def _head_rest(armature: Object) -> Quaternion:
    return data_of(armature).bones[_stored(armature).head_bone].matrix_local.to_quaternion()


def store_head_rest(armature: Object) -> None:
    _stored(armature).head_rest = _head_rest(armature)


def head_was_turned(armature: Object) -> bool:
    """Whether the head bone has been rolled or redrawn since the face was set in its space."""
    then = Quaternion(_stored(armature).head_rest)
    return bool(then.magnitude) and abs(then.dot(_head_rest(armature))) < 0.9998
