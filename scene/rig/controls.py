"""How a rig is wired: which bones act on which, and which are controls for the animator."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import cast

from bpy import types
from bpy.types import Armature, Constraint, Object, PoseBone, bpy_struct

from ... import compat
from . import names
from .links import LAYER_NAME, driver_targets, follows, links, links_of, split_bone_path

Copier = types.CopyTransformsConstraint | types.CopyRotationConstraint
Tracker = types.DampedTrackConstraint | types.TrackToConstraint | types.KinematicConstraint


def tracking_constraint(owner: Object | PoseBone) -> Tracker | None:
    """The last constraint that points a pose bone or an object at something, at full influence."""
    trackers = (each for each in reversed(owner.constraints) if isinstance(each, Tracker))
    return next((e for e in trackers if e.enabled and e.influence > 0.99 and e.target), None)


def retarget_of(armature: Object, bone: str) -> Constraint | None:
    """The last constraint that replaces the bone's rotation with one from outside the rig."""
    for each in reversed(_replacing(armature.pose.bones[bone])):
        if each.target and not follows(each.target, armature) and _may_prevail(armature, each):
            return each
    return None


def overruling(armature: Object, bone: str) -> Constraint | None:
    """A constraint after the gaze layer that takes the place of the bone's own rotation."""
    posed = armature.pose.bones[bone]
    copies = (e for e in _replacing(posed) if e.influence > 0.99 and e.target == armature)
    return next(copies, tracking_constraint(posed))


def _replacing(posed: PoseBone) -> list[Copier]:
    copiers = (each for each in posed.constraints if isinstance(each, Copier))
    return [each for each in copiers if each.enabled and each.mix_mode == "REPLACE"]


def _may_prevail(armature: Object, constraint: Constraint) -> bool:
    """A keyed influence counts whatever its value, so that the answer is the same on any frame."""
    path = constraint.path_from_id("influence")
    return constraint.influence > 0.6 or any(
        curve.data_path == path for curve in compat.played_curves(armature)
    )


def is_mechanism(armature: Object, bone: str) -> bool:
    """Whether a rig's generator made this bone for its own use, so that it must not be keyed."""
    return any(
        marker in cast(Armature, armature.data) and bone.startswith(prefixes)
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
    return bones.isdisjoint(split_bone_path(path)[0] for path in paths)


class Wiring:
    """Which bones of an armature follow which."""

    def __init__(self, armature: Object) -> None:
        self._armature = armature

    def upstream(self, bones: Iterable[str]) -> list[str]:
        """These bones, and all that they follow by any means, the nearest first."""
        found = list(dict.fromkeys(bones))
        seen = set(found)
        for name in found:
            parent = self._armature.pose.bones[name].parent
            sources = [parent.name, *self.acting_on(name)] if parent else self.acting_on(name)
            found += [each for each in dict.fromkeys(sources) if each not in seen]
            seen.update(sources)
        return found

    def acting_on(self, name: str) -> list[str]:
        """The bones that act directly on this one through constraints or drivers."""
        bones = self._armature.pose.bones
        found = list(self._indirect[name])
        for constraint in bones[name].constraints:
            found += self._targets(constraint)
        return [each for each in found if each in bones]

    def behind_modifiers(self, mesh: Object) -> list[str]:
        """The bones that deform a mesh through a hook, a lattice or the like."""
        others = (each for each in mesh.modifiers if each.type != "ARMATURE")
        found = (b for e in others for link in links_of(e) for b in self._bones_behind(*link, ()))
        return [each for each in found if each in self._armature.pose.bones]

    def _targets(self, constraint: Constraint) -> list[str]:
        if constraint.name == LAYER_NAME or not constraint.enabled:
            return []
        return [bone for link in links_of(constraint) for bone in self._bones_behind(*link, ())]

    def _bones_behind(self, holder: bpy_struct, name: str, seen: tuple[Object, ...]) -> list[str]:
        """The bones that a link leads to, also through another object such as a hooked spline."""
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
        """For each bone: those that its drivers read, and the targets of its IK chains."""
        found: dict[str, list[str]] = defaultdict(list)
        for curve in compat.drivers(self._armature):
            for target in driver_targets(curve):
                # A custom property of a bone is not changed by moving the bone.
                if target.id == self._armature and not target.data_path.endswith('"]'):
                    read = target.bone_target, split_bone_path(target.data_path)[0]
                    found[split_bone_path(curve.data_path)[0]] += read
        for bone in self._armature.pose.bones:
            for each in bone.constraints:
                is_chain = isinstance(each, types.KinematicConstraint | types.SplineIKConstraint)
                if is_chain and (targets := self._targets(each)):
                    for link in [bone, *bone.parent_recursive][: each.chain_count or None]:
                        found[link.name] += targets
        return found


def prominence(armature: Object, name: str) -> int:
    """How clearly a bone is meant as a control for the animator. It is 0 for one that is not."""
    posed = armature.pose.bones[name]
    if is_mechanism(armature, name):
        return 0
    collections = posed.bone.collections
    is_hidden = getattr(posed, "hide", posed.bone.hide) or posed.bone.hide_select
    is_shown = not is_hidden and (not collections or any(c.is_visible for c in collections))
    is_minor = not names.MINOR.isdisjoint(words := names.words(name))
    # A hidden bone may still be a control that the animator has put out of the way.
    is_control = bool(posed.custom_shape) or (not is_minor and words[:1] in names.CONTROLS)
    return (2 * is_shown + is_control) * (1 if is_minor else 4)


def can_turn(armature: Object, name: str) -> bool:
    return not all(armature.pose.bones[name].lock_rotation)


def can_slide(armature: Object, name: str) -> bool:
    posed = armature.pose.bones[name]
    return not (all(posed.lock_location) or posed.bone.use_connect)
