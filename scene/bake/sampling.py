"""The values that the user's animation gives to the properties of a bake, on any frames."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import cast

import bpy
import numpy as np
from bpy.types import ID, Key, Object, Scene

from ... import compat
from ...engine.arrays import Floats
from ..keys import curves, key_reduction
from ..keys.actions import Played, Player
from ..keys.keyed_properties import VALUE, Channel, KeyedProperty
from ..keys.playing import played
from ..layer import property_drivers, shape_key_drivers
from ..properties import settings
from ..properties.bake import Owner
from . import nla_strips, removal
from .gaze_keys import Values


@contextmanager
def temporaries() -> Iterator[list[ID]]:
    """A list of data to delete afterwards, all at once, since each deletion searches the file."""
    made: list[ID] = []
    try:
        yield made
    finally:
        bpy.data.batch_remove(made)


def unbaked(owner: Owner, temporary: list[ID]) -> Owner:
    """The object or the shape keys as they would be with no bake: a copy, if that differs."""
    is_keys = isinstance(owner, Key)
    is_driven = compat.uses_nla(owner) if is_keys else property_drivers.ours(owner)
    if not (settings.is_baked(owner) or is_driven):
        return owner
    temporary.append(made := (owner.user if is_keys else owner).copy())
    copy = cast(Owner, made.path_resolve("shape_keys") if is_keys else made)
    temporary += removal.take_off_copy(copy)
    if isinstance(copy, Object):
        property_drivers.remove(copy)
    return copy


@contextmanager
def values_of(scene: Scene, owner: Owner, every: Sequence[KeyedProperty]) -> Iterator[Values]:
    """From the curves themselves, or from Blender where strips have a say in them."""
    in_strips = _channels(compat.strips(owner)) if compat.uses_nla(owner) else set()
    if not nla_strips.replaces(owner) or any(in_strips.intersection(e.channels) for e in every):
        with played(scene, owner, every) as values:
            yield values
        return
    found = Played.by(owner.animation_data).curves

    @cache
    def motion(keyed: KeyedProperty) -> key_reduction.Motion:
        resting = owner.path_resolve(keyed.path)
        if keyed.mode == VALUE:
            resting = shape_key_drivers.resting_value(
                owner.path_resolve(keyed.path[: -len(".value")])
            )
        elif keyed.is_quaternion and compat.uses_nla(owner) and any(keyed.curves_in(found)):
            resting = keyed.default  # The NLA resets all of a quaternion that is keyed in part.
        return key_reduction.remembering(partial(keyed.evaluate, found, np.array(resting)))

    yield lambda keyed, frames: motion(keyed)(frames)


def _channels(players: Iterable[Player]) -> set[Channel]:
    found = (pair for each in players for pair in Played.by(each).curves.items())
    return {channel for channel, curve in found if curves.plays(curve)}


def below_a_strip(owner: Owner, own: Values) -> Values:
    """Under a strip, a channel that nothing else keys has its default, however it was posed."""
    players = [owner.animation_data, *compat.strips(owner)] if owner.animation_data else []
    keyed_now = _channels(players)

    def below(keyed: KeyedProperty, frames: Floats) -> Floats:
        is_keyed = [each in keyed_now for each in keyed.channels]
        return np.where(is_keyed, own(keyed, frames), keyed.default)

    return below
