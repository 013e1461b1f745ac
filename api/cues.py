"""Cues, and the manual target."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bpy.types import Object

from ..engine.notes.value import Cue
from ..errors import AttentionError
from ..scene.properties import note_lists, settings
from ..scene.properties.settings import CueSettings
from ..scene.read.frame_range import FrameRange
from ..scene.read.notes import feature_fault
from . import checks, notes
from .checks import Armatures

GLANCE = 0.6  # Seconds that a manual target is held.


def add_cue(
    armature: Armatures,
    target: Object | Sequence[float] | None = None,
    start: int | None = None,
    end: int | None = None,
    **values: Any,
) -> CueSettings:
    """Have the gaze on `target`, an object or a point, by `start` and through `end`.

    Also takes `kind`, `bone`, `stagger` and any style. Given several characters, it returns the
    last one's cue.
    """
    rigs = checks.characters(armature)
    scene = checks.scene_of(rigs[0])
    start = scene.frame_current if start is None else checks.frame("start", start)
    end = start + round(FrameRange.of(scene).fps) if end is None else checks.frame("end", end)
    if end < start:
        raise AttentionError(
            f"The cue ends on frame {end}, before it starts on {start}. Swap them."
        )
    if target is None or isinstance(target, Object | str):
        values = {"kind": "LOOK_AT" if target else "LOOK_AHEAD", "target": target} | values
    else:
        values = {"kind": "LOOK_AT_POINT", "point": target} | values
    values = checks.style(values)
    aim, bone = values.get("target"), values.get("bone")
    if values["kind"] in {"LOOK_AT", "IGNORE", "TALK_TO"} and not aim:
        raise AttentionError(f"A {values['kind']} cue needs an object as its target. Pass one.")
    if fault := feature_fault(values.get("feature", "DEFAULT"), aim):
        raise AttentionError(fault)
    if bone and not (aim and aim.pose and bone in aim.pose.bones):
        raise AttentionError(f"The target has no bone '{bone}'. Choose one of its bones.")
    return _add(
        rigs, Cue(start=start, end=end, group=uuid.uuid4().hex if rigs[1:] else "", **values)
    )


def _add(rigs: list[Object], cue: Cue) -> CueSettings:
    """Returns the last character's, which is made the active one in each list."""
    notes.edit(rigs, lambda old: old.add(cue))
    for stored in map(settings.character, rigs):
        stored.active_cue = len(stored.cues) - 1
    return settings.character(rigs[-1]).cues[-1]


def remove_cue(armature: Object, index: int) -> None:
    rig = checks.character(armature)
    old = note_lists.read(rig)
    if index not in range(len(old.cues)):
        raise AttentionError(f"'{rig.name}' has {len(old.cues)} cues. Count them from 0.")
    notes.store({rig: old.remove(lambda note: note.id == old.cues[int(index)].id)})
    if len(settings.character(rig).cues) == len(old.cues):
        notes.store({rig: old})
        raise AttentionError("That cue comes from the linked file. Switch it off instead.")


def set_target(armature: Object, point: Sequence[float], frame: int | None = None) -> CueSettings:
    """Glance at a point: a short cue, or a change to the one that is already at that frame."""
    rig = checks.character(armature)
    scene = checks.scene_of(rig)
    frame = scene.frame_current if frame is None else checks.frame("frame", frame)
    place, old = checks.values(CueSettings, {"point": point})["point"], note_lists.read(rig)
    for index, cue in reversed(list(enumerate(old.cues))):
        is_glance = cue.is_manual and cue.kind == "LOOK_AT_POINT" and not cue.rides_along
        if is_glance and cue.enabled and cue.start <= frame <= cue.end:
            notes.store({rig: old.put(replace(cue, point=place))})
            return settings.character(rig).cues[index]
    end = frame + round(GLANCE * FrameRange.of(scene).fps)
    return _add([rig], Cue(kind="LOOK_AT_POINT", point=place, start=frame, end=end, is_manual=True))
