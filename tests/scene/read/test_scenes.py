"""What can be perceived, and sets that are hard on a gaze."""

import math

import bpy
import numpy as np
import pytest

from measure import (
    Sight,
    around,
    ball,
    box,
    busy_set,
    cold,
    empty,
    frames,
    gap,
    interpolate,
    key,
    misses,
    over,
    place_of,
    poses,
    scene,
    seen,
    steps,
    story,
    viewer,
)
from visual_attention import api


def added(operator, **options):
    operator(location=around(40), **options)
    return bpy.context.object


def small_text():
    text = added(bpy.ops.object.text_add)
    text.data.size = 0.04
    return text


@pytest.mark.parametrize(
    "make",
    [
        lambda: added(bpy.ops.mesh.primitive_plane_add, size=0.5),
        lambda: added(bpy.ops.curve.primitive_bezier_circle_add, radius=0.2),
        small_text,
        lambda: added(bpy.ops.object.empty_add),
        lambda: added(bpy.ops.object.light_add),
    ],
    ids=["mesh", "curve", "text", "empty", "light"],
)
def test_each_kind_of_object_is_looked_at(make):
    armature, thing = viewer("CLASSIC"), make()
    api.add_perceivable(thing)
    assert misses(Sight.of(armature), thing, range(1, 40)).min() < 1.5


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("means", ["parent", "constraint", "driver"])
def test_a_thing_is_followed_however_it_is_moved(means, hidden):
    armature, thing, mover = viewer("CLASSIC"), ball((0, 0, 0)), empty(around(-40))
    key(mover, "location", f1=around(-40), f96=around(40))
    if means == "parent":
        thing.parent = mover
    elif means == "constraint":
        thing.constraints.new("COPY_LOCATION").target = mover
    else:
        for axis in range(3):
            driver = thing.driver_add("location", axis).driver
            driver.type, target = "SUM", driver.variables.new().targets[0]
            target.id, target.data_path = mover, f"location[{axis}]"
    thing.hide_viewport = hidden
    api.add_perceivable(thing, never_tires=True)
    assert misses(Sight.of(armature), mover, range(30, 90)).max() < 1


@pytest.mark.parametrize("means", ["shape key", "bone", "instance"])
def test_a_thing_is_seen_where_it_is_rendered_not_at_its_origin(means):
    armature, thing = viewer("CLASSIC"), ball(around(-30))
    shift, subject = around(30) - around(-30), thing
    if means == "shape key":
        thing.shape_key_add()
        for point in (moved := thing.shape_key_add()).data:
            point.co += shift
        key(moved, "value", f10=0.0, f50=1.0)
    elif means == "bone":
        bpy.ops.object.armature_add(rotation=(-math.pi / 2, 0, 0))
        rig = thing.modifiers.new("Armature", "ARMATURE").object = bpy.context.object
        thing.vertex_groups.new(name="Bone").add(range(len(thing.data.vertices)), 1, "REPLACE")
        key(rig.pose.bones[0], "location", f10=(0, 0, 0), f50=shift)
    else:
        subject, kit = empty(shift / 2), bpy.data.collections.new("Kit")
        kit.objects.link(thing)
        scene().collection.objects.unlink(thing)
        subject.instance_type, subject.instance_collection = "COLLECTION", kit
        key(thing, "location", f10=around(-30), f50=around(-30) + shift / 2)
    api.add_perceivable(subject, never_tires=True)
    assert misses(Sight.of(armature), around(30), [70])[0] < 1


@pytest.mark.parametrize("baked", [False, True])
def test_a_rigid_body_is_followed_as_it_falls(baked):
    armature, rock, floor = (
        viewer("CLASSIC"),
        ball(around(30, 5, 4)),
        box(around(30, 5, 0), (2, 2, 0.2)),
    )
    for obj, kind in ((rock, "ACTIVE"), (floor, "PASSIVE")):
        bpy.context.view_layer.objects.active = obj
        bpy.ops.rigidbody.object_add(type=kind)
    truth = over(frames(), lambda: place_of(rock))
    cache = scene().rigidbody_world.point_cache
    scene().frame_set(1)
    rock.rigid_body.mass = rock.rigid_body.mass  # Any edit empties the cache.
    if baked:
        with bpy.context.temp_override(point_cache=cache):
            bpy.ops.ptcache.bake(bake=True)
    api.add_perceivable(rock, never_tires=True)
    assert truth[60, 2] < 0.5
    assert misses(Sight.of(armature), truth[60], [61])[0] < 1
    assert np.allclose(over(frames(), lambda: place_of(rock)), truth, atol=1e-3)
    assert cache.is_baked == baked
    assert len(bpy.data.scenes) == 1
    shown = poses(armature)
    assert gap(cold(armature), shown) < 0.01


def test_sampling_rigid_bodies_leaves_the_changes_that_are_not_keyed_yet():
    armature, rock, prop = viewer(end=20), ball(around(30, 5, 4)), ball(around(-30), "Prop")
    bpy.context.view_layer.objects.active = rock
    bpy.ops.rigidbody.object_add()
    prop.shape_key_add()
    arm = armature.pose.bones["hand.L"]
    arm["a.b"] = 0.0
    changes = [
        (prop, "location", (1, 2, 3)),
        (prop, "hide_render", True),
        (arm, "location", (0.5, 0, 0)),
        (arm, '["a.b"]', 0.5),
        (prop.shape_key_add(), "value", 0.25),
        (prop.active_material.node_tree.nodes["Principled BSDF"].inputs[1], "default_value", 0.5),
    ]
    for holder, name, _ in changes:
        holder.keyframe_insert(name, frame=1)
    scene().frame_set(7)
    for holder, name, value in changes:
        setattr(holder, name, value)
    api.add_perceivable(rock)
    assert "Ball" in seen(armature)
    assert scene().frame_current == 7
    for holder, name, value in changes:
        assert np.array_equal(holder.path_resolve(name), value), name
    assert place_of(prop)[:] == (1, 2, 3)
    scene().frame_set(8)
    assert place_of(prop)[:] == pytest.approx(around(-30)[:])


def test_a_shape_key_that_is_driven_by_the_scenes_frame_is_followed():
    armature, thing = viewer("CLASSIC", 60), ball(around(-30))
    thing.shape_key_add()
    for point in (moved := thing.shape_key_add()).data:
        point.co += around(30) - around(-30)
    driver = moved.driver_add("value").driver
    target, driver.expression = driver.variables.new().targets[0], "var / 20"
    target.id_type, target.id, target.data_path = "SCENE", scene(), "frame_current"
    api.add_perceivable(thing, never_tires=True)
    seen(armature)
    assert misses(Sight.of(armature), around(30), [55])[0] < 1


@pytest.mark.parametrize("source", ["frame_current", '["slide"]', "context"])
def test_a_driver_that_reads_the_scene_is_followed(source):
    armature, thing = viewer("CLASSIC"), ball(around(0))
    for frame in (1, 96):
        scene()["slide"] = float(frame)
        scene().keyframe_insert('["slide"]', frame=frame)
    driver = thing.driver_add("location", 0).driver
    variable, driver.expression = driver.variables.new(), "var / 24 - 2"
    target = variable.targets[0]
    if source == "context":
        variable.type, target.data_path = "CONTEXT_PROP", '["slide"]'
    else:
        target.id_type, target.id, target.data_path = "SCENE", scene(), source
    api.add_perceivable(thing, never_tires=True)
    assert misses(Sight.of(armature), thing, range(30, 90)).max() < 1
    assert place_of(thing).x > 1


@pytest.mark.parametrize("kind", ["loose head", "own child", "fog"])
def test_what_does_not_really_hide_a_thing_does_not_block(kind):
    armature, mark = viewer(), empty(around(20))
    api.add_perceivable(mark)
    if kind == "loose head":
        ball((0, 0, 1.6), "Helmet", 0.25)
    elif kind == "own child":
        ball((0, 0, 0), "Prop", 0.4).parent = mark
    else:
        tree = box(around(20, 1.5), (1, 1, 4), "Fog").data.materials[0].node_tree
        tree.links.clear()
        scatter = tree.nodes.new("ShaderNodeVolumeScatter")
        tree.links.new(scatter.outputs[0], tree.get_output_node("ALL").inputs["Volume"])
    assert seen(armature) == ["Mark"]


def test_cloth_that_is_not_baked_is_flagged():
    viewer()
    flag = box(around(20), (1, 0.1, 1), "Flag")
    flag.modifiers.new("Cloth", "CLOTH")
    api.add_perceivable(flag)
    assert "'Flag' has cloth" in api.problems()[0].message


def test_a_thing_is_unseen_while_it_is_disabled_for_render():
    armature, thing = viewer("CLASSIC"), ball(around(30))
    key(thing, "hide_render", f1=True, f50=False)
    api.add_perceivable(thing)
    assert next(look.start for look in api.looks(armature) if look.target) in range(50, 55)


def test_a_character_ignores_itself_and_its_hat_but_not_what_it_holds():
    armature = viewer("CLASSIC", 200, fov_vertical=math.pi)
    for name, bone, place in (("Hat", "head", (0, 0, 0.4)), ("Cup", "hand.L", (0, 0, -0.5))):
        thing = ball(place, name, 0.05)
        thing.parent, thing.parent_type, thing.parent_bone = armature, "BONE", bone
    api.add_perceivable(*scene().objects)
    assert set(seen(armature)) == {"Cup"}


@pytest.mark.parametrize("preset", ["CLASSIC", "NATURAL"])
@pytest.mark.parametrize("path", ["circling", "overhead", "teleporting"])
def test_the_head_never_flips_after_a_target_that_it_cannot_follow(path, preset):
    armature, thing = viewer(preset, 200), ball(around(0))
    for frame in frames():
        place = {
            "circling": around(4 * frame),
            "overhead": (0.01, frame / 20 - 5, 3),
            "teleporting": around(60 if frame // 30 % 2 else -60),
        }[path]
        key(thing, "location", **{f"f{frame}": place})
    api.add_cue(armature, thing, 1, 200)
    directions = over(frames(), Sight.of(armature).direction)
    assert steps(directions).max() < 12
    assert directions[:, 1].max() < math.sin(math.radians(10 + 21 * (preset == "NATURAL")))


def test_a_fly_at_the_nose_crosses_the_eyes_only_so_far():
    armature = viewer()
    api.add_cue(armature, ball((0, -0.12, 1.62), "Fly", 0.003), 20, 60)
    left, right = (Sight.of(armature, f"eye.{side}") for side in "LR")
    crossed = over(range(20, 60), lambda: math.degrees(left.direction().angle(right.direction())))
    assert 15 < crossed.min() <= crossed.max() < 26


def test_being_inside_a_tagged_room_causes_no_stare():
    armature = viewer(end=300)
    api.add_perceivable(box((0, -1, 1.5), (8, 8, 3.2), "Room"), ball(around(30)))
    assert set(seen(armature)) == {"Ball"}


def test_looks_last_the_same_seconds_at_any_frame_rate_or_stretch():
    armature = viewer(end=240)
    api.add_perceivable(ball(around(30), "A"), ball(around(-30), "B", color=(0.3, 0.2, 0.2)))
    expected = [(name, (start - 1) / 24) for name, start, _ in story(armature)]
    for fps, stretch in ((12, 100), (60, 100), (24, 200)):
        scene().render.fps, scene().render.frame_map_new, scene().frame_end = fps, stretch, 10 * fps
        told = story(armature)
        assert [name for name, *_ in told] == [name for name, _ in expected]
        assert [(start - 1) / fps for _, start, _ in told] == pytest.approx(
            [t for _, t in expected], abs=0.09
        )
        assert misses(Sight.of(armature, "eye.L"), around(30), [fps])[0] < 3


def test_a_stretched_shot_bakes_as_it_previews():
    armature = busy_set()
    scene().render.frame_map_new = 150
    api.add_cue(armature, mover := scene().objects["Mover"], 70, 90)
    live = poses(armature)
    assert misses(Sight.of(armature, "eye.L"), mover, range(70, 91)).max() < 2
    api.bake(armature)
    assert gap(poses(armature), live) < 0.05


def test_a_preview_range_brings_negative_frames_into_the_shot():
    armature, thing = viewer("CLASSIC"), ball(around(0))
    key(thing, "location", **{"f-60": around(-40), "f20": around(40)})
    interpolate(thing, "LINEAR")
    scene().use_preview_range, scene().frame_preview_start = True, -60
    api.add_perceivable(thing, never_tires=True)
    for _ in ("live", "baked"):
        assert misses(Sight.of(armature), thing, range(-30, 10)).max() < 1
        api.bake(armature)
