"""A character's channels as they are shown: with its loop, its saved take and its lock."""

import zlib

import numpy as np

from ...engine.arrays import Floats
from ...engine.looks import Source
from ...engine.motion import loop_and_lock
from ...engine.motion.skeleton import Channels
from ..properties import lock
from ..properties.lock import Lock
from .cache import GazeCache

# A saved take is a `Lock` of the whole range with one more channel. That has the model's result at
# the time as a number for each frame, by which an edit is told from a change to the model.
BASELINE = "baseline"
SAME = 2e-4


def channels(cache: GazeCache, row: int) -> Channels:
    """Only the frames that are solved are true."""
    saved = saved_take(cache, row)
    if saved and saved.over_lock == lock_digest(cache, row):
        return saved.channels
    return with_lock(cache, row, saved.channels if saved else model_channels(cache, row))


def unlooped(cache: GazeCache, row: int) -> Channels:
    return {role: values.astype(float) for role, values in cache.motion.channels[row].items()}


def model_channels(cache: GazeCache, row: int) -> Channels:
    found = unlooped(cache, row)
    return _looped(cache, row, found) if cache.description.characters[row].loop else found


def _looped(cache: GazeCache, row: int, channels: Channels) -> Channels:
    frame_range, notes = cache.description.frame_range, cache.description.notes[row]
    # A cue that goes on to the end cannot be kept clear of.
    ends = [cue.look.stop - 1 for cue in notes.cues if cue.look.stop < frame_range.frames]
    ends += [e.frame + round(e.duration * frame_range.fps) for e in notes.placed]
    ends = [each for each in ends if each < frame_range.frames]
    blinks = [each.frame for each in notes.blinks if each.source == Source.CUE]
    last = (max(each, default=-frame_range.frames) for each in (ends, blinks))
    return loop_and_lock.looped(channels, frame_range.fps, *last) if channels else channels


def with_lock(cache: GazeCache, row: int, channels: Channels) -> Channels:
    if not (text := cache.description.characters[row].lock):
        return channels
    approved, frame_range = lock.loads(text), cache.description.frame_range
    first, last = approved.first - frame_range.start, approved.last - frame_range.start
    # A cue just after the lock must still be reached in time.
    arrivals = (cue.look.start - last for cue in cache.description.notes[row].cues)
    fade = min([lock.FADE * frame_range.fps, *(frames for frames in arrivals if frames > 0)])
    locked = loop_and_lock.locked(channels, approved.channels, first, last, fade)
    if not cache.description.characters[row].loop:
        return locked
    # The seam must lead to the approved first frame.
    changes = _looped(cache, row, {role: locked[role] - channels[role] for role in channels})
    closed = {role: channels[role] + changes[role] for role in channels}
    is_approved = (np.arange(frame_range.frames) <= last)[:, None]
    return {role: np.where(is_approved, locked[role], closed[role]) for role in channels}


def saved_take(cache: GazeCache, row: int) -> Lock | None:
    """The take from the file, if that is what plays."""
    if not (may_play_saved(cache, row) and cache.motion.solved[:, row].all()):
        return None
    saved = lock.loads(cache.description.characters[row].saved_take)
    model = cache.motion.channels[row]
    unused = {role: np.zeros(values.shape) for role, values in model.items()}
    return Lock(saved.first, saved.last, unused | saved.channels, saved.looks, saved.over_lock)


def may_play_saved(cache: GazeCache, row: int) -> bool:
    """Whether there is a saved take, and no edit shows on the frames that are solved."""
    character, frame_range = cache.description.characters[row], cache.description.frame_range
    if not (character.saved_take and cache.motion.channels[row]):
        return False
    saved = lock.loads(character.saved_take)
    if (saved.first, saved.last) != (frame_range.start, frame_range.end):
        return False
    if saved.over_lock and not character.lock:
        return False
    differences = np.abs(baseline(cache, row) - saved.channels[BASELINE])
    return bool((differences[cache.motion.solved[:, row]] < SAME).all())


def baseline(cache: GazeCache, row: int) -> Floats:
    """(F, 1): changes when the model's result does, and hardly at all through rounding."""
    character, found = cache.description.characters[row], model_channels(cache, row)
    roles = [*character.joints, *(("blink", "look") if character.shape_keys else ())]
    # By the role's name, so that a bone that is added and not turned changes nothing.
    weights = {role: np.cos(zlib.crc32(role.encode()) * np.arange(1, 4)) for role in roles}
    terms = (found[role][:, :3] @ weights[role][: found[role].shape[1]] for role in roles)
    return sum(terms, np.zeros(len(found["head"])))[:, None]


def lock_digest(cache: GazeCache, row: int) -> int:
    return zlib.crc32(cache.description.characters[row].lock.encode())
