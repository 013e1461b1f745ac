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
from bpy.types import ID, Action, ArmatureModifier, Depsgraph, Object, PoseBone
from mathutils import Quaternion

from ... import compat
from .key_drivers import OWN_EXPRESSION
from .links import LAYER_NAME, assign, driver_links, follows, links, relink
from .skeleton import Array, data_of, mesh_of

NAME = "Visual Attention (trial)"
DEFORMERS = {"ARMATURE", "MIRROR", "LATTICE", "HOOK", "MESH_DEFORM", "SURFACE_DEFORM", "SHRINKWRAP"}
DEFORMERS |= {"CAST", "CURVE", "WARP", "CORRECTIVE_SMOOTH"}

Played = tuple[Action | None, compat.Slot]
# For each bone, (6,): a rotation vector and then a shift, as its channels would hold them. Three
# more are added to its scale. For the data path of a custom property, (1,): its value.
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

    def add_mesh(self, mesh: Object) -> Object:
        """A copy that is evaluated in each pose. Its shape keys are off, unless they are driven."""
        assert self.copy
        copy = self._copy_of(mesh)
        copy.data = data = mesh_of(mesh).copy()
        self._made.append(data)
        copy.hide_viewport = copy.show_only_shape_key = False
        for animation in filter(None, map(compat.animation_of, (copy, data.shape_keys))):
            animation.use_tweak_mode = animation.use_nla = False
            animation.action = None
        for modifier in copy.modifiers:
            modifier.show_viewport = modifier.show_render and modifier.type in DEFORMERS
        if keys := data.shape_keys:
            _remove_our_drivers(keys)
            keys.key_blocks.foreach_set("value", np.zeros(len(keys.key_blocks), np.float32))
            for target, _ in driver_links(keys):
                stand_ins = {self._armature: self.copy, mesh_of(mesh).shape_keys: keys, mesh: copy}
                target.id = stand_ins.get(target.id, target.id)
        self._scene.collection.objects.link(copy)
        return copy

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
        _remove_our_drivers(copy)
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
        self._play(poses)
        return self._read(range(len(poses)), on_pose)

    def run_action(self, played: Played, frames: Sequence[int]) -> Array:
        """The same, for some frames of an action of the user's."""
        compat.play(self.copy.animation_data, *played)
        return self._read(frames, None)

    def _read(self, frames: Sequence[int], on_pose: Callable[[Depsgraph], None] | None) -> Array:
        bones = self.copy.pose.bones
        places = {name: at for at, name in enumerate(bones.keys())}
        order = [places[bone.name] for bone in data_of(self.copy).bones]
        found = np.empty((len(frames), len(bones), 4, 4), np.float32)
        for frame, matrices in zip(frames, found, strict=True):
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
            if bone := self.copy.pose.bones.get(name):
                values = [_channels(bone, pose.get(name, np.zeros(6))) for pose in poses]
            else:
                resting = np.array([self.copy.path_resolve(name)])
                values = [{name: pose.get(name, resting).tolist()} for pose in poses]
            for path in values[0]:
                for index, column in enumerate(np.array([e[path] for e in values], np.float32).T):
                    curve = compat.add_curve(action, slot, path, index, "")
                    curve.keyframe_points.add(len(column))
                    places = np.stack([np.arange(len(column), dtype=np.float32), column], axis=1)
                    curve.keyframe_points.foreach_set("co", places.ravel())
        compat.play(self.copy.animation_data, action, slot)


def _remove_our_drivers(owner: ID) -> None:
    for curve in compat.drivers(owner):
        if match := OWN_EXPRESSION.fullmatch(curve.driver.expression):
            path = curve.data_path
            compat.animation_of(owner).drivers.remove(curve)
            assign(owner, path, float(match[1]))


def _channels(bone: PoseBone, offset: Array) -> dict[str, Sequence[float]]:
    """By data path, the values that give the bone this offset from rest."""
    turn, mode = Quaternion(offset[:3].tolist()), bone.rotation_mode
    values = {"location": offset[3:6].tolist(), "scale": (1 + np.r_[offset, 0, 0, 0][6:9]).tolist()}
    if mode == "QUATERNION":
        values["rotation_quaternion"] = turn[:]
    elif mode == "AXIS_ANGLE":
        values["rotation_axis_angle"] = (turn.angle, *turn.axis)
    else:
        values["rotation_euler"] = turn.to_euler(mode)[:]
    return {bone.path_from_id(name): each for name, each in values.items()}


@contextmanager
def trial_of(armature: Object) -> Iterator[Trial]:
    made: list[ID] = []
    try:
        yield Trial(armature, made)
    finally:
        if made:
            bpy.data.batch_remove(made)
