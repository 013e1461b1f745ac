"""The scene's sounds."""

from typing import Any

from bpy.types import UILayout, UIList

from ..operators.context.selection import Context
from ..scene.properties import settings
from .base import Sidebar, active_row, fields
from .perceivables import PerceivablesPanel


class SoundList(UIList):
    bl_idname = "ATTENTION_UL_sounds"

    def draw_filter(self, _context: Context, _layout: UILayout) -> None:
        """The rows have no names to filter by."""

    def draw_item(
        self, _context: Any, layout: Any, _data: Any, row: Any, _icon: int, _at: Any, _name: str
    ) -> None:
        name = "Point" if row.use_point else row.source.name if row.source else "(None)"
        layout.label(text=f"{row.frame}  {name}", icon="SPEAKER", translate=False)
        layout.prop(row, "enabled", text="")


class SoundsPanel(Sidebar):
    bl_idname = "ATTENTION_PT_sounds"
    bl_label = "Sounds"
    bl_parent_id = PerceivablesPanel.bl_idname
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, stored = self.column(), settings.scene_settings(context.scene)
        row = layout.row()
        row.template_list(SoundList.bl_idname, "", stored, "sounds", stored, "active_sound", rows=2)
        buttons = row.column(align=True)
        buttons.operator("attention.add_sound", text="", icon="ADD")
        buttons.operator("attention.remove_sound", text="", icon="REMOVE")
        if chosen := active_row(stored.sounds, stored.active_sound):
            layout.separator(factor=0.5)
            fields(layout, chosen, "frame", "loudness")
            fields(layout, chosen, "use_point", "point" if chosen.use_point else "source")
