"""The top action: the one that Blender begins when a key is inserted over a strip bake.

Its curves would hide the strips of the body and the gaze. So `filling` gives each the keys that
play below it. The top action is then like a bake into an action copy, and is read as one.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import bpy
from bpy.types import Action, NlaStrip

from ... import compat
from ..keys.actions import Played, Player
from ..keys.keyed_properties import Channel
from ..properties import settings
from ..properties.bake import Owner, latest
from . import nla_strips, state
from .state import Bake, Baked

# Custom properties of a top action, as JSON.
FILLED = "visual_attention_filled"  # The bake's mark, and the channels that have been filled.
GAZE = "visual_attention_filled_gaze"  # A `Baked` for each property that has gaze in its curves.
LONG_NAME = 56  # Blender may cut a name short after this many letters.


def begin(owners: Sequence[Owner]) -> None:
    """After strip bakes, record the actions and curves that exist, which are not new keys."""
    by_stem: dict[str, list[str]] = {}
    for action in bpy.data.actions if owners else ():
        by_stem.setdefault(stem(action), []).append(action.name)
    for owner in owners:
        record, active = latest(owner), Played.by(owner.animation_data)
        others = [name for each in _default_names(owner) for name in by_stem.get(each, ())]
        before = record.before | {"others": others, "active": state.digests_of(active.curves)}
        replace(record, before_json=json.dumps(before)).store(settings.bake_record(owner))
        if active.action and not active.action.library:
            store(active, state.stored(record), [])


def stem(action: Action | None) -> str:
    """The action's name without the number that Blender adds to make it unique."""
    return re.sub(r"\.\d{3,}$", "", action.name)[:LONG_NAME] if action else ""


def _default_names(owner: Owner) -> set[str]:
    words = ("Action", bpy.app.translations.pgettext_data("Action"))
    return {f"{owner.name}{word}"[:LONG_NAME] for word in words}


def is_top(action: Action | None, bake: Bake) -> bool:
    return bool(action and FILLED in action and json.loads(action[FILLED])[0] == bake.mark)


def takes_keys(owner: Owner, bake: Bake) -> bool:
    """Whether the active action is or will be a top action, and not one that the user put on."""
    animation = owner.animation_data
    if not (bake.gaze_strip and state.players(owner, bake) and compat.uses_nla(owner)):
        return False
    if animation.use_tweak_mode or not nla_strips.replaces(owner):
        return False
    if not (action := animation.action):
        return True
    if action.library or action.override_library:
        return False
    # Blender tells nobody when it begins an action, so that is known only by these signs.
    return is_top(action, bake) or (
        stem(action) in _default_names(owner)
        and action.name not in bake.record.before.get("others", ())
        and action.users == 1
        and not action.library_weak_reference  # An appended action has this.
    )


def filled(owner: Owner, played: Played, bake: Bake) -> tuple[set[Channel], list[Baked]]:
    """The channels that have been filled, and the properties among them that have gaze."""
    if not (played.action and is_top(played.action, bake)):
        return set(), []
    channels = json.loads(played.action[FILLED])[1]
    paths = ([path for path, _ in each] for each in (channels, played.curves))
    top = replace(bake, properties=state.loads(played.action[GAZE]))
    top = state.with_renames(top, state.renames(owner, *paths))
    return {(top.path_now(path), index) for path, index in channels}, top.properties


def store(played: Played, bake: Bake, properties: list[Baked]) -> None:
    assert played.action
    played.action[FILLED] = json.dumps([bake.mark, list(played.curves)])
    played.action[GAZE] = state.dumps(properties)


def forget(action: Action) -> None:
    for name in (FILLED, GAZE):
        action.pop(name, None)


def bakes(owner: Owner, bake: Bake) -> Iterator[tuple[Player, Bake]]:
    """Each player of a top action, from the lowest up, with a bake that describes its curves."""
    every = compat.players(owner) if bake.gaze_strip else []
    for player in (each for each in (*every[1:], *every[:1]) if is_top(each.action, bake)):
        properties = filled(owner, played := Played.by(player), bake)[1]
        top = replace(bake, properties=properties, digests={}, gaze_strip=None, strip=bake)
        yield player, state.following_moves(top, played.curves, None)


def plain_body(owner: Owner, bake: Bake) -> NlaStrip | None:
    """The body's strip, if its curves as they are give all that plays under the gaze."""
    strip = nla_strips.top_body_strip(owner, state.players(owner, bake))
    is_plain = strip and nla_strips.signature(owner, strip) == bake.body_strip
    return strip if strip and is_plain and nla_strips.is_opaque(strip) else None
