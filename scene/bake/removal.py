"""Taking a bake off: only what it added goes, wherever the user has put that since."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import ID

from ... import compat
from ..properties import settings
from . import format_1, nla_strips, polish, rotation_modes, state, top_action, user_keys
from .state import Bake


def take_off(owner: Any) -> list[Any]:
    """Returns the baked actions, for `discard`."""
    record, bake = settings.bake_record(owner), format_1.load(owner)
    baked = [action for action, _ in state.actions(owner, bake)]
    # Polish that cannot be carried into another bake stays in the file.
    is_put_aside = not state.players(owner, bake)
    if bake.has_old_edits or (is_put_aside and state.has_state(owner) and polish.exists(owner)):
        for action in baked:
            _keep(action)
    overlays = [player.action for player, _ in top_action.overlays(owner, bake)]
    pushed = [
        strip.action for strip in compat.strips(owner) if strip.action not in baked + overlays
    ]
    kept = [record.source, *pushed, *_restore(owner, bake, in_place=True)]
    baked += [record.action, *overlays]
    clear_record(owner)
    for action in filter(None, kept):
        if not action.users:
            _keep(action)
    compat.tidy(owner)
    owner.update_tag()
    return baked


def take_off_copy(copy: Any) -> list[ID]:
    """For a temporary copy; the source is left alone. Returns the actions that this has made."""
    source = settings.bake_record(copy).source
    actions = _restore(copy, format_1.load(copy), in_place=False)
    return [action for action in actions if action != source]


def clear_record(owner: Any) -> None:
    """The Target Empty is seen to apart."""
    record = settings.bake_record(owner)
    record.action = record.source = None
    record.notes = record.state = ""
    # An override must go on saying that it has no bake, in case the linked file has one.
    if not (record.target or owner.override_library):
        owner.property_unset("attention_bake")


def _keep(action: Any) -> None:
    if not action.library:
        action.use_fake_user = True


def _restore(owner: Any, bake: Bake, in_place: bool) -> list[Any]:
    """Returns the actions with the user's keys."""
    animation = owner.animation_data or owner.animation_data_create()
    animation.use_tweak_mode = False
    notes, actions = state.notes_of(owner), []
    source = user_keys.source_of(owner) if bake.is_copy else (None, None)
    found = state.curves_of(owner, bake)
    converted = [
        (replace(each, polish=polish.with_overlays(owner, bake, each, found)), bone)
        for each, bone in rotation_modes.changed(owner, bake)
    ]
    every, players = state.actions(owner, bake), state.players(owner, bake)
    if not every and not animation.action:
        compat.play(animation, *source)  # The baked action has been deleted.
    playing = [((each.action, compat.slot_of(each)), each) for each in players]
    for baked in every:
        action, slot = user_keys.without_gaze(
            owner, bake, baked, source, in_place and not every[1:]
        )
        actions += [action] if action else []
        for player in (each for played, each in playing if played == baked):
            if action or player == animation:
                compat.play(player, action, slot)
            else:
                nla_strips.remove(owner, player)
    actions += _merge_overlays(owner, bake, notes, in_place)
    if not (bake.is_copy or animation.action):
        _lift_body(owner, bake, notes)
    for path, value in notes["resting"].items():
        holder, _, name = bake.path_now(path).rpartition(".")
        if not holder or state.exists(owner, holder):
            setattr(owner.path_resolve(holder) if holder else owner, name, value)
    for each, bone in converted:
        rotation_modes.take_gaze_out(owner, bake, each, bone)
    return actions


def _merge_overlays(owner: Any, bake: Bake, notes: dict[str, Any], in_place: bool) -> list[Any]:
    """Take the gaze out of what was keyed over a strip. Returns the actions that this has made."""
    animation, made = owner.animation_data, []
    for player, overlay in list(top_action.overlays(owner, bake)):
        keyed = player.action, compat.slot_of(player)
        if (
            player == animation
            and nla_strips.replaces(owner)
            and top_action.plain_body(owner, bake)
        ):
            _lift_body(owner, bake, notes)
            source, animation.action = (animation.action, compat.slot_of(animation)), None
            action, slot = user_keys.with_overlay(owner, overlay, keyed, source, in_place)
        else:
            source = keyed
            action, slot = user_keys.overlay_alone(owner, overlay, keyed, in_place)
        made += [action] if action and action != source[0] else []
        if action or player == animation:
            compat.play(player, action, slot)
        else:
            nla_strips.remove(owner, player)
        if action == keyed[0] and in_place and action.users == 1:
            top_action.forget(action)
    return made


def _lift_body(owner: Any, bake: Bake, notes: dict[str, Any]) -> None:
    """Make the pushed-down action the active one again, unless its strip has been worked on."""
    strip, animation = nla_strips.top_body_strip(owner), owner.animation_data
    if bake.body_strip:
        if not strip or nla_strips.signature(owner, strip) != bake.body_strip:
            return
        compat.play(animation, strip.action, compat.slot_of(strip))
        nla_strips.remove(owner, strip)
    nla_strips.set_playback(owner, notes["playback"])
    if not any(compat.strips(owner)):
        animation.use_nla = notes["use_nla"]


def discard(made: Iterable[Any]) -> None:
    """Delete what nothing uses. A copy of the character may still play it."""
    ours = [e for e in dict.fromkeys(made) if e and not (e.library or e.use_fake_user)]
    # Blender 4.3 counts a user too many for the action of a duplicate.
    counted = [each for each in ours if each.users]
    users = bpy.data.user_map(subset=counted) if counted else {}
    if unused := [each for each in ours if not users.get(each)]:
        bpy.data.batch_remove(unused)
