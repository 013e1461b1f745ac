"""The frames that a scene's take has covered.

Each choice follows from the last, so a take that began on another frame would be another take. The
frames are therefore remembered, and a range that is narrowed, as for a farm's chunk, keeps them.
"""

from typing import Any


def of(scene: Any) -> tuple[int, int]:
    """The scene's range, and the remembered one unless the shot has been moved clear of it."""
    start, end = scene.frame_start, scene.frame_end
    if _is_remembered(scene):
        first, last = scene.attention.take_range
        if first <= end and last >= start:
            return min(first, start), max(last, end)
    return start, end


def is_narrowed(scene: Any) -> bool:
    return of(scene) != (scene.frame_start, scene.frame_end)


def remember(scene: Any) -> None:
    frames = of(scene)
    if not (scene.library or (_is_remembered(scene) and scene.attention.take_range[:] == frames)):
        scene.attention.take_range = frames


def forget(scene: Any) -> None:
    if _is_remembered(scene) and not scene.library:
        scene.attention.property_unset("take_range")


def _is_remembered(scene: Any) -> bool:
    return scene.is_property_set("attention") and scene.attention.is_property_set("take_range")
