"""Choosing keys: enough to follow a motion between frames, and few within a tolerance."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...engine.arrays import Bools, Floats, Ints, length
from . import curves

LEVEL = 1e-5  # A channel that changes by less needs no keys between its ends.
CORNER = 3  # A change of speed by this factor within a frame.

Motion = Callable[[Floats], Floats]  # From F frames, in order, to (F, n) values.

STEP = 0.02  # Frames between the two keys of a jump. Blender merges keys within 0.01.
# Where a straight line is checked. An ease in and out would pass in the middle.
CHECKED_AT = 0.3


@dataclass(frozen=True)
class Samples:
    """A motion as straight lines, for channels that share their keys."""

    frames: Floats
    values: Floats
    jumps: Bools  # The value holds from here, and jumps on the next.

    def keys(self) -> list[curves.Keys]:
        kinds = np.where(self.jumps, curves.CONSTANT, curves.LINEAR)
        return [curves.joined(self.frames, column, kinds) for column in self.values.T]


def remembering(motion: Motion) -> Motion:
    """The same motion, worked out once for each frame."""
    known, values = np.zeros(0), np.zeros(0)

    def recall(frames: Floats) -> Floats:
        nonlocal known, values
        if len(new := np.setdiff1d(frames, known) if len(known) else frames):
            values = np.concatenate([values, motion(new)]) if len(known) else motion(new)
            known, order = np.unique(np.concatenate([known, new]), return_index=True)
            values = values[order]
        return values[known.searchsorted(frames)]

    return recall


def with_subframes(frames: Floats, more: Floats) -> Floats:
    """`frames`, and those of `more` that are far enough from all others to be keys."""
    more = np.unique(more)
    more = more[np.diff(more, prepend=-np.inf) > STEP * 0.75]
    padded = np.concatenate([[-np.inf], frames, [np.inf]])
    after = padded.searchsorted(more)
    room = np.minimum(padded[after] - more, more - padded[after - 1])
    return np.union1d(frames, more[room > STEP * 0.75])


def follow(motion: Motion, frames: Floats, error: float, is_quaternion: bool = False) -> Samples:
    """The motion on these frames, and between them wherever a straight line is off by `error`."""
    jumps = np.zeros(0)
    while True:
        gaps = np.diff(frames)
        ends, checks = _with_checks(motion, frames, CHECKED_AT)
        lines = ends[:-1] + CHECKED_AT * np.diff(ends, axis=0)
        if is_quaternion:
            lines /= length(lines)[:, None] + 1e-12
        off = np.flatnonzero((length(lines - checks) > error) & (gaps > 2 * STEP))
        if not len(off):
            return Samples(frames, ends, np.isin(frames, jumps))
        late = frames[off + 1] - STEP
        both = np.union1d(frames, late)
        values, at = motion(both), both.searchsorted(late)
        is_jump = length(values[at + 1] - values[at]) > 0.6 * length(
            values[at + 1] - values[at - 1]
        )
        jumps = np.append(jumps, late[is_jump])
        frames = np.union1d(frames, np.where(is_jump, late, frames[off] + gaps[off] / 2))


def _with_checks(motion: Motion, frames: Floats, part: float) -> tuple[Floats, Floats]:
    """In one call, so that rotations are written the same way on and between the frames."""
    both = np.repeat(frames, 2)[:-1]
    both[1::2] += part * np.diff(frames)
    values = motion(both)
    return values[::2], values[1::2]


def thin(motion: Motion, samples: Samples, tolerances: Floats) -> list[curves.Keys]:
    """Bézier keys on some of the samples. Each has a tolerance, a distance; at 0 it is kept."""
    frames, values = samples.frames, samples.values
    is_kept = (tolerances == 0) | samples.jumps
    is_kept[1:] |= samples.jumps[:-1]
    for side in (slice(1, None), slice(-1)):
        is_kept[side] |= np.diff(tolerances) != 0
    is_kept[[0, -1]] = True
    if is_kept.all():
        return samples.keys()
    fit = _Fit(frames, values, _with_checks(motion, frames, 0.5)[1], _slopes(samples), tolerances)
    keys = fit.choose(is_kept)
    kinds = np.where(np.diff(keys, append=0) == 1, curves.LINEAR, curves.BEZIER)
    kinds[samples.jumps[keys]] = curves.CONSTANT
    found = []
    for column, slopes in zip(values.T, fit.slopes.T, strict=True):
        own = is_kept[keys] | (np.ptp(column) > LEVEL)
        found.append(
            curves.joined(frames[keys[own]], column[keys[own]], kinds[own], slopes[keys[own]])
        )
    return found


def _slopes(samples: Samples) -> Floats:
    """(F, n). Level at a peak and beside a hold, so that the curve does not overshoot."""
    rates = np.diff(samples.values, axis=0) / np.diff(samples.frames)[:, None]
    before, after = np.concatenate([rates[:1], rates]), np.concatenate([rates, rates[-1:]])
    agree = before * after > 0
    smooth = np.where(agree, 2 * before * after / np.where(agree, before + after, 1), 0)
    # At either end of a saccade, the slope that matters is that of the glide beside it.
    sizes = length(before)[:, None], length(after)[:, None]
    corners = [sizes[1] > CORNER * sizes[0], sizes[0] > CORNER * sizes[1]]
    return np.select(corners, [before, after], smooth)


@dataclass(frozen=True)
class _Fit:
    frames: Floats
    values: Floats
    halfway: Floats  # The values between each frame and the next.
    slopes: Floats
    tolerances: Floats

    def choose(self, is_kept: Bools) -> Ints:
        keys, every = np.flatnonzero(is_kept), np.arange(len(self.frames))
        while True:
            excess = self._excess(keys)
            worst = np.maximum.reduceat(excess, keys[:-1])
            spans = np.minimum(keys.searchsorted(every, "right") - 1, len(worst) - 1)
            missed = np.flatnonzero((excess == worst[spans]) & (excess > 0))
            if not len(missed):
                break
            keys = np.union1d(keys, missed[np.unique(spans[missed], return_index=True)[1]])
        keys = self._without_spare(keys, is_kept)
        for share, first in product((0.5, 0.3, 0.7, 0.15, 0.85), (1, 2, 3)):
            keys = self._paired_off(keys, first, share, is_kept)
        return self._without_spare(keys, is_kept)

    def _without_spare(self, keys: Ints, is_kept: Bools) -> Ints:
        """Keys that were needed early on may not be any more. Neighbours never go together."""
        for parity in (1, 2, 1, 2):
            spare = np.arange(parity, len(keys) - 1, 2)
            if len(spare := spare[~is_kept[keys[spare]]]):
                fewer = np.delete(keys, spare)
                worst = np.maximum.reduceat(self._excess(fewer), fewer[:-1])
                keys = np.delete(keys, spare[worst[fewer.searchsorted(keys[spare]) - 1] <= 0])
        return keys

    def _paired_off(self, keys: Ints, first: int, share: float, is_kept: Bools) -> Ints:
        """One key between them may do for two. Every third pair is tried."""
        pairs = np.arange(first, len(keys) - 2, 3)
        pairs = pairs[~(is_kept[keys[pairs]] | is_kept[keys[pairs + 1]])]
        if not len(pairs):
            return keys
        moved = keys.copy()
        moved[pairs] = keys[pairs] + (np.diff(keys)[pairs] * share).round().astype(int)
        fewer = np.delete(moved, pairs + 1)
        worst = np.maximum.reduceat(self._excess(fewer), fewer[:-1])
        at = fewer.searchsorted(moved[pairs])
        pairs = pairs[np.maximum(worst[at - 1], worst[at]) <= 0]
        keys[pairs] = moved[pairs]
        return np.delete(keys, pairs + 1)

    def _excess(self, keys: Ints) -> Floats:
        """For each sample that is no key: how far past the tolerance the curve is around it."""
        errors = length(self._curve(keys, self.frames) - self.values)
        halfway = length(self._curve(keys, (self.frames[1:] + self.frames[:-1]) / 2) - self.halfway)
        for side in (slice(1, None), slice(-1)):
            errors[side] = np.maximum(errors[side], halfway)
        errors[keys] = 0
        return errors - self.tolerances

    def _curve(self, keys: Ints, frames: Floats) -> Floats:
        span = np.minimum(self.frames[keys].searchsorted(frames, "right"), len(keys) - 1)
        start, end = keys[span - 1], keys[span]
        gap = (self.frames[end] - self.frames[start])[:, None]
        t = (frames - self.frames[start])[:, None] / gap
        curve = self.values[start] + (self.values[end] - self.values[start]) * t * t * (3 - 2 * t)
        return curve + gap * t * (1 - t) * (self.slopes[start] * (1 - t) - self.slopes[end] * t)
