"""Edits to ranges, blinks, gestures and retakes. Each returns new notes, and changes none."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from .value import NEW, BlinkGap, BlinkNote, GestureNote, KeptLook, Note, Notes, RetakeNote, Span


def clear(
    notes: Notes, kind: type[Span], start: int, end: int, spare: Collection[int] = ()
) -> Notes:
    """Take these frames out of each note of one kind, except those whose ids are spared."""

    def remains(note: Note) -> list[Note]:
        if not isinstance(note, kind) or note.id in spare or not note.overlaps(start, end):
            return [note]
        before: list[Note] = [replace(note, end=start - 1)] if note.start < start else []
        after = replace(note, start=end + 1, id=NEW if before else note.id)
        return [*before, after] if note.end > end else before

    return notes.replace_each(remains)


def keep(
    notes: Notes, looks: Iterable[KeptLook], blinks: Iterable[BlinkNote], start: int, end: int
) -> Notes:
    """Store what the character chose on these frames. It then chooses no other blinks there."""
    return _bar_blinks(notes.add(*looks, *blinks), start, end)


def release(notes: Notes, start: int, end: int) -> Notes:
    """Hand the looks and blinks on these frames back to the character."""
    notes = clear(clear(notes, KeptLook, start, end), BlinkGap, start, end)
    return _without(notes, BlinkNote, start, end)


def place(notes: Notes, new: BlinkNote | GestureNote) -> Notes:
    """Add a blink or a gesture, in place of any that is on the same frame."""
    return _without(notes, type(new), new.frame, new.frame).add(new)


def change_blink(notes: Notes, frame: int, new: BlinkNote) -> Notes:
    """The blink on `frame` may be automatic, so none is left to come back there."""
    return _bar_blinks(_move(notes, notes.blinks, frame, new), frame, frame)


def change_gesture(notes: Notes, frame: int, new: GestureNote) -> Notes:
    return _move(notes, notes.gestures, frame, new)


def remove_blinks(notes: Notes, start: int, end: int) -> Notes:
    """Leave no blink on these frames, automatic or placed."""
    return _bar_blinks(_without(notes, BlinkNote, start, end), start, end)


def remove_gestures(notes: Notes, start: int, end: int) -> Notes:
    return _without(notes, GestureNote, start, end)


def add_retakes(notes: Notes, retakes: Collection[RetakeNote]) -> Notes:
    """An older retake of the very same frames would be wholly hidden, so it is removed."""
    frames = {(each.start, each.end, each.settled) for each in retakes}
    hidden = {each.id for each in notes.retakes if (each.start, each.end, each.settled) in frames}
    return notes.remove(lambda note: note.id in hidden).add(*retakes)


def _move(
    notes: Notes, among: Iterable[BlinkNote | GestureNote], frame: int, new: BlinkNote | GestureNote
) -> Notes:
    """Change the note on `frame` into `new`. It keeps its id."""
    old = next((each for each in among if each.enabled and each.frame == frame), None)
    if old is None:
        return place(notes, new)
    in_the_way = {e.id for e in among if e.id != old.id and e.frame in (frame, new.frame)}
    return notes.remove(lambda note: note.id in in_the_way).put(replace(new, id=old.id))


def _bar_blinks(notes: Notes, start: int, end: int) -> Notes:
    return clear(notes, BlinkGap, start, end).add(BlinkGap(start=start, end=end))


def _without(notes: Notes, kind: type[BlinkNote | GestureNote], start: int, end: int) -> Notes:
    return notes.remove(lambda note: isinstance(note, kind) and start <= note.frame <= end)
