"""From the direction of a head to the places that its eyes hold, one after another.

The numbers are fitted to the real eyes of people in EyeNavGS (Ding and others, 2025). Time is
counted in steps of 1/24 s, whatever the scene's frame rate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .. import noise
from ..arrays import Bools, Floats, Ints, ease, length, mix, sample, shifted, smooth, unit, windows
from ..geometry import angle_between, cross

RATE = 24  # Steps a second.
SMOOTHING = 2  # Steps each way. This takes out a capture's noise, and animation on twos.
# A swing about where the head mostly is, over these steps each way, is no turn if it is small. In a
# walk it may be larger.
BOB_STEPS, BOB, WALKING_BOB = 13, np.radians(3.5), np.radians(9)
# The eyes are off the head's direction by a sum of how the head moves from now to other steps. Each
# movement counts up to `MOST_COUNTED`, since a faster turn takes the eyes little further.
WEIGHTS = {-16: -0.65, -3: -2.05, 3: 0.88, 10: -0.13}
MOST_COUNTED = np.radians(9.75)
# The eyes go at most this far past where a turn ends: on a head that holds and turns, and on one
# that never rests.
PAST_THE_END = np.radians((1.5, 30))
ONSET, ONSET_STEPS = np.radians(1.4), 4  # A turn sets off when the head gains this much in 4 steps.
ONSET_DELAY = 1  # That is seen early, and the eyes set off this many steps after it.
SHORTEST = 4  # Steps from one jump to the next.
STRAIN = np.radians(64)  # The eyes jump when how far they are behind, times the steps, passes this.
STRAIN_SPREAD = 2.7  # By chance, that is up to this many times more or less.
REST_PERIOD = 1.1  # Seconds between the small jumps of a rest.
AVERAGED, ADVANCE = 16, 0.6  # A fixation is the mean over at most 16 steps, starting 0.6 later.
SCATTER = np.radians((2.0, 1.3))  # The most that chance moves it sideways and up, on a still head,
BUSY_SCATTER = np.radians((4.9, 5.2))  # and what is added to that on a head that never rests.
# On a head that holds and turns, the eyes go straight to where it will be after these steps, as far
# as they can reach.
FORESEEN, REACH = 14, np.radians(24)
SLIGHT = np.radians(4)  # They make no further jump for less than this.
MOVING = np.radians(15)  # Radians a second.
STILL = np.radians(1.8)  # A head that moves less than this in 8 steps rests.
STILL_SHARE = (0.3, 0.5)  # The shares of the time for which a busy head and a calm one do.
WIDE, WIDE_STEPS = np.radians(25), 16  # A wide turn goes this far in these steps.


@dataclass(frozen=True)
class Fixations:
    """N of them, in order. Directions are unit vectors in the world."""

    times: Floats  # When the eyes set off, in seconds.
    directions: Floats
    heads: Floats  # (N, 2, 3): where the head has got to with each, and a moment later.
    head_times: Floats  # (N, 2)
    opens_wide_turn: Bools
    rested: Floats  # How far the head has moved in the two seconds up to each, in radians.


def read(
    face: Floats, up: Floats, walking: Floats, darts: Floats, seed: Ints, times: Floats, fps: float
) -> Fixations:
    """The arrays have a value for each frame. Chance is drawn by `times`.

    No fixation depends on the head more than about 2 s after it starts.
    """
    frames = np.arange(int((len(face) - 1) / fps * RATE) + 1) * fps / RATE
    face = unit(sample(smooth(face, SMOOTHING * fps / RATE), frames))
    face, darts = _without_bob(face, sample(walking, frames)), sample(darts, frames)
    times = sample(times, frames)
    slots = np.round(times * RATE).astype(int)
    rests = noise.event_count(seed, "rest", times, REST_PERIOD)[:, 0]
    # With fewer darts, the eyes stay nearer the middle and hold each place for longer.
    lively, busy = np.minimum(darts, 1) ** 2, _busy(face)
    wanted = _wanted(face, mix(PAST_THE_END[0], PAST_THE_END[1], busy * lively))
    onsets, is_turning = _onsets(face, 2 - lively), length(shifted(face, 5) - face) > ONSET
    # A rest's jumps also end any chain of jumps that follow from each other, so edits stay local.
    forced = onsets | ((rests != shifted(rests, -1)) & ~_any_within(onsets, -16, 7))
    foreseen, foresight = _foreseen(face), is_turning * (1 - busy)
    chance = noise.signed(seed, "fixation", slots)
    limits = STRAIN * STRAIN_SPREAD**chance * (3 - 2 * lively * busy)
    soonest = np.maximum((SHORTEST + 1.5 * chance).round(), SHORTEST).astype(int).tolist()

    def is_due(start: int, later: Ints) -> Bools:
        """When the eyes have been left far behind, or the head is about to catch up with them."""
        due = length(wanted[later] - wanted[start]) * (later - start) > limits[start]
        if foresight[start] > 0.5:
            onward, head = foreseen[later] - foreseen[start], face.take(later + 5, 0, mode="clip")
            due |= (length(onward) > SLIGHT) & (((head - foreseen[start]) * onward).sum(-1) > 0)
        return due & (later >= start + soonest[start])

    starts = _starts(forced, is_due)
    stops = np.minimum(np.append(starts[1:], len(face)), starts + AVERAGED)
    sums = np.cumsum(np.concatenate([0 * wanted[:1], wanted, wanted[-1:]]), axis=0)
    aims = unit(sample(sums, stops + ADVANCE) - sample(sums, starts + ADVANCE))
    aims = unit(mix(aims, foreseen[starts], foresight[starts, None]))
    scatter = SCATTER * _pairs(seed, "rest", rests[starts])
    scatter += BUSY_SCATTER * _pairs(seed, "busy", slots[starts]) * busy[starts, None]
    (across, above), up = (scatter * darts[starts, None]).T, unit(sample(up, frames[starts]))

    arrivals = np.where(is_turning[starts], np.maximum(stops, starts + 8), starts)
    ends = np.minimum(arrivals[:, None] + (0, 5), len(face) - 1)
    earlier = np.maximum(starts[:, None] - np.array([1, 2]) * RATE, 0)
    return Fixations(
        times=starts / RATE,
        directions=unit(aims + across[:, None] * cross(up, aims) + above[:, None] * up),
        heads=face[ends],
        head_times=ends / RATE,
        opens_wide_turn=_opens_wide_turn(face, starts),
        rested=angle_between(face[earlier], face[ends[:, :1]]).max(axis=1),
    )


def _pairs(seed: Ints, purpose: str, slots: Ints) -> Floats:
    return np.stack([noise.signed(seed, f"{purpose} {axis}", slots) for axis in "xy"], axis=1)


def _foreseen(face: Floats) -> Floats:
    """Where the head is going, or as far toward that as the eyes can get on landing."""
    landed = shifted(face, 3)
    way = shifted(face, FORESEEN) - landed
    size = np.where(length(way) < REACH + SLIGHT, length(way), REACH)
    return unit(landed + unit(way) * size[:, None])


def _without_bob(face: Floats, walking: Floats) -> Floats:
    """A nod or the bob of a walk is taken out. A turn passes unchanged, however quick it is."""
    steady = np.median(windows(face, BOB_STEPS), axis=-1)
    is_turn = ease(length(face - steady) / mix(BOB, WALKING_BOB, walking) - 1)
    return unit(mix(steady, face, is_turn[:, None]))


def _busy(face: Floats) -> Floats:
    """0 for a head that holds and turns, and 1 for a head that never rests."""
    is_still = length(shifted(face, 4) - shifted(face, -4)) < STILL
    share = windows(shifted(is_still, -9), 21).mean(axis=-1)
    return 1 - ease((share - STILL_SHARE[0]) / np.ptp(STILL_SHARE))


def _wanted(face: Floats, past_the_end: Floats) -> Floats:
    """Where the eyes would be on each step, if they could glide."""
    offset = sum((w * _counted(shifted(face, at) - face) for at, w in WEIGHTS.items()), 0 * face)
    way = unit(offset)
    to_go = np.max([((shifted(face, at) - face) * way).sum(axis=-1) for at in range(0, 17, 4)], 0)
    return unit(face + way * np.minimum(length(offset), to_go + past_the_end)[:, None])


def _counted(moves: Floats) -> Floats:
    return unit(moves) * MOST_COUNTED * np.tanh(length(moves) / MOST_COUNTED)[:, None]


def _onsets(face: Floats, patience: Floats) -> Bools:
    coming, past = shifted(face, ONSET_STEPS) - face, face - shifted(face, -ONSET_STEPS)
    gains = ((coming - past) * unit(coming)).sum(axis=-1) > ONSET * patience
    return shifted(gains & ~_any_within(gains, -SHORTEST, -1), -ONSET_DELAY)


def _any_within(flags: Bools, first: int, last: int) -> Bools:
    counts = np.append(0, np.cumsum(flags))
    steps = np.arange(len(flags))
    return counts.take(steps + last + 1, mode="clip") > counts.take(steps + first, mode="clip")


def _starts(forced: Bools, is_due: Callable[[int, Ints], Bools]) -> Ints:
    """The steps that are `forced`, and between them the first that is due after each start."""
    found, bounds = [], np.flatnonzero(forced[SHORTEST:]) + SHORTEST
    for start, stop in pairwise([0, *bounds.tolist(), len(forced)]):
        while start < stop:
            found.append(start)
            later = np.arange(start + SHORTEST, stop - SHORTEST + 1)
            due = later[is_due(start, later)]
            start = int(due[0]) if len(due) else stop
    return np.array(found)


def _opens_wide_turn(face: Floats, starts: Ints) -> Bools:
    """For each turn, the fixation with which the head is first well under way."""
    is_wide = angle_between(shifted(face, WIDE_STEPS - 2), shifted(face, -2)) > WIDE
    is_wide &= angle_between(shifted(face, 1), face) * RATE > MOVING
    first = np.flatnonzero(is_wide & ~_any_within(is_wide, -RATE // 2, -1))
    return np.isin(np.arange(len(starts)), starts.searchsorted(first, "right") - 1)
