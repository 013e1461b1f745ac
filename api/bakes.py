"""Baking, and taking a bake off."""

import math
from collections.abc import Generator
from contextlib import ExitStack, closing
from functools import partial
from numbers import Real
from typing import Any

from bpy.types import Object

from ..errors import AttentionError
from ..scene.bake import baking, filling, status
from ..scene.bake.gaze_keys import Options
from ..scene.live import (
    diagnostics,
    keyed_gaze,
    layers,
    polished_aim,
    recording,
    scheduler,
    shown,
    solve,
)
from ..scene.properties import settings
from ..scene.read.frame_range import FrameRange
from . import checks
from .checks import Armatures

MODES = ("ACTION", "NLA")
SOLVED = 0.75  # How much of a bake is done when the gaze is known.
LARGE_BAKE = 100_000  # Characters times frames.


def bake(*armatures: Armatures, **options: Any) -> None:
    """Turn the gaze into plain keyframes. The options are those of `bake_in_steps`."""
    options.setdefault("patience", math.inf)
    solve.finish(bake_in_steps(*armatures, **options))


def bake_in_steps(
    *armatures: Armatures,
    start: int | None = None,
    end: int | None = None,
    mode: str = "ACTION",
    tolerance_degrees: float = 0.0,
    target_empty: bool = False,
    discard_edits: bool = False,
    patience: float = 0.1,
    **unknown: Any,
) -> Generator[float, None, None]:
    """Bake, yielding the progress from 0 to 1. Closing it early leaves the scene as it was.

    `mode` is ACTION for a copy of the action, or NLA for an additive strip. With `start` or
    `end`, an earlier bake stays on the other frames. Polish on its keys is carried over, unless
    `discard_edits`. `patience` is the seconds of sampling between yields. The scene must not be
    edited until this has ended.
    """
    rigs = checks.characters(armatures)
    scene = checks.scene_of(rigs[0])
    if unknown:
        raise AttentionError(
            f"Bake has no option '{next(iter(unknown))}'. "
            "Use start, end, mode, tolerance_degrees, target_empty or discard_edits."
        )
    if str(mode).upper() not in MODES:
        raise AttentionError(f"There is no bake mode {mode!r}. Use {' or '.join(MODES)}.")
    if not (isinstance(tolerance_degrees, Real) and 0 <= tolerance_degrees <= 45):
        raise AttentionError(
            f"The tolerance cannot be {tolerance_degrees!r}. Give 0 to 45 degrees."
        )
    in_scene, fills_scene = FrameRange.shown(scene), start is None and end is None
    start, end = in_scene.start if start is None else start, in_scene.end if end is None else end
    frames, tolerance = _frames(FrameRange.of(scene), start, end), math.radians(tolerance_degrees)
    options = Options(
        frames,
        fills_scene,
        mode.upper() == "NLA",
        tolerance,
        bool(target_empty),
        bool(discard_edits),
    )
    animations = [rig.animation_data for rig in rigs if rig.animation_data]
    for animation in animations:
        if any(track.is_solo for track in animation.nla_tracks):
            name = animation.id_data.name
            raise AttentionError(
                f"An NLA track of '{name}' is solo, and would hide the bake. Clear its star."
            )

    with ExitStack() as undo:
        undo.callback(scheduler.show, scene)
        undo.callback(scheduler.changed)
        for animation in [each for each in animations if each.use_tweak_mode]:
            animation.use_tweak_mode = False
            undo.callback(setattr, animation, "use_tweak_mode", True)
        for rig in rigs:
            filling.fill(scene, rig)
        with (
            baking.edits_discarded(rigs, FrameRange.of(scene), options),
            scheduler.working(scene) as cache,
        ):
            rows = [checks.row_of(cache, rig) for rig in rigs]
            yield from (SOLVED * done for done in layers.prepare_to_bake(cache, patience))
            takes = []
            for row in rows:
                takes.append(recording.baked_take(cache, row, frames))
                yield SOLVED
            gaze = partial(shown.channels, cache), partial(polished_aim.with_eyes_back, cache)
            steps = baking.run(cache.description, rigs, *gaze, options)
            with closing(steps):
                yield from (SOLVED + (1 - SOLVED) * done for done in steps)
            for rig, take in zip(rigs, takes, strict=True):
                settings.bake_record(rig).take = take
            scheduler.changed()
            if len(rigs) == len(cache.rows) and len(rigs) * len(cache.all_frames) > LARGE_BAKE:
                # Blender is about to copy all the new keys, and nothing live needs the cache.
                del cache
                scheduler.forget()
        undo.pop_all()
    scheduler.changed()


def _frames(frame_range: FrameRange, start: int, end: int) -> slice:
    first, last = checks.frame("start", start), checks.frame("end", end)
    if not frame_range.start <= first <= last <= frame_range.end:
        fault = "outside the range" if first <= last else "an empty range"
        raise AttentionError(
            f"Frames {first} to {last} are {fault}. "
            f"Choose a start and an end from {frame_range.start} to {frame_range.end}."
        )
    if (first, last) == (frame_range.start, frame_range.end):
        return slice(None)
    return slice(first - frame_range.start, last - frame_range.start + 1)


def remove_bake(*armatures: Armatures) -> None:
    """Take the baked gaze and its polish off, and bring back the live gaze. Other keys stay."""
    baking.remove(checks.characters(armatures))
    scheduler.changed()


def remove_keyed_gaze(*armatures: Armatures) -> None:
    """Take the live gaze out of keys that Blender's Bake Action has made with Visual Keying."""
    rigs = checks.characters(armatures)
    for rig in rigs:
        with checks.cached(rig) as (cache, _):
            layers.tidy(cache)
        if settings.is_baked(rig):
            raise AttentionError(f"'{rig.name}' is baked. Remove the bake first.")
        if not keyed_gaze.is_marked(rig):
            raise AttentionError(
                f"The keys of '{rig.name}' are not known to have its gaze, so there is nothing "
                "to take out. If they do have it, set its Influence to 0."
            )
    for rig in dict.fromkeys(rigs):
        keyed_gaze.remove(rig)
    scheduler.changed()


def bake_is_out_of_date(armature: Object) -> bool:
    with checks.cached(armature) as (cache, row):
        solve.finish(solve.solve(cache))
        return diagnostics.is_bake_out_of_date(cache, row)


def bake_is_edited(armature: Object) -> bool:
    """Whether the baked actions, the gaze's strip or the Target Empty's keys have been changed."""
    return status.is_edited(checks.character(armature))
