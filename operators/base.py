# pyright: reportInvalidTypeForm=false
"""What every operator shares: saying why it is greyed out, and reporting a refusal."""

from collections.abc import Callable
from typing import Any

from bpy.props import BoolProperty, StringProperty
from bpy.types import Event, Object, Operator

from ..errors import AttentionError
from ..scene.bake import status
from ..scene.properties import settings
from .context import selection
from .context.selection import Context

# A test, and what to do when it fails; or a function that says what is wrong, and else gives "".
PollCondition = tuple[Callable[[Context], object], str] | Callable[[Context], str]

CHARACTER: PollCondition = (selection.character_if_any, "Select a character first")
OUT_OF_EDIT_MODE: PollCondition = (
    lambda context: context.mode != "EDIT_ARMATURE",
    "Leave Edit Mode first",
)
OBJECT_MODE: PollCondition = (
    lambda context: context.mode == "OBJECT",
    "Switch to Object Mode first",
)
UNBAKED: PollCondition = (
    lambda context: not settings.is_baked(selection.character(context)),
    "Remove the bake first",
)
POSABLE = (CHARACTER, OUT_OF_EDIT_MODE)

# For values that the button sets: they are neither shown nor remembered for the next call.
INTERNAL_OPTIONS: Any = {"HIDDEN", "SKIP_SAVE"}


class Command(Operator):
    bl_options = {"UNDO"}
    needs: tuple[PollCondition, ...] = POSABLE

    @classmethod
    def poll(cls, context: Context) -> bool:
        if reason := cls.why_not(context):
            cls.poll_message_set(reason)
        return not reason

    @classmethod
    def why_not(cls, context: Context) -> str:
        for need in cls.needs:
            if callable(need):
                if reason := need(context):
                    return reason.removesuffix(".")  # Blender adds its own full stop.
            elif not need[0](context):
                return need[1]
        return ""

    def execute(self, context: Context) -> set[str]:
        try:
            self.run(context)
        except AttentionError as error:
            return self.refuse(error)
        redraw(context)
        return {"FINISHED"}

    def run(self, context: Context) -> None:
        raise NotImplementedError

    def refuse(self, error: AttentionError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class Fix(Command):
    """The button of a problem, which may be about an object that is not selected."""

    needs = (OUT_OF_EDIT_MODE,)
    subject: StringProperty(
        name="Subject", description="An object's name", options=INTERNAL_OPTIONS
    )

    def subjects(self, context: Context) -> list[Object]:
        if not self.subject:
            found, trouble = selection.characters(context), "Select a character first."
        else:
            found = [obj for obj in context.scene.objects if obj.name == self.subject]
            trouble = f"'{self.subject}' is no longer in the scene. Press Refresh."
        if not found:
            raise AttentionError(trouble)
        return found


class DiscardsBake(Command):
    """From a button, it asks before losing polish on the baked gaze."""

    discard_edits: BoolProperty(
        name="Discard Edits", description="Do not ask", options=INTERNAL_OPTIONS
    )

    def invoke(self, context: Context, _event: Event) -> set[str]:
        edited = [rig.name for rig in selection.characters(context) if status.has_polish(rig)]
        if self.discard_edits or not edited:
            return self.execute(context)
        # The menu outlives this operator, so it is given copies.
        values = dict(self.as_keywords() or {}) | {"discard_edits": True}
        operator, label = self.bl_idname, f"Discard Edits and {self.bl_label}"

        def draw(menu: Any, _context: Context) -> None:
            menu.layout.operator_context = "INVOKE_DEFAULT"
            button = menu.layout.operator(operator, text=label)
            for name, value in values.items():
                setattr(button, name, value)

        who = f"'{edited[0]}'" if len(edited) == 1 else f"{len(edited)} characters"
        title = f"The baked keys of {who} have been edited"
        context.window_manager.popup_menu(draw, title=title, icon="ERROR")
        return {"INTERFACE"}


def redraw(context: Context) -> None:
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()
