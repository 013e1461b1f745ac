"""A run of frames, acted out: thoughts in, channels out.

Besides the bones' offsets, each character's channels hold:

    blink   (F, 1)  from open to shut
    look    (F, 2)  the eyes' yaw and pitch in the head, for shape keys
    target  (F, 3)  what it means to look at, in the world
    gaze    (F, 3)  where it is looking, in the world
    miss    (F, 1)  the angle between the two
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import TypeVar

import numpy as np

from . import blinks, camera, eyes, head, posing
from . import geometry as geo
from .arrays import Floats, mix
from .intent import intend
from .posing import Channels, Skeleton
from .shot import FORESIGHT, HINDSIGHT, NOTHING, TICK, Shot, Window, frames_needed
from .thoughts import Thoughts

LOOKAHEAD = 0.55  # Seconds of choices, past a frame, that bear on its pose.

Signals = TypeVar("Signals", head.Head, eyes.Gaze)


@dataclass(frozen=True)
class Take:
    """One character's channels, and what they are meant to achieve, in trunk space."""

    channels: Channels
    face: Floats  # (F, 4)
    sights: tuple[Floats, ...]  # (F, 3) for each eye.


def ticks_needed(frames: int, fps: float) -> int:
    return int(((frames + 1) / fps + LOOKAHEAD) / TICK) + 2


def samples_needed(frames: int, fps: float) -> int:
    return frames_needed(ticks_needed(frames, fps) * TICK, fps)


def first_touched(time: float, fps: float) -> int:
    """The first frame whose pose a change to the scene at `time` could alter."""
    return max(0, int((time - FORESIGHT - LOOKAHEAD - 3 * TICK) * fps) - 5)


def perform(
    shot: Shot,
    thoughts: Thoughts,
    frames: slice,
    skeleton_of: Callable[[int], tuple[Skeleton, Floats]],
) -> Iterator[tuple[int, Take] | None]:
    """Yields each character's take, with pauses. `skeleton_of` also gives the influence."""
    everyone = np.arange(len(shot.perceives))
    first = max(0, frames.start - int(HINDSIGHT * shot.fps))
    window = shot.read(first, samples_needed(frames.stop, shot.fps), everyone)
    kept = slice(frames.start - first, frames.stop - first)
    intent = intend(window, shot.traits, thoughts)
    yield None
    heads = head.move(intent)

    turned = []
    for row in everyone.tolist():
        yield None
        skeleton, influence = skeleton_of(row)
        own = _column(heads, kept, row)
        channels, motion = posing.turn_head(
            skeleton, own, influence, shot.traits.only(everyone[[row]])
        )
        turned.append((skeleton, influence, own, channels, motion))

    # The eyes' last step is to where the other's own gaze has put its face.
    carried = np.zeros((frames.stop - frames.start, len(everyone) + 1, 3))
    for row, (*_, motion) in enumerate(turned):
        carried[:, row] = geo.rotate(window.trunk[kept, row], motion.shift)
    gazes = eyes.move(intent, shot.is_face)
    closure = mix(shot.traits.droop, 1.0, blinks.closure(intent, gazes.shift))
    for row, (skeleton, influence, own, channels, motion) in enumerate(turned):
        gaze = _column(gazes, kept, row)
        person = shot.person[intent.thoughts["target"][kept, row]]
        shift = geo.rotate(window.to_trunk[kept, row], carried[np.arange(len(person)), person])
        goal = geo.direction_of(gaze.goal) / gaze.goal[:, 2:]
        if (person != NOTHING).any():
            gaze, goal = _moved(gaze, shift), goal + shift
        limit = float(shot.traits.eye_limit[row])
        angles, focus = posing.eyes_in_head(skeleton, gaze, motion, own.angles[:, 0], limit)
        if window.camera is not None and shot.traits.avoid_camera[row]:
            lens = motion.undo(geo.transform(window.to_trunk[kept, row], window.camera[kept]))
            lens = geo.angles_of(geo.turned(geo.inverse(skeleton.face), lens))
            radius = (shot.traits.camera_angle[row] + camera.MARGIN / 2) * (
                1 - intent.cued[kept, row]
            )
            angles = camera.dodge(angles, lens, radius)
        weight = influence * gaze.share
        point = geo.turned(skeleton.face, geo.direction_of(angles)) * focus[:, None]
        sights = [posing.sight_point(eye, point, weight) for eye in skeleton.eyes]
        for index, (eye, sight) in enumerate(zip(skeleton.eyes, sights, strict=True)):
            channels[f"eye{index}"] = posing.aim_eye(eye, sight)
        look = angles * weight[:, None]
        # Shape keys that turn the eyes bring the lids along by themselves.
        pitch = look[:, 1] * bool(skeleton.eyes)
        lids, blink = posing.close_lids(skeleton, closure[kept, row] * influence, pitch)
        point = motion(geo.turned(skeleton.face, geo.direction_of(look)) * focus[:, None])
        channels |= lids | {
            "blink": blink[:, None],
            "look": look,
            "target": _in_world(window, kept, row, goal),
            "gaze": _in_world(window, kept, row, point),
            "miss": geo.angle_between(goal - motion.shift, point - motion.shift)[:, None],
        }
        face = geo.compose(motion.rotation, skeleton.face)
        yield row, Take(channels, face, tuple(motion(sight) for sight in sights))


def _column(signals: Signals, frames: slice, row: int) -> Signals:
    return replace(
        signals, **{f.name: getattr(signals, f.name)[frames, row] for f in fields(signals)}
    )


def _moved(gaze: eyes.Gaze, shift: Floats) -> eyes.Gaze:
    point = geo.direction_of(gaze.angles) / gaze.nearness[:, None] + shift
    change = (geo.angles_of(point) - gaze.angles + np.pi) % (2 * np.pi) - np.pi
    return replace(
        gaze, angles=gaze.angles + change, nearness=1 / (np.linalg.norm(point, axis=1) + 1e-6)
    )


def _in_world(window: Window, frames: slice, row: int, points: Floats) -> Floats:
    return geo.rotate(window.trunk[frames, row], points) + window.eyes[frames, row]
