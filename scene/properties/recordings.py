"""A stretch of gaze as it was played, for a lock, a saved take or a bake.

It is stored as JSON, with each channel as base64 of 32-bit floats. Frames are the scene's.
"""

import base64
import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...engine.arrays import ease
from ...engine.inputs import Point
from ...engine.looks import Blink
from ...engine.motion.skeleton import Channels
from ...engine.notes.time_edits import Cut
from .declare import Items

JOIN = 12  # Frames.


class RecordedLook(NamedTuple):
    target: str  # A key of the recording's list of targets, or else a name. Empty for none.
    start: int
    end: int
    reason: str
    instance: str = ""
    bone: str = ""
    point: Point | None = None
    rides: bool = False


@dataclass(frozen=True)
class Recording:
    first: int  # The frame on which the channels start.
    last: int  # The channels of a lock go on a little past this, to blend from.
    channels: Channels
    looks: list[RecordedLook]
    blinks: list[Blink] | None  # None in formats 1 and 2, which did not list them.
    over_lock: int = 0  # For a saved take: the checksum of the lock that it has in it.


def dumps(recordings: Iterable[Recording]) -> str:
    """Empty if there are none."""
    found = [
        vars(each) | {"channels": _encoded(each.channels), "blinks": blink_values(each.blinks)}
        for each in recordings
    ]
    return json.dumps(found) if found else ""


@lru_cache(maxsize=2048)
def loads(text: str) -> tuple[Recording, ...]:
    stored = json.loads(text or "[]")
    # Formats 1 and 2 have one recording, and not a list.
    return tuple(
        Recording(
            each["first"],
            each["last"],
            {role: _decoded(role, *values) for role, values in each["channels"].items()},
            looks_from(each["looks"]),
            blinks_from(each.get("blinks")),
            each.get("over_lock", 0),
        )
        for each in (stored if isinstance(stored, list) else [stored])
    )


def covers(text: str, frame: int) -> bool:
    return any(each.first <= frame <= each.last for each in loads(text))


def recut(text: str, cut: Cut) -> str:
    """Frames that are put in hold the pose. Where some are taken out, the join is blended."""
    found = []
    for each in (e for e in loads(text) if not cut.removes(e.first, e.last)):
        first, count = cut.start_of(each.first), len(next(iter(each.channels.values())))
        last = cut.end_of(each.last)
        now = np.arange(first, cut.end_of(each.first + count - 1) + 1)
        were = np.where(now < cut.frame, now, np.maximum(now - cut.frames, cut.frame - 1))
        rows, since = (were - each.first).astype(int), now - cut.frame
        share = (
            (1 - ease((since + 1) / JOIN)) * (since >= 0) * (cut.frames < 0) * (first < cut.frame)
        )
        before, after = np.clip(np.array([cut.frame, cut.resumes], int) - each.first, 0, count - 1)
        channels = {
            role: e[rows] + np.outer(share, e[before] - e[after])
            for role, e in each.channels.items()
        }
        looks = [
            e._replace(start=cut.start_of(e.start), end=min(cut.start_of(e.end + 1) - 1, last))
            for e in each.looks
            if not cut.removes(e.start, e.end)
        ]
        blinks = each.blinks and [
            replace(e, frame=cut.start_of(e.frame))
            for e in each.blinks
            if not cut.removes(e.frame, e.frame)
        ]
        found.append(Recording(first, last, channels, looks, blinks))
    return dumps(found)


def blink_values(blinks: list[Blink] | None) -> list[tuple] | None:
    """The blinks as JSON can hold them."""
    return None if blinks is None else [astuple(each)[:-1] for each in blinks]


def blinks_from(values: list[list] | None) -> list[Blink] | None:
    return None if values is None else [Blink(*each) for each in values]


def looks_from(values: list[list]) -> list[RecordedLook]:
    looks = (RecordedLook(*each) for each in values)
    return [look._replace(point=look.point and tuple(look.point)) for look in looks]


def _encoded(channels: Channels) -> dict[str, tuple[int, str]]:
    return {
        role: (values.shape[1], base64.b64encode(values.astype("<f4").tobytes()).decode())
        for role, values in channels.items()
    }


def _decoded(role: str, width: int, data: str) -> np.ndarray:
    values = np.frombuffer(base64.b64decode(data), "<f4").reshape(-1, width)
    # Formats 1 and 2 have one blink for both eyes.
    return values.repeat(2, axis=1) if (role, width) == ("blink", 1) else values


def targets_in(items: Items) -> dict[str, Object | Collection | None]:
    """By key, what a list of `NamedTarget` points at. Pointers outlast a renaming."""
    return {item.name: item.object or item.collection for item in items if item.enabled}


def key_for(items: Items, target: Object | Collection, wanted: str = "") -> str:
    """Add a target to a list of `NamedTarget` if it is not there, and return its key."""
    known = targets_in(items)
    if not wanted and target in known.values():
        return next(key for key, each in known.items() if each == target)
    item = items.add()
    item.name = wanted or next(key for key in map(str, count()) if key not in known)
    setattr(item, "object" if isinstance(target, Object) else "collection", target)
    return item.name


def target_named(name: str) -> Object | Collection | None:
    return bpy.data.objects.get(name) or bpy.data.collections.get(name)


def point_at_named(items: Items, looks: Iterable[RecordedLook]) -> None:
    """Fill an empty list of `NamedTarget` for looks that know their targets by name."""
    for name in dict.fromkeys(look.target for look in looks):
        if target := target_named(name):
            key_for(items, target, name)
