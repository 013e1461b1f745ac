"""Gaze on the rigs that users bring, live and baked."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

import skeletons
from measure import (
    Sight,
    around,
    ball,
    busy_set,
    curves_in,
    empty,
    frames,
    gap,
    inventory,
    key,
    matrix,
    misses,
    over,
    play_body_action,
    poses,
    reopen,
    scene,
    story,
    switched_off,
    viewer,
)
from support import RIG_FILES, import_rig
from visual_attention import api
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.scene.properties import bone_mapping
from visual_attention.scene.rig.resolve import resolve


def true_face(armature, truth):
    return Sight(armature, truth["head_bone"], Vector(truth["face_forward_in_head"]), Vector())


def beside(sight, yaw, distance):
    """A point off to one side of where the face points on average."""
    ahead = Vector(over(frames(), sight.direction).mean(axis=0))
    ahead.z = 0
    centre = Vector(over(frames(), sight.start).mean(axis=0))
    return centre + Matrix.Rotation(math.radians(yaw), 3, "Z") @ ahead.normalized() * distance


@pytest.mark.parametrize("file", RIG_FILES)
def test_each_shared_rig_turns_its_true_face_onto_a_target_on_either_side(file):
    armature, truth = play_body_action(file)
    sight, height = true_face(armature, truth), truth["height_m"]
    places = [beside(sight, yaw, 8 * height) for yaw in (30, -30)]
    target = ball(places[0], radius=height / 5)
    api.add_character(armature, preset="CLASSIC")
    api.add_perceivable(target, never_tires=True)
    for target.location in places:
        assert misses(sight, target, range(26, 73)).max() < truth["face_tolerance_deg"] + 2
    live = poses(armature)
    api.bake(armature)
    assert gap(poses(armature), live) < 0.05


@pytest.mark.parametrize(
    "file", ["mannequiny.glb", "fox.glb", "kaykit_rogue.glb", "cesium_man.glb"]
)
def test_a_rig_without_eyes_holds_a_cue_with_its_head_while_it_moves(file):
    armature, truth = play_body_action(file)
    sight = true_face(armature, truth)
    target = beside(sight, 25, 40 * truth["height_m"])
    api.add_character(armature)
    api.add_cue(armature, target, 30, 60)
    assert misses(sight, target, range(30, 61)).max() < 2


def test_arms_that_hang_from_the_neck_stay_where_they_are():
    armature, truth = import_rig("rocketbox_female_facial.fbx")
    scene().frame_end = 40
    hand = matrix(armature, "Bip01 L Hand").translation
    api.add_character(armature, preset="CLASSIC")
    api.add_cue(armature, around(70), 20, 40)
    for _ in ("live", "baked"):
        assert misses(true_face(armature, truth), around(70), [30])[0] < 4
        assert (matrix(armature, "Bip01 L Hand").translation - hand).length < 1e-4
        api.bake(armature)


@pytest.mark.parametrize(("face", "follow"), [(False, 0.0), (False, 1.0), (True, 0.0), (True, 0.5)])
def test_rigify_hits_the_target_with_keys_on_controls_only(face, follow):
    rig = skeletons.rigify(face, upgraded=face)
    scene().frame_end = 30
    rig.pose.bones["torso"]["head_follow"] = follow
    chest = rig.pose.bones["chest"]
    key(chest, "rotation_quaternion", f1=(1, 0, 0, 0), f30=(0.98, 0.1, 0.05, -0.1))
    sights = [Sight.of(rig, "DEF-spine.006", (0, -0.12, 1.89))]
    sights += [Sight.of(rig, f"DEF-eye.{side}") for side in "LR" * face]
    target = around(55, 3, 2.4)
    api.add_character(rig)
    api.add_cue(rig, target, 20, 30)
    for _ in ("live", "baked"):
        miss = over(range(20, 31), lambda: [each.miss(target) for each in sights])
        # Where there are eyes, they arrive on the cue's frame and the head settles after them.
        assert miss[8:, 0].max() < 4 and miss[:, int(face) :].max() < 2
        api.bake(rig)
    keyed = {row[0].split('"')[1] for row in curves_in(rig.animation_data.action)}
    assert {"chest", "neck", "head"} <= keyed
    assert not [name for name in keyed if name[:4] in {"DEF-", "MCH-", "ORG-"}]
    assert not api.bake_is_out_of_date(rig)


def rooted(matrix_world):
    """The busy set, all of it under one transform."""
    armature = busy_set(max_distance=1e5)
    root = empty((0, 0, 0), "Root")
    for obj in scene().objects:
        obj.parent = obj.parent or (root if obj != root else None)
    root.matrix_basis = matrix_world
    return armature


@pytest.mark.parametrize(
    "transform",
    [
        Matrix.Scale(0.01, 4),
        Matrix.Scale(100, 4),
        Matrix.Scale(-1, 4, (1, 0, 0)),
        Matrix.Rotation(math.pi, 4, "Z"),
        Matrix.Rotation(math.pi / 2, 4, "X"),
        Matrix.Rotation(math.pi, 4, "Y"),
    ],
    ids=["tiny", "huge", "mirrored", "turned", "lying", "upside down"],
)
def test_a_set_scaled_mirrored_or_turned_gives_the_same_looks(transform):
    expected = story(rooted(Matrix()))
    bpy.ops.wm.read_homefile(use_empty=True)
    scene().unit_settings.scale_length = 0.01
    armature = rooted(transform)
    assert story(armature) == expected
    api.add_cue(armature, scene().objects["Right"], 50, 70)
    for _ in ("live", "baked"):
        assert (
            misses(Sight.of(armature, "eye.L"), scene().objects["Right"], range(50, 71)).max() < 2
        )
        api.bake(armature)


def test_the_distance_starts_at_25_metres_on_the_characters_own_scale():
    armature = add_mannequin("Giant")
    armature.scale = (100,) * 3
    api.add_character(armature)
    assert armature.attention.max_distance == pytest.approx(2500, rel=0.05)


@pytest.mark.parametrize(
    "neck", [(0, 0, 1.42), (0, 0.05, 1.42), (0, 0, 0)], ids=["high", "leaning", "bust"]
)
def test_a_rig_of_only_a_neck_and_a_head_sees_and_aims(neck):
    top = (0, 0, neck[2] + 0.13)
    armature = skeletons.build(skeletons.chain("", Neck=neck, Head=top))
    scene().frame_end = 40
    api.add_character(armature, "CLASSIC")
    api.add_perceivable(thing := ball(around(30, 12, top[2])))
    assert misses(Sight.of(armature, "Head"), thing).min() < 2


def test_a_head_rolled_afterwards_is_flagged_until_it_is_found_again():
    armature = viewer()
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones["head"].roll += 1.5
    bpy.ops.object.mode_set(mode="OBJECT")
    assert [problem.fix for problem in api.problems()] == ["attention.find_bones"]
    api.find_bones(armature)
    assert not api.problems()


def test_flattened_eyes_aim_true_and_get_no_scale_keys():
    armature = viewer(darts=0)
    armature.pose.bones["eye.L"].scale = (1.5, 0.4, 2)
    armature.pose.bones["eye.R"].scale = (-1, 1, 1)
    api.add_cue(armature, around(20), 30, 60, parts="EYES")
    live = poses(armature)
    for side in "LR":
        assert misses(Sight.of(armature, f"eye.{side}"), around(20), [45])[0] < 0.5
    api.bake(armature)
    assert gap(poses(armature), live) < 0.05
    assert tuple(armature.pose.bones["eye.L"].scale) == pytest.approx((1.5, 0.4, 2))


@pytest.mark.parametrize("kind", ["partial", "limit", "hinge"])
def test_the_users_own_constraints_are_kept_and_the_bake_equals_the_preview(kind):
    armature = busy_set("CLASSIC")
    head = armature.pose.bones["head"]
    if kind == "partial":
        track = head.constraints.new("DAMPED_TRACK")
        track.target, track.track_axis, track.influence = empty(around(-20)), "TRACK_Z", 0.3
    elif kind == "limit":
        limit = head.constraints.new("LIMIT_ROTATION")
        limit.owner_space, limit.use_limit_y, limit.min_y, limit.max_y = "LOCAL", True, -0.6, 0.6
    else:
        head.bone.use_inherit_rotation = False
    own = [each.name for each in head.constraints]
    api.add_cue(armature, around(35), 50, 70)
    live = poses(armature)
    assert misses(Sight.of(armature), around(35), range(50, 71)).max() < 2
    api.bake(armature)
    assert gap(poses(armature), live) < 0.05
    assert [each.name for each in head.constraints] == own


def test_a_constraint_that_overrules_the_gaze_is_flagged():
    armature = busy_set()
    limit = armature.pose.bones["head"].constraints.new("LIMIT_ROTATION")
    limit.use_limit_x = limit.use_limit_y = limit.use_limit_z = True
    limit.owner_space = "LOCAL"
    assert "keeps the head" in api.problems()[0].message


@pytest.mark.parametrize("set_up_in_library", [False, True])
def test_a_library_override_takes_cues_and_a_bake_through_saving(tmp_path, set_up_in_library):
    armature = add_mannequin("Hero")
    armature.driver_add("color", 0)
    if set_up_in_library:
        api.add_character(armature)
    library = str(tmp_path / "library.blend")
    bpy.ops.wm.save_as_mainfile(filepath=library)
    bpy.ops.wm.read_homefile(use_empty=True)
    scene().frame_end = 60
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.objects = ["Hero"]
    scene().collection.objects.link(linked.objects[0])
    with pytest.raises(api.AttentionError, match="library override"):
        api.add_character(linked.objects[0])

    def hero():
        return next(obj for obj in bpy.data.objects if obj.override_library)

    layer = bpy.context.view_layer
    linked.objects[0].override_hierarchy_create(scene(), layer, do_fully_editable=True)
    api.add_character(hero(), seed=3)
    api.add_cue(hero(), ball(around(40)), 30, 50)
    api.add_perceivable(hero(), importance=2)
    live = poses(hero())
    assert misses(Sight.of(hero()), around(40), [40])[0] < 2
    for step in (lambda: None, lambda: api.bake(hero()), lambda: api.remove_bake(hero())):
        step()
        reopen(tmp_path)
        assert len(hero().attention.cues) == 1
        assert hero().attention_perceivable.importance == 2
        assert gap(poses(hero()), live) < 0.05
        with switched_off():
            bpy.ops.wm.revert_mainfile()
            assert gap(poses(hero()), live) < 0.05
        bpy.ops.wm.revert_mainfile()
        assert all(len(bone.constraints) <= 1 for bone in hero().pose.bones)


def test_an_appended_or_renamed_character_has_its_own_gaze(tmp_path):
    armature = busy_set()
    before = poses(armature)
    armature.name = 'He said "hi" \\ 頭'
    assert gap(poses(armature), before) < 0.01
    path = str(tmp_path / "cast.blend")
    bpy.data.libraries.write(path, {armature})
    with bpy.data.libraries.load(path) as (_, appended):
        appended.objects = [armature.name]
    scene().collection.objects.link(twin := appended.objects[0])
    assert gap(poses(twin), before) > 3
    assert gap(poses(armature), before) < 0.01


def test_one_rig_in_two_scenes_follows_each():
    armature, first = viewer("CLASSIC"), scene()
    api.add_perceivable(ball(around(40)), never_tires=True)
    second = bpy.data.scenes.new("Second")
    second.collection.objects.link(armature)
    bpy.context.window.scene = second
    api.add_perceivable(ball(around(-40)), never_tires=True)
    for bpy.context.window.scene, yaw in [(first, 40), (second, -40)] * 2:
        assert misses(Sight.of(armature), around(yaw), [50])[0] < 1


def test_quotes_backslashes_and_any_script_in_bone_names_stay_text():
    armature = add_mannequin('"]); \\ لا')
    scene().frame_end = 40
    names = {"head": 'Head "頭" \\n', "neck": "neck'] \\"}
    for old, new in names.items():
        armature.data.bones[old].name = new
    before = inventory()
    api.add_character(armature, "CLASSIC", head_bone=names["head"], neck_bone=names["neck"])
    api.add_cue(armature, around(40), 20, 40)
    for _ in ("live", "baked"):
        assert misses(Sight.of(armature, names["head"]), around(40), [30])[0] < 2
        api.bake(armature)
    api.remove_character(armature)
    assert inventory() == before


def test_pointing_the_face_at_a_place_corrects_a_wrong_guess():
    armature = viewer("CLASSIC", influence=0, face_forward=(1, 0, 0))
    scene().frame_set(1)
    api.face_point(armature, around(0, 10))
    api.configure(armature, influence=1)
    api.add_cue(armature, around(40), 20, 40)
    assert misses(Sight.of(armature), around(40), [30])[0] < 2


def test_choosing_another_head_finds_its_face_again():
    armature = viewer("CLASSIC")
    armature.attention.head_bone = "neck"
    body = resolve(armature, bone_mapping.stored_mapping(armature))
    assert body.head == "neck"
    assert np.allclose(body.forward, Sight.of(armature, "neck").forward, atol=0.05)
