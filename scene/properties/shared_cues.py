"""Keeping the copies of a cue equal when one of them is edited in its own fields."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import bpy
from bpy.types import Object

from ...engine.notes.value import Cue

# Setting a value switches its `use_` on, so those go last.
_NAMES = sorted(
    {each.name for each in fields(Cue)} - {"id", "group"}, key=lambda e: e[:4] == "use_"
)


def copies(group: str) -> Iterator[tuple[Object, Any]]:
    """Each character that has the cue and can be changed, with its copy."""
    for obj in bpy.data.objects:
        if obj.type == "ARMATURE" and not obj.library and obj.is_property_set("attention"):
            yield from (
                (obj, cue) for cue in obj.path_resolve("attention").cues if cue.group == group
            )


def spread(edited: Any) -> None:
    group = edited.group
    for owner, cue in copies(group):
        if owner != edited.id_data:
            cue.group = ""  # Or each value that is set here would be spread in turn.
            for name in _NAMES:
                old, new = (getattr(each, name) for each in (cue, edited))
                if old[:] != new[:] if name in {"point", "offset"} else old != new:
                    setattr(cue, name, new)
            cue.group = group
