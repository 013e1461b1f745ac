"""A demo as a video that plays in a browser, rendered without a GPU or a display."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
from bpy.types import Scene

from .. import compat
from . import draft_shading

WIDTH, HEIGHT = 640, 360
_RENDERING = 0.95  # Its share of the time. The rest is encoding.


def render_in_steps(scene: Scene, path: Path) -> Iterator[float]:
    """Save an MP4, yielding the progress. It changes the scene's materials and render settings."""
    draft_shading.apply(scene)
    set_up_cycles(scene)
    frames = range(scene.frame_start, scene.frame_end + 1)
    with TemporaryDirectory() as folder:
        # Frame by frame, since nothing can interrupt the render of a whole animation.
        stills = [Path(folder, f"{frame}.bmp") for frame in frames]
        for done, (frame, still) in enumerate(zip(frames, stills, strict=True)):
            yield _RENDERING * done / len(frames)
            scene.frame_set(frame)
            _render(scene, still, write_still=True)
        _encode(stills, scene.render.fps, draft := Path(folder, "video.mp4"))
        shutil.copyfile(draft, path)


def set_up_cycles(scene: Any) -> None:
    """Blender's other engines need OpenGL."""
    output, cycles = scene.render, scene.cycles
    output.engine, output.use_persistent_data, output.dither_intensity = "CYCLES", True, 0
    output.resolution_x, output.resolution_y, output.resolution_percentage = WIDTH, HEIGHT, 100
    output.image_settings.file_format = "BMP"
    cycles.device, cycles.samples, cycles.filter_width = "CPU", 4, 1.2
    # The same four places in every pixel, so that edges are smooth and not ragged.
    cycles.sampling_pattern, cycles.scrambling_distance = "TABULATED_SOBOL", 0
    cycles.use_denoising = cycles.use_adaptive_sampling = False


def _encode(stills: list[Path], fps: int, path: Path) -> None:
    edit: Any = bpy.data.scenes.new("Video")
    try:
        strip = compat.sequencer_strips(edit).new_image("Frames", str(stills[0]), 1, 1)
        for still in stills[1:]:
            strip.elements.append(still.name)
        edit.frame_end, edit.view_settings.view_transform = len(stills), "Standard"
        output = edit.render
        output.resolution_x, output.resolution_y, output.fps = WIDTH, HEIGHT, fps
        output.dither_intensity = 0
        compat.output_video(output.image_settings)
        output.image_settings.color_mode = "RGB"
        output.ffmpeg.format, output.ffmpeg.codec = "MPEG4", "H264"
        output.ffmpeg.constant_rate_factor = "PERC_LOSSLESS"  # Browsers cannot play Lossless.
        _render(edit, path, animation=True)
    finally:
        bpy.data.scenes.remove(edit)


def _render(scene: Scene, path: Path, **options: Any) -> None:
    scene.render.filepath = str(path)
    # The operator's own `scene` option would render the context's frame.
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        bpy.ops.render.render(**options)
