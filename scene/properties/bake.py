# pyright: reportInvalidTypeForm=false
"""The record of a bake."""

from bpy.props import PointerProperty, StringProperty
from bpy.types import Action, Object, PropertyGroup

from .declare import record


class BakeRecord(PropertyGroup):
    """What a bake did to one armature or one set of shape keys, so that it can be undone."""

    action: record(PointerProperty, type=Action)  # The bake; None if there is none.
    source: record(PointerProperty, type=Action)
    target: record(PointerProperty, type=Object)
    notes: record(StringProperty)  # JSON; see `output.bake_state`.
    state: record(StringProperty)  # Likewise. A bake from a format 1 file gets it on opening.
