"""Editing single looks. A look that is edited is kept, and a cue stays a cue."""

from bisect import bisect_right
from typing import Any

from bpy.types import Collection, Object

from ..engine.looks import Details, Look, Reason, Source
from ..errors import AttentionError
from ..scene.live import scheduler, stored_looks
from ..scene.properties import lock, settings
from ..scene.properties.cue import STYLE
from ..scene.properties.declare import discard
from ..scene.properties.look import KeptLookSettings
from ..scene.read import notes
from . import checks

EDITABLE = ("start", "end", "target", "bone", *STYLE, "stagger")


def keep_look(armature: Object, frame: int | None = None) -> KeptLookSettings:
    """Keep the look on a frame, whatever is changed later. What it returns has a cue's fields."""
    editor = LookEditor(armature, frame)
    if editor.look.source == Source.CUE:
        raise AttentionError(
            f"The look on frame {editor.frame} is a cue already. Edit it in the list."
        )
    with scheduler.writing_notes():
        return editor.rows(editor.look)[editor.stored_index(editor.look)]


def edit_look(armature: Object, frame: int, **changes: Any) -> None:
    """Change the `start`, `end`, `target` or style of the look on a frame. Neighbours give way.

    A target is an object, a collection, a point, or None for straight ahead. A style of None is
    left to the character again.
    """
    apply_changes(LookEditor(armature, frame), changes)


def apply_changes(editor: "LookEditor", changes: dict[str, Any]) -> None:
    """The notes must be as they were when the editor was made."""
    editor.require_editable()
    if unknown := changes.keys() - set(EDITABLE):
        raise AttentionError(f"A look has no '{min(unknown)}'. Use one of {', '.join(EDITABLE)}.")
    look, frame_range = editor.look, editor.frame_range
    start, end = editor.frames_of(look)
    new = checks.frames_in(frame_range, changes.pop("start", start), changes.pop("end", end))
    aim = editor.checked_aim(changes)
    values = checks.style({name: changes[name] for name in changes.keys() - {"target", "bone"}})
    if look.source != Source.CUE:
        seed = settings.character(editor.rig).seed
        delay = notes.stagger_frames(values.pop("stagger", 0), seed, frame_range.fps)
        new = min(new[0] + delay, new[1]), new[1]

    with scheduler.writing_notes():
        index = editor.stored_index(look)
        row = editor.rows(look)[index]
        if "target" in changes:
            _retarget(row, changes["target"])
        checks.assign(row, aim | values)
        if new != (start, end):
            editor.move(index, *new)


def split_look(armature: Object, frame: int) -> None:
    """Make two looks of one, the second starting on `frame`. Both are kept."""
    editor = LookEditor(armature, frame)
    editor.require_editable()
    if editor.frame == editor.frames_of(editor.look)[0]:
        raise AttentionError(f"A look starts on frame {editor.frame} already. Split it later.")
    with scheduler.writing_notes():
        index, rows = editor.stored_index(editor.look), editor.rows(editor.look)
        second = stored_looks.copy_row(rows, index)
        second.start, second.end = editor.frame, max(second.end, editor.frame)
        if editor.look.source == Source.CUE:
            second.stagger = 0
        rows[index].end = editor.frame - 1


def remove_look(armature: Object, frame: int) -> None:
    """Take out the look on a frame. A neighbour closes the gap; a cue leaves what was under it."""
    editor = LookEditor(armature, frame)
    editor.require_editable()
    look, stored = editor.look, settings.character(editor.rig)
    if look.source != Source.CUE and not (editor.before or editor.after):
        raise AttentionError("That is the only look. Give it another target instead.")
    with scheduler.writing_notes():
        if look.source == Source.CUE:
            discard(stored.cues, editor.stored_index(look))
            stored.active_cue = min(stored.active_cue, len(stored.cues) - 1)
        else:
            editor.close_gap()


def _retarget(row: Any, target: Any) -> None:
    is_away = row.kind == "LOOK_AWAY" and isinstance(target, Object)
    stored_looks.set_target(row, target if isinstance(target, Object | Collection) else None)
    row.kind, row.bone = "LOOK_AWAY" if is_away else row.kind, ""
    if hasattr(row, "aim"):
        row.aim = row.eye_offset = (0, 0)
        row.reason, row.speed_factor = Reason.DAYDREAM, row.speed_factor or 1


class LookEditor:
    """The look on a frame and its neighbours, as they were before any edit."""

    def __init__(self, armature: Object, frame: int | None) -> None:
        ((self.rig, self.description, take),) = checks.takes([checks.character(armature)])
        self.scene, self.frame_range = self.description.index.scene, self.description.frame_range
        frame = self.scene.frame_current if frame is None else frame
        self.frame = checks.frame_in(self.frame_range, "frame", frame)
        looks = [each for each in take.looks if each.start < self.frame_range.frames]
        index = self.frame_range.index(self.frame)
        at = bisect_right(looks, index, key=lambda look: look.start) - 1
        self.looks, self.look = looks, looks[at]
        self.before, self.after = looks[at - 1] if at else None, next(iter(looks[at + 1 :]), None)
        # Itself, its neighbours, and one that it splits.
        checks.room_for(self.rig, "kept_looks", 4)

    def require_editable(self) -> None:
        text = settings.character(self.rig).lock
        if text and self.frame <= lock.loads(text).last:
            raise AttentionError(
                f"Frame {self.frame} of '{self.rig.name}' is locked. Unlock it first."
            )
        if not _is_editable(self.look):
            raise AttentionError(
                f"The look on frame {self.frame} is not in a list: it closes the loop, or is part "
                "of a double take. Add a cue over it, switch Loop off, or edit the gesture."
            )

    def checked_aim(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The fields to set for a new point or bone, once the target itself is set."""
        target = changes.get("target", self.description.targets[self.look.target].owner)
        if not (target is None or isinstance(target, Object | Collection | str)):
            return checks.style({"point": target, "kind": "LOOK_AT_POINT"})
        values = checks.style({"bone": changes["bone"]} if "bone" in changes else {})
        if not changes.keys() & {"target", "bone"} or (target is None and not values.get("bone")):
            return values
        is_cue = self.look.source == Source.CUE
        kinds = Object if is_cue or values else Object | Collection
        target = checks.require_id(target, kinds, "an object or a point")
        if target.is_embedded_data:
            raise AttentionError("The Scene Collection cannot be a target. Choose one inside it.")
        members = target.all_objects if isinstance(target, Collection) else [target]
        if not any(each in self.description.index.objects for each in members):
            raise AttentionError(f"'{target.name}' is not in the scene. Choose another target.")
        if isinstance(target, Object) and (
            fault := notes.target_fault(self.rig, target, values.get("bone", ""))
        ):
            raise AttentionError(fault)
        return values

    def frames_of(self, look: Look) -> tuple[int, int]:
        first = self.frame_range.start
        return first + look.start, min(first + look.stop - 1, self.frame_range.end)

    def rows(self, look: Look) -> Any:
        stored = settings.character(self.rig)
        return stored.cues if look.source == Source.CUE else stored.kept_looks

    def stored_index(self, look: Look) -> int:
        """Its place in `rows`. A free look is kept first."""
        if look.index is not None:
            if look is self.look and look.source == Source.KEPT:
                self._part_from_other_pieces(look.index)
            return look.index
        stored = settings.character(self.rig)
        stored_looks.add_look(stored, look, self.description)
        return len(stored.kept_looks) - 1

    def _part_from_other_pieces(self, index: int) -> None:
        """A cue may cut a kept look in two. An edit to one piece must leave the other alone."""
        rows, (start, end) = self.rows(self.look), self.frames_of(self.look)
        pieces = [e.start for e in self.looks if (e.source, e.index) == (Source.KEPT, index)]
        if min(pieces) < self.look.start:
            stored_looks.copy_row(rows, index).end = start - 1
            rows[index].start = start
        if max(pieces) > self.look.start:
            stored_looks.copy_row(rows, index).start = end + 1
            rows[index].end = end

    def move(self, index: int, start: int, end: int) -> None:
        """Give the look other frames."""
        old_start, old_end = self.frames_of(self.look)
        self._set_frames(
            self.look, index, start if start != old_start else None, end if end != old_end else None
        )
        if self.look.source == Source.CUE:
            return
        if start > old_start:
            self._extend(self.before, old_start, min(start - 1, old_end))
        if end < old_end:
            self._extend(self.after, max(end + 1, old_start), old_end)
        for cue in self.looks:
            first, last = self.frames_of(cue)
            if cue.source == Source.CUE and cue.index is not None:
                if first < start <= last < old_start:
                    self._set_frames(cue, cue.index, None, start - 1)
                elif old_end < first <= end < last:
                    self._set_frames(cue, cue.index, end + 1, None)
        stored_looks.clear_range(self.rows(self.look), start, end, [index])

    def close_gap(self) -> None:
        # A cue is lengthened only if nothing else can close the gap.
        neighbours = [each for each in (self.before, self.after) if each]
        neighbour = min(neighbours, key=lambda each: each.source == Source.CUE)
        start, end = self.frames_of(self.look)
        spare = self._extend(neighbour, start, end)
        stored_looks.clear_range(self.rows(self.look), start, end, spare)

    def _extend(self, neighbour: Look | None, start: int, end: int) -> list[int]:
        """Have it cover these frames too. Returns its place among the kept looks, if it is one."""
        if neighbour is None or not _is_editable(neighbour):
            first, seed = self.frame_range.start, settings.character(self.rig).seed
            ahead = Look(start - first, end + 1 - first, Reason.DAYDREAM, Details(seed))
            return [self.stored_index(ahead)]
        index, is_before = self.stored_index(neighbour), neighbour.start < self.look.start
        self._set_frames(neighbour, index, None if is_before else start, end if is_before else None)
        return [] if neighbour.source == Source.CUE else [index]

    def _set_frames(self, look: Look, index: int, start: int | None, end: int | None) -> None:
        row = self.rows(look)[index]
        if start is not None:
            seed = settings.character(self.rig).seed
            row.start = start - notes.stagger_frames(
                getattr(row, "stagger", 0), seed, self.frame_range.fps
            )
        if end is not None:
            row.end = end
        # A look that was shown longer than it is stored must not end before it starts.
        row.start, row.end = (
            (row.start, max(row.end, row.start)) if end is None else (min(row.start, end), end)
        )


def _is_editable(look: Look) -> bool:
    return look.source != Source.CUE or look.index is not None
