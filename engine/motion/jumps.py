"""Following a goal that jumps, as it does when the look changes.

The head or the eyes follow the goal exactly, less what remains of each jump. So a new turn blends
into one that is under way, and following a moving target has no lag.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, clamp, ease

HURRY = 0.5  # Whatever remains of a jump is made up in this many seconds before its deadline.
GLIDE = 0.4  # Matching the speed of a new target takes this many seconds.


@dataclass(frozen=True)
class Jumps:
    """N jumps of a goal of shape (F, C, axes). Arrays have shape (N,) unless another is given."""

    frames: Ints  # The first frame with the new goal.
    rows: Ints
    steps: Floats  # (N, axes)
    starts: Floats  # The time at which the turn sets off.
    durations: Floats
    deadlines: Floats  # The time by which the turn must be over, or infinity.
    arcs: Floats | None = None  # (N, axes): four times how far the path curves out at its middle.
    velocity_changes: Floats | None = None  # (N, axes): how the goal's velocity changes.
    closing: Floats | None = None  # The share of the step by which the goal approaches each second.


def follow(
    goal: Floats, times: Floats, jumps: Jumps, shape: Callable[[Floats, Ints], Floats] | None = None
) -> Floats:
    """The goal less what remains of its jumps.

    `shape` gives the share that is done, from the seconds elapsed and the indices of the jumps.
    """
    ends = jumps.starts + jumps.durations
    counts = np.maximum(times.searchsorted(ends) - jumps.frames, 0)
    which = np.repeat(np.arange(len(counts)), counts)
    frames = jumps.frames[which] + np.arange(len(which)) - (np.cumsum(counts) - counts)[which]
    now, start, deadline = times[frames], jumps.starts[which], jumps.deadlines[which]
    done = shape(now - start, which) if shape else ease((now - start) / jumps.durations[which])
    remains = jumps.steps[which] * (1 - done[:, None])
    began = times[jumps.frames][which]
    if jumps.arcs is not None:
        remains -= jumps.arcs[which] * np.maximum(done * (1 - done), 0)[:, None]
    if jumps.closing is not None:
        remains *= 1 - np.tanh(jumps.closing[which] * (now - began))[:, None]
    if jumps.velocity_changes is not None:
        since, glide = now - began, np.minimum(ends[which] - began, GLIDE)
        lag = since * np.maximum(1 - since / glide, 0) ** 3
        remains += jumps.velocity_changes[which] * lag[:, None]
    remains *= ease((deadline - now) / clamp(deadline - start, 1e-3, HURRY))[:, None]
    result = goal.copy()
    np.subtract.at(result, (frames, jumps.rows[which]), remains)
    return result
