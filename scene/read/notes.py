"""Stored cues, kept looks, blinks and retakes, checked and put in the engine's terms."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...engine import noise
from ...engine.gestures import Gesture
from ...engine.inputs import NOTHING, Ignore
from ...engine.looks import Blink, Details, Look, Reason, Source, Style
from ...engine.overlays.cues import Cue, double_take
from ...engine.overlays.retakes import Retake
from ...engine.settings import Parts
from ...engine.take import Notes
from ..properties import settings
from ..properties.cue import OPTIONAL_STYLE
from .body.vehicles import carrier_of, matrix_of, vehicle_of
from .frame_range import FrameRange
from .index import SceneIndex
from .things.targets import Targets

LOOP_SHORTEST = 3.0  # A loop longer than these seconds goes back to its opening for the seam,
LOOP_RETURN = 0.9  # this long before its end,
LOOP_CLEAR = 1.5  # unless a cue ends this near to that.
DETAILS = tuple(each.name for each in fields(Details))
_DIRECTIONS = (Reason.DAYDREAM, Reason.PATH, Reason.AVERTED)


def fault(armature: Object, row: Any, frame_range: FrameRange, scene_index: SceneIndex) -> str:
    """Why a cue or a kept look must be skipped, with the remedy; "" if it is valid."""
    first, last = frame_range.start, frame_range.end
    if row.end < row.start:
        return "It ends before it starts. Swap its frames."
    if row.end < first or row.start > last:
        return f"It lies outside frames {first} to {last}. Move it, or widen the range."
    if row.kind in {"LOOK_AT_POINT", "LOOK_AHEAD"} or (row.kind == "LOOK_AWAY" and not row.target):
        return ""
    collection = getattr(row, "collection", None)
    members = collection.all_objects if collection else [row.target]
    if not any(each in scene_index.objects for each in members):
        return "Its target is not in the scene. Choose another."
    return "" if collection else target_fault(armature, row.target, row.bone)


def is_in(row: Any, frame_range: FrameRange) -> bool:
    first, last = sorted((row.start, row.end))
    return first <= frame_range.end and last >= frame_range.start


def target_fault(armature: Object, target: Object, bone: str) -> str:
    if bone and not (target.pose and bone in target.pose.bones):
        return f"'{target.name}' has no bone '{bone}'. Choose another."
    if target == armature and bone in {"", settings.character(armature).head_bone}:
        return "A character cannot look at its own face. Choose a bone, such as a hand."
    return ""


def stagger_frames(stagger: float, seed: int, fps: float) -> int:
    return (
        int(noise.draw(np.array([seed]), "stagger")[0] * (int(stagger * fps) + 1)) if stagger else 0
    )


@dataclass
class NoteReader:
    """For one character. After `read`, the last three fields are filled in too."""

    armature: Object
    seed: int
    frame_range: FrameRange
    scene_index: SceneIndex
    targets: Targets
    perceivable: int  # How many of the targets can be seen or heard.
    ignores: list[Ignore] = field(default_factory=list)
    # By place in their lists.
    cue_faults: dict[int, str] = field(default_factory=dict)
    kept_faults: dict[int, str] = field(default_factory=dict)

    def read(self) -> Notes:
        stored, first = settings.character(self.armature), self.frame_range.start
        self.reads_places = False  # Whether a note depends on where an object stands.
        cues = [self._cue(row, index) for index, row in self._valid(stored.cues, self.cue_faults)]
        kept = []
        for index, row in self._valid(stored.kept_looks, self.kept_faults):
            if row.kind in {"LOOK_AWAY", "IGNORE"}:
                cues.append(self._cue(row, None))
            else:
                kept.append(self._kept_look(row, index))
        cues = list(filter(None, cues))
        placed = []
        for row in (each for each in stored.gestures if each.enabled):
            placed.append(Gesture(row.kind, row.frame - first, row.amount, row.duration))
            if row.kind == "DOUBLE_TAKE":
                cues += self._double_take(placed[-1], row.target)
        return Notes(
            placed=tuple(placed),
            retakes=tuple(
                Retake(row.seed, row.start - first, row.end + 1 - first, row.settled - first)
                for row in stored.retakes
                if row.enabled
            ),
            kept=tuple(kept),
            cues=(*cues, *self._closing_cue(cues)) if stored.loop else tuple(cues),
            blinks=tuple(
                Blink(
                    row.frame - first,
                    row.amount,
                    row.duration,
                    Source.KEPT if row.is_kept else Source.CUE,
                )
                for row in stored.blinks
                if row.enabled
            ),
            blink_gaps=tuple(
                (row.start - first, row.end + 1 - first) for row in stored.blink_gaps if row.enabled
            ),
        )

    def _valid(self, rows: Any, faults: dict[int, str]) -> list[tuple[int, Any]]:
        enabled = [(index, row) for index, row in enumerate(rows) if row.enabled]
        for index, row in enabled:
            if message := fault(self.armature, row, self.frame_range, self.scene_index):
                faults[index] = message
            elif (key := _instance(row)) and self.targets.of_instance(row.target, key) is None:
                faults[index] = (
                    f"'{row.target.name}' no longer has its instance. Choose another target."
                )
        return [(index, row) for index, row in enabled if index not in faults]

    def _cue(self, row: Any, index: int | None) -> Cue | None:
        start, stop = self._frames(row)
        if row.kind == "IGNORE":
            seen = enumerate(self.targets.all[: self.perceivable])
            if columns := tuple(column for column, each in seen if row.target in each.members):
                self.ignores.append(Ignore(columns, start, stop))
            return None
        start += stagger_frames(getattr(row, "stagger", 0), self.seed, self.frame_range.fps)
        start = min(start, self.frame_range.frames - 1)
        curvature = float(noise.signed(np.array([self.seed]), "cue bend", abs(start))[0])
        is_human = settings.character(self.armature).use_human_turns
        details = Details(self.seed, curvature=curvature if is_human else 0.0)
        place = self._place(row)
        look = Look(
            start,
            max(stop, start + 1),
            Reason.CUE,
            details,
            *place,
            style=_style(row),
            source=Source.CUE,
            index=index,
            rides=self._rides(row),
        )
        return Cue(look, row.kind == "LOOK_AWAY")

    def _double_take(self, gesture: Gesture, target: Any) -> list[Cue]:
        is_there = target in self.scene_index.objects and target != self.armature
        column = self.targets.of_object(target) if is_there else NOTHING
        found = double_take(gesture, column, self.seed, self.frame_range.fps)
        return [e for e in found if e.look.stop > 0 and e.look.start < self.frame_range.frames]

    def _kept_look(self, row: Any, index: int) -> Look:
        values: Any = {name: getattr(row, name) for name in DETAILS}
        details = Details(**values | {"eye_offset": tuple(row.eye_offset)})
        reason, aim = Reason(row.reason), tuple(row.aim)
        # Its target may have been changed since it was kept.
        if row.kind != "LOOK_AHEAD":
            reason, aim = Reason.STATIC if reason in _DIRECTIONS else reason, (0.0, 0.0)
        elif reason not in _DIRECTIONS:
            reason = Reason.DAYDREAM
        place = self._place(row)
        look = Look(*self._frames(row), reason, details, *place, aim, _style(row))
        return replace(look, source=Source.KEPT, index=index, rides=self._rides(row))

    def _rides(self, row: Any) -> bool:
        is_point = row.kind == "LOOK_AT_POINT" and row.rides_along
        return is_point and vehicle_of(self.armature, self.scene_index) is not None

    def _closing_cue(self, cues: list[Cue]) -> list[Cue]:
        fps, last = self.frame_range.fps, self.frame_range.frames - 1
        is_clear = all(c.look.start > 0 and c.look.stop <= last - LOOP_CLEAR * fps for c in cues)
        if last <= LOOP_SHORTEST * fps or not is_clear:
            return []
        frames = last - round(LOOP_RETURN * fps), last + round(fps)
        look = Look(*frames, Reason.CUE, Details(self.seed), source=Source.CUE)
        return [Cue(look, repeats=0 if settings.character(self.armature).start_settled else None)]

    def _frames(self, row: Any) -> tuple[int, int]:
        return row.start - self.frame_range.start, row.end + 1 - self.frame_range.start

    def _place(self, row: Any) -> tuple[int, Any]:
        """A look's target and point."""
        if row.kind == "LOOK_AT_POINT" and row.rides_along and not self._rides(row):
            self.reads_places = True
            obj, bone = carrier_of(self.armature, self.scene_index)
            is_parked = obj and not self.scene_index.place(obj).varies
            return NOTHING, tuple(matrix_of(obj, bone) @ row.point if is_parked else row.point)
        if row.kind == "LOOK_AT_POINT":
            return NOTHING, tuple(row.point)
        if row.kind == "LOOK_AT" and (collection := getattr(row, "collection", None)):
            return self.targets.of_collection(collection), None
        if key := _instance(row):
            return self.targets.of_instance(row.target, key) or NOTHING, None
        if row.kind != "LOOK_AHEAD" and row.target:
            return self.targets.of_object(row.target, row.bone), None
        return NOTHING, None


def _instance(row: Any) -> str:
    return (
        getattr(row, "instance", "") if row.kind in {"LOOK_AT", "LOOK_AWAY"} and row.target else ""
    )


def _style(row: Any) -> Style:
    given = {name: getattr(row, name) for name in OPTIONAL_STYLE if getattr(row, f"use_{name}")}
    parts = None if row.parts == "DEFAULT" else Parts[row.parts]
    return Style(parts, offset=tuple(row.offset), **given)
