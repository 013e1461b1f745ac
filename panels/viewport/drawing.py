"""Lines, boxes and text, in whatever space the draw handler was called for."""

from collections.abc import Sequence
from itertools import pairwise
from math import cos, sin, tau
from typing import Any

import blf
import gpu
from gpu_extras.batch import batch_for_shader

from ...operators.context import selection

Color = tuple[float, float, float, float]
Point = Sequence[float] | Any

RED: Color = (1.0, 0.12, 0.1, 1.0)
GREEN: Color = (0.15, 0.95, 0.25, 1.0)
BLUE: Color = (0.15, 0.45, 1.0, 0.9)
GOLD: Color = (1.0, 0.8, 0.2, 1.0)
WHITE: Color = (1.0, 1.0, 1.0, 1.0)
SHADE: Color = (0.0, 0.0, 0.0, 0.7)
FONT = 0


def segments(path: Sequence[Point]) -> list[Point]:
    """A path, as the pairs of ends that `lines` takes."""
    return [end for pair in pairwise(path) for end in pair]


def arc(centre: Point, radius: float, share: float = 1.0) -> list[Point]:
    """In pixels, clockwise from the top."""
    turns = [tau * share * step / 32 for step in range(33)]
    return segments([(centre[0] + radius * sin(t), centre[1] + radius * cos(t)) for t in turns])


def lines(ends: Sequence[Point], color: Color, width: float) -> None:
    if ends:
        shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
        shader.bind()
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])  # pyright: ignore[reportOptionalSubscript]
        shader.uniform_float("lineWidth", width * selection.ui_scale())
        _draw(shader, "LINES", ends, color)


def corners(left: float, bottom: float, right: float, top: float) -> list[Point]:
    """A rectangle, as the points that `triangles` takes."""
    a, b, c, d = (left, bottom), (right, bottom), (right, top), (left, top)
    return [a, b, c, a, c, d]


def triangles(points: Sequence[Point], color: Color) -> None:
    if points:
        shader = gpu.shader.from_builtin("UNIFORM_COLOR")
        shader.bind()
        _draw(shader, "TRIS", points, color)


def box(left: float, bottom: float, right: float, top: float, color: Color) -> None:
    triangles(corners(left, bottom, right, top), color)


def _draw(shader: Any, kind: str, points: Sequence[Point], color: Color) -> None:
    shader.uniform_float("color", color)
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, kind, {"pos": [(*each, 0.0)[:3] for each in points]}).draw(shader)
    gpu.state.blend_set("NONE")


def width_of(words: str) -> float:
    """In pixels, at the size of the interface's own text."""
    blf.size(
        FONT, selection.current().preferences.ui_styles[0].widget.points * selection.ui_scale()
    )
    return blf.dimensions(FONT, words)[0]


def text(words: str, x: float, y: float, color: Color) -> None:
    blf.size(
        FONT, selection.current().preferences.ui_styles[0].widget.points * selection.ui_scale()
    )
    blf.color(FONT, *color)
    blf.position(FONT, round(x), round(y), 0)
    blf.draw(FONT, words)
