"""Array types, and the few signal tools that the engine needs.

Shapes are written with F frames, K ticks (steps of attention), C characters and T targets. Time is
the first axis. A character's index along the C axis is its row.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # NumPy's stubs lose track of the kind of float through most arithmetic.
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
Rows = Ints | slice | int  # Picks characters out of an array.
Frames = Ints | slice | int  # Picks frames or ticks out of an array.

TINY = 1e-12

# These four stand in for NumPy's `flatnonzero`, `any`, `norm` and `clip`, whose overhead is most
# of their time on the small arrays of a tick.


def where(flags: Bools) -> Ints:
    return flags.nonzero()[0]


def some(flags: Bools) -> bool:
    return np.count_nonzero(flags) > 0


def length(vectors: Floats) -> Floats:
    squares = vectors * vectors
    total = squares[..., 0]
    for index in range(1, vectors.shape[-1]):
        total = total + squares[..., index]
    return np.sqrt(total)


def unit(vectors: Floats) -> Floats:
    return vectors / (length(vectors)[..., None] + TINY)


def clamp(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    return np.minimum(np.maximum(values, low), high)


def ease(share: Floats) -> Floats:
    """Goes from 0 to 1 as `share` does, easing in and out."""
    share = clamp(share, 0.0, 1.0)
    return share * share * (3 - 2 * share)


def mix(start: Floats | float, end: Floats | float, share: Floats) -> Floats:
    return start + (end - start) * share


def shifted(signal: NDArray, frames: int) -> NDArray:
    """On each frame, the value from `frames` later. Past either end, the end's value is held."""
    return signal.take(np.arange(frames, len(signal) + frames), axis=0, mode="clip")


def windows(signal: NDArray, reach: int) -> NDArray:
    """A view with one more axis: the values from `reach` frames before each to as many after."""
    padded = signal.take(np.arange(-reach, len(signal) + reach), axis=0, mode="clip")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0)


def runs(signal: NDArray) -> list[tuple[int, int]]:
    """The start and stop of each stretch over which the signal stays the same."""
    differs = (signal[1:] != signal[:-1]).reshape(len(signal) - 1, signal[0].size).any(axis=1)
    return list(pairwise([0, *(np.flatnonzero(differs) + 1).tolist(), len(signal)]))


def sample(signal: Floats, frames: Floats) -> Floats:
    """The signal interpolated at fractional frames. Past either end, the end's value is held."""
    frames = clamp(frames, 0, len(signal) - 1)
    before = frames.astype(int)
    share = (frames - before).reshape(-1, *[1] * (signal.ndim - 1))
    return mix(signal[before], signal[np.minimum(before + 1, len(signal) - 1)], share)


def smooth(signal: Floats, reach: float) -> Floats:
    """A triangular average over `reach` frames each way. Being centred, it adds no lag."""
    pad = int(reach) + 2
    start = signal[:1]
    padded = signal.take(np.arange(-pad, len(signal) + pad), axis=0, mode="clip") - start
    twice_summed = np.cumsum(np.cumsum(padded, axis=0), axis=0)
    middle = np.arange(len(signal)) + pad - 1.0
    reach = max(reach, 1.0)
    ends = sample(twice_summed, middle + reach) + sample(twice_summed, middle - reach)
    whole = int(reach)
    weight = whole**2 + (reach - whole) * (2 * whole + 1)
    return start + (ends - 2 * sample(twice_summed, middle)) / weight
