"""Probes of whether an object can be seen, and of what of it blocks sight, frame by frame."""

import zlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from bpy.types import DepsgraphObjectInstance, Object

from ....engine.arrays import Floats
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
VERTICES_A_PIECE = 50  # Reading one instance takes about as long as reading this many vertices.


def has_no_surface(obj: Object) -> bool:
    """A light shines, and an empty marks a place, whatever rays they are visible to."""
    return obj.type in {"LIGHT", "EMPTY", "ARMATURE"} and obj.instance_type == "NONE"


@dataclass(frozen=True)
class SwitchesProbe(PropertyProbe):
    """It reads 1 where a keyed switch hides the object."""

    keyed: tuple[str, ...]

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        sampled = [temp.request_value(self.obj, path) for path in self.keyed]
        return sampled[0], lambda obj: [self._is_off(obj)]

    def _is_off(self, obj: Object) -> bool:
        return any(getattr(obj, path) == SWITCHES[path] for path in self.keyed)


@dataclass(frozen=True)
class SeenProbe(SwitchesProbe):
    """It reads 1 where a switch, the materials or the modifiers leave nothing to see."""

    paint: Hashable  # Blender does not report every edit to materials, so they are compared.
    with_instances: bool

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        def is_seen(obj: Object) -> bool:
            if self.with_instances and temp.pieces(obj, _if_seen):
                return True
            shows = obj.instance_type != "COLLECTION" and surfaces.shows_itself(obj)
            return shows and surfaces.is_seen(obj)

        return temp.request_shape(self.obj), lambda obj: [self._is_off(obj) or not is_seen(obj)]


def _if_seen(instance: DepsgraphObjectInstance) -> bool | None:
    obj = instance.object
    return (obj and not pieces.is_left_out(instance) and surfaces.is_seen(obj)) or None


@dataclass(frozen=True)
class BlockingProbe(SwitchesProbe):
    """It reads 1 where a switch hides the object, and then a checksum of what of it blocks."""

    paint: Hashable
    counts_faces: bool
    follows_shape: bool
    with_instances: bool
    sources: tuple[Object, ...] = field(compare=False)  # The objects that it instances.

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        def read(obj: Object) -> tuple[float, ...]:
            every = (obj, *map(temp.evaluated, self.sources))
            cutouts = [cutout for each in every for cutout in surfaces.cutouts(each).values()]
            state = (
                [surfaces.blocking_slots(each, obj).tolist() for each in every],
                [each.hide_render for each in every[1:]],
                [(each, images.edits[each.image.session_uid]) for each in cutouts],
                self.counts_faces and surfaces.face_count(obj),
                self.follows_shape and geometry(temp, obj, self.with_instances).checksum,
            )
            # Samples have single precision, which holds only 24 bits in one number.
            return self._is_off(obj), *divmod(zlib.crc32(repr(state).encode()), 2**16)

        return temp.request_shape(self.obj), read


class Geometry(NamedTuple):
    size: int  # In vertices.
    checksum: int


def geometry(temp: TempScene, obj: Object, with_instances: bool) -> Geometry:
    """How large an evaluated object is on this frame, and a number that changes with its shape."""
    arrays, placed = [surfaces.vertices(obj)], []
    if with_instances and (found := temp.pieces(obj, _vertices)):
        arrays, placed = arrays + found.measures, [found.matrices]
    size = sum(map(len, arrays)) + VERTICES_A_PIECE * sum(map(len, placed))
    return Geometry(size, zlib.crc32(b"".join(each.tobytes() for each in arrays + placed)))


def _vertices(instance: DepsgraphObjectInstance) -> Floats | None:
    return surfaces.vertices(obj) if (obj := pieces.mesh_object(instance)) else None
