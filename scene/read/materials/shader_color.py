"""The color that shader nodes give a surface."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Object
from numpy.typing import NDArray

from .... import compat
from ..sight.surfaces import HAVE_FACES
from .shader_nodes import Groups, output_node, source_of
from .textures import SAMPLES, ImageCache, Surface, look_up, scatter

# Linear RGB: (3,) when plain, (SAMPLES, 3) when it varies, None when it cannot be told.
Color = NDArray | None

_UNTOUCHED_GREY = 0.8  # The color of a new shader.
_CLEAR_SHADERS = {"BSDF_TRANSPARENT", "HOLDOUT"}
_ADJUSTMENTS = {"HUE_SAT", "GAMMA", "BRIGHTCONTRAST", "CURVE_RGB", "AMBIENT_OCCLUSION"}
_BLENDS = {
    "MULTIPLY": np.multiply,
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "DARKEN": np.minimum,
    "LIGHTEN": np.maximum,
    "SCREEN": lambda a, b: a + b - a * b,
    "MIX": lambda _, b: b,
}


def term_of(linear_rgb: Sequence[float]) -> float:
    """(saturation + brightness) / 2 of a color as the user sees it, in sRGB."""
    rgb = linear_rgb[:3]
    return float(_term(max(min(rgb), 0.0), max(*rgb, 1e-9)))


def _term(low: Any, high: Any) -> Any:
    """From the weakest and strongest channels, as floats or arrays."""
    # What is brighter than white is dimmed, not clipped, so that a red lamp stays red.
    excess = 1 + (high > 1) * (high - 1)
    low, high = _to_srgb(low / excess), _to_srgb(high / excess)
    return (1 - low / high + high) / 2 * (high > 1e-6)


def _to_srgb(linear: Any) -> Any:
    dark = linear <= 0.0031308
    return dark * 12.92 * linear + (1 - dark) * (1.055 * linear ** (1 / 2.4) - 0.055)


class ShaderColor:
    """Follows an object's shader nodes back from the output, as far as color can be told."""

    def __init__(self, obj: Object, images: ImageCache, textures: bool) -> None:
        self._obj: Any = obj
        self._images = images
        self._textures = textures
        self._known: dict[tuple[Any, Groups], Color] = {}
        self.unreadable: list[str] = []
        self.made_mesh = False

    @cached_property
    def surface(self) -> Surface | None:
        obj = self._obj
        if obj.type not in HAVE_FACES:
            return None
        self.made_mesh = obj.type != "MESH"
        mesh = obj.to_mesh() if self.made_mesh else obj.data
        return Surface(mesh, obj.matrix_world) if mesh and mesh.polygons else None

    def terms(self, material: Any) -> float | NDArray:
        """The color term of a material: one number, or one for each sample of the surface."""
        if material is None:
            return term_of(self._obj.color)
        color = None
        if (tree := material.node_tree) and compat.uses_nodes(material):
            output = output_node(tree)
            color = self._input(output.inputs[0], ()) if output else None
        if color is None:
            return term_of(material.diffuse_color)
        if color.ndim == 1:
            return term_of(color.tolist())
        return _term(color.min(axis=1).clip(0.0), color.max(axis=1).clip(1e-9))

    def _input(self, socket: Any, groups: Groups) -> Color:
        socket, groups = source_of(socket, groups)
        if socket is None or not socket.is_output:
            return _own_value(socket)
        # Remembered, or a tree whose branches rejoin would take exponential time.
        if (socket, groups) not in self._known:
            self._known[socket, groups] = self._output(socket, groups)
        return self._known[socket, groups]

    def _output(self, socket: Any, groups: Groups) -> Color:
        node = socket.node
        if socket.type == "SHADER":
            return self._shader(node, groups)
        kind = node.type
        if kind in {"RGB", "VALUE"}:
            return _own_value(socket)
        if socket.type != "RGBA":
            return None
        if kind == "OBJECT_INFO":
            return np.array(self._obj.color[:3])
        if kind in {"MIX", "MIX_RGB"}:
            sockets = [each for each in node.inputs if each.enabled]
            return _mix(node.blend_type, *(self._input(each, groups) for each in sockets))
        if kind in _ADJUSTMENTS:
            return self._input(next(each for each in node.inputs if each.type == "RGBA"), groups)
        return self._texture(node, groups) if self._textures else None

    def _shader(self, node: Any, groups: Groups) -> Color:
        kind, inputs = node.type, node.inputs
        if kind == "MIX_SHADER":
            return _mix("MIX", *(self._input(each, groups) for each in inputs))
        if kind == "ADD_SHADER":
            return _mix("ADD", np.ones(3), *(self._input(each, groups) for each in inputs))
        if kind == "EMISSION":
            return self._glow(inputs[0], inputs[1], groups)
        if kind in _CLEAR_SHADERS or not inputs or inputs[0].type != "RGBA":
            return None
        base = self._input(inputs[0], groups)
        if base is None and not np.allclose(_own_value(inputs[0]), _UNTOUCHED_GREY):  # pyright: ignore[reportArgumentType]
            base = _own_value(inputs[0])
        if kind != "BSDF_PRINCIPLED":
            return base
        glow = self._glow(inputs["Emission Color"], inputs["Emission Strength"], groups)
        if glow is None or not glow.any():
            return base
        if base is None:
            return glow
        return np.where(glow.max(-1, keepdims=True) >= base.max(-1, keepdims=True), glow, base)

    def _glow(self, color: Any, strength: Any, groups: Groups) -> Color:
        if not strength.is_linked and strength.default_value == 0:
            return None
        tint, power = self._input(color, groups), self._input(strength, groups)
        return tint if tint is None or power is None else tint * power

    def _texture(self, node: Any, groups: Groups) -> Color:
        if node.type in {"VERTEX_COLOR", "ATTRIBUTE"} and self.surface:
            is_attribute = node.type == "ATTRIBUTE"
            return self.surface.colors(node.attribute_name if is_attribute else node.layer_name)
        if node.type != "TEX_IMAGE" or node.image is None:
            return None
        thumbnail = self._images.thumbnail(node.image)
        if thumbnail is None:
            if node.image.name not in self.unreadable:
                self.unreadable.append(node.image.name)
            return None
        uv = self._uv(node.inputs[0], groups)
        # Projected in some other way, any part of the image may show.
        return look_up(thumbnail, scatter(SAMPLES) if uv is None else uv, node.extension)

    def _uv(self, socket: Any, groups: Groups) -> NDArray | None:
        socket, groups = source_of(socket, groups)
        if socket is None or self.surface is None:
            return None
        node = socket.node
        if not socket.is_output:
            return self.surface.uv() if node.type == "TEX_IMAGE" else None
        if socket.identifier == "UV":
            return self.surface.uv(getattr(node, "uv_map", ""))
        if node.type != "MAPPING" or node.vector_type != "POINT":
            return None
        uv = self._uv(node.inputs[0], groups)
        shift, angles, scale = (np.array(each.default_value) for each in node.inputs[1:4])
        cos, sin = np.cos(angles[2]), np.sin(angles[2])
        return None if uv is None else uv * scale[:2] @ [[cos, sin], [-sin, cos]] + shift[:2]


def _own_value(socket: Any) -> Color:
    if socket is None or socket.type not in {"RGBA", "VALUE"}:
        return None
    value = socket.default_value
    return np.array(value[:3] if socket.type == "RGBA" else (value,) * 3)


def _mix(blend: str, factor: Color, under: Color, over: Color) -> Color:
    if under is None or over is None:
        known = over if under is None else under
        # Importers multiply an image by white, which says nothing about the color.
        return None if known is None or (blend == "MULTIPLY" and known.min() >= 1) else known
    if blend not in _BLENDS:
        return under
    share = 0.5 if factor is None else factor.mean(-1, keepdims=True).clip(0.0, 1.0)
    return under + share * (_BLENDS[blend](under, over) - under)
