"""A copy of a character's cues, kept looks, blinks and gestures, for a drag to start again from."""

from functools import cache
from typing import Any

from bpy.types import Object

from ...scene.live import scheduler
from ...scene.properties import settings
from ...scene.properties.cue import in_setting_order

LISTS = ("cues", "kept_looks", "blinks", "blink_gaps", "gestures")

Row = dict[str, Any]  # Only the values that are stored.


class NotesBackup:
    def __init__(self, rig: Object) -> None:
        self._rig = rig
        stored = settings.character(rig)
        self._lists = {name: [_read(row) for row in getattr(stored, name)] for name in LISTS}
        self._active_cue = stored.active_cue

    def put_back(self) -> None:
        """Rows are overwritten in place: those of a linked file cannot be removed."""
        stored = settings.character(self._rig)
        with scheduler.writing_notes():
            for name, saved in self._lists.items():
                rows = getattr(stored, name)
                while len(rows) > len(saved):
                    rows.remove(len(rows) - 1)
                while len(rows) < len(saved):
                    rows.add()
                for row, values in zip(rows, saved, strict=True):
                    if _read(row) != values:
                        _write(row, values)
            if stored.active_cue != self._active_cue:
                stored.active_cue = self._active_cue


@cache
def _fields(kind: Any) -> dict[str, bool]:
    """For each field of a kind of row, whether it is an array."""
    editable = (each for each in kind.bl_rna.properties if not each.is_readonly)
    return {each.identifier: getattr(each, "is_array", False) for each in editable}


def _read(row: Any) -> Row:
    return {
        name: getattr(row, name)[:] if is_array else getattr(row, name)
        for name, is_array in _fields(type(row)).items()
        if row.is_property_set(name)
    }


def _write(row: Any, values: Row) -> None:
    for name in in_setting_order(_fields(type(row))):
        if name in values:
            setattr(row, name, values[name])
        else:
            row.property_unset(name)
