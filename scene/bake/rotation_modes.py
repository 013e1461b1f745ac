"""Changing a bone's rotation mode converts the pose on show, which has gaze in it while baked."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ... import compat
from ...engine.arrays import Floats, length
from ..keys import curves, rotations
from ..keys.actions import Played
from ..keys.keyed_properties import Curves, KeyedProperty
from ..properties.bake import Owner
from . import state
from .state import Bake, Baked

SAME_POSE = np.radians(0.1)


def _changed(owner: Owner, bake: Bake) -> Iterator[tuple[Baked, KeyedProperty]]:
    """Each baked rotation whose bone now uses other channels, with those channels."""
    for each in bake.properties:
        holder, dot, _ = each.keyed.path.rpartition(".")
        if each.keyed.is_rotation and state.exists(owner, holder):
            mode = owner.path_resolve(f"{holder}{dot}rotation_mode")
            if (path := holder + dot + rotations.path_of(mode)) != each.keyed.path:
                yield each, replace(each.keyed, path=path, mode=mode)


def keyed_anew(owner: Owner, bake: Bake, found: Curves) -> list[tuple[Baked, KeyedProperty]]:
    """Those of the changed rotations that have been keyed in their new mode since the bake."""
    return [
        (baked, new)
        for baked, new in _changed(owner, bake.strip or bake)
        if any(new.curves_in(found)) and new.path not in bake.digests
    ]


def take_gaze_out_of_keys(owner: Owner, bake: Bake, found: Curves, own: Curves) -> None:
    """A key in the new mode is taken to have its frame's gaze, as one in the old mode would."""
    whole = bake.strip or bake
    for baked, new in keyed_anew(owner, bake, found):
        for index, curve in new.curves_in(own):
            if len(frames := (keys := curves.read(curve))["co"][:, 0].astype(float)):
                gaze = new.gaze_at(frames, whole.frames, baked.gaze)
                gaze[~whole.covers(frames)] = 0
                values = new.evaluate(found, owner.path_resolve(new.path), frames)
                shifts = (new.with_gaze(values, -gaze) - values)[:, index]
                for name in ("co", "handle_left", "handle_right"):
                    keys[name][:, 1] += shifts
                curves.write(curve, keys)


@contextmanager
def gaze_taken_out_of_poses(owner: Owner, bake: Bake) -> Iterator[None]:
    """Around the removal of a bake: each changed bone gets the user's pose of the frame it shows.

    A bone that shows no frame of the bake has been posed since, and stays so.
    """
    changed = [(each.keyed, new) for each, new in _changed(owner, bake)]
    baked = [_played(owner, old, old.default, bake.frames) for old, _ in changed]
    yield
    for (old, new), values in zip(changed, baked, strict=True):
        now = rotations.from_channels(np.array([owner.path_resolve(new.path)]), new.mode)
        shown = np.repeat(rotations.to_channels(now, old.mode), len(values), axis=0)
        errors = length(old.gaze_between(values, shown))
        if errors.min() < SAME_POSE:
            resting, frame = np.array(owner.path_resolve(old.path)), bake.frames[[errors.argmin()]]
            turn = rotations.from_channels(_played(owner, old, resting, frame), old.mode)
            owner.path_resolve(new.path, False)[:] = rotations.to_channels(turn, new.mode)[0]


def _played(owner: Owner, keyed: KeyedProperty, resting: Floats, frames: Floats) -> Floats:
    """The values that the strips and the active action give, leaving out any strip's timing."""
    values = np.tile(resting, (len(frames), 1))
    for player in (*compat.strips(owner), owner.animation_data):
        if any(keyed.curves_in(found := Played.by(player).curves)):
            keys = keyed.evaluate(found, resting, frames)
            is_added = getattr(player, "blend_type", "") == "COMBINE"
            none = np.tile(keyed.default, (len(frames), 1))
            values = keyed.added(values, keyed.difference(none, keys)) if is_added else keys
    return values
