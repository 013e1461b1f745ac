"""Materials that render without noise in a few samples, much as the solid viewport draws them."""

from typing import Any

from bpy.types import Material, Scene
from mathutils import Vector

from .materials import shader_of

_TO_LIGHT = Vector((0.35, -0.6, 0.72)).normalized()
_SHADE, _LIT = 0.3, 1.15  # Of a surface's own color.


def apply(scene: Scene) -> None:
    """Each surface emits by how it faces the light. No ray bounces, so there is no noise."""
    slots = (slot for obj in scene.objects for slot in obj.material_slots)
    for material in {slot.material for slot in slots if slot.material}:
        _shade_by_facing(material)


def _shade_by_facing(material: Material) -> None:
    tree: Any = material.node_tree
    geometry, facing, light, glow = (
        tree.nodes.new(f"ShaderNode{kind}")
        for kind in ("NewGeometry", "VectorMath", "MapRange", "Emission")
    )
    facing.operation, facing.inputs[1].default_value = "DOT_PRODUCT", _TO_LIGHT
    for socket, value in zip(light.inputs[1:5], (-0.5, 1, _SHADE, _LIT), strict=True):
        socket.default_value = value
    shader = shader_of(material)
    color = shader.inputs["Base Color"]
    glow.inputs["Color"].default_value = color.default_value
    for link in color.links:
        tree.links.new(link.from_socket, glow.inputs["Color"])
    tree.links.new(geometry.outputs["Normal"], facing.inputs[0])
    tree.links.new(facing.outputs["Value"], light.inputs[0])
    tree.links.new(light.outputs[0], glow.inputs["Strength"])
    tree.links.new(glow.outputs[0], shader.outputs[0].links[0].to_socket)
    material.cycles.emission_sampling = "NONE"  # Or every face would be set up as a lamp.
