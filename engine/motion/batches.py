"""Running one function for many characters at once, by joining their frames end to end.

On a few hundred frames, most of NumPy's time goes on starting each operation.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import is_dataclass
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")
Tree = Any  # Arrays, integers and None, nested to any depth in tuples, dicts and dataclasses.


def for_each(work: Callable[..., Result], arguments: Sequence[tuple[Tree, ...]]) -> list[Result]:
    """Call `work` on each set of arguments. It must treat each frame on its own."""
    if len(arguments) == 1:
        return [work(*arguments[0])]
    groups: dict[Hashable, list[int]] = {}
    for at, each in enumerate(arguments):
        groups.setdefault(_layout(each), []).append(at)
    results: dict[int, Result] = {}
    for members in groups.values():
        together = work(*_joined([arguments[at] for at in members]))
        results.update(zip(members, _split(together, len(members)), strict=True))
    return [results[at] for at in range(len(arguments))]


def _parts(thing: Tree) -> Iterable[Tree]:
    if isinstance(thing, dict):
        return thing.values()
    return vars(thing).values() if is_dataclass(thing) else thing


def _like(thing: Tree, parts: Iterable[Tree]) -> Tree:
    if isinstance(thing, dict):
        return dict(zip(thing, parts, strict=True))
    return tuple(parts) if isinstance(thing, tuple) else type(thing)(*parts)


def _layout(thing: Tree) -> Hashable:
    if isinstance(thing, np.ndarray):
        return thing.shape
    return thing if isinstance(thing, int | None) else tuple(map(_layout, _parts(thing)))


def _joined(things: Sequence[Tree]) -> Tree:
    if isinstance(first := things[0], np.ndarray):
        return np.asfortranarray(np.concatenate(things))
    if isinstance(first, int | None):
        return first
    return _like(first, map(_joined, zip(*map(_parts, things), strict=True)))


def _split(thing: Tree, count: int) -> list[Tree]:
    if isinstance(thing, np.ndarray):
        return list(thing.reshape(count, -1, *thing.shape[1:]))
    parts = [_split(each, count) for each in _parts(thing)]
    return [_like(thing, own) for own in zip(*parts, strict=True)]
