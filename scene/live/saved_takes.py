"""Opening a file never changes its take, even if the model has been retuned since it was saved.

A file has the whole take in its gaze layers. Saving adds `saved_inputs`, JSON with the looks and a
fingerprint of the scene. On opening, if the scene is still that one and the model now gives another
result, the layer is copied to `saved_take`. That plays for as long as the result stays the same.
"""

import json
import math
from typing import Any

import bpy
import numpy as np

from ...engine import geometry as geo
from ...engine.arrays import Floats, length, unit
from ...engine.motion.skeleton import Channels
from ..layer import gaze_layer, shape_key_drivers
from ..properties import lock, settings
from ..read.characters import Character, Output
from . import shown
from .cache import GazeCache
from .measuring import on_a_copy
from .results import Results
from .solve import Work, solve

SAME_POSE = math.radians(0.01)
SAME_SCENE = 1e-4  # In metres, on the scale of the scene's largest character.

_opened: set[int] = set()  # The session_uid of each character that came with the file.


def note_opened() -> None:
    _opened.clear()
    _opened.update(obj.session_uid for obj in filter(settings.is_character, bpy.data.objects))


def unchecked_rows(cache: GazeCache) -> list[int]:
    return [
        row
        for uid, row in cache.rows.items()
        if uid in _opened and settings.character(cache.description.characters[row].obj).saved_inputs
    ]


def check_opened(cache: GazeCache, time_budget: float) -> Work:
    """Do this before any layer is written."""
    if not (rows := unchecked_rows(cache)):
        return
    description = cache.description
    everyone = {row: description.characters[row] for row in rows}
    layered = [
        row for row, each in everyone.items() if gaze_layer.intact(each, description.frame_range)
    ]
    if layered:
        yield from solve(cache, None, time_budget)
    now = _fingerprint(cache) if layered and not cache.is_edited else None
    for row, each in everyone.items():
        stored = settings.character(each.obj)
        saved = json.loads(stored.saved_inputs)
        if now and row in layered and _is_same_scene(saved["scene"], now):
            _keep_if_retuned(cache, row, saved["looks"])
        stored.saved_inputs = ""
    if any(
        settings.character(each.obj).saved_take != each.saved_take for each in everyone.values()
    ):
        cache.apply_edits()


def record(cache: GazeCache) -> None:
    """Just before saving, with the layers complete."""
    results, everyone = Results(cache), list(enumerate(cache.description.characters))
    if not (live := [(row, each) for row, each in everyone if each.output is Output.LAYER]):
        return
    scene = _fingerprint(cache)
    for row, each in live:
        stored = settings.character(each.obj)
        _opened.discard(each.obj.session_uid)
        stored.saved_inputs = json.dumps({"scene": scene, "looks": results.named_looks(row)})
        if stored.saved_take and not shown.saved_take(cache, row):
            stored.saved_take = ""
            lock.store_targets(stored.saved_targets, {})


def _keep_if_retuned(cache: GazeCache, row: int, looks: list[Any]) -> None:
    character, frame_range = cache.description.characters[row], cache.description.frame_range
    model = shown.with_lock(cache, row, shown.model_channels(cache, row))
    saved = gaze_layer.read(character, frame_range)
    saved |= _read_shape_keys(cache, character, model)
    stored = settings.character(character.obj)
    if all(np.abs(values - model[role]).max() < SAME_POSE for role, values in saved.items()):
        stored.saved_take = ""
        return
    gaze = _gaze_points(cache, row, saved, model["gaze"])
    saved |= {"gaze": gaze, "target": gaze, shown.BASELINE: shown.baseline(cache, row)}
    over_lock = shown.lock_digest(cache, row)
    stored.saved_take = lock.dumps(
        lock.Lock(frame_range.start, frame_range.end, saved, looks, over_lock)
    )
    lock.store_targets(stored.saved_targets, lock.named_targets(looks))


def _read_shape_keys(cache: GazeCache, character: Character, model: Channels) -> Channels:
    """What the model has, as far as the shape keys cannot tell that the file has something else."""
    frame_range, found = cache.description.frame_range, {}
    still = {
        role: np.zeros_like(model[role]) for role in ("blink", "shut", "look", "near", "brows")
    }
    for key in character.shape_keys:
        if (values := shape_key_drivers.read(key, frame_range)) is not None:
            own = shape_key_drivers.values(key, still, frame_range)
            ours = np.divide(values - own, 1 - own, out=np.zeros(len(own)), where=own != 1)
            ours *= key.angle / shape_key_drivers.FULL_LOOK if key.is_look else 1 / key.amount
            found[key.motion] = np.maximum(found.get(key.motion, 0), ours)
    channels = {"blink": found.pop("BLINK")[:, None]} if "BLINK" in found else {}
    if "BROW" in found:
        channels["brows"] = found.pop("BROW")[:, None]
    if found:
        ways = (np.outer(ours, shape_key_drivers.LOOKS[way]) for way, ours in found.items())
        channels["look"] = sum(ways, still["look"]) * shape_key_drivers.FULL_LOOK
    # Shape keys stop at 1, and may turn the eyes only some ways.
    for role, companion in (("blink", "shut"), ("look", "near")):
        if role in channels:
            read = {role: channels[role], companion: still[companion]}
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


def _fingerprint(cache: GazeCache) -> dict[str, list[float]]:
    """Where everything is, in a few numbers. A linked file may have changed, or another Blender."""
    scene, frames = cache.arrays.all_frames, cache.all_frames.stop
    metre = scene.units_per_metre[:frames].max()
    blockers = [
        cache.samples.rows(each.place, slice(frames)) for each in cache.description.blockers
    ]
    signals = {
        "eyes": scene.eyes[:frames] / metre,
        "faces": geo.apply_matrix(scene.trunk[:frames], scene.face[:frames, ..., 0]) / metre,
        "points": scene.points[:frames] / metre,
        "weights": (scene.importance * scene.present + scene.voices)[:frames, :, None],
        "blockers": sum((each[:, None, 3:12:4] for each in blockers), np.zeros((frames, 1, 3)))
        / metre,
    }
    waves = np.cos(np.outer(np.arange(4), np.arange(frames) ** 0.5)) / frames
    return {name: (waves @ values.sum(axis=1)).ravel().tolist() for name, values in signals.items()}


def _is_same_scene(saved: dict[str, list[float]], now: dict[str, list[float]]) -> bool:
    names = saved.keys() & now.keys()
    return all(np.allclose(saved[name], now[name], rtol=1e-6, atol=SAME_SCENE) for name in names)
