"""Repairs to a rig that stands in the way of a gaze: a shared face, or a linked one."""

from typing import cast

import bpy
from bpy.types import ArmatureModifier, Collection, Mesh, Object, Scene, ViewLayer

from ..errors import AttentionError
from ..scene.live import scheduler
from ..scene.properties import settings
from ..scene.rig import skin
from . import checks
from .checks import Armatures


def make_face_single_user(armatures: Armatures) -> None:
    """Give each its own copy of the meshes that blink or look by shape keys."""
    rigs = checks.characters(armatures)
    bodies = skin.bodies(bpy.data.objects)
    for rig in rigs:
        names = {each.key for each in settings.character(rig).shape_keys}
        for mesh in bodies.get(rig, ()):
            data = cast(Mesh, mesh.data)
            is_face = (keys := data.shape_keys) and not names.isdisjoint(keys.key_blocks.keys())
            if is_face and data.users - data.use_fake_user > 1 and not mesh.library:
                mesh.data = data.copy()
    scheduler.changed()


def make_override(linked: Object) -> Object | None:
    """Override a linked rig, or an instance of its collection. Returns the editable armature."""
    obj = checks.require_id(linked, Object, "a linked armature")
    if not (settings.is_linked(obj) or _instanced(obj)):
        raise AttentionError(f"'{obj.name}' is not a linked rig. Choose one, or its instance.")
    if obj.override_library and not _instanced(obj):
        obj.override_library.is_system_override = False
        made = [obj]
    else:
        scene = checks.scene_of(obj)
        layer = scene.view_layers[0]
        if bpy.context.scene == scene:
            layer = cast(ViewLayer, bpy.context.view_layer)
        before = set(scene.objects)
        _override(scene, layer, obj)
        layer.update()
        made = [each for each in scene.objects if each not in before]
    scheduler.changed()
    return next((each for each in made if each.type == "ARMATURE"), None)


def _instanced(obj: Object) -> Collection | None:
    collection = obj.instance_collection
    return collection if collection and collection.library else None


def _override(scene: Scene, view_layer: ViewLayer, obj: Object) -> None:
    """Of the whole collection that the rig was linked with, so that its meshes follow it."""
    collections = scene.collection.children_recursive
    holders = (each for each in collections if each.library and obj in each.all_objects.values())
    root = _instanced(obj) or next(holders, None)
    if root is None:
        _override_loose(obj, skin.bodies(scene.objects).get(obj, []))
        return
    made = root.override_hierarchy_create(
        scene,
        view_layer,
        reference=obj if _instanced(obj) else None,  # pyright: ignore[reportArgumentType]
        do_fully_editable=True,
    )
    if made is None:
        raise AttentionError(
            f"'{obj.name}' cannot be overridden from here. Use Library Override in the Outliner."
        )
    # Blender leaves the linked one in the scene, where it would show twice.
    for parent in (scene.collection, *scene.collection.children_recursive):
        if not (parent.library or parent.override_library):
            if root in parent.children.values():
                parent.children.unlink(root)
            if obj in parent.objects.values():
                parent.objects.unlink(obj)


def _override_loose(rig: Object, meshes: list[Object]) -> None:
    """Objects that were linked one by one have no hierarchy for Blender to follow."""
    made: dict[Object | None, Object] = {
        each: each.override_create(remap_local_usages=True)
        for each in (rig, *meshes)
        if each.library
    }
    for obj in made.values():
        obj.override_library.is_system_override = False
        inverse = obj.matrix_parent_inverse.copy()
        obj.parent = made.get(obj.parent, obj.parent)
        obj.matrix_parent_inverse = inverse
        for modifier in obj.modifiers:
            if isinstance(modifier, ArmatureModifier):
                modifier.object = made.get(modifier.object, modifier.object)
