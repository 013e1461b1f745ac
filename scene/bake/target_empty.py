"""An empty that is where the character looks, for a studio's own aim rig.

It outlives the bake while anything of the user's needs it, and the next bake keys it again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Collection, Object, Scene

from ... import compat
from ...engine.arrays import Floats
from ..keys.keyed_properties import LOCATION, KeyedProperty
from ..properties import settings
from ..read.frame_range import FrameRange
from ..rig.links import driver_links, links
from . import gaze_keys, placement, polish, removal, state
from .state import NOT_BAKED, Bake


@dataclass(frozen=True)
class NewTarget:
    action: Action
    slot: Any
    bake: Bake
    size: float


def of(armature: Object) -> Any:
    """A copy of the character points at the original's empty, which is not its own."""
    if not armature.is_property_set("attention_bake"):
        return None
    target = settings.bake_record(armature).target
    if not target or target.library or not target.users_scene:
        return None
    if target.users - len(target.users_collection) > 1:
        is_beside = set(target.users_scene).intersection
        holders = [
            o for o in bpy.data.objects if _points_at(o, target) and is_beside(o.users_scene)
        ]
        if min(holders, key=lambda each: each.session_uid, default=None) != armature:
            return None
    return target


def _points_at(owner: Any, target: Object) -> bool:
    has_record = isinstance(owner, Object) and owner.is_property_set("attention_bake")
    return has_record and settings.bake_record(owner).target == target


def is_needed(target: Any) -> bool:
    """Whether anything uses it, or the user has added to it."""
    curves = compat.played_curves(target)
    if target.constraints or target.parent or any(c.data_path != "location" for c in curves):
        return True
    for user in bpy.data.user_map(subset=[target])[target]:
        # These have it as a member, or in a bake's record, which is no use of the user's.
        if isinstance(user, Scene | Collection) or _points_at(user, target):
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
    is_polished = not options.discard_edits and state.has_state(target) and polish.exists(target)
    return is_polished or not options.is_whole or is_needed(target)


def build(
    armature: Object,
    points: Floats,
    frame_range: FrameRange,
    options: gaze_keys.Options,
    made: list,
) -> NewTarget:
    target = of(armature)
    distance = float(np.linalg.norm(points[0] - armature.matrix_world.translation))
    earlier = state.load(target) if target and state.has_state(target) else None
    gaze = {KeyedProperty("location", LOCATION, reach=max(distance, 1e-3) / 4): points}
    bake = gaze_keys.plan(target, gaze, earlier, frame_range, options)
    # It has keys on the baked frames only.
    is_baked, (location,) = bake.tolerances != NOT_BAKED, bake.properties
    bake = replace(
        bake,
        mark="target",
        frames=bake.frames[is_baked],
        tolerances=bake.tolerances[is_baked],
        properties=[replace(location, gaze=location.gaze[is_baked])],
    )
    owner = target or armature
    place = placement.Place.COPY if target else placement.Place.STRIP
    action, slot = placement.new_action(owner, owner, place, None)
    made.append(action)
    for curve in compat.curves(action, slot):
        if curve.data_path == "location":
            compat.curve_list(action, slot).remove(curve)
    found = state.curves_of(target, earlier) if earlier and not options.discard_edits else {}
    bake = gaze_keys.write(action, slot, bake, lambda _, at: np.zeros((len(at), 3)), None, found)
    return NewTarget(action, slot, bake, distance / 30)


def put_on(scene: Scene, armature: Object, new: NewTarget) -> None:
    if not (target := of(armature)):
        release([armature])
        target = bpy.data.objects.new(f"{armature.name} Gaze Target", None)
        target.empty_display_size = new.size
        scene.collection.objects.link(target)
    settings.bake_record(armature).target = target
    animation = target.animation_data or target.animation_data_create()
    record = settings.bake_record(target)
    old = animation.action
    compat.play(animation, new.action, new.slot)
    record.action, record.state = new.action, state.dumps(new.bake)
    if old and state.MARK not in old and not old.users:
        old.use_fake_user = True  # The user's own, which the empty was given in place of ours.
    removal.discard([old])
    new.action.name = target.name


def release(armatures: Sequence[Object], for_good: bool = False) -> None:
    """Delete their empties, but for those that are needed. `for_good` forgets those too."""
    to_delete = []
    for armature in armatures:
        if not armature.is_property_set("attention_bake"):
            continue
        record, own = settings.bake_record(armature), of(armature)
        if not (target := record.target):
            continue
        is_kept = bool(target.library) or is_needed(target)
        if for_good or not (own and is_kept):
            record.target = None
            # Blender 4.2 counts a user too many after copying a scene.
            is_shared = target.users > len(target.users_collection)
            is_shared = is_shared and any(_points_at(each, target) for each in bpy.data.objects)
            if not (is_shared or is_kept):
                to_delete.append(target)
            elif own:
                target.property_unset("attention_bake")
        if not settings.is_baked(armature):
            removal.clear_record(armature)
    if to_delete:
        actions = [each.animation_data.action for each in to_delete if each.animation_data]
        bpy.data.batch_remove(to_delete)
        removal.discard(actions)
