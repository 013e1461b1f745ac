"""Filling the curves that are begun over a strip bake, so that a key hides nothing."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ... import compat
from ...engine.arrays import Floats
from ..keys import actions, curves, key_reduction
from ..keys.keyed_properties import BETWEEN_FRAMES, EXACT, VALUE, KeyedProperty
from ..properties import settings
from . import nla_strips, sampling, state, top_action
from .gaze_keys import Values
from .state import Bake, Baked
from .top_action import Channel


def fill(scene: Scene, armature: Object, paths: Iterable[str] = ()) -> bool:
    """Returns whether a curve has changed. `paths` are those that are about to be keyed."""
    if not (state.has_state(armature) and settings.may_change(armature)):
        return False
    animation: Any = armature.animation_data
    if not (animation and (animation.action or paths) and compat.uses_nla(armature)):
        return False
    if not top_action.takes_keys(armature, bake := state.load(armature)):
        return False
    found = top_action.found_in(animation)
    done, kept = top_action.filled(armature, animation, bake)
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
    now = top_action.found_in(animation)
    for channel, keys in keyed.items():
        if not np.array_equal(curves.get(now[channel]), keys["co"]):
            top_action.insert(now[channel], keys)
    top_action.store(animation, bake, kept)
    animation.action.update_tag()
    return True


def _fill(scene: Scene, armature: Any, bake: Bake, new: set[Channel]) -> list[Baked]:
    """Put the keys from below in place of those that the channels have."""
    animation, body = armature.animation_data, top_action.plain_body(armature, bake)
    played = animation.action, compat.slot_of(animation)
    gaze = [e.keyed for e in bake.properties if new.intersection(e.keyed.channels)]
    new = new.union(*(each.channels for each in gaze))
    strips = [s for s in compat.strips(armature) if s.name.startswith(nla_strips.BODY_TRACK)]
    below = {c: curve for s in strips for c, curve in top_action.found_in(s).items() if c in new}
    copied = top_action.found_in(body) if body else {}
    copied = {channel: copied[channel] for channel in below if channel in copied}
    actions.copy_curves({c: e for c, e in copied.items() if curves.plays(e)}, *played)
    others = below.keys() - copied.keys() - {c for each in gaze for c in each.channels}
    sampled = {c: _as_value(armature, *c) for c in others if state.exists(armature, c[0])}
    if not (gaze or sampled):
        return []
    every = [bake.properties[0].keyed, *gaze, *sampled.values()]
    with _below(scene, armature, list(dict.fromkeys(every))) as (shown, own):
        for channel, keyed in sampled.items():
            ends = [end for each in strips for end in (each.frame_start, each.frame_end)]
            frames = np.arange(np.floor(min(ends)), max(ends) + 1)
            (keys,) = _keys(shown, keyed, frames, np.isfinite)
            curves.write(actions.curve_for(*played, *channel, ""), keys)
        properties = []
        for keyed in gaze:
            for channel in set(keyed.channels) - copied.keys():
                actions.curve_for(*played, *channel, keyed.group).keyframe_points.clear()
            written = actions.write(*played, keyed, _keys(shown, keyed, bake.frames, bake.covers))
            added = keyed.gaze_between(own(keyed, bake.frames), shown(keyed, bake.frames))
            properties.append(Baked(keyed, added, [curves.shape(curve) for curve in written]))
    return properties


def _as_value(armature: Object, path: str, index: int) -> KeyedProperty:
    is_array = hasattr(armature.path_resolve(path), "__len__")
    return KeyedProperty(f"{path}[{index}]" if is_array else path, VALUE)


def _keys(values: Values, keyed: KeyedProperty, frames: Floats, is_dense: Any) -> list[curves.Keys]:
    """A key on every frame that `is_dense`, and elsewhere as few as hold the motion."""

    def motion(at: Floats) -> Floats:
        return values(keyed, at)

    samples = key_reduction.follow(motion, frames, keyed.error(BETWEEN_FRAMES), keyed.is_quaternion)
    tolerances = np.where(is_dense(samples.frames), 0, keyed.error(EXACT))
    return key_reduction.thin(motion, samples, tolerances)


@contextmanager
def _below(
    scene: Scene, armature: Any, every: list[KeyedProperty]
) -> Iterator[tuple[Values, Values]]:
    """What the strips play, with the gaze and without."""
    copy = armature.copy()
    try:
        copy.animation_data.action = None
        with (
            sampling.played(scene, copy, every) as shown,
            sampling.unbaked(copy) as unbaked,
            sampling.played(scene, unbaked, every) as own,
        ):
            yield shown, own
    finally:
        bpy.data.objects.remove(copy)
