"""Filling the curves that are begun over a strip bake, so that a key hides nothing."""

from collections.abc import Callable, Iterable
from functools import partial

import bpy
import numpy as np
from bpy.types import Object, Scene

from ... import compat
from ...engine.arrays import Bools, Floats
from ..keys import curves
from ..keys.actions import Played
from ..keys.keyed_properties import EXACT, VALUE, Channel, KeyedProperty
from ..keys.stamps import stamp
from ..properties import settings
from . import nla_strips, sampling, state, top_action
from .state import Bake, Baked


def fill(scene: Scene, armature: Object, paths: Iterable[str] = ()) -> bool:
    """Returns whether a curve has changed. `paths` are those that are about to be keyed."""
    if not (state.has_state(armature) and settings.may_change(armature)):
        return False
    animation = armature.animation_data
    if not (animation and (animation.action or paths) and compat.uses_nla(armature)):
        return False
    if not top_action.takes_keys(armature, bake := state.load(armature)):
        return False
    found = Played.by(animation).curves
    done, kept = top_action.filled(armature, Played.by(animation), bake)
    new = (found.keys() - done) | ({(path, 0) for path in paths} - found.keys())
    if not new and done == found.keys():
        return False
    if not animation.action:
        animation.action = bpy.data.actions.new(f"{armature.name}Action")
    if not compat.slot_of(animation):
        compat.play(animation, animation.action, compat.add_slot(animation.action, armature))
    kept = [each for each in kept if any(each.keyed.curves_in(found))]
    new -= {channel for each in kept for channel in each.keyed.channels}
    keyed = {channel: curves.read(found[channel]) for channel in new & found.keys()}
    kept += _fill(scene, armature, bake, new)
    now = Played.by(animation).curves
    for channel, keys in keyed.items():
        if not np.array_equal(curves.get(now[channel]), keys["co"]):
            for frame, value in keys["co"].tolist():
                now[channel].keyframe_points.insert(frame, value)
            now[channel].update()
    top_action.store(Played.by(animation), bake, kept)
    animation.action.update_tag()
    return True


def _fill(scene: Scene, armature: Object, bake: Bake, new: set[Channel]) -> list[Baked]:
    """Give the channels the keys that play below them. Returns the properties that have gaze."""
    top, body = Played.by(armature.animation_data), top_action.plain_body(armature, bake)
    gaze = [e.keyed for e in bake.properties if new.intersection(e.keyed.channels)]
    new = new.union(*(each.channels for each in gaze))
    strips = [s for s in compat.strips(armature) if s.name.startswith(nla_strips.BODY_TRACK)]
    below = {channel for each in strips for channel in Played.by(each).curves if channel in new}
    copied = {channel: curve for channel, curve in Played.by(body).curves.items() if channel in new}
    top.copy_in({channel: curve for channel, curve in copied.items() if curves.plays(curve)})
    others = below - copied.keys() - {c for each in gaze for c in each.channels}
    sampled = {c: _as_value(armature, *c) for c in others if state.exists(armature, c[0])}
    if not (gaze or sampled):
        return []
    every = list(dict.fromkeys([bake.properties[0].keyed, *gaze, *sampled.values()]))
    with sampling.temporaries() as temporary:
        temporary.append(strips_only := armature.copy())
        strips_only.animation_data.action = None
        with (
            sampling.played(scene, strips_only, every) as shown,
            sampling.played(scene, sampling.unbaked(strips_only, temporary), every) as own,
        ):

            def keys(
                keyed: KeyedProperty, frames: Floats, is_dense: Callable[[Floats], Bools]
            ) -> list[curves.Keys]:
                motion = partial(shown, keyed)
                return keyed.keys_for(motion, frames, lambda at: np.where(is_dense(at), 0, EXACT))

            for channel, keyed in sampled.items():
                ends = [end for each in strips for end in (each.frame_start, each.frame_end)]
                frames = np.arange(np.floor(min(ends)), max(ends) + 1)
                curves.write(top.curve_for(*channel, ""), *keys(keyed, frames, np.isfinite))
            properties = []
            for keyed in gaze:
                for channel in set(keyed.channels) - copied.keys():
                    top.curve_for(*channel, keyed.group).keyframe_points.clear()
                written = top.write(keyed, keys(keyed, bake.frames, bake.covers))
                for curve in written:
                    stamp(curve)
                added = keyed.gaze_between(own(keyed, bake.frames), shown(keyed, bake.frames))
                properties.append(Baked(keyed, added, list(map(curves.shape, written))))
    return properties


def _as_value(armature: Object, path: str, index: int) -> KeyedProperty:
    is_array = hasattr(armature.path_resolve(path), "__len__")
    return KeyedProperty(f"{path}[{index}]" if is_array else path, VALUE)
