"""A copy of an armature at rest, on which controls are moved to see what they do.

Editing a large rig makes Blender copy all of it again. So each pose that is to be tried is a frame
of an action, and the user's scene, pose and animation are never touched.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import cast

import bpy
import numpy as np
from bpy.types import ID, ArmatureModifier, Depsgraph, Object, PoseBone
from mathutils import Quaternion

from ... import compat
from .links import LAYER_NAME, follows, links, relink
from .skeleton import Array, data_of

NAME = "Visual Attention (trial)"

# For each bone, (6,): a rotation vector and then a shift, as its own channels would hold them.
Pose = Mapping[str, Array]


class Trial:
    """The copy follows no other objects, except those that it moves itself, such as a spline."""

    def __init__(self, armature: Object, made: list[ID]) -> None:
        self._armature, self._made = armature, made
        self._copies: dict[Object, Object] = {}
        self._follows = cache(lambda obj: follows(obj, armature))

    @cached_property
    def copy(self) -> Object:
        """The copy is made when it is first needed, which for a rig without controls is never."""
        self._scene = bpy.data.scenes.new(NAME)
        anchor = bpy.data.objects.new(NAME, mesh := bpy.data.meshes.new(NAME))
        self._made += (self._scene, anchor, mesh)
        self._put_at_rest(copy := self._copy_of(self._armature))
        # In a scene, the copy would count as a character. A modifier has it evaluated from outside.
        modifier = cast(ArmatureModifier, anchor.modifiers.new(NAME, "ARMATURE"))
        modifier.object, modifier.use_bone_envelopes = copy, True  # Envelopes need every bone.
        self._scene.collection.objects.link(anchor)
        return copy

    def _copy_of(self, obj: Object) -> Object:
        """A copy of an object, which follows the trial's armature in place of the real one."""
        if obj not in self._copies:
            self._copies[obj] = copy = obj.copy()
            self._made.append(copy)
            for holder, name in list(links(copy)):
                target = getattr(holder, name)
                if not isinstance(target, Object) or target == copy:
                    continue
                is_parent = name == "parent"
                if self._follows(target) and not (is_parent and obj == self._armature):
                    relink(holder, name, self._copy_of(target))
                elif name != "id" and not is_parent:
                    setattr(holder, name, None)
        return self._copies[obj]

    def add_empty(self) -> Object:
        """An object that is evaluated in each pose, to hold drivers."""
        assert self.copy
        self._made.append(empty := bpy.data.objects.new(NAME, None))
        self._scene.collection.objects.link(empty)
        return empty

    def _put_at_rest(self, copy: Object) -> None:
        copy.data = data = data_of(copy).copy()
        self._made.append(data)
        data.animation_data_clear()
        data.pose_position = "POSE"
        animation = copy.animation_data_create()
        animation.use_tweak_mode = animation.use_nla = False
        bones = copy.pose.bones
        for name, rest in (
            ("location", (0, 0, 0)),
            ("rotation_quaternion", (1, 0, 0, 0)),
            ("rotation_euler", (0, 0, 0)),
            ("rotation_axis_angle", (0, 0, 1, 0)),
            ("scale", (1, 1, 1)),
        ):
            bones.foreach_set(name, np.tile(np.array(rest, np.float32), len(bones)))
        for bone in bones:
            if bone.custom_shape:
                bone.custom_shape = None
            if layer := bone.constraints.get(LAYER_NAME):
                layer.enabled = False
        # Drivers of custom shapes are many, and in older rigs broken, which Blender would report.
        for curve in [each for each in animation.drivers if "custom_shape" in each.data_path]:
            animation.drivers.remove(curve)

    def run(
        self, poses: Sequence[Pose], on_pose: Callable[[Depsgraph], None] | None = None
    ) -> Array:
        """(poses, bones, 4, 4): the bones' matrices in armature space, in `Skeleton`'s order.

        `on_pose` is called with the dependency graph in each pose.
        """
        bones = self.copy.pose.bones
        places = {name: at for at, name in enumerate(bones.keys())}
        order = [places[bone.name] for bone in data_of(self.copy).bones]

        self._play(poses)
        found = np.empty((len(poses), len(bones), 4, 4), np.float32)
        for frame, matrices in enumerate(found):
            self._scene.frame_set(frame)
            graph = cast(Depsgraph, self._scene.view_layers[0].depsgraph)
            if on_pose:
                on_pose(graph)
            self.copy.evaluated_get(graph).pose.bones.foreach_get("matrix", matrices.ravel())
        return np.ascontiguousarray(found[:, order].swapaxes(2, 3), float)

    def _play(self, poses: Sequence[Pose]) -> None:
        """Give the copy an action with a pose on each frame from 0."""
        action = bpy.data.actions.new(NAME)
        self._made.append(action)
        slot = compat.add_slot(action, self.copy)
        for name in {name: None for pose in poses for name in pose}:
            bone = self.copy.pose.bones[name]
            values = [_channels(bone, pose.get(name, np.zeros(6))) for pose in poses]
            for path in values[0]:
                for index, column in enumerate(np.array([e[path] for e in values], np.float32).T):
                    curve = compat.add_curve(action, slot, bone.path_from_id(path), index, "")
                    curve.keyframe_points.add(len(column))
                    places = np.stack([np.arange(len(column), dtype=np.float32), column], axis=1)
                    curve.keyframe_points.foreach_set("co", places.ravel())
        compat.play(self.copy.animation_data, action, slot)


def _channels(bone: PoseBone, offset: Array) -> dict[str, Sequence[float]]:
    """The values of the bone's properties that give it this offset from rest."""
    turn, shift = Quaternion(offset[:3].tolist()), offset[3:].tolist()
    if bone.rotation_mode == "QUATERNION":
        return {"location": shift, "rotation_quaternion": turn[:]}
    if bone.rotation_mode == "AXIS_ANGLE":
        return {"location": shift, "rotation_axis_angle": (turn.angle, *turn.axis)}
    return {"location": shift, "rotation_euler": turn.to_euler(bone.rotation_mode)[:]}


@contextmanager
def trial_of(armature: Object) -> Iterator[Trial]:
    made: list[ID] = []
    try:
        yield Trial(armature, made)
    finally:
        if made:
            bpy.data.batch_remove(made)
