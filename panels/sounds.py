"""The scene's sounds."""

from bpy.types import UILayout

from ..operators.context.selection import Context
from ..scene.properties import settings
from ..scene.properties.settings import SoundSettings
from .base import PlainList, Sidebar, editable_list, fields
from .perceivables import PerceivablesPanel


class SoundList(PlainList):
    bl_idname = "ATTENTION_UL_sounds"

    def draw_item(
        self,
        _context: Context,
        layout: UILayout,
        _data: object,
        item: SoundSettings,
        _icon: int,
        _at: object,
        _name: str,
    ) -> None:
        name = "Point" if item.use_point else item.source.name if item.source else "(None)"
        layout.label(text=f"{item.frame}  {name}", icon="SPEAKER", translate=False)
        layout.prop(item, "enabled", text="")


class SoundsPanel(Sidebar):
    bl_idname = "ATTENTION_PT_sounds"
    bl_label = "Sounds"
    bl_parent_id = PerceivablesPanel.bl_idname
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, stored = self.column(), settings.scene_settings(context.scene)
        if chosen := editable_list(layout, SoundList, stored, "sound"):
            layout.separator(factor=0.5)
            fields(layout, chosen, "frame", "loudness")
            fields(layout, chosen, "use_point", "point" if chosen.use_point else "source")
