"""Recording what a character shows, for a lock or beside a bake. The take must be solved."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...engine.arrays import runs
from ...engine.motion.holds import FADE
from ...engine.motion.skeleton import Channels
from ...errors import AttentionError
from ..properties import recordings, settings
from ..properties.declare import discard_all
from ..properties.recordings import Recording
from . import diagnostics, listing, shown
from .cache import GazeCache
from .listing import Target

# Channels that only the panel's warnings read.
_UNRECORDED = {"miss", "resisted", shown.BASELINE}


def require_lockable(cache: GazeCache, row: int) -> None:
    if listing.baked_take(cache, row) is None and diagnostics.is_bake_out_of_date(cache, row):
        name = cache.description.characters[row].obj.name
        raise AttentionError(
            f"The bake of '{name}' is out of date, and the version that made it kept no record of "
            "its gaze to lock. Bake again or remove the bake, check the result, and then lock."
        )


def lock(cache: GazeCache, row: int, last: int) -> None:
    """Hold what is on show up to `last`. Frames that are locked already stay as they are."""
    frame_range = cache.description.frame_range
    stored = settings.character(cache.description.characters[row].obj)
    locks, channels = list(recordings.loads(stored.lock)), _played_channels(cache, row)
    is_locked = listing.is_locked(cache, row)[: frame_range.index(last) + 1]
    for start, stop in runs(is_locked):
        if not is_locked[start]:
            frames = frame_range.start + start, frame_range.start + stop - 1
            tail = math.ceil(FADE * frame_range.fps) + 1
            looks, blinks = listing.played_looks(cache, row), listing.played_blinks(cache, row)
            whole = Recording(frame_range.start, frame_range.end, channels, [], blinks)
            looks = _recorded(looks, *frames, lambda e: recordings.key_for(stored.lock_targets, e))
            locks.append(replace(_cut(whole, *frames, tail), looks=looks))
    stored.lock = recordings.dumps(sorted(locks, key=lambda each: each.first))


def unlock(armature: Object, first: int, fps: float) -> None:
    """Let go of the frames from `first` on."""
    stored, tail = settings.character(armature), math.ceil(FADE * fps) + 1
    earlier = (each for each in recordings.loads(stored.lock) if each.first < first)
    stored.lock = recordings.dumps(_cut(e, e.first, min(e.last, first - 1), tail) for e in earlier)
    if not stored.lock:
        discard_all(stored.lock_targets)


def baked_take(cache: GazeCache, row: int, frames: slice) -> str:
    """What to store once these frames are baked. With no ends, they replace any earlier bake."""
    frame_range = cache.description.frame_range
    baked = range(frame_range.start, frame_range.end + 1)[frames]
    earlier = listing.baked_take(cache, row) if frames != slice(None) else ()
    if earlier is None and settings.is_baked(cache.description.characters[row].obj):
        return ""  # The other frames keep a bake of which there is no record.
    looks = _recorded(listing.unbaked_looks(cache, row), baked[0], baked[-1], lambda e: e.name)
    channels, blinks = _recordable(shown.channels(cache, row)), listing.unbaked_blinks(cache, row)
    whole = Recording(frame_range.start, frame_range.end, channels, looks, blinks)
    found = [_cut(whole, baked[0], baked[-1]), *_outside(earlier or (), baked[0], baked[-1])]
    return recordings.dumps(sorted(found, key=lambda each: each.first))


def _played_channels(cache: GazeCache, row: int) -> Channels:
    channels, first = _recordable(shown.channels(cache, row)), cache.description.frame_range.start
    if (baked := listing.baked_take(cache, row)) is None:
        return channels
    # Frames that were left out of the bake show no gaze.
    found = {role: values * float(role in {"gaze", "target"}) for role, values in channels.items()}
    for each in baked:
        at = np.arange(each.first, each.last + 1) - first
        is_inside = (at >= 0) & (at < cache.all_frames.stop)
        for role, values in each.channels.items():
            found.setdefault(role, np.zeros((cache.all_frames.stop, values.shape[1])))
            found[role][at[is_inside]] = values[is_inside]
    return found


def _recordable(channels: Channels) -> Channels:
    return {role: channels[role] for role in channels if role not in _UNRECORDED}


def _recorded(
    looks: Iterable[listing.ListedLook], first: int, last: int, key_of: Callable[[Target], str]
) -> list[recordings.RecordedLook]:
    return [look.recorded(key_of) for look in listing.during(looks, first, last)]


def _outside(found: Iterable[Recording], first: int, last: int) -> Iterator[Recording]:
    for each in found:
        if each.first < first:
            yield _cut(each, each.first, min(each.last, first - 1))
        if each.last > last:
            yield _cut(each, max(each.first, last + 1), each.last)


def _cut(whole: Recording, first: int, last: int, tail: int = 0) -> Recording:
    """These frames of a recording. Its channels and blinks go on for `tail` frames more."""
    frames = slice(first - whole.first, last + tail + 1 - whole.first)
    channels = {role: values[frames] for role, values in whole.channels.items()}
    looks = [
        look._replace(start=max(look.start, first), end=min(look.end, last))
        for look in whole.looks
        if look.start <= last and look.end >= first
    ]
    blinks = whole.blinks and [each for each in whole.blinks if first <= each.frame <= last + tail]
    return Recording(first, last, channels, looks, blinks)
