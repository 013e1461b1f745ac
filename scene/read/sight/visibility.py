"""Whether an object can be seen, and what of it blocks sight, frame by frame."""

import zlib
from dataclasses import dataclass, field
from typing import Any

from bpy.types import Object

from ..materials.textures import ImageCache
from ..sampling import pieces
from ..sampling.probes import PropertyProbe, Reader
from ..sampling.temp_scene import TempScene
from . import surfaces

# Each of an object's switches, and the value at which it hides the object.
SWITCHES = {
    "hide_render": True,
    "visible_camera": False,
    "is_holdout": True,
    "is_shadow_catcher": True,
}


def is_bare(obj: Any) -> bool:
    """A light shines, and an empty marks a place, whatever rays they are visible to."""
    return obj.type in {"LIGHT", "EMPTY", "ARMATURE"} and obj.instance_type == "NONE"


@dataclass(frozen=True)
class SwitchesProbe(PropertyProbe):
    """1 where a keyed switch hides the object."""

    keyed: tuple[str, ...]

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        sampled = [temp.request_value(self.obj, path) for path in self.keyed]
        return sampled[0], lambda obj: [self._is_off(obj)]

    def _is_off(self, obj: Any) -> bool:
        return any(getattr(obj, path) == SWITCHES[path] for path in self.keyed)


@dataclass(frozen=True)
class SeenProbe(SwitchesProbe):
    """1 where a switch, its materials or its modifiers leave nothing to see."""

    paint: tuple[Any, ...]  # Blender does not flag every edit to it, so it is part of the key.
    with_instances: bool

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        def is_seen(obj: Any) -> bool:
            if self.with_instances and temp.pieces(obj, _if_seen):
                return True
            return (
                obj.instance_type != "COLLECTION"
                and surfaces.shows_itself(obj)
                and surfaces.is_seen(obj)
            )

        return temp.request_shape(self.obj), lambda obj: [self._is_off(obj) or not is_seen(obj)]


def _if_seen(instance: Any) -> bool | None:
    return (not pieces.is_left_out(instance) and surfaces.is_seen(instance.object)) or None


@dataclass(frozen=True)
class BlockingProbe(SwitchesProbe):
    """1 where a switch hides it, and then a number that changes with which of its faces block."""

    paint: tuple[Any, ...]
    counts_faces: bool
    sources: tuple[Object, ...] = field(compare=False)  # What it instances.

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        def read(obj: Any) -> tuple[float, float]:
            others = [temp.evaluated(each) for each in self.sources]
            state = (
                [surfaces.blocking_slots(each, obj).tolist() for each in (obj, *others)],
                [each.hide_render for each in others],
                self.counts_faces and surfaces.face_count(obj),
            )
            # Samples have single precision, which holds 24 bits.
            return self._is_off(obj), zlib.crc32(repr(state).encode()) >> 8

        return temp.request_shape(self.obj), read
