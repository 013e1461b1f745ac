"""A bake from start to finish: all of it happens, or none of it.

The new actions are made first, beside the scene. Only when all are ready is anything changed.
"""

import uuid
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import ID, Action, NlaStrip, Object

from ... import compat
from ...engine.motion.skeleton import Channels
from ..keys.actions import Played
from ..keys.keyed_properties import interpolated
from ..layer import gaze_layer, shape_key_drivers
from ..properties import settings
from ..properties.bake import Owner, records
from ..properties.bone_mapping import is_for_eyes
from ..read.characters import Character
from ..read.description import SceneDescription
from ..read.face import shape_keys
from ..read.frame_range import FrameRange
from ..rig import skin
from . import (
    filling,
    format_2,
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
    character: Character
    bakes: list[NewBake]
    target: target_empty.NewTarget | None


def run(
    description: SceneDescription,
    armatures: Sequence[Object],
    channels_of: Callable[[int], Channels],
    with_eyes_back: Callable[[int, Channels, Channels], Channels],
    options: Options,
) -> Generator[float, None, None]:
    """Yields the progress. Closing this early, or an error, leaves every armature as it was.

    `channels_of` gives the gaze of the character in a row of the description. `with_eyes_back` aims
    its eyes again, given that gaze and the head's channels with their polish.
    """
    ready, owners = [], owners_of(armatures)
    with sampling.temporaries() as unfinished:
        with sampling.temporaries() as temporary:
            builder = _Builder(description, unfinished, temporary)
            for count, armature in enumerate(armatures):
                row = description.rows[armature.session_uid]
                character, channels = description.characters[row], channels_of(row)
                if polished := builder.polished_head(character, channels, options):
                    channels = with_eyes_back(row, channels, polished)
                ready.append(builder.character(character, channels, options))
                yield count / len(armatures)
        unfinished.clear()
    replaced = removal.take_off(owners)
    gaze_layer.remove(*(owner for each in ready for owner in each.character.layers))
    for each in ready:
        armature = each.character.obj
        shape_key_drivers.remove(description.index.meshes_of_armature.get(armature, ()))
        for new in each.bakes:
            placement.put_on(new)
        if each.target:
            replaced.append(target_empty.put_on(description.index.scene, armature, each.target))
        if options.discard_edits:
            settings.bake_record(armature).kept = ""
    target_empty.release([each.character.obj for each in ready if not each.target])
    removal.discard(replaced)
    # The old actions have given up their names by now. The body names an action that is shared.
    for each in ready:
        for new in reversed(each.bakes):
            new.played.action.name = placement.name_for(new.owner)
        if each.target:
            each.target.played.action.name = target_empty.of(each.character.obj).name
    top_action.begin([e.character.obj for e in ready if e.bakes[0].place is Place.STRIP])


@dataclass(frozen=True)
class _Builder:
    """Makes the new actions, and changes nothing in the scene."""

    description: SceneDescription
    made: list[ID]  # The new actions, which are deleted if the bake does not finish.
    temporary: list[ID]

    def polished_head(self, character: Character, channels: Channels, options: Options) -> Channels:
        """The channels of the neck and the head that have polish to carry over, with that added."""
        armature, frame_range, found = character.obj, self.description.frame_range, {}
        if options.discard_edits or not (
            state.has_state(armature) and character.parameters["has_eyes"]
        ):
            return found
        bake, roles = state.load(armature), gaze_keys.head_roles(character)
        frames = shape_key_drivers.action_frames(frame_range, frame_range.frames)
        for each in bake.properties if state.players(armature, bake) else ():
            keyed, role = each.keyed, roles.get(each.keyed.group)
            if role and keyed.is_rotation and (edits := polish.of(armature, bake, each)):
                unbaked = sampling.unbaked(armature, self.temporary)
                with sampling.values_of(self.description.index.scene, unbaked, [keyed]) as values:
                    own = values(keyed, frames)
                posed = keyed.with_gaze(own, channels[role][:, :3])
                turns = keyed.gaze_between(own, keyed.added(posed, interpolated(frames, *edits)))
                found[role] = np.concatenate([turns, channels[role][:, 3:]], axis=1)
        return found

    def character(self, character: Character, channels: Channels, options: Options) -> _Ready:
        armature, frame_range = character.obj, self.description.frame_range
        gaze, mark = gaze_keys.gaze_of(character, channels, frame_range), uuid.uuid4().hex
        gaze_keys.refuse_hidden_keys(character, gaze)
        bakes = [self._owner(armature, gaze.pop(armature), options, mark, None)]
        # The face goes in one action with the body, so that exporters make one clip of them.
        shared = bakes[0].played.action if compat.HAS_SLOTS and not options.as_strip else None
        as_action = replace(options, as_strip=False)
        bakes += [self._owner(o, each, as_action, mark, shared) for o, each in gaze.items() if each]
        if not target_empty.is_wanted(armature, options):
            return _Ready(character, bakes, None)
        target = target_empty.build(armature, channels["gaze"], frame_range, options, self.made)
        return _Ready(character, bakes, target)

    def _owner(
        self, owner: Owner, gaze: Gaze, options: Options, mark: str, shared: Action | None
    ) -> NewBake:
        earlier = state.load(owner) if settings.is_baked(owner) else None
        players = state.players(owner, earlier) if earlier else []
        earlier = earlier if players else None  # A bake that was put aside is of another clip.
        bake = gaze_keys.plan(owner, gaze, earlier, self.description.frame_range, options)
        edited, strength = {}, None
        if earlier and not options.discard_edits:
            edited = polish.with_settings(owner, earlier)
            if earlier.gaze_strip and isinstance(players[0], NlaStrip):
                strength = nla_strips.Strength.of(owner, players[0])
        unbaked = sampling.unbaked(owner, self.temporary)
        place = placement.place_for(unbaked, owner.name, options.as_strip)
        source = Played.by(unbaked.animation_data if place is Place.COPY else None)
        played = placement.new_action(owner, source, shared)
        if played.action and not shared:
            self.made.append(played.action)
        every = [each.keyed for each in bake.properties]
        with sampling.values_of(self.description.index.scene, unbaked, every) as own:
            below = sampling.below_a_strip(unbaked, own) if place is Place.STRIP else None
            bake = gaze_keys.write(played, replace(bake, mark=mark), own, below, edited)
        return NewBake(owner, played, bake, place, strength, state.packed(bake))


@contextmanager
def edits_discarded(
    armatures: Sequence[Object], frame_range: FrameRange, options: Options
) -> Iterator[None]:
    """With Discard Edits, revert them inside this block, since a chest's edits steer the gaze."""
    with ExitStack() as undo:
        for owner in filter(state.has_state, owners_of(armatures)):
            format_2.upgrade(owner)
            if options.discard_edits:
                undo.enter_context(polish.reverted(owner, *options.span(frame_range)))
        yield


def owners_of(armatures: Sequence[Object]) -> list[Owner]:
    """The armatures, their eyes' objects, and the shape keys that no other baked one shares."""
    rigs, ours, others = dict.fromkeys(armatures), {}, set()
    for rig, meshes in skin.bodies(bpy.data.objects).items():
        if rig in rigs:
            ours |= dict.fromkeys(shape_keys.local_keys(meshes))
        elif (keys := shape_keys.local_keys(meshes)) and _is_baked_character(rig):
            others.update(keys)
    return [*rigs, *_baked_objects(rigs), *(each for each in ours if each not in others)]


def _is_baked_character(rig: Object) -> bool:
    return settings.is_baked(rig) and settings.is_character(rig) and bool(rig.users_scene)


def _baked_objects(armatures: Collection[Object]) -> Iterator[Object]:
    """The eyeballs, empties and bodies that were baked with these. They may be unhooked now."""
    objects = [e for e in bpy.data.objects if records(e) and not settings.is_character(e)]
    rigs_of: dict[str, list[Object]] = {}
    for rig in (each for each in bpy.data.objects if objects and settings.is_character(each)):
        for record in filter(lambda each: each.state, records(rig)):
            rigs_of.setdefault(state.stored(record).mark, []).append(rig)
    for obj in objects:
        rigs = [rig for each in records(obj) for rig in rigs_of.get(state.stored(each).mark, ())]
        # A copy of a character has the same mark. Of two that use one object, the older has it.
        users = [rig for rig in rigs if is_for_eyes(rig, obj)]
        owners = [min(users, key=lambda rig: rig.session_uid)] if users else rigs
        if any(rig in armatures for rig in owners):
            yield obj


def remove(armatures: Sequence[Object], for_good: bool = False) -> None:
    """`for_good` is for armatures that will be characters no more."""
    for owner in (owners := owners_of(armatures)):
        format_2.upgrade(owner)
    for armature in armatures:
        # Looking for an object's scenes searches them all, and only a strip bake is filled.
        for scene in armature.users_scene[:1] if compat.uses_nla(armature) else ():
            filling.fill(scene, armature)
    replaced = removal.take_off(owners)
    for owner in owners if for_good else ():
        if owner.is_property_set("attention_bake"):
            settings.bake_record(owner).kept = ""
            removal.clear_record(owner)
    target_empty.release(armatures, for_good)
    removal.discard(replaced)
