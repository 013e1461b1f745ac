"""What an object's modifiers may do, told without evaluating them."""

from collections.abc import Iterator
from typing import Any

from bpy.types import ID, Collection, Material, Object

from .... import compat

# These depend only on their settings and on the objects that they point at.
STEADY = {
    *("ARMATURE", "CAST", "CURVE", "HOOK", "LATTICE", "MESH_DEFORM", "SHRINKWRAP", "SIMPLE_DEFORM"),
    *("SURFACE_DEFORM", "SMOOTH", "CORRECTIVE_SMOOTH", "LAPLACIANSMOOTH"),
    *("ARRAY", "BEVEL", "BOOLEAN", "DECIMATE", "EDGE_SPLIT", "MASK", "MIRROR", "MULTIRES"),
    *("REMESH", "SCREW", "SKIN", "SOLIDIFY", "SUBSURF", "TRIANGULATE", "WELD", "WIREFRAME"),
    *("COLLISION", "DATA_TRANSFER", "NORMAL_EDIT", "UV_PROJECT", "WEIGHTED_NORMAL"),
}
# These decide whether there is anything to see.
DECISIVE = {"BUILD", "MASK", "NODES", "PARTICLE_SYSTEM"}
_CACHED = {"CLOTH": "cloth", "SOFT_BODY": "a soft body", "PARTICLE_SYSTEM": "particles"}


def trees(modifier: Any) -> list[Any]:
    """The node group of a modifier or of a group node, and those inside that."""
    tree = getattr(modifier, "node_group", None) or getattr(modifier, "node_tree", None)
    found = [tree] if tree else []
    for tree in found:
        inner = dict.fromkeys(getattr(node, "node_tree", None) for node in tree.nodes)
        found += [each for each in inner if each and each not in found]
    return found


def has_node(modifier: Any, *words: str) -> bool:
    kinds = {node.bl_idname for tree in trees(modifier) for node in tree.nodes}
    return any(word in kind for kind in kinds for word in words)


def is_timed(modifier: Any) -> bool:
    if modifier.type == "NODES":
        return any(tree.animation_data for tree in trees(modifier)) or has_node(
            modifier, "SceneTime", "Simulation", "Bake", "ActiveCamera"
        )
    if modifier.type == "PARTICLE_SYSTEM":
        system = modifier.particle_system
        return system.settings.type != "HAIR" or system.use_hair_dynamics
    return modifier.type not in STEADY


def is_keyed(obj: Any) -> bool:
    return any(curve.data_path.startswith("modifiers") for curve in compat.played_curves(obj))


def rendered(obj: Any) -> tuple[bool, ...]:
    """Which of the decisive ones render. Blender does not flag an edit to that."""
    keyed = {curve.data_path for curve in compat.played_curves(obj)} if obj.modifiers else ()
    decisive = (each for each in obj.modifiers if each.type in DECISIVE)
    return tuple(e.show_render or e.path_from_id("show_render") in keyed for e in decisive)


def bakes(obj: Any) -> list[bool]:
    """Whether each of its point caches is baked."""
    cached = (
        getattr(each, "particle_system", each) for each in obj.modifiers if each.type in _CACHED
    )
    return [each.point_cache.is_baked for each in cached]


def may_instance(obj: Any) -> bool:
    return obj.instance_type != "NONE" or any(
        any(_instanced_by(each.particle_system.settings))
        if each.type == "PARTICLE_SYSTEM"
        else has_node(each, "Instance", "ObjectInfo", "CollectionInfo", "StringToCurves")
        for each in obj.modifiers
    )


def may_remove_geometry(obj: Any) -> bool:
    return any(
        each.type in {"BUILD", "MASK"}
        or has_node(each, "DeleteGeometry", "SeparateGeometry", "Switch")
        or (each.type == "NODES" and is_keyed(obj))
        for each in obj.modifiers
    )


def may_simulate(obj: Object) -> bool:
    """Whether it has particles or a simulation, other than cloth and soft bodies."""
    kinds = {"PARTICLE_SYSTEM", "FLUID", "DYNAMIC_PAINT"}
    return any(each.type in kinds or has_node(each, "Simulation") for each in obj.modifiers)


def sources(obj: Any) -> Iterator[ID]:
    """What its instances are made of, and what else its nodes and particles read."""
    if obj.instance_type in {"VERTS", "FACES"}:
        yield from obj.children
    elif obj.instance_type == "COLLECTION" and obj.instance_collection:
        yield obj.instance_collection
    for modifier in obj.modifiers:
        if modifier.type == "PARTICLE_SYSTEM":
            yield (settings := modifier.particle_system.settings)
            yield from filter(None, _instanced_by(settings))
        elif groups := trees(modifier):
            nodes = [node for tree in groups for node in tree.nodes]
            values = [
                *compat.modifier_inputs(modifier),
                *(getattr(each, "default_value", None) for node in nodes for each in node.inputs),
                *(
                    getattr(n, name, None)
                    for n in nodes
                    for name in ("material", "object", "collection")
                ),
            ]
            yield from groups
            yield from (each for each in values if isinstance(each, Object | Collection | Material))


def _instanced_by(settings: Any) -> Iterator[Any]:
    if settings.render_type in {"OBJECT", "COLLECTION"}:
        yield getattr(settings, f"instance_{settings.render_type.lower()}")


def unbaked(modifier: Any) -> str:
    """What it simulates, if that has a point cache which is not baked."""
    if modifier.type not in _CACHED or not modifier.show_render or not is_timed(modifier):
        return ""
    system = getattr(modifier, "particle_system", None)
    if (
        system
        and system.settings.type != "HAIR"
        and system.settings.physics_type in {"NO", "KEYED"}
    ):
        return ""
    return "" if (system or modifier).point_cache.is_baked else _CACHED[modifier.type]
