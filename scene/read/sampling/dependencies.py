"""What an object's place and shape depend on, and so whether they can change with time.

A doubt counts as a yes: reading a still thing on every frame is only slower.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from bpy.types import ID, Collection, Object, Scene

from .... import compat
from ...rig.links import LAYER_NAME, driver_links, links, links_of
from . import modifiers


@dataclass(frozen=True)
class Dependencies:
    ids: frozenset[int]  # The session_uid of everything upstream, itself included.
    varies: bool
    needs_scene: bool  # It is a rigid body, or a driver reads the scene's time.


def reads_scene(owner: Any) -> bool:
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
    """Answers for one state of the scene."""

    def __init__(self) -> None:
        self._direct = cache(_direct)
        self.upstream = cache(self._upstream)
        self.of = cache(self._of)
        self.sources = cache(_sources)
        self.of_shape = cache(self._of_shape)

    def _upstream(self, root: ID) -> list[ID]:
        found, seen = [root], {root}
        for each in found:
            parents = self._direct(each)[0] - seen
            found.extend(parents)
            seen |= parents
        return found

    def _of(self, root: ID) -> Dependencies:
        found = self.upstream(root)
        whole = any(getattr(each, "rigid_body", None) or reads_scene(each) for each in found)
        varies = whole or any(self._direct(each)[1] for each in found)
        return Dependencies(frozenset(each.session_uid for each in found), varies, whole)

    def _of_shape(self, obj: Object) -> Dependencies:
        """With all that it instances."""
        own = self.of(obj)
        if not (found := [self.of(each) for each in self.sources(obj)]):
            return own
        ids, whole = own.ids.union(*(e.ids for e in found)), any(e.needs_scene for e in found)
        return Dependencies(ids, own.varies or self.deforms(obj), own.needs_scene or whole)

    def deforms(self, obj: Any) -> bool:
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
        others = (getattr(m, name) for each in obj.modifiers for m, name in links_of(each))
        reads_place = any(isinstance(other, Object) for other in (*others, *sources)) or any(
            modifiers.has_node(each, "SelfObject") for each in obj.modifiers
        )
        return reads_place and self.of(obj).varies


def _sources(obj: Object) -> list[ID]:
    """Those of `modifiers.sources`, at any remove."""
    found: list[ID] = [obj]
    seen = set(found)
    for each in found:
        inner = modifiers.sources(each) if isinstance(each, Object) else ()
        inner = dict.fromkeys(each.all_objects if isinstance(each, Collection) else inner)
        found += [other for other in inner if other not in seen]
        seen.update(inner)
    return found[1:]


def _has_timed_modifier(owner: Any) -> bool:
    return any(map(modifiers.is_timed, getattr(owner, "modifiers", ())))


def _direct(owner: Any) -> tuple[frozenset[ID], bool]:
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
