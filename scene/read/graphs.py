"""Following links between things to any depth."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def reachable(roots: Iterable[T], neighbours: Callable[[T], Iterable[T | None]]) -> list[T]:
    """The roots and all that they lead to, once each and nearest first. Cycles do no harm."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for each in found:
        for other in neighbours(each):
            if other is not None and other not in seen:
                seen.add(other)
                found.append(other)
    return found
