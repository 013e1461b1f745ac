"""Refusing a wrong call before it has changed anything."""

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import bpy
from bpy.types import ID, Object, PropertyGroup, Scene

from ..errors import AttentionError
from ..presets import PRESET_SETTINGS, PRESETS
from ..scene.live import listing, scheduler, shown, solve
from ..scene.live.cache import GazeCache
from ..scene.properties import settings, twins
from ..scene.properties.cue import OPTIONAL_STYLE
from ..scene.read.frame_range import FrameRange

LAST_FRAME = 2**20  # Blender's own limit.
Armatures = Object | Iterable[Object]


def require_id(thing: Any, kinds: Any, wanted: str) -> Any:
    if not hasattr(Object, "attention"):
        raise AttentionError("The add-on is off. Enable it, or call visual_attention.register().")
    if not isinstance(thing, kinds):
        raise AttentionError(f"Expected {wanted}, and got {thing!r}. Pass one from bpy.data.")
    try:
        return thing.original
    except ReferenceError:
        raise AttentionError(f"That object has been deleted. Pass {wanted} that exists.") from None


def armature(thing: object) -> Object:
    obj = require_id(thing, Object, "an armature object")
    if obj.type != "ARMATURE":
        rig = obj.find_armature()
        remedy = f"Use its armature, '{rig.name}'." if rig else "Choose the character's armature."
        raise AttentionError(f"'{obj.name}' is not an armature. {remedy}")
    if settings.is_linked(obj):
        raise AttentionError(settings.linked_message(obj))
    if obj.mode == "EDIT":
        raise AttentionError(f"'{obj.name}' is in Edit Mode. Switch to Object or Pose Mode.")
    if settings.is_character(obj) and settings.character(obj).format > settings.FORMAT:
        raise AttentionError(settings.newer_message(obj))
    return obj


def character(thing: object) -> Object:
    obj = twins.face_of(armature(thing))
    if not settings.is_character(obj):
        raise AttentionError(f"'{obj.name}' is not a character yet. Add it as one first.")
    return obj


def flatten(things: object) -> list[Any]:
    """One thing, or a list of them, or a list of such lists."""
    if isinstance(things, ID | str) or not isinstance(things, Iterable):
        return [things]
    return list(dict.fromkeys(each for group in things for each in flatten(group)))


def characters(things: object) -> list[Object]:
    if not (found := flatten(things)):
        raise AttentionError("No armature was given. Pass at least one character.")
    return list(dict.fromkeys(map(character, found)))


def scene_of(obj: Object) -> Scene:
    if not (scenes := obj.users_scene):
        raise AttentionError(f"'{obj.name}' is in no scene. Link it to one.")
    return scene(None) if scene(None) in scenes else scenes[0]


def scene(thing: object) -> Scene:
    return require_id(bpy.context.scene if thing is None else thing, Scene, "a scene")


def row_of(cache: GazeCache, obj: Object) -> int:
    if obj.session_uid not in cache.rows:
        reasons = [each.message for each in cache.description.problems if each.subject == obj.name]
        raise AttentionError(reasons[-1] if reasons else f"'{obj.name}' is in another scene.")
    return cache.rows[obj.session_uid]


@contextmanager
def cached(thing: object) -> Iterator[tuple[GazeCache, int]]:
    obj = character(thing)
    with scheduler.working(scene_of(obj)) as cache:
        yield cache, row_of(cache, obj)


@contextmanager
def solved(thing: object) -> Iterator[tuple[GazeCache, int]]:
    """The cache with the whole take in it, and the character's row."""
    with cached(thing) as (cache, row):
        _solve_take(cache, row)
        yield cache, row


def each_solved(rigs: Sequence[Object]) -> Iterator[tuple[GazeCache, int]]:
    """As `solved`, for one character after another."""
    for scene in dict.fromkeys(map(scene_of, rigs)):
        with scheduler.working(scene) as cache:
            rows = [row_of(cache, rig) for rig in rigs if scene_of(rig) == scene]
            for row in rows:
                _solve_take(cache, row)
        yield from ((cache, row) for row in rows)


def _solve_take(cache: GazeCache, row: int) -> None:
    # Whether a saved take still plays is known only from the motion.
    is_saved = cache.description.characters[row].saved_take
    solve.finish(
        solve.solve(cache) if is_saved else solve.choose_looks(cache, cache.all_frames.stop)
    )


def require_live_on_show(cache: GazeCache, row: int, first: int, last: int) -> None:
    """Refuse to keep looks while others are on show, which would store what nobody has seen."""
    name = cache.description.characters[row].obj.name
    if shown.saved_take(cache, row):
        raise AttentionError(
            f"'{name}' plays its take as another version saved it, and those looks cannot be kept. "
            "Lock or bake them, or press Update Take and keep this version's."
        )
    if listing.differs_from_bake(cache, row, first, last):
        raise AttentionError(
            f"The bake of '{name}' shows other looks than it would choose now. "
            "Lock the baked ones, or bake again and keep those."
        )


def frame(name: str, value: object) -> int:
    if not (
        isinstance(value, Real) and abs(float(value)) < LAST_FRAME and float(value).is_integer()
    ):
        raise AttentionError(f"{name} is {value!r}. Give a whole number under {LAST_FRAME:,}.")
    return int(float(value))


def frame_in(frame_range: FrameRange, name: str, value: object) -> int:
    if not frame_range.start <= (found := frame(name, value)) <= frame_range.end:
        raise AttentionError(
            f"Frame {found} is outside the range. "
            f"Give a frame from {frame_range.start} to {frame_range.end}, or widen the range."
        )
    return found


def frames_in(frame_range: FrameRange, start: object, end: object) -> tuple[int, int]:
    """None stands for that end of the range."""
    first = frame_range.start if start is None else frame_in(frame_range, "start", start)
    last = frame_range.end if end is None else frame_in(frame_range, "end", end)
    require_order(first, last)
    return first, last


def open_range(start: object, end: object) -> tuple[int, int]:
    """Any frames, inside the range or not. None leaves that end open."""
    first = -LAST_FRAME if start is None else frame("start", start)
    last = LAST_FRAME if end is None else frame("end", end)
    require_order(first, last)
    return first, last


def require_order(first: int, last: int) -> None:
    if last < first:
        raise AttentionError(f"The end, frame {last}, is before the start, {first}. Swap them.")


def style(given: Mapping[str, object]) -> dict[str, Any]:
    """Check the fields of a cue or a look. None leaves one to the character."""
    cleared: dict[str, object] = {"offset": (0, 0), "stagger": 0}
    cleared |= dict.fromkeys(("parts", "manner", "feature"), "DEFAULT")
    found = {}
    for name, value in given.items():
        if value is None and name in OPTIONAL_STYLE:
            found[f"use_{name}"] = False
        else:
            found[name] = cleared.get(name) if value is None else value
    switches = {f"use_{name}": True for name in OPTIONAL_STYLE if name in found}
    return values(settings.CueSettings, switches | found)


def preset(name: object) -> dict[str, float]:
    if str(name).upper() not in PRESETS:
        raise AttentionError(f"There is no preset {name!r}. Use one of {', '.join(PRESETS)}.")
    known = declared(settings.CharacterSettings)
    return {key: known[key].default for key in PRESET_SETTINGS} | PRESETS[str(name).upper()]


def declared(group: type[PropertyGroup]) -> dict[str, Any]:
    """The settings that are the user's to give."""
    return {
        each.identifier: each
        for each in group.bl_rna.properties
        if each.is_runtime
        and not each.is_hidden
        and each.type != "COLLECTION"
        and each.identifier != "name"
    }


def values(group: type[PropertyGroup], given: Mapping[str, object]) -> dict[str, Any]:
    """Check settings against their declarations; Blender itself would clamp them in silence."""
    known = declared(group)
    checked = {}
    for name, value in given.items():
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            remedy = f"Did you mean '{close[0]}'?" if close else f"Use one of {', '.join(known)}."
            raise AttentionError(f"There is no setting '{name}'. {remedy}")
        checked[name] = _value(known[name], value)
    return checked


def _value(declared: Any, value: Any) -> Any:
    if declared.type == "ENUM":
        options = declared.enum_items.keys()
        valid, wanted = isinstance(value, str) and value.upper() in options, " or ".join(options)
        value = value.upper() if valid else value
    elif declared.type == "STRING":
        valid, wanted = isinstance(value, str), "a name"
    elif declared.type == "BOOLEAN":
        valid, wanted = isinstance(value, Integral) and value in (0, 1), "True or False"
    elif declared.type == "POINTER":
        kind = declared.fixed_type.identifier
        wanted = "an object" if kind == "Object" else f"a {kind.lower()}"
        return None if value is None else require_id(value, getattr(bpy.types, kind), wanted)
    else:
        low, high, count = declared.hard_min, declared.hard_max, declared.array_length
        numbers: Any = list(value) if count and hasattr(value, "__len__") else [value]
        kind = Integral if declared.type == "INT" else Real
        valid = len(numbers) == max(count, 1) and all(
            isinstance(each, kind) and low - 1e-6 <= each <= high + 1e-6 for each in numbers
        )
        wanted = (
            f"{count} numbers" if count else "a whole number" if kind is Integral else "a number"
        )
        wanted += f" from {low:.4g} to {high:.4g}" if low > -1e30 else ""
        wanted += ", in radians" if declared.unit == "ROTATION" else ""
        value = tuple(numbers) if valid and count else value
    if not valid:
        raise AttentionError(f"{declared.identifier} cannot be {value!r}. Give {wanted}.")
    return value


def assign(group: PropertyGroup, checked: Mapping[str, object]) -> None:
    for name, value in checked.items():
        setattr(group, name, value)
