"""Control rigs, judged on their deforming bones with nothing named by hand."""

import json
from math import degrees, radians

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

import control_rigs
import skeletons
from measure import (
    Sight,
    around,
    ball,
    curves_in,
    gap,
    inventory,
    key,
    matrix,
    misses,
    over,
    poses,
    reopen,
    scene,
    switched_off,
    viewer,
)
from support import shared
from visual_attention import api
from visual_attention.demos.mannequin import add_mannequin

# What an animator keys for the neck and the head.
CONTROLS = {
    "arp_human.blend": {"c_neck.x", "c_head.x"},
    "arp_dog.blend": {"c_neck.x", "c_head.x"},
    "blenrig_biped.blend": {"neck_1_fk", "neck_2_fk", "neck_3_fk", "head_fk"},
    "m2m_fox.blend": {"DRV_Spine_3.001", "DRV_Spine_4.001", "DRV_Head.001"},
    "m2m_bird.blend": {"Driver_spine_2", "Driver_spine_3", "Driver_head"},
    "yofrankie_sheep.blend": {"head"},
}
ON_CUES = (16, 36)


def open_rig(file):
    rigs = json.loads(shared("control-rigs/rigs.json").read_text())
    truth = next(rig for rig in rigs if rig["file"] == file)
    bpy.ops.wm.open_mainfile(filepath=str(shared(f"control-rigs/{file}")), use_scripts=False)
    return scene().objects[truth["armature"]], truth


def cue_both_ways(armature, places):
    scene().frame_start, scene().frame_end = 1, 36
    api.add_character(armature, seed=1)
    api.add_cue(armature, places[0], 1, 16)
    api.add_cue(armature, places[1], 27, 36, turn_time=0.4)


def aim_problems():
    """Most of these rigs have eyes and no lids, which the panel also says."""
    return [each for each in api.problems() if "cannot blink" not in each.message]


def keyed_bones(armature):
    return {row[0].split('"')[1] for row in curves_in(armature.animation_data.action)}


def turn_between(a, b):
    angle = degrees(a.to_quaternion().rotation_difference(b.to_quaternion()).angle)
    return min(angle, 360 - angle)


@pytest.mark.parametrize("file", CONTROLS)
def test_a_production_rig_looks_both_ways_by_its_controls(file):
    armature, truth = open_rig(file)
    head, necks = truth["head_bone"], truth["neck_bones"]
    face = Sight(armature, head, Vector(truth["face_forward_in_head"]), Vector())
    eyes = [Sight(armature, n, Vector(v), Vector()) for n, v in truth["eye_forward_in_eye"].items()]
    ahead = face.direction().xy.to_3d().normalized() * 20 * truth["height_rest_m"]
    places = [face.start() + Matrix.Rotation(radians(yaw), 3, "Z") @ ahead for yaw in (35, -35)]
    rest = {name: matrix(armature, name) for name in (truth["trunk_bone"], *necks)}
    cue_both_ways(armature, places)
    for frame, place in zip(ON_CUES, places, strict=True):
        scene().frame_set(frame)
        assert max(each.miss(place) for each in (face, *eyes)) < truth["face_tolerance_deg"]
        turns = [turn_between(was, matrix(armature, name)) for name, was in rest.items()]
        assert not necks or 8 < turns[-1] - turns[0] < 25
        if necks and "human" not in file and "biped" not in file:
            assert degrees(rest[necks[-1]].col[1].angle(matrix(armature, necks[-1]).col[1])) > 8
    assert aim_problems() == []

    watched = [head, *necks, *(eye.bone for eye in eyes)]
    live = poses(armature, range(4, 37, 8), watched)
    armature.animation_data.action = None
    api.bake(armature)
    assert gap(poses(armature, range(4, 37, 8), watched), live) < 0.05
    keyed = keyed_bones(armature)
    assert keyed >= CONTROLS[file]
    assert "sheep" in file or not any(armature.data.bones[name].use_deform for name in keyed)


def test_the_neck_control_can_be_chosen_by_hand_though_it_is_no_parent_of_the_head():
    armature, _ = open_rig("arp_human.blend")
    rest = matrix(armature, "neck.x")
    cue_both_ways(armature, [around(35), around(-35)])
    for neck, least, most in (("", 0, 4), ("c_neck.x", 10, 25)):
        api.configure(armature, neck_bone=neck, chest_amount=0)
        scene().frame_set(16)
        assert least <= turn_between(rest, matrix(armature, "neck.x")) < most
    with pytest.raises(api.AttentionError, match="not below the head"):
        api.configure(armature, neck_bone="c_hand_fk.l")


def test_choosing_the_deforming_head_leads_to_its_control():
    armature = control_rigs.nameless_controls()
    api.add_character(armature, head_bone="head")
    assert armature.attention.head_bone == "k4"


@pytest.mark.parametrize(
    ("build", "controls"),
    [
        (control_rigs.neck_on_ik, {"c_skull"}),
        (control_rigs.neck_on_a_spline, {"c_skull"}),
        (control_rigs.head_on_a_target, {"aim", "neck", "neck2"}),
        (control_rigs.head_on_ik_to_its_nose, {"aim"}),
        (control_rigs.hidden_fk_with_a_hinge, {"FK-neck", "FK-neck2", "FK-head"}),
        (control_rigs.nameless_controls, {"k0", "k1", "k2", "k3", "k4"}),
    ],
)
def test_a_head_of_any_make_is_aimed_by_its_control(build, controls):
    armature, places = build(), [around(35, height=1), around(-35, height=2.2)]
    neck, before = matrix(armature, "neck2"), inventory()
    cue_both_ways(armature, places)
    for _ in ("live", "baked"):
        for frame, place in zip(ON_CUES, places, strict=True):
            scene().frame_set(frame)
            assert Sight.of(armature, eyes=(0, -0.08, 1.67)).miss(place) < 2
            assert Sight.of(armature, "eye.L").miss(place) < 2
            assert turn_between(neck, matrix(armature, "neck2")) > 5
        assert aim_problems() == []
        live = poses(armature)
        api.bake(armature)
        assert gap(poses(armature), live) < 0.05
    assert keyed_bones(armature) - {"spine", "chest", "eye.L", "eye.R"} == controls
    api.remove_character(armature)
    assert inventory() == before


def eye_matrices(armature):
    graph = bpy.context.evaluated_depsgraph_get()
    balls = [each for each in armature.children if each.type == "MESH"]
    bones = [name for name in armature.pose.bones.keys() if name.startswith("eye")]  # noqa: SIM118
    return [each.evaluated_get(graph).matrix_world.copy() for each in balls] or [
        matrix(armature, name) @ Matrix.Rotation(radians(180), 4, "Z") for name in bones
    ]


def eye_misses(armature, place):
    """Each looks along its -Y."""
    return [degrees((-e.col[1].xyz).angle(place - e.translation)) for e in eye_matrices(armature)]


EYES = [
    control_rigs.eyes_on_one_bone,
    control_rigs.eyes_on_an_empty,
    control_rigs.eyes_on_an_empty_on_the_head,
    control_rigs.eyes_on_a_slider,
    control_rigs.eyes_on_drivers,
    control_rigs.one_eye_that_copies_the_other,
    control_rigs.eyes_that_copy_a_control,
    control_rigs.eyeballs,
    control_rigs.nameless_eyeballs,
    control_rigs.eyeballs_on_an_empty,
    control_rigs.one_eye,
]


@pytest.mark.parametrize("mode", ["ACTION", "NLA"])
@pytest.mark.parametrize("build", EYES)
def test_eyes_of_any_make_turn_in_their_sockets(build, mode, tmp_path):
    armature, place = build(), around(25, height=2.2)
    scene().frame_end = 24
    key(armature.pose.bones["chest"], "rotation_quaternion", f1=(1, 0, 0, 0), f24=(1, 0, 0.1, 0))
    before = inventory()
    api.add_character(armature, darts=0)
    api.add_cue(armature, place, 1, 24, head_share=0.3)

    def eyes():
        armature = scene().objects["Rig"]
        head = matrix(armature, "head").inverted()
        sockets = [(head @ each).translation.length for each in eye_matrices(armature)]
        assert sockets == pytest.approx([0.11] * len(sockets), abs=0.005)
        assert max(eye_misses(armature, place)) < 1
        return [each.to_3x3() for each in eye_matrices(armature)]

    live = over([1, 12, 24], eyes)
    assert aim_problems() == []
    for step in (lambda rig: None, lambda rig: api.bake(rig, mode=mode), api.bake):
        step(scene().objects["Rig"])
        reopen(tmp_path)
        assert not api.bake_is_out_of_date(scene().objects["Rig"])
        with switched_off():
            assert gap(over([1, 12, 24], eyes), live) < 0.1
    api.remove_bake(scene().objects["Rig"])
    assert gap(over([1, 12, 24], eyes), live) < 0.01
    api.remove_character(scene().objects["Rig"])
    assert inventory() == before
    assert not any("Gaze Layer" in obj.constraints for obj in scene().objects)


def test_eyes_that_are_held_on_a_thing_in_the_scene_are_flagged_and_it_is_left_alone():
    armature = control_rigs.eyes_on_an_empty()
    api.add_perceivable(target := scene().objects["Look"])
    cue_both_ways(armature, [around(35), around(-35)])
    assert "keeps the eyes" in aim_problems()[0].message
    assert not target.constraints


def test_of_two_whose_eyes_track_one_empty_the_first_has_it_and_the_other_is_flagged():
    first = control_rigs.eyes_on_an_empty()
    scene().collection.objects.link(second := first.copy())
    cue_both_ways(first, [around(35), around(-35)])
    cue_both_ways(second, [around(-35), around(35)])
    assert misses(Sight.of(first, "eye.L"), around(35), [16])[0] < 2
    assert [each.subject for each in api.problems() if "keeps the eyes" in each.message] == [
        second.name
    ]


def test_a_constraint_that_holds_a_lid_open_is_flagged():
    armature = viewer(end=10)
    control_rigs.constrain(armature, "lid.L", "COPY_ROTATION", "head")
    assert "from shutting" in api.problems()[0].message


def test_an_eyeball_whose_origin_is_elsewhere_is_flagged():
    armature = control_rigs.eyeballs()
    for eyeball in armature.children:
        eyeball.data.transform(Matrix.Translation(eyeball.location))
        eyeball.location = (0, 0, 0)
    bpy.context.view_layer.update()
    api.add_character(armature)
    assert "Origin to Geometry" in aim_problems()[0].message


def test_the_eyes_target_can_be_chosen_in_place_of_the_eyes():
    armature = control_rigs.eyes_on_one_bone()
    scene().frame_end = 10
    api.add_character(armature, left_eye_bone="look", right_eye_bone="look", parts="EYES")
    api.add_cue(armature, around(25), 1, 10)
    scene().frame_set(10)
    assert max(eye_misses(armature, around(25))) < 2


def retargeted(kind):
    """A mannequin whose spine, neck and head copy a capture that nods."""
    armature, capture = viewer(end=40), add_mannequin("Capture")
    bpy.data.objects.remove(capture.children[0])
    capture.pose.bones["chest"].rotation_mode = "XYZ"
    key(capture.pose.bones["chest"], "rotation_euler", f1=(0, 0, 0), f40=(0.1, 0, 0))
    for name in ("spine", "chest", "neck", "head"):
        control_rigs.constrain(armature, name, kind, capture).subtarget = name
    return armature


def eye_in_head(armature):
    return degrees(Sight.of(armature, "eye.R").direction().angle(Sight.of(armature).direction()))


@pytest.mark.parametrize("kind", ["COPY_ROTATION", "COPY_TRANSFORMS"])
def test_the_gaze_goes_on_top_of_a_live_retarget(kind):
    armature = retargeted(kind)
    api.add_cue(armature, around(70), 15, 40)
    assert misses(Sight.of(armature), around(70), range(30, 41)).max() < 3
    assert over(range(1, 41), lambda: eye_in_head(armature)).max() < 35.5
    assert aim_problems() == []
    before = inventory()
    with pytest.raises(api.AttentionError, match="would hide its keys"):
        api.bake(armature)
    assert inventory() == before


def hold(armature, *bones):
    for name in bones:
        limit = armature.pose.bones[name].constraints.new("LIMIT_ROTATION")
        limit.use_limit_x = limit.use_limit_y = limit.use_limit_z = True
        limit.owner_space = "LOCAL"


@pytest.mark.parametrize(("held", "distance"), [(("chest", "neck", "head"), 3), ((), 0.4)])
def test_the_eyes_keep_their_limit_when_the_head_cannot_turn(held, distance):
    armature = viewer(end=30)
    hold(armature, *held)
    api.add_cue(armature, around(70, distance), 10, 30, head_share=None if held else 0)
    assert 30 < over(range(1, 31), lambda: eye_in_head(armature)).max() < 35.5


def test_the_neck_keeps_its_limit_when_the_chest_cannot_turn():
    armature = viewer(end=30)
    hold(armature, "spine", "chest")
    api.add_cue(armature, around(120), 1, 30)
    assert 70 < misses(Sight.of(armature), around(0, 1000)).max() < 76


@pytest.mark.parametrize("how", ["parent", "constraint", "picked up"])
def test_a_cue_is_met_on_a_phone_in_the_characters_own_hand(how):
    armature = control_rigs.human()
    phone = ball((0.35, -0.3, 1.45), "Phone", 0.03)
    if how == "parent":
        control_rigs.attach(phone, armature, "hand.L")
    else:
        held = phone.constraints.new("CHILD_OF")
        held.target, held.subtarget = armature, "hand.L"
        if how == "picked up":
            key(held, "influence", f1=0, f2=1)
    scene().frame_end = 70
    api.add_character(armature, darts=0)
    api.add_cue(armature, around(80), 1, 20)
    api.add_cue(armature, phone, 40, 70)
    assert misses(Sight.of(armature, "eye.L"), phone, range(40, 71)).max() < 1
    assert misses(Sight.of(armature, eyes=(0, -0.08, 1.67)), phone, [70])[0] < 15


def test_a_cue_is_met_on_a_phone_in_a_control_rigs_hand():
    armature = skeletons.rigify(False)
    armature.pose.bones["upper_arm_parent.L"]["IK_FK"] = 1.0
    phone = control_rigs.attach(ball((0.7, -0.7, 1.6), "Phone", 0.03), armature, "DEF-hand.L")
    scene().frame_end = 10
    api.add_character(armature)
    api.add_cue(armature, phone, 1, 10)
    assert misses(Sight.of(armature, "DEF-spine.006", (0, -0.1, 1.87)), phone).max() < 3


def test_a_head_that_moves_no_mesh_is_flagged():
    armature = add_mannequin("Hero")
    control_rigs.add_bones(armature, ("antenna", "chest", (0, 0, 1.6), (0, 0, 1.7)), deform=True)
    api.add_character(armature, head_bone="antenna")
    assert "moves no mesh" in aim_problems()[0].message


def test_an_override_of_a_control_rig_is_measured_and_left_clean(tmp_path):
    bpy.data.libraries.write(path := str(tmp_path / "rig.blend"), {control_rigs.neck_on_ik()})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(path, link=True) as (_, linked):
        linked.objects = ["Rig"]
    scene().collection.objects.link(linked.objects[0])
    armature = api.make_override(linked.objects[0])
    cue_both_ways(armature, [around(35), around(-35)])
    assert [len(each) for each in (bpy.data.objects, bpy.data.armatures)] == [2, 1]
    reopen(tmp_path)
    assert misses(Sight.of(scene().objects["Rig"], "eye.L"), around(35), [16])[0] < 2


@pytest.mark.parametrize("rigify", [False, True])
def test_a_wide_look_is_shared_along_the_spine_and_leaves_the_rest(rigify):
    armature = skeletons.rigify(False) if rigify else skeletons.human()
    names = ["hips", "foot.L", "spine", "chest"]
    if rigify:
        names = ["DEF-spine", "DEF-foot.L", "DEF-hand.L", "DEF-spine.002", "DEF-spine.003"]
    rest = [matrix(armature, name) for name in names]
    scene().frame_end = 10
    api.add_character(armature)
    api.add_cue(armature, around(100), 1, 10)
    scene().frame_set(10)
    now = [matrix(armature, name) for name in names]
    assert np.array(now[:-2]) == pytest.approx(np.array(rest[:-2]), abs=0.02)
    lower, upper = map(turn_between, rest[-2:], now[-2:])
    assert 3 < lower < 0.8 * upper


def test_renaming_the_spine_changes_no_pose():
    armature = viewer(end=10)
    api.add_cue(armature, around(100), 1, 10)
    before = poses(armature)
    for name in ("spine", "chest"):
        armature.data.bones[name].name = name.upper()
    api.configure(armature, chest_bone="CHEST")
    assert gap(poses(armature), before) < 0.01
