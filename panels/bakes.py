"""Baking, and the state of the bake."""

from bpy.types import UILayout

from ..operators.bakes import Bake, BakeOptions
from ..operators.context import cached_results, selection
from ..operators.context.selection import Context
from ..scene.properties import settings
from ..scene.properties.settings import CharacterSettings
from . import ui_properties
from .base import CharacterSubpanel, fields, paragraph


class BakePanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_bake"
    bl_label = "Bake"
    bl_options = set()

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        row = layout.row(align=True)
        row.scale_y = 1.4
        if Bake.progress is not None:
            row.progress(factor=Bake.progress, text=f"{Bake.progress:.0%}. Esc cancels")
            return
        rigs = selection.characters(context)
        button = row.operator("attention.bake", text=f"Bake {len(rigs)}" if rigs[1:] else "Bake")
        for name in BakeOptions.__annotations__:
            setattr(button, name, getattr(ui_properties.state(), name))
        row.operator("attention.remove_bake")
        row = layout.row(align=True)
        row.operator("attention.export", text="Export…", icon="EXPORT")
        row.operator("attention.bake_clips", text="All Clips")
        if baked := list(filter(settings.is_baked, rigs)):
            layout.separator(factor=0.5)
            if any(cached_results.bake_is_out_of_date(context.scene, each) for each in baked):
                paragraph(layout, "The bake is out of date. Bake again to see the change.", "ERROR")
            else:
                count = f"{len(baked)} of {len(rigs)} are baked." if rigs[1:] else "Baked to keys."
                paragraph(layout, count, "CHECKMARK")


class BakeOptionsPanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_bake_options"
    bl_parent_id = BakePanel.bl_idname
    bl_label = "Options"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        options = ui_properties.state()
        for name in ("mode", "tolerance_degrees", "target_empty", "discard_edits", "use_range"):
            layout.prop(options, name)
        fields(layout, options, "start", "end").active = options.use_range
