"""Blender plays an object's keys again when a driver is added or removed. That would discard a
pose which the animator has made and not keyed yet, so it is noted first and put back."""

import numpy as np
from bpy.types import Object

_CHANNELS = {
    "location": 3,
    "rotation_quaternion": 4,
    "rotation_euler": 3,
    "rotation_axis_angle": 4,
    "scale": 3,
}

Pose = dict[str, tuple[tuple[float, ...], bytes]]


def note(armature: Object) -> Pose:
    pose = {}
    for name, width in _CHANNELS.items():
        values = np.empty(width * len(armature.pose.bones), np.float32)
        armature.pose.bones.foreach_get(name, values)
        pose[name] = tuple(getattr(armature, name)), values.tobytes()
    return pose


def put_back(armature: Object, pose: Pose) -> None:
    if note(armature) != pose:
        for name, (own, bones) in pose.items():
            setattr(armature, name, own)
            armature.pose.bones.foreach_set(name, np.frombuffer(bones, np.float32).copy())
        armature.update_tag(refresh={"OBJECT", "DATA"})
