"""The input, and the other files that it needs, none of which may be written."""

import glob
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import bpy

from . import gltf_document
from .fbx_document import Layout
from .gltf_document import Document

_NUMBER = re.compile(r"<UDIM>|<UVTILE>|\d+(?=\D*$)")


@dataclass(frozen=True)
class Source:
    path: Path | None = None
    others: frozenset[Path] = frozenset()
    gltf: Document = field(default_factory=dict)  # Empty for the other formats.
    fbx: Layout | None = None

    @classmethod
    def of(cls, path: Path) -> "Source":
        """Of the file that has just been read."""
        gltf = gltf_document.load(path) if path.suffix.lower() in {".glb", ".gltf"} else {}
        others = {path.resolve().parent / side for _, side in gltf_document.side_files(gltf)}
        others |= {Path(each) for each in bpy.utils.blend_paths(absolute=True) if each}
        for image in bpy.data.images:
            if image.source in {"TILED", "SEQUENCE"}:
                first = Path(bpy.path.abspath(image.filepath, library=image.library))
                others |= set(first.parent.glob(_NUMBER.sub("*", glob.escape(first.name))))
        # Blender drops each `..` before it follows a link, and other programs do so after.
        others |= {Path(os.path.normpath(each)) for each in others}
        fbx = Layout.of(path) if path.suffix.lower() == ".fbx" else None
        return cls(path, frozenset(others), gltf, fbx)

    def is_at(self, place: Path) -> bool:
        return self.path is not None and _is_one_file(place, self.path)

    def needs(self, place: Path) -> bool:
        """Letter case is ignored, as it is on the disks where many inputs are made and used."""
        name = os.path.realpath(place).casefold()
        return any(
            os.path.realpath(each).casefold() == name or _is_one_file(place, each)
            for each in self.others
        )


def _is_one_file(one: Path, other: Path) -> bool:
    # Unlike `Path.exists`, this takes a path that may not be read, or is too long, as absent.
    return all(map(os.path.exists, (one, other))) and one.samefile(other)
