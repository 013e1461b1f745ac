"""How long a turn of the head or the eyes takes, and how it speeds up and slows down."""

import numpy as np

from .arrays import Bools, Floats, clamp, ease, mix
from .settings import Settings

TYPICAL = np.radians(30)
SMALLEST = np.radians(3)  # A smaller turn takes as long as this one.
GROWTH = 0.42  # A turn's time goes with this power of its size.
CLASSIC_TIME = 0.6  # Seconds for a typical turn to an object.
HUMAN_TIME = 0.9  # Seconds for the visible part of that turn, with human timing.
HUMAN_STRETCH = 1.8  # With all of its slow tail, a human turn lasts this many times as long.
TAIL = 2.2  # The slow part of a human turn lasts this many times as long as the brisk part.
SLOW_SHARE = (0.18, 0.355)  # The slow part covers this share of a tiny turn, and of a `LARGE` one.
LARGE = 0.7  # Radians.
SLOWEST = 3.5  # Seconds.
# A turn's tail is cut short to be over in this many seconds, so that a note cannot reach further.
LONGEST = 2.3
WIND_UP_TIME = 0.25  # At an Anticipation of 1, the share of a turn's time that it winds up for.
TURN_OVER = LONGEST + 0.25  # A turn is over this long after its look begins, with all delays.
SACCADE = (0.018, 0.0026 * 180 / np.pi)  # Seconds, and seconds a radian.


def duration(size: Floats, speed_factor: Floats, idle_share: Floats, settings: Settings) -> Floats:
    """Seconds for a turn of `size` radians. The other two are as in `looks.Details`."""
    size, human = np.maximum(size, SMALLEST), settings.use_human_turns
    scale = (size / TYPICAL) ** GROWTH
    # With human timing, an idle speed is the mean speed of a typical turn.
    idle = np.where(human, scale * TYPICAL, size)
    idle /= mix(settings.idle_speed_min, settings.idle_speed_max, idle_share)
    speed = settings.object_speed * np.maximum(speed_factor, 1e-6)
    seconds = np.where(
        speed_factor > 0, np.where(human, HUMAN_TIME, CLASSIC_TIME) * scale / speed, idle
    )
    return np.minimum(seconds * np.where(human, HUMAN_STRETCH, 1.0), SLOWEST)


def progress(elapsed: Floats, duration: float, size: Floats | float, human: Bools | bool) -> Floats:
    """The share of a turn that is done after `elapsed` seconds, with either kind of timing."""
    classic = classic_progress(elapsed, duration)
    return np.where(human, human_progress(elapsed, duration, size), classic)


def classic_progress(elapsed: Floats, duration: Floats | float) -> Floats:
    return ease(elapsed / np.minimum(duration, LONGEST))


def human_progress(elapsed: Floats, duration: Floats | float, size: Floats | float) -> Floats:
    """A brisk movement and a slow one begin together."""
    brisk, slow = _bell(elapsed * TAIL / duration), _bell(elapsed / np.minimum(duration, LONGEST))
    return mix(brisk, slow, mix(*SLOW_SHARE, np.minimum(size / LARGE, 1)))


def _bell(share: Floats) -> Floats:
    """The integral of u²(1-u)³: it starts and ends without a jerk, and is fastest at 0.4."""
    share = clamp(share, 0.0, 1.0)
    return share**3 * (20 + share * (-45 + share * (36 - 10 * share)))


def saccade_duration(size: Floats, eye_speed: Floats) -> Floats:
    """The eyes stop at their limit, so no saccade is longer than a radian."""
    return (SACCADE[0] + SACCADE[1] * np.minimum(size, 1)) / eye_speed
