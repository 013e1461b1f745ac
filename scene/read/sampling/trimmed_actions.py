"""Copies of actions with only the curves of the sampled bones, which play far more quickly."""

from collections.abc import Hashable, Sequence

from bpy.types import ID, Action, Object

from .... import compat
from ...rig.links import has_rigging

LONG_RUN, MANY_CURVES = 50, 120  # Below either, trimming costs more than it saves.


class TrimmedActions:
    def __init__(self, frames: int, made: list[ID]) -> None:
        """Copies are added to `made`, for the caller to delete."""
        self._frames, self._made = frames, made
        self._trimmed: dict[Hashable, Action] = {}

    def player(self, obj: Object, bones: Sequence[str]) -> Object:
        """The object, or a copy that plays only these bones and their parents."""
        animation = obj.animation_data
        if not (obj.pose and animation and self._frames >= LONG_RUN):
            return obj
        slot = compat.slot_name(animation)
        if len(compat.curves(animation.action, compat.slot_of(animation))) < MANY_CURVES:
            return obj
        if any(compat.strips(obj)) or animation.use_tweak_mode or has_rigging(obj):
            return obj
        wanted = [obj.pose.bones[name] for name in bones if name]
        chain = {each.path_from_id() for bone in wanted for each in (bone, *bone.parent_recursive)}
        if (key := (animation.action, slot, frozenset(chain))) not in self._trimmed:
            self._trimmed[key] = trimmed = animation.action.copy()
            self._made.append(trimmed)
            curves = compat.curve_list(trimmed, compat.find_slot(trimmed, slot))
            for curve in list(curves):
                path = curve.data_path
                if path.startswith("pose.bones") and path.rpartition(".")[0] not in chain:
                    curves.remove(curve)
        self._made.append(copy := obj.copy())
        trimmed = self._trimmed[key]
        compat.play(copy.animation_data, trimmed, compat.find_slot(trimmed, slot))
        return copy
