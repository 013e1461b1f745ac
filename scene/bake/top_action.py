"""The action that Blender begins when a key is inserted over a strip bake.

Its curves would hide the body's and the gaze's strips. So each is filled with the keys that play
below it, which makes it what it would be in a bake into an action copy, and it is read as one.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Action, FCurve

from ... import compat
from ..keys import curves
from ..properties import settings
from . import nla_strips, state
from .state import Bake, Baked

# Custom properties on the action, as JSON.
FILLED = "visual_attention_filled"  # The bake's mark, and the channels that have been seen to.
GAZE = "visual_attention_filled_gaze"  # A `Baked` for each property that has gaze in its curves.
LONG_NAME = 56  # Blender may cut a name short after this many letters.

Channel = tuple[str, int]


def begin(owner: Any) -> None:
    """After a bake as a strip: whatever actions and curves there are now were not keyed over it."""
    record, bake = settings.bake_record(owner), state.load(owner)
    played = [each.action for each in compat.players(owner)]
    others = [a.name for a in bpy.data.actions if _has_new_name(owner, a) and a not in played]
    animation = owner.animation_data
    notes = {"others": others, "active": state.digests_of(found_in(animation))}
    record.notes = json.dumps(state.notes_of(owner) | notes)
    if animation.action and not animation.action.library:
        store(animation, bake, [])


def _has_new_name(owner: Any, action: Action) -> bool:
    words = ("Action", bpy.app.translations.pgettext_data("Action"))
    stem = re.sub(r"\.\d{3,}$", "", action.name)
    return any(stem[:LONG_NAME] == f"{owner.name}{word}"[:LONG_NAME] for word in words)


def is_overlay(action: Any, bake: Bake) -> bool:
    return bool(action) and FILLED in action and json.loads(action[FILLED])[0] == bake.mark


def takes_keys(owner: Any, bake: Bake) -> bool:
    """Whether the active action is an overlay or is to be one, and not another that was put on."""
    animation = owner.animation_data
    if not (bake.gaze_strip and state.players(owner, bake) and compat.uses_nla(owner)):
        return False
    if animation.use_tweak_mode or not nla_strips.replaces(owner):
        return False
    if not (action := animation.action):
        return True
    if action.library or action.override_library:
        return False
    return is_overlay(action, bake) or (
        _has_new_name(owner, action)
        and action.name not in state.notes_of(owner).get("others", ())
        and action.users == 1
        and not action.library_weak_reference  # It was appended.
    )


def filled(owner: Any, player: Any, bake: Bake) -> tuple[set[Channel], list[Baked]]:
    """The channels that have been seen to, and the properties among them that have gaze."""
    if not is_overlay(player.action, bake):
        return set(), []
    channels = json.loads(player.action[FILLED])[1]
    paths = ([path for path, _ in each] for each in (channels, found_in(player)))
    path_now = replace(bake, renamed=state.renames(owner, *paths)).path_now
    return {(path_now(path), index) for path, index in channels}, [
        replace(each, keyed=replace(each.keyed, path=path_now(each.keyed.path)))
        for each in map(state.baked_from, state.loads(player.action[GAZE]))
    ]


def store(player: Any, bake: Bake, properties: list[Baked]) -> None:
    player.action[FILLED] = json.dumps([bake.mark, list(found_in(player))])
    player.action[GAZE] = state.dumps(properties)


def forget(action: Any) -> None:
    for name in (FILLED, GAZE):
        action.pop(name, None)


def overlays(owner: Any, bake: Bake) -> Iterator[tuple[Any, Bake]]:
    """Each player of one, from the lowest up, with a bake that describes its curves."""
    every = compat.players(owner) if bake.gaze_strip else []
    for player in (each for each in (*every[1:], *every[:1]) if is_overlay(each.action, bake)):
        properties = filled(owner, player, bake)[1]
        yield player, replace(bake, properties=properties, digests={}, gaze_strip=None)


def found_in(player: Any) -> dict[Channel, FCurve]:
    return compat.curves_by_channel(player.action, compat.slot_of(player))


def plain_body(owner: Any, bake: Bake) -> Any:
    """The body's strip, if its curves as they are give all that plays under the gaze."""
    strip = nla_strips.top_body_strip(owner, state.players(owner, bake))
    is_plain = (
        strip
        and nla_strips.signature(owner, strip) == bake.body_strip
        and (strip.blend_type, strip.use_animated_influence) == ("REPLACE", False)
    )
    return strip if is_plain else None


def insert(curve: Any, keys: curves.Keys) -> None:
    """As Blender does for a key that the user inserts."""
    for frame, value in keys["co"].tolist():
        curve.keyframe_points.insert(frame, value)
    curve.update()
