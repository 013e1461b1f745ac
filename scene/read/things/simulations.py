"""Simulations that are not baked. What they give depends on the frames that were played."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from bpy.types import ID

from ..frame_range import FrameRange
from ..sampling import modifiers
from ..sampling.temp_scene import SamplingSetup, temp_scene


def unbaked(obj: Any, has_baked_nodes: Callable[[Any], bool]) -> Iterator[str]:
    for each in obj.modifiers:
        if kind := modifiers.unbaked(each):
            yield kind
        elif each.type == "FLUID" and each.fluid_type == "DOMAIN":
            if not each.domain_settings.has_cache_baked_any:
                yield "fluid"
        elif (
            each.show_render
            and modifiers.has_node(each, "Simulation")
            and not has_baked_nodes(each)
        ):
            yield "simulation nodes"


def has_bake(setup: SamplingSetup, modifier: Any, frame_range: FrameRange) -> bool:
    """Blender does not say. But with nothing wired into it, only a baked zone has any geometry."""
    obj = modifier.id_data

    def rewire(copy: Any) -> list[ID]:
        made: list[ID] = []
        own = copy.modifiers[modifier.name]
        own.node_group = _zone_alone(modifier.node_group, made)
        for later in list(copy.modifiers)[copy.modifiers.find(own.name) + 1 :]:
            copy.modifiers.remove(later)
        return made

    with temp_scene(replace(setup, copies={**setup.copies, obj: rewire})) as temp:
        sampled = temp.request_shape(obj)
        for frame in (
            frame_range.start,
            (frame_range.start + frame_range.end) // 2,
            frame_range.end,
        ):
            temp.go_to(frame)
            evaluated = temp.evaluated(sampled)
            if temp.pieces(evaluated, bool) or len(getattr(evaluated.data, "vertices", ())):
                return True
    return False


def _zone_alone(tree: Any, made: list[ID]) -> Any:
    """A copy of the group, whose output is that of its first simulation zone."""
    made.append(tree := tree.copy())
    tree.links.clear()
    outputs = (n for n in tree.nodes if n.type == "GROUP_OUTPUT" and n.is_active_output)
    ends = [each for node in outputs for each in node.inputs if each.type == "GEOMETRY"]
    for node in tree.nodes:
        if node.type == "GROUP" and modifiers.has_node(node, "Simulation"):
            node.node_tree = _zone_alone(node.node_tree, made)
        elif node.type != "SIMULATION_OUTPUT":
            continue
        if ends and (starts := [each for each in node.outputs if each.type == "GEOMETRY"]):
            tree.links.new(starts[0], ends[0])
            break
    return tree
