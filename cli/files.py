"""Reading and writing .blend, glTF and FBX files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
from bpy.types import Scene

from .. import api

FORMATS = (".blend", ".glb", ".gltf", ".fbx")
# By default, both exporters write a clip for each action, which includes the one without gaze.
GLTF_OPTIONS: dict[str, Any] = {
    "export_animation_mode": "SCENE",
    "export_anim_scene_split_object": False,
    "export_anim_slide_to_zero": True,
    "use_active_scene": True,
}
FBX_OPTIONS: dict[str, Any] = {
    "bake_anim_use_all_actions": False,
    "bake_anim_use_nla_strips": False,
    "bake_anim_simplify_factor": 0.0,
    "add_leaf_bones": False,
}
_STILL = 2  # Frames. Exporters store a mere pose as a clip this short.


def check_input(path: Path) -> None:
    if not path.is_file():
        raise api.AttentionError(f"There is no file '{path}'. Check the path.")
    _format(path)


def check_output(path: Path) -> None:
    """Asked before a bake, which may take long."""
    _format(path)
    folder = next(each for each in path.resolve().parents if each.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise api.AttentionError(f"Cannot write '{path}'. Choose a file in a folder of your own.")


def _format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise api.AttentionError(f"'{path}' is of an unknown kind. Use {', '.join(FORMATS)}.")
    return path.suffix.lower()


def open_scene() -> Scene:
    return bpy.context.scene  # pyright: ignore[reportReturnType]


def start_empty() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def read(path: Path, allow_scripts: bool, fps: int) -> None:
    """Replace the open file. `fps` is for glTF, which has only seconds."""
    kind, name = _format(path), str(path.resolve())
    with _explained(f"Cannot read '{path}'. It may be damaged; save or export it again."):
        if kind == ".blend":
            bpy.ops.wm.open_mainfile(filepath=name, use_scripts=allow_scripts)
            return
        start_empty()
        if kind == ".fbx":
            bpy.ops.import_scene.fbx(filepath=name, anim_offset=0.0)
        else:
            open_scene().render.fps = fps
            bpy.ops.import_scene.gltf(filepath=name, disable_bone_shape=True)
    _fit_range(open_scene())


def _fit_range(scene: Scene) -> None:
    animations = filter(None, (o.animation_data for o in (*scene.objects, *bpy.data.shape_keys)))
    ends = [round(end) for each in animations if each.action for end in each.action.frame_range]
    if ends and max(ends) - min(ends) > _STILL:
        scene.frame_start, scene.frame_end = min(ends), max(ends)


def losses(output: Path) -> list[str]:
    """What writing the open file there would leave out."""
    animations = [o.animation_data for o in open_scene().objects if o.animation_data]
    played = {animation.action for animation in animations} | {
        strip.action
        for animation in animations
        for track in animation.nla_tracks
        for strip in track.strips
        if not track.mute
    }
    played |= {keys.animation_data.action for keys in bpy.data.shape_keys if keys.animation_data}
    # An opened .blend is still there with all its actions; an imported file may be overwritten.
    if bpy.data.filepath or _format(output) == ".blend" or played >= set(bpy.data.actions):
        return []
    return [f"'{output}' gets only the first of the input's clips."]


def write(path: Path) -> None:
    """The file appears whole or not at all."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with _explained(f"Cannot write '{path}'."):
        if _format(path) == ".blend":
            # Blender writes beside the target and renames, and keeps relative paths true.
            bpy.ops.wm.save_as_mainfile(filepath=str(target))
            return
        with TemporaryDirectory(prefix=".", dir=target.parent) as folder:
            _export(draft := Path(folder, target.name).with_suffix(_format(path)))
            # A .gltf comes with other files, and must not appear before them.
            for file in [f for f in Path(folder).rglob("*") if f.is_file() and f != draft]:
                place = target.parent / file.relative_to(folder)
                place.parent.mkdir(exist_ok=True)
                file.replace(place)
            draft.replace(target)


def _export(path: Path) -> None:
    open_scene().name = path.stem  # Both exporters name the clip after the scene.
    if path.suffix == ".fbx":
        bpy.ops.export_scene.fbx(
            filepath=str(path), path_mode="COPY", embed_textures=True, **FBX_OPTIONS
        )
    else:
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            export_format="GLB" if path.suffix == ".glb" else "GLTF_SEPARATE",
            export_texture_dir=f"{path.stem}_textures",
            **GLTF_OPTIONS,
        )


@contextmanager
def _explained(message: str) -> Iterator[None]:
    """Blender's operators raise RuntimeError, at times with a whole traceback as its text."""
    try:
        yield
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line and "Location: " not in line]
        cause = lines[-1].removeprefix("Error: ")
        raise api.AttentionError(f"{message} Blender says: {cause}") from error
