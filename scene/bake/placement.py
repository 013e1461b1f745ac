"""Putting a finished bake on an armature or on shape keys."""

import json
from dataclasses import dataclass
from enum import Enum

import bpy
from bpy.types import Action

from ... import compat
from ...errors import AttentionError
from ..keys import curves
from ..keys.actions import Played, Player
from ..properties import settings
from ..properties.bake import Before, Owner, Record
from . import nla_strips, state, top_action
from .state import Bake


class Place(Enum):
    COPY = "the active action, as a copy of the user's"
    ABOVE = "the active action, over the user's blended one in a strip"
    STRIP = "a Combine strip"


@dataclass(frozen=True)
class NewBake:
    owner: Owner
    played: Played
    bake: Bake
    place: Place
    strength: nla_strips.Strength | None  # Of the earlier bake's strip.
    packed: dict[str, object]  # The bake, packed beforehand, since Esc cannot stop `put_on`.


def place_for(unbaked: Owner, name: str, as_strip: bool) -> Place:
    if not as_strip:
        return Place.COPY if nla_strips.replaces(unbaked) else Place.ABOVE
    if any(compat.strips(unbaked)) and not unbaked.animation_data.use_nla:
        raise AttentionError(
            f"This bake needs the NLA of '{name}', which is switched off and has strips. "
            "Mute their tracks, or bake into a copy of the action."
        )
    return Place.STRIP


def new_action(owner: Owner, own: Played, shared: Action | None = None) -> Played:
    """A new action with the `own` curves, or a new slot with them in the `shared` action."""
    if own.curves and not shared:
        compat.keep_only(*(played := own.copy()))
        return played
    action = shared or bpy.data.actions.new("Gaze")
    played = Played(action, compat.add_slot(action, owner))
    played.copy_in(own.curves)
    return played


def put_on(new: NewBake) -> None:
    """The owner has no bake and no live gaze at this point."""
    owner, bake = new.owner, new.bake
    animation = owner.animation_data or owner.animation_data_create()
    values = {each.keyed.path: owner.path_resolve(each.keyed.path) for each in bake.properties}
    before = Before(
        slot=compat.slot_name(animation),
        resting={p: v if isinstance(v, float) else list(v) for p, v in values.items()},
        playback=nla_strips.playback_of(owner),
        use_nla=animation.use_nla,
    )
    source, body, gaze, span = Played.by(animation), None, None, bake.frames[[0, -1]].tolist()
    if new.place is Place.STRIP and _can_stay_active(owner, bake):
        source = Played()
    elif new.place is not Place.COPY:
        source = Played.by(body := nla_strips.push_down(owner, *span))
    if new.place is Place.STRIP:
        strip = nla_strips.add(owner, nla_strips.GAZE_TRACK, new.played, *span)
        strip.blend_type = "COMBINE"
        gaze = nla_strips.signature(owner, strip)
        if new.strength:
            new.strength.give_to(strip)
    else:
        compat.play(animation, *new.played)
    placed = new.packed | {
        "is_copy": new.place is Place.COPY,
        "source_digests": [curves.digest(curve) for curve in source.curves.values()],
        "gaze_strip": gaze,
        "body_strip": body and nla_strips.signature(owner, body),
    }
    record = Record(new.played.action, source.action, json.dumps(before), state.dumps(placed))
    record.store(settings.bake_record(owner))
    new.played.action.update_tag()
    owner.update_tag()


def _can_stay_active(owner: Owner, bake: Bake) -> bool:
    """Keys made since an earlier strip bake stay at hand, unless they would hide the gaze."""
    has_body = any(s.name.startswith(nla_strips.BODY_TRACK) for s in compat.strips(owner))
    animation = owner.animation_data
    return bool(has_body and animation and animation.action and not _keys_any(animation, bake))


def _keys_any(player: Player, bake: Bake) -> bool:
    paths = {each.keyed.path for each in bake.properties}
    return any(path in paths for path, _ in Played.by(player).curves)


def is_hidden(owner: Owner, bake: Bake) -> bool:
    """Whether the bake has been put aside, or keys that replace its own play above it."""
    ours, every = state.players(owner, bake), compat.players(owner)
    if not ours or owner.animation_data in ours:
        return not ours
    playing = list(compat.strips(owner))
    above = [each for each in every[every.index(ours[-1]) + 1 :] if each in playing]
    blends = [(each, each.blend_type) for each in above] + [(every[0], every[0].action_blend_type)]
    others = [pair for pair in blends if not top_action.is_top(pair[0].action, bake)]
    return any(blend == "REPLACE" and _keys_any(each, bake) for each, blend in others)


def name_for(owner: Owner) -> str:
    record = settings.bake_record(owner)
    is_copy = record.source and owner.animation_data.action == record.action
    return f"{record.source.name} + Gaze" if is_copy else f"{owner.name} Gaze"
