"""Cues and the manual target."""

from typing import Any

from bpy.types import UILayout

from ..operators.context import cached_results, selection
from ..operators.context.selection import Context
from ..operators.target import SetTarget
from ..scene.properties import settings
from ..scene.properties.declare import active_item, owner_of
from ..scene.properties.settings import CharacterSettings, CueSettings
from ..scene.properties.shared_cues import copies
from .base import CharacterSubpanel, PlainList, fields, paragraph, style_fields

_ICONS = {
    "LOOK_AT": "HIDE_OFF",
    "LOOK_AT_POINT": "EMPTY_AXIS",
    "LOOK_AHEAD": "FORWARD",
    "LOOK_AWAY": "LOOP_BACK",
    "IGNORE": "HIDE_ON",
    "TALK_TO": "COMMUNITY",
}
_WORDING = {
    "LOOK_AT": "{}",
    "LOOK_AT_POINT": "Point",
    "LOOK_AHEAD": "Ahead",
    "LOOK_AWAY": "Away",
    "IGNORE": "Not {}",
    "TALK_TO": "To {}",
}


class CueList(PlainList):
    bl_idname = "ATTENTION_UL_cues"

    def draw_item(
        self,
        context: Context,
        layout: Any,
        stored: CharacterSettings,
        cue: CueSettings,
        _icon: int,
        _at: object,
        _name: str,
        index: int,
    ) -> None:
        is_faulty = index in cached_results.cue_faults(context.scene, owner_of(stored))
        row = layout.row(align=True)
        row.active, row.alert = cue.enabled, is_faulty
        name = _WORDING[cue.kind].format(cue.target.name if cue.target else "?")
        row.label(text=name, icon="ERROR" if is_faulty else _ICONS[cue.kind], translate=False)
        frames = row.row(align=True)
        frames.alignment = "RIGHT"
        frames.label(text=f"{cue.start}–{cue.end}")
        icon = "CHECKBOX_HLT" if cue.enabled else "CHECKBOX_DEHLT"
        frames.prop(cue, "enabled", text="", icon=icon, emboss=False)


class DirectionPanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_direction"
    bl_label = "Direction"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        rig = selection.character(context)
        row = layout.row(align=True)
        row.operator_menu_enum("attention.add_cue", "kind", icon="ADD")
        row.operator("attention.remove_cue", text="", icon="REMOVE")
        if stored.cues:
            layout.template_list(
                CueList.bl_idname, "", stored, "cues", stored, "active_cue", rows=3
            )
        if cue := active_item(stored.cues, stored.active_cue):
            if fault := cached_results.cue_faults(context.scene, rig).get(stored.active_cue):
                paragraph(layout.box(), fault, "ERROR")
            layout.separator(factor=0.5)
            _draw_cue(layout, cue)


def _draw_cue(layout: UILayout, cue: CueSettings) -> None:
    layout.prop(cue, "kind")
    if cue.kind == "LOOK_AT_POINT":
        layout.prop(cue, "point")
        layout.operator("attention.ride_along", icon="AUTO", depress=cue.rides_along)
    elif cue.kind != "LOOK_AHEAD":
        layout.prop(cue, "target")
        if cue.target and cue.target.pose:
            layout.prop_search(cue, "bone", cue.target.pose, "bones")
        elif cue.bone:
            layout.prop(cue, "bone")
    fields(layout, cue, start="Start" if cue.kind == "IGNORE" else "Arrives", end="End")
    if (count := sum(1 for _ in copies(cue.group)) if cue.group else 0) > 1:
        paragraph(layout, f"{count} characters have this cue. Edits reach them all.")
    if cue.kind != "IGNORE":
        layout.prop(cue, "stagger")


class CueStylePanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_cue_style"
    bl_parent_id = DirectionPanel.bl_idname
    bl_label = "Cue Style"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        cue = active_item(stored.cues, stored.active_cue)
        if cue and cue.kind != "IGNORE":
            style_fields(layout, cue)
        else:
            paragraph(layout, "Ignore has no style." if cue else "Add a cue to give it a style.")


class TargetPanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_target"
    bl_parent_id = DirectionPanel.bl_idname
    bl_label = "Manual Target"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        rig = selection.character(context)
        column = layout.column()
        column.enabled = settings.may_change(rig) and not SetTarget.why_not(context)
        column.prop(context.scene, "attention_target")
        if settings.is_baked(rig):
            paragraph(layout, "Remove the bake to move the target.")
        else:
            paragraph(layout, "Or drag the red cross.")
