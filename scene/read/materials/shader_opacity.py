"""How much of a surface its shader nodes show, and how much of the view they stop."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, cast

import bpy
from bpy.types import ID, Material, Node, NodeSocket, Object, bpy_struct

from .... import compat
from .shader_nodes import Groups, output_node, source_of, tree_of

Span = tuple[float, float]  # The least and the most that a number is, over the surface.

FAINTEST = 0.05  # A surface that shows less than this is not seen.
CLEAR = 0.5  # A surface that stops no more of the view than this is seen through.
_UNKNOWN: Span = (-1e6, 1e6)
_FACING_REFLECTION = 0.1  # What a Fresnel node gives, except at a glancing angle.
_MATH: dict[str, Callable[..., float]] = {
    "ADD": operator.add,
    "SUBTRACT": operator.sub,
    "MULTIPLY": operator.mul,
    "ROUND": lambda value, *_: math.floor(value + 0.5),
    "MINIMUM": min,
    "MAXIMUM": max,
    "LESS_THAN": operator.lt,
    "GREATER_THAN": operator.gt,
}


class Opacity(NamedTuple):
    shown: float
    stops: float  # Glass shows, and stops nothing.


OPAQUE = Opacity(1.0, 1.0)
_SHADERS = {
    "BSDF_GLASS": Opacity(1.0, 0.0),
    "BSDF_REFRACTION": Opacity(1.0, 0.0),
    "HOLDOUT": Opacity(0.0, 0.0),
}


class ShaderOpacity:
    """The opacity of one material on one object. Where it varies, the most opaque part counts."""

    def __init__(self, obj: Object, material: Material | None, texel: float | None = None) -> None:
        """With `texel`, the image that is the `mask` is taken to have that value everywhere."""
        self._obj, self._texel = obj, texel
        # Without a cache, a tree whose branches rejoin would take exponential time.
        self._shaders, self._numbers = cache(self._shader_node), cache(self._output)
        self._read: list[tuple[bpy_struct, str]] = []  # The holder and name of each value used.
        self.mask: tuple[NodeSocket, Groups] | None = None  # The first image that was met.
        self.opacity = self._material(material) if material else OPAQUE

    def is_animated(self) -> bool:
        for holder, name in self._read:
            if getattr(owner := cast(ID, holder.id_data), "animation_data", None):
                path = name if holder == owner else holder.path_from_id(name)
                if any(curve.data_path == path for curve in compat.played_curves(owner)):
                    return True
        return False

    def _value(self, holder: bpy_struct, name: str) -> Any:
        self._read.append((holder, name))
        return holder.path_resolve(name)

    def _material(self, material: Material) -> Opacity:
        if not (tree := tree_of(material)):
            return Opacity(*[self._value(material, "diffuse_color")[3]] * 2)
        output = output_node(tree)
        if not output:
            return OPAQUE
        surface = self._shader(output.inputs[0], ())
        is_fog = output.inputs[1].is_linked
        return Opacity(1.0, surface.stops * output.inputs[0].is_linked) if is_fog else surface

    def _shader(self, socket: NodeSocket | None, groups: Groups) -> Opacity:
        socket, groups = source_of(socket, groups)
        return self._shaders(socket.node, groups) if socket and socket.is_output else OPAQUE

    def _shader_node(self, node: Node, groups: Groups) -> Opacity:
        kind, inputs = node.type, node.inputs
        if kind == "BSDF_PRINCIPLED":
            alpha = self._share(inputs["Alpha"], groups)[1]
            if passed := self._share(inputs["Transmission Weight"], groups)[0]:
                passed *= 1 - self._share(inputs["Metallic"], groups)[1]
            return Opacity(alpha, alpha * (1 - passed))
        if kind == "BSDF_TRANSPARENT":  # A tinted one can be seen.
            return Opacity(1 - self._share(inputs[0], groups)[0], 0.0)
        if kind not in {"MIX_SHADER", "ADD_SHADER"}:
            return _SHADERS.get(kind, OPAQUE)
        a, b = (self._shader(each, groups) for each in inputs[-2:])
        if kind == "ADD_SHADER":
            return Opacity(max(a.shown, b.shown), min(a.stops, b.stops))
        if a == b:
            return a
        shares = self._share(inputs[0], groups)
        return Opacity(*(max(_blend(f, *pair) for f in shares) for pair in zip(a, b, strict=True)))

    def _share(self, socket: NodeSocket | None, groups: Groups) -> Span:
        return _clamped(self._number(socket, groups))

    def _number(self, socket: NodeSocket | None, groups: Groups) -> Span:
        socket, groups = source_of(socket, groups)
        if socket is None or socket.type == "SHADER":
            return _UNKNOWN
        if not socket.is_output or socket.node.type in {"VALUE", "RGB"}:
            return _span(self._value(socket, "default_value"))
        return self._numbers(socket, groups)

    def _output(self, socket: NodeSocket, groups: Groups) -> Span:
        node, name = cast(Node, socket.node), socket.identifier
        kind = node.type
        if kind == "OBJECT_INFO" and name in {"Alpha", "Color"}:
            return self._property("color", name == "Alpha")
        if getattr(node, "attribute_type", "") in {"OBJECT", "INSTANCER"}:
            return self._property(node.path_resolve("attribute_name"), name == "Alpha")
        if kind == "LIGHT_PATH" and name.startswith("Is "):
            return _span(name == "Is Camera Ray")
        if kind in {"FRESNEL", "LAYER_WEIGHT"}:
            return _span(_FACING_REFLECTION)
        if kind == "TEX_IMAGE" and node.path_resolve("image"):
            self.mask = self.mask or (socket, groups)
            if self._texel is not None and self.mask == (socket, groups):
                return self._texel, self._texel
        if kind.startswith("TEX_") and kind != "TEX_COORD":
            return 0.0, 1.0
        if not (formula := _formula(node, name)):
            return _UNKNOWN
        spans = [self._number(each, groups) for each in node.inputs if each.enabled]
        if kind == "VALTORGB" and spans[0][0] != spans[0][1]:
            return 0.0, 1.0  # A ramp may peak between its ends.
        values = [formula(*corner) for corner in itertools.product(*map(set, spans))]
        span = min(values), max(values)
        return _clamped(span) if getattr(node, "use_clamp", False) else span

    def _property(self, name: str, is_alpha: bool) -> Span:
        if name == "color":
            color = self._value(self._obj, name)
            return _span(color[3] if is_alpha else color)
        name = name.removeprefix('["').removesuffix('"]')
        if is_alpha or not isinstance(value := self._obj.get(name), int | float):
            return _UNKNOWN
        self._read.append((self._obj, f'["{name}"]'))
        return _span(value)


def _formula(node: Node, output: str) -> Callable[..., float] | None:
    """The function of a node's inputs, for the nodes that a fade is usually passed through."""
    kind = node.type
    if isinstance(node, bpy.types.ShaderNodeMath):
        return _MATH.get(node.operation)
    if kind == "INVERT":
        return lambda share, value: _blend(share, value, 1 - value)
    if kind == "CLAMP":
        return lambda value, low, high: min(max(value, low), high)
    if isinstance(node, bpy.types.ShaderNodeMix) and node.data_type == "FLOAT":
        return lambda share, a, b: _blend(min(max(share, 0), 1), a, b)
    if isinstance(node, bpy.types.ShaderNodeValToRGB):
        return lambda at: node.color_ramp.evaluate(at)[3 if output == "Alpha" else 1]
    if isinstance(node, bpy.types.ShaderNodeMapRange) and node.data_type == "FLOAT":
        return lambda value, low, high, a, b, *_: _blend(
            min(max((value - low) / (high - low or 1), 0), 1), a, b
        )
    return None


def _blend(share: float, a: float, b: float) -> float:
    return a + share * (b - a)


def _span(value: float | Sequence[float]) -> Span:
    values = [float(value)] if isinstance(value, int | float) else value[:3]
    return min(values), max(values)


def _clamped(span: Span) -> Span:
    return min(max(span[0], 0.0), 1.0), min(max(span[1], 0.0), 1.0)
