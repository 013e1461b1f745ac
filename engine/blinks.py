"""When a character blinks by itself."""

from itertools import compress

import numpy as np

from . import noise
from .arrays import Bools, Floats, Ints, mix, shifted
from .looks import Blink
from .settings import integral

LARGE_SHIFT = np.radians(20)
EARLY = 1.5  # A large shift of the gaze brings a blink forward by up to this many seconds.
TALKING = 7 / 17  # The blinks that talking adds, as a share of those at rest.
AT_A_PAUSE = 0.3 / 17  # Times the blinks a minute, this is the chance of one at a pause in speech.
ON_A_TURN = 0.68  # The chance of a blink on a given head's wide turn, at the usual rate or more.
USUAL_RATE = 13
BESIDE_A_TURN = 1.5  # Such a blink stands in for others within these seconds.
GROUP = 4  # Blinks are scattered at random within the time that this many take on average.
SHORTEST_GAP = 0.38  # The fewest seconds from one blink to the next.
PARTIAL, PARTIAL_AMOUNT = 0.2, (0.5, 0.85)  # This share of blinks close only this far.
DURATION = (0.23, 0.36)  # Seconds.
CLOSING, SHUT = 0.26, 0.11  # The shares of a blink's time spent closing and shut. Then it opens.


def closing_frames(duration: float, fps: float) -> int:
    return max(round(CLOSING * duration * fps), 1)


def automatic(
    seeds: Ints, rate: Floats, shift: Floats, speaking: Bools, pauses: Bools, fps: float
) -> list[Blink]:
    """One character's blinks. `rate` is a setting, and the other arrays have shape (F,)."""
    onsets = np.zeros(len(seeds), bool)
    for seed in np.unique(seeds)[:, None] if rate.any() else ():
        own = seeds == seed
        found = _onsets(seed, "blink", rate, own & ((shift > LARGE_SHIFT) | pauses), fps)
        if speaking.any():
            stops = pauses & shifted(speaking, -1)
            found |= _onsets(seed, "talk", rate * TALKING, own & stops, fps) & (speaking | stops)
        if len(at := np.flatnonzero(pauses)):
            per_minute = rate[at, 0] if rate.ndim == 2 else rate
            found[at] |= noise.draw(seed, "pause", _slots(at, fps)) < per_minute * AT_A_PAUSE
        onsets |= found & own
    frames = np.flatnonzero(onsets)
    # A blink that would overlap the one before is put just after it, and a third is left out.
    gap = round(SHORTEST_GAP * fps)
    is_close = np.diff(frames, prepend=-np.inf) < gap
    before = np.append(0, frames[:-1])
    is_kept = ~(is_close & np.append(False, is_close[:-1]))
    frames = np.where(is_close, before + gap, frames)[is_kept]
    frames = frames[(np.diff(frames, prepend=-np.inf) >= gap) & (frames < len(seeds))]
    return _blinks(frames, seeds[frames], fps)


def with_turns(
    blinks: list[Blink], turns: Ints, seeds: Ints, rate: Floats, fps: float
) -> list[Blink]:
    """Add blinks on most of the frames `turns`, in place of those that are near."""
    if not len(turns):
        return blinks
    share = np.minimum((rate[turns, 0] if rate.ndim == 2 else rate) / USUAL_RATE, 1)
    turns = turns[noise.draw(seeds[turns], "turn blink", _slots(turns, fps)) < ON_A_TURN * share]
    # The lids shut as the head gathers speed, which hides the largest jump of the eyes.
    added = _blinks(turns + round(0.1 * fps), seeds[turns], fps)
    frames = np.array([-np.inf, *(each.frame for each in added), np.inf])
    own = np.array([each.frame for each in blinks])
    after = frames.searchsorted(own)
    is_clear = np.minimum(frames[after] - own, own - frames[after - 1]) > BESIDE_A_TURN * fps
    return [*compress(blinks, is_clear), *added]


def _slots(frames: Ints, fps: float) -> Ints:
    return np.round(frames / fps * 10).astype(int)


def _blinks(frames: Ints, seeds: Ints, fps: float) -> list[Blink]:
    depth, pace = (noise.draw(seeds, each, _slots(frames, fps)) for each in ("depth", "blink pace"))
    amounts = np.where(depth < PARTIAL, mix(*PARTIAL_AMOUNT, depth / PARTIAL), 1)
    # Blender stores single precision, so rounding now means that keeping a blink changes nothing.
    amounts, durations = (e.astype(np.float32).tolist() for e in (amounts, mix(*DURATION, pace**2)))
    return [
        Blink(frame + closing_frames(duration, fps), amount, duration)
        for frame, amount, duration in zip(frames.tolist(), amounts, durations, strict=True)
    ]


def _onsets(seed: Ints, purpose: str, per_minute: Floats, triggers: Bools, fps: float) -> Bools:
    """The frames on which blinks begin: at random moments, or at a trigger shortly before.

    Scattering them in groups gives some long gaps, as people have, and still keeps to the rate.
    """
    rate = (per_minute[: len(triggers)] if per_minute.ndim == 2 else per_minute) / 60
    head_start = GROUP * noise.draw(seed, purpose + " phase")
    phase = (integral(rate, len(triggers), fps) + head_start)[:, 0]
    numbers = np.arange((int(phase.max()) // GROUP + 2) * GROUP)
    due = np.sort((numbers // GROUP + noise.draw(seed, purpose, numbers)) * GROUP)
    count = due.searchsorted(phase, "right")
    count += triggers & (due[count] - phase < EARLY * rate[..., 0])
    count = np.maximum.accumulate(count)
    return count != shifted(count, -1)
