"""A bake from start to finish: all of it happens, or none of it.

The new actions are made first, beside the scene. Only when all are ready is anything changed.
"""

import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import bpy
from bpy.types import Object

from ... import compat
from ...engine.motion.skeleton import Channels
from ..layer import gaze_layer, shape_key_drivers
from ..properties import settings
from ..properties.bone_mapping import is_for_eyes
from ..read.description import SceneDescription
from ..read.face import shape_keys
from ..read.frame_range import FrameRange
from ..rig import skin
from . import (
    filling,
    gaze_keys,
    nla_strips,
    placement,
    polish,
    removal,
    sampling,
    state,
    target_empty,
    top_action,
)
from .gaze_keys import Gaze, Options
from .placement import NewBake, Place


@dataclass(frozen=True)
class _Ready:
    armature: Object
    bakes: list[NewBake]
    target: target_empty.NewTarget | None


def run(
    description: SceneDescription,
    armatures: Sequence[Object],
    channels_of: Callable[[int], Channels],
    options: Options,
) -> Generator[float, None, None]:
    """Yields the progress. Closing this early, or an error, leaves every armature as it was.

    `channels_of` gives the gaze of the character in a row of the description.
    """
    made: list[Any] = []
    ready, owners = [], owners_of(armatures)
    try:
        for count, armature in enumerate(armatures):
            ready.append(_build(description, armature, channels_of, options, made))
            yield count / len(armatures)
    except BaseException:
        bpy.data.batch_remove(made)
        raise
    replaced = _take_off(owners)
    for each in ready:
        for owner in description.characters[description.rows[each.armature.session_uid]].layers:
            gaze_layer.remove(owner)
        shape_key_drivers.remove(description.index.meshes_of_armature.get(each.armature, ()))
        for new in each.bakes:
            placement.put_on(new)
        if each.target:
            target_empty.put_on(description.index.scene, each.armature, each.target)
    target_empty.release([each.armature for each in ready if not each.target])
    removal.discard(replaced)
    # Now that the old actions have given up their names. The body names one that is shared.
    for new in (new for each in ready for new in reversed(each.bakes)):
        new.action.name = placement.name_for(new.owner)
        if new.place is Place.STRIP:
            top_action.begin(new.owner)


def _build(
    description: SceneDescription,
    armature: Object,
    channels_of: Callable[[int], Channels],
    options: Options,
    made: list[Any],
) -> _Ready:
    row, frame_range = description.rows[armature.session_uid], description.frame_range
    channels, mark = channels_of(row), uuid.uuid4().hex
    gaze = gaze_keys.gaze_of(description.characters[row], channels, frame_range)
    gaze_keys.refuse_hidden_keys(description.characters[row], gaze)
    bakes = [_build_one(description, armature, gaze.pop(armature), options, mark, None, made)]
    # The face goes in one action with the body, so that exporters make one clip of them.
    shared = bakes[0].action if compat.HAS_SLOTS and not options.as_strip else None
    for owner, values in gaze.items():
        as_action = replace(options, as_strip=False)
        bakes += (
            [_build_one(description, owner, values, as_action, mark, shared, made)]
            if values
            else []
        )
    if not target_empty.is_wanted(armature, options):
        return _Ready(armature, bakes, None)
    target = target_empty.build(armature, channels["gaze"], frame_range, options, made)
    return _Ready(armature, bakes, target)


def _build_one(
    description: SceneDescription,
    owner: Any,
    gaze: Gaze,
    options: Options,
    mark: str,
    shared: Any,
    made: list,
) -> NewBake:
    earlier = state.load(owner) if settings.is_baked(owner) else None
    players = state.players(owner, earlier) if earlier else []
    earlier = earlier if players else None  # One that was put aside was for other animation.
    bake = gaze_keys.plan(owner, gaze, earlier, description.frame_range, options)
    edited, strength = {}, None
    if earlier and not options.discard_edits:
        kept_in = players[0].action.name if earlier.has_old_edits else earlier.old_edits_in
        bake = replace(bake, old_edits_in=kept_in)
        edited = {
            **state.curves_of(owner, earlier),
            **polish.modified_overlays(owner, earlier),
        }
        if earlier.gaze_strip and players[0] != owner.animation_data:
            strength = nla_strips.strength_of(owner, players[0])
    with sampling.unbaked(owner) as unbaked:
        place = placement.place_for(unbaked, owner.name, options.as_strip)
        action, slot = placement.new_action(owner, unbaked, place, shared)
        made += [] if shared else [action]
        every = [each.keyed for each in bake.properties]
        with sampling.values_of(description.index.scene, unbaked, every) as own:
            below = sampling.below_a_strip(unbaked, own) if place is Place.STRIP else None
            bake = gaze_keys.write(action, slot, replace(bake, mark=mark), own, below, edited)
    return NewBake(owner, action, slot, bake, place, strength)


@contextmanager
def edits_discarded(
    armatures: Sequence[Object], frame_range: FrameRange, options: Options
) -> Iterator[None]:
    """Around a bake, so that the gaze is not worked out for a chest that is to lose its edits."""
    with ExitStack() as undo:
        for owner in filter(state.has_state, owners_of(armatures) * options.discard_edits):
            undo.enter_context(polish.reverted(owner, *options.span(frame_range)))
        yield


def owners_of(armatures: Sequence[Object]) -> list[Any]:
    """The armatures, their eyes' objects, and the shape keys that no other baked one shares."""
    ours, others = {}, set()
    for rig, meshes in skin.bodies(bpy.data.objects).items():
        keys = shape_keys.local_keys(meshes)
        if rig in armatures:
            ours |= dict.fromkeys(keys)
        elif settings.is_baked(rig) and rig.users_scene:
            others.update(keys)
    objects = [each for rig in armatures for each in _baked_objects(rig)]
    return [*dict.fromkeys([*armatures, *objects]), *(each for each in ours if each not in others)]


def _baked_objects(armature: Object) -> list[Object]:
    """Those with keys from its bake. They may have been unhooked from it since."""
    if not state.has_state(armature):
        return []
    mark = state.load(armature).mark
    baked = list(filter(state.has_state, bpy.data.objects))
    ours = [e for e in baked if e.type != "ARMATURE" and state.load(e).mark == mark]
    # A copy of the character has the same mark, and so have the copy's eyes.
    others = [each for each in baked if each.type == "ARMATURE" and each != armature]
    # Of two that track one empty, the older has it.
    return [
        obj
        for obj in ours
        if not any(
            is_for_eyes(each, obj)
            and (each.session_uid < armature.session_uid or not is_for_eyes(armature, obj))
            for each in others
        )
    ]


def _take_off(owners: list[Any]) -> list[Any]:
    """The armatures last, since the others' bakes are retimed only with theirs."""
    baked = filter(settings.is_baked, reversed(owners))
    return [old for owner in baked for old in removal.take_off(owner)]


def remove(armatures: Sequence[Object], for_good: bool = False) -> None:
    """`for_good` is for armatures that will be characters no more."""
    for armature in armatures:
        for scene in armature.users_scene[:1]:
            filling.fill(scene, armature)
    replaced = _take_off(owners_of(armatures))
    target_empty.release(armatures, for_good)
    removal.discard(replaced)
