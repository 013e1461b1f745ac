"""Moving notes in time, without Blender."""

import random

import pytest

from visual_attention.engine.looks import Details
from visual_attention.engine.notes import time_edits
from visual_attention.engine.notes.time_edits import Cut, frames_of
from visual_attention.engine.notes.value import BlinkNote, Cue, KeptLook, Notes


def some_notes(chance):
    starts = sorted(chance.sample(range(300), 12))
    kept = [
        KeptLook(start=a, end=b - 1, details=Details(0))
        for a, b in zip(starts[::2], starts[1::2], strict=True)
    ]
    cues = [Cue(start=at, end=at + chance.randrange(60)) for at in chance.sample(range(300), 5)]
    return Notes().add(*kept, *cues, *(BlinkNote(frame=at) for at in chance.sample(range(300), 6)))


@pytest.mark.parametrize("seed", range(30))
def test_taking_inserted_time_out_again_gives_the_same_notes(seed):
    chance = random.Random(seed)
    notes, cut = some_notes(chance), Cut(chance.randrange(300), chance.randrange(1, 50))
    longer = time_edits.recut(notes, cut, cut.frames)
    assert len(list(longer)) == len(list(notes)) + 1
    assert list(time_edits.recut(longer, cut.undone, -cut.frames)) == list(notes)


@pytest.mark.parametrize("seed", range(30))
def test_removed_time_takes_only_the_notes_that_lie_wholly_in_it(seed):
    chance = random.Random(seed)
    notes, first, count = some_notes(chance), chance.randrange(250), chance.randrange(1, 80)
    shorter = {note.id: note for note in time_edits.recut(notes, Cut(first, -count), -count)}
    for note in notes:
        start, end = frames_of(note)
        left = [
            e if e < first else e - count
            for e in range(start, end + 1)
            if not 0 <= e - first < count
        ]
        assert (frames_of(shorter[note.id]) if left else note.id in shorter) == (
            (left[0], left[-1]) if left else False
        )


@pytest.mark.parametrize("seed", range(30))
def test_moved_looks_never_overlap_and_no_cue_is_lost(seed):
    chance = random.Random(seed)
    notes, by = some_notes(chance), chance.randrange(-80, 80)
    chosen = time_edits.beginning_in(notes, 100, 200)
    for new in (
        time_edits.move(notes, {e.id for e in chosen}, by),
        time_edits.paste(notes, chosen, by),
    ):
        frames = [frame for each in new.kept_looks for frame in range(each.start, each.end + 1)]
        assert len(frames) == len(set(frames))
        assert {cue.id for cue in notes.cues} <= {cue.id for cue in new.cues}
        assert {(type(e), frames_of(e)[0] + by) for e in chosen} <= {
            (type(e), frames_of(e)[0]) for e in new
        }
