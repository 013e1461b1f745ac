"""How a rig is wired: which bones have a say in which, and which are there for the animator."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import bpy
from bpy.types import Constraint, Object

from ... import compat
from . import names
from .links import LAYER_NAME, follows, links, links_of

COPIES = ("COPY_TRANSFORMS", "COPY_ROTATION")
TRACKS = ("DAMPED_TRACK", "TRACK_TO", "IK")
_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')


def tracking_constraint(owner: Any) -> Any:
    """The constraint that points a pose bone or an object at something, if one rules it."""
    ruling = (
        each
        for each in reversed(owner.constraints)
        if each.type in TRACKS and each.enabled and each.influence > 0.99 and each.target
    )
    return next(ruling, None)


def retarget_of(armature: Object, bone: str) -> Constraint | None:
    """The last constraint that replaces the bone's rotation with one from outside the rig."""
    for each in reversed(armature.pose.bones[bone].constraints):
        constraint: Any = each
        if constraint.type in COPIES and constraint.enabled and constraint.mix_mode == "REPLACE":
            target = constraint.target
            if target and not follows(target, armature) and _may_rule(armature, constraint):
                return constraint
    return None


def overruling(armature: Object, bone: str) -> Constraint | None:
    """A constraint after the gaze layer that takes the place of the bone's own rotation."""
    posed: Any = armature.pose.bones[bone]
    copies = (
        each
        for each in posed.constraints
        if each.type in COPIES and each.enabled and each.mix_mode == "REPLACE"
        if each.influence > 0.99 and each.target == armature
    )
    return next(copies, tracking_constraint(posed))


def _may_rule(armature: Object, constraint: Constraint) -> bool:
    """An influence that is keyed counts whatever it is now, so that the frame has no say."""
    path = constraint.path_from_id("influence")
    return constraint.influence > 0.6 or any(
        curve.data_path == path for curve in compat.played_curves(armature)
    )


def is_mechanism(armature: Any, bone: str) -> bool:
    """Whether a rig's generator has made this bone for its own use: it must not be keyed."""
    return any(
        marker in armature.data and bone.startswith(prefixes)
        for marker, prefixes in names.MECHANISMS.items()
    )


def passes_turns_on(armature: Object, bones: set[str]) -> bool:
    """Whether these bones follow their parents and their own keys, and nothing else."""
    for name in bones:
        posed = armature.pose.bones[name]
        if not posed.bone.use_inherit_rotation:
            return False
        if any(not constraint.name.startswith(LAYER_NAME) for constraint in posed.constraints):
            return False
    drivers = compat.drivers(armature)
    paths = [d.data_path for d in drivers if f'.constraints["{LAYER_NAME}' not in d.data_path]
    return bones.isdisjoint(map(_bone_in, paths))


def _bone_in(path: str) -> str:
    match = _BONE_PATH.match(path)
    return bpy.utils.unescape_identifier(match[1]) if match else ""


class Wiring:
    def __init__(self, armature: Object) -> None:
        self._armature: Any = armature

    def upstream(self, bones: Iterable[str]) -> list[str]:
        """These, and all that they follow by any means, the nearest first."""
        found = dict.fromkeys(bones)
        for name in (queue := list(found)):
            new = [each for each in dict.fromkeys(self.sources(name)) if each not in found]
            found |= dict.fromkeys(new)
            queue += new
        return list(found)

    def sources(self, name: str) -> list[str]:
        """The bones that this one follows directly."""
        bone = self._armature.pose.bones[name]
        found = [bone.parent.name] if bone.parent else []
        return found + self.rulers(name)

    def rulers(self, name: str) -> list[str]:
        """The same, but for its parent."""
        bones = self._armature.pose.bones
        found = list(self._indirect[name])
        for constraint in bones[name].constraints:
            found += self._targets(constraint)
        return [each for each in found if each in bones]

    def _targets(self, constraint: Any) -> list[str]:
        if constraint.name == LAYER_NAME or not constraint.enabled:
            return []
        return [bone for link in links_of(constraint) for bone in self._bones_behind(*link, ())]

    def _bones_behind(self, holder: Any, name: str, seen: tuple[Object, ...]) -> list[str]:
        """The bones that a link names, also through another object, as a spline with hooks."""
        target = getattr(holder, name)
        if target == self._armature:
            field = {"parent": "parent_bone", "pole_target": "pole_subtarget", "id": "bone_target"}
            return [getattr(holder, field.get(name, "subtarget"), "")]
        if not isinstance(target, Object) or target in seen or target.type == "ARMATURE":
            return []
        found = [b for link in links(target) for b in self._bones_behind(*link, (*seen, target))]
        is_skinned = target.find_armature() == self._armature
        return found + (target.vertex_groups.keys() if is_skinned else [])

    @cached_property
    def _indirect(self) -> dict[str, list[str]]:
        """By bone: what its drivers read, and the targets of a chain that it is solved in."""
        found: dict[str, list[str]] = defaultdict(list)
        for curve in compat.drivers(self._armature):
            for target in (t for v in curve.driver.variables for t in v.targets if t.id):
                # A custom property of a bone is not changed by moving the bone.
                if target.id == self._armature and not target.data_path.endswith('"]'):
                    read = target.bone_target, _bone_in(target.data_path)
                    found[_bone_in(curve.data_path)] += read
        for bone in self._armature.pose.bones:
            for each in bone.constraints:
                if each.type in {"IK", "SPLINE_IK"} and (targets := self._targets(each)):
                    for link in [bone, *bone.parent_recursive][: each.chain_count or None]:
                        found[link.name] += targets
        return found


def offer(armature: Any, name: str) -> int:
    """How plainly the rig offers a bone to the animator: 0 for not at all."""
    posed = armature.pose.bones[name]
    if is_mechanism(armature, name):
        return 0
    collections = posed.bone.collections
    is_hidden = getattr(posed, "hide", posed.bone.hide) or posed.bone.hide_select
    is_shown = not is_hidden and (not collections or any(c.is_visible for c in collections))
    is_minor = not names.MINOR.isdisjoint(words := names.words(name))
    # An animator may have hidden a control for the while.
    is_control = bool(posed.custom_shape) or (not is_minor and words[:1] in names.CONTROLS)
    return (2 * is_shown + is_control) * (1 if is_minor else 4)


def can_turn(armature: Any, name: str) -> bool:
    return not all(armature.pose.bones[name].lock_rotation)


def can_slide(armature: Any, name: str) -> bool:
    posed = armature.pose.bones[name]
    return not (all(posed.lock_location) or posed.bone.use_connect)
