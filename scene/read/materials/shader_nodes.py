"""Following the links of a material's node tree."""

from collections.abc import Sequence
from typing import Any

# The group nodes that were entered to reach a node, outermost first.
Groups = tuple[Any, ...]


def output_node(tree: Any) -> Any:
    return next(filter(None, map(tree.get_output_node, ("ALL", "EEVEE", "CYCLES"))), None)


def source_of(socket: Any, groups: Groups) -> tuple[Any, Groups]:
    """What feeds an input, past reroutes, muted nodes and the inputs and outputs of groups.

    That is an output, or an unlinked input, or None at a dead end.
    """
    while socket is not None and socket.is_linked:
        link = next(each for each in socket.id_data.links if each.to_socket == socket)
        if link.is_muted or not link.is_valid:
            break
        node, output = link.from_node, link.from_socket
        if node.mute:
            through = (each for each in node.internal_links if each.to_socket == output)
            socket = next((each.from_socket for each in through), None)
        elif node.type == "REROUTE":
            socket = node.inputs[0]
        elif node.type == "GROUP":
            inner = node.node_tree.nodes if node.node_tree else ()
            exits = [n for n in inner if n.type == "GROUP_OUTPUT" and n.is_active_output]
            socket, groups = _matching_input(output, exits), (*groups, node)
        elif node.type == "GROUP_INPUT":
            socket, groups = _matching_input(output, groups[-1:]), groups[:-1]
        else:
            return output, groups
    return socket, groups


def _matching_input(output: Any, nodes: Sequence[Any]) -> Any:
    """The input that stands for an output across a group's boundary."""
    inputs = (each for node in nodes for each in node.inputs)
    return next((each for each in inputs if each.identifier == output.identifier), None)
