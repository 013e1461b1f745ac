"""A character's channels as they are shown: with its loop, its saved take and its lock."""

import zlib
from dataclasses import replace

import numpy as np

from ...engine.arrays import Floats
from ...engine.looks import Blink, Source
from ...engine.motion import holds
from ...engine.motion.holds import Hold
from ...engine.motion.loop_seam import Seam
from ...engine.motion.skeleton import Channels
from ...engine.overlays import loops
from ..properties import recordings
from ..properties.recordings import Recording
from ..read.frame_range import FrameRange
from .cache import GazeCache

# A saved take has one more channel: a number for each frame that sums up what this version's model
# gave when the file was opened. An edit has changed the gaze once the model gives something else.
BASELINE = "baseline"
SAME = 2e-4


def channels(cache: GazeCache, row: int) -> Channels:
    """Only the frames that are solved are true."""
    saved = saved_take(cache, row)
    if saved and saved.over_lock == lock_checksum(cache, row):
        return saved.channels
    return with_lock(cache, row, saved.channels if saved else model_channels(cache, row))


def unlooped(cache: GazeCache, row: int) -> Channels:
    return {role: values.astype(float) for role, values in cache.motion.channels(row).items()}


def model_channels(cache: GazeCache, row: int) -> Channels:
    found, seam = unlooped(cache, row), seam_of(cache, row)
    return seam.close(found) if seam else found


def seam_of(cache: GazeCache, row: int) -> Seam | None:
    frame_range, direction = cache.description.frame_range, cache.description.notes[row].direction
    if not (direction.loop and (take := cache.takes.latest(row))):
        return None
    frames, fps = frame_range.frames, frame_range.fps
    # What goes on to the very end cannot be kept clear of.
    ends = [cue.look.stop - 1 for cue in direction.cues if cue.look.stop < frames]
    ends += [each.frame + round(each.duration * fps) for each in direction.placed]
    ends = [each for each in ends if each < frames] + loops.last_heard(take.looks, direction.loop)
    ends += [frames] * cache.description.characters[row].has_given_head
    blinks = [each.frame for each in direction.blinks if each.source == Source.CUE]
    return Seam.of(frames, fps, max(ends, default=-frames), max(blinks, default=-frames))


def with_lock(cache: GazeCache, row: int, channels: Channels) -> Channels:
    if not (found := [(hold, lock.channels) for hold, lock in holds_of(cache, row)]):
        return channels
    locked = holds.blended(channels, found)
    if not (seam := seam_of(cache, row)):
        return locked
    # The seam must lead to the approved first frame.
    changes = seam.close({role: locked[role] - channels[role] for role in channels})
    return holds.put_back({role: channels[role] + changes[role] for role in channels}, found)


def holds_of(cache: GazeCache, row: int) -> list[tuple[Hold, Recording]]:
    """Each stretch of the lock, with how much of it shows on each frame."""
    description, found = cache.description, []
    frame_range = description.frame_range
    for lock in recordings.loads(description.characters[row].lock):
        cues = (range(e.look.start, e.look.stop) for e in description.notes[row].direction.cues)
        live = {_motion_of(each): each for each in unlocked_blinks(cache, row)}
        own = {_motion_of(each): each for each in recorded_blinks(lock, frame_range)}
        unshared = [(own | live)[each] for each in own.keys() ^ live.keys()]
        held = range(lock.first - frame_range.start, lock.last + 1 - frame_range.start)
        found.append((Hold.of(held, frame_range.frames, frame_range.fps, cues, unshared), lock))
    return found


def _motion_of(blink: Blink) -> tuple[int, float, float]:
    return blink.frame, round(blink.amount, 4), round(blink.duration, 4)


def unlocked_blinks(cache: GazeCache, row: int) -> list[Blink]:
    """The blinks that would play if there were no lock. Frames count from the take's start."""
    if saved := saved_take(cache, row):
        return recorded_blinks(saved, cache.description.frame_range)
    return take.blinks if (take := cache.takes.latest(row)) else []


def recorded_blinks(recording: Recording, frame_range: FrameRange) -> list[Blink]:
    """Frames count from the take's start."""
    blinks, shift = recording.blinks, -frame_range.start
    if blinks is None:
        closure = recording.channels.get("blink", np.zeros((1, 1)))[:, 0]
        blinks, shift = holds.blinks_in(closure, frame_range.fps), shift + recording.first
    return [replace(each, frame=each.frame + shift) for each in blinks]


def saved_take(cache: GazeCache, row: int) -> Recording | None:
    """The take from the file, if that is what plays."""
    if not (may_play_saved(cache, row) and cache.motion.solved(row).all()):
        return None
    (saved,) = recordings.loads(cache.description.characters[row].saved_take)
    unused = {role: np.zeros(values.shape) for role, values in cache.motion.channels(row).items()}
    return replace(saved, channels=unused | saved.channels)


def may_play_saved(cache: GazeCache, row: int) -> bool:
    """Whether there is a saved take, and no edit shows on the frames that are solved."""
    character, frame_range = cache.description.characters[row], cache.description.frame_range
    if not (character.saved_take and cache.motion.channels(row)):
        return False
    (saved,) = recordings.loads(character.saved_take)
    if (saved.first, saved.last) != (frame_range.start, frame_range.end):
        return False
    if saved.over_lock and not character.lock:
        return False
    differences = np.abs(baseline(cache, row) - saved.channels[BASELINE])
    return bool((differences[cache.motion.solved(row)] < SAME).all())


def baseline(cache: GazeCache, row: int) -> Floats:
    """(F, 1): changes when the model's result does, and hardly at all through rounding."""
    character, found = cache.description.characters[row], model_channels(cache, row)
    roles = [*character.joints, *(("blink", "look") if character.shape_keys else ())]
    # By the role's name, so that a bone that is added and not turned changes nothing.
    weights = {role: np.cos(zlib.crc32(role.encode()) * np.arange(1, 4)) for role in roles}
    terms = (found[role][:, :3] @ weights[role][: found[role].shape[1]] for role in roles)
    return sum(terms, np.zeros(len(found["head"])))[:, None]


def lock_checksum(cache: GazeCache, row: int) -> int:
    return zlib.crc32(cache.description.characters[row].lock.encode())
