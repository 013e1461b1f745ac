"""Keeping the gaze out of a cone around the camera, so that nobody looks into the lens."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import TINY, Bools, Floats, length, unit
from .geometry import angles_of, separation, transform
from .inputs import SceneFrames
from .settings import Settings

# The camera is avoided at these seconds ahead too, so that the gaze has left before a cut comes.
LEADS = (0.0, 0.4, 0.8, 1.2)
MARGIN = np.radians(4)  # The cone is this much wider, to leave room for darts and drift.
TARGET_MARGIN = np.radians(2)  # A look at a target in the cone has less, so that it misses little.
UNDER = np.radians((0, -1))  # A face that crosses behind the camera is followed under the lens.
# The directions that an idle gaze may escape to, as yaw and pitch from the camera in cone radii.
ESCAPES = 1.25 * np.array([(1, 0), (-1, 0), (0.7, -0.7), (-0.7, -0.7), (0, -1), (2, 0), (-2, 0)])
INSIDE_COST = 100  # In choosing an escape, a radian inside the cone costs this many of turning.
OFF_CENTRE_COST = 0.5  # A radian from straight ahead costs this, to stay within the neck's reach.


@dataclass(frozen=True)
class CameraZone:
    """The cones that the characters keep out of, at K moments."""

    directions: Floats  # (K, C, leads, 3), in trunk space.
    angles: Floats  # (K, C, leads, 2)
    radius: Floats  # (K, C): zero for those who do not mind the camera.

    @classmethod
    def of(cls, scene: SceneFrames, times: Floats, settings: Settings) -> Self | None:
        if scene.camera is None or not settings.avoid_camera.any():
            return None
        frames = scene.frames_at(times[:, None] + np.array(LEADS))
        seen = transform(scene.to_trunk[frames], scene.camera[frames][:, :, None]).swapaxes(1, 2)
        radius = np.where(settings.avoid_camera, settings.camera_angle + MARGIN, 0)
        return cls(unit(seen), angles_of(seen), np.broadcast_to(radius, seen.shape[:2]))

    def covers(self, offsets: Floats) -> Bools:
        """(K, C, T): which targets, given from the eyes, are too nearly in line with the camera."""
        nearest = (unit(offsets) @ self.directions.swapaxes(-1, -2)).max(axis=-1)
        return (nearest > np.cos(self.radius)[..., None]) & (self.radius > 0)[..., None]

    def catches(self, index: int | slice, gaze: Floats) -> Bools:
        """Whether each gaze is in the zone, at one moment or at a slice of them."""
        return separation(gaze[..., None, :], self.angles[index]).min(axis=-1) < self.radius[index]

    def escape(self, index: int, gaze: Floats) -> Floats:
        """(C, 2): `gaze` if that is clear, or else the clear place nearest to it."""
        angles, radius = self.angles[index], self.radius[index]
        steps = ESCAPES * radius[:, None, None, None]
        around = (angles[:, :, None] + steps).reshape(len(gaze), -1, 2)
        options = np.concatenate([gaze[:, None], around], axis=1)
        clearance = separation(options[:, :, None], angles[:, None]).min(axis=-1)
        inside = np.maximum(radius[:, None] - clearance, 0)
        cost = INSIDE_COST * inside + separation(options, gaze[:, None])
        cost += OFF_CENTRE_COST * np.abs(options).sum(axis=-1)
        return options[np.arange(len(gaze)), np.where(inside[:, 0] > 0, cost.argmin(axis=1), 0)]


def push_out(gaze: Floats, camera: Floats, radius: Floats) -> Floats:
    """(..., 2): the gaze, moved out to `radius` from the camera on the side where it is."""
    level = np.stack([np.cos(camera[..., 1]), np.ones(camera.shape[:-1])], axis=-1)
    gap = (gaze - camera) * level
    depth = np.maximum(radius - length(gap), 0)[..., None]
    way = unit(gap + UNDER * depth / (radius[..., None] + TINY))
    return np.where(depth > 0, camera + way * radius[..., None] / level, gaze)


def dodge(gaze: Floats, camera: Floats, radius: Floats) -> Floats:
    """(F, 2): the gaze, moved below or above the camera where the eyes pause in passing it."""
    gap = gaze - camera
    needed = np.sqrt(np.maximum(radius**2 - gap[:, 0] ** 2, 0))
    side = np.where(gap[:, 1] > radius / 2, 1, -1)
    pitch = np.where(np.abs(gap[:, 1]) < needed, camera[:, 1] + side * needed, gaze[:, 1])
    return np.stack([gaze[:, 0], pitch], axis=1)
