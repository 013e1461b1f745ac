"""The manner that a character picks for a look, and which way the lines run on what it reads."""

import numpy as np

from ..arrays import Bools, Floats, length, unit
from ..geometry import UP, cross, transform
from ..inputs import NOTHING
from ..looks import Look, Manner, Reason
from .goals import Goals
from .turns import Turns

FLAT = 0.12  # A thing is flat if its thinnest side is under this share of the next.
LEGIBLE = np.radians((4, 22))  # It is read if the angle from its middle to its edge is in here,
NEAR = 1.0  # and it is within this many metres.
SIDEWAYS = np.cos(np.radians(72))  # Lines do not run along a side that is more upright than this.
_DIRECTED = (Reason.CUE, Reason.REACHING, Reason.SOUND, Reason.MOVING, Reason.PATH)


def choose(turns: Turns, looks: list[Look], goals: Goals, is_face: Bools) -> None:
    """Set the manner and the page of the turns, from the looks with which they begin."""
    scene, frames = goals.scene, turns["frame"].clip(0, len(goals.scene.eyes) - 1)
    to_trunk, boxes = scene.to_trunk[frames, 0], scene.boxes[frames, turns["target"]]
    sides, centres = (
        (to_trunk[..., :3] @ boxes[..., :3]).swapaxes(1, 2),
        transform(to_trunk, boxes[..., 3]),
    )
    sizes, distances = np.sort(length(sides), axis=1), length(centres) + 1e-9
    angles = sizes[:, 1] / distances
    is_page = (sizes[:, 0] < FLAT * sizes[:, 1]) & (distances < NEAR)
    is_page &= (angles > LEGIBLE[0]) & (angles < LEGIBLE[1])
    turns["has_face"] = is_face[turns["target"]]
    for at, look in enumerate(looks):
        manner = look.style.manner or _own_manner(look, is_face[look.target], is_page[at])
        turns["manner"][at] = manner
        if manner == Manner.READ and look.target != NOTHING and not is_face[look.target]:
            turns["page"][at] = _page(sides[at], unit(centres[at]))


def _own_manner(look: Look, is_face: bool, is_page: bool) -> Manner:
    if look.style.feature is not None or look.reason in _DIRECTED or look.details.is_sudden:
        return Manner.HOLD
    if look.target == NOTHING:
        # With a given head, each look is itself a fixation.
        by_reason = {Reason.WITH_HEAD: Manner.NONE, Reason.AVERTED: Manner.THINK}
        return by_reason.get(look.reason, Manner.SCAN)
    return Manner.FACE if is_face else Manner.READ if is_page else Manner.SCAN


def _page(sides: Floats, sight: Floats) -> Floats:
    """(2, 3): along the lines and down the page, as multiples of the box's three half sides.

    Lines run along the thing's X, as on a text object, unless the reader sees that as upright.
    """
    first, second = np.sort(length(cross(sides, sight)).argsort()[1:])
    right = unit(cross(sight, UP))
    seen = unit(sides - np.outer(sides @ sight, sight))
    if abs(seen[first] @ right) < SIDEWAYS:
        first, second = second, first
    along = np.sign(seen[first] @ right) or 1.0
    down = np.sign(seen[second] @ cross(sight, seen[first] * along)) or 1.0
    return np.eye(3)[[first, second]] * np.array([[along], [down]])
