"""Keying when a character speaks, and what it stresses."""

from collections.abc import Iterable
from numbers import Integral, Real
from pathlib import Path

import numpy as np
from bpy.types import FCurve, Object, Scene

from ..engine.notes.time_edits import Cut
from ..errors import AttentionError
from ..scene.bake import filling
from ..scene.keys import curves, played_settings, setting_keys, splicing
from ..scene.live import scheduler
from ..scene.read import speech, speech_sources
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
    speech_sources.store(rig, [])
    scheduler.changed()


def speech_from_sound(
    armature: Object,
    path: str | Path | None = None,
    *,
    strip: str = "",
    channel: int | None = None,
    start: int | None = None,
    strip_scene: Scene | None = None,
) -> None:
    """Key `speaking` and `stress` from a sound file that begins on `start`, or from a strip.

    Or from every strip on a `channel`. Only the frames on which the sound plays are replaced. The
    strips may be in any scene: `strip_scene` says which, if several have such strips.
    """
    rig = checks.character(armature)
    scene = checks.scene_of(rig)
    if (path is not None) + bool(strip) + (channel is not None) > 1:
        raise AttentionError("Give only one of a sound file, a strip and a channel.")
    if path is not None:
        offset = scene.frame_start if start is None else checks.frame("start", start)
        _key(rig, speech.file_speech(path, FrameRange.of(scene).fps).moved(offset))
        return
    if not isinstance(strip_scene, Scene | None):
        raise AttentionError(f"{strip_scene!r} is not a scene. Give one of bpy.data.scenes.")
    if not isinstance(channel, Integral | None):
        raise AttentionError(f"channel is {channel!r}. Give the number of a Sequencer channel.")
    which = str(strip) if channel is None else int(channel)
    edit = speech.edit_with(scene, which, strip_scene)
    speech.require_speech(found := speech.strips_speech(scene, edit, which), scene, edit, which)
    _from_strips(rig, {(edit, which): found})


def follow_speech(armature: Object) -> None:
    """Key the speech again from the strips that have been moved, trimmed or added since."""
    rig = checks.character(armature)
    scene = checks.scene_of(rig)
    if moved := [(each.edit_for(scene), each.which) for each in speech_sources.moved(rig, scene)]:
        _from_strips(rig, {each: speech.strips_speech(scene, *each) for each in moved})


def recut(rig: Object, scene: Scene, cut: Cut, pieces: dict[str, str], is_current: bool) -> None:
    """For when its keys have been cut. A sound does not stretch, so time put into one is silent."""
    heard = (span for each in speech_sources.stored(rig) for span in each.heard)
    if cut.frames > 0 and any(start < cut.frame < end for start, end in heard):
        _key(rig, speech.Speech([(cut.frame, cut.frame + cut.frames)], [], []))
    speech_sources.recut(rig, scene, cut, pieces, is_current)


def _from_strips(rig: Object, wanted: dict[tuple[Scene, str | int], speech.Speech]) -> None:
    """The frames on which they played when they were last read are cleared."""
    scene, known = checks.scene_of(rig), speech_sources.stored(rig)
    before = [each for each in known if (each.edit_for(scene), each.which) in wanted]
    now = [speech_sources.of(scene, *each) for each in wanted]
    cleared = speech.Speech([span for each in (*before, *now) for span in each.heard], [], [])
    _key(rig, speech.Speech.joined([cleared, *wanted.values()]))
    speech_sources.store(rig, [*(each for each in known if each not in before), *now])


def _key(rig: Object, found: speech.Speech) -> None:
    scene, wanted = checks.scene_of(rig), _wanted_keys(rig, found.spans, found.accents)
    with setting_keys.editing(scene, rig, list(wanted), filling.fill) as edited:
        for curve, keys in zip(edited, wanted.values(), strict=True):
            for left, right in sorted(set(found.heard)):
                _replace(curve, keys, round(left), round(right), FrameRange.of(scene).stretch)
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
