"""Putting the eyes back on their target, under a head that has been polished in a bake."""

import numpy as np

from ...engine import geometry as geo
from ...engine.arrays import length
from ...engine.motion import aim_correction, eye_offsets
from ...engine.motion.skeleton import Channels
from .cache import GazeCache
from .measuring import on_a_copy


def with_eyes_back(cache: GazeCache, row: int, channels: Channels, polished: Channels) -> Channels:
    """`polished` has the head's channels with their polish. Only the eyes' are changed."""
    frames, scene = slice(0, cache.all_frames.stop), cache.arrays.all_frames
    point = geo.transform(scene.to_trunk[frames, row], channels["gaze"])
    tried = channels | polished
    with on_a_copy(cache, frames, row, channels) as measure:
        before, after = measure(channels), measure(tried)
        sights = [
            e.ball.joint + e.sight * length(point - e.ball.joint)[:, None] for e in before.eyes
        ]
        if sights:
            aim_correction.aim_eyes(tried, after, measure, sights)
    # The origin of trunk space is between the eyes, and goes with the head.
    look, angles = channels["look"], []
    for skeleton in (before, after):
        eyes = geo.transform(skeleton.head.matrix, cache.description.characters[row].eye_point)
        angles.append(eye_offsets.in_face(skeleton, point - eyes))
    look = look + (angles[1] - angles[0]) * np.any(look, axis=1, keepdims=True)
    return (
        channels | {role: tried[role] for role in tried if role.startswith("eye")} | {"look": look}
    )
