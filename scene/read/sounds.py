"""The scene's sounds: those in its list, and the strips of its Speaker objects."""

from collections.abc import Iterator
from typing import cast

import numpy as np
from bpy.types import Object, Speaker

from ... import compat
from ...engine.arrays import Floats
from ...engine.inputs import NOTHING, Point, Sound
from ...errors import Problem
from ..properties import settings
from .frame_range import FrameRange
from .index import SceneIndex
from .things.targets import Targets

EARLIEST = 60.0  # Seconds before the range. An older sound has been forgotten.
ONSET = 0.5  # A sound that fades in is as loud as it gets in these seconds.

# A sound's frame, its loudness, and the object or else the point that it comes from.
_Heard = tuple[int, float, Object | None, Point | None]


def read(
    scene_index: SceneIndex, frame_range: FrameRange, targets: Targets, problems: list[Problem]
) -> tuple[Sound, ...]:
    found = []
    for frame, loudness, source, point in (
        *_listed(scene_index, problems),
        *_strips(scene_index, frame_range),
    ):
        if (
            loudness > 0
            and frame_range.start - EARLIEST * frame_range.fps <= frame <= frame_range.end
        ):
            target = targets.of_object(source) if source else NOTHING
            found.append(Sound(frame - frame_range.start, loudness, target, point))
    return tuple(found)


def _listed(scene_index: SceneIndex, problems: list[Problem]) -> Iterator[_Heard]:
    for sound in settings.sounds(scene_index.scene):
        if not sound.enabled:
            continue
        if sound.use_point:
            yield sound.frame, sound.loudness, None, tuple(sound.point)
        elif sound.source in scene_index.objects:
            yield sound.frame, sound.loudness, sound.source, None
        else:
            message = (
                f"The sound on frame {sound.frame} has no source in the scene. "
                "Choose another under Sounds, or remove it."
            )
            problems.append(Problem(message, ""))


def _strips(scene_index: SceneIndex, frame_range: FrameRange) -> Iterator[_Heard]:
    """Time remapping moves a Speaker's keys, but not its sound."""
    for obj in (each for each in scene_index.objects if each.type == "SPEAKER"):
        for strip in (e for e in compat.strips(obj) if e.type == "SOUND" and not e.mute):
            frames = np.arange(round(strip.frame_start), round(strip.frame_end) + 1)
            volumes = _volumes(cast(Speaker, obj.data), frames * frame_range.stretch)
            first = int((volumes > 0).argmax())
            loudest = volumes[first : first + round(ONSET * frame_range.fps) + 1].max()
            yield int(frames[first]), float(loudest), obj, None


def _volumes(speaker: Speaker, frames: Floats) -> Floats:
    keyed = {each.data_path: each for each in compat.played_curves(speaker) if not each.mute}
    volume, muted = (
        np.array([keyed[e].evaluate(at) if e in keyed else getattr(speaker, e) for at in frames])
        for e in ("volume", "muted")
    )
    return volume * (muted < 1)


def volume_of(speaker: Speaker) -> tuple[object, ...]:
    """All that decides its volume, so that a change can be told."""
    keys = [each.co[:] for e in compat.played_curves(speaker) for each in e.keyframe_points]
    return *keys, float(_volumes(speaker, np.zeros(1))[0])
