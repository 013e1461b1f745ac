"""Reading and writing .blend, glTF and FBX files."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import bpy
from bpy.types import Scene

from .. import api
from ..scene.bake.clips import Clip
from . import exporting, gltf_document, importing
from .source import Source

FORMATS = (".blend", ".glb", ".gltf", ".fbx")


def check_input(path: Path) -> None:
    if not path.is_file():
        raise api.AttentionError(f"There is no file '{path}'. Check the path.")
    _format(path)


def check_output(path: Path) -> None:
    """Call this before baking, which may take long."""
    _format(path)
    folder = next(each for each in path.resolve().parents if each.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise api.AttentionError(f"Cannot write '{path}'. Choose a file in a folder of your own.")


def check_spared(path: Path, source: Source) -> None:
    """Raise if writing `path` would replace a file that the input needs."""
    places = [path]
    if _format(path) == ".blend" and path.exists():  # Blender renames the old file to a backup.
        backups = range(1, bpy.context.preferences.filepaths.save_version + 1)  # pyright: ignore[reportAttributeAccessIssue]
        places += [Path(f"{path.resolve()}{number}") for number in backups]
    for place in places:
        if source.needs(place) or (place != path and source.is_at(place)):
            raise api.AttentionError(
                f"Writing '{path}' would replace '{place.name}', which the input needs. "
                "Choose another output."
            )


def _format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise api.AttentionError(f"'{path}' is of an unknown kind. Use {', '.join(FORMATS)}.")
    return path.suffix.lower()


def open_scene() -> Scene:
    return bpy.context.scene  # pyright: ignore[reportReturnType]


def start_empty() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def read(path: Path, allow_scripts: bool, fps: int | None) -> None:
    """Replace the open file. `fps` is for glTF, which has only seconds."""
    kind, file = _format(path), path.resolve()
    with _explained(f"Cannot read '{path}'. It may be damaged; save or export it again."):
        if kind == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(file), use_scripts=allow_scripts)
            return
        start_empty()
        if kind == ".fbx":
            importing.import_fbx(open_scene(), file)
        else:
            importing.import_gltf(open_scene(), file, fps)


def write(path: Path, source: Source | None = None, clips: Sequence[Clip] = ()) -> list[str]:
    """The file appears whole or not at all. Returns warnings."""
    source, target = source or Source(), path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with _explained(f"Cannot write '{path}'."):
        if _format(path) == ".blend":
            exporting.remove_tags()
            # Blender writes beside the target and renames, and keeps relative paths true.
            bpy.ops.wm.save_as_mainfile(filepath=str(target))
            return []
        with _draft_folder(target.parent) as folder:
            draft = (folder / target.name).with_suffix(_format(path))
            lost = exporting.export(open_scene(), draft, source, clips)
            warnings = [f"'{path}' leaves out {each}." for each in lost]
            # A .gltf comes with other files, and must not appear before them.
            if draft.suffix == ".gltf":
                warnings += _place_side_files(draft, target.parent, source)
            draft.replace(target)
    return warnings


@contextmanager
def _draft_folder(parent: Path) -> Iterator[Path]:
    """Not `tempfile`'s, which is private: on Windows, files that are moved out of it stay so."""
    (folder := parent / f".{secrets.token_hex(4)}").mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def _place_side_files(draft: Path, home: Path, source: Source) -> list[str]:
    """Move the buffers and images. One that would replace a file of the input gets a new name."""
    document, warnings = gltf_document.load(draft), []
    for entry, name in gltf_document.side_files(document):
        file, place = draft.parent / name, home / name
        data = file.read_bytes()
        while source.needs(place) or source.is_at(place):
            if place.is_file() and place.read_bytes() == data:
                break
            place = place.with_stem(f"{place.stem}.{hashlib.sha256(data).hexdigest()[:8]}")
        else:
            place.parent.mkdir(exist_ok=True)
            # A copy is moved, since two images may name one file.
            shutil.copyfile(file, draft.with_suffix(".part")).replace(place)
        if place != home / name:
            entry["uri"] = quote(place.relative_to(home).as_posix())
            warnings.append(f"The input needs '{name}', so the output has '{place.name}' instead.")
    gltf_document.save(draft, document)
    return warnings


@contextmanager
def _explained(message: str) -> Iterator[None]:
    """Blender's operators raise RuntimeError, at times with a whole traceback as its text."""
    try:
        yield
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line and "Location: " not in line]
        cause = lines[-1].removeprefix("Error: ")
        # When a disk is full, Blender reports the error of a later call, which is none.
        said = (
            "Check that the disk has room."
            if cause.endswith("Success")
            else f"Blender says: {cause}"
        )
        raise api.AttentionError(f"{message} {said}") from error
