# pyright: reportInvalidTypeForm=false
"""The record of a bake, and where it is stored.

An object or a set of shape keys holds the record of its latest bake. A baked action that outlives
its bake holds its own record, so that it is a bake again whenever it is put back on.
"""

import json
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from bpy.props import PointerProperty, StringProperty
from bpy.types import ID, Action, Key, Object, PropertyGroup

from ... import compat
from ...compat import Slot
from .declare import record

Owner = Object | Key  # What a bake is put on.

# Custom properties of a baked action. Blender's copies of the action have them too.
MARK = "visual_attention_bake"  # The bake's unique id.
RECORDS = "visual_attention_records"  # A record for each slot, by the slot's handle.

Digests = dict[str, list[int | None]]  # A checksum for each curve: by data path, then by index.


class BakeRecord(PropertyGroup):
    """The stored form of a `Record`, and what outlasts a bake."""

    action: record(PointerProperty, type=Action)
    source: record(PointerProperty, type=Action)
    notes: record(StringProperty)  # `Record.before_json`. Saved files fix this name.
    state: record(StringProperty)
    take: record(StringProperty)
    target: record(PointerProperty, type=Object)  # The Target Empty.
    kept: record(StringProperty)  # The name of a baked action with edits that could not be read.


class Before(TypedDict):
    """The animation as it was before the bake."""

    slot: str | None  # The identifier of the source's slot.
    resting: dict[str, float | list[float]]  # By data path, the values that the bake keyed over.
    playback: dict[str, str | float]  # The source's blending, influence and extrapolation.
    use_nla: bool
    others: NotRequired[list[str]]  # Under a strip bake: actions that have a default name.
    active: NotRequired[Digests]  # Under a strip bake: the curves of the active action.
    gaze: NotRequired[list[float]]  # In format 1: a fingerprint of the gaze.
    keys: NotRequired[int]  # In format 1: a checksum of the baked keys.


@dataclass(frozen=True)
class Record:
    action: Action | None = None  # The baked action.
    source: Action | None = None  # The user's action, from which it was baked.
    before_json: str = ""
    state: str = ""  # A `Bake` of scene/bake/state.py, as JSON. Format 1 has none.
    take: str = ""  # On an armature: the gaze that was baked, as in recordings.py. From format 3.
    is_in_action: bool = False

    @property
    def before(self) -> Before:
        return json.loads(self.before_json)

    def store(self, stored: BakeRecord) -> None:
        stored.action, stored.source = self.action, self.source
        stored.notes, stored.state, stored.take = self.before_json, self.state, self.take

    def store_in(self, action: Action, slot: Slot) -> None:
        fields = {"before_json": self.before_json, "state": self.state, "take": self.take}
        if RECORDS not in action:
            action[RECORDS] = {}
        action[RECORDS][_key(slot)] = fields | ({"source": self.source} if self.source else {})


def latest(owner: ID) -> Record:
    """The record that the owner holds. It is empty if there is none."""
    if not owner.is_property_set("attention_bake"):
        return Record()
    stored = owner.path_resolve("attention_bake")
    return Record(stored.action, stored.source, stored.notes, stored.state, stored.take)


def records(owner: Owner) -> list[Record]:
    """Those of the bakes that play, from the top down, and then the latest if it does not play."""
    own, found = latest(owner), {}
    animation = owner.animation_data
    for player in (animation, *reversed(list(compat.strips(owner)))) if animation else ():
        if (action := player.action) and MARK in action:
            is_own = action == own.action or RECORDS not in action
            each = own if is_own else _stored_in(action, compat.slot_of(player))
            found.setdefault(each.state, each)
    found.setdefault(own.state, own)
    return [each for each in found.values() if each.before_json]


def _stored_in(action: Action, slot: Slot) -> Record:
    # An action from before Blender 4.4 has been given a slot since its record was stored.
    fields = action[RECORDS].get(_key(slot)) or action[RECORDS].get(_key(None))
    return Record(action, is_in_action=True, **fields) if fields else Record()


def _key(slot: Slot) -> str:
    return str(slot.handle if slot else 0)
