"""Placing, changing and removing blinks."""

from typing import Any

from bpy.types import Object

from ..engine.looks import BLINK_TIME
from ..engine.notes import edits
from ..engine.notes.value import BlinkNote
from ..errors import AttentionError
from ..scene.live import listing
from ..scene.properties import note_lists, recordings, settings
from ..scene.properties.look import BlinkSettings
from ..scene.read.frame_range import FrameRange
from . import checks, notes
from .checks import Armatures

WINK_TIME, FLUTTER_TIME = 0.55, 0.2  # Seconds for each.


def add_blink(
    armatures: Armatures,
    frame: int,
    amount: float = 1.0,
    duration: float | None = None,
    side: str = "BOTH",
    count: int = 1,
) -> None:
    """Blink, first most shut on `frame`. It stands in for an automatic one that is near."""
    rigs = checks.characters(armatures)
    usual = FLUTTER_TIME if count != 1 else WINK_TIME if side != "BOTH" else BLINK_TIME
    values = {"amount": amount, "duration": usual if duration is None else duration}
    new = {rig: _checked(rig, frame, **values, side=side, count=count) for rig in rigs}
    notes.store({rig: edits.place(note_lists.read(rig), blink) for rig, blink in new.items()})


def edit_blink(armature: Object, frame: int, /, **changes: Any) -> None:
    """Change any argument of `add_blink`, for the blink that is most shut on a frame."""
    rig = checks.character(armature)
    with checks.solved(rig) as (cache, row):
        blink = next((e for e in listing.editable_blinks(cache, row) if e.frame == frame), None)
    if not blink:
        raise AttentionError(
            f"'{rig.name}' has no blink on frame {frame}. Give one that `blinks` lists."
        )
    if recordings.covers(settings.character(rig).lock, blink.frame):
        raise AttentionError(f"Frame {frame} of '{rig.name}' is locked. Unlock it first.")
    values = {name: value for name, value in vars(blink).items() if name != "source"}
    if unknown := changes.keys() - values.keys():
        raise AttentionError(f"A blink has no '{min(unknown)}'. Use {', '.join(values)}.")
    new = _checked(rig, **values | changes)
    notes.edit([rig], lambda old: edits.change_blink(old, blink.frame, new))


def remove_blinks(armatures: Armatures, start: int, end: int) -> None:
    """Have none that is most shut on these frames, automatic or placed."""
    rigs = checks.characters(armatures)
    ranges = {e: checks.frames_in(FrameRange.of(checks.scene_of(e)), start, end) for e in rigs}
    notes.store({rig: edits.remove_blinks(note_lists.read(rig), *ranges[rig]) for rig in rigs})


def _checked(rig: Object, frame: float, **values: object) -> BlinkNote:
    frame = checks.frame_in(FrameRange.of(checks.scene_of(rig)), "frame", frame)
    return BlinkNote(**checks.values(BlinkSettings, {"frame": frame, **values}))
