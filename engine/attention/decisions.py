"""What attention decides on each tick, and how those decisions become a list of looks."""

import numpy as np
from numpy.typing import NDArray

from .. import noise
from ..arrays import Floats, Ints
from ..inputs import NOTHING
from ..looks import Details, Look, Reason

TICK = 0.1  # Seconds between choices. Motion is a function of time, and has no step.

# Fields without a comment are those of `Look` and `Details`.
DECISION = np.dtype(
    [
        ("target", np.int32),
        ("reason", np.int8),
        ("side", np.int8),  # The shoulder over which a target behind is looked at: 1 is left.
        ("is_sudden", np.bool_),
        ("turn_tick", np.int32),  # The tick on which the latest turn began.
        ("speed_factor", np.float64),
        ("idle_share", np.float64),
        ("curvature", np.float64),
        ("aim", np.float64, 2),
        ("depth", np.float64),
        ("eye_offset", np.float64, 2),
    ],
    align=True,
)
Decisions = NDArray[np.void]  # An array of DECISION: (K, C), or (C,) for one tick.


def phase(seeds: Ints) -> Floats:
    """Seconds from a tick to acting on it, so that a crowd does not move in step."""
    return TICK * noise.draw(seeds, "phase")


def ticks_needed(frames: int, fps: float) -> int:
    return int(frames / fps / TICK) + 1


def to_looks(decisions: Decisions, seed: int, frames: int, fps: float) -> list[Look]:
    """One character's looks. A look keeps its first reason when its target stops or starts."""
    target = decisions["target"]
    jumps = (np.diff(decisions["turn_tick"], prepend=-1) != 0) & (target == NOTHING)
    ticks = np.flatnonzero(jumps | (np.diff(target, prepend=-1) != 0))
    times = ticks * TICK + phase(np.array([seed]))
    starts = np.where(ticks > 0, np.minimum(np.ceil(times * fps), frames), 0).astype(int)
    stops, first = np.append(starts[1:], frames), decisions[ticks]

    # Blender stores single precision, so rounding now means that keeping a look changes nothing.
    early = (starts / fps - times).astype(np.float32).tolist()
    speed, idle, curvature, eye_offset, depth, aim = (
        first[name].astype(np.float32).tolist()
        for name in ("speed_factor", "idle_share", "curvature", "eye_offset", "depth", "aim")
    )
    return [
        Look(
            start=int(starts[i]),
            stop=int(stops[i]),
            reason=Reason(first["reason"][i]),
            details=Details(
                seed=seed,
                early=early[i],
                speed_factor=speed[i],
                idle_share=idle[i],
                curvature=curvature[i],
                eye_offset=tuple(eye_offset[i]),
                depth=depth[i],
                is_sudden=bool(first["is_sudden"][i]),
            ),
            target=int(first["target"][i]),
            aim=tuple(aim[i]),
        )
        for i in np.flatnonzero(starts < stops)
    ]
