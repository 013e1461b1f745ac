"""The characters' settings, under the names of their properties.

Each is an array of shape (C,), or (F, C) if any of the characters has keys on it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from . import noise
from .arrays import Bools, Floats, Frames, Ints, Rows, ease, shifted

BLEND_TIME = 0.5  # Motion blends in a setting that jumps over this many seconds.
# At a Variation of 1, each setting may be doubled or halved up to this many times. The names are
# also hashed by `noise`, so renaming one changes every take.
VARIED = {
    "object_speed": 0.5,
    "restlessness": 1.0,
    "static_rate": 1.0,
    "moving_rate": 1.0,
    "reaction_time": 1.0,
    "memory_span": 1.0,
    "chest_amount": 0.7,
    "blink_rate": 0.5,
    "size_weight": 1.5,
    "color_weight": 1.5,
}


class Parts(IntEnum):
    BOTH = 0
    EYES = 1
    HEAD = 2


@dataclass(frozen=True)
class Settings:
    """What both attention and motion read. Attention needs a rough idea of how the head turns."""

    seed: Ints
    variation: Floats
    parts: Ints
    has_eyes: Bools
    start_settled: Bools
    object_speed: Floats
    idle_speed_min: Floats
    idle_speed_max: Floats
    use_human_turns: Bools
    chest_amount: Floats
    yaw_limit: Floats
    pitch_up_limit: Floats
    pitch_down_limit: Floats
    avoid_camera: Bools
    camera_angle: Floats

    def at(self, frames: Frames) -> Self:
        """The settings on some frames, or on one."""
        if not self.keyed:
            return self
        return replace(self, **{name: values[frames] for name, values in self.keyed.items()})

    def only(self, rows: Rows) -> Self:
        return type(self)(**{name: values[..., rows] for name, values in self._all.items()})

    def pick(self, frames: Ints, rows: Ints) -> Self:
        """Arrays of shape (N,), for N pairs of a frame and a character."""
        return type(self)(
            **{n: v[frames, rows] if v.ndim == 2 else v[rows] for n, v in self._all.items()}
        )

    @cached_property
    def keyed(self) -> dict[str, Floats]:
        return {name: values for name, values in self._all.items() if values.ndim == 2}

    @cached_property
    def _all(self) -> dict[str, Floats]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


@dataclass(frozen=True)
class AttentionSettings(Settings):
    fov_horizontal: Floats
    fov_vertical: Floats
    max_distance: Floats
    size_weight: Floats
    color_weight: Floats
    motion_weight: Floats
    use_textures: Bools
    use_occlusion: Bools
    use_walking: Bools
    use_conversation: Bools
    static_rate: Floats
    moving_rate: Floats
    memory_span: Floats
    reaction_time: Floats
    restlessness: Floats
    sweep: Floats
    volume: Floats  # The volume of the character's own body, in trunk space.

    @cached_property
    def half_view(self) -> Floats:
        """(C, 1, 2): half the field of view. The settings must be those of one frame."""
        return np.stack([self.fov_horizontal, self.fov_vertical], axis=1)[:, None] / 2


@dataclass(frozen=True)
class MotionSettings(Settings):
    has_chest: Bools
    roll_limit: Floats
    acting: Floats
    keep_pose: Floats
    drift: Floats
    anticipation: Floats
    overshoot: Floats
    holding: Floats
    eye_speed: Floats
    eye_limit: Floats
    darts: Floats
    blink_rate: Floats
    droop: Floats
    expression: Floats
    lids: Floats
    eye_contact: Floats
    nodding: Floats
    earshot: Floats


@dataclass(frozen=True)
class ReflexSettings(Settings):
    use_sounds: Bools
    follow_gaze: Floats
    fov_horizontal: Floats
    max_distance: Floats
    use_occlusion: Bools


Kind = TypeVar("Kind", bound=Settings)


def names_in(kind: type[Settings]) -> tuple[str, ...]:
    """The names that `CharacterParameters` must hold for settings of this kind to be read."""
    return tuple(each.name for each in fields(kind))


@dataclass(frozen=True)
class CharacterParameters:
    """Every character's settings, as they were given."""

    constant: Mapping[str, Floats]  # (C,)
    keyed: Mapping[str, Mapping[int, Floats]]  # (F,), by character. These replace the constants.

    def attention(self, rows: Ints, frames: int) -> AttentionSettings:
        """Keyed settings cover this many frames from the start of the range."""
        return self._read(AttentionSettings, rows, frames)

    def reflexes(self, rows: Ints, frames: int) -> ReflexSettings:
        return self._read(ReflexSettings, rows, frames)

    def is_used(self, name: str) -> bool:
        return bool(self.constant[name].any() or self.keyed.get(name))

    def motion(self, rows: Ints, frames: int, fps: float) -> MotionSettings:
        given = self._read(MotionSettings, rows, frames)
        return replace(given, **{n: _without_jumps(v, fps) for n, v in given.keyed.items()})

    def _read(self, kind: type[Kind], rows: Ints, frames: int) -> Kind:
        values = {name: self._values(name, rows, frames) for name in names_in(kind)}
        variation = values["variation"]
        for name in VARIED.keys() & values.keys() if variation.any() else ():
            octaves = VARIED[name] * variation * noise.signed(values["seed"], name)
            values[name] = values[name] * 2**octaves
        return kind(**values)

    def _values(self, name: str, rows: Ints, frames: int) -> Floats:
        values, curves = self.constant[name][rows], self.keyed.get(name)
        keyed = (
            [(at, curves[row]) for at, row in enumerate(rows) if row in curves] if curves else []
        )
        if keyed:
            values = np.tile(values, (frames, 1))
            for at, curve in keyed:
                values[:, at] = curve[:frames]
        return values


def _without_jumps(values: Floats, fps: float) -> Floats:
    """Spread each lone step, such as a constant key makes, over the frames after it."""
    steps = values - shifted(values, -1)
    around = np.maximum(np.abs(shifted(steps, -1)), np.abs(shifted(steps, 1)))
    jumps = steps * (np.abs(steps) > 4 * around)
    count = int(BLEND_TIME * fps) if jumps.any() else 0
    for frame in range(count):
        values = values - shifted(jumps, -frame) * (1 - ease(np.array((frame + 1) / count)))
    return values


def integral(rate: Floats, frames: int, fps: float) -> Floats:
    """(F, C): how many events have happened by each frame, at `rate` events a second.

    Up to the first change of a keyed rate, this equals the constant rate's to the last bit.
    """
    times = np.arange(frames)[:, None] / fps
    if rate.ndim == 1:
        return times * rate
    change = rate[:frames] - rate[0]
    return times * rate[0] + (np.cumsum(change, axis=0) - change) / fps
