"""Turning to a sound, whether or not its source can be seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import noise
from ..arrays import Floats, length, mix, shifted, where
from ..blinks import closing_frames
from ..inputs import NOTHING, EngineInput, Sound
from ..looks import BLINK_TIME, Blink, Look, Reason
from .reflexes import reflex_look
from .viewpoint import Viewpoint

# A sound's level is its loudness at this many metres, and falls with the distance.
REFERENCE = 4.0
NOTICED = (0.22, 0.4)  # The least level that turns a head lies in here, by chance.
STARTLING = 1.0  # From this level it brings a blink,
FULL = 2.0  # and past this one it does no more.
DELAY = (0.14, 0.22)  # Seconds until the eyes set off. The head shows about 0.1 s later.
HOLD = (1.1, 2.2)  # Seconds, from a faint sound to a full one.
SPEED = (1.1, 1.6)
FORGETTING = 20.0  # Seconds in which a repeat's share of the boredom falls to a third.
SAME_PLACE = 1.0  # Metres.
LANDING_SPEED, USUAL_LANDING = 1.0, 3.0  # Metres a second: the least heard, and a loudness of 1.
STOPPED = 0.6  # A fall that loses this share of its speed has landed.
_DRAWS = ("hearing", "sound delay")


@dataclass(frozen=True)
class Reactions:
    looks: list[Look]
    blinks: list[Blink]


def reactions(inputs: EngineInput, view: Viewpoint, seed: int, listens: bool) -> Reactions:
    found = Reactions([], [])
    if not (listens and (inputs.sounds or inputs.lands.any())):
        return found
    sounds = [
        each for each in (*inputs.sounds, *_landings(inputs, view)) if each.frame < view.frames
    ]
    seeds, fps, heard = np.array([seed]), view.fps, []
    for sound in sorted(sounds, key=lambda each: each.frame):
        frame, time = max(sound.frame, 0), sound.frame / fps
        place = _place(inputs, sound, frame)
        metre = view.scene.units_per_metre[frame, 0]
        distance = length(place - inputs.scene.eyes[frame, view.row]) / metre
        repeats = sum(
            np.exp((then - time) / FORGETTING)
            for then, source, where_then in heard
            if (source == sound.target != NOTHING)
            or length(where_then - place) < SAME_PLACE * metre
        )
        level = min(sound.loudness * REFERENCE / max(distance, 1e-3), FULL)
        if level < NOTICED[0] or _is_ignored(inputs, view.row, sound):
            continue
        heard.append((time, sound.target, place))
        level /= (1 + repeats) ** 2
        slot = round((view.clock[frame] + sound.frame - frame) / fps * 10) % 2**31
        least, delay = (noise.draw(seeds, each, slot)[0] for each in _DRAWS)
        start, strength = time + float(mix(*DELAY, delay)), np.array(level / FULL)
        subject = sound.target or sound.point or NOTHING
        last = found.looks[-1] if found.looks else None
        is_on_it = last and last.stop > start * fps and subject in (last.target, last.point)
        if level < mix(*NOTICED, least) or is_on_it:
            continue
        times, speed = (start, start + float(mix(*HOLD, strength))), float(mix(*SPEED, strength))
        look = reflex_look(Reason.SOUND, times, subject, seed, speed, fps)
        found.looks.append(look)
        if level >= STARTLING and time >= 0:
            found.blinks.append(Blink(look.start - 1 + closing_frames(BLINK_TIME, fps)))
    return found


def _place(inputs: EngineInput, sound: Sound, frame: int) -> Floats:
    return np.array(sound.point) if sound.point else inputs.scene.points[frame, sound.target]


def _is_ignored(inputs: EngineInput, row: int, sound: Sound) -> bool:
    return inputs.person[sound.target] == row or any(
        sound.target in each.targets and each.start <= sound.frame < each.stop
        for each in inputs.ignores[row]
    )


def _landings(inputs: EngineInput, view: Viewpoint) -> Iterator[Sound]:
    scene, targets = view.scene, where(inputs.lands)
    heights = scene.boxes[:, targets, 2, 3] / scene.units_per_metre
    fall = (shifted(heights, -1) - heights) * scene.fps
    # The impact comes somewhere within a frame, so the speed is compared across two.
    before, after = shifted(fall, -1), shifted(fall, 1)
    lands = (before > LANDING_SPEED) & (after < (1 - STOPPED) * before) & scene.present[:, targets]
    for frame, column in zip(*np.nonzero(lands & ~shifted(lands, -1)), strict=True):
        yield Sound(int(frame), float(before[frame, column]) / USUAL_LANDING, int(targets[column]))
