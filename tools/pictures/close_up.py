"""Close-ups of the Rocketbox character, whose file has no textures."""

from collections.abc import Iterable
from pathlib import Path

import bpy
from bpy.types import Material, Object
from mathutils import Vector

from visual_attention.demos import draft_shading, materials, props, video

FILE = Path(__file__).parents[3] / "shared" / "rigs" / "rocketbox_female_facial.fbx"
SKIN, WHITE, IRIS, PUPIL = (0.62, 0.42, 0.33), (0.9, 0.9, 0.9), (0.06, 0.13, 0.16), (0, 0, 0)


def rocketbox(distance: float = 1.2, size: tuple[int, int] = (180, 180)) -> Object:
    """A new scene with the character, plain colors, and a camera on its face."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.window.scene = props.new_scene("Close-up", 10)
    bpy.ops.import_scene.fbx(filepath=str(FILE), use_anim=False)
    scene.render.fps = props.FPS
    armature = next(each for each in scene.objects if each.type == "ARMATURE")
    mesh = next(each for each in armature.children if each.type == "MESH")
    bpy.context.view_layer.update()
    eyes = [armature.matrix_world @ armature.pose.bones[f"Bip01 {e}Eye"].head for e in "LR"]
    _paint(mesh, eyes)
    middle = (eyes[0] + eyes[1]) / 2 - Vector((0, 0, 0.015))
    props.add_camera(scene, (middle.x, middle.y - distance, middle.z), middle[:], 260)
    draft_shading.apply(scene)
    video.set_up_cycles(scene)
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.image_settings.file_format, scene.cycles.samples = "PNG", 6
    return armature


def _paint(mesh: Object, eyes: list[Vector]) -> None:
    data, groups = mesh.data, {mesh.vertex_groups[f"Bip01 {side}Eye"].index for side in "LR"}
    # Hair and lashes are cards that need their textures.
    cards = (e for e in data.polygons if "opacity" in data.materials[e.material_index].name)
    hidden, mask = mesh.vertex_groups.new(name="Cards"), mesh.modifiers.new("Cards", "MASK")
    hidden.add([vertex for face in cards for vertex in face.vertices], 1, "REPLACE")
    mask.vertex_group, mask.invert_vertex_group = hidden.name, True
    data.materials.clear()
    data.materials.append(materials.plain("Skin", SKIN))
    data.materials.append(_eye_material())
    aside = data.attributes.new("aside", "FLOAT", "POINT")
    for vertex, item in zip(data.vertices, aside.data, strict=True):
        place = mesh.matrix_world @ vertex.co
        item.value = min((place - eye for eye in eyes), key=lambda e: e.length).angle((0, -1, 0))
    for face in data.polygons:
        weights = data.vertices[face.vertices[0]].groups
        face.material_index = any(each.group in groups and each.weight > 0.9 for each in weights)


def _eye_material() -> Material:
    material = materials.plain("Eye", WHITE)
    tree = material.node_tree
    aside, ramp = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("Attribute", "ValToRGB"))
    aside.attribute_name, ramp.color_ramp.interpolation = "aside", "CONSTANT"
    for angle, color in ((0.01, PUPIL), (0.15, IRIS), (0.37, WHITE)):
        ramp.color_ramp.elements.new(angle).color = (*color, 1)
    tree.links.new(aside.outputs["Fac"], ramp.inputs[0])
    tree.links.new(ramp.outputs[0], materials.shader_of(material).inputs["Base Color"])
    return material


def render(frames: Iterable[int], stem: Path) -> list[str]:
    scene, files = bpy.context.scene, []
    for frame in frames:
        scene.frame_set(frame)
        files.append(f"{stem}{frame:04}.png")
        scene.render.filepath = files[-1]
        bpy.ops.render.render(write_still=True)
    return files
