"""Which controls move the head, the neck and the spine, by what they do to the deforming bones."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...engine.arrays import Bools
from . import controls, names
from .controls import Wiring
from .effects import ANY_TURN, SLIDE, effects_of, slid
from .model import Measured
from .skeleton import Array, Skeleton, length
from .trial import Trial

FULLY, AT_ALL = 0.9, 0.08  # A bone follows a control if it takes these shares of its turn.
# The next three are shares of the skeleton's size, which for a person is about half a metre.
OFF_JOINT = 0.15  # A head control turns the head about a point within this of its joint.
SAME_JOINT = 0.02
OFF_SPINE = 0.2  # A deforming bone this far from the neck's line belongs to a limb.
LEGS = 0.35  # A spine control must not move anything below this share of the height.


@dataclass(frozen=True)
class HeadControl:
    bone: int
    skull: int  # A deforming bone that turns with the control.
    carried: Bools  # For each bone, whether it turns with the control.
    is_target: bool  # The head points at the control, and does not copy its turn.


class HeadControls:
    """Tries out every control that could turn `head_bones`, which need not be deforming bones."""

    def __init__(self, skeleton: Skeleton, trial: Trial, head_bones: list[int]) -> None:
        self._skeleton, self._trial, self._head_bones = skeleton, trial, head_bones
        self._armature = armature = skeleton.armature
        self._deforms = np.isin(np.arange(len(skeleton.bones)), skeleton.body_bones)
        upstream = Wiring(armature).upstream(skeleton.names[i] for i in head_bones)
        ranks = {skeleton.index[name]: controls.prominence(armature, name) for name in upstream}
        # All of a rig's bones may be hidden, as they are for rendering.
        usable = [i for i in ranks if not controls.is_mechanism(armature, skeleton.names[i])]
        self._prominence = {i: ranks[i] for i in usable if ranks[i] or not any(ranks.values())}
        turning = [i for i in self._prominence if controls.can_turn(armature, skeleton.names[i])]
        poses = [{skeleton.names[i]: ANY_TURN} for i in turning]
        self._turned = dict(zip(turning, effects_of(trial, poses), strict=True))

    def head(self, chosen: int | None) -> HeadControl | None:
        """The control that turns the head. The user's `chosen` one wins if it moves it at all."""
        size, first = self._skeleton.size, self._skeleton.names[self._head_bones[0]]
        # A head that tracks a target can still be twisted, and so would pass for its own control.
        track = controls.tracking_constraint(self._armature.pose.bones[first])
        is_turned = getattr(track, "use_rotation", False)
        is_aimed = track and track.target == self._armature and not is_turned
        if is_aimed and (target := self._head_target(chosen)):
            return target
        turning = {
            i: effect
            for i, effect in self._turned.items()
            if effect.gains[self._head_bones].min() > 0.75
            and (self._deforms & (effect.gains > FULLY)).any()
        }
        if chosen not in turning:
            turning = {
                i: effect
                for i, effect in turning.items()
                if effect.levers[self._head_bones].min() < OFF_JOINT * size
                and not (self._below_head & (effect.gains > FULLY)).any()
            }
        if not turning:
            return self._head_target(chosen)
        counts = {i: (self._deforms & (each.gains > FULLY)).sum() for i, each in turning.items()}

        def rank(i: int) -> tuple[float, ...]:
            # Helper bones above a control may have been left deforming, so a few may stay behind.
            is_whole = counts[i] >= 0.9 * max(counts.values()) - 2
            off_joint = turning[i].levers[self._head_bones].min()
            return i == chosen, is_whole, self._prominence[i], self._is_named_head(i), -off_joint

        best = max(turning, key=rank)
        return self._with_skull(best, turning[best].gains > FULLY, is_target=False)

    def _head_target(self, chosen: int | None) -> HeadControl | None:
        """A control that turns the head by being moved: the target of an IK chain or a track."""
        skeleton, first = self._skeleton, self._head_bones[0]
        ancestors = skeleton.ancestors(first)
        options = [i for i in self._prominence if i not in (*self._head_bones, *ancestors)]
        sliding = [i for i in options if controls.can_slide(self._armature, skeleton.names[i])]
        poses = [slid(skeleton, skeleton.names[i], np.array([1, 0.6, -0.8])) for i in sliding]
        neck_base = [first, *ancestors][:4][-1]
        found = {}
        for i, effect in zip(sliding, effects_of(self._trial, poses), strict=True):
            with_head = np.linalg.norm(effect.turns - effect.turns[first], axis=1)
            is_moved = np.linalg.norm(effect.shifts, axis=1) > 0.3 * SLIDE * skeleton.size
            is_moved &= self._deforms & ~self._is_near_line(neck_base, first)
            is_moved[skeleton.branch(i)] = False
            carried = with_head < 0.1 * length(effect.turns[first])
            if length(effect.turns[first]) > 0.1 * SLIDE and not (is_moved & ~carried).any():
                found[i] = length(effect.turns[first]), carried
        if not found:
            return None
        best = max(found, key=lambda i: (i == chosen, self._prominence[i], found[i][0]))
        return self._with_skull(best, found[best][1], is_target=True)

    def _with_skull(self, bone: int, carried: Bools, is_target: bool) -> HeadControl:
        options = np.flatnonzero(carried & self._deforms).tolist()
        named = [i for i in self._head_bones if i in options]
        skull = min(named or options or [bone], key=lambda i: self._skeleton.distance(i, bone))
        return HeadControl(bone, skull, carried, is_target)

    @cached_property
    def _below_head(self) -> Bools:
        """The deforming bones that are plainly neck or body."""
        skeleton, first = self._skeleton, self._head_bones[0]
        found = np.array([bool(names.NECK.search(stem)) for stem in skeleton.stems])
        found[[i for i in skeleton.ancestors(first) if not self._is_named_head(i)]] = True
        # A neck's last bone may be a helper at the head's joint, or inside the head.
        joints = skeleton.joints
        distances = np.linalg.norm(joints[:, None] - joints[self._head_bones], axis=2)
        found[list(skeleton.branch(first))] = False
        return found & self._deforms & (distances.min(axis=1) > SAME_JOINT * skeleton.size)

    def _is_named_head(self, bone: int) -> bool:
        return "head" in self._skeleton.stems[bone]

    def _is_near_line(self, start: int, end: int) -> Bools:
        joints = self._skeleton.joints
        line = joints[end] - joints[start]
        along = ((joints - joints[start]) @ line / (line @ line + 1e-30)).clip(0, 1)
        distances = np.linalg.norm(joints - joints[start] - along[:, None] * line, axis=1)
        return distances < OFF_SPINE * self._skeleton.size

    def _moves(self, control: int) -> Bools:
        """The deforming bones that a control turns or carries."""
        effect, skeleton = self._turned[control], self._skeleton
        distances = np.linalg.norm(skeleton.joints - skeleton.joints[control], axis=1)
        far = 0.3 * distances.clip(0.1 * skeleton.size, 0.3 * skeleton.size)
        return self._deforms & ((effect.gains > 0.8) | (effect.levers > far))

    def _carriers(self, head: HeadControl) -> list[int]:
        """The controls that swing the head's joint, and bend something under it."""
        below, size = self._deforms & ~head.carried, self._skeleton.size
        return [
            i
            for i, effect in self._turned.items()
            if not head.carried[i]
            and effect.levers[head.skull] > 0.3 * SAME_JOINT * size
            and (effect.gains[below] > 0.3).any()
        ]

    def _is_neck(self, control: int, head: HeadControl) -> bool:
        moved = self._moves(control) & ~head.carried
        if names.NECK.search(self._skeleton.stems[control]):
            return moved.sum() < 0.9 * (self._deforms & ~head.carried).sum() or moved.sum() < 3
        return not (moved & ~self._is_near_line(control, head.skull)).any()

    def _one_for_each_joint(self, options: list[int], skull: int) -> list[int]:
        """One control a joint, the lowest first. Those that act as plain parents are preferred."""
        skeleton = self._skeleton

        def is_rigid(i: int) -> bool:
            effect = self._turned[i]
            swing = np.cross(effect.turns[i], skeleton.joints[skull] - skeleton.joints[i])
            return length(effect.shifts[skull] - swing) < 0.25 * length(swing)

        options = list(filter(is_rigid, options)) or options[:1]
        best = max((self._prominence[i] for i in options), default=0)
        found: list[int] = []
        for i in sorted(options, key=lambda i: (-self._prominence[i], len(skeleton.names[i]))):
            is_new = all(skeleton.distance(i, e) > SAME_JOINT * skeleton.size for e in found)
            found += [i] if is_new and self._prominence[i] > 0.6 * best - 1 else []
        return sorted(found, key=lambda i: -self._moves(i).sum() - self._turned[i].levers[skull])

    def neck(self, head: HeadControl) -> tuple[Measured, list[int]]:
        """The measurements but for the spine, and the deforming neck bones from the lowest up."""
        named = self._skeleton.names
        options = [i for i in self._carriers(head) if self._is_neck(i, head)]
        track = controls.tracking_constraint(self._armature.pose.bones[named[head.skull]])
        is_solved = head.is_target and not (track and track.type != "IK")
        necks = [] if is_solved else self._one_for_each_joint(options, head.skull)
        is_named = [bool(names.NECK.search(self._skeleton.stems[i])) for i in necks]
        necks = necks[is_named.index(True) :] if any(is_named) else necks
        bent = self._turned[necks[0]].gains > AT_ALL if necks else self._bent_by_sliding(head)
        chain = self._deforming_neck(bent & self._deforms & ~head.carried, necks, head)
        carries = head.is_target or bool(chain and not necks)
        trunk = self._trunk(bent | head.carried, (chain or necks or [head.skull])[0])
        measured = Measured(
            skull=named[head.skull],
            trunk="" if trunk is None else named[trunk],
            necks=tuple(named[i] for i in necks or chain),
            is_neck_keyed=bool(necks),
            head_motion="TARGET" if head.is_target else "CARRY" if carries else "TURN",
        )
        return measured, chain

    def _bent_by_sliding(self, head: HeadControl) -> Bools:
        """The bones that bend when the head's control slides, as a neck on IK or a spline does."""
        name = self._skeleton.names[head.bone]
        if not controls.can_slide(self._armature, name):
            return np.zeros(len(self._deforms), bool)
        poses = [slid(self._skeleton, name, axis) for axis in np.eye(3)]
        return np.max([each.gains for each in effects_of(self._trial, poses)], axis=0) > 0.02

    def _deforming_neck(self, bent: Bools, necks: list[int], head: HeadControl) -> list[int]:
        skeleton = self._skeleton
        found = [i for i in np.flatnonzero(bent).tolist() if not names.side(skeleton.names[i])]
        if necks:
            near = self._is_near_line(necks[0], head.skull)
            reach = skeleton.distance(necks[0], head.skull) + SAME_JOINT * skeleton.size
            found = [i for i in found if near[i] and skeleton.distance(i, head.skull) < reach]
        return sorted(found, key=lambda i: -skeleton.distance(i, head.skull))

    def _trunk(self, above: Bools, base: int) -> int | None:
        """The deforming bone that the neck stands on."""
        skeleton = self._skeleton

        def rank(i: int) -> tuple[bool, bool, float]:
            is_named = bool(names.TRUNK.search(skeleton.stems[i]))
            return bool(names.side(skeleton.names[i])), not is_named, skeleton.distance(i, base)

        options = np.flatnonzero(self._deforms & ~above).tolist()
        parent = skeleton.parents[base]
        return parent if parent in options else min(options, key=rank, default=None)

    def with_spine(self, measured: Measured, head: HeadControl, up: Array) -> Measured:
        """Add the spine: the controls that turn the trunk, and leave the hips and legs alone."""
        skeleton = self._skeleton
        if not measured.trunk:
            return measured
        trunk, heights = skeleton.index[measured.trunk], skeleton.joints @ up
        low, high = heights[self._deforms].min(), heights[head.skull]
        is_low = self._deforms & (heights <= low + LEGS * (high - low))
        options = [
            i
            for i, effect in self._turned.items()
            if effect.gains[trunk] > FULLY
            and not names.PELVIS.search(skeleton.stems[i])
            and effect.gains[is_low].max() < 0.02
            and effect.levers[is_low].max() < 0.01 * skeleton.size
        ]
        whole = [i for i in options if self._spreads(i, trunk)]
        spine = whole[:1] or self._one_for_each_joint(options, head.skull)
        follows = bool(spine and self._turned[spine[-1]].gains[head.bone] > 0.5)
        found = tuple(skeleton.names[i] for i in spine)
        return replace(measured, spine=found, head_follows_chest=follows)

    def _spreads(self, control: int, trunk: int) -> bool:
        """Whether it is a chest control that shares its turn along the spine by itself."""
        gains = self._turned[control].gains[self._deforms & self._is_near_line(control, trunk)]
        return "chest" in self._skeleton.stems[control] and bool((abs(gains - 0.5) < 0.3).any())
