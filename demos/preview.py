"""A contact sheet of a scene, rendered without a GPU or a display."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene
from numpy.typing import NDArray

_ROWS, _COLUMNS = 4, 3
_WIDTH, _HEIGHT = 448, 252
_BORDER = 2


def render(scene: Scene, path: str | Path) -> None:
    """Save a PNG of twelve evenly spaced frames, in reading order. The scene is left as it was."""
    frames = np.linspace(scene.frame_start, scene.frame_end, _ROWS * _COLUMNS).round()
    with _draft_settings(scene), TemporaryDirectory() as folder:
        tiles = [_render_frame(scene, int(frame), Path(folder, "tile.png")) for frame in frames]
    border = ((0, 0), (_BORDER, _BORDER), (_BORDER, _BORDER), (0, 0))
    rows = np.split(np.pad(tiles, border, constant_values=1.0), _ROWS)
    sheet = np.vstack(
        [np.hstack(list(row)) for row in reversed(rows)]
    )  # Images start at the bottom.
    image: Any = bpy.data.images.new("Preview", sheet.shape[1], sheet.shape[0])
    try:
        image.pixels.foreach_set(sheet.ravel())
        image.save(filepath=str(Path(path).resolve()))
    finally:
        bpy.data.images.remove(image)


def _render_frame(scene: Scene, frame: int, file: Path) -> NDArray:
    scene.frame_set(frame)
    scene.render.filepath = str(file)
    # The operator's own `scene` option would render the context's frame.
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        bpy.ops.render.render(write_still=True)
    image: Any = bpy.data.images.load(str(file))
    pixels = np.empty((_HEIGHT, _WIDTH, 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels


@contextmanager
def _draft_settings(scene: Scene) -> Iterator[None]:
    output = scene.render
    stamps = {name: name == "use_stamp_frame" for name in dir(output) if "use_stamp_" in name}
    changes: dict[Any, dict[str, Any]] = {
        output: {
            "engine": "CYCLES",
            "filepath": "",
            "resolution_x": _WIDTH,
            "resolution_y": _HEIGHT,
            "resolution_percentage": 100,
            "use_persistent_data": True,
            "use_stamp": True,
            **stamps,
        },
        output.image_settings: {"file_format": "PNG"},
        scene.cycles: {
            "device": "CPU",
            "samples": 6,
            "max_bounces": 1,
            "use_denoising": False,  # It would take longer than the render.
            "filter_width": 1.2,
        },
    }
    with ExitStack() as undo:
        undo.callback(scene.frame_set, scene.frame_current)
        for owner, values in changes.items():
            for name, value in values.items():
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
        yield
