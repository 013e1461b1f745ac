"""All that attention carries from one tick to the next."""

from dataclasses import dataclass, fields, replace
from typing import Self, TypeVar

import numpy as np

from ..arrays import Floats, Ints
from ..inputs import NOTHING
from . import choice
from .decisions import DECISION, Decisions
from .memory import Memory

Part = TypeVar("Part", "State", Memory, choice.Awareness)


@dataclass
class State:
    """The first axis of every array is the character."""

    decision: Decisions
    memory: Memory
    awareness: choice.Awareness
    gaze: Floats  # (C, 2): the line of sight.
    head: Floats  # (C, 2): a rough estimate of where the head points, to centre the view on.
    lag: Floats  # (C, 2): from the head's goal to the head, when the latest turn began.
    turn_time: Floats

    @classmethod
    def blank(cls, shape: tuple[int, int], rides: bool) -> Self:
        count = shape[0]
        decision = np.zeros(count, DECISION)
        decision["target"], decision["side"], decision["depth"] = NOTHING, 1, 3.0
        return cls(
            decision,
            Memory.blank(shape, rides),
            choice.Awareness.blank(shape),
            *np.zeros((3, count, 2)),
            turn_time=np.ones(count),
        )

    def only(self, rows: Ints) -> Self:
        """A copy of the state of these characters."""
        return _copy_rows(self, rows)


def _copy_rows(part: Part, rows: Ints) -> Part:
    values = {each.name: getattr(part, each.name) for each in fields(part)}
    copies = {
        n: v[rows] if isinstance(v, np.ndarray) else _copy_rows(v, rows) for n, v in values.items()
    }
    return replace(part, **copies)
