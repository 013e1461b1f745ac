"""A character's stored settings, checked and frozen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any, Self

import numpy as np
from bpy.types import Object

from ...engine.arrays import Floats
from ...engine.geometry import HEIGHT
from ...engine.notes.value import Notes
from ...engine.settings import AttentionSettings, MotionSettings, Parts, ReflexSettings, names_in
from ...errors import AttentionError
from ..properties import bone_mapping, recordings, settings
from ..rig import controls
from ..rig.hands import find_palms
from ..rig.lid_model import MeasuredFace, Slider
from ..rig.model import Anatomy, Eye, Joint, ObjectJoint, Triple
from ..rig.resolve import resolve
from ..rig.skin import body_of
from .body.vehicles import Vehicle, vehicle_of
from .face import brows, lid_keys, lids, own_face, pupils
from .face.own_face import OwnFace
from .face.shape_keys import ShapeKey as ShapeKey
from .face.shape_keys import eye_reach
from .index import SceneIndex
from .sampling.probes import AnimatedValue, BonesProbe, ObjectPoseProbe, Probe, TransformProbe

ATTENTION_SETTINGS = names_in(AttentionSettings)
_DERIVED = ("parts", "has_eyes", "has_chest", "volume")
_ALL = ATTENTION_SETTINGS + names_in(MotionSettings) + names_in(ReflexSettings) + ("stress",)
_STORED = [name for name in dict.fromkeys(_ALL) if name not in _DERIVED]


class Output(Enum):
    """Where a character's gaze is."""

    LAYER = "layer"
    BAKE = "bake"


@dataclass(frozen=True)
class LayeredJoint:
    """A bone or an object that the gaze moves."""

    joint: Joint
    turns: bool
    shifts: bool
    signs: tuple[float, ...]
    retarget: str  # The user's constraint that the gaze must come after, or "".
    scales: bool = False  # Its shift is added to its scale, and not to its location.
    axes: tuple[float, ...] = ()  # For a bone of the body: from the face's bone's space to its own.

    def own(self, offsets: Floats, back: bool = False) -> Floats:
        """Its role's offsets in its own space, or `back` out of it."""
        if not self.axes:
            return offsets
        axes = np.reshape(self.axes, (3, 3))
        return (offsets.reshape(-1, 3) @ (axes if back else axes.T)).reshape(offsets.shape)

    @property
    def shifted(self) -> str:
        return "scale" if self.scales else "location"

    @property
    def bone(self) -> str:
        return self.joint if isinstance(self.joint, str) else ""

    def on(self, owner: Any) -> Any:
        """The pose bone of this armature, or else the object itself."""
        return owner.pose.bones[self.bone] if self.bone else owner


Layer = dict[str, LayeredJoint]  # By role: all that the gaze moves in one object.


@dataclass(frozen=True)
class SampledBody:
    """An armature with a known body, and what must be sampled to know where that is."""

    obj: Object = field(compare=False)
    body: Anatomy
    place: TransformProbe
    pose: BonesProbe
    # From trunk space to the trunk bone's, and from the face's axes to the head bone's.
    trunk_axes: tuple[float, ...]
    face_axes: tuple[float, ...]

    def bone(self, rows: Floats, name: str, basis: bool = False) -> Floats:
        """(F, 4, 4) from the samples of `pose`."""
        index = self.pose.bones.index(name) + basis * len(self.pose.bones)
        return rows[:, 16 * index : 16 * index + 16].reshape(-1, 4, 4).swapaxes(1, 2)


@dataclass(frozen=True)
class Hands:
    pose: BonesProbe
    palms: tuple[Triple, ...]  # In the space of each of those bones.


@dataclass(frozen=True)
class Character:
    sampled_body: SampledBody
    parameters: dict[str, Any]  # By name: a value, or a probe if it is keyed.
    influence: AnimatedValue
    speaking: AnimatedValue
    shape_keys: tuple[ShapeKey, ...]
    sliders: tuple[Slider, ...]
    closing: lids.Closing
    pupil_keys: tuple[pupils.PupilKey, ...]
    own_face: OwnFace
    joints: dict[str, LayeredJoint]  # What the gaze moves, by role.
    twin: Object | None  # A second armature with the same neck and head,
    twin_joints: dict[str, LayeredJoint]  # and what the gaze moves there.
    brow_lifts: dict[str, Triple]  # By role: the location of a brow bone that is fully lifted.
    objects: dict[ObjectJoint, ObjectPoseProbe]  # Eyeballs, and empties that eyes track.
    signs: dict[Joint, tuple[float, ...]]  # Of the scale of each that is sampled.
    vehicle: Vehicle | None
    drives: bool
    hands: Hands | None  # Only if its eyes lead them.
    loop: bool
    lock: str
    saved_take: str
    output: Output = field(compare=False)

    @property
    def obj(self) -> Object:
        return self.sampled_body.obj

    @property
    def has_given_head(self) -> bool:
        return self.parameters["parts"] == Parts.EYES

    @property
    def eye_point(self) -> Floats:
        """Between the eyes, in the head's space."""
        return np.array(self.sampled_body.body.eye_point)

    @cached_property
    def layers(self) -> dict[Object, Layer]:
        """By the object that has it, the armature first."""
        found: dict[Object, Layer] = {self.obj: {}}
        for role, each in self.joints.items():
            owner = self.obj if isinstance(each.joint, str) else each.joint.obj
            # A bone that copies the body's has the gaze from there.
            if not (role in self.twin_joints and each.retarget):
                found.setdefault(owner, {})[role] = each
        return found | ({self.twin: self.twin_joints} if self.twin and self.twin_joints else {})

    def pose_probes(self) -> list[BonesProbe | ObjectPoseProbe]:
        return [self.sampled_body.pose, *self.objects.values()]

    def probes(self) -> Iterator[Probe]:
        found = (self.sampled_body.place, *self.pose_probes(), self.influence, self.speaking)
        found += (ride.place, ride.pose, *ride.switches) if (ride := self.vehicle) else ()
        found += (self.hands.pose,) if self.hands else ()
        found += tuple(each.value for each in (*self.closing.closers, *self.pupil_keys))
        found += self.own_face.keys
        return (each for each in (*found, *self.parameters.values()) if isinstance(each, Probe))


@dataclass(frozen=True)
class Needs:
    """The parts that notes move, even if the character's settings leave them still."""

    eyes: bool
    lids: bool
    chest: bool
    brows: bool
    acting_lids: bool
    wide_lids: bool
    winks: bool

    @classmethod
    def of(cls, notes: Notes) -> Self:
        looks = (*notes.cues, *notes.kept_looks)
        eyes = any(each.parts in {"BOTH", "EYES"} or each.use_head_share for each in looks)
        chest = any(each.use_chest_share for each in looks)
        brows = any(each.kind == "DOUBLE_TAKE" for each in notes.gestures)
        lids = [each.lids for each in looks if each.use_lids]
        winks = any(each.side != "BOTH" for each in notes.blinks)
        return cls(
            eyes, bool(notes.blinks), chest, brows, any(lids), max(lids, default=0) > 0, winks
        )


def sampled_body(
    obj: Any, body: Anatomy, scene_index: SceneIndex, bones: Sequence[str] = ()
) -> SampledBody:
    rest = obj.data.bones
    forward, up = np.array(body.forward), np.array(body.up)
    face = np.stack([forward, np.cross(up, forward), up], axis=1)
    trunk = np.array(rest[body.trunk].matrix_local.to_3x3()) if body.trunk else np.eye(3)
    axes = trunk.T @ np.array(rest[body.head].matrix_local.to_3x3()) @ face
    place = scene_index.place(obj)
    names = tuple(name for name in dict.fromkeys((body.trunk, body.head, *bones)) if name)
    pose = BonesProbe(obj, place.dependencies, place.uid, place.varies, names)
    return SampledBody(obj, body, place, pose, tuple(axes.ravel()), tuple(face.ravel()))


def character(
    obj: Object,
    needs: Needs,
    shape_keys: tuple[ShapeKey, ...],
    scene_index: SceneIndex,
    new_seed: int | None,
) -> Character:
    """Raises AttentionError if the settings do not fit the rig. A duplicate has a `new_seed`."""
    stored = settings.character(obj)
    if stored.format > settings.FORMAT:
        raise AttentionError(settings.newer_message(obj))
    body = resolve(obj, bone_mapping.stored_mapping(obj))
    body = _without_taken_targets(obj, body, scene_index.moved_by_gaze)
    parameters = {name: getattr(stored, name) for name in _STORED}
    parameters |= scene_index.keyed_settings(obj, _STORED)
    if any(key.eye for key in shape_keys):
        body = replace(body, eyes=())
        if isinstance(parameters["eye_limit"], float):
            parameters["eye_limit"] = min(parameters["eye_limit"], eye_reach(shape_keys))
    uses_brows = needs.brows or brows.are_used(obj, parameters["expression"], scene_index)
    meshes = scene_index.meshes_of_armature.get(obj, []) if uses_brows else []
    shape_keys += brows.keys(obj, meshes, shape_keys)
    brow_keys = any(key.motion == "BROW" for key in shape_keys)
    acts = (
        needs.acting_lids or parameters["lids"] != 0.0 or _has_locked(stored.lock, "wide", "squint")
    )
    shape_keys += tuple(lid_keys.find(obj, body, shape_keys, acts))
    squints = {key.uid for key in shape_keys if key.motion == "SQUINT"}
    shape_keys = tuple(
        replace(e, has_help=True) if e.motion == "BLINK" and e.uid in squints else e
        for e in shape_keys
    )
    closing, shape_keys = lids.measure(obj, body, shape_keys, scene_index)
    parameters["parts"] = Parts[stored.parts]
    parameters["has_eyes"] = bool(body.eyes) or any(key.is_look for key in shape_keys)
    parameters["has_chest"] = bool(body.chest)
    parameters["volume"] = body.volume * (HEIGHT / body.height) ** 3
    lock, saved_take = stored.lock, stored.saved_take
    if not body.chest:
        parameters["chest_amount"] = 0.0
    if new_seed is not None:
        parameters["seed"], lock, saved_take = new_seed, "", ""

    # Approved frames may need any bone, whatever has been switched off since.
    twin = body_of(obj)
    uses_eyes = bool(lock or twin) or stored.parts != "HEAD" or needs.eyes
    uses_lids = uses_eyes or parameters["blink_rate"] or parameters["droop"] or needs.lids or acts
    uses_chest = lock or parameters["chest_amount"] or needs.chest
    joints = _joints(obj, body, bool(uses_chest), bool(uses_eyes), bool(uses_lids))
    read = [*(each.joint for each in joints.values()), *body.necks, *(e.ball for e in body.eyes)]
    read += [name for lid in body.lids for name in lid.bones]
    shape = sampled_body(obj, body, scene_index, [each for each in read if isinstance(each, str)])
    objects = [each for each in read if isinstance(each, ObjectJoint)]
    # A brow only slides along a fixed line, so its bone need not be sampled.
    lifts = brows.lifts(obj, body, read) if uses_brows and not brow_keys else {}
    for index, bone in enumerate(lifts):
        joints[f"brow{index}"] = LayeredJoint(bone, False, True, _signs(obj, bone), "")
    is_used = {"BLINK": uses_lids, "BROW": True, "WIDE": uses_lids, "SQUINT": True}
    found = Character(
        sampled_body=shape,
        parameters=parameters,
        influence=scene_index.signal(obj, "attention.influence"),
        speaking=scene_index.signal(obj, "attention.speaking"),
        shape_keys=tuple(key for key in shape_keys if is_used.get(key.motion, uses_eyes)),
        sliders=_sliders(obj) if uses_lids else (),
        closing=closing,
        pupil_keys=tuple(pupils.measure(obj, body, shape_keys, scene_index)) if uses_eyes else (),
        own_face=OwnFace(),
        joints=joints,
        twin=twin,
        twin_joints=dict(_twin_joints(obj, twin, joints)) if twin else {},
        brow_lifts={f"brow{index}": each for index, each in enumerate(lifts.values())},
        objects={each: scene_index.object_pose(each.obj) for each in objects},
        signs={each: _signs(obj, each) for each in (*shape.pose.bones, *objects)},
        vehicle=vehicle_of(obj, scene_index),
        drives=stored.is_driver,
        hands=_hands(obj, shape) if stored.use_hand_eye else None,
        loop=stored.loop,
        lock=lock,
        saved_take=saved_take,
        output=Output.BAKE if settings.is_baked(obj) else Output.LAYER,
    )
    return replace(found, own_face=own_face_of(found, scene_index))


def _sliders(obj: Object) -> tuple[Slider, ...]:
    found = MeasuredFace.loads(settings.character(obj).measured_face).sliders
    try:
        return tuple(each for each in found if isinstance(obj.path_resolve(each.path), float))
    except ValueError:  # It has been renamed, which the panel reports as not being able to blink.
        return ()


def _twin_joints(obj: Object, twin: Object, joints: Layer) -> Iterator[tuple[str, LayeredJoint]]:
    # The two stand together, so this is the same on any frame.
    to_twin = (twin.matrix_world.inverted_safe() @ obj.matrix_world).to_3x3().normalized()
    for role, each in joints.items():
        if each.bone in twin.pose.bones and not role.startswith(("eye", "lid", "brow")):
            rests = (rig.pose.bones[each.bone].bone.matrix_local.to_3x3() for rig in (twin, obj))
            axes = np.array(next(rests).transposed() @ to_twin @ next(rests)).round(4).ravel()
            copier = controls.retarget_of(twin, each.bone)
            own = {"signs": _signs(twin, each.bone), "retarget": copier.name if copier else ""}
            yield role, replace(each, axes=tuple(axes.tolist()), **own)


def _has_locked(lock: str, *roles: str) -> bool:
    return any(
        np.any(each.channels.get(role, 0)) for each in recordings.loads(lock) for role in roles
    )


def own_face_of(character: Character, scene_index: SceneIndex) -> OwnFace:
    """What may be animated on the face of a given head. The samples then show what really is."""
    if not character.has_given_head:
        return OwnFace()

    def is_animated(kind: str, values: Iterable[AnimatedValue]) -> bool:
        for owner, layer in character.layers.items():
            joints = [each for role, each in layer.items() if role.startswith(kind)]
            paths = [each.on(owner).path_from_id() if each.bone else "" for each in joints]
            if any(each.retarget for each in joints) or any(own_face.changing_curves(owner, paths)):
                return True
        return any(isinstance(each, Probe) for each in values)

    probes = own_face.key_probes(character.shape_keys, scene_index)
    looks = {key.is_look for probe in probes for key in probe.keys}
    eyes = True in looks or is_animated("eye", (each.value for each in character.pupil_keys))
    lids = False in looks or is_animated("lid", (e.value for e in character.closing.closers))
    return OwnFace(eyes, lids, probes)


def _without_taken_targets(obj: Object, body: Anatomy, movers: dict[Object, Object]) -> Anatomy:
    """An empty that is looked at, that a bake keys or that another moves, is not ours to move."""

    def is_taken(control: Joint) -> bool:
        baked = settings.bake_record(obj).target if obj.is_property_set("attention_bake") else None
        if isinstance(control, str):
            return False
        is_in_use = settings.is_tagged(control.obj) or control.obj == baked
        return is_in_use or movers.setdefault(control.obj, obj) != obj

    taken = [eye.is_target and is_taken(eye.control) for eye in body.eyes]
    if not any(taken):
        return body
    pairs = zip(body.eyes, taken, strict=True)
    eyes = (Eye(eye.ball, eye.forward, eye.ball) if is_lost else eye for eye, is_lost in pairs)
    return replace(body, eyes=tuple(eyes))


def _hands(obj: Object, shape: SampledBody) -> Hands | None:
    palms = dict(find_palms(obj, shape.body.head, shape.body.height))
    return Hands(replace(shape.pose, bones=tuple(palms)), tuple(palms.values())) if palms else None


def _signs(armature: Any, joint: Joint) -> tuple[float, ...]:
    posed = armature.pose.bones[joint] if isinstance(joint, str) else joint.obj
    return tuple(-1.0 if each < 0 else 1.0 for each in posed.scale)


def _joints(obj: Object, body: Anatomy, chest: bool, eyes: bool, blinks: bool) -> Layer:
    found: Layer = {}

    def add(role: str, joint: Joint, turns: bool = True, shifts: bool = False) -> None:
        retarget = controls.retarget_of(obj, joint) if isinstance(joint, str) else None
        name = retarget.name if retarget else ""
        found[role] = LayeredJoint(joint, turns, shifts, _signs(obj, joint), name)

    for index, bone in enumerate(body.spine if chest else ()):
        add("chest" if bone == body.chest else f"spine{index}", bone)
    for index, bone in enumerate(body.necks if body.is_neck_keyed else ()):
        add(f"neck{index}", bone)
    add("head", body.head_control, body.head_motion != "TARGET", body.head_motion != "TURN")
    for index, (bone, _) in enumerate(body.arms):
        add(f"arm{index}", bone, shifts=True)
    for index, eye in enumerate(body.eyes[: 1 if body.eyes_share_control else 2] if eyes else ()):
        add(f"eye{index}", eye.control, not eye.slides, eye.slides)
    # Each eye's first control, and then the others. Both eyes may have the same one.
    moved = [
        each for at in (slice(1), slice(1, None)) for e in body.lids for each in e.controls[at]
    ]
    moved = [
        e for at, e in enumerate(moved) if not e.move or e.bone not in [m.bone for m in moved[:at]]
    ]
    for index, each in enumerate(moved if blinks else ()):
        add(f"lid{index}", each.bone, any(each.move[:3] or [1]), any(each.move[3:] or [1]))
        found[f"lid{index}"] = replace(found[f"lid{index}"], scales=each.scales)
    if len({each.joint for each in found.values()}) < len(found):
        raise AttentionError(
            f"'{obj.name}' has one bone in two roles. Choose a different bone for each under Rig."
        )
    return found
