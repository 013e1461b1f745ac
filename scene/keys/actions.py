"""Copying and writing the curves of an action."""

from typing import Any

from bpy.types import Action

from ... import compat
from . import curves
from .keyed_properties import Curves, KeyedProperty

Played = tuple[Any, Any]


def copy_curves(found: Curves, action: Action, slot: Any) -> None:
    for (path, index), curve in found.items():
        group = curve.group.name if curve.group else ""
        curves.copy(curve, curve_for(action, slot, path, index, group))


def curve_for(action: Action, slot: Any, path: str, index: int, group: str) -> Any:
    curve = compat.curve_list(action, slot).find(path, index=index)
    if curve and curve.group and curve.group.mute:
        curve.group = None
    return curve or compat.add_curve(action, slot, path, index, group)


def copy_into(player: Any, action: Action, slot: Any) -> None:
    copy_curves(compat.curves_by_channel(player.action, compat.slot_of(player)), action, slot)


def write(action: Action, slot: Any, keyed: KeyedProperty, every: list[curves.Keys]) -> list[Any]:
    """Key final values, in which any modifiers and muting have had their effect. Returns curves."""
    written = [curve_for(action, slot, *channel, keyed.group) for channel in keyed.channels]
    for curve, keys in zip(written, every, strict=True):
        curves.clear_modifiers(curve)
        curve.mute = False
        curves.replace_between(curve, keys)
    return written


def merged(below: Any, above: Any) -> Played:
    """One new action that plays as one player's does, replacing over another's. Both are kept."""
    action = below.action.copy()
    action.use_fake_user, slot = False, compat.find_slot(action, compat.slot_name(below))
    copy_into(above, action, slot)
    for each in (below.action, above.action):
        if each.users == 1 and not each.library:
            each.use_fake_user = True
    return action, slot
