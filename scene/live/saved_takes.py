"""Opening a file never changes its take, even if the model has been retuned since it was saved.

A file has the whole take in its gaze layers. Saving adds `saved_inputs`: JSON with the number of
the model, a digest of its inputs, and the looks and blinks. If the file is opened with another
model and the same inputs, the layer is copied to `saved_take`. That plays until an edit changes
what the new model gives.
"""

import functools
import json
import math
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...engine import MODEL
from ...engine import geometry as geo
from ...engine.arrays import Floats, length, runs, unit
from ...engine.inputs import NOTHING
from ...engine.looks import (
    REASON_NAMES,
    Details,
    Look,
    Reason,
    Source,
    during,
    lay_over,
    without_short,
)
from ...engine.motion import holds
from ...engine.motion.skeleton import Channels
from ..layer import gaze_layer, shape_key_drivers
from ..properties import recordings, settings
from ..properties.declare import discard_all
from ..properties.recordings import RecordedLook, Recording
from ..read.characters import Character, Output
from ..rig.key_eyes import WAYS
from . import digests, listing, shown
from .cache import GazeCache
from .measuring import on_a_copy
from .solve import Work, solve

SAME_POSE = math.radians(0.01)
NEAR = math.radians(6)  # A gaze this near to a thing is on it.

_opened: set[int] = set()  # The session_uid of each character that came with the file.


def remember_opened() -> None:
    _opened.clear()
    _opened.update(obj.session_uid for obj in filter(settings.is_character, bpy.data.objects))


def unchecked_rows(cache: GazeCache) -> list[int]:
    return [
        row
        for uid, row in cache.rows.items()
        if uid in _opened and settings.character(cache.description.characters[row].obj).saved_inputs
    ]


def check_opened(cache: GazeCache, time_budget: float) -> Work:
    """Decide which takes play as they were saved. Do this before any layer is written."""
    everyone = {row: cache.description.characters[row] for row in unchecked_rows(cache)}
    frame_range = cache.description.frame_range
    layered = {row for row, each in everyone.items() if gaze_layer.intact(each, frame_range)}
    if layered:
        yield from solve(cache, None, time_budget)
    scene_digest = functools.cache(lambda: digests.of_scene(cache))
    for row, each in everyone.items():
        stored = settings.character(each.obj)
        saved, stored.saved_inputs = json.loads(stored.saved_inputs), ""
        # Format 2 was saved by model 2, and does not say so.
        if saved.get("model", 2) == MODEL:
            continue
        stored.saved_take = ""
        now = scene_digest() | digests.of_character(cache, row) if row in layered else None
        if now and not cache.is_edited and digests.agree(saved["scene"], now):
            _adopt_layer(cache, row, saved)
        if stored.saved_take != each.saved_take:
            cache.edits.characters.add(each.obj.session_uid)
    if cache.edits.characters:
        cache.apply_edits()


def record(cache: GazeCache) -> None:
    """Call this just before saving, with the layers complete."""
    everyone = enumerate(cache.description.characters)
    if not (live := [(row, each) for row, each in everyone if each.output is Output.LAYER]):
        return
    scene_digest = digests.of_scene(cache)
    for row, each in live:
        stored = settings.character(each.obj)
        _opened.discard(each.obj.session_uid)
        saved = {
            "model": MODEL,
            "scene": scene_digest | digests.of_character(cache, row),
            "looks": [look.recorded() for look in listing.played_looks(cache, row)],
            "blinks": recordings.blink_values(listing.played_blinks(cache, row)),
        }
        stored.saved_inputs = json.dumps(saved)
        if stored.saved_take and not shown.saved_take(cache, row):
            drop(each.obj, keep_inputs=True)


def drop(armature: Object, keep_inputs: bool = False) -> None:
    """Have a character play this version's take."""
    stored = settings.character(armature)
    stored.saved_take, stored.saved_inputs = "", stored.saved_inputs if keep_inputs else ""
    discard_all(stored.saved_targets)


def _adopt_layer(cache: GazeCache, row: int, saved: dict[str, Any]) -> None:
    """Make what the layer has the saved take, unless this model gives just that."""
    character, frame_range = cache.description.characters[row], cache.description.frame_range
    model = shown.with_lock(cache, row, shown.model_channels(cache, row))
    layer = gaze_layer.read(character, frame_range) | _read_shape_keys(cache, character, model)
    if all(np.abs(values - model[role]).max() < SAME_POSE for role, values in layer.items()):
        return
    gaze = _gaze_points(cache, row, layer, model["gaze"])
    if not saved["scene"] and _misses_a_cue(cache, row, gaze, model["gaze"]):
        return
    looks = recordings.looks_from(saved["looks"]) or _looks_in(cache, row, gaze)
    blinks = recordings.blinks_from(saved.get("blinks"))
    if blinks is None:
        found = holds.blinks_in(_closure_in(layer, model), frame_range.fps)
        blinks = [replace(each, frame=frame_range.start + each.frame) for each in found]
    layer |= {"gaze": gaze, "target": gaze, shown.BASELINE: shown.baseline(cache, row)}
    over_lock, stored = shown.lock_checksum(cache, row), settings.character(character.obj)
    take = Recording(frame_range.start, frame_range.end, layer, looks, blinks, over_lock)
    stored.saved_take = recordings.dumps([take])
    discard_all(stored.saved_targets)
    recordings.point_at_named(stored.saved_targets, looks)


def _misses_a_cue(cache: GazeCache, row: int, gaze: Floats, model_gaze: Floats) -> bool:
    """Format 1 has no digest. A cue that its take is nowhere near shows that the scene differs."""
    eyes, last = cache.arrays.all_frames.eyes[: len(gaze), row], len(gaze) - 1
    apart = geo.angle_between(gaze - eyes, model_gaze - eyes)
    cued = (e for e in cache.takes[row].looks if e.source == Source.CUE and e.target != NOTHING)
    return any(apart[min(e.start, last) : e.stop].min() > 3 * NEAR for e in cued)


def _looks_in(cache: GazeCache, row: int, gaze: Floats) -> list[RecordedLook]:
    """Format 1 lists no looks, so they are read off where its gaze rests."""
    scene, frames, first = cache.arrays.all_frames, len(gaze), cache.description.frame_range.start
    eyes, targets = scene.eyes[:frames, row, None], cache.description.targets
    apart = geo.angle_between(scene.points[:frames] - eyes, gaze[:, None] - eyes)
    apart[:, cache.arrays.owner == row], apart[:, NOTHING] = np.inf, NEAR
    nearest = apart.argmin(axis=1)
    found = [
        Look(a, b, Reason.STATIC if nearest[a] else Reason.DAYDREAM, Details(0), int(nearest[a]))
        for a, b in runs(nearest)
    ]
    cues = [each for each in cache.takes[row].looks if each.source == Source.CUE]
    found = lay_over(without_short(found, scene.fps), during(cues, 0, frames), 0)
    return [
        RecordedLook(
            owner.name if (owner := targets[each.target].owner) else "",
            first + each.start,
            first + each.stop - 1,
            REASON_NAMES[each.reason],
        )
        for each in found
    ]


def _closure_in(layer: Channels, model: Channels) -> Floats:
    """How far the layer shuts the lids. The model's deepest blink gives the scale of a lid bone."""
    if "blink" in layer or "lid0" not in layer:
        return layer.get("blink", np.zeros((1, 1)))[:, 0]
    deepest = model["blink"][:, 0].argmax()
    shut = model["lid0"][deepest]
    return layer["lid0"] @ shut / max(shut @ shut, 1e-12) * model["blink"][deepest, 0]


def _read_shape_keys(cache: GazeCache, character: Character, model: Channels) -> Channels:
    """The channels that the shape keys play. Where those could be the model's, they are."""
    frame_range, found, channels = cache.description.frame_range, {}, {}
    still = {role: np.zeros_like(values) for role, values in model.items()}
    for key in character.shape_keys:
        if (values := shape_key_drivers.read(key, frame_range)) is not None:
            own = shape_key_drivers.values(key, still, frame_range)
            ours = np.divide(values - own, 1 - own, out=np.zeros(len(own)), where=own != 1)
            ours *= key.angle / shape_key_drivers.FULL_LOOK if key.is_look else 1 / key.amount
            if key.is_look:
                found[key.motion] = np.maximum(found.get(key.motion, 0), ours)
            elif key.motion == "BROW":
                channels["brows"] = ours[:, None]
            else:
                channels.setdefault(role := key.motion.lower(), still[role].copy())
                channels[role][:, key.sides] = ours[:, None]
    if found:
        ways = (np.outer(ours, WAYS[way]) for way, ours in found.items())
        channels["look"] = sum(ways, still["look"]) * shape_key_drivers.FULL_LOOK
    # Shape keys stop at 1, and may turn the eyes only some ways.
    for role, *companions in (("blink", "shut"), ("look", "near", "taken")):
        if role in channels:
            read = {role: channels[role]} | {each: still[each] for each in companions}
            is_same = _looks_the_same(cache, character, model, read)
            channels |= {name: model[name] for name in read} if is_same else read
    return channels


def _looks_the_same(
    cache: GazeCache, character: Character, model: Channels, read: Channels
) -> bool:
    def shown_by(channels: Channels) -> list[Floats]:
        frame_range = cache.description.frame_range
        return [
            shape_key_drivers.values(key, channels, frame_range) for key in character.shape_keys
        ]

    return np.allclose(shown_by(model), shown_by(model | read), atol=SAME_POSE)


def _gaze_points(cache: GazeCache, row: int, channels: Channels, model_points: Floats) -> Floats:
    """Where the channels have the character look, as far away as the model's points are."""
    frames, scene = slice(0, len(model_points)), cache.arrays.all_frames
    with on_a_copy(cache, frames, row, channels) as measure:
        skeleton = measure(channels)
    look = geo.direction_of(channels.get("look", np.zeros((1, 2))))
    sights = [eye.sight for eye in skeleton.eyes] or [geo.quat_rotate(skeleton.face, look)]
    eyes, forward = (
        scene.eyes[frames, row],
        geo.apply_matrix(scene.trunk[frames, row], np.mean(sights, axis=0)),
    )
    return eyes + unit(forward) * length(model_points - eyes)[:, None]
