"""Approved frames, as they are saved: JSON, with each channel as base64 of 32-bit floats."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...engine.motion.skeleton import Channels
from .declare import discard_all

FADE = 0.75  # Seconds that are kept past the lock, to blend from.


@dataclass(frozen=True)
class Lock:
    first: int  # The scene frame of the channels' first row.
    last: int  # The last approved frame.
    channels: Channels
    looks: list[tuple[str, int, int, str]]  # The target's name, start, end and reason.
    over_lock: int = 0  # For a saved take: the digest of the lock that it has in it.


def dumps(lock: Lock) -> str:
    channels = {
        role: [values.shape[1], base64.b64encode(values.astype("<f4").tobytes()).decode()]
        for role, values in lock.channels.items()
    }
    return json.dumps(
        {"first": lock.first, "last": lock.last, "channels": channels, "looks": lock.looks}
        | ({"over_lock": lock.over_lock} if lock.over_lock else {})
    )


@lru_cache(maxsize=2048)
def loads(text: str) -> Lock:
    stored = json.loads(text)
    channels = {
        role: np.frombuffer(base64.b64decode(data), "<f4").reshape(-1, width).astype(float)
        for role, (width, data) in stored["channels"].items()
    }
    return Lock(
        stored["first"], stored["last"], channels, stored["looks"], stored.get("over_lock", 0)
    )


def store_targets(rows: Any, targets: Mapping[str, Object | Collection | None]) -> None:
    """Fill a list of `NamedTarget`."""
    discard_all(rows)
    for name, target in targets.items():
        if target:
            row = rows.add()
            row.name = name
            setattr(row, "object" if isinstance(target, Object) else "collection", target)


def stored_targets(rows: Any) -> dict[str, Object | Collection | None]:
    return {row.name: row.object or row.collection for row in rows if row.enabled}


def named_targets(looks: list[tuple[str, int, int, str]]) -> dict[str, Object | Collection | None]:
    """What the names stand for now."""
    return {
        name: bpy.data.objects.get(name) or bpy.data.collections.get(name) for name, *_ in looks
    }
