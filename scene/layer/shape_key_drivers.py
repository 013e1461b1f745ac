"""The live gaze on shape keys: a driver whose keys hold our values joined with the user's own."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import cast

import bpy
import numpy as np
from bpy.types import ID, Action, AnimData, FCurve, Key, Mesh, Object
from bpy.types import ShapeKey as Block

from ... import compat
from ...engine.arrays import Floats
from ...engine.motion.skeleton import Channels
from ..keys import actions, curves, key_reduction
from ..keys.actions import Played
from ..keys.keyed_properties import BETWEEN_FRAMES, VALUE, KeyedProperty
from ..keys.keyed_properties import FULL_LOOK as FULL_LOOK
from ..keys.playing import played
from ..properties import settings
from ..properties.bake import records
from ..read.characters import Character, ShapeKey
from ..read.face import shape_keys
from ..read.frame_range import FrameRange
from ..rig import skin
from ..rig.key_eyes import WAYS
from . import channel_drivers, property_drivers

MOST_TAKEN = 0.99  # Gaze is a share of the way to 1, so it cannot move a key that is at 1.
SQUINT = 0.22  # A squint key at 1 is taken to close this share of the eye.
AT_REST = 1e-3  # Lids that are shut by less than this show only rounding.
_KEYED = KeyedProperty("value", VALUE)


def action_frames(frame_range: FrameRange, count: int) -> Floats:
    return (frame_range.start + np.arange(count)) * frame_range.stretch


def _driver_of(block: Block) -> FCurve | None:
    return compat.find_driver(block.id_data, block.path_from_id("value"))


def resting_value(block: Block) -> float:
    """A keyed value is whatever the current frame made it; its curve will bring it back."""
    driver = _driver_of(block)
    resting = shape_keys.resting_value(driver) if driver else None
    return block.value if resting is None else resting


def _from_action(key: ShapeKey, frames: Floats) -> Floats:
    """What the user's action gives the shape key, leaving out any strips that also key it."""
    block = shape_keys.block_of(key)
    keys, path = cast(Key, block.id_data), block.path_from_id("value")
    animation, resting = keys.animation_data, resting_value(block)
    own = Played.by(animation)
    for record in records(keys)[:1]:
        own, resting = Played.source_of(record), record.before["resting"].get(path, resting)
    if own.action and (curve := own.curves.get((path, 0))) and curves.plays(curve):
        found = curves.evaluate(curve, frames)
        return found * _weights(animation, own.action, frames) if compat.uses_nla(keys) else found
    return np.full(len(frames), resting, float)


def _weights(animation: AnimData | None, action: Action, frames: Floats) -> Floats:
    """How the NLA blends the active action onto 0, where no strip has the shape key."""
    (start, end), holds = actions.active_range(action), animation.action_extrapolation
    plays = ((frames >= start) | (holds == "HOLD")) & ((frames <= end) | (holds != "NOTHING"))
    sign = {"SUBTRACT": -1, "MULTIPLY": 0}.get(animation.action_blend_type, 1)
    return plays * sign * animation.action_influence


def gaze(key: ShapeKey, channels: Channels, frame_range: FrameRange) -> Floats:
    """(F, 1): how much of the way from its own value to 1 the key goes."""
    if key.motion == "BROW":
        return channels["brows"].clip(0, 1)
    if key.motion in {"WIDE", "SQUINT", "LID_UP"}:
        roles = [key.motion.lower(), *["lid_up"] * key.has_help]
        return sum(channels[e][:, key.sides].min(axis=1, keepdims=True) for e in roles).clip(0, 1)  # pyright: ignore[reportAttributeAccessIssue]
    if key.is_look:
        look = channels["look"].copy()
        if key.offset:  # Each eye turns in toward what is near.
            look[:, 0] -= key.offset * channels["near"][:, 0] * np.cos(look[:, 0])
        ours = (look @ np.array(WAYS[key.motion]) / key.angle).clip(0, key.amount)[:, None]
        if not channels["taken"].any():
            return ours
        with _without_gaze(key) as motion:
            own = motion(action_frames(frame_range, len(ours))).clip(max=MOST_TAKEN)
        return ours - (1 - ours) * channels["taken"] * own / (1 - own)
    blink = channels["blink"] - SQUINT * key.has_help * channels["squint"]
    blink = blink[:, key.sides].min(axis=1, keepdims=True).clip(0, 1)
    shut = channels["shut"][:, key.sides].max(axis=1)
    if key.amount == 1 and shut.max() < AT_REST:
        return blink
    own = _from_action(key, action_frames(frame_range, len(blink)))
    left = key.amount * (1 - np.where(shut < AT_REST, 0, shut)) - own
    return blink * np.divide(left, 1 - own, out=0 * own, where=own < 1).clip(0, 1)[:, None]


@contextmanager
def _motion(
    key: ShapeKey, channels: Channels, frame_range: FrameRange
) -> Iterator[key_reduction.Motion]:
    """The key's value with gaze, on any frames of the action."""
    ours = gaze(key, channels, frame_range)
    known = action_frames(frame_range, len(ours))
    with _without_gaze(key) as own:
        yield lambda frames: _KEYED.with_gaze(own(frames), _KEYED.gaze_at(frames, known, ours))


@contextmanager
def _without_gaze(key: ShapeKey) -> Iterator[key_reduction.Motion]:
    """Our driver hides what the NLA gives the key, so Blender plays a copy that has none."""
    block = shape_keys.block_of(key)
    keys, keyed = block.id_data, KeyedProperty(block.path_from_id("value"), VALUE)
    is_keyed = any(e.data_path == keyed.path and not e.driver for e in compat.played_curves(keys))
    if settings.is_baked(cast(Key, keys)) or not (is_keyed and compat.uses_nla(keys)):
        yield key_reduction.remembering(lambda frames: _from_action(key, frames)[:, None])
        return
    mesh = cast(Mesh, key.mesh.data).copy()
    try:
        remove_from(copy := cast(Key, mesh.shape_keys))
        with played(key.mesh.users_scene[0], copy, [keyed]) as own:
            yield partial(own, keyed)
    finally:
        bpy.data.meshes.remove(mesh)


def values(key: ShapeKey, channels: Channels, frame_range: FrameRange) -> Floats:
    with _motion(key, channels, frame_range) as motion:
        return motion(action_frames(frame_range, frame_range.frames))[:, 0]


def write(
    character: Character, meshes: Iterable[Object], frame_range: FrameRange, channels: Channels
) -> None:
    blocks = [shape_keys.block_of(key) for key in character.shape_keys]
    keep = {(block.id_data, block.path_from_id("value")) for block in blocks}
    layered = channel_drivers.layered_bones(character.layers)
    for mesh in meshes:
        channel_drivers.update(mesh, layered)
        if keys := getattr(mesh.data, "shape_keys", None):
            channel_drivers.update(keys, layered)
            if shape_keys.is_local(mesh):
                remove_from(keys, keep)
    frames = action_frames(frame_range, frame_range.frames)
    property_drivers.write(character.obj, character.sliders, channels, frames)
    for key, block in zip(character.shape_keys, blocks, strict=True):
        if not (curve := _driver_of(block)):
            resting = block.value
            curve = cast(FCurve, block.driver_add("value"))
            curve.driver.expression = shape_keys.expression(resting)
            curve.extrapolation = "CONSTANT"
        with _motion(key, channels, frame_range) as motion:
            (keys,) = key_reduction.follow(motion, frames, _KEYED.error(BETWEEN_FRAMES)).keys()
        if curve.modifiers or not np.array_equal(curves.get(curve), keys["co"].astype(np.float32)):
            curves.clear_modifiers(curve)
            curves.write(curve, keys)
            block.id_data.update_tag()


def read(key: ShapeKey, frame_range: FrameRange) -> Floats | None:
    """Our driver's value on each frame, if there is one for this range."""
    curve = _driver_of(shape_keys.block_of(key))
    frames = action_frames(frame_range, frame_range.frames)
    if not (curve and curve.keyframe_points and np.allclose(curve.range()[:], frames[[0, -1]])):
        return None
    return np.interp(frames, *curves.get(curve).T)


def remove(meshes: Iterable[Object]) -> None:
    for mesh in meshes:
        keys = getattr(mesh.data, "shape_keys", None)
        channel_drivers.update(mesh)
        if keys:
            channel_drivers.update(keys)
        if keys and shape_keys.is_local(mesh):
            remove_from(keys)


def remove_from(keys: Key, keep: Iterable[tuple[ID | None, str]] = ()) -> None:
    for curve in list(compat.drivers(keys)):
        path, resting = curve.data_path, shape_keys.resting_value(curve)
        if resting is not None and (keys, path) not in keep:
            keys.driver_remove(path)
            keys.path_resolve(path.removesuffix(".value")).value = resting
            if not keys.animation_data.drivers:
                compat.tidy(keys)


def remove_orphans() -> None:
    """Stop the blinking of meshes whose character has been deleted."""
    if any(map(compat.drivers, bpy.data.shape_keys)):
        bodies = skin.bodies(bpy.data.objects).items()
        worn = {m.data for rig, meshes in bodies if settings.is_character(rig) for m in meshes}
        remove(obj for obj in bpy.data.objects if obj.type == "MESH" and obj.data not in worn)
