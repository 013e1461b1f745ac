"""Exporting the open scene with all that glTF or FBX can hold. It changes the scene to do so."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Image, Mesh, Object, Scene

from ..scene.bake.clips import Clip
from ..scene.properties import settings
from . import clip_layout, custom_properties, gltf_document, losses, meshes
from .gltf_document import Document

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


def export(scene: Scene, path: Path, original: Document, clips: Sequence[Clip]) -> list[str]:
    """Without `clips`, the scene as it plays is the only one.

    `original` is the input, if that was glTF. Returns what the file does not hold.
    """
    scene.name = path.stem  # Both exporters name the clip after the scene.
    if bpy.context.mode != "OBJECT":  # A mesh in Edit Mode ignores changes to its data.
        bpy.ops.object.mode_set(mode="OBJECT")
    objects = _with_instanced(scene.objects)
    lost = losses.of_scene(scene, objects, is_fbx=path.suffix == ".fbx")
    if path.suffix == ".fbx":
        with clip_layout.for_fbx(scene, clips) if clips else nullcontext():
            return lost + _export_fbx(path, objects, bool(clips)) + losses.of_gltf(original, None)
    with clip_layout.for_gltf(scene, clips) if clips else nullcontext():
        lost += _export_gltf(scene, path, objects, original, bool(clips))
    document = gltf_document.load(path)
    gltf_document.carry_over(original, document)
    gltf_document.drop_extras(document, {name for _, name, _ in settings.POINTERS})
    gltf_document.save(path, document)
    return lost + losses.of_gltf(original, document)


def _with_instanced(objects: Iterable[Object]) -> list[Object]:
    found = dict.fromkeys(objects)
    for obj in objects:
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            found |= dict.fromkeys(_with_instanced(obj.instance_collection.all_objects))
    return list(found)


def _export_gltf(
    scene: Scene, path: Path, objects: list[Object], original: Document, has_clips: bool
) -> list[str]:
    lost = losses.of_fitting(
        meshes.apply_modifiers(objects), custom_properties.fit_for_gltf(scene, objects)
    )
    primitives = gltf_document.primitives(original)
    modes = {each.get("mode", _TRIANGLES) for each in primitives}
    bpy.ops.export_scene.gltf(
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


def _export_fbx(path: Path, objects: list[Object], has_clips: bool) -> list[str]:
    # The exporter applies the other meshes' modifiers itself.
    keyed = [obj for obj in objects if isinstance(obj.data, Mesh) and obj.data.shape_keys]
    lost = losses.of_fitting(meshes.apply_modifiers(keyed), custom_properties.fit_for_fbx(objects))
    _name_images_apart(losses.images(objects))
    bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_use_nla_strips=has_clips, **_FBX_OPTIONS)
    return lost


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
