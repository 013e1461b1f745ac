"""Putting time into a shot and taking it out, and moving and copying notes."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from bpy.types import Object, Scene

from .. import compat
from ..engine.notes import time_edits
from ..engine.notes.time_edits import Cut
from ..engine.notes.value import BlinkGap, GestureNote, LookNote, Note, Notes
from ..errors import AttentionError
from ..scene.bake import state
from ..scene.keys import recutting
from ..scene.live import layers, recording, saved_takes, scheduler, shown, solve
from ..scene.properties import note_lists, recordings, settings, take_range
from ..scene.properties.declare import discard
from ..scene.read import index, limits, speech_sources
from ..scene.read.frame_range import FrameRange
from . import checks, notes, speech, takes
from .checks import Armatures


def insert_time(scene: Scene, frame: int, frames: int, keys: bool = True) -> str:
    """All from `frame` on comes `frames` later. A negative number takes out frames from `frame` on.

    Without `keys`, the user has moved their own keys, strips and markers already. Returns a report.
    """
    scene = checks.scene(scene)
    cut = Cut(checks.frame("frame", frame), checks.frame("frames", frames))
    rigs = [checks.character(e) for e in index.characters(scene) if not settings.is_linked(e)]
    frame_range = FrameRange.of(scene)
    _require_possible(scene, rigs, cut)
    if not cut.frames:
        return "No time was inserted."
    followed = [rig for rig in rigs if not (keys and any(speech_sources.moved(rig, scene)))]
    try:
        with nullcontext() if keys else recutting.moved_back(scene, cut, frame_range.stretch):
            scheduler.changed()
            kept, locked = _hold_later_frames(scene, rigs, cut)
    finally:
        scheduler.changed()
    first = cut.start_of(frame_range.start) if cut.frame < frame_range.start else frame_range.start
    delay = round(cut.frames) - (first - frame_range.start)
    old = {rig: note_lists.read(rig) for rig in rigs}
    notes.store({rig: time_edits.recut(kept.get(rig, old[rig]), cut, delay) for rig in rigs})

    for rig in rigs:
        stored = settings.character(rig)
        stored.lock = recordings.recut(stored.lock, cut)
        if settings.is_baked(rig):
            record = settings.bake_record(rig)
            record.take = recordings.recut(record.take, cut)
    gone = [e for each in old.values() for e in each if time_edits.is_removed(e, cut)]
    removed = sum(not isinstance(e, BlinkGap) for e in gone) + _recut_scene(scene, cut)
    left = recutting.move(scene, cut, frame_range.stretch, bool(keys))
    pieces = recutting.move_sequencer(scene, cut) if keys and scene.sequence_editor else {}
    for rig in rigs:
        speech.recut(rig, scene, cut, pieces, rig in followed)
    scheduler.forget()
    scheduler.show(scene)
    return _report(cut, bool(kept), locked, removed, left)


def _require_possible(scene: Scene, rigs: Sequence[Object], cut: Cut) -> None:
    start, end = scene.frame_start, scene.frame_end
    if scene.library:
        raise AttentionError(f"The scene '{scene.name}' is linked. Make it local first.")
    if cut.removes(start, end):
        raise AttentionError(f"That would take out all of frames {start} to {end}. Take out fewer.")
    if cut.start_of(start) < 0:
        raise AttentionError("The scene would start before frame 0. Take out later frames.")
    limits.check_size(cut.end_of(end) - start + 1, len(rigs), 0)
    for owner in recutting.owners_in(scene)[0]:
        if (animation := compat.animation_of(owner)) and animation.use_tweak_mode:
            raise AttentionError(f"'{owner.name}' is in NLA tweak mode. Leave that first.")
    for rig in filter(settings.is_baked, rigs):
        record = state.record_of(rig)
        if not (record.take and state.stored(record).is_copy and not compat.uses_nla(rig)):
            raise AttentionError(
                f"The bake of '{rig.name}' is in the NLA or from another version, and cannot be "
                "cut. Remove the bake, or bake again into a copy of the action."
            )


def _hold_later_frames(
    scene: Scene, rigs: Sequence[Object], cut: Cut
) -> tuple[dict[Object, Notes], list[str]]:
    """Each choice follows from the last, so the later ones would change unless they are stored.

    Returns the notes with those looks kept, and the names of those who had to be locked instead.
    """
    if not rigs:
        return {}, []
    with scheduler.working(scene) as cache:
        solve.finish(layers.prepare_to_bake(cache, float("inf")))
        frame_range = cache.description.frame_range
        first, kept = max(round(cut.resumes), frame_range.start), {}
        rows = {rig: cache.rows[rig.session_uid] for rig in rigs if rig.session_uid in cache.rows}
        saved = [rig for rig, row in rows.items() if shown.saved_take(cache, row)]
        for rig in rows.keys() - saved if first <= frame_range.end else ():
            kept[rig] = takes.with_kept(cache, rows[rig], first, None)
            notes.require_room(rig, kept[rig])
        for rig in saved:
            recording.lock(cache, rows[rig], frame_range.end)
            saved_takes.drop(rig)
    return kept, [rig.name for rig in saved]


def _recut_scene(scene: Scene, cut: Cut) -> int:
    """Move its ranges and its sounds. Returns how many sounds were removed."""

    def moved(start: int, end: int) -> tuple[int, int]:
        return start if start <= cut.frame else cut.start_of(start), cut.end_of(end)

    take, stored = moved(*take_range.of(scene)), settings.scene_settings(scene)
    for names in (("frame_start", "frame_end"), ("frame_preview_start", "frame_preview_end")):
        if names[0] == "frame_start" or scene.use_preview_range:
            frames = moved(*(getattr(scene, name) for name in names))
            for name, frame in [*zip(names, frames, strict=True)] * 2:  # Each clamps the other.
                setattr(scene, name, frame)
    if stored.is_property_set("take_range"):
        stored.take_range = take
    gone = [at for at, each in enumerate(stored.sounds) if cut.removes(each.frame, each.frame)]
    for each in stored.sounds:
        each.frame = cut.start_of(each.frame)
    for at in reversed(gone):
        discard(stored.sounds, at)
    return len(gone)


def _report(cut: Cut, kept: bool, locked: list[str], removed: int, left: set[str]) -> str:
    lines = [
        f"Inserted {cut.frames} frames before frame {cut.frame}."
        if cut.frames > 0
        else f"Took out frames {cut.frame} to {cut.resumes - 1}."
    ]
    lines += ["The later looks and blinks are now kept, so that they stay as they were."] * kept
    if locked:
        lines.append(f"A take from another version is now locked: {', '.join(locked)}.")
    if removed:
        lines.append(f"Notes and sounds that lay in those frames were removed: {removed}.")
    if left:
        lines.append(f"These repeat or are linked, and were not moved: {', '.join(sorted(left))}.")
    return " ".join(lines)


def move_notes(armatures: Armatures, start: int, end: int, by: int) -> None:
    """Move each cue, kept look, blink, gesture and retake that begins on these frames."""
    frames, by = checks.open_range(start, end), checks.frame("by", by)

    def moved(old: Notes) -> Notes:
        return time_edits.move(old, {e.id for e in time_edits.beginning_in(old, *frames)}, by)

    notes.edit(checks.characters(armatures), moved)


def copy_notes(source: Object, armatures: Armatures, start: int, end: int, to: int) -> None:
    """Copy the notes that begin on these frames, so that `start` lands on `to`."""
    source, frames = checks.character(source), checks.open_range(start, end)
    by = checks.frame("to", to) - checks.frame("start", start)
    copied = time_edits.beginning_in(note_lists.read(source), *frames)
    notes.store({e: pasted(e, copied, source, by) for e in checks.characters(armatures)})


def pasted(rig: Object, copied: Sequence[Note], source: Object | None, by: int) -> Notes:
    """The character's notes with copies of `source`'s. A look at itself becomes one at `source`."""

    def fitted(note: Note) -> Note:
        is_at_itself = isinstance(note, LookNote | GestureNote) and note.target == rig != source
        return replace(note, target=source) if is_at_itself else note

    return time_edits.paste(note_lists.read(rig), list(map(fitted, copied)), by)
