"""What overlays and panels show of the cache: worked out once for each change to it.

These hold names, never objects, because an object may be deleted before the cache hears of it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from bpy.types import Object, Scene
from mathutils import Vector

from ...engine.looks import Source
from ...errors import Problem
from ...scene.live import diagnostics, scheduler
from ...scene.live.cache import GazeCache
from ...scene.live.results import Answer, Blink, Results
from ...scene.properties import settings
from ...scene.read import notes
from ...scene.rig.model import Anatomy

_UNTARGETED = {"daydream": "Daydream", "path": "Path", "looking away": "Away", "cue": "Cue"}
_UNTARGETED |= {"sound": "Sound", "following": "Following", "reaching": "Reaching"}
_KINDS = {"LOOK_AT_POINT": "Point", "LOOK_AHEAD": "Ahead", "LOOK_AWAY": "Away"}

# For each cache and question: the state of the cache that was asked, and the answer.
_answers: WeakKeyDictionary[GazeCache, dict[Any, tuple[Any, Any]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class ShownLook:
    name: str
    has_target: bool
    start: int
    end: int
    reason: str
    source: Source | None  # These two are as in `ListedLook`.
    index: int | None


@dataclass(frozen=True)
class SkippedLook:
    """A cue or a kept look that cannot be played."""

    start: int
    end: int
    source: Source
    index: int
    fault: str


def _remembered(cache: GazeCache, question: Callable, *arguments: int) -> Any:
    """Only the latest frame is kept for each character. None if an object has been deleted."""
    state = (cache.revision, cache.chosen, arguments)
    answers, key = _answers.setdefault(cache, {}), (question, arguments[:1])
    if key not in answers or answers[key][0] != state:
        try:
            answers[key] = state, question(cache, *arguments)
        except ReferenceError:
            return None
    return answers[key][1]


def _about(scene: Scene, rig: Object, question: Callable, *arguments: int) -> Any:
    cache = scheduler.cache_if_any(scene)
    if cache is None or rig.session_uid not in cache.rows:
        return None
    return _remembered(cache, question, cache.rows[rig.session_uid], *arguments)


def _looks(cache: GazeCache, row: int) -> list[ShownLook]:
    stored = settings.character(cache.description.characters[row].obj)
    found: list[ShownLook] = []
    for each in Results(cache).looks(row):
        look, is_cue = each.look, each.source == Source.CUE and each.index is not None
        # A cue to look away is several looks to the engine, and one to the animator.
        if is_cue and found and (found[-1].source, found[-1].index) == (each.source, each.index):
            found[-1] = replace(found[-1], end=look.end)
            continue
        unnamed = "Point" if each.source else "Stored"  # A lock does not say what it was.
        name = look.target.name if look.target else _UNTARGETED.get(look.reason, unnamed)
        rows = stored.cues if is_cue else stored.kept_looks
        if not look.target and each.index is not None and each.index < len(rows):
            kind = rows[each.index].kind
            name = _KINDS.get(kind, name) if is_cue or kind != "LOOK_AHEAD" else name
        has_target = look.target is not None
        found.append(
            ShownLook(name, has_target, look.start, look.end, look.reason, each.source, each.index)
        )
    return found


def _skipped(cache: GazeCache, row: int) -> list[SkippedLook]:
    rig, frame_range = cache.description.characters[row].obj, cache.description.frame_range
    stored = settings.character(rig)
    return [
        SkippedLook(min(each.start, each.end), max(each.start, each.end), source, at, fault)
        for source, rows in ((Source.KEPT, stored.kept_looks), (Source.CUE, stored.cues))
        for at, each in enumerate(rows)
        if each.enabled and notes.is_in(each, frame_range)
        if (fault := notes.fault(rig, each, frame_range, cache.description.index))
    ]


def _blinks(cache: GazeCache, row: int) -> list[tuple[Blink, Source]]:
    return Results(cache).blinks(row)


def _explain(cache: GazeCache, row: int, frame: int) -> list[tuple[str, Answer]]:
    return [(each.target.name, each) for each in Results(cache).explain(row, frame)]


def _aim(cache: GazeCache, row: int, frame: int) -> tuple[Vector, Vector] | None:
    points = Results(cache).aim(row, frame)
    return points and (Vector(points[0].tolist()), Vector(points[1].tolist()))


def _anatomy(cache: GazeCache, row: int) -> Anatomy:
    return cache.description.characters[row].sampled_body.body


def has_gaze(scene: Scene) -> bool:
    return bool((cache := scheduler.cache_if_any(scene)) and cache.rows)


def anatomy(scene: Scene, rig: Object) -> Anatomy | None:
    return _about(scene, rig, _anatomy)


def looks(scene: Scene, rig: Object) -> list[ShownLook]:
    return _about(scene, rig, _looks) or []


def is_current(scene: Scene, rig: Object) -> bool:
    """Whether the looks and blinks have taken in every edit, as far as the playhead."""
    cache = scheduler.cache_if_any(scene)
    if cache is None or rig.session_uid not in cache.rows or cache.is_behind:
        return False
    return cache.has_takes(cache.description.frame_range.index(scene.frame_current) + 1)


def current_looks(scene: Scene, rig: Object) -> list[ShownLook]:
    """None that are out of date: a button must not be greyed out for what is no longer so."""
    return looks(scene, rig) if is_current(scene, rig) else []


def skipped(scene: Scene, rig: Object) -> list[SkippedLook]:
    return _about(scene, rig, _skipped) or []


def blinks(scene: Scene, rig: Object) -> list[tuple[Blink, Source]]:
    return _about(scene, rig, _blinks) or []


def answers(scene: Scene, rig: Object) -> list[tuple[str, Answer]]:
    """For the current frame, each with the name to use in place of its target."""
    return _about(scene, rig, _explain, scene.frame_current) or []


def aim(scene: Scene, rig: Object) -> tuple[Vector, Vector] | None:
    """The target, and the point that is really looked at."""
    return _about(scene, rig, _aim, scene.frame_current)


def cue_faults(scene: Scene, rig: Object) -> dict[int, str]:
    return _about(scene, rig, diagnostics.cue_faults) or {}


def bake_is_out_of_date(scene: Scene, rig: Object) -> bool:
    return bool(_about(scene, rig, diagnostics.is_bake_out_of_date))


def problems(scene: Scene) -> list[Problem]:
    cache = scheduler.cache_if_any(scene)
    return (cache and _remembered(cache, diagnostics.problems)) or []
