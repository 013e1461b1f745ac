"""Reading, copying and writing the curves of an action."""

import math
from typing import NamedTuple

from bpy.types import Action, AnimData, FCurve, FModifierLimits, NlaStrip

from ... import compat
from ...compat import Slot
from ..properties.bake import Record
from . import curves
from .curves import Keys
from .keyed_properties import Channel, Curves, KeyedProperty

Player = AnimData | NlaStrip


class Played(NamedTuple):
    """The part of an action that animates one owner."""

    action: Action | None = None
    slot: Slot = None

    @classmethod
    def by(cls, player: Player | None) -> "Played":
        return cls(player.action, compat.slot_of(player)) if player else cls()

    @classmethod
    def source_of(cls, record: Record) -> "Played":
        source = record.source
        return cls(source, source and compat.find_slot(source, record.before["slot"]))

    @property
    def curves(self) -> dict[Channel, FCurve]:
        return compat.curves_by_channel(*self)

    def copy(self) -> "Played":
        """The same part of a copy of the action."""
        action = self.action.copy()
        action.use_fake_user = False
        return Played(action, self.slot and compat.find_slot(action, self.slot.identifier))

    def curve_for(self, path: str, index: int, group: str) -> FCurve:
        """The channel's curve, added if need be, and taken out of a muted group."""
        assert self.action
        curve = compat.curve_list(*self).find(path, index=index)
        if curve and curve.group and curve.group.mute:
            curve.group = None
        return curve or compat.add_curve(self.action, self.slot, path, index, group)

    def copy_in(self, found: Curves) -> None:
        for channel, curve in found.items():
            curves.copy(curve, self.curve_for(*channel, curve.group.name if curve.group else ""))

    def remove(self, found: Curves) -> None:
        for curve in found.values():
            compat.curve_list(*self).remove(curve)

    def write(self, keyed: KeyedProperty, every: list[Keys]) -> list[FCurve]:
        """Key final values, which already include the effect of any modifiers and muting."""
        written = [self.curve_for(*channel, keyed.group) for channel in keyed.channels]
        for curve, keys in zip(written, every, strict=True):
            curves.clear_modifiers(curve)
            curve.mute = False
            curves.replace_between(curve, keys)
        return written


def keep(action: Action | None) -> None:
    """Have the action saved though nothing plays it."""
    if action and not action.library:
        action.use_fake_user = True


def active_range(action: Action) -> tuple[float, float]:
    """The frames on which the NLA plays an active action whose extrapolation is Nothing.

    Blender ignores a manual frame range here, and a curve's last modifier can make it endless.
    """
    start, end = action.curve_frame_range
    for slot in getattr(action, "slots", [None]):
        for last in (each.modifiers[-1] for each in compat.curves(action, slot) if each.modifiers):
            if isinstance(last, FModifierLimits):
                start = min(start, last.min_x) if last.use_min_x else start
                end = max(end, last.max_x) if last.use_max_x else end
            else:
                start = start if getattr(last, "mode_before", "") == "NONE" else -math.inf
                end = end if getattr(last, "mode_after", "") == "NONE" else math.inf
    return start, end
