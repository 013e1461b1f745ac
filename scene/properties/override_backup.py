"""What library overrides hold, saved a second time, since Blender's own record is not enough.

Blender builds an override from its linked original and a list of changes. It loses items that were
added to a list between other edits, and without the add-on it drops all our properties. It does
keep a local text's custom properties. The text is in every saved file, and exists only while that
file is being written or opened.
"""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import ID, Property, PropertyGroup

from ... import compat

# By a property's name: a value as Blender stores it, or the changes to a group or to a collection.
Changes = dict[str, Any]

_NAME = ".Visual Attention Overrides"  # The dot hides the text from Blender's menus.
_KEY = "visual_attention_overrides"


def overrides() -> list[ID]:
    every = (*bpy.data.objects, *bpy.data.collections, *bpy.data.scenes)
    return [each for each in every if each.override_library and not each.library]


def groups_of(owner: ID) -> list[str]:
    """The names of the add-on's groups of properties that the owner has stored."""
    names = (each.identifier for each in owner.bl_rna.properties if each.is_runtime)
    return [name for name in names if name.startswith("attention") and owner.is_property_set(name)]


def _fields(group: PropertyGroup) -> Iterator[Property]:
    return (each for each in group.bl_rna.properties if each.identifier != "rna_type")


def _changes(group: PropertyGroup, original: PropertyGroup | None) -> Changes:
    """Only differences are kept, so that later edits to the linked file still come through."""
    changes: Changes = {}
    for field in _fields(group):
        name = field.identifier
        value, linked = getattr(group, name), getattr(original, name, None)
        if field.type == "COLLECTION":
            linked = list(linked or ())
            pairs = zip(value, linked, strict=False)
            edited = {str(at): _changes(*pair) for at, pair in enumerate(pairs)}
            added = [_changes(item, None) for item in value[len(linked) :]]
            if added or any(edited.values()):
                changes[name] = {"edited": edited, "added": added}
        elif isinstance(value, PropertyGroup):
            if inner := _changes(value, linked):
                changes[name] = inner
        elif getattr(field, "is_array", False):
            if linked is None or value[:] != linked[:]:
                changes[name] = value[:]
        elif value != linked if original else group.is_property_set(name):
            changes[name] = group.get(name) if field.type == "ENUM" else value
    return changes


def _apply(group: PropertyGroup, original: PropertyGroup | None, changes: Changes) -> None:
    """Values are stored directly, since setting a property would run its update function."""
    for name, change in changes.items():
        value: Any = getattr(group, name, None)
        linked: Any = getattr(original, name, ())
        if isinstance(value, bpy.types.bpy_prop_collection):
            for at in reversed(range(len(linked), len(value))):
                value.remove(at)  # pyright: ignore[reportAttributeAccessIssue]
            for at, edit in change["edited"].items():
                if int(at) < len(value):
                    _apply(value[int(at)], linked[int(at)], edit)
            for item in change["added"]:
                _apply(value.add(), None, item)  # pyright: ignore[reportAttributeAccessIssue]
        elif isinstance(value, PropertyGroup):
            _apply(value, linked or None, change)
        else:
            group.property_unset(name)  # A stored value refuses one of another type.
            if change is not None:
                group[name] = change


@handlers.persistent
def _write(*_: object) -> None:
    _discard()
    saved = [
        {"owner": owner, "group": name, "changes": changes}
        for owner in overrides()
        for name in groups_of(owner)
        if (
            changes := _changes(
                getattr(owner, name), getattr(owner.override_library.reference, name)
            )
        )
    ]
    if saved:
        text = bpy.data.texts.new(_NAME)
        text.use_fake_user, text[_KEY] = True, saved


@handlers.persistent
def _discard(*_: object) -> None:
    for text in [each for each in bpy.data.texts if _KEY in each and not each.library]:
        bpy.data.texts.remove(text)


def restore() -> None:
    """Give back what Blender has not."""
    for text in (each for each in bpy.data.texts if _KEY in each and not each.library):
        for saved in map(compat.plain_value, text[_KEY]):
            owner, name = saved["owner"], saved["group"]
            if not (owner and owner.override_library and hasattr(owner, name)):
                continue
            original, group = (getattr(e, name) for e in (owner.override_library.reference, owner))
            _apply(group, original, saved["changes"])
            owner.update_tag()
    _discard()


_HANDLERS = (
    (handlers.save_pre, _write),
    (handlers.save_post, _discard),
    (handlers.save_post_fail, _discard),
)


def register() -> None:
    """Call this after registering the other handlers that store something before a save."""
    for listeners, handler in _HANDLERS:
        listeners.append(handler)


def unregister() -> None:
    for listeners, handler in _HANDLERS:
        listeners.remove(handler)
