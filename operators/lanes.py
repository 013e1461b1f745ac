# pyright: reportInvalidTypeForm=false
"""The mouse and the keys over the Timeline's lanes. Anywhere else, events go on to Blender."""

import bpy
from bpy.props import EnumProperty
from bpy.types import Event, Operator

from .. import api
from ..api import checks, notes
from ..scene.properties import note_lists
from . import blinks, gestures, looks
from .base import INTERNAL_OPTIONS, OUT_OF_EDIT_MODE, Command, redraw
from .context import cached_results, lane_layout, note_selection, playhead, selection
from .context.lane_layout import Hit, Part
from .context.selection import Context
from .lane_drag import LaneDrag

LOOK_MENU, BLINK_MENU = "ATTENTION_MT_look", "ATTENTION_MT_blink"
CANCELS = {"ESC", "RIGHTMOUSE", "WINDOW_DEACTIVATE"}


class LaneCommand(Command):
    bl_options = {"INTERNAL"}
    needs = (
        (lane_layout.lanes_in, "Select a character, and point at its lanes in the Timeline"),
        OUT_OF_EDIT_MODE,
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        hit = lane_layout.hit(context, event.mouse_region_x, event.mouse_region_y)
        if not hit:
            return {"PASS_THROUGH"}
        try:
            return self.act(context, event, hit)
        except api.AttentionError as error:
            return self.refuse(error)

    def act(self, context: Context, event: Event, hit: Hit) -> set[str]:
        raise NotImplementedError

    def run(self, context: Context) -> None:
        raise api.AttentionError("This needs the mouse. Point at a lane in the Timeline.")


def _activate(context: Context, hit: Hit) -> None:
    """The buttons act on the active character, so that becomes the one whose lane this is."""
    if hit.rig != selection.character(context):
        hit.rig.select_set(True)
        context.view_layer.objects.active = hit.rig


def _select(context: Context, hit: Hit) -> None:
    _activate(context, hit)
    context.scene.frame_set(hit.frame)
    redraw(context)


def _press(operator: Operator, context: Context, command: type[Command]) -> set[str]:
    """As its button would, with an undo step under its own name."""
    if reason := command.why_not(context):
        operator.report({"WARNING"}, reason)
        return {"CANCELLED"}
    try:
        getattr(bpy.ops.attention, command.bl_idname.split(".")[1])("INVOKE_DEFAULT", True)  # pyright: ignore[reportAttributeAccessIssue]
    except RuntimeError as error:
        operator.report({"ERROR"}, str(error).removeprefix("Error: ").strip())
    return {"FINISHED"}


class DragInLane(LaneCommand):
    """Click a look, blink or gesture to select it. Drag it, or a look's boundary, to move it"""

    bl_idname = "attention.drag_in_lane"
    bl_label = "Select or Move Look"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}

    def act(self, context: Context, event: Event, hit: Hit) -> set[str]:
        self._hit, self._pressed = hit, event.mouse_x
        self._frame_width = lane_layout.lanes_in(context)[0].frame_width
        note_selection.selected.clear()
        self._drag: LaneDrag | None = None
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type in CANCELS:
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            return self._release(context)
        if event.type == "MOUSEMOVE":
            try:
                self._follow(context, event.mouse_x - self._pressed)
            except api.AttentionError as error:
                self.cancel(context)
                return self.refuse(error)
        return {"RUNNING_MODAL"}

    def _follow(self, context: Context, pixels: int) -> None:
        if self._drag is None:
            threshold = context.preferences.inputs.drag_threshold_mouse
            if abs(pixels) <= threshold or self._hit.part == Part.BLINK_LANE:
                return
            scene, rig = context.scene, self._hit.rig
            handle = lane_layout.handle_of(self._hit, cached_results.looks(scene, rig))
            self._drag = LaneDrag(scene, rig, handle)
            context.window.cursor_modal_set("MOVE_X")
        self._drag.move(round(pixels / self._frame_width))
        context.area.header_text_set(f"{self._drag.summary()}.   Esc or right click cancels")
        redraw(context)

    def _release(self, context: Context) -> set[str]:
        if self._drag is None:
            _select(context, self._hit)
            return {"FINISHED"}
        self._drag.finish()
        self._tidy(context)
        return {"FINISHED"} if self._drag.offset else {"CANCELLED"}

    def cancel(self, context: Context) -> None:
        """Blender also calls this, when the window closes or a file is opened."""
        if self._drag:
            self._drag.cancel()
            self._tidy(context)

    def _tidy(self, context: Context) -> None:
        if context.area:
            context.area.header_text_set(None)
            context.window.cursor_modal_restore()
        redraw(context)


class OpenLaneMenu(LaneCommand):
    """Select the look or the blink under the mouse, and list what can be done with it"""

    bl_idname = "attention.open_lane_menu"
    bl_label = "Look Context Menu"

    def act(self, context: Context, event: Event, hit: Hit) -> set[str]:
        _activate(context, hit)
        # On the selected look the playhead stays, since it is where a split will be.
        if not hit.look or hit.look != playhead.look(context.scene, selection.character(context)):
            _select(context, hit)
            bpy.ops.ed.undo_push(message="Select Look")
        bpy.ops.wm.call_menu(name=BLINK_MENU if hit.is_in_blink_lane else LOOK_MENU)
        return {"FINISHED"}


class KeyInLane(LaneCommand):
    """Edit the selected look or blink, by the lane that the mouse is in"""

    bl_idname = "attention.key_in_lane"
    bl_label = "Edit Look"
    action: EnumProperty(
        name="Action",
        description="What the key does",
        items=(
            ("REMOVE", "Remove", "Remove the selected look or blink"),
            ("SPLIT", "Split", "Split the look at the playhead"),
            ("TARGET", "Pick Target", "Choose what the selected look is at"),
            ("BLINK", "Add Blink", "Add a blink under the mouse"),
        ),
        options=INTERNAL_OPTIONS,
    )

    def act(self, context: Context, event: Event, hit: Hit) -> set[str]:
        _activate(context, hit)
        if self.action == "BLINK":
            _select(context, hit)
        if self.action == "REMOVE" and _remove_selected(context):
            return {"FINISHED"}
        remove = blinks.RemoveBlink if hit.is_in_blink_lane else looks.RemoveLook
        commands = {
            "REMOVE": gestures.RemoveGesture if hit.part == Part.GESTURE else remove,
            "SPLIT": looks.SplitLook,
            "TARGET": looks.SetLookTarget,
            "BLINK": blinks.AddBlink,
        }
        return _press(self, context, commands[self.action])


def _remove_selected(context: Context) -> bool:
    """Returns whether any notes were selected."""
    new = {}
    for rig in (each.rig for each in lane_layout.lanes_in(context)):
        if chosen := note_selection.notes_of(rig):
            new[checks.character(rig)] = note_lists.read(rig).remove(set(chosen).__contains__)
    if new:
        notes.store(new)
        bpy.ops.ed.undo_push(message="Remove Notes")
    return bool(new)


class HoverOverLane(LaneCommand):
    """Show by the mouse pointer that a boundary or a blink can be dragged"""

    bl_idname = "attention.hover_over_lane"
    bl_label = "Point at Look"
    is_on_handle = False

    def invoke(self, context: Context, event: Event) -> set[str]:
        hit = lane_layout.hit(context, event.mouse_region_x, event.mouse_region_y)
        is_on_handle = bool(hit and hit.part in {Part.START, Part.END, Part.BLINK, Part.GESTURE})
        if is_on_handle or HoverOverLane.is_on_handle:
            context.window.cursor_set("MOVE_X" if is_on_handle else "DEFAULT")
        HoverOverLane.is_on_handle = is_on_handle
        return {"PASS_THROUGH"}
