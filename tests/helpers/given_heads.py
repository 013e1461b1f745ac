"""Heads that are animated already, and the eyes that they are given."""

from itertools import pairwise

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from measure import Sight, frames, over, scene
from visual_attention import api, compat
from visual_attention.demos.mannequin import add_mannequin


def key_frames(owner, path, values, first=1):
    """A linear key on every frame, as a capture has."""
    owner.keyframe_insert(path, frame=first)
    animation, values = owner.id_data.animation_data, np.reshape(values, (len(values), -1))
    curves = compat.curves_by_channel(animation.action, compat.slot_of(animation))
    for index, column in enumerate(values.T):
        curve = curves[owner.path_from_id(path), index]
        curve.keyframe_points.clear()
        curve.keyframe_points.add(len(column))
        keys = np.column_stack([np.arange(len(column)) + first, column])
        curve.keyframe_points.foreach_set("co", keys.ravel())
        curve.keyframe_points.foreach_set("interpolation", [1] * len(column))
        curve.update()
    owner.id_data.update_tag()


def key_turns(armature, bone, turns):
    """`turns` are quaternions in the world, from the rest pose."""
    posed = armature.pose.bones[bone]
    rest = (armature.matrix_world @ posed.bone.matrix_local).to_quaternion()
    keys = [rest.inverted() @ each @ rest for each in turns]
    for before, each in pairwise(keys):
        each.make_compatible(before)
    posed.rotation_mode = "QUATERNION"
    key_frames(posed, "rotation_quaternion", [each[:] for each in keys])


def turns_of(yaw, pitch=0.0):
    """Degrees to the left and up, for a rig that faces -Y."""
    pairs = np.radians(np.column_stack(np.broadcast_arrays(yaw, pitch)))
    return [Quaternion((0, 0, 1), y) @ Quaternion((1, 0, 0), -p) for y, p in pairs]


def holds_and_turns(stops, hold=1.5, turn=0.5, fps=24):
    """The yaw on each frame, and the time at which each turn begins."""
    times = np.arange(round((len(stops) * (hold + turn) - turn) * fps)) / fps
    begins = hold + np.arange(len(stops) - 1) * (hold + turn)
    shares = ((times[:, None] - begins) / turn).clip(0, 1)
    return stops[0] + shares**2 * (3 - 2 * shares) @ np.diff(stops), begins


def keyed_head(yaw, pitch=0.0, fps=24, with_mesh=False, **settings):
    scene().render.fps, scene().frame_end = fps, len(yaw)
    armature = add_mannequin("Actor")
    if not with_mesh:
        bpy.data.objects.remove(armature.children[0])
    key_turns(armature, "head", turns_of(yaw, pitch))
    api.add_character(armature, **{"parts": "EYES", "seed": 1} | settings)
    return armature


def play_recording(armature, head, face, up):
    """The body takes the slow part of the turns, and the head the rest."""
    bpy.context.view_layer.update()
    yaw = np.unwrap(np.arctan2(face[:, 0], -face[:, 1]))
    slow = np.convolve(np.pad(yaw, 36, "edge"), np.hanning(73) / np.hanning(73).sum(), "valid")
    axes = np.stack([np.cross(up, face), -face, up], axis=-1)
    turns = [
        Quaternion((0, 0, 1), -body) @ Matrix(each).to_quaternion()
        for body, each in zip(slow, axes, strict=True)
    ]
    key_turns(armature, head, turns)
    armature.rotation_mode = "XYZ"
    key_frames(
        armature, "rotation_euler", np.array(armature.rotation_euler) + np.outer(slow, (0, 0, 1))
    )
    scene().frame_start, scene().frame_end = 1, len(face)


def head_and_gaze(armature, during=None):
    """Two arrays (frames, 3) of directions in the world."""
    head, left, right = (Sight.of(armature, bone) for bone in ("head", "eye.L", "eye.R"))
    found = over(
        during or frames(),
        lambda: [head.direction(), (left.direction() + right.direction()).normalized()],
    )
    return found[:, 0], found[:, 1]


def yaw_of(directions):
    return np.degrees(np.unwrap(np.arctan2(directions[:, 0], -directions[:, 1])))
