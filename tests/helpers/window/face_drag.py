"""Correcting the direction of the face by its arrow."""

from math import degrees

import bpy
import driving as d
from driving import notes
from mathutils import Vector

VIOLET = (217, 102, 255)


def rig():
    return bpy.data.objects["root"]


def head():
    return rig().matrix_world @ rig().pose.bones["head"].matrix


def forward():
    return Vector(rig().attention.face_forward)


def arrow_pixels():
    return int((abs(d.pixels(d.region()).astype(int) - VIOLET).max(axis=2) < 25).sum())


def work():
    d.scene().attention.show_face = False
    yield from d.settle()
    seen = notes["face"] = {"hidden": arrow_pixels()}
    rig().attention.doubt = "Check the face."
    rig().update_tag()
    yield from d.settle()
    d.press(bpy.ops.ed.undo_push, message="Doubt")
    seen["in doubt"] = arrow_pixels()
    d.screenshot("face_in_doubt")

    before, pose = forward(), head()
    eyes, tip = d.module("operators.context.face_arrow").ends(d.scene(), rig())
    place = tip + Vector((-0.35, 0, 0))
    start, end = d.pixel_of(tip), d.pixel_of(place)

    def state():
        turn = degrees(pose.to_quaternion().rotation_difference(head().to_quaternion()).angle)
        return {
            "changed": degrees(forward().angle(before)),
            "turned": min(turn, 360 - turn),
            "doubt": bool(rig().attention.doubt),
        }

    def meanwhile():
        seen["meanwhile"] = state()
        d.screenshot("face_dragged")

    yield from d.drag(start, end, finish="ESC")
    yield from d.settle()
    seen["cancelled"] = state()
    yield from d.drag(start, end, meanwhile=meanwhile)
    yield from d.settle()
    seen["dragged"] = state()
    # The line of the new face, in the pose that was on show, passes under the mouse.
    eyes = pose @ Vector(
        d.module("operators.context.cached_results").anatomy(d.scene(), rig()).eye_point
    )
    sight = (pose.to_3x3() @ forward()).normalized()
    seen["pixels off"] = (d.pixel_of(eyes + sight * (place - eyes).length) - end).length
    seen["corrected"] = arrow_pixels()
    yield from d.tap("Z", ctrl=True)
    yield from d.settle()
    seen["undone"] = state()
    rig().attention.doubt = ""
    rig().update_tag()
    yield from d.settle()
    d.press(bpy.ops.ed.undo_push, message="Checkpoint")
