"""Bringing the bakes of an older file up to date, before the user can edit them any further."""

from dataclasses import replace

import numpy as np
from bpy.types import Key, Object

from ... import compat
from ...engine.arrays import Floats, length
from ..keys.actions import Played
from ..keys.keyed_properties import LOCATION, KeyedProperty
from ..layer import shape_key_drivers
from ..properties import settings
from ..properties.bake import MARK, Owner, latest
from ..read.description import SceneDescription
from ..read.face import shape_keys
from . import baking, format_1, format_2, sampling, state, target_empty
from .state import NOT_BAKED, Bake, Baked

NO_GAZE = 1e-3  # What is left on the frames that a bake of part of the range left out.


def upgrade(description: SceneDescription) -> None:
    rigs = (*(each.obj for each in description.characters), *description.broken)
    old = [each for each in rigs if state.is_old(latest(each)) and settings.may_change(each)]
    for owner in baking.owners_of(old) if old else ():
        format_2.upgrade(owner)
    for armature in filter(_is_format_1, old):
        keys = shape_keys.local_keys(description.index.meshes_of_armature.get(armature, ()))
        _upgrade(description, armature, list(filter(_is_format_1, keys)))


def _is_format_1(owner: Owner) -> bool:
    return settings.is_baked(owner) and not state.has_state(owner)


def _upgrade(description: SceneDescription, armature: Object, keys: list[Key]) -> None:
    frame_range, is_edited = description.frame_range, format_1.were_edited(armature)
    frames = shape_key_drivers.action_frames(frame_range, frame_range.frames)
    chest = settings.character(armature).chest_bone
    bakes = {}
    for owner in (armature, *keys):
        for player in compat.players(owner):
            if format_1.is_baked_action(owner, player.action) and not player.action.library:
                player.action[MARK] = format_1.MARK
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
        format_2.stamp_keys(owner)
    if (target := target_empty.of(armature)) and not state.has_state(target):
        _upgrade_target(target, frames)


def _gaze(description: SceneDescription, owner: Owner, frames: Floats) -> list[Floats]:
    """For each property, the difference that the bake makes to it."""
    bake = state.following_renames(owner, format_1.as_found(owner))
    scene, every = description.index.scene, [each.keyed for each in bake.properties]
    present = [keyed for keyed in every if state.exists(owner, keyed.path)]
    if not present:
        return [np.zeros((len(frames), 3), np.float32) for _ in every]
    with sampling.values_of(scene, owner, present) as values:
        baked = {keyed: values(keyed, frames) for keyed in present}
    with (
        sampling.temporaries() as temporary,
        sampling.values_of(scene, sampling.unbaked(owner, temporary), present) as own,
    ):
        gaze = {keyed: keyed.gaze_between(own(keyed, frames), baked[keyed]) for keyed in present}
    return [gaze.get(keyed, np.zeros((len(frames), 3))).astype(np.float32) for keyed in every]


def _upgrade_target(target: Object, frames: Floats) -> None:
    animation, keyed = target.animation_data, KeyedProperty("location", LOCATION)
    if not (animation and animation.action):
        return
    found = Played.by(animation).curves
    first, last = animation.action.frame_range
    points = keyed.evaluate(found, target.location[:], frames)
    baked = Baked(keyed, points, format_1.shapes(keyed, found))
    tolerances = np.where((frames >= first) & (frames <= last), 0, NOT_BAKED)
    bake = Bake("target", frames, tolerances, [baked], state.digests_of(found))
    animation.action[MARK] = bake.mark
    record = settings.bake_record(target)
    record.action, record.state = animation.action, state.dumps(bake)
