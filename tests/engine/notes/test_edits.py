"""Seeded properties of the edits to notes. None of this needs Blender."""

import random
from dataclasses import replace
from itertools import groupby

import pytest

from visual_attention.engine.looks import Details
from visual_attention.engine.notes import edits, look_edits
from visual_attention.engine.notes.look_edits import Piece, Timeline
from visual_attention.engine.notes.value import (
    NEW,
    BlinkGap,
    BlinkNote,
    Cue,
    GestureNote,
    KeptLook,
    Notes,
)

FRAMES = range(1, 241)


@pytest.fixture(params=range(40))
def chance(request):
    return random.Random(request.param)


def stretch(chance):
    start = chance.randrange(1, 220)
    return start, min(start + chance.randrange(3, 120), FRAMES[-1])


def random_notes(chance):
    """Each look has a point of its own, by which it is known after an edit."""
    found = []
    for number in range(chance.randrange(2, 6)):
        start, end = stretch(chance)
        found.append(Cue(start=start, end=end, kind="LOOK_AT_POINT", point=(number, 0, 0)))
    for start in chance.sample(range(1, 240, 30), 4):
        point = (start, 1, 0)
        found.append(KeptLook(start=start, end=start + 29, point=point, details=Details(0)))
    found += [BlinkNote(frame=frame) for frame in chance.sample(FRAMES, 6)]
    found += [
        GestureNote(kind="NOD", frame=frame, amount=1, duration=1)
        for frame in chance.sample(FRAMES, 3)
    ]
    return Notes().add(*found)


def playing(notes):
    """The note on each frame. A cue wins over a kept look, and over a cue that began earlier."""
    free = (
        KeptLook(start=start, end=start + 29, point=(start, 2, 0), details=Details(0))
        for start in range(1, 240, 30)
    )
    order = [*free, *notes.kept_looks, *sorted(notes.cues, key=lambda e: e.start - e.cut_off)]
    return {frame: note for note in order for frame in range(note.start, note.end + 1)}


def timeline_of(notes):
    pieces = []
    for note, frames in groupby(FRAMES, key=playing(notes).get):
        start, *_, end = [*frames] * 2
        pieces.append(
            Piece(start, end, replace(note, start=start, end=end) if note.id == NEW else note)
        )
    return Timeline(notes, pieces, seed=1, fps=24)


def differing(before, after):
    old, new = playing(before), playing(after)
    return {frame for frame in FRAMES if old[frame].point != new[frame].point}


def pick(chance):
    timeline = timeline_of(random_notes(chance))
    at = chance.randrange(len(timeline.pieces))
    piece = timeline.pieces[at]
    return timeline, at, set(range(piece.start, piece.end + 1))


def assert_sound(before, after):
    ids = [note.id for note in after]
    assert len(set(ids)) == len(ids)
    assert all(NEW < each <= after.last_id for each in ids)
    assert (after.blinks, after.gestures) == (before.blinks, before.gestures)
    assert all(note.start <= note.end for note in (*after.cues, *after.kept_looks))


def test_a_new_target_changes_the_frames_of_that_piece_alone_and_loses_no_note(chance):
    timeline, at, own = pick(chance)
    after = look_edits.change(timeline, at, {"point": (9, 9, 9)}, min(own), max(own))
    assert differing(timeline.notes, after) == own
    assert {note.id for note in timeline.notes} <= {note.id for note in after}
    assert_sound(timeline.notes, after)


def test_keeping_or_splitting_a_piece_changes_nothing_that_plays(chance):
    timeline, at, own = pick(chance)
    kept, note_id = look_edits.keep(timeline, at)
    assert differing(timeline.notes, kept) == set()
    assert {frame for frame in FRAMES if playing(kept)[frame].id == note_id} == own
    if len(own) > 1:
        split = look_edits.split(timeline, at, max(own))
        assert differing(timeline.notes, split) == set()
        assert playing(split)[max(own)].id != playing(split)[min(own)].id
        assert_sound(timeline.notes, split)


def test_removing_or_shortening_a_piece_changes_its_own_frames_alone(chance):
    timeline, at, own = pick(chance)
    removed = look_edits.remove(timeline, at)
    assert differing(timeline.notes, removed) == own
    end = chance.randint(min(own), max(own))
    shortened = look_edits.change(timeline, at, {}, min(own), end)
    assert differing(timeline.notes, shortened) == {frame for frame in own if frame > end}
    for after in (removed, shortened):
        assert_sound(timeline.notes, after)


def test_releasing_a_range_leaves_the_cues_and_all_that_is_outside_it(chance):
    notes, (start, end) = random_notes(chance), stretch(chance)
    after = edits.release(notes, start, end)
    assert all(start <= frame <= end for frame in differing(notes, after))
    assert not any(note.overlaps(start, end) for note in after.kept_looks)
    assert after.blinks == tuple(each for each in notes.blinks if not start <= each.frame <= end)
    assert (after.cues, after.gestures) == (notes.cues, notes.gestures)


def test_a_moved_blink_keeps_its_id_and_no_automatic_one_takes_its_old_frame(chance):
    notes = random_notes(chance)
    blink = chance.choice(notes.blinks)
    frame = chance.choice(sorted(set(FRAMES) - {each.frame for each in notes.blinks}))
    after = edits.change_blink(notes, blink.frame, BlinkNote(frame=frame))
    gap = BlinkGap(start=blink.frame, end=blink.frame, id=notes.last_id + 1)
    assert set(after) ^ set(notes) == {blink, replace(blink, frame=frame), gap}


def test_the_id_of_a_removed_note_is_not_given_out_again():
    notes = Notes().add(BlinkNote(frame=1), BlinkNote(frame=2))
    after = edits.remove_blinks(notes, 2, 2).add(BlinkNote(frame=3))
    assert notes.blinks[1].id not in {note.id for note in after}
