"""Each character's take, and whether it is still true. A take holds or fails as a whole."""

from collections.abc import Iterable, Iterator, Sequence

from ...engine import take
from ...engine.inputs import EngineInput
from ...engine.motion.animate import POSES_IN_A_STEP
from ...engine.take import Direction, Take


class TakeCache:
    def __init__(self, characters: int) -> None:
        # One that is out of date is kept until it is replaced, to tell which frames have changed.
        self._takes: dict[int, Take] = {}
        self._stale = set(range(characters))
        self._frames = 0  # How many the shortest take covers.
        # The last character's own looks. Notes come one after another, and do not change these.
        self._unkept: take.Unkept | None = None

    def invalidate(self, rows: Iterable[int], keep_own_looks: bool = False) -> None:
        self._stale.update(rows)
        self._unkept = self._unkept if keep_own_looks else None

    def covers(self, frames: int) -> bool:
        """Whether every take is true for this many frames."""
        return not self._stale and self._frames >= frames

    def latest(self, row: int) -> Take | None:
        """The take even if it is out of date, so that there is something to draw meanwhile."""
        return self._takes.get(row)

    def current(self, row: int) -> Take | None:
        return None if row in self._stale else self._takes.get(row)

    def __getitem__(self, row: int) -> Take:
        return self._takes[row]

    def advance(
        self, inputs: EngineInput, directions: Sequence[Direction], chosen: take.Chosen, frames: int
    ) -> Iterator[tuple[int, Take | None]]:
        """Make every take true for `frames`. Yields each row that is redone, with its old take."""
        self._stale.update(row for row, each in self._takes.items() if each.frames < frames)
        # A note on any character can start a wave of followers.
        are_linked = bool(self._stale) and inputs.parameters.is_used("follow_gaze")
        if are_linked:
            self.invalidate(range(len(directions)))
        rows, at_once = sorted(self._stale), max(POSES_IN_A_STEP // frames, 1)
        batches = [
            {row: directions[row] for row in rows[first : first + at_once]}
            for first in range(0, len(rows), at_once)
        ]
        follows = take.followers(inputs, batches, chosen, frames) if are_linked else {}
        for batch in batches:
            last = self._unkept
            if last and [last.view.row] == rows and last.view.frames == frames:
                own_looks = [last]
            else:
                own_looks = take.unkept(inputs, batch, chosen, frames, follows)
            for each in own_looks:
                row, self._unkept = each.view.row, each if len(rows) == 1 else None
                old, self._takes[row] = self.latest(row), take.direct(inputs, each, batch[row])
                self._stale.discard(row)
                self._frames = min(self._frames, frames) or frames
                yield row, old
        self._frames = min(each.frames for each in self._takes.values())
