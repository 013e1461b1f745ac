"""Shorthands for declaring settings: each can be overridden, and reports its edits."""

import sys
from math import radians
from typing import Any, cast

from bpy import props
from bpy.types import Context, Object, PropertyGroup

from . import library_overrides, shared_cues

Items = Any  # A collection property. The stubs lack its `add`, `move` and `remove`.
OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}
# Blender 4.2 never releases a property's callbacks, ours or the glTF exporter's, and its wheel
# crashes on exit while their globals hold `bpy`. Python clears the globals of modules that are
# still alive by then, and this list, which `edited` holds on to, keeps them so.
_ALIVE = list(sys.modules.values())


def edited(settings: PropertyGroup, _context: Context) -> None:
    # The tag has the dependency graph report the edit, which is how the live gaze hears of it.
    settings.id_data.update_tag()
    library_overrides.repair_override(settings.id_data)
    if getattr(settings, "group", ""):
        shared_cues.spread(settings)


def setting(kind: Any, name: str, description: str, keyable: bool = False, **options: Any) -> Any:
    options["options"] = {"ANIMATABLE"} if keyable else set()
    options.setdefault("update", edited)
    return kind(name=name, description=description, override=OVERRIDABLE, **options)


def record(kind: Any, **options: Any) -> Any:
    """Something that the add-on notes for itself."""
    return kind(override=OVERRIDABLE, options={"HIDDEN"}, **options)


def discard(items: Items, index: int) -> None:
    """Remove an item, or switch it off if it belongs to a linked file."""
    try:
        items.remove(index)
    except TypeError:
        items[index].enabled = False


def owner_of(group: PropertyGroup) -> Object:
    """For a group that is stored on an object."""
    return cast("Object", group.id_data)


def active_item(items: Items, index: int) -> Any:
    return items[index] if 0 <= index < len(items) else None


def discard_all(items: Items) -> None:
    for index in reversed(range(len(items))):
        discard(items, index)


def collection(kind: type[PropertyGroup]) -> Any:
    return props.CollectionProperty(type=kind, override={*OVERRIDABLE, "USE_INSERTION"})  # pyright: ignore[reportArgumentType]


def switch(name: str, description: str, default: bool = False, **more: Any) -> Any:
    return setting(props.BoolProperty, name, description, default=default, **more)


def number(
    name: str, description: str, default: float, low: float, high: float, **more: Any
) -> Any:
    more.setdefault("keyable", True)
    return setting(
        props.FloatProperty, name, description, default=default, min=low, max=high, **more
    )


def factor(name: str, description: str, default: float, high: float = 1.0, **more: Any) -> Any:
    return number(name, description, default, 0.0, high, subtype="FACTOR", **more)


def angle(name: str, description: str, degrees: float, low: float, high: float, **more: Any) -> Any:
    limits = radians(low), radians(high)
    return number(name, description, radians(degrees), *limits, subtype="ANGLE", **more)


def text(name: str, description: str, **more: Any) -> Any:
    return setting(props.StringProperty, name, description, **more)


def choice(name: str, description: str, *items: tuple[str, str, str]) -> Any:
    """The first item is the default. Files store an item by its place, so add only at the end."""
    return setting(props.EnumProperty, name, description, items=items)


def vector(name: str, description: str, default: tuple[float, ...] = (0, 0, 0), **more: Any) -> Any:
    return setting(props.FloatVectorProperty, name, description, default=default, **more)


def pointer(name: str, description: str, kind: type, **more: Any) -> Any:
    return setting(props.PointerProperty, name, description, type=kind, **more)
