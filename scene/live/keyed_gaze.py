"""Noticing that the live gaze has been keyed into the user's action, and taking it out again.

Blender's Bake Action with Visual Keying does that, and the layer then adds the gaze a second time.
"""

from contextlib import suppress

import numpy as np
from bpy.types import Action, Object

from ... import compat
from ...engine import geometry as geo
from ...engine.arrays import Bools, Floats, length
from ...errors import Problem
from ..bake import gaze_keys, state
from ..keys import curves, rotations, setting_keys
from ..keys.keyed_properties import LOCATION, KeyedProperty
from ..properties import settings
from ..read.characters import Character, Output
from . import shown
from .cache import GazeCache

# A custom property on the action. JSON: each property, with the frames and the gaze keyed there.
MARK = "visual_attention_keyed_gaze"
FEWEST_KEYS = 3
CLEAR_GAZE = np.radians(1)  # With less than this, keys could match the gaze by chance.
MATCH = 0.2  # How much of the gaze the new keys may be off by.


def notice(cache: GazeCache) -> None:
    """Call this before edits are taken in, while the cache still has the pose that was shown."""
    for row, character in enumerate(cache.description.characters):
        known = cache.motion.written()[:, row]
        is_live = character.output is Output.LAYER and known.sum() >= FEWEST_KEYS
        if is_live and cache.edits.touches(character.sampled_body.pose):
            # The edit may have been to delete the armature, or to rename a bone.
            with suppress(ReferenceError, KeyError):
                # It may also have been baked since, and then the gaze belongs in its keys.
                has_keys = _action(character.obj) and not settings.is_baked(character.obj)
                if has_keys and (found := _compare(cache, row, known)):
                    cache.upkeep.keyed_gaze[character.obj.session_uid] = found


def _compare(cache: GazeCache, row: int, known: Bools) -> str:
    """A value for MARK, if the keys are now the pose that the `known` frames showed."""
    character, frame_range = cache.description.characters[row], cache.description.frame_range
    animation = character.obj.animation_data
    found = compat.curves_by_channel(animation.action, compat.slot_of(animation))
    pose = cache.samples.rows(character.sampled_body.pose, slice(frame_range.frames))
    channels = shown.channels(cache, row)
    matches, is_clear = [], False
    for keyed, gaze in gaze_keys.gaze_of(character, channels, cache.description.frame_range)[
        character.obj
    ].items():
        is_posed = keyed.is_rotation or keyed.mode == LOCATION
        if not (is_posed and (curve := found.get(keyed.channels[0]))):
            continue
        at = curves.get(curve)[:, 0] / frame_range.stretch - frame_range.start
        at = np.intersect1d(at.round(2), np.flatnonzero(known)).astype(int)
        # Those with the most gaze tell best.
        tried = np.sort(at[np.argsort(-length(gaze[at]))[: 4 * FEWEST_KEYS]])
        if len(tried) < FEWEST_KEYS:
            continue
        frames = (frame_range.start + tried) * frame_range.stretch
        before = _sampled(character, keyed, pose[tried % len(pose)])  # One row, if it was still.
        change = keyed.gaze_between(before, keyed.evaluate(found, keyed.default, frames))
        sizes = length(gaze[tried])
        if length(change - gaze[tried]).sum() < MATCH * sizes.sum():
            is_clear |= keyed.is_rotation and bool(sizes.mean() > CLEAR_GAZE)
            matches.append((keyed, (frame_range.start + at) * frame_range.stretch, gaze[at]))
    return state.dumps(matches) if is_clear else ""


def _sampled(character: Character, keyed: KeyedProperty, pose: Floats) -> Floats:
    basis = character.sampled_body.bone(pose, keyed.group, basis=True)
    if keyed.mode == LOCATION:
        return basis[:, :3, 3]
    turns = geo.quat_from_axes(basis[:, :3, :3] * np.array(character.signs[keyed.group]))
    return rotations.to_channels(turns, keyed.mode)


def _action(armature: Object) -> Action | None:
    return armature.animation_data.action if armature.animation_data else None


def remember(cache: GazeCache) -> None:
    """Mark the actions, so that it is still known after saving."""
    noticed, cache.upkeep.keyed_gaze = cache.upkeep.keyed_gaze, {}
    for uid, found in noticed.items():
        row = cache.rows.get(uid)
        action = None if row is None else _action(cache.description.characters[row].obj)
        if action and not action.library:
            action[MARK] = found


def is_marked(armature: Object) -> bool:
    action = _action(armature)
    return action is not None and MARK in action


def is_doubled(cache: GazeCache, row: int) -> bool:
    character = cache.description.characters[row]
    is_keyed = is_marked(character.obj) or character.obj.session_uid in cache.upkeep.keyed_gaze
    return is_keyed and character.influence != 0.0


def problem(armature: Object) -> Problem:
    message = (
        f"The keys of '{armature.name}' already have its gaze, as after Bake Action with Visual "
        "Keying, so the gaze is applied twice. Take it out of the keys, and use Bake for keys."
    )
    return Problem(message, armature.name, "attention.remove_keyed_gaze", "Take Gaze out of Keys")


def remove(armature: Object) -> None:
    """The action must be marked."""
    setting_keys.own_action(armature)
    animation = armature.animation_data
    assert animation.action
    found = compat.curves_by_channel(animation.action, compat.slot_of(animation))
    for fields, frames, gaze in state.loads(animation.action[MARK]):
        keyed = KeyedProperty(**fields)
        values = keyed.with_gaze(keyed.evaluate(found, keyed.default, frames), -gaze)
        for index, curve in keyed.curves_in(found):
            keys = curves.read(curve)
            at = frames.searchsorted(keys["co"][:, 0] - 0.01).clip(max=len(frames) - 1)
            is_keyed = np.abs(frames[at] - keys["co"][:, 0]) < 0.01
            shifts = (values[at, index] - keys["co"][:, 1]) * is_keyed
            for name in ("co", "handle_left", "handle_right"):
                keys[name][:, 1] += shifts
            curves.write(curve, keys)
    del animation.action[MARK]
    animation.action.update_tag()
