"""The scene's sounds: those in its list, and the strips of its Speaker objects."""

from collections.abc import Iterator
from typing import cast

from bpy.types import Object, Speaker

from ... import compat
from ...engine.inputs import NOTHING, Point, Sound
from ...errors import Problem
from ..properties import settings
from .frame_range import FrameRange
from .index import SceneIndex
from .things.targets import Targets

EARLIEST = 60.0  # Seconds before the range. An older sound has been forgotten.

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
    for obj in (each for each in scene_index.objects if each.type == "SPEAKER"):
        for strip in compat.strips(obj):
            if strip.type == "SOUND" and not strip.mute:
                volume = volume_of(cast(Speaker, obj.data))
                yield round(strip.frame_start / frame_range.stretch), volume, obj, None


def volume_of(speaker: Speaker) -> float:
    """A keyed volume counts as full, since its value would depend on the current frame."""
    keyed = {curve.data_path for curve in compat.played_curves(speaker)}
    is_muted = speaker.muted and "muted" not in keyed
    return 0.0 if is_muted else 1.0 if "volume" in keyed else speaker.volume
