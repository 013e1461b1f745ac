"""Keeping stretches of a take, handing them back, and asking for another."""

from itertools import groupby

from bpy.types import Object, Scene

from ..engine.looks import SHORTEST, Look, Source, during
from ..engine.overlays import retakes
from ..engine.take import Take
from ..engine.turn_timing import TURN_OVER
from ..errors import AttentionError
from ..scene.live import scheduler, stored_looks
from ..scene.properties import lock, seeds, settings, take_range
from ..scene.properties.declare import discard, discard_all
from ..scene.read import limits, notes
from ..scene.read.description import SceneDescription
from ..scene.read.frame_range import FrameRange
from . import checks
from .checks import Armatures


def keep(armatures: Armatures, start: int | None = None, end: int | None = None) -> None:
    """Store the looks and blinks on these frames, or on all. It changes no pose."""
    work = []
    for rig, description, take in checks.takes(checks.characters(armatures)):
        frame_range = description.frame_range
        first, last = checks.frames_in(frame_range, start, end)
        frames = range(first - frame_range.start, last + 1 - frame_range.start)
        looks = _free_looks(take.uncued, frames, frame_range)
        blinks = [
            each for each in take.blinks if each.frame in frames and each.source == Source.FREE
        ]
        checks.room_for(rig, "kept_looks", len(looks))
        checks.room_for(rig, "blinks", len(blinks))
        work.append((settings.character(rig), description, looks, blinks, first, last))
    with scheduler.writing_notes():
        for stored, description, looks, blinks, first, last in work:
            for look in looks:
                stored_looks.add_look(stored, look, description)
            stored_looks.keep_blinks(stored, blinks, description.frame_range.start, first, last)


def _free_looks(looks: list[Look], frames: range, frame_range: FrameRange) -> list[Look]:
    """Those on these frames. One that the range would leave a sliver of is taken whole."""
    start, stop, shortest = frames.start, frames.stop, SHORTEST * frame_range.fps
    for look in looks:
        if 0 < frames.start - look.start < shortest and frames.start < look.stop:
            start = look.start
        if 0 < look.stop - frames.stop < shortest and look.start < frames.stop:
            stop = look.stop
    return [
        each
        for each in during(looks, start, min(stop, frame_range.frames))
        if each.source == Source.FREE
    ]


def release(armatures: Armatures, start: int | None = None, end: int | None = None) -> None:
    """Hand the looks and blinks on these frames, or on all, back to the character. Cues stay."""
    rigs = checks.characters(armatures)
    for rig in rigs:
        checks.frames_in(FrameRange.of(checks.scene_of(rig)), start, end)
    # Left open, an end also reaches what was kept before the range was narrowed.
    first = -checks.LAST_FRAME if start is None else int(start)
    last = checks.LAST_FRAME if end is None else int(end)
    with scheduler.writing_notes():
        for rig in rigs:
            stored = settings.character(rig)
            stored_looks.clear_range(stored.kept_looks, first, last)
            stored_looks.clear_range(stored.blink_gaps, first, last)
            stored_looks.remove_blinks(stored, first, last)


def release_skipped(armatures: Armatures) -> None:
    """Forget the kept looks in the range that cannot be played, as when a target is deleted."""
    for rig, description, _ in checks.takes(checks.characters(armatures)):
        rows, frame_range = settings.character(rig).kept_looks, description.frame_range
        for index in reversed(range(len(rows))):
            row = rows[index]
            if notes.is_in(row, frame_range) and notes.fault(
                rig, row, frame_range, description.index
            ):
                discard(rows, index)
    scheduler.changed()


def new_take(*armatures: Armatures, start: int | None = None, end: int | None = None) -> None:
    """Give each an unused seed; or, with a range, another take there. What is kept stays."""
    rigs = checks.characters(armatures)
    seeds.reseed_duplicates()
    if start is not None or end is not None:
        _retake(rigs, start, end)
        return
    unused = seeds.unused_seeds(max(settings.character(rig).seed for rig in rigs) % 2**30)
    for rig in rigs:
        stored = settings.character(rig)
        stored.seed = next(unused)
        discard_all(stored.retakes)
    scheduler.changed()


def _retake(rigs: list[Object], start: int | None, end: int | None) -> None:
    work = []
    for rig, description, take in checks.takes(rigs):
        frame_range = description.frame_range
        first, last = checks.frames_in(frame_range, start, end)
        found = _retakes_in(
            rig, description, take, first - frame_range.start, last + 1 - frame_range.start
        )
        if len(settings.character(rig).retakes) + len(found) > limits.MOST_RETAKES:
            raise AttentionError(
                f"'{rig.name}' would have more than {limits.MOST_RETAKES} ranges with a take of "
                "their own. Keep the whole take and press New Take, which clears them."
            )
        work.append((rig, found, frame_range.start))
    with scheduler.writing_notes():
        for rig, found, first in work:
            for retake in found:
                stored_looks.add_retake(settings.character(rig), retake, first)


def _retakes_in(
    rig: Object, description: SceneDescription, take: Take, start: int, stop: int
) -> list[retakes.Retake]:
    """One for each stretch of the range that is not kept."""
    stored, frame_range = settings.character(rig), description.frame_range
    latest = stored.retakes[-1].seed if stored.retakes else stored.seed
    seed = (latest * 1_103_515_245 + 12_345) % 2**31  # The next of the C library's generator.
    stop = take.frames if stop == frame_range.frames else stop
    groups = groupby(during(take.uncued, start, stop), key=lambda look: look.source)
    free = [list(group) for source, group in groups if source == Source.FREE]
    stretches = [(e[0].start, e[-1].stop) for e in free if e[0].start < frame_range.frames]
    found, is_short = [], stop - start < retakes.EXACT_FROM * frame_range.fps
    for first, last in stretches:
        arguments = take.looks, seed, first, last, frame_range.fps
        if retake := retakes.within(*arguments):
            found.append(retake)
        elif is_short or last + TURN_OVER * frame_range.fps <= stop:
            found.append(retakes.roughly(*arguments))
    return found


def fit_take(scene: Scene | None = None) -> None:
    """Start and end the take with the scene's range. Narrowing the range alone does not."""
    take_range.forget(checks.scene(scene))
    scheduler.changed()


def update_take(armatures: Armatures) -> None:
    """Stop playing a take as it was saved by another version, and play this version's."""
    for rig in checks.characters(armatures):
        stored = settings.character(rig)
        stored.saved_take = stored.saved_inputs = ""
        lock.store_targets(stored.saved_targets, {})
    scheduler.changed()
