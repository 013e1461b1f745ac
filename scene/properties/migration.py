"""Bringing characters from older files to the present format."""

import json
from typing import Any

import bpy

from . import lock, settings


def migrate() -> None:
    scenes = set()
    for obj in filter(settings.is_character, bpy.data.objects):
        stored = settings.character(obj)
        if stored.format == 1 and settings.may_change(obj):
            _from_format_1(stored)
            scenes.update(obj.users_scene)
    for scene in scenes:
        _tags_from_format_1(scene)


def _tags_from_format_1(scene: Any) -> None:
    """An instancer was one thing, and a tag on a source did not reach its instances."""
    for owner in (*scene.objects, *scene.collection.children_recursive):
        if settings.is_tagged(owner) and not owner.library:
            stored, modifiers = settings.perceivable(owner), getattr(owner, "modifiers", ())
            if getattr(owner, "is_instancer", False) or any(
                e.type in {"NODES", "PARTICLE_SYSTEM"} for e in modifiers
            ):
                stored.as_one = True
            stored.use_instances = False


def _from_format_1(stored: Any) -> None:
    """Its settings, cues and bakes mean what they did. It had no record of its take."""
    stored.start_settled = stored.use_sounds = stored.use_riding = False
    stored.expression = 0
    if stored.lock and not stored.lock_targets:
        lock.store_targets(stored.lock_targets, lock.named_targets(lock.loads(stored.lock).looks))
    stored.saved_inputs = json.dumps({"scene": {}, "looks": []})
    stored.format = 2
