"""The boxes of instances and of meshes on each frame, and when a thing is too small to count."""

import numpy as np

from ....engine.arrays import Bools, Floats
from ....engine.geometry import transform
from ..sampling.probes import BoundsProbe
from ..sampling.samples import SampleCache
from .survey import Track, held, largest_scale

# A thing is gone when it is under both. Scale alone is not enough: imports often have 0.01.
LEAST_SCALE = 0.011
LEAST_SIZE = 0.005  # Metres.


def of_track(track: Track, samples: SampleCache, at: slice) -> tuple[Floats, ...]:
    """Its boxes, points, colors and scales."""
    if not track.is_local:
        return track.boxes[at], track.points[at], track.colors[at], track.scales[at]
    world = samples.rows(track.place, at).reshape(-1, 4, 4)
    boxes = world[:, :3, :3] @ track.boxes
    boxes[..., 3] += world[:, :3, 3]
    return boxes, transform(world, track.points), track.colors, largest_scale(world) * track.scales


def bounds(probe: BoundsProbe, samples: SampleCache, at: slice) -> Floats:
    """A mesh that is taken away stays where it was, or the gaze would dart to its origin."""
    rows = samples.rows(probe, at)
    if probe.varies and not rows.any(axis=1).all():
        rows = samples.rows(probe, slice(at.stop))
        is_there = rows.any(axis=1)
        is_there[0] = True
        return rows[held(is_there)][at]
    return rows


def is_scaled_away(scales: Floats, boxes: Floats, units_per_metre: Floats) -> Bools:
    if scales.min() > LEAST_SCALE:
        return np.zeros(1, bool)
    is_tiny = 2 * largest_scale(boxes) < LEAST_SIZE * units_per_metre.max(axis=1)
    return (scales == 0) | ((scales <= LEAST_SCALE) & is_tiny)
