"""Simulations that are not baked. What they give depends on the frames that were played."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import cast

import bpy
from bpy.types import ID, Modifier, NodesModifier, NodeTree, Object

from ..frame_range import FrameRange
from ..sampling import modifiers
from ..sampling.temp_scene import SamplingSetup, temp_scene


def unbaked(obj: Object, has_bake: Callable[[Modifier], bool]) -> Iterator[str]:
    for each in obj.modifiers:
        if kind := modifiers.unbaked(each):
            yield kind
        elif isinstance(each, bpy.types.FluidModifier) and each.fluid_type == "DOMAIN":
            if not each.domain_settings.has_cache_baked_any:
                yield "fluid"
        elif each.show_render and modifiers.has_node(each, "Simulation") and not has_bake(each):
            yield "simulation nodes"


def has_bake(setup: SamplingSetup, modifier: Modifier, frame_range: FrameRange) -> bool:
    """Whether its simulation zone is baked, which Blender has no property for.

    A copy is evaluated with nothing wired into the zone. Only a baked one then gives geometry.
    """
    obj, start, end = cast(Object, modifier.id_data), frame_range.start, frame_range.end

    def rewire(copy: Object) -> list[ID]:
        made: list[ID] = []
        own = cast(NodesModifier, copy.modifiers[modifier.name])
        own.node_group = _zone_alone(modifiers.trees(own)[0], made)
        for later in list(copy.modifiers)[copy.modifiers.find(own.name) + 1 :]:
            copy.modifiers.remove(later)
        return made

    with temp_scene(replace(setup, copies={**setup.copies, obj: rewire})) as temp:
        sampled = temp.request_shape(obj)
        for frame in (start, (start + end) // 2, end):
            temp.go_to(frame)
            evaluated = temp.evaluated(sampled)
            if temp.pieces(evaluated, bool) or len(getattr(evaluated.data, "vertices", ())):
                return True
    return False


def _zone_alone(tree: NodeTree, made: list[ID]) -> NodeTree:
    """A copy of the group, whose output is that of its first simulation zone."""
    made.append(tree := tree.copy())
    tree.links.clear()
    outputs = (
        n for n in tree.nodes if getattr(n, "is_active_output", False) and n.type == "GROUP_OUTPUT"
    )
    ends = [each for node in outputs for each in node.inputs if each.type == "GEOMETRY"]
    for node in tree.nodes:
        if node.type == "GROUP" and modifiers.has_node(node, "Simulation"):
            inner = _zone_alone(modifiers.trees(node)[0], made)
            cast(bpy.types.NodeGroup, node).node_tree = inner
        elif node.type != "SIMULATION_OUTPUT":
            continue
        if ends and (starts := [each for each in node.outputs if each.type == "GEOMETRY"]):
            tree.links.new(starts[0], ends[0])
            break
    return tree
