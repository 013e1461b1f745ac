"""An object's data as plain values, to tell whether an edit that Blender reports has changed it.

Blender reports a new cue, a key on a foot and a turn of the spine alike, as edits to every object
that shares the armature. Equal fingerprints promise equal samples. Unequal ones promise nothing.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

import bpy
import numpy as np
from bpy.types import ID, ActionConstraint, Armature, FCurve, Object, PoseBone, bpy_struct

from .... import compat
from ...properties import settings
from ...rig.links import LAYER_NAME
from ..materials.textures import read_all
from .watched_bones import SETTINGS, bone_in

_PLACE = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle")
# These follow from the others, or change with the frame or the selection alone.
_SKIPPED = {*_PLACE, "scale", "dimensions", "rna_type", "original", "active", "active_material"}
_SKIPPED_PREFIXES = ("matrix_world", "matrix_local", "matrix_basis", "select", "custom_shape")
_KEY_FIELDS = {
    **dict.fromkeys(("co", "handle_left", "handle_right"), (2, np.float32)),
    **dict.fromkeys(("back", "amplitude", "period"), (1, np.float32)),
    **dict.fromkeys(("interpolation", "easing"), (1, np.int32)),
}
_BONE_FLAGS = attrgetter(
    *("name", "length", "use_connect", "use_deform", "use_inherit_rotation", "inherit_scale"),
    *("use_local_location", "use_relative_parent", "bbone_segments"),
)

Keyed = dict[str, set[tuple[str, int]]]  # For each bone's name, the channels that animation sets.
Player = bpy.types.AnimData | bpy.types.NlaStrip | ActionConstraint
Values = list[object]  # These are only ever compared.


@dataclass(frozen=True)
class Fingerprint:
    place: Values | None  # Location and rotation, if it has no parent, modifier or pose.
    rest: object  # Everything else.


@dataclass(frozen=True)
class _Curves:
    """What one slot of an action does to some bones."""

    keyed: Keyed
    values: Values


class FingerprintReader:
    def __init__(self) -> None:
        self._curves: dict[tuple[object, ...], _Curves] = {}  # A key starts with a session_uid.
        self._bones: dict[tuple[Armature, frozenset[str]], object] = {}

    def begin(self, edited: set[int] | None) -> None:
        """Call this after an edit. Only the `edited` actions are read again, or all with None."""
        known = self._curves.items()
        self._curves = {} if edited is None else {k: v for k, v in known if k[0] not in edited}
        self._bones = {}

    def read(self, obj: Object, bones: frozenset[str]) -> Fingerprint:
        """`bones` are those that matter, with "" for the object itself."""
        animation, keyed = self._animation(obj, bones)
        place = _channels(obj, keyed[""])
        rest = [
            _values(obj, nested=False),
            _custom(obj, "attention"),
            settings.is_character(obj),
            compat.stored_values(obj, "attention_perceivable"),
            compat.stored_values(obj, "attention_bake"),
            [_values(each) for each in obj.modifiers],
            [slot.material for slot in obj.material_slots],
            obj.vertex_groups.keys(),
            self._constraints(obj),
            animation,
            object() if obj.rigid_body or SETTINGS in bones else None,  # These never compare equal.
        ]
        if isinstance(obj.data, Armature) and obj.pose:
            rest += (self._rest_pose(obj.data, bones), self._pose(obj.pose, bones, keyed))
        if obj.pose or obj.parent or obj.modifiers:
            return Fingerprint(None, (place, rest))
        return Fingerprint(place[:-1], (place[-1], rest))

    def _pose(self, pose: bpy.types.Pose, bones: frozenset[str], keyed: Keyed) -> Values:
        found: Values = [pose.ik_solver]
        for bone in pose.bones:
            if (name := bone.name) in bones:
                found += (_channels(bone, keyed[name]), _values(bone, nested=False))
                found += (_custom(bone), self._constraints(bone))
            else:
                # An IK constraint on any bone may reach one that matters.
                for each in bone.constraints:
                    found += (name, each.type, getattr(each, "target", None))
                    found.append(getattr(each, "chain_count", None))
        return found

    def _constraints(self, owner: Object | PoseBone) -> Values:
        found = []
        for each in owner.constraints:
            if not isinstance(each, ActionConstraint):
                found.append(_values(each))
            elif each.name == LAYER_NAME:
                found += (each.action, each.target, each.use_eval_time)
            else:
                found += (_values(each), self._action(each, None).values)
        return found

    def _rest_pose(self, data: Armature, bones: frozenset[str]) -> object:
        if (key := (data, bones)) not in self._bones:
            watched = filter(None, map(data.bones.get, sorted(bones)))
            self._bones[key] = (
                read_all(data.bones, "matrix_local", 16).tobytes(),
                [(_BONE_FLAGS(each), each.parent and each.parent.name) for each in data.bones],
                [(_values(each, nested=False), _custom(each)) for each in watched],
                (data.pose_position, _custom(data), self._animation(data, bones)[0]),
            )
        return self._bones[key]

    def _animation(self, owner: Object | Armature, bones: frozenset[str]) -> tuple[object, Keyed]:
        keyed: Keyed = defaultdict(set)
        if not (animation := owner.animation_data):
            return None, keyed
        found: Values = [(track.mute, track.is_solo) for track in animation.nla_tracks]
        is_plain = not (animation.use_tweak_mode or any(e.is_solo for e in animation.nla_tracks))
        for player in compat.players(owner):
            played = self._action(player, bones)
            # A strip's own curves are among its nested values.
            found += (_values(player, nested=player != animation), played.values)
            if player == animation and is_plain:
                for name, channels in played.keyed.items():
                    keyed[name] |= channels
        for curve in animation.drivers:
            found.append(path := curve.data_path)
            if LAYER_NAME not in path and bone_in(path) in bones:
                driver = curve.driver
                found += (_curve(curve), driver.type, driver.expression, driver.use_self)
                found += map(_values, driver.variables)
                if curve.is_valid and curve.driver.is_valid:
                    _note_keyed(keyed, curve)
        return found, keyed

    def _action(self, player: Player, bones: frozenset[str] | None) -> _Curves:
        """With `bones` at None, every curve counts."""
        action = player.action
        reads_range = bones is None or len(compat.players(player.id_data)) > 1
        key = (action and action.session_uid, compat.slot_name(player), bones, reads_range)
        if key not in self._curves:
            keyed: Keyed = defaultdict(set)
            values: Values = [action and (reads_range and action.frame_range[:], action.use_cyclic)]
            for curve in compat.curves(action, compat.slot_of(player)):
                values.append(path := curve.data_path)
                if bones is None or bone_in(path) in bones:
                    values.append(_curve(curve))
                    if len(curve.keyframe_points):
                        _note_keyed(keyed, curve)
            self._curves[key] = _Curves(keyed, values)
        return self._curves[key]


def _note_keyed(keyed: Keyed, curve: FCurve) -> None:
    if not (curve.mute or (curve.group and curve.group.mute)):
        bone, path = bone_in(curve.data_path), curve.data_path
        keyed[bone].add((path.rpartition('"].')[2] if bone else path, curve.array_index))


def _channels(posed: Object | PoseBone, keyed: set[tuple[str, int]]) -> Values:
    """Location, rotations and lastly scale. Keyed channels change with the frame, so are None."""
    found = [getattr(posed, name)[:] for name in (*_PLACE, "scale")]
    if not keyed:
        return found
    return [
        [None if (name, index) in keyed else value for index, value in enumerate(values)]
        for name, values in zip((*_PLACE, "scale"), found, strict=True)
    ]


def _curve(curve: FCurve) -> Values:
    found: Values = [
        curve.array_index,
        curve.mute,
        curve.group and curve.group.mute,
        curve.extrapolation,
    ]
    found += map(_values, curve.modifiers)
    points = curve.keyframe_points
    for name, (width, kind) in _KEY_FIELDS.items() if len(points) else ():
        found.append(hash(read_all(points, name, width, kind).tobytes()))
    return found + [each.co[:] for each in curve.sampled_points]


def _custom(owner: ID | bpy.types.Bone | PoseBone, but: str = "") -> Values:
    return [(name, compat.plain_value(value)) for name, value in owner.items() if name != but]


def _values(struct: bpy_struct, nested: bool = True) -> Values:
    """Every property that can be edited. With `nested`, those of the structs inside it too."""
    plain, arrays, matrices, pointers, inner = _properties(type(struct))
    found = [plain(struct), *[getattr(struct, name)[:] for name in arrays]]
    found += [row[:] for name in matrices for row in getattr(struct, name)]
    for name in pointers:
        value = getattr(struct, name)
        found.append(value if isinstance(value, ID) else value and value.as_pointer())
    for name in inner if nested else ():
        value = getattr(struct, name)
        if name in {"fcurves", "strips", "modifiers", "targets", "control_points"}:
            found += map(_curve if name == "fcurves" else _values, value)
        elif value is not None and name != "action_suitable_slots":
            found.append(object())  # It is not understood, so it always counts as changed.
    return found


@cache
def _properties(
    kind: type[bpy_struct],
) -> tuple[Callable[[bpy_struct], object], *tuple[list[str], ...]]:
    """A reader of its single values, and the names of its arrays, matrices, pointers and parts."""
    plain, arrays, matrices, pointers, inner = [], [], [], [], []
    for each in kind.bl_rna.properties:
        name = each.identifier
        if name in _SKIPPED or name.startswith(_SKIPPED_PREFIXES) or name == "matrix":
            continue
        if each.type == "COLLECTION" or (each.type == "POINTER" and each.is_readonly):
            inner.append(name)
        elif each.type == "POINTER":
            pointers.append(name)
        elif not each.is_readonly:
            is_array, columns, *_ = getattr(each, "array_dimensions", (0, 0))
            is_nested = is_array and (columns or each.subtype == "MATRIX")
            (matrices if is_nested else arrays if is_array else plain).append(name)
    return attrgetter("__class__", *plain), arrays, matrices, pointers, inner


def actions_of(owner: ID) -> set[int]:
    """The session_uid of each action that it plays."""
    players = compat.players(owner) if hasattr(owner, "animation_data") else ()
    return {each.action.session_uid for each in players if each.action}
