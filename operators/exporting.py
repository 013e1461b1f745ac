# pyright: reportInvalidTypeForm=false
"""Exporting, and baking a character's clips."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Event

from .. import api
from .base import INTERNAL_OPTIONS, OUT_OF_EDIT_MODE, POSABLE, UNBAKED, Command
from .context import selection
from .context.selection import Context

# The other Blender loads the add-on from this folder, whatever its own preferences enable.
_PROGRAM = """
import importlib, importlib.util, sys
folder, *words = sys.argv[sys.argv.index("--") + 1 :]
spec = importlib.util.spec_from_file_location("visual_attention", folder + "/__init__.py")
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
sys.exit(importlib.import_module("visual_attention.cli").main(words))
"""


class Export(Command):
    """Write the scene with its gaze to glTF or FBX. The open file stays as it is"""

    bl_idname = "attention.export"
    bl_label = "Export"
    bl_options = set()
    needs = (
        (lambda context: selection.cast(context.scene), "Add a character first"),
        OUT_OF_EDIT_MODE,
    )
    filepath: StringProperty(name="File", description="The file to write", subtype="FILE_PATH")
    format: EnumProperty(
        name="Format",
        description="Used if the file's name has none of these endings",
        items=(
            ("GLB", "glTF Binary (.glb)", "One file"),
            ("GLTF", "glTF Separate (.gltf)", "With its data and textures beside it"),
            ("FBX", "FBX (.fbx)", "One file"),
        ),
    )
    all_clips: BoolProperty(
        name="All Clips", description="Also the characters' other actions", default=True
    )
    # The file browser reads these by name.
    filter_glob: StringProperty(default="*.glb;*.gltf;*.fbx", options=INTERNAL_OPTIONS)
    check_existing: BoolProperty(default=True, options=INTERNAL_OPTIONS)

    def invoke(self, context: Context, _event: Event) -> set[str]:
        self.filepath = self.filepath or str(
            Path(bpy.data.filepath or "untitled").with_suffix(".glb")
        )
        self._format = self.format
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, _context: Context) -> bool:
        """Picking a format in the file browser changes the name's ending."""
        if changed := getattr(self, "_format", self.format) != self.format:
            self.filepath = str(Path(self.filepath).with_suffix(f".{self.format.lower()}"))
            self._format = self.format
        return changed

    def run(self, context: Context) -> None:
        output = Path(bpy.path.abspath(self.filepath)).absolute()
        if output.suffix.lower() not in {".glb", ".gltf", ".fbx"}:
            output = output.with_name(f"{output.name}.{self.format.lower()}")
        # Exporting changes the scene, so the command runs on a copy in another Blender.
        with TemporaryDirectory() as folder:
            copy, blender = str(Path(folder, "scene.blend")), bpy.app.binary_path
            bpy.ops.wm.save_as_mainfile(filepath=copy, copy=True, compress=False)
            words = [str(Path(__file__).parents[1]), "bake", copy, "-o", str(output)]
            words += ["--shot"] * (not self.all_clips) + ["--allow-scripts"] * _is_trusted(context)
            # As a Python module, Blender has no program of its own.
            start = (
                [blender, "-b", "--factory-startup", "--python-expr"]
                if blender
                else [sys.executable, "-c"]
            )
            done = subprocess.run(
                [*start, _PROGRAM, "--", *words],
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        said = [line.partition(": ") for line in done.stderr.splitlines()]
        if done.returncode:
            errors = (e.removeprefix("error: ") for who, _, e in said if who == "visual-attention")
            raise api.AttentionError(next(errors, f"The export failed: {done.stderr[-300:]}"))
        for text in (text for kind, _, text in said if kind == "Warning"):
            self.report({"WARNING"}, text)
        self.report({"INFO"}, f"Exported '{output.name}'")


def _is_trusted(context: Context) -> bool:
    return context.preferences.filepaths.use_scripts_auto_execute and not bpy.app.autoexec_fail


class BakeClips(Command):
    """Make a copy with gaze of every action that fits this character"""

    bl_idname = "attention.bake_clips"
    bl_label = "Bake All Clips"
    needs = (*POSABLE, UNBAKED)

    def run(self, context: Context) -> None:
        baked = api.bake_clips(selection.character(context))
        self.report({"INFO"}, f"Clips with gaze: {len(baked)}. Their names end in '+ Gaze'")
