"""An object's data as plain values, to tell whether an edit that Blender reports has changed it.

Blender reports a new cue, a key on a foot and a turn of the spine alike, as edits to every object
that shares the armature. Equal fingerprints promise equal samples. Unequal ones promise nothing.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np
from bpy.types import ID, Action, Object

from .... import compat
from ...properties import settings
from ...rig.links import LAYER_NAME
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

Keyed = dict[str, set[tuple[str, int]]]  # By bone: the channels that animation sets.


@dataclass(frozen=True)
class Fingerprint:
    place: Any  # Of an object that stands on its own: where it is and how it is turned.
    rest: Any


@dataclass(frozen=True)
class _Curves:
    """What one slot of an action does to some bones."""

    keyed: Keyed
    values: Any


class FingerprintReader:
    def __init__(self) -> None:
        self._curves: dict[tuple[Any, ...], _Curves] = {}
        self._bones: dict[tuple[Any, ...], Any] = {}

    def begin(self, edited: set[int] | None) -> None:
        """Before each round. Long actions are read again only if they are among the `edited`."""
        kept = () if edited is None else self._curves.items()
        self._curves = {key: each for key, each in kept if key[0] not in edited}  # pyright: ignore[reportOperatorIssue]
        self._bones = {}

    def read(self, obj: Any, bones: frozenset[str]) -> Fingerprint:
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
            object() if obj.rigid_body or SETTINGS in bones else None,
        ]
        if obj.pose:
            rest += (self._rest_pose(obj.data, bones), self._pose(obj.pose, bones, keyed))
        if obj.pose or obj.parent or obj.modifiers:
            return Fingerprint(None, (place, rest))
        return Fingerprint(place[:-1], (place[-1], rest))

    def _pose(self, pose: Any, bones: frozenset[str], keyed: Keyed) -> list[Any]:
        found = [pose.ik_solver]
        for bone in pose.bones:
            if (name := bone.name) in bones:
                found += (_channels(bone, keyed[name]), _values(bone, nested=False))
                found += (_custom(bone), self._constraints(bone))
            else:
                # A new solver on any bone may reach one that matters.
                for each in bone.constraints:
                    found += (name, each.type, getattr(each, "target", None))
                    found.append(getattr(each, "chain_count", None))
        return found

    def _constraints(self, owner: Any) -> list[Any]:
        found = []
        for each in owner.constraints:
            if each.name == LAYER_NAME and each.type == "ACTION":
                found += (each.action, each.target, each.use_eval_time)
            else:
                found.append(_values(each))
                if each.type == "ACTION":
                    found.append(self._action(each, None).values)
        return found

    def _rest_pose(self, data: Any, bones: frozenset[str]) -> Any:
        if (key := (data, bones)) not in self._bones:
            matrices = np.empty(16 * len(data.bones), np.float32)
            data.bones.foreach_get("matrix_local", matrices)
            watched = filter(None, map(data.bones.get, sorted(bones)))
            self._bones[key] = (
                matrices.tobytes(),
                [(_BONE_FLAGS(each), each.parent and each.parent.name) for each in data.bones],
                [(_values(each, nested=False), _custom(each)) for each in watched],
                (data.pose_position, _custom(data), self._animation(data, bones)[0]),
            )
        return self._bones[key]

    def _animation(self, owner: Any, bones: frozenset[str] | None) -> tuple[Any, Keyed]:
        keyed: Keyed = defaultdict(set)
        if not (animation := owner.animation_data):
            return None, keyed
        found: list[Any] = [[(track.mute, track.is_solo) for track in animation.nla_tracks]]
        is_plain = not (animation.use_tweak_mode or any(solo for _, solo in found[0]))
        for player in compat.players(owner):
            played = self._action(player, bones)
            # A strip's own curves are among its nested values.
            found += (_values(player, nested=player != animation), played.values)
            if player == animation and is_plain:
                for name, channels in played.keyed.items():
                    keyed[name] |= channels
        for curve in animation.drivers:
            found.append(path := curve.data_path)
            if LAYER_NAME not in path and (bones is None or bone_in(path) in bones):
                found += (_curve(curve), _driver(curve.driver))
                if curve.is_valid and curve.driver.is_valid:
                    _note_keyed(keyed, curve)
        return found, keyed

    def _action(self, player: Any, bones: frozenset[str] | None) -> _Curves:
        action: Action | None = player.action
        reads_range = bones is None or bool(player.id_data.animation_data.nla_tracks)
        key = (action and action.session_uid, compat.slot_name(player), bones, reads_range)
        if key not in self._curves:
            keyed: Keyed = defaultdict(set)
            values: list[Any] = [
                action and (reads_range and action.frame_range[:], action.use_cyclic)
            ]
            for curve in compat.curves(action, compat.slot_of(player)):
                values.append(path := curve.data_path)
                if bones is None or bone_in(path) in bones:
                    values.append(_curve(curve))
                    if len(curve.keyframe_points):
                        _note_keyed(keyed, curve)
            self._curves[key] = _Curves(keyed, values)
        return self._curves[key]


def _note_keyed(keyed: Keyed, curve: Any) -> None:
    if not (curve.mute or (curve.group and curve.group.mute)):
        bone, path = bone_in(curve.data_path), curve.data_path
        keyed[bone].add((path.rpartition('"].')[2] if bone else path, curve.array_index))


def _channels(posed: Any, keyed: set[tuple[str, int]]) -> list[Any]:
    """The scale is last. A keyed channel has whatever the current frame gave it."""
    found = [getattr(posed, name)[:] for name in (*_PLACE, "scale")]
    if not keyed:
        return found
    return [
        [None if (name, index) in keyed else value for index, value in enumerate(values)]
        for name, values in zip((*_PLACE, "scale"), found, strict=True)
    ]


def _curve(curve: Any) -> list[Any]:
    found = [curve.array_index, curve.mute, curve.group and curve.group.mute, curve.extrapolation]
    found += map(_values, curve.modifiers)
    points = curve.keyframe_points
    for name, (width, kind) in _KEY_FIELDS.items() if len(points) else ():
        points.foreach_get(name, values := np.empty(width * len(points), kind))
        found.append(hash(values.tobytes()))
    return found + [each.co[:] for each in curve.sampled_points]


def _driver(driver: Any) -> list[Any]:
    return [driver.type, driver.expression, driver.use_self, *map(_values, driver.variables)]


def _custom(owner: Any, but: str = "") -> list[Any]:
    return [(name, compat.plain_value(value)) for name, value in owner.items() if name != but]


def _values(struct: Any, nested: bool = True) -> list[Any]:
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
def _properties(kind: Any) -> tuple[Callable[[Any], Any], *tuple[list[str], ...]]:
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
            is_array = getattr(each, "is_array", False)
            is_nested = is_array and (each.array_dimensions[1] or each.subtype == "MATRIX")
            (matrices if is_nested else arrays if is_array else plain).append(name)
    return attrgetter("__class__", *plain), arrays, matrices, pointers, inner


def actions_of(owner: Object) -> set[int]:
    """The session_uid of those that it plays."""
    players = compat.players(owner) if hasattr(owner, "animation_data") else ()
    return {each.action.session_uid for each in players if each.action}
