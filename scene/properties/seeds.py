"""Seeds: a new character, or a copy of one, gets one that nobody else has."""

import itertools
import uuid
from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Object

from . import settings
from .character import known_seeds


def unused_seeds(above: int = 0) -> Iterator[int]:
    objects = bpy.data.objects
    objects.foreach_get("session_uid", found := np.empty(len(objects), np.int32))
    uids = found.tolist()
    if unread := set(uids).difference(known_seeds):
        for uid, obj in (each for each in zip(uids, objects, strict=True) if each[0] in unread):
            known_seeds[uid] = settings.character(obj).seed if settings.is_character(obj) else None
    used = set(map(known_seeds.get, uids))
    return itertools.filterfalse(used.__contains__, itertools.count(above + 1))


def new_identity() -> str:
    return uuid.uuid4().hex


def duplicates() -> dict[Object, int]:
    """The characters that have an older one's identity, with the seeds that they are to get."""
    seen: set[str] = set()
    found = []
    ours = (o for o in bpy.data.objects if settings.is_character(o) and not o.library)
    for obj in sorted(ours, key=lambda each: each.session_uid):
        stored = settings.character(obj)
        if stored.identity in seen and stored.format <= settings.FORMAT:
            found.append(obj)
        seen.add(stored.identity)
    return dict(zip(found, unused_seeds(), strict=False)) if found else {}


def reseed_duplicates() -> None:
    for obj, seed in duplicates().items():
        stored = settings.character(obj)
        stored.identity, stored.seed = new_identity(), seed
        stored.lock = stored.saved_take = stored.saved_inputs = ""
