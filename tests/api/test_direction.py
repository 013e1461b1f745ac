import math
from itertools import pairwise

import bpy
import numpy as np
import pytest

from measure import (
    GREY,
    Sight,
    around,
    ball,
    box,
    busy_set,
    empty,
    faced,
    frames,
    gap,
    key,
    matrix,
    misses,
    over,
    poses,
    reopen,
    scene,
    seen,
    steps,
    story,
    viewer,
)
from visual_attention import api
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.presets import PRESETS

pytestmark = pytest.mark.model


@pytest.mark.parametrize("start", [0, 1, 1001])
@pytest.mark.parametrize(("fps", "base"), [(24, 1), (25, 1), (30, 1.001), (60, 1)])
@pytest.mark.parametrize(("preset", "bone"), [("CLASSIC", "head"), ("NATURAL", "eye.R")])
def test_a_cue_is_met_on_all_its_frames_and_changes_nothing_two_seconds_before(
    preset, bone, fps, base, start
):
    armature = busy_set(preset, start + 6 * fps)
    scene().frame_start, scene().render.fps, scene().render.fps_base = start, fps, base
    first, last = start + 4 * fps + 3, start + 5 * fps
    cup = ball(around(-65, 1.5, 1.2), "Cup")
    key(cup, "location", **{f"f{first - 9}": cup.location.copy(), f"f{last + 9}": around(-30, 1.5)})
    early = range(start, first - 2 * fps, 3)
    before = poses(armature, early)
    api.add_cue(armature, cup, start=first, end=last)
    assert misses(Sight.of(armature, bone), cup, range(first, last + 1)).max() < 2
    assert np.array_equal(poses(armature, early), before)


@pytest.mark.parametrize("first", [1, 3, 12])
def test_a_cue_at_the_very_start_is_met_without_a_snap(first):
    armature = viewer(parts="HEAD")
    api.add_cue(armature, around(60), first, first + 10)
    sight = Sight.of(armature)
    assert misses(sight, around(60), range(first, first + 11)).max() < 2
    assert steps(over(frames(), sight.direction)).max() < 10


def test_where_cues_overlap_the_later_one_wins_and_the_earlier_resumes():
    armature = viewer("CLASSIC", 160)
    api.add_cue(armature, around(-30), 70, 90)
    api.add_cue(armature, around(40), 30, 150)
    sight = Sight.of(armature)
    assert misses(sight, around(40), [*range(30, 63), *range(112, 151)]).max() < 2
    assert misses(sight, around(-30), range(70, 91)).max() < 2


def test_a_cue_can_name_a_bone_even_the_characters_own_hand():
    armature, other = viewer(), add_mannequin("Other", around(30, 2, 0))
    api.add_cue(armature, other, 25, 35, bone="hand.L")
    api.add_cue(armature, other, 70, 80)
    eye = Sight.of(armature, "eye.L")
    assert misses(eye, matrix(other, "hand.L").translation, [30])[0] < 2
    assert misses(eye, Sight.of(other), [75])[0] < 2
    armature.pose.bones["upper_arm.L"].rotation_mode = "XYZ"
    armature.pose.bones["upper_arm.L"].rotation_euler.x = -1.2
    api.add_cue(armature, armature, 50, 55, bone="hand.L")
    scene().frame_set(52)
    assert eye.miss(matrix(armature, "hand.L").translation) < 2


@pytest.mark.parametrize("kind", ["LOOK_AHEAD", "LOOK_AWAY", "IGNORE"])
def test_a_cue_takes_the_gaze_off_the_subject_for_its_frames(kind):
    armature, thing = viewer("CLASSIC", 160), ball(around(60))
    api.add_perceivable(thing, never_tires=True)
    api.add_cue(armature, None if kind == "LOOK_AHEAD" else thing, 70, 100, kind=kind)
    sight = Sight.of(armature)
    miss = misses(sight, thing)
    assert max(miss[30], miss[150]) < 1
    assert miss[69:100].min() > (25 if kind != "IGNORE" else 8)
    assert kind != "LOOK_AHEAD" or misses(sight, around(0, 99), range(70, 101)).max() < 2


def test_eyes_only_leaves_the_head_and_head_only_leaves_the_eyes():
    armature = viewer(end=130)
    api.add_cue(armature, around(44), 1, 39)
    api.add_cue(armature, around(20), 40, 50, parts="EYES")
    api.add_cue(armature, around(-40), 100, 110, parts="HEAD")
    head, eye = Sight.of(armature), Sight.of(armature, "eye.L")
    assert misses(eye, around(20), range(40, 51)).max() < 2
    assert misses(head, around(44), range(30, 51)).max() < 2
    assert misses(head, around(-40), range(100, 111)).max() < 2
    assert over(range(100, 111), lambda: (head.direction() - eye.direction()).length).max() < 0.01


def test_the_manual_target_is_a_short_cue_that_is_moved_by_setting_it_again():
    armature, thing = viewer("CLASSIC", 130), ball(around(40))
    api.add_perceivable(thing, never_tires=True)
    api.set_target(armature, around(-10), 60)
    api.set_target(armature, around(-30), 62)
    assert len(armature.attention.cues) == 1
    assert misses(Sight.of(armature), around(-30), [60])[0] < 2
    assert misses(Sight.of(armature), thing, [120])[0] < 2


def test_a_kept_look_survives_a_change_of_mind():
    armature = busy_set()
    look = api.looks(armature)[1]
    api.keep_look(armature, look.start + 2)
    api.remove_perceivable(look.target)
    api.new_take(armature)
    assert misses(Sight.of(armature, "eye.L"), look.target, [look.end])[0] < 2


def test_locked_frames_are_kept_exactly_whatever_changes(tmp_path):
    armature = busy_set(end=140)
    before, told = poses(armature), story(armature)
    api.lock(armature, 60)
    assert gap(poses(armature), before) < 0.001
    scene().objects["Right"].location = around(-10)
    api.configure(armature, preset="CLASSIC", seed=9)
    api.add_cue(armature, around(-60), 20, 130)
    reopen(tmp_path)
    armature = scene().objects["Viewer"]
    after = poses(armature)
    assert gap(after[:60], before[:60]) < 0.001
    assert gap(after[100:], before[100:]) > 10
    assert steps(over(frames(), Sight.of(armature).direction)).max() < 10
    assert story(armature)[0] == told[0]
    api.unlock(armature)
    assert gap(poses(armature)[:60], before[:60]) > 20


@pytest.mark.parametrize("seed", range(3))
def test_no_look_rests_near_the_camera_across_a_cut(seed):
    armature = viewer(end=480, seed=seed, avoid_camera=True, camera_angle=math.radians(15))
    places = {1: around(5), 241: around(-25)}
    for frame, place in places.items():
        camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        camera.location = place
        scene().collection.objects.link(camera)
        scene().timeline_markers.new("Cut", frame=frame).camera = camera
    api.add_perceivable(ball(around(8, 5), "Behind the camera"))
    eye = Sight.of(armature, "eye.L")
    miss = np.concatenate(
        [misses(eye, places[1], range(1, 241)), misses(eye, places[241], range(241, 481))]
    )
    resting = steps(over(frames(), eye.direction)) < 1
    assert miss[1:][resting][3:].min() > 15
    assert "Behind the camera" in seen(armature)
    api.add_cue(armature, camera, 300, 310)
    assert misses(eye, camera, [305])[0] < 2


def test_each_perceivable_has_a_plain_answer():
    armature = viewer(max_distance=10)
    places = {
        "Chosen": around(10),
        "Dull": around(-20),
        "Behind": around(180),
        "Far": around(0, 20),
    }
    api.add_perceivable(
        *(ball(p, n, color=GREY if n == "Dull" else (1, 0, 0)) for n, p in places.items())
    )
    answers = {each.target.name: each for each in api.explain(armature, 20)}
    assert {name: each.verdict for name, each in answers.items()} == {
        "Chosen": "chosen",
        "Dull": "outranked",
        "Behind": "out of view",
        "Far": "too far",
    }
    assert answers["Dull"].outranked_by == "Chosen"
    assert answers["Chosen"].color == pytest.approx(1)
    assert answers["Chosen"].salience == pytest.approx((answers["Chosen"].size + 1) / 2)
    assert api.explain(armature, 90)[0].verdict == "already known"


def test_unsound_cues_are_flagged_and_skipped_but_kept():
    armature = busy_set()
    before = poses(armature)
    api.add_cue(armature, around(50), 20, 30).end = 10
    api.add_cue(armature, around(50), 500, 510)
    api.add_cue(armature, gone := empty(around(50)), 20, 30)
    bpy.data.objects.remove(gone)
    assert gap(poses(armature), before) < 0.001
    api.add_cue(armature, around(178), 60, 70)
    api.add_cue(armature, around(10), 92, 96)
    faults = api.cue_problems(armature)
    assert len(armature.attention.cues) == 5
    assert len(faults) == 4
    for index, words in enumerate(["ends before", "outside", "not in the scene", "joint limits"]):
        assert words in faults[index]


def test_importance_color_and_weights_change_who_comes_first():
    armature = viewer("CLASSIC")
    red, grey = ball(around(20), "Red"), ball(around(-20), "Grey", 0.3, GREY)
    api.add_perceivable(red, grey)
    assert faced(armature, [red, grey])[0] == "Red"
    api.configure(armature, color_weight=0)
    assert faced(armature, [red, grey])[0] == "Grey"
    api.configure(armature, color_weight=1)
    api.add_perceivable(red, color=(0.01, 0.01, 0.01))
    assert faced(armature, [red, grey])[0] == "Grey"
    key(grey.attention_perceivable, "importance", f50=0.0, f51=1.0)
    assert np.flatnonzero(misses(Sight.of(armature), grey) < 0.5)[0] in range(55, 75)


def test_a_collection_can_be_one_thing_or_a_limit_on_what_is_perceived():
    armature, pair = viewer("CLASSIC", 140), bpy.data.collections.new("Pair")
    scene().collection.children.link(pair)
    for yaw in (20, 40):
        pair.objects.link(ball(around(yaw), f"At {yaw}"))
    api.add_perceivable(pair, ball(around(-30), "Outside"))
    api.configure(armature, perceives=pair)
    assert set(seen(armature)) == {"At 20", "At 40"}
    api.add_perceivable(pair, as_one=True)
    assert seen(armature) == ["Pair"]
    assert misses(Sight.of(armature), around(30), [30])[0] < 1


def test_a_look_at_point_takes_the_place_of_the_middle():
    armature, tower = viewer("CLASSIC"), box(around(30), (0.3, 0.3, 3))
    api.add_perceivable(tower, point=(0, 0, 1), never_tires=True)
    assert misses(Sight.of(armature), around(30, 3, 2.622), [40])[0] < 1


def test_the_temperaments_are_visibly_different():
    armature = busy_set(end=720)
    speed = {}
    for preset in PRESETS:
        api.configure(armature, preset=preset)
        speed[preset] = steps(over(frames(), Sight.of(armature).direction))
        speed[preset] = np.percentile(speed[preset], 90)
    order = [speed[name] for name in ("SLEEPY", "CALM", "CURIOUS", "NERVOUS")]
    assert all(more > 1.15 * less for less, more in pairwise(order)), speed


def test_settings_copy_but_each_keeps_its_seed():
    source, other = viewer("NERVOUS"), viewer(name="Other", seed=2)
    api.copy_settings(source, other)
    assert (other.attention.restlessness, other.attention.seed) == (
        source.attention.restlessness,
        2,
    )
