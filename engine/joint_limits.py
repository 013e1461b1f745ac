"""How far the head and chest can turn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import Floats, Ints, clamp, ease
from .settings import Settings

CHEST_FROM, CHEST_MOST = np.radians(12), np.radians(36)  # The chest has joined in, and stops, here.
CHEST_SHARE = 0.4  # At a setting of 1, the chest takes this share of the yaw.
CHEST_MOST_ASKED = np.radians(45)  # The chest's limit for a cue, a sound or a style's share.
# Goals are angles from where the eyes are before the head turns. They get this much room past the
# limits, which are applied in full once it is known where the turn puts the eyes.
PARALLAX = np.radians(3)
BEHIND = np.radians(120)  # A target further round than this is looked at over a shoulder.
CROSSED_BEHIND = np.radians(160)  # The head changes shoulders when it is this far round.
OVERHEAD = np.radians(30)  # Yaw fades out within this angle of straight up or down.
PAST_POSE = np.radians(25)  # The head may go this far past the animator's pose, or half its limit.
EYE_RANGE = np.array([1.0, 0.75])  # The shares of the eye limit that hold for yaw and for pitch.


@dataclass(frozen=True)
class Limits:
    """The least and most yaw and pitch of the head on the chest: shape (F, C, 2)."""

    low: Floats
    high: Floats

    @classmethod
    def of(cls, settings: Settings, pose: Floats, kept: Floats | float = 0.0) -> Self:
        """The limits widen to take in the animator's `pose`, and the part `kept` by Keep Pose."""
        yaw, down, up = settings.yaw_limit, settings.pitch_down_limit, settings.pitch_up_limit
        low, high = (np.stack(np.broadcast_arrays(yaw, pitch), axis=-1) for pitch in (down, up))
        return cls(
            np.minimum(-low + np.minimum(kept, 0), pose - np.minimum(PAST_POSE, low / 2)),
            np.maximum(high + np.maximum(kept, 0), pose + np.minimum(PAST_POSE, high / 2)),
        )

    def apply(self, angles: Floats, chest: Floats, room: float = 0.0) -> Floats:
        held = clamp(angles, self.low, self.high)
        low, high = self.low[..., 0] - room, self.high[..., 0] + room
        held[..., 0] = clamp(angles[..., 0], chest + low, chest + high)
        return held


def over_shoulder(angles: Floats, side: Ints | int) -> Floats:
    """Count a yaw that is behind the character round the given side, even past 180 degrees."""
    angles = angles.copy()
    angles[..., 0] += 2 * np.pi * side * (angles[..., 0] * side < -BEHIND)
    return angles


def chest_yaw(yaw: Floats, amount: Floats) -> Floats:
    share = np.minimum(CHEST_SHARE * np.abs(yaw) * ease(np.abs(yaw) / CHEST_FROM), CHEST_MOST)
    return np.copysign(share * np.minimum(amount, 1), yaw)


def steady_overhead(angles: Floats) -> Floats:
    """Fade out the yaw near straight up or down, where the slightest motion swings it round."""
    angles = angles.copy()
    angles[..., 0] *= ease((np.pi / 2 - np.abs(angles[..., 1])) / OVERHEAD)
    return angles
