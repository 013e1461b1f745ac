"""Random numbers that depend on a seed, a purpose and a time, and never on earlier draws.

A purpose is hashed into the numbers, so changing its wording changes every take.
"""

import zlib

import numpy as np

from .arrays import Bools, Floats, Ints, mix

_SEED, _SLOT = np.array([[0x9E3779B97F4A7C15], [0xD1B54A32D192ED03]], np.uint64)
_ROUNDS = [
    tuple(e) for e in np.array([(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)], np.uint64)
]
_LAST, _DROPPED = np.array([31, 11], np.uint64)


def draw(seeds: Ints, purpose: str, slots: Ints | int = 0) -> Floats:
    """Uniform in [0, 1), by the SplitMix64 finaliser. Seeds and slots broadcast."""
    bits = seeds.astype(np.uint64) * _SEED + np.asarray(slots).astype(np.uint64) * _SLOT
    bits += np.uint64(zlib.crc32(purpose.encode()) << 20)
    for shift, factor in _ROUNDS:
        bits = (bits ^ (bits >> shift)) * factor
    return ((bits ^ (bits >> _LAST)) >> _DROPPED) / 2.0**53


def signed(seeds: Ints, purpose: str, slots: Ints | int = 0) -> Floats:
    """Uniform in [-1, 1)."""
    return 2 * draw(seeds, purpose, slots) - 1


def event_count(seeds: Ints, purpose: str, times: Floats, period: float) -> Ints:
    """(times, C): counts events that come once in each period, at uneven moments."""
    phase = _by_row(times) / period + draw(seeds, purpose)
    slots = phase.astype(int)
    return np.where(phase - slots >= 0.7 * draw(seeds, purpose, slots + 1), slots + 1, slots)


def random_intervals(seeds: Ints, purpose: str, times: Floats, share: Floats | float) -> Bools:
    """(times, C): true in intervals of uneven length and spacing that fill `share` of the time."""
    phase = times[:, None] / mix(3.6, 4.8, draw(seeds, purpose + " period")) + draw(seeds, purpose)
    slots = phase.astype(int)
    span = share + 0.1 * signed(seeds, purpose + " length", slots)
    start = (1 - span) * mix(0.2, 0.8, draw(seeds, purpose + " start", slots))
    return (phase - slots >= start) & (phase - slots < start + span)


def smooth_noise(seeds: Ints, purpose: str, times: Floats, period: float) -> Floats:
    """(times, C): smooth noise in [-1, 1] that finds a new value every period."""
    phase = _by_row(times) / period + draw(seeds, purpose)
    slots = phase.astype(int)
    share = (1 - np.cos(np.pi * (phase - slots))) / 2
    return mix(signed(seeds, purpose, slots + 1), signed(seeds, purpose, slots + 2), share)


def _by_row(times: Floats) -> Floats:
    """Times may be the same for all, (times,), or each character's own, (times, C)."""
    return times.reshape(len(times), -1)
