"""Where the eyes point on each frame.

They are aimed in trunk space, so they counter a turn of the head with no rule for it.
"""

from dataclasses import dataclass

import numpy as np

from .. import noise
from ..arrays import Bools, Floats, Ints, clamp, length, shifted
from ..geometry import direction_of
from ..inputs import NOTHING
from ..turn_timing import saccade_duration
from . import hops
from .goals import has_place
from .jumps import Jumps, follow
from .looks_per_frame import LookFrames

EARLIEST = 0.12  # The eyes land on a cue no more than these seconds before its frame.
LAST_HOP = np.radians(14)  # Eyes that would be earlier stop this far short, and wait for the head.
HANDOVER = 0.3  # The eyes are taken from the animator, or given back, over this many seconds.
DART_PERIOD = 0.66  # Seconds between darts, which are small jumps of the eyes within a look.
DART_RANGE = np.radians((0.3, 1.5))  # Darts go with the size of the target, within this range.
DART_IDLE, DART_ON_CUE = np.radians((1.2, 0.7))  # Their size with no target, and the most on a cue.
DART_ROAMING = np.radians((7, 6))  # The yaw and the pitch of darts in a daydream.
DART_AXES = np.array([1.0, 0.6])  # Darts go less far up and down than sideways.
FACE_RADIUS = 0.05  # Metres from the bridge of the nose to an eye or the mouth.


@dataclass(frozen=True)
class Gaze:
    """The eyes' aim in trunk space. Arrays have shape (F, C) unless another is given."""

    goal: Floats  # (F, C, 3): the target's yaw and pitch, and one over its distance.
    angles: Floats  # (F, C, 2), as seen from where the eyes are without gaze.
    inverse_distance: Floats
    weight: Floats  # 0 leaves the eyes to the animator.
    cued: Floats  # 1 in a cue, easing to 0 outside it.
    avoids_camera: Floats  # 1 in a look that is pushed out of the camera's cone, easing likewise.

    @property
    def goal_point(self) -> Floats:
        return direction_of(self.goal) / self.goal[..., 2:]


def move(looks: LookFrames, is_face: Bools) -> Gaze:
    scene, turns = looks.goals.scene, looks.turns
    goal = looks.goals.gaze(turns, looks.frames, sides=looks.sides)
    step = goal - shifted(goal, -1)
    if scene.first == 0:
        step[0, :, :2] = goal[0, :, :2] - looks.goals.body.ahead[0]
    frames, rows = np.nonzero(looks.begins | looks.crosses)
    leisurely = looks.begins[frames, rows] & turns["is_leisurely"][frames, rows]
    path = goal
    for jumps, which in ((_saccades, ~leisurely), (_hops, leisurely)):
        at = frames[which], rows[which]
        path = follow(path, scene.times, jumps(looks, *at, step[at]))

    frames, rows = np.nonzero(looks.begins)
    fades = np.stack([turns["with_eyes"], turns["is_cued"], turns["avoids_camera"]], axis=-1) * 1.0
    steps, starts = (fades - shifted(fades, -1))[frames, rows], turns["time"][frames, rows]
    durations, deadlines = np.full(len(rows), HANDOVER), looks.deadlines[frames, rows]
    fades = follow(fades, scene.times, Jumps(frames, rows, steps, starts, durations, deadlines))
    angles = path[..., :2] + _darts(looks, goal[..., 2], is_face)
    return Gaze(goal, angles, np.maximum(path[..., 2], 1e-6), *np.moveaxis(fades, -1, 0))


def _saccades(looks: LookFrames, frames: Ints, rows: Ints, steps: Floats) -> Jumps:
    """Two saccades for each jump. The second is empty unless one would reach a cue too early."""
    turns, begins = looks.turns[frames, rows], looks.begins[frames, rows]
    speed, size = looks.goals.settings.pick(frames, rows).eye_speed, length(steps[:, :2])
    starts = np.where(begins, turns["time"], looks.goals.scene.times[frames])
    room = np.where(begins & turns["arrives"], turns["deadline"] - starts, np.inf)
    waits = np.isfinite(room) & (room > saccade_duration(size, speed) + EARLIEST)
    last = np.where(waits, LAST_HOP / np.maximum(size, LAST_HOP), 0)
    shares = np.concatenate([1 - last, last])
    first_time, last_time = (
        np.minimum(saccade_duration(size * share, speed), room) for share in (1 - last, last)
    )
    last_start = starts + np.where(waits, np.maximum(room - last_time - EARLIEST / 3, 0), 0)
    return Jumps(
        frames=np.tile(frames, 2),
        rows=np.tile(rows, 2),
        steps=np.tile(steps, (2, 1)) * shares[:, None],
        starts=np.concatenate([starts, last_start]),
        durations=np.concatenate([first_time, last_time]),
        deadlines=np.tile(looks.deadlines_of(frames, rows), 2),
    )


def _hops(looks: LookFrames, frames: Ints, rows: Ints, steps: Floats) -> Jumps:
    turns, settings = looks.turns[frames, rows], looks.goals.settings.pick(frames, rows)
    sizes = length(steps[:, :2])
    shares, waits = hops.hops(turns, sizes, settings)
    # Hops that are still to come when the next look begins are all made then.
    following = looks.next_look_times(frames, rows)
    made = shares > 0

    def each(values: Floats) -> Floats:
        return np.broadcast_to(values, shares.shape)[made]

    return Jumps(
        frames=each(frames),
        rows=each(rows),
        steps=(steps * shares[..., None])[made],
        starts=each(np.minimum(turns["time"] + waits, following)),
        durations=each(saccade_duration(sizes * shares, settings.eye_speed)),
        deadlines=each(looks.deadlines_of(frames, rows)),
    )


def _darts(looks: LookFrames, inverse_distance: Floats, is_face: Bools) -> Floats:
    """(F, C, 2): small jumps about a face or a large object."""
    scene, turns, target = looks.goals.scene, looks.turns, looks.turns["target"]
    half_sides = length(scene.boxes[looks.frames[:, None], target, :, :3].swapaxes(-1, -2))
    median_half_size = np.median(half_sides, axis=-1) / scene.units_per_metre
    radius = np.where(is_face[target], FACE_RADIUS, median_half_size / 2)
    spread = clamp(np.where(target == NOTHING, DART_IDLE, radius * inverse_distance), *DART_RANGE)
    darts = looks.goals.settings.darts
    roams = turns["is_leisurely"] & ~has_place(turns) & looks.goals.settings.use_human_turns
    spread = spread * darts * ~turns["is_fixation"]
    spread = np.where(turns["is_cued"], np.minimum(spread, DART_ON_CUE), spread)
    count = noise.event_count(looks.seeds, "dart", looks.clock / scene.fps, DART_PERIOD)
    axes = [noise.signed(looks.seeds, f"dart {axis}", count) for axis in ("across", "up")]
    roaming = DART_ROAMING * (np.minimum(darts, 1) * np.minimum(darts, 1.5))[..., None]
    spread = np.where(roams[..., None], roaming, DART_AXES * spread[..., None])
    return np.stack(axes, axis=-1) * spread
