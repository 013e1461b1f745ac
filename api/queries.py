"""Asking what a character does, and why."""

from collections.abc import Generator
from dataclasses import replace

from bpy.types import Collection, Object, Scene

from ..errors import AttentionError, Problem
from ..scene.live import diagnostics, scheduler, solve
from ..scene.live.results import Answer, Blink, Look, Results
from ..scene.read import index
from ..scene.read.frame_range import FrameRange
from . import checks


def characters_in(scene: Scene) -> list[Object]:
    return index.characters(checks.scene(scene))


def perceivables_in(scene: Scene) -> list[Object | Collection]:
    return index.tagged(checks.scene(scene))


def solve_in_steps(scene: Scene, patience: float = 0.1) -> Generator[float, None, None]:
    """Work out the whole range, yielding the progress, so that `looks` then answers at once."""
    with scheduler.working(checks.scene(scene)) as cache:
        yield from solve.solve(cache, None, patience)


def looks(armature: Object) -> list[Look]:
    """Every look over the scene's range, in order."""
    every, shown = looks_of_take(armature), _shown_range(armature)
    return [
        replace(look, start=max(look.start, shown.start), end=min(look.end, shown.end))
        for look in every
        if look.start <= shown.end and look.end >= shown.start
    ]


def blinks(armature: Object) -> list[Blink]:
    """Every blink over the scene's range, in order."""
    every, shown = blinks_of_take(armature), _shown_range(armature)
    return [blink for blink in every if shown.start <= blink.frame <= shown.end]


def _shown_range(armature: Object) -> FrameRange:
    return FrameRange.shown(checks.scene_of(checks.character(armature)))


def looks_of_take(armature: Object) -> list[Look]:
    """Also those outside a range that has been narrowed."""
    with checks.cached(armature) as (cache, row):
        is_saved = cache.description.characters[row].saved_take
        solve.finish(
            solve.solve(cache) if is_saved else solve.choose_looks(cache, cache.all_frames.stop)
        )
        return [each.look for each in Results(cache).looks(row)]


def blinks_of_take(armature: Object) -> list[Blink]:
    """Also those outside a range that has been narrowed."""
    with checks.cached(armature) as (cache, row):
        solve.finish(solve.choose_looks(cache, cache.all_frames.stop))
        return [blink for blink, _ in Results(cache).blinks(row)]


def explain(armature: Object, frame: int | None = None) -> list[Answer]:
    """For each perceivable, why it is or is not looked at on a frame."""
    with checks.cached(armature) as (cache, row):
        frame = cache.scene.frame_current if frame is None else checks.frame("frame", frame)
        solve.finish(solve.choose_looks(cache, cache.description.frame_range.index(frame) + 1))
        return Results(cache).explain(row, frame)


def cue_problems(armature: Object) -> dict[int, str]:
    """By place in the list: the cues that are skipped or cannot be met, and what to do."""
    with checks.cached(armature) as (cache, row):
        solve.finish(solve.solve(cache))
        return diagnostics.cue_faults(cache, row)


def problems(scene: Scene | None = None) -> list[Problem]:
    """What the panel lists."""
    scene = checks.scene(scene)
    try:
        with scheduler.working(scene) as cache:
            solve.finish(solve.solve(cache))
            return diagnostics.problems(cache)
    except AttentionError as error:
        return [Problem(str(error))]


def refresh(scene: Scene | None = None) -> None:
    """Forget all that is cached, read the scene again, and finish the gaze over the whole range."""
    scheduler.forget()
    scheduler.complete(checks.scene(scene))
