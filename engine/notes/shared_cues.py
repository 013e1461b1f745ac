"""A cue that was given to several characters. Their copies are equal, and have the same `group`."""

import zlib
from dataclasses import replace

from .value import NEW, Cue, Note, Notes


def regrouped(old: Notes, new: Notes) -> Notes:
    """Move each cue that has changed to a group of those that have changed in just the same way."""
    before = {cue.id: cue for cue in old.cues}

    def moved(cue: Cue) -> Cue:
        if not cue.group or before.get(cue.id) == cue:
            return cue
        fields = replace(cue, id=NEW, target=None), cue.target and cue.target.name
        return replace(cue, group=f"{zlib.crc32(repr(fields).encode()):x}")

    return replace(new, cues=tuple(map(moved, new.cues)))


def following(own: Notes, edited: Notes, group: str) -> Notes:
    """Give a character's cue of this group the edit that another's has had, even a split."""
    parts = [cue for cue in edited.cues if cue.group == group]

    def replacements(note: Note) -> list[Note]:
        if not (isinstance(note, Cue) and note.group == group):
            return [note]
        return [replace(cue, id=NEW if at else note.id) for at, cue in enumerate(parts)]

    return own.replace_each(replacements)
