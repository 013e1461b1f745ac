"""A waiter drops a tray, heads turn in a wave, and a guest reaches for a cup."""

from math import atan2

import bpy
from bpy.types import Object, Scene
from mathutils import Vector

from .. import api
from .mannequin import add_mannequin
from .materials import plain
from .modelling import Sculpture, column
from .motion import idle, key_turn, walk
from .props import SHIRTS, TABLE_HEIGHT, add_box, add_camera, add_table, frame_at, key_path, put

# Places on the floor. The first two are near enough to hear the tray, and the rest see them look.
_GUESTS = ((-0.9, 1.0), (-0.3, 1.9), (0.5, 2.7), (1.2, 2.2), (2.1, 3.0), (2.7, 2.1), (1.6, 0.2))
_TABLES = ((-0.3, 1.0), (0.6, 1.9))
_FACING = Vector((-0.6, -6.0))
_WAITER_FROM, _WAITER_TO = (-2.4, 2.9), (-1.6, 0.3)
# In seconds.
_DROP, _FALL = 2.6, 0.47
_REACH, _GRASP, _LIFTED, _LOWER, _PUT = 7.2, 8.0, 9.0, 10.0, 10.9
_TRAY_HEIGHT, _CUP_HEIGHT = 1.12, 0.1


def cafe(scene: Scene) -> None:
    waiter = add_mannequin("Waiter", color=(0.8, 0.8, 0.8), scene=scene)
    guests = []
    for index, place in enumerate(_GUESTS):
        x, y = _FACING - Vector(place)
        shirt = SHIRTS[index % len(SHIRTS)]
        guests.append(add_mannequin("Guest", (*place, 0), atan2(x, -y), shirt, waiter, scene))
    for seed, guest in enumerate(guests[:-1]):
        idle(guest, scene.frame_start, scene.frame_end, seed)
    for x, y in _TABLES:
        add_table(scene, x, y, 0.6, 0.6)
    tray, cup = _drop_tray(scene, waiter), _take_cup(scene, guests[-1])
    add_camera(scene, (0.1, -5.4, 1.8), (0.15, 1.0, 0.95), 38)

    api.add_characters(guests, seed=1, follow_gaze=0.9, restlessness=0.5)
    api.add_character(waiter, seed=20)
    api.configure(guests[-1], use_hand_eye=True)
    api.add_perceivable(cup, importance=0.2)
    api.add_cue([*guests[:-1], waiter], cup, scene.frame_start, scene.frame_end, kind="IGNORE")
    api.add_sound(tray, frame_at(_DROP + _FALL), loudness=0.25, scene=scene)


def _drop_tray(scene: Scene, waiter: Object) -> Object:
    walk(waiter, [_WAITER_FROM, _WAITER_TO], scene.frame_start, frame_at(_DROP))
    tray = add_box(scene, "Tray", (0, 0, 0), (0.45, 0.32, 0.03), plain("Tray", (0.7, 0.1, 0.05)))
    start, end = Vector(_WAITER_FROM), Vector(_WAITER_TO)
    ahead = (end - start).normalized()

    def place(time: float) -> Vector:
        falling = min(max(time - _DROP, 0) / _FALL, 1)
        x, y = start.lerp(end, min(time / _DROP, 1)) + ahead * (0.42 + 0.35 * falling)
        return Vector((x, y, _TRAY_HEIGHT - (_TRAY_HEIGHT - 0.015) * falling**2))

    key_path(tray, 0, _DROP + _FALL + 0.1, place)
    for side in "LR":
        for frame in range(scene.frame_start, frame_at(_DROP) + 1):
            key_turn(waiter, f"upper_arm.{side}", frame, -0.1)
            key_turn(waiter, f"forearm.{side}", frame, -1.25)
        key_turn(waiter, f"forearm.{side}", frame_at(_DROP + 1), -0.2)
        for bone in ("thigh", "shin", "foot"):
            key_turn(waiter, f"{bone}.{side}", frame_at(_DROP + 0.3), 0)
    return tray


def _take_cup(scene: Scene, guest: Object) -> Object:
    at_rest, reaching, lifted = (0.0, 0.0, 0.0), (-0.45, 0.0, -0.55), (-0.5, 0.0, -1.5)
    times = (_REACH, _GRASP, _GRASP + 0.3, _LIFTED, _LOWER, _PUT, _PUT + 0.4, _PUT + 1.1)
    poses = (at_rest, reaching, reaching, lifted, lifted, reaching, reaching, at_rest)
    for time, (shoulder, lean, elbow) in zip(times, poses, strict=True):
        key_turn(guest, "upper_arm.L", frame_at(time), shoulder, lean=lean)
        key_turn(guest, "forearm.L", frame_at(time), elbow)

    def palm(time: float) -> Vector:
        scene.frame_set(frame_at(time))
        posed = guest.evaluated_get(bpy.context.evaluated_depsgraph_get())
        hand = posed.matrix_world @ posed.pose.bones["hand.L"].matrix
        return hand @ Vector((0, 0.12, 0))

    mug = Sculpture()
    rings = [(0, 0, z * _CUP_HEIGHT, radius, radius) for z, radius in ((0.5, 0.045), (-0.5, 0.035))]
    mug.add(column(rings, 16), plain("Cup", (0.85, 0.05, 0.1), 0.3))
    cup = put(scene, mug.to_object("Cup"))
    key_path(cup, _GRASP, _PUT, palm)
    x, y, z = palm(_GRASP)
    top = add_table(scene, x + 0.05, y - 0.1, 0.45, 0.45)
    top.location.z += z - _CUP_HEIGHT / 2 - TABLE_HEIGHT
    scene.frame_set(scene.frame_start)
    return cup
