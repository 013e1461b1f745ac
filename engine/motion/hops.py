"""The eyes cross a wide turn in a few hops, each timed to the head, as people's do.

That way they are seldom far ahead of the head, and do not wait in the corners of their sockets.
"""

import numpy as np

from .. import turn_timing
from ..arrays import Floats, clamp, mix
from ..settings import MotionSettings
from .turns import Turns, random_share

MOST = 4
HOP = (np.radians(12), np.radians(24))  # A turn has a hop for every so many degrees, in this range.
FIXATION = (0.19, 0.29)  # The fewest seconds from one hop to the next are drawn from this range.
HEAD_CAUGHT_UP = 0.85  # A hop waits for the head to cover this share of what the eyes have.
LEAD = 0.03  # It then starts this many seconds early.
_SHARES = np.linspace(0, 1, 33)
_DONE = turn_timing.progress(_SHARES, 1.0, turn_timing.TYPICAL, True)


def hops(turns: Turns, sizes: Floats, settings: MotionSettings) -> tuple[Floats, Floats]:
    """Two arrays (MOST, N): the share of its turn that a hop covers, and the seconds until it."""
    eager = np.minimum(settings.darts, 1) * (turns["is_leisurely"] & settings.use_human_turns)
    duration = turn_timing.duration(sizes, turns["speed_factor"], turns["idle_share"], settings)
    duration = np.minimum(duration, turn_timing.LONGEST)
    fixation = mix(*FIXATION, random_share(turns, "fixation"))
    wanted = 1 + eager * (sizes / mix(*HOP, random_share(turns, "hop")))
    count = clamp(np.minimum(wanted, 1 + 0.45 * duration / fixation), 1, MOST).astype(int)
    number = np.arange(MOST)[:, None]
    # The first hop is short, since the head has yet to gather speed. The last only corrects.
    weights = mix(0.6, 1.4, np.array([random_share(turns, f"hop {each}") for each in range(MOST)]))
    weights *= np.where(number == 0, 0.6, np.where(number == count - 1, 1.0, 1.4))
    weights *= number < count
    shares = weights / weights.sum(axis=0)
    behind = np.cumsum(shares, axis=0) - shares
    waits = np.interp(HEAD_CAUGHT_UP * behind, _DONE, _SHARES) * duration - LEAD
    return shares, np.maximum(waits, number * fixation) * (number < count)
