# pyright: reportInvalidTypeForm=false
"""Correcting the direction of a face by dragging its arrow."""

from typing import Any, ClassVar

from bpy.props import FloatVectorProperty
from bpy.types import Event
from bpy_extras.view3d_utils import region_2d_to_location_3d
from mathutils import Vector

from .. import api
from ..scene.live import scheduler
from .base import INTERNAL_OPTIONS, Command, redraw
from .context import face_arrow, selection
from .context.selection import Context


class DragFace(Command):
    """Drag until the arrow points straight out of the face"""

    bl_idname = "attention.drag_face"
    bl_label = "Drag Face Direction"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}
    point: FloatVectorProperty(
        name="Point",
        description="A place straight in front of the face",
        subtype="TRANSLATION",
        options=INTERNAL_OPTIONS,
    )
    # Where the tip is during a drag. Nothing is stored until it is let go, because the gaze would
    # turn the head away from under the arrow.
    tip: ClassVar[Any] = None

    def run(self, context: Context) -> None:
        api.face_point(selection.character(context), tuple(self.point))
        scheduler.show(context.scene)

    def invoke(self, context: Context, event: Event) -> set[str]:
        arrow = face_arrow.ends(context.scene, selection.character(context))
        if not context.region_data or not arrow:
            return self.refuse(api.AttentionError("Drag the face's arrow in the 3D Viewport."))
        self._origin = arrow[1]
        self._grip = self._origin - self._under_mouse(context, event)
        self._pressed = Vector((event.mouse_x, event.mouse_y))
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type in {"ESC", "RIGHTMOUSE"}:
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            was_dragged = DragFace.tip is not None
            self.cancel(context)
            return self.execute(context) if was_dragged else {"CANCELLED"}
        if event.type == "MOUSEMOVE":
            moved = (Vector((event.mouse_x, event.mouse_y)) - self._pressed).length
            if DragFace.tip is not None or moved > context.preferences.inputs.drag_threshold_mouse:
                self.point = DragFace.tip = self._under_mouse(context, event) + self._grip
                redraw(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        DragFace.tip = None
        redraw(context)

    def _under_mouse(self, context: Context, event: Event) -> Vector:
        mouse = (event.mouse_region_x, event.mouse_region_y)
        return region_2d_to_location_3d(context.region, context.region_data, mouse, self._origin)
