"""The user's part of a baked action: the source, with what has been keyed on the bake since."""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ... import compat
from ...engine.arrays import Floats, length
from ..keys import actions, curves, key_reduction
from ..keys.keyed_properties import BETWEEN_FRAMES, EXACT, Curves, KeyedProperty
from ..properties import settings
from . import polish, state
from .state import Bake, Baked

Played = tuple[Any, Any]  # An action, or None, and its slot.


@dataclass(frozen=True)
class _BodyEdit:
    """New keys for the source, from edits to curves that have both the body and the gaze."""

    keyed: KeyedProperty
    stretches: list[list[curves.Keys]]  # For each stretch of frames, the keys of each curve.


def without_gaze(owner: Any, bake: Bake, baked: Played, source: Played, in_place: bool) -> Played:
    """The source if there is nothing new, or if `in_place` and it can take the new keys."""
    found, ours = compat.curves_by_channel(*baked), {each.keyed.path for each in bake.properties}
    own = {(bake.path_now(p), i): c for (p, i), c in compat.curves_by_channel(*source).items()}
    changed = {
        channel: curve
        for channel, curve in found.items()
        if channel[0] not in ours and curves.digest(curve) != bake.digest_of(*channel)
    }
    deleted = [
        channel
        for channel in own.keys() - found.keys()
        if channel[0] not in ours and bake.digest_of(*channel) is not None
    ]
    # The source stays as it is if it has been edited too, or has modifiers that would be lost.
    overwritten = (each for each in (*changed, *deleted) if each in own)
    would_lose = any(curves.digest(own[c]) != bake.digest_of(*c) for c in overwritten)
    if bake.retiming and source[0]:
        source = _writable(owner, source, in_place and not would_lose)
        own = {(bake.path_now(p), i): c for (p, i), c in compat.curves_by_channel(*source).items()}
        for curve in (curve for (path, _), curve in own.items() if path in ours):
            curves.write(curve, bake.retiming.moved(curves.read(curve)))
        source[0].update_tag()
        bake, in_place, would_lose = replace(bake, source_digests=None), True, False
    edits = list(filter(None, (_body_edit(owner, bake, e, found, own) for e in bake.properties)))
    known = source[0].pose_markers if source[0] else ()
    markers = [each for each in baked[0].pose_markers if each.name not in known]
    is_renamed = any(curve.data_path != path for (path, _), curve in own.items())
    if not (changed or deleted or edits or markers or is_renamed):
        return source

    would_lose |= any(
        curve.modifiers or _was_edited(bake, curve)
        for edit in edits
        for _, curve in edit.keyed.curves_in(own)
    )
    action, slot = _writable(owner, source, in_place and not would_lose)
    for curve in compat.curves(action, slot):
        _rename(owner, curve, bake.path_now(curve.data_path))
    for path, index in deleted:
        holder = compat.curve_list(action, slot)
        holder.remove(holder.find(path, index=index))
    actions.copy_curves(changed, action, slot)
    for edit in edits:
        for stretch in edit.stretches:
            actions.write(action, slot, edit.keyed, stretch)
    for marker in markers:
        action.pose_markers.new(marker.name).frame = marker.frame
    action.update_tag()
    return action, slot


def with_overlay(owner: Any, bake: Bake, overlay: Played, source: Played, in_place: bool) -> Played:
    """The body's action, with what has been keyed over the strips. `bake` is the overlay's."""
    found, own = compat.curves_by_channel(*overlay), compat.curves_by_channel(*source)
    covered = {channel: own[channel] for channel in own.keys() & found.keys()}
    in_place &= not any(_was_edited(bake, curve) for curve in covered.values())
    bake = replace(bake, digests=state.digests_of(covered))
    return without_gaze(owner, bake, overlay, source, in_place)


def overlay_alone(owner: Any, bake: Bake, overlay: Played, in_place: bool) -> Played:
    """The overlay with no gaze, to go on playing over strips that cannot take its keys."""
    if not bake.properties:
        return overlay
    action, slot = without_gaze(owner, bake, overlay, (None, None), in_place)
    if not (action and in_place and overlay[0].users == 1):
        return action, slot
    holder, found = compat.curve_list(*overlay), compat.curves_by_channel(*overlay)
    for _, curve in (pair for each in bake.properties for pair in each.keyed.curves_in(found)):
        holder.remove(curve)
    actions.copy_curves(compat.curves_by_channel(action, slot), *overlay)
    bpy.data.actions.remove(action)
    overlay[0].update_tag()
    return overlay


def _was_edited(bake: Bake, curve: Any) -> bool:
    return bake.source_digests is not None and curves.digest(curve) not in bake.source_digests


def _rename(owner: Any, curve: Any, path: str) -> None:
    if path != curve.data_path:
        name = owner.path_resolve(path[: path.index('"].') + 2]).name if '"].' in path else None
        if name and curve.group and f'["{curve.group.name}"]' in curve.data_path:
            curve.group.name = name
        curve.data_path = path


def _writable(owner: Any, source: Played, in_place: bool) -> Played:
    action, slot = source
    if not action:
        action = bpy.data.actions.new(f"{owner.name}Action")
    elif not in_place or action.library or action.override_library or _is_shared(owner, source):
        action = action.copy()
        action.use_fake_user, slot = False, slot and compat.find_slot(action, slot.identifier)
    return action, slot or compat.add_slot(action, owner)


def _is_shared(owner: Any, source: Played) -> bool:
    """Whether anything plays these curves now, or another bake was made from them."""
    for other in (*bpy.data.objects, *bpy.data.shape_keys):
        if any((each.action, compat.slot_of(each)) == source for each in compat.players(other)):
            return True
        if other != owner and settings.is_baked(other) and source_of(other) == source:
            return True
    return False


def source_of(owner: Any) -> Played:
    source = settings.bake_record(owner).source
    return source, source and compat.find_slot(source, state.notes_of(owner)["slot"])


def _body_edit(owner: Any, bake: Bake, baked: Baked, found: Curves, own: Curves) -> Any:
    keyed = baked.keyed
    if bake.gaze_strip:
        return None
    with polish.edit_of(bake, baked, found) as edit:
        if not edit:
            return None

        def is_edited(frames: Floats) -> Any:
            difference = keyed.difference(edit.written(frames), edit.edited(frames))
            return polish.is_body(bake, baked, frames) & (length(difference) > polish.UNCHANGED)

        def less_gaze(values: Floats, frames: Floats) -> Floats:
            gaze = keyed.gaze_at(frames, bake.frames, baked.gaze)
            return keyed.with_gaze(values, np.where(bake.covers(frames)[:, None], -gaze, 0.0))

        if not (edited := is_edited(edit.frames)).any():
            return None
        playing = [curve for _, curve in keyed.curves_in(own) if curves.plays(curve)]
        has_all = len(playing) == len(keyed.channels)
        resting = {bake.path_now(p): v for p, v in state.notes_of(owner)["resting"].items()}

        def body(frames: Floats) -> Floats:
            if has_all or not compat.uses_nla(owner):
                before = keyed.evaluate(own, resting[keyed.path], frames)
            else:
                before = less_gaze(edit.written(frames), frames)
            after = less_gaze(edit.edited(frames), frames)
            change = keyed.gaze_between(before, after) * is_edited(frames)[:, None]
            return keyed.with_gaze(before, change)

        spans = [(edit.frames[0], edit.frames[-1])]
        if has_all and not any(curve.modifiers for curve in playing):
            spans = _between_own_keys(edit.frames, edited, playing)
        stretches = []
        for first, last in spans:
            inside = edit.frames[curves.within(edit.frames, first, last)]
            frames = key_reduction.with_subframes(np.unique([first, last]), inside)
            error = keyed.error(BETWEEN_FRAMES)
            samples = key_reduction.follow(body, frames, error, keyed.is_quaternion)
            tolerances = np.full(len(samples.frames), keyed.error(EXACT))
            stretches.append(key_reduction.thin(body, samples, tolerances))
    return _BodyEdit(keyed, stretches)


def _between_own_keys(frames: Floats, edited: Any, own: list[Any]) -> list[tuple[float, float]]:
    """Stretches that hold the edited frames and end on the source's keys. The rest stays as is."""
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
