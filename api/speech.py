"""Keying when a character speaks, and what it stresses."""

from collections.abc import Iterable
from numbers import Real
from pathlib import Path

import numpy as np
from bpy.types import Object, Scene

from .. import compat
from ..errors import AttentionError
from ..scene.bake import filling
from ..scene.keys import curves, setting_keys
from ..scene.live import scheduler
from ..scene.properties import settings
from ..scene.read import speech
from ..scene.read.frame_range import FrameRange
from . import checks

PATH, STRESS = "attention.speaking", "attention.stress"


def set_speech(armature: Object, spans: Iterable[tuple[float, float]]) -> None:
    """Replace the keys on `speaking`: on from each span's first frame to its last.

    Any accents from a sound are cleared, so they fall in a rhythm of their own.
    """
    rig = checks.character(armature)
    if not isinstance(spans, Iterable):
        raise AttentionError(f"{spans!r} is not a list of spans. Give [(first frame, last frame)].")
    _set(rig, list(spans), [])


def _set(rig: Object, spans: list[speech.Span], accents: list[tuple[float, float]]) -> None:
    for span in spans:
        is_pair = np.array(span, object).shape == (2,) and all(isinstance(e, Real) for e in span)
        if not (is_pair and -checks.LAST_FRAME < span[0] <= span[1] < checks.LAST_FRAME):
            raise AttentionError(
                f"{span!r} is not a span of speech. Give (first frame, last frame)."
            )
    merged: list[list[int]] = []
    for first, last in sorted((round(first), round(last)) for first, last in spans):
        if merged and first <= merged[-1][1] + 2:
            merged[-1][1] = max(merged[-1][1], last)
        else:
            merged.append([first, last])

    edges = {frame: 0.0 for a, b in merged for frame in (a - 1, b + 1)}
    _key(rig, PATH, edges | {frame: 1.0 for span in merged for frame in span})
    if accents or any(curve.data_path == STRESS for curve in compat.played_curves(rig)):
        edges = {round(frame) + side: 0.0 for frame, _ in accents for side in (-1, 1)}
        _key(rig, STRESS, edges | {round(frame): strength for frame, strength in accents})
    scheduler.changed()


def _key(rig: Object, path: str, keys: dict[int, float]) -> None:
    setting_keys.own_action(rig)
    setattr(settings.character(rig), path.removeprefix("attention."), 0)
    rig.keyframe_insert(path)
    filling.fill(checks.scene_of(rig), rig)  # Now, or the old speech would be filled in later.
    animation = rig.animation_data
    curve = compat.curve_list(animation.action, compat.slot_of(animation)).find(path)
    curve.keyframe_points.clear()
    frames, values = np.array(sorted(keys.items()) or [(0, 0)], float).T
    curves.append(curve, frames * FrameRange.of(checks.scene_of(rig)).stretch, values)
    animation.action.update_tag()


def speech_from_sound(
    armature: Object,
    path: str | Path | None = None,
    *,
    strip: str = "",
    start: int | None = None,
    strip_scene: Scene | None = None,
) -> None:
    """Key `speaking` and `stress` from a sound file that begins on `start`, or from a strip.

    The strip may be in any scene. `strip_scene` says which, if several have one of that name.
    """
    scene = checks.scene_of(checks.character(armature))
    if path is None:
        if not isinstance(strip_scene, Scene | None):
            raise AttentionError(f"{strip_scene!r} is not a scene. Give one of bpy.data.scenes.")
        found = speech.strip_speech(scene, strip, strip_scene)
    else:
        offset = scene.frame_start if start is None else checks.frame("start", start)
        found = speech.file_speech(path, FrameRange.of(scene).fps).moved(offset)
    _set(checks.character(armature), found.spans, found.accents)
