"""Trying channels on a character, to see what its rig makes of them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object

from ...engine.motion.skeleton import Channels, Measure, PosedSkeleton
from ..layer import gaze_layer
from ..read.characters import Output
from ..read.sampling import samples
from . import shown
from .cache import GazeCache


@contextmanager
def on_a_copy(cache: GazeCache, block: slice, row: int, channels: Channels) -> Iterator[Measure]:
    """The copy starts with these channels. Only frames that differ from the last try are read."""
    character, whole = cache.description.characters[row], cache.description.frame_range
    during = replace(whole, start=whole.start + block.start, end=whole.start + block.stop - 1)
    setup, frames = cache.sampling_setup(), np.arange(during.start, during.end + 1)
    played: dict[Object, tuple[Object, Any]] = {}  # Each owner's copy, and a constraint of that.

    def apply_layer(owner: Object, copy: Object) -> list[ID]:
        made = remove_bake(copy) if (remove_bake := setup.copies.get(owner)) else []
        played[owner] = copy, gaze_layer.write_one(copy, character.layers[owner], during, channels)
        return made

    def measure(new: Channels) -> PosedSkeleton:
        differs = np.any([(new[role] != tried[role]).any(axis=1) for role in tried], axis=0)
        if differs.any():
            for owner, (copy, constraint) in played.items():
                gaze_layer.overwrite(copy, character.layers[owner], constraint, new)
            for table, rows in zip(tables, read(frames[differs].tolist()), strict=True):
                table[differs] = rows
            tried.update({role: new[role].copy() for role in tried})
        return cache.arrays.skeleton(row, block, [table.astype(float) for table in tables])

    layered = {owner: partial(apply_layer, owner) for owner in character.layers}
    with ExitStack() as cleanup:
        cleanup.callback(gaze_layer.remove_orphans)
        with_layer = replace(setup, copies={**setup.copies, **layered})
        read = cleanup.enter_context(
            samples.reading(with_layer, character.pose_probes(), len(frames), cache.samples.images)
        )
        tried = {role: channels[role].copy() for role in character.joints}
        tables = read(frames.tolist())
        yield measure


def can_be_in_place(cache: GazeCache, block: slice, row: int) -> bool:
    """Whether Blender evaluates the character with its layer, and with no other's gaze in it."""
    character, others = cache.description.characters[row], set(cache.rows)
    others.discard(character.obj.session_uid)
    probes, frame_range = character.pose_probes(), cache.description.frame_range
    return (
        character.output is Output.LAYER
        and bpy.context.scene == cache.scene
        and cache.scene.frame_float == frame_range.start + block.start
        and all(e.obj.visible_get() and e.obj.mode != "EDIT" for e in probes)
        and all(others.isdisjoint(e.dependencies.ids) for e in probes)
        and gaze_layer.intact(character, frame_range)
    )


def in_place(cache: GazeCache, block: slice, row: int, channels: Channels) -> PosedSkeleton:
    """For the current frame. A copy costs twenty frames of Rigify, and this costs one.

    It also sees a pose that is not keyed yet, so its result is only a preview.
    """
    character, frame_range = cache.description.characters[row], cache.description.frame_range
    # With the other frames as they are to be, the last try needs no evaluating again.
    cache.motion.store(row, block, channels, is_preview=True)
    cache.motion.mark_unwritten(row)
    gaze_layer.write(character, frame_range, shown.unlooped(cache, row))
    depsgraph = bpy.context.evaluated_depsgraph_get()
    rows = (e.reader()(e.obj.evaluated_get(depsgraph)) for e in character.pose_probes())
    return cache.arrays.skeleton(row, block, [np.array([each], float) for each in rows])
