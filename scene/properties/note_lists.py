"""Reading a character's notes from its lists in the file, and writing them back."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from typing import Any

from bpy.types import Object, PropertyGroup

from ...engine.looks import Details
from ...engine.notes.value import LISTS, NEW, Cue, KeptLook, Note, Notes
from . import settings
from .declare import Items, discard

# The properties of a character that change with its notes.
PROPERTIES = {*LISTS.values(), "last_note_id", "active_cue"}
# Setting a value switches its `use_` on and may change these, so all of them are set last.
_SET_LAST = ("use_", "kind", "collection", "instance", "cut_off", "group")


def read(armature: Object) -> Notes:
    """An item with no id of its own, as from an older file, is given the next that is free."""
    stored = settings.character(armature)
    found = [_note(kind, item) for kind, name in LISTS.items() for item in getattr(stored, name)]
    last_id, seen = max([stored.last_note_id, *(note.id for note in found)]), set()
    for at, note in enumerate(found):
        if note.id in seen:
            found[at] = replace(note, id=NEW)
        seen.add(note.id)
    return Notes(last_id=last_id).with_only(found)


def write(armature: Object, new: Notes) -> None:
    """Only the values that differ are set, so a library override records no more than those."""
    stored, old = settings.character(armature), read(armature)
    active = old.cues[stored.active_cue].id if 0 <= stored.active_cue < len(old.cues) else NEW
    # All ids are stored before any list changes, since `read` would then give out others.
    for name in LISTS.values():
        for item, note in zip(getattr(stored, name), getattr(old, name), strict=True):
            _set(item, "id", note.id)
    for name in LISTS.values():
        _write_list(getattr(stored, name), getattr(old, name), getattr(new, name))
    _set(stored, "last_note_id", max(old.last_id, new.last_id))
    ids, last = [item.id for item in stored.cues], max(len(stored.cues) - 1, 0)
    _set(stored, "active_cue", ids.index(active) if active in ids else min(stored.active_cue, last))


def lengths(armature: Object) -> list[int]:
    """Blender reports no edit when a script removes an item, so these are compared instead."""
    stored = settings.character(armature)
    return [len(getattr(stored, name)) for name in LISTS.values()]


def _write_list(items: Items, old: tuple[Note, ...], new: tuple[Note, ...]) -> None:
    before, wanted = {note.id: note for note in old}, {note.id for note in new}
    for at in reversed(range(len(old))):
        if old[at].id not in wanted:
            discard(items, at)
    by_id = {item.id: item for item in items}
    # Adding an item leaves references to the others dead, so those are changed first.
    for note in sorted(new, key=lambda each: each.id not in by_id):
        if note != before.get(note.id):
            item = by_id[note.id] if note.id in by_id else items.add()
            if isinstance(note, Cue):
                _set(item, "group", "")  # Or its edits would spread to other characters.
            for name, value in sorted(_values(note), key=lambda e: e[0].startswith(_SET_LAST)):
                _set(item, name, value)
    ids = [item.id for item in items]
    places = [at for at, each in enumerate(ids) if each in wanted]
    # The items of a linked file cannot be moved, and an override's own must stay after them.
    with suppress(TypeError):
        for at, note in zip(places, new, strict=True):
            if ids[at] != note.id:
                items.move(ids.index(note.id), at)
                ids.insert(at, ids.pop(ids.index(note.id)))


@cache
def _names(kind: type) -> list[str]:
    return [each.name for each in fields(kind) if each.name != "details"]


def _get(group: PropertyGroup, name: str) -> Any:
    value = getattr(group, name)
    return tuple(value) if name in {"point", "offset", "aim", "eye_offset"} else value


def _set(group: PropertyGroup, name: str, value: object) -> None:
    if _get(group, name) != value:
        setattr(group, name, value)


def _note(kind: type[Note], item: PropertyGroup) -> Note:
    values = {name: _get(item, name) for name in _names(kind)}
    if kind is KeptLook:
        values["details"] = Details(**{name: _get(item, name) for name in _names(Details)})
    return kind(**values)


def _values(note: Note) -> Iterator[tuple[str, object]]:
    """A kept look's details are stored beside its other fields."""
    for part in (note, note.details) if isinstance(note, KeptLook) else (note,):
        yield from ((name, getattr(part, name)) for name in _names(type(part)))
