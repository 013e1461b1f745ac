"""What the panels and the viewport show of the cache: worked out once for each change to it.

These hold names, never objects, because an object may be deleted before the cache hears of it.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from bpy.types import Object, Scene
from mathutils import Vector

from ...engine.looks import Blink, Source
from ...engine.notes.value import Cue
from ...errors import Problem
from ...scene.live import answers as live_answers
from ...scene.live import diagnostics, listing, scheduler
from ...scene.live.answers import Answer
from ...scene.live.cache import GazeCache
from ...scene.live.listing import ListedLook
from ...scene.rig.model import Anatomy

_UNTARGETED = {"daydream": "Daydream", "path": "Path", "looking away": "Away", "cue": "Cue"}
_UNTARGETED |= {"sound": "Sound", "following": "Following", "reaching": "Reaching"}
_UNTARGETED |= {"with the head": "With Head", "as animated": "As Animated"}
_KINDS = {"LOOK_AT_POINT": "Point", "LOOK_AHEAD": "Ahead", "LOOK_AWAY": "Away"}

Result = TypeVar("Result")
# For each cache and question: the state of the cache that was asked, and the answer.
_answers: WeakKeyDictionary[GazeCache, dict[Hashable, tuple[Hashable, Any]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class ShownLook:
    name: str
    has_target: bool
    start: int
    end: int
    reason: str
    source: Source | None  # None if it is locked, saved or baked, and so cannot be edited.
    note: int | None  # The id of its cue or kept look.
    item: tuple[str, int] | None  # The name of that note's list, and its place there.
    manner: str = ""  # As the animator has given it, for a label.


@dataclass(frozen=True)
class SkippedLook:
    """A cue or a kept look that cannot be played."""

    start: int
    end: int
    item: tuple[str, int]
    fault: str


def _remembered(
    cache: GazeCache, question: Callable[..., Result], *arguments: int
) -> Result | None:
    """Only the latest frame is kept for each character. None if an object has been deleted."""
    state = (cache.revision, arguments)
    answers, key = _answers.setdefault(cache, {}), (question, arguments[:1])
    if key not in answers or answers[key][0] != state:
        try:
            answers[key] = state, question(cache, *arguments)
        except ReferenceError:
            return None
    return answers[key][1]


def _about(
    scene: Scene, rig: Object, question: Callable[..., Result], *arguments: int
) -> Result | None:
    cache = scheduler.cache_if_any(scene)
    if cache is None or rig.session_uid not in cache.rows:
        return None
    return _remembered(cache, question, cache.rows[rig.session_uid], *arguments)


def _items(cache: GazeCache, row: int) -> dict[int, tuple[str, int]]:
    notes = cache.description.notes[row].notes
    lists = (("cues", notes.cues), ("kept_looks", notes.kept_looks))
    return {note.id: (name, at) for name, each in lists for at, note in enumerate(each)}


def _shown(cache: GazeCache, row: int, looks: list[ListedLook]) -> list[ShownLook]:
    notes, items = cache.description.notes[row].notes, _items(cache, row)
    found: list[ShownLook] = []
    for look in looks:
        # A cue to look away is several looks to the engine, and one to the animator.
        if look.note and found and (found[-1].note, found[-1].end) == (look.note, look.start - 1):
            found[-1] = replace(found[-1], end=look.end)
            continue
        name = look.target.name if look.target else _UNTARGETED.get(look.reason, "Point")
        if (item := items.get(look.note or 0)) and not look.target:
            note = getattr(notes, item[0])[item[1]]
            is_told = isinstance(note, Cue) or note.kind != "LOOK_AHEAD"
            name = _KINDS.get(note.kind, name) if is_told else name
        note = item and getattr(notes, item[0])[item[1]]
        told = [note.manner, note.feature] if note else []
        told += ["TALK"] * bool(note and note.kind == "TALK_TO")
        manner = ", ".join(each.replace("_", " ").title() for each in told if each != "DEFAULT")
        if note and note.kind == "TALK_TO" and note.target:
            name = note.target.name
        frames, has_target = (look.start, look.end), look.target is not None
        found.append(
            ShownLook(name, has_target, *frames, look.reason, look.source, look.note, item, manner)
        )
    return found


def _looks(cache: GazeCache, row: int) -> list[ShownLook]:
    return _shown(cache, row, listing.editable_looks(cache, row))


def _played_otherwise(cache: GazeCache, row: int) -> list[ShownLook]:
    played, frame_range = listing.played_looks(cache, row), cache.description.frame_range
    editable = set(listing.editable_looks(cache, row))
    found = _shown(
        cache, row, [each for each in played if each.source is None and each not in editable]
    )
    starts = [frame_range.start, *(each.end + 1 for each in played)]
    last = max((each.end for each in editable), default=frame_range.start - 1)
    ends = [*(each.start - 1 for each in played), last]
    gaps = ((start, end) for start, end in zip(starts, ends, strict=True) if start <= end)
    found += [ShownLook("No gaze", False, *each, "", None, None, None) for each in gaps]
    return sorted(found, key=lambda each: each.start)


def _skipped(cache: GazeCache, row: int) -> list[SkippedLook]:
    items = _items(cache, row)
    return [
        SkippedLook(min(note.start, note.end), max(note.start, note.end), items[note.id], fault)
        for note, fault in diagnostics.skipped(cache, row)
    ]


def _explain(cache: GazeCache, row: int, frame: int) -> list[tuple[str, Answer]]:
    return [(each.target.name, each) for each in live_answers.explain(cache, row, frame)]


def _aim(cache: GazeCache, row: int, frame: int) -> tuple[Vector, Vector] | None:
    points = live_answers.aim(cache, row, frame)
    return points and (Vector(points[0].tolist()), Vector(points[1].tolist()))


def _anatomy(cache: GazeCache, row: int) -> Anatomy:
    return cache.description.characters[row].sampled_body.body


def has_gaze(scene: Scene) -> bool:
    return bool((cache := scheduler.cache_if_any(scene)) and cache.rows)


def anatomy(scene: Scene, rig: Object) -> Anatomy | None:
    return _about(scene, rig, _anatomy)


def looks(scene: Scene, rig: Object) -> list[ShownLook]:
    return _about(scene, rig, _looks) or []


def played_otherwise(scene: Scene, rig: Object) -> list[ShownLook]:
    """What the pose does on the frames where a bake or the Influence keeps it from `looks`."""
    return _about(scene, rig, _played_otherwise) or []


def is_current(scene: Scene, rig: Object) -> bool:
    """Whether the looks and blinks have taken in every edit, as far as the playhead."""
    cache = scheduler.cache_if_any(scene)
    if cache is None or rig.session_uid not in cache.rows or cache.is_behind:
        return False
    return cache.has_takes(cache.description.frame_range.index(scene.frame_current) + 1)


def current_looks(scene: Scene, rig: Object) -> list[ShownLook]:
    """Empty while they are out of date, so that no button is greyed out for an old reason."""
    return looks(scene, rig) if is_current(scene, rig) else []


def skipped(scene: Scene, rig: Object) -> list[SkippedLook]:
    return _about(scene, rig, _skipped) or []


def blinks(scene: Scene, rig: Object) -> list[Blink]:
    return _about(scene, rig, listing.editable_blinks) or []


def played_blinks(scene: Scene, rig: Object) -> list[Blink]:
    return _about(scene, rig, listing.played_blinks) or []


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
    return (_remembered(cache, diagnostics.problems) if cache else None) or []
