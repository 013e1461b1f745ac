"""Following a neighbour's gaze. Each look that leads starts a wave of its own, which ends with it.

A character follows when its chance, which grows with the number that it sees looking, passes what
it has drawn for that wave. That it grows ever more slowly is from Milgram, Bickman and Berkowitz,
1969.
"""

import heapq
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import noise
from ..arrays import Bools, Floats, Ints, clamp, length, mix, where
from ..geometry import angles_of, apply_matrix, direction_of, transform
from ..inputs import NOTHING, EngineInput, Point
from ..looks import SHORTEST, Look, Reason, during
from ..settings import ReflexSettings
from .reflexes import reflex_look
from .viewpoint import Viewpoint

NEAR, FAR = 3.0, 12.0  # Metres, between which a neighbour's pull fades out.
DELAY, HOLD = (0.3, 0.9), (1.2, 2.6)  # Seconds.
LINGER = 0.4  # Seconds for which followers outlast the one who led.
FADING, GENERATIONS = 0.6, 5  # What each passes on of the pull that it had, and how many times.
ASIDE = np.radians(15)  # A cue with no target leads if it is this far from straight ahead,
OUT_THERE = 10.0  # to a point this many metres away.
SIGHTINGS = (Reason.STATIC, Reason.MOVING)
LATER_STEPS = (Reason.FOLLOWING, Reason.REACHING)  # These may lie over any look that leads.

Subject = int | Point


@dataclass(frozen=True)
class Lead:
    row: int
    start: int
    stop: int
    subject: Subject
    is_striking: bool  # A cue or a sound, and not just one of the things that are there to see.
    rides: bool  # Its point is in its vehicle, and means nothing to those outside.


@dataclass(frozen=True)
class Neighbour:
    """One character before it has followed anybody."""

    leads: list[Lead]
    looks: Sequence[Look]  # With its cues, and without its kept looks.
    kept: Sequence[Look]
    locked: Sequence[Look]


def _subject(look: Look) -> Subject:
    return look.point or look.target


def _stands_for(fixed: Look, live: Look) -> bool:
    """Whether a kept or locked look may be a live one, as that showed when it was stored."""
    # Locks of formats 1 and 2 have no points.
    is_alike = _subject(fixed) == NOTHING == live.target and fixed.reason == live.reason
    is_alike |= _subject(fixed) == _subject(live)
    if live.reason == Reason.CUE:
        return is_alike and fixed.reason == Reason.CUE
    return is_alike or fixed.reason in LATER_STEPS


def neighbour(
    looks: Sequence[Look], kept: Sequence[Look], locked: Sequence[Look], view: Viewpoint
) -> Neighbour:
    """Find the looks that others can see the character make, which are those that lead.

    A kept or locked look leads only if it is not one of `looks`, so that keeping and locking
    change no wave.
    """
    slack = round(SHORTEST * view.fps) + 1

    def around(every: Sequence[Look], look: Look) -> list[Look]:
        return during(every, look.start - slack, look.stop + slack)

    def is_shown(look: Look, fixed: Sequence[Look]) -> bool:
        is_covered = during(fixed, look.start, look.start + 1)
        return not is_covered or any(_stands_for(each, look) for each in around(fixed, look))

    def past_the_lock(look: Look) -> Look:
        return replace(look, start=during(locked, look.start, look.stop)[-1].stop)

    def added(fixed: Sequence[Look], to: Sequence[Look]) -> list[Look]:
        return [e for e in fixed if _subject(e) not in map(_subject, around(to, e))]

    every = [e for e in looks if e.reason == Reason.CUE or is_shown(e, kept)] + added(kept, looks)
    every = [e if is_shown(e, locked) else past_the_lock(e) for e in every] + added(locked, every)
    every = [each for each in every if each.start < min(each.stop, view.frames)]
    leads = [lead for look in every for lead in _lead(look, view)]
    return Neighbour(leads, looks, kept, locked)


def _lead(look: Look, view: Viewpoint) -> Iterator[Lead]:
    is_striking, subject = look.reason in (Reason.CUE, Reason.SOUND), _subject(look)
    if not (is_striking or look.reason in SIGHTINGS) or look.start < 0:
        return
    if subject == NOTHING and length(np.array(look.style.offset)) > ASIDE:
        way = direction_of(view.line_of_sight(look, look.start) + look.style.offset) * OUT_THERE
        scene = view.scene
        place = scene.eyes[look.start, 0] + apply_matrix(scene.trunk[look.start, 0], way)
        x, y, z = scene.in_world(place, look.start).tolist()
        subject = x, y, z
    if subject != NOTHING:
        yield Lead(view.row, look.start, look.stop, subject, is_striking, look.rides)


def waves(
    inputs: EngineInput, everyone: Mapping[int, Neighbour], settings: ReflexSettings, frames: int
) -> dict[int, list[Look]]:
    """The looks with which each follows. `settings` are everyone's."""
    found: dict[int, list[Look]] = {row: [] for row in everyone}
    for lead in (lead for each in everyone.values() for lead in each.leads):
        for row, look in _wave(inputs, everyone, settings, lead, frames):
            found[row].append(look)
    return {row: _joined(looks) for row, looks in found.items()}


def _wave(
    inputs: EngineInput,
    everyone: Mapping[int, Neighbour],
    settings: ReflexSettings,
    lead: Lead,
    frames: int,
) -> Iterator[tuple[int, Look]]:
    fps, seeds = inputs.fps, settings.seed
    slot = (round(lead.start / fps * 10) + 7919 * int(seeds[lead.row])) % 2**31
    reluctance, delay, hold = (noise.draw(seeds, f"follow {each}", slot) for each in "abc")
    pull, is_open = np.zeros(len(seeds)), np.arange(len(seeds)) != lead.row
    if isinstance(lead.subject, int):
        is_open &= np.arange(len(seeds)) != inputs.person[lead.subject]
    is_open &= (inputs.rides == inputs.rides[lead.row]) | (not lead.rides)
    looking, last = [(lead.start / fps, lead.row, 0)], lead.stop / fps + LINGER
    while looking:
        time, row, generation = heapq.heappop(looking)
        if (frame := round(time * fps)) >= frames or generation >= GENERATIONS:
            continue
        if not inputs.is_seen_turning[frame, row]:
            continue
        now = settings.at(frame)
        weights = _pull_of(inputs, row, frame, now, is_open & (now.follow_gaze > 0))
        pull += weights * FADING**generation
        chance = 1 - (1 - now.follow_gaze) ** np.sqrt(pull)
        if not lead.is_striking:
            # In a crowd somebody is always turning to something.
            chance *= FADING**generation / max(np.count_nonzero(pull), 1) ** 1.5
        for other in where((weights > 0) & (chance > reluctance)).tolist():
            is_open[other], start = False, time + float(mix(*DELAY, delay[other]))
            times = start, min(start + float(mix(*HOLD, hold[other])), last)
            if times[1] - start < SHORTEST or _is_busy(inputs, everyone, other, lead, start):
                continue
            look = reflex_look(Reason.FOLLOWING, times, lead.subject, int(seeds[other]), 1, fps)
            yield other, replace(look, rides=lead.rides)
            # It passes the wave on only if it is seen to follow.
            over = during(everyone[other].locked, look.start, look.stop)
            over = over or during(everyone[other].kept, look.start, look.stop)
            if not over or any(
                e.reason in LATER_STEPS or _subject(e) == _subject(look) for e in over
            ):
                heapq.heappush(looking, (start, other, generation + 1))


def _pull_of(
    inputs: EngineInput, row: int, frame: int, settings: ReflexSettings, is_open: Bools
) -> Floats:
    """(C,): from 1 for those near who can see this character, to 0 for those who cannot."""
    scene = inputs.scene
    offsets = transform(scene.to_trunk[frame], scene.eyes[frame, row])
    yaw = angles_of(apply_matrix(scene.face[frame].swapaxes(-1, -2), offsets))[:, 0]
    distance = length(offsets)
    sees = is_open & (np.abs(yaw) < settings.fov_horizontal / 2) & (distance < FAR)
    sees &= distance * scene.units_per_metre[frame] < settings.max_distance
    if len(rows := where(sees & settings.use_occlusion)):
        sees[rows] = ~_is_blocked(inputs, rows, row, frame)
    return sees * clamp((FAR - distance) / (FAR - NEAR), 0, 1)


def _is_blocked(inputs: EngineInput, rows: Ints, seen: int, frame: int) -> Bools:
    scene, count = inputs.scene, len(rows)
    points = np.tile(scene.eyes[frame, seen], (count, 1))
    boxes = np.concatenate([np.zeros((count, 3, 3)), points[..., None]], axis=-1)
    eyes, metres = scene.eyes[frame, rows], scene.units_per_metre[frame, rows]
    return inputs.blocked(frame, np.full(count, NOTHING), eyes, points, boxes, metres)


def _is_busy(
    inputs: EngineInput, everyone: Mapping[int, Neighbour], row: int, lead: Lead, time: float
) -> bool:
    """With a cue, with that very thing, or with ignoring it."""
    looks = everyone[row].looks
    own = looks[bisect_right(looks, time * inputs.fps, key=lambda look: look.start) - 1]
    ignored = where(inputs.ignored(row, np.array([time]))[0]).tolist()
    return own.reason == Reason.CUE or lead.subject in (_subject(own), *ignored)


def _joined(looks: list[Look]) -> list[Look]:
    """Several who lead to one thing make one look at it."""
    found: list[Look] = []
    for look in sorted(looks, key=lambda look: (look.start, look.stop)):
        if found and _subject(look) == _subject(found[-1]) and look.start <= found[-1].stop:
            found[-1] = replace(found[-1], stop=max(look.stop, found[-1].stop))
        else:
            found.append(look)
    return found
