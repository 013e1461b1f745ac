"""What a bake wrote on an armature, on shape keys or on its Target Empty.

Whatever differs from it in the baked action is an edit of the user's.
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
from bpy.types import ID, Key

from ... import compat
from ...engine.arrays import Bools, Floats
from ..keys import curves
from ..keys.actions import Played, Player
from ..keys.keyed_properties import Curves, KeyedProperty
from ..properties.bake import MARK, Digests, Owner, Record, latest, records
from . import retiming
from .nla_strips import Signature
from .retiming import Retiming

VERSION = 3  # Of the stored state. That of a format 2 file has no version.
NOT_BAKED = -1.0
_HOLDER = re.compile(r'(pose\.bones|key_blocks)\["(\\.|[^"\\])*"\]')
_NOT_STORED = {"record", "retiming", "unmoved", "renamed", "strip", "moves", "stamps"}

Polish = tuple[Floats, Floats]  # Frames, and the difference that the user has made on each.


@dataclass(frozen=True)
class Baked:
    """One property of a bake."""

    keyed: KeyedProperty
    gaze: Floats  # On each of the bake's frames.
    written: list[curves.Keys]  # The keys of each curve, as the bake left them.
    polish: Polish | None = None  # From an earlier bake. The written keys include it.
    # For each curve that has been retimed since, by index: how, and the stamps of `written`.
    moves: dict[int, Retiming] = field(default_factory=dict)
    stamps: dict[int, Floats] = field(default_factory=dict)


@dataclass(frozen=True)
class Bake:
    mark: str
    frames: Floats  # In the action's time.
    tolerances: Floats  # For each frame: radians, or NOT_BAKED.
    properties: list[Baked]
    digests: Digests  # Of all the action's curves.
    slot: str | None = None
    fills_scene: bool = True  # No range was asked for, so a longer scene puts it out of date.
    is_copy: bool = False  # The action began as a copy of the source.
    source_digests: list[int] | None = None  # Of the source's curves, when it was baked.
    gaze_strip: Signature | None = None
    body_strip: Signature | None = None
    has_old_edits: bool = False  # Edits made in format 1, which cannot be told from the gaze.
    # `load` sets the rest, and brings the fields above up to date with renames and retimings.
    record: Record = Record()  # noqa: RUF009
    retiming: Retiming | None = None  # Of the whole action.
    unmoved: "Bake | None" = None  # This bake before any of its keys were moved.
    strip: "Bake | None" = None  # If this describes a top action, the strip bake below it.
    renamed: dict[str, str] = field(default_factory=dict)  # The starts of data paths.

    def covers(self, frames: Floats) -> Bools:
        """Whether there is gaze on each: on a baked frame, or on the way to or from one."""
        return np.interp(frames, self.frames, self.tolerances != NOT_BAKED, 0, 0) > 1e-3

    def path_now(self, path: str) -> str:
        return _HOLDER.sub(lambda match: self.renamed.get(match[0], match[0]), path, count=1)

    def digest_of(self, path: str, index: int) -> int | None:
        digests = self.digests.get(path, ())
        return digests[index] if index < len(digests) else None

    @property
    def resting(self) -> dict[str, float | list[float]]:
        return {self.path_now(p): value for p, value in self.record.before["resting"].items()}


def digests_of(found: Curves, known: Iterable[Baked] = ()) -> Digests:
    """The curves of the `known` properties are as written, and need not be read."""
    shapes = {c: keys for b in known for c, keys in zip(b.keyed.channels, b.written, strict=True)}
    digests: Digests = {}
    for (path, index), curve in found.items():
        listed = digests.setdefault(path, [])
        listed += [None] * (index + 1 - len(listed))
        listed[index] = curves.digest(curve, shapes.get((path, index)))
    return digests


def record_of(owner: Owner) -> Record:
    return next(iter(records(owner)), None) or latest(owner)


def has_state(owner: Owner) -> bool:
    return bool(record_of(owner).state)


def players(owner: Owner, bake: Bake) -> list[Player]:
    """Those that have the baked action or a copy of it. A bake that is only stashed has none."""
    found = [
        each
        for each in compat.players(owner)
        if each.action and (each.action == bake.record.action or each.action.get(MARK) == bake.mark)
    ]
    playing = (owner.animation_data, *compat.strips(owner))
    return found if bake.gaze_strip or any(each in playing for each in found) else []


def actions(owner: Owner, bake: Bake) -> list[Played]:
    """The baked actions that the owner plays, or else the one that has been put aside."""
    if played := [Played.by(each) for each in players(owner, bake)]:
        return list(dict.fromkeys(played))
    action = bake.record.action
    return [Played(action, compat.find_slot(action, bake.slot))] if action else []


def curves_of(owner: Owner, bake: Bake) -> Curves:
    return next((each.curves for each in actions(owner, bake)), {})


def stored(record: Record) -> Bake:
    return replace(_parsed(record.state), record=record)


def load(owner: Owner, record: Record | None = None) -> Bake:
    """The bake as it is now, after any renaming of bones and retiming of keys."""
    bake = following_renames(owner, stored(record or record_of(owner)))
    found = curves_of(owner, bake)
    every = [[curve for _, curve in each.keyed.curves_in(found)] for each in bake.properties]
    if bake.gaze_strip or not any(retiming.has_moved(curve) for each in every for curve in each):
        return bake
    # Blinks or eyes that were moved while the body stayed are polish.
    rigs = (each for each in bpy.data.objects if each.type == "ARMATURE")
    if (isinstance(owner, Key) or owner.type != "ARMATURE") and not any(
        bake.mark == player.action.get(MARK) and has_state(rig) and load(rig).retiming
        for rig in rigs
        for player in compat.players(rig)
        if player.action
    ):
        return bake
    frames = np.concatenate([keys["co"][:, 0] for each in bake.properties for keys in each.written])
    return following_moves(bake, found, retiming.of_all(frames, every))


def following_moves(bake: Bake, found: Curves, whole: Retiming | None) -> Bake:
    """A curve of the body follows its own keys. The others follow only the `whole` action."""

    def moved(each: Baked) -> Baked:
        written, moves, stamps = list(each.written), {}, {}
        for index, curve in each.keyed.curves_in(found):
            move = whole
            if each.keyed.is_body:
                move = retiming.between(written[index]["co"][:, 0], retiming.pairs(curve))
            if move:
                moves[index] = move
                written[index], stamps[index] = move.written(written[index], curve)
        return replace(each, written=written, moves=moves, stamps=stamps)

    bake = replace(bake, properties=list(map(moved, bake.properties)), unmoved=bake)
    if not whole or len(bake.frames) < 2:
        return bake
    step, now = np.diff(bake.frames).min(), whole.of(bake.frames)
    frames = np.arange(np.floor(now.min() / step + 1e-3), np.ceil(now.max() / step - 1e-3) + 1)
    were = whole.back(frames * step)

    def with_gaze_moved(each: Baked) -> Baked:
        if polish := each.polish:
            at, order = np.unique(whole.of(polish[0]), return_index=True)
            polish = at, polish[1][order]
        return replace(each, gaze=each.keyed.gaze_at(were, bake.frames, each.gaze), polish=polish)

    return replace(
        bake,
        frames=frames * step,
        tolerances=bake.tolerances[bake.frames.searchsorted(were - 1e-3).clip(max=len(now) - 1)],
        properties=list(map(with_gaze_moved, bake.properties)),
        retiming=whole,
    )


def following_renames(owner: Owner, bake: Bake) -> Bake:
    renamed = renames(owner, bake.digests, (path for path, _ in curves_of(owner, bake)))
    return with_renames(bake, renamed) if renamed else bake


def with_renames(bake: Bake, renamed: dict[str, str]) -> Bake:
    path_now = replace(bake, renamed=renamed).path_now
    return replace(
        bake,
        renamed=renamed,
        digests={path_now(path): listed for path, listed in bake.digests.items()},
        properties=[
            replace(each, keyed=replace(each.keyed, path=path_now(each.keyed.path)))
            for each in bake.properties
        ],
    )


def renames(owner: Owner, old_paths: Iterable[str], paths: Iterable[str]) -> dict[str, str]:
    """Blender renames the curves that are played, in place. Their order tells which is which."""
    before, now = _holders(old_paths), _holders(paths)
    gone = [each for each in before if each not in now and not exists(owner, each)]
    return dict(zip(gone, (each for each in now if each not in before), strict=False))


def _holders(paths: Iterable[str]) -> dict[str, None]:
    return dict.fromkeys(match[0] for match in map(_HOLDER.match, paths) if match)


def exists(owner: ID, path: str) -> bool:
    """The empty path is that of the owner itself."""
    try:
        return not path or owner.path_resolve(path) is not None
    except ValueError:
        return False


def is_old(record: Record) -> bool:
    """Whether it is of a bake that was saved in format 1 or 2."""
    return bool(record.before_json) and not record.state.startswith(f'{{"version":{VERSION},')


def dumps(thing: Any) -> str:
    """JSON, which may also hold dataclasses and NumPy arrays."""
    return json.dumps(thing, default=_packed, separators=(",", ":"))


def packed(bake: Bake) -> dict[str, Any]:
    """As plain values, which `dumps` then makes short work of."""
    return json.loads(dumps(bake))


def loads(text: str) -> Any:
    return json.loads(text, object_hook=_unpacked)


def _packed(thing: Bake | Baked | KeyedProperty | Floats) -> dict[str, Any]:
    if isinstance(thing, np.ndarray):
        data = base64.b64encode(zlib.compress(thing.tobytes(), 1)).decode()
        return {"array": data, "type": thing.dtype.str, "shape": thing.shape}
    fields = {name: value for name, value in vars(thing).items() if name not in _NOT_STORED}
    return {"version": VERSION} | fields if isinstance(thing, Bake) else fields


def _unpacked(fields: dict[str, Any]) -> Any:
    """JSON does not store classes, so each is known by a field that only it has."""
    if "array" in fields:
        data = zlib.decompress(base64.b64decode(fields["array"]))
        return np.frombuffer(data, fields["type"]).reshape(fields["shape"])
    if "written" in fields:
        return Baked(KeyedProperty(**fields.pop("keyed")), **fields)
    return fields


@lru_cache(maxsize=8)
def _parsed(text: str) -> Bake:
    return Bake(**{n: v for n, v in loads(text).items() if n in Bake.__dataclass_fields__})
