# pyright: reportInvalidTypeForm=false
"""Selecting many notes in the Timeline's lanes, and moving, duplicating and pasting them."""

import bpy
from bpy.props import BoolProperty, EnumProperty
from bpy.types import Event, Object

from .. import api
from ..api import checks, notes, recutting
from ..engine.notes import time_edits
from ..engine.notes.value import BlinkGap, BlinkNote, GestureNote, LookNote, Note, Notes, RetakeNote
from ..scene.live import scheduler
from ..scene.properties import note_lists, settings
from .base import INTERNAL_OPTIONS, redraw
from .context import lane_layout, note_selection
from .context.lane_layout import Hit
from .context.selection import Context
from .lanes import CANCELS, LaneCommand

NOTHING_SELECTED = (
    "No note is selected. Press B and drag, after keeping any free looks that you want."
)


class BoxSelectNotes(LaneCommand):
    """Drag a box over the lanes to select their cues, kept looks, blinks and gestures"""

    bl_idname = "attention.box_select_notes"
    bl_label = "Box Select Notes"
    box: tuple[int, int, int, int] | None = (
        None  # For drawing: two corners, in the region's pixels.
    )

    def act(self, context: Context, event: Event, hit: Hit) -> set[str]:
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        at, box = (event.mouse_region_x, event.mouse_region_y), BoxSelectNotes.box
        is_done = box and (event.type, event.value) == ("LEFTMOUSE", "RELEASE")
        if box or (event.type, event.value) == ("LEFTMOUSE", "PRESS"):
            BoxSelectNotes.box = box = (*(box[:2] if box else at), *at)
        if box and is_done:
            _select_box(context, box, event.shift)
        redraw(context)
        if is_done or event.type in CANCELS:
            self.cancel(context)
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        BoxSelectNotes.box = None
        context.window.cursor_modal_restore()


def _select_box(context: Context, box: tuple[int, int, int, int], extend: bool) -> None:
    if not extend:
        note_selection.selected.clear()
    (left, right), (bottom, top) = sorted(box[::2]), sorted(box[1::2])
    for lane in lane_layout.lanes_in(context):
        frames = lane.frame_at(left), lane.frame_at(right)
        if bottom < lane.middle and top >= lane.bottom:
            note_selection.select(lane.rig, *frames, (LookNote, RetakeNote))
        if bottom < lane.top and top >= (lane.middle if lane.has_blinks else lane.bottom):
            note_selection.select(lane.rig, *frames, (BlinkNote, BlinkGap, GestureNote))


def _chosen(context: Context, hit: Hit) -> dict[Object, list[Note]]:
    rigs = (each.rig for each in lane_layout.lanes_in(context))
    found = note_selection.chosen(context.scene, rigs, hit.rig)
    if not (found := {rig: own for rig, own in found.items() if settings.may_change(rig)}):
        raise api.AttentionError(NOTHING_SELECTED)
    return found


def _select_new(old: dict[Object, Notes], new: dict[Object, Notes]) -> None:
    note_selection.selected.clear()
    for rig, own in new.items():
        note_selection.selected[rig.session_uid] = set(range(old[rig].last_id + 1, own.last_id + 1))


class GrabNotes(LaneCommand):
    """Move the selected notes in time, or copies of them"""

    bl_idname = "attention.grab_notes"
    bl_label = "Move Notes"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}
    duplicate: BoolProperty(name="Duplicate", description="Move copies", options=INTERNAL_OPTIONS)

    def act(self, context: Context, event: Event, hit: Hit) -> set[str]:
        self._chosen = _chosen(context, hit)
        self._old = {rig: note_lists.read(rig) for rig in self._chosen}
        self._pressed, self._width = event.mouse_x, lane_layout.lanes_in(context)[0].frame_width
        self._offset, self._typed = 0, ""
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type in CANCELS:
            self.cancel(context)
            return {"CANCELLED"}
        if event.value == "PRESS" and event.type in {"LEFTMOUSE", "RET", "NUMPAD_ENTER"}:
            context.area.header_text_set(None)
            return {"FINISHED" if self._offset else "CANCELLED"}
        if event.value == "PRESS" and (
            event.type == "BACK_SPACE" or event.unicode in set("-0123456789")
        ):
            self._typed = (
                (self._typed + event.unicode)[:7]
                if event.type != "BACK_SPACE"
                else self._typed[:-1]
            )
        typed = int("0" + self._typed.replace("-", "")) * (-1) ** self._typed.count("-")
        try:
            self._move(
                context,
                typed if self._typed else round((event.mouse_x - self._pressed) / self._width),
            )
        except api.AttentionError as error:
            self.cancel(context)
            return self.refuse(error)
        context.area.header_text_set(f"{self._offset:+d} frames.   Esc or right click cancels")
        return {"RUNNING_MODAL"}

    def _move(self, context: Context, offset: int) -> None:
        """Each step starts again from the notes as they were."""
        if offset == self._offset:
            return
        self._offset, new = offset, {}
        for rig, chosen in self._chosen.items():
            old, ids = self._old[rig], {note.id for note in chosen}
            edit, given = (time_edits.paste, chosen) if self.duplicate else (time_edits.move, ids)
            new[rig] = edit(old, given, offset) if offset else old  # pyright: ignore[reportArgumentType]
            note_selection.selected[rig.session_uid] = ids
        if offset:
            notes.store(new)
        for rig in () if offset else new:
            scheduler.set_notes(rig, self._old[rig])
        if offset and self.duplicate:
            _select_new(self._old, new)
        scheduler.show(context.scene)
        redraw(context)

    def cancel(self, context: Context) -> None:
        self._move(context, 0)
        if context.area:
            context.area.header_text_set(None)


class EditNotes(LaneCommand):
    """Select, copy or paste notes"""

    bl_idname = "attention.edit_notes"
    bl_label = "Edit Notes"
    action: EnumProperty(
        name="Action",
        description="What the key does",
        items=(
            ("ALL", "Select All", "Select every note in the lanes"),
            ("NONE", "Select None", "Clear the selection"),
            ("COPY", "Copy", "Copy the selected notes"),
            ("PASTE", "Paste", "Paste at the playhead, into the lane that the mouse is in"),
        ),
        options=INTERNAL_OPTIONS,
    )

    def act(self, context: Context, event: Event, hit: Hit) -> set[str]:
        if self.action == "COPY":
            note_selection.clipboard.copy(found := _chosen(context, hit))
            self.report({"INFO"}, f"Notes copied: {sum(map(len, found.values()))}")
        elif self.action == "PASTE":
            _paste(context, hit.rig)
        else:
            note_selection.selected.clear()
            for lane in lane_layout.lanes_in(context) if self.action == "ALL" else ():
                note_selection.select(lane.rig, -float("inf"), float("inf"), Note)
        redraw(context)
        return {"FINISHED"}


def _paste(context: Context, pointed: Object) -> None:
    """One character's notes go to the lane under the mouse. Those of several go back to each."""
    if not (copied := note_selection.clipboard.notes()):
        raise api.AttentionError("No notes have been copied. Select some, and press Ctrl+C.")
    first = min(time_edits.frames_of(note)[0] for each in copied.values() for note in each)
    new = {}
    for name, own in copied.items():
        source = context.scene.objects.get(name)
        if rig := pointed if len(copied) == 1 else source:
            by = context.scene.frame_current - first
            new[rig] = recutting.pasted(checks.character(rig), own, source, by)
    old = {rig: note_lists.read(rig) for rig in new}
    notes.store(new)
    _select_new(old, new)
    bpy.ops.ed.undo_push(message="Paste Notes")
