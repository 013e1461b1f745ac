"""Changing a bone's rotation mode converts the pose on show. While baked, that has gaze in it."""

from typing import Any

import numpy as np

from ... import compat
from ...engine.arrays import length
from ..keys import rotations
from ..keys.keyed_properties import interpolated
from . import state
from .state import Bake, Baked

SAME_POSE = np.radians(0.1)


def changed(owner: Any, bake: Bake) -> list[tuple[Baked, Any]]:
    """The rotations whose bones now use other channels, with those bones."""
    found = []
    for each in (each for each in bake.properties if each.keyed.is_rotation):
        path, _, name = each.keyed.path.rpartition(".")
        if not path or state.exists(owner, path):
            bone = owner.path_resolve(path) if path else owner
            found += [(each, bone)] * (rotations.path_of(bone.rotation_mode) != name)
    return found


def take_gaze_out(owner: Any, bake: Bake, baked: Baked, bone: Any) -> None:
    """Once the user's keys are back: convert their own pose on the frame that the bone shows.

    A bone that shows no frame of the bake has been posed since, and stays so.
    """
    keyed, mode = baked.keyed, bone.rotation_mode
    found = {}
    for player in (*compat.strips(owner), owner.animation_data):
        found |= compat.curves_by_channel(player.action, compat.slot_of(player))
    own = keyed.evaluate(found, owner.path_resolve(keyed.path), bake.frames)
    values = keyed.with_gaze(own, baked.gaze.astype(float))
    if baked.polish:
        values = keyed.added(values, interpolated(bake.frames, *baked.polish))
    now = rotations.from_channels(np.array([getattr(bone, rotations.path_of(mode))]), mode)
    shown = np.repeat(rotations.to_channels(now, keyed.mode), len(values), axis=0)
    errors = length(keyed.gaze_between(values, shown))
    if errors.min() < SAME_POSE + bake.tolerances.max():
        turn = rotations.from_channels(own[[errors.argmin()]], keyed.mode)
        setattr(bone, rotations.path_of(mode), rotations.to_channels(turn, mode)[0].tolist())
