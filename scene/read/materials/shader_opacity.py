"""How much of a surface its shader nodes show, and how much of the view they stop."""

import itertools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from .... import compat
from .shader_nodes import Groups, output_node, source_of

Span = tuple[float, float]  # The least and the most that a number is, over the surface.

_ANY: Span = (-1e6, 1e6)
_FACING_REFLECTION = 0.1  # What a Fresnel node gives, except at a glancing angle.
_MATH: dict[str, Callable[[float, float], float]] = {
    "ADD": operator.add,
    "SUBTRACT": operator.sub,
    "MULTIPLY": operator.mul,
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
    """Of one material on one object. Where it varies over the surface, the most counts."""

    def __init__(self, obj: Any, material: Any) -> None:
        self._obj = obj
        self._known: dict[tuple[Any, Groups], Any] = {}
        self._read: list[tuple[Any, str]] = []  # Each value that had a say: its holder and name.
        self.opacity = self._material(material) if material else OPAQUE

    def is_animated(self) -> bool:
        for holder, name in self._read:
            if (owner := holder.id_data).animation_data:
                path = name if holder == owner else holder.path_from_id(name)
                if any(curve.data_path == path for curve in compat.played_curves(owner)):
                    return True
        return False

    def _value(self, holder: Any, name: str) -> Any:
        self._read.append((holder, name))
        return holder.path_resolve(name)

    def _material(self, material: Any) -> Opacity:
        if not ((tree := material.node_tree) and compat.uses_nodes(material)):
            return Opacity(*[self._value(material, "diffuse_color")[3]] * 2)
        output = output_node(tree)
        if not output:
            return OPAQUE
        surface = self._shader(output.inputs[0], ())
        is_fog = output.inputs[1].is_linked
        return Opacity(1.0, surface.stops * output.inputs[0].is_linked) if is_fog else surface

    def _shader(self, socket: Any, groups: Groups) -> Opacity:
        socket, groups = source_of(socket, groups)
        if socket is None or not socket.is_output:
            return OPAQUE
        # Remembered, or a tree whose branches rejoin would take exponential time.
        if (socket, groups) not in self._known:
            self._known[socket, groups] = self._shader_node(socket.node, groups)
        return self._known[socket, groups]

    def _shader_node(self, node: Any, groups: Groups) -> Opacity:
        kind, inputs = node.type, node.inputs
        if kind == "BSDF_PRINCIPLED":
            alpha = self._share(inputs["Alpha"], groups)[1]
            if passed := self._share(inputs["Transmission Weight"], groups)[0]:
                passed *= 1 - self._share(inputs["Metallic"], groups)[1]
            return Opacity(alpha, alpha * (1 - passed))
        if kind == "BSDF_TRANSPARENT":  # A tint shows.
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

    def _share(self, socket: Any, groups: Groups) -> Span:
        return _clamped(self._number(socket, groups))

    def _number(self, socket: Any, groups: Groups) -> Span:
        socket, groups = source_of(socket, groups)
        if socket is None or socket.type == "SHADER":
            return _ANY
        if not socket.is_output or socket.node.type in {"VALUE", "RGB"}:
            return _span(self._value(socket, "default_value"))
        if (socket, groups) not in self._known:
            self._known[socket, groups] = self._output(socket, groups)
        return self._known[socket, groups]

    def _output(self, socket: Any, groups: Groups) -> Span:
        node, name = socket.node, socket.identifier
        kind = node.type
        if kind == "OBJECT_INFO" and name in {"Alpha", "Color"}:
            color = self._value(self._obj, "color")
            return _span(color[3] if name == "Alpha" else color)
        if kind == "ATTRIBUTE" and node.attribute_type in {"OBJECT", "INSTANCER"}:
            return self._property(node.attribute_name, name == "Alpha")
        if kind == "LIGHT_PATH" and name.startswith("Is "):
            return _span(name == "Is Camera Ray")
        if kind in {"FRESNEL", "LAYER_WEIGHT"}:
            return _span(_FACING_REFLECTION)
        if kind.startswith("TEX_") and kind != "TEX_COORD":
            return 0.0, 1.0
        if not (formula := _formula(node, name)):
            return _ANY
        spans = [self._number(each, groups) for each in node.inputs if each.enabled]
        if kind == "VALTORGB" and spans[0][0] != spans[0][1]:
            return 0.0, 1.0  # A ramp may peak between its ends.
        values = [formula(*corner) for corner in itertools.product(*map(set, spans))]
        is_clamped = getattr(node, "use_clamp", False)
        return (_clamped if is_clamped else tuple)((min(values), max(values)))  # pyright: ignore[reportReturnType]

    def _property(self, name: str, is_alpha: bool) -> Span:
        if name == "color":
            color = self._value(self._obj, name)
            return _span(color[3] if is_alpha else color)
        name = name.removeprefix('["').removesuffix('"]')
        if is_alpha or not isinstance(value := self._obj.get(name), int | float):
            return _ANY
        self._read.append((self._obj, f'["{name}"]'))
        return _span(value)


def _formula(node: Any, output: str) -> Callable[..., float] | None:
    """From a node's inputs to its output, for those that a fade is usually passed through."""
    kind = node.type
    if kind == "MATH":
        return _MATH.get(node.operation)
    if kind == "INVERT":
        return lambda share, value: _blend(share, value, 1 - value)
    if kind == "CLAMP":
        return lambda value, low, high: min(max(value, low), high)
    if kind == "MIX" and node.data_type == "FLOAT":
        return lambda share, a, b: _blend(min(max(share, 0), 1), a, b)
    if kind == "VALTORGB":
        return lambda at: node.color_ramp.evaluate(at)[3 if output == "Alpha" else 1]
    if kind == "MAP_RANGE" and node.data_type == "FLOAT":
        return lambda value, low, high, a, b, *_: _blend(
            min(max((value - low) / (high - low or 1), 0), 1), a, b
        )
    return None


def _blend(share: float, a: float, b: float) -> float:
    return a + share * (b - a)


def _span(value: Any) -> Span:
    values = value[:3] if hasattr(value, "__len__") else [float(value)]
    return min(values), max(values)


def _clamped(span: Span) -> Span:
    return min(max(span[0], 0.0), 1.0), min(max(span[1], 0.0), 1.0)
