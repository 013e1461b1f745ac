"""Writing the cache out to the gaze layers, and clearing the file of what no longer fits."""

import math

import bpy
from bpy.types import Object

from ..bake import filling, older_formats
from ..layer import gaze_layer, pose_backup, shape_key_drivers
from ..properties import migration, seeds, settings, take_range
from ..read.characters import Output
from . import keyed_gaze, saved_takes, shown
from .cache import GazeCache
from .invalidation import Edits
from .solve import SOLVED, Work, solve

LOOP_START = 2  # The frames that the end of a loop is drawn to.


def is_live(cache: GazeCache) -> bool:
    return any(each.output is Output.LAYER for each in cache.description.characters)


def are_current(cache: GazeCache, frames: range, is_preview: bool = False) -> bool:
    at = slice(frames.start, frames.stop)
    written = cache.motion.written(at) & ~cache.motion.lacking(at, is_preview)
    return cache.upkeep.is_tidy and (
        not cache.rows or (cache.has_takes(frames.stop) and bool(written.all()))
    )


def tidy(cache: GazeCache) -> None:
    """Store the seeds and the range that are in use, and remove layers that do not fit."""
    if cache.upkeep.is_tidy:
        return
    description = cache.description
    migration.migrate()
    seeds.reseed_duplicates()
    older_formats.upgrade(description)
    keyed_gaze.remember(cache)
    _store_range(cache)
    unfit = list(filter(settings.may_change, description.broken))
    cache.upkeep.unlayered = []
    for row, each in enumerate(description.characters):
        if each.output is Output.BAKE:
            unfit.append(each.obj)
            if filling.fill(cache.scene, each.obj):
                cache.edits.any = cache.edits.is_unknown = True
                cache.edits.moved.add(each.obj.session_uid)
        elif not gaze_layer.intact(each, description.frame_range):
            unfit.append(each.obj)
            cache.motion.mark_unwritten(row)
            cache.upkeep.unlayered.append(row)
    wanted = {o for e in description.characters if e.output is Output.LAYER for o in e.layers}
    for obj in gaze_layer.layered_objects(description.index.objects):
        if obj not in wanted and not settings.is_linked(obj):
            gaze_layer.remove(obj)
    for obj in unfit:
        _back_up_pose(cache, obj)
        cache.edit_filter.forget(obj.session_uid)
        gaze_layer.remove(obj)
        shape_key_drivers.remove(description.index.meshes_of_armature.get(obj, ()))
    gaze_layer.remove_orphans()
    shape_key_drivers.remove_orphans()
    cache.upkeep.is_tidy = True


def _store_range(cache: GazeCache) -> None:
    """A loop is as long as the animator makes the range. It is fixed only for a farm, by saving."""
    loops = any(each.loop for each in cache.description.characters)
    if not (cache.rows or cache.description.broken) or (loops and not bpy.app.background):
        take_range.forget(cache.scene)
    elif not loops:
        take_range.remember(cache.scene)


def update_layers(
    cache: GazeCache, frames: range, time_budget: float = math.inf, is_preview: bool = False
) -> Work:
    """Bring the layers up to date on these frames."""
    tidy(cache)
    yield from saved_takes.check_opened(cache, time_budget)
    if are_current(cache, frames, is_preview):
        return
    yield from _add_layers(cache)
    yield from solve(cache, frames, time_budget, is_preview)
    description, motion = cache.description, cache.motion
    if any(each.loop for each in description.characters):
        yield from solve(cache, cache.all_frames[:LOOP_START], time_budget)
    # A saved take plays only if no frame of it has been changed.
    if any(shown.may_play_saved(cache, row) for row in cache.rows.values()):
        yield from solve(cache, None, time_budget)
    for row in motion.rows_to_write():
        each = description.characters[row]
        if each.output is Output.LAYER:
            channels = shown.channels(cache, row)
            gaze_layer.write(each, description.frame_range, channels)
            meshes = description.index.meshes_of_armature.get(each.obj, ())
            shape_key_drivers.write(each, meshes, description.frame_range, channels)
        motion.mark_written(row)
        yield SOLVED + (1 - SOLVED) * row / len(description.characters)


def prepare_to_bake(cache: GazeCache, time_budget: float) -> Work:
    """Work out the whole range, without writing it to the layers."""
    yield 0.0
    tidy(cache)
    yield from (0.0 for _ in saved_takes.check_opened(cache, time_budget))
    yield from solve(cache, None, time_budget)


def _add_layers(cache: GazeCache) -> Work:
    """This goes before sampling: even a muted constraint changes how Blender rounds a matrix."""
    added = set()
    try:
        while cache.upkeep.unlayered:
            character = cache.description.characters[cache.upkeep.unlayered.pop()]
            _back_up_pose(cache, character.obj)
            for obj in character.layers:
                cache.edit_filter.forget(obj.session_uid)
                added.add(obj.session_uid)
            gaze_layer.add(character, cache.description.frame_range)
            yield 0.0
    finally:
        if added:
            cache.samples.invalidate(Edits(moved=added).touches)


def _back_up_pose(cache: GazeCache, armature: Object) -> None:
    poses = cache.upkeep.poses
    if armature not in poses and not settings.is_baked(armature):
        poses[armature] = pose_backup.note(armature)


def restore_poses(cache: GazeCache, wanted: bool) -> None:
    """Once Blender has taken in our writes, put back the poses that it played over."""
    poses, cache.upkeep.poses = cache.upkeep.poses, {}
    for armature, pose in poses.items():
        if wanted and not settings.is_baked(armature):
            pose_backup.put_back(armature, pose)
