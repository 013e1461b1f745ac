"""From what was saved of the lids to what shuts them on the armature as it is now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bpy.types import Bone, Object
from mathutils import Vector

from .lid_model import SIDES, USUAL_TRAVEL, Lid, LidControl, MeasuredFace, usual_edges
from .model import BoneMapping
from .skeleton import data_of


def resolve_lids(
    armature: Object, mapping: BoneMapping, head: Bone, face: tuple[Vector, Vector], size: float
) -> Iterator[Lid]:
    """The lids, in the armature's own lengths. `face` is forward and up, in the head's space."""
    bones, measured = data_of(armature).bones, MeasuredFace.loads(mapping.measured_face)
    for side, word in enumerate(SIDES):
        name = getattr(mapping, f"{word}_lid_bone")
        lid = next((each for each in measured.lids if (each.side, each.bone) == (side, name)), None)
        if lid and (name or all(each in bones for each in lid.bones)):
            yield _scaled(lid, size)
        elif name in bones:
            eye = bones.get(getattr(mapping, f"{word}_eye_bone")) or bones[name]
            yield _unmeasured(side, bones[name], eye, head, face, size)


def _scaled(lid: Lid, size: float) -> Lid:
    def scaled(values: Sequence[float]) -> tuple[float, ...]:
        return tuple(each * size for each in values)

    upper, lower = (
        tuple((bone, weight, scaled(point)) for bone, weight, point in mark)
        for mark in (lid.upper, lid.lower)
    )
    moved = (
        e if e.scales else replace(e, move=e.move[:3] + scaled(e.move[3:])) for e in lid.controls
    )
    return replace(lid, controls=tuple(moved), pivot=scaled(lid.pivot), upper=upper, lower=lower)


def _unmeasured(
    side: int, lid: Bone, eye: Bone, head: Bone, face: tuple[Vector, Vector], size: float
) -> Lid:
    """A typical lid, for a bone that has no measurements, as in a file of format 1."""
    pivot = head.matrix_local.inverted() @ eye.head_local
    radius = max((lid.head_local - eye.head_local).length, 0.03 * size)
    upper, lower = (pivot + each * radius for each in usual_edges(*face))
    upper = lid.matrix_local.inverted() @ head.matrix_local @ upper
    marks = ((lid.name, 1.0, upper[:]),), ((head.name, 1.0, lower[:]),)
    turned = (LidControl(lid.name, USUAL_TRAVEL),)
    return Lid(side, lid.name, turned, pivot[:], face[0][:], face[1][:], *marks, USUAL_TRAVEL)
