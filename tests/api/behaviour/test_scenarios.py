"""The classic model's scenarios, judged on the evaluated pose."""

import bpy
import numpy as np
import pytest

from measure import (
    Sight,
    around,
    ball,
    frames,
    interpolate,
    key,
    misses,
    over,
    scene,
    steps,
    viewer,
)
from visual_attention import api
from visual_attention.demos import catalogue

pytestmark = pytest.mark.model

ON = 4.0  # Degrees


def watch(name, *targets):
    """For each target, whether the viewer's face is on it, frame by frame."""
    bpy.context.window.scene = catalogue.build(name)
    sight, objects = (
        Sight.of(scene().objects["Viewer"]),
        [scene().objects[each] for each in targets],
    )
    return over(frames(), lambda: [sight.miss(obj) for obj in objects]).T


def seconds(start, end):
    return slice(round(start * 24), round(end * 24))


def first_held(on, least=6):
    """The first frame of the first run of `least` frames."""
    runs = np.flatnonzero(np.convolve(on, np.ones(least), "valid") == least)
    assert len(runs)
    return runs[0]


def test_a_bouncing_ball_is_tracked_then_left_then_glanced_at_when_it_stops():
    (miss,) = watch("bouncing-ball", "Ball")
    assert np.median(miss[seconds(1, 4)]) < 2
    assert miss[seconds(1, 4)].max() < 10
    assert np.mean(miss[seconds(5.5, 8)] > 10) > 0.6
    assert miss[seconds(8.3, 9.6)].min() < 1


def test_a_ball_is_not_looked_at_until_it_enters_the_view():
    (miss,) = watch("field-of-view", "Ball")
    assert miss[seconds(0, 4.5)].min() > 45
    assert np.median(miss[seconds(7.5, 9)]) < ON


def test_a_small_near_sphere_comes_before_a_big_far_cube():
    sphere, cube = watch("size", "Sphere", "Cube") < ON
    assert first_held(sphere) < first_held(cube)


def test_a_huge_mover_takes_the_gaze_from_a_small_one_and_holds_it():
    orange, purple = watch("two-movers", "Orange Ball", "Purple Ball") < 6
    assert first_held(orange) < first_held(purple)
    assert purple[seconds(4, 9)].mean() > 0.9


def test_red_and_yellow_come_first_and_long_then_each_dull_one_gets_a_glance():
    red, yellow, *dull = watch("colour", "Red", "Yellow", *(f"Dull {n}" for n in range(1, 6))) < 2
    shown = seconds(0, 9.2)
    for glance in dull:
        assert first_held(glance, 4) > max(first_held(red), first_held(yellow))
        assert 1.5 * glance[shown].sum() < min(red.sum(), yellow.sum())


def test_each_of_a_group_looks_at_the_others_faces():
    bpy.context.window.scene = catalogue.build("group")
    people = [Sight.of(scene().objects[name]) for name in ("Ada", "Ben", "Cleo", "Dev")]
    pairs = [(a, b) for a in people for b in people if a is not b]
    miss = over(frames(), lambda: [a.miss(b) for a, b in pairs])
    assert ((miss < ON).sum(axis=0) > 12).all()


@pytest.mark.parametrize("moved", [True, False])
def test_a_thing_moved_while_out_of_view_gets_a_second_look(moved):
    armature = viewer("CLASSIC", 260, fov_horizontal=1.8)
    thing = ball(around(40))
    key(
        thing, "location", f1=around(40), f130=around(25 if moved else 40, 3, 2 if moved else 1.622)
    )
    interpolate(thing, "CONSTANT")
    api.add_perceivable(thing)
    turned = (0, 0, -2.6)
    key(armature, "rotation_euler", f95=(0, 0, 0), f110=turned, f160=turned, f175=(0, 0, 0.4))
    miss = misses(Sight.of(armature), thing)
    assert miss[:60].min() < 1
    assert ((miss[165:] < 1).sum() > 5) == moved


def test_a_daydream_mixes_large_and_small_jumps_on_curved_paths():
    armature = viewer("CLASSIC", 1200)
    directions = over(frames(), Sight.of(armature).direction)
    speed = steps(directions)
    edges = np.flatnonzero(np.diff(speed > 0.02, prepend=False, append=False)).reshape(-1, 2)
    chords = np.array([steps(directions[[a, b]])[0] for a, b in edges])
    paths = np.array([speed[a:b].sum() for a, b in edges])
    assert (chords < 15).sum() > 3
    assert (chords > 20).sum() > 3
    assert np.median(paths / chords) > 1.002
    assert np.abs(np.degrees(np.arctan2(directions[:, 0], -directions[:, 1]))).max() < 65


def test_the_neck_stops_at_its_limit_and_a_target_out_of_reach_is_let_go():
    armature = viewer("CLASSIC", 240)
    api.add_perceivable(ball(around(93)))
    directions = over(frames(), Sight.of(armature).direction)
    assert np.degrees(np.arctan2(directions[:, 0], -directions[:, 1])).max() == pytest.approx(
        75, abs=0.2
    )
    assert api.looks(armature)[-1].target is None


def test_the_face_points_at_the_target_whatever_the_head_was_keyed_to_do():
    armature = viewer("CLASSIC")
    head = armature.pose.bones["head"]
    head.rotation_mode = "XYZ"
    key(head, "rotation_euler", f1=(0, 0, 0), f40=(0.5, -0.7, 0.3), f60=(-0.3, 0.4, 0))
    thing = ball(around(40))
    api.add_perceivable(thing, never_tires=True)
    assert misses(Sight.of(armature), thing, range(30, 96)).max() < 0.5


def test_influence_is_keyable_and_at_zero_leaves_the_pose_alone():
    armature = viewer("CLASSIC")
    thing = ball(around(40))
    api.add_perceivable(thing, never_tires=True)
    key(armature.attention, "influence", f40=1.0, f60=0.0)
    sight = Sight.of(armature)
    assert misses(sight, thing, [40])[0] < 0.5
    assert misses(sight, thing, [50])[0] == pytest.approx(20, abs=1.5)
    assert misses(sight, around(0), [60])[0] < 0.01
