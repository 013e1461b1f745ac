"""What a setting plays, through the NLA and all, as the keys of a single curve."""

import numpy as np
from bpy.types import ID, AnimData, FCurve, Object, Scene

from ... import compat
from ...engine.arrays import Floats
from ..read.frame_range import FrameRange
from ..read.sampling.dependencies import DependencyIndex
from ..read.sampling.temp_scene import SamplingSetup, temp_scene
from . import curves

_FURTHEST = 20_000  # Frames outside the take's range. A strip can be a million frames long.
_ROUNDING = 1e-6  # A share of the largest value.


def is_plain(curve: FCurve) -> bool:
    """Whether its keys alone give its values."""
    is_altered = curves.is_muted(curve) or curve.modifiers or curve.sampled_points
    return not is_altered and curve.extrapolation == "CONSTANT"


def is_isolated(animation: AnimData) -> bool:
    """Whether tweak mode or a solo track silences a part of the animation."""
    return animation.use_tweak_mode or any(track.is_solo for track in animation.nla_tracks)


def curves_of(armature: Object, path: str) -> list[FCurve]:
    """Every curve of the setting that has values, muted and silenced ones too."""
    played = [(each.action, compat.slot_of(each)) for each in compat.players(armature)]
    found = [curve for each in played for curve in compat.curves(*each)]
    found += [*compat.drivers(armature), *compat.curves_behind_tweak(armature)]
    return [curve for curve in found if curve.data_path == path and not curve.is_empty]


def as_keys(scene: Scene, armature: Object, paths: list[str]) -> dict[str, curves.Keys]:
    """Paths that are not animated are left out."""
    sources = {path: found for path in paths if (found := curves_of(armature, path))}
    if not sources:
        return {}
    take = FrameRange.of(scene)
    times = [end for found in sources.values() for curve in found for end in curve.range()]
    times += [end for e in compat.strips(armature) for end in (e.frame_start, e.frame_end)]
    first = max(min(take.start, min(times) // take.stretch), take.start - _FURTHEST)
    last = min(max(take.end, max(times) // take.stretch), take.end + _FURTHEST)
    frames = np.arange(first - 1, last + 3)
    values = _sample(scene, armature, list(sources), frames, whole=False)
    if armature.animation_data and is_isolated(armature.animation_data):
        # Keys that are silenced only for now would be hidden for good if they were left out.
        whole = _sample(scene, armature, list(sources), frames, whole=True)
        values = np.where(np.ptp(values, axis=0) > 0, values, whole)
    return {
        path: _keys(frames * take.stretch, column, sources[path])
        for path, column in zip(sources, values.T, strict=True)
    }


def _sample(
    scene: Scene, armature: Object, paths: list[str], frames: Floats, whole: bool
) -> Floats:
    """Return (frames, paths). With `whole`, tweak mode and solo are off."""
    setup = SamplingSetup(scene, DependencyIndex(), (), {armature: _end_isolation} if whole else {})
    values = []
    with temp_scene(setup) as temp:
        sampled = [temp.request_value(armature, path) for path in paths][-1]
        for frame in frames.tolist():
            temp.go_to(frame)
            values.append(list(map(temp.evaluated(sampled).path_resolve, paths)))
    return np.array(values)


def _end_isolation(copy: Object) -> list[ID]:
    copy.animation_data.use_tweak_mode = False
    for track in copy.animation_data.nla_tracks:
        if track.is_solo:
            track.is_solo = False
    return []


def _keys(times: Floats, values: Floats, sources: list[FCurve]) -> curves.Keys:
    """Return the keys of a curve that gives just these values, or else keys at their corners."""
    rounding = _ROUNDING * np.abs(values).max()
    for curve in filter(is_plain, sources):
        if np.abs(curves.evaluate(curve, times) - values).max() <= rounding:
            return curves.read(curve)
    is_key = np.abs(np.diff(values, 2, prepend=values[0], append=values[-1])) > rounding
    is_key[0] |= not is_key.any()
    is_key |= np.abs(np.interp(times, times[is_key], values[is_key]) - values) > 2 * rounding
    return curves.joined(times[is_key], values[is_key], np.full(is_key.sum(), curves.LINEAR))
