"""Whether a bone is part of the head or of the trunk, however a control rig links them."""

from typing import cast

from bpy.types import Bone, Object
from mathutils import Vector
from mathutils.geometry import intersect_point_line

from .links import targets_of
from .model import Anatomy
from .skeleton import data_of

FOLLOWING = {"CHILD_OF", "COPY_TRANSFORMS", "COPY_ROTATION", "COPY_LOCATION", "ARMATURE"}
# These distances are shares of the body's height.
SAME_JOINT, OFF_CENTRE, NEAR_SPINE, NEAR_HEAD = 0.005, 0.01, 0.1, 0.25


def is_on_head(armature: Object, body: Anatomy, bone: Bone) -> bool:
    head = data_of(armature).bones[body.head]

    def is_head(other: Bone) -> bool:
        # The head's control, its deforming bone and any between them all start at one joint.
        return (other.head_local - head.head_local).length < SAME_JOINT * body.height

    if any(map(is_head, (bone, *bone.parent_recursive))):
        return True
    # A hand control may be able to follow the head too, but is far from it.
    is_near = (bone.head_local - head.head_local).length < NEAR_HEAD * body.height
    return is_near and any(map(is_head, _followed(armature, bone)))


def is_on_trunk(armature: Object, body: Anatomy, bone: Bone) -> bool:
    """Whether it carries the head, or deforms the middle of the body beside a bone that does."""
    head = data_of(armature).bones[body.head]
    if bone in head.parent_recursive or bone.name in (body.trunk, body.chest, *body.necks):
        return True
    if not bone.use_deform or abs(sideways(armature, body, bone)) > OFF_CENTRE * body.height:
        return False
    # Root bones are left out. They are on the ground, where a prop's own bone often rests too.
    spine = [each.head_local for each in (head, *_followed(armature, head)) if each.parent]
    spine = [each for each in spine if each.length > NEAR_SPINE * body.height]
    return any(
        _gap(bone.head_local, joint, head.head_local) < NEAR_SPINE * body.height for joint in spine
    )


def sideways(armature: Object, body: Anatomy, bone: Bone) -> float:
    """How far the bone is to the left of the head, at rest."""
    head = data_of(armature).bones[body.head]
    left = head.matrix_local.to_3x3() @ cast(Vector, Vector(body.up).cross(body.forward))
    return (bone.head_local - head.head_local).dot(left)


def _gap(point: Vector, start: Vector, end: Vector) -> float:
    """The distance from a point to a line segment."""
    share = intersect_point_line(point, start, end)[1] if start != end else 0.0
    return (point - start.lerp(end, max(0.0, min(1.0, share)))).length


def _followed(armature: Object, bone: Bone) -> list[Bone]:
    """Every bone that can carry this one. Influences may be keyed, so they are not read."""
    posed, found = armature.pose.bones, [bone.name]
    for name in found:
        names = [parent.name] if (parent := posed[name].parent) else []
        for constraint in posed[name].constraints:
            if constraint.type in FOLLOWING:
                names += [e.subtarget for e in targets_of(constraint) if e.target == armature]
        found += [each for each in dict.fromkeys(names) if each not in found and each in posed]
    return [posed[name].bone for name in found[1:]]
