import colorsys

import bpy
import numpy as np
import pytest

from visual_attention.demos.materials import color_from, plain
from visual_attention.scene.read.materials.color import color_is_animated, color_term
from visual_attention.scene.read.materials.shader_color import term_of
from visual_attention.scene.read.materials.textures import ImageCache

RED, CYAN, BLACK, WHITE = (1, 0, 0), (0, 1, 1), (0, 0, 0), (1, 1, 1)
GREY = (0.214,) * 3  # Half way in sRGB, so its term is 0.25.


def near(value):
    return pytest.approx(value, abs=0.015)


def poster(*materials):
    bpy.ops.mesh.primitive_plane_add()
    for material in materials:
        bpy.context.object.data.materials.append(material)
    return bpy.context.object


def measure(obj, images=None, **options):
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return color_term(evaluated, images or ImageCache(), **options)


def term(obj, images=None, **options):
    return measure(obj, images, **options)[0]


def shader(material):
    return material.node_tree.nodes["Principled BSDF"]


def node(tree, kind, feeds, *values):
    made = tree.nodes.new(f"ShaderNode{kind}")
    for socket, value in zip((s for s in made.inputs if s.enabled), values, strict=False):
        socket.default_value = value
    tree.links.new(made.outputs[0], feeds)
    return made


def surface_input(material):
    return material.node_tree.nodes["Material Output"].inputs[0]


def image_of(columns, height=4, **options):
    image = bpy.data.images.new("Picture", len(columns), height, **options)
    image.pixels.foreach_set(np.tile(np.float32([(*c, 1) for c in columns]), (height, 1)).ravel())
    return image


def textured(image, color=GREY):
    material = plain("Textured", color)
    color_from(material, "ShaderNodeTexImage").image = image
    return material


def test_the_term_is_the_mean_of_saturation_and_brightness_in_srgb():
    srgb = (0.9, 0.5, 0.2)
    _, saturation, brightness = colorsys.rgb_to_hsv(*srgb)
    linear = [((channel + 0.055) / 1.055) ** 2.4 for channel in srgb]
    assert term_of(linear) == pytest.approx((saturation + brightness) / 2)


@pytest.mark.parametrize(
    ("color", "expected"), [(BLACK, 0), (WHITE, 0.5), ((9, 0, 0), 1), ((1, -1, 0), 1)]
)
def test_extreme_colours_stay_between_zero_and_one(color, expected):
    assert term_of(color) == near(expected)


def test_base_colour_comes_before_viewport_colour_and_that_before_the_objects():
    material = plain("Paint", RED)
    material.diffuse_color = (*GREY, 1)
    obj = poster(material)
    obj.color = (*BLACK, 1)
    assert term(obj) == near(1)
    material.node_tree.links.clear()
    assert term(obj) == near(0.25)
    obj.data.materials[0] = None
    assert term(obj) == near(0)


def test_lights_and_empties_have_their_own_colours():
    bpy.ops.object.light_add()
    bpy.context.object.data.color = RED
    assert term(bpy.context.object) == near(1)
    bpy.ops.object.empty_add()
    bpy.context.object.color = (*GREY, 1)
    assert term(bpy.context.object) == near(0.25)


def test_emission_counts_when_it_outshines_the_base():
    material = plain("Lamp", GREY)
    obj = poster(material)
    shader(material).inputs["Emission Color"].default_value = (*RED, 1)
    shader(material).inputs["Emission Strength"].default_value = 0.01
    assert term(obj) == near(0.25)
    shader(material).inputs["Emission Strength"].default_value = 5
    assert term(obj) == near(1)


@pytest.mark.parametrize(("factor", "expected"), [(0, 0.25), (1, 1)])
def test_a_mix_shader_follows_its_factor(factor, expected):
    material = plain("Mixed", BLACK)
    tree = material.node_tree
    mix = node(tree, "MixShader", surface_input(material), factor)
    node(tree, "BsdfDiffuse", mix.inputs[1], (*GREY, 1))
    node(tree, "Emission", mix.inputs[2], (*RED, 1))
    assert term(poster(material)) == near(expected)


def test_colour_is_followed_through_groups_reroutes_and_muted_nodes():
    group = bpy.data.node_groups.new("Wrapper", "ShaderNodeTree")
    group.interface.new_socket("Tint", socket_type="NodeSocketColor")
    group.interface.new_socket("Out", in_out="OUTPUT", socket_type="NodeSocketShader")
    diffuse = node(group, "BsdfDiffuse", group.nodes.new("NodeGroupOutput").inputs[0])
    group.links.new(group.nodes.new("NodeGroupInput").outputs[0], diffuse.inputs[0])
    material = plain("Grouped", GREY)
    tree = material.node_tree
    wrapper, reroute = tree.nodes.new("ShaderNodeGroup"), tree.nodes.new("NodeReroute")
    wrapper.node_tree = group
    tree.links.new(wrapper.outputs[0], surface_input(material))
    tree.links.new(reroute.outputs[0], wrapper.inputs[0])
    invert = node(tree, "Invert", reroute.inputs[0])
    node(tree, "RGB", invert.inputs[1]).outputs[0].default_value = (*RED, 1)
    invert.mute = True
    obj = poster(material)
    assert term(obj) == near(1)
    assert not color_is_animated(obj)
    diffuse.inputs[1].keyframe_insert("default_value")
    assert color_is_animated(obj)


def test_object_info_gives_each_user_of_a_material_its_own_colour():
    material = plain("Shared", GREY)
    color_from(material, "ShaderNodeObjectInfo")
    obj = poster(material)
    obj.color = (*RED, 1)
    assert term(obj) == near(1)


def test_an_image_is_tinted_by_a_multiply_node():
    material = plain("Imported", BLACK)
    tree = material.node_tree
    mix = tree.nodes.new("ShaderNodeMix")
    mix.data_type, mix.blend_type = "RGBA", "MULTIPLY"
    mix.inputs[0].default_value, mix.inputs[7].default_value = 1, (*RED, 1)
    tree.links.new(mix.outputs[2], shader(material).inputs[0])
    node(tree, "TexImage", mix.inputs[6]).image = image_of([(0.5, 0.5, 0.5)])
    assert term(poster(material)) == near(0.75)


def test_materials_are_weighted_by_their_area_in_the_world():
    bpy.ops.mesh.primitive_cube_add()
    box = bpy.context.object
    box.scale = (4, 4, 1)
    box.data.materials.append(plain("Sides", BLACK))
    box.data.materials.append(plain("Ends", RED))
    for face in box.data.polygons:
        face.material_index = int(abs(face.normal.z) > 0.5)
    assert term(box) == near(32 / 48)


def test_a_huge_mesh_is_judged_from_a_sample_of_its_faces():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=250, y_subdivisions=250)
    grid = bpy.context.object
    grid.data.materials.append(plain("Dark", BLACK))
    grid.data.materials.append(textured(image_of([RED])))
    grid.data.polygons.foreach_set("material_index", [0, 0, 0, 1] * (250 * 250 // 4))
    assert term(grid) == pytest.approx(0.25, abs=0.04)


def test_text_takes_the_material_that_its_letters_use():
    bpy.ops.object.text_add()
    text = bpy.context.object
    text.data.materials.append(plain("Unused", BLACK))
    text.data.materials.append(plain("Used", RED))
    for letter in text.data.body_format:
        letter.material_index = 1
    assert term(text) == near(1)


def test_fine_red_and_cyan_stripes_stay_vivid_unless_textures_are_ignored():
    obj = poster(textured(image_of([RED, CYAN] * 1024)))
    assert term(obj) == near(1)
    assert term(obj, textures=False) == near(0.25)


def test_fine_stripes_are_not_mistaken_for_one_of_their_colours():
    obj = poster(textured(image_of([RED, BLACK] * 1024, height=64)))
    assert term(obj) == pytest.approx(0.5, abs=0.06)


def test_only_the_part_of_an_image_that_the_uvs_use_counts():
    material = textured(image_of([RED, BLACK]))
    obj = poster(material)
    for corner in obj.data.uv_layers[0].uv:
        corner.vector.x *= 0.5
    assert term(obj) == near(1)
    tree = material.node_tree
    mapping = node(tree, "Mapping", tree.nodes["Image Texture"].inputs[0], (0, 0, 0), (1.5, 0, 0))
    node(tree, "UVMap", mapping.inputs[0])
    assert term(obj) == near(0)


def test_byte_images_hold_srgb_and_float_images_hold_linear_values():
    assert term(poster(textured(image_of([(0.5,) * 3]), RED))) == near(0.25)
    assert term(poster(textured(image_of([GREY], float_buffer=True), RED))) == near(0.25)


@pytest.mark.parametrize("domain", ["POINT", "CORNER"])
@pytest.mark.parametrize("kind", ["BYTE_COLOR", "FLOAT_COLOR"])
def test_colour_attributes_count(kind, domain):
    material = plain("Painted", BLACK)
    color_from(material, "ShaderNodeVertexColor")
    obj = poster(material)
    obj.data.color_attributes.new("Paint", kind, domain).data.foreach_set("color", (*GREY, 1) * 4)
    obj.data.color_attributes.render_color_index = 0
    assert term(obj) == near(0.25)
    assert term(obj, textures=False) == near(0)


@pytest.mark.parametrize("kind", ["TexChecker", "TexBrick", "ValToRGB"])
def test_a_procedural_pattern_counts_by_its_own_colours(kind):
    material = plain("Patterned", GREY)
    pattern = color_from(material, f"ShaderNode{kind}")
    if kind == "ValToRGB":
        node(material.node_tree, "TexNoise", pattern.inputs[0])
        for each in pattern.color_ramp.elements:
            each.color = (*RED, 1)
        pattern.color_ramp.elements[0].color = (*BLACK, 1)
        pattern.color_ramp.elements[1].position = 0.1  # Noise is hardly ever as low as that.
    else:
        pattern.inputs[1].default_value = pattern.inputs[2].default_value = (*RED, 1)
    assert term(poster(material)) == near(1)
    assert term(bpy.context.object, textures=False) == near(0.25)


def test_a_checker_of_red_and_cyan_stays_vivid():
    material = plain("Chequered", GREY)
    checker = color_from(material, "ShaderNodeTexChecker")
    checker.inputs[1].default_value, checker.inputs[2].default_value = (*RED, 1), (*CYAN, 1)
    assert term(poster(material)) == near(1)


@pytest.mark.parametrize("content", [None, b"not a picture"])
def test_an_unreadable_image_is_named_and_the_materials_colour_used(tmp_path, content):
    path = tmp_path / "lost.png"
    if content:
        path.write_bytes(content)
    image = bpy.data.images.new("Lost", 4, 4)
    image.source, image.filepath = "FILE", str(path)
    assert measure(poster(textured(image, RED))) == (near(1), ("Lost",))


def test_an_image_is_read_once_until_it_is_forgotten():
    image, images = image_of([RED], height=1), ImageCache()
    obj = poster(textured(image))
    assert term(obj, images) == near(1)
    image.pixels = (*BLACK, 1)
    assert term(obj, images) == near(1)
    images.forget(image.session_uid)
    assert term(obj, images) == near(0)


def test_reading_does_not_leave_a_file_loaded(tmp_path):
    image_of([RED]).save(filepath=str(tmp_path / "red.png"))
    image = bpy.data.images.load(str(tmp_path / "red.png"))
    assert term(poster(textured(image))) == near(1)
    assert not image.has_data


def test_a_keyed_colour_is_noticed_and_read_at_the_present_frame():
    material = plain("Fading", RED)
    obj = poster(material)
    obj.keyframe_insert("location")
    assert not color_is_animated(obj)
    base = shader(material).inputs[0]
    base.keyframe_insert("default_value", frame=1)
    base.default_value = (*GREY, 1)
    base.keyframe_insert("default_value", frame=10)
    assert color_is_animated(obj)
    for frame, expected in ((1, 1), (10, 0.25)):
        bpy.context.scene.frame_set(frame)
        assert term(obj) == near(expected)


def test_a_driven_light_and_a_keyed_object_colour_count_as_animated():
    bpy.ops.object.light_add()
    light, obj = bpy.context.object, poster()
    light.data.driver_add("color", 0)
    obj.keyframe_insert("color")
    assert color_is_animated(light)
    assert color_is_animated(obj)
