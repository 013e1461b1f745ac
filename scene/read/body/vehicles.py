"""What a character travels on, and on which frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from bpy.types import ChildOfConstraint, Mesh, Object, PoseBone
from mathutils import Matrix

from ....engine.arrays import Floats
from ....engine.geometry import affine_inverse, affine_product
from ...properties import settings
from ...rig.attachments import holders
from ...rig.links import follows
from ..index import SceneIndex
from ..sampling.probes import BonesProbe, PropertyProbe, TransformProbe
from ..sampling.samples import SampleCache

_EQUIPMENT = {"CAMERA", "LIGHT", "SPEAKER", "LIGHT_PROBE"}


@dataclass(frozen=True)
class Vehicle:
    place: TransformProbe
    pose: BonesProbe | None  # The bone that carries the rider, as a horse's back does.
    switches: tuple[PropertyProbe, ...]  # The character is aboard while all of these are on.

    def carry(self, samples: SampleCache, matrices: Floats, travel: Floats, at: slice) -> None:
        """Fill in `travel` on these frames: the vehicle's motion so far with the rider aboard."""
        is_aboard = np.ones(at.stop, bool)
        for each in self.switches:
            is_aboard &= samples.rows(each, slice(at.stop))[:, 0] >= 0.5
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(is_aboard)) + 1, at.stop]):
            frames = slice(max(start, at.start), stop)
            travel[frames] = so_far = travel[start - 1] if start else np.eye(4)[:3]
            if is_aboard[start]:
                boarded = affine_product(affine_inverse(matrices[start]), so_far)
                travel[frames] = affine_product(matrices[frames], boarded)


class _Link(NamedTuple):
    """Something that carries an object."""

    holder: Object
    bone: str = ""
    switches: tuple[PropertyProbe, ...] = ()  # Those of a Child Of that is keyed on and off.


def vehicle_of(armature: Object, scene_index: SceneIndex) -> Vehicle | None:
    """None if the vehicle stands still, since riding it is then the same as standing."""
    link = _carrier(armature, scene_index) if settings.character(armature).use_riding else None
    if not link or not (place := scene_index.place(link.holder)).varies:
        return None
    pose = BonesProbe(link.holder, place.dependencies, place.uid, True, (link.bone,))
    return Vehicle(place, pose if link.bone else None, link.switches)


def carrier_of(armature: Object, scene_index: SceneIndex) -> tuple[Object | None, str]:
    """The vehicle, moving or not, and its bone."""
    link = _carrier(armature, scene_index)
    return (link.holder, link.bone) if link else (None, "")


def matrix_of(obj: Object, bone: str) -> Matrix:
    """The world matrix of an object, or of its bone, on the current frame."""
    return obj.matrix_world @ obj.pose.bones[bone].matrix if bone else obj.matrix_world


def _carrier(armature: Object, scene_index: SceneIndex) -> _Link | None:
    stored = settings.character(armature)
    if stored.rides:
        return None if follows(stored.rides, armature) else _Link(stored.rides)

    def search(obj: Object, bones: Sequence[PoseBone], seen: tuple[Object, ...]) -> _Link | None:
        links = _links(obj, bones, scene_index)
        links = [e for e in links if e.holder not in seen and not follows(e.holder, armature)]
        lasting = [each for each in links if not each.switches][:1]
        for link in (*lasting, *(each for each in links if each.switches)):
            holder = link.holder
            if holder.pose and link.bone in holder.pose.bones:
                return link
            if _has_body(holder, scene_index):
                return link._replace(bone="")
            # An empty that moves nothing but characters is how they walk, and is no vehicle.
            if onward := search(holder, (), (*seen, holder)):
                return onward._replace(switches=link.switches + onward.switches)
        return None

    # Animators attach a rig's root bone as often as they do its object.
    head = armature.pose.bones.get(stored.head_bone)
    return search(armature, head.parent_recursive if head else (), (armature,))


def _links(obj: Object, bones: Sequence[PoseBone], scene_index: SceneIndex) -> Iterator[_Link]:
    """What carries these bones or their object, the strongest link first."""
    for owner in (*bones, obj):
        for each in owner.constraints:
            if not (isinstance(each, ChildOfConstraint) and each.target):
                continue
            paths = [each.path_from_id(name) for name in ("influence", "enabled", "mute")]
            if not scene_index.keyed(obj).isdisjoint(paths):
                switches = tuple(scene_index.value(obj, path) for path in paths[:2])
                yield _Link(each.target, each.subtarget, switches)
            elif owner != obj and each.enabled and each.influence > 0:
                yield _Link(each.target, each.subtarget)
    yield from (_Link(*each) for each in holders(obj))


def _has_body(holder: Object, scene_index: SceneIndex) -> bool:
    """Whether it is, or carries, anything that can be seen and is not a person."""

    def is_thing(obj: Object) -> bool:
        is_person = obj.type == "ARMATURE" or obj in scene_index.armature_of_mesh
        is_seen = obj.type not in {"EMPTY", "CURVE", *_EQUIPMENT} or obj.instance_collection
        return bool(is_seen or settings.is_tagged(obj)) and not is_person

    carried = (each for each in scene_index.held_by(holder) if not _is_control_shape(each))
    return is_thing(holder) or any(map(is_thing, carried))


def _is_control_shape(obj: Object) -> bool:
    """Rigs keep the shapes of their controls in hidden meshes with no faces."""
    return isinstance(obj.data, Mesh) and not obj.data.polygons and not settings.is_tagged(obj)
