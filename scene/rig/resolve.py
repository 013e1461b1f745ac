"""From the saved bone mapping to the bones that take part in a look."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bpy.types import Bone, Object, PoseBone
from mathutils import Matrix, Vector

from ...errors import AttentionError
from . import names
from .controls import Wiring, is_mechanism, passes_turns_on, prominence, tracking_constraint
from .eye_objects import is_centred
from .lid_model import SIDES
from .links import follows
from .model import Anatomy, BoneMapping, Eye, Measured, ObjectJoint, Triple
from .resolve_lids import resolve_lids
from .skeleton import data_of, skeleton_size


def triple(vector: Iterable[float] | Vector) -> Triple:
    x, y, z = vector
    return float(x), float(y), float(z)


def bone_named(armature: Object, name: str, role: str) -> Bone:
    bone = data_of(armature).bones.get(name)
    if bone is None:
        cause = f'has no bone "{name}"' if name else f"has no {role} bone"
        raise AttentionError(f'"{armature.name}" {cause}. Choose the {role} bone again.')
    return bone


def resolve(armature: Object, mapping: BoneMapping) -> Anatomy:
    measured = Measured.loads(mapping.measured)
    control = bone_named(armature, mapping.head_bone, "head")
    head = bone_named(armature, measured.skull or control.name, "head")
    size, to_head = skeleton_size(data_of(armature)), _to_head(control, head)
    forward, up = _orthonormal(control, Vector(mapping.face_forward), Vector(mapping.face_up))
    forward, up = to_head.to_3x3() @ forward, to_head.to_3x3() @ up

    ancestors = list(control.parent_recursive)
    chain = _neck(armature, mapping.neck_bone, control, measured)
    below = ancestors[sum(bone in ancestors for bone in chain) :]
    spine = _spine(armature, mapping.chest_bone, [control, *chain], measured)
    is_carried = measured.head_motion == "TARGET" or (
        measured.head_motion == "CARRY" and mapping.neck_bone in measured.necks
    )
    necks, arms = ((), ()) if is_carried else _necks_and_arms(armature, chain, control, size)
    if is_carried or measured.skull:
        necks = tuple(bone.name for bone in reversed(chain))
        # On a control rig, most of what hangs from the neck is the neck's own mechanism.
        arms = tuple(arm for arm in arms if names.side(arm[0]) and prominence(armature, arm[0]))

    eyes = _eyes(armature, mapping, measured, head.matrix_local.to_3x3() @ forward)
    parts = [bone_named(armature, e.ball, "eye") for e in eyes if isinstance(e.ball, str)]
    for side in filter(lambda side: getattr(mapping, f"{side}_lid_bone"), SIDES):
        parts.append(bone_named(armature, getattr(mapping, f"{side}_lid_bone"), f"{side} lid"))
    both_lids = tuple(resolve_lids(armature, mapping, head, (forward, up), size))
    for name in (name for lid in both_lids for name in lid.bones):
        bone_named(armature, name, "lid")
    for part in parts:
        if part in (head, control, *ancestors):
            raise AttentionError(
                f'"{part.name}" carries the head, so it cannot be an eye or a lid. '
                "Choose another bone, or none."
            )

    trunk = next((bone.name for bone in below if not is_mechanism(armature, bone.name)), "")
    if measured.trunk:
        trunk = bone_named(armature, measured.trunk, "head").name
    has_plain_eyes = all(e.control == e.ball and isinstance(e.ball, str) for e in eyes)
    is_direct = not measured.skull and has_plain_eyes and all(lid.is_plain for lid in both_lids)
    return Anatomy(
        trunk=trunk,
        spine=tuple(bone.name for bone in spine),
        necks=necks,
        is_neck_keyed=measured.is_neck_keyed or not is_carried,
        head=head.name,
        head_control=control.name,
        head_motion=measured.head_motion if is_carried else "TURN",
        head_follows_chest=measured.head_follows_chest,
        is_upright=measured.is_upright,
        arms=arms,
        forward=triple(forward),
        up=triple(up),
        eye_point=triple(to_head @ (Vector(mapping.eye_offset) * size)),
        height=mapping.stature * size,
        volume=mapping.bulk * size**3,
        eyes=eyes,
        lids=both_lids,
        is_simple_chain=is_direct and _is_simple_chain(armature, head, [*chain, *spine], parts),
    )


def _to_head(control: Bone, head: Bone) -> Matrix:
    """From the control's space, in which the face is stored, to the deforming bone's."""
    return Matrix() if control == head else head.matrix_local.inverted() @ control.matrix_local


def _is_simple_chain(armature: Object, head: Bone, under: list[Bone], parts: list[Bone]) -> bool:
    ancestors = list(head.parent_recursive)
    paths = [[part, *part.parent_recursive] for part in parts]
    if any(bone not in ancestors for bone in under) or any(head not in path for path in paths):
        return False
    involved = [head, *ancestors[: max(map(ancestors.index, under), default=-1) + 1]]
    involved += [bone for path in paths for bone in path[: path.index(head)]]
    return passes_turns_on(armature, {bone.name for bone in involved})


def _neck(armature: Object, neck: str, head: Bone, measured: Measured) -> list[Bone]:
    """The neck's bones, from under the head down to the lowest."""
    if not neck:
        return []
    lowest, ancestors = bone_named(armature, neck, "neck"), list(head.parent_recursive)
    if neck in measured.necks:
        above = measured.necks[measured.necks.index(neck) :]
        return [bone_named(armature, name, "neck") for name in reversed(above)]
    if lowest in ancestors and not measured.skull:
        return ancestors[: ancestors.index(lowest) + 1]
    if lowest != head and neck in Wiring(armature).upstream([measured.skull or head.name]):
        return [lowest]
    raise AttentionError(
        f'The neck bone "{neck}" is not below the head "{head.name}". '
        "Choose a bone that the head follows, or none."
    )


def _spine(armature: Object, name: str, above: list[Bone], measured: Measured) -> list[Bone]:
    """The spine's bones, from the lowest up to the chest."""
    if not name:
        return []
    chest = bone_named(armature, name, "chest")
    if chest in above or above[0] in chest.parent_recursive:
        raise AttentionError(
            f'The chest bone "{name}" is not below the neck. Choose a bone of the spine.'
        )
    is_renamed = measured.spine and measured.spine[-1] not in data_of(armature).bones
    lower = measured.spine[:-1] if is_renamed else ()
    lower = measured.spine[: measured.spine.index(name)] if name in measured.spine else lower
    if not measured.skull:  # Without controls they are the chest's parents, even if renamed.
        return [*reversed(chest.parent_recursive[: len(lower)]), chest]
    return [*(bone_named(armature, each, "chest") for each in lower), chest]


def _necks_and_arms(
    armature: Object, chain: list[Bone], head: Bone, size: float
) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...]]:
    necks: list[str] = []
    arms: list[tuple[str, str]] = []
    for neck, next_up in zip(chain, [head, *chain], strict=False):
        if is_mechanism(armature, neck.name):
            continue
        limbs = [
            child for child in neck.children if child != next_up and _reach(child) > 0.4 * size
        ]
        # A connected bone cannot be held still against its parent.
        if any(limb.use_connect for limb in limbs):
            continue
        necks.insert(0, neck.name)
        arms += [(limb.name, neck.name) for limb in limbs]
    return tuple(necks), tuple(arms)


def _reach(bone: Bone) -> float:
    """The length of the longest chain of joints that starts here."""
    return max(
        ((child.head_local - bone.head_local).length + _reach(child) for child in bone.children),
        default=0.0,
    )


def _eyes(
    armature: Object, mapping: BoneMapping, measured: Measured, forward: Vector
) -> tuple[Eye, ...]:
    found, other = [], {"left": mapping.right_eye_bone, "right": mapping.left_eye_bone}
    for side in SIDES:
        if name := getattr(mapping, f"{side}_eye_bone"):
            # The user may have chosen the eye's control in place of the eye.
            balls = [each.ball for each in measured.eyes if each.bone == name]
            balls = [name] if balls in ([], [other[side]]) else balls
            bone = bone_named(armature, name := balls[-(side == "right")], f"{side} eye")
            sight = triple(bone.matrix_local.to_3x3().transposed() @ forward)
            found.append(_with_control(armature, Eye(name, sight, name), measured))
        # A copy of the armature alone still points at the original's eyes.
        elif (obj := getattr(mapping, f"{side}_eye_object")) and follows(obj, armature):
            ball, sight = ObjectJoint(obj, obj.session_uid), getattr(mapping, f"{side}_eye_sight")
            found += [Eye(ball, sight, ball)] if is_centred(obj) else []
    return tuple(_with_target(armature, eye, mapping, measured) for eye in found)


def _with_control(armature: Object, eye: Eye, measured: Measured) -> Eye:
    for each in measured.eyes:
        if each.ball == eye.ball:
            bone_named(armature, each.bone, "head")
            is_loose = each.bone in measured.loose_targets
            return Eye(eye.ball, eye.forward, each.bone, each.is_target, each.response, is_loose)
    return eye


def _with_target(armature: Object, eye: Eye, mapping: BoneMapping, measured: Measured) -> Eye:
    """An eye that tracks something is aimed by moving that, even if the constraint is new."""
    ball = armature.pose.bones[eye.ball] if isinstance(eye.ball, str) else eye.ball.obj
    track = tracking_constraint(ball)
    if not track and isinstance(ball, PoseBone) and eye.control == eye.ball and ball.parent:
        gap = (ball.parent.bone.head_local - ball.bone.head_local).length
        track = tracking_constraint(ball.parent) if gap < 0.01 * ball.bone.length else None
    if not track:
        return eye
    target = track.target
    if target == armature and track.subtarget in armature.pose.bones:
        is_loose = track.subtarget in measured.loose_targets
        return Eye(eye.ball, eye.forward, track.subtarget, True, is_loose=is_loose)
    # Any other target is a thing in the scene, which the eyes are meant to stay on.
    if mapping.measured and target and target.type == "EMPTY" and not target.library:
        joint = ObjectJoint(target, target.session_uid)
        return Eye(eye.ball, eye.forward, joint, True, is_loose=target.parent_type != "BONE")
    return eye


def _orthonormal(head: Bone, forward: Vector, up: Vector) -> tuple[Vector, Vector]:
    if not forward.length > 1e-6:
        raise AttentionError(
            "The face direction is zero. Set it, or point the face at the 3D cursor."
        )
    forward = forward.normalized()
    overhead = head.matrix_local.to_3x3().transposed() @ Vector((0, 0, 1))
    options = (up.normalized(), overhead, Vector((0, 1, 0)), Vector((0, 0, 1)))
    upright = (option - option.project(forward) for option in options)
    return forward, next(option for option in upright if option.length > 0.1).normalized()


def facing(
    armature: Object, mapping: BoneMapping, world_point: Sequence[float] | Vector
) -> BoneMapping:
    """The mapping for a face that points at this point, in the pose as it is shown."""
    head = bone_named(armature, mapping.head_bone, "head")
    skull = bone_named(armature, Measured.loads(mapping.measured).skull or head.name, "head")
    posed = armature.pose.bones[skull.name].matrix @ _to_head(head, skull)
    to_head = (armature.matrix_world @ posed).inverted_safe()
    size = skeleton_size(data_of(armature))
    point = to_head @ Vector(triple(world_point)) / size
    offset = Vector(mapping.eye_offset)
    has_eyes = any(
        getattr(mapping, f"{s}_eye_{kind}") for s in SIDES for kind in ("bone", "object")
    )
    # An estimated eye point swings round with the face, and keeps its height on the head.
    old_up = Vector(mapping.face_up).normalized()
    rise = offset.dot(old_up)
    origin = offset if has_eyes else old_up * rise
    if (point - origin).length < 1e-3:
        raise AttentionError("The point is inside the head. Put it in front of the face.")
    forward, up = _orthonormal(head, point - origin, old_up)
    if not has_eyes:
        offset = origin + forward * (offset - origin).length
    face = {"face_forward": triple(forward), "face_up": triple(up), "eye_offset": triple(offset)}
    return replace(mapping, **face, doubt="")
