"""What a glTF or FBX export does not hold. Each loss is a phrase that follows "leaves out"."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import bpy
from bpy.types import (
    ID,
    Armature,
    Bone,
    Camera,
    Depsgraph,
    Image,
    Material,
    Mesh,
    Node,
    NodeTree,
    Object,
    Scene,
    ShaderNodeTexImage,
)

from .. import compat
from . import custom_properties
from .gltf_document import Document

_Lost = dict[str, Iterable[ID | Bone | None]]  # By the phrase for a kind of loss, what suffers it.

_MOST_NAMES = 3
_UNHELD_OBJECTS = {"CURVES", "GPENCIL", "GREASEPENCIL", "POINTCLOUD", "SPEAKER", "VOLUME"}
_SIMULATIONS = {"CLOTH", "DYNAMIC_PAINT", "FLUID", "OCEAN", "PARTICLE_SYSTEM", "SOFT_BODY", "WAVE"}
_DEFORMERS = {"CURVE", "HOOK", "LATTICE", "MESH_DEFORM", "SURFACE_DEFORM", "WARP"}
_CACHES = {"MESH_CACHE", "MESH_SEQUENCE_CACHE"}
_PATTERNS = {"BRICK", "CHECKER", "GABOR", "GRADIENT", "MAGIC", "NOISE", "VORONOI", "WAVE"}
# What these glTF extensions hold is kept, even if the export no longer needs them for it.
_CONVERTED = {"KHR_mesh_quantization", "KHR_texture_transform", "EXT_mesh_gpu_instancing"}
_CONVERTED |= {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "EXT_texture_webp"}
_HELD_BY_FBX = {"KHR_lights_punctual", "KHR_animation_pointer"}


def of_clips(scene: Scene, output: Path) -> list[str]:
    """Call this before the bake adds actions. It returns whole warnings, not phrases."""
    objects = list(scene.objects)
    owners = [*objects, *bpy.data.shape_keys, *animated_settings(objects)]
    players = [
        each for owner in owners for each in (compat.animation_of(owner), *compat.strips(owner))
    ]
    played = {player.action for player in players if player}
    # An opened .blend is still there with all its actions; an imported file may be overwritten.
    if bpy.data.filepath or output.suffix.lower() == ".blend" or played >= set(bpy.data.actions):
        return []
    return [f"'{output}' gets only the first of the input's clips."]


def of_scene(scene: Scene, objects: list[Object], is_fbx: bool) -> list[str]:
    meshes = {obj: obj.data for obj in objects if isinstance(obj.data, Mesh)}
    graph = bpy.context.evaluated_depsgraph_get()
    moving = _SIMULATIONS | _DEFORMERS | _CACHES
    found: _Lost = {
        "hair curves, drawings, point clouds, speakers and volumes": (
            obj for obj in objects if obj.type in _UNHELD_OBJECTS
        ),
        "motion from simulations, and from deformers other than bones": (
            obj for obj in meshes if any(m.type in moving and m.show_render for m in obj.modifiers)
        ),
        "instances that geometry nodes make": (
            each.parent
            for each in graph.object_instances
            if each.is_instance and any(m.type == "NODES" for m in each.parent.modifiers)
        ),
        "the bending of bendy bones": (
            bone
            for obj in objects
            for bone in (obj.data.bones if isinstance(obj.data, Armature) else ())
            if bone.use_deform and bone.bbone_segments > 1
        ),
        "the animation of absolute shape keys": (
            obj
            for obj, mesh in meshes.items()
            if mesh.shape_keys and not mesh.shape_keys.use_relative
        ),
        "the animation of visibility and of custom properties": (
            obj
            for obj in objects
            for curve in compat.played_curves(obj)
            if curve.data_path.startswith("hide_") or curve.data_path.endswith('"]')
        ),
        "procedural textures": (
            material
            for material in _materials(objects)
            for node in _nodes(material.node_tree)
            if node.type.removeprefix("TEX_") in _PATTERNS
        ),
        "images whose files are missing": filter(is_missing, images(objects)),
    }
    found |= _unheld_by_fbx(graph, objects) if is_fbx else _unheld_by_gltf(objects)
    lost = _phrases({what: [each.name for each in things] for what, things in found.items()})
    on_scene = custom_properties.names_on([scene] if is_fbx else [])
    return lost + _phrases({"the scene's own custom properties": on_scene})


def _unheld_by_gltf(objects: list[Object]) -> _Lost:
    kinds = {("LIGHT", "AREA"), ("CAMERA", "PANO")}
    return {
        "area lights and panoramic cameras": (
            obj for obj in objects if (obj.type, getattr(obj.data, "type", "")) in kinds
        )
    }


def _unheld_by_fbx(graph: Depsgraph, objects: list[Object]) -> _Lost:
    settings = animated_settings(objects)
    layer, own = set(graph.view_layer.objects), set(graph.scene.objects)
    return {
        "objects in excluded collections": own - layer,
        "rigs inside collection instances": (obj for obj in objects if obj.pose and obj not in own),
        "the animation of materials and lights": (
            each for each in settings if not isinstance(each, Camera)
        ),
        "images that reach their shader through other nodes": (
            node.image for node in _image_nodes(objects) if _is_indirect(node)
        ),
    }


def _is_indirect(image_node: Node) -> bool:
    readers = {link.to_node.type for socket in image_node.outputs for link in socket.links or ()}
    return bool(readers) and not readers & {"BSDF_PRINCIPLED", "NORMAL_MAP"}


def of_hiding(names: list[str]) -> list[str]:
    return _phrases({"hidden objects, which it would show": names})


def of_fitting(plain_meshes: list[str], texts: list[str]) -> list[str]:
    return _phrases(
        {
            "modifiers that give each shape key another number of vertices": plain_meshes,
            "the types of custom properties that it can hold only as text": texts,
        }
    )


def of_gltf(original: Document, export: Document | None) -> list[str]:
    """What a glTF input had beyond what Blender reads. `export` is None for FBX."""
    kept = _HELD_BY_FBX if export is None else set(export.get("extensionsUsed", ()))
    extensions = set(original.get("extensionsUsed", ())) - kept - _CONVERTED
    scenes = [each.get("name", str(at)) for at, each in enumerate(original.get("scenes", ()))]
    del scenes[original.get("scene", 0) : original.get("scene", 0) + 1]
    scenes *= export is None
    notice = original.get("asset", {}).get("copyright") if export is None else None
    return _phrases(
        {
            "glTF extensions": list(extensions),
            "the input's other scenes": scenes,
            "the copyright notice": [notice] if notice else [],
        }
    )


def _phrases(found: dict[str, list[str]]) -> list[str]:
    phrases = []
    for what, names in found.items():
        if names := sorted(set(names)):
            more = f" and {len(names) - _MOST_NAMES} more" if names[_MOST_NAMES:] else ""
            phrases.append(f"{what}: {', '.join(map(repr, names[:_MOST_NAMES]))}{more}")
    return phrases


def animated_settings(objects: list[Object]) -> list[ID]:
    """The cameras, lights, materials and node trees that have animation of their own."""
    owners = [obj.data for obj in objects if obj.type in {"CAMERA", "LIGHT"}] + _materials(objects)
    owners += [getattr(each, "node_tree", None) for each in owners]
    return [each for each in owners if each and any(compat.played_curves(each))]


def images(objects: list[Object]) -> list[Image]:
    return list(dict.fromkeys(node.image for node in _image_nodes(objects) if node.image))


def _image_nodes(objects: list[Object]) -> list[ShaderNodeTexImage]:
    nodes = (node for material in _materials(objects) for node in _nodes(material.node_tree))
    return [node for node in nodes if isinstance(node, ShaderNodeTexImage) and node.image]


def is_missing(image: Image) -> bool:
    file = Path(bpy.path.abspath(image.filepath, library=image.library))
    return image.source == "FILE" and not (image.packed_file or file.is_file())


def _materials(objects: list[Object]) -> list[Material]:
    slots = (slot for obj in objects for slot in obj.material_slots)
    return list(dict.fromkeys(slot.material for slot in slots if slot.material))


def _nodes(tree: NodeTree | None) -> Iterator[Node]:
    for node in tree.nodes if tree else ():
        yield node
        yield from _nodes(getattr(node, "node_tree", None))
