"""What a bake added to an armature, to shape keys or to its Target Empty.

The record's `notes` are JSON about the animation before the bake:

    slot     the identifier of the source action's slot
    resting  by data path, what the keyed channels held, since nothing else may key them
    playback the source's blending, influence and extrapolation
    use_nla  whether the NLA was on
    others   for a strip: actions that were there, with names such as Blender gives a new one
    active   for a strip: the digests of the action that was left active over it
    gaze     from format 1 only: a fingerprint of the gaze
    keys     from format 1 only: a digest of the keys

Its `state` is a `Bake` as JSON. By that, the bake's keys are told from the user's at any time.
"""

import base64
import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Action

from ... import compat
from ...engine.arrays import Bools, Floats
from ..keys import curves
from ..keys.keyed_properties import Curves, KeyedProperty
from ..properties import settings
from .retiming import Retiming, between

# A custom property on a baked action. Blender's copies of the action have it too, which the
# record's pointer does not always follow.
MARK = "visual_attention_bake"
NOT_BAKED = -1.0
_HOLDER = re.compile(r'(pose\.bones|key_blocks)\["(\\.|[^"\\])*"\]')


@dataclass(frozen=True)
class Baked:
    """One property of a bake."""

    keyed: KeyedProperty
    gaze: Floats  # On each of the bake's frames.
    written: list[curves.Keys]  # The keys of each curve, as the bake left them.
    polish: tuple[Floats, Floats] | None = None  # Carried into those keys: frames, differences.


@dataclass(frozen=True)
class Bake:
    mark: str
    frames: Floats  # In the action's time.
    tolerances: Floats  # For each frame: radians, or NOT_BAKED.
    properties: list[Baked]
    digests: dict[str, list[int | None]]  # Of all the action's curves: by data path, then index.
    slot: str | None = None
    fills_scene: bool = True  # No range was asked for, so a longer scene puts it out of date.
    is_copy: bool = False  # The action began as a copy of the source.
    source_digests: list[int] | None = None  # Of the source's curves, when it was baked.
    gaze_strip: list[Any] | None = None  # These two are as `nla_strips.signature` gave them.
    body_strip: list[Any] | None = None
    has_old_edits: bool = False  # Made before there was a state, so they cannot be told apart.
    old_edits_in: str = ""  # The action in which those of an earlier bake were left.
    retiming: Retiming | None = None  # Since the bake. The frames and keys here are up to date.
    # Since the bake: bones and shape keys, as the start of a data path. The rest is up to date.
    renamed: dict[str, str] = field(default_factory=dict)

    def covers(self, frames: Floats) -> Bools:
        """Whether there is gaze on each: on a baked frame, or on the way to or from one."""
        return np.interp(frames, self.frames, self.tolerances != NOT_BAKED, 0, 0) > 1e-3

    def path_now(self, path: str) -> str:
        return _HOLDER.sub(lambda match: self.renamed.get(match[0], match[0]), path, count=1)

    def digest_of(self, path: str, index: int) -> int | None:
        digests = self.digests.get(path, ())
        return digests[index] if index < len(digests) else None


def digests_of(found: Curves, known: Iterable[Baked] = ()) -> dict[str, list[int | None]]:
    shapes = {c: keys for b in known for c, keys in zip(b.keyed.channels, b.written, strict=True)}
    digests: dict[str, list[int | None]] = {}
    for (path, index), curve in found.items():
        row = digests.setdefault(path, [])
        row += [None] * (index + 1 - len(row))
        row[index] = curves.digest(curve, shapes.get((path, index)))
    return digests


def notes_of(owner: Any) -> dict[str, Any]:
    return json.loads(settings.bake_record(owner).notes)


def has_state(owner: Any) -> bool:
    return owner.is_property_set("attention_bake") and bool(settings.bake_record(owner).state)


def players(owner: Any, bake: Bake) -> list[Any]:
    """The owner's animation data and strips that have the baked action, or a copy of it."""
    baked = settings.bake_record(owner).action
    return [
        each
        for each in compat.players(owner)
        if each.action and (each.action == baked or each.action.get(MARK) == bake.mark)
    ]


def actions(owner: Any, bake: Bake) -> list[tuple[Action, Any]]:
    """Those that they play, with their slots; or else the baked action that was put aside."""
    if played := [(each.action, compat.slot_of(each)) for each in players(owner, bake)]:
        return list(dict.fromkeys(played))
    action = settings.bake_record(owner).action
    return [(action, compat.find_slot(action, bake.slot))] if action else []


def curves_of(owner: Any, bake: Bake) -> Curves:
    return next((compat.curves_by_channel(*each) for each in actions(owner, bake)), {})


def stored(owner: Any) -> Bake:
    return _loads(settings.bake_record(owner).state)


def load(owner: Any) -> Bake:
    return _following_retiming(owner, following_renames(owner, stored(owner)))


def _following_retiming(owner: Any, bake: Bake) -> Bake:
    if bake.gaze_strip or len(bake.frames) < 2 or not (retiming := _retiming(owner, bake)):
        return bake
    found, step = curves_of(owner, bake), np.diff(bake.frames).min()
    first, last = retiming.of(bake.frames[[0, -1]]) / step
    frames = np.arange(np.floor(first + 1e-3), np.ceil(last - 1e-3) + 1) * step
    were = retiming.back(frames)

    def moved(each: Baked) -> Baked:
        written = [
            retiming.written(old, curves.shape(found[channel]) if channel in found else old)
            for channel, old in zip(each.keyed.channels, each.written, strict=True)
        ]
        gaze = each.keyed.gaze_at(were, bake.frames, each.gaze)
        polish = each.polish and (retiming.of(each.polish[0]), each.polish[1])
        return Baked(each.keyed, gaze, written, polish)

    return replace(
        bake,
        frames=frames,
        tolerances=bake.tolerances[
            bake.frames.searchsorted(were - 1e-3).clip(max=len(bake.frames) - 1)
        ],
        properties=list(map(moved, bake.properties)),
        retiming=retiming,
    )


def _retiming(owner: Any, bake: Bake) -> Retiming | None:
    found, keys = curves_of(owner, bake), []
    for each in bake.properties:
        pairs = [(each.written[i]["co"], curve) for i, curve in each.keyed.curves_in(found)]
        pairs = [(old, curve) for old, curve in pairs if len(old) and curve.keyframe_points]
        # This is asked at each redraw, and the ends are quick to compare.
        if pairs and all(np.allclose(old[[0, -1], 0], curve.range()) for old, curve in pairs):
            return None
        keys.append([(old, curves.get(curve)) for old, curve in pairs])
    # Blinks or eyes that were moved while the body stayed are polish.
    rigs = (each for each in bpy.data.objects if each.type == "ARMATURE" and has_state(each))
    if getattr(owner, "type", "") == "ARMATURE" or any(
        stored(rig).mark == bake.mark and load(rig).retiming for rig in rigs
    ):
        return between(keys)
    return None


def following_renames(owner: Any, bake: Bake) -> Bake:
    if not (renamed := renames(owner, bake.digests, (path for path, _ in curves_of(owner, bake)))):
        return bake
    path_now = replace(bake, renamed=renamed).path_now
    return replace(
        bake,
        renamed=renamed,
        digests={path_now(path): row for path, row in bake.digests.items()},
        properties=[
            replace(each, keyed=replace(each.keyed, path=path_now(each.keyed.path)))
            for each in bake.properties
        ],
    )


def renames(owner: Any, old_paths: Iterable[str], paths: Iterable[str]) -> dict[str, str]:
    """Blender renames the curves that are played, in place. Their order tells which is which."""
    before, now = _holders(old_paths), _holders(paths)
    gone = [each for each in before if each not in now and not exists(owner, each)]
    return dict(zip(gone, (each for each in now if each not in before), strict=False))


def _holders(paths: Iterable[str]) -> dict[str, None]:
    return dict.fromkeys(match[0] for match in map(_HOLDER.match, paths) if match)


def exists(owner: Any, path: str) -> bool:
    try:
        owner.path_resolve(path)
    except ValueError:
        return False
    return True


def dumps(thing: Any) -> str:
    return json.dumps(thing, default=_packed, separators=(",", ":"))


def loads(text: str) -> Any:
    return json.loads(text, object_hook=_unpacked)


def _packed(thing: Any) -> dict[str, Any]:
    if not isinstance(thing, np.ndarray):
        return vars(thing)
    data = base64.b64encode(zlib.compress(thing.tobytes(), 1)).decode()
    return {"array": data, "type": thing.dtype.str, "shape": thing.shape}


def _unpacked(fields: dict[str, Any]) -> Any:
    if "array" not in fields:
        return fields
    data = zlib.decompress(base64.b64decode(fields["array"]))
    return np.frombuffer(data, fields["type"]).reshape(fields["shape"])


@lru_cache(maxsize=8)
def _loads(text: str) -> Bake:
    fields = loads(text)
    return Bake(properties=list(map(baked_from, fields.pop("properties"))), **fields)


def baked_from(fields: dict[str, Any]) -> Baked:
    keyed = KeyedProperty(**fields["keyed"])
    return Baked(keyed, fields["gaze"], fields["written"], fields["polish"])
