"""Keeping stretches of a take, handing them back, locking them, and asking for another."""

from collections.abc import Callable

from bpy.types import Scene

from ..engine.looks import SHORTEST, Look, Source, during
from ..engine.notes import edits
from ..engine.notes.value import BlinkNote, KeptLook, Notes, RetakeNote
from ..engine.overlays import retakes
from ..scene.live import (
    diagnostics,
    layers,
    listing,
    pieces,
    recording,
    saved_takes,
    scheduler,
    solve,
)
from ..scene.live.cache import GazeCache
from ..scene.properties import seeds, settings, take_range
from ..scene.read.frame_range import FrameRange
from . import checks, notes
from .checks import Armatures


def keep(armatures: Armatures, start: int | None = None, end: int | None = None) -> None:
    """Store the looks and blinks on these frames, or on all. It changes no pose."""
    _edit_takes(armatures, lambda cache, row: with_kept(cache, row, start, end))


def _edit_takes(armatures: Armatures, change: Callable[[GazeCache, int], Notes]) -> None:
    """For an edit that depends on the character's take."""
    every = checks.each_solved(checks.characters(armatures))
    notes.store({cache.description.characters[row].obj: change(cache, row) for cache, row in every})


def with_kept(cache: GazeCache, row: int, start: int | None, end: int | None) -> Notes:
    description, take = cache.description, cache.takes[row]
    frame_range = description.frame_range
    first, last = checks.frames_in(frame_range, start, end)
    checks.require_live_on_show(cache, row, first, last)
    frames = range(first - frame_range.start, last + 1 - frame_range.start)
    looks = [pieces.as_kept(e, description) for e in _free_looks(take.uncued, frames, frame_range)]
    # A lock may hide looks and blinks that nobody has seen. Its own blinks can be kept instead.
    unseen = listing.hidden_by_lock(cache, row)
    looks = [e for e in looks if not any(u.start <= e.start and e.end <= u.end for u in unseen)]
    blinks = [
        BlinkNote(frame=each.frame, amount=each.amount, duration=each.duration, is_kept=True)
        for each in listing.editable_blinks(cache, row)
        if first <= each.frame <= last and each.source == Source.FREE
    ]
    stored = description.notes[row].notes
    taken = {each.frame for each in stored.blinks if each.enabled}
    return edits.keep(stored, looks, [e for e in blinks if e.frame not in taken], first, last)


def _free_looks(looks: list[Look], frames: range, frame_range: FrameRange) -> list[Look]:
    """The free looks on these frames. One that the range would leave a sliver of is taken whole."""
    start, stop, shortest = frames.start, frames.stop, SHORTEST * frame_range.fps
    for look in looks:
        if 0 < frames.start - look.start < shortest and frames.start < look.stop:
            start = look.start
        if 0 < look.stop - frames.stop < shortest and look.start < frames.stop:
            stop = look.stop
    inside = during(looks, start, min(stop, frame_range.frames))
    return [each for each in inside if each.source == Source.FREE]


def release(armatures: Armatures, start: int | None = None, end: int | None = None) -> None:
    """Hand the looks and blinks on these frames, or on all, back to the character. Cues stay."""
    rigs = checks.characters(armatures)
    for rig in rigs:
        checks.frames_in(FrameRange.of(checks.scene_of(rig)), start, end)
    # An end that is left open also reaches what was kept before the range was narrowed.
    first, last = checks.open_range(start, end)
    notes.edit(rigs, lambda old: edits.release(old, first, last))


def release_skipped(armatures: Armatures) -> None:
    """Forget the kept looks in the range that cannot be played, as when a target is deleted."""

    def released(cache: GazeCache, row: int) -> Notes:
        ids = {note.id for note, _ in diagnostics.skipped(cache, row) if isinstance(note, KeptLook)}
        return cache.description.notes[row].notes.remove(lambda note: note.id in ids)

    _edit_takes(armatures, released)


def new_take(*armatures: Armatures, start: int | None = None, end: int | None = None) -> None:
    """Give each an unused seed; or, with a range, another take there. What is kept stays."""
    rigs = checks.characters(armatures)
    seeds.reseed_duplicates()
    if start is not None or end is not None:
        _edit_takes(rigs, lambda cache, row: _retaken(cache, row, start, end))
        return
    unused = seeds.unused_seeds(max(settings.character(rig).seed for rig in rigs) % 2**30)
    for rig in rigs:
        settings.character(rig).seed = next(unused)
    notes.edit(rigs, lambda old: old.remove(lambda note: isinstance(note, RetakeNote)))


def _retaken(cache: GazeCache, row: int, start: int | None, end: int | None) -> Notes:
    description, take = cache.description, cache.takes[row]
    frame_range, old = description.frame_range, description.notes[row].notes
    first, last = checks.frames_in(frame_range, start, end)
    latest = old.retakes[-1].seed if old.retakes else description.characters[row].parameters["seed"]
    seed = (latest * 1_103_515_245 + 12_345) % 2**31  # The next of the C library's generator.
    at = frame_range.start
    frames = range(first - at, last + 1 - at)
    found = retakes.plan(take.looks, take.uncued, seed, frames, frame_range.frames, frame_range.fps)
    new = [
        RetakeNote(seed=seed, start=at + e.start, end=at + e.stop - 1, settled=at + e.settled)
        for e in found
    ]
    return edits.add_retakes(old, new)


def lock(armature: Armatures, frame: int | None = None) -> None:
    """Hold the gaze up to and including `frame` as it shows now, whatever is changed later."""
    rigs = checks.characters(armature)
    with scheduler.working(checks.scene_of(rigs[0])) as cache:
        frame = cache.scene.frame_current if frame is None else frame
        last = checks.frame_in(cache.description.frame_range, "frame", frame)
        rows = [checks.row_of(cache, rig) for rig in rigs]
        solve.finish(layers.update_layers(cache, cache.all_frames))
        for row in rows:
            recording.require_lockable(cache, row)
        for row in rows:
            recording.lock(cache, row, last)
    scheduler.changed(only_settings=True)


def unlock(armature: Armatures, start: int | None = None) -> None:
    """Let the locked frames follow the scene again: all of them, or those from `start` on."""
    rigs, (first, _) = checks.characters(armature), checks.open_range(start, None)
    for rig in rigs:
        recording.unlock(rig, first, FrameRange.of(checks.scene_of(rig)).fps)
    scheduler.changed(only_settings=True)


def fit_take(scene: Scene | None = None) -> None:
    """Start and end the take with the scene's range. Narrowing the range alone does not."""
    take_range.forget(checks.scene(scene))
    scheduler.changed()


def update_take(armatures: Armatures) -> None:
    """Stop playing a take as it was saved by another version, and play this version's."""
    for rig in checks.characters(armatures):
        saved_takes.drop(rig)
    scheduler.changed()
