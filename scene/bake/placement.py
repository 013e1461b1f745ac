"""Putting a finished bake on an armature or on shape keys."""

import json
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import bpy
from bpy.types import Action

from ... import compat
from ...errors import AttentionError
from ..keys import actions, curves
from ..properties import settings
from . import nla_strips, state, top_action
from .state import Bake


class Place(Enum):
    COPY = "the active action, as a copy of the user's"
    ABOVE = "the active action, over the user's blended one in a strip"
    STRIP = "a Combine strip"


@dataclass(frozen=True)
class NewBake:
    owner: Any
    action: Action
    slot: Any
    bake: Bake
    place: Place
    strength: dict[str, Any] | None  # Of the earlier bake's strip.


def place_for(unbaked: Any, name: str, as_strip: bool) -> Place:
    if not as_strip:
        return Place.COPY if nla_strips.replaces(unbaked) else Place.ABOVE
    if any(compat.strips(unbaked)) and not unbaked.animation_data.use_nla:
        raise AttentionError(
            f"This bake needs the NLA of '{name}', which is switched off and has strips. "
            "Mute their tracks, or bake into a copy of the action."
        )
    return Place.STRIP


def new_action(owner: Any, unbaked: Any, place: Place, shared: Action | None) -> tuple[Action, Any]:
    """With the user's curves, if it is to be a copy. `shared` gets a slot for them instead."""
    animation = unbaked.animation_data
    own: Any = place is Place.COPY and animation and animation.action
    has_curves = own and compat.curves(own, compat.slot_of(animation))
    if has_curves and not shared:
        action = own.copy()
        action.use_fake_user, slot = False, compat.find_slot(action, compat.slot_name(animation))
        compat.keep_only(action, slot)
        return action, slot
    action = shared or bpy.data.actions.new("Gaze")
    slot = compat.add_slot(action, owner)
    if has_curves:
        actions.copy_into(animation, action, slot)
    return action, slot


def put_on(new: NewBake) -> None:
    """The owner has no bake and no live gaze at this point."""
    owner, bake = new.owner, new.bake
    animation = owner.animation_data or owner.animation_data_create()
    values = {each.keyed.path: owner.path_resolve(each.keyed.path) for each in bake.properties}
    notes = {
        "slot": compat.slot_name(animation),
        "resting": {p: v if isinstance(v, float) else list(v) for p, v in values.items()},
        "playback": nla_strips.playback_of(owner),
        "use_nla": animation.use_nla,
    }
    own = compat.curves(animation.action, compat.slot_of(animation))
    source, body, gaze, span = animation.action, None, None, bake.frames[[0, -1]].tolist()
    if new.place is Place.STRIP and _can_stay_active(owner, bake):
        source = None
    elif new.place is not Place.COPY:
        body = nla_strips.push_down(owner, *span)
        source = body and body.action
    if new.place is Place.STRIP:
        strip = nla_strips.add(owner, nla_strips.GAZE_TRACK, new.action, new.slot, *span)
        strip.blend_type = "COMBINE"
        gaze = nla_strips.signature(owner, strip)
        if new.strength:
            nla_strips.set_strength(strip, new.strength)
    else:
        compat.play(animation, new.action, new.slot)
    bake = replace(
        bake,
        is_copy=new.place is Place.COPY,
        source_digests=[curves.digest(curve) for curve in own],
        gaze_strip=gaze,
        body_strip=body and nla_strips.signature(owner, body),
    )
    record = settings.bake_record(owner)
    record.action, record.source = new.action, source
    record.notes, record.state = json.dumps(notes), state.dumps(bake)
    new.action.update_tag()
    owner.update_tag()


def _can_stay_active(owner: Any, bake: Bake) -> bool:
    """Keys made since an earlier strip bake stay at hand, unless they would hide the gaze."""
    has_body = any(s.name.startswith(nla_strips.BODY_TRACK) for s in compat.strips(owner))
    return bool(has_body and owner.animation_data.action) and not _keys_any(
        owner.animation_data, bake
    )


def _keys_any(player: Any, bake: Bake) -> bool:
    paths = {each.keyed.path for each in bake.properties}
    return any(c.data_path in paths for c in compat.curves(player.action, compat.slot_of(player)))


def is_hidden(owner: Any, bake: Bake) -> bool:
    """Whether the bake has been put aside, or keys that replace its own play above it."""
    ours, every = state.players(owner, bake), compat.players(owner)
    if not ours or owner.animation_data in ours:
        return not ours
    playing = list(compat.strips(owner))
    above = [each for each in every[every.index(ours[-1]) + 1 :] if each in playing]
    blends = [(each, each.blend_type) for each in above] + [(every[0], every[0].action_blend_type)]
    others = [pair for pair in blends if not top_action.is_overlay(pair[0].action, bake)]
    return any(blend == "REPLACE" and _keys_any(each, bake) for each, blend in others)


def name_for(owner: Any) -> str:
    record = settings.bake_record(owner)
    is_copy = record.source and owner.animation_data.action == record.action
    return f"{record.source.name} + Gaze" if is_copy else f"{owner.name} Gaze"
