"""The inputs of a take in a few numbers, to tell whether they changed while the file was closed.

A linked file may have been edited, or this one without the add-on. The numbers are compared with a
tolerance and not hashed, because another Blender rounds differently.
"""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from ...engine import geometry as geo
from ...engine.arrays import Floats
from ..read.sampling.probes import Probe
from .cache import GazeCache

TOLERANCE = 1e-4  # For places it is in metres, on the scale of the scene's largest character.

Digest = dict[str, list[float]]


def of_scene(cache: GazeCache) -> Digest:
    description, scene, frames = cache.description, cache.arrays.all_frames, cache.all_frames.stop
    metre, at = scene.units_per_metre[:frames].max(), slice(frames)
    characters = [each.obj.name for each in description.characters]
    targets = [f"{e.owner and e.owner.name} {e.bone} {e.instance}" for e in description.targets]
    blockers = [each.place.obj.name for each in description.blockers]
    places = np.zeros((frames, len(blockers), 16))
    for column, each in enumerate(description.blockers):
        places[:, column] = cache.samples.rows(each.place, at)
    signals = {
        "eyes": (characters, scene.eyes[at] / metre),
        "faces": (characters, geo.apply_matrix(scene.trunk[at], scene.face[at, ..., 0]) / metre),
        "points": (targets, scene.points[at] / metre),
        "weights": (targets, (scene.importance * scene.present + scene.voices)[at, :, None]),
        "sizes": (targets, np.abs(scene.boxes[at, ..., :3]).sum(axis=-1) / metre),
        "colors": (targets, scene.colors[at, :, :1]),
        "blockers": (blockers, places[..., 3:12:4] / metre),
        "blockers' axes": (blockers, places[..., :2] + places[..., 5:7]),
    }
    found = {}
    for name, (owners, values) in signals.items():
        # Format 2 has the plain sums alone, which stay the same when two things change places.
        found[name] = _over_time(values.sum(axis=1))
        found[f"{name} by name"] = _over_time(np.einsum("fnv,n->fv", values, _weights(owners)))
    return found


def of_character(cache: GazeCache, row: int) -> Digest:
    """Its settings and its notes, which a library override may take from the linked file."""
    description = cache.description
    parameters, direction = description.characters[row].parameters, description.notes[row].direction
    found = {
        f"setting {name}": [float(value)]
        for name, value in parameters.items()
        if not isinstance(value, Probe)
    }
    looks = (*direction.kept, *(cue.look for cue in direction.cues))
    numbers = [each for look in looks for each in (look.start, look.stop, *(look.point or ()))]
    numbers += [each.frame for each in (*direction.blinks, *direction.placed)]
    return found | {"notes": [float(np.cos(np.arange(len(numbers))) @ numbers)]}


def agree(saved: Mapping[str, list[float]], now: Digest) -> bool:
    """A number that only one of the two has is of an input that another version added."""
    names = saved.keys() & now.keys()
    return all(np.allclose(saved[name], now[name], rtol=1e-6, atol=TOLERANCE) for name in names)


def _weights(names: Sequence[str]) -> Floats:
    return np.cos([zlib.crc32(name.encode()) for name in names])


def _over_time(values: Floats) -> list[float]:
    frames = np.arange(len(values))
    waves = np.cos(np.outer(np.arange(4), frames**0.5)) / len(frames)
    return (waves @ values).ravel().tolist()
