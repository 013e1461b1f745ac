"""Placing, changing and removing nods, shakes and double takes."""

from dataclasses import dataclass
from typing import Any

from bpy.types import Object

from ..engine.gestures import DURATIONS
from ..errors import AttentionError
from ..scene.live import scheduler
from ..scene.properties import settings
from ..scene.properties.declare import discard_where
from ..scene.properties.look import GestureSettings
from ..scene.read import notes
from ..scene.read.frame_range import FrameRange
from . import checks
from .checks import Armatures


@dataclass(frozen=True)
class Gesture:
    kind: str
    frame: int  # On which it begins.
    amount: float
    duration: float
    target: Object | None


def gestures(armature: Object) -> list[Gesture]:
    """Those that were placed, in order."""
    rows = settings.character(checks.character(armature)).gestures
    found = (Gesture(e.kind, e.frame, e.amount, e.duration, e.target) for e in rows if e.enabled)
    return sorted(found, key=lambda each: each.frame)


def add_gesture(
    armatures: Armatures,
    kind: str,
    frame: int,
    amount: float = 1.0,
    duration: float | None = None,
    *,
    target: Object | None = None,
) -> None:
    """Begin a "NOD", "SHAKE" or "DOUBLE_TAKE" on `frame`, in place of any that begins there.

    A double take is at `target`, or else at whatever is being looked at.
    """
    rigs = checks.characters(armatures)
    given = vars(Gesture(kind, frame, amount, duration, target))  # pyright: ignore[reportArgumentType]
    checked = [_checked(rig, given) for rig in rigs]
    with scheduler.writing_notes():
        for rig, values in zip(rigs, checked, strict=True):
            _place(rig, values)


def edit_gesture(armature: Object, frame: int, /, **changes: Any) -> None:
    """Change the `kind`, `frame`, `amount`, `duration` or `target` of one that begins there."""
    rig = checks.character(armature)
    if not (gesture := next((each for each in gestures(rig) if each.frame == frame), None)):
        raise AttentionError(
            f"'{rig.name}' has no gesture on frame {frame}. Give one that `gestures` lists."
        )
    if unknown := changes.keys() - vars(gesture).keys():
        raise AttentionError(
            f"A gesture has no '{min(unknown)}'. Use kind, frame, amount, duration or target."
        )
    is_aimed = str(changes.get("kind", gesture.kind)).upper() == "DOUBLE_TAKE"
    values = _checked(rig, vars(gesture) | ({} if is_aimed else {"target": None}) | changes)
    with scheduler.writing_notes():
        _remove(rig, gesture.frame, gesture.frame)
        _place(rig, values)


def remove_gestures(armatures: Armatures, start: int | None = None, end: int | None = None) -> None:
    """Remove those that begin on these frames, or all."""
    rigs = checks.characters(armatures)
    first = -checks.LAST_FRAME if start is None else checks.frame("start", start)
    last = checks.LAST_FRAME if end is None else checks.frame("end", end)
    checks.require_order(first, last)
    with scheduler.writing_notes():
        for rig in rigs:
            _remove(rig, first, last)


def _checked(rig: Object, given: dict[str, Any]) -> dict[str, Any]:
    checks.room_for(rig, "gestures", 1)
    scene, kind = checks.scene_of(rig), checks.values(GestureSettings, {"kind": given["kind"]})
    frame = checks.frame_in(FrameRange.of(scene), "frame", given["frame"])
    duration = DURATIONS[kind["kind"]] if given["duration"] is None else given["duration"]
    values = checks.values(GestureSettings, given | {"frame": frame, "duration": duration})
    if target := values["target"]:
        if values["kind"] != "DOUBLE_TAKE":
            raise AttentionError("Only a double take has a target. Leave it out, or add a cue.")
        if scene not in target.users_scene:
            raise AttentionError(f"'{target.name}' is not in the scene. Choose another target.")
        if notes.target_fault(rig, target, ""):
            raise AttentionError("A character cannot look at its own face. Choose another target.")
    return values


def _place(rig: Object, values: dict[str, Any]) -> None:
    _remove(rig, values["frame"], values["frame"])
    checks.assign(settings.character(rig).gestures.add(), values)


def _remove(rig: Object, start: int, end: int) -> None:
    discard_where(settings.character(rig).gestures, lambda row: start <= row.frame <= end)
