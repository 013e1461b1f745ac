"""The notes that are selected in the Timeline, and those that were copied. Neither is saved."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace

import bpy
from bpy.types import Object, Scene

from ...engine.notes.time_edits import frames_of
from ...engine.notes.value import Delay, Note
from ...scene.properties import note_lists
from . import playhead

_POINTERS = {"target": "objects", "collection": "collections"}

# By the session_uid of a character, the ids of its selected notes.
selected: dict[int, set[int]] = {}


def select(rig: Object, first: float, last: float, kinds: type | tuple[type, ...]) -> None:
    """Add the notes of these kinds that touch these frames."""
    notes = (each for each in note_lists.read(rig) if not isinstance(each, Delay))
    touched = (e for e in notes if frames_of(e)[0] <= last and frames_of(e)[1] + 1 >= first)
    selected.setdefault(rig.session_uid, set()).update(
        e.id for e in touched if isinstance(e, kinds)
    )


def notes_of(rig: Object) -> list[Note]:
    ids = selected.get(rig.session_uid)
    return [note for note in note_lists.read(rig) if note.id in ids] if ids else []


def chosen(scene: Scene, rigs: Iterable[Object], pointed: Object) -> dict[Object, list[Note]]:
    """The selection, or else the note at the playhead in the lane that the mouse is in."""
    if found := {rig: notes for rig in rigs if (notes := notes_of(rig))}:
        return found
    look = playhead.look(scene, pointed)
    return {pointed: [note_lists.read(pointed).look(look.note)]} if look and look.note else {}


@dataclass
class _Clipboard:
    """Objects are held by name, since Undo leaves every reference to them dead."""

    copies: dict[str, list[tuple[Note, dict[str, str]]]] = field(default_factory=dict)

    def copy(self, found: dict[Object, list[Note]]) -> None:
        self.copies = {rig.name: list(map(_by_name, notes)) for rig, notes in found.items()}

    def notes(self) -> dict[str, list[Note]]:
        """By the name of the character that they were copied from."""
        return {
            rig: [
                replace(
                    note, **{n: getattr(bpy.data, _POINTERS[n]).get(e) for n, e in names.items()}
                )
                for note, names in copies
            ]
            for rig, copies in self.copies.items()
        }


def _by_name(note: Note) -> tuple[Note, dict[str, str]]:
    own = (each.name for each in fields(note) if each.name in _POINTERS)
    names = {name: thing.name for name in own if (thing := getattr(note, name))}
    return replace(note, **dict.fromkeys(names)), names


clipboard = _Clipboard()
