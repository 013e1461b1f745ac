"""Keeping settings on a library override.

From Blender 5, a group that the linked original lacks is recorded as one replaced pointer, which
cannot be applied again. With an empty group on the original, each setting is recorded by itself.
"""

import bpy
from bpy.app import handlers
from bpy.types import ID

from . import override_backup


def repair_override(owner: ID | None) -> None:
    if owner and (override := owner.override_library):
        for name in override_backup.groups_of(owner):
            getattr(override.reference, name)  # Reading a group creates it.
            for each in [each for each in override.properties if each.rna_path == name]:
                override.properties.remove(each)


@handlers.persistent
def _repair_all(*_: object) -> None:
    for owner in override_backup.overrides():
        repair_override(owner)


@handlers.persistent
def _after_load(*_: object) -> None:
    override_backup.restore()
    _repair_all()


def register() -> None:
    handlers.load_post.append(_after_load)
    handlers.save_pre.append(_repair_all)
    # While Blender enables an add-on, the open file is out of reach.
    if isinstance(bpy.data, bpy.types.BlendData):
        _after_load()
    else:
        bpy.app.timers.register(_after_load)


def unregister() -> None:
    handlers.load_post.remove(_after_load)
    handlers.save_pre.remove(_repair_all)
    if bpy.app.timers.is_registered(_after_load):
        bpy.app.timers.unregister(_after_load)
