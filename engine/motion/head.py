"""Where the head and chest point on each frame."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import noise
from ..arrays import Floats, Ints, clamp, ease, length, mix, shifted, smooth
from ..geometry import roll_of
from ..joint_limits import PARALLAX, Limits
from .goals import has_place
from .head_turns import HeadTurns
from .jumps import Jumps, follow
from .looks_per_frame import LookFrames
from .turns import random_share
from .ways_of_turning import Pursuit

SMOOTHING = 0.15  # The head follows a target's path averaged over this many seconds each way.
PURSUIT = np.radians((150, 300))  # Between these speeds a target becomes too fast for the neck.
# The chest lags by these seconds and is this much slower. So is the lowest bone of the spine.
CHEST_LAG, WAIST_LAG = (0.08, 1.25), (0.16, 1.5)
DRIFT = np.radians((2.0, 1.7, 2.4))  # The most yaw, pitch and roll that the head wanders by.
DRIFT_WAVES = (("slow", 1.7, 0.65), ("quick", 0.45, 0.35))  # A noise purpose, seconds and a share.
DRIFT_ON_CUE = 0.55  # The share of the drift that is left during a cue.
BREATH, BREATH_TIME = 0.22, (3.4, 4.6)  # The breath's share of the drift in pitch, and its seconds.
WITH_MANNER = 0.25  # The head goes along with a manner, smoothed and late by this many seconds.
OFF_CUE = np.radians(4)  # Smoothing takes the head at most this far off a cue's target.
TILT = np.radians(8)  # The largest tilt that is drawn at random for a look.
TILT_TIME = 1.5  # That tilt takes at least this many seconds, however quick the turn is.
TILT_WITH_YAW = (-0.01, 0.03)  # Each character also tilts by a share of its yaw in this range.


@dataclass(frozen=True)
class Head:
    """The head's aim in trunk space. Arrays have shape (F, C) unless another is given."""

    angles: Floats  # (F, C, 2), as seen from where the eyes are without gaze.
    inverse_distance: Floats
    roll: Floats
    chest: Floats  # Yaw.
    waist: Floats  # The same, as the lowest bone of the spine has it, which is later.
    weight: Floats  # 0 leaves the head to the animator.
    low: Floats  # (F, C, 2): as in `Limits`.
    high: Floats


def move(looks: LookFrames, in_manner: Floats) -> Head:
    scene, body, settings = looks.goals.scene, looks.goals.body, looks.goals.settings
    turns, (goal, a_frame_late) = looks.turns, _goal(looks)
    path, (chest, waist), head_turns = _follow_goal(looks, goal, a_frame_late)

    def eased(values: Floats, timing: HeadTurns) -> Floats:
        """Values that change with the look, blended in step with its turn."""
        at = timing.frames, timing.rows
        steps = (values - shifted(values, -1))[at] * looks.begins[at][:, None]
        return follow(values, scene.times, timing.jumps(steps), timing.plain_progress)

    # Without eyes to make up for them, nods and drift would take the face off a cue.
    secondary = np.where(turns["is_cued"] & ~turns["with_eyes"], 0.0, 1.0)
    amount = settings.drift * (secondary * np.where(turns["is_cued"], DRIFT_ON_CUE, 1))
    drift = np.moveaxis(_drift(looks) * DRIFT * amount[..., None], -1, 0)
    values = np.stack([*drift, secondary, turns["with_head"], np.nan_to_num(turns["tilt"])], -1)
    values = eased(values, head_turns)
    drift, (secondary, weight, tilt) = values[..., :3], np.moveaxis(values[..., 3:], -1, 0)
    slow = np.maximum(head_turns.durations, TILT_TIME * ~head_turns.is_fixed)
    random_tilt = eased(_random_tilt(looks, goal[..., 0]), replace(head_turns, durations=slow))

    keep = settings.keep_pose[..., None]
    nods = body.nods * (settings.acting * secondary)[..., None]
    angles = path[..., :2] + drift[..., :2] + mix(nods, body.face - body.pose, keep)
    along = (1 - settings.holding) * np.nan_to_num(turns["head_share"], nan=1)
    along = along * np.where(turns["is_told"], 1, np.minimum(settings.drift, 1))
    late = round(WITH_MANNER * scene.fps)
    angles += smooth(shifted(in_manner * along[..., None], -late), late)
    limits = Limits.of(settings, body.pose, keep * body.face)
    angles = limits.apply(angles, chest, PARALLAX)

    posed, kept = roll_of(scene.face), np.maximum(settings.acting, settings.keep_pose)
    # A positive roll raises the left ear, and a positive tilt lowers it.
    roll = drift[..., 2] + kept * posed - tilt
    for way, applies in looks.goals.ways:
        roll += np.where(applies, way.roll(scene, angles, kept, random_tilt[..., 0]), 0)
    most = np.maximum(settings.roll_limit, kept * np.abs(posed))
    inverse_distance = np.maximum(path[..., 2], 1e-6)
    roll, weight = clamp(roll, -most, most), clamp(weight, 0, 1)
    return Head(angles, inverse_distance, roll, chest, waist, weight, limits.low, limits.high)


def _goal(looks: LookFrames) -> tuple[Floats, Floats]:
    """Where the head would point with no delay, and the same for the target a frame earlier.

    Each is (F, C, 4): yaw, pitch, one over the distance, and the chest's yaw.
    """
    goals, turns, frames = looks.goals, looks.turns, looks.frames
    points, used = goals.scene.points, np.unique(turns["target"])
    smoothed = np.empty_like(points)
    smoothed[:, used] = smooth(points[:, used], SMOOTHING * goals.scene.fps)
    for_cues = np.empty_like(points)
    for_cues[:, used] = smooth(points[:, used], 2 * SMOOTHING * goals.scene.fps)

    def with_target_at(then: Ints) -> Floats:
        pursuit = Pursuit(
            goals.scene, goals.settings, then, partial(goals.places, turns, points=smoothed)
        )
        places = pursuit.places_on(then)
        for way, applies in goals.ways:
            places = np.where(applies[..., None], way.followed_places(places, pursuit), places)
        if turns["is_cued"].any():
            # Under a cue the head may be off only by what the eyes make up for.
            exact = goals.places(turns, then)
            way = goals.places(turns, then, for_cues) - exact
            most = OFF_CUE * length(exact - goals.scene.eyes) * turns["with_eyes"]
            near = exact + way * np.minimum(most / (length(way) + 1e-12), 1)[..., None]
            places = np.where(turns["is_cued"][..., None], near, places)
        gaze = goals.gaze(turns, frames, places, looks.sides)
        head = goals.head(turns, frames, gaze)
        return np.concatenate([head[..., :2], gaze[..., 2:], head[..., 2:]], axis=-1)

    now = with_target_at(frames)
    return now, with_target_at(shifted(frames, -1)) if has_place(turns).any() else now


def _follow_goal(
    looks: LookFrames, goal: Floats, a_frame_late: Floats
) -> tuple[Floats, list[Floats], HeadTurns]:
    """The head's path (F, C, 3), the yaw of the chest and the waist (F, C), and the turns."""
    scene = looks.goals.scene
    turning = (looks.begins | looks.crosses)[..., None]
    step, target_step = goal - shifted(goal, -1), goal - a_frame_late
    # Only the target's own motion can be too fast. The sway of the trunk is always countered.
    too_fast = ease((length(target_step[..., :2]) * scene.fps - PURSUIT[0]) / np.ptp(PURSUIT))
    lost = target_step * too_fast[..., None]
    pursuit = np.where(turning, 0, step - lost)
    before, after = shifted(pursuit, -1), shifted(pursuit, 1)
    jump = np.where(turning, step - before, lost)
    velocity_change = np.where(turning, (after - before) * scene.fps, 0)
    if scene.first == 0:
        # The shot opens with the head as it was animated.
        jump[0] = goal[0] * np.array([1, 1, 0, 1])
        jump[0, :, :2] -= looks.goals.body.ahead[0]
        velocity_change[0] = 0

    frames, rows = at = np.nonzero(turning[..., 0] | (too_fast > 0))
    steps, changes = jump[at], velocity_change[at]
    velocity = shifted(target_step, 1)[frames, rows, :2] * scene.fps
    turns = HeadTurns.of(looks, frames, rows, steps[:, :2], velocity)
    arc, closing = np.asarray(turns.shape.arc), np.asarray(turns.shape.closing)
    head_jumps = replace(
        turns.jumps(steps[:, :3]),
        arcs=steps[:, [1, 0, 2]] * np.array([-1, 1, 0]) * arc[:, None],
        velocity_changes=changes[:, :3] + closing[:, None] * steps[:, :3],
        closing=closing,
    )
    spine = []
    for delay, slower in (CHEST_LAG, WAIST_LAG):
        # The spine lags behind the head, unless that would make the head late for a cue.
        starts = turns.starts + delay * ~(looks.begins[at] & looks.turns["head_arrives"][at])
        own = replace(
            turns, starts=starts, durations=turns.durations * np.where(turns.is_fixed, 1, slower)
        )
        jumps = replace(own.jumps(steps[:, 3:]), velocity_changes=changes[:, 3:])
        spine.append(follow(goal[..., 3:], scene.times, jumps, own.progress)[..., 0])
    return follow(goal[..., :3], scene.times, head_jumps, turns.progress), spine, turns


def _random_tilt(looks: LookFrames, yaw: Floats) -> Floats:
    """(F, C, 1): the tilt that a character gives to a look whose style sets none."""
    turns = looks.turns
    tilt = (
        TILT * (random_share(turns, "tilt") - random_share(turns, "tilt back")) * ~turns["is_cued"]
    )
    tilt += mix(*TILT_WITH_YAW, noise.draw(turns["seed"], "tilter")) * yaw
    return (tilt * looks.goals.settings.expression * np.isnan(turns["tilt"]))[..., None]


def _drift(looks: LookFrames) -> Floats:
    """(F, C, 3): slow noise from -1 to 1, for yaw, pitch and roll."""
    scene = looks.goals.scene

    def on(clock: Ints) -> Floats:
        axes = [
            sum(
                share * noise.smooth_noise(looks.seeds, f"{wave} {axis}", clock / scene.fps, period)
                for wave, period, share in DRIFT_WAVES
            )
            for axis in ("yaw", "pitch", "roll")
        ]
        period = mix(*BREATH_TIME, noise.draw(looks.seeds, "breath"))
        phase = clock / scene.fps / period + noise.draw(looks.seeds, "breath phase")
        axes[1] = axes[1] + BREATH * np.sin(2 * np.pi * phase)
        return np.stack(axes, axis=-1)

    drift, uncut = on(looks.clock), shifted(looks.clock, -1) + 1
    frames, rows = at = np.nonzero((looks.clock != uncut) & (looks.frames > 0)[:, None])
    if not len(frames):
        return drift
    # The noise jumps where time has been put in or taken out, so that is blended over a second.
    ones = np.ones(len(frames))
    jumps = Jumps(frames, rows, (drift - on(uncut))[at], scene.times[frames], ones, ones * np.inf)
    return follow(drift, scene.times, jumps)
