"""The blink and the gesture at the playhead."""

from bpy.types import UILayout

from ..operators.context import playhead, selection
from ..operators.context.selection import Context
from ..scene.properties.settings import CharacterSettings
from .base import CharacterSubpanel, fields, paragraph
from .direction import DirectionPanel
from .look_properties import BLINK, BLINK_FIELDS, GESTURE


class BlinkPanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_blink"
    bl_parent_id = DirectionPanel.bl_idname
    bl_label = "Blink"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        rig = selection.character(context)
        scene, row = context.scene, layout.row(align=True)
        row.operator("attention.add_blink", text="Add", icon="ADD")
        row.operator("attention.remove_blink", text="Remove", icon="REMOVE")
        layout.separator(factor=0.5)
        if not (blink := playhead.blink(scene, rig)):
            paragraph(layout, "No blink is near the playhead.")
        elif reason := playhead.why_fixed(scene, rig, blink.frame):
            paragraph(layout, reason)
        else:
            fields(layout, scene, *(BLINK + name for name in BLINK_FIELDS))


class GesturePanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_gesture"
    bl_parent_id = DirectionPanel.bl_idname
    bl_label = "Gesture"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        rig = selection.character(context)
        scene, row = context.scene, layout.row(align=True)
        row.operator_menu_enum("attention.add_gesture", "kind", text="Add", icon="ADD")
        row.operator("attention.remove_gesture", text="Remove", icon="REMOVE")
        layout.separator(factor=0.5)
        if not (gesture := playhead.gesture(scene, rig)):
            paragraph(layout, "No gesture is at the playhead.")
        elif reason := playhead.why_fixed(scene, rig, gesture.start):
            paragraph(layout, reason)
        else:
            own = stored.gestures[gesture.index]
            fields(layout, own, "kind", *["target"] * (own.kind == "DOUBLE_TAKE"))
            fields(layout, scene, f"{GESTURE}frame", f"{GESTURE}amount", f"{GESTURE}duration")
