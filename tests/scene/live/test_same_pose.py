"""The pose at a frame does not depend on how the frame was reached."""

import asyncio
import random

import bpy
import pytest

import visual_attention
from measure import (
    GREY,
    RED,
    Sight,
    around,
    ball,
    box,
    busy_set,
    cold,
    empty,
    frames,
    gap,
    key,
    misses,
    own_curves,
    play_body_action,
    poses,
    reopen,
    scene,
    story,
    viewer,
)
from visual_attention import api
from visual_attention.engine.attention import simulation
from visual_attention.scene.live import scheduler, solve
from visual_attention.scene.read.sampling import trimmed_actions

PRESETS = pytest.mark.parametrize("preset", ["CLASSIC", "NATURAL"])


@PRESETS
def test_forward_backward_shuffled_and_cold_visits_agree(preset):
    armature = busy_set(preset, 200)
    forward = poses(armature)
    assert gap(forward[0], forward[30]) > 10
    shuffled = random.Random(1).sample(frames(), 60)
    for order in (frames()[::-1], shuffled, [1], [77], [200]):
        scheduler.forget()
        assert gap(poses(armature, order), forward[[frame - 1 for frame in order]]) < 0.01


def test_the_size_of_the_blocks_of_work_changes_nothing(monkeypatch):
    armature = busy_set(end=300)
    api.set_speech(armature, [(100, 200)])
    api.add_cue(armature, around(50), 150, 170)
    whole = cold(armature)
    monkeypatch.setattr(solve, "FRAMES_AT_ONCE", 7)
    monkeypatch.setattr(simulation, "TICKS_AT_ONCE", 3)
    assert gap(cold(armature), whole) < 0.001


def test_a_longer_range_or_a_preview_inside_it_keeps_the_take():
    armature = busy_set()
    before = poses(armature)
    scene().frame_end = 200
    scene().use_preview_range = True
    scene().frame_preview_start, scene().frame_preview_end = 40, 60
    assert gap(poses(armature, range(1, 97)), before) < 0.01


def test_a_reopened_file_gives_the_same_pose(tmp_path):
    before = poses(busy_set())
    reopen(tmp_path)
    assert gap(poses(scene().objects["Viewer"]), before) < 0.01


def test_an_edit_shows_without_a_change_of_frame():
    armature = viewer("CLASSIC")
    thing = ball(around(40))
    api.add_perceivable(thing, never_tires=True)
    scene().frame_set(60)
    thing.location = around(-30)
    bpy.context.view_layer.update()
    assert Sight.of(armature).miss(thing) < 0.5
    armature.attention.max_distance = 1
    bpy.context.view_layer.update()
    assert Sight.of(armature).miss(thing) > 3


def test_the_gaze_is_live_when_the_add_on_was_registered_inside_an_asyncio_task():
    async def register():
        visual_attention.register()

    visual_attention.unregister()
    asyncio.run(register())
    armature = viewer(end=30, darts=0)
    api.add_cue(armature, around(40), 10, 30)
    assert misses(Sight.of(armature, "eye.L"), around(40), [20])[0] < 1


def test_a_move_that_is_not_keyed_yet_is_not_undone_by_the_gaze():
    armature = busy_set()
    mover, spine = scene().objects["Mover"], armature.pose.bones["spine"]
    scene().frame_set(50)
    mover.location, spine.rotation_quaternion = (1, 2, 3), (0.8, 0.6, 0, 0)
    api.configure(armature, seed=5, parts="HEAD")
    bpy.context.view_layer.update()
    api.refresh()
    assert tuple(mover.location) == (1, 2, 3)
    assert spine.rotation_quaternion.x == pytest.approx(0.6)


@pytest.mark.parametrize("edit", ["inherit", "limit"])
def test_an_edit_that_shows_only_once_the_head_turns_is_taken_in(edit):
    armature = viewer("CLASSIC", 60)
    api.add_cue(armature, around(50), 20, 60)
    limit = armature.pose.bones["head"].constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.use_limit_y, limit.min_y, limit.max_y = "LOCAL", True, -0.6, 0.6
    before = poses(armature, [40])
    if edit == "inherit":
        armature.data.bones["head"].use_inherit_rotation = False
    else:
        limit.max_y = 0.3
    cached = poses(armature, [40])
    assert gap(cached, before) > 5
    assert gap(cold(armature, [40]), cached) < 0.01


def test_a_thing_that_rides_on_another_characters_head_causes_no_feedback():
    armature = busy_set()
    other = viewer(name="Other", place=(0, -2, 0), turn=3.14, seed=2)
    hat = ball((0, 0.1, 0.3), "Hat")
    hat.parent, hat.parent_type, hat.parent_bone = other, "BONE", "head"
    api.add_perceivable(hat, other, armature)
    first = poses(armature)
    assert gap(cold(armature), first) < 0.01
    api.bake(other)
    assert gap(cold(armature), first) < 0.01


def edits(armature, chance):
    objects = scene().objects

    def anywhere():
        return around(chance.uniform(-80, 80), chance.uniform(1.5, 4), chance.uniform(1, 2.2))

    def still():
        return objects[chance.choice(["Left", "Right"])]

    def move_key(owner):
        point = chance.choice(chance.choice(own_curves(owner)).keyframe_points)
        point.co.y += chance.uniform(-0.2, 0.2)

    def paint():
        nodes = still().material_slots[0].material.node_tree.nodes
        shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")
        shader.inputs["Base Color"].default_value = (*chance.choice([RED, GREY, (0, 0.3, 0.3)]), 1)

    def reshape():
        for vertex in objects["Wall"].data.vertices:
            vertex.co.x *= -1.1

    def cue():
        start = chance.randrange(1, 190)
        api.add_cue(armature, chance.choice([still(), anywhere()]), start, start + 12)

    def key_late():
        key(objects["Mover"], "location", **{f"f{chance.randrange(120, 200)}": anywhere()})

    def toggle(name):
        obj = still()
        setattr(obj, name, not getattr(obj, name))

    return [
        lambda: setattr(still(), "location", anywhere()),
        lambda: setattr(objects["Wall"], "location", anywhere() * 0.7),
        lambda: setattr(objects["Parent"], "rotation_euler", (0, 0, chance.uniform(-0.5, 0.5))),
        lambda: key(objects["Parent"], "location", f50=(0, 0, 0), f90=(0, 0, chance.random())),
        lambda: setattr(armature.attention, "static_rate", chance.uniform(0.1, 1)),
        lambda: setattr(armature.pose.bones["hips"], "location", (chance.random(), 0, 0)),
        lambda: setattr(still().attention_perceivable, "importance", chance.uniform(0, 3)),
        lambda: setattr(scene(), "frame_start", chance.randrange(1, 10)),
        lambda: [setattr(each, "start", each.start - 5) for each in armature.attention.cues[-1:]],
        lambda: api.set_target(armature, anywhere(), 150),
        lambda: api.add_perceivable(ball(anywhere(), "Extra")),
        lambda: move_key(objects["Mover"]),
        lambda: move_key(armature),
        lambda: toggle("hide_render"),
        lambda: toggle("hide_viewport"),
        lambda: setattr(objects["Mark"], "empty_display_size", 0.9),
        lambda: setattr(objects["Mark"], "color", (1, 0, 0, 1)),
        lambda: (cue(), poses(armature, [199]), armature.attention.cues.clear()),
        lambda: setattr(still().material_slots[0], "material", bpy.data.materials["Wall"]),
        lambda: api.keep(armature, 60, chance.randrange(70, 150)),
        lambda: api.release(armature, 80, 100),
        lambda: api.new_take(armature, start=chance.randrange(20, 60), end=190),
        lambda: api.edit_look(armature, chance.randrange(10, 200), head_share=chance.random()),
        lambda: api.edit_look(armature, chance.randrange(10, 200), target=still(), turn_time=3),
        lambda: api.remove_look(armature, chance.randrange(10, 200)),
        lambda: api.add_blink(armature, chance.randrange(10, 200), duration=2),
        lambda: api.set_mood(armature, "CURIOUS", chance.randrange(10, 200)),
        paint,
        reshape,
        cue,
        key_late,
    ]


@pytest.mark.parametrize("seed", range(3))
def test_cached_and_cold_results_agree_after_any_edit(seed):
    chance = random.Random(seed)
    armature = busy_set(end=200, memory_span=2)
    for vertex in box(around(20, 2), (0.6, 0.1, 3)).data.vertices:
        vertex.co.x += 0.5
    scene().objects["Left"].parent = empty((0, 0, 0), "Parent")
    api.add_perceivable(empty(around(-10)))
    every = edits(armature, chance)
    for edit in chance.sample(every, len(every)):
        scene().frame_set(chance.randrange(10, 200))
        edit()
        visits = chance.sample(range(10, 200), 12)
        cached, told = poses(armature, visits), story(armature)
        assert gap(cold(armature, visits), cached) < 0.01, every.index(edit)
        assert story(armature) == told, every.index(edit)


def test_a_character_is_the_same_alone_and_in_a_crowd_that_it_does_not_perceive():
    armature = busy_set()
    alone = poses(armature)
    for number in range(4):
        other = viewer(
            name=f"Other {number}", place=around(35 - 20 * number, 1.5, 0), seed=number + 2
        )
    assert gap(poses(armature), alone) < 0.01
    assert misses(Sight.of(other), around(0, 100)).max() > 5


def test_cutting_a_long_action_down_for_sampling_changes_nothing(monkeypatch):
    armature, _ = play_body_action("mannequiny.glb", 120)
    api.add_character(armature)
    api.add_perceivable(ball(around(30)))
    quick = cold(armature)
    monkeypatch.setattr(trimmed_actions, "MANY_CURVES", 10**6)
    assert gap(cold(armature), quick) == 0


@pytest.mark.parametrize("mode", ["ACTION", "NLA"])
def test_duplicating_a_baked_character_by_operator_gives_the_same_pose(mode):
    armature = busy_set()
    api.bake(armature, mode=mode)
    for obj in scene().objects:
        obj.select_set(armature in (obj, obj.parent))
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.duplicate()
    assert gap(poses(scene().objects["Viewer.001"], [40]), poses(armature, [40])) < 0.01


def test_a_scene_with_no_character_is_never_surveyed():
    api.add_perceivable(ball(around(0)))
    scene().frame_set(5)
    bpy.context.view_layer.update()
    assert scheduler._state.cache is None
