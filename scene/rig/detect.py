"""Finding a rig's bone mapping, from its rest pose and from what its controls do there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from bpy.types import Object

from . import eye_controls, eye_objects, eyes, head_and_neck, standing_pose
from .controls import Wiring
from .face_direction import FaceDirection, find_face_direction
from .head_controls import HeadControl, HeadControls
from .key_eyes import with_key_eyes
from .lids import with_lids
from .model import BoneMapping, Measured
from .resolve import bone_named, triple
from .shape_keys import find_morphs
from .skeleton import Array, Skeleton, degrees_between, length, unit
from .skin import Skin, sample
from .trial import Trial, trial_of

Eyeball = TypeVar("Eyeball", int, eye_objects.Eyeball)  # A bone's index, or an object.
UNSURE = "The rest pose does not show which way the face points. Check it."
DISAGREE = 40  # Degrees.


@dataclass(frozen=True)
class _Head:
    """Bones are given by their index in the skeleton."""

    control: int
    skull: int  # The head's deforming bone.
    carried: list[int]  # The skull first, then every bone that turns with it.
    base: int  # The lowest deforming neck bone, or the skull.
    neck: str
    measured: Measured
    moved_by: tuple[HeadControls, HeadControl] | None  # It is None on a rig without controls.


def find(
    armature: Object, meshes: Sequence[Object], head: str = "", with_controls: bool = True
) -> BoneMapping:
    """Find the mapping. If `head` is given, the rest is found to go with that bone.

    Without controls, nothing is added to the file, but the result serves only to place the face.
    """
    skeleton = Skeleton(armature)
    skin, doubts = sample(skeleton, meshes), []
    chosen = skeleton.index[bone_named(armature, head, "head").name] if head else None
    if not (bones := _head_bones(skeleton, skin, chosen)):
        bones = [head_and_neck.head_by_shape(skeleton, skin)]
        name = skeleton.names[bones[0]]
        doubts.append(f'No bone is named as a head, so "{name}" was chosen by shape.')
    with trial_of(armature) as trial:
        found = _measured_head(skeleton, trial, bones, chosen) if with_controls else None
        found = found or _plain_head(skeleton, bones[0] if chosen is None else chosen)
        mapping = _mapping(skeleton, skin, meshes, trial if with_controls else None, found, doubts)
        is_no_body = standing_pose.is_a_line(skeleton)
        if with_controls and not meshes and (is_no_body or UNSURE in mapping.doubt):
            return _as_animated(mapping, skeleton, trial, found, is_no_body)
        return mapping


def _as_animated(
    at_rest: BoneMapping, skeleton: Skeleton, trial: Trial, head: _Head, is_no_body: bool
) -> BoneMapping:
    """With the face where the poses have it on the whole. The head turns about in them."""
    skin = sample(skeleton, [])
    found = [_mapping(e, skin, [], None, head, []) for e in standing_pose.posed(skeleton, trial)]
    if not (sure := [each for each in found if not each.doubt] or found * is_no_body):
        return at_rest
    forward, up = (
        np.median([getattr(e, n) for e in sure], axis=0) for n in ("face_forward", "face_up")
    )
    if not is_no_body and degrees_between(forward, np.array(at_rest.face_forward)) < DISAGREE:
        return at_rest
    agree = all(degrees_between(forward, np.array(e.face_forward)) < 2 * DISAGREE for e in sure)
    typical = min(sure, key=lambda each: degrees_between(forward, np.array(each.face_forward)))
    # A capture's bones are square to the body, so the head's nearest axes are the face's.
    squared = [np.eye(3)[np.abs(e).argmax()] * np.sign(e) for e in (forward, up)]
    if all(degrees_between(a, b) < DISAGREE for a, b in zip(squared, (forward, up), strict=True)):
        forward, up = squared
    return replace(
        typical,
        face_forward=triple(unit(forward)),
        face_up=triple(unit(up)),
        measured_face=at_rest.measured_face,
        doubt=typical.doubt if is_no_body and agree else UNSURE,
    )


def _head_bones(skeleton: Skeleton, skin: Skin, chosen: int | None) -> list[int]:
    """The bones that a head control must turn."""
    named = head_and_neck.heads_by_name(skeleton, skin)
    if chosen is None:
        return named
    sources = Wiring(skeleton.armature).upstream(skeleton.names[i] for i in named)
    is_control = not skeleton.bones[chosen].use_deform and skeleton.names[chosen] in sources
    return named if is_control else [chosen]


def _plain_head(skeleton: Skeleton, head: int) -> _Head:
    neck = head_and_neck.lowest_neck(skeleton, head)
    base, name = (head, "") if neck is None else (neck, skeleton.names[neck])
    return _Head(head, head, list(skeleton.branch(head)), base, name, Measured(), None)


def _is_plain(skeleton: Skeleton, head: int) -> bool:
    """Whether the head and what is under it deform, and follow no other bone but their parents."""
    chain, wiring = [head, *skeleton.ancestors(head)], Wiring(skeleton.armature)
    # A root seldom deforms.
    deform = all(skeleton.bones[i].use_deform for i in chain[:-1][:3] or chain)
    return deform and not any(wiring.acting_on(skeleton.names[i]) for i in chain)


def _measured_head(
    skeleton: Skeleton, trial: Trial, head_bones: list[int], chosen: int | None
) -> _Head | None:
    if _is_plain(skeleton, head_bones[0]):
        return None
    options = HeadControls(skeleton, trial, head_bones)
    if not (head := options.head(chosen)):
        return None
    measured, chain = options.neck(head)
    carried = list(dict.fromkeys([head.skull, *np.flatnonzero(head.carried).tolist()]))
    base, neck = (chain or [head.skull])[0], (measured.necks or ("",))[0]
    return _Head(head.bone, head.skull, carried, base, neck, measured, (options, head))


def _mapping(
    skeleton: Skeleton,
    skin: Skin,
    meshes: Sequence[Object],
    trial: Trial | None,
    head: _Head,
    doubts: list[str],
) -> BoneMapping:
    armature, on_head, joint = skeleton.armature, head.carried, skeleton.joints[head.skull]
    skull = skin.points[np.isin(skin.bones, on_head)] if meshes else skin.points
    if len(skin.points) and not len(skull) and skin.bones.min() >= 0:
        doubts.append(f'"{skeleton.names[head.control]}" moves no mesh. Check that it is the head.')
    eyeballs = eyes.eyes_by_name(skeleton, _with_children(skeleton, head))
    direction = find_face_direction(skeleton, skin, head.skull, head.base, eyeballs, skull)
    if not direction.sure:
        doubts.append(UNSURE)
    face = direction.face
    # Bones that are only named as eyes give way to whatever really turns the pupils.
    named, eyeballs = eyeballs, eyeballs * eyes.move_skin(skeleton, meshes, eyeballs)
    eyeballs = eyeballs or eyes.eyes_by_shape(skeleton, meshes, on_head, face)
    objects = [] if eyeballs else eye_objects.find(skeleton, meshes, on_head, face)
    morphs = find_morphs(armature, meshes, joint, face, looks=not (eyeballs or objects))
    if not (eyeballs or objects or any(each.motion != "BLINK" for each in morphs)):
        eyeballs = named
    places = [skeleton.joints[i] for i in eyeballs] or [each.origin for each in objects]
    eyeballs.sort(key=lambda i: -skeleton.joints[i] @ face[0])
    size = _size(skeleton, skin, head.skull, direction)
    if places:
        between = np.mean(places, axis=0)
    else:
        own = skin.points[skin.bones == head.skull]  # Hair and ears with bones are left out.
        points = own if len(own) > 8 else skull
        between = joint + eyes.eye_point(joint, face, points, size[2], direction.upright)

    measured = _with_spine(skeleton, head, direction)
    if trial:
        measured = _with_eye_controls(skeleton, trial, head, eyeballs, face, measured)
    left_eye, right_eye = _by_side(eyeballs, skeleton.joints[eyeballs] - joint, face)
    left, right = _by_side(objects, [each.origin - joint for each in objects], face)
    axes = skeleton.axes(head.control)
    mapping = BoneMapping(
        head_bone=skeleton.names[head.control],
        neck_bone=head.neck,
        chest_bone=(measured.spine or ("",))[-1],
        left_eye_bone="" if left_eye is None else skeleton.names[left_eye],
        right_eye_bone="" if right_eye is None else skeleton.names[right_eye],
        left_lid_bone="",
        right_lid_bone="",
        face_forward=triple(axes @ face[1]),
        face_up=triple(axes @ face[2]),
        eye_offset=triple(axes @ (between - skeleton.joints[head.control]) / skeleton.size),
        stature=float(size[2] / skeleton.size),
        bulk=float(np.prod(size / skeleton.size)),
        doubt=" ".join(doubts),
        morphs=morphs,
        measured=measured.dumps(),
        left_eye_object=left and left.obj,
        right_eye_object=right and right.obj,
        left_eye_sight=triple(eye_objects.sight_of(armature, left and left.obj, face[1])),
        right_eye_sight=triple(eye_objects.sight_of(armature, right and right.obj, face[1])),
    )
    if not trial:
        return mapping
    return with_lids(skeleton, meshes, trial, with_key_eyes(skeleton, meshes, trial, mapping, face))


def _with_children(skeleton: Skeleton, head: _Head) -> list[int]:
    """The head's bones and their children, since an eye that tracks does not turn with the head."""
    carried = set(head.carried)
    children = (i for i, parent in enumerate(skeleton.parents) if parent in carried)
    return list(dict.fromkeys([*head.carried, *children]))


def _by_side(
    eyes: Sequence[Eyeball], offsets: Sequence[Array] | Array, face: Array
) -> Sequence[Eyeball | None]:
    """The left eye, then the right. One eye in the middle counts as the left."""
    if len(eyes) == 1:
        is_right = offsets[0] @ face[0] < -0.1 * length(offsets[0])
        return [None, eyes[0]] if is_right else [eyes[0], None]
    return [eyes[i] for i in np.argsort([-each @ face[0] for each in offsets])] or [None, None]


def _with_spine(skeleton: Skeleton, head: _Head, direction: FaceDirection) -> Measured:
    measured = replace(head.measured, is_upright=direction.upright)
    if not direction.upright:
        return measured
    if head.moved_by:
        options, control = head.moved_by
        return options.with_spine(measured, control, direction.body[2])
    spine = head_and_neck.spine_below(skeleton, head.base, direction.legs)
    return replace(measured, spine=tuple(skeleton.names[i] for i in spine))


def _with_eye_controls(
    skeleton: Skeleton, trial: Trial, head: _Head, balls: list[int], face: Array, measured: Measured
) -> Measured:
    found = (eye_controls.find(skeleton, trial, ball, head.skull, face) for ball in balls)
    found = tuple(filter(None, found))
    targets = (each.bone for each in found if each.is_target)
    loose = tuple(name for name in targets if skeleton.index[name] not in head.carried)
    return replace(measured, eyes=found, loose_targets=loose)


def _size(skeleton: Skeleton, skin: Skin, head: int, direction: FaceDirection) -> Array:
    """The body's width, depth and height at rest."""
    size = np.ptp(skeleton.joints[[head, *skeleton.deforming]] @ direction.body.T, axis=0)
    size[2] *= 1.1  # The skull rises above its joint.
    if len(skin.points):
        clothed = np.ptp(skin.points @ direction.body.T, axis=0)
        # Meshes may be no more than a hat or a pair of eyes.
        size = clothed if clothed[2] > 0.75 * size[2] else np.maximum(size, clothed)
    if not direction.legs:
        # This is part of a body. The whole would stand on the origin, and be some ten necks tall.
        joint, parent = skeleton.joints[head], skeleton.parents[head]
        neck = np.linalg.norm(joint - skeleton.joints[parent]) if parent >= 0 else 0.0
        size[2] = max(size[2], 1.1 * joint @ direction.body[2])
        if "neck" in skeleton.stems[parent] and not len(skin.points):
            size[2] = max(size[2], 10 * neck)
    least = 0.15 * size.max() if size.max() > 0.1 * skeleton.size else skeleton.size
    return np.maximum(size, least)
