# pyright: reportInvalidTypeForm=false
"""The manual target: typed, or dragged in the viewport."""

from collections.abc import Sequence

from bpy.props import FloatVectorProperty
from bpy.types import Event
from bpy_extras.view3d_utils import region_2d_to_location_3d
from mathutils import Vector

from .. import api
from ..scene.live import scheduler
from ..scene.properties import note_lists
from .base import INTERNAL_OPTIONS, POSABLE, UNBAKED, Command, redraw
from .context import selection
from .context.selection import Context


def aim_at(context: Context, point: Sequence[float]) -> None:
    api.set_target(selection.character(context), point)
    scheduler.show(context.scene)  # At once, or the cross would blink until the next slice of work.


class _TargetOperator(Command):
    needs = (*POSABLE, UNBAKED)
    point: FloatVectorProperty(
        name="Point",
        description="The place to look at",
        subtype="TRANSLATION",
        options=INTERNAL_OPTIONS,
    )

    def run(self, context: Context) -> None:
        aim_at(context, tuple(self.point))


class SetTarget(_TargetOperator):
    """Glance at a point on this frame. It is kept as a short cue"""

    bl_idname = "attention.set_target"
    bl_label = "Set Target"


class DragTarget(_TargetOperator):
    """Drag to make the character glance somewhere else"""

    bl_idname = "attention.drag_target"
    bl_label = "Drag Target"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not context.region_data:
            return self.refuse(api.AttentionError("Drag the red cross in the 3D Viewport."))
        self._origin = Vector(self.point)
        self._grip = self._origin - self._under_mouse(context, event)
        self._rig = selection.character(context)
        self._notes = note_lists.read(self._rig)
        self._pressed, self._dragged = Vector((event.mouse_x, event.mouse_y)), False
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type in {"ESC", "RIGHTMOUSE"}:
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            return {"FINISHED"} if self._dragged else {"CANCELLED"}
        if event.type == "MOUSEMOVE":
            moved = (Vector((event.mouse_x, event.mouse_y)) - self._pressed).length
            self._dragged |= moved > context.preferences.inputs.drag_threshold_mouse
            if self._dragged:
                self.point = self._under_mouse(context, event) + self._grip
                if self.execute(context) == {"CANCELLED"}:
                    self.cancel(context)
                    return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        scheduler.set_notes(self._rig, self._notes)
        redraw(context)

    def _under_mouse(self, context: Context, event: Event) -> Vector:
        mouse = (event.mouse_region_x, event.mouse_region_y)
        return region_2d_to_location_3d(context.region, context.region_data, mouse, self._origin)
