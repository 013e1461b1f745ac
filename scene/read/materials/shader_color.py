"""The color that shader nodes give a surface."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import TypeVar, cast

import bpy
import numpy as np
from bpy.types import Material, Mesh, Node, NodeSocket, Object
from numpy.typing import NDArray

from .shader_nodes import Groups, output_node, source_of, tree_of, uv_source
from .textures import SAMPLES, ImageCache, Surface, look_up, scatter

# Linear RGB: (3,) when plain, (SAMPLES, 3) when it varies, None when it cannot be told.
Color = NDArray | None
Level = TypeVar("Level", float, NDArray)

_UNTOUCHED_GREY = 0.8  # The color of a new shader.
# Points that fill the unit cube evenly. They stand in for what a procedural texture gives.
_SPREAD = np.outer(np.arange(1, SAMPLES + 1), (0.8191725134, 0.6710436067, 0.5497004779)) % 1
# How widely each of these spreads its values about 0.5.
_NOISES = {"TEX_NOISE": 0.3} | dict.fromkeys(
    ("TEX_VORONOI", "TEX_WHITE_NOISE", "TEX_MAGIC", "TEX_WAVE", "TEX_GRADIENT"), 1.0
)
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


def _term(low: Level, high: Level) -> Level:
    """The color term, from a color's weakest and strongest channels."""
    # What is brighter than white is dimmed, not clipped, so that a red lamp stays red.
    excess = 1 + (high > 1) * (high - 1)
    low, high = _to_srgb(low / excess), _to_srgb(high / excess)
    return (1 - low / high + high) / 2 * (high > 1e-6)


def _to_srgb(linear: Level) -> Level:
    dark = linear <= 0.0031308
    return cast(Level, dark * 12.92 * linear + (1 - dark) * (1.055 * linear ** (1 / 2.4) - 0.055))


class ShaderColor:
    """Follows an object's shader nodes back from the output, as far as color can be told."""

    def __init__(self, obj: Object, mesh: Mesh | None, images: ImageCache | None) -> None:
        """Without `images`, textures are ignored."""
        self._obj, self._mesh, self._images = obj, mesh, images
        # Without a cache, a tree whose branches rejoin would take exponential time.
        self._known = cache(self._output)
        self.unreadable: dict[str, None] = {}  # The names of images, as an ordered set.

    @cached_property
    def _surface(self) -> Surface | None:
        mesh = self._mesh
        return Surface(mesh, self._obj.matrix_world) if mesh and mesh.polygons else None

    def term(self) -> float:
        """The mean of the color term over the object's surface."""
        materials = [slot.material for slot in self._obj.material_slots] or [None]
        if len(materials) == 1 or self._surface is None:
            return float(np.mean(self._terms(materials[0])))
        slots = self._surface.material_indices().clip(0, len(materials) - 1)
        terms = np.empty(SAMPLES)
        for slot in np.unique(slots):
            np.copyto(terms, self._terms(materials[slot]), where=slots == slot)
        return float(terms.mean())

    def _terms(self, material: Material | None) -> float | NDArray:
        """The color term of a material: one number, or one for each sample of the surface."""
        if material is None:
            return term_of(self._obj.color[:])
        color = None
        if tree := tree_of(material):
            output = output_node(tree)
            color = self._input(output.inputs[0], ()) if output else None
        if color is None:
            return term_of(material.diffuse_color[:])
        if color.ndim == 1:
            return term_of(color.tolist())
        return _term(color.min(axis=1).clip(0.0), color.max(axis=1).clip(1e-9))

    def _input(self, socket: NodeSocket | None, groups: Groups) -> Color:
        socket, groups = source_of(socket, groups)
        return self._known(socket, groups) if socket and socket.is_output else _own_value(socket)

    def _output(self, socket: NodeSocket, groups: Groups) -> Color:
        node = cast(Node, socket.node)
        if socket.type == "SHADER":
            return self._shader(node, groups)
        kind = node.type
        if kind in {"RGB", "VALUE"}:
            return _own_value(socket)
        if kind in _NOISES and self._images:
            values = 0.5 + _NOISES[kind] * (_SPREAD - 0.5)
            is_grey = socket.type != "RGBA" or kind in {"TEX_WAVE", "TEX_GRADIENT"}
            return values[:, [0, 0, 0]] if is_grey else values
        if socket.type != "RGBA":
            return None
        if kind == "OBJECT_INFO":
            return np.array(self._obj.color[:3])
        if kind in {"MIX", "MIX_RGB"}:
            sockets = [each for each in node.inputs if each.enabled]
            return _mix(
                node.path_resolve("blend_type"), *(self._input(each, groups) for each in sockets)
            )
        if kind in _ADJUSTMENTS:
            return self._input(next(each for each in node.inputs if each.type == "RGBA"), groups)
        return self._texture(node, groups) if self._images else None

    def _shader(self, node: Node, groups: Groups) -> Color:
        kind, inputs = node.type, node.inputs
        if kind == "MIX_SHADER":
            return _mix("MIX", *(self._input(each, groups) for each in inputs))
        if kind == "ADD_SHADER":
            return _mix("ADD", np.ones(3), *(self._input(each, groups) for each in inputs))
        if kind == "EMISSION":
            return self._glow(inputs[0], inputs[1], groups)
        if kind in _CLEAR_SHADERS or not inputs or inputs[0].type != "RGBA":
            return None
        base, own = self._input(inputs[0], groups), _own_value(inputs[0])
        if base is None and own is not None and not np.allclose(own, _UNTOUCHED_GREY):
            base = own
        if kind != "BSDF_PRINCIPLED":
            return base
        glow = self._glow(inputs["Emission Color"], inputs["Emission Strength"], groups)
        if glow is None or not glow.any():
            return base
        if base is None:
            return glow
        return np.where(glow.max(-1, keepdims=True) >= base.max(-1, keepdims=True), glow, base)

    def _glow(self, color: NodeSocket, strength: NodeSocket, groups: Groups) -> Color:
        if not strength.is_linked and strength.path_resolve("default_value") == 0:
            return None
        tint, power = self._input(color, groups), self._input(strength, groups)
        return tint if tint is None or power is None else tint * power

    def _texture(self, node: Node, groups: Groups) -> Color:
        if isinstance(node, bpy.types.ShaderNodeVertexColor | bpy.types.ShaderNodeAttribute):
            name = getattr(node, "attribute_name", "") or getattr(node, "layer_name", "")
            return self._surface and self._surface.colors(name)
        if isinstance(node, bpy.types.ShaderNodeValToRGB):
            factor = self._input(cast(Node, node).inputs[0], groups)
            steps = np.array([node.color_ramp.evaluate(e)[:3] for e in np.linspace(0, 1, 65)])
            shares = _SPREAD[:, 0] if factor is None else factor.mean(axis=-1).clip(0, 1)
            return steps[(shares * 64).round().astype(int)]
        if node.type in {"TEX_CHECKER", "TEX_BRICK"}:
            first, second = (self._input(node.inputs[f"Color{n}"], groups) for n in (1, 2))
            share = _SPREAD[:, 1:2]
            return _mix(
                "MIX", share.round() if node.type == "TEX_CHECKER" else share, first, second
            )
        if not (isinstance(node, bpy.types.ShaderNodeTexImage) and node.image):
            return None
        if (thumbnail := self._images.thumbnail(node.image)) is None:
            self.unreadable[node.image.name] = None
            return None
        source = uv_source(node, groups)
        uv = self._surface.uv(source.name) if source and self._surface else None
        # If the image is projected in some other way, any part of it may show.
        uv = source.mapped(uv) if source and uv is not None else scatter(SAMPLES)
        return look_up(thumbnail, uv, node.extension)[:, :3]


def _own_value(socket: NodeSocket | None) -> Color:
    if socket is None or socket.type not in {"RGBA", "VALUE"}:
        return None
    value = socket.path_resolve("default_value")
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
