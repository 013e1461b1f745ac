"""What the animator's own motion means for the gaze: straight ahead, the path, the nods."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from . import noise
from .arrays import Bools, Floats, Ints, Rows, ease, length, sample, shifted, smooth, unit
from .cuts import without_cuts
from .geometry import affine_product, angles_of, apply_matrix, matrix_inverse
from .inputs import SceneFrames

STEADY = 0.7  # The body's sway is averaged out over this many seconds each way.
STRIDE = 0.4  # The bobbing of a walk is averaged out over this many seconds each way.
MOST_NOD = np.radians(25)
WALKING_SPEED = 0.3  # Metres a second.
PRESENT_TRAVEL = (-0.3, 0.7)  # The present speed is measured between these seconds from now.
COMING_TRAVEL = (0.35, 0.85)  # The head looks the way that the body goes between these seconds.
PATH_DIP = np.radians(5)
BACKWARD = np.radians(110)  # A walker does not watch a path that is further round than this.
SIDESTEP = np.radians(50)  # Travel this far from the way that the body faces is not walking.
GLANCING = 0.25  # The share of a walk in which the eyes may leave the path.
SETTING_OFF = 0.5  # For the first seconds of a walk, the eyes stay on the path.
SHARP_TURN = np.radians(25)
STRAIN = np.radians(60)  # A walker lets go of what is further from the path than this.


@dataclass(frozen=True)
class BodyMotion:
    """Angles in trunk space, of shape (F, C, 2)."""

    face: Floats  # Where the animator points the head.
    pose: Floats  # `face`, smoothed in trunk space.
    ahead: Floats  # `face`, smoothed in the world, so that it holds still while the trunk sways.
    nods: Floats  # The nods and shakes that the animator has given the head.
    path: Floats  # Where the body is about to go.
    walking: Bools  # (F, C)

    @classmethod
    def of(cls, scene: SceneFrames) -> Self:
        reach, forward = STEADY * scene.fps, scene.face[..., 0]
        trunk = without_cuts(scene.trunk, scene.units_per_metre, scene.fps)
        to_trunk = scene.to_trunk if trunk is scene.trunk else matrix_inverse(trunk)
        in_world = smooth(apply_matrix(trunk, forward), reach)
        face, pose = angles_of(forward), angles_of(smooth(forward, reach))
        ahead = angles_of(apply_matrix(to_trunk, in_world))
        # A nod shows both in the world and on the trunk. A turn of the whole body shows only in the
        # first, and a head that holds still on a swaying trunk only in the second.
        a, b = face - ahead, face - pose
        nods = np.where(a * b > 0, np.sign(a) * np.minimum(np.abs(a), np.abs(b)), 0)
        if scene.to_world is not None and scene.drives.any():
            on_road = affine_product(scene.to_world[:, None], scene.trunk)
            on_road = without_cuts(on_road, scene.units_per_metre, scene.fps)
            trunk = np.where(scene.drives[..., None, None], on_road, trunk)
            to_trunk = matrix_inverse(trunk)
        path = _path(trunk[..., 3], to_trunk, scene.fps)
        return cls(face, pose, ahead, MOST_NOD * np.tanh(nods / MOST_NOD), *path)

    def only(self, rows: Rows) -> Self:
        return type(self)(*(getattr(self, each.name)[:, rows] for each in fields(self)))

    def may_glance(self, scene: SceneFrames, times: Floats, seeds: Ints) -> Bools:
        """(times, C): whether a walker may look away from the path. Sharp turns forbid it."""
        under_way = self.walking[scene.frames_at(times - SETTING_OFF)]
        straight = np.abs(scene.at(self.path, times)[..., 0]) < SHARP_TURN
        return under_way & straight & noise.random_intervals(seeds, "glance", times, GLANCING)


def _path(place: Floats, to_trunk: Floats, fps: float) -> tuple[Floats, Bools]:
    place = smooth(place * np.array([1.0, 1.0, 0.0]), STRIDE * fps)
    frames = np.arange(len(place))

    def velocity(start: float, end: float) -> tuple[Floats, Bools]:
        """The velocity between these seconds from now, and whether it is a walk forward."""
        before, after = (sample(place, frames + time * fps) for time in (start, end))
        then = apply_matrix(shifted(to_trunk, round((start + end) / 2 * fps)), after - before)
        is_forward = np.abs(np.arctan2(then[..., 1], then[..., 0])) < SIDESTEP
        is_forward &= length(then) > WALKING_SPEED * (end - start)
        return apply_matrix(to_trunk, after - before) / (end - start), is_forward

    (now, goes_now), (soon, goes_soon) = velocity(*PRESENT_TRAVEL), velocity(*COMING_TRAVEL)
    # Coming to a halt leaves no direction of travel: fall back on the way that the trunk faces.
    halting = 1 - ease(length(soon) / WALKING_SPEED)[..., None]
    path = angles_of(unit(soon) * (1 - halting) + halting * np.array([1.0, 0.0, 0.0]))
    # The eyes are on the path before the first step.
    travel = np.where((length(now) > length(soon))[..., None], now, soon)
    walking = (goes_now | goes_soon) & (np.abs(angles_of(travel)[..., 0]) < BACKWARD)
    return path - np.array([0.0, PATH_DIP]), walking & (np.abs(path[..., 0]) < BACKWARD)
