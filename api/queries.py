"""Asking what a character does, and why. No query changes the file."""

from collections.abc import Generator
from dataclasses import dataclass

from bpy.types import Collection, Object, Scene

from ..errors import AttentionError, Problem
from ..scene.live import answers, diagnostics, listing, scheduler, solve
from ..scene.live.answers import Answer
from ..scene.read import index
from ..scene.read.frame_range import FrameRange
from . import checks


@dataclass(frozen=True)
class Look:
    """From the frame on which the gaze sets off, or a cue has arrived, to its last."""

    target: Object | Collection | None  # None for a daydream, the path ahead or a point.
    start: int
    end: int
    reason: str
    instance: str = ""  # Which of the target's instances it is at, as in `Answer`.


@dataclass(frozen=True)
class Blink:
    frame: int  # On which the lids are most shut.
    amount: float
    duration: float
    side: str = "BOTH"
    count: int = 1


def characters_in(scene: Scene) -> list[Object]:
    return index.characters(checks.scene(scene))


def perceivables_in(scene: Scene) -> list[Object | Collection]:
    return index.tagged(checks.scene(scene))


def solve_in_steps(scene: Scene, patience: float = 0.1) -> Generator[float, None, None]:
    """Work out the whole range, yielding the progress, so that `looks` then answers at once."""
    with scheduler.working(checks.scene(scene)) as cache:
        yield from solve.solve(cache, None, patience)


def looks(armature: Object) -> list[Look]:
    """Every look that the pose makes over the scene's range, in order."""
    with checks.solved(armature) as (cache, row):
        shown = FrameRange.shown(cache.scene)
        found = listing.during(listing.played_looks(cache, row), shown.start, shown.end)
        return [Look(e.target, e.start, e.end, e.reason, e.instance) for e in found]


def blinks(armature: Object) -> list[Blink]:
    """Every blink that the pose makes over the scene's range, in order."""
    with checks.solved(armature) as (cache, row):
        shown, found = FrameRange.shown(cache.scene), listing.played_blinks(cache, row)
        inside = (each for each in found if shown.start <= each.frame <= shown.end)
        return [Blink(e.frame, e.amount, e.duration, e.side, e.count) for e in inside]


def explain(armature: Object, frame: int | None = None) -> list[Answer]:
    """For each perceivable, why it is or is not looked at on a frame."""
    with checks.solved(armature) as (cache, row):
        frame = cache.scene.frame_current if frame is None else checks.frame("frame", frame)
        return answers.explain(cache, row, frame)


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
