"""Where the gaze goes when nothing holds it."""

from dataclasses import dataclass
from math import radians

import numpy as np

from .. import noise
from ..arrays import Bools, Floats, Ints, clamp, mix

PERIOD = 1.7  # Mean seconds between jumps, at a restlessness of 1.
JITTER = 0.8  # A jump falls anywhere in this share of its period.
LARGE_SHARE = 0.45
SMALL_YAW, LARGE_YAW = (radians(4), radians(14)), (radians(18), radians(55))
PITCH_SHARE = 0.3
# A jump starts from this share of the present gaze angle, so daydreams return to straight ahead.
KEPT_BY_SMALL, KEPT_BY_LARGE = 0.9, 0.5
# People turn in bursts and then rest. Each burst begins a spell of this many periods, and lasts for
# a share of it in this range.
SPELL, BURST = 17, (0.22, 0.62)
RESTING_YAW = (radians(3), radians(11))
COMFORTABLE, KEPT_FOR_A_REST = radians(20), 0.25  # A rest is not spent further round than this.
KEPT_BY_AXIS = np.array([1.0, 0.6])
RANGE = np.radians((55, 18))
DEPTHS = (1.5, 8.0)
DEPTH_STEP = 1.3  # The most that a jump multiplies or divides the depth by.
SPEED_SPREAD = 1.15  # No two turns toward objects take quite the same time.


@dataclass(frozen=True)
class IdleDraws:
    """The jump that each character would make on each tick: (K, C), or (K, C, 2) for angles."""

    resting: Bools
    due: Bools
    jump: Floats
    kept: Floats
    depth_factor: Floats
    idle_share: Floats
    curvature: Floats
    speed_factor: Floats


def idle_draws(ticks: Ints, seeds: Ints, periods: Floats, rests: Bools) -> IdleDraws:
    """`periods` counts the daydream periods gone by, on the tick before the first and on each."""
    slots, whole = ticks[:, None], np.floor(periods).astype(int)
    jumps_so_far = whole + (periods - whole >= JITTER * noise.draw(seeds, "jump", whole))
    spells, share = np.divmod(periods[1:] / SPELL, 1)
    resting = rests & (share > mix(*BURST, noise.draw(seeds, "burst", spells.astype(int))))
    large = (noise.draw(seeds, "large", slots) < LARGE_SHARE) & ~resting
    size, tilt = noise.draw(seeds, "size", slots), noise.signed(seeds, "tilt", slots)
    side = np.sign(noise.signed(seeds, "side", slots))
    yaw = np.where(large, mix(*LARGE_YAW, size), mix(*SMALL_YAW, size))
    yaw = np.where(resting, mix(*RESTING_YAW, size), yaw)
    return IdleDraws(
        resting=resting,
        due=np.diff(jumps_so_far, axis=0) > 0,
        jump=np.stack([side * yaw, PITCH_SHARE * tilt * yaw], axis=-1),
        kept=np.where(large, KEPT_BY_LARGE, KEPT_BY_SMALL),
        depth_factor=DEPTH_STEP ** noise.signed(seeds, "depth", slots),
        idle_share=noise.draw(seeds, "speed", slots),
        curvature=noise.signed(seeds, "bend", slots),
        speed_factor=SPEED_SPREAD ** noise.signed(seeds, "pace", slots),
    )


def destination(gaze: Floats, draws: IdleDraws, index: int) -> Floats:
    """(C, 2): the end of a jump from `gaze`; both are measured from straight ahead."""
    strains = draws.resting[index] & (np.abs(gaze[:, 0]) > COMFORTABLE)
    kept = np.where(strains, KEPT_FOR_A_REST, draws.kept[index])
    start, jump = gaze * kept[:, None] * KEPT_BY_AXIS, draws.jump[index]
    return clamp(np.where(np.abs(start + jump) > RANGE, start - jump, start + jump), -RANGE, RANGE)
