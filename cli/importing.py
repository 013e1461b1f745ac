"""Importing glTF and FBX into the open scene, and mending what the importers change."""

import re
import struct
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import bpy
from bpy.types import Armature, Scene

from .. import compat
from ..scene.bake import clips
from ..scene.keys import curves
from . import gltf_document, gltf_nodes

STILL = 2  # Frames. Exporters store a mere pose as a clip this short.
_RATES = (24, 30, 25, 60, 48, 50, 100, 120)
_ROUNDING = 1e-3  # Of a bone's length.


def import_fbx(scene: Scene, path: Path) -> None:
    bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0.0)
    _mend_times(scene)
    _stash_takes(scene)
    _free_sliding_bones(scene)
    _fit_range(scene)


def import_gltf(scene: Scene, path: Path, fps: int | None) -> None:
    try:
        document = gltf_document.load(path)
        scene.render.fps, tagged = fps or _own_rate(document), gltf_nodes.tagged(document)
        unseen = gltf_nodes.outside(document) | gltf_nodes.hidden(document)
    except (ValueError, LookupError, TypeError, AttributeError, struct.error) as error:
        raise RuntimeError(f"It is no valid glTF ({error})") from error
    with TemporaryDirectory() as folder:
        copy = gltf_document.save_copy(tagged, path, Path(folder))
        bpy.ops.import_scene.gltf(filepath=str(copy), disable_bone_shape=True)
    _rejoin_skins(scene, document)
    for obj in scene.objects:
        obj.hide_render = obj.get(gltf_nodes.TAG) in unseen
    _fit_range(scene)


def _own_rate(document: gltf_document.Document) -> int:
    """The first usual rate at which every clip starts and ends on a whole frame."""
    ends = []
    for clip in document.get("animations", ()):
        times = [document["accessors"][each["input"]] for each in clip["samplers"]]
        ends += [f(e.get(f.__name__, [0])[0] for e in times) for f in (min, max)]
    fits = (r for r in _RATES if all(abs(e - round(e * r) / r) < 1e-3 for e in ends))
    return next(fits, _RATES[-1])


def _mend_times(scene: Scene) -> None:
    """The FBX importer sets a frame rate with a base, such as 29.97, and keys without it."""
    for action in bpy.data.actions if scene.render.fps_base != 1 else ():
        for curve in compat.curves(action, compat.find_slot(action, None)):
            keys = curves.read(curve)
            for name in ("co", "handle_left", "handle_right"):
                keys[name][:, 0] /= scene.render.fps_base
            curves.write(curve, keys)


def _stash_takes(scene: Scene) -> None:
    """The importer plays the first take, and tells whose the others are only by their names."""
    owners = sorted(clips.owners_in(scene), key=lambda each: -len(each.name))
    for action in bpy.data.actions:
        if owner := next((e for e in owners if action.name.startswith(f"{e.name}|")), None):
            name = re.sub(r"\|[^|]*layer[^|]*$", "", action.name[len(owner.name) + 1 :], flags=re.I)
            animation = compat.animation_of(owner) or owner.animation_data_create()  # pyright: ignore[reportAttributeAccessIssue]
            track = animation.nla_tracks.new()
            track.name, track.mute = name, True
            strip = track.strips.new(name, int(action.frame_range[0]), action)
            compat.play(strip, action, compat.find_slot(action, None))


def _free_sliding_bones(scene: Scene) -> None:
    """The FBX importer connects bones that lie in a row, and a connected bone cannot slide."""
    for rig in [obj for obj in scene.objects if obj.pose]:
        reach = {bone.path_from_id("location"): bone.location.length for bone in rig.pose.bones}
        for curve in (
            c for e in compat.players(rig) for c in compat.curves(e.action, compat.slot_of(e))
        ):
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
    loose = [obj for obj in scene.objects if obj.type == "MESH" and gltf_nodes.TAG not in obj]
    for empty in [obj for obj in scene.objects if obj.type == "EMPTY" and gltf_nodes.TAG in obj]:
        node = document["nodes"][empty[gltf_nodes.TAG]]
        if empty.children or not {"skin", "mesh"} <= node.keys():
            continue
        mesh_name = document["meshes"][node["mesh"]].get("name") or f"Mesh_{node['mesh']}"
        if len(skins := [obj for obj in loose if obj.data.name == mesh_name]) == 1:
            for name, value in empty.items():  # pyright: ignore[reportGeneralTypeIssues]
                skins[0][name] = value
            name = empty.name
            bpy.data.objects.remove(empty)
            skins[0].name = name


def _fit_range(scene: Scene) -> None:
    animations = filter(None, (o.animation_data for o in (*scene.objects, *bpy.data.shape_keys)))
    ends = [round(end) for each in animations if each.action for end in each.action.frame_range]
    if ends and max(ends) - min(ends) > STILL:
        scene.frame_start, scene.frame_end = min(ends), max(ends)
