"""What the character looks at over time, and why on this frame."""

from bisect import bisect_right
from typing import Any

from bpy.types import UILayout

from ..operators.context import cached_results, selection
from ..operators.context.selection import Context
from ..scene.live.answers import Answer
from ..scene.properties.settings import CharacterSettings
from .base import CharacterSubpanel, paragraph
from .current_look import CurrentLookPanel
from .direction import DirectionPanel

PAGE = 8  # Looks. The list shows the page that the playhead is on.
MOST_ANSWERS = 8
_SHORT_REASONS = {"daydream": "idle", "path": "walking", "looking away": "averting"}
_SHORT_REASONS |= {"with the head": "head", "as animated": "keys"}


class LooksPanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_looks"
    bl_parent_id = DirectionPanel.bl_idname
    bl_label = "All Looks"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        rig = selection.character(context)
        looks = cached_results.looks(context.scene, rig)
        if not looks:
            paragraph(layout, "No looks yet.")
            return
        now = max(bisect_right(looks, context.scene.frame_current, key=lambda e: e.start) - 1, 0)
        first = now - now % PAGE
        page = looks[first : first + PAGE]
        column = layout.column(align=True)
        for look in page:
            row = column.row(align=True)
            why = _SHORT_REASONS.get(look.reason, look.reason)
            for cell in (look.name, f"{look.start}–{look.end}", why):
                _jump(row, look, text=cell, depress=look is looks[now], translate=False)
        if len(looks) > PAGE:
            row = layout.row(align=True)
            _turn_page(row, looks, first - PAGE, "TRIA_LEFT")
            middle = row.row()
            middle.alignment = "CENTER"
            middle.label(text=f"{first + 1}–{first + len(page)} of {len(looks)}")
            _turn_page(row, looks, first + PAGE, "TRIA_RIGHT")


def _jump(layout: Any, look: cached_results.ShownLook, **style: Any) -> None:
    button = layout.operator("attention.jump_to_look", **style)
    button.frame = look.start
    button.summary = f"{look.name}, frames {look.start} to {look.end}: {look.reason}"


def _turn_page(
    layout: UILayout, looks: list[cached_results.ShownLook], index: int, icon: str
) -> None:
    row = layout.row()
    row.enabled = 0 <= index < len(looks)
    _jump(row, looks[index if row.enabled else 0], text=" ", icon=icon, emboss=False)


class AnswersPanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_answers"
    bl_parent_id = CurrentLookPanel.bl_idname
    bl_label = "Why"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        rig = selection.character(context)
        answers = cached_results.answers(context.scene, rig)
        if not answers:
            paragraph(layout, "Tagged things are explained here.")
        # Selecting a thing brings it to the top, however long the list.
        selected = {obj.name for obj in context.selected_objects}
        answers = sorted(answers, key=lambda e: (e[1].verdict != "chosen", e[0] not in selected))
        for name, answer in answers[:MOST_ANSWERS]:
            _draw_answer(layout.box().column(align=True), name, answer)
        if len(answers) > MOST_ANSWERS:
            paragraph(layout, f"And {len(answers) - MOST_ANSWERS} more. Select one to see it.")


def _draw_answer(layout: Any, name: str, answer: Answer) -> None:
    verdict = f"outranked by {answer.outranked_by}" if answer.outranked_by else answer.verdict
    paragraph(layout, f"{name}: {verdict}", "HIDE_OFF" if verdict == "chosen" else "DOT")
    terms = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    terms.scale_y = 0.8
    terms.label(text=f"Salience {answer.salience:.2f}")
    terms.label(text=f"Known {answer.certainty:.0%}")
    terms.label(text=f"Size {answer.size:.2f}")
    terms.label(text=f"Color {answer.color:.2f}")
