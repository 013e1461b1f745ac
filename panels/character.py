"""The first panel: the next step, the preset, and what is wrong."""

import math
from typing import Any

import bpy
from bpy.types import Object, Panel, UILayout

from ..errors import Problem
from ..operators import fixes, presets
from ..operators.context import cached_results, selection
from ..operators.context.selection import Context
from ..presets import PRESET_SETTINGS, PRESETS, is_classic
from ..scene.live import scheduler
from ..scene.properties import settings
from .base import Sidebar, paragraph

MOST_PROBLEMS = 4


class CharacterPanel(Sidebar):
    bl_idname = "ATTENTION_PT_character"
    bl_label = "Character"

    def draw_header_preset(self, _context: Context) -> None:
        # In the header, so that nothing moves under the mouse when work starts or ends.
        row = self.layout.row()
        if (done := scheduler.progress()) is not None:
            row.label(text=f"Thinking {done:.0%}")
        row.operator("attention.refresh", text="", icon="FILE_REFRESH", emboss=False)

    def draw(self, context: Context) -> None:
        layout, rig = self.column(), selection.character_if_any(context)
        new = [each for each in selection.armatures(context) if not settings.is_character(each)]
        problems = cached_results.problems(context.scene)
        if rig:
            _draw_character(layout, context, rig)
            if scheduler.refusal():
                problems = [Problem(scheduler.refusal())]
        if linked := fixes.linked_rig(context):
            fix = fixes.MakeOverride
            problem = Problem(
                settings.linked_message(linked), linked.name, fix.bl_idname, fix.bl_label
            )
            problems = list(dict.fromkeys([problem, *problems]))
        elif new or not rig:
            _draw_next_step(layout, context, new)
        _draw_problems(layout, problems, rig)
        if not rig:
            layout.separator()
            layout.operator_menu_enum("attention.load_demo", "demo", icon="SCENE_DATA")


def _draw_next_step(layout: UILayout, context: Context, new: list[Object]) -> None:
    if not new:
        some = selection.cast(context.scene)
        paragraph(
            layout,
            "Select a character to direct it, or an armature to add another."
            if some
            else "Select an armature, or a mesh that it moves, to give it a gaze.",
        )
    layout.separator(factor=0.5)
    row = layout.row()
    row.scale_y = 1.4
    label = f"Add {len(new)} Characters" if len(new) > 1 else "Add Character"
    row.operator("attention.add_character", text=label, icon="ADD")


def _draw_character(layout: UILayout, context: Context, rig: Object) -> None:
    stored, others = settings.character(rig), len(selection.characters(context)) - 1
    row = layout.row()
    name = f"{rig.name} and {others} more" if others > 0 else rig.name
    row.label(text=name, icon="OUTLINER_OB_ARMATURE", translate=False)
    row.operator("attention.remove_character", text="", icon="X", emboss=False)
    row = layout.row(align=True)
    row.popover(PresetsPanel.bl_idname, text=preset_name(stored), icon="PRESET")
    row.operator("attention.new_take")
    if others > 0:
        layout.operator("attention.copy_settings", icon="COPYDOWN")


def preset_name(stored: settings.CharacterSettings) -> str:
    declared: Any = stored.bl_rna.properties
    for name, preset in PRESETS.items():
        wanted: Any = {key: preset.get(key, declared[key].default) for key in PRESET_SETTINGS}
        if (name == "CLASSIC") == is_classic(stored) and all(
            math.isclose(getattr(stored, key), value, rel_tol=1e-5) for key, value in wanted.items()
        ):
            return name.title()
    return "Custom"


def _draw_problems(layout: UILayout, problems: list[Problem], rig: Object | None) -> None:
    own_first = sorted(problems, key=lambda each: not (rig and each.subject == rig.name))
    for problem in own_first[:MOST_PROBLEMS]:
        layout.separator(factor=0.5)
        box = layout.box()
        paragraph(box, problem.message, "INFO" if problem.is_notice else "ERROR")
        if problem.fix:
            button: Any = box.operator(problem.fix, text=problem.fix_label)
            if hasattr(button, "subject"):
                button.subject = problem.subject
    if len(problems) > MOST_PROBLEMS:
        layout.label(text=f"And {len(problems) - MOST_PROBLEMS} more problems", icon="ERROR")


class PresetsPanel(Panel):
    """Laid out as Blender's preset menus are, with the built-in presets above the saved ones."""

    bl_idname = presets.MENU
    bl_label = "Presets"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        layout.operator_context = "EXEC_DEFAULT"
        column = layout.column(align=True)
        column.emboss = "PULLDOWN_MENU"
        column.operator_enum("attention.apply_preset", "preset")
        for file in presets.saved():
            row, name = column.row(align=True), bpy.path.display_name(file.name, title_case=False)
            row.operator("attention.apply_preset", text=name, translate=False).filepath = str(file)
            remove = row.operator("attention.save_preset", text="", icon="REMOVE")
            remove.name, remove.remove_name = name, True
        row = layout.row(align=True)
        manager: Any = context.window_manager
        row.prop(manager, "preset_name", text="")
        save = row.operator("attention.save_preset", text="", icon="ADD")
        save.name = manager.preset_name
