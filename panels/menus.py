"""The context menus of the Timeline's lanes, and the button in its header."""

from typing import Any

from bpy.types import Header, Menu

from ..operators import lanes, looks
from ..operators.context import selection
from ..operators.context.selection import Context
from .current_look import StylePanel
from .look_properties import LOOK


class LookMenu(Menu):
    bl_idname = lanes.LOOK_MENU
    bl_label = "Look"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("attention.set_look_target", text="Pick Target…", icon="HIDE_OFF")
        column = layout.column()
        column.enabled = not looks.SetLookTarget.why_not(context)
        for name in ("manner", "feature", "parts"):
            column.prop_menu_enum(context.scene, LOOK + name)
        column.operator("wm.call_panel", text="Style…").name = StylePanel.bl_idname
        layout.separator()
        layout.operator("attention.split_look", text="Split at Playhead")
        layout.operator_menu_enum("attention.add_cue", "kind", text="Add Cue at Playhead")
        layout.separator()
        layout.operator("attention.keep_look", text="Keep", icon="PINNED")
        layout.operator("attention.release_look", text="Release", icon="UNPINNED")
        layout.operator("attention.new_take", text="New Take in Range…").use_range = True
        layout.separator()
        layout.operator("attention.insert_time", text="Insert or Remove Time…")
        layout.operator("attention.remove_look", text="Delete", icon="X")


class BlinkMenu(Menu):
    bl_idname = lanes.BLINK_MENU
    bl_label = "Blink"

    def draw(self, _context: Context) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("attention.add_blink", icon="ADD")
        layout.operator("attention.add_blink", text="Add Wink").side = "LEFT"
        layout.operator("attention.add_blink", text="Add Flutter").count = 3
        layout.operator("attention.remove_blink", icon="X")
        layout.operator("attention.remove_blinks", text="Remove Blinks in Range…")
        layout.separator()
        layout.operator_menu_enum("attention.add_gesture", "kind")
        layout.operator("attention.remove_gesture", icon="X")


def draw_in_header(header: Header, context: Context) -> None:
    if context.space_data.mode == "TIMELINE" and selection.cast(context.scene):
        header.layout.operator("attention.insert_time", icon="TRACKING_FORWARDS_SINGLE")
