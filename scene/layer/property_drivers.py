"""The live blink on a custom property: a driver whose keys hold it joined with the user's own."""

from typing import cast

import numpy as np
from bpy.types import FCurve, Object

from ... import compat
from ...engine.arrays import Floats
from ...engine.motion.skeleton import Channels
from ..keys import curves
from ..keys.actions import Played
from ..properties.bake import records
from ..read.face.shape_keys import expression, resting_value
from ..rig.lid_model import Slider
from ..rig.links import assign


def _own(rig: Object, slider: Slider, frames: Floats) -> Floats:
    driver, played = compat.find_driver(rig, slider.path), Played.by(rig.animation_data)
    resting = resting_value(driver) if driver else rig.path_resolve(slider.path)
    for record in records(rig)[:1]:
        played, resting = (
            Played.source_of(record),
            record.before["resting"].get(slider.path, resting),
        )
    curve = played.curves.get((slider.path, 0))
    is_keyed = curve and curves.plays(curve)
    return curves.evaluate(curve, frames) if curve and is_keyed else np.full(len(frames), resting)


def gaze(rig: Object, slider: Slider, channels: Channels, frames: Floats) -> Floats:
    """(F, 1): what is added to the user's value. A blink closes only what that leaves open."""
    span = slider.shut - slider.open
    left = ((slider.shut - _own(rig, slider, frames)) / span).clip(min=0)
    return (channels["blink"][:, slider.sides].min(axis=1).clip(0, 1) * left * span)[:, None]


def write(rig: Object, sliders: tuple[Slider, ...], channels: Channels, frames: Floats) -> None:
    remove(rig, {each.path for each in sliders})
    for slider in sliders:
        if not (curve := compat.find_driver(rig, slider.path)):
            resting = rig.path_resolve(slider.path)
            curve = cast(FCurve, rig.driver_add(slider.path))
            curve.driver.expression, curve.extrapolation = expression(resting), "CONSTANT"
        if resting_value(curve) is None:
            continue  # The user has given it a driver since.
        values = _own(rig, slider, frames) + gaze(rig, slider, channels, frames)[:, 0]
        changes = np.diff(values) != 0
        keys = np.c_[frames, values][np.r_[True, changes] | np.r_[changes, True]]
        if not np.array_equal(curves.get(curve), keys.astype(np.float32)):
            _set_keys(curve, keys)
            rig.update_tag()


def _set_keys(curve: FCurve, keys: Floats) -> None:
    """One by one, since `foreach_set` silently does nothing on a library override's driver."""
    curves.clear_modifiers(curve)
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(keys))
    for point, key in zip(curve.keyframe_points, keys.tolist(), strict=True):
        point.co, point.interpolation = key, "LINEAR"
    curve.update()


def ours(rig: Object) -> dict[str, float]:
    """By the path of each property that is driven, the value that it had."""
    custom = (each for each in compat.drivers(rig) if each.data_path.endswith('"]'))
    return {e.data_path: value for e in custom if (value := resting_value(e)) is not None}


def remove(rig: Object, keep: set[str] | None = None) -> None:
    for path, resting in ours(rig).items():
        if path not in (keep or ()):
            rig.driver_remove(path)
            assign(rig, path, resting)


def rest_for_saving(rig: Object) -> None:
    """Blender may save an override's driven value, as if the user's, and leave out the driver."""
    if rig.override_library:
        for path, resting in ours(rig).items():
            assign(rig, path, resting)
        rig.update_tag()
