"""A character's notes, checked against the scene and put in the engine's terms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Collection, Object
from mathutils import Vector

from ...engine import noise
from ...engine.gestures import Gesture
from ...engine.inputs import NOTHING, Ignore, Point
from ...engine.looks import (
    REASON_NAMES,
    Blink,
    Details,
    Feature,
    Look,
    Manner,
    Reason,
    Source,
    Style,
)
from ...engine.notes.look_edits import stagger_frames
from ...engine.notes.value import Cue, GestureNote, KeptLook, LookNote, Notes, Thing
from ...engine.overlays.cues import CuedLook, double_take
from ...engine.overlays.loops import Loop
from ...engine.overlays.retakes import Retake
from ...engine.settings import Parts
from ...engine.take import Direction
from ..properties import recordings, settings
from ..properties.cue import OPTIONAL_STYLE
from .body.vehicles import carrier_of, matrix_of
from .characters import Character
from .frame_range import FrameRange
from .index import SceneIndex
from .things.targets import Targets

_WITHOUT_TARGET = (Reason.DAYDREAM, Reason.PATH, Reason.AVERTED, Reason.ANIMATED)
_REASONS = {name: reason for reason, name in REASON_NAMES.items()}


@dataclass(frozen=True)
class CheckedNotes:
    notes: Notes
    direction: Direction
    ignores: tuple[Ignore, ...]
    faults: dict[int, str]  # By id: why a cue or a kept look is skipped, with the remedy.
    reads_places: bool  # Whether a note depends on where an object stands.


def target_fault(armature: Object, target: Object, bone: str) -> str:
    if bone and not (target.pose and bone in target.pose.bones):
        return f"'{target.name}' has no bone '{bone}'. Choose another."
    if target == armature and bone in {"", settings.character(armature).head_bone}:
        return "A character cannot look at its own face. Choose a bone, such as a hand."
    return ""


def feature_fault(feature: str, target: object) -> str:
    if feature == "DEFAULT" or (isinstance(target, Object) and settings.is_character(target)):
        return ""
    return "Only a character has a feature to look at. Add the target as one, or leave it out."


@dataclass(frozen=True)
class NoteChecker:
    """What the notes of a scene's characters are checked against."""

    frame_range: FrameRange
    index: SceneIndex
    targets: Targets  # Whatever a note names is added to these.
    perceivable: int  # How many of the targets can be seen or heard.
    is_followed: bool  # Whether any character follows the gaze of others.

    def check(self, character: Character, notes: Notes) -> CheckedNotes:
        first, seed = self.frame_range.start, character.parameters["seed"]
        stored = settings.character(character.obj)
        enabled = notes.remove(lambda note: not note.enabled)
        looks = (*enabled.cues, *enabled.kept_looks)
        faults = {e.id: fault for e in looks if (fault := self._fault(character.obj, e))}
        cues, kept, ignores = [], [], []
        for note in (each for each in looks if each.id not in faults):
            if note.kind == "IGNORE":
                ignores += self._ignores(note)
            elif isinstance(note, Cue) or note.kind in {"LOOK_AWAY", "TALK_TO"}:
                cues.append(self._cue(character, note, enabled))
            else:
                kept.append(self._kept_look(character, note, enabled))
        for gesture in (each for each in enabled.gestures if each.kind == "DOUBLE_TAKE"):
            cues += self._double_take(character, gesture)
        direction = Direction(
            retakes=tuple(
                Retake(e.seed, e.start - first, e.end + 1 - first, e.settled - first)
                for e in enabled.retakes
            ),
            kept=tuple(kept),
            cues=tuple(cues),
            blinks=tuple(
                Blink(
                    *(e.frame - first, e.amount, e.duration, e.side, e.count),
                    source=Source.KEPT if e.is_kept else Source.CUE,
                )
                for e in enabled.blinks
            ),
            blink_gaps=tuple((e.start - first, e.end + 1 - first) for e in enabled.blink_gaps),
            placed=tuple(map(self._gesture, enabled.gestures)),
            delays=tuple((e.frame - first, e.by) for e in enabled.delays),
            loop=Loop(self.frame_range.frames, seed, stored.start_settled) if stored.loop else None,
            locked=tuple(self._locked_looks(character)) if self.is_followed else (),
        )
        reads_places = not character.vehicle and any(map(_is_in_vehicle_space, looks))
        return CheckedNotes(notes, direction, tuple(ignores), faults, reads_places)

    def _fault(self, armature: Object, note: LookNote) -> str:
        first, last = self.frame_range.start, self.frame_range.end
        if note.end < note.start:
            return "It ends before it starts. Swap its frames."
        if not note.overlaps(first, last):
            return f"It lies outside frames {first} to {last}. Move it, or widen the range."
        target = _target_of(note)
        if note.kind in {"LOOK_AT_POINT", "LOOK_AHEAD"} or (
            note.kind == "LOOK_AWAY" and not target
        ):
            return ""
        if not self._is_in_scene(target):
            return "Its target is not in the scene. Choose another."
        if not isinstance(target, Object):
            return ""
        if _instance_of(note) and self.targets.of_instance(target, _instance_of(note)) is None:
            return f"'{target.name}' no longer has its instance. Choose another target."
        return target_fault(armature, target, note.bone)

    def _is_in_scene(self, target: Thing | None) -> bool:
        members = target.all_objects if isinstance(target, Collection) else [target]
        return any(each in self.index.objects for each in members)

    def _ignores(self, note: LookNote) -> list[Ignore]:
        seen = enumerate(self.targets.all[: self.perceivable])
        columns = tuple(column for column, each in seen if note.target in each.members)
        return [Ignore(columns, *self._frames(note.start, note.end))] if columns else []

    def _cue(self, character: Character, note: Cue | KeptLook, notes: Notes) -> CuedLook:
        (start, stop), seed = self._frames(note.start, note.end), character.parameters["seed"]
        stagger, cut_off = (note.stagger, note.cut_off) if isinstance(note, Cue) else (0, 0)
        start += stagger_frames(stagger, seed, self.frame_range.fps)
        start = min(start, self.frame_range.frames - 1)
        began = self._on_clock(start - cut_off, notes)
        bend = float(noise.signed(np.array([seed]), "cue bend", abs(began))[0])
        details = Details(seed, curvature=bend if character.parameters["use_human_turns"] else 0.0)
        look = Look(start, max(stop, start + 1), Reason.CUE, details, source=Source.CUE)
        look = replace(look, is_shared=isinstance(note, Cue) and bool(note.group))
        look = self._aimed(character, look, note, began)
        return CuedLook(look, note.kind == "LOOK_AWAY", cut_off, is_talk=note.kind == "TALK_TO")

    def _on_clock(self, frame: int, notes: Notes) -> int:
        """A frame of the take, less the time that has been put in before it."""
        return frame - sum(e.by for e in notes.delays if e.frame <= self.frame_range.start + frame)

    def _kept_look(self, character: Character, note: KeptLook, notes: Notes) -> Look:
        reason, aim, details = Reason(note.reason), note.aim, note.details
        # Its target may have been changed since it was kept.
        if note.kind != "LOOK_AHEAD":
            details = replace(details, is_sudden=details.is_sudden or reason in _WITHOUT_TARGET)
            reason, aim = Reason.STATIC if reason in _WITHOUT_TARGET else reason, (0.0, 0.0)
        elif reason not in _WITHOUT_TARGET:
            reason = Reason.DAYDREAM
        frames = self._frames(note.start, note.end)
        look = Look(*frames, reason, details, aim=aim, source=Source.KEPT)
        return self._aimed(character, look, note, self._on_clock(frames[0], notes))

    def _aimed(self, character: Character, look: Look, note: LookNote, began: int) -> Look:
        """The look, with the note's id, style, and target or point."""
        given = {e: getattr(note, e) for e in OPTIONAL_STYLE if getattr(note, f"use_{e}")}
        parts = None if note.parts == "DEFAULT" else Parts[note.parts]
        if note.manner != "DEFAULT":
            given |= {"manner": Manner[note.manner], "began": began}
        if note.feature != "DEFAULT":
            given["feature"] = Feature[note.feature]
        look = replace(look, note=note.id, style=Style(parts, offset=note.offset, **given))
        if note.kind == "LOOK_AT_POINT":
            rides = note.rides_along and character.vehicle is not None
            is_parked = note.rides_along and not rides
            point = self._in_world(character, note.point) if is_parked else note.point
            return replace(look, point=point, rides=rides)
        if note.kind == "LOOK_AHEAD":
            return look
        return replace(look, target=self._column(_target_of(note), note.bone, _instance_of(note)))

    def _in_world(self, character: Character, point: Point) -> Point:
        """A point that rides along, on a vehicle that never moves."""
        obj, bone = carrier_of(character.obj, self.index)
        if not obj or self.index.place(obj).varies:
            return point
        x, y, z = matrix_of(obj, bone) @ Vector(point)
        return x, y, z

    def _column(self, target: Thing | None, bone: str = "", instance: str = "") -> int:
        if isinstance(target, Collection):
            return self.targets.of_collection(target)
        if not isinstance(target, Object):
            return NOTHING
        if instance:
            return self.targets.of_instance(target, instance) or NOTHING
        return self.targets.of_object(target, bone)

    def _gesture(self, note: GestureNote) -> Gesture:
        return Gesture(note.kind, note.frame - self.frame_range.start, note.amount, note.duration)

    def _double_take(self, character: Character, note: GestureNote) -> list[CuedLook]:
        is_there = self._is_in_scene(note.target) and note.target != character.obj
        column, seed = self._column(note.target if is_there else None), character.parameters["seed"]
        found = double_take(self._gesture(note), column, seed, self.frame_range.fps)
        return [e for e in found if e.look.stop > 0 and e.look.start < self.frame_range.frames]

    def _locked_looks(self, character: Character) -> Iterator[Look]:
        known = recordings.targets_in(settings.character(character.obj).lock_targets)
        for each in (look for lock in recordings.loads(character.lock) for look in lock.looks):
            target = known.get(each.target)
            column = (
                self._column(target, each.bone, each.instance)
                if self._is_in_scene(target)
                else NOTHING
            )
            frames, details = self._frames(each.start, each.end), Details(0)
            yield Look(
                *frames, _REASONS[each.reason], details, column, each.point, rides=each.rides
            )

    def _frames(self, start: int, end: int) -> tuple[int, int]:
        return start - self.frame_range.start, end + 1 - self.frame_range.start


def _target_of(note: LookNote) -> Thing | None:
    if isinstance(note, KeptLook) and note.kind == "LOOK_AT":
        return note.collection or note.target
    return note.target


def _instance_of(note: LookNote) -> str:
    return note.instance if isinstance(note, KeptLook) and note.kind != "IGNORE" else ""


def _is_in_vehicle_space(note: LookNote) -> bool:
    return note.kind == "LOOK_AT_POINT" and note.rides_along
