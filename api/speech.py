"""Keying when a character speaks, and what it stresses."""

from collections.abc import Iterable
from numbers import Real
from pathlib import Path

import numpy as np
from bpy.types import FCurve, Object, Scene

from ..errors import AttentionError
from ..scene.bake import filling
from ..scene.keys import curves, played_settings, setting_keys, splicing
from ..scene.live import scheduler
from ..scene.read import speech
from ..scene.read.frame_range import FrameRange
from . import checks

Keys = dict[int, float]  # Values by scene frame.


def set_speech(armature: Object, spans: Iterable[tuple[float, float]]) -> None:
    """Replace the keys on `speaking`: on from each span's first frame to its last.

    Any accents from a sound are cleared, so they fall in a rhythm of their own.
    """
    rig = checks.character(armature)
    if not isinstance(spans, Iterable):
        raise AttentionError(f"{spans!r} is not a list of spans. Give [(first frame, last frame)].")
    wanted = _wanted_keys(rig, list(spans), [])
    scene = checks.scene_of(rig)
    with setting_keys.editing(scene, rig, list(wanted), filling.fill) as edited:
        for curve, keys in zip(edited, wanted.values(), strict=True):
            curve.keyframe_points.clear()
            frames, values = np.array(sorted(keys.items()) or [(0, 0)], float).T
            curves.append(curve, frames * FrameRange.of(scene).stretch, values)
    scheduler.changed()


def speech_from_sound(
    armature: Object,
    path: str | Path | None = None,
    *,
    strip: str = "",
    start: int | None = None,
    strip_scene: Scene | None = None,
) -> None:
    """Key `speaking` and `stress` from a sound file that begins on `start`, or from a strip.

    Only the frames on which the sound plays are replaced. The strip may be in any scene.
    `strip_scene` says which, if several have one of that name.
    """
    rig = checks.character(armature)
    scene = checks.scene_of(rig)
    frame_range = FrameRange.of(scene)
    if path is None:
        if not isinstance(strip_scene, Scene | None):
            raise AttentionError(f"{strip_scene!r} is not a scene. Give one of bpy.data.scenes.")
        found = speech.strip_speech(scene, strip, strip_scene)
    else:
        offset = scene.frame_start if start is None else checks.frame("start", start)
        found = speech.file_speech(path, frame_range.fps).moved(offset)
    wanted = _wanted_keys(rig, found.spans, found.accents)
    with setting_keys.editing(scene, rig, list(wanted), filling.fill) as edited:
        for curve, keys in zip(edited, wanted.values(), strict=True):
            for left, right in found.heard:
                _replace(curve, keys, round(left), round(right), frame_range.stretch)
    scheduler.changed()


def _wanted_keys(
    rig: Object, spans: list[speech.Span], accents: list[tuple[float, float]]
) -> dict[str, Keys]:
    """Return the keys of each setting. Stress is left out if it has none and is to get none."""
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

    edges = {frame: 0.0 for first, last in merged for frame in (first - 1, last + 1)}
    wanted = {"speaking": edges | {frame: 1.0 for span in merged for frame in span}}
    if accents or played_settings.curves_of(rig, setting_keys.path_of("stress")):
        edges = {round(frame) + side: 0.0 for frame, _ in accents for side in (-1, 1)}
        wanted["stress"] = edges | {round(frame): strength for frame, strength in accents}
    return wanted


def _replace(curve: FCurve, keys: Keys, left: int, right: int, stretch: float) -> None:
    """Play `keys` from `left` to just before `right`, and leave all other frames as they are."""
    frames, known = np.arange(left - 1, right + 1), np.array(sorted(keys.items()) or [(0, 0)])
    values = np.interp(frames, *known.T)
    values[[0, -1]] = curves.evaluate(curve, frames[[0, -1]] * stretch)
    is_corner = np.concatenate([[True], np.diff(values, 2) != 0, [True]])
    corners = zip(frames[is_corner] * stretch, values[is_corner], strict=True)
    splicing.replace(curve, dict(corners))
