"""Edits to one look of a take. A free look that is edited is kept, and a cue stays a cue."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import noise
from ..inputs import Point
from ..looks import Details, Reason
from .edits import clear
from .value import NEW, Cue, KeptLook, Note, Notes, Thing

Fields = Mapping[str, object]  # New values for some fields of a note, by name.


@dataclass(frozen=True)
class Piece:
    """One look as it plays. A note that another cuts through plays as several pieces."""

    start: int
    end: int
    # For a free look, the note that would keep it, with no id yet. None for a look that cannot be
    # edited: the one that closes a loop, or part of a double take.
    note: Cue | KeptLook | None

    @property
    def is_cue(self) -> bool:
        return not isinstance(self.note, KeptLook)


@dataclass(frozen=True)
class Timeline:
    """A character's notes, and the pieces that play under them, in order and without gaps."""

    notes: Notes
    pieces: Sequence[Piece]
    seed: int
    fps: float

    def place_of(self, frame: int) -> int:
        """The index of the piece on a frame."""
        return bisect_right(self.pieces, frame, key=lambda piece: piece.start) - 1


def stagger_frames(stagger: float, seed: int, fps: float) -> int:
    """How late a character with this seed is for a cue with this stagger."""
    if not stagger:
        return 0
    return int(noise.draw(np.array([seed]), "stagger")[0] * (int(stagger * fps) + 1))


def aimed_at(
    note: Cue | KeptLook, target: Thing | None = None, collection: Thing | None = None
) -> Fields:
    """The changes that turn a look to an object or a collection, or with neither straight ahead."""
    kind = "LOOK_AT" if target or collection else "LOOK_AHEAD"
    kind = note.kind if target and note.kind in {"LOOK_AWAY", "TALK_TO"} else kind
    changes = {"kind": kind, "target": target, "bone": "", "rides_along": False}
    if isinstance(note, Cue):
        return changes
    # A daydream has no speed of its own, and an offset that was drawn for its old direction.
    speed_factor = note.details.speed_factor or 1.0
    return changes | {
        "collection": collection,
        "instance": "",
        "reason": Reason.DAYDREAM,
        "aim": (0.0, 0.0),
        "details": replace(
            note.details, eye_offset=(0.0, 0.0), speed_factor=speed_factor, is_sudden=True
        ),
    }


def aimed_at_point(note: Cue | KeptLook, point: Point) -> Fields:
    """The changes that turn a look to a place in the world."""
    return {**aimed_at(note), "kind": "LOOK_AT_POINT", "point": point}


def keep(timeline: Timeline, at: int) -> tuple[Notes, int]:
    """Give a piece a note of its own. Also returns that note's id."""
    draft = _Draft(timeline)
    kept = draft.own_note(at)
    return draft.notes, kept.id


def change(timeline: Timeline, at: int, changes: Fields, start: int, end: int) -> Notes:
    """Change a piece's fields and frames. Its neighbours give way, and close the gap."""
    draft, piece = _Draft(timeline), timeline.pieces[at]
    draft.put(replace(draft.own_note(at), **changes))
    if (start, end) != (piece.start, piece.end):
        draft.move(at, start, end)
    return draft.notes


def split(timeline: Timeline, at: int, frame: int) -> Notes:
    """Make two looks of a piece, the second starting on `frame`."""
    draft = _Draft(timeline)
    note = draft.own_note(at)
    second = replace(note, start=frame, end=max(note.end, frame))
    if isinstance(second, Cue):
        second = replace(second, stagger=0.0, cut_off=0)
    draft.put(replace(note, end=frame - 1))
    return draft.notes.add(second)


def remove(timeline: Timeline, at: int) -> Notes:
    """A cue leaves what was under it. Otherwise a neighbour closes the gap, so one is needed."""
    draft, pieces = _Draft(timeline), timeline.pieces
    if pieces[at].is_cue:
        cue = draft.own_note(at)
        return draft.notes.remove(lambda note: note.id == cue.id)
    # A cue is lengthened only if nothing else can close the gap.
    neighbours = [each for each in (at - 1, at + 1) if 0 <= each < len(pieces)]
    neighbour = min(neighbours, key=lambda each: pieces[each].is_cue)
    start, end = pieces[at].start, pieces[at].end
    closing = draft.extend(neighbour, at, start, end)
    return clear(draft.notes, KeptLook, start, end, spare=[closing])


class _Draft:
    """The notes in the course of one edit."""

    def __init__(self, timeline: Timeline) -> None:
        self.notes, self._timeline, self._pieces = timeline.notes, timeline, timeline.pieces
        self._ids = [piece.note.id if piece.note else None for piece in timeline.pieces]

    def put(self, note: Note) -> None:
        self.notes = self.notes.put(note)

    def own_note(self, at: int) -> Cue | KeptLook:
        """A note that plays as this piece and no other, so that an edit reaches no further."""
        note, note_id = self._pieces[at].note, self._ids[at]
        assert note and note_id is not None
        if note_id == NEW:
            self.notes = self.notes.add(note)
            note_id = self._ids[at] = self.notes.last_id
        else:
            self._part(at, self.notes.look(note_id))
        return self.notes.look(note_id)

    def _part(self, at: int, note: Cue | KeptLook) -> None:
        """Move a note's earlier pieces into one new note, and its later pieces into another."""
        piece, same = self._pieces[at], [n for n, each in enumerate(self._ids) if each == note.id]
        earlier, later = [n for n in same if n < at], [n for n in same if n > at]
        if earlier:
            # A cue must start under the one that cuts it, or it would hurry to arrive.
            start = self._pieces[earlier[-1]].end + 1 if piece.is_cue else piece.start
            head, note = replace(note, id=NEW, end=start - 1), self._rest_of(note, start)
            self._replace(note.id, [head, note], earlier)
        if later or piece.end < self._pieces[-1].end < note.end:
            tail = replace(self._rest_of(note, piece.end + 1), id=NEW)
            self._replace(note.id, [replace(note, end=piece.end), tail], later)

    def _replace(self, note_id: int, parts: list[Note], of_new_part: list[int]) -> None:
        self.notes = self.notes.replace_each(lambda each: parts if each.id == note_id else [each])
        for at in of_new_part:
            self._ids[at] = self.notes.last_id

    def _rest_of(self, note: Cue | KeptLook, frame: int) -> Cue | KeptLook:
        if isinstance(note, KeptLook):
            return replace(note, start=frame)
        began = note.start + self._delay(note) - note.cut_off
        return replace(note, start=frame, stagger=0.0, cut_off=frame - began)

    def _delay(self, cue: Cue) -> int:
        return stagger_frames(cue.stagger, self._timeline.seed, self._timeline.fps)

    def move(self, at: int, start: int, end: int) -> None:
        old = self._pieces[at]
        moved = self._set_frames(
            at, None if start == old.start else start, None if end == old.end else end
        )
        if old.is_cue:
            return
        if start > old.start:
            self.extend(at - 1, at, old.start, min(start - 1, old.end))
        if end < old.end:
            self.extend(at + 1, at, max(end + 1, old.start), old.end)
        for other, cue in enumerate(self._pieces):
            if cue.note and cue.is_cue:
                if cue.start < start <= cue.end < old.start:
                    self._set_frames(other, None, start - 1)
                elif old.end < cue.start <= end < cue.end:
                    self._set_frames(other, end + 1, None)
        self.notes = clear(self.notes, KeptLook, start, end, spare=[moved])

    def extend(self, neighbour: int, at: int, start: int, end: int) -> int:
        """Have a neighbour of the piece `at` cover these frames too. Returns its note's id.

        Without a neighbour that can be edited, a look straight ahead covers them.
        """
        if 0 <= neighbour < len(self._pieces) and self._pieces[neighbour].note:
            frames = (None, end) if neighbour < at else (start, None)
            return self._set_frames(neighbour, *frames)
        ahead = KeptLook(start=start, end=end, details=Details(self._timeline.seed))
        self.notes = self.notes.add(ahead)
        return self.notes.last_id

    def _set_frames(self, at: int, start: int | None, end: int | None) -> int:
        """None leaves that end as it is. Returns the id of the piece's note."""
        note = self.own_note(at)
        if start is not None and isinstance(note, Cue):
            note = replace(note, start=start - self._delay(note), cut_off=0)
        elif start is not None:
            note = replace(note, start=start)
        # A piece can play for longer than its note says, which must not end before it starts.
        if end is None:
            self.put(replace(note, end=max(note.end, note.start)))
        else:
            self.put(replace(note, start=min(note.start, end), end=end))
        return note.id
