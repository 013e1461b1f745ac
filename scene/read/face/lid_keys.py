"""The shape keys that widen the eyes, narrow them, and lift the lids with a look upward."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from bpy.types import Key, Object

from .... import compat
from ...properties.bake import records
from ...rig.model import Anatomy
from ...rig.shape_keys import named
from . import own_face, pupils, shape_keys
from .shape_keys import ShapeKey

_PATTERNS = {
    "WIDE": ("eyes?wide<side>", "eye<side>wide"),
    "SQUINT": ("eyes?squint<side>", "eye<side>squint"),
    "LID_UP": ("eyes?lookup<side>", "eye<side>lookup"),
}
_SIDES = {"LEFT": (0,), "RIGHT": (1,), "BOTH": (0, 1)}


def find(
    armature: Object, body: Anatomy, taken: Sequence[ShapeKey], acts: bool
) -> Iterator[ShapeKey]:
    """On the meshes that blink by keys. Without `acts`, only those that follow the eyes."""
    if any(lid.controls for lid in body.lids):
        return
    for mesh in dict.fromkeys(key.mesh for key in taken if key.motion == "BLINK"):
        names = tuple(shape_keys.keys_of(mesh).key_blocks.keys()[1:])
        found = {
            motion: [
                ShapeKey(mesh, mesh.data.session_uid, name, motion, _SIDES[side])
                for name, _, side in named(names, patterns)
            ]
            for motion, patterns in _PATTERNS.items()
        }
        # Where the key for looking up turns the eyeball too, the lids widen in its place.
        up = {key.name: 1.0 for key in found["LID_UP"]}
        if not body.eyes or (up and any(pupils.on_mesh(armature, body, mesh, up))):
            found["LID_UP"] = []
        looks_up = bool(body.eyes and not found["LID_UP"])
        wide = [replace(key, has_help=looks_up) for key in found["WIDE"] if acts or looks_up]
        for keys in (found["LID_UP"], wide, found["SQUINT"] * acts):
            if all(_is_free(armature, key, taken) for key in keys):
                yield from keys


def _is_free(armature: Object, key: ShapeKey, taken: Sequence[ShapeKey]) -> bool:
    """Whether nothing of the user's keys, holds or drives it."""
    block = shape_keys.block_of(key)
    owner, path = cast(Key, block.id_data), block.path_from_id("value")
    driver = compat.find_driver(owner, path)
    resting = shape_keys.resting_value(driver) if driver else block.value
    for record in records(owner)[:1]:
        resting = record.before["resting"].get(path, resting)
    is_taken = any((each.uid, each.name) == (key.uid, key.name) for each in taken)
    is_keyed = any(own_face.own_curves(owner, [path]))
    return not (resting or is_taken or is_keyed or shape_keys.obstacle(armature, key))
