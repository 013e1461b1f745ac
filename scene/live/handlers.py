"""Blender's events, each turned into the work that it calls for."""

from contextlib import suppress

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Scene

from ...errors import AttentionError
from ..layer import property_drivers
from ..properties import migration, recordings, settings, take_range
from ..properties.character import known_seeds
from ..read import index
from . import saved_takes, scheduler


@handlers.persistent
def _before_frame(scene: Scene, *_: object) -> None:
    if scheduler.is_playblast_ahead():
        with scheduler.as_the_main_thread():
            _complete(scene)
    if scheduler.is_paused() or not scheduler.has_characters(scene):
        return
    scheduler.flush_edits(scene)
    if not scheduler.is_shown(scene):
        # Blender is about to evaluate the frame, which takes in our writes.
        scheduler.show(scene, reevaluate=False)


@handlers.persistent
def _before_update(scene: Scene, *_: object) -> None:
    if bpy.app.background:
        scheduler.update(scene)


@handlers.persistent
def _after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    if scheduler.add_edits(scene, depsgraph):
        scheduler.wake()


@handlers.persistent
def _before_render(scene: Scene, *_: object) -> None:
    if scheduler.off_the_main_thread():
        scheduler.begin_render()
    else:
        for each in dict.fromkeys([*(index.in_strips() if scene.sequence_editor else ()), scene]):
            _complete(each)


@handlers.persistent
def _after_render(*_: object) -> None:
    scheduler.end_render()


def _complete(scene: Scene) -> bool:
    if not scheduler.is_paused() and scheduler.has_characters(scene):
        scheduler.changed()  # A script may have changed what Blender does not report.
        with suppress(AttentionError):
            scheduler.complete(scene)
            return True
    return False


def _scenes() -> list[Scene]:
    """The scene on show goes last: a rig that is in two scenes is left with that one's gaze."""
    return sorted(bpy.data.scenes, key=lambda each: each == bpy.context.scene)


@handlers.persistent
def _before_save(*_: object) -> None:
    for scene in _scenes():
        if _complete(scene):
            with scheduler.working(scene) as cache:
                saved_takes.record(cache)
                if cache.rows:
                    take_range.remember(scene)
        for rig in index.characters(scene):
            property_drivers.rest_for_saving(rig)


@handlers.persistent
def _after_load(*_: object) -> None:
    _reset_cache()
    recordings.loads.cache_clear()
    saved_takes.remember_opened()
    # A take is checked against the scene before that can be edited. In a window the timer can do
    # that, unless the file has no record of how the scene was.
    due = [
        scene
        for scene in reversed(_scenes())
        for stored in map(settings.character, index.characters(scene))
        if stored.format == 1 or (stored.saved_inputs and bpy.app.background)
    ]
    migration.migrate()
    for scene in dict.fromkeys(due):
        take_range.remember(scene)
        _complete(scene)


@handlers.persistent
def _reset_cache(*_: object) -> None:
    """Undo and loading replace the data that a cache points at."""
    known_seeds.clear()
    scheduler.forget()


_HANDLERS = (
    (handlers.frame_change_pre, _before_frame),
    (handlers.depsgraph_update_pre, _before_update),
    (handlers.depsgraph_update_post, _after_edit),
    (handlers.render_init, _before_render),
    (handlers.render_complete, _after_render),
    (handlers.render_cancel, _after_render),
    (handlers.save_pre, _before_save),
    (handlers.load_post, _after_load),
    *((each, _reset_cache) for each in (handlers.load_pre, handlers.undo_pre, handlers.undo_post)),
    *((each, _reset_cache) for each in (handlers.redo_pre, handlers.redo_post)),
)


def register() -> None:
    scheduler.start()
    for listeners, handler in _HANDLERS:
        listeners.append(handler)
    # While Blender enables an add-on, the file is out of reach.
    if isinstance(bpy.data, bpy.types.BlendData):
        _after_load()
    else:
        bpy.app.timers.register(_after_load)


def unregister() -> None:
    for listeners, handler in _HANDLERS:
        listeners.remove(handler)
    if bpy.app.timers.is_registered(_after_load):
        bpy.app.timers.unregister(_after_load)
    scheduler.stop()
