"""Each character's channels, and on which frames they and its gaze layer are still true."""

from collections.abc import Iterator

import numpy as np

from ...engine.arrays import Bools, runs
from ...engine.motion.skeleton import Channels

MERGED_GAP = 48  # Runs of frames that are this near are done as one, since each run has its cost.

Rows = int | list[int]
EVERY_FRAME = slice(None)


class MotionCache:
    def __init__(self, frames: int, characters: int) -> None:
        self._channels: list[Channels] = [{} for _ in range(characters)]
        self._solved = np.zeros((frames, characters), bool)
        self._written = np.zeros((frames, characters), bool)
        # A preview is measured in the user's own scene, and must be done again on a copy.
        self._previewed = np.zeros((frames, characters), bool)
        self.face_shifts = np.zeros((frames, characters + 1, 4, 3), np.float32)  # For `animate`.

    def invalidate(self, rows: Rows, frames: slice | Bools = EVERY_FRAME) -> None:
        self._solved[frames, rows] = self._written[frames, rows] = False

    def clear(self, row: int) -> None:
        """Also drop the channels, for a character that may now have other ones."""
        self._channels[row] = {}
        self.invalidate(row)

    def store(self, row: int, frames: slice, channels: Channels, is_preview: bool) -> None:
        kept = self._channels[row]
        for role, values in channels.items():
            if role not in kept:
                kept[role] = np.zeros((len(self._solved), values.shape[1]), np.float32)
            kept[role][frames] = values
        self._solved[frames, row], self._written[frames, row] = True, False
        self._previewed[frames, row] = is_preview

    def channels(self, row: int) -> Channels:
        """The model's result, before any loop or lock. It is true only where it is `solved`."""
        return self._channels[row]

    def solved(self, row: int) -> Bools:
        return self._solved[:, row]

    def lacking(self, frames: slice, is_preview: bool) -> Bools:
        """(frames, characters): what is still to be solved."""
        unsolved = ~self._solved[frames]
        return unsolved if is_preview else unsolved | self._previewed[frames]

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

    def written(self, frames: slice = EVERY_FRAME) -> Bools:
        """(frames, characters): where the gaze layer has what was solved."""
        return self._written[frames]

    def rows_to_write(self) -> list[int]:
        return np.flatnonzero((self._solved & ~self._written).any(axis=0)).tolist()

    def mark_written(self, row: int) -> None:
        self._written[:, row] = self._solved[:, row]

    def mark_unwritten(self, rows: Rows) -> None:
        self._written[:, rows] = False
