"""The parts of a face that the user has animated, and that Eyes Only must leave alone."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from bpy.types import FCurve, Key, Object

from .... import compat
from ....engine.arrays import Floats
from ...properties.bake import MARK, Owner, records
from ..index import SceneIndex
from ..materials.textures import ImageCache, read_all
from ..sampling.probes import Probe, Reader
from ..sampling.temp_scene import TempScene
from .shape_keys import ShapeKey, block_of, keys_of

STILL = 1e-4  # Importers key every bone, so a curve counts only if it changes by more than this.


@dataclass(frozen=True)
class OwnKeysProbe(Probe):
    """The values that shape keys which the gaze moves would have without it."""

    keys: tuple[ShapeKey, ...]
    checksum: int  # Of the user's curves for them.

    def prepare(self, temp: TempScene, images: ImageCache) -> tuple[Object, Reader]:
        paths = [f"data.shape_keys.{block_of(key).path_from_id('value')}" for key in self.keys]

        def read(obj: Object) -> list[float]:
            return [obj.path_resolve(path) for path in paths]

        return temp.request_value(temp.without_gaze_on_keys(self.obj), paths[0]), read


@dataclass(frozen=True)
class OwnFace:
    has_eyes: bool = False
    has_lids: bool = False
    keys: tuple[OwnKeysProbe, ...] = ()

    def __bool__(self) -> bool:
        return self.has_eyes or self.has_lids

    def values(self, rows: Sequence[Floats]) -> Iterator[tuple[ShapeKey, Floats]]:
        """Each shape key with its values, from the samples of `keys`."""
        for probe, table in zip(self.keys, rows, strict=True):
            yield from zip(probe.keys, table.T, strict=True)


def key_probes(keys: Sequence[ShapeKey], scene_index: SceneIndex) -> tuple[OwnKeysProbe, ...]:
    """One for each mesh on which the user has keyed any of those that blink or look."""
    found = []
    for mesh in dict.fromkeys(key.mesh for key in keys):
        own = {
            block_of(key).path_from_id("value"): key
            for key in keys
            if key.mesh == mesh and (key.is_look or key.motion == "BLINK")
        }
        owner = cast(Key, keys_of(mesh))
        if changing := list(changing_curves(owner, own)):
            keyed = tuple(dict.fromkeys(own[curve.data_path] for curve in changing))
            points = b"".join(read_all(e.keyframe_points, "co", 2).tobytes() for e in changing)
            dependencies, uid = scene_index.dependency_index.of(owner), mesh.session_uid
            found.append(OwnKeysProbe(mesh, dependencies, uid, True, keyed, zlib.crc32(points)))
    return tuple(found)


def changing_curves(owner: Owner, starts: Iterable[str]) -> Iterator[FCurve]:
    for curve in own_curves(owner, starts):
        if curve.modifiers or np.ptp(read_all(curve.keyframe_points, "co", 2)[:, 1]) > STILL:
            yield curve


def own_curves(owner: Owner, starts: Iterable[str]) -> Iterator[FCurve]:
    """The user's curves whose paths start with one of these."""
    played = [(each.action, compat.slot_of(each)) for each in compat.players(owner)]
    played = [(action, slot) for action, slot in played if action and MARK not in action]
    for record in records(owner)[:1]:
        source = record.source
        played.append((source, source and compat.find_slot(source, record.before["slot"])))
    starts = tuple(starts)
    for curve in (curve for each in played if starts for curve in compat.curves(*each)):
        if curve.data_path.startswith(starts) and curve.keyframe_points:
            yield curve
