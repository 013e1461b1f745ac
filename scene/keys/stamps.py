"""Stamping each key with the frame that it was written for, to tell later if it has been moved.

The stamp is in the fields of elastic easing, which Blender keeps with a key through any transform,
copy or change of value.
"""

import numpy as np
from bpy.types import FCurve

from ...engine.arrays import Floats
from . import curves

STAMPED = 2.0**-10  # The `amplitude` of a key whose `period` is a stamp.


def stamp(curve: FCurve, frames: Floats | None = None) -> None:
    """By default each key gets its own frame. NaN, or elastic easing, leaves a key as it is."""
    frames = curves.get(curve)[:, 0] if frames is None else frames
    is_free = np.isfinite(frames) & (curves.get(curve, "interpolation")[:, 0] != curves.ELASTIC)
    for name, values in (("period", frames), ("amplitude", STAMPED)):
        values = np.where(is_free, values, 0 if is_free.all() else curves.get(curve, name)[:, 0])
        curve.keyframe_points.foreach_set(name, values.astype(np.float32))


def stamps_of(curve: FCurve) -> Floats:
    """The frame that each key was written for, or NaN for a key that the user has added."""
    is_stamped = curves.get(curve, "amplitude")[:, 0] == STAMPED
    return np.where(is_stamped, curves.get(curve, "period")[:, 0], np.nan).astype(float)
