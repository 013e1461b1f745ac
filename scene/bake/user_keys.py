"""The user's part of a baked action: their own action, with what they have done to the bake since.

Their action only ever gains keys. Any other edit is made in a copy, and the original stays in the
file.
"""

import bpy
import numpy as np
from bpy.types import Action, FCurve

from ... import compat
from ..keys import actions, curves
from ..keys.actions import Played
from ..keys.keyed_properties import Curves
from ..keys.stamps import stamps_of
from ..properties.bake import Owner, records
from . import body_edits, polish, rotation_modes, state
from .state import Bake


def without_gaze(owner: Owner, bake: Bake, baked: Played, source: Played, in_place: bool) -> Played:
    """What to play in place of the baked action. Without `in_place`, the source is left alone."""
    own = source.curves
    is_renamed = any(bake.path_now(path) != path for path, _ in own)
    has_markers = bool(_new_markers(baked, source))
    if not (is_renamed or has_markers or state.digests_of(baked.curves) != bake.digests):
        return source
    edited = source.copy() if source.action else Played(bpy.data.actions.new(f"{owner.name}Action"))
    edited = _apply_edits(owner, bake, baked, edited)
    assert edited.action
    before, after = {(bake.path_now(p), i): curve for (p, i), curve in own.items()}, edited.curves
    if not (is_renamed or has_markers or state.digests_of(before) != state.digests_of(after)):
        bpy.data.actions.remove(edited.action, do_unlink=False)
        return source
    if not (in_place and source.action and _is_ours_alone(owner, bake, source)):
        return edited
    if all(_has_only_gained_keys(curve, after.get(channel)) for channel, curve in before.items()):
        bpy.data.actions.remove(edited.action, do_unlink=False)
        return _apply_edits(owner, bake, baked, source)
    _succeed(source.action, edited.action)
    return edited


def _apply_edits(owner: Owner, bake: Bake, baked: Played, target: Played) -> Played:
    """The `target` is the source, a copy of it, or a new action."""
    target = Played(target.action, target.slot or compat.add_slot(target.action, owner))
    for (path, _), curve in target.curves.items():
        _rename(owner, curve, bake.path_now(path))
    found, own, ours = baked.curves, target.curves, {each.keyed.path for each in bake.properties}
    deleted = (c for c in own.keys() - found.keys() if bake.digest_of(*c) is not None)
    target.remove({channel: own[channel] for channel in deleted if channel[0] not in ours})
    others = {channel: curve for channel, curve in found.items() if channel[0] not in ours}
    target.copy_in({c: e for c, e in others.items() if curves.digest(e) != bake.digest_of(*c)})
    rotation_modes.take_gaze_out_of_keys(owner, bake, found, target.curves)
    for place, each in enumerate(() if bake.gaze_strip else bake.properties):
        for index, curve in each.keyed.curves_in(own):
            if index in each.moves and curve.keyframe_points:
                curves.write(curve, each.moves[index].moved(curves.read(curve)))
        body_edits.write(owner, bake, place, found, target)
    for name, frame in _new_markers(baked, target).items():
        target.action.pose_markers.new(name).frame = frame
    target.action.update_tag()
    return target


def _new_markers(baked: Played, own: Played) -> dict[str, int]:
    known = own.action.pose_markers if own.action else ()
    return {each.name: each.frame for each in baked.action.pose_markers if each.name not in known}


def _rename(owner: Owner, curve: FCurve, path: str) -> None:
    if path != curve.data_path:
        name = owner.path_resolve(path[: path.index('"].') + 2]).name if '"].' in path else None
        if name and curve.group and f'["{curve.group.name}"]' in curve.data_path:
            curve.group.name = name
        curve.data_path = path


def _has_only_gained_keys(before: FCurve, after: FCurve | None) -> bool:
    if not after or len(after.keyframe_points) <= len(before.keyframe_points):
        return bool(after) and curves.digest(after) == curves.digest(before)
    old, new = curves.get(before), curves.get(after)
    at = new[:, 0].searchsorted(old[:, 0] - 1e-3).clip(max=len(new) - 1)
    return curves.settings_of(before) == curves.settings_of(after) and np.allclose(
        new[at], old, rtol=0, atol=1e-5
    )


def _is_ours_alone(owner: Owner, bake: Bake, source: Played) -> bool:
    """Whether the source is local, unedited since the bake, and in use by no other character."""
    action, digests = source.action, [curves.digest(curve) for curve in source.curves.values()]
    if action.library or action.override_library or bake.source_digests not in (None, digests):
        return False
    if action == bake.record.source and action.users - action.use_fake_user == 1:
        return True
    return not any(
        source in map(Played.by, compat.players(other))
        or (other != owner and source in map(Played.source_of, records(other)))
        for other in (*bpy.data.objects, *bpy.data.shape_keys)
    )


def _succeed(original: Action, edited: Action) -> None:
    """The edited copy takes over the original's name and users, and the original is kept."""
    name, edited.use_fake_user = original.name, original.use_fake_user
    if original.users - original.use_fake_user > 1:
        original.user_remap(edited)
    original.name, edited.name = f"{name} (before bake)", name
    actions.keep(original)


def is_unclear(owner: Owner, bake: Bake, found: Curves) -> bool:
    """Whether there are keys whose gaze is not known: in a new rotation mode, or with no stamps."""
    changed = (
        found[each.keyed.path, index]
        for each in (() if bake.gaze_strip else bake.properties)
        for index in polish.changed_keys(each, found)
    )
    return bool(rotation_modes.keyed_anew(owner, bake, found)) or any(
        np.isnan(stamps_of(curve)).mean() > 0.5 for curve in changed
    )
