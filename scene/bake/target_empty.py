"""An empty that is where the character looks, for a studio's own aim rig.

It outlives the bake while anything of the user's needs it, and the next bake keys it again.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import ID, Action, Collection, Object, Scene

from ... import compat
from ...engine.arrays import Floats
from ..keys import actions
from ..keys.actions import Played
from ..keys.keyed_properties import LOCATION, KeyedProperty
from ..properties import settings
from ..properties.bake import MARK
from ..read.frame_range import FrameRange
from ..rig.links import driver_links, links
from . import gaze_keys, placement, polish, removal, state
from .state import NOT_BAKED, Bake


@dataclass(frozen=True)
class NewTarget:
    played: Played
    bake: Bake
    size: float


def of(armature: Object) -> Object | None:
    """A copy of the character points at the original's empty, which is not its own."""
    target = _recorded(armature)
    if not target or target.library or not target.users_scene:
        return None
    if target.users - len(target.users_collection) > 1:
        is_beside = set(target.users_scene).intersection
        holders = [
            o for o in bpy.data.objects if _recorded(o) == target and is_beside(o.users_scene)
        ]
        if min(holders, key=lambda each: each.session_uid, default=None) != armature:
            return None
    return target


def _recorded(owner: ID) -> Object | None:
    has_record = isinstance(owner, Object) and owner.is_property_set("attention_bake")
    return settings.bake_record(owner).target if has_record else None


def _is_needed(target: Object, users: Iterable[ID]) -> bool:
    """Whether any of its `users` depends on it, or the user has added to it."""
    curves = compat.played_curves(target)
    if target.constraints or target.parent or any(c.data_path != "location" for c in curves):
        return True
    for user in users:
        # These have it as a member, or in a bake's record, which is no use of the user's.
        if isinstance(user, Scene | Collection) or _recorded(user) == target:
            found = links(user) if isinstance(user, Object) else driver_links(user)
            if any(getattr(holder, name) == target for holder, name in found):
                return True
        elif user.id_type not in {"SCREEN", "WINDOWMANAGER", "WORKSPACE"}:
            return True
    return False


def is_wanted(armature: Object, options: gaze_keys.Options) -> bool:
    """An empty that is in use is keyed again even unasked, so that it never goes stale."""
    if options.target or not (target := of(armature)):
        return options.target
    is_polished = state.has_state(target) and polish.exists(target, state.load(target))
    if (is_polished and not options.discard_edits) or not options.is_whole:
        return True
    return _is_needed(target, bpy.data.user_map(subset=[target])[target])


def build(
    armature: Object,
    points: Floats,
    frame_range: FrameRange,
    options: gaze_keys.Options,
    made: list[ID],
) -> NewTarget:
    target = of(armature)
    distance = float(np.linalg.norm(points[0] - armature.matrix_world.translation))
    earlier = state.load(target) if target and state.has_state(target) else None
    gaze = {KeyedProperty("location", LOCATION, reach=max(distance, 1e-3) / 4): points}
    bake = gaze_keys.plan(target or armature, gaze, earlier, frame_range, options)
    # It has keys on the baked frames only.
    is_baked, (location,) = bake.tolerances != NOT_BAKED, bake.properties
    bake = replace(
        bake,
        mark="target",
        frames=bake.frames[is_baked],
        tolerances=bake.tolerances[is_baked],
        properties=[replace(location, gaze=location.gaze[is_baked])],
    )
    played = placement.new_action(target or armature, Played.by(target and target.animation_data))
    assert played.action
    made.append(played.action)
    played.remove({c: curve for c, curve in played.curves.items() if c[0] == "location"})
    found = (
        state.curves_of(target, earlier) if target and earlier and not options.discard_edits else {}
    )
    bake = gaze_keys.write(played, bake, lambda _, at: np.zeros((len(at), 3)), None, found)
    return NewTarget(played, bake, distance / 30)


def put_on(scene: Scene, armature: Object, new: NewTarget) -> Action | None:
    """Returns the action that the empty had before."""
    if not (target := of(armature)):
        release([armature])
        target = bpy.data.objects.new(f"{armature.name} Gaze Target", None)
        target.empty_display_size = new.size
        scene.collection.objects.link(target)
    settings.bake_record(armature).target = target
    animation = target.animation_data or target.animation_data_create()
    record = settings.bake_record(target)
    old = animation.action
    compat.play(animation, *new.played)
    record.action, record.state = new.played.action, state.dumps(new.bake)
    if old and MARK not in old and not old.users:
        actions.keep(old)  # The user had given the empty an action of their own.
    return old


def release(armatures: Sequence[Object], for_good: bool = False) -> None:
    """Delete their empties unless they are needed. With `for_good`, those become plain empties."""
    targets = {each: target for each in armatures if (target := _recorded(each))}
    # One search of the file for them all.
    users = bpy.data.user_map(subset=list(targets.values())) if targets else {}
    to_delete = []
    for armature, target in targets.items():
        record, own = settings.bake_record(armature), of(armature)
        is_kept = bool(target.library) or _is_needed(target, users[target])
        if for_good or not (own and is_kept):
            record.target = None
            # Blender 4.2 counts a user too many after copying a scene.
            is_shared = target.users > len(target.users_collection)
            is_shared = is_shared and target in map(_recorded, bpy.data.objects)
            if not (is_shared or is_kept):
                to_delete.append(target)
            elif own:
                target.property_unset("attention_bake")
        if not settings.is_baked(armature):
            removal.clear_record(armature)
    if to_delete:
        played = [each.animation_data.action for each in to_delete if each.animation_data]
        bpy.data.batch_remove(to_delete)
        removal.discard(played)
