"""What the cache has to tell of looks and blinks. None of it starts any work."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Any

from bpy.types import Collection, Object

from ...engine import looks as engine
from ...engine.arrays import Floats
from ...engine.attention.perception import Verdict
from ...engine.looks import Reason, Source
from ..properties import lock, settings
from . import shown
from .cache import GazeCache

REASONS = {
    Reason.DAYDREAM: "daydream",
    Reason.STATIC: "salient",
    Reason.MOVING: "moving",
    Reason.PATH: "path",
    Reason.LISTENING: "listening",
    Reason.SPEAKING: "speaking",
    Reason.AVERTED: "looking away",
    Reason.CUE: "cue",
    Reason.SOUND: "sound",
    Reason.FOLLOWING: "following",
    Reason.REACHING: "reaching",
}
VERDICTS = {
    Verdict.OPEN: "outranked",
    Verdict.CHOSEN: "chosen",
    Verdict.NOT_PERCEIVED: "not perceived",
    Verdict.NOT_RENDERED: "not rendered",
    Verdict.UNIMPORTANT: "no importance",
    Verdict.TOO_FAR: "too far",
    Verdict.SURROUNDS: "around the eyes",
    Verdict.IGNORED: "ignored by a cue",
    Verdict.NEAR_CAMERA: "near the camera",
    Verdict.STRAIN: "off the path",
    Verdict.OUT_OF_VIEW: "out of view",
    Verdict.KNOWN: "already known",
    Verdict.BLOCKED: "behind something",
    Verdict.NOTICING: "not yet noticed",
}


@dataclass(frozen=True)
class Look:
    """From the frame on which the gaze sets off, or a cue has arrived, to its last."""

    target: Object | Collection | None  # None for a daydream, the path ahead or a point.
    start: int
    end: int
    reason: str  # One of REASONS.
    instance = ""


@dataclass(frozen=True)
class InstanceLook(Look):
    """Its target is the instancer."""

    instance: str = ""  # The same for each look at one instance, and in its `Answer`.


@dataclass(frozen=True)
class Answer:
    """Why one perceivable is, or is not, looked at on a frame."""

    target: Object | Collection
    verdict: str  # One of VERDICTS.
    outranked_by: str  # A name, or the reason for a look that has no target; else "".
    salience: float
    size: float
    color: float
    certainty: float
    point: tuple[float, ...]  # In the world.
    instance: str = ""


@dataclass(frozen=True)
class Blink:
    frame: int  # On which the lids are most shut.
    amount: float
    duration: float


@dataclass(frozen=True)
class ListedLook:
    """A look, with where it comes from."""

    look: Look
    source: Source | None  # None in locked frames, and in a take that plays as it was saved.
    index: int | None = None  # In the list of cues, or of kept looks.


class Results:
    """A read-only view of a cache, as far as that has got. Frames are the scene's."""

    def __init__(self, cache: GazeCache) -> None:
        self._cache, self._description = cache, cache.description
        self._first, self._last = (
            cache.description.frame_range.start,
            cache.description.frame_range.end,
        )

    def looks(self, row: int) -> list[ListedLook]:
        character, stored = self._description.characters[row], self._stored(row)
        found = self._own_looks(row)
        saved = shown.saved_take(self._cache, row)
        if saved and saved.looks:
            found = _from_names(saved.looks, stored.saved_targets)
        if character.lock:
            approved = lock.loads(character.lock)
            after = (
                replace(e, look=replace(e.look, start=max(e.look.start, approved.last + 1)))
                for e in found
            )
            found = [*_from_names(approved.looks, stored.lock_targets), *after]
        return [each for each in found if each.look.start <= each.look.end]

    def named_looks(self, row: int) -> list[tuple[str, int, int, str]]:
        """As a lock stores them."""
        looks = (each.look for each in self.looks(row))
        return [(e.target.name if e.target else "", e.start, e.end, e.reason) for e in looks]

    def blinks(self, row: int) -> list[tuple[Blink, Source]]:
        take = self._cache.takes.get(row)
        return [
            (Blink(self._first + each.frame, each.amount, each.duration), each.source)
            for each in (take.blinks if take else ())
            if each.frame in self._cache.all_frames
        ]

    def look_on(self, row: int, frame: int) -> engine.Look | None:
        """The engine's own record."""
        index, take = self._description.frame_range.index(frame), self._cache.takes.get(row)
        if not take or row in self._cache.stale_takes or index >= take.frames:
            return None
        return take.looks[bisect_right(take.looks, index, key=lambda look: look.start) - 1]

    def explain(self, row: int, frame: int) -> list[Answer]:
        """The most salient first. Empty until the cache has reached the frame."""
        cache, index = self._cache, self._description.frame_range.index(frame)
        look = self.look_on(row, frame)
        if not look or cache.arrays.done < cache.frames_to_sample(index + 1):
            return []
        seed = self._description.characters[row].parameters["seed"]
        notes = cache.attention.explain(row, look.details.seed, index)
        if not (notes := notes or cache.attention.explain(row, seed, index)):
            return []
        # An overlay may have put another look in the place of attention's own.
        verdicts = [
            Verdict.OPEN if each == Verdict.CHOSEN else Verdict(each) for each in notes.verdicts
        ]
        verdicts[look.target : look.target + 1] = (
            [Verdict.CHOSEN] if look.target < len(verdicts) else []
        )
        chosen = self._description.targets[look.target].owner
        winner = chosen.name if chosen else REASONS[look.reason]
        answers = [
            Answer(
                target=target.owner,
                verdict=VERDICTS[verdicts[column]],
                outranked_by=winner if verdicts[column] == Verdict.OPEN else "",
                salience=float(notes.salience[column]),
                size=float(notes.size[column]),
                color=float(notes.color[column]),
                certainty=float(notes.certainty[column]),
                point=tuple(cache.arrays.all_frames.points[index, column].tolist()),
                instance=target.instance,
            )
            for column, target in enumerate(self._description.targets)
            if target.owner and target.is_tagged and cache.arrays.owner[column] != row
        ]
        return sorted(answers, key=lambda answer: -answer.salience)

    def aim(self, row: int, frame: int) -> tuple[Floats, Floats] | None:
        """In the world: the point that the character means to look at, and the one it looks at."""
        index, character = (
            self._description.frame_range.index(frame),
            self._description.characters[row],
        )
        if not self._cache.motion.solved[index, row]:
            return None
        is_changed = character.loop or character.lock or character.saved_take
        channels = (
            shown.channels(self._cache, row) if is_changed else self._cache.motion.channels[row]
        )
        return channels["target"][index], channels["gaze"][index]

    def _own_looks(self, row: int) -> list[ListedLook]:
        take, targets = self._cache.takes.get(row), self._description.targets
        if not take or any(look.target >= len(targets) for look in take.looks):
            return []
        found = []
        for look in take.looks:
            frames = self._first + look.start, min(self._first + look.stop - 1, self._last)
            listed = Look(targets[look.target].owner, *frames, REASONS[look.reason])
            if instance := targets[look.target].instance:
                listed = InstanceLook(**vars(listed), instance=instance)
            found.append(ListedLook(listed, look.source, look.index))
        return found

    def _stored(self, row: int) -> Any:
        return settings.character(self._description.characters[row].obj)


def _from_names(looks: list[tuple[str, int, int, str]], rows: Any) -> list[ListedLook]:
    targets = lock.stored_targets(rows)
    return [
        ListedLook(Look(targets.get(name), start, end, reason), None)
        for name, start, end, reason in looks
    ]
