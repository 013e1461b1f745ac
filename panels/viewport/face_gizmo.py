"""The arrow that shows the direction of a face, and the handle at its tip."""

from bpy.types import GizmoGroup
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ...operators.context import face_arrow, selection
from ...operators.context.selection import Context
from ...operators.face import DragFace
from . import drawing, screen_markers, world_lines

VIOLET: drawing.Color = (0.85, 0.4, 1.0, 1.0)
RING, BARB = 7, 12  # Pixels.


def draw() -> None:
    context = selection.current()
    if not world_lines.is_shown(context):
        return
    active, ends = selection.character_if_any(context), []
    for rig in selection.characters(context):
        if arrow := face_arrow.ends(context.scene, rig):
            end = (rig == active and DragFace.tip) or arrow[1]
            start, tip = (
                location_3d_to_region_2d(context.region, context.region_data, point)
                for point in (arrow[0], end)
            )
            if start and tip:
                ends += _outline(start, tip, rig == active)
    drawing.lines(ends, drawing.SHADE, 4.5)
    drawing.lines(ends, VIOLET, 2.5)


def _outline(start: Vector, tip: Vector, has_handle: bool) -> list[drawing.Point]:
    ring, barb = RING * selection.ui_scale(), BARB * selection.ui_scale()
    ends = drawing.arc(tip, ring) if has_handle else []
    if (tip - start).length > ring:
        along = (tip - start).normalized()
        point, aside = tip - along * ring, Vector((-along.y, along.x)) * barb / 2
        ends += (start, point)
        ends += drawing.segments(
            [point - along * barb + aside, point, point - along * barb - aside]
        )
    return ends


class FaceHandle(screen_markers.PointHandle):
    bl_idname = "ATTENTION_GT_face"

    def world_point(self, context: Context) -> Vector | None:
        rig = selection.character_if_any(context)
        arrow = rig and face_arrow.ends(context.scene, rig)
        return arrow[1] if arrow else None


class FaceGizmo(GizmoGroup):
    bl_idname = "ATTENTION_GGT_face"
    bl_label = "Attention Face Direction"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.mode in {"OBJECT", "POSE"} and world_lines.is_shown(context)

    def setup(self, _context: Context) -> None:
        self.gizmos.new(FaceHandle.bl_idname).target_set_operator(DragFace.bl_idname)
