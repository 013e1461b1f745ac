"""The scene's sounds: those in its list, and the strips of its Speaker objects."""

from collections.abc import Iterator
from typing import Any

from ... import compat
from ...engine.inputs import NOTHING, Sound
from ...errors import Problem
from ..properties import settings
from .frame_range import FrameRange
from .index import SceneIndex
from .things.targets import Targets

EARLIEST = 60.0  # Seconds before the range. An older sound has been forgotten.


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


def _listed(scene_index: SceneIndex, problems: list[Problem]) -> Iterator[tuple[Any, ...]]:
    for row in settings.sounds(scene_index.scene):
        if not row.enabled:
            continue
        if row.use_point:
            yield row.frame, row.loudness, None, tuple(row.point)
        elif row.source in scene_index.objects:
            yield row.frame, row.loudness, row.source, None
        else:
            message = (
                f"The sound on frame {row.frame} has no source in the scene. "
                "Choose another under Sounds, or remove it."
            )
            problems.append(Problem(message, ""))


def _strips(scene_index: SceneIndex, frame_range: FrameRange) -> Iterator[tuple[Any, ...]]:
    speakers: list[Any] = [obj for obj in scene_index.objects if obj.type == "SPEAKER"]
    for obj in speakers:
        for strip in compat.strips(obj):
            if strip.type == "SOUND" and not strip.mute:
                yield round(strip.frame_start / frame_range.stretch), volume_of(obj.data), obj, None


def volume_of(speaker: Any) -> float:
    """A keyed value is whatever the current frame has made it, so it counts as full."""
    keyed = {curve.data_path for curve in compat.played_curves(speaker)}
    is_muted = speaker.muted and "muted" not in keyed
    return 0.0 if is_muted else 1.0 if "volume" in keyed else speaker.volume
