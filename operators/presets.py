# pyright: reportInvalidTypeForm=false
"""The built-in presets, and the user's own in Blender's preset folder."""

from pathlib import Path

import bpy
from bl_operators.presets import AddPresetBase
from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty

from .. import api
from ..api import checks
from ..api.moods import LONGEST_BLEND
from ..presets import CLASSIC_MODEL, CLASSIC_SWITCHES, PRESET_SETTINGS, PRESETS, is_classic
from ..scene.properties import settings
from .base import CHARACTER, INTERNAL_OPTIONS, POSABLE, UNBAKED, Command
from .context import selection
from .context.selection import Context

FOLDER = "visual_attention"
MENU = "ATTENTION_PT_presets"
DESCRIPTIONS = {
    "NATURAL": "Eyes, blinks and human timing. It cannot see through walls, and it forgets",
    "CLASSIC": "The classic model: only the neck turns, and the face points at the target",
    "CALM": "Slow turns and long looks",
    "CURIOUS": "Turns its chest to look, and soon looks again",
    "NERVOUS": "Quick turns, short looks and many blinks",
    "SLEEPY": "Slow to notice and to turn, with heavy lids",
    "CARTOON": "Winds up, snaps round, swings past and holds",
    "BIRD": "The head jumps and holds",
}
_ITEMS = [(name, name.title(), DESCRIPTIONS.get(name, "")) for name in PRESETS]


def saved() -> list[Path]:
    folders = bpy.utils.preset_paths(FOLDER)
    return sorted(file for folder in folders for file in Path(folder).glob("*.py"))


class ApplyPreset(Command):
    """Give the selected characters this temperament"""

    bl_idname = "attention.apply_preset"
    bl_label = "Apply Preset"
    preset: EnumProperty(name="Preset", description="A built-in preset", items=_ITEMS)
    filepath: StringProperty(
        name="File",
        description="A saved preset, in place of a built-in one",
        options=INTERNAL_OPTIONS,
    )

    def run(self, context: Context) -> None:
        rigs = checks.characters(selection.characters(context))
        if not self.filepath:
            api.configure(rigs, self.preset)
            return
        path = Path(self.filepath)
        for rig in rigs:
            try:
                sets_model = CLASSIC_SWITCHES[0] in path.read_text(encoding="utf-8")
                with context.temp_override(object=rig):
                    bpy.ops.script.execute_preset(filepath=self.filepath, menu_idname=MENU)
            except (OSError, UnicodeError, RuntimeError):
                raise api.AttentionError(
                    f"The preset '{path.stem}' cannot be read. Save it again."
                ) from None
            stored = settings.character(rig)
            if is_classic(stored) and not sets_model:
                # It leaves the classic model, as a built-in preset would.
                mood = {name: getattr(stored, name) for name in PRESET_SETTINGS}
                api.configure(rig, "NATURAL", **mood)


class SetMood(Command):
    """Key a preset on the selected characters, blending in from this frame"""

    bl_idname = "attention.set_mood"
    bl_label = "Set Mood"
    bl_options = {"REGISTER", "UNDO"}
    needs = (*POSABLE, UNBAKED)
    preset: EnumProperty(name="Mood", description="A built-in preset", items=_ITEMS)
    frame: IntProperty(
        name="Frame", description="Where the blend starts: the playhead", options={"SKIP_SAVE"}
    )
    blend: FloatProperty(
        name="Blend",
        description="Seconds that the change takes",
        default=0.5,
        min=0,
        soft_max=5,
        max=LONGEST_BLEND,
    )

    def run(self, context: Context) -> None:
        if not self.properties.is_property_set("frame"):
            self.frame = context.scene.frame_current
        api.set_mood(selection.characters(context), self.preset, self.frame, self.blend)


class SavePreset(AddPresetBase, Command):  # pyright: ignore[reportIncompatibleVariableOverride]
    """Save this character's temperament as a preset, or remove a saved one"""

    bl_idname = "attention.save_preset"
    bl_label = "Save Preset"
    needs = (CHARACTER,)
    preset_menu = MENU
    preset_subdir = FOLDER

    def execute(self, context: Context) -> set[str]:
        rig = selection.character(context)
        names = [*PRESET_SETTINGS, *(CLASSIC_MODEL if is_classic(settings.character(rig)) else ())]
        # Whole paths, because `preset_defines` fails in a Blender 4 that is built with Python 3.13.
        self.preset_values = [f"bpy.context.object.attention.{name}" for name in names]
        with context.temp_override(object=rig):
            return AddPresetBase.execute(self, context)  # pyright: ignore[reportReturnType]
