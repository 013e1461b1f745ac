"""Bakes from format 1 files, whose records have no state. It is read from their keys."""

import zlib
from dataclasses import replace

import numpy as np
from bpy.types import Action, NlaStrip, Object

from ... import compat
from ...engine.motion.skeleton import Channels
from ..keys import curves
from ..keys.actions import Played
from ..keys.keyed_properties import LOCATION, VALUE, Curves, KeyedProperty
from ..properties import settings
from ..properties.bake import Owner, latest
from ..read.characters import Character
from . import nla_strips, state
from .state import Bake, Baked
from .top_action import stem

MARK = "format 1"
_MODES = {
    "rotation_quaternion": "QUATERNION",
    "rotation_axis_angle": "AXIS_ANGLE",
    "location": LOCATION,
    "value": VALUE,
}


def as_found(owner: Owner) -> Bake:
    """With the names that bones and shape keys had when it was made."""
    record = latest(owner)
    resting = record.before["resting"]
    strips = compat.players(owner)[1:]
    body = next((s for s in reversed(strips) if s.name.startswith(nla_strips.BODY_TRACK)), None)
    gaze = next((s for s in strips if is_baked_action(owner, s.action)), None)
    if not (gaze and gaze.blend_type == "COMBINE" and gaze.name.startswith(nla_strips.GAZE_TRACK)):
        gaze = None
    is_pushed = bool(body and record.source and stem(body.action) == stem(record.source))
    is_copy = not (gaze or is_pushed)
    own = Played.source_of(record).curves if is_copy else {}
    digests = state.digests_of(own)
    # Baked curves followed the source's, in the order of the resting values.
    bake = Bake(
        MARK, np.zeros(1), np.zeros(1), [], digests | {path: [] for path in resting}, record=record
    )
    now, found = state.following_renames(owner, bake), state.curves_of(owner, bake)
    properties = []
    for path in resting:
        keyed = _keyed(owner, now.path_now(path))
        properties.append(Baked(replace(keyed, path=path), np.zeros((1, 3)), shapes(keyed, found)))
        mine = {(path, index): curve for index, curve in keyed.curves_in(found)}
        digests[path] = state.digests_of(mine).get(path, [])
    # A strip that has been worked on gets a signature that no strip has.
    as_pushed = [[]] if is_pushed else None
    if body and is_pushed and _is_as_pushed(owner, body):
        as_pushed = nla_strips.signature(owner, body)
    return replace(
        bake,
        properties=properties,
        digests=digests,
        is_copy=is_copy,
        gaze_strip=gaze and nla_strips.signature(owner, gaze),
        body_strip=as_pushed,
    )


def shapes(keyed: KeyedProperty, found: Curves) -> list[curves.Keys]:
    nothing = {"interpolation": np.zeros((0, 1), np.int32), "co": np.zeros((0, 2), np.float32)}
    return [curves.shape(found[each]) if each in found else nothing for each in keyed.channels]


def is_baked_action(owner: Owner, action: Action | None) -> bool:
    """A copy of it counts too. Format 1 did not mark actions, so this goes by the name."""
    baked = latest(owner).action
    return bool(action and baked) and stem(action) == stem(baked)


def _keyed(owner: Owner, path: str) -> KeyedProperty:
    holder, _, name = path.rpartition(".")
    bone = owner.path_resolve(holder) if state.exists(owner, holder) else None
    order = getattr(bone, "rotation_mode", "")
    mode = _MODES.get(name, order if len(order) == len("XYZ") else "XYZ")
    if not bone or mode == VALUE:
        return KeyedProperty(path, mode)
    return KeyedProperty(path, mode, bone.name, bone.length)


def _is_as_pushed(owner: Owner, strip: NlaStrip) -> bool:
    playback, (start, end) = latest(owner).before["playback"], strip.action.frame_range
    keyed = strip.fcurves.find("influence") if strip.use_animated_influence else None
    influences = curves.get(keyed)[:, 1] if keyed else 1.0
    return (
        nla_strips.plays_like_an_action(strip)
        and not nla_strips.track_of(owner, strip).mute
        and strip.frame_start <= start <= end <= strip.frame_end
        and strip.blend_type == playback["action_blend_type"]
        and strip.extrapolation == playback["action_extrapolation"]
        and np.allclose(influences, playback["action_influence"])
    )


def were_edited(armature: Object) -> bool:
    """By the recorded checksum of the keys of the armature and of its face."""
    meshes = (each.mesh for each in settings.character(armature).shape_keys if each.mesh)
    owners = (armature, *(getattr(mesh.data, "shape_keys", None) for mesh in meshes))
    baked = (latest(e).action for e in owners if e and settings.is_baked(e))
    total = 0
    for action in dict.fromkeys(baked):
        for slot in getattr(action, "slots", [None]):
            for curve in compat.curves(action, slot):
                total = zlib.crc32(curves.get(curve).tobytes(), total + len(curve.modifiers))
    return total != latest(armature).before.get("keys")


def is_of(character: Character, channels: Channels) -> bool:
    """Whether it is a bake of this gaze, by a few numbers that rounding hardly changes."""
    roles = [*character.joints, *("blink", "look") * bool(character.shape_keys)]
    values = np.concatenate([channels[role][:, :3] for role in roles], axis=1).ravel()
    now = [values @ np.cos(pitch * np.arange(len(values)) ** 1.5) for pitch in (1, 2, 3, 5)]
    return np.allclose(now, latest(character.obj).before.get("gaze", 0), rtol=0, atol=2e-3)
