"""Edits to the curves that a bake wrote, as differences from what it wrote."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

import bpy
import numpy as np
from bpy.types import Action, FCurve

from ... import compat
from ...engine.arrays import Bools, Floats, length
from ..keys import curves, key_reduction
from ..keys.actions import Played
from ..keys.key_reduction import Motion
from ..keys.keyed_properties import BETWEEN_FRAMES, Curves, interpolated
from ..keys.stamps import stamp
from ..properties.bake import Owner
from . import state, top_action
from .state import Bake, Baked, Polish

UNCHANGED = 1e-6


@dataclass(frozen=True)
class Edit:
    """One property's values, as they were written and as they are."""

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
def _temporary_curves(every: list[curves.Keys]) -> Iterator[list[FCurve]]:
    action = bpy.data.actions.new("Visual Attention (temporary)")
    try:
        slot = compat.add_slot(action, bpy.data.scenes[0])
        made = [compat.add_curve(action, slot, "keys", index, "") for index in range(len(every))]
        for curve, keys in zip(made, every, strict=True):
            curves.write(curve, keys)
        yield made
    finally:
        bpy.data.actions.remove(action, do_unlink=False)  # Unlinking would search the whole file.


@contextmanager
def edit_of(bake: Bake, baked: Baked, found: Curves) -> Iterator[Edit | None]:
    if not (changed := changed_keys(baked, found)):
        yield None
        return
    keyed, count = baked.keyed, len(baked.written)
    every = [*baked.written, *(changed.get(i, old) for i, old in enumerate(baked.written))]
    with _temporary_curves(every) as made:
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


def of(owner: Owner, bake: Bake, baked: Baked) -> Polish | None:
    """All of a property's polish: carried over, made in the baked action, and keyed over it."""
    total = _in_curves(bake, baked, state.curves_of(owner, bake))
    for player, top in top_action.bakes(owner, bake):
        for each in (each for each in top.properties if each.keyed.path == baked.keyed.path):
            total = _in_curves(top, replace(each, polish=total), Played.by(player).curves)
    return total


def _in_curves(bake: Bake, baked: Baked, found: Curves) -> Polish | None:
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


def outside(polish: Polish, first: float, last: float) -> Polish | None:
    return _if_any(polish[0], polish[1] * ~curves.within(polish[0], first, last)[:, None])


def _if_any(frames: Floats, differences: Floats) -> Polish | None:
    return (frames, differences) if length(differences).max() > UNCHANGED else None


def with_settings(owner: Owner, bake: Bake) -> Curves:
    """The curves with gaze that have been muted, given modifiers or extrapolated."""
    found, edited = state.curves_of(owner, bake), {}
    for each in bake.properties:
        for index, curve in each.keyed.curves_in(found):
            if curves.is_muted(curve) or curve.modifiers or curve.extrapolation != "CONSTANT":
                edited[each.keyed.path, index] = curve
    for player, top in top_action.bakes(owner, bake):
        ours = {each.keyed.path for each in top.properties}
        edited |= {
            c: e for c, e in Played.by(player).curves.items() if c[0] in ours and e.modifiers
        }
    return edited


def exists(owner: Owner, bake: Bake) -> bool:
    return bool(with_settings(owner, bake)) or any(of(owner, bake, e) for e in bake.properties)


@contextmanager
def reverted(owner: Owner, first: float, last: float) -> Iterator[None]:
    """Inside this block, the baked curves have their written keys again between two frames."""
    bake = state.load(owner)
    every = [(Played.by(each), bake) for each in state.players(owner, bake)]
    every += [(Played.by(player), top) for player, top in top_action.bakes(owner, bake)]
    with ExitStack() as undo:
        for played, each in every:
            found = played.curves
            for baked in each.properties:
                for index in changed_keys(baked, found):
                    curve = found[baked.keyed.path, index]
                    undo.callback(_put_back, played.action, curve, edited := curves.read(curve))
                    curves.write(curve, baked.written[index])
                    stamp(curve, baked.stamps.get(index))
                    curves.write(curve, curves.spliced(edited, curves.read(curve), first, last))
                    played.action.update_tag()
        yield


def _put_back(action: Action | None, curve: FCurve, keys: curves.Keys) -> None:
    # The action has been deleted if a new bake replaced it and nothing else uses it.
    with suppress(ReferenceError):
        action.update_tag()
        curves.write(curve, keys)
