"""The string by which a kept look finds its instance again, after the instancer has been edited.

Blender's ID for an instance is usually its place in a list, so deleting one point gives its ID
to a neighbour. A key therefore also records what stood where when the key was made.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ....engine.arrays import Floats, Ints
from ..sampling.pieces import Pieces

GRID = 1e-3  # Places are compared to this precision, in the instancer's own units.
_PRIMES = np.array([73856093, 19349663, 83492791])  # They hash a place on the grid to one number.


class InstanceKey(NamedTuple):
    """A piece's ID, and how its instancer was on one frame. Format 2 stored only the ID."""

    id: int
    frame: int | None = None
    pieces: int = 0  # How many the instancer had.
    source: int = 0  # A hash of the name of the object that is instanced.
    place: int = 0  # A hash of where the piece stood.
    last: int = 0  # A hash of the source and the place of the last piece in Blender's list.

    def __str__(self) -> str:
        return ":".join(map(str, self))

    @classmethod
    def parse(cls, text: str) -> Self | None:
        try:
            return cls(*map(int, text.split(":")))
        except (TypeError, ValueError):
            return None


@dataclass(frozen=True)
class Lineup:
    """What tells apart the pieces of one instancer on one frame. The arrays are in order of ID."""

    frame: int
    ids: Ints
    sources: Ints
    places: Ints
    last: int  # The index of the piece that Blender lists last.

    @classmethod
    def of(cls, frame: int, pieces: Pieces, names: Sequence[str], instancer: Floats) -> Self:
        """`names` has the source's name for each kind of piece. `instancer` is its world matrix."""
        local = (pieces.matrices[..., 3] - instancer[:3, 3]) @ np.linalg.pinv(instancer[:3, :3]).T
        places = (local / GRID).round().clip(-1e15, 1e15).astype(np.int64) @ _PRIMES % 2**32
        sources = np.array([zlib.crc32(name.encode()) for name in names], np.int64)[pieces.kinds]
        return cls(frame, pieces.ids, sources, places, int(pieces.listed.argmax()))

    def key(self, piece: int) -> InstanceKey:
        at = np.searchsorted(self.ids, piece)
        last = self.sources[self.last] ^ self.places[self.last]
        numbers = (len(self.ids), self.sources[at], self.places[at], last)
        return InstanceKey(piece, self.frame, *map(int, numbers))

    def find(self, key: InstanceKey) -> int | None:
        """The ID that the piece has now, or None if it is gone or cannot be told from another."""
        same_source, same_place = self.sources == key.source, self.places == key.place
        if len(unmoved := self.ids[same_source & same_place]) == 1:
            return int(unmoved[0])
        # It has been moved, or its source replaced. Its ID still holds if the list is as it was:
        # deleting one point and adding another keeps the length, but moves the last point up.
        was_last = (self.sources ^ self.places) == key.last
        is_renumbered = len(self.ids) != key.pieces or (was_last.any() and not was_last[self.last])
        is_there = ((self.ids == key.id) & (same_source | same_place)).any()
        return key.id if is_there and not is_renumbered else None
