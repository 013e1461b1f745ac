"""Keeping, releasing, retaking and locking many looks at once, and keying a mood."""

from typing import Any

from bpy.types import UILayout

from ..operators.context.selection import Context
from ..scene.properties import recordings, take_range
from ..scene.properties.settings import CharacterSettings
from .base import CharacterSubpanel, paragraph
from .direction import DirectionPanel

_ROWS: Any = (
    ("attention.keep", "Keep All", "PINNED"),
    ("attention.release", "Release All", "UNPINNED"),
    ("attention.new_take", "New Take", "FILE_REFRESH"),
)


class TakePanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_take"
    bl_parent_id = DirectionPanel.bl_idname
    bl_label = "Take"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        column: Any = layout.column(align=True)
        for operator, label, icon in _ROWS:
            row = column.split(factor=0.58, align=True)
            row.operator(operator, text=label, icon=icon)
            row.operator(operator, text="In Range…").use_range = True
        layout.separator(factor=0.5)
        row = layout.row(align=True)
        row.operator("attention.lock", icon="LOCKED")
        if locks := recordings.loads(stored.lock):
            row.operator("attention.unlock", text="", icon="X")
            paragraph(layout, f"Locked up to frame {locks[-1].last}.")
            if context.scene.frame_current < locks[-1].last:
                layout.operator("attention.unlock", text="Unlock After Here").after_playhead = True
        layout.separator(factor=0.5)
        layout.operator("attention.remove_blinks", text="Remove Blinks in Range…", icon="HIDE_OFF")
        layout.operator_menu_enum("attention.set_mood", "preset", icon="KEY_HLT")
        if take_range.is_narrowed(context.scene):
            layout.operator("attention.fit_take", icon="PREVIEW_RANGE")
