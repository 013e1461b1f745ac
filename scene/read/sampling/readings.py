"""Slow results that describing a scene needs, kept until the data behind them is edited."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from ..materials.textures import ImageCache

T = TypeVar("T")


class Readings:
    def __init__(self) -> None:
        self.images = ImageCache()
        # Each result is stored under the caller's key and the IDs that it depends on.
        self._known: dict[tuple[Hashable, frozenset[int]], object] = {}
        self._earlier: dict[tuple[Hashable, frozenset[int]], object] = {}

    def begin(self, edited: set[int], images: set[int]) -> None:
        """Call this before each description. What the last one did not ask for is dropped."""
        for uid in images:
            self.images.forget(uid)
        kept = () if images else self._known.items()
        self._earlier = {key: each for key, each in kept if edited.isdisjoint(key[1])}
        self._known = {}

    def get(self, key: Hashable, ids: frozenset[int], read: Callable[[], T]) -> T:
        """The result of `read`, which depends on the data with the session_uids in `ids`."""
        if (entry := (key, ids)) not in self._known:
            self._known[entry] = self._earlier.pop(entry) if entry in self._earlier else read()
        return cast(T, self._known[entry])
