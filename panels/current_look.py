"""The look at the playhead."""

from typing import Any

from bpy.types import Object, Scene, UILayout

from ..engine.looks import Source
from ..operators.context import cached_results, lane_layout, playhead, selection
from ..operators.context.cached_results import ShownLook
from ..operators.context.selection import Context
from ..operators.looks import SetLookTarget
from ..scene.properties.settings import CharacterSettings
from .base import CharacterSubpanel, fields, paragraph, style_fields
from .look_properties import LOOK

_STATES: dict[Source | None, Any] = {
    Source.FREE: ("Free: an edit keeps it", "UNPINNED"),
    Source.KEPT: ("Kept", "PINNED"),
    Source.CUE: ("Cue", "PLAY"),
}


class CurrentLookPanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_current_look"
    bl_label = "Current Look"
    bl_options = set()

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        rig = selection.character(context)
        scene = context.scene
        look, reason = playhead.look(scene, rig), SetLookTarget.why_not(context)
        if _draw_skipped(layout, scene, rig):
            layout.separator(factor=0.5)
        if reason or not look:
            paragraph(layout, f"{reason}." if reason else "No look yet.")
            return
        state, icon = _STATES.get(look.source, ("", "NONE"))
        layout.label(text=state, icon=icon)
        if other := playhead.look_on(
            cached_results.played_otherwise(scene, rig), scene.frame_current
        ):
            paragraph(layout, f"On show now: {other.name}.")
        _draw_target(layout, scene, rig, look)
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(scene, f"{LOOK}start", text="Arrives" if look.source == Source.CUE else "Sets Off")
        row.prop(scene, f"{LOOK}end")
        layout.separator(factor=0.5)
        row = layout.row(align=True)
        if look.source == Source.KEPT:
            row.operator("attention.release_look", text="Release")
        else:
            row.operator("attention.keep_look", text="Keep")
        row.operator("attention.split_look", text="Split")
        row.operator("attention.remove_look", text="Remove")
        layout.operator_menu_enum("attention.add_cue", "kind", icon="ADD")
        if hint := lane_layout.why_thin(context):
            layout.separator(factor=0.5)
            paragraph(layout, hint)


def _draw_target(layout: UILayout, scene: Scene, rig: Object, look: ShownLook) -> None:
    pick = layout.row()
    pick.scale_y = 1.2
    pick.operator(SetLookTarget.bl_idname, text=look.name, icon="DOWNARROW_HLT", translate=False)
    item, target = playhead.stored_item(rig, look.item), scene.objects.get(look.name)
    if look.has_target and target and target.pose:
        layout.prop_search(scene, f"{LOOK}bone", target.pose, "bones")
    elif item and item.kind == "LOOK_AT_POINT":
        layout.prop(item, "point")


def _draw_skipped(layout: UILayout, scene: Scene, rig: Object) -> bool:
    """Another look plays in the place of a skipped one, so that is repaired in its own fields."""
    for each in cached_results.skipped(scene, rig):
        is_cue, item = each.item[0] == "cues", playhead.stored_item(rig, each.item)
        if item and each.start <= scene.frame_current <= each.end:
            box = layout.box()
            paragraph(
                box, f"A {'cue' if is_cue else 'kept look'} is skipped. {each.fault}", "ERROR"
            )
            fields(box, item, "target", *(["bone"] if item.bone else []))
            return True
    return False


class StylePanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_style"
    bl_parent_id = CurrentLookPanel.bl_idname
    bl_label = "Style"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        layout.enabled = not SetLookTarget.why_not(context)  # The panel above says why.
        style_fields(layout, context.scene, LOOK)
