"""What an object's modifiers may do, told without evaluating them."""

from collections.abc import Iterator

import bpy
from bpy.types import ID, Collection, Material, Modifier, Node, Object, ParticleSystemModifier

from .... import compat
from ..graphs import reachable

# These depend only on their settings and on the objects that they point at.
_STEADY = {
    *("ARMATURE", "CAST", "CURVE", "HOOK", "LATTICE", "MESH_DEFORM", "SHRINKWRAP", "SIMPLE_DEFORM"),
    *("SURFACE_DEFORM", "SMOOTH", "CORRECTIVE_SMOOTH", "LAPLACIANSMOOTH"),
    *("ARRAY", "BEVEL", "BOOLEAN", "DECIMATE", "EDGE_SPLIT", "MASK", "MIRROR", "MULTIRES"),
    *("REMESH", "SCREW", "SKIN", "SOLIDIFY", "SUBSURF", "TRIANGULATE", "WELD", "WIREFRAME"),
    *("COLLISION", "DATA_TRANSFER", "NORMAL_EDIT", "UV_PROJECT", "WEIGHTED_NORMAL"),
}
# These can leave an object with nothing to see.
DECISIVE = {"BUILD", "MASK", "NODES", "PARTICLE_SYSTEM"}
_CACHED = {"CLOTH": "cloth", "SOFT_BODY": "a soft body", "PARTICLE_SYSTEM": "particles"}


def trees(modifier: Modifier | Node) -> list[bpy.types.NodeTree]:
    """The node group of a modifier or of a group node, and those inside that."""
    if not (tree := getattr(modifier, "node_group", None) or getattr(modifier, "node_tree", None)):
        return []
    return reachable([tree], lambda e: (getattr(node, "node_tree", None) for node in e.nodes))


def has_node(modifier: Modifier | Node, *words: str) -> bool:
    """Whether it has a node whose type's name contains one of the words."""
    kinds = {node.bl_idname for tree in trees(modifier) for node in tree.nodes}
    return any(word in kind for kind in kinds for word in words)


def is_timed(modifier: Modifier) -> bool:
    """Whether it may change with the frame even though nothing on its object is keyed."""
    if modifier.type == "NODES":
        return any(tree.animation_data for tree in trees(modifier)) or has_node(
            modifier, "SceneTime", "Simulation", "Bake", "ActiveCamera"
        )
    if isinstance(modifier, ParticleSystemModifier):
        system = modifier.particle_system
        return system.settings.type != "HAIR" or system.use_hair_dynamics
    return modifier.type not in _STEADY


def is_keyed(obj: Object) -> bool:
    return any(curve.data_path.startswith("modifiers") for curve in compat.played_curves(obj))


def rendered(obj: Object) -> tuple[bool, ...]:
    """Which of the DECISIVE modifiers render. Blender reports no edit to that switch."""
    keyed = {curve.data_path for curve in compat.played_curves(obj)} if obj.modifiers else ()
    decisive = (each for each in obj.modifiers if each.type in DECISIVE)
    return tuple(e.show_render or e.path_from_id("show_render") in keyed for e in decisive)


def bakes(obj: Object) -> list[bool]:
    """Whether each of its point caches is baked."""
    return [_point_cache(each).is_baked for each in obj.modifiers if each.type in _CACHED]


def _point_cache(modifier: Modifier) -> bpy.types.PointCache:
    return getattr(modifier, "particle_system", modifier).path_resolve("point_cache")


def may_instance(obj: Object) -> bool:
    return obj.instance_type != "NONE" or any(
        any(_instanced_by(each.particle_system.settings))
        if isinstance(each, ParticleSystemModifier)
        else has_node(each, "Instance", "ObjectInfo", "CollectionInfo", "StringToCurves")
        for each in obj.modifiers
    )


def may_remove_geometry(obj: Object) -> bool:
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


def sources(obj: Object) -> Iterator[ID]:
    """What its instances are made of, and what else its nodes and particles read."""
    if obj.instance_type in {"VERTS", "FACES"}:
        yield from obj.children
    elif obj.instance_type == "COLLECTION" and obj.instance_collection:
        yield obj.instance_collection
    for modifier in obj.modifiers:
        if isinstance(modifier, ParticleSystemModifier):
            yield (settings := modifier.particle_system.settings)
            yield from filter(None, _instanced_by(settings))
        elif groups := trees(modifier):
            values = compat.modifier_inputs(modifier)
            for node in (node for tree in groups for node in tree.nodes):
                values += (getattr(each, "default_value", None) for each in node.inputs)
                values += (getattr(node, e, None) for e in ("material", "object", "collection"))
            yield from groups
            yield from (each for each in values if isinstance(each, Object | Collection | Material))


def _instanced_by(settings: bpy.types.ParticleSettings) -> Iterator[ID | None]:
    if settings.render_type in {"OBJECT", "COLLECTION"}:
        yield getattr(settings, f"instance_{settings.render_type.lower()}")


def unbaked(modifier: Modifier) -> str:
    """What it simulates, in words for a message, if its point cache is not baked. Otherwise ""."""
    if modifier.type not in _CACHED or not modifier.show_render or not is_timed(modifier):
        return ""
    if isinstance(modifier, ParticleSystemModifier):
        settings = modifier.particle_system.settings
        if settings.type != "HAIR" and settings.physics_type in {"NO", "KEYED"}:
            return ""  # These particles are not simulated.
    return "" if _point_cache(modifier).is_baked else _CACHED[modifier.type]
