"""Everything that the engine is told about the scene.

Frames count from the start of the range, and so do seconds.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .arrays import Bools, Floats, Ints, sample
from .geometry import affine_inverse, affine_product, transform
from .settings import CharacterParameters, Parts

SCENE_LOOKAHEAD = 1.3  # No choice depends on the scene more than these seconds ahead or back.
SCENE_MARGIN = 3  # Frames more, for rounding and for speeds.
NOTHING = 0  # The first target is a blank that nobody perceives, so this index is always valid.
NOBODY = -1
IGNORE_LEAD = 0.8  # An ignored target is let go this early, to be clear of it in time.

Point = tuple[float, float, float]

_OF_CHARACTERS = ("to_trunk", "eyes", "trunk", "face", "units_per_metre", "speaking", "drives")
_OF_TARGETS = ("points", "boxes", "present", "importance", "colors", "voices")


@dataclass(frozen=True)
class SceneFrames:
    """A run of frames of the scene, without any gaze. It is in world space unless noted.

    For those on a vehicle, the world is moved so that the vehicle stays parked where it starts.
    """

    first: int
    fps: float
    to_trunk: Floats  # (F, C, 3, 4), with the origin between the eyes.
    eyes: Floats  # (F, C, 3)
    trunk: Floats  # (F, C, 3, 4): the inverse of `to_trunk`, but with the origin in the trunk.
    face: Floats  # (F, C, 3, 3): the animator's head pose in trunk space; ahead, left and up.
    units_per_metre: Floats  # (F, C): scene units to one metre of trunk space.
    speaking: Bools  # (F, C)
    drives: Bools  # (F, C)
    points: Floats  # (F, T, 3): where each target is looked at.
    boxes: Floats  # (F, T, 3, 4): three half sides, and the centre.
    present: Bools  # (F, T)
    importance: Floats  # (F, T)
    colors: Floats  # (F, T, 2): the color term without textures, and with them.
    voices: Bools  # (F, T)
    camera: Floats | None  # (F, 3)
    to_world: Floats | None = None  # (F, 3, 4), on a vehicle: back to the real world.
    vehicle: Floats | None = None  # (F, 3, 4): the vehicle's matrix in the real world.

    @cached_property
    def times(self) -> Floats:
        return (self.first + np.arange(len(self.eyes))) / self.fps

    def at(self, signal: Floats, times: Floats) -> Floats:
        return sample(signal, times * self.fps - self.first)

    def frames_at(self, times: Floats) -> Ints:
        """For signals that jump: the frame on show at each time."""
        frames = np.floor(times * self.fps + 1e-6).astype(int) - self.first
        return np.clip(frames, 0, len(self.eyes) - 1)

    def cut(self, start: int, stop: int, rows: Any, targets: Ints | slice = slice(None)) -> Self:
        """Some of its frames, characters and targets."""
        frames = slice(start - self.first, stop - self.first)
        return replace(
            self,
            first=start,
            camera=None if self.camera is None else self.camera[frames],
            to_world=None if self.to_world is None else self.to_world[frames],
            vehicle=None if self.vehicle is None else self.vehicle[frames],
            **{name: _columns(getattr(self, name)[frames], rows) for name in _OF_CHARACTERS},
            **{name: getattr(self, name)[frames, targets] for name in _OF_TARGETS},
        )

    def aboard(self, vehicle: Floats, to_world: Floats) -> Self:
        """As seen by those whom a vehicle with these matrices has moved by `to_world`."""
        back = affine_inverse(to_world)
        return replace(
            self,
            to_trunk=affine_product(self.to_trunk, to_world[:, None]),
            eyes=transform(back[:, None], self.eyes),
            trunk=affine_product(back[:, None], self.trunk),
            points=transform(back[:, None], self.points),
            boxes=affine_product(back[:, None], self.boxes),
            camera=None if self.camera is None else transform(back, self.camera),
            to_world=to_world,
            vehicle=vehicle,
        )

    def from_world(self, points: Floats, frames: Any = slice(None), rides: Any = False) -> Floats:
        """(N, M, 3) on N frames. Those that ride are given in the vehicle's own space."""
        if self.to_world is None or self.vehicle is None:
            return points
        carried = transform(self.vehicle[frames][:, None], points)
        in_world = np.where(np.asarray(rides)[..., None], carried, points)
        return transform(affine_inverse(self.to_world[frames])[:, None], in_world)

    def in_world(self, points: Floats, frame: int) -> Floats:
        return points if self.to_world is None else transform(self.to_world[frame], points)


def _columns(signal: Floats, rows: Ints | slice) -> Floats:
    # Indexing would lay the copy out character by character, and it is read frame by frame.
    return signal[:, rows] if isinstance(rows, slice) else signal.take(rows, axis=1)


@dataclass(frozen=True)
class Sound:
    frame: int
    loudness: float
    target: int = NOTHING
    point: Point | None = None  # In place of a target.


@dataclass(frozen=True)
class Ignore:
    """Keeps targets out of a character's choice, from frame `start` to before `stop`."""

    targets: tuple[int, ...]
    start: int
    stop: int


@dataclass(frozen=True)
class EngineInput:
    frames: int  # In the range. The scene goes on for a little past them.
    scene: SceneFrames
    parameters: CharacterParameters
    ignores: Sequence[Sequence[Ignore]]  # For each character.
    # The first P targets can be seen or heard. The rest are there for cues and kept looks.
    perceives: Bools  # (C, P)
    hears: Bools  # (C, P)
    never_tires: Bools  # (T,)
    is_face: Bools  # (T,)
    person: Ints  # (T,): the character whose face this is, or NOBODY.
    on_chest: Ints  # (T,): the character whose chest carries this along as it turns, or NOBODY.
    is_seen_turning: Bools  # (F, C): the character renders, and its gaze is switched on.
    lands: Bools  # (T,): it makes a sound when it falls on something.
    sounds: Sequence[Sound]
    hands: Mapping[int, Floats]  # (F, hands, 3), for those whose eyes lead them.
    # For given heads whose face may be animated already. These are known for every frame.
    own_eyes: Mapping[int, Floats]  # (F, 2): the eyes' yaw and pitch in the head.
    own_lids: Mapping[int, Floats]  # (F,): from open to shut.
    vehicles: Floats  # (F, V, 3, 4)
    travel: Floats  # (F, V, 3, 4): how each has moved its riders since the first frame.
    rides: Ints  # (C,): a place among the vehicles, or NOBODY.
    # (frame, targets, eyes, points, boxes, units per metre) to whether each sight line is blocked.
    blocked: Callable[[int, Ints, Floats, Floats, Floats, Floats], Bools]

    @property
    def fps(self) -> float:
        return self.scene.fps

    def has_given_head(self, row: int) -> bool:
        """Whether its head keeps its own animation, and the looks are read from that."""
        return self.parameters.constant["parts"][row] == Parts.EYES

    def travelling_together(self, rows: Iterable[int]) -> list[list[int]]:
        groups: dict[int, list[int]] = {}
        for row in rows:
            groups.setdefault(int(self.rides[row]), []).append(row)
        return list(groups.values())

    def scene_for(
        self, rows: Ints, start: int, stop: int, targets: slice = slice(None)
    ) -> SceneFrames:
        """Some frames, for characters who travel together."""
        scene, vehicle = self.scene.cut(start, stop, rows, targets), self.rides[rows[0]]
        if vehicle == NOBODY:
            return scene
        return scene.aboard(self.vehicles[start:stop, vehicle], self.travel[start:stop, vehicle])

    def ignored(self, row: int, times: Floats) -> Bools:
        """(times, P)"""
        found = np.zeros((len(times), self.perceives.shape[1]), bool)
        for ignore in self.ignores[row]:
            start, stop = ignore.start / self.fps - IGNORE_LEAD, ignore.stop / self.fps
            columns = [each for each in ignore.targets if each < found.shape[1]]
            found[:, columns] |= ((times >= start) & (times <= stop))[:, None]
        return found


def frames_needed(time: float, fps: float) -> int:
    """How many frames of the scene settle every choice up to `time`."""
    return int((time + SCENE_LOOKAHEAD) * fps) + SCENE_MARGIN
