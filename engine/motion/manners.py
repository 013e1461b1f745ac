"""What the eyes do within a look: hold, scan, read, search, think, or go about a face.

Each is a series of fixations, as yaw and pitch from the look's own aim. Which one is due depends on
the clock alone, so a note on a look moves none in any other.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import noise
from ..arrays import Floats, Ints, clamp, length, mix, shifted
from ..geometry import angles_of, apply_matrix, transform
from ..inputs import NOTHING
from ..looks import Feature, Manner
from .goals import has_place
from .looks_per_frame import LookFrames

JUMP_TIME = 0.07  # Seconds from one fixation to the next.
DART_AXES = np.array([1.0, 0.6])  # The eyes go less far up and down than sideways.
HOLD = np.radians((0.3, 0.7))  # The smallest and the largest darts. They go with the target's size.
SCAN = np.radians((1.5, 6))  # The same for a scan. One that the character picks is smaller.
ROAMING = np.radians((8, 6.5))  # The yaw and the pitch of a scan with no target.
SEARCH = np.radians((24, 10))
THINK = np.radians((15, 10))  # Aside and up.
GOLDEN = np.array([0.618, 0.382 * 2**0.5])  # Steps of this size seldom come back to the same place.
ROUND_A_FACE = np.array([*(Feature.LEFT_EYE, Feature.RIGHT_EYE) * 2, Feature.MOUTH])
# Where a thing that is no character has each `Feature`: to the viewer's left and up, in its radii.
ON_A_THING = np.array([(0, 0), (-0.35, 0), (0.35, 0), (0, -0.6)])
WORDS, LINES = 6, 8  # The fixations on a line, and the lines before it starts again.
TEXT = 0.75  # The share of a page's width and height that is written on.
PAGE = np.radians((7, 6))  # Half the size of what is read, if there is no target.

PERIODS = {  # The mean seconds of a fixation.
    Manner.HOLD: 0.66,
    Manner.SCAN: 0.55,
    Manner.READ: 0.25,
    Manner.SEARCH: 0.36,
    Manner.THINK: 1.5,
    Manner.FACE: 0.62,
}
HEAD_SHARES = {Manner.SCAN: 0.4, Manner.READ: 0.12, Manner.SEARCH: 0.55, Manner.THINK: 0.3}


def offsets(looks: LookFrames, goal: Floats) -> tuple[Floats, Floats]:
    """Two arrays (F, C, 2): for the eyes, and the part of that which the head goes along with."""
    eyes, head = np.zeros((2, *goal.shape[:2], 2))
    for manner in map(Manner, np.unique(looks.turns["manner"]).tolist()):
        if manner != Manner.NONE:
            is_used = (looks.turns["manner"] == manner) & looks.turns["with_eyes"]
            own = _Fixations(looks, goal, manner).offsets() * is_used[..., None]
            eyes, head = eyes + own, head + own * HEAD_SHARES.get(manner, 0)
    return _jumping(eyes, looks), head


def features(looks: LookFrames, goal: Floats) -> Floats:
    """(F, C, 4): the share of the gaze that is on each `Feature` of the target, if it has them."""
    turns, each = looks.turns, np.eye(len(Feature))
    shares = each[turns["feature"]]
    if (goes_round := (turns["manner"] == Manner.FACE) & turns["with_eyes"]).any():
        own = _Fixations(looks, goal, Manner.FACE)
        shares = mix(shares, each[own.feature], own.amount * goes_round[..., None])
    return _jumping(shares, looks)


def _jumping(values: Floats, looks: LookFrames) -> Floats:
    count = max(round(JUMP_TIME * looks.goals.scene.fps), 1)
    return np.mean([shifted(values, -late) for late in range(count)], axis=0)


@dataclass(frozen=True)
class _Fixations:
    looks: LookFrames
    goal: Floats  # (F, C, 3), as from `Goals.gaze`.
    manner: Manner

    def offsets(self) -> Floats:
        turns, darts = self.looks.turns, self.looks.goals.settings.darts
        is_told, amount = turns["is_told"], self.amount
        match self.manner:
            case Manner.HOLD:
                return self._darts(
                    clamp(self._radius / 2, *HOLD)
                    * np.where(turns["is_cued"], np.minimum(darts, 1), darts)
                )
            case Manner.SCAN:
                told, own = clamp(0.8 * self._radius, *SCAN), np.minimum(self._radius, SCAN[1]) / 2
                roaming = ROAMING * amount * np.minimum(np.where(is_told, 1, darts), 1.5)[..., None]
                around = self._darts(np.where(is_told, told, own * darts))
                is_open = (turns["target"] == NOTHING) & (is_told | ~has_place(turns))
                return np.where(is_open[..., None], self._chance * roaming, around)
            case Manner.READ:
                return self._read() * amount
            case Manner.SEARCH:
                first = noise.draw(turns["seed"], "search")[..., None]
                return (2 * ((first + self._count[..., None] * GOLDEN) % 1) - 1) * SEARCH * amount
            case Manner.THINK:
                side = np.sign(noise.signed(turns["seed"], "think", turns["began"]))
                aside = np.stack([side, np.ones(side.shape)], axis=-1) * THINK * is_told[..., None]
                return aside + self._darts(HOLD[1] * darts * np.ones(side.shape))
            case _:
                on_thing = ON_A_THING[self.feature] * clamp(self._radius, *SCAN)[..., None]
                return on_thing * amount * ~turns["has_face"][..., None]

    @cached_property
    def amount(self) -> Floats:
        """Darts scales what the character does by itself, and not what it has been told to do."""
        darts = self.looks.goals.settings.darts
        return np.where(self.looks.turns["is_told"], 1, np.minimum(darts, 1))[..., None]

    @cached_property
    def feature(self) -> Ints:
        return ROUND_A_FACE[self._count % len(ROUND_A_FACE)]

    @cached_property
    def _count(self) -> Ints:
        """(F, C): the number of the fixation. It starts from 0 if the manner was asked for."""
        looks, period = self.looks, PERIODS[self.manner]
        since = np.maximum(looks.clock - looks.turns["began"], 0) / looks.goals.scene.fps
        count = noise.event_count(looks.seeds, "dart", since, period)
        return count - noise.event_count(looks.seeds, "dart", 0 * since, period)

    @cached_property
    def _chance(self) -> Floats:
        seeds = self.looks.seeds
        return np.stack(
            [noise.signed(seeds, f"dart {e}", self._count) for e in ("across", "up")], -1
        )

    def _darts(self, size: Floats) -> Floats:
        return self._chance * DART_AXES * size[..., None]

    @cached_property
    def _boxes(self) -> Floats:
        return self.looks.goals.scene.boxes[self.looks.frames[:, None], self.looks.turns["target"]]

    @cached_property
    def _radius(self) -> Floats:
        """Roughly the angle from the target's middle to its edge. A point is a small thing."""
        half_side = np.median(length(self._boxes[..., :3].swapaxes(-1, -2)), axis=-1)
        radius = half_side / self.looks.goals.scene.units_per_metre * self.goal[..., 2]
        return np.where(self.looks.turns["target"] == NOTHING, 2 * HOLD[1], radius)

    def _read(self) -> Floats:
        """Along the lines of the page, wherever that has been moved to and however it is turned."""
        turns, scene = self.looks.turns, self.looks.goals.scene
        line, word = np.divmod(self._count, WORDS)
        along = 2 * (word + 0.25 * self._chance[..., 0]) / (WORDS - 1) - 1
        down = 2 * (line % LINES) / (LINES - 1) - 1
        on_page = (
            along[..., None] * turns["page"][..., 0, :] + down[..., None] * turns["page"][..., 1, :]
        )
        middle = self._boxes[..., 3]
        word_place = middle + apply_matrix(self._boxes, TEXT * on_page)
        aim = scene.points[self.looks.frames[:, None], turns["target"]]
        found = angles_of(transform(scene.to_trunk, word_place)) - angles_of(
            transform(scene.to_trunk, aim)
        )
        found = (found + np.pi) % (2 * np.pi) - np.pi
        return np.where(
            turns["page"].any(axis=(-1, -2))[..., None], found, -np.stack([along, down], -1) * PAGE
        )
