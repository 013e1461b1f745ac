"""What blocks sight. Bounds are tried first; a mesh is only read once a sight line meets them."""

from collections.abc import Callable, Sequence

import numpy as np

from ....engine.arrays import Bools, Floats, Ints, clamp, length
from ....engine.geometry import apply_matrix, matrix_inverse, transform
from ..sampling.probes import PropertyProbe
from ..sampling.samples import SampleCache
from ..sampling.temp_scene import SamplingSetup
from ..things.targets import Target
from . import blocking_shapes
from .blockers import Blocker
from .blocking_shapes import Shape
from .visibility import BlockingProbe

# More points in a thing's box to try, so that a thing half behind a post is still seen.
EXTRA_RAY_POINTS = 0.7 * np.concatenate([np.eye(3), -np.eye(3)])
RAY_LENGTH_FACTOR = 0.998  # A ray stops short, so that the wall does not hide the poster on it.
# Metres. Anything smaller with the eyes inside it is a head or a helmet.
MAX_HEADGEAR_RADIUS = 1.8
SAME_PLACE = 0.15  # Copies of a thing differ in place and size by less than this share of it.
TESTS_AT_ONCE = 200_000
MOST_SHAPES = 4  # This many shapes of one blocker are held in memory.

ShapeId = tuple[Blocker, bytes, int]  # With the checksum of its shape, and the frame that was read.
Shapes = dict[int, dict[ShapeId, Shape]]  # The outer key is the blocker's session_uid.


class Occlusion:
    def __init__(
        self,
        blockers: Sequence[Blocker],
        targets: Sequence[Target],
        samples: SampleCache,
        shapes: Shapes,
        setup: Callable[[], SamplingSetup],
    ) -> None:
        """The shapes that are read are stored in `shapes`, which the caller keeps."""
        self._blockers, self._targets, self._samples = blockers, targets, samples
        self._shapes, self._setup = shapes, setup
        columns = {blocker.place.uid: column for column, blocker in enumerate(blockers)}
        self._own = [{columns.get(uid) for uid in each.own_object_ids} for each in targets]
        tagged = {uid for each in targets if each.is_tagged for uid in each.own_object_ids}
        self._is_tagged = np.array([each.place.uid in tagged for each in blockers])
        self._first_bounds = np.array(
            [samples.rows(b.bounds, slice(1)).reshape(2, 3) for b in blockers]
        )
        self._first = np.array([samples.rows(b.place, slice(1)).reshape(4, 4) for b in blockers])
        self._frames = range(0)

    def _load(self, frame: int) -> None:
        """Place the blockers, for a run of frames from this one."""
        count = max(min(TESTS_AT_ONCE // len(self._blockers), 256), 1)
        self._frames = range(frame, min(frame + count, self._samples.valid_frames))
        at = slice(self._frames.start, self._frames.stop)
        still = (self._first, self._first_bounds)
        self._matrices, self._bounds, self._centres, self._radii_squared = (
            np.repeat(each[None], len(self._frames), axis=0)
            for each in (*still, *_bounding_spheres(*still))
        )
        for column, blocker in enumerate(self._blockers):
            if blocker.place.varies or isinstance(blocker.hidden, PropertyProbe):
                matrices = self._samples.rows(blocker.place, at).reshape(-1, 4, 4)
                bounds = self._samples.rows(blocker.bounds, at).reshape(-1, 2, 3)
                centres, radii_squared = _bounding_spheres(matrices, bounds)
                self._bounds[:, column] = bounds
                shown = self._samples.signal(blocker.hidden, at) < 0.5
                self._matrices[:, column], self._centres[:, column] = matrices, centres
                self._radii_squared[:, column] = np.where(shown, radii_squared, -1)

    def blocked(
        self, frame: int, targets: Ints, eyes: Floats, points: Floats, boxes: Floats, metres: Floats
    ) -> Bools:
        """Whether each target is hidden from its eyes. `metres` has scene units per metre."""
        if frame not in self._frames:
            self._load(frame)
        index = frame - self._frames.start
        at_once = max(TESTS_AT_ONCE // len(self._blockers), 1)
        hidden = np.zeros(len(targets), bool)
        for first in range(0, len(targets), at_once):
            part = slice(first, first + at_once)
            hidden[part] = self._hits(
                index, targets[part], *(e[part] for e in (eyes, points, boxes, metres))
            )
            if len(rows := first + hidden[part].nonzero()[0]):
                peeks = transform(boxes[rows, None], EXTRA_RAY_POINTS).reshape(-1, 3)
                each = rows.repeat(len(EXTRA_RAY_POINTS))
                hits = self._hits(
                    index, targets[each], eyes[each], peeks, boxes[each], metres[each]
                )
                hidden[rows] = hits.reshape(len(rows), -1).all(axis=1)
        return hidden

    def _hits(
        self, index: int, targets: Ints, starts: Floats, ends: Floats, boxes: Floats, metres: Floats
    ) -> Bools:
        hits = np.zeros(len(starts), bool)
        rays = (ends - starts) * RAY_LENGTH_FACTOR
        # The squared distance from each sight line to each blocker's centre, as matrix products.
        centres = self._centres[index] - starts[0]
        near = starts - starts[0]
        reach = (rays * rays).sum(axis=1)[:, None] + 1e-30
        along = rays @ centres.T - (rays * near).sum(axis=1)[:, None]
        share = clamp(along / reach, 0.0, 1.0)
        gap = (
            (near * near).sum(axis=1)[:, None]
            - 2 * near @ centres.T
            + (centres * centres).sum(axis=1)
        )
        gap += share * (share * reach - 2 * along)
        rows, columns = (gap <= self._radii_squared[index]).nonzero()
        if self._is_tagged[columns].any():
            apart = ~self._is_a_copy(index, columns, boxes[rows])
            rows, columns = rows[apart], columns[apart]
        owners = zip(targets[rows].tolist(), columns.tolist(), strict=True)
        others = [column not in self._own[target] for target, column in owners]
        if not any(others):
            return hits

        rows, columns = rows[others], columns[others]
        matrices = self._matrices[index, columns]
        inverses = matrix_inverse(matrices)
        origins = apply_matrix(inverses, starts[rows] - matrices[:, :3, 3])
        rays = apply_matrix(inverses, rays[rows])
        low, high = self._bounds[index, columns].swapaxes(0, 1)
        met, is_outside = blocking_shapes.meets(origins, rays, low, high)
        is_large = self._radii_squared[index, columns] > (MAX_HEADGEAR_RADIUS * metres[rows]) ** 2
        met &= rays.any(axis=1) & (is_outside | is_large)
        shapes = self._shapes_on(self._frames.start + index, set(columns[met].tolist()))
        casts = (each[met].tolist() for each in (columns, rows, targets[rows], origins, rays))
        for column, row, target, origin, ray in zip(*casts, strict=True):
            track = self._targets[target].track
            is_instancer = track and track.place.uid == self._blockers[column].place.uid
            spared = track.pieces if track and is_instancer else ()
            hits[row] = hits[row] or shapes[column].is_hit(origin, ray, spared)
        return hits

    def _is_a_copy(self, index: int, columns: Ints, boxes: Floats) -> Bools:
        """Whether each blocker is a tagged thing in the target's place, as a level of detail is."""
        radii = np.sqrt(np.abs(self._radii_squared[index, columns]))
        off = length(self._centres[index, columns] - boxes[..., 3])
        off += np.abs(length(np.abs(boxes[..., :3]).sum(axis=-1)) - radii)
        return self._is_tagged[columns] & (off < SAME_PLACE * radii)

    def _shapes_on(self, frame: int, columns: set[int]) -> dict[int, Shape]:
        """The shapes of these blockers. Each is read on the first frame that has that shape."""
        keys: dict[int, ShapeId] = {}
        unread: dict[int, list[ShapeId]] = {}
        for column in columns:
            blocker, checksum, first = self._blockers[column], b"", 0
            if isinstance(blocker.hidden, BlockingProbe):
                states = self._samples.rows(blocker.hidden, slice(frame + 1))[:, 1:]
                checksum = states[-1].tobytes()
                first = int((states == states[-1]).all(axis=1).argmax())
            keys[column] = (blocker, checksum, first)
            if keys[column] not in self._shapes.setdefault(blocker.place.uid, {}):
                unread.setdefault(first, []).append(keys[column])
        for first, due in unread.items():
            wanted, on = [key[0] for key in due], self._samples.start + first
            read = blocking_shapes.read(self._setup(), wanted, on, self._samples.images)
            for key, shape in zip(due, read, strict=True):
                known = self._shapes[key[0].place.uid]
                if len(known) >= MOST_SHAPES:
                    del known[next(iter(known))]
                known[key] = shape
        return {column: self._shapes[key[0].place.uid][key] for column, key in keys.items()}


def _bounding_spheres(matrices: Floats, bounds: Floats) -> tuple[Floats, Floats]:
    """The centres and squared radii of balls around the bounds."""
    low, high = bounds[..., 0, :], bounds[..., 1, :]
    reach = apply_matrix(np.abs(matrices), (high - low) / 2)
    return transform(matrices, (high + low) / 2), length(reach) ** 2
