"""What an object's place and shape depend on, and so whether they can change with time.

When in doubt an object counts as changing: reading a still one on every frame is only slower.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from bpy.types import ID, Collection, Object, Scene

from .... import compat
from ...rig.links import LAYER_NAME, driver_links, links, links_of
from ..graphs import reachable
from . import modifiers


@dataclass(frozen=True)
class Dependencies:
    ids: frozenset[int]  # The session_uid of the data-block and of all that it depends on.
    varies: bool
    needs_scene: bool  # It moves only in its own scene: a rigid body, or a driver on that scene.


def _reads_scene(owner: ID) -> bool:
    """Whether a driver asks a scene for something that may change from frame to frame."""
    animation = getattr(owner, "animation_data", None)
    for curve in animation.drivers if animation else ():
        for variable in curve.driver.variables:
            source, path = variable.targets[0].id, variable.targets[0].data_path
            if variable.type == "CONTEXT_PROP":
                return True
            if isinstance(source, Scene) and (
                path.startswith("frame_")
                or any(each.data_path == path for each in compat.played_curves(source))
            ):
                return True
    return False


class DependencyIndex:
    """It remembers its answers, so make a new one after the scene has been edited."""

    def __init__(self) -> None:
        self._direct = cache(_direct)
        self.upstream = cache(self._upstream)
        self.of = cache(self._of)
        self.sources = cache(_sources)
        self.of_shape = cache(self._of_shape)

    def _upstream(self, root: ID) -> list[ID]:
        return reachable([root], lambda each: self._direct(each)[0])

    def _of(self, root: ID) -> Dependencies:
        found = self.upstream(root)
        needs_scene = any(getattr(each, "rigid_body", None) or _reads_scene(each) for each in found)
        varies = needs_scene or any(self._direct(each)[1] for each in found)
        return Dependencies(frozenset(each.session_uid for each in found), varies, needs_scene)

    def _of_shape(self, obj: Object) -> Dependencies:
        """The dependencies of the object together with all that it instances."""
        own = self.of(obj)
        if not (found := [self.of(each) for each in self.sources(obj)]):
            return own
        ids = own.ids.union(*(each.ids for each in found))
        needs_scene = any(each.needs_scene for each in (own, *found))
        return Dependencies(ids, own.varies or self.deforms(obj), needs_scene)

    def deforms(self, obj: Object) -> bool:
        """Whether its shape, in its own space, can change."""
        sources = self.sources(obj)
        if any(self.of(each).varies or _has_timed_modifier(each) for each in sources):
            return True
        if obj.data and self.of(obj.data).varies:
            return True
        if not obj.modifiers:
            return False
        if _has_timed_modifier(obj) or modifiers.is_keyed(obj):
            return True
        # A modifier that reads another object gives another shape when either of them moves.
        others = (getattr(m, name) for each in obj.modifiers for m, name in links_of(each))
        reads_place = any(isinstance(other, Object) for other in (*others, *sources)) or any(
            modifiers.has_node(each, "SelfObject") for each in obj.modifiers
        )
        return reads_place and self.of(obj).varies


def _sources(obj: Object) -> list[ID]:
    """What the object instances or its nodes read, and the same of those in turn."""

    def inside(each: ID) -> Iterable[ID]:
        if isinstance(each, Collection):
            return each.all_objects
        return modifiers.sources(each) if isinstance(each, Object) else ()

    return reachable([obj], inside)[1:]


def _has_timed_modifier(owner: ID) -> bool:
    return any(map(modifiers.is_timed, getattr(owner, "modifiers", ())))


def _direct(owner: ID) -> tuple[frozenset[ID], bool]:
    """What `owner` reads, and whether it changes with time by itself."""
    if isinstance(owner, Collection):
        timed = any(_has_timed_modifier(obj) for obj in owner.all_objects)
        return frozenset(owner.all_objects), timed
    animation = getattr(owner, "animation_data", None)
    timed = bool(animation) and bool(
        animation.action
        or animation.nla_tracks
        or any(LAYER_NAME not in curve.data_path for curve in animation.drivers)
    )
    reads = [player.action for player in (animation, *compat.strips(owner))] if timed else []
    if isinstance(owner, Object):
        reads += [getattr(holder, name) for holder, name in links(owner)]
        reads += [owner.data, owner.instance_collection]
        # Some constraints read the clock; a vertex parent may ride on a wave.
        timed |= bool(owner.constraints) or owner.parent_type.startswith("VERTEX")
    else:
        reads += [target.id for target, _ in driver_links(owner)] if timed else []
        reads.append(getattr(owner, "shape_keys", None))
    return frozenset(each for each in reads if isinstance(each, ID)), timed
