"""What lifts a character's brows: shape keys if it has any that are free, or else bones."""

from collections.abc import Collection, Sequence
from typing import Any

from mathutils import Vector

from ....engine.geometry import HEIGHT
from ...properties import recordings, settings
from ...rig.brows import brow_bones, brow_keys
from ...rig.model import Anatomy, Triple
from ..index import SceneIndex
from .shape_keys import ShapeKey, obstacle

LIFT = 0.008  # Metres that a bone rises at the most.


def are_used(armature: Any, expression: Any, scene_index: SceneIndex) -> bool:
    """Brows that nothing would lift are left alone, and cost nothing."""
    stored = settings.character(armature)
    locked = (each.channels.get("brows") for each in recordings.loads(stored.lock))
    if any(each is not None and each.any() for each in locked):
        return True
    speaks = scene_index.signal(armature, "attention.speaking") != 0.0
    return expression != 0.0 and (speaks or (stored.use_sounds and scene_index.may_have_sounds))


def keys(armature: Any, meshes: Sequence[Any], taken: Sequence[ShapeKey]) -> tuple[ShapeKey, ...]:
    if _chosen(armature) or any(key.motion == "BROW" for key in taken):
        return ()
    found = {
        (mesh.data.session_uid, name): ShapeKey(mesh, mesh.data.session_uid, name, "BROW")
        for mesh in meshes
        if mesh.data.shape_keys
        for name in brow_keys(tuple(mesh.data.shape_keys.key_blocks.keys()[1:]))
    }
    for key in taken:
        found.pop((key.uid, key.name), None)
    return tuple(key for key in found.values() if not obstacle(armature, key))


def lifts(armature: Any, body: Anatomy, taken: Collection[Any]) -> dict[str, Triple]:
    """For each bone, the location at which it is fully lifted."""
    bones, taken = armature.data.bones, {*taken, *(e for lid in body.lids for e in lid.bones)}
    up = bones[body.head].matrix_local.to_3x3() @ Vector(body.up) * (LIFT * body.height / HEIGHT)
    return {
        name: (up @ bones[name].matrix_local.to_3x3())[:]
        for name in [each for each in _chosen(armature) if each not in taken]
        or brow_bones(armature, taken)
    }


def _chosen(armature: Any) -> list[str]:
    stored = settings.character(armature)
    names = dict.fromkeys((stored.left_brow_bone, stored.right_brow_bone))
    return [each for each in names if each in armature.pose.bones]
