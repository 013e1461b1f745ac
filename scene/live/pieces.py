"""A character's live take in the terms in which notes are edited. The take must be true."""

from dataclasses import replace

from bpy.types import Collection

from ...engine.inputs import NOTHING
from ...engine.looks import Look, Source
from ...engine.notes.look_edits import Piece, Timeline
from ...engine.notes.value import KeptLook
from ..read.description import SceneDescription
from .cache import GazeCache


def timeline(cache: GazeCache, row: int) -> Timeline:
    description, notes = cache.description, cache.description.notes[row].notes
    frame_range, by_id = (
        description.frame_range,
        {e.id: e for e in (*notes.cues, *notes.kept_looks)},
    )
    pieces: list[Piece] = []
    for look in (each for each in cache.takes[row].looks if each.start < frame_range.frames):
        free = as_kept(look, description)
        note = free if look.source == Source.FREE else by_id.get(look.note or 0)
        # A cue to look away is several looks to the engine, and one to the animator.
        if note and pieces and pieces[-1].note is note:
            pieces[-1] = replace(pieces[-1], end=free.end)
        else:
            pieces.append(Piece(free.start, free.end, note))
    return Timeline(notes, pieces, description.characters[row].parameters["seed"], frame_range.fps)


def as_kept(look: Look, description: SceneDescription) -> KeptLook:
    """The note that would keep a look which the character chose."""
    frame_range, target = description.frame_range, description.targets[look.target]
    start, end = frame_range.start + look.start, frame_range.start + look.stop - 1
    note = KeptLook(
        start=start,
        end=min(end, frame_range.end),
        reason=int(look.reason),
        aim=look.aim,
        details=look.details,
    )
    if isinstance(target.owner, Collection):
        return replace(note, kind="LOOK_AT", collection=target.owner)
    if look.target != NOTHING:
        aim = {"target": target.owner, "bone": target.bone, "instance": target.instance}
        return replace(note, kind="LOOK_AT", **aim)
    if look.point:
        return replace(note, kind="LOOK_AT_POINT", point=look.point, rides_along=look.rides)
    return note
