"""Giving the bakes of a format 1 file a state, before the user can edit them any further."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ... import compat
from ...engine.arrays import Floats, length
from ..keys.keyed_properties import LOCATION, KeyedProperty
from ..layer import shape_key_drivers
from ..properties import settings
from ..read.description import SceneDescription
from ..read.face import shape_keys
from . import format_1, sampling, state, target_empty
from .state import NOT_BAKED, Bake, Baked

NO_GAZE = 1e-3  # What is left on the frames that a bake of part of the range left out.


def upgrade(description: SceneDescription) -> None:
    for armature in (*(each.obj for each in description.characters), *description.broken):
        if _is_old(armature) and settings.may_change(armature):
            keys = shape_keys.local_keys(description.index.meshes_of_armature.get(armature, ()))
            _upgrade(description, armature, list(filter(_is_old, keys)))


def _is_old(owner: Any) -> bool:
    return settings.is_baked(owner) and not state.has_state(owner)


def _upgrade(description: SceneDescription, armature: Any, keys: list[Any]) -> None:
    frame_range, is_edited = description.frame_range, format_1.were_edited(armature)
    frames = shape_key_drivers.action_frames(frame_range, frame_range.frames)
    chest = settings.character(armature).chest_bone
    bakes = {}
    for owner in (armature, *keys):
        for player in compat.players(owner):
            if format_1.is_baked_action(owner, player.action) and not player.action.library:
                player.action[state.MARK] = format_1.MARK
        bake = format_1.as_found(owner)
        properties = [
            replace(
                each, keyed=replace(each.keyed, is_body=each.keyed.group == chest != ""), gaze=gaze
            )
            for each, gaze in zip(bake.properties, _gaze(description, owner, frames), strict=True)
        ]
        bakes[owner] = replace(bake, frames=frames, properties=properties, has_old_edits=is_edited)
    has_gaze = np.max([length(each.gaze) for each in bakes[armature].properties], axis=0) > NO_GAZE
    is_inside = np.maximum.accumulate(has_gaze) & np.maximum.accumulate(has_gaze[::-1])[::-1]
    for owner, bake in bakes.items():
        bake = replace(bake, tolerances=np.where(is_inside, 0, NOT_BAKED))
        settings.bake_record(owner).state = state.dumps(bake)
    if (target := target_empty.of(armature)) and not state.has_state(target):
        _upgrade_target(target, frames)


def _gaze(description: SceneDescription, owner: Any, frames: Floats) -> list[Floats]:
    """For each property, the difference that the bake makes to it."""
    scene, every = description.index.scene, [e.keyed for e in format_1.load(owner).properties]
    present = [keyed for keyed in every if state.exists(owner, keyed.path)]
    if not present:
        return [np.zeros((len(frames), 3), np.float32) for _ in every]
    with sampling.values_of(scene, owner, present) as values:
        baked = {keyed: values(keyed, frames) for keyed in present}
    with sampling.unbaked(owner) as copy, sampling.values_of(scene, copy, present) as own:
        gaze = {keyed: keyed.gaze_between(own(keyed, frames), baked[keyed]) for keyed in present}
    return [gaze.get(keyed, np.zeros((len(frames), 3))).astype(np.float32) for keyed in every]


def _upgrade_target(target: Object, frames: Floats) -> None:
    animation, keyed = target.animation_data, KeyedProperty("location", LOCATION)
    if not (animation and animation.action):
        return
    found = compat.curves_by_channel(animation.action, compat.slot_of(animation))
    first, last = animation.action.frame_range
    points = keyed.evaluate(found, target.location, frames)
    baked = Baked(keyed, points, format_1.shapes(keyed, found))
    tolerances = np.where((frames >= first) & (frames <= last), 0, NOT_BAKED)
    bake = Bake("target", frames, tolerances, [baked], state.digests_of(found))
    animation.action[state.MARK] = bake.mark
    record = settings.bake_record(target)
    record.action, record.state = animation.action, state.dumps(bake)
