"""Exporting the open scene with all that glTF or FBX can hold. It changes the scene to do so."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

import bpy
from bpy.types import Armature, Image, Mesh, Object, Scene

from ..scene.bake.clips import Clip
from ..scene.properties import settings
from . import (
    clip_layout,
    custom_properties,
    fbx_document,
    gltf_document,
    gltf_nodes,
    hiding,
    losses,
    meshes,
)
from .fbx_document import Layout
from .gltf_document import Document
from .source import Source

# By default, both exporters write a clip for each action, which includes the one without gaze.
_GLTF_OPTIONS: dict[str, Any] = {
    "export_anim_scene_split_object": False,
    "export_anim_slide_to_zero": True,
    "use_active_scene": True,
    "export_cameras": True,
    "export_lights": True,
    "export_extras": True,
    "export_all_influences": True,
    "export_attributes": True,
}
_FBX_OPTIONS: dict[str, Any] = {
    "bake_anim_use_all_actions": False,
    "bake_anim_simplify_factor": 0.0,
    "add_leaf_bones": False,
    "use_custom_props": True,
    "path_mode": "COPY",
    "embed_textures": True,
}
_POINTS, _LINES, _TRIANGLES = {0}, {1, 2, 3}, 4  # The modes of a glTF primitive.


def export(scene: Scene, path: Path, source: Source, clips: Sequence[Clip]) -> list[str]:
    """Without `clips`, the scene as it plays is the only one. Returns what is left out."""
    scene.name = path.stem  # Both exporters name the clip after the scene.
    if bpy.context.mode != "OBJECT":  # A mesh in Edit Mode ignores changes to its data.
        bpy.ops.object.mode_set(mode="OBJECT")
    is_fbx, original = path.suffix == ".fbx", source.gltf
    lost = losses.of_hiding(hiding.prepare(scene, source, is_fbx))
    objects = _with_instanced(scene.objects)
    lost += losses.of_scene(scene, objects, is_fbx)
    # The importer makes an armature where the input has only bones.
    added = {e.name for e in objects if e.pose and source.fbx and e.name not in source.fbx.names}
    if is_fbx:
        remove_tags()
        added |= {e.name for e in objects if e.pose and original and not _is_named_in(original, e)}
        with clip_layout.for_fbx(scene, clips) if clips else nullcontext():
            lost += _export_fbx(scene, path, objects, source.fbx, bool(clips))
        if added:
            fbx_document.drop_holders(path, added)
        return lost + losses.of_gltf(original, None)
    with clip_layout.for_gltf(scene, clips) if clips else nullcontext():
        only_bones = added == {each.name for each in objects if each.pose}
        lost += _export_gltf(scene, path, objects, original, bool(clips), only_bones)
    document = gltf_document.load(path)
    gltf_nodes.restore(original, document)
    gltf_document.carry_over(original, document)
    gltf_document.drop_extras(document, {name for _, name, _ in settings.POINTERS})
    gltf_document.save(path, document)
    return lost + losses.of_gltf(original, document)


def _is_named_in(document: Document, obj: Object) -> bool:
    return any(each.get("name") == obj.name for each in document["nodes"])


def remove_tags() -> None:
    bones = [bone for obj in bpy.data.objects if obj.pose for bone in obj.pose.bones]
    for owner in (*bpy.data.objects, *bones, *(each.bone for each in bones)):
        owner.pop(gltf_nodes.TAG, None)


def _with_instanced(objects: Iterable[Object]) -> list[Object]:
    found = dict.fromkeys(objects)
    for obj in objects:
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            found |= dict.fromkeys(_with_instanced(obj.instance_collection.all_objects))
    return list(found)


def _export_gltf(
    scene: Scene,
    path: Path,
    objects: list[Object],
    original: Document,
    has_clips: bool,
    only_bones: bool,
) -> list[str]:
    lost = losses.of_fitting(
        meshes.apply_modifiers(objects), custom_properties.fit_for_gltf(scene, objects)
    )
    primitives = gltf_document.primitives(original)
    modes = {each.get("mode", _TRIANGLES) for each in primitives}
    # The exporter multiplies the frame rate by its base, where Blender divides.
    scene.render.fps_base = 1 / scene.render.fps_base
    bpy.ops.export_scene.gltf(
        export_armature_object_remove=only_bones,
        filepath=str(path),
        export_format="GLB" if path.suffix == ".glb" else "GLTF_SEPARATE",
        export_texture_dir=f"{path.stem}_textures",
        # Only where there are some: they make a file larger, or turn bone shapes into meshes.
        export_tangents=any("TANGENT" in each["attributes"] for each in primitives),
        use_mesh_edges=bool(modes & _LINES),
        use_mesh_vertices=bool(modes & _POINTS),
        export_pointer_animation=bool(losses.animated_settings(objects)),
        export_animation_mode="NLA_TRACKS" if has_clips else "SCENE",
        **_GLTF_OPTIONS,
    )
    return lost


def _export_fbx(
    scene: Scene, path: Path, objects: list[Object], layout: Layout | None, has_clips: bool
) -> list[str]:
    # The exporter applies the other meshes' modifiers itself.
    keyed = [obj for obj in objects if isinstance(obj.data, Mesh) and obj.data.shape_keys]
    lost = losses.of_fitting(meshes.apply_modifiers(keyed), custom_properties.fit_for_fbx(objects))
    _name_images_apart(losses.images(objects))
    options: dict[str, Any] = _FBX_OPTIONS | {"bake_anim_use_nla_strips": has_clips}
    if layout:
        scene.unit_settings.scale_length = layout.unit
        options |= layout.options | {"global_scale": 1 / layout.unit}
        options["apply_scale_options"] = "FBX_SCALE_UNITS"
    with _resting_without_skin(scene, objects):
        bpy.ops.export_scene.fbx(filepath=str(path), **options)
    return lost


@contextmanager
def _resting_without_skin(scene: Scene, objects: list[Object]) -> Iterator[None]:
    """Bones without a skin have no bind pose in FBX, so the current pose becomes their rest."""
    skinned = {each.find_armature() for each in objects}
    bare = [cast(Armature, e.data) for e in objects if e.pose and e not in skinned]
    posed, unused = [each for each in bare if each.pose_position == "POSE"], -100_000

    def switch(*_: object) -> None:
        for each in posed:
            each.pose_position = "REST" if scene.frame_current == unused else "POSE"

    with clip_layout.on_each_frame(switch):
        scene.frame_set(unused if posed else scene.frame_current)
        yield


def _name_images_apart(images: list[Image]) -> None:
    """FBX tells embedded images apart by file name, and those from a .glb have none."""
    taken = set()
    for image in images:
        if image.source != "FILE" or losses.is_missing(image):
            continue
        if not image.packed_file:
            image.pack()
        name = Path(bpy.path.basename(image.filepath) or _file_name(image))
        while name.name.casefold() in taken:
            name = name.with_stem(f"{name.stem}_")
        taken.add(name.name.casefold())
        image.filepath_raw = f"//{name}"


def _file_name(image: Image) -> str:
    image.size[:]  # Reading it loads the image, and only then is its format known.
    return f"{bpy.path.clean_name(image.name)}.{image.file_format.lower()}"
