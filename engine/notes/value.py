"""One character's notes, as a value that can be compared, copied and edited without Blender.

Frames are the scene's, and a range includes its end. Each field has the name of the property that
stores it, where its tooltip says what it means.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol, Self

from ..inputs import Point
from ..looks import BLINK_TIME, Details, Reason

NEW = 0  # The id of a note that is in no list yet.


class Thing(Protocol):
    """An object or a collection."""

    @property
    def name(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class Note:
    id: int = NEW  # It stays the same through every edit, and is never given to another note.
    name: str = ""
    enabled: bool = True


@dataclass(frozen=True, kw_only=True)
class Span(Note):
    start: int
    end: int

    def overlaps(self, start: int, end: int) -> bool:
        return min(self.start, self.end) <= end and max(self.start, self.end) >= start


@dataclass(frozen=True, kw_only=True)
class LookNote(Span):
    """What a cue and a kept look both have."""

    kind: str = "LOOK_AHEAD"
    target: Thing | None = None
    bone: str = ""
    point: Point = (0.0, 0.0, 0.0)
    rides_along: bool = False
    is_manual: bool = False
    parts: str = "DEFAULT"
    use_turn_time: bool = False
    turn_time: float = 1.0
    use_head_share: bool = False
    head_share: float = 1.0
    use_chest_share: bool = False
    chest_share: float = 0.0
    use_tilt: bool = False
    tilt: float = 0.0
    offset: tuple[float, float] = (0.0, 0.0)
    use_lids: bool = False
    lids: float = 0.0
    manner: str = "DEFAULT"
    feature: str = "DEFAULT"


@dataclass(frozen=True, kw_only=True)
class Cue(LookNote):
    stagger: float = 0.0
    # For the later part of a cue that was parted in two: how many frames before its start the
    # whole cue began. It goes on ranking, and drawing by chance, as the whole did.
    cut_off: int = 0
    group: str = ""  # See `shared_cues`.


@dataclass(frozen=True, kw_only=True)
class KeptLook(LookNote):
    collection: Thing | None = None  # A target that counts as one thing.
    instance: str = ""
    reason: int = Reason.DAYDREAM
    aim: tuple[float, float] = (0.0, 0.0)
    details: Details


@dataclass(frozen=True, kw_only=True)
class BlinkNote(Note):
    frame: int
    amount: float = 1.0
    duration: float = BLINK_TIME
    side: str = "BOTH"
    count: int = 1
    is_kept: bool = False  # The character chose it, and the animator did not place it.


@dataclass(frozen=True, kw_only=True)
class BlinkGap(Span):
    """Frames that have no automatic blinks."""


@dataclass(frozen=True, kw_only=True)
class GestureNote(Note):
    kind: str
    frame: int
    amount: float
    duration: float
    target: Thing | None = None


@dataclass(frozen=True, kw_only=True)
class RetakeNote(Span):
    """Frames on which the character chooses with another seed."""

    seed: int
    settled: int  # By this frame the pose is that of the take around it again.


@dataclass(frozen=True, kw_only=True)
class Delay(Note):
    """Time has been put in before this frame. What is drawn by chance comes `by` frames later."""

    frame: int
    by: int


LISTS: dict[type[Note], str] = {
    Cue: "cues",
    KeptLook: "kept_looks",
    BlinkNote: "blinks",
    BlinkGap: "blink_gaps",
    GestureNote: "gestures",
    RetakeNote: "retakes",
    Delay: "delays",
}


@dataclass(frozen=True)
class Notes:
    """The order of a list matters: of two notes that are otherwise level, the later one wins."""

    cues: tuple[Cue, ...] = ()
    kept_looks: tuple[KeptLook, ...] = ()
    blinks: tuple[BlinkNote, ...] = ()
    blink_gaps: tuple[BlinkGap, ...] = ()
    gestures: tuple[GestureNote, ...] = ()
    retakes: tuple[RetakeNote, ...] = ()
    delays: tuple[Delay, ...] = ()
    last_id: int = NEW  # The highest that has been given out.

    def __iter__(self) -> Iterator[Note]:
        return (note for name in LISTS.values() for note in getattr(self, name))

    def look(self, note_id: int) -> Cue | KeptLook:
        return next(note for note in (*self.cues, *self.kept_looks) if note.id == note_id)

    def add(self, *new: Note) -> Self:
        """Put each at the end of its list, with the next free id."""
        return self.with_only([*self, *(replace(note, id=NEW) for note in new)])

    def put(self, changed: Note) -> Self:
        """Replace the note that has the same id."""
        return self.replace_each(lambda note: [changed if note.id == changed.id else note])

    def remove(self, is_unwanted: Callable[[Note], bool]) -> Self:
        return self.with_only([note for note in self if not is_unwanted(note)])

    def replace_each(self, replacements: Callable[[Note], list[Note]]) -> Self:
        """Put any number of notes in the place of each. Those that are new are given ids."""
        return self.with_only([each for note in self for each in replacements(note)])

    def with_only(self, notes: list[Note]) -> Self:
        """Sort these into their lists, and give ids to those that are new."""
        lists: dict[str, list[Note]] = {name: [] for name in LISTS.values()}
        last_id = self.last_id
        for note in notes:
            if note.id == NEW:
                last_id += 1
                note = replace(note, id=last_id)
            lists[LISTS[type(note)]].append(note)
        return replace(self, last_id=last_id, **{name: tuple(e) for name, e in lists.items()})
