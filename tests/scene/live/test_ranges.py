"""How a take begins, and what a change of the scene's range does to it."""

import bpy
import pytest

from measure import (
    Sight,
    around,
    ball,
    changed_frames,
    closure,
    face_poses,
    gap,
    key,
    misses,
    over,
    reopen,
    scene,
    shot,
    skeleton,
    steps,
)
from visual_attention import api


def test_a_shot_opens_settled_on_its_first_look_except_in_classic():
    armature, vase = skeleton(), ball(around(45))
    api.add_perceivable(vase)
    head, eye = Sight.of(armature), Sight.of(armature, "eye.L")
    assert misses(eye, vase, range(1, 20)).max() < 2
    assert steps(over(range(1, 20), head.direction)).max() < 0.3
    api.configure(armature, start_settled=False)
    assert misses(eye, vase, [1])[0] > 40
    api.configure(armature, preset="CLASSIC", start_settled=True)
    assert misses(head, vase, [1])[0] < 2
    api.configure(armature, preset="CLASSIC")
    assert misses(head, vase, [1])[0] > 40


def test_a_settled_start_does_not_foresee_what_appears_just_after():
    armature, vase = skeleton(), ball(around(45))
    key(vase, "hide_render", f1=True, f4=False)
    api.add_perceivable(vase)
    assert misses(Sight.of(armature, "eye.L"), vase, range(1, 6)).min() > 40


def test_a_loop_that_opens_settled_comes_back_to_its_first_look():
    armature, vase = skeleton(end=160, loop=True), ball(around(45))
    api.add_perceivable(vase)
    assert misses(Sight.of(armature, "eye.L"), vase, [1, *range(140, 161)]).max() < 2
    assert gap(*face_poses(armature, [1, 160])) < 0.01


@pytest.mark.parametrize("saved", [False, True])
def test_narrowing_the_range_never_gives_another_take(saved, tmp_path):
    armature = shot(240)
    api.add_cue(armature, around(-70), 186, 200, turn_time=1)
    whole = face_poses(armature)
    if saved:
        reopen(tmp_path)
        armature = scene().objects["Viewer"]
    scene().frame_start, scene().frame_end = 121, 180
    api.refresh()
    assert changed_frames(whole[120:180], face_poses(armature)) == []
    looks = api.looks(armature)
    assert (looks[0].start, looks[-1].end) == (121, 180)
    api.bake(armature)
    assert changed_frames(whole[120:180], face_poses(armature)) == []


def test_a_take_starts_anew_when_it_is_fitted_or_the_shot_moves_clear_of_it():
    armature = shot(240)
    whole = face_poses(armature)
    scene().frame_start = 121
    api.fit_take()
    assert gap(face_poses(armature, [121]), whole[:1]) < 0.01
    scene().frame_start, scene().frame_end = 1001, 1100
    assert changed_frames(whole[:100], face_poses(armature)) == []


def test_a_loop_follows_the_range_until_it_is_saved_for_a_farm(tmp_path):
    armature = shot(240)
    face_poses(armature, [1])
    api.configure(armature, loop=True)
    face_poses(armature, [1])
    scene().frame_end = 160
    whole = face_poses(armature)
    assert gap(whole[0], whole[-1]) < 0.01
    reopen(tmp_path)
    scene().frame_start, scene().frame_end = 41, 100
    assert changed_frames(whole[40:100], face_poses(scene().objects["Viewer"])) == []
    assert "loops over frames 1 to 160" in api.problems()[0].message
    assert api.problems()[0].fix == "attention.fit_take"
    bpy.ops.attention.fit_take(subject="Viewer")
    fitted = face_poses(scene().objects["Viewer"])
    assert gap(fitted[0], fitted[-1]) < 0.01
    assert api.problems() == []


@pytest.mark.parametrize(("end", "is_met"), [(186, True), (197, False), (200, False)])
def test_a_loop_keeps_clear_of_a_late_cue_or_says_that_it_cannot(end, is_met):
    armature = skeleton(end=200, loop=True)
    api.add_cue(armature, around(-30), 1, 40)
    api.add_cue(armature, around(40), 165, end)
    assert (misses(Sight.of(armature, "eye.L"), around(40), range(165, end)).max() < 2) == is_met
    assert ["Loop" in each for each in api.cue_problems(armature).values()] == [True] * (not is_met)
    first, last = face_poses(armature, [1, 200])
    assert gap(first, last) < 0.01


def test_a_blink_placed_in_the_seam_of_a_loop_shuts():
    armature = skeleton(end=200, loop=True, blink_rate=0)
    api.add_cue(armature, around(0), 1, 200)
    api.add_blink(armature, 194)
    assert closure(armature, [194])[0] > 0.95


def test_a_loop_closes_on_its_locked_first_frame():
    armature = shot(200, loop=True)
    before = face_poses(armature)
    api.lock(armature, 50)
    assert changed_frames(before, face_poses(armature)) == []
    api.add_cue(armature, around(70), 1, 30)
    first, last = face_poses(armature, [1, 200])
    assert max(gap(first, last), gap(first, before[0])) < 0.01
