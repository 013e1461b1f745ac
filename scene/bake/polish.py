"""Edits to the curves that a bake wrote, as differences from what it wrote."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import bpy
import numpy as np

from ... import compat
from ...engine.arrays import Bools, Floats, length
from ..keys import curves, key_reduction
from ..keys.key_reduction import Motion
from ..keys.keyed_properties import BETWEEN_FRAMES, Curves, interpolated
from . import state, top_action
from .state import Bake, Baked

UNCHANGED = 1e-6


@dataclass(frozen=True)
class Edit:
    """One property's keys, as they were written and as they are."""

    frames: Floats  # Enough to follow the difference with straight lines.
    written: Motion
    edited: Motion


def changed_keys(baked: Baked, found: Curves) -> dict[int, curves.Keys]:
    """By index. A curve that has been deleted or emptied has no keys to carry over."""
    now = ((i, curves.shape(c)) for i, c in baked.keyed.curves_in(found) if c.keyframe_points)
    return {
        index: keys
        for index, keys in now
        if keys.keys() != baked.written[index].keys()
        or not all(np.array_equal(keys[name], old) for name, old in baked.written[index].items())
    }


@contextmanager
def _loose_curves(every: list[curves.Keys]) -> Iterator[list[Any]]:
    """Curves with these keys, for Blender to evaluate."""
    action = bpy.data.actions.new("Visual Attention (temporary)")
    try:
        slot = compat.add_slot(action, bpy.data.scenes[0])
        made = [compat.add_curve(action, slot, "keys", index, "") for index in range(len(every))]
        for curve, keys in zip(made, every, strict=True):
            curves.write(curve, keys)
        yield made
    finally:
        bpy.data.actions.remove(action)


@contextmanager
def edit_of(bake: Bake, baked: Baked, found: Curves) -> Iterator[Edit | None]:
    if not (changed := changed_keys(baked, found)):
        yield None
        return
    keyed, count = baked.keyed, len(baked.written)
    every = [*baked.written, *(changed.get(i, old) for i, old in enumerate(baked.written))]
    with _loose_curves(every) as made:
        written, edited = (
            key_reduction.remembering(
                partial(keyed.evaluate, dict(zip(keyed.channels, half, strict=True)), keyed.default)
            )
            for half in (made[:count], made[count:])
        )
        keys = np.concatenate([each["co"][:, 0] for each in every]).astype(float)
        whole = key_reduction.with_subframes(bake.frames, keys)
        beyond = np.arange(np.ceil(whole[0]), whole[-1])
        beyond = beyond[~curves.within(beyond, bake.frames[0], bake.frames[-1])]
        frames = key_reduction.follow(
            lambda at: keyed.difference(written(at), edited(at)),
            key_reduction.with_subframes(whole, beyond),
            keyed.error(BETWEEN_FRAMES),
        ).frames
        yield Edit(frames, written, edited)


def is_body(bake: Bake, baked: Baked, frames: Floats) -> Bools:
    """On which frames an edit is to the body's animation, and not polish on the gaze."""
    if bake.gaze_strip or baked.keyed.path == "location":
        return np.zeros(len(frames), bool)
    return baked.keyed.is_body | ~bake.covers(frames)


def of(bake: Bake, baked: Baked, found: Curves) -> tuple[Floats, Floats] | None:
    """All of a property's polish, earlier and new: frames and differences."""
    keyed = baked.keyed
    with edit_of(bake, baked, found) as edit:
        if not edit:
            return baked.polish
        frames = edit.frames
        if baked.polish:
            frames = key_reduction.with_subframes(frames, baked.polish[0])
        clean = written = edit.written(frames)
        if baked.polish:
            clean = keyed.added(written, -interpolated(frames, *baked.polish))
        edited = np.where(is_body(bake, baked, frames)[:, None], written, edit.edited(frames))
    return _if_any(frames, keyed.difference(clean, edited))


def with_overlays(owner: Any, bake: Bake, baked: Baked, found: Curves) -> Any:
    """The same, with what has been keyed over a strip."""
    total = of(bake, baked, found)
    for player, overlay in top_action.overlays(owner, bake):
        for each in (each for each in overlay.properties if each.keyed.path == baked.keyed.path):
            total = of(overlay, replace(each, polish=total), top_action.found_in(player))
    return total


def modified_overlays(owner: Any, bake: Bake) -> Curves:
    """The curves with gaze over a strip that have been given modifiers."""
    return {
        (each.keyed.path, index): curve
        for player, overlay in top_action.overlays(owner, bake)
        for each in overlay.properties
        for index, curve in each.keyed.curves_in(top_action.found_in(player))
        if curve.modifiers
    }


def outside(polish: tuple[Floats, Floats] | None, first: float, last: float) -> Any:
    if not polish:
        return None
    return _if_any(polish[0], polish[1] * ~curves.within(polish[0], first, last)[:, None])


def _if_any(frames: Floats, differences: Floats) -> tuple[Floats, Floats] | None:
    return (frames, differences) if length(differences).max() > UNCHANGED else None


def has_settings(curve: Any) -> bool:
    """Whether a baked curve has been muted, given modifiers or made to run on past its ends."""
    return curves.is_muted(curve) or bool(curve.modifiers) or curve.extrapolation != "CONSTANT"


def exists(owner: Any) -> bool:
    bake = state.load(owner)
    found = state.curves_of(owner, bake)
    return bool(modified_overlays(owner, bake)) or any(
        with_overlays(owner, bake, each, found)
        or any(has_settings(curve) for _, curve in each.keyed.curves_in(found))
        for each in bake.properties
    )


@contextmanager
def reverted(owner: Any, first: float, last: float) -> Iterator[None]:
    """For the while, the baked curves have the keys that were written between these frames."""
    bake = state.load(owner)
    every = [(*played, bake) for played in state.actions(owner, bake)]
    every += [(p.action, compat.slot_of(p), each) for p, each in top_action.overlays(owner, bake)]
    with ExitStack() as undo:
        for action, slot, each in every:
            found = compat.curves_by_channel(action, slot)
            for baked in each.properties:
                for index in changed_keys(baked, found):
                    curve = found[baked.keyed.path, index]
                    undo.callback(_put_back, action, curve, edited := curves.read(curve))
                    curves.write(curve, baked.written[index])
                    curves.write(curve, curves.spliced(edited, curves.read(curve), first, last))
                    action.update_tag()
        yield


def _put_back(action: Any, curve: Any, keys: curves.Keys) -> None:
    """The action is gone if it has been replaced, and no copy of the character plays it."""
    with suppress(ReferenceError):
        action.update_tag()
        curves.write(curve, keys)
