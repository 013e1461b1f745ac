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


def add_blink(
    armatures: Armatures, frame: int, amount: float = 1.0, duration: float | None = None
) -> None:
    """Blink, most shut on `frame`. It stands in for an automatic one that is near."""
    rigs = checks.characters(armatures)
    duration = BLINK_TIME if duration is None else duration
    new = {rig: _checked(rig, frame, amount, duration) for rig in rigs}
    notes.store({rig: edits.place(note_lists.read(rig), blink) for rig, blink in new.items()})


def edit_blink(armature: Object, frame: int, /, **changes: Any) -> None:
    """Change the `frame`, `amount` or `duration` of the blink that is most shut on a frame."""
    rig = checks.character(armature)
    with checks.solved(rig) as (cache, row):
        blink = next((e for e in listing.editable_blinks(cache, row) if e.frame == frame), None)
    if not blink:
        raise AttentionError(
            f"'{rig.name}' has no blink on frame {frame}. Give one that `blinks` lists."
        )
    if recordings.covers(settings.character(rig).lock, blink.frame):
        raise AttentionError(f"Frame {frame} of '{rig.name}' is locked. Unlock it first.")
    values = {"frame": blink.frame, "amount": blink.amount, "duration": blink.duration}
    if unknown := changes.keys() - values.keys():
        raise AttentionError(f"A blink has no '{min(unknown)}'. Use frame, amount or duration.")
    new = _checked(rig, **values | changes)
    notes.edit([rig], lambda old: edits.change_blink(old, blink.frame, new))


def remove_blinks(armatures: Armatures, start: int, end: int) -> None:
    """Have none that is most shut on these frames, automatic or placed."""
    rigs = checks.characters(armatures)
    ranges = {e: checks.frames_in(FrameRange.of(checks.scene_of(e)), start, end) for e in rigs}
    notes.store({rig: edits.remove_blinks(note_lists.read(rig), *ranges[rig]) for rig in rigs})


def _checked(rig: Object, frame: float, amount: float, duration: float) -> BlinkNote:
    frame = checks.frame_in(FrameRange.of(checks.scene_of(rig)), "frame", frame)
    given = {"frame": frame, "amount": amount, "duration": duration}
    return BlinkNote(**checks.values(BlinkSettings, given))
