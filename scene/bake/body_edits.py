"""Edits to a baked curve that are body animation, such as a key on the chest, without the gaze."""

import numpy as np
from bpy.types import FCurve

from ... import compat
from ...engine.arrays import Bools, Floats, length
from ..keys import curves, key_reduction
from ..keys.actions import Played
from ..keys.keyed_properties import EXACT, Curves, interpolated
from ..keys.stamps import stamps_of
from ..properties.bake import Owner
from . import polish
from .state import Bake, Baked

VISIBLE = np.radians(0.5)  # Deleting keys with less effect than this only thins the curve.


class _EditedCurve:
    """Tells from the stamps of a curve's keys which gaze it has on any frame.

    A *gap* lies between keys that were not neighbours in the bake, as after deleting keys. Blender
    joins them with body and gaze mixed, so the body alone is drawn there as a straight line.
    """

    def __init__(self, bake: Bake, baked: Baked, index: int, curve: FCurve, frames: Floats) -> None:
        """The bake is as it was written. The `frames` include those of all keys."""
        self._bake, self._baked, self._frames = bake, baked, frames
        self.keys, stamps = curves.get(curve)[:, 0].astype(float), stamps_of(curve)
        is_stamped = np.isfinite(stamps)
        if not is_stamped.any():
            stamps, is_stamped = self.keys, ~is_stamped
        self._stamped, self._stamps = self.keys[is_stamped], stamps[is_stamped]
        places = baked.written[index]["co"][:, 0].searchsorted(self._stamps)
        self._skips = np.concatenate([[True], np.abs(np.diff(places)) > 1, [True]])
        self._near_gaze = self.any_between_keys(self.has_gaze(frames))

    def any_between_keys(self, flags: Bools) -> Bools:
        """For each stretch that the keys divide time into, whether any frame of it is flagged."""
        found = np.zeros(len(self.keys) + 1, bool)
        for side in ("left", "right"):
            found[self.keys.searchsorted(self._frames[flags], side)] = True
        return found

    def _origins(self, frames: Floats) -> Floats:
        return frames + np.interp(frames, self._stamped, self._stamps - self._stamped)

    def has_gaze(self, frames: Floats) -> Bools:
        return self._bake.covers(self._origins(frames))

    def is_gap(self, frames: Floats) -> Bools:
        skips = self._skips[self._stamped.searchsorted(frames)] & ~np.isin(frames, self.keys)
        return skips & self._near_gaze[self.keys.searchsorted(frames)]

    def less_gaze(self, values: Floats, frames: Floats) -> Floats:
        keyed, known = self._baked.keyed, (self._bake.frames, self._baked.gaze)
        gaze = np.where(
            self._skips[self._stamped.searchsorted(frames), None],
            interpolated(frames, self._stamped, keyed.gaze_at(self._stamps, *known)),
            keyed.gaze_at(self._origins(frames), *known),
        )
        return keyed.with_gaze(values, -gaze * self.has_gaze(frames)[:, None])


def write(owner: Owner, bake: Bake, place: int, found: Curves, target: Played) -> None:
    """Key the edits to one property of the bake into the `target`, which has the user's keys."""
    baked, unmoved = bake.properties[place], bake.unmoved or bake
    keyed, own = baked.keyed, target.curves
    with polish.edit_of(bake, baked, found) as edit:
        if not edit:
            return
        changed = polish.changed_keys(baked, found)
        index = min(changed, key=lambda each: len(changed[each]["co"]))
        curve = _EditedCurve(
            unmoved, unmoved.properties[place], index, found[keyed.path, index], edit.frames
        )

        def difference(frames: Floats) -> Floats:
            return length(keyed.difference(edit.written(frames), edit.edited(frames)))

        is_visible = curve.any_between_keys(difference(edit.frames) > VISIBLE)

        def is_edited(frames: Floats) -> Bools:
            is_thinned = curve.is_gap(frames) & ~is_visible[curve.keys.searchsorted(frames)]
            is_body = polish.is_body(bake, baked, frames) & (
                keyed.is_body | ~curve.has_gaze(frames)
            )
            return is_body & ~is_thinned & (difference(frames) > polish.UNCHANGED)

        if not (edited := is_edited(edit.frames)).any():
            return
        playing = [each for _, each in keyed.curves_in(own) if curves.plays(each)]
        has_all, resting = len(playing) == len(keyed.channels), bake.resting[keyed.path]
        on_keys = curve.less_gaze(edit.edited(curve.keys), curve.keys)
        is_changed = np.isin(range(len(keyed.channels)), list(changed))

        def body(frames: Floats) -> Floats:
            if has_all or not compat.uses_nla(owner):
                before = keyed.evaluate(own, resting, frames)
            else:  # The user's animation is in strips, and the bake has the only keys of it here.
                before = curve.less_gaze(edit.written(frames), frames)
            in_gap = np.where(is_changed, interpolated(frames, curve.keys, on_keys), before)
            after = curve.less_gaze(edit.edited(frames), frames)
            after = np.where(curve.is_gap(frames)[:, None], in_gap, after)
            change = keyed.gaze_between(before, after) * is_edited(frames)[:, None]
            # A quaternion keeps its length, so that the user's keys keep their exact values.
            size = length(before)[:, None] if keyed.is_quaternion else 1
            return keyed.with_gaze(before, change) * size

        spans = [(edit.frames[0], edit.frames[-1])]
        if has_all and not any(each.modifiers for each in playing):
            spans = _between_own_keys(edit.frames, edited, playing)
        stretches = []
        for first, last in spans:
            inside = edit.frames[curves.within(edit.frames, first, last)]
            frames = key_reduction.with_subframes(np.unique([first, last]), inside)
            stretches.append(keyed.keys_for(body, frames, lambda at: np.full(len(at), EXACT)))
    for keys in stretches:
        target.write(keyed, keys)


def _between_own_keys(
    frames: Floats, edited: Bools, own: list[FCurve]
) -> list[tuple[float, float]]:
    """Stretches that hold the edited frames and end on the user's keys. The rest stays as it is."""
    shared = set.intersection(*(set(curves.get(curve)[:, 0].tolist()) for curve in own))
    every = np.concatenate([frames, *(curves.get(curve)[:, 0] for curve in own)])
    ends = np.array(sorted({every.min() - 1, *shared, every.max() + 1}))
    spans: list[tuple[float, float]] = []
    for index in np.flatnonzero(edited):
        before, after = frames[max(index - 1, 0)], frames[min(index + 1, len(frames) - 1)]
        first = max(ends[ends.searchsorted(before, "right") - 1], every.min())
        last = min(ends[ends.searchsorted(after)], every.max())
        if spans and first <= spans[-1][1]:
            first = spans.pop()[0]
        spans.append((first, last))
    return spans
