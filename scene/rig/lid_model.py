"""What was measured of the lids, and of eyes that shape keys turn. It is saved as JSON.

Lengths are in units of the skeleton's own size, and `resolve_lids` brings them to the armature's.
"""

import json
import math
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from typing import Any, Self, TypeVar

from mathutils import Vector

from .skeleton import Array

SIDES = ("left", "right")
USUAL_TRAVEL = math.radians(60)  # A lid that cannot be measured is taken to turn this far.

# A point of the skin: each bone that moves it, with its weight and the point in that bone's space.
Mark = tuple[tuple[str, float, tuple[float, ...]], ...]
Direction = TypeVar("Direction", Array, Vector)


@dataclass(frozen=True)
class LidControl:
    """A bone to key, and what takes the lid from rest to shut."""

    bone: str
    angle: float = 0.0  # A turn about the eye's centre, if there is no `move`.
    move: tuple[float, ...] = ()  # A rotation vector and a shift, in the bone's own channels.
    scales: bool = False  # The shift is added to its scale instead.


@dataclass(frozen=True)
class Slider:
    """A custom property of the armature or of a bone, which shuts one eye or both."""

    path: str
    open: float
    shut: float
    sides: tuple[int, ...]

    def at(self, share: float) -> Self:
        return replace(self, shut=self.open + share * (self.shut - self.open))


@dataclass(frozen=True)
class Lid:
    """The two lids of one eye."""

    side: int  # 0 for the left.
    bone: str  # The lid bone setting that this was measured for; "" where shape keys blink.
    controls: tuple[LidControl, ...]
    # The next three are in the head's space: the eye's centre, the way that it opens, and up.
    pivot: tuple[float, ...]
    out: tuple[float, ...]
    up: tuple[float, ...]
    upper: Mark  # The middle of each lid's edge.
    lower: Mark
    gap: float  # The angle between the edges at rest.
    follows_eye: bool = False  # The rig moves it with the eye.
    drives_keys: bool = False  # Its controls move shape keys, and leave the marks where they are.

    @property
    def bones(self) -> list[str]:
        """The bones that must be sampled to pose this lid."""
        marked = (bone for bone, _, _ in self.upper + self.lower)
        return [*(each.bone for each in self.controls), *marked]

    @property
    def is_plain(self) -> bool:
        return not any(each.move or self.follows_eye for each in self.controls)


@dataclass(frozen=True)
class KeyTurn:
    """A shape key that turns an eye bone through a driver."""

    key: str
    bone: str
    angle: float  # The eye's turn when the key's value is 1.
    offset: float  # How far that eye is to the left of the point between the eyes.


@dataclass(frozen=True)
class MeasuredFace:
    lids: tuple[Lid, ...] = ()
    turns: tuple[KeyTurn, ...] = ()
    awaits_keys: bool = False  # There were no blink keys, so any that are added later are used.
    sliders: tuple[Slider, ...] = ()
    rejected: tuple[str, ...] = ()  # Shape keys that are named as blinks, and are none.

    def dumps(self) -> str:
        return json.dumps(astuple(self))

    @classmethod
    @lru_cache(maxsize=64)
    def loads(cls, text: str) -> Self:
        if not text:
            return cls()
        lids, turns, awaits_keys, sliders, rejected, *_ = (*frozen(json.loads(text)), (), ())
        lids = (
            Lid(side, bone, tuple(LidControl(*each) for each in controls), *rest)
            for side, bone, controls, *rest in lids
        )
        turns, sliders = (KeyTurn(*e) for e in turns), (Slider(*e) for e in sliders)
        return cls(tuple(lids), tuple(turns), awaits_keys, tuple(sliders), rejected)


def frozen(value: Any) -> Any:
    """A value from JSON, with tuples in place of its lists."""
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def usual_edges(forward: Direction, up: Direction) -> list[Direction]:
    """The directions from the eye's centre to the two lids, where they cannot be measured."""
    ahead, rise = math.cos(USUAL_TRAVEL / 2), math.sin(USUAL_TRAVEL / 2)
    return [forward * ahead + up * rise, forward * ahead - up * rise]
