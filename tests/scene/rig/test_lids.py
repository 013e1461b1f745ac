"""Whatever has lids blinks, until they meet and no further."""

from math import radians

import bpy
import numpy as np
import pytest
from mathutils import Vector

import skeletons
from blinking import BLINK, OPEN, SHUT, blinking, keyed_bones, messages
from faces import EYES, LOWER, UPPER, Face, add_bones, drive, on_eye
from measure import around, key, matrix, scene
from support import import_rig, shared
from visual_attention import api

SLID = 'pose.bones["Slider"].location[0]'


def open_rig(file, name):
    bpy.ops.wm.open_mainfile(filepath=str(shared(f"control-rigs/{file}")), use_scripts=False)
    return bpy.data.objects[name]


@pytest.mark.parametrize(
    ("upper", "lower"),
    [("orbicularis03", "orbicularis04"), ("eyelid", ""), ("Bone7", "Bone8"), ("Bone7", "")],
)
def test_a_lid_bone_turns_until_its_skin_meets_the_lower_lid(upper, lower):
    face = Face(upper, lower)
    blinking(face.rig)
    assert face.rig.attention.left_lid_bone == f"{upper}.L"
    assert face.opening("L", OPEN) == pytest.approx(1, abs=0.05)
    assert [face.opening(side, BLINK) for side in "LR"] == [SHUT, SHUT]
    assert not api.problems()


@pytest.mark.parametrize("part", ["upper", "lower"])
@pytest.mark.parametrize("share", [0.5, 1])
def test_a_lid_that_is_keyed_shut_blinks_through_what_is_left(part, share):
    face = Face("upper_lid", "lower_lid")
    bone = face.rig.pose.bones[f"{part}_lid.L"]
    bone.rotation_mode = "XYZ"
    axis = bone.bone.matrix_local.to_3x3().transposed() @ Vector((1, 0, 0))
    angle = radians(UPPER - LOWER) * share * (1 if part == "upper" else -1)
    key(bone, "rotation_euler", f1=axis * angle, f30=axis * angle)
    blinking(face.rig)
    assert face.opening("L", OPEN) == pytest.approx(1 - share, abs=0.05)
    assert [face.opening(side, BLINK) for side in "LR"] == [SHUT, SHUT]


def test_lid_bones_allow_for_a_shape_key_that_narrows_the_eye():
    face = Face("upper_lid")
    face.add_key("Smile", "L", upper=0.2, lower=0.4).value = 1
    blinking(face.rig)
    assert face.opening("L", BLINK) == pytest.approx(0, abs=0.06)
    assert face.opening("R", BLINK) == SHUT


def test_blink_keys_allow_for_a_lid_bone_and_never_add_to_one():
    face = Face("upper_lid")
    face.add_key("Blink", "LR", upper=1)
    blinking(face.rig)
    assert not face.rig.attention.left_lid_bone
    api.configure(face.rig, left_lid_bone="upper_lid.L", right_lid_bone="upper_lid.R")
    assert face.opening("L", BLINK) == SHUT
    api.configure(face.rig, left_lid_bone="", right_lid_bone="")
    bone = face.rig.pose.bones["upper_lid.L"]
    bone.rotation_mode = "AXIS_ANGLE"
    axis = bone.bone.matrix_local.to_3x3().transposed() @ Vector((1, 0, 0))
    bone.rotation_axis_angle = (radians(UPPER - LOWER), *axis)
    assert face.opening("L", BLINK) == SHUT


def test_a_lid_that_is_chosen_by_hand_later_is_measured():
    face = Face("upper_lid")
    blinking(face.rig, left_lid_bone="", right_lid_bone="")
    assert "cannot blink" in messages()
    face.rig.pose.bones["upper_lid.L"].name = "Flap"
    face.rig.attention.left_lid_bone = "Flap"
    assert face.opening("L", BLINK) == SHUT
    assert not api.problems()


def test_a_bone_that_moves_no_lid_is_left_alone_and_the_panel_says_so():
    face = Face()
    add_bones(face.rig, [(f"eyelid.{s}", "head", EYES[s], on_eye(s, UPPER)) for s in EYES])
    blinking(face.rig)
    assert not face.rig.attention.left_lid_bone
    assert "cannot blink" in messages()


def test_a_rig_with_no_face_is_not_expected_to_blink():
    blinking(skeletons.human(eyes=False))
    assert not api.problems()


def test_a_lid_that_the_rig_moves_with_the_eye_is_not_moved_twice():
    face = Face("upper_lid", "lower_lid")
    for side in EYES:
        eye, lid = (face.rig.pose.bones[f"{name}.{side}"] for name in ("eye", "upper_lid"))
        follow = lid.constraints.new("COPY_ROTATION")
        follow.target, follow.subtarget, follow.influence = face.rig, eye.name, 0.5
        follow.target_space, follow.owner_space = "LOCAL_OWNER_ORIENT", "LOCAL"
        follow.mix_mode = "BEFORE"
    blinking(face.rig, around(0, 3, 0.7), parts="EYES")
    scene().frame_set(OPEN)
    turns = [
        (matrix(face.rig, name).to_quaternion().rotation_difference(rest.to_quaternion())).angle
        for name in ("eye.L", "upper_lid.L")
        for rest in [face.rig.data.bones[name].matrix_local]
    ]
    assert turns[0] > radians(12)
    assert turns[1] == pytest.approx(turns[0] / 2, abs=radians(1))
    assert face.opening("L", BLINK) == SHUT


def test_one_slider_that_drives_both_blink_keys_is_keyed():
    face = Face()
    add_bones(face.rig, [("Slider", "head", (0.2, 0, 1.7), (0.2, 0, 1.75))])
    face.rig.data.bones["Slider"].use_deform = False
    for side in EYES:
        block = face.add_key(f"blink.{side}", side, upper=1)
        drive(block, "value", -1, "a * 10", (face.rig, SLID))
    key(face.rig.pose.bones["Slider"], "location", f1=(0.04, 0, 0))
    blinking(face.rig)
    for _ in ("live", "baked"):
        assert face.opening("L", OPEN) == pytest.approx(0.6, abs=0.05)
        assert [face.opening(side, BLINK) for side in "LR"] == [SHUT, SHUT]
        assert not api.problems()
        api.bake(face.rig)
    api.remove_bake(face.rig)
    assert face.opening("L", BLINK) == SHUT
    api.remove_character(face.rig)
    for curve in face.mesh.data.shape_keys.animation_data.drivers:
        (variable,) = curve.driver.variables
        assert (variable.type, variable.targets[0].data_path) == ("SINGLE_PROP", SLID)


def test_lid_bones_that_are_driven_by_a_controls_own_channels_blink_before_a_bake():
    face = Face("upper_lid", "lower_lid")
    add_bones(face.rig, [("Slider", "head", (0.2, 0, 1.7), (0.2, 0, 1.75))])
    for side in EYES:
        lid = face.rig.pose.bones[f"upper_lid.{side}"]
        lid.rotation_mode = "XYZ"
        drive(lid, "rotation_euler", 0, "30 * a + 500 * a * a", (face.rig, SLID))
    blinking(face.rig)
    assert face.rig.attention.left_lid_bone == "Slider"
    for _ in ("live", "baked"):
        assert [face.opening(side, BLINK) for side in "LR"] == [SHUT, SHUT]
        api.bake(face.rig)


def tip(rig, name):
    return matrix(rig, name) @ Vector((0, rig.data.bones[name].length, 0))


@pytest.mark.parametrize(
    ("source", "control", "head", "upper", "lower"),
    [
        (False, "lid.T.L.002", "DEF-spine.006", "DEF-lid.T.L.001", "DEF-lid.B.L.001"),
        (True, "lid.T.L.002", "DEF-spine.006", "DEF-lid.T.L.001", "DEF-lid.B.L.001"),
        (
            ("arp_dog.blend", "rig"),
            "c_eyelid_top.l",
            "head.x",
            "c_eyelid_top_02.l",
            "c_eyelid_bot_02.l",
        ),
        (
            ("blenrig_biped.blend", "biped_blenrig"),
            "eyelid_up_ctrl_L",
            "head_def_3",
            "eyelid_up_line_def_2_L",
            "eyelid_low_line_def_2_L",
        ),
    ],
    ids=["Rigify", "Rigify's new face", "Auto-Rig Pro", "BlenRig"],
)
def test_a_control_rig_shuts_its_lids_by_their_control(source, control, head, upper, lower):
    rig = skeletons.rigify(True, source) if isinstance(source, bool) else open_rig(*source)
    rest = rig.data.bones
    span = (rest[upper].tail_local - rest[lower].tail_local).z
    # Looking down, where the rig has moved the lids by itself.
    blinking(rig, rig.matrix_world @ (rest[upper].tail_local + Vector((0, -3, -0.9))), parts="EYES")
    assert rig.attention.left_lid_bone == control

    def opening(frame):
        scene().frame_set(frame)
        to_rest = rest[head].matrix_local @ matrix(rig, head).inverted()
        return (to_rest @ tip(rig, upper) - to_rest @ tip(rig, lower)).z / span

    live = [opening(frame) for frame in (OPEN, BLINK - 1, BLINK)]
    assert live[0] > 0.5
    assert -0.03 < live[2] < 0.08
    api.bake(rig)
    assert [opening(frame) for frame in (OPEN, BLINK - 1, BLINK)] == pytest.approx(live, abs=0.01)
    assert {control, rig.attention.right_lid_bone} <= keyed_bones(rig)
    assert not any(rig.data.bones[name].use_deform for name in keyed_bones(rig) if "lid" in name)


def test_the_sheep_blinks_by_the_bones_that_drive_its_keys():
    rig = open_rig("yofrankie_sheep.blend", "rig_sheep")
    mesh = bpy.data.objects["sheep_cute"]
    blinking(rig, rig.matrix_world @ Vector((0, -30, 0.3)))
    assert "shows only one shape key" in messages()
    mesh.show_only_shape_key = False
    assert "blink" not in messages()
    for _ in ("live", "baked"):
        scene().frame_set(BLINK)
        blocks = mesh.data.shape_keys.evaluated_get(
            bpy.context.evaluated_depsgraph_get()
        ).key_blocks
        assert min(blocks[f"eyelids_{each}"].value for each in ("up.L", "up.R", "down.L")) > 0.4
        api.bake(rig)
    assert {"eyelids_up.R", "eyelids_down.L"} <= keyed_bones(rig)


@pytest.mark.parametrize("by_bones", [False, True])
def test_rocketbox_goes_no_further_under_an_expression_that_shuts_an_eye(by_bones):
    rig, _ = import_rig("rocketbox_female_facial.fbx")
    mesh = rig.children[0]
    blocks = mesh.data.shape_keys.key_blocks
    rest = np.array([point.co[:] for point in blocks[0].data])
    shifts = [
        np.array([point.co[:] for point in blocks[name].data]) - rest
        for name in ("AK_09_EyeBlinkLeft", "AK_10_EyeBlinkRight")
    ]
    key(blocks["SR_05_Eye_Left_Blink"], "value", f1=0, f10=1)
    lids = {"left_lid_bone": "Bip01 LEyeBlinkTop", "right_lid_bone": "Bip01 REyeBlinkTop"}
    blinking(rig, around(0, 30, 1.6), **lids if by_bones else {})
    if by_bones:
        rig.attention.shape_keys.clear()

    def travel(frame):
        scene().frame_set(frame)
        points = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
        head = rig.data.bones["Bip01 Head"].matrix_local @ matrix(rig, "Bip01 Head").inverted()
        to_rest = mesh.matrix_world.inverted() @ rig.matrix_world @ head @ mesh.matrix_world
        edges = [int(np.linalg.norm(each, axis=1).argmax()) for each in shifts]
        return [
            (np.array(to_rest @ points[at].co) - rest[at]) @ each[at] / (each[at] @ each[at])
            for at, each in zip(edges, shifts, strict=True)
        ]

    for _ in ("live", "baked"):
        left, right = travel(BLINK)
        assert left == pytest.approx(right, abs=0.08)
        # These are tips of lashes, which a bone swings further than a key slides them.
        assert right == pytest.approx(1.3 if by_bones else 1, abs=0.08)
        api.bake(rig)


def test_lid_bones_that_have_no_skin_are_left_alone():
    face = Face("upper_lid", "lower_lid")
    for group in [each for each in face.mesh.vertex_groups if "lid" in each.name]:
        face.mesh.vertex_groups.remove(group)
    skin = [at for at, each in enumerate(face.vertices) if each[1] != "ball"]
    face.mesh.vertex_groups.new(name="head").add(skin, 1, "REPLACE")
    blinking(face.rig)
    assert not face.rig.attention.left_lid_bone
    assert "cannot blink" in messages()


def test_every_bone_of_an_upper_lid_turns():
    face = Face("eyelidUpper", "eyelidLower")
    add_bones(face.rig, [("eyelidUpperOuter.L", "head", EYES["L"], on_eye("L", UPPER, 30))])
    outer = face.vertices.index(("L", "upper", UPPER, 30))
    face.mesh.vertex_groups["eyelidUpper.L"].remove([outer])
    face.mesh.vertex_groups.new(name="eyelidUpperOuter.L").add([outer], 1, "REPLACE")
    blinking(face.rig, drift=0)
    assert face.opening("L", BLINK) == SHUT
    points = face.mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    assert points[outer].co.z == pytest.approx(on_eye("L", LOWER).z, abs=0.001)


def test_a_lid_with_a_control_for_each_point_is_shut_by_them_all():
    scene().frame_end = 30
    rig, yaws = skeletons.human(), (-30, 0, 30)
    for part, pitch in (("top", UPPER), ("bot", LOWER)):
        for side in EYES:
            for at, yaw in enumerate(yaws):
                place, name = on_eye(side, pitch, yaw), f"lid_{part}{at}.{side}"
                add_bones(
                    rig,
                    [
                        (each, "head", place, place + Vector((0, 0, 0.1)))
                        for each in (name, f"Knob {part}{at}.{side}")
                    ],
                )
                rig.data.bones[f"Knob {part}{at}.{side}"].use_deform = False
                rig.data.bones[name].hide_select = True
                copy = rig.pose.bones[name].constraints.new("COPY_LOCATION")
                copy.target, copy.subtarget = rig, f"Knob {part}{at}.{side}"
    blinking(rig)
    scene().frame_set(BLINK)
    for at in range(3):
        upper, lower = (matrix(rig, f"lid_{part}{at}.R").translation for part in ("top", "bot"))
        assert (upper - lower).length < 0.0005
