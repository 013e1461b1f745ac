# pyright: reportInvalidTypeForm=false
"""Adding and removing characters, and changing many at once."""

from bpy.props import EnumProperty
from bpy.types import Event, Object

from .. import api
from ..api import checks
from ..scene.properties import settings
from ..scene.read.body.head_animation import has_animated_head
from .base import OUT_OF_EDIT_MODE, POSABLE, Command, DiscardsBake
from .context import selection
from .context.selection import Context


class AddCharacter(Command):
    """Find the neck, head and eyes of each selected armature, and give it a gaze"""

    bl_idname = "attention.add_character"
    bl_label = "Add Character"
    needs = (
        (selection.armatures, "Select an armature, or a mesh that one moves"),
        OUT_OF_EDIT_MODE,
        (
            lambda context: not all(map(settings.is_character, selection.armatures(context))),
            "Every selected armature is a character already",
        ),
    )

    head: EnumProperty(
        name="Head",
        description="What to do with a head that is animated already",
        items=(
            (
                "KEEP",
                "Keep the Head, and Add Eyes",
                "The eyes lead the head's own turns, and blink",
            ),
            ("FREE", "Let It Look Around", "It chooses what to look at, and turns its head to it"),
        ),
        default="FREE",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, _event: Event) -> set[str]:
        self._animated = [rig.name for rig in _new_rigs(context) if has_animated_head(rig)]
        if not self._animated or self.properties.is_property_set("head"):
            return self.execute(context)
        self.head = "KEEP"
        return context.window_manager.invoke_props_dialog(self, width=320, confirm_text="Add")  # pyright: ignore[reportReturnType]

    def draw(self, _context: Context) -> None:
        first, *others = self._animated
        text = f"The head of '{first}' is animated."
        text = f"{len(self._animated)} of these have an animated head." if others else text
        self.layout.label(text=text, translate=False)
        self.layout.column().prop(self, "head", expand=True)

    def run(self, context: Context) -> None:
        rigs = _new_rigs(context)
        kept = list(filter(has_animated_head, rigs)) if self.head == "KEEP" else []
        api.add_characters(rigs)
        if kept:
            api.configure(kept, parts="EYES")


def _new_rigs(context: Context) -> list[Object]:
    return [rig for rig in selection.armatures(context) if not settings.is_character(rig)]


class RemoveCharacter(DiscardsBake):
    """Take the gaze, its bake, cues and settings off the selected characters"""

    bl_idname = "attention.remove_character"
    bl_label = "Remove Character"

    def run(self, context: Context) -> None:
        api.remove_character(selection.characters(context))


class CopySettings(Command):
    """Make the selected characters behave as this one does. Each keeps its bones, seed and cues"""

    bl_idname = "attention.copy_settings"
    bl_label = "Copy to Selected"
    needs = (
        *POSABLE,
        (lambda context: len(selection.characters(context)) > 1, "Select other characters too"),
    )

    def run(self, context: Context) -> None:
        source, rigs = selection.character(context), selection.characters(context)
        api.copy_settings(source, [rig for rig in rigs if rig != source])
        self.report({"INFO"}, f"Copied the settings of '{source.name}' to {len(rigs) - 1} more")


class Refresh(Command):
    """Read the whole scene again, for a change that the gaze has missed"""

    bl_idname = "attention.refresh"
    bl_label = "Refresh"
    bl_options = set()
    needs = ((lambda context: selection.cast(context.scene), "Add a character first"),)

    def run(self, context: Context) -> None:
        api.refresh(context.scene)


class AddShapeKey(Command):
    """Name another shape key that blinks or turns the eyes"""

    bl_idname = "attention.add_shape_key"
    bl_label = "Add Shape Key"

    def run(self, context: Context) -> None:
        stored = settings.character(checks.character(selection.character(context)))
        mesh = stored.shape_keys[-1].mesh if stored.shape_keys else None
        stored.shape_keys.add().mesh = mesh
        stored.active_shape_key = len(stored.shape_keys) - 1


class RemoveShapeKey(Command):
    """Leave this shape key alone. It stays on the mesh"""

    bl_idname = "attention.remove_shape_key"
    bl_label = "Remove Shape Key"
    needs = (
        *POSABLE,
        (
            lambda context: settings.character(selection.character(context)).shape_keys,
            "The list is empty",
        ),
    )

    def run(self, context: Context) -> None:
        rig = checks.character(selection.character(context))
        stored = settings.character(rig)
        try:
            stored.shape_keys.remove(stored.active_shape_key)
        except TypeError:
            raise api.AttentionError(
                "That item comes from the linked file. Clear its shape key instead."
            ) from None
        stored.active_shape_key = min(stored.active_shape_key, len(stored.shape_keys) - 1)
        rig.update_tag()
