"""Bakes from format 2 files, whose keys have no stamps."""

from collections.abc import Iterable

import numpy as np

from ...engine.arrays import Floats
from ..keys import curves
from ..keys.actions import Played
from ..keys.stamps import stamp
from ..properties import settings
from ..properties.bake import Owner, latest
from . import retiming, state, top_action
from .state import Baked


def upgrade(owner: Owner) -> None:
    if (record := latest(owner)).state and state.is_old(record) and stamp_keys(owner):
        stored = settings.bake_record(owner)
        stored.state = state.dumps(state.stored(record))
        stored.kept = state.loads(record.state).get("old_edits_in", "")


def stamp_keys(owner: Owner) -> bool:
    """Returns False for a linked action, which cannot have been edited here either."""
    bake = state.following_renames(owner, state.stored(latest(owner)))
    every = [(each, bake.properties) for each in state.actions(owner, bake)]
    every += [(Played.by(player), top.properties) for player, top in top_action.bakes(owner, bake)]
    if any(played.action.library for played, _ in every):
        return False
    for played, properties in every:
        _stamp(played, properties)
    return True


def _stamp(played: Played, properties: Iterable[Baked]) -> None:
    found = played.curves
    matched = [
        (curve, written := each.written[index]["co"], _by_value(written, curves.get(curve)))
        for each in properties
        for index, curve in each.keyed.curves_in(found)
    ]
    has_moved = any((np.abs(e - curves.get(c)[:, 0]) > retiming.NEAR).any() for c, _, e in matched)
    for curve, written, stamps in matched:
        if not has_moved:  # Then a key with a new value is still on the frame of its stamp.
            frames = curves.get(curve)[:, 0]
            stamps = np.where(np.isin(frames, written[:, 0]), frames, np.nan)
        stamp(curve, stamps)


def _by_value(written: Floats, keys: Floats) -> Floats:
    """The frame that each key was written for, or NaN where its value does not tell."""
    for order in (written, written[::-1]):
        if np.array_equal(order[:, 1], keys[:, 1]):
            return order[:, 0]
    values, firsts, counts = np.unique(written[:, 1], return_index=True, return_counts=True)
    frames = dict(zip(values[counts == 1], written[firsts[counts == 1], 0], strict=True))
    return np.array([frames.get(value, np.nan) for value in keys[:, 1]])
