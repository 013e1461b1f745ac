"""The switches of what is drawn."""

from typing import Any

from bpy.types import UILayout

from ..operators.context.selection import Context
from ..scene.properties import settings
from .base import fields, paragraph
from .settings import Section


class OverlaysPanel(Section):
    bl_idname = "ATTENTION_PT_overlays"
    bl_label = "Overlays"
    is_keyable = False

    def draw_character(self, layout: UILayout, context: Context, rig: Any, stored: Any) -> None:
        shown = settings.scene_settings(context.scene)
        space = context.space_data
        if not space.overlay.show_overlays:
            paragraph(layout, "This viewport's overlays are off.")
        fields(layout, shown, "show_target", "show_target_line", "show_gaze_line")
        fields(layout, shown, "show_view", "show_face", "show_salience", "show_strip")
