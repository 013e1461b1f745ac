"""Sounds that characters turn to."""

from collections.abc import Sequence

from bpy.types import Object, Scene

from ..errors import AttentionError
from ..scene.live import scheduler
from ..scene.properties import settings
from ..scene.properties.settings import SoundSettings
from ..scene.read import limits
from . import checks


def add_sound(
    source: Object | Sequence[float], frame: int, loudness: float = 1.0, scene: Scene | None = None
) -> SoundSettings:
    """A sound from an object or a point. At a loudness of 1 it turns heads within some 12 m."""
    is_object = source is None or isinstance(source, Object | str)
    if is_object:
        obj = checks.require_id(source, Object, "an object or a point")
        scene = scene or checks.scene_of(obj)
    given = {"source" if is_object else "point": source, "use_point": not is_object}
    given |= {"frame": checks.frame("frame", frame), "loudness": loudness}
    values, scene = checks.values(SoundSettings, given), checks.scene(scene)
    stored = settings.scene_settings(scene)
    if len(stored.sounds) >= limits.MOST_SOUNDS:
        raise AttentionError(
            f"The scene already has {limits.MOST_SOUNDS} sounds, which is the most. Remove some."
        )
    checks.assign(item := stored.sounds.add(), values)
    stored.active_sound = len(stored.sounds) - 1
    scheduler.changed()
    return item


def remove_sound(index: int, scene: Scene | None = None) -> None:
    """By its place in `scene.attention.sounds`."""
    stored = settings.scene_settings(checks.scene(scene))
    if index not in range(len(stored.sounds)):
        raise AttentionError(f"The scene has {len(stored.sounds)} sounds. Count them from 0.")
    stored.sounds.remove(int(index))
    stored.active_sound = min(stored.active_sound, len(stored.sounds) - 1)
    stored.id_data.update_tag()
    scheduler.changed()
