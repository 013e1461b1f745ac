"""Placing, changing and removing blinks."""

from typing import Any

from bpy.types import Object

from ..engine.looks import BLINK_TIME
from ..errors import AttentionError
from ..scene.live import scheduler, stored_looks
from ..scene.properties import settings
from ..scene.properties.look import BlinkSettings
from ..scene.read.frame_range import FrameRange
from . import checks
from .checks import Armatures
from .queries import blinks_of_take


def add_blink(
    armatures: Armatures, frame: int, amount: float = 1.0, duration: float | None = None
) -> None:
    """Blink, most shut on `frame`. It stands in for an automatic one that is near."""
    rigs = checks.characters(armatures)
    duration = BLINK_TIME if duration is None else duration
    checked = [_checked(rig, frame, amount, duration) for rig in rigs]
    with scheduler.writing_notes():
        for rig, values in zip(rigs, checked, strict=True):
            _place(rig, **values)


def edit_blink(armature: Object, frame: int, /, **changes: Any) -> None:
    """Change the `frame`, `amount` or `duration` of the blink that is most shut on a frame."""
    rig = checks.character(armature)
    if not (blink := next((e for e in blinks_of_take(rig) if e.frame == frame), None)):
        raise AttentionError(
            f"'{rig.name}' has no blink on frame {frame}. Give one that `blinks` lists."
        )
    if unknown := changes.keys() - vars(blink).keys():
        raise AttentionError(f"A blink has no '{min(unknown)}'. Use frame, amount or duration.")
    values = _checked(rig, **vars(blink) | changes)
    with scheduler.writing_notes():
        _remove(rig, blink.frame, blink.frame)
        _place(rig, **values)


def remove_blinks(armatures: Armatures, start: int, end: int) -> None:
    """Have none that is most shut on these frames, automatic or placed."""
    rigs = checks.characters(armatures)
    ranges = [checks.frames_in(FrameRange.of(checks.scene_of(rig)), start, end) for rig in rigs]
    with scheduler.writing_notes():
        for rig, frames in zip(rigs, ranges, strict=True):
            _remove(rig, *frames)


def _checked(rig: Object, frame: Any, amount: Any, duration: Any) -> dict[str, Any]:
    checks.room_for(rig, "blinks", 1)
    frame = checks.frame_in(FrameRange.of(checks.scene_of(rig)), "frame", frame)
    return checks.values(BlinkSettings, {"frame": frame, "amount": amount, "duration": duration})


def _place(rig: Object, frame: int, amount: float, duration: float) -> None:
    stored_looks.remove_blinks(settings.character(rig), frame, frame)
    stored_looks.add_blink(settings.character(rig), frame, amount, duration)


def _remove(rig: Object, start: int, end: int) -> None:
    stored_looks.remove_blinks(settings.character(rig), start, end)
    stored_looks.add_blink_gap(settings.character(rig), start, end)
