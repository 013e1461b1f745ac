"""Writing one character's kept looks, blinks and retakes. Frames are the scene's, ends included."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Collection, Object

from ...engine.inputs import NOTHING
from ...engine.looks import Blink, Look
from ...engine.overlays.retakes import Retake
from ..properties.cue import in_setting_order
from ..properties.declare import discard, discard_where
from ..read.description import SceneDescription
from ..read.notes import DETAILS


def add_look(stored: Any, look: Look, description: SceneDescription) -> None:
    """Keep one that the character chose."""
    row, first = stored.kept_looks.add(), description.frame_range.start
    row.start = first + look.start
    row.end = first + min(look.stop, description.frame_range.frames) - 1
    row.kind, row.reason, row.aim = "LOOK_AHEAD", look.reason, look.aim
    for name in DETAILS:
        setattr(row, name, getattr(look.details, name))
    if look.target != NOTHING:
        set_target(row, description.targets[look.target].owner)
        row.bone = description.targets[look.target].bone
        row.instance = description.targets[look.target].instance
    elif look.point:
        row.point, row.kind, row.rides_along = look.point, "LOOK_AT_POINT", look.rides


def set_target(row: Any, target: Object | Collection | None) -> None:
    row.target = target if isinstance(target, Object) else None
    if hasattr(row, "collection"):
        row.collection = target if isinstance(target, Collection) else None
    row.kind = "LOOK_AT" if target else "LOOK_AHEAD"


def copy_row(rows: Any, index: int) -> Any:
    """A copy at the end of the list. Adding a row leaves references to the others dead."""
    copy, source = rows.add(), rows[index]
    names = [e.identifier for e in source.bl_rna.properties if not e.is_readonly]
    for name in in_setting_order(names):
        if source.is_property_set(name) or name == "kind":
            setattr(copy, name, getattr(source, name))
    return copy


def clear_range(rows: Any, start: int, end: int, spare: Iterable[int] = ()) -> None:
    """Take these frames out of each row with a start and an end, except those at `spare`."""
    emptied = []
    for index in sorted(set(range(len(rows))) - set(spare)):
        first, last = rows[index].start, rows[index].end
        if first > end or last < start:
            continue
        if first < start and last > end:
            copy_row(rows, index).start = end + 1
        if first < start:
            rows[index].end = start - 1
        elif last > end:
            rows[index].start = end + 1
        else:
            emptied.append(index)
    for index in reversed(emptied):
        discard(rows, index)


def add_blink(
    stored: Any, frame: int, amount: float, duration: float, is_kept: bool = False
) -> None:
    row = stored.blinks.add()
    row.frame, row.amount, row.duration, row.is_kept = frame, amount, duration, is_kept


def keep_blinks(stored: Any, blinks: Iterable[Blink], first: int, start: int, end: int) -> None:
    """Store the automatic `blinks` of a range. Their frames count from `first`."""
    for blink in blinks:
        add_blink(stored, first + blink.frame, blink.amount, blink.duration, is_kept=True)
    add_blink_gap(stored, start, end)


def add_blink_gap(stored: Any, start: int, end: int) -> None:
    clear_range(stored.blink_gaps, start, end)
    row = stored.blink_gaps.add()
    row.start, row.end = start, end


def remove_blinks(stored: Any, start: int, end: int) -> None:
    """The stored ones."""
    discard_where(stored.blinks, lambda row: start <= row.frame <= end)


def add_retake(stored: Any, retake: Retake, first: int) -> None:
    frames = first + retake.start, first + retake.stop - 1, first + retake.settled
    discard_where(stored.retakes, lambda older: (older.start, older.end, older.settled) == frames)
    row = stored.retakes.add()
    row.seed, row.start, row.end, row.settled = retake.seed, *frames
