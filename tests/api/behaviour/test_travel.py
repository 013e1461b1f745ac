"""Vehicles, cuts and other travel that is not walking; and the camera over a shoulder."""

from math import radians

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from measure import (
    EYE_LEVEL,
    Sight,
    around,
    ball,
    bearing,
    box,
    changed_frames,
    empty,
    face_poses,
    interpolate,
    key,
    matrix,
    misses,
    over,
    place_of,
    scene,
    shot,
    skeleton,
    story,
)
from visual_attention import api
from visual_attention.demos import props

pytestmark = pytest.mark.model


def cabin(how="parent", **settings):
    """A passenger with her luggage and a fly, in a car that is parked."""
    armature, car = skeleton(end=200, **settings), box((0, 0, -0.1), (2, 4, 0.2), "Car")
    fly = ball(around(30, 1), "Fly", 0.01)
    key(fly, "location", f60=around(30, 1), f90=around(-30, 0.8), f120=around(10, 1, 1.3))
    luggage = ball(around(-50, 1.2, 1.2), "Luggage", 0.2)
    for obj in (armature, fly, luggage):
        if how == "parent":
            obj.parent, obj.matrix_parent_inverse = car, Matrix.Translation(-car.location)
        else:
            holder = obj.pose.bones["hips"] if how == "root bone" and obj.pose else obj
            holder.constraints.new("CHILD_OF").target = car
    api.add_perceivable(fly, luggage)
    return armature, car


def drive(car, turn=0.0):
    key(car, "location", f1=(0, 0, -0.1), f241=(0, -200, -0.1))
    key(car, "rotation_euler", f1=(0, 0, 0), f241=(0, 0, turn))


def in_car(armature, car):
    def heads():
        to_car = car.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world.inverted()
        return [(to_car @ matrix(armature, name)).to_3x3() for name in ("head", "eye.L")]

    return over(range(1, 201), heads)


@pytest.mark.parametrize("how", ["parent", "constraint", "root bone"])
def test_a_passenger_looks_as_she_does_when_parked(how):
    armature, car = cabin(how)
    told, parked = story(armature), in_car(armature, car)
    assert "Fly" in [name for name, *_ in told]
    drive(car, 2.0)
    assert story(armature) == told
    assert changed_frames(parked, in_car(armature, car)) == []
    api.configure(armature, use_riding=False)
    assert story(armature) != told


def switched(constraint, name, **values):
    key(constraint, name, **values)
    interpolate(constraint.id_data, "CONSTANT")


@pytest.mark.parametrize("name", ["influence", "enabled"])
def test_a_passenger_who_is_keyed_aboard_looks_as_she_does_when_parked(name):
    armature, car = cabin("constraint")
    switched(armature.constraints[0], name, f1=False, f40=True)
    told, parked = story(armature), in_car(armature, car)
    key(car, "location", f40=(0, 0, -0.1), f241=(0, -200, -0.1))
    key(car, "rotation_euler", f40=(0, 0, 0), f241=(0, 0, 2))
    assert story(armature) == told
    assert changed_frames(parked, in_car(armature, car)) == []


@pytest.mark.parametrize("on_bone", [False, True])
def test_a_vehicle_that_has_been_left_behind_carries_nobody(on_bone):
    armature, car = shot(120), box((0, 0, -0.1), (2, 4, 0.2), "Car")
    ride = (armature.pose.bones["hips"] if on_bone else armature).constraints.new("CHILD_OF")
    ride.target = car
    switched(ride, "influence", f1=1, f20=0)
    before = face_poses(armature)
    key(car, "location", f20=(0, 0, -0.1), f120=(0, 50, -0.1))
    assert changed_frames(before, face_poses(armature)) == []


def test_boarding_a_vehicle_that_has_driven_up_does_not_jolt_the_gaze():
    armature, car = skeleton(end=120), box((0, 0, -0.1), (2, 4, 0.2), "Car")
    api.add_perceivable(ball(around(25), "Sign"), never_tires=True)
    (ride := armature.constraints.new("CHILD_OF")).target = car
    bpy.context.view_layer.update()
    switched(ride, "influence", f1=0, f60=1)
    told, before = story(armature), face_poses(armature)
    key(car, "location", f1=(9, 30, -0.1), f50=(0, 0, -0.1))
    key(car, "rotation_euler", f1=(0, 0, 2), f50=(0, 0, 0))
    assert story(armature) == told
    assert changed_frames(before, face_poses(armature)) == []


def test_a_point_that_rides_along_stays_on_the_vehicle_through_a_second_boarding():
    armature, car = skeleton(end=200), box((0, 0, -0.1), (2, 4, 0.2), "Car")
    (ride := armature.constraints.new("CHILD_OF")).target = car
    bpy.context.view_layer.update()
    switched(ride, "influence", f1=1, f40=0, f100=1)
    # It drives her 1 m, comes back empty, and drives her again.
    key(car, "location", f1=(0, 0, -0.1), f39=(0, -1, -0.1), f100=(0, 0, -0.1), f200=(0, -9, -0.1))
    point, eye = Vector(around(30, 2)), Sight.of(armature, "eye.L")
    api.add_cue(armature, point, 20, 190, rides_along=True)
    assert over([30, 90, 101, 110, 180], lambda: eye.miss(car.matrix_world @ point)).max() < 2


def test_rides_names_a_vehicle_that_nothing_is_attached_to():
    armature, car = skeleton(end=200), empty((0, 0, 0))
    api.add_perceivable(luggage := ball(around(-50, 1.2), "Luggage"))
    told = story(armature)
    for obj in (armature, car, luggage):
        key(obj, "location", f1=obj.location.copy(), f241=obj.location + Vector((0, -200, 0)))
    assert story(armature) != told
    api.configure(armature, rides=car)
    assert story(armature) == told


def test_an_empty_that_moves_only_the_character_is_its_walk():
    armature = skeleton(end=100)
    armature.parent = empty((0, 0, 0))
    key(armature.parent, "location", f1=(0, 0, 0), f120=(0, -7, 0))
    assert "path" in {look.reason for look in api.looks(armature)}


def test_things_outside_are_glanced_at_as_they_pass():
    armature, car = cabin()
    drive(car)
    interpolate(car, "LINEAR")
    api.add_perceivable(tree := ball((7, -140, 2), "Tree", 1.5))
    on_tree = misses(Sight.of(armature, "eye.L"), tree) < 4
    assert 6 < on_tree.sum() < 48
    assert [look.reason for look in api.looks(armature) if look.target == tree] == ["salient"]


@pytest.mark.parametrize("is_walled", [False, True])
def test_a_far_thing_outside_is_looked_at_once_unless_a_wall_hides_it(is_walled):
    armature, car = skeleton(end=240, max_distance=500), box((0, 0, -0.1), (2, 4, 0.2), "Car")
    armature.parent = car
    drive(car)
    interpolate(car, "LINEAR")
    api.add_perceivable(tower := ball((60, -300, 2), "Tower", 1, (0.1, 0.1, 0.1)))
    key(tower, "hide_render", f1=True, f90=False)
    if is_walled:
        box((3, -200, 2), (0.2, 300, 8))
    frames = sum(look.end - look.start for look in api.looks(armature) if look.target)
    assert frames == 0 if is_walled else 0 < frames < 60


@pytest.mark.parametrize("rides_along", [False, True])
def test_a_point_cue_stays_in_the_world_or_rides_along(rides_along):
    armature, car = cabin()
    drive(car, 0.3)
    point = Vector((1, -2, 1.5) if rides_along else (30, -150, 5))
    api.add_cue(armature, point, 60, 100, rides_along=rides_along)
    eye = Sight.of(armature, "eye.L")
    miss = over(
        range(60, 101), lambda: eye.miss(car.matrix_world @ point if rides_along else point)
    )
    assert miss.max() < 2


@pytest.mark.parametrize("moves", [False, True])
def test_a_fellow_passenger_follows_a_cue_that_rides_along_and_that_can_be_kept(moves):
    armature, car = cabin()
    other = skeleton(end=200, name="Other", place=(0.5, 1, 0.1), seed=2, follow_gaze=1)
    other.parent, car.location.x = car, 5
    if moves:
        drive(car)
    point, eye = Vector((2, -2, 2.5)), Sight.of(other, "eye.L")
    api.add_cue(armature, point, 30, 110, rides_along=True)
    for _ in ("free", "kept"):
        assert over(range(50, 90), lambda: eye.miss(car.matrix_world @ point)).min() < 2
        api.keep(other)


def test_the_button_makes_a_point_ride_from_where_it_is():
    armature, car = cabin()
    drive(car)
    scene().frame_set(80)
    cue = api.add_cue(armature, place_of(car) + Vector((1, -2, 1.5)), 60, 100)
    bpy.context.view_layer.objects.active = armature
    armature.select_set(True)
    bpy.ops.attention.ride_along()
    assert cue.rides_along
    assert cue.point[:] == pytest.approx((1, -2, 1.5), abs=1e-3)


@pytest.mark.parametrize("is_driver", [False, True])
def test_a_driver_watches_the_road(is_driver):
    armature, car = cabin(is_driver=is_driver)
    drive(car)
    interpolate(car, "LINEAR")
    on_road = np.abs(over(range(1, 201), lambda: bearing(Sight.of(armature, "eye.L"))[0])) < 10
    assert (on_road.mean() > 0.7) == is_driver


@pytest.mark.parametrize("preset", ["NATURAL", "CLASSIC"])
@pytest.mark.parametrize(
    ("path", "value"),
    [("location", (0, -2, 0)), ("location", (2, 0, 0)), ("rotation_euler", (0, 0, 2))],
)
def test_frames_before_a_cut_do_not_change(path, value, preset):
    armature = shot(160, preset=preset)
    before = face_poses(armature)
    key(armature, path, f1=(0, 0, 0), f100=value)
    interpolate(armature, "CONSTANT")
    assert min(changed_frames(before, face_poses(armature))) >= 100
    assert "path" not in {look.reason for look in api.looks(armature)}


@pytest.mark.parametrize(("way", "walks"), [((0, -7, 0), True), ((7, 0, 0), False)])
@pytest.mark.parametrize("step", [1, 3])
def test_only_a_body_that_goes_the_way_it_faces_watches_its_path(way, walks, step):
    armature = skeleton(end=100)
    key(armature, "location", **{f"f{f}": Vector(way) * f / 50 for f in range(1, 140, step)})
    interpolate(armature, "CONSTANT")
    assert ("path" in {look.reason for look in api.looks(armature)}) == walks


@pytest.mark.parametrize("side", [1, -1])
def test_the_eyeline_is_cheated_to_just_outside_the_cameras_cone(side):
    listener = skeleton(end=480, avoid_camera=True, camera_angle=radians(10))
    speaker = skeleton(end=480, name="Speaker", place=(0, -1.5, 0), turn=np.pi, seed=2)
    camera = props.add_camera(scene(), tuple(around(8 * side, 2.5)), (0, 0, EYE_LEVEL), 50)
    api.set_speech(speaker, [(1, 480)])
    eyes = [Sight.of(listener, f"eye.{each}") for each in "LR"]

    def measures():
        sight, start = eyes[0].direction() + eyes[1].direction(), Sight.of(listener).start()
        places = Sight.of(speaker).start(), camera.location
        return [*(np.degrees(sight.angle(each - start)) for each in places), sight.x]

    to_face, to_camera, left = over(range(20, 481), measures).T
    assert (near := to_face < 7).mean() > 0.65
    assert to_camera.min() > 9.7
    assert (left[near] * side < 0).mean() > 0.95
