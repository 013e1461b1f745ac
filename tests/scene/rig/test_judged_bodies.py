"""Bodies that their rest pose or their one armature does not describe, and what a head drives."""

import random
from math import radians

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

import skeletons
from faces import Face, drive
from measure import (
    Sight,
    around,
    ball,
    bearing,
    frames,
    gap,
    inventory,
    key,
    matrix,
    misses,
    over,
    poses,
    reopen,
    scene,
    skeleton,
)
from processes import command, save
from support import import_rig
from visual_attention import api
from visual_attention.cli import files
from visual_attention.demos.mannequin import add_mannequin


def edit_bones(rig):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    return rig.data.edit_bones


def test_a_capture_whose_rest_pose_is_a_line_finds_its_face():
    rig, truth = import_rig("cmu_01_01.bvh")
    scene().frame_start, scene().frame_end = 2, 40
    names = rig.pose.bones.keys()
    posed = over(frames(), lambda: [each.matrix.copy() for each in rig.pose.bones])
    for bone in (bones := edit_bones(rig)):
        bone.use_connect = False
    offsets = {e.name: (e.head - e.parent.head).length if e.parent else 0 for e in bones}
    for bone in bones:
        bone.head = (bone.parent.head if bone.parent else Vector()) + Vector(
            (offsets[bone.name], 0, 0)
        )
        bone.tail, bone.roll = bone.head + Vector((1, 0, 0)), 0
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.animation_data.action = None
    for frame, matrices in zip(frames(), posed, strict=True):
        wanted = dict(zip(names, map(Matrix, matrices), strict=True))
        for bone in rig.pose.bones:
            parent = bone.parent and (wanted[bone.parent.name], bone.parent.bone.matrix_local)
            more = dict(zip(("parent_matrix", "parent_matrix_local"), parent or (), strict=False))
            rest = bone.bone.matrix_local
            bone.matrix_basis = bone.bone.convert_local_to_pose(
                wanted[bone.name], rest, invert=True, **more
            )
            for path in ("location", "rotation_euler"):
                bone.keyframe_insert(path, frame=frame)
    api.add_character(rig)
    assert Vector(rig.attention.face_forward).angle(truth["face_forward_in_head"]) < radians(15)
    assert 0.7 < rig.attention.max_distance / (25 / 1.75 * np.ptp(posed[0, :, 2, 3])) < 1.4


def face_and_body(copies):
    body, face = add_mannequin("Body"), add_mannequin("Face")
    upper = {"chest", "neck", "head"}
    parts = {f"{part}.{side}" for part in ("eye", "lid") for side in "LR"}
    for rig in (body, face):
        for bone in list(bones := edit_bones(rig)):
            if (bone.name in parts) if rig == body else (bone.name not in upper | parts):
                bones.remove(bone)
        bones["neck"].roll += rig == body and not copies
        bpy.ops.object.mode_set(mode="OBJECT")
    for name in upper if copies else ():
        copier = face.pose.bones[name].constraints.new("COPY_TRANSFORMS")
        copier.target, copier.subtarget = body, name
    scene().frame_end = 40
    return face, body


def assert_one_person_looks(place):
    face, body = bpy.data.objects["Face"], bpy.data.objects["Body"]
    assert misses(Sight.of(face, "eye.L"), place, [38])[0] < 1.5
    for bone in ("neck", "head"):
        one, other = Sight.of(face, bone), Sight.of(body, bone)
        assert one.direction().angle(other.direction()) < radians(0.2)
        assert (one.start() - other.start()).length < 1e-3
    assert bearing(Sight.of(body))[0] > 40


@pytest.mark.parametrize("added", [0, 1], ids=["face", "body"])
@pytest.mark.parametrize("copies", [True, False])
def test_a_face_and_a_body_are_one_character(copies, added, tmp_path):
    given = face_and_body(copies)[added]
    before, name = inventory(), given.name
    api.add_character(given)
    api.add_cue(given, place := around(55), 15, 40)
    assert len(api.characters_in(scene())) == 1
    for step in (api.bake, api.bake, lambda _: reopen(tmp_path), api.remove_bake, api.looks):
        assert_one_person_looks(place)
        assert not api.problems()
        step(bpy.data.objects[name])
    api.remove_character(bpy.data.objects[name])
    assert inventory() == before


def test_the_command_takes_both_in_one_gltf_as_one_person(tmp_path):
    face_and_body(copies=False)
    ball(around(55))
    bpy.ops.export_scene.gltf(filepath=str(source := tmp_path / "in.glb"))
    command("bake", source, "-o", output := tmp_path / "out.glb", "--end", 200)
    files.read(output, False, 24)
    heads = [poses(bpy.data.objects[name], bones=["head"]) for name in ("Face", "Body")]
    turns = [each @ np.linalg.inv(each[:1]) for each in heads]
    assert gap(*turns) < 0.2 < 10 < gap(turns[0], turns[0][:1])


def test_a_face_that_copies_its_body_does_so_in_each_exported_clip(tmp_path):
    _, body = face_and_body(copies=True)
    key(body.pose.bones["hips"], "location", f1=(0, 0, 0), f40=(0, 0, 0))
    body.animation_data.action.copy().use_fake_user = True
    api.add_character(body)
    api.add_cue(body, around(55), 15, 40)
    command("bake", save(tmp_path / "in.blend"), "-o", output := tmp_path / "out.glb")
    files.read(output, False, 24)
    assert_one_person_looks(around(55))


def test_two_whole_characters_in_one_place_stay_two():
    api.add_characters([add_mannequin("One"), skeletons.human()])
    assert len(api.characters_in(scene())) == 2


@pytest.mark.parametrize(
    "reads", ["TRANSFORM_SPACE", "rotation_euler[1]", "rotation_quaternion[2]"]
)
def test_a_corrective_on_the_neck_is_the_same_live_and_baked(reads):
    face = Face()
    block = face.add_key("Neck Fold", "")
    face.rig.pose.bones["neck"].rotation_mode = "XYZ" if "euler" in reads else "QUATERNION"
    drive(block, "value", -1, "3 * abs(a)", (face.rig, f'pose.bones["neck"].{reads}'))
    variable = block.id_data.animation_data.drivers[0].driver.variables[0]
    if reads == "TRANSFORM_SPACE":
        variable.type, target = "TRANSFORMS", variable.targets[0]
        target.bone_target, target.transform_type, target.transform_space = "neck", "ROT_Y", reads
    api.add_character(face.rig)
    api.add_cue(face.rig, around(50), 10, 30)
    live = over(frames(), lambda: block.value)
    api.bake(face.rig)
    assert live.max() > 0.25
    assert over(frames(), lambda: block.value) == pytest.approx(live, abs=0.005)
    assert (variable.type == "TRANSFORMS") == (reads == "TRANSFORM_SPACE")


@pytest.mark.parametrize("seed", range(4))
def test_nothing_adds_up_to_more_than_a_limit(seed):
    chance, limits = random.Random(seed), {"eye_limit": 8, "yaw_limit": 30, "roll_limit": 5}
    rig = skeleton(
        end=240, darts=3, drift=3, expression=2, **{k: radians(v) for k, v in limits.items()}
    )
    api.set_speech(rig, [(1, 240)])
    for start in range(1, 240, 30):
        place = around(chance.uniform(-150, 150), chance.choice((0.2, 2)), chance.uniform(1.4, 1.9))
        style = {"offset": (0.4, -0.2), "manner": chance.choice(("SEARCH", "THINK", "HOLD"))}
        api.add_cue(rig, place, start, start + 25, tilt=0.4, **style)
        api.add_gesture(rig, "SHAKE", start + 10)

    def turn(bone, on):
        to_rest = rig.data.bones[on].matrix_local.to_3x3() @ matrix(rig, on).to_3x3().inverted()
        x, y, z = to_rest @ Sight.of(rig, bone).direction()
        return np.degrees(np.arctan2(np.hypot(x, z * bone.startswith("eye")), -y))

    pairs = (("eye.L", "head"), ("eye.R", "head"), ("head", "chest"), ("chest", "hips"))
    most = over(frames(), lambda: [turn(*each) for each in pairs]).max(axis=0)
    assert (most < (8.35, 8.35, 30.35, 45.35)).all()
    assert most[0] > 7


def test_levels_of_detail_do_not_hide_one_another():
    rig = skeleton()
    api.add_perceivable([ball(around(40), radius=0.3 - 0.005 * at) for at in range(3)])
    assert misses(Sight.of(rig, "eye.L"), around(40), [20])[0] < 4


def test_a_background_scene_is_part_of_the_set():
    rig, background = skeleton(), bpy.data.scenes.new("Set")
    thing = ball(around(40))
    api.add_perceivable(thing, never_tires=True)
    bpy.ops.mesh.primitive_cube_add(size=1, location=around(40, 9))
    for obj in (thing, wall := bpy.context.object):
        background.collection.objects.link(obj)
        scene().collection.objects.unlink(obj)
    eye = Sight.of(rig, "eye.L")
    assert misses(eye, around(40), [60])[0] > 5
    scene().background_set = background
    assert misses(eye, around(40), [60])[0] < 3
    key(wall, "location", f1=around(40, 2), f96=around(40, 2))
    assert misses(eye, around(40), [60])[0] > 5
