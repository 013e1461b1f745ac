"""Each instance is a thing of its own."""

import struct

import bpy
import numpy as np
import pytest
from mathutils import Vector

from instancing import Nodes, kit, particles, placed, points, scatter
from measure import (
    Sight,
    around,
    ball,
    box,
    cold,
    gap,
    key,
    misses,
    over,
    poses,
    reopen,
    scene,
    skeleton,
    story,
)
from visual_attention import api
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.scene.live import scheduler
from visual_attention.scene.properties import note_lists
from visual_attention.scene.read.things import instances, survey

PLACES = [around(-35), around(12), around(40)]
SOURCED = ["object", "object's geometry", "collection", "vertices", "faces", "particles"]


def watcher(end=150):
    return skeleton(end=end, sweep=0)


def apple():
    return ball((0, 0, 0), "Apple")


def rested_on(armature, places=PLACES):
    """Which places the eyes are on, as each look at something ends."""
    eye, ends = Sight.of(armature, "eye.L"), [e.end - 2 for e in api.looks(armature) if e.target]
    found = over(ends, lambda: [eye.miss(each) for each in places]).reshape(-1, len(places))
    return set(np.nonzero(found < 2.5)[1].tolist())


def answers(armature, frame=1):
    return [each for each in api.explain(armature, frame) if each.verdict != "not rendered"]


def known_places(armature, frame=1):
    return sorted(np.round(each.point, 2).tolist() for each in answers(armature, frame))


def assert_at(armature, places, frame=1):
    expected = np.reshape(sorted(np.round(each, 2).tolist() for each in places), (-1, 3))
    assert np.reshape(known_places(armature, frame), (-1, 3)) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("kind", [*SOURCED, "geometry", "collection instance"])
def test_each_instance_is_looked_at_unless_they_are_one_thing(kind):
    armature, source = watcher(200), apple()
    obj = scatter(kind, source, PLACES)
    api.add_perceivable(obj)
    assert rested_on(armature) == {0, 1, 2}
    looks = [each for each in api.looks(armature) if each.target]
    assert {each.target for each in looks} == {obj}
    assert {each.instance for each in looks} == {each.instance for each in answers(armature)}
    assert not api.problems()
    api.add_perceivable(obj, as_one=True)
    assert [each.instance for each in answers(armature)] == [""]


@pytest.mark.parametrize("kind", SOURCED)
def test_a_tag_on_a_hidden_source_reaches_its_instances(kind):
    armature, source = watcher(24), apple()
    scatter(kind, source, PLACES)
    if kind in {"vertices", "faces"}:
        source.hide_viewport = True
    elif kind == "collection":
        scene().collection.children.link(source.users_collection[0])
        bpy.context.view_layer.layer_collection.children[0].exclude = True
    else:
        source.hide_render = source.hide_viewport = True
    api.add_perceivable(source)
    assert_at(armature, PLACES)
    api.add_perceivable(source, importance=0)
    assert {each.verdict for each in answers(armature)} == {"no importance"}
    api.add_perceivable(source, use_instances=False)
    assert_at(armature, [])


def test_a_member_of_an_instanced_collection_counts_while_it_is_disabled_in_viewports():
    armature, source = watcher(24), apple()
    source.hide_viewport = True
    placed(kit(source), PLACES[0])
    api.add_perceivable(source)
    assert_at(armature, PLACES[:1])
    source.location = PLACES[1] - PLACES[0]
    assert_at(armature, PLACES[1:2])


def test_a_prop_of_several_parts_is_one_thing_and_a_tagged_part_is_another():
    armature = watcher(24)
    top, leg = box((0, 0, 0.25), (0.6, 0.6, 0.1), "Top"), box((0, 0, 0), (0.1, 0.1, 0.4), "Leg")
    cup = ball((0, 0, 0.4), "Cup", 0.1)
    api.add_perceivable(placed(kit(top, leg, cup), around(20)))
    assert_at(armature, [around(20) + Vector((0, 0, 0.15))])
    api.add_perceivable(cup)
    assert_at(armature, [around(20) + Vector((0, 0, z)) for z in (0.05, 0.4)])


def test_an_instanced_character_is_one_thing_and_is_looked_at_in_the_face():
    armature, before = watcher(24), set(scene().objects)
    add_mannequin("Extra")
    api.add_perceivable(placed(kit(*set(scene().objects) - before), around(30, 3, 0)))
    assert len(answers(armature)) == 1
    assert misses(Sight.of(armature, "eye.L"), around(30), [20])[0] < 2.5


def drifting(nodes, geometry):
    """They rise, and are there from frame 30 to 69."""
    lift = nodes.add("ShaderNodeCombineXYZ", {2: nodes.frame("MULTIPLY", 0.01)})[0]
    geometry = nodes.add("TranslateInstances", {0: geometry, 2: lift, 3: False})[0]
    for gone in (nodes.frame("LESS_THAN", 29.5), nodes.frame("GREATER_THAN", 69.5)):
        geometry = nodes.add("DeleteGeometry", {0: geometry, 1: gone}, domain="INSTANCE")[0]
    return geometry


@pytest.mark.parametrize("skips_frames", [False, True])
def test_an_instance_that_appears_moves_and_goes_is_followed(skips_frames, monkeypatch):
    monkeypatch.setattr(survey, "MOST_READ", 60 if skips_frames else survey.MOST_READ)
    armature = watcher(100)
    api.add_perceivable(scatter("object", apple(), [around(30)], drifting), never_tires=True)
    ((_, start, end),) = [each for each in story(armature) if each[0]]
    assert 30 <= start <= 40
    assert 69 <= end <= 76
    eye = Sight.of(armature, "eye.L")
    for frame in (50, 60, 69):
        assert misses(eye, around(30) + Vector((0, 0, frame / 100)), [frame])[0] < 2
    assert misses(eye, around(30) + Vector((0, 0, 0.69)), [70])[0] < 2


def test_instances_go_with_their_instancer_and_are_hidden_with_it():
    armature, obj = watcher(60), placed(kit(apple()))
    key(obj, "location", f1=around(-30), f41=around(30))
    key(obj, "hide_render", f1=False, f50=True)
    api.add_perceivable(obj)
    assert_at(armature, [around(30)], 45)
    assert_at(armature, [], 55)


def test_an_instance_hides_another_but_not_itself():
    armature = watcher(300)
    places = [around(20, 2), around(20, 5), around(-20, 5)]
    api.add_perceivable(scatter("object", apple(), places))
    looked_at = {each.instance for each in api.looks(armature) if each.target}
    unseen = [each.point for each in answers(armature) if each.instance not in looked_at]
    assert np.array(unseen) == pytest.approx(np.array([places[1]]), abs=0.01)


def test_a_look_at_an_instance_survives_keeping_editing_and_reopening(tmp_path):
    armature = watcher(130)
    api.add_perceivable(scatter("object", apple(), PLACES))
    before, looks = poses(armature), api.looks(armature)
    api.keep(armature)
    assert gap(poses(armature), before) < 0.001
    assert api.looks(armature) == looks
    backup, look = note_lists.read(armature), looks[1]
    api.edit_look(armature, look.start, target=scene().objects["Apple"])
    assert not api.looks(armature)[1].instance
    scheduler.set_notes(armature, backup)
    api.split_look(armature, look.start + 12)
    api.edit_look(armature, look.start, start=look.start - 5, tilt=0.1)
    told, edited = [each.instance for each in api.looks(armature)], poses(armature)
    assert told[1] == told[2] == look.instance != ""
    reopen(tmp_path)
    armature, obj = scene().objects["Viewer"], scene().objects["Scatter"]
    api.remove_perceivable(obj)
    assert [each.instance for each in api.looks(armature)] == told
    assert gap(poses(armature), edited) < 0.001
    obj.modifiers.clear()
    assert "no longer has its instance" in api.problems()[0].message


def kept_on(armature, place, frame):
    """Keep the one look that is at this place, and return a frame late in that look."""
    (answer,) = [e for e in answers(armature, frame) if (Vector(e.point) - place).length < 0.05]
    look = next(each for each in api.looks(armature) if each.instance == answer.instance)
    api.keep(armature, look.start, look.end)
    return look.end - 2


def set_points(obj, places):
    obj.data.clear_geometry()
    obj.data.from_pydata(places, [], [])
    obj.data.update()


LEFT, MIDDLE, RIGHT = PLACES
RAISED = MIDDLE + Vector((0, 0, 0.6))


@pytest.mark.parametrize("kind", ["object", "vertices"])
@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ([MIDDLE, RIGHT], MIDDLE),
        ([around(-10), *PLACES], MIDDLE),
        ([LEFT, RAISED, RIGHT], RAISED),
        ([each + RAISED - MIDDLE for each in PLACES], RAISED),
        ([LEFT, RIGHT], None),
        ([LEFT, RIGHT, around(-10)], None),
    ],
    ids=["another goes", "one comes", "it moves", "all move", "it goes", "it goes and one comes"],
)
def test_a_kept_look_stays_with_its_instance_or_is_flagged(kind, places, expected):
    armature, source = watcher(130), apple()
    api.add_perceivable(obj := scatter(kind, source, PLACES))
    frame = kept_on(armature, MIDDLE, 1)
    set_points(obj, places)
    obj.location.z += 0.2
    if expected:
        assert not api.problems()
        assert misses(Sight.of(armature, "eye.L"), expected + obj.location, [frame])[0] < 2.5
    else:
        assert "no longer has its instance" in api.problems()[0].message


def test_a_kept_look_stays_with_its_member_of_a_collection_that_changes():
    armature = watcher(130)
    things = [ball(place, f"Apple {at}") for at, place in enumerate(PLACES)]
    api.add_perceivable(placed(collection := kit(*things)))
    frame, eye = kept_on(armature, MIDDLE, 1), Sight.of(armature, "eye.L")
    things[1].name = "Renamed"
    api.refresh()
    assert misses(eye, MIDDLE, [frame])[0] < 2.5
    things[1].name = "Apple 1"
    collection.objects.unlink(things[0])
    assert misses(eye, MIDDLE, [frame])[0] < 2.5
    assert not api.problems()


def test_a_kept_look_finds_a_moving_instance_after_the_take_has_been_cut():
    def rising(nodes, geometry):
        lift = nodes.add("ShaderNodeCombineXYZ", {2: nodes.frame("MULTIPLY", 0.0003)})[0]
        return nodes.add("TranslateInstances", {0: geometry, 2: lift, 3: False})[0]

    armature = watcher(130)
    api.add_perceivable(obj := scatter("object", apple(), PLACES, rising))
    frame = kept_on(armature, RIGHT, 1)
    scene().frame_start = 8
    api.fit_take(scene())
    set_points(obj, [RIGHT, LEFT])
    assert not api.problems()
    assert misses(Sight.of(armature, "eye.L"), RIGHT, [frame])[0] < 2.5


def test_a_kept_look_of_format_2_finds_its_instance_by_the_id_alone():
    armature = watcher(130)
    api.add_perceivable(scatter("object", apple(), PLACES))
    frame = kept_on(armature, MIDDLE, 1)
    (kept,) = armature.attention.kept_looks
    kept.instance = kept.instance.partition(":")[0]
    api.refresh()
    assert not api.problems()
    assert misses(Sight.of(armature, "eye.L"), MIDDLE, [frame])[0] < 2.5


def test_a_large_scatter_gives_what_is_most_prominent_whatever_is_visited_or_cued(monkeypatch):
    monkeypatch.setattr(instances, "MOST_INSTANCES", 12)
    armature = watcher(96)
    key(armature, "location", f1=(0, 0, 0), f73=(20, 0, 0))
    grid = [(x + 0.3, y + 0.4, 1) for x in range(-10, 40) for y in range(-25, 25)]
    api.add_perceivable(obj := scatter("object", apple(), grid))
    scene().frame_set(1)
    chosen = np.array(known_places(armature))
    assert len(chosen) == 12
    assert (chosen[:, 1] < 0).all()
    assert (chosen[:, 1] > -3).all()
    assert chosen[:, 0].min() < 1
    assert chosen[:, 0].max() > 19
    api.add_cue(armature, obj, 1, 30)
    api.add_cue(armature, around(80), 40, 96)
    scene().frame_start, scene().frame_end = 10, 20
    scene().frame_set(15)
    scheduler.forget()
    assert known_places(armature, 15) == chosen.tolist()


@pytest.mark.parametrize("kind", ["object", "collection", "faces", "particles"])
def test_the_cached_gaze_equals_the_cold_one_after_each_edit(kind):
    armature, source = watcher(72), apple()
    obj = scatter(kind, source, PLACES)
    api.add_perceivable(obj)
    shader = next(n for n in source.active_material.node_tree.nodes if n.type == "BSDF_PRINCIPLED")

    def shift(mesh):
        for each in mesh.vertices:
            each.co.z += 0.3
        mesh.update()

    during = range(2, 72, 8)
    last = poses(armature, during)
    for edit in (
        lambda: shift(source.data),
        lambda: shift(obj.data),
        lambda: setattr(obj, "location", (0.5, 0, 0)),
        lambda: setattr(shader.inputs["Alpha"], "default_value", 0),
    ):
        edit()
        cached = poses(armature, during)
        assert gap(cached, last) > 1
        assert gap(last := cold(armature, during), cached) < 0.01


def test_a_source_that_is_an_input_of_the_modifier_is_found():
    armature, source, obj = watcher(24), apple(), points(PLACES)
    nodes = Nodes(obj)
    name = nodes.tree.interface.new_socket("Source", socket_type="NodeSocketObject").identifier
    shape = nodes.add("ObjectInfo", {0: nodes.input.node.outputs["Source"]})["Geometry"]
    nodes.finish(nodes.add("InstanceOnPoints", {0: nodes.input, 2: shape})[0])
    if hasattr(nodes.modifier, "properties"):
        getattr(nodes.modifier.properties.inputs, name).value = source
    else:
        nodes.modifier[name] = source
    source.hide_render = True
    api.add_perceivable(source)
    assert_at(armature, PLACES)


def test_the_tags_of_a_format_1_file_mean_what_they_did(tmp_path):
    armature, source = watcher(24), apple()
    source.hide_render = True
    api.add_perceivable(source, scatter("object", source, PLACES))
    scatter("object", source, [around(0, 5)])
    scene().collection.children.link(props := kit(scatter("geometry", None, PLACES)))
    api.add_perceivable(props)
    assert len(answers(armature)) == 7
    armature.attention.format = 1
    reopen(tmp_path)
    assert [each.instance for each in answers(scene().objects["Viewer"])] == ["", ""]
    assert scene().objects["Scatter"].attention_perceivable.as_one


def test_a_mesh_cache_is_followed(tmp_path):
    armature, obj, path = watcher(40), box((0, 0, 0), (0.3, 0.3, 0.3)), tmp_path / "slide.pc2"
    rest = np.array([each.co for each in obj.data.vertices])
    shapes = np.array([rest + around(frame) for frame in range(40)], "<f4")
    path.write_bytes(
        struct.pack("<12siiffi", b"POINTCACHE2", 1, len(rest), 0, 1, 40) + shapes.tobytes()
    )
    cache = obj.modifiers.new("Cache", "MESH_CACHE")
    cache.cache_format, cache.filepath = "PC2", str(path)
    api.add_perceivable(obj, never_tires=True)
    assert misses(Sight.of(armature, "eye.L"), around(35), [35])[0] < 2.5


def simulated(kind):
    """Something that falls."""
    place = around(30, 4, 3)
    obj = points([place], "Thing") if kind == "particles" else box(place, (0.3,) * 3, "Thing")
    if kind == "particles":
        particles(obj, ball((0, 0, 0)), physics_type="NEWTON", normal_factor=0)
    elif kind == "cloth":
        obj.modifiers.new("Cloth", "CLOTH").settings.quality = 2
    elif kind == "a soft body":
        obj.modifiers.new("Soft", "SOFT_BODY").settings.use_goal = False
    else:
        nodes = Nodes(obj)
        start, end = (nodes.add(f"Simulation{each}")[0].node for each in ("Input", "Output"))
        start.pair_with_output(end)
        nodes.tree.links.new(nodes.input, start.inputs["Geometry"])
        moved = nodes.add("SetPosition", {0: start.outputs["Geometry"], "Offset": (0, 0, -0.05)})
        nodes.tree.links.new(moved[0], end.inputs["Geometry"])
        nodes.finish(end.outputs["Geometry"])
    scene().gravity.z = -1.5
    return obj


def middle(obj):
    graph = bpy.context.evaluated_depsgraph_get()
    for each in graph.object_instances:
        if each.is_instance:
            return each.matrix_world.translation.copy()
    obj = obj.evaluated_get(graph)
    return obj.matrix_world @ Vector(np.mean(obj.bound_box, axis=0))


@pytest.mark.parametrize("kind", ["cloth", "a soft body", "particles", "simulation nodes"])
def test_a_simulation_is_flagged_until_it_is_baked_and_then_followed(kind, tmp_path):
    armature, obj = watcher(40), simulated(kind)
    api.add_perceivable(obj, never_tires=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    played = poses(armature)
    assert f"'Thing' has {kind}" in api.problems()[0].message
    assert gap(cold(armature), played) < 0.01
    scene().frame_set(1)
    bpy.context.view_layer.objects.active = obj
    obj.select_set(True)
    if kind == "simulation nodes":
        obj.modifiers[0].bake_directory = str(tmp_path)
        bpy.ops.object.simulation_nodes_cache_bake(selected=True)
    else:
        cache = (obj.particle_systems or obj.modifiers)[0].point_cache
        cache.frame_end = 40
        with bpy.context.temp_override(point_cache=cache):
            bpy.ops.ptcache.bake(bake=True)
    assert not api.problems()
    eye = Sight.of(armature, "eye.L")
    assert over(range(20, 38), lambda: eye.miss(middle(obj))).max() < 2.5
    assert middle(obj).z < 2.5
