"""When to set off for a cue, so that the gaze gets there on its frame and not long before."""

import numpy as np

from .. import turn_timing
from ..arrays import Bools, Floats, Ints, ease, length
from ..joint_limits import EYE_RANGE
from ..turn_timing import LONGEST, WIND_UP_TIME
from .goals import Goals
from .turns import Turns

LONGEST_LEAD = 1.9  # A turn starts at most this many seconds before its cue.
SHORTEST_LEAD = 0.25  # With fewer seconds than this between two cues, the turn cuts into the first.
BRIEFEST = 0.25  # A look is skipped if the turn would leave it fewer seconds than this.
JUMP_SPEED = np.radians(300)  # A target that goes further than this in a second has jumped.
EYE_RANGE_USED = 0.8  # The eyes may use this share of their range on the cue's first frame.
NEAR = np.radians(4)  # If the eyes have less than this to spare, the head itself must arrive.
NEAR_TIME = 0.33  # A head that arrives spends at most this many seconds within `NEAR` of the cue.
HEAD_DELAY = 0.05  # The head sets off this many seconds after the eyes.
CUED_TIME = 0.7  # A turn to a cue takes this share of the time of an uncued one.
EARLIEST = 0.22  # The eyes set off at most these seconds early, if they can reach without the head.
SETTLED = np.radians(1.5)  # The head is this near,
SETTLE_TIME = (0.3, 0.1)  # these seconds into the cue, and so many more for each radian.
WITHOUT_TAIL = 0.6  # A turn that must stop on its frame gets this share of a human turn's time.
SHARES = np.linspace(0, 1, 65)  # A turn's progress is searched at these shares of its time.


def set_off(turn: Turns, earlier: Turns, earliest: int, goals: Goals) -> int:
    """Time `turn`, of shape (1,), in place. Returns how many of the `earlier` turns remain.

    It sets off no sooner than the frame `earliest`, and may do so before the range starts.
    """
    fps = goals.scene.fps
    arrival = round(turn["deadline"][0] * fps)
    soonest = arrival - int(LONGEST_LEAD * fps)
    frames = np.arange(min(max(soonest, earliest), arrival - 1), arrival)
    inside = np.maximum(frames, 0)
    turn["target_jump"] = _last_jump(turn, np.append(inside, arrival), goals)

    remaining = earlier["frame"].searchsorted(frames)
    if len(earlier):
        last = earlier[remaining - 1]
        is_brief = (frames - last["frame"] < BRIEFEST * fps) & (last["frame"] >= soonest)
        remaining -= is_brief & ~last["is_cued"] & (remaining > 1)
    eye_step, head_step, spare = _steps(turn, earlier, remaining, inside, arrival, goals)
    duration, needed, head_arrives = _head_timing(turn, head_step, spare, inside, goals)
    eye_time = turn_timing.saccade_duration(eye_step, goals.settings.at(inside).eye_speed.ravel())

    # Use the first frame that is not too early, so that later keys cannot change earlier frames.
    room = (arrival - frames) / fps
    at = int((room - 1 / fps <= np.maximum(needed, eye_time)).argmax())
    hurry = min(room[at] / max(needed[at], 1e-6), 1)
    turn["frame"], turn["time"] = inside[at] if remaining[at] else 0, frames[at] / fps
    turn["head_duration"], turn["head_arrives"] = duration[at] * hurry, head_arrives[at]
    turn["head_time"] = arrival / fps - needed[at] * hurry
    if not head_arrives[at]:
        turn["head_time"] += HEAD_DELAY * hurry
    return int(remaining[at])


def _last_jump(turn: Turns, frames: Ints, goals: Goals) -> int:
    gaze = goals.gaze(np.tile(turn, (len(frames), 1)), frames)[:, 0, :2]
    jumped = length(np.diff(gaze, axis=0)) * goals.scene.fps > JUMP_SPEED
    return int(frames[1:][jumped].max(initial=0))


def _steps(
    turn: Turns, earlier: Turns, remaining: Ints, frames: Ints, arrival: int, goals: Goals
) -> tuple[Floats, Floats, Floats]:
    """For each frame to set off on: the eyes' turn, the head's, and the eye range left to spare."""
    from_gaze = from_head = goals.body.ahead[frames]
    own = np.tile(turn, (len(frames), 1))
    if len(earlier):
        before, is_first = earlier[remaining - 1, None], (remaining == 0)[:, None, None]
        gaze = goals.gaze(before, frames)
        unturned = np.pad(from_head, ((0, 0), (0, 0), (0, 1)))
        head = np.where(is_first, unturned, goals.head(before, frames, gaze))
        from_gaze, from_head = np.where(is_first, from_gaze, gaze[..., :2]), head[..., :2]
        own["head_before"] = head - unturned
    gaze = goals.gaze(own, frames)
    eye_step = length(gaze[..., :2] - from_gaze)[:, 0]
    head_step = (goals.head(own, frames, gaze)[..., :2] - from_head)[:, 0]

    then = np.full(len(frames), arrival)
    gaze = goals.gaze(own, then)
    in_head = length((gaze - goals.head(own, then, gaze))[:, 0, :2] / EYE_RANGE)
    spare = EYE_RANGE_USED * goals.settings.at(frames).eye_limit.ravel() - in_head
    return eye_step, head_step, np.where(turn["with_eyes"], spare, 0)


def _head_timing(
    turn: Turns, step: Floats, spare: Floats, frames: Ints, goals: Goals
) -> tuple[Floats, Floats, Bools]:
    """The turn's duration, the seconds needed before the arrival, and whether it ends there."""
    settings = goals.settings.pick(frames, np.zeros_like(frames))
    size, asked = length(step), turn["turn_time"]
    human = settings.use_human_turns & np.isnan(asked)
    own = turn_timing.duration(size, turn["speed_factor"], turn["idle_share"], settings)

    duration = np.where(np.isnan(asked), CUED_TIME * np.minimum(own, LONGEST), asked)
    done = turn_timing.progress(SHARES[:, None], 1.0, size, human)
    left = length(step / EYE_RANGE) * (1 - done)
    share = SHARES[(left <= np.maximum(spare, 0)).argmax(axis=0)]
    # The eyes go straight there, so the head has little time before the cue, and may have to hurry.
    settles = SHARES[(size * (1 - done) <= SETTLED).argmax(axis=0)] + 1e-6
    late = SETTLE_TIME[0] + SETTLE_TIME[1] * size
    longest = np.maximum((EARLIEST + late) / settles, late / np.maximum(settles - share, 1e-6))
    duration = np.where(np.isnan(asked), np.minimum(duration, longest), duration)
    settling = np.where(np.isnan(asked), np.minimum(settles * duration - late, EARLIEST), 0)
    share = share + WIND_UP_TIME * 2 * settings.anticipation * (1 - share)
    with_eyes = HEAD_DELAY + np.maximum(share * duration, settling)

    near = 1 - SHARES[(size * (1 - ease(SHARES[:, None])) <= NEAR).argmax(axis=0)]
    alone = np.minimum(own * np.where(human, WITHOUT_TAIL, 1), NEAR_TIME / near)
    alone = np.where(np.isnan(asked), alone, asked)
    head_arrives = (spare < NEAR) & ((size > NEAR) | ~turn["with_eyes"])
    lead = np.select([head_arrives, spare < NEAR], [alone, HEAD_DELAY], with_eyes)
    return np.where(head_arrives, alone, duration), lead, head_arrives
