import random
from dataclasses import replace
from math import degrees, tau

import bpy
import pytest
from mathutils import Euler, Matrix, Vector

import skeletons
from support import RIG_FILES, import_rig
from visual_attention.errors import AttentionError
from visual_attention.scene.rig import detect, skin
from visual_attention.scene.rig.links import LAYER_NAME
from visual_attention.scene.rig.resolve import facing, resolve

pytestmark = pytest.mark.two_versions


def found(armature, head=""):
    return detect.find(armature, skin.bodies(bpy.data.objects)[armature], head)


def body_of(armature):
    return resolve(armature, found(armature))


def face_error(armature, body, true_forward):
    forward = armature.data.bones[body.head].matrix_local.to_3x3() @ Vector(body.forward)
    return degrees(forward.angle(Vector(true_forward)))


def rename(armature, new_name):
    names = {name: new_name(name) for name in armature.data.bones.keys()}  # noqa: SIM118
    for old, new in names.items():
        armature.data.bones[old].name = new
    return names


def disguise(armature, rng, style):
    """Rename, re-roll, rotate and rescale. Returns the new names and the rotation."""
    numbers = iter(rng.sample(range(10**6), len(armature.data.bones)))
    styles = (lambda _: f"Bone.{next(numbers):03}", lambda n: f"HERO_{n}_JNT".upper(), str.lower)
    names = rename(armature, styles[style])
    turn = Euler([rng.uniform(0, tau) for _ in range(3)]).to_matrix()
    change = turn.to_4x4() @ Matrix.Scale(
        rng.choice((1, 100)) / max(b.head_local.length for b in armature.data.bones), 4
    )
    meshes = skin.bodies(bpy.data.objects)[armature]
    armature.data.pose_position = "REST"
    bpy.context.view_layer.update()
    places = [armature.matrix_world.inverted() @ mesh.matrix_world for mesh in meshes]
    armature.data.transform(change)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in armature.data.edit_bones:
        bone.roll = rng.uniform(0, tau)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.update()
    for mesh, place in zip(meshes, places, strict=True):
        mesh.matrix_world = armature.matrix_world @ change @ place
    bpy.context.view_layer.update()
    return names, turn


@pytest.mark.parametrize("file", RIG_FILES)
def test_a_real_rig_is_understood_in_any_disguise(file):
    armature, truth = import_rig(file)
    height = body_of(armature).height * armature.matrix_world.median_scale
    assert height == pytest.approx(truth["height_rest_m"], rel=0.25)
    head = armature.data.bones[truth["head_bone"]]
    forward = head.matrix_local.to_3x3() @ Vector(truth["face_forward_in_head"])
    names = {bone.name: bone.name for bone in armature.data.bones}
    check(armature, truth, names, forward)
    rng = random.Random(file)
    for style in (2, 1, 0, 0, 0, 0):
        renamed, turn = disguise(armature, rng, style)
        names = {first: renamed[last] for first, last in names.items()}
        forward = turn @ forward
        check(armature, truth, names, forward)


def check(armature, truth, names, forward):
    file = truth["file"]
    body = body_of(armature)
    assert body.head == names[truth["head_bone"]]
    assert body.necks == tuple(names[neck] for neck in truth["neck_bones"])
    assert body.trunk == names[truth["trunk_bone"]]
    assert body.chest == ("" if file == "fox.glb" else body.trunk)
    assert face_error(armature, body, forward) < truth["face_tolerance_deg"]
    eyes = [names[truth[key]] for key in ("left_eye_bone", "right_eye_bone") if truth[key]]
    assert [eye.ball for eye in body.eyes] == eyes
    assert len(body.arms) == (2 if "rocketbox" in file else 0)
    assert body.is_simple_chain
    blinks = [key for entry in truth["blink_shape_keys"] or () for key in entry["keys"]]
    morphs = found(armature).morphs
    assert [morph.key for morph in morphs if morph.motion == "BLINK"] == blinks
    looks = {morph.motion: morph.key[-2:] for morph in morphs if morph.motion != "BLINK"}
    godette = {"UP": "10", "DOWN": "11", "LEFT": "12", "RIGHT": "13"}
    assert looks == (godette if "godette" in file else {})


@pytest.mark.parametrize(
    "names",
    [
        "mixamorig:Neck mixamorig:Head mixamorig:LeftEye mixamorig:RightEye",
        "neck_01 head FACIAL_L_Eye FACIAL_R_Eye",
        "CC_Base_NeckTwist01 CC_Base_Head CC_Base_L_Eye CC_Base_R_Eye",
        "neckLower head lEye rEye",
        "J_Bip_C_Neck J_Bip_C_Head J_Adj_L_FaceEye J_Adj_R_FaceEye",
        "首 頭 左目 右目",
        "neck.x head.x c_eye.l c_eye.r",
        "DEF-spine.004 DEF-spine.006 DEF-eye.L DEF-eye.R",
    ],
)
def test_each_family_is_known_by_its_names(names):
    armature = skeletons.human()
    new = dict(zip(("neck", "head", "eye.L", "eye.R"), names.split(), strict=True))
    rename(armature, lambda name: new.get(name, name))
    choices = found(armature)
    bones = choices.neck_bone, choices.head_bone, choices.left_eye_bone, choices.right_eye_bone
    assert list(bones) == names.split()
    assert not choices.doubt


def test_a_long_neck_is_told_from_a_long_tail_without_names():
    armature = skeletons.giraffe()
    names, turn = disguise(armature, random.Random(1), 0)
    body = body_of(armature)
    assert (*body.necks, body.head) == tuple(
        names[n] for n in [*(f"neck{i}" for i in range(4)), "head"]
    )
    assert body.chest == ""
    assert face_error(armature, body, turn @ Vector((0, -1, 0))) < 5


@pytest.mark.parametrize(("face", "upgraded"), [(False, False), (True, False), (True, True)])
def test_a_rigify_rig_is_moved_by_its_controls(face, upgraded):
    armature = skeletons.rigify(face, upgraded)
    body = body_of(armature)
    assert (body.spine, body.necks, body.head_control) == (("chest",), ("neck",), "head")
    assert (body.trunk, body.head, body.arms) == ("DEF-spine.003", "DEF-spine.006", ())
    assert face_error(armature, body, (0, -1, 0)) < 0.1
    sides = "LR" if face else ""
    assert [(e.ball, e.control) for e in body.eyes] == [(f"MCH-eye.{s}", f"eye.{s}") for s in sides]
    assert [lid.bone for lid in body.lids] == [f"lid.T.{side}.002" for side in sides]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("Eye_Blink Eye_Blink_L Eye_Blink_R", "Eye_Blink_L Eye_Blink_R"),
        ("Fcl_EYE_Close Fcl_MTH_Close Fcl_EYE_Joy", "Fcl_EYE_Close"),
        ("笑い まばたき ウィンク", "まばたき"),
        ("smile blink.R blink.L", "blink.L blink.R"),
        ("smile frown", ""),
    ],
)
def test_one_set_of_blink_keys_is_found_on_each_mesh(keys, expected):
    armature = skeletons.human()
    for _ in range(2):
        bpy.ops.mesh.primitive_cube_add(size=0.2, location=(0, 0, 1.7))
        bpy.context.object.parent = armature
        for key in ["Basis", *keys.split()]:
            bpy.context.object.shape_key_add(name=key)
    assert [morph.key for morph in found(armature).morphs] == expected.split() * 2


@pytest.mark.parametrize(
    "joints", [[(0, 0, 0)], [(0, 0, 0)] * 3, [(0, 0, 0), (0, 1, 0), (0, 2, 0)]]
)
def test_a_rig_that_is_no_body_gets_a_size_and_a_doubt(joints):
    armature = skeletons.build(skeletons.chain("", **{f"b{i}": j for i, j in enumerate(joints)}))
    assert "which way the face points" in found(armature).doubt
    body = body_of(armature)
    assert body.height > 0
    assert body.volume > 0


def test_an_armature_without_bones_is_refused():
    with pytest.raises(AttentionError, match="no bones"):
        found(skeletons.build([]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"head_bone": "gone"}, '"gone"'),
        ({"left_eye_bone": "gone"}, "left eye"),
        ({"left_eye_bone": "neck"}, "cannot be an eye"),
        ({"neck_bone": "arm.L"}, "not below the head"),
        ({"chest_bone": "head"}, "not below the neck"),
        ({"face_forward": (0, 0, 0)}, "zero"),
    ],
)
def test_a_wrong_choice_is_named(change, message):
    armature = skeletons.human()
    with pytest.raises(AttentionError, match=message):
        resolve(armature, replace(found(armature), **change))


def test_only_the_users_constraints_and_drivers_make_a_rig_not_plain():
    armature = skeletons.human()
    neck = armature.pose.bones["neck"]
    layer = neck.constraints.new("ACTION")
    layer.name = LAYER_NAME
    layer.driver_add("eval_time")
    assert body_of(armature).is_simple_chain
    neck.driver_add("location", 0)
    assert not body_of(armature).is_simple_chain
    neck.driver_remove("location", 0)
    armature.pose.bones["eye.L"].constraints.new("LIMIT_ROTATION")
    assert not body_of(armature).is_simple_chain


@pytest.mark.parametrize("eyes", [True, False])
def test_the_face_can_be_pointed_at_a_point_in_the_pose_shown(eyes):
    armature = skeletons.human(eyes)
    armature.scale = (-2, 2, 2)
    armature.pose.bones["neck"].rotation_quaternion = Euler((0.2, 0.7, 0)).to_quaternion()
    bpy.context.view_layer.update()
    point = Vector((3, 2, 3.5))
    choices = facing(armature, replace(found(armature), doubt="Unsure."), point)
    body = resolve(armature, choices)
    matrix = armature.matrix_world @ armature.pose.bones["head"].matrix
    sight = point - matrix @ Vector(body.eye_point)
    assert sight.angle(matrix.to_3x3() @ Vector(body.forward)) < 0.002
    assert not choices.doubt


def test_the_pose_and_the_place_of_a_rig_change_nothing():
    armature, _ = import_rig("robot_expressive.glb")
    before = found(armature)
    armature.matrix_world = Matrix.LocRotScale((5, 1, 2), Euler((2, 1, 0)), (-0.01, 0.01, 0.01))
    bpy.context.scene.frame_set(30)
    assert found(armature) == before


def test_a_neck_with_a_connected_arm_is_not_turned():
    rows = skeletons.chain(
        "", hips=(0, 0, 1), chest=(0, 0, 1.3), neck=(0, 0, 1.5), head=(0, 0, 1.6)
    )
    arms = skeletons.both_sides("neck", arm=(0.1, 0, 1.45), hand=(0.7, 0, 1.45))
    armature = skeletons.build(rows + arms)
    assert set(body_of(armature).arms) == {("arm.L", "neck"), ("arm.R", "neck")}
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones["arm.L"].use_connect = True
    bpy.ops.object.mode_set(mode="OBJECT")
    body = body_of(armature)
    assert (body.necks, body.arms) == ((), ())
