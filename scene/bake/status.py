"""Whether a bake has been edited, and whether it is still the character's gaze."""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import NlaStrip, Object

from ...engine.motion.skeleton import Channels
from ...errors import Problem
from ..keys.actions import Played
from ..keys.keyed_properties import LOCATION
from ..layer import shape_key_drivers
from ..properties import recordings, settings
from ..properties.bake import Owner, latest
from ..read.characters import Character
from ..read.frame_range import FrameRange
from . import (
    baking,
    format_1,
    gaze_keys,
    nla_strips,
    placement,
    polish,
    state,
    target_empty,
    top_action,
)
from .state import NOT_BAKED, Bake

SAME_GAZE = np.radians(0.05)


def is_current(
    character: Character, channels: Channels, frame_range: FrameRange, shown: FrameRange
) -> bool:
    """On the baked frames in the scene's range. This changes nothing, so a panel may ask."""
    if "gaze" in state.record_of(character.obj).before:
        return format_1.is_of(character, channels)
    in_scene = slice(frame_range.index(shown.start), frame_range.index(shown.end) + 1)
    frames = shape_key_drivers.action_frames(frame_range, frame_range.frames)[in_scene]
    if _has_polished_head(character) and (take := state.record_of(character.obj).take):
        # The baked eyes make up for that polish, so they are judged by the gaze that was recorded.
        for each in recordings.loads(take):
            at = np.arange(each.first, each.last + 1) - frame_range.start
            inside = (at >= in_scene.start) & (at < in_scene.stop)
            for role in each.channels.keys() & channels.keys() - {"gaze", "target"}:
                if np.any(
                    np.abs(each.channels[role][inside] - channels[role][at[inside]]) > SAME_GAZE
                ):
                    return False
        return True
    for owner, gaze in gaze_keys.gaze_of(character, channels, frame_range).items():
        if not state.has_state(owner):
            if not gaze:
                continue
            return False
        bake = state.load(owner)
        at = bake.frames.searchsorted(frames - 1e-3).clip(max=len(bake.frames) - 1)
        is_baked = (np.abs(bake.frames[at] - frames) < 1e-3) & (bake.tolerances[at] != NOT_BAKED)
        is_short = bake.fills_scene and not is_baked.all()
        if is_short or placement.is_hidden(owner, bake):
            return False
        then = {each.keyed.path: each.gaze[at[is_baked]] for each in bake.properties}
        now = {keyed.path: values[in_scene][is_baked] for keyed, values in gaze.items()}
        for keyed in (*gaze, *(each.keyed for each in bake.properties)):
            limit = SAME_GAZE * (keyed.reach if keyed.mode == LOCATION else 1)
            if np.any(np.abs(then.get(keyed.path, 0) - now.get(keyed.path, 0)) > limit):
                return False
    return True


def _has_polished_head(character: Character) -> bool:
    """Whether its bake has carried over such polish."""
    roles, rig = gaze_keys.head_roles(character), character.obj
    baked = state.stored(state.record_of(rig)).properties if state.has_state(rig) else ()
    return any(each.polish and each.keyed.group in roles for each in baked)


def _bakes(armature: Object) -> Iterator[tuple[Owner, Bake]]:
    owners = [*baking.owners_of([armature]), *filter(None, [target_empty.of(armature)])]
    return ((each, state.load(each)) for each in owners if state.has_state(each))


def is_edited(armature: Object) -> bool:
    """In any way, on the gaze's curves or on others, now or before it was last baked again."""
    if not settings.is_baked(armature):
        return False
    if not state.has_state(armature):
        return format_1.were_edited(armature)
    return any(
        bake.has_old_edits
        or any(each.polish for each in bake.properties)
        or _strip_is_edited(owner, bake)
        or _is_keyed_over(owner, bake)
        or any(
            state.digests_of(played.curves) != bake.digests for played in state.actions(owner, bake)
        )
        for owner, bake in _bakes(armature)
    )


def has_polish(armature: Object) -> bool:
    """Whether there are edits that removing the bake would lose."""
    return settings.is_baked(armature) and any(
        bake.has_old_edits or _strip_is_edited(owner, bake) or polish.exists(owner, bake)
        for owner, bake in _bakes(armature)
    )


def problems(armature: Object) -> Iterator[Problem]:
    """Edits that cannot be told from the gaze. The baked action that has them is never deleted."""
    name = armature.name
    if (record := latest(armature)).state and state.stored(record).has_old_edits:
        message = (
            f"The bake of '{name}' was edited in the first release. Baking again keeps body keys, "
            "but leaves that polish on the gaze behind in the old action."
        )
        yield Problem(message, name)
    elif armature.is_property_set("attention_bake"):
        kept = bpy.data.actions.get(settings.bake_record(armature).kept)
        if kept and kept.use_fake_user:
            message = (
                f"Some edits to the last bake of '{name}' could not be told from its gaze. They "
                f"are kept in the action '{kept.name}'. Copy what you need, and clear that "
                "action's Fake User."
            )
            yield Problem(message, name)


def _is_keyed_over(owner: Owner, bake: Bake) -> bool:
    active = Played.by(owner.animation_data)
    if top_action.takes_keys(owner, bake) and not top_action.is_top(active.action, bake):
        return bool(active.curves)
    return any(
        state.digests_of(Played.by(player).curves) != bake.record.before.get("active", {})
        for player, _ in top_action.bakes(owner, bake)
    )


def _strip_is_edited(owner: Owner, bake: Bake) -> bool:
    strips = [each for each in state.players(owner, bake) if isinstance(each, NlaStrip)]
    signatures = [nla_strips.signature(owner, each) for each in strips]
    return bool(bake.gaze_strip) and signatures != [bake.gaze_strip]
