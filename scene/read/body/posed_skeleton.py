"""A character's bones on some frames, as the engine reads them."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from ....engine import geometry as geo
from ....engine.arrays import Floats, unit
from ....engine.motion.skeleton import Bone, PosedEye, PosedLid, PosedLidControl, PosedSkeleton
from ...rig.lid_model import Mark
from ...rig.model import Eye, Joint
from ..characters import Character


def posed_skeleton(
    character: Character,
    poses: list[Floats],
    world: Floats,
    from_world: Floats,
    shut: Floats,
    pupils: Floats,
) -> PosedSkeleton:
    """`poses` are samples of its `pose_probes`. `from_world` goes from the world to trunk space.

    `shut`, (F, 2), and `pupils`, (2, F, 3), are what the animator's shape keys do to each eye.
    """
    sampled_body, joints = character.sampled_body, character.joints
    pose, *others = poses
    objects, body = dict(zip(character.objects, others, strict=True)), sampled_body.body
    to_trunk = from_world @ world

    @cache
    def bone(joint: Joint) -> Bone:
        if isinstance(joint, str):
            matrix = to_trunk @ sampled_body.bone(pose, joint)
            basis = sampled_body.bone(pose, joint, basis=True)
        else:
            placed, basis = objects[joint].reshape(-1, 2, 4, 4).swapaxes(0, 1)
            matrix = from_world @ placed
        # A pose that is still has one row of samples.
        basis = np.broadcast_to(basis[:, :3, :3], (len(matrix), 3, 3))
        return Bone(matrix, basis, np.full((len(matrix), 3), character.signs[joint]))

    def posed(eye: Eye, by_keys: Floats) -> PosedEye:
        response = np.reshape(eye.response, (6, 2)) if eye.response else None
        ball, control, forward = bone(eye.ball), bone(eye.control), np.array(eye.forward)
        return PosedEye(ball, forward, control, eye.is_target, response, eye.is_loose, by_keys)

    head = bone(body.head)
    face = head.matrix[:, :, :3] @ np.reshape(sampled_body.face_axes, (3, 3))
    return PosedSkeleton(
        face=geo.quat_from_axes(face),
        trunk=bone(body.trunk) if body.trunk else None,
        spine=tuple(map(bone, body.spine)) if "chest" in joints else (),
        necks=tuple(map(bone, body.necks)),
        head=head,
        head_control=bone(body.head_control),
        is_head_carried=body.head_motion != "TURN",
        is_neck_keyed=body.is_neck_keyed,
        is_head_target=body.head_motion == "TARGET",
        head_follows_chest=body.head_follows_chest,
        is_upright=body.is_upright,
        arms=tuple((bone(arm), body.necks.index(neck)) for arm, neck in body.arms),
        eyes=tuple(map(posed, body.eyes, pupils)) if "eye0" in joints else (),
        eyes_share_control=body.eyes_share_control and "eye0" in joints,
        lids=tuple(_posed_lids(character, bone)),
        shut_by_keys=shut,
    )


def _posed_lids(character: Character, bone: Callable[[str], Bone]) -> Iterator[PosedLid]:
    body = character.sampled_body.body
    roles = {each.joint: role for role, each in character.joints.items()}
    head = bone(body.head).matrix

    def place(mark: Mark) -> Floats:
        return np.sum([w * geo.transform(bone(e).matrix, np.array(at)) for e, w, at in mark], 0)

    for lid in body.lids:
        controls = tuple(
            PosedLidControl(
                roles[e.bone], bone(e.bone), e.angle, np.array(e.move) if e.move else None
            )
            for e in lid.controls
            if e.bone in roles
        )
        share = character.closing.shares[lid.side]
        yield PosedLid(
            side=lid.side,
            controls=controls,
            pivot=geo.transform(head, np.array(lid.pivot)),
            out=unit(geo.apply_matrix(head, np.array(lid.out))),
            up=unit(geo.apply_matrix(head, np.array(lid.up))),
            upper=place(lid.upper),
            lower=place(lid.lower),
            gap=lid.gap,
            share=share,
            follows_eye=lid.follows_eye,
            is_corrected=bool(controls) and share == 1 and not (lid.is_plain or lid.drives_keys),
        )
