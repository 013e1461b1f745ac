"""Samples, worked into the arrays that the engine reads."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from ...engine import geometry as geo
from ...engine.arrays import Bools, Floats, Ints, clamp, ease, length, unit
from ...engine.inputs import NOBODY, EngineInput, SceneFrames
from ...engine.motion import eye_offsets, lid_offsets
from ...engine.motion.skeleton import PosedSkeleton
from ...engine.settings import CharacterParameters
from ..rig.key_eyes import WAYS
from .body.posed_skeleton import posed_skeleton
from .characters import Character, SampledBody
from .description import SceneDescription
from .sampling.pieces import box_matrices, corners
from .sampling.probes import AnimatedValue, Probe
from .sampling.samples import SampleCache
from .things import target_frames
from .things.survey import largest_scale
from .things.targets import Target

BELOW_EYES = 0.43  # From the eyes down to the middle of the body, in heights.
# Between these angles, a head that is posed against the trunk's lean starts to count as level.
RIGHTED = np.radians((15, 35))


class SceneArrays:
    def __init__(self, description: SceneDescription, samples: SampleCache, frames: int) -> None:
        self.description, self._samples = description, samples
        everyone = description.characters
        self.done = 0  # How many frames are true. Some rows and columns may be further on.
        self._rows_done = np.zeros(len(everyone), int)
        self._columns_done = np.zeros(len(description.targets), int)
        characters, targets = (frames, len(everyone)), (frames, len(description.targets))
        self.all_frames = SceneFrames(
            first=0,
            fps=description.frame_range.fps,
            to_trunk=np.zeros((*characters, 3, 4)),
            eyes=np.zeros((*characters, 3)),
            trunk=np.zeros((*characters, 3, 4)),
            face=np.zeros((*characters, 3, 3)),
            units_per_metre=np.zeros(characters),
            speaking=np.zeros(characters, bool),
            drives=np.broadcast_to(np.array([e.drives for e in everyone], bool), characters),
            points=np.zeros((*targets, 3)),
            boxes=np.zeros((*targets, 3, 4)),
            present=np.zeros(targets, bool),
            importance=np.zeros(targets),
            colors=np.zeros((*targets, 2)),
            voices=np.zeros(targets, bool),
            camera=np.zeros((frames, 3)) if description.cameras else None,
        )
        self.zero_scaled = np.zeros(characters, bool)
        self._is_seen_turning = np.zeros(characters, bool)
        self._vehicles = list(dict.fromkeys(each.vehicle for each in everyone if each.vehicle))
        self._vehicle_frames = np.zeros((frames, len(self._vehicles), 3, 4))
        self._travel = np.zeros_like(self._vehicle_frames)
        self._hands = {
            row: np.zeros((frames, len(each.hands.palms), 3))
            for row, each in enumerate(everyone)
            if each.hands
        }
        faces = {row: each.own_face for row, each in enumerate(everyone)}
        self._own_eyes = {row: np.zeros((frames, 2)) for row in faces if faces[row].has_eyes}
        self._own_lids = {row: np.zeros(frames) for row in faces if faces[row].has_lids}
        self.keyed: dict[str, dict[int, Floats]] = {}
        for row, each in enumerate(everyone):
            for name, value in each.parameters.items():
                if isinstance(value, Probe):
                    self.keyed.setdefault(name, {})[row] = np.zeros(frames)
        rows: dict[Any, int] = {each.sampled_body: row for row, each in enumerate(everyone)}
        # The character that each target is, or is a bone of.
        self.owner: Ints = np.array([rows.get(t.sampled_body, NOBODY) for t in description.targets])

    def fits(self, other: SceneDescription) -> bool:
        """Whether the arrays would be the same for it."""

        def sources(description: SceneDescription) -> tuple[Any, ...]:
            own = [
                (
                    e.sampled_body,
                    e.speaking,
                    e.influence,
                    e.drives,
                    e.hands,
                    e.own_face,
                    *e.probes(),
                )
                for e in description.characters
            ]
            around = description.targets, description.cameras, description.hidden
            return description.frame_range, own, around

        return sources(self.description) == sources(other)

    def inputs(self, blocked: Callable[..., Bools]) -> EngineInput:
        description = self.description
        given = [each.parameters for each in description.characters]
        constant = {
            name: np.array([0.0 if isinstance(row[name], Probe) else row[name] for row in given])
            for name in given[0]
        }
        is_face = np.array(
            [bool(t.sampled_body and not t.look_at_point) for t in description.targets]
        )
        rides: dict[Any, int] = {each: index for index, each in enumerate(self._vehicles)}
        return EngineInput(
            frames=description.frame_range.frames,
            scene=self.all_frames,
            parameters=CharacterParameters(constant, self.keyed),
            ignores=[each.ignores for each in description.notes],
            perceives=description.perceives,
            hears=description.hears,
            never_tires=np.array([target.never_tires for target in description.targets]),
            is_face=is_face,
            person=np.where(is_face, self.owner, NOBODY),
            on_chest=description.on_chest,
            is_seen_turning=self._is_seen_turning,
            lands=np.array([target.lands for target in description.targets]),
            sounds=description.sounds,
            hands=self._hands,
            own_eyes=self._own_eyes,
            own_lids=self._own_lids,
            vehicles=self._vehicle_frames,
            travel=self._travel,
            rides=np.array([rides.get(each.vehicle, NOBODY) for each in description.characters]),
            blocked=blocked,
        )

    def rewind(self, first: int, rows: list[int], columns: Bools) -> None:
        """The samples of these characters and targets have changed, from this frame on."""
        self.done = min(self.done, first)
        # The characters' size says when a target is too small to count.
        for done, which in ((self._rows_done, rows), (self._columns_done, columns | bool(rows))):
            done[which] = np.minimum(done[which], first)

    def advance(self, stop: int) -> Iterator[None]:
        if stop <= self.done:
            return
        at, scene, description = slice(self.done, stop), self.all_frames, self.description
        for row in np.flatnonzero(self._rows_done < stop).tolist():
            self._place_character(
                description.characters[row], slice(self._rows_done[row], stop), row
            )
            self._rows_done[row] = stop
            yield
        for index, vehicle in enumerate(self._vehicles):
            matrix = self._matrix(vehicle.place, vehicle.pose, at)[:, :3]
            is_zero = np.abs(geo.determinant(matrix))[:, None, None] < 1e-24
            self._vehicle_frames[at, index] = np.where(is_zero, np.eye(4)[:3], matrix)
            vehicle.carry(self._samples, self._vehicle_frames[:, index], self._travel[:, index], at)
        for column in np.flatnonzero(self._columns_done < stop).tolist():
            if (target := description.targets[column]).members:
                self._place_target(target, slice(self._columns_done[column], stop), column)
            self._columns_done[column] = stop
            yield
        for name, curves in self.keyed.items():
            for row, curve in curves.items():
                curve[at] = self._samples.signal(description.characters[row].parameters[name], at)
        for row, hidden in enumerate(description.hidden):
            influence = self._samples.signal(description.characters[row].influence, at)
            self._is_seen_turning[at, row] = self._is_shown(hidden, at) & (influence >= 0.5)
        scene.voices[at] = scene.speaking[at][:, self.owner] & (self.owner != NOBODY)
        frames = np.arange(at.start, at.stop) + description.frame_range.start
        for index, (cut, place) in enumerate(description.cameras):
            assert scene.camera is not None
            shown = (frames >= cut) | (index == 0)
            np.copyto(
                scene.camera[at], self._samples.rows(place, at)[:, 3:12:4], where=shown[:, None]
            )
        self.done = stop

    def _world(self, sampled_body: SampledBody, at: slice) -> Floats:
        return self._samples.rows(sampled_body.place, at).reshape(-1, 4, 4)

    def _matrix(self, place: Probe, pose: Probe | None, at: slice, bone: int = 0) -> Floats:
        """In the world: of an object, or of one of the bones that are sampled on it."""
        matrix = self._samples.rows(place, at).reshape(-1, 4, 4)
        if not pose:
            return matrix
        columns = slice(16 * bone, 16 * bone + 16)
        return matrix @ self._samples.rows(pose, at)[:, columns].reshape(-1, 4, 4).swapaxes(1, 2)

    def _trunk_and_head(
        self, sampled_body: SampledBody, at: slice
    ) -> tuple[Floats, Floats, Floats, Bools]:
        """In the world: trunk space with its origin in the trunk, the head, and the eyes."""
        body, world = sampled_body.body, self._world(sampled_body, at)
        pose = self._samples.rows(sampled_body.pose, at)
        bone = sampled_body.bone(pose, body.trunk) if body.trunk else np.eye(4)[None]
        axes = bone[:, :3, :3] @ np.reshape(sampled_body.trunk_axes, (3, 3))
        ahead = unit(axes[..., 0])
        left = unit(geo.cross(axes[..., 2], ahead))
        size = np.cbrt(np.abs(geo.determinant(bone))) * body.height / geo.HEIGHT
        axes = np.stack([ahead, left, geo.cross(ahead, left)], axis=-1) * size[:, None, None]
        origin = geo.transform(world, bone[:, :3, 3])
        trunk = np.concatenate([world[:, :3, :3] @ axes, origin[..., None]], axis=-1)
        head = world @ sampled_body.bone(pose, body.head)
        is_zero = (np.abs(geo.determinant(trunk)) < 1e-24) | (np.abs(geo.determinant(head)) < 1e-30)
        trunk[is_zero, :, :3] = np.eye(3)
        return trunk, head, geo.transform(head, np.array(body.eye_point)), is_zero

    def _place_character(self, character: Character, at: slice, row: int) -> None:
        scene = self.all_frames
        trunk, head, eyes, is_zero = self._trunk_and_head(character.sampled_body, at)
        axes = head[:, :3, :3] @ np.reshape(character.sampled_body.face_axes, (3, 3))
        trunk = _righted(trunk, axes[..., 2])
        inverse = geo.matrix_inverse(trunk)
        face = inverse @ axes
        face[is_zero] = np.eye(3)
        scene.to_trunk[at, row, :, :3] = inverse
        scene.to_trunk[at, row, :, 3] = -geo.apply_matrix(inverse, eyes)
        scene.face[at, row] = unit(face.swapaxes(1, 2)).swapaxes(1, 2)
        scene.units_per_metre[at, row] = np.cbrt(np.abs(geo.determinant(trunk)))
        scene.eyes[at, row], scene.trunk[at, row], self.zero_scaled[at, row] = eyes, trunk, is_zero
        scene.speaking[at, row] = self._samples.signal(character.speaking, at) >= 0.5
        if hands := character.hands:
            for index, palm in enumerate(hands.palms):
                matrix = self._matrix(character.sampled_body.place, hands.pose, at, index)
                self._hands[row][at, index] = geo.transform(matrix, np.array(palm))
        if character.own_face:
            self._place_own_face(character, at, row)

    def _place_own_face(self, character: Character, at: slice, row: int) -> None:
        skeleton = self.skeleton(row, at)
        # An eye target that stays behind when the head moves is the animator's too, if it is keyed.
        sights = [eye_offsets.in_face(skeleton, eye.sight) for eye in skeleton.eyes]
        angles, shut = sum(sights) / max(len(sights), 1), skeleton.shut_by_keys.copy()
        for lid in skeleton.lids:
            shut[:, lid.side] += 1 - lid_offsets.gap_of(lid)
        closure, by_way = shut.max(axis=1), {}
        rows = [self._samples.rows(probe, at) for probe in character.own_face.keys]
        for key, values in character.own_face.values(rows):
            if key.is_look:
                by_way[key.motion] = np.outer(values * key.angle, WAYS[key.motion])
            else:
                closure = np.maximum(closure, values / key.amount)
        if row in self._own_eyes:
            self._own_eyes[row][at] = sum(by_way.values(), angles)
        if row in self._own_lids:
            self._own_lids[row][at] = closure

    def _place_target(self, target: Target, at: slice, column: int) -> None:
        scene, samples = self.all_frames, self._samples
        colors = target.colors
        if target.track:
            box, point, own_colors, scales = target_frames.of_track(target.track, samples, at)
            colors = own_colors if isinstance(colors, tuple) else colors
        elif target.sampled_body:
            trunk, _, point, is_zero = self._trunk_and_head(target.sampled_body, at)
            body = target.sampled_body.body
            width = np.sqrt(body.volume / body.height**3)
            box = trunk * np.array([width, width, 1, 0]) * geo.HEIGHT / 2
            box[..., 3] = point - BELOW_EYES * geo.HEIGHT * trunk[..., 2]
            scales = largest_scale(self._world(target.sampled_body, at)) * ~is_zero
        else:
            box = self._box(target, at)
            point = box[..., 3]
            places = (samples.rows(place, at).reshape(-1, 4, 4) for place, _ in target.parts)
            scales = reduce(np.maximum, map(largest_scale, places))
        is_zero = target_frames.is_scaled_away(scales, box, scene.units_per_metre[at])
        if look_at_point := target.look_at_point:
            matrix = self._matrix(look_at_point.place, look_at_point.pose, at)
            point = geo.transform(matrix, np.array(look_at_point.offset))
        scene.points[at, column], scene.boxes[at, column] = point, box
        scene.present[at, column] = self._is_shown(target.hidden, at) & ~is_zero
        scene.importance[at, column] = samples.signal(target.importance, at)
        if isinstance(colors, tuple):
            colors = sum(samples.rows(color, at) for color in colors) / len(colors)
        scene.colors[at, column] = colors

    def _is_shown(self, hidden: tuple[AnimatedValue, ...], at: slice) -> Bools:
        return np.greater(sum(np.less(self._samples.signal(e, at), 0.5) for e in hidden), 0)

    def _box(self, target: Target, at: slice) -> Floats:
        boxes = []
        for place, bounds in target.parts:
            matrix = self._samples.rows(place, at).reshape(-1, 4, 4)
            local = target_frames.bounds(bounds, self._samples, at).reshape(-1, 2, 3)
            boxes.append(matrix[:, :3] @ box_matrices(local))
        if len(boxes) == 1:
            return boxes[0]
        low, high = corners(np.array(np.broadcast_arrays(*boxes)))
        return box_matrices(np.stack([low.min(axis=0), high.max(axis=0)], axis=1))[:, :3]

    def influence(self, row: int, at: slice) -> Floats:
        return (
            self._samples.signal(self.description.characters[row].influence, at)
            * ~self.zero_scaled[at, row]
        )

    def skeleton(self, row: int, at: slice, poses: list[Floats] | None = None) -> PosedSkeleton:
        """The character's bones in trunk space: without gaze, or as in the given samples."""
        character = self.description.characters[row]
        poses = poses or [self._samples.rows(probe, at) for probe in character.pose_probes()]
        shut = np.zeros((len(self.all_frames.eyes[at]), 2))
        for each in character.closing.closers:
            shut[:, each.side] += self._samples.signal(each.value, at) * each.closing
        pupils = np.zeros((2, len(shut), 3))
        for key in character.pupil_keys:
            pupils[key.eye] += np.outer(self._samples.signal(key.value, at), key.shift)
        world, to_trunk = self._world(character.sampled_body, at), self.all_frames.to_trunk[at, row]
        return posed_skeleton(character, poses, world, to_trunk, shut, pupils)


def _righted(trunk: Floats, head_up: Floats) -> Floats:
    """Trunk space, stood up as far as the head is posed against its lean, as a cyclist's is.

    Yaw is then about the axis that such a head turns on, and limits count from its pose.
    """
    inverse = geo.matrix_inverse(trunk)
    sky, up = unit(inverse[..., 2]), geo.apply_matrix(inverse, head_up)
    if sky[:, 2].min() > np.cos(RIGHTED[0]):
        return trunk
    toward = unit(sky * np.array([1.0, 1.0, 0.0]))
    against = np.arctan2((up * toward).sum(axis=-1), up[:, 2])
    angle = clamp(against, 0, np.arccos(clamp(sky[:, 2], -1, 1)))
    angle *= ease((angle - RIGHTED[0]) / np.ptp(RIGHTED))
    # Upside down, the lean has no direction.
    angle *= ease(length(sky[:, :2]) / np.sin(RIGHTED[0]))
    rotation = geo.quat_from_rotvec(geo.cross(np.array([0.0, 0.0, 1.0]), toward) * angle[:, None])
    axes = geo.quat_rotate(rotation[:, None], np.eye(3)).swapaxes(1, 2)
    return np.concatenate([trunk[..., :3] @ axes, trunk[..., 3:]], axis=-1)
