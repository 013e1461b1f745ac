"""Where the eyes point on each frame.

They are aimed in trunk space, so they counter a turn of the head with no rule for it.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, length, mix, shifted
from ..geometry import direction_of
from ..looks import Manner
from ..turn_timing import saccade_duration
from . import hops
from .jumps import Jumps, follow
from .looks_per_frame import LookFrames

HANDOVER = 0.3  # The eyes are taken from the animator, or given back, over this many seconds.
UNFOCUSED = 1 / 8  # One over the metres at which the eyes meet in thought.


@dataclass(frozen=True)
class Gaze:
    """The eyes' aim in trunk space. Arrays have shape (F, C) unless another is given."""

    goal: Floats  # (F, C, 3): the target's yaw and pitch, and one over its distance.
    in_manner: Floats  # (F, C, 2): how far from that its manner takes the eyes.
    angles: Floats  # (F, C, 2), as seen from where the eyes are without gaze.
    inverse_distance: Floats
    weight: Floats  # 0 leaves the eyes to the animator.
    cued: Floats  # 1 in a cue, easing to 0 outside it.
    avoids_camera: Floats  # 1 in a look that is pushed out of the camera's cone, easing likewise.
    lids: Floats  # From -1, narrowed, to 1, wide.

    @property
    def goal_point(self) -> Floats:
        return direction_of(self.goal) / self.goal[..., 2:]


def move(looks: LookFrames, goal: Floats, in_manner: Floats) -> Gaze:
    """`goal` is as from `Goals.gaze`."""
    scene, turns = looks.goals.scene, looks.turns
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
    lids = np.where(np.isnan(turns["lids"]), looks.goals.settings.lids, turns["lids"])
    thinks = (turns["manner"] == Manner.THINK) & turns["is_told"]
    fades = np.stack(
        [thinks, turns["with_eyes"], turns["is_cued"], turns["avoids_camera"], lids], -1
    )
    steps, starts = (fades - shifted(fades, -1))[frames, rows], turns["time"][frames, rows]
    durations, deadlines = np.full(len(rows), HANDOVER), looks.deadlines[frames, rows]
    fades = follow(fades, scene.times, Jumps(frames, rows, steps, starts, durations, deadlines))
    thinks, *fades = np.moveaxis(fades, -1, 0)
    nearness = mix(path[..., 2], np.minimum(path[..., 2], UNFOCUSED), thinks)
    return Gaze(goal, in_manner, path[..., :2] + in_manner, np.maximum(nearness, 1e-6), *fades)


def _saccades(looks: LookFrames, frames: Ints, rows: Ints, steps: Floats) -> Jumps:
    turns, begins = looks.turns[frames, rows], looks.begins[frames, rows]
    speed, size = looks.goals.settings.pick(frames, rows).eye_speed, length(steps[:, :2])
    starts = np.where(begins, turns["time"], looks.goals.scene.times[frames])
    room = np.where(begins & turns["arrives"], turns["deadline"] - starts, np.inf)
    durations = np.minimum(saccade_duration(size, speed), room)
    return Jumps(frames, rows, steps, starts, durations, looks.deadlines_of(frames, rows))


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
