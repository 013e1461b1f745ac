"""Shape keys of the user's that turn an eyeball which a bone turns too, as ARKit's often do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ....engine.arrays import Ints, length
from ...rig import skin
from ...rig.key_edges import KeyedMesh
from ...rig.model import Anatomy, Triple
from ...rig.shape_keys import key_names
from ...rig.skeleton import mesh_of
from ..index import SceneIndex
from ..sampling.probes import AnimatedValue
from .lids import active_keys
from .shape_keys import ShapeKey, keys_of

FRONT = np.cos(np.radians(40))  # The front of an eyeball lies this near to its line of sight.
LARGEST = 0.04  # An eyeball's radius, as a share of the character's height.
SLIGHT = 0.02  # A key that moves the pupil by less than this share of that radius is ignored.


@dataclass(frozen=True)
class PupilKey:
    eye: int
    value: AnimatedValue
    shift: Triple  # What a value of 1 adds to the line of sight, in the space of the eye's bone.


def measure(
    armature: Object, body: Anatomy, ours: Sequence[ShapeKey], scene_index: SceneIndex
) -> Iterator[PupilKey]:
    for mesh in scene_index.meshes_of_armature.get(armature, ()) if body.eyes else ():
        is_keyed = key_names(mesh) and keys_of(mesh).use_relative
        if is_keyed and (active := dict(active_keys(mesh, ours, scene_index))):
            yield from on_mesh(armature, body, mesh, active)


def on_mesh(
    armature: Object, body: Anatomy, mesh: Object, values: Mapping[str, AnimatedValue]
) -> Iterator[PupilKey]:
    """Those of these keys that move a pupil."""
    for at, eye in enumerate(body.eyes):
        if not isinstance(eye.ball, str):
            continue
        to_bone = np.array(armature.pose.bones[eye.ball].bone.matrix_local)
        keyed = KeyedMesh(armature, mesh, to_bone[:3, 3], to_bone[:3, :3].T)
        ahead, distances = keyed.points @ np.array(eye.forward), length(keyed.points)
        near = (ahead > FRONT * distances) & (distances < LARGEST * body.height)
        front = _moved_by(armature, mesh, eye.ball, np.flatnonzero(near))
        for name, value in values.items() if len(front) else ():
            shift = keyed.shift_of(name, front) / ahead[front].mean()
            if length(shift) > SLIGHT:
                yield PupilKey(at, value, tuple(shift.tolist()))


def _moved_by(armature: Object, mesh: Object, bone: str, vertices: Ints) -> Ints:
    """Those of the vertices that are the eyeball's. Lids follow its bone only in part."""
    if skin.placement(armature, mesh)[1] == bone:
        return vertices
    group, every = mesh.vertex_groups.find(bone), mesh_of(mesh).vertices
    weights = (
        sum(each.weight for each in every[at].groups if each.group == group)
        for at in (vertices.tolist() if group >= 0 else ())
    )
    return vertices[np.flatnonzero([each > 0.9 for each in weights])]
