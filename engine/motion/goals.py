"""Where a turn has the eyes and the head point, once it is over."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import joint_limits, noise
from ..arrays import Bools, Floats, Ints, clamp, length, mix
from ..body_motion import BodyMotion
from ..camera_avoidance import TARGET_MARGIN, push_out
from ..geometry import angles_of, transform
from ..inputs import NOTHING, SceneFrames
from ..joint_limits import CHEST_MOST_ASKED, PARALLAX, Limits
from ..settings import MotionSettings
from .turns import Turns
from .ways_of_turning import WayOfTurning, in_use

NEAREST = 0.1  # Metres.
NECK_USED = 0.9  # Past this share of the neck's limit, the spine does all that it can.
DOWN_TO_EYES, UP_TO_EYES = 0.36, 0.25  # The shares of a look down, and up, that are the eyes'.
LAZIEST = 0.4  # At a Variation of 1, a character leaves them up to this share of a turn aside.
LEVEL, STEEP_TO_EYES = np.radians(20), 1.8  # For a cue: the pitch to start from, and a factor.
MOST_TO_EYES = np.array([0.42, 0.46])  # As shares of the eye limit.


def has_place(turns: Turns) -> Bools:
    """Whether they look at a target or a point, and not just in a direction."""
    return (turns["target"] != NOTHING) | ~np.isnan(turns["point"][..., 0])


def _left_to_eyes(angles: Floats, is_cued: Bools, settings: MotionSettings) -> Floats:
    """The part of a look's yaw and pitch, from straight ahead, that the head does not turn."""
    shares = np.empty(angles.shape)
    shares[..., 0] = LAZIEST * settings.variation * noise.draw(settings.seed, "lazy head")
    shares[..., 1] = np.where(angles[..., 1] < 0, DOWN_TO_EYES, UP_TO_EYES)
    # A cue is faced squarely, unless it is well above or below.
    steep = np.maximum(1 - LEVEL / (np.abs(angles[..., 1]) + 1e-9), 0)
    shares *= np.where(is_cued[..., None], (STEEP_TO_EYES * steep)[..., None] * (0, 1), 1)
    most: Floats = MOST_TO_EYES * settings.eye_limit[..., None]
    return clamp(angles * shares, -most, most) * settings.use_human_turns[..., None]


@dataclass(frozen=True)
class Goals:
    """The methods take turns of shape (N, C), and N frames counted from the scene's first."""

    scene: SceneFrames
    body: BodyMotion
    settings: MotionSettings

    @cached_property
    def ways(self) -> list[tuple[WayOfTurning, Bools]]:
        return in_use(self.settings)

    def places(self, turns: Turns, frames: Ints, points: Floats | None = None) -> Floats:
        """(N, C, 3): the targets' places in the world, from `points` or else the scene's."""
        fixed = self.scene.from_world(turns["point"], frames, turns["rides"])
        frames = np.maximum(frames[:, None], turns["target_jump"] - self.scene.first)
        points = self.scene.points if points is None else points
        found = points[np.minimum(frames, len(points) - 1), turns["target"]]
        return np.where(np.isnan(turns["point"]), found, fixed)

    def gaze(
        self, turns: Turns, frames: Ints, places: Floats | None = None, sides: Ints | int = 0
    ) -> Floats:
        """(N, C, 3): yaw, pitch, and one over the distance."""
        places = self.places(turns, frames) if places is None else places
        offset, placed = transform(self.scene.to_trunk[frames], places), has_place(turns)
        ahead = np.where(
            turns["on_path"][..., None], self.body.path[frames], self.body.ahead[frames]
        )
        angles = np.where(placed[..., None], angles_of(offset), ahead + turns["aim"])
        angles = joint_limits.over_shoulder(angles, sides) + turns["offset"]
        if self.scene.camera is not None and turns["avoids_camera"].any():
            settings, camera = self.settings.at(frames), self.scene.camera[frames, None]
            avoids = settings.avoid_camera & turns["avoids_camera"]
            to_camera = angles_of(transform(self.scene.to_trunk[frames], camera))
            angles = push_out(angles, to_camera, (settings.camera_angle + TARGET_MARGIN) * avoids)
        distance = np.where(placed, np.maximum(length(offset), NEAREST), turns["depth"])
        return np.concatenate([angles, 1 / distance[..., None]], axis=-1)

    def head(self, turns: Turns, frames: Ints, gaze: Floats) -> Floats:
        """(N, C, 3): the head's yaw and pitch, and the chest's yaw."""
        settings, body = self.settings.at(frames), self.body
        share, keep = turns["head_share"], settings.keep_pose[..., None]
        is_automatic = np.isnan(share) & turns["with_eyes"]
        # A pose that Keep Pose adds uses up the eyes' range, so less of the turn is left to them.
        aside = gaze[..., :2] - body.ahead[frames]
        to_eyes = turns["eye_offset"] - _left_to_eyes(aside, turns["is_cued"], settings)
        to_eyes *= 1 - keep
        for way, _ in self.ways:
            to_eyes *= np.where(way.applies(settings), way.eye_share(settings), 1)[..., None]
        wish = gaze[..., :2] + np.where(is_automatic[..., None], to_eyes, 0)
        wish = joint_limits.steady_overhead(wish)
        limits = Limits.of(settings, body.pose[frames])
        chest = self._chest(turns, wish[..., 0], settings)
        angles = limits.apply(wish, chest, PARALLAX)
        chest = self._chest(turns, angles[..., 0], settings)
        # A look in a direction starts from straight ahead, which has the pose in it already.
        angles += np.where(has_place(turns)[..., None], keep * body.pose[frames], 0)

        share, before = np.nan_to_num(share, nan=1.0), turns["head_before"]
        angles = mix(body.ahead[frames] + before[..., :2], angles, share[..., None])
        chest = np.where(np.isnan(turns["chest_share"]), mix(before[..., 2], chest, share), chest)
        goal = np.concatenate([angles, chest[..., None]], axis=-1)
        animated = np.concatenate([body.face[frames], np.zeros_like(chest)[..., None]], axis=-1)
        return np.where(turns["with_head"][..., None], goal, animated)

    @staticmethod
    def _chest(turns: Turns, yaw: Floats, settings: MotionSettings) -> Floats:
        asked = turns["chest_share"] * clamp(yaw, -CHEST_MOST_ASKED, CHEST_MOST_ASKED)
        own = joint_limits.chest_yaw(yaw, settings.chest_amount)
        beyond = clamp(np.abs(yaw) - NECK_USED * settings.yaw_limit, 0, CHEST_MOST_ASKED)
        beyond *= turns["is_urgent"] * np.minimum(2 * settings.chest_amount, 1)
        own = np.copysign(np.maximum(np.abs(own), beyond), yaw)
        return np.where(settings.has_chest, np.where(np.isnan(asked), own, asked), 0)
