"""The handle on the target's cross. The drag itself is an operator, and so one undo step."""

from typing import Any

from bpy.types import GizmoGroup
from mathutils import Vector

from ...operators.context import cached_results, selection
from ...operators.context.selection import Context
from ...operators.target import DragTarget
from ...scene.properties import settings
from . import screen_markers, world_lines


def _target(context: Context) -> Vector | None:
    rig = selection.character_if_any(context)
    aim = rig and not settings.is_baked(rig) and cached_results.aim(context.scene, rig)
    return aim[0] if aim else None


class TargetHandle(screen_markers.PointHandle):
    bl_idname = "ATTENTION_GT_target"

    def world_point(self, context: Context) -> Vector | None:
        return _target(context)


class TargetGizmo(GizmoGroup):
    bl_idname = "ATTENTION_GGT_target"
    bl_label = "Attention Target"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return (
            context.mode in {"OBJECT", "POSE"}
            and world_lines.is_shown(context)
            and settings.scene_settings(context.scene).show_target
        )

    def setup(self, _context: Context) -> None:
        handle = self.gizmos.new(TargetHandle.bl_idname)
        self.drag: Any = handle.target_set_operator(DragTarget.bl_idname)

    def draw_prepare(self, context: Context) -> None:
        if (target := _target(context)) is not None:
            self.drag.point = target
