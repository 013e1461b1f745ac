"""The ways in which a head can turn: Classic, Natural, Cartoon and Bird.

A character is either Classic or Natural. Cartoon and Bird are amounts on top of that, so keyed
settings blend between them. To add a way, subclass `WayOfTurning` and list it in `WAYS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import noise, turn_timing
from ..arrays import Bools, Floats, Ints, clamp, ease, length, mix, unit
from ..geometry import orientation, quat_rotate
from ..inputs import SceneFrames
from ..settings import MotionSettings
from .turns import Turns, random_share


@dataclass(frozen=True)
class Pursuit:
    """The targets that the heads follow, on F frames."""

    scene: SceneFrames
    settings: MotionSettings
    frames: Ints
    places_on: Callable[[Ints], Floats]  # (F, C, 3): where the targets are on any F frames.


@dataclass(frozen=True)
class HeadSteps:
    """N jumps of the head's goal, which the head has to turn through."""

    turns: Turns
    settings: MotionSettings
    angles: Floats  # (N, 2): the yaw and pitch to be turned.
    target_velocity: Floats  # (N, 2), in radians a second.
    is_interrupted: Bools  # Another look begins on the very next frame.


class TurnShape(NamedTuple):
    """What a way asks of N turns. Where several ways ask for the same thing, the largest wins."""

    arc: Floats | float = 0.0  # How far the path curves to the side, for the size of the turn.
    closing: Floats | float = 0.0  # The share of the turn that the target itself covers a second.
    anticipation: Floats | float = 0.0  # These two are on the scale of the settings of that name.
    overshoot: Floats | float = 0.0


class WayOfTurning:
    """A way overrides what it changes. Its results are used only where it `applies`."""

    def applies(self, settings: MotionSettings) -> Bools:
        raise NotImplementedError

    def shape(self, steps: HeadSteps) -> TurnShape:
        """The shape of the turns with which looks begin."""
        return TurnShape()

    def progress(self, done: Floats, elapsed: Floats, durations: Floats, sizes: Floats) -> Floats:
        """The share of a turn that is done after `elapsed` seconds, in place of `done`."""
        return done

    def followed_places(self, places: Floats, pursuit: Pursuit) -> Floats:
        """Where the head takes its moving targets to be, in place of `places`."""
        return places

    def eye_share(self, settings: MotionSettings) -> Floats:
        """A factor on the part of a turn that the head leaves to the eyes."""
        return np.ones(1)

    def roll(self, scene: SceneFrames, angles: Floats, kept_roll: Floats, tilt: Floats) -> Floats:
        """(F, C): roll to add, given the share kept of the animator's, and a random tilt."""
        return np.zeros(1)


class Classic(WayOfTurning):
    """A turn eases in and out evenly, and the ears stay level with the trunk."""

    ARC = 0.5

    def applies(self, settings: MotionSettings) -> Bools:
        return ~settings.use_human_turns

    def shape(self, steps: HeadSteps) -> TurnShape:
        return TurnShape(arc=self.ARC * steps.turns["curvature"])

    def progress(self, done: Floats, elapsed: Floats, durations: Floats, sizes: Floats) -> Floats:
        return turn_timing.classic_progress(elapsed, durations)


class Natural(WayOfTurning):
    """A turn starts briskly, dips on its way and settles slowly, as a person's does."""

    ARC, DIP = 0.5, 0.4  # The path curves to a random side by the first, and down by the second.
    OVERSHOOT = 0.3  # The most that an uncued turn has. Half of them have none.
    FASTEST_CLOSING = 2.5  # A larger `TurnShape.closing` would show as a jolt.
    TRAILING = 0.3  # Seconds, at a Variation of 1.
    LEVELLING = 0.6  # The share of a leaning trunk's tilt that the head takes out.
    UPRIGHT = (0.4, 0.7)  # Between these cosines of its lean, a trunk goes from lying to standing.

    def applies(self, settings: MotionSettings) -> Bools:
        return settings.use_human_turns

    def shape(self, steps: HeadSteps) -> TurnShape:
        turns = steps.turns
        # The head meets a target that comes toward it. Matching its speed would swing it away.
        approach = -(steps.target_velocity * steps.angles).sum(axis=-1)
        closing = approach / np.maximum(length(steps.angles), 1e-6) ** 2
        may_meet = ~turns["arrives"] & ~steps.is_interrupted
        overshoot = np.maximum(2 * random_share(turns, "swing") - 1, 0) * ~turns["is_cued"]
        return TurnShape(
            arc=self.ARC * turns["curvature"] - self.DIP * np.sign(steps.angles[:, 0]),
            closing=clamp(closing, 0, self.FASTEST_CLOSING) * may_meet,
            overshoot=self.OVERSHOOT * overshoot,
        )

    def progress(self, done: Floats, elapsed: Floats, durations: Floats, sizes: Floats) -> Floats:
        return turn_timing.human_progress(elapsed, durations, sizes)

    def followed_places(self, places: Floats, pursuit: Pursuit) -> Floats:
        """In a crowd, each head trails a moving thing by its own amount."""
        settings = pursuit.settings
        if not settings.variation.any():
            return places
        late = pursuit.places_on(
            np.maximum(pursuit.frames - round(self.TRAILING * pursuit.scene.fps), 0)
        )
        return mix(
            places, late, (settings.variation * noise.draw(settings.seed, "trailing"))[..., None]
        )

    def roll(self, scene: SceneFrames, angles: Floats, kept_roll: Floats, tilt: Floats) -> Floats:
        """The head tilts with each look, and levels its ears on a trunk that leans."""
        sky = unit(scene.to_trunk[..., 2])
        level = orientation(angles[..., 0], angles[..., 1], np.zeros(angles.shape[:-1]))
        lean = (quat_rotate(level, np.array([0.0, 1.0, 0.0])) * sky).sum(axis=-1)
        # The animator's own roll already makes up for the lean that is felt when facing front.
        lean -= kept_roll * sky[..., 1]
        standing = ease((sky[..., 2] - self.UPRIGHT[0]) / np.ptp(self.UPRIGHT))
        return tilt - self.LEVELLING * lean * standing


class Cartoon(WayOfTurning):
    """The head winds up before a turn, and swings past at its end."""

    def applies(self, settings: MotionSettings) -> Bools:
        return (settings.anticipation != 0) | (settings.overshoot != 0)

    def shape(self, steps: HeadSteps) -> TurnShape:
        settings = steps.settings
        return TurnShape(anticipation=settings.anticipation, overshoot=settings.overshoot)


class Bird(WayOfTurning):
    """The head follows a moving target in jumps, holds still between, and does all the turning."""

    HOLD = 0.4  # Seconds from one jump to the next.

    def applies(self, settings: MotionSettings) -> Bools:
        return settings.holding != 0

    def followed_places(self, places: Floats, pursuit: Pursuit) -> Floats:
        scene, frames = pursuit.scene, pursuit.frames
        count = max(round(self.HOLD * scene.fps), 1)
        middles = frames - (scene.first + frames) % count + count // 2
        held = pursuit.places_on(middles.clip(0, len(frames) - 1))
        return mix(places, held, pursuit.settings.holding[..., None])

    def eye_share(self, settings: MotionSettings) -> Floats:
        return 1 - settings.holding


WAYS: tuple[WayOfTurning, ...] = (Classic(), Natural(), Cartoon(), Bird())


def in_use(settings: MotionSettings) -> list[tuple[WayOfTurning, Bools]]:
    """Each way that any of these characters uses, with where it applies."""
    return [(way, applies) for way in WAYS if (applies := way.applies(settings)).any()]
