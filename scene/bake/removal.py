"""Taking a bake off: only what it added goes, wherever the user has put that since."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import bpy
from bpy.types import ID, Action, Key

from ... import compat
from ..keys import actions
from ..keys.actions import Played, Player
from ..layer import shape_key_drivers
from ..properties import settings
from ..properties.bake import Owner, Record, records
from ..rig.links import assign
from . import format_1, nla_strips, rotation_modes, state, top_action, user_keys
from .state import Bake


def take_off(owners: Sequence[Owner]) -> list[Action | None]:
    """Returns the baked actions, for `discard`. The armatures must come first among the owners."""
    bakes = [(owner, _load(owner, each)) for owner in owners for each in records(owner)]
    # The bake of another clip stays in the file, together with the face that was baked with it.
    aside = {bake.mark for owner, bake in bakes if _is_of_another_clip(owner, bake)}
    baked = []
    for owner, bake in reversed(bakes):
        baked += _take_off(owner, bake, bake.mark in aside)
    for owner in dict.fromkeys(owner for owner, _ in bakes):
        clear_record(owner)
        compat.tidy(owner)
        owner.update_tag()
    return baked


def _load(owner: Owner, record: Record) -> Bake:
    if record.state:
        return state.load(owner, record)
    return state.following_renames(owner, format_1.as_found(owner))


def _is_of_another_clip(owner: Owner, bake: Bake) -> bool:
    active = Played.by(owner.animation_data).action
    if not state.players(owner, bake):
        # An untouched bake is not missed when the user has only gone back to its source.
        is_touched = state.digests_of(state.curves_of(owner, bake)) != bake.digests
        return is_touched or not active or active != bake.record.source
    if bake.gaze_strip and active and not (active.library or top_action.is_top(active, bake)):
        return True
    return bake.record != state.record_of(owner)


def _take_off(owner: Owner, bake: Bake, is_kept: bool) -> list[Action | None]:
    baked, record = state.actions(owner, bake), bake.record
    tops = [(Played.by(player), top) for player, top in top_action.bakes(owner, bake)]
    in_use = [(each, bake) for each in baked if state.players(owner, bake)] + tops
    unclear = [e.action for e, its in in_use if user_keys.is_unclear(owner, its, e.curves)]
    ours = [each.action for each in (*baked, *(played for played, _ in tops))]
    own = [
        record.source,
        *(each.action for each in compat.strips(owner) if each.action not in ours),
    ]
    own += _restore(owner, bake, in_place=True)
    for action in filter(None, own):
        # The record is about to let go of the source.
        if action.users <= (action == record.source):
            actions.keep(action)
    for action, slot in baked:
        if action and not action.library:
            record.store_in(action, slot)
            if is_kept or record.is_in_action:
                action.use_fake_user = is_kept
    for action in filter(None, [*unclear, *(each.action for each in baked if bake.has_old_edits)]):
        actions.keep(action)
        settings.bake_record(owner).kept = action.name
    return [record.action, *ours]


def take_off_copy(copy: Owner) -> list[ID]:
    """For a temporary copy, leaving the user's actions alone. Returns the actions that it made."""
    known = {each.action for each in compat.players(copy)} | {e.source for e in records(copy)}
    bakes = [_load(copy, each) for each in reversed(records(copy))]
    found = [action for bake in bakes for action in _restore(copy, bake, in_place=False)]
    if isinstance(copy, Key):
        shape_key_drivers.remove_from(copy)
    return [action for action in found if action and action not in known]


def clear_record(owner: Owner) -> None:
    Record().store(stored := settings.bake_record(owner))
    # An override must go on saying that it has no bake, in case the linked file has one.
    if not (stored.target or stored.kept or owner.override_library):
        owner.property_unset("attention_bake")


def _restore(owner: Owner, bake: Bake, in_place: bool) -> list[Action | None]:
    """Play the user's keys in place of the bake. Returns the actions that have them."""
    animation = owner.animation_data or owner.animation_data_create()
    animation.use_tweak_mode, own = False, []
    source = Played.source_of(bake.record) if bake.is_copy else Played()
    playing = [(Played.by(each), each) for each in state.players(owner, bake)]
    every = dict.fromkeys(played for played, _ in playing)
    with rotation_modes.gaze_taken_out_of_poses(owner, bake):
        if not (bake.record.action or every or animation.action):
            compat.play(animation, *source)  # The baked action has been deleted.
        for baked in every:
            new = user_keys.without_gaze(owner, bake, baked, source, in_place and len(every) == 1)
            own.append(new.action)
            for player in (each for played, each in playing if played == baked):
                _play(owner, player, new)
        for player, top in list(top_action.bakes(owner, bake)):
            own.append(_restore_top(owner, bake, player, top, in_place))
        if not (bake.is_copy or animation.action):
            _lift_body(owner, bake)
        for path, value in bake.resting.items():
            if state.exists(owner, path):
                assign(owner, path, value)
    return own


def _play(owner: Owner, player: Player, played: Played) -> None:
    if isinstance(player, bpy.types.NlaStrip) and not played.action:
        nla_strips.remove(owner, player)
    else:
        compat.play(player, *played)


def _restore_top(
    owner: Owner, bake: Bake, player: Player, top: Bake, in_place: bool
) -> Action | None:
    """Take the gaze out of a top action. Returns the action that has its keys afterwards."""
    animation, keyed = owner.animation_data, Played.by(player)
    if player == animation and nla_strips.replaces(owner) and top_action.plain_body(owner, bake):
        # Its keys go into the body's action, where they replace the curves that they hid.
        _lift_body(owner, bake)
        body, animation.action = Played.by(animation), None
        hidden = {channel: each for channel, each in body.curves.items() if channel in keyed.curves}
        top = replace(top, digests=state.digests_of(hidden))
        new = user_keys.without_gaze(owner, top, keyed, body, in_place)
    else:
        # The strips cannot take its keys, so it goes on playing over them.
        new = user_keys.without_gaze(owner, top, keyed, Played(), in_place)
        if new.action and keyed.action and in_place and keyed.action.users == 1:
            keyed.remove({c: each for c, each in keyed.curves.items() if c not in new.curves})
            keyed.copy_in(new.curves)
            bpy.data.actions.remove(new.action, do_unlink=False)
            top_action.forget(keyed.action)
            keyed.action.update_tag()
            new = keyed
    _play(owner, player, new)
    return new.action


def _lift_body(owner: Owner, bake: Bake) -> None:
    """Make the pushed-down action the active one again, unless its strip has been worked on."""
    strip, animation = nla_strips.top_body_strip(owner), owner.animation_data
    if bake.body_strip:
        if not strip or nla_strips.signature(owner, strip) != bake.body_strip:
            return
        compat.play(animation, *Played.by(strip))
        nla_strips.remove(owner, strip)
    nla_strips.set_playback(owner, bake.record.before["playback"])
    if not any(compat.strips(owner)):
        animation.use_nla = bake.record.before["use_nla"]


def discard(made: Iterable[Action | None]) -> None:
    """Delete those that nothing uses. A copy of the character may still play one."""
    ours = [e for e in dict.fromkeys(made) if e and not (e.library or e.use_fake_user)]
    # Blender 4.3 counts a user too many for the action of a duplicate.
    counted = [each for each in ours if each.users]
    users = bpy.data.user_map(subset=counted) if counted else {}
    if unused := [each for each in ours if not users.get(each)]:
        bpy.data.batch_remove(unused)
