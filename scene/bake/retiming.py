"""Following baked keys that the user has moved, scaled or mirrored in time, by their stamps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import FCurve

from ...engine.arrays import Bools, Floats, Ints
from ..keys import curves
from ..keys.stamps import stamps_of

NEAR = 0.01  # Blender takes keys this close for one.
_SIDES = ("handle_left", "handle_right")


def has_moved(curve: FCurve) -> bool:
    return bool((np.abs(stamps_of(curve) - curves.get(curve)[:, 0]) > NEAR).any())


def pairs(curve: FCurve) -> Floats:
    """(N, 2), by stamp: each stamp and its key's frame. Of a key's copies, the nearest counts."""
    both = np.stack([stamps_of(curve), curves.get(curve)[:, 0]], axis=1)
    both = both[np.isfinite(both[:, 0])]
    both = both[np.abs(both[:, 1] - both[:, 0]).argsort()]
    return both[np.unique(both[:, 0], return_index=True)[1]]


@dataclass(frozen=True)
class Retiming:
    before: Floats  # The frames of the keys as they were written, in order.
    after: Floats  # The frame to which each has gone, or would have gone if it is deleted.
    is_there: Bools  # Whether it is still there.
    scale: float  # Of the keys that have moved. It is negative if they were mirrored.

    def of(self, frames: Floats) -> Floats:
        """Whole frames go to whole frames, if the keys did."""
        moved = self._unsnapped(frames)
        is_snapped = _is_whole(self.after[self.is_there & _is_whole(self.before)]).all()
        return np.where(is_snapped & _is_whole(frames), np.floor(moved + 0.5), moved)

    def _unsnapped(self, frames: Floats) -> Floats:
        return frames + np.interp(frames, self.before, self.after - self.before)

    def back(self, frames: Floats) -> Floats:
        before, after = self.before[self.is_there], self.after[self.is_there]
        return np.interp(frames, np.sort(after), before[after.argsort()])

    def moved(self, keys: curves.Keys) -> curves.Keys:
        """The user's keys, as the same edit would have left them with no bake."""
        old, keys = keys["co"][:, 0], self._transformed(keys)
        new = keys["co"][:, 0]
        # Of keys that meet on a frame, Blender keeps the last one that has moved.
        order = np.lexsort((np.abs(new - old) > NEAR, new))
        return curves.select(keys, order[np.diff(new[order], append=np.inf) > NEAR])

    def written(self, old: curves.Keys, curve: FCurve) -> tuple[curves.Keys, Floats]:
        """The keys that the curve would have if moving them were the only edit, and their stamps.

        Keys that have been deleted are among them, but not those that a moved key has replaced.
        """
        keys, now, found = self._transformed(old), curves.read(curve), stamps_of(curve)
        frames, were = keys["co"][:, 0], old["co"][:, 0]
        _, rows, at = np.intersect1d(were, found, return_indices=True)
        is_wanted = _distance(self._unsnapped(were), now["co"][np.isfinite(found), 0]) > 1 - NEAR
        is_wanted[rows] = True
        if len(rows):
            # Blender gives keys that were snapped onto one frame the mean of their values.
            shown, reach = now["co"][at, 1], 1 / abs(self.scale) + NEAR
            low, high = (_with_merged(each, old["co"], rows, reach) for each in (np.fmin, np.fmax))
            is_same = (low <= shown) & (shown <= high)
            is_same &= np.abs(now["co"][at, 0] - frames[rows]) < NEAR
            for name in {"co", *_SIDES} & keys.keys():
                # A handle that has changed its height has been edited as well as moved.
                heights = (old[side][rows, 1] for side in _SIDES if side in old)
                is_level = [np.abs(now[name][at, 1] - each) < 1e-6 for each in heights]
                fits = is_same & (name == "co" or np.any(is_level, axis=0) | (low < high))
                keys[name][rows[fits]] = now[name][at[fits]]
        order = np.flatnonzero(is_wanted)[frames[is_wanted].argsort(kind="stable")]
        return curves.select(keys, order), were[order]

    def _transformed(self, keys: curves.Keys) -> curves.Keys:
        old = keys["co"][:, 0].astype(float)
        # The key on a scaling's pivot stays where it is, but its handles are scaled.
        shifts = [np.abs(self.of(old + step) - old - step) for step in (-2, 0, 2)]
        scales = np.where(np.max(shifts, axis=0) > NEAR, self.scale, 1)
        moved = {name: values.copy() for name, values in keys.items()}
        for name in {"co", *_SIDES} & keys.keys():
            moved[name][:, 0] = self.of(old) + (keys[name][:, 0] - old) * scales
        for left, right in (_SIDES, [f"{side}_type" for side in _SIDES]):
            if left in moved:
                sides, is_mirrored = (moved[left], moved[right]), scales[:, None] < 0
                moved[left], moved[right] = np.where(is_mirrored, sides[::-1], sides)
        return moved


def _with_merged(extreme: np.ufunc, keys: Floats, rows: Ints, reach: float) -> Floats:
    """For each of the `rows`, the extreme of its value and those of missing keys within reach."""
    frames, missing = keys[:, 0], np.append(keys[:, 1], np.nan)
    missing[rows] = np.nan
    bounds = frames.searchsorted(frames[rows, None] + [-reach, reach])
    return extreme(keys[rows, 1], extreme.reduceat(missing, bounds.ravel())[::2])


def _is_whole(frames: Floats) -> Bools:
    return np.abs(frames - frames.round()) < 1e-4


def _distance(frames: Floats, others: Floats) -> Floats:
    """From each frame to the nearest of the others."""
    others = np.concatenate([[-np.inf], np.sort(others), [np.inf]])
    after = others.searchsorted(frames)
    return np.minimum(others[after] - frames, frames - others[after - 1])


def between(written: Floats, found: Floats) -> Retiming | None:
    """From the frames of the keys as written, and the `pairs` of one curve or of many."""
    found = found[np.lexsort(found.T[::-1])]
    were, firsts, counts = np.unique(found[:, 0], return_index=True, return_counts=True)
    now = found[firsts + counts // 2, 1]  # The median is the frame that most curves agree on.
    if not (is_moved := np.abs(now - were) > NEAR).any():
        return None
    scale, before = _scale(were[is_moved], now[is_moved]), np.union1d(written, were)
    after = _estimated(before, were, now, scale)
    # Snapping moves keys by whole frames, so an end that was on one has met another that was.
    if (on_frames := _is_whole(were)).any() and _is_whole(now[on_frames]).all():
        snapped = _estimated(before, were[on_frames], now[on_frames], scale)
        after = np.where(_is_whole(before) & ~curves.within(before, *were[[0, -1]]), snapped, after)
    is_there = np.isin(before, were)
    if abs(scale) >= 1 and not is_moved.all():
        # A missing key whose frame has been taken by a moved one did not move itself.
        after = np.where(~is_there & (_distance(before, now[is_moved]) < NEAR), before, after)
    return Retiming(before, after, is_there, scale)


def _estimated(frames: Floats, were: Floats, now: Floats, scale: float) -> Floats:
    """Where keys on these frames have gone, from the keys that are left."""
    is_moved = (np.abs(now - were) > NEAR)[np.where(frames < were[0], 0, -1)]
    beyond = (frames - frames.clip(were[0], were[-1])) * np.where(is_moved, scale, 1)
    # A missing key just beyond either end was snapped onto the key at that end.
    return np.interp(frames, were, now) + np.where(np.abs(beyond) < 1 - NEAR, 0, beyond)


def _scale(before: Floats, after: Floats) -> float:
    if len(before) < 2:
        return 1.0
    scale, shift = np.polyfit(before, after, 1)
    if np.abs(before * scale + shift - after).max() > 1:  # They were moved in several groups.
        scale = np.median(np.diff(after) / np.diff(before))
    return round(float(scale), 5) or 1.0


def of_all(written: Floats, properties: Sequence[Sequence[FCurve]]) -> Retiming | None:
    """The retiming of a whole action. There is none if some property was left out of the move."""
    found = [np.concatenate([pairs(curve) for curve in each]) for each in properties if each]
    if not (retiming := between(written, np.concatenate(found))):
        return None
    first, last = retiming.before[np.abs(retiming.after - retiming.before) > NEAR][[0, -1]]
    for were, now in (each.T for each in found):
        if curves.within(were, first, last).any() and np.abs(now - were).max() <= NEAR:
            return None
    return retiming
