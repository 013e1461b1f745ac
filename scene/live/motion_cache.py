"""Each character's channels, and on which frames they and its gaze layer are still true."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...engine.arrays import Bools, runs
from ...engine.motion.skeleton import Channels

MERGED_GAP = 48  # Runs of frames that are this near are done as one, since each has its cost.


class MotionCache:
    def __init__(self, frames: int, characters: int) -> None:
        self.channels: list[Channels] = [{} for _ in range(characters)]  # Before loop and lock.
        self.face_shifts = np.zeros((frames, characters + 1, 3))  # See `animate`.
        self.solved = np.zeros((frames, characters), bool)
        self.written = np.zeros((frames, characters), bool)
        # Solved as a preview: measured in the user's own scene, and to be done again on a copy.
        self.previewed = np.zeros((frames, characters), bool)

    def invalidate(self, rows: Any, frames: Any = slice(None)) -> None:
        self.solved[frames, rows] = self.written[frames, rows] = False

    def clear(self, row: int) -> None:
        """For a character that may now have other channels."""
        self.channels[row] = {}
        self.invalidate(row)

    def store(self, row: int, frames: slice, channels: Channels, is_preview: bool) -> None:
        kept = self.channels[row]
        for role, values in channels.items():
            if role not in kept:
                kept[role] = np.zeros((len(self.solved), values.shape[1]), np.float32)
            kept[role][frames] = values
        self.solved[frames, row], self.written[frames, row] = True, False
        self.previewed[frames, row] = is_preview

    def lacking(self, frames: slice, is_preview: bool) -> Bools:
        """(frames, characters): what is still to be solved."""
        unsolved = ~self.solved[frames]
        return unsolved if is_preview else unsolved | self.previewed[frames]

    def unsolved_blocks(self, frames: range, most: int, is_preview: bool) -> Iterator[slice]:
        """Blocks of at most `most` frames, which cover all of these that anyone lacks."""
        lacking = self.lacking(slice(frames.start, frames.stop), is_preview).any(axis=1)
        stretches: list[tuple[int, int]] = []
        for start, stop in runs(lacking):
            if lacking[start]:
                is_near = stretches and start - stretches[-1][1] < MERGED_GAP
                stretches.append((stretches.pop()[0] if is_near else start, stop))
        for start, stop in stretches:
            for first in range(start, stop, most):
                yield slice(frames.start + first, frames.start + min(first + most, stop))
