"""The animator's pose counts."""

import math

import numpy as np
import pytest
from mathutils import Vector

from measure import Sight, around, ball, bearing, frames, key, misses, over, scene, skeleton
from support import import_rig
from visual_attention import api

pytestmark = pytest.mark.model


def turn(armature, bone, **degrees):
    posed = armature.pose.bones[bone]
    posed.rotation_mode = "XYZ"
    angles = [math.radians(degrees.get(axis, 0)) for axis in "xyz"]
    key(posed, "rotation_euler", f1=angles)


def cyclist(**settings):
    armature = skeleton(end=480, **settings)
    turn(armature, "chest", x=70)
    turn(armature, "neck", x=-30)
    turn(armature, "head", x=-40)
    return armature


@pytest.mark.parametrize("preset", ["NATURAL", "CLASSIC"])
def test_a_cyclist_daydreams_about_the_level_that_the_head_is_keyed_at(preset):
    head = Sight.of(cyclist(preset=preset))
    pitch = over(frames()[::3], lambda: bearing(head)[1])
    assert abs(pitch.mean()) < 4
    assert np.abs(pitch).max() < 20


def test_a_cyclist_can_face_what_is_ahead_to_the_side_and_a_little_above():
    armature = cyclist()
    for frame, place in ((60, around(0, 9)), (160, around(45, 9)), (260, around(-20, 9, 3))):
        api.add_cue(armature, place, frame, frame + 50)
        assert misses(Sight.of(armature), place, [frame + 45])[0] < 2
    assert api.cue_problems(armature) == {}


def test_a_rig_held_in_a_pose_daydreams_about_where_that_pose_faces():
    armature, truth = import_rig("mannequiny.glb")
    scene().frame_set(10)
    armature.animation_data_clear()
    head = Sight(armature, truth["head_bone"], Vector(truth["face_forward_in_head"]), Vector())
    scene().frame_end = 480
    posed = bearing(head)
    api.add_character(armature, seed=1)
    pitch = over(frames()[::3], lambda: bearing(head)[1])
    assert pitch.mean() == pytest.approx(posed[1], abs=4)


def test_with_keep_pose_a_keyed_turn_shows_in_full_while_the_eyes_hold_the_target():
    armature, thing = skeleton(end=160, drift=0), ball(around(-20))
    api.add_perceivable(thing, never_tires=True)
    head = armature.pose.bones["head"]
    head.rotation_mode = "XYZ"
    key(head, "rotation_euler", f60=(0, 0, 0), f80=(0, math.radians(30), 0))

    def turned():
        before, after = over([50, 140], lambda: bearing(Sight.of(armature))[0])
        return after - before

    assert abs(turned()) < 3
    api.configure(armature, keep_pose=1)
    assert turned() == pytest.approx(30, abs=1.5)
    assert misses(Sight.of(armature, "eye.L"), thing, range(30, 161)).max() < 2


def test_keys_on_the_eyes_add_on_top():
    armature = skeleton()
    api.add_cue(armature, around(25), 1, 96)
    eye = Sight.of(armature, "eye.L")
    before = over([50], lambda: bearing(eye))[0]
    turn(armature, "eye.L", x=10)
    assert over([50], lambda: bearing(eye))[0] - before == pytest.approx([0, -10], abs=0.5)
