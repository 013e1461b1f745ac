"""Edits that skip work give what a cold start gives, and do skip it."""

from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from mathutils import Vector

import control_rigs
from control_rigs import add_bones, attach, constrain
from measure import around, ball, cold, empty, gap, key, own_curves, poses, scene, viewer
from visual_attention import api, compat
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.engine.attention import simulation
from visual_attention.engine.motion import animate
from visual_attention.scene.live import scheduler

VISITS = [50, 20, 35]


def settle():
    scheduler.complete(scene())


def drive(owner, path, index, source, read):
    driver = owner.driver_add(path, index).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id, target.data_path = source, read
    return driver


@pytest.fixture
def made():
    """A rig whose chest many things have a say in, and a twin that shares its data and action."""
    scene().frame_end = 72
    rig = control_rigs.human()
    add_bones(rig, *((name, "", (1, 0, 1), (1, 0, 1.1)) for name in ("lever", "knob", "goal")))
    bones = rig.pose.bones
    for name in ("hips", "spine", "lever", "knob", "hand.L", "foot.L"):
        bones[name].rotation_mode = "XYZ"
    key(bones["hips"], "rotation_euler", f1=(0, 0, 0), f40=(0, 0.3, 0), f72=(0, 0.1, 0))
    key(bones["foot.L"], "location", f1=(0, 0, 0))
    key(bones["hand.L"], "location", f1=(0, 0, 0))
    bones["lever"].rotation_euler.y, bones["knob"]["turn"], rig["lean"] = 0.3, 0.0, 0.0
    copy = constrain(rig, "chest", "COPY_ROTATION", "lever", influence=0.5)
    driver = drive(bones["spine"], "rotation_euler", 1, rig, 'pose.bones["knob"]["turn"]')
    drive(bones["spine"], "rotation_euler", 0, rig, '["lean"]')
    twin = rig.copy()
    twin.location.x = 2
    scene().collection.objects.link(twin)
    cup, vase = attach(ball((0.4, -0.5, 1.4), "Cup"), rig, "hand.L"), ball(around(30), "Vase")
    for seed, each in enumerate((rig, twin)):
        api.add_character(each, seed=seed + 1, use_hand_eye=False)
    api.add_perceivable(cup, vase, ball(around(-40)))
    api.add_cue(rig, cup, 15, 25)
    api.add_cue(rig, vase, 45, 55)
    lamp = bpy.data.objects.new("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    scene().collection.objects.link(lamp)
    settle()
    # An object is known from its first edit on.
    for each in (vase, lamp):
        each.location.z += 0.01
        settle()
    scene().frame_set(50)
    return SimpleNamespace(**locals(), stored=rig.attention, cue=rig.attention.cues[1])


def hips(made):
    return next(e for e in own_curves(made.rig) if "hips" in e.data_path and e.array_index == 1)


def put(owner, **values):
    for name, value in values.items():
        assert name in owner.bl_rna.properties
        setattr(owner, name, value)


def custom(made, owner, name):
    owner[name] = 0.5
    made.rig.update_tag()


def push_down(made):
    animation = made.rig.animation_data
    strip = animation.nla_tracks.new().strips.new("Strip", 1, animation.action)
    animation.action = None
    settle()
    strip.scale = 0.5


def muted_and_posed(made):
    hips(made).mute = True
    made.bones["hips"].rotation_euler.y = 0
    settle()
    made.bones["hips"].rotation_euler.y = -0.5


def settings_that_drive(made):
    drive(made.bones["spine"], "rotation_euler", 2, made.rig, "attention.droop")
    settle()
    made.stored.droop = 0.6


def solver_from_the_hand(made):
    solver = constrain(made.rig, "hand.R", "IK", "goal", chain_count=2)
    settle()
    solver.chain_count = 0


def through_an_empty(made):
    mark = attach(empty((0, 0, 0)), made.rig, "foot.L")
    made.copy.target = mark
    settle()
    key(made.bones["foot.L"], "rotation_euler", f1=(0, 0.8, 0))


def action_constraint(made):
    other = bpy.data.actions.new("Twist")
    slot = compat.add_slot(other, made.rig)
    curve = compat.add_curve(other, slot, 'pose.bones["spine"].rotation_euler', 1, "")
    curve.keyframe_points.insert(1, 0)
    played = made.bones["spine"].constraints.new("ACTION")
    put(played, use_eval_time=True, frame_start=1, frame_end=2)
    compat.play(played, other, slot)
    settle()
    curve.keyframe_points[0].co.y = 0.6
    made.rig.update_tag()


def layer_removed(made):
    stack = made.bones["head"].constraints
    stack.remove(stack["Gaze Layer"])


SKIPS_SAMPLING = {
    "a cue's frame": lambda m: put(m.cue, start=49),
    "a cue's target": lambda m: put(m.cue, target=bpy.data.objects["Ball"]),
    "a cue by script": lambda m: api.add_cue(m.rig, around(-60), 47, 52),
    "a cue removed": lambda m: api.remove_cue(m.rig, 1),
    "cues cleared": lambda m: m.stored.cues.clear(),
    "a kept look": lambda m: api.edit_look(m.rig, 35, target=around(70), start=28, end=40),
    "a new take in a range": lambda m: api.new_take(m.rig, start=1, end=70),
    "an ignore": lambda m: api.add_cue(m.rig, m.vase, 1, 70, kind="IGNORE"),
    "a blink": lambda m: api.add_blink(m.rig, 50),
    "a motion setting": lambda m: put(m.stored, eye_speed=0.3, eye_limit=0.1),
    "an attention setting": lambda m: put(m.stored, seed=9),
    "a setting by script": lambda m: api.configure(m.rig, chest_amount=1),
    "the twin's setting": lambda m: put(m.twin.attention, seed=9),
    "a still prop": lambda m: put(m.vase, location=around(-20)),
    "a key on a foot": lambda m: key(m.bones["foot.L"], "location", f50=(0.2, 0, 0)),
    "a posed arm": lambda m: put(m.bones["arm.R"], location=(0.2, 0, 0)),
    "a lamp": lambda m: put(m.lamp, location=(1, 2, 3)),
}
OTHERS = {
    "a cue and the body at once": lambda m: (put(m.cue, start=49), put(m.rig, location=(1, 0, 0))),
    "a key's value": lambda m: put(hips(m).keyframe_points[1], co=(40, -0.4)),
    "a key's interpolation": lambda m: put(hips(m).keyframe_points[0], interpolation="CONSTANT"),
    "a curve modifier": lambda m: hips(m).modifiers.new("NOISE").id_data.update_tag(),
    "a muted curve": muted_and_posed,
    "a posed trunk": lambda m: put(m.bones["chest"], location=(0.3, 0, 0)),
    "an unkeyed channel": lambda m: put(m.bones["hips"], location=(0.5, 0, 0)),
    "a constraint's target": lambda m: put(m.bones["lever"], rotation_euler=(0, -0.6, 0)),
    "a constraint's value": lambda m: put(m.copy, influence=1),
    "a bone's property": lambda m: custom(m, m.bones["knob"], "turn"),
    "an object's property": lambda m: custom(m, m.rig, "lean"),
    "a driver": lambda m: put(m.driver, type="SCRIPTED", expression="0.5"),
    "a hand with a thing in it": lambda m: key(m.bones["hand.L"], "location", f1=(-0.5, 0, 0)),
    "a held thing": lambda m: put(m.cup, location=m.cup.location + Vector((-0.6, 0, 0))),
    "a prop's size": lambda m: put(m.vase, scale=(0, 0, 0)),
    "a prop's tag": lambda m: put(m.vase.attention_perceivable, use_point=True, point=(0, 0, 1)),
    "a prop's parent": lambda m: put(m.vase, parent=m.twin),
    "a lamp's tag": lambda m: put(m.lamp.attention_perceivable, is_tagged=True, importance=10),
    "inherited rotation": lambda m: put(m.rig.data.bones["spine"], use_inherit_rotation=False),
    "the rest pose": lambda m: add_bones(m.rig, ("hips", "", (0.5, 0, 0.5), (0.5, 0, 0.6))),
    "the parts that turn": lambda m: put(m.stored, parts="HEAD"),
    "what is perceived": lambda m: put(m.stored, perceives=bpy.data.collections.new("Nothing")),
    "a cue on a bone": lambda m: put(m.cue, target=m.twin, bone="foot.L"),
    "a strip": push_down,
    "a setting that drives": settings_that_drive,
    "a solver": solver_from_the_hand,
    "through an empty": through_an_empty,
    "an action constraint": action_constraint,
    "the layer": layer_removed,
}


@contextmanager
def frames_sampled():
    """Those that any other scene goes to."""
    found = set()

    def note(other, *_):
        if other != scene():
            found.add(other.frame_current)

    bpy.app.handlers.frame_change_post.append(note)
    try:
        yield found
    finally:
        bpy.app.handlers.frame_change_post.remove(note)


def both(made):
    return [poses(each, VISITS) for each in (made.rig, made.twin)]


@pytest.mark.parametrize("name", SKIPS_SAMPLING | OTHERS)
def test_the_cached_result_equals_the_cold_one(made, name):
    put(made.cue, end=56)  # The next note would build on what this one has worked out.
    settle()
    (SKIPS_SAMPLING | OTHERS)[name](made)
    cached = both(made)
    api.refresh()
    assert max(map(gap, cached, both(made))) < 0.001


@pytest.mark.parametrize("name", SKIPS_SAMPLING)
def test_an_edit_that_leaves_the_body_alone_reads_no_other_scene(made, name):
    with frames_sampled() as sampled:
        SKIPS_SAMPLING[name](made)
        bpy.context.view_layer.update()
    assert not sampled


def test_an_edit_to_the_body_does_read_them(made):
    with frames_sampled() as sampled:
        OTHERS["a key's value"](made)
        bpy.context.view_layer.update()
    assert 10 in sampled


def shown(made):
    graph = bpy.context.view_layer.depsgraph
    return np.array([each.matrix for each in made.rig.evaluated_get(graph).pose.bones])


@pytest.mark.parametrize("is_hidden", [False, True])
@pytest.mark.parametrize(
    "name", ["a cue by script", "a cue removed", "a motion setting", "a still prop"]
)
def test_an_update_shows_an_edit_with_no_change_of_frame(made, name, is_hidden):
    made.rig.hide_set(is_hidden)
    settle()
    before = shown(made)
    SKIPS_SAMPLING[name](made)
    bpy.context.view_layer.update()
    after = shown(made)
    cold(made.rig, [50])
    assert shown(made) == pytest.approx(after, abs=1e-5)
    assert np.abs(after - before).max() > 0.01


def test_a_pose_that_is_not_keyed_leaves_no_trace_in_the_gaze(made):
    made.bones["hips"].rotation_euler.y = -0.4
    put(made.cue, start=49)
    bpy.context.view_layer.update()
    assert made.bones["hips"].rotation_euler.y == pytest.approx(-0.4)
    cached = poses(made.rig, [20, 50])
    assert gap(cached, cold(made.rig, [20, 50])) < 0.001


def test_an_object_that_is_deleted_between_two_edits_is_forgotten(made):
    made.lamp.location.x += 1
    bpy.data.objects.remove(made.twin)
    bpy.data.objects.remove(made.cup)
    assert gap(poses(made.rig, VISITS), cold(made.rig, VISITS)) < 0.001


def test_a_new_character_gets_the_lowest_seed_that_is_free():
    def added():
        api.add_character(rig := add_mannequin("Extra"))
        return rig

    first, second, third = added(), added(), added()
    assert [each.attention.seed for each in (first, second, third)] == [1, 2, 3]
    first.attention.seed = 4
    assert [added().attention.seed for _ in range(2)] == [1, 5]
    api.remove_character(second)
    bpy.data.objects.remove(third)
    assert [added().attention.seed for _ in range(3)] == [2, 3, 6]


def test_a_crowd_that_shares_an_action_gets_what_one_with_its_own_does(monkeypatch):
    """Also when it is split into the smallest groups. One member has an unkeyed lean."""
    scene().frame_end = 72
    first = control_rigs.human()
    key(first.pose.bones["hips"], "rotation_quaternion", f1=(1, 0, 0, 0), f60=(1, 0, 0.2, 0))
    crowd = [first, first.copy(), first.copy()]
    for x, each in enumerate(crowd[1:], 1):
        each.location.x, each.rotation_euler.z = x, x / 3
        scene().collection.objects.link(each)
    crowd[1].pose.bones["spine"].rotation_quaternion = (1, 0, 0.3, 0)
    api.add_characters(crowd)
    api.add_perceivable(ball(around(30)), ball(around(-40)), *crowd)
    shared = [poses(each, VISITS) for each in crowd]
    for each in crowd[1:]:
        each.animation_data.action = each.animation_data.action.copy()
    monkeypatch.setattr(simulation, "MOST_PAIRS", 1)
    monkeypatch.setattr(animate, "POSES_IN_A_STEP", 1)
    assert np.array_equal(shared, [cold(each, VISITS) for each in crowd])


def test_a_point_that_rides_along_follows_a_parked_vehicle_that_is_moved():
    scene().frame_end = 72
    rig, car = control_rigs.human(), empty((0, 0, 0))
    api.add_character(rig, rides=car)
    api.add_cue(rig, around(30), 40, 60, rides_along=True)
    for _ in range(3):
        before = poses(rig, VISITS)
        car.location.x -= 0.5
        assert gap(after := poses(rig, VISITS), before) > 3
    assert gap(after, cold(rig, VISITS)) < 0.001


def test_an_unannounced_edit_between_any_two_slices_is_taken_in(monkeypatch):
    """As in a window, where a timer does the work."""
    monkeypatch.setattr(scheduler, "SLICE", 0)
    monkeypatch.setattr(scheduler, "FIRST_SLICE", 0)
    monkeypatch.setattr(scheduler, "update", lambda _: None)
    viewer(end=6)
    rig = viewer(name="Other", end=6)
    for slices in count(1):
        api.add_cue(rig, around(40), 2, 5)
        scheduler.forget()
        if not all(scheduler._advance(scene()) for _ in range(slices)):
            break
        rig.attention.cues.remove(0)
        while scheduler._advance(scene()):
            pass
        assert scheduler.progress() is None
        assert "cue" not in {look.reason for look in api.looks(rig)}, slices
    assert slices > 10


@pytest.mark.parametrize("way", [1, -1])
def test_scrubbing_that_skips_frames_is_worked_out_in_a_few_runs(way, monkeypatch):
    rig, visits, runs, show = viewer(end=600), range(1, 600, 5)[::way], count(), scheduler.show
    monkeypatch.setattr(scheduler, "show", lambda *a, **k: (next(runs), show(*a, **k)))
    scrubbed = poses(rig, visits)
    assert next(runs) < 15
    assert gap(scrubbed, cold(rig, visits)) < 0.001
