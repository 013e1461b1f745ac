"""Samples of the scene, read once and read again only after an edit that could change them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ....engine.arrays import Floats
from ..materials.textures import ImageCache
from .probes import AnimatedValue, Probe, PropertyProbe, TransformProbe
from .temp_scene import SamplingSetup, temp_scene

SHAPES_AT_ONCE = 1000  # This many still probes are read before the caller gets a turn.


@dataclass
class Samples:
    rows: Floats | None = None  # One for each frame, or a single one for what is still.
    valid_frames: int = 0  # This many, from the start, are up to date.
    stored_frames: int = 0  # This many have been read. Those past `valid_frames` may be stale.


class SampleCache:
    def __init__(self, start: int, frames: int) -> None:
        self.start, self._frames = start, frames
        # For each probe that was read again, the first frame that differed. The caller clears it.
        self.changes: dict[Probe, int] = {}
        self._samples: dict[Probe, Samples] = {}
        self.images = ImageCache()
        self.valid_frames = 0  # This many, from the start, are up to date for all probes.

    def watch(self, probes: Iterable[Probe]) -> None:
        """Keep samples of these probes, and drop all others."""
        self._samples = {probe: self._samples.get(probe) or Samples() for probe in probes}
        self._count_valid()

    def invalidate(self, is_suspect: Callable[[Probe], bool]) -> None:
        for probe, samples in self._samples.items():
            if is_suspect(probe):
                samples.valid_frames = 0
        self._count_valid()

    def _count_valid(self) -> None:
        counts = (
            s.valid_frames for p, s in self._samples.items() if p.varies or not s.valid_frames
        )
        self.valid_frames = min(counts, default=self._frames)

    def rows(self, probe: Probe, frames: slice) -> Floats:
        """(frames, values), or (1, values) for a probe that does not vary."""
        rows = self._samples[probe].rows
        assert rows is not None
        return rows[frames if probe.varies else slice(1)].astype(float)

    def signal(self, signal: AnimatedValue, frames: slice) -> Floats | float:
        return self.rows(signal, frames)[:, 0] if isinstance(signal, PropertyProbe) else signal

    def advance(self, setup: SamplingSetup, frames: int, time_budget: float) -> Iterator[int]:
        """Read the first `frames` frames. It yields about every `time_budget` seconds."""
        for probe, samples in self._samples.items():
            # Dragging a prop about is the commonest edit, and needs no temporary scene.
            if not samples.valid_frames and isinstance(probe, TransformProbe) and probe.is_plain:
                matrix = np.array(probe.obj.matrix_basis, np.float32)
                count = self._frames if probe.varies else 1
                self._store(probe, 0, np.broadcast_to(_finite(matrix).ravel(), (count, 16)))
        self._count_valid()
        still = [p for p, s in self._samples.items() if not p.varies and not s.valid_frames]
        for first in range(0, len(still), SHAPES_AT_ONCE):
            self._read(setup, still[first : first + SHAPES_AT_ONCE], 1, np.inf)
            yield 0
        behind = [p for p, s in self._samples.items() if p.varies and s.valid_frames < frames]
        # Playing the whole scene must start at the beginning, so it is read to the end in one go.
        if costly := [probe for probe in behind if probe.dependencies.needs_scene]:
            for probe in costly:
                self._samples[probe].valid_frames = 0
            self._read(setup, costly, self._frames, np.inf)
        while behind := [probe for probe in behind if self._samples[probe].valid_frames < frames]:
            yield self._read(setup, behind, frames, time_budget)

    def _read(
        self, setup: SamplingSetup, probes: Sequence[Probe], stop: int, time_budget: float
    ) -> int:
        # Those furthest behind go first, and only until they have caught up with the others.
        counts = sorted({self._samples[probe].valid_frames for probe in probes})
        first, stop = counts[0], min([stop, *counts[1:]])
        probes = [probe for probe in probes if self._samples[probe].valid_frames == first]
        frames = range(self.start + first, self.start + stop)
        tables = read(setup, probes, frames, self.images, time_budget)
        for probe, table in zip(probes, tables, strict=True):
            self._store(probe, first, table)
        self._count_valid()
        return first + len(tables[0])

    def _store(self, probe: Probe, first: int, table: Floats) -> None:
        samples, stop = self._samples[probe], first + len(table)
        if samples.rows is None:
            samples.rows = np.zeros(
                (self._frames if probe.varies else 1, table.shape[1]), np.float32
            )
        old = samples.rows[first : min(stop, samples.stored_frames)]
        changed = np.flatnonzero((old != table[: len(old)]).any(axis=1))
        samples.rows[first:stop] = table
        samples.valid_frames, samples.stored_frames = stop, max(samples.stored_frames, stop)
        if len(changed):
            self.changes[probe] = min(first + int(changed[0]), self.changes.get(probe, stop))


def read(
    setup: SamplingSetup,
    probes: Sequence[Probe],
    frames: range,
    images: ImageCache,
    time_budget: float = np.inf,
) -> list[Floats]:
    """A table for each probe, with a row for each frame, or for as many as there is time for."""
    began = time.perf_counter()

    def in_time() -> Iterator[int]:
        yield frames[0]
        # Reading lasts at least as long as setting up did, so that setting up cannot dominate.
        now = time.perf_counter()
        deadline = now + max(time_budget, now - began)
        yield from takewhile(lambda _: time.perf_counter() < deadline, frames[1:])

    with reading(setup, probes, len(frames), images) as read_frames:
        return read_frames(in_time())


@contextmanager
def reading(
    setup: SamplingSetup, probes: Sequence[Probe], count: int, images: ImageCache
) -> Iterator[Callable[[Iterable[int]], list[Floats]]]:
    """Gives a function that reads a table for each probe. About `count` frames will be read."""
    needs_scene = any(probe.varies and probe.dependencies.needs_scene for probe in probes)
    without_gaze = {*setup.layered} - setup.copies.keys()
    kinds = [probe.likeness() if probe.obj in without_gaze else probe for probe in probes]
    distinct = dict(zip(kinds, probes, strict=True))
    with temp_scene(setup, count, needs_scene) as temp:
        prepared = [probe.prepare(temp, images) for probe in distinct.values()]

        def read_frames(frames: Iterable[int]) -> list[Floats]:
            tables: list[list[Floats | Sequence[float]]] = [[] for _ in prepared]
            readers = None
            for frame in frames:
                temp.go_to(frame)
                readers = readers or [(temp.evaluated(obj), reader) for obj, reader in prepared]
                for table, (obj, reader) in zip(tables, readers, strict=True):
                    table.append(reader(obj))
            arrays = (_finite(np.array(table, np.float32)) for table in tables)
            by_kind = dict(zip(distinct, arrays, strict=True))
            return [by_kind[kind] for kind in kinds]

        yield read_frames


def _finite(values: Floats) -> Floats:
    values[~np.isfinite(values)] = 0
    return values
