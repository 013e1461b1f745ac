"""Whether a bone is part of the head or of the trunk, however a control rig links them."""

from typing import Any

from bpy.types import Bone, Object
from mathutils import Vector
from mathutils.geometry import intersect_point_line

from .model import Anatomy

FOLLOWING = {"CHILD_OF", "COPY_TRANSFORMS", "COPY_ROTATION", "COPY_LOCATION", "ARMATURE"}
# Shares of the body's height.
SAME_JOINT, OFF_CENTRE, NEAR_SPINE, NEAR_HEAD = 0.005, 0.01, 0.1, 0.25


def is_on_head(armature: Any, body: Anatomy, bone: Bone) -> bool:
    head = armature.data.bones[body.head]

    def is_head(other: Bone) -> bool:
        # A deforming bone, or one between, starts where its control does.
        return (other.head_local - head.head_local).length < SAME_JOINT * body.height

    if any(map(is_head, (bone, *bone.parent_recursive))):
        return True
    # A hand may have the head among its spaces too, but is far from it.
    is_near = (bone.head_local - head.head_local).length < NEAR_HEAD * body.height
    return is_near and any(map(is_head, _followed(armature, bone)))


def is_on_trunk(armature: Any, body: Anatomy, bone: Bone) -> bool:
    """Whether it carries the head, or deforms the middle of the body beside a bone that does."""
    bones = armature.data.bones
    head = bones[body.head]
    if bone in head.parent_recursive or bone.name in (body.trunk, body.chest, *body.necks):
        return True
    if not bone.use_deform or abs(sideways(armature, body, bone)) > OFF_CENTRE * body.height:
        return False
    # A root bone is on the ground, where a prop's own bone often rests too.
    spine = [each.head_local for each in (head, *_followed(armature, head)) if each.parent]
    spine = [each for each in spine if each.length > NEAR_SPINE * body.height]
    return any(
        _gap(bone.head_local, joint, head.head_local) < NEAR_SPINE * body.height for joint in spine
    )


def sideways(armature: Any, body: Anatomy, bone: Bone) -> float:
    """How far it is to the left of the head, at rest."""
    head = armature.data.bones[body.head]
    left = head.matrix_local.to_3x3() @ Vector(body.up).cross(Vector(body.forward))
    return (bone.head_local - head.head_local).dot(left)


def _gap(point: Vector, start: Vector, end: Vector) -> float:
    share = intersect_point_line(point, start, end)[1] if start != end else 0.0
    return (point - start.lerp(end, max(0.0, min(1.0, share)))).length


def _followed(armature: Object, bone: Bone) -> list[Bone]:
    """Every bone that can carry this one. Influences may be keyed, so they are not read."""
    posed: Any = armature.pose.bones
    found, seen = [bone], {bone.name}
    for each in found:
        names = [each.parent.name] if each.parent else []
        for constraint in posed[each.name].constraints:
            if constraint.type in FOLLOWING:
                links = getattr(constraint, "targets", [constraint])
                names += [link.subtarget for link in links if link.target == armature]
        for name in names:
            if name not in seen and name in posed:
                seen.add(name)
                found.append(posed[name].bone)
    return found[1:]
