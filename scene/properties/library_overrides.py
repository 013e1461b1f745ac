"""Keeping settings on a library override.

From Blender 5, a group that the linked original lacks is recorded as one replaced pointer, which
cannot be applied again. With an empty group on the original, each setting is recorded by itself.
"""

from typing import Any

import bpy
from bpy.app import handlers

_GROUPS = ("attention", "attention_perceivable", "attention_bake")


def repair_override(owner: Any) -> None:
    if override := owner.override_library:
        for name in _GROUPS:
            if hasattr(type(owner), name) and owner.is_property_set(name):
                getattr(override.reference, name)
                for each in [each for each in override.properties if each.rna_path == name]:
                    override.properties.remove(each)


@handlers.persistent
def _repair_all(*_: Any) -> None:
    for owner in (*bpy.data.objects, *bpy.data.collections):
        repair_override(owner)


def register() -> None:
    handlers.load_post.append(_repair_all)
    handlers.save_pre.append(_repair_all)


def unregister() -> None:
    handlers.load_post.remove(_repair_all)
    handlers.save_pre.remove(_repair_all)
