"""The cache of the scene that is being worked on, and when its work is done.

The frame that is asked for is always finished at once. In a window, the rest follows in short
slices; without one, it is done when a frame, a save or a render needs it.
"""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, cast

import bpy
from bpy.app import timers
from bpy.types import Depsgraph, Object, Scene

from ...engine.notes.value import Notes
from ...errors import AttentionError
from ..properties import note_lists
from ..read import index
from ..read.characters import Output
from . import keyed_gaze, layers, saved_takes
from .cache import GazeCache
from .solve import Work, finish

SLICE = 0.04  # Seconds of work between redraws.
FIRST_SLICE = 0.15  # The same, while the frame on show is still out of date.
STALLED = 10.0  # Seconds without a slice, after which a render waits no longer.
RUN_ON = 24  # Frames that are done ahead of playback, in a window.


@dataclass
class _State:
    cache: GazeCache | None = None
    job: Work | None = None
    progress: float = 0.0
    busy: bool = False  # Our own frame changes and writes fire the handlers too.
    flushing_edits: bool = False  # We have asked for the pending edits, and will act on them.
    last_woken: float | None = None  # None when the timer has nothing left to do.
    is_rendering: bool = False  # A render's thread is reading the scene.
    is_updated: bool = False  # We have done the update that Blender is about to report.
    stand_in: int | None = None  # A playblast's thread, while it holds the main one still.
    refusal: str = ""  # Why the scene has no cache, if it is past a limit.
    # Scenes with no character, with their number of objects when that was seen.
    empty: dict[int, int] = field(default_factory=dict)


_state = _State()


def cache_if_any(scene: Scene) -> GazeCache | None:
    """The scene's cache as it stands, for drawing. This never starts any work."""
    cache = _state.cache
    return cache if cache and cache.scene == scene and not _state.busy else None


def progress() -> float | None:
    """How far the work in the background has come, or None if there is none."""
    return _state.progress if _state.job else None


def refusal() -> str:
    return _state.refusal


def forget() -> None:
    _state.cache = _state.job = None
    _state.refusal = ""
    _state.empty.clear()
    wake()


def changed(only_settings: bool = False) -> None:
    """Report an edit that the dependency graph may not, which may be to any character."""
    if cache := _state.cache:
        cache.edits.is_unknown |= not only_settings
    _report(cache.rows if cache else ())


def set_notes(armature: Object, notes: Notes) -> None:
    """Store a character's notes. Only that character is read again."""
    note_lists.write(armature, notes)
    _report([armature.session_uid])


def _report(characters: Iterable[int]) -> None:
    _state.empty.clear()
    _state.job = None
    if cache := _state.cache:
        cache.edits.any = True
        cache.edits.characters.update(characters)
        # An update with nothing tagged calls no handler, and a script would read the old pose.
        live = (e.obj for e in cache.description.characters if e.output is Output.LAYER)
        if bpy.app.background and (first := next(live, None)):
            with suppress(ReferenceError):
                first.update_tag(refresh={"OBJECT"})
    wake()


@contextmanager
def working(scene: Scene, reevaluate: bool = True) -> Iterator[GazeCache]:
    """The scene's cache, with all edits taken in. The handlers are paused meanwhile."""
    flush_edits(scene)
    _state.busy, _state.job = True, None
    try:
        yield _caught_up(scene)
    except (AttentionError, GeneratorExit):
        raise
    except BaseException:
        forget()  # It may have been left half way through a step.
        raise
    finally:
        try:
            if reevaluate:
                flush_edits(scene)
            if _state.cache:
                layers.restore_poses(_state.cache, reevaluate)
            if reevaluate:
                flush_edits(scene)
            if _state.cache:
                _state.cache.prepare_for_edits()
        finally:
            _state.busy = False
            wake()


def complete(scene: Scene) -> None:
    """Make the layers true over the whole range."""
    with working(scene) as cache:
        layers.tidy(cache)
        if layers.is_live(cache):
            finish(layers.update_layers(cache, cache.all_frames))


def show(scene: Scene, reevaluate: bool = True) -> None:
    """Make the layers true for the current frame."""
    with suppress(AttentionError), working(scene, reevaluate) as cache:
        layers.tidy(cache)
        if not layers.is_live(cache):
            return
        if reevaluate:
            finish(_after_an_edit(cache))
        elif not layers.are_current(cache, needed := _needed(cache)):
            finish(layers.update_layers(cache, _with_run_on(cache, needed)))


def is_shown(scene: Scene) -> bool:
    """Whether the layers need no work for the current frame."""
    cache = cache_if_any(scene)
    if not cache or cache.is_behind or not cache.upkeep.is_tidy:
        return False
    if layers.are_current(cache, _needed(cache)) or not layers.is_live(cache):
        return True
    # The layers of a file that was just opened play while the timer checks them.
    is_opening = not bpy.app.background and not cache.is_edited
    return is_opening and len(saved_takes.unchecked_rows(cache)) == len(cache.rows)


def update(scene: Scene) -> None:
    """Do the update that Blender is about to begin, and then the gaze that follows from it.

    Afterwards would be too late: evaluating again from `depsgraph_update_post` can crash Blender.
    """
    if not (is_paused() or _state.flushing_edits) and has_characters(scene):
        flush_edits(scene, thorough=True)
        show(scene)
        _state.is_updated = True


def add_edits(scene: Scene, depsgraph: Depsgraph) -> bool:
    """Returns whether they call for work that nobody is about to do."""
    if _state.busy or off_the_main_thread():
        return False
    is_updated, _state.is_updated = _state.is_updated, False
    if is_updated and not depsgraph.updates:
        return False
    if _state.cache and _state.cache.scene == scene:
        _state.cache.edits.add(depsgraph)
        _state.job = None
    elif depsgraph.id_type_updated("COLLECTION") or depsgraph.id_type_updated("ARMATURE"):
        _state.empty.clear()
    return not _state.flushing_edits and has_characters(scene)


def flush_edits(scene: Scene, thorough: bool = False) -> None:
    """Have Blender report the edits that are pending. It does nothing when there are none."""
    context: Any = bpy.context
    cache = _state.cache
    _state.flushing_edits = True
    try:
        if context.scene != scene:
            with context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
                context.evaluated_depsgraph_get()
        elif thorough or (bpy.app.background and cache and cache.edits.unwatched):
            # Only this hears of hidden objects. It also evaluates a new frame twice, so it is rare.
            context.view_layer.update()
        else:
            context.evaluated_depsgraph_get()
    finally:
        _state.flushing_edits = False


def has_characters(scene: Scene) -> bool:
    """Or has just lost its last, and may have something left to clear away."""
    cache = _state.cache
    if cache and cache.scene == scene and (cache.rows or not cache.upkeep.is_tidy):
        return True
    if not bpy.data.armatures or _state.empty.get(scene.session_uid) == len(scene.objects):
        return False
    if index.characters(scene):
        return True
    _state.empty[scene.session_uid] = len(scene.objects)
    return False


def is_paused() -> bool:
    """Renders and some exporters call handlers from a thread, where data must not be changed."""
    return _state.busy or _state.is_rendering or off_the_main_thread()


def off_the_main_thread() -> bool:
    """Whether this is the thread of one of Blender's jobs. Without a window there are none."""
    mains = threading.main_thread().ident, _state.stand_in
    return not bpy.app.background and threading.get_ident() not in mains


def is_playblast_ahead() -> bool:
    """Whether a playblast's thread has reached a frame before the timer has finished the layers.

    It fires no `render_init`, and holds the main thread still for as long as it takes a frame.
    """
    is_due = _state.last_woken is not None and not (_state.busy or _state.is_rendering)
    return is_due and off_the_main_thread() and bool(bpy.app.is_job_running("RENDER"))


@contextmanager
def as_the_main_thread() -> Iterator[None]:
    _state.stand_in = threading.get_ident()
    try:
        yield
    finally:
        _state.stand_in = None


def begin_render() -> None:
    """Hold a render's thread, which has read nothing yet, while the main one finishes the layers.

    The main thread may itself be waiting for this one, as on quitting, so the wait can lapse.
    """
    began = time.monotonic()
    while (woken := _state.last_woken) is not None:
        if not _state.busy and time.monotonic() - max(woken, began) > STALLED:
            break
        time.sleep(0.02)
    _state.is_rendering = True


def end_render() -> None:
    _state.is_rendering = False


def wake() -> None:
    if not bpy.app.background:
        _state.last_woken = time.monotonic()
        if not timers.is_registered(_work_a_slice):
            timers.register(_work_a_slice)


def start() -> None:
    _state.is_rendering = False


def stop() -> None:
    forget()
    if timers.is_registered(_work_a_slice):
        timers.unregister(_work_a_slice)
    _state.last_woken = None


def _needed(cache: GazeCache) -> range:
    frame = cache.description.frame_range.index(cache.scene.frame_current)
    # A subframe lies between two. Renders, whose motion blur reads further, have every frame.
    return cache.all_frames[frame : frame + 2]


def _on_show(cache: GazeCache) -> tuple[range, bool]:
    """The frames that an edit waits for, and whether a preview will do."""
    needed = _needed(cache)
    return (needed, False) if cache.scene.frame_subframe else (needed[:1], True)


def _after_an_edit(cache: GazeCache, time_budget: float = math.inf) -> Work:
    frames, is_preview = _on_show(cache)
    return layers.update_layers(cache, frames, time_budget, is_preview)


def _with_run_on(cache: GazeCache, needed: range) -> range:
    """Frames that come soon after one another are done in ever longer runs."""
    lately = max(needed.start - RUN_ON, 0)
    written = cache.motion.written().all(axis=1) & cache.has_takes(lately + 1)
    run = RUN_ON + (int(written.sum()) if bpy.app.background else 0)
    if written[lately : needed.start + 1].any():
        return cache.all_frames[needed.start : needed.stop + run]
    if written[needed.stop - 1 : needed.stop + RUN_ON].any():
        return range(max(needed.start - run, 0), needed.stop)
    return needed


def _caught_up(scene: Scene) -> GazeCache:
    cache = _state.cache
    try:
        if cache is None or cache.scene != scene:
            _state.cache = None
            _state.cache = cache = GazeCache(scene)
        elif cache.is_behind:
            cache.filter_edits()
            keyed_gaze.notice(cache)
            cache.apply_edits()
    except AttentionError as error:
        _state.cache, _state.refusal = None, str(error)
        raise
    _state.refusal = ""
    return cache


def _work_a_slice() -> float | None:
    scene = cast("Scene", bpy.context.scene)
    if is_paused():
        return 0.2
    unfinished = False
    try:
        scene = _left_unfinished(scene) or scene
        unfinished = has_characters(scene) and _advance(scene)
        # A playblast may take its next frame as soon as we return.
        while unfinished and bpy.app.is_job_running("RENDER"):
            unfinished = _advance(scene)
        unfinished = unfinished or scene != bpy.context.scene
    finally:
        if not unfinished:
            _state.last_woken = None
    return 0.0 if unfinished else None


def _left_unfinished(on_show: Scene) -> Scene | None:
    """A shot that the user has just left. A scene strip may render it, so it is finished first."""
    cache = _state.cache
    with suppress(ReferenceError):
        if cache and cache.scene != on_show and cache.scene in index.in_strips():
            is_done = not cache.is_behind and layers.are_current(cache, cache.all_frames)
            return None if is_done else cache.scene
    return None


def _advance(scene: Scene) -> bool:
    """Returns whether there is more to do."""
    flush_edits(scene)
    is_current = _state.cache and _state.cache.scene == scene and not _state.cache.is_behind
    job, shown = _state.job if is_current else None, False
    with suppress(AttentionError), working(scene) as cache:
        if shown := layers.are_current(cache, *_on_show(cache)):
            job = job or layers.update_layers(cache, cache.all_frames, SLICE)
        job = job or _after_an_edit(cache, SLICE)
        deadline = time.perf_counter() + (SLICE if shown else FIRST_SLICE)
        for done in job:
            _state.progress = done
            if time.perf_counter() > deadline:
                _state.job = job
                break
    _redraw(only_progress=shown and _state.job is not None)
    if not (cache := _state.cache):
        return False
    # A job that has only to end is run again too, or its progress would stay on show.
    return bool(_state.job) or cache.is_behind or not layers.are_current(cache, cache.all_frames)


def _redraw(only_progress: bool) -> None:
    """Drawing a heavy scene between slices would take longer than the work itself."""
    for window in bpy.data.window_managers[0].windows:
        for area in window.screen.areas:
            for region in area.regions if area.type in {"VIEW_3D", "DOPESHEET_EDITOR"} else ():
                if not (only_progress and area.type == "VIEW_3D" and region.type == "WINDOW"):
                    region.tag_redraw()
