"""Gaze as plain keyframes, in a new action that nothing plays yet."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from bpy.types import Key, Object

from ... import compat
from ...engine.arrays import Floats
from ...engine.motion.skeleton import Channels
from ...errors import AttentionError
from ..keys import curves, key_reduction, rotations
from ..keys.actions import Played
from ..keys.keyed_properties import (
    EXACT,
    LOCATION,
    NUMBER,
    SCALE,
    VALUE,
    Curves,
    KeyedProperty,
    interpolated,
)
from ..keys.stamps import stamp
from ..layer import property_drivers, shape_key_drivers
from ..properties.bake import MARK, Owner
from ..read.characters import Character
from ..read.face import shape_keys
from ..read.frame_range import FrameRange
from ..rig.links import split_path
from . import polish, state
from .state import NOT_BAKED, Bake, Baked

# Errors add up along the chain, so each role gets a part of the tolerance.
TOLERANCE_SHARES = {
    "chest": 0.11,
    "neck": 0.16,
    "head": 0.18,
    "eye": 0.55,
    "arm": 0.25,
    "lid": 0.55,
}

Gaze = dict[KeyedProperty, Floats]  # On each frame of the take.
Values = Callable[[KeyedProperty, Floats], Floats]  # A property's, on some frames of the action.


@dataclass(frozen=True)
class Options:
    frames: slice  # From the start of the take. With no ends it replaces all of any bake.
    fills_scene: bool  # No range was asked for.
    as_strip: bool
    tolerance: float  # Radians; 0 keys every frame.
    target: bool
    discard_edits: bool

    def span(self, frame_range: FrameRange) -> tuple[float, float]:
        """The first and the last frame to bake, in the action's time."""
        if self.is_whole:
            return -np.inf, np.inf
        frames = shape_key_drivers.action_frames(frame_range, frame_range.frames)[self.frames]
        return frames[0], frames[-1]

    @property
    def is_whole(self) -> bool:
        return self.frames == slice(None)


def gaze_of(character: Character, channels: Channels, frame_range: FrameRange) -> dict[Owner, Gaze]:
    """By owner: the armature first, then any other objects and shape keys."""
    found: dict[Owner, Gaze] = {
        owner: dict(_joint_gaze(character, owner, channels)) for owner in character.layers
    }
    frames = shape_key_drivers.action_frames(frame_range, len(channels["blink"]))
    for slider in character.sliders:
        added = property_drivers.gaze(character.obj, slider, channels, frames)
        found[character.obj][KeyedProperty(slider.path, NUMBER)] = added
    for key in character.shape_keys:
        block = shape_keys.block_of(key)
        keyed = KeyedProperty(block.path_from_id("value"), VALUE)
        found.setdefault(cast(Key, block.id_data), {})[keyed] = shape_key_drivers.gaze(
            key, channels, frame_range
        )
    return found


def _joint_gaze(
    character: Character, owner: Object, channels: Channels
) -> Iterator[tuple[KeyedProperty, Floats]]:
    body, kinds = character.sampled_body.body, Counter(map(_kind, character.joints))
    total = sum(TOLERANCE_SHARES[k] for k in {"eye" if k == "lid" else k for k in kinds} - {"arm"})
    for role, joint in character.layers[owner].items():
        posed, gaze, kind = joint.on(owner), joint.own(channels[role]), _kind(role)
        share = TOLERANCE_SHARES[kind] / total / (kinds[kind] if kind in {"neck", "chest"} else 1)
        path, is_body = posed.path_from_id("location"), kind in {"chest", "arm"}
        # A head that is given is the user's animation, even where a cue turns it. Its keys are
        # never thinned, and with no such cue they are not written at all.
        if character.has_given_head and kind not in {"eye", "lid"}:
            if not gaze.any():
                continue
            is_body, share = True, 0.0
        # Errors in a location count as angles seen from a few centimetres away.
        keyed = KeyedProperty(path, LOCATION, joint.bone, body.height / 50, is_body, share)
        if joint.scales:
            yield replace(keyed, path=posed.path_from_id("scale"), mode=SCALE), gaze[:, 3:]
        elif joint.shifts and np.abs(gaze[:, 3:]).max() > 1e-6 * body.height:
            yield keyed, gaze[:, 3:]
        if joint.turns:
            path = posed.path_from_id(rotations.path_of(posed.rotation_mode))
            yield replace(keyed, path=path, mode=posed.rotation_mode), gaze[:, :3]


def head_roles(character: Character) -> dict[str, str]:
    """By bone, the roles of the neck and the head."""
    return {e.bone: role for role, e in character.joints.items() if _kind(role) in {"neck", "head"}}


def _kind(role: str) -> str:
    return role.rstrip("0123456789").replace("spine", "chest").replace("brow", "lid")


def refuse_hidden_keys(character: Character, gaze: dict[Owner, Gaze]) -> None:
    name = character.obj.name
    keyed = {each.group for each in gaze[character.obj]}
    for joint in character.layers[character.obj].values():
        if joint.retarget and joint.bone in keyed:
            raise AttentionError(
                f"Bone '{joint.bone}' of '{name}' has the constraint '{joint.retarget}', which "
                "would hide its keys. A render needs no bake. For keys, set Influence to 0, use "
                "Bake Action with Visual Keying and Clear Constraints, set it back, and bake."
            )
    for owner in character.layers:
        driven = {curve.data_path for curve in compat.drivers(owner) if not curve.mute}
        driven -= property_drivers.ours(owner).keys()
        for each in (each for each in gaze[owner] if each.path in driven):
            what = f"Bone '{each.group}' of '{name}'" if each.group else f"'{owner.name}'"
            raise AttentionError(
                f"{what} has a driver, which would hide its keys. "
                "Choose the control that drives it under Rig, or leave it out."
            )


def plan(
    owner: Owner, gaze: Gaze, earlier: Bake | None, frame_range: FrameRange, options: Options
) -> Bake:
    """A bake with no keys yet: this gaze, the earlier bake's on other frames, and its polish."""
    numbers = np.arange(frame_range.start, frame_range.end + 1)
    old = np.zeros(0) if earlier is None else earlier.frames / frame_range.stretch
    is_kept = np.zeros(len(old), bool)
    if earlier and not options.is_whole:
        is_kept = (earlier.tolerances != NOT_BAKED) & np.allclose(old, old.round(), atol=1e-3)
    kept = old[is_kept].round().astype(int)
    first, last = kept.min(initial=numbers[0]), kept.max(initial=numbers[-1])
    new, kept = numbers[options.frames] - first, kept - first
    tolerances = np.full(last - first + 1, NOT_BAKED)
    tolerances[kept] = earlier.tolerances[is_kept] if earlier else 0
    tolerances[new] = options.tolerance

    properties = {keyed.path: Baked(keyed, np.zeros(0), []) for keyed in gaze}
    now, before = {keyed.path: values for keyed, values in gaze.items()}, {}
    for each in earlier.properties if earlier else ():
        assert earlier
        edits, path = polish.of(owner, earlier, each), each.keyed.path
        if edits and options.discard_edits:
            edits = polish.outside(edits, *options.span(frame_range))
        before[_motion_of(each.keyed)] = each.gaze[is_kept]
        is_wanted = edits or each.gaze[is_kept][~np.isin(kept, new)].any()
        if path in properties or (is_wanted and state.exists(owner, path)):
            properties[path] = replace(properties.get(path, each), polish=edits)
    for path, each in properties.items():
        values = np.zeros((len(tolerances), min(len(each.keyed.default), 3)), np.float32)
        values[kept] = before.get(_motion_of(each.keyed), 0)
        values[new] = now[path][options.frames] if path in now else 0
        properties[path] = replace(each, gaze=values)
    return Bake(
        mark="",
        frames=np.arange(first, last + 1) * frame_range.stretch,
        tolerances=tolerances,
        properties=list(properties.values()),
        digests={},
        fills_scene=options.fills_scene,
    )


def _motion_of(keyed: KeyedProperty) -> tuple[str, bool]:
    """A name for what the property moves, which is the same in any rotation mode."""
    return split_path(keyed.path)[0] if keyed.is_rotation else keyed.path, keyed.is_rotation


def write(played: Played, bake: Bake, own: Values, below: Values | None, edited: Curves) -> Bake:
    """Key the user's `own` values with the gaze: as they are, or for a strip over `below`.

    The `edited` curves of an earlier bake pass on their muting and modifiers.
    """
    properties = []
    for each in bake.properties:
        written = played.write(each.keyed, _keys(bake, each, own, below))
        for curve in written:
            curve.extrapolation = "CONSTANT"
            stamp(curve)
        properties.append(replace(each, written=[curves.shape(curve) for curve in written]))
    found, ours = played.curves, {each.keyed.path for each in properties}
    digests = state.digests_of(found, properties)
    for channel in (each for each in edited if each[0] in ours):
        curves.copy_settings(edited[channel], found[channel])
    assert played.action
    played.action[MARK] = bake.mark
    slot = played.slot.identifier if played.slot else None
    return replace(bake, properties=properties, digests=digests, slot=slot)


def _keys(bake: Bake, baked: Baked, own: Values, below: Values | None) -> list[curves.Keys]:
    keyed, gaze, frames = baked.keyed, baked.gaze.astype(float), bake.frames

    def motion(at: Floats) -> Floats:
        values = keyed.with_gaze(own(keyed, at), keyed.gaze_at(at, bake.frames, gaze))
        if baked.polish:
            values = keyed.added(values, interpolated(at, *baked.polish))
        return keyed.for_strip(below(keyed, at), values) if below else values

    if baked.polish:
        more = baked.polish[0]
        more = more[curves.within(more, frames[0], frames[-1])]
        frames = key_reduction.with_subframes(frames, more)

    def angles(at: Floats) -> Floats:
        tolerances = bake.tolerances[bake.frames.searchsorted(at, "right").clip(1) - 1]
        # Outside the baked frames the animation goes on as it was, on as few keys as hold it.
        return np.where(tolerances == NOT_BAKED, EXACT, tolerances * keyed.share)

    return keyed.keys_for(motion, frames, angles)
