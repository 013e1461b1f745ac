"""Keeping hidden what is hidden, through exporters that would show it."""

from collections.abc import Iterator

import bpy
from bpy.types import LayerCollection, Object, Scene

from .. import compat
from ..scene.read.sight.surfaces import HAVE_FACES
from . import gltf_nodes
from .source import Source


def prepare(scene: Scene, source: Source, is_fbx: bool) -> list[str]:
    """Hide it as the format needs, or else delete it. Returns the names of what had to go."""
    rendered = set(_rendered(scene.view_layers[0].layer_collection))
    things = [each for each in scene.objects if each.type in {*HAVE_FACES, "LIGHT"}]
    shapes = {bone.custom_shape for obj in scene.objects if obj.pose for bone in obj.pose.bones}
    # An FBX's visibility arrives as the viewport's.
    hidden = [e for e in things if e not in rendered or (source.fbx and e.hide_viewport)]
    gone, lost = [each for each in hidden if each in shapes], []
    if is_fbx:
        elsewhere = gltf_nodes.outside(source.gltf)
        gone += [each for each in scene.objects if each.get(gltf_nodes.TAG) in elsewhere]
        for obj in things:
            obj.hide_viewport = obj in hidden
    elif not source.gltf:
        lost = [each for each in hidden if each not in shapes]
    names = [each.name for each in lost]
    for obj in dict.fromkeys((*gone, *lost)):
        _take_out(obj, scene, keep_children=obj in lost)
    return names


def _rendered(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from (e for e in layer.collection.objects if not e.hide_render or _comes_and_goes(e))
        for child in layer.children:
            yield from _rendered(child)


def _comes_and_goes(obj: Object) -> bool:
    return any(each.data_path == "hide_render" for each in compat.played_curves(obj))


def _take_out(obj: Object, scene: Scene, keep_children: bool) -> None:
    """It is only unlinked, since a modifier or a constraint may read it."""
    if keep_children and obj.type == "MESH" and obj.children and not obj.library:
        obj.data = bpy.data.meshes.new(obj.name)
        return
    for collection in (scene.collection, *scene.collection.children_recursive):
        if obj in collection.objects.values() and not (
            collection.library or collection.override_library
        ):
            collection.objects.unlink(obj)
