"""A turn is a look as motion reads it: a record of numbers that holds until the next turn."""

from collections.abc import Sequence
from itertools import groupby
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import noise
from ..arrays import Floats, Ints
from ..inputs import Point
from ..looks import Look, Reason
from ..settings import MotionSettings, Parts

# Attention avoids the camera by what it chooses. Looks for these reasons have no such choice.
UNCHOSEN = {Reason.LISTENING, Reason.SPEAKING, Reason.SOUND, Reason.FOLLOWING, Reason.REACHING}
UNCHOSEN |= {Reason.WITH_HEAD}
Pair = tuple[float, float]
Page = tuple[Point, Point]


class Turn(NamedTuple):
    """Fields without a comment are those of `Look`, `Style` and `Details`. None becomes NaN."""

    frame: int  # The first frame with this goal.
    time: float  # When the gaze sets off.
    target: int
    point: Point
    rides: bool
    aim: Pair
    on_path: bool  # `aim` is measured from the path of a walk.
    is_cued: bool
    avoids_camera: bool  # The gaze is pushed out of the camera's cone, if the character minds it.
    is_leisurely: bool  # The character is looking around, and nothing has caught its eye.
    is_urgent: bool  # The spine turns as far as it can, if the neck cannot reach.
    with_eyes: bool
    with_head: bool  # If not, the head is left as it is animated.
    turn_time: float | None
    head_share: float | None
    chest_share: float | None
    offset: Pair
    tilt: float | None
    lids: float | None
    feature: int
    began: int
    is_told: bool  # The animator has given the manner.
    seed: int
    speed_factor: float
    idle_share: float
    curvature: float
    eye_offset: Pair
    depth: float
    deadline: float | None  # The time by which all earlier turns must be over.
    arrives: bool  # The gaze reaches its target at the deadline, and not sooner.
    # `planning` sets the rest.
    manner: int = 0
    has_face: bool = False  # The target is a character.
    page: Page = ((0, 0, 0), (0, 0, 0))  # See `manner_choice`.
    head_before: Point = (0, 0, 0)  # The head's yaw and pitch from straight ahead, and the chest.
    head_time: float | None = None  # When the head sets off, in a turn that `arrives`.
    head_duration: float | None = None
    head_arrives: bool = False  # The eyes cannot reach, so the head is there at the deadline.
    target_jump: int = 0  # Before this frame, the target counts as being where it is on it.


_FORMATS = {int: "i8", bool: "?", float: "f8", float | None: "f8", Pair: "2f8", Point: "3f8"}
_FORMATS[Page] = "(2,3)i1"
TURN = np.dtype([(name, _FORMATS[kind]) for name, kind in Turn.__annotations__.items()])
Turns = NDArray[np.void]  # An array of TURN: (N,) for a character's list, or (F, C) by frame.


def first_looks(looks: Sequence[Look]) -> list[Look]:
    """The looks that begin with a turn. The others carry on the gaze of the look before."""
    return [next(group) for _, group in groupby(looks, key=lambda look: look.gaze)]


def turns_of(looks: Sequence[Look], settings: MotionSettings, fps: float) -> Turns:
    own, has_eyes = Parts(settings.parts[0]), bool(settings.has_eyes[0])
    return np.array([_turn(look, own, has_eyes, fps) for look in looks], TURN)


def _turn(look: Look, own_parts: Parts, has_eyes: bool, fps: float) -> Turn:
    style, details = look.style, look.details
    parts, head_share = own_parts if style.parts is None else style.parts, style.head_share
    asks_for_head = style.parts != Parts.EYES and (
        style.parts is not None if head_share is None else head_share
    )
    if own_parts == Parts.EYES and not asks_for_head:
        parts, head_share = Parts.EYES, None
    elif head_share is not None:
        parts = Parts.HEAD if head_share == 1 and parts == Parts.HEAD else Parts.BOTH
    elif parts == Parts.EYES:
        # A free head stays where it was. Without eyes, it has to do the looking.
        parts, head_share = Parts.BOTH, 0.0 if has_eyes else None
    deadline = look.start / fps + details.settle_time if details.settle_time else None
    is_leisurely = look.reason in (Reason.DAYDREAM, Reason.STATIC) and not details.is_sudden
    return Turn(
        frame=look.start,
        time=look.start / fps - details.early,
        target=look.target,
        point=look.point or (nan, nan, nan),
        rides=look.rides,
        aim=look.aim,
        on_path=look.reason == Reason.PATH,
        is_cued=look.reason == Reason.CUE,
        avoids_camera=look.reason in UNCHOSEN,
        is_leisurely=is_leisurely and style.turn_time is None and style.manner is None,
        is_urgent=look.reason in (Reason.CUE, Reason.SOUND),
        with_eyes=has_eyes and parts != Parts.HEAD and look.reason != Reason.ANIMATED,
        with_head=parts != Parts.EYES,
        turn_time=style.turn_time,
        head_share=head_share,
        chest_share=style.chest_share,
        offset=style.offset,
        tilt=style.tilt,
        lids=style.lids,
        feature=style.feature or 0,
        began=style.began,
        is_told=style.manner is not None,
        seed=details.seed,
        speed_factor=details.speed_factor,
        idle_share=details.idle_share,
        curvature=details.curvature,
        eye_offset=details.eye_offset,
        depth=details.depth,
        deadline=deadline if look.arrival is None else look.arrival / fps,
        arrives=look.arrival is not None,
    )


def random_share(turns: Turns, purpose: str) -> Floats:
    """A number from 0 to 1 for each turn. A kept look gets the same one wherever it is moved."""
    own = (turns["curvature"] + turns["idle_share"] + 2) * 2**20
    return noise.draw(turns["seed"], purpose, own.round().astype(np.int64))


def by_frame(turns: Turns, frames: Ints) -> Turns:
    return turns.take(turns["frame"].searchsorted(frames, "right") - 1)  # Quicker than indexing.
