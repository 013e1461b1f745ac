"""Importing glTF and FBX into the open scene, and mending what the importers change."""

from pathlib import Path
from typing import cast

import bpy
from bpy.types import Armature, Scene

from .. import compat
from . import gltf_document

_STILL = 2  # Frames. Exporters store a mere pose as a clip this short.
_ROUNDING = 1e-3  # Of a bone's length.


def import_fbx(scene: Scene, path: Path) -> None:
    bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0.0)
    _free_sliding_bones(scene)
    _fit_range(scene)


def import_gltf(scene: Scene, path: Path, fps: int) -> None:
    scene.render.fps = fps
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    _rejoin_skins(scene, gltf_document.load(path))
    _fit_range(scene)


def _free_sliding_bones(scene: Scene) -> None:
    """The FBX importer connects bones that lie in a row, and a connected bone cannot slide."""
    for rig in [obj for obj in scene.objects if obj.pose]:
        reach = {bone.path_from_id("location"): bone.location.length for bone in rig.pose.bones}
        for curve in compat.played_curves(rig):
            if curve.data_path in reach:
                values = (abs(key.co.y) for key in curve.keyframe_points)
                reach[curve.data_path] = max([reach[curve.data_path], *values])
        sliding = [
            bone.name
            for bone in rig.pose.bones
            if bone.bone.use_connect
            and reach[bone.path_from_id("location")] > _ROUNDING * bone.parent.length
        ]
        if sliding:
            scene.view_layers[0].objects.active = rig
            bpy.ops.object.mode_set(mode="EDIT")
            for name in sliding:
                cast(Armature, rig.data).edit_bones[name].use_connect = False
            bpy.ops.object.mode_set(mode="OBJECT")


def _rejoin_skins(scene: Scene, document: gltf_document.Document) -> None:
    """Where a skin's shape keys move, the importer gives its name and extras to an empty."""
    names = {node.get("name") for node in document.get("nodes", ())}
    for node in [each for each in document.get("nodes", ()) if {"skin", "mesh"} <= each.keys()]:
        empty, mesh = scene.objects.get(node.get("name", "")), document["meshes"][node["mesh"]]
        if not empty or empty.type != "EMPTY" or empty.children:
            continue
        mesh_name = mesh.get("name") or f"Mesh_{node['mesh']}"
        skins = [obj for obj in scene.objects if obj.type == "MESH" and obj.data.name == mesh_name]
        if len(skins) == 1 and skins[0].name not in names:
            for name, value in empty.items():  # pyright: ignore[reportGeneralTypeIssues]
                skins[0][name] = value
            bpy.data.objects.remove(empty)
            skins[0].name = node["name"]


def _fit_range(scene: Scene) -> None:
    animations = filter(None, (o.animation_data for o in (*scene.objects, *bpy.data.shape_keys)))
    ends = [round(end) for each in animations if each.action for end in each.action.frame_range]
    if ends and max(ends) - min(ends) > _STILL:
        scene.frame_start, scene.frame_end = min(ends), max(ends)
