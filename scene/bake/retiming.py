"""Noticing that all the keys of a baked action have been moved or scaled in time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...engine.arrays import Bools, Floats
from ..keys import curves

NEAR = 0.01  # Blender takes keys this close for one.


@dataclass(frozen=True)
class Retiming:
    before: Floats  # The frames of keys, in order.
    after: Floats
    scale: float  # For handles, and beyond the ends.

    def of(self, frames: Floats) -> Floats:
        inside = frames.clip(self.before[0], self.before[-1])
        return np.interp(inside, self.before, self.after) + (frames - inside) * self.scale

    def back(self, frames: Floats) -> Floats:
        return Retiming(self.after, self.before, 1 / self.scale).of(frames)

    def moved(self, keys: curves.Keys) -> curves.Keys:
        """Keys on whole frames snap to whole frames, if the others did."""
        old = keys["co"][:, 0].astype(float)
        new = self.of(old)
        if _is_whole(self.after[_is_whole(self.before)]).all():
            new = np.where(_is_whole(old), np.floor(new + 0.5), new)
        moved = {name: values.copy() for name, values in keys.items()}
        for name in {"co", "handle_left", "handle_right"} & keys.keys():
            moved[name][:, 0] = new + (keys[name][:, 0] - old) * self.scale
        return {name: values[np.diff(new, append=np.inf) > NEAR] for name, values in moved.items()}

    def written(self, old: curves.Keys, now: curves.Keys) -> curves.Keys:
        """The `old` keys, moved. Those that are still there are exactly as they are `now`."""
        keys = self.moved(old)
        if not (len(keys["co"]) and len(now["co"])):
            return keys
        at = now["co"][:, 0].searchsorted(keys["co"][:, 0] - NEAR).clip(max=len(now["co"]) - 1)
        is_there = np.abs(now["co"][at, 0] - keys["co"][:, 0]) < NEAR
        # Of keys that were snapped onto one frame, Blender may have kept any.
        is_old = np.isin(now["co"][at, 1], old["co"][:, 1])
        for name in {"co", "handle_left", "handle_right"} & keys.keys() & now.keys():
            is_same = is_there & (is_old | (np.abs(now[name][at, 1] - keys[name][:, 1]) < 1e-6))
            keys[name][is_same] = now[name][at[is_same]]
        keys["co"][is_there, 0] = now["co"][at[is_there], 0]
        is_snapped = self.scale != 1 and _is_whole(now["co"][:, 0]).all()
        is_merged = is_snapped & ~is_there & (np.abs(now["co"][at, 0] - keys["co"][:, 0]) <= 2)
        return {name: values[~is_merged] for name, values in keys.items()}


def _is_whole(frames: Floats) -> Bools:
    return np.abs(frames - frames.round()) < 1e-4


def between(properties: Sequence[Sequence[tuple[Floats, Floats]]]) -> Retiming | None:
    """From each curve's keys as written and as they are. Moving only some properties is polish."""
    pairs = [np.concatenate([_pairs(*curve) for curve in each]) for each in properties if each]
    moved = (np.unique(each[np.abs(each[:, 1] - each[:, 0]) > NEAR, 0]) for each in pairs)
    counts = [len(each) for each in moved]
    if not counts or min(counts) < 1 or max(counts) < 2:
        return None
    every = np.concatenate(pairs)
    every = every[np.lexsort(every.T[::-1])]
    before, firsts, counts = np.unique(every[:, 0], return_index=True, return_counts=True)
    after = every[firsts + counts // 2, 1]  # What most curves agree on.
    if (np.diff(after) < 0).any() or after[0] == after[-1]:
        return None
    scale, shift = np.polyfit(before, after, 1)
    if np.abs(before * scale + shift - after).max() > 1:
        scale = np.median(np.diff(after) / np.diff(before))  # Only some of the keys were moved.
    found = Retiming(before, after, round(float(scale), 5) or 1.0)
    # Snapping may have merged the first or the last key into its neighbour.
    ends = np.array([[keys[[0, -1], 0] for keys in curve] for each in properties for curve in each])
    old, new = np.stack([ends[:, :, 0].min(axis=0), ends[:, :, 1].max(axis=0)], axis=1)
    is_merged = (np.abs(found.of(old) - new) < 1) & ~np.isin(old, before)
    before, after = np.append(before, old[is_merged]), np.append(after, new[is_merged])
    return Retiming(np.sort(before), np.sort(after), found.scale)


def _pairs(old: Floats, new: Floats) -> Floats:
    """(N, 2): the frames that keys were on and are on. A key is known by its value."""
    if len(old) == len(new) and (is_same := old[:, 1] == new[:, 1]).mean() > 0.5:
        return np.stack([old[is_same, 0], new[is_same, 0]], axis=1).astype(float)
    old, new = _with_own_values(old), _with_own_values(new)
    _, was, now = np.intersect1d(old[:, 1], new[:, 1], return_indices=True)
    return np.stack([old[was, 0], new[now, 0]], axis=1).astype(float)


def _with_own_values(keys: Floats) -> Floats:
    _, firsts, counts = np.unique(keys[:, 1], return_index=True, return_counts=True)
    return keys[firsts[counts == 1]]
