"""What a character travels on."""

from dataclasses import dataclass
from typing import Any

from bpy.types import Object
from mathutils import Matrix

from ...properties import settings
from ...rig.attachments import holders
from ...rig.links import follows
from ..index import SceneIndex
from ..sampling.probes import BonesProbe, TransformProbe

_EQUIPMENT = {"CAMERA", "LIGHT", "SPEAKER", "LIGHT_PROBE"}


@dataclass(frozen=True)
class Vehicle:
    place: TransformProbe
    pose: BonesProbe | None  # Of the bone that carries, as a horse's back does.


def vehicle_of(armature: Object, scene_index: SceneIndex) -> Vehicle | None:
    """None if it is still, since that is the same as the world."""
    if not settings.character(armature).use_riding:
        return None
    obj, bone = carrier_of(armature, scene_index)
    if not obj or not (place := scene_index.place(obj)).varies:
        return None
    pose = BonesProbe(obj, place.dependencies, place.uid, True, (bone,)) if bone else None
    return Vehicle(place, pose)


def carrier_of(armature: Any, scene_index: SceneIndex) -> tuple[Object | None, str]:
    """The vehicle, moving or not, and its bone."""
    stored = settings.character(armature)
    if stored.rides:
        return (None, "") if follows(stored.rides, armature) else (stored.rides, "")
    head = armature.pose.bones.get(stored.head_bone)
    # Animators attach a rig's root bone as often as they do its object.
    on_bones = (
        (each.target, each.subtarget)
        for bone in (head.parent_recursive if head else ())
        for each in bone.constraints
        if each.type == "CHILD_OF" and each.enabled and each.target not in (None, armature)
    )
    return _first([*on_bones, *holders(armature)], armature, scene_index, (armature,))


def _first(
    options: list[tuple[Any, str]], armature: Object, scene_index: SceneIndex, seen: tuple
) -> tuple[Object | None, str]:
    """An empty that moves nothing but characters is how they walk, and is no vehicle."""
    for holder, bone in options:
        if holder in seen or follows(holder, armature):
            continue
        if holder.pose and bone in holder.pose.bones:
            return holder, bone
        if _has_body(holder, scene_index):
            return holder, ""
        return _first(holders(holder), armature, scene_index, (*seen, holder))
    return None, ""


def matrix_of(obj: Any, bone: str) -> Matrix:
    """On the current frame."""
    return obj.matrix_world @ obj.pose.bones[bone].matrix if bone else obj.matrix_world


def _has_body(holder: Object, scene_index: SceneIndex) -> bool:
    def is_thing(obj: Object) -> bool:
        is_person = obj.type == "ARMATURE" or obj in scene_index.armature_of_mesh
        is_seen = obj.type not in {"EMPTY", "CURVE", *_EQUIPMENT} or obj.instance_collection
        return bool(is_seen or settings.is_tagged(obj)) and not is_person

    carried = (each for each in scene_index.held_by(holder) if not _is_for_a_rig(each))
    return is_thing(holder) or any(map(is_thing, carried))


def _is_for_a_rig(obj: Object) -> bool:
    """Rigs keep the shapes of their controls in hidden meshes with no faces."""
    data: Any = obj.data
    return obj.type == "MESH" and not data.polygons and not settings.is_tagged(obj)
