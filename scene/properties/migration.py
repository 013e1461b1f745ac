"""Bringing characters from older files to the present format."""

import json

import bpy
from bpy.types import Scene

from . import recordings, settings
from .character import CharacterSettings


def migrate() -> None:
    scenes = set()
    for obj in filter(settings.is_character, bpy.data.objects):
        stored = settings.character(obj)
        if stored.format == 1 and settings.may_change(obj):
            _from_format_1(stored)
            scenes.update(obj.users_scene)
        if stored.format == 2 and settings.may_change(obj):
            # Format 3 adds ids to notes and more to recordings, whose readers take either form.
            # A speaker used to be heard as far off as it could be seen.
            stored.earshot = stored.max_distance
            stored.format = 3
    for scene in scenes:
        _tags_from_format_1(scene)


def _tags_from_format_1(scene: Scene) -> None:
    """An instancer was one thing, and a tag on a source did not reach its instances."""
    for owner in (*scene.objects, *scene.collection.children_recursive):
        if settings.is_tagged(owner) and not owner.library:
            stored, modifiers = settings.perceivable(owner), getattr(owner, "modifiers", ())
            if getattr(owner, "is_instancer", False) or any(
                e.type in {"NODES", "PARTICLE_SYSTEM"} for e in modifiers
            ):
                stored.as_one = True
            stored.use_instances = False


def _from_format_1(stored: CharacterSettings) -> None:
    """Its settings, cues and bakes mean what they did. It had no record of its take."""
    stored.start_settled = stored.use_sounds = stored.use_riding = False
    stored.expression = 0
    if stored.lock and not stored.lock_targets:
        recordings.point_at_named(stored.lock_targets, recordings.loads(stored.lock)[0].looks)
    stored.saved_inputs = json.dumps({"model": 1, "scene": {}, "looks": []})
    stored.format = 2
