"""Sounds, neighbours and hands: looks that a character makes without being told."""

from math import pi

import bpy
import numpy as np
import pytest
from mathutils import Vector

import skeletons
from measure import (
    Sight,
    around,
    ball,
    box,
    changed_frames,
    closure,
    cold,
    empty,
    face_poses,
    gap,
    key,
    matrix,
    misses,
    over,
    poses,
    reopen,
    scene,
    shot,
    skeleton,
)
from support import import_rig
from visual_attention import api
from visual_attention.demos import catalogue
from visual_attention.scene.rig.hands import find_palms

pytestmark = pytest.mark.model

ABOVE = (0, -8, 9)


def reasons(armature, reason):
    return [look for look in api.looks(armature) if look.reason == reason]


def listener(end=120, **settings):
    """It stares ahead, so that any turn is the sound's."""
    armature = skeleton(end=end, **{"blink_rate": 0, "drift": 0} | settings)
    api.add_perceivable(ball(around(0)), never_tires=True)
    return armature


@pytest.mark.parametrize("seed", range(1, 5))
@pytest.mark.parametrize("fps", [24, 60])
def test_a_sound_behind_turns_the_head_soon_after(seed, fps):
    scene().render.fps = fps
    armature, vase = listener(3 * fps, seed=seed), ball(around(140), "Vase")
    api.add_sound(vase, fps)
    turned = misses(Sight.of(armature), around(0))
    assert 0.15 <= (np.argmax(turned > 2) + 1 - fps) / fps <= 0.4
    assert turned[2 * fps] > 80
    assert [look.target for look in reasons(armature, "sound")] == [vase]


@pytest.mark.parametrize(
    ("distance", "loudness", "turns", "blinks"),
    [(3, 3, True, True), (3, 0.5, True, False), (30, 1, False, False), (30, 5, True, False)],
)
def test_distance_and_loudness_decide_the_reaction(distance, loudness, turns, blinks):
    armature = listener(darts=0)
    api.add_sound(around(60, distance), 30, loudness)
    assert (misses(Sight.of(armature, "eye.L"), around(60, distance)).min() < 2) == turns
    assert (closure(armature, range(30, 45)).max() > 0.9) == blinks


def test_repeats_bore_and_another_source_does_not():
    armature, drip = listener(600), empty(around(70))
    for frame in range(20, 500, 80):
        api.add_sound(drip, frame)
    api.add_sound(around(-70), 540)
    turned = misses(Sight.of(armature), around(0), [*range(45, 500, 80), 565]) > 30
    assert turned[0]
    assert not turned[3:-1].any()
    assert turned[-1]


@pytest.mark.parametrize("change", ["none", "muted", "strip muted", "classic"])
def test_a_speakers_strips_are_sounds(change):
    armature = listener(preset="CLASSIC" if change == "classic" else "NATURAL")
    scene().frame_set(40)
    bpy.ops.object.speaker_add(location=around(-100))
    speaker = bpy.context.object
    speaker.data.muted = change == "muted"
    speaker.animation_data.nla_tracks[0].strips[0].mute = change == "strip muted"
    before, after = misses(Sight.of(armature), around(0), [40, 65])
    assert before < 2
    assert (after > 60) == (change == "none")
    speaker.data.volume = 0
    assert misses(Sight.of(armature), around(0), [65])[0] < 2


def test_a_speaker_is_heard_when_blender_plays_it():
    armature = listener()
    scene().frame_set(40)
    bpy.ops.object.speaker_add(location=around(-100))
    speaker, scene().render.frame_map_old = bpy.context.object.data, 50

    def turns():
        return [look.start for look in api.looks(armature) if look.reason == "sound"]

    assert turns() == [pytest.approx(44, abs=4)]
    key(speaker, "volume", f1=0.0, f200=0.0)
    assert not turns()


def test_the_sound_of_a_thing_that_is_ignored_turns_no_head():
    armature, vase = listener(), ball(around(140), "Vase")
    api.add_sound(vase, 30)
    api.add_cue(armature, vase, 1, 100, kind="IGNORE")
    assert misses(Sight.of(armature), around(0)).max() < 2


def test_a_tagged_rigid_body_is_heard_when_it_lands():
    armature = listener(80)
    floor, vase = box((0, 0, -0.5), (20, 20, 1)), ball(around(150, 2, 2), "Vase")
    for obj, kind in ((floor, "PASSIVE"), (vase, "ACTIVE")):
        bpy.context.view_layer.objects.active = obj
        bpy.ops.rigidbody.object_add(type=kind)
    api.add_perceivable(vase)
    (look,) = reasons(armature, "sound")
    assert 0.1 < (look.start - 1) / 24 - (2 * 1.85 / 9.81) ** 0.5 < 0.35
    assert misses(Sight.of(armature), around(0), [look.start + 20])[0] > 60


def test_a_sound_changes_only_its_stretch_and_can_be_kept(tmp_path):
    armature = shot(300)
    before = face_poses(armature)
    api.add_sound(around(120), 100, 2)
    after = face_poses(armature)
    changed = changed_frames(before, after)
    assert 100 < min(changed) < max(changed) < 100 + 5 * 24
    assert gap(poses(armature), cold(armature)) < 0.001
    api.keep(armature)
    api.remove_sound(0)
    reopen(tmp_path)
    assert changed_frames(after, face_poses(scene().objects["Viewer"])) == []


@pytest.mark.parametrize("frame", [85, 100, 115])
def test_a_sound_near_the_seam_of_a_loop_turns_the_head(frame):
    armature = listener(loop=True)
    api.add_sound(around(70), frame)
    eye = Sight.of(armature, "eye.L")
    assert misses(eye, around(70)).min() < 3
    assert gap(*face_poses(armature, [1, 120])) < 0.05


def test_bad_sounds_are_refused_or_flagged():
    listener()
    for source, frame, loudness in ((None, 1, 1), ((0, 0), 1, 1), ((0, 0, 0), 1, -1), ("a", 1, 1)):
        with pytest.raises(api.AttentionError):
            api.add_sound(source, frame, loudness)
    assert not scene().attention.sounds
    api.add_sound(gone := empty(around(90)), 10)
    bpy.data.objects.remove(gone)
    assert "no source" in api.problems()[0].message


def crowd(follow_gaze, end=240):
    """Thirty in five rows. The first, in the middle of the front row, looks up on frame 48."""
    places = sorted(((x - 2.5, y, 0) for y in range(5) for x in range(6)), key=np.linalg.norm)
    people = [
        skeleton(end=end, name="Person", place=place, seed=seed, follow_gaze=follow_gaze)
        for seed, place in enumerate(places)
    ]
    api.add_cue(people[0], ABOVE, 48, 140)
    return people


def looking_up(people, during):
    """(frames, people)"""
    eyes = [Sight.of(each, "eye.L") for each in people]
    return over(during, lambda: [eye.miss(ABOVE) for eye in eyes]) < 5


def test_one_who_looks_up_starts_a_wave_that_dies_out():
    people = crowd(0.6)
    up = looking_up(people[1:], range(40, 241, 2))
    assert up.any(axis=0).sum() >= 15
    assert len(set(up.argmax(axis=0))) > 6
    assert not up[:4].any()
    assert not up[-20:].any()
    assert {each for each in people if reasons(each, "following")} >= {
        each for each, follows in zip(people[1:], up.any(axis=0), strict=True) if follows
    }


def test_more_follow_as_follow_gaze_rises_and_none_at_zero():
    people, counts = crowd(0, 150), []
    for chance in (0, 0.1, 0.4):
        api.configure(people, follow_gaze=chance)
        counts.append(looking_up(people[1:], range(60, 150, 6)).any(axis=0).sum())
    assert counts[0] == 0 < counts[1] < counts[2]


def test_three_who_look_draw_more_than_one():
    people, counts = crowd(0.1, 150), []
    for leaders in (people[:1], people[1:3]):
        api.add_cue(leaders, ABOVE, 48, 140)
        counts.append(looking_up(people[3:], range(60, 150, 6)).any(axis=0).sum())
    assert counts[1] > counts[0]


@pytest.mark.parametrize("hindrance", ["none", "back turned", "wall", "no influence", "hidden"])
def test_only_one_who_can_see_him_follows(hindrance):
    leader = skeleton(end=120, name="Leader", influence=float(hindrance != "no influence"))
    turn = pi if hindrance == "back turned" else 0
    other = skeleton(end=120, place=(0.5, 2, 0), turn=turn, seed=2, follow_gaze=1)
    if hindrance == "wall":
        box((0, 1, 1.5), (6, 0.1, 3))
    leader.hide_render = hindrance == "hidden"
    api.add_cue(leader, ABOVE, 30, 100)
    assert bool(reasons(other, "following")) == (hindrance == "none")


@pytest.mark.parametrize("is_locked_looking", [False, True])
def test_a_follower_goes_by_what_a_locked_leader_is_seen_to_do(is_locked_looking):
    leader = skeleton(end=120, name="Leader")
    other = skeleton(end=120, place=(0.5, 2, 0), seed=2, follow_gaze=1)
    cue = api.add_cue(leader, ABOVE, 30, 100)
    cue.enabled = is_locked_looking
    api.lock(leader, 120)
    cue.enabled = not is_locked_looking
    assert looking_up([other], range(50, 100, 5)).any() == is_locked_looking


def test_followers_soon_stop_when_the_one_who_led_does():
    people = crowd(1, 150)
    people[0].attention.cues[0].end = 72
    assert looking_up(people[1:], [76]).any()
    assert not looking_up(people[1:], [98]).any()


def test_a_wave_ends_with_its_cue_and_keeping_anybody_changes_nobody():
    people = [skeleton(end=260, name="P", place=(x, x, 0), seed=x, follow_gaze=1) for x in range(4)]
    api.add_perceivable(ball(around(-40)), ball(around(30, 5, 0.7)))

    def everyone():
        return np.concatenate([poses(each, None, ["head", "eye.L"]) for each in people], axis=1)

    before = everyone()
    api.add_cue(people[0], ABOVE, 90, 130)
    after = everyone()
    assert len(changed_frames(before[:, 2:], after[:, 2:])) > 20
    assert 90 - 48 <= min(changed_frames(before, after)) < max(changed_frames(before, after)) <= 202
    api.refresh()
    assert changed_frames(after, everyone()) == []
    api.keep(people[:2])
    assert changed_frames(after, everyone()) == []


def reacher(keys, **settings):
    """Its left arm swings out to the side and back, by angles on frames. Returns it and a cup."""
    armature = listener(160, darts=0, **{"use_hand_eye": True} | settings)
    arm = armature.pose.bones["upper_arm.L"]
    arm.rotation_mode = "XYZ"
    arm.rotation_euler.z = -1.3
    cup = ball(matrix(armature, "hand.L") @ Vector((0, 0.12, 0)), "Cup", 0.04)
    key(arm, "rotation_euler", **{frame: (0, 0, angle) for frame, angle in keys.items()})
    api.add_perceivable(cup, importance=0.01)
    return armature, cup


def test_the_eyes_are_on_a_cup_before_the_hand_and_leave_as_it_is_grasped():
    armature, cup = reacher({"f45": 0, "f65": -1.3})
    miss = misses(Sight.of(armature, "eye.L"), cup)
    assert miss[30] > 70
    assert miss[65 - 13 : 65].max() < 4
    assert miss[65 + 16] > 20
    scene().frame_set(65)
    assert (matrix(armature, "hand.L") @ Vector((0, 0.12, 0)) - cup.location).length < 0.01
    assert [look.target for look in reasons(armature, "reaching")] == [cup]
    before = face_poses(armature)
    api.configure(armature, use_hand_eye=False)
    assert misses(Sight.of(armature, "eye.L"), cup).min() > 60
    assert 30 < min(changed := changed_frames(before, face_poses(armature))) < max(changed) < 140


def test_an_arm_that_swings_past_draws_nothing():
    armature, cup = reacher({"f20": 0, "f45": -2.4, "f70": 0, "f82": -1.3, "f94": 0})
    assert misses(Sight.of(armature, "eye.L"), cup).min() > 60


def test_the_eyes_go_to_where_a_thing_will_be_put_down():
    armature, cup = reacher({"f5": 0, "f20": -1.3, "f30": -1.3})
    arm = armature.pose.bones["upper_arm.L"]
    key(arm, "rotation_euler", f70=(-0.5, 0, -1.3), f100=(-1.2, 0, 0), f115=(-1.2, 0, 0))
    key(arm, "rotation_euler", f135=(0, 0, 0))
    api.configure(armature, influence=0)
    for frame in range(20, 116):
        scene().frame_set(frame)
        key(cup, "location", **{f"f{frame}": matrix(armature, "hand.L") @ Vector((0, 0.12, 0))})
    place = cup.location.copy()
    api.configure(armature, influence=1)
    assert misses(Sight.of(armature, "eye.L"), place, range(90, 100)).max() < 5
    assert len(reasons(armature, "reaching")) == 2
    before = face_poses(armature)
    api.keep(armature)
    assert changed_frames(before, face_poses(armature)) == []


@pytest.mark.parametrize(
    ("build", "hand"),
    [
        (lambda: import_rig("rocketbox_female_facial.fbx")[0], "Bip01 L Hand"),
        (lambda: import_rig("cesium_man.glb")[0], "Skeleton_arm_joint_L__2_"),
        (lambda: skeletons.rigify(False), "DEF-hand.L"),
    ],
)
def test_both_hands_are_found(build, hand):
    api.add_character(armature := build())
    found = dict(find_palms(armature, armature.attention.head_bone, 1.0))
    assert len(found) == 2
    assert hand in found


def test_the_cafe_shows_a_sound_a_wave_and_a_reach():
    bpy.context.window.scene = catalogue.build("cafe")
    guests = [each for each in api.characters_in(scene()) if each.name != "Waiter"]
    heard, followed = ({g for g in guests if reasons(g, r)} for r in ("sound", "following"))
    assert len(heard) >= 2
    assert len(followed - heard) >= 3
    assert sum(len(reasons(each, "reaching")) for each in guests) == 2
    assert api.problems() == []
