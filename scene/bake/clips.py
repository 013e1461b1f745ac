"""Clips: the actions that play together, as an importer or the NLA's stash has them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import ID, Action, Object, Scene

from ... import compat
from ..keys import curves
from ..keys.actions import Played
from ..layer import gaze_layer, pose_backup
from ..properties import settings
from ..properties.bake import MARK
from ..rig.links import assign
from . import state

CLOSED = 0.02  # A clip loops if no rotation's value differs by more than this between its ends.
_CLIP = "visual_attention_clip"  # A custom property of a baked action. See `remember`.
_STASH = "[Action Stash]"
_AT_REST = {"location": 0, "rotation_euler": 0, "scale": 1}


@dataclass(frozen=True)
class Clip:
    name: str
    parts: dict[ID, Played]  # What each object and each set of shape keys plays.
    frames: tuple[int, int]

    @classmethod
    def of(cls, name: str, parts: dict[ID, Played]) -> "Clip":
        ends = [end for each in parts.values() if each.action for end in each.action.frame_range]
        return cls(name, parts, (round(min(ends)), round(max(ends))))

    def loops(self, armature: Object) -> bool:
        """Whether bones and props end as they began. The character may have travelled."""
        ends, frames = {}, np.array(self.frames)
        for owner, played in self.parts.items():
            is_prop = isinstance(owner, Object) and owner not in _with_parents(armature)
            for (path, _), curve in played.curves.items():
                if ".rotation_" in path or (is_prop and path == "location"):
                    ends.setdefault((owner, path), []).append(curves.evaluate(curve, frames))
        pairs = (np.array(each).T for each in ends.values())
        # A quaternion and its negative are the same turn.
        return all(
            min(np.abs(a - b).max(), np.abs(a + b).max() + (len(a) < 4)) < CLOSED for a, b in pairs
        )


def _with_parents(obj: Object) -> list[Object]:
    return [obj, *(_with_parents(obj.parent) if obj.parent else ())]


def owners_in(scene: Scene) -> list[ID]:
    keys = (getattr(obj.data, "shape_keys", None) for obj in scene.objects)
    return [each for each in dict.fromkeys((*scene.objects, *keys)) if each and not each.library]


def stashed(scene: Scene) -> list[Clip]:
    """A clip for each name among the muted NLA tracks, which is where importers put them."""
    parts: dict[str, dict[ID, Played]] = {}
    for owner in owners_in(scene):
        for track in animation.nla_tracks if (animation := compat.animation_of(owner)) else ():
            if track.mute and len(track.strips) == 1 and (action := track.strips[0].action):
                name = action.name if track.name.startswith(_STASH) else track.name
                parts.setdefault(name, {})[owner] = Played.by(track.strips[0])
    return [Clip.of(*each) for each in parts.items()]


def played_by(action: Action, armature: Object) -> Played | None:
    """The part of an action that moves this armature's bones, if there is one."""
    slots = sorted(
        getattr(action, "slots", [None]), key=lambda e: not e or e.name_display != armature.name
    )
    for played in (Played(action, slot) for slot in slots):
        bones = {path.rpartition(".")[0] for path, _ in played.curves if path.startswith("pose.")}
        if 2 * sum(state.exists(armature, each) for each in bones) > len(bones):
            return played
    return None


def fitting(armature: Object) -> list[Action]:
    """The user's actions that are for this skeleton."""
    own = (e for e in bpy.data.actions if MARK not in e and gaze_layer.MARK not in e)
    return [e for e in own if not e.name.endswith("(before bake)") and played_by(e, armature)]


def with_action(action: Action, armature: Object, scene: Scene, known: Sequence[Clip]) -> Clip:
    """The clip that has the action, with whatever the face and other objects play in it."""
    for clip in known:
        if clip.parts.get(armature, Played()).action == action:
            return clip
    parts: dict[ID, Played] = {armature: played_by(action, armature) or Played()}
    for slot in getattr(action, "slots", ()):
        for owner in owners_in(scene):
            if (owner.id_type, owner.name) == (slot.target_id_type, slot.name_display):
                parts.setdefault(owner, Played(action, slot))
    return Clip.of(action.name, parts)


def remember(baked: Clip, owners: Iterable[ID]) -> None:
    """Note on these owners' baked actions which clip they are of, and have them saved."""
    for owner in owners:
        action, slot = baked.parts[owner]
        assert action
        known = json.loads(action.get(_CLIP, "{}"))
        action[_CLIP] = json.dumps(known | {_key(owner, baked): slot and slot.identifier})
        action.use_fake_user = True


def with_earlier_bake(clip: Clip, owners: Sequence[ID]) -> Clip:
    """The clip as it was last baked, so that baking it again keeps its polish and its name."""
    parts = dict(clip.parts)
    for action in (each for each in bpy.data.actions if _CLIP in each and MARK in each):
        known = json.loads(action[_CLIP])
        for owner in (each for each in owners if _key(each, clip) in known):
            parts[owner] = Played(action, compat.find_slot(action, known[_key(owner, clip)]))
    return replace(clip, parts=parts)


def _key(owner: ID, clip: Clip) -> str:
    return json.dumps([owner.id_type, owner.name, clip.name])


@contextmanager
def switching(scene: Scene, clips: Sequence[Clip], more: Iterable[ID]) -> Iterator["Switch"]:
    """Afterwards the scene, and all that the clips move and `more`, are as they were."""
    owners = list(dict.fromkeys([*more, *(owner for each in clips for owner in each.parts)]))
    with ExitStack() as undo:

        def restore(thing: object, *names: str) -> None:
            for name in names * 2:  # Each end of a range clamps the other.
                undo.callback(setattr, thing, name, getattr(thing, name))

        stored = settings.scene_settings(scene)
        undo.callback(scene.frame_set, scene.frame_current)
        restore(scene, "frame_start", "frame_end", "use_preview_range")
        if stored.is_property_set("take_range"):
            undo.callback(setattr, stored, "take_range", stored.take_range[:])
        else:
            undo.callback(stored.property_unset, "take_range")
        values = {}
        for owner in owners:
            undo.callback(compat.tidy, owner)
            if isinstance(owner, Object) and owner.pose:
                undo.callback(pose_backup.put_back, owner, pose_backup.note(owner))
            animation = owner.animation_data or owner.animation_data_create()  # pyright: ignore[reportAttributeAccessIssue]
            undo.callback(_play, owner, Played.by(animation), animation.use_nla)
            played = (Played.by(animation), *(e.parts.get(owner, Played()) for e in clips))
            for path in {path for each in played for path, _ in each.curves}:
                if state.exists(owner, path) and not path.endswith("]"):
                    values[owner, path] = _resting(owner, path)
                    undo.callback(assign, owner, path, _value(owner, path))
        yield Switch(scene, owners, values)


@dataclass(frozen=True)
class Switch:
    scene: Scene
    owners: list[ID]
    resting: dict[tuple[ID, str], object]  # For what some clip keys, its value in the others.

    def play(self, clip: Clip) -> None:
        for owner in self.owners:
            _play(owner, clip.parts.get(owner, Played()), use_nla=False)
        for (owner, path), value in self.resting.items():
            assign(owner, path, value)

    def fit_range(self, clip: Clip) -> None:
        scene, (start, end) = self.scene, clip.frames
        # Only a preview range can start before frame 0.
        scene.use_preview_range = start < 0
        if start < 0:
            scene.frame_preview_start, scene.frame_preview_end = start, end
        scene.frame_start, scene.frame_end = max(start, 0), max(end, 0)
        settings.scene_settings(scene).property_unset("take_range")


def _play(owner: ID, played: Played, use_nla: bool) -> None:
    animation = owner.animation_data or owner.animation_data_create()  # pyright: ignore[reportAttributeAccessIssue]
    compat.play(animation, *played)
    animation.use_nla = use_nla


def _value(owner: ID, path: str) -> object:
    value = owner.path_resolve(path)
    return value[:] if hasattr(value, "__len__") else value


def _resting(owner: ID, path: str) -> object:
    """A bone is at rest and a shape key is off, in a clip that does not key them."""
    name = path.rpartition(".")[2]
    if path.startswith("pose.") and name in _AT_REST:
        return (_AT_REST[name],) * 3
    if path.startswith("pose.") and name == "rotation_quaternion":
        return 1, 0, 0, 0
    return 0.0 if path.startswith("key_blocks") and name == "value" else _value(owner, path)
