"""Only what can be seen is seen, and only what is opaque blocks sight."""

import bpy
import pytest

from instancing import Nodes, kit, placed, points, scatter
from measure import (
    Sight,
    around,
    ball,
    box,
    cold,
    empty,
    gap,
    interpolate,
    key,
    misses,
    poses,
    scene,
    seen,
    skeleton,
    story,
)
from visual_attention import api
from visual_attention.scene.read.sight import blockers

SHOWN = 30  # The first frame on which a thing is there.


def shader(obj):
    return next(n for n in obj.active_material.node_tree.nodes if n.type == "BSDF_PRINCIPLED")


def add(obj, kind, into=None, output=0):
    tree = obj.active_material.node_tree
    node = tree.nodes.new(f"ShaderNode{kind}")
    tree.links.new(node.outputs[output], into or tree.get_output_node("ALL").inputs[0])
    return node


def mixed(obj):
    """The factor: at 0 it is transparent."""
    mix = add(obj, "MixShader")
    add(obj, "BsdfTransparent", mix.inputs[1])
    mix.id_data.links.new(shader(obj).outputs[0], mix.inputs[2])
    return mix.inputs[0]


def by_object(obj, way):
    if way == "object alpha":
        add(obj, "ObjectInfo", shader(obj).inputs["Alpha"], "Alpha")
        return obj, "color", (1, 1, 1, 0), (1, 1, 1, 1)
    node, obj["fade"] = add(obj, "Attribute", mixed(obj), 2), 1.0
    node.attribute_type, node.attribute_name = "OBJECT", "fade"
    return obj, '["fade"]', 0.0, 1.0


def by_modifier(obj, way):
    if way == "mask":
        mask = obj.modifiers.new("Mask", "MASK")
        mask.vertex_group = obj.vertex_groups.new().name
        return mask, "show_render", True, False
    nodes = Nodes(obj)
    gone = nodes.add("DeleteGeometry", {0: nodes.input})[0]
    nodes.finish(gone)
    return gone.node.inputs[1], "default_value", True, False


def textured(obj):
    product = add(obj, "Math", shader(obj).inputs["Alpha"])
    product.operation = "MULTIPLY"
    add(obj, "TexNoise", product.inputs[0])
    return product.inputs[1], "default_value", 0.0, 1.0


# Each gives a holder, its property, the value that hides, and the one that shows.
WAYS = {
    "alpha": lambda obj: (shader(obj).inputs["Alpha"], "default_value", 0.0, 1.0),
    "mix": lambda obj: (mixed(obj), "default_value", 0.0, 1.0),
    "texture": textured,
    "object alpha": lambda obj: by_object(obj, "object alpha"),
    "attribute": lambda obj: by_object(obj, "attribute"),
    "camera": lambda obj: (obj, "visible_camera", False, True),
    "holdout": lambda obj: (obj, "is_holdout", True, False),
    "shadow catcher": lambda obj: (obj, "is_shadow_catcher", True, False),
    "scale": lambda obj: (obj, "scale", (0.001,) * 3, (1, 1, 1)),
    "mask": lambda obj: by_modifier(obj, "mask"),
    "nodes": lambda obj: by_modifier(obj, "nodes"),
}


def switch(holder, name, before, after):
    for frame, value in ((SHOWN - 1, before), (SHOWN, after)):
        if name.startswith("["):
            holder[name[2:-2]] = value
        else:
            setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame)
    interpolate(holder.id_data, "CONSTANT")


def assert_seen_only_once_shown(armature, place=None):
    looks = [each for each in story(armature) if each[0]]
    assert SHOWN <= looks[0][1] <= SHOWN + 16
    assert misses(Sight.of(armature, "eye.L"), place or around(30), [looks[0][1] + 10])[0] < 2.5


@pytest.fixture
def armature():
    return skeleton(end=60)


@pytest.fixture
def thing():
    api.add_perceivable(found := ball(around(30)))
    return found


def wall():
    return box(around(30, 1.5), (1.5, 0.1, 4))


@pytest.mark.parametrize("way", WAYS)
def test_a_thing_is_not_looked_at_until_it_is_shown(way, armature, thing):
    switch(*WAYS[way](thing))
    assert_seen_only_once_shown(armature)


@pytest.mark.parametrize("way", WAYS)
def test_a_wall_blocks_sight_until_it_is_hidden(way, armature, thing):
    holder, name, hides, shows = WAYS[way](wall())
    switch(holder, name, shows, hides)
    assert_seen_only_once_shown(armature)


@pytest.mark.parametrize("way", ["alpha", "object alpha", "holdout", "mask", "nodes"])
def test_hiding_without_keys_is_taken_in_at_once(way, armature, thing):
    blocker = wall()
    changes = [WAYS[way](blocker), WAYS[way](thing)]
    for holder, name, _, shows in changes:
        setattr(holder, name, shows)
    assert not seen(armature)
    for (holder, name, hides, _), expected in zip(changes, (["Ball"], []), strict=True):
        setattr(holder, name, hides)
        assert seen(armature) == expected
    assert gap(poses(armature, [20]), cold(armature, [20])) < 0.01


def test_a_driven_alpha_is_followed(armature, thing):
    shader(thing).inputs["Alpha"].driver_add("default_value").driver.expression = "frame >= 30"
    assert_seen_only_once_shown(armature)


@pytest.mark.parametrize("faded", ["thing", "instance", "wall"])
def test_an_alpha_that_is_driven_by_the_scenes_frame_is_followed(faded, armature, thing):
    obj = wall() if faded == "wall" else thing
    if faded == "instance":
        placed(kit(thing))
    driver = shader(obj).inputs["Alpha"].driver_add("default_value").driver
    driver.expression = f"var {'<' if faded == 'wall' else '>='} {SHOWN}"
    target = driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", scene(), "frame_current"
    assert_seen_only_once_shown(armature)


def test_an_object_colour_that_the_material_does_not_use_hides_nothing(armature, thing):
    thing.color[3] = 0
    assert seen(armature) == ["Ball"]


@pytest.mark.parametrize("built", ["thing", "wall"])
def test_a_build_modifier_shows_and_hides(built, armature, thing):
    build = (thing if built == "thing" else wall()).modifiers.new("Build", "BUILD")
    build.frame_start, build.frame_duration, build.use_reverse = SHOWN - 1, 1, built == "wall"
    assert_seen_only_once_shown(armature)


def test_the_gaze_does_not_dart_to_the_origin_of_a_mesh_that_goes(armature):
    thing = ball((0, 0, 0))
    for each in thing.data.vertices:
        each.co += around(30)
    holder, name, hides, shows = WAYS["nodes"](thing)
    switch(holder, name, shows, hides)
    api.add_cue(armature, thing, 1, 60)
    assert misses(Sight.of(armature, "eye.L"), around(30), range(25, 45)).max() < 2


def test_a_light_is_seen_only_while_it_has_power(armature):
    bpy.ops.object.light_add(location=around(30))
    api.add_perceivable(light := bpy.context.object)
    light.data.energy = 0
    assert not seen(armature)
    switch(light.data, "energy", 0, 100)
    assert_seen_only_once_shown(armature)


@pytest.mark.parametrize("way", ["exclude", "holdout", "indirect_only", "hide_render"])
def test_a_hidden_collection_is_not_seen_and_does_not_block(way, armature, thing):
    for obj, expected in ((wall(), ["Ball"]), (thing, [])):
        assert seen(armature) != expected
        scene().collection.children.link(collection := kit(obj))
        layer = bpy.context.view_layer.layer_collection.children[collection.name]
        setattr(collection if way == "hide_render" else layer, way, True)
        assert seen(armature) == expected


def test_the_child_of_a_hidden_instancer_is_not_seen(armature):
    api.add_perceivable(source := ball(around(-30)))
    parent = scatter("vertices", source, [around(30) - around(-30)])
    switch(parent, "hide_render", True, False)
    assert_seen_only_once_shown(armature)


@pytest.mark.parametrize("as_one", [False, True])
@pytest.mark.parametrize("way", ["alpha", "hide_render"])
def test_an_instance_is_hidden_with_what_it_shows(way, as_one, armature):
    source = ball(around(30))
    api.add_perceivable(placed(kit(source)), as_one=as_one)
    switch(*(WAYS[way](source) if way in WAYS else (source, way, True, False)))
    assert_seen_only_once_shown(armature)


def test_an_instanced_wall_stops_blocking_when_it_fades(armature, thing):
    placed(kit(source := wall()))
    switch(shader(source).inputs["Alpha"], "default_value", 1, 0)
    assert_seen_only_once_shown(armature)


def glaze(obj, kind):
    if kind == "transmission":
        shader(obj).inputs["Transmission Weight"].default_value = 1
    elif kind == "low alpha":
        shader(obj).inputs["Alpha"].default_value = 0.2
    elif kind == "fresnel":
        add(obj, "Fresnel", mixed(obj))
    else:
        add(obj, kind).inputs[0].default_value = (0.5, 0.9, 0.6, 1)


GLASS = ["BsdfGlass", "BsdfRefraction", "BsdfTransparent", "transmission", "low alpha", "fresnel"]


@pytest.mark.parametrize("kind", GLASS)
def test_glass_does_not_block_sight_and_can_be_seen(kind, armature, thing):
    pane = wall()
    assert not seen(armature)
    glaze(pane, kind)
    glaze(thing, kind)
    assert seen(armature) == ["Ball"]


@pytest.mark.parametrize("is_instanced", [False, True])
def test_a_pane_that_is_one_slot_of_a_wall_is_seen_through_and_the_rest_is_not(is_instanced, thing):
    armature = skeleton(end=200)
    api.add_perceivable(ball(around(-30), "Behind the wall"))
    corners = [(x, -1.5, z) for x in (-4, 0, 4) for z in (0, 4)]
    front = points(corners, "Front", [(0, 1, 3, 2), (2, 3, 5, 4)])
    for name in ("Brick", "Pane"):
        front.data.materials.append((sample := box((0, 9, 0), (1, 1, 1), name)).active_material)
    glaze(sample, "BsdfGlass")
    if is_instanced:
        placed(kit(front))
    for face, expected in ((1, "Ball"), (0, "Behind the wall")):
        front.data.polygons.foreach_set("material_index", [face == 0, face == 1])
        front.data.update()
        assert set(seen(armature)) == {expected}


def door(means):
    """A wall that its own geometry takes out of the way, by the frame SHOWN."""
    obj = wall()
    if means == "shape key":
        obj.shape_key_add()
        for point in (moved := obj.shape_key_add()).data:
            point.co.z += 9
        switch(moved, "value", 0, 1)
        return obj, None
    if means == "hook":
        bpy.context.view_layer.update()
        hook = obj.modifiers.new("Hook", "HOOK")
        hook.object = empty((0, 0, 0))
        hook.vertex_indices_set(range(len(obj.data.vertices)))
        switch(hook.object, "location", (0, 0, 0), (0, 0, 9))
        return obj, None
    bpy.ops.object.armature_add()
    rig = obj.modifiers.new("Armature", "ARMATURE").object = bpy.context.object
    obj.vertex_groups.new(name="Bone").add(range(len(obj.data.vertices)), 1, "REPLACE")
    switch(rig.pose.bones[0], "location", (0, 0, 0), (0, 9, 0))
    if means == "instanced rig":
        placed(kit(obj, rig))
    return obj, rig


@pytest.mark.parametrize("means", ["shape key", "hook", "rig", "instanced rig"])
def test_a_door_that_is_deformed_blocks_sight_until_it_opens(means, armature, thing):
    door(means)
    assert_seen_only_once_shown(armature)


def test_a_change_to_a_doors_keys_is_taken_in(armature, thing):
    _, rig = door("rig")
    assert seen(armature) == ["Ball"]
    key(rig.pose.bones[0], "location", f30=(0, 0, 0))
    rig.update_tag()
    assert not seen(armature)


def test_an_extra_who_moves_blocks_nobodys_sight(armature, thing):
    _, rig = door("rig")
    rig.data.bones[0].name = "Head"
    assert story(armature)[0][:2] == ("Ball", 1)


def test_a_heavy_blocker_is_not_evaluated_on_every_frame(armature, thing):
    obj, _ = door("shape key")
    obj.modifiers.new("Array", "ARRAY").count = blockers.MOST_FOLLOWED // 8 + 1
    assert not seen(armature)


def cut_out(alphas, output="Alpha"):
    """A sheet across the whole view, whose two halves, from -X to +X, have these alphas."""
    sheet = points([(x, -1.5, z) for x in (-4, 4) for z in (0, 4)], "Sheet", [(0, 1, 3, 2)])
    sheet.data.materials.append(box((0, 9, 0), (1, 1, 1)).active_material)
    sheet.data.uv_layers.new().uv.foreach_set("vector", (0, 0, 0, 1, 1, 1, 1, 0))
    node = add(sheet, "TexImage", shader(sheet).inputs["Alpha"], output)
    node.image = bpy.data.images.new("Leaf", 2, 1, alpha=True)
    node.image.pixels = [each for alpha in alphas for each in [alpha] * 4]
    return sheet, node


@pytest.mark.parametrize("way", ["Alpha", "Color", "instanced"])
def test_sight_passes_where_an_image_cuts_a_face_away_and_only_there(way, thing):
    armature = skeleton(end=100)
    api.add_perceivable(ball(around(-30), "Other"))
    sheet, node = cut_out((1, 0), "Color" if way == "Color" else "Alpha")
    if way == "instanced":
        placed(kit(sheet))
    assert set(seen(armature)) == {"Ball"}
    mapping = add(sheet, "Mapping", node.inputs[0])
    add(sheet, "UVMap", mapping.inputs[0])
    mapping.inputs["Location"].default_value.x = 0.5
    assert set(seen(armature)) == {"Other"}
    node.image.pixels = [1] * 8
    node.image.update_tag()
    assert not seen(armature)


def test_a_face_behind_a_hole_in_the_same_mesh_still_blocks(armature, thing):
    sheet, _ = cut_out((1, 0))
    array = sheet.modifiers.new("Array", "ARRAY")
    array.use_relative_offset, array.use_constant_offset = False, True
    array.constant_offset_displace = (0, -0.2, 0)
    assert seen(armature) == ["Ball"]
    array.offset_u = 0.5
    assert not seen(armature)


def test_a_small_thing_that_is_not_scaled_away_is_seen(armature):
    crumb, imported = ball(around(30), "Crumb", 0.002), ball(around(-30), "Imported", 150)
    key(imported, "scale", f1=(0.001,) * 3)
    api.add_perceivable(crumb, imported)
    assert "not rendered" not in {each.verdict for each in api.explain(armature, 5)}
