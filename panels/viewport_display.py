"""The switches of what is drawn."""

from bpy.types import UILayout

from ..operators.context.selection import Context
from ..scene.properties import settings
from ..scene.properties.settings import CharacterSettings
from .base import fields, paragraph
from .settings import Section


class DisplayPanel(Section):
    bl_idname = "ATTENTION_PT_display"
    bl_label = "Viewport Display"
    is_keyable = False

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        shown = settings.scene_settings(context.scene)
        space = context.space_data
        if not space.overlay.show_overlays:
            paragraph(layout, "This viewport's overlays are off.")
        fields(layout, shown, "show_target", "show_target_line", "show_gaze_line")
        fields(layout, shown, "show_view", "show_face", "show_salience", "show_strip")
