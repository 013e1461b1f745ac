"""What an export keeps of its input, and what the command says that it leaves out."""

import json
from itertools import pairwise

import bpy
import numpy as np
import pytest

from baked import add_override
from measure import ball, key, scene
from processes import command, save
from visual_attention import api
from visual_attention.cli import files, gltf_document

BONES = ["hips", "spine", "chest", "neck", "head", "jaw"]


def figure():
    """Six bones that all move each corner of a cube, which has a blink. Three frames long."""
    scene().frame_end = 3
    bpy.ops.object.armature_add(enter_editmode=True)
    rig, parent = bpy.context.object, None
    rig.name = "Ann"
    rig.data.edit_bones.remove(rig.data.edit_bones[0])
    for level, name in enumerate(BONES):
        bone = rig.data.edit_bones.new(name)
        bone.head.z, bone.tail, bone.parent = 0.3 * level, (0, 0, 0.3 * level + 0.3), parent
        parent = bone
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.mesh.primitive_cube_add()
    body = bpy.context.object
    body.name, body.data.name, body.parent = "Body", "Skin", rig
    body.modifiers.new("Armature", "ARMATURE").object = rig
    for name in BONES:
        body.vertex_groups.new(name=name).add(range(8), 1 / 6, "REPLACE")
    body.shape_key_add(name="Basis")
    body.shape_key_add(name="Blink").data[7].co.z += 1
    key(body.data.shape_keys.key_blocks["Blink"], "value", f1=0, f3=1)
    return rig, body


def paint(obj, name, color, socket="Base Color"):
    """With a packed image that has no file, as a .glb gives."""
    image = bpy.data.images.new(name, 2, 2)
    image.pixels = [*color, 1] * 4
    image.pack()
    obj.data.materials.clear()
    obj.data.materials.append(material := bpy.data.materials.new(name))
    if not material.node_tree:
        material.use_nodes = True
    tree = material.node_tree
    (node := tree.nodes.new("ShaderNodeTexImage")).image = image
    tree.links.new(node.outputs[0], tree.nodes["Principled BSDF"].inputs[socket])
    return tree


def through(path):
    """Export the scene, and open the export. Returns the warnings."""
    warnings = files.write(path)
    files.read(path, allow_scripts=False, fps=24)
    return "\n".join(warnings)


def skinned():
    """FBX renames an instanced object."""
    return next(obj for obj in scene().objects if obj.type == "MESH" and obj.data.shape_keys)


def surface(frame):
    scene().frame_set(frame)
    obj = skinned().evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([obj.matrix_world @ vertex.co for vertex in obj.data.vertices])


def distance(one, other):
    gaps = np.linalg.norm(one[:, None] - other, axis=2)
    return max(gaps.min(axis=0).max(), gaps.min(axis=1).max())


def named(document, kind, name):
    return next(each for each in document[kind] if each["name"] == name)


def test_glb_to_glb_keeps_cameras_lights_extras_weights_and_every_attribute(tmp_path):
    _, body = figure()
    paint(body, "Red", (1, 0, 0))
    body.data.attributes.new("_HEAT", "FLOAT", "POINT")
    wire = bpy.data.meshes.new("Wire")
    wire.from_pydata([(0, 0, 0), (1, 0, 0), (2, 0, 0)], [(0, 1)], [])
    scene().collection.objects.link(bpy.data.objects.new("Wire", wire))
    bpy.ops.object.camera_add()
    bpy.ops.object.light_add(type="SPOT")
    options = ("cameras", "lights", "all_influences", "attributes", "tangents")
    bpy.ops.export_scene.gltf(
        filepath=str(source := tmp_path / "in.glb"),
        use_mesh_edges=True,
        use_mesh_vertices=True,
        **{f"export_{option}": True for option in options},
    )
    before = gltf_document.load(source)
    before["asset"]["copyright"] = "Ann's maker"
    before["cameras"][0]["perspective"] = {"aspectRatio": 1.0, "yfov": 0.5, "znear": 0.25}
    before["extensionsUsed"].append("VRM")
    before["scenes"].append({"name": "Spare"})

    def tagged(document):
        nodes = [named(document, "nodes", name) for name in ("Ann", "head", "Body", "Camera")]
        others = [document[kind][0] for kind in ("scenes", "materials", "images", "animations")]
        return [document, document["asset"], *nodes, *others]

    for number, item in enumerate(tagged(before)):
        item["extras"] = {"number": number, "mixed": [1, "a", None]}
    gltf_document.save(source, before)

    _, messages = command("bake", source, "-o", out := tmp_path / "out.glb", "--end", 3)
    after = gltf_document.load(out)

    def contents(document):
        return {
            "extras": [item.get("extras") for item in tagged(document)],
            "nodes": sorted((each["name"], "mesh" in each) for each in document["nodes"]),
            "copyright": document["asset"].get("copyright"),
            "cameras": document.get("cameras"),
            "lights": [each["type"] for each in lights(document)],
            "meshes": sorted(
                (each.get("mode", 4), sorted(each["attributes"]), len(each.get("targets", ())))
                for each in gltf_document.primitives(document)
            ),
        }

    def lights(document):
        return document["extensions"]["KHR_lights_punctual"]["lights"]

    assert contents(after) == contents(before)
    assert lights(after)[0]["intensity"] == pytest.approx(lights(before)[0]["intensity"])
    assert [
        line.partition("leaves out ")[2] for line in messages.splitlines() if "leaves" in line
    ] == [
        "glTF extensions: 'VRM'.",
    ]
    files.read(out, allow_scripts=False, fps=24)
    weights = [each.weight for each in skinned().data.vertices[0].groups]
    assert weights == pytest.approx([1 / 6] * 6, abs=1e-4)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_custom_properties_are_kept_and_the_add_ons_settings_are_not(tmp_path, suffix):
    rig, body = figure()
    rig["team"], rig["cell"], rig["stats"] = "red", [1, 2, 3], {"health": 3}
    rig.pose.bones["head"]["armor"], body.data["lod"], body["reach"] = 0.5, 2, float("inf")
    paint(ball((0, -2, 1)), "Red", (1, 0, 0))
    bpy.data.materials["Red"]["sound"] = "thud"
    api.add_character(rig, seed=3)
    api.add_perceivable(bpy.data.objects["Ball"])
    source, out = save(tmp_path / "in.blend"), tmp_path / f"out{suffix}"
    _, messages = command("bake", source, "-o", out, "--target-empty")
    assert b"attention" not in out.read_bytes().replace(bytes(tmp_path), b"").lower()
    files.read(out, allow_scripts=False, fps=24)
    rig, body = bpy.data.objects["Ann"], skinned()
    assert (rig["team"], list(rig["cell"]), body.data["lod"]) == ("red", [1, 2, 3], 2)
    assert (rig.pose.bones["head"]["armor"], bpy.data.materials["Red"]["sound"]) == (0.5, "thud")
    stats = json.loads(rig["stats"]) if suffix == ".fbx" else rig["stats"].to_dict()
    assert (stats, float(body["reach"])) == ({"health": 3}, float("inf"))
    assert f"only as text: '{'stats' if suffix == '.fbx' else 'reach'}'." in messages


def subdivide(body):
    body.modifiers.new("Subdivision", "SUBSURF").levels = 1


def mirror(body):
    body.modifiers.new("Mirror", "MIRROR").mirror_object = ball((3, 0, 0))


def mask_the_blink(body):
    body.data.shape_keys.key_blocks["Blink"].vertex_group = "jaw"


@pytest.mark.parametrize(
    ("change", "suffix"), [(subdivide, ".fbx"), (mirror, ".glb"), (mask_the_blink, ".glb")]
)
def test_a_modified_mesh_keeps_its_shape_its_skinning_and_its_blink(tmp_path, suffix, change):
    rig, body = figure()
    scene().frame_start = 0
    # The FBX importer would connect this bone, which then could not slide.
    key(rig.pose.bones["head"], "location", f1=(0, 0, 0), f3=(0, 1, 0))
    paint(body, "Red", (1, 0, 0))
    change(body)
    shapes = [surface(frame) for frame in (1, 3)]
    if change is subdivide:
        bpy.ops.object.mode_set(mode="EDIT")  # As a file may be saved.
    assert through(tmp_path / f"out{suffix}") == ""
    assert max(map(distance, shapes, map(surface, (1, 3)))) < 1e-3
    mesh = skinned().data
    assert (mesh.name, mesh.materials[0].name, len(mesh.uv_layers)) == ("Skin", "Red", 1)


@pytest.mark.parametrize(
    ("is_override", "suffix"), [(True, ".fbx"), (False, ".fbx"), (False, ".glb")]
)
def test_a_linked_character_keeps_its_shape_keys_and_properties(tmp_path, suffix, is_override):
    rig, body = figure()
    subdivide(body)
    paint(body, "Red", (1, 0, 0))
    rig.pose.bones["head"]["cell"] = [1, 2, 3]
    cast = bpy.data.collections.new("Cast")
    cast.objects.link(rig)
    cast.objects.link(body)
    bpy.data.libraries.write(library := str(tmp_path / "cast.blend"), {cast})
    files.start_empty()
    scene().frame_end = 3
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.collections = ["Cast"]
    if is_override:
        add_override(linked.collections[0])
    else:
        bpy.ops.object.collection_instance_add(collection="Cast")
    warnings = through(tmp_path / f"out{suffix}")
    assert len(skinned().data.polygons) >= 24
    assert "Blink" in skinned().data.shape_keys.key_blocks
    cells = [list(obj.pose.bones["head"]["cell"]) for obj in scene().objects if obj.pose]
    if suffix == ".fbx" and not is_override:
        assert "rigs inside collection instances: 'Ann'" in warnings
    else:
        assert cells == [[1, 2, 3]]


def test_a_modifier_that_would_tear_the_shape_keys_is_left_out_and_named(tmp_path):
    _, body = figure()
    body.modifiers.new("Weld", "WELD")
    blink = body.data.shape_keys.key_blocks["Blink"]
    blink.data[7].co = blink.data[6].co
    assert "another number of vertices: 'Body'" in through(tmp_path / "out.fbx")
    assert len(skinned().data.shape_keys.key_blocks["Blink"].data) == 8


def test_every_texture_of_a_glb_reaches_an_fbx(tmp_path):
    colors = {"Red": [1, 0, 0], "Blue": [0, 0, 1]}
    scene().frame_end = 2
    for name, color in colors.items():
        bpy.ops.mesh.primitive_cube_add()
        paint(bpy.context.object, name, color)
    through(tmp_path / "in.glb")
    through(tmp_path / "out.fbx")
    for name, color in colors.items():
        (node,) = (n for n in bpy.data.materials[name].node_tree.nodes if n.type == "TEX_IMAGE")
        assert list(node.image.pixels[:3]) == color


def test_a_lamps_flicker_is_kept_by_gltf_and_named_for_fbx(tmp_path):
    scene().frame_start, scene().frame_end = 0, 4
    bpy.ops.object.light_add(type="POINT")
    key(bpy.context.object.data, "energy", f0=10, f4=50)
    assert through(tmp_path / "out.glb") == ""
    scene().frame_end = 4
    scene().frame_set(4)
    assert bpy.data.lights[0].energy == pytest.approx(50, rel=1e-3)
    assert "animation of materials and lights: 'Point'" in through(tmp_path / "out.fbx")


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_what_a_format_cannot_hold_is_named(tmp_path, suffix):
    rig, body = figure()
    rig.data.bones["neck"].bbone_segments = 4
    body.data.shape_keys.use_relative = False
    key(body, "hide_render", f1=False, f2=True)
    tree = paint(body, "Marble", (1, 1, 1))
    tree.nodes.new("ShaderNodeTexNoise")
    (gone := tree.nodes.new("ShaderNodeTexImage")).image = bpy.data.images.new("Gone", 1, 1)
    gone.image.source, gone.image.filepath = "FILE", str(tmp_path / "gone.png")
    tree.links.new(gone.outputs[0], tree.nodes.new("ShaderNodeInvert").inputs[1])
    ball((0, 0, 0), "Flag").modifiers.new("Wave", "WAVE")
    nodes = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    nodes.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = ("GeometryNodeMeshCube", "GeometryNodeGeometryToInstance", "NodeGroupOutput")
    for one, following in pairwise(map(nodes.nodes.new, kinds)):
        nodes.links.new(one.outputs[0], following.inputs[0])
    ball((0, 0, 0), "Grass").modifiers.new("Scatter", "NODES").node_group = nodes
    bpy.ops.object.speaker_add()
    bpy.ops.object.light_add(type="AREA")
    scene()["level"] = 2
    scene().collection.children.link(spares := bpy.data.collections.new("Spares"))
    spares.objects.link(bpy.data.objects.new("Spare", None))
    bpy.context.view_layer.layer_collection.children["Spares"].exclude = True
    names = [line.rpartition(": ")[2] for line in files.write(tmp_path / f"out{suffix}")]
    own = ["Spare", "Gone", "level"] if suffix == ".fbx" else ["Area"]
    expected = ["Speaker", "Flag", "Grass", "neck", "Body", "Body", "Marble", "Gone", *own]
    assert names == [f"'{name}'." for name in expected]
