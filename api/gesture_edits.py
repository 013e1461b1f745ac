"""Placing, changing and removing nods, shakes and double takes."""

from dataclasses import dataclass
from typing import Any

from bpy.types import Object

from ..engine.gestures import DURATIONS
from ..engine.notes import edits
from ..engine.notes.value import GestureNote
from ..errors import AttentionError
from ..scene.properties import note_lists, settings
from ..scene.properties.look import GestureSettings
from ..scene.read.frame_range import FrameRange
from ..scene.read.notes import target_fault
from . import checks, notes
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
    items = settings.character(checks.character(armature)).gestures
    found = (Gesture(e.kind, e.frame, e.amount, e.duration, e.target) for e in items if e.enabled)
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
    given = {"kind": kind, "frame": frame, "amount": amount, "duration": duration, "target": target}
    notes.store({rig: edits.place(note_lists.read(rig), _checked(rig, given)) for rig in rigs})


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
    new = _checked(rig, vars(gesture) | ({} if is_aimed else {"target": None}) | changes)
    notes.edit([rig], lambda old: edits.change_gesture(old, gesture.frame, new))


def remove_gestures(armatures: Armatures, start: int | None = None, end: int | None = None) -> None:
    """Remove those that begin on these frames, or all."""
    rigs = checks.characters(armatures)
    first, last = checks.open_range(start, end)
    notes.edit(rigs, lambda old: edits.remove_gestures(old, first, last))


def _checked(rig: Object, given: dict[str, Any]) -> GestureNote:
    scene, kind = checks.scene_of(rig), checks.values(GestureSettings, {"kind": given["kind"]})
    frame = checks.frame_in(FrameRange.of(scene), "frame", given["frame"])
    duration = DURATIONS[kind["kind"]] if given["duration"] is None else given["duration"]
    values = checks.values(GestureSettings, given | {"frame": frame, "duration": duration})
    if target := values["target"]:
        if values["kind"] != "DOUBLE_TAKE":
            raise AttentionError("Only a double take has a target. Leave it out, or add a cue.")
        if scene not in target.users_scene:
            raise AttentionError(f"'{target.name}' is not in the scene. Choose another target.")
        if target_fault(rig, target, ""):
            raise AttentionError("A character cannot look at its own face. Choose another target.")
    return GestureNote(**values)
