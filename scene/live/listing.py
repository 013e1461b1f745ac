"""A character's looks and blinks, as far as the cache has got. Frames are the scene's.

There are three lists of each, and each is laid over the one before:
    live      what the character chooses now, with its notes
    editable  the same, with a saved take and a lock in place: what the next bake would give
    played    what the pose really does, which a bake or an Influence of 0 can make different

Nothing here starts any work, or changes anything.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Collection, Object

from ...engine.arrays import Bools, Floats, runs
from ...engine.inputs import Point
from ...engine.looks import REASON_NAMES, Blink, Source
from ..bake import state
from ..properties import recordings, settings
from ..properties.recordings import RecordedLook, Recording
from ..read.characters import Output
from . import shown
from .cache import GazeCache

FAINTEST_BLINK = 0.05

Target = Object | Collection


@dataclass(frozen=True)
class ListedLook:
    target: Target | None
    start: int
    end: int
    reason: str
    instance: str = ""
    bone: str = ""
    point: Point | None = None
    rides: bool = False
    source: Source | None = None  # None if it comes from a recording, and cannot be edited.
    note: int | None = None  # The id of its cue or kept look.

    def recorded(self, key_of: Callable[[Target], str] = lambda each: each.name) -> RecordedLook:
        rest = (getattr(self, name) for name in RecordedLook._fields[1:])
        return RecordedLook(key_of(self.target) if self.target else "", *rest)


def live_looks(cache: GazeCache, row: int) -> list[ListedLook]:
    take, targets = cache.takes.latest(row), cache.description.targets
    frame_range = cache.description.frame_range
    if not take or any(look.target >= len(targets) for look in take.looks):
        return []
    return [
        ListedLook(
            targets[look.target].owner,
            frame_range.start + look.start,
            min(frame_range.start + look.stop - 1, frame_range.end),
            REASON_NAMES[look.reason],
            targets[look.target].instance,
            targets[look.target].bone,
            look.point,
            look.rides,
            look.source,
            look.note,
        )
        for look in take.looks
        if look.start < frame_range.frames
    ]


def editable_looks(cache: GazeCache, row: int) -> list[ListedLook]:
    character, frame_range = cache.description.characters[row], cache.description.frame_range
    stored, found = settings.character(character.obj), live_looks(cache, row)
    if (saved := shown.saved_take(cache, row)) and saved.looks:
        found = _from_recording(saved, recordings.targets_in(stored.saved_targets).get)
    for lock in recordings.loads(character.lock):
        locked = _from_recording(lock, recordings.targets_in(stored.lock_targets).get)
        before = during(found, frame_range.start, lock.first - 1)
        found = [*before, *locked, *during(found, lock.last + 1, frame_range.end)]
    return during(found, frame_range.start, frame_range.end)


def unbaked_looks(cache: GazeCache, row: int) -> list[ListedLook]:
    """The editable looks, on the frames where the gaze has any influence."""
    looks, first = editable_looks(cache, row), cache.description.frame_range.start
    is_on = _influence(cache, row) > 0
    stretches = ((first + start, first + stop - 1) for start, stop in runs(is_on) if is_on[start])
    return [look for each in stretches for look in during(looks, *each)]


def played_looks(cache: GazeCache, row: int) -> list[ListedLook]:
    """A look that plays just as it is in `editable_looks` is given as it is there."""
    editable, frame_range = unbaked_looks(cache, row), cache.description.frame_range
    if (baked := baked_take(cache, row)) is None:
        return editable
    by_frames, found = {(each.start, each.end, each.reason): each for each in editable}, []
    for look in (e for each in baked for e in _from_recording(each, recordings.target_named)):
        # A bake knows its targets by name, so one that is not found has been renamed.
        now = by_frames.get((look.start, look.end, look.reason))
        found.append(now if now and look.target in (None, now.target) else look)
    return during(found, frame_range.start, frame_range.end)


def editable_blinks(cache: GazeCache, row: int) -> list[Blink]:
    """In a lock's blend, each blink is wholly the lock's or wholly the live take's."""
    frame_range, found = cache.description.frame_range, shown.unlocked_blinks(cache, row)
    found = [each for each in found if each.frame in cache.all_frames]
    for hold, lock in shown.holds_of(cache, row):
        own = (e for e in shown.recorded_blinks(lock, frame_range) if e.frame in cache.all_frames)
        live = {each.frame: each for each in found}
        shows = hold.is_held | ((hold.lids >= 0.5) & ~is_locked(cache, row))
        found = [each for each in found if not shows[each.frame]]
        for each in (each for each in own if shows[each.frame]):
            # Past the lock, one that both takes have is the live one, and can be edited.
            found.append(each if hold.is_held[each.frame] else live.get(each.frame, each))
    in_scene = (replace(each, frame=frame_range.start + each.frame) for each in found)
    return sorted(in_scene, key=lambda each: each.frame)


def played_blinks(cache: GazeCache, row: int) -> list[Blink]:
    if (baked := baked_take(cache, row)) is None:
        return unbaked_blinks(cache, row)
    return [blink for each in baked for blink in each.blinks or ()]


def unbaked_blinks(cache: GazeCache, row: int) -> list[Blink]:
    """The editable blinks, each with the amount that its influence and a loop's seam leave."""
    frame_range = cache.description.frame_range
    shares, seam = _influence(cache, row), shown.seam_of(cache, row)
    if seam and not shown.saved_take(cache, row):
        shares = np.where(is_locked(cache, row), 1, shares * (1 - seam.lids))
    found = (
        replace(each, amount=each.amount * float(shares[each.frame - frame_range.start]))
        for each in editable_blinks(cache, row)
    )
    return [each for each in found if each.amount >= FAINTEST_BLINK]


def hidden_by_lock(cache: GazeCache, row: int) -> list[ListedLook]:
    """The locked stretches of live looks, where the lock shows a look at something else."""
    locks = recordings.loads(cache.description.characters[row].lock)
    live, editable = live_looks(cache, row), editable_looks(cache, row)
    locked = [look for each in locks for look in during(live, each.first, each.last)]
    return [look for look in locked if not _is_among(look, editable)]


def differs_from_bake(cache: GazeCache, row: int, first: int, last: int) -> bool:
    """Whether a free look on these frames would take the place of a baked look at another thing."""
    if (take := baked_take(cache, row)) is None:
        return False
    played, editable = played_looks(cache, row), during(editable_looks(cache, row), first, last)
    baked = (look for each in take for look in during(editable, each.first, each.last))
    free = (look for look in baked if look.source == Source.FREE)
    return any(during(played, e.start, e.end) and not _is_among(e, played) for e in free)


def _is_among(look: ListedLook, others: Iterable[ListedLook]) -> bool:
    """Whether the others are at the same thing, on most of its frames."""
    same = (e for e in others if (e.target, e.instance) == (look.target, look.instance))
    if not look.target:
        # Two daydreams of different takes go to different places, and are told by their frames.
        same = (each for each in same if each.start == look.start or each.end == look.end)
    shared = sum(each.end + 1 - each.start for each in during(same, look.start, look.end))
    return 2 * shared > look.end + 1 - look.start


def baked_take(cache: GazeCache, row: int) -> tuple[Recording, ...] | None:
    """None if the character is live, or if its bake is from a format that recorded no take."""
    character = cache.description.characters[row]
    text = character.output is Output.BAKE and state.record_of(character.obj).take
    return recordings.loads(text) if text else None


def during(looks: Iterable[ListedLook], start: int, end: int) -> list[ListedLook]:
    """The looks, cut to these frames."""
    return [
        replace(look, start=max(look.start, start), end=min(look.end, end))
        for look in looks
        if max(look.start, start) <= min(look.end, end)
    ]


def _from_recording(
    recording: Recording, target_of: Callable[[str], Target | None]
) -> list[ListedLook]:
    return [ListedLook(target_of(look.target), *look[1:]) for look in recording.looks]


def _influence(cache: GazeCache, row: int) -> Floats:
    """On each frame. A lock has its own worked into it, and so has a saved take."""
    frames = cache.all_frames.stop
    if not cache.has_samples(frames) or shown.saved_take(cache, row):
        return np.ones(frames)
    return np.where(is_locked(cache, row), 1, cache.arrays.influence(row, slice(frames)))


def is_locked(cache: GazeCache, row: int) -> Bools:
    found, first = np.zeros(cache.all_frames.stop, bool), cache.description.frame_range.start
    for lock in recordings.loads(cache.description.characters[row].lock):
        found[max(lock.first - first, 0) : max(lock.last + 1 - first, 0)] = True
    return found
