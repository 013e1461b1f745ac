"""Editing single looks. A free look that is edited is kept, and a cue stays a cue."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from bpy.types import Collection, Object

from ..engine.notes import look_edits
from ..engine.notes.look_edits import Fields
from ..engine.notes.shared_cues import following
from ..engine.notes.value import Cue, KeptLook, Notes
from ..errors import AttentionError
from ..scene.live import pieces
from ..scene.properties import note_lists, recordings, settings
from ..scene.properties.cue import STYLE
from ..scene.properties.look import KeptLookSettings
from ..scene.properties.shared_cues import copies
from ..scene.read.notes import feature_fault, target_fault
from . import checks, notes
from .checks import Armatures

EDITABLE = ("start", "end", "kind", "target", "bone", *STYLE, "stagger")


def keep_look(armature: Object, frame: int | None = None) -> KeptLookSettings:
    """Keep the look on a frame, whatever is changed later. What it returns has a cue's fields."""
    editor = LookEditor(armature, frame)
    if not editor.piece.note:
        editor.editable_note()
    if editor.piece.is_cue:
        raise AttentionError(
            f"The look on frame {editor.frame} is a cue already. Edit it in the list."
        )
    with checks.solved(editor.rig) as (cache, row):
        checks.require_live_on_show(cache, row, editor.frame, editor.frame)
    kept, note_id = look_edits.keep(editor.timeline, editor.at)
    notes.store({editor.rig: kept})
    return next(item for item in settings.character(editor.rig).kept_looks if item.id == note_id)


def edit_look(armature: Armatures, frame: int, **changes: Any) -> None:
    """Change the `start`, `end`, `target` or style of the look on a frame. Neighbours give way.

    A target is an object, a collection, a point, or None for straight ahead. A style of None is
    left to the character again.
    """
    _edit_each(armature, frame, lambda editor: editor.changed(**changes))


def split_look(armature: Armatures, frame: int) -> None:
    """Make two looks of one, the second starting on `frame`. Both are kept."""
    _edit_each(armature, frame, LookEditor.split)


def remove_look(armature: Armatures, frame: int) -> None:
    """Take out the look on a frame. A neighbour closes the gap; a cue leaves what was under it."""
    _edit_each(armature, frame, LookEditor.removed)


def _edit_each(armatures: Armatures, frame: int, edit: Callable[["LookEditor"], Notes]) -> None:
    """A cue that they share is edited as one, even for those that its stagger makes late."""
    rigs, new, later = checks.characters(armatures), {}, []
    for rig in (each for each in rigs if each not in new):
        if (editor := LookEditor(rig, frame, rigs)).group:
            new = editor.for_all(edit(editor)) | new
        else:
            later.append(editor)
    new |= {editor.rig: edit(editor) for editor in later if editor.rig not in new}
    notes.store(new)


def sharing(armature: Object, frame: int) -> list[Object]:
    """The character, and the others who have the cue that it follows on this frame."""
    group = LookEditor(armature, frame).group
    others = (rig for rig, _ in copies(group) if rig.users_scene and settings.may_change(rig))
    return list(dict.fromkeys([armature, *(others if group else ())]))


class LookEditor:
    """The look on a frame. Each edit starts from the notes as they were when this was made."""

    def __init__(self, armature: Object, frame: int | None, among: Sequence[Object] = ()) -> None:
        """If the look is a cue that some of `among` share, their notes are edited too."""
        with checks.solved(armature) as (cache, row):
            self._description, self.timeline = cache.description, pieces.timeline(cache, row)
        self.rig = self._description.characters[row].obj
        frame = self._description.index.scene.frame_current if frame is None else frame
        self.frame = checks.frame_in(self._description.frame_range, "frame", frame)
        self.at = self.timeline.place_of(self.frame)
        self.piece, self._among = self.timeline.pieces[self.at], among
        self.group = self.piece.note.group if isinstance(self.piece.note, Cue) else ""

    @cached_property
    def others(self) -> dict[Object, Notes]:
        """The notes of those who share the cue."""
        found = {e: note_lists.read(e) for e in self._among if self.group and e != self.rig}
        return {e: own for e, own in found.items() if any(c.group == self.group for c in own.cues)}

    def for_all(self, edited: Notes) -> dict[Object, Notes]:
        others = {e: following(own, edited, self.group) for e, own in self.others.items()}
        return {self.rig: edited} | others

    def split(self) -> Notes:
        self.editable_note()
        if self.frame == self.piece.start:
            raise AttentionError(f"A look starts on frame {self.frame} already. Split it later.")
        return look_edits.split(self.timeline, self.at, self.frame)

    def removed(self) -> Notes:
        self.editable_note()
        if not self.piece.is_cue and len(self.timeline.pieces) == 1:
            raise AttentionError("That is the only look. Give it another target instead.")
        return look_edits.remove(self.timeline, self.at)

    def editable_note(self) -> Cue | KeptLook:
        """Raises if the look cannot be edited."""
        if recordings.covers(settings.character(self.rig).lock, self.frame):
            raise AttentionError(
                f"Frame {self.frame} of '{self.rig.name}' is locked. Unlock it first."
            )
        if not self.piece.note:
            raise AttentionError(
                f"The look on frame {self.frame} is not in a list: it closes the loop, or is part "
                "of a double take. Add a cue over it, switch Loop off, or edit the gesture."
            )
        return self.piece.note

    def changed(self, **changes: Any) -> Notes:
        note, timeline = self.editable_note(), self.timeline
        if unknown := changes.keys() - set(EDITABLE):
            raise AttentionError(
                f"A look has no '{min(unknown)}'. Use one of {', '.join(EDITABLE)}."
            )
        frames = changes.pop("start", self.piece.start), changes.pop("end", self.piece.end)
        start, end = checks.frames_in(self._description.frame_range, *frames)
        aim = self._checked_aim(note, changes)
        style = checks.style({name: changes[name] for name in changes.keys() - {"target", "bone"}})
        if style.get("kind", "LOOK_AWAY") not in {"LOOK_AWAY", "LOOK_AT"}:
            raise AttentionError("A look's kind can be LOOK_AT or LOOK_AWAY. Or give it a target.")
        if fault := feature_fault(style.get("feature", "DEFAULT"), aim.get("target", note.target)):
            raise AttentionError(fault)
        if isinstance(note, KeptLook):
            # A kept look has no stagger to store, so the delay goes into its start.
            delay = look_edits.stagger_frames(style.pop("stagger", 0), timeline.seed, timeline.fps)
            start = min(start + delay, end)
        return look_edits.change(timeline, self.at, {**aim, **style}, start, end)

    def _checked_aim(self, note: Cue | KeptLook, changes: dict[str, Any]) -> Fields:
        """The fields to set for a new target or bone."""
        target: Any = changes.get("target", note.target)
        if not isinstance(target, Object | Collection | str | None):
            return look_edits.aimed_at_point(note, checks.style({"point": target})["point"])
        bone = checks.style({"bone": changes["bone"]}) if "bone" in changes else {}
        if changes.get("target") is not None or bone.get("bone"):
            may_be_whole = isinstance(note, KeptLook) and not bone
            kinds = Object | Collection if may_be_whole else Object
            target = checks.require_id(target, kinds, "an object or a point")
            self._require_in_scene(target, bone.get("bone", ""))
        if "target" not in changes:
            return bone
        if isinstance(target, Collection):
            return look_edits.aimed_at(note, collection=target)
        return {**look_edits.aimed_at(note, target if isinstance(target, Object) else None), **bone}

    def _require_in_scene(self, target: Object | Collection, bone: str) -> None:
        if target.is_embedded_data:
            raise AttentionError("The Scene Collection cannot be a target. Choose one inside it.")
        members = target.all_objects if isinstance(target, Collection) else [target]
        if not any(each in self._description.index.objects for each in members):
            raise AttentionError(f"'{target.name}' is not in the scene. Choose another target.")
        if isinstance(target, Object) and (fault := target_fault(self.rig, target, bone)):
            raise AttentionError(fault)
