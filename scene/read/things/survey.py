"""One instancer, read over the whole take.

Blender lists each instanced object as a piece. Pieces that belong together, such as a trunk and its
leaves, are gathered into one thing to look at.
"""

import zlib
from collections.abc import Container, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from bpy.types import Collection, DepsgraphObjectInstance, Object
from mathutils import Vector

from ....engine.arrays import Bools, Floats, Ints, length
from ....engine.geometry import determinant, matrix_inverse, transform
from ...rig.model import Triple
from ..materials import color
from ..materials.textures import ImageCache
from ..sampling import pieces
from ..sampling.pieces import Pieces
from ..sampling.probes import TransformProbe
from ..sampling.temp_scene import SamplingSetup, TempScene, temp_scene
from ..sight import surfaces
from .instance_keys import Lineup

MOST_READ = 2_000_000  # Pieces times frames. Past it, frames are skipped and filled in.
MOST_COMPARED = 2000  # Up to this many pieces, those that touch are joined.
MOST_IN_A_PROP = 64  # With more, an instance of up to this many pieces is one thing.
TOUCHING = 1.05  # Bounds are grown by this factor, to tell whether they touch.
ALL_PIECES = range(-(2**63), 2**63)
_SOLID = {"MESH", "POINTCLOUD", "CURVES", "VOLUME", "GPENCIL", "GREASEPENCIL"}


@dataclass(frozen=True)
class Source:
    """An object that is instanced, and what its instances take from it."""

    obj: Object | None = field(default=None, compare=False)
    tag: Object | Collection | None = field(default=None, compare=False)
    tag_uid: int = 0
    family: int = 0  # Within one instance, the pieces of a family are one thing.
    look_at: tuple[str, Triple] | None = None  # A bone or "", and a point in its space.
    data_name: str = ""
    name: str = ""


@dataclass(frozen=True)
class Track:
    """Where one thing is, and how it looks, on each frame."""

    place: TransformProbe  # The instancer's.
    key: str  # An InstanceKey, as kept looks store it.
    digest: int  # A checksum of the arrays, by which tracks are compared.
    is_local: bool  # It keeps still on its instancer: the arrays have one frame, in that space.
    sources: tuple[Source, ...] = field(compare=False)
    pieces: Container[int] = field(compare=False)  # The IDs of the pieces that cannot hide it.
    boxes: Floats = field(compare=False)
    points: Floats = field(compare=False)
    colors: Floats = field(compare=False)
    scales: Floats = field(compare=False)  # 0 while it is not seen.


@dataclass(frozen=True)
class _Kind:
    """What all pieces with the same object and data share."""

    source: int  # Its session_uid, or 0 for plain geometry.
    bounds: Floats
    point: Vector  # Where to look, or NaN for the middle.
    colors: tuple[float, ...]
    is_solid: bool
    is_seen: bool


class Changes(NamedTuple):
    """What may change from frame to frame."""

    pieces: bool
    colors: bool
    needs_scene: bool  # As in Dependencies.


class Survey:
    def __init__(
        self,
        setup: SamplingSetup,
        place: TransformProbe,
        sources: Mapping[int, Source],
        frames: range,
        changes: Changes,
        images: ImageCache,
    ) -> None:
        """`sources` goes by session_uid, with 0 for plain geometry."""
        self.place, self.sources, self.frames, self._images = place, sources, frames, images
        self._colors: dict[Hashable, tuple[float, ...]] = {}
        self._tracks: dict[int, Track] = {}
        self._lineups: dict[int, Lineup] = {}
        self.has_own = False  # Whether there is more to the instancer than its instances.
        self.tables: dict[int, Pieces] = {}  # The pieces on each frame that has any.
        self._matrices: dict[int, Floats] = {}  # The instancer's, on each frame that was read.
        with temp_scene(setup, len(frames), changes.needs_scene) as temp:
            sampled, measure = temp.request_shape(place.obj), partial(self._measure, temp)
            due = frames.start
            for frame in frames:
                if frame < min(due, frames[-1]):
                    if changes.needs_scene:  # Rigid bodies must be played through every frame.
                        temp.go_to(frame)
                    continue
                temp.go_to(frame)
                evaluated = temp.evaluated(sampled)
                if found := temp.pieces(evaluated, measure):
                    self.tables[frame] = found
                self.has_own |= surfaces.face_count(evaluated) > 0 and surfaces.is_seen(evaluated)
                matrix = self._matrices[frame] = np.array(evaluated.matrix_world)
                # Pieces that keep still in the instancer's space are read once. An instancer that
                # starts at no size has no such space.
                has_space = bool(abs(determinant(matrix)) >= 1e-20)
                self.is_local = frame == frames.start and has_space and not changes.pieces
                if self.is_local:
                    break
                due = frame + 1 + (len(found.ids) if found else 0) * len(frames) // MOST_READ
                if changes.colors:
                    self._colors.clear()
        self.has_own &= surfaces.shows_itself(place.obj)
        self._gather()

    def _measure(self, temp: TempScene, instance: DepsgraphObjectInstance) -> _Kind | None:
        if pieces.is_own(instance):
            self.has_own = True
            return None
        obj, instanced = cast(Object, instance.object), cast(Object, instance.instance_object)
        uid = temp.original(instanced).session_uid
        if uid not in self.sources:
            # Object Info gives an object's geometry, which keeps only the name of its data.
            named = (e for e in self.sources.items() if e[1].data_name == obj.data.name)
            uid = max(named, key=lambda each: each[1].tag == each[1].obj, default=(0,))[0]
        source, is_solid = self.sources[uid], obj.type in _SOLID
        obj = obj if is_solid else instanced
        point = Vector((np.nan,) * 3)
        if source.look_at:
            bone, point = source.look_at[0], Vector(source.look_at[1])
            point = obj.pose.bones[bone].matrix @ point if bone else point
        slots = (slot.material and slot.material.name_full for slot in obj.material_slots)
        if (paint := (uid, obj.data and obj.data.name, *slots)) not in self._colors:
            terms = (color.color_term(obj, self._images, each)[0] for each in (False, True))
            self._colors[paint] = tuple(terms)
        # An empty or a rig is a part of a prop, and a thing in itself only if it is tagged.
        is_marker = obj.type == "LIGHT" or (obj.type == "EMPTY" and source.tag == source.obj)
        is_seen = not pieces.is_left_out(instance) and surfaces.is_seen(obj)
        return _Kind(
            uid, surfaces.bounds(obj), point, self._colors[paint], is_solid or is_marker, is_seen
        )

    def _gather(self) -> None:
        """Join pieces into things, by where each is on the frame when it first appears."""
        ids, columns = np.zeros(0, np.int64), []
        for frame, table in self.tables.items():
            if (new := ~np.isin(table.ids, ids, assume_unique=True)).any():
                ids = np.append(ids, table.ids[new])
                boxes = table.boxes()
                values = (table.groups, table.of_each("source"), table.of_each("is_solid"), boxes)
                columns.append([*(each[new] for each in values), np.full(new.sum(), frame)])
        order = ids.argsort()
        self.ids = ids[order]
        # A thing is numbered by the index in `ids` of its first piece.
        self.thing_of = self.source_of = self.tagged = np.zeros(0, int)
        if not columns:
            return
        groups, self.source_of, solid, boxes, self._first_frames = (
            np.concatenate(each)[order] for each in zip(*columns, strict=True)
        )
        uids, which = np.unique(self.source_of, return_inverse=True)
        tags, families = np.array(
            [(each.tag_uid, each.family) for each in map(self.sources.__getitem__, uids.tolist())]
        )[which].T
        self.thing_of = _things(groups * 1_000_003 + tags, self.source_of, families, solid, boxes)
        self.tagged = np.unique(self.thing_of[solid & (tags != 0)])

    def thing_with(self, piece: int) -> int | None:
        found = self.thing_of[self.ids == piece]
        return int(found[0]) if len(found) else None

    def has_read(self, frame: int) -> bool:
        return self.is_local or frame in self._matrices

    def lineup(self, frame: int) -> Lineup | None:
        """The pieces on a frame that has been read, or None if there are none then."""
        frame = self.frames.start if self.is_local else frame
        if frame not in self._lineups and (table := self.tables.get(frame)):
            names = [self.sources[kind.source].name for kind in table.measures]
            self._lineups[frame] = Lineup.of(frame, table, names, self._matrices[frame])
        return self._lineups.get(frame)

    def tracks(self, things: list[int]) -> list[Track]:
        if unread := [thing for thing in things if thing not in self._tracks]:
            rows = np.flatnonzero(np.isin(self.thing_of, unread))
            columns = self._columns(self.ids[rows])
            for thing in unread:
                own = self.thing_of[rows] == thing
                values = (each[:, own] for each in columns)
                self._tracks[thing] = self._track(rows[own], *values)
        return [self._tracks[thing] for thing in things]

    def _columns(self, ids: Ints) -> tuple[Floats, Floats, Floats, Floats, Bools]:
        """Boxes, points, colors, scales and solidity, by frame that was read and by piece."""
        shape = len(self._matrices), len(ids)
        boxes, points = np.zeros((*shape, 3, 4)), np.full((*shape, 3), np.nan)
        colors, scales, solid = np.zeros((*shape, 2)), np.zeros(shape), np.zeros(shape, bool)
        for at, frame in enumerate(self._matrices):
            if table := self.tables.get(frame):
                rows = np.searchsorted(table.ids, ids).clip(max=len(table.ids) - 1)
                there = table.ids[rows] == ids
                if there.any():
                    some = table.some(rows[there])
                    boxes[at, there] = some.boxes()
                    points[at, there] = transform(some.matrices, some.of_each("point"))
                    colors[at, there], solid[at, there] = map(some.of_each, ("colors", "is_solid"))
                    scales[at, there] = largest_scale(some.matrices) * some.of_each("is_seen")
        return boxes, points, colors, scales, solid

    def _track(
        self, own: Ints, boxes: Floats, points: Floats, colors: Floats, scales: Floats, solid: Bools
    ) -> Track:
        seen = solid & (scales > 0)
        counts = np.where(seen.any(axis=1, keepdims=True), seen, solid)
        box = boxes[:, solid.any(axis=0).argmax()]
        if solid.any(axis=0).sum() > 1:
            low, high = pieces.corners(boxes)
            low = low.min(axis=1, where=counts[..., None], initial=1e30)
            high = high.max(axis=1, where=counts[..., None], initial=-1e30)
            box = pieces.box_matrices(np.stack([low, high], axis=1))[:, :3]
        point = points[np.arange(len(points)), (~np.isnan(points[..., 0])).argmax(axis=1)]
        point = np.where(np.isnan(point), box[..., 3], point)
        colors = (colors * counts[..., None]).sum(axis=1) / counts.sum(axis=1).clip(1)[:, None]
        scale = (scales * seen).max(axis=1)
        if self.is_local:
            matrix = self._matrices[self.frames.start]
            inverse, origin = matrix_inverse(matrix), matrix[:3, 3]
            box = inverse @ (box - np.outer(origin, (0, 0, 0, 1)))
            point, scale = (point - origin) @ inverse.T, scale / largest_scale(matrix)
        else:
            at = np.interp(self.frames, list(self._matrices), range(len(self._matrices)))
            before, last = at.astype(int), held(counts.any(axis=1))
            a, b, share = last[before], last[np.ceil(at).astype(int)], (at - before)[:, None]
            box = box[a] + share[..., None] * (box[b] - box[a])
            point, colors = point[a] + share * (point[b] - point[a]), colors[a]
            scale = scale[before]
        arrays = (box, point, colors, scale)
        digest = zlib.crc32(b"".join(each.tobytes() for each in arrays))
        # Moving pieces may block where they stood on the first frame, so they all are spared.
        spared = frozenset(self.ids[own].tolist()) if self.is_local else ALL_PIECES
        sources = tuple(self.sources[uid] for uid in dict.fromkeys(self.source_of[own].tolist()))
        lineup = self.lineup(int(self._first_frames[own[0]]))
        key = str(lineup.key(int(self.ids[own[0]])))
        return Track(self.place, key, digest, self.is_local, sources, spared, *arrays)


def largest_scale(matrices: Floats) -> Floats:
    return length(matrices[..., :3, :3].swapaxes(-1, -2)).max(axis=-1)


def held(is_there: Bools) -> Ints:
    """For each frame, the last on which a thing was there, or else the first."""
    return np.maximum.accumulate(np.where(is_there, np.arange(len(is_there)), is_there.argmax()))


def _things(groups: Ints, sources: Ints, families: Ints, solid: Bools, boxes: Floats) -> Ints:
    """For each piece, the first piece of its thing. Only those of one group can be joined."""
    _, first, which, sizes = np.unique(groups, True, True, True)
    rows = np.arange(len(groups))
    if len(rows) > MOST_COMPARED:
        return np.where(sizes[which] <= MOST_IN_A_PROP, first[which], rows)
    things = rows.copy()
    low, high = pieces.corners(boxes * np.array([TOUCHING] * 3 + [1]))
    for group in np.flatnonzero(sizes > 1):
        own = np.flatnonzero(which == group)
        joined = (low[own, None] <= high[own]).all(axis=-1) & solid[own]
        joined &= joined.T
        # If a source is there twice, it is unclear which of the two its family belongs to.
        _, source, repeats = np.unique(sources[own], return_inverse=True, return_counts=True)
        family = families[own] * (repeats[source] == 1)
        joined |= ((family[:, None] == family) & (family != 0)) | np.eye(len(own), dtype=bool)
        while any(things[own] != (least := np.where(joined, things[own], len(rows)).min(axis=1))):
            things[own] = things[least]
    return things
