"""Following the links of a material's node tree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from bpy.types import Material, Node, NodeSocket, NodeTree, ShaderNodeGroup, ShaderNodeTree

from .... import compat
from ....engine.arrays import Floats

# The group nodes that were entered to reach a node, outermost first.
Groups = tuple[Node, ...]


def tree_of(material: Material) -> ShaderNodeTree | None:
    return material.node_tree if compat.uses_nodes(material) else None


def output_node(tree: ShaderNodeTree) -> Node | None:
    return next(filter(None, map(tree.get_output_node, ("ALL", "EEVEE", "CYCLES"))), None)


def source_of(socket: NodeSocket | None, groups: Groups) -> tuple[NodeSocket | None, Groups]:
    """What feeds an input, past reroutes, muted nodes and the inputs and outputs of groups.

    That is an output, or an unlinked input, or None at a dead end.
    """
    while socket is not None and socket.is_linked:
        links = cast(NodeTree, socket.id_data).links
        link = next(each for each in links if each.to_socket == socket)
        if link.is_muted or not link.is_valid:
            break
        node, output = cast(Node, link.from_node), cast(NodeSocket, link.from_socket)
        if node.mute:
            through = (each for each in node.internal_links if each.to_socket == output)
            socket = next((each.from_socket for each in through), None)
        elif node.type == "REROUTE":
            socket = node.inputs[0]
        elif node.type == "GROUP":
            tree = cast(ShaderNodeGroup, node).node_tree
            inner = [each for each in tree.nodes if each.type == "GROUP_OUTPUT"] if tree else []
            exits = [each for each in inner if each.path_resolve("is_active_output")]
            socket, groups = _matching_input(output, exits), (*groups, node)
        elif node.type == "GROUP_INPUT":
            socket, groups = _matching_input(output, groups[-1:]), groups[:-1]
        else:
            return output, groups
    return socket, groups


def _matching_input(output: NodeSocket, nodes: Sequence[Node]) -> NodeSocket | None:
    """The input that stands for an output across a group's boundary."""
    inputs = (each for node in nodes for each in node.inputs)
    return next((each for each in inputs if each.identifier == output.identifier), None)


@dataclass(frozen=True)
class UVSource:
    """A UV map, and the Mapping nodes between it and an Image Texture node."""

    name: str = ""  # It is empty for the map that renders.
    mappings: tuple[tuple[tuple[float, ...], ...], ...] = ()  # A shift, angles and a scale each.

    def mapped(self, uv: Floats) -> Floats:
        for shift, angles, scale in self.mappings:
            cos, sin = np.cos(angles[2]), np.sin(angles[2])
            uv = uv * scale[:2] @ [[cos, sin], [-sin, cos]] + shift[:2]
        return uv


def uv_source(reader: Node, groups: Groups) -> UVSource | None:
    """What feeds a node's Vector input, or None if that is not a UV map."""
    socket, groups = source_of(reader.inputs[0], groups)
    if socket is None or (node := socket.node) is None:
        return None
    if not socket.is_output:
        return UVSource() if node.type == "TEX_IMAGE" else None
    if socket.identifier == "UV":
        return UVSource(getattr(node, "uv_map", ""))
    if node.type != "MAPPING" or node.path_resolve("vector_type") != "POINT":
        return None
    mapping = tuple(tuple(each.path_resolve("default_value")) for each in node.inputs[1:4])
    source = uv_source(node, groups)
    return source and replace(source, mappings=(*source.mappings, mapping))
