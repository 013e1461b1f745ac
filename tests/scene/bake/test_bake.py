import bpy
import numpy as np
import pytest

from measure import (
    Sight,
    around,
    ball,
    busy_set,
    curves_in,
    frames,
    gap,
    inventory,
    key,
    misses,
    over,
    own_curves,
    play_body_action,
    poses,
    reopen,
    scene,
    steps,
    viewer,
)
from visual_attention import api, compat
from visual_attention.demos import catalogue
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.scene.bake import gaze_keys, state, target_empty
from visual_attention.scene.keys import curves
from visual_attention.scene.read.sampling import probes

MODES = pytest.mark.parametrize("mode", ["ACTION", "NLA"])
# Blender takes the arc cosine of each Combine quaternion in 32 bits, which costs 0.04° a bone.
EQUAL = {"ACTION": 0.05, "NLA": 0.12}
MOVED = ("chest", "neck", "head", "eye.L", "eye.R", "lid.L", "lid.R")


def key_count(armature):
    action = armature.attention_bake.action
    return sum(len(row) - 3 for row in curves_in(action) if any(f'"{n}"' in row[0] for n in MOVED))


@MODES
@pytest.mark.parametrize("rotation", ["QUATERNION", "AXIS_ANGLE", "XYZ", "ZYX", "YXZ"])
def test_a_bake_equals_the_preview_in_each_rotation_mode(rotation, mode):
    armature = viewer()
    for name in MOVED:
        armature.pose.bones[name].rotation_mode = rotation
    head = armature.pose.bones["head"]
    channel, rest, turned = {
        "QUATERNION": ("rotation_quaternion", (-1, 0, 0, 0), (-0.9, 0.1, 0.35, 0.1)),
        "AXIS_ANGLE": ("rotation_axis_angle", (0, 0, 1, 0), (-0.8, 0.2, 1, 0.1)),
    }.get(rotation, ("rotation_euler", (0, 0, 0), (0.2, -0.8, 0.1)))
    key(head, channel, f1=rest, f40=turned, f80=rest)
    armature.pose.bones["neck"].matrix_basis = head.matrix_basis.Rotation(0.1, 4, "X")
    target = ball(around(85))
    api.add_cue(armature, target, 35, 50)
    live = poses(armature)
    assert misses(Sight.of(armature, "eye.L"), target, [40])[0] < 2
    api.bake(armature, mode=mode)
    assert gap(poses(armature), live) < EQUAL[mode]
    assert not any(bone.constraints for bone in armature.pose.bones)
    assert {armature.pose.bones[name].rotation_mode for name in MOVED} == {rotation}
    assert not any(row[0].endswith("scale") for row in curves_in(armature.attention_bake.action))
    sight, between = Sight.of(armature), []
    for frame in np.arange(1, 96, 0.25):
        scene().frame_set(int(frame), subframe=frame % 1)
        between.append(sight.direction())
    assert steps(np.array(between)).max() < 4


@MODES
@pytest.mark.parametrize(
    "file", ["mannequiny.glb", "rocketbox_female_facial.fbx", "godette_vrm0.vrm"]
)
def test_bake_remove_bake_and_remove_character_leave_no_trace(file, mode):
    armature, _ = play_body_action(file)
    before = inventory()
    api.add_character(armature)
    live = poses(armature, range(2, 72, 5))
    api.bake(armature, mode=mode, target_empty=True)
    baked = inventory()
    assert all(baked["actions"][name] == curves for name, curves in before["actions"].items())
    api.bake(armature, mode=mode, target_empty=True)
    assert inventory() == baked
    assert gap(poses(armature, range(2, 72, 5)), live) < EQUAL[mode]
    api.remove_bake(armature)
    assert gap(poses(armature, range(2, 72, 5)), live) < 0.01
    api.remove_character(armature)
    assert inventory() == before
    assert not [name for name in armature.keys() if "attention" in name]  # noqa: SIM118


def test_the_original_action_outlives_saving_while_baked(tmp_path):
    armature = busy_set()
    name, keys = armature.animation_data.action.name, curves_in(armature.animation_data.action)
    api.bake(armature)
    reopen(tmp_path)
    armature = scene().objects["Viewer"]
    assert not api.bake_is_out_of_date(armature)
    api.remove_bake(armature)
    assert armature.animation_data.action.name == name
    assert curves_in(armature.animation_data.action) == keys


def layered_body(active):
    """Two blended strips, and an active action of the given kind over them."""
    armature = busy_set()
    animation, head = armature.animation_data, armature.pose.bones["head"]
    for blend in ("REPLACE", "COMBINE"):
        strip = animation.nla_tracks.new().strips.new(blend, 5, animation.action)
        strip.blend_type, strip.blend_in = blend, 10
        animation.action = None
        key(head, "rotation_quaternion", f1=(1, 0, 0, 0.1), f60=(1, 0.1, -0.2, 0))
    if active in {"none", "tweak"}:
        animation.action = None
    if active == "tweak":
        animation.nla_tracks.active = animation.nla_tracks[-1]
        animation.nla_tracks[-1].select = strip.select = True
        animation.use_tweak_mode = True
    if active == "combine":
        animation.action_blend_type = "COMBINE"
    if active == "half":
        animation.action_influence = 0.5
    return armature


@MODES
@pytest.mark.parametrize("active", ["none", "replace", "combine", "half", "tweak"])
def test_a_body_in_blended_strips_bakes_and_its_sources_are_unchanged(active, mode):
    armature = layered_body(active)
    live, before = poses(armature), inventory()
    api.bake(armature, mode=mode)
    assert gap(poses(armature), live) < EQUAL[mode]
    assert not api.bake_is_out_of_date(armature)
    api.remove_bake(armature)
    after = inventory()
    assert after["actions"] == before["actions"]
    assert active == "tweak" or after == before


@MODES
def test_baking_one_of_two_that_share_an_action_leaves_the_other_alone(mode):
    armature = busy_set()
    twin = armature.copy()
    twin.location.x = 1
    scene().collection.objects.link(twin)
    own, others = poses(armature), poses(twin)
    assert twin.attention.seed != armature.attention.seed == 1
    assert gap(own, others) > 5
    api.bake(armature, mode=mode)
    assert gap(poses(twin), others) < 0.01
    assert gap(poses(armature), own) < EQUAL[mode]


@MODES
def test_a_bake_of_some_frames_leaves_the_rest_as_animated(mode):
    armature = busy_set()
    live = poses(armature)
    api.configure(armature, influence=0)
    plain = poses(armature)
    api.configure(armature, influence=1)
    api.bake(armature, start=30, end=60, mode=mode)
    baked = poses(armature)
    assert gap(baked[29:60], live[29:60]) < EQUAL[mode]
    assert max(gap(baked[:29], plain[:29]), gap(baked[60:], plain[60:])) < EQUAL[mode]


@pytest.mark.parametrize("demo", [name for name in catalogue.DEMOS if name != "tennis"])
def test_sparse_keys_are_a_quarter_or_fewer_and_stay_within_the_tolerance(demo):
    bpy.context.window.scene = catalogue.build(demo)
    armature = next(obj for obj in scene().objects if obj.type == "ARMATURE")
    api.bake(armature)
    dense, count = poses(armature, bones=MOVED), key_count(armature)
    api.bake(armature, tolerance_degrees=0.5)
    assert gap(poses(armature, bones=MOVED), dense) <= 0.5
    assert key_count(armature) <= count / 4


def test_the_target_empty_is_where_the_eyes_look():
    armature = busy_set()
    api.bake(armature, target_empty=True)
    assert misses(Sight.of(armature, "eye.L"), scene().objects["Viewer Gaze Target"]).max() < 0.1


def test_an_aim_rig_keeps_its_target_through_baking_again():
    armature = busy_set()
    api.bake(armature, target_empty=True)
    follower = ball((0, 0, 0)).constraints.new("COPY_LOCATION")
    follower.target = scene().objects["Viewer Gaze Target"]
    api.bake(armature, target_empty=True)
    assert follower.target == scene().objects["Viewer Gaze Target"]


@MODES
def test_the_original_action_is_not_lost_under_one_that_is_put_on_after_the_bake(mode, tmp_path):
    armature = busy_set()
    name = armature.animation_data.action.name
    api.bake(armature, mode=mode)
    armature.animation_data.action = None
    key(armature, "location", f1=(0, 0, 0))
    api.bake(armature, mode=mode)
    api.remove_bake(armature)
    reopen(tmp_path)
    assert name in bpy.data.actions
    playing = [each.action.name for each in compat.players(scene().objects["Viewer"])]
    assert (playing == [name]) == (mode == "NLA")


def test_a_bake_comes_off_though_its_tracks_were_renamed():
    armature = busy_set()
    before = inventory()
    api.bake(armature, mode="NLA")
    for track in armature.animation_data.nla_tracks:
        track.name = "Mine"
    api.remove_bake(armature)
    assert inventory() == before


def test_a_strip_bake_does_not_wake_strips_that_were_switched_off():
    armature = layered_body("replace")
    armature.animation_data.use_nla = False
    before = inventory()
    with pytest.raises(api.AttentionError, match="switched off"):
        api.bake(armature, mode="NLA")
    assert inventory() == before


def test_a_face_keyed_after_a_bake_counts_as_an_edit_and_a_deleted_rig_stops_blinking():
    armature, _ = play_body_action("godette_vrm0.vrm")
    api.add_character(armature)
    api.bake(armature, mode="NLA")
    keys = scene().objects["Face"].data.shape_keys
    key(keys.key_blocks["target_5"], "value", f5=1.0)
    assert api.bake_is_edited(armature)
    api.remove_bake(armature)
    scene().frame_set(5)
    assert keys.animation_data.drivers
    bpy.data.objects.remove(armature)
    scene().frame_set(6)
    assert not keys.animation_data.drivers
    assert [row[0] for row in curves_in(keys.animation_data.action)] == [
        'key_blocks["target_5"].value'
    ]


def test_a_driven_bone_is_refused_since_keys_would_not_show():
    armature = busy_set(end=24)
    armature.pose.bones["neck"].rotation_mode = "XYZ"
    armature.pose.bones["neck"].driver_add("rotation_euler", 0)
    before = inventory()
    with pytest.raises(api.AttentionError, match="'neck' of 'Viewer' has a driver"):
        api.bake(armature)
    assert inventory() == before


def test_a_bake_knows_when_it_is_out_of_date_or_edited():
    armature = busy_set()
    api.bake(armature)
    api.refresh()
    assert not api.bake_is_out_of_date(armature)
    assert not api.bake_is_edited(armature)
    scene().objects["Right"].location.z += 0.1
    assert api.bake_is_out_of_date(armature)
    own_curves(armature)[0].keyframe_points[3].co.y += 0.1
    assert api.bake_is_edited(armature)


@pytest.mark.parametrize("earlier", [None, "ACTION", "NLA"])
def test_cancelling_at_any_point_leaves_the_scene_as_it_was(earlier):
    pair = [busy_set(end=24), viewer(end=24, name="Other", place=(1, 0, 0), seed=2)]
    if earlier:
        api.bake(*pair, mode=earlier, target_empty=True)
    api.refresh()
    before, shown = inventory(), poses(pair[0])
    for stop in (0.0, 0.3, 0.7, 0.75, 0.8):
        api.refresh() if stop > 0.7 else api.configure(pair[0], seed=1)
        job = api.bake_in_steps(*pair, target_empty=True)
        assert any(progress >= stop for progress in job)
        job.close()
        assert gap(poses(pair[0]), shown) < 0.01
        assert inventory() == before


@MODES
@pytest.mark.parametrize(
    "stage",
    [
        (probes, "_flat"),
        (gaze_keys, "plan"),
        (curves, "write"),
        (state, "digests_of"),
        (target_empty, "build"),
    ],
    ids=lambda stage: stage[1],
)
def test_a_failure_at_any_stage_leaves_nothing_half_done(stage, mode, monkeypatch):
    armature = busy_set(end=24)
    api.refresh()
    before, original, calls = inventory(), getattr(*stage), []

    def fail_once(*arguments):
        calls.append(None)
        if len(calls) == 1:
            raise MemoryError
        return original(*arguments)

    monkeypatch.setattr(*stage, fail_once)
    api.bakes.scheduler.forget()
    with pytest.raises(MemoryError):
        api.bake(armature, mode=mode, target_empty=True)
    api.refresh()
    assert inventory() == before


@pytest.mark.parametrize("tagged", [True, False])
@pytest.mark.parametrize("end", [25, 97, 241])
def test_a_loop_meets_itself_in_pose_and_speed(end, tagged):
    armature = viewer(end=end, loop=True)
    if tagged:
        api.add_perceivable(ball(around(50)), never_tires=True)
    api.bake(armature)
    pose = poses(armature)
    assert gap(pose[0], pose[-1]) < 0.01
    assert gap(pose[0], pose[end // 2]) > 0.2
    assert np.abs((pose[1] - pose[0]) - (pose[-1] - pose[-2])).max() < np.radians(0.1)
    assert steps(over(frames(), Sight.of(armature).direction)).max() < 9


@pytest.mark.skipif(not compat.HAS_SLOTS, reason="slots came with Blender 4.4")
def test_a_slotted_action_keeps_its_other_slots():
    armature, other = busy_set(), add_mannequin("Other", (2, 0, 0))
    action = armature.animation_data.action
    compat.play(other.animation_data_create(), action, compat.add_slot(action, other))
    key(other, "location", f1=(2, 0, 0), f50=(3, 0, 0))
    live, before = poses(armature), inventory()
    api.bake(armature)
    assert gap(poses(armature), live) < 0.05
    assert other.animation_data.action == action
    api.remove_bake(armature)
    assert inventory() == before
