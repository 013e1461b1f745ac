"""A probe names one thing to read on each frame, and reads it. Equal probes share their samples."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
from bpy.types import DepsgraphObjectInstance, Object
from mathutils import Matrix

from .... import compat
from ....engine.arrays import Floats
from ....engine.geometry import matrix_inverse
from ...rig.links import has_rigging
from ..materials import color
from ..materials.textures import ImageCache, read_all
from ..sight import surfaces
from . import pieces
from .dependencies import Dependencies
from .temp_scene import TempScene

Reader = Callable[[Object], Floats | Sequence[float]]  # It takes the evaluated object.
_CHANNELS = {
    **dict.fromkeys(("location", "rotation_euler", "scale"), 3),
    **dict.fromkeys(("rotation_quaternion", "rotation_axis_angle"), 4),
}


@dataclass(frozen=True)
class Probe:
    obj: Object = field(compare=False)
    dependencies: Dependencies = field(compare=False)
    uid: int  # The object's session_uid.
    varies: bool  # If not, the first frame stands for all.

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        """Add what is needed to the temporary scene. Returns the object to read, and how."""
        raise NotImplementedError

    def likeness(self) -> Hashable:
        """A key that is equal for probes that give the same values, so that only one is read."""
        return self


@dataclass(frozen=True)
class TransformProbe(Probe):
    """The world matrix."""

    @property
    def is_plain(self) -> bool:
        """Whether the world matrix is the object's `matrix_basis`, and the same on every frame."""
        obj = self.obj
        if obj.parent or not self.varies:
            return not obj.parent
        if obj.constraints or obj.rigid_body or not (animation := obj.animation_data):
            return False
        played = (compat.curves(e.action, compat.slot_of(e)) for e in compat.players(obj))
        paths = (curve.data_path for curves in (animation.drivers, *played) for curve in curves)
        return all(path.startswith(("pose.", "attention", "[")) for path in paths)

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        return temp.request_transform(self.obj), lambda obj: _flat(obj.matrix_world)


@dataclass(frozen=True)
class ObjectPoseProbe(Probe):
    """The world matrix, and then the basis."""

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        return temp.request_transform(self.obj), self.reader()

    def reader(self) -> Reader:
        return lambda obj: _flat(obj.matrix_world) + _flat(obj.matrix_basis)


def _flat(matrix: Matrix) -> tuple[float, ...]:
    x, y, z, w = matrix.copy()[:]
    return x[:] + y[:] + z[:] + w[:]


@dataclass(frozen=True)
class BonesProbe(Probe):
    """Some bones' matrices in armature space, then their bases; all of them transposed."""

    bones: tuple[str, ...]

    def likeness(self) -> Hashable:
        """A crowd often plays one action on one skeleton."""
        obj, animation = self.obj, self.obj.animation_data
        is_shared = animation and animation.action and animation.action.users > 1
        if not is_shared or animation.nla_tracks or has_rigging(obj) or compat.players(obj.data):
            return self
        every = obj.pose.bones
        pose = [read_all(every, name, size).tobytes() for name, size in _CHANNELS.items()]
        pose += [each.rotation_mode for each in every]
        return obj.data, animation.action, compat.slot_name(animation), self.bones, *pose

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        every = self.obj.pose.bones
        # Evaluating a bone evaluates its parents.
        parents = {every[name].parent.name for name in self.bones if every[name].parent}
        sampled = temp.request_transform(self.obj, [n for n in self.bones if n not in parents])
        return sampled, self.reader()

    def reader(self) -> Reader:
        every = self.obj.pose.bones
        wanted = np.array([every.find(name) for name in self.bones])
        both = np.empty((2, len(every), 16), np.float32)
        matrices, bases = both.reshape(2, -1)

        def read(obj: Object) -> Floats:
            bones = obj.pose.bones
            bones.foreach_get("matrix", matrices)
            bones.foreach_get("matrix_basis", bases)
            return both.take(wanted, axis=1).ravel()

        return read


@dataclass(frozen=True)
class BoundsProbe(Probe):
    """The lowest and the highest corner, in the object's own space."""

    is_mesh: bool  # Only an edit to its own geometry can change it.
    # Blender reports no edits to these two, so a change must make the probe a different one.
    display_size: float
    rendered: tuple[bool, ...]
    with_instances: bool

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        def read(obj: Object) -> Floats:
            own = surfaces.bounds(obj)
            if not (self.with_instances and (found := temp.pieces(obj, _mesh_bounds))):
                return own.ravel()
            matrix = np.array(obj.matrix_world)
            boxes = found.matrices @ pieces.box_matrices(np.array(found.measures)[found.kinds])
            boxes[..., 3] -= matrix[:3, 3]
            has_own = obj.type != "EMPTY" and np.ptp(own) > 0
            corners = np.concatenate(
                [*pieces.corners(matrix_inverse(matrix) @ boxes), *[own] * int(has_own)]
            )
            return np.concatenate([corners.min(axis=0), corners.max(axis=0)])

        return temp.request_shape(self.obj), read


def _mesh_bounds(instance: DepsgraphObjectInstance) -> Floats | None:
    return surfaces.bounds(obj) if (obj := pieces.mesh_object(instance)) else None


@dataclass(frozen=True)
class ColorProbe(Probe):
    """The color term without textures, and with them."""

    is_mesh: bool
    paint: Hashable  # The object's color and materials, since Blender reports no edits to them.

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        def read(obj: Object) -> Floats:
            inside = obj.original.instance_collection.all_objects if obj.instance_collection else ()
            parts = [temp.evaluated(each) for each in inside if each.type == "MESH"] or [obj]
            terms = [
                [color.color_term(part, images, textures) for textures in (False, True)]
                for part in parts
            ]
            images.trouble[self.uid] = {name for _, (_, names) in terms for name in names}
            return np.mean([[term for term, _ in pair] for pair in terms], axis=0)

        return temp.request_shape(self.obj), read


@dataclass(frozen=True)
class PropertyProbe(Probe):
    """A keyed or driven number, or a short array of them."""

    path: str

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        is_array = hasattr(self.obj.path_resolve(self.path), "__len__")
        sampled = temp.request_value(self.obj, self.path + "[0]" * is_array)
        return sampled, lambda obj: np.array(obj.path_resolve(self.path), ndmin=1)


AnimatedValue = PropertyProbe | float
