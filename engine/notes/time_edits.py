"""Edits that move notes in time: with a cut in the shot, by themselves, or as copies."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from . import edits
from .value import (
    NEW,
    BlinkGap,
    BlinkNote,
    Delay,
    GestureNote,
    KeptLook,
    Note,
    Notes,
    RetakeNote,
    Span,
)


@dataclass(frozen=True)
class Cut:
    """`frames` are put in before `frame`. If negative, they are taken out from `frame` on."""

    frame: float
    frames: float

    @property
    def resumes(self) -> float:
        """The first of the old frames that are moved."""
        return self.frame - min(self.frames, 0)

    @property
    def undone(self) -> "Cut":
        return Cut(self.frame, -self.frames)

    def removes(self, start: float, end: float) -> bool:
        return self.frame <= start and end < self.resumes

    def start_of(self, frame: int) -> int:
        """Where something that starts on this frame starts afterwards."""
        return frame if frame < self.frame else round(max(frame, self.resumes) + self.frames)

    def end_of(self, frame: int) -> int:
        return frame if frame < self.frame else round(max(frame, self.resumes - 1) + self.frames)


def frames_of(note: Note) -> tuple[int, int]:
    if isinstance(note, Span):
        return note.start, note.end
    assert isinstance(note, BlinkNote | GestureNote | Delay)
    return note.frame, note.frame


def is_removed(note: Note, cut: Cut) -> bool:
    return not isinstance(note, Delay) and cut.removes(*sorted(frames_of(note)))


def recut(notes: Notes, cut: Cut, delay: int) -> Notes:
    """A note that spans the cut is stretched. Chance after the cut comes `delay` frames later."""
    moved = [_on(e, cut.start_of(frames_of(e)[0]), cut.end_of(frames_of(e)[1])) for e in notes]
    moved = [
        replace(new, settled=cut.start_of(old.settled)) if isinstance(old, RetakeNote) else new
        for old, new in zip(notes, moved, strict=True)
        if not is_removed(old, cut)
    ]
    delays = Counter({cut.start_of(round(cut.frame)): delay})
    for each in notes.delays:
        delays[cut.start_of(each.frame)] += each.by
    others = [note for note in moved if not isinstance(note, Delay)]
    return notes.with_only([*others, *(Delay(frame=at, by=by) for at, by in delays.items() if by)])


def beginning_in(notes: Notes, start: int, end: int) -> list[Note]:
    return [e for e in notes if not isinstance(e, Delay) and start <= frames_of(e)[0] <= end]


def move(notes: Notes, ids: Collection[int], by: int) -> Notes:
    """What a moved look, blink or gesture lands on gives way. Cues may overlap."""
    moved = {note.id: _later(note, by) for note in notes if note.id in ids}
    notes = notes.replace_each(lambda note: [moved.get(note.id, note)])
    return _give_way(notes, moved.values(), ids)


def paste(notes: Notes, copied: Sequence[Note], by: int) -> Notes:
    """The copies get the ids after `notes.last_id`."""
    pasted = notes.add(*(replace(_later(note, by), id=NEW) for note in copied))
    ids = range(notes.last_id + 1, pasted.last_id + 1)
    return _give_way(pasted, [note for note in pasted if note.id in ids], ids)


def _give_way(notes: Notes, landed: Iterable[Note], ids: Collection[int]) -> Notes:
    taken, spans = set(), {KeptLook: [], BlinkGap: []}
    for note in landed:
        if isinstance(note, BlinkNote | GestureNote):
            taken.add((type(note), note.frame))
        elif isinstance(note, KeptLook | BlinkGap):
            own = spans[type(note)]
            # A kept take is thousands of looks end to end, and is cleared in one go.
            is_joined = own and own[-1][1] + 1 == note.start
            own.append((own.pop()[0] if is_joined else note.start, note.end))
    for kind, own in spans.items():
        for start, end in own:
            notes = edits.clear(notes, kind, start, end, spare=ids)
    return notes.remove(lambda e: e.id not in ids and (type(e), frames_of(e)[0]) in taken)


def _later(note: Note, by: int) -> Note:
    note = replace(note, settled=note.settled + by) if isinstance(note, RetakeNote) else note
    return _on(note, *(frame + by for frame in frames_of(note)))


def _on(note: Note, start: int, end: int) -> Note:
    return (
        replace(note, start=start, end=end)
        if isinstance(note, Span)
        else replace(note, frame=start)
    )
