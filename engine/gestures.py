"""Accents, nods and gestures, as beats: short swings of the head and lifts of the brows.

Beats follow from speech, sounds and placed gestures, and never from the looks. So a note on a look
moves none of them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import noise
from .arrays import Bools, Floats, Ints, length, mix, shifted, where
from .inputs import EngineInput
from .looks import Blink
from .overlays.viewpoint import Viewpoint
from .settings import MotionSettings

PLACED, ANY_SEED = -2, -1  # In place of a seed: a placed gesture's beat, and one that always shows.
BEAT = np.dtype(
    [
        ("start", float),  # These four are in seconds. The beat is held from peak to release.
        ("peak", float),
        ("release", float),
        ("end", float),
        ("size", float, 4),  # Yaw, pitch and roll, and the brows from 0 to 1.
        ("seed", np.int64),  # The beat shows only during looks that have this seed.
    ]
)
Beats = NDArray[np.void]
NO_BEATS: Beats = np.zeros(0, BEAT)

RHYTHM, SKIPPED = 0.48, 0.22  # Speech has an accent every so many seconds, less this share of them.
STRESS_LOOKAHEAD = 3.0  # Stress that is keyed within this many seconds replaces that rhythm.
ACCENT = np.radians((1.6, 6.0))  # The size of the weakest and of the strongest accent.
RISE, FALL = (0.18, 0.28), (0.28, 0.55)  # The seconds that an accent takes to grow, and to fade.
SIDEWAYS = 0.3  # The share of accents that are more a turn or a tilt than a dip.
SWAY = np.radians((4.0, 2.4, 4.5))  # The most yaw, pitch and roll of a speaker's lean in a phrase.
PHRASE = 1.1  # A phrase lasts about this many seconds.
LISTENING_SWAY = 0.7  # A listener leans by this share of what a speaker does.
NOD, NOD_CHANCE = np.radians((3.5, 7.0)), 0.75
SLIGHT_NOD_PERIOD = 3.0  # Seconds between a listener's slight nods during unbroken speech.
SURPRISE = (-0.08, 0.12, 0.7, 1.4)  # The brows' four times, in seconds from a startled blink.

DURATIONS = {"NOD": 0.8, "SHAKE": 1.1, "DOUBLE_TAKE": 2.2}
# Each beat's four times as shares of the duration, then degrees of yaw, pitch and roll, and brows.
SHAPES = {
    "NOD": ((0, 0.26, 0.26, 0.56, 0, -11, 0, 0), (0.46, 0.7, 0.7, 1, 0, -5.5, 0, 0)),
    "SHAKE": (
        (0, 0.18, 0.18, 0.38, 9, 0, 0.8, 0),
        (0.18, 0.38, 0.38, 0.59, -11, 0, -1, 0),
        (0.38, 0.59, 0.59, 0.8, 8, 0, 0.8, 0),
        (0.59, 0.8, 0.8, 1, -4, 0, 0, 0),
    ),
    "DOUBLE_TAKE": ((0.56, 0.68, 0.76, 1, 0, 5, 0, 0), (0.5, 0.6, 0.85, 1, 0, 0, 0, 1)),
}


@dataclass(frozen=True)
class Gesture:
    """A gesture that the animator has placed."""

    kind: str
    frame: int  # Its first frame.
    amount: float
    duration: float


def beats(
    inputs: EngineInput,
    view: Viewpoint,
    motion: MotionSettings,
    seeds: Ints,
    startles: Sequence[Blink],
    placed: Sequence[Gesture],
) -> Beats:
    """All of one character's beats. `seeds` holds the seed of the look on each frame."""
    given = np.concatenate([NO_BEATS, *(_placed(each, view.fps) for each in placed)])
    parameters = inputs.parameters
    if not (
        parameters.constant["expression"][view.row]
        or view.row in parameters.keyed.get("expression", ())
    ):
        return given
    surprises = [
        (*(e.frame / view.fps + np.array(SURPRISE)), (0, 0, 0, 1), ANY_SEED) for e in startles
    ]
    own = np.concatenate([NO_BEATS, *_of_talk(inputs, view, motion, seeds)])
    for each in given:
        own = own[(own["end"] <= each["start"]) | (own["start"] >= each["end"])]
    return np.concatenate([own, np.array(surprises, BEAT), given])


def changed_frames(old: Beats, new: Beats, frames: int, fps: float) -> Bools:
    changed = np.zeros(frames, bool)
    for each in {beat.tobytes() for beat in old} ^ {beat.tobytes() for beat in new}:
        (beat,) = np.frombuffer(each, BEAT)
        changed[max(int(beat["start"] * fps), 0) : max(int(beat["end"] * fps) + 2, 0)] = True
    return changed


def _placed(gesture: Gesture, fps: float) -> Beats:
    shape = np.array(SHAPES[gesture.kind], float)
    times = gesture.frame / fps + gesture.duration * shape[:, :4]
    sizes = gesture.amount * np.column_stack([np.radians(shape[:, 4:7]), shape[:, 7]])
    return _beats(times.T, sizes.T, PLACED)


def _beats(
    times: Sequence[Floats] | Floats, sizes: Sequence[ArrayLike] | Floats, seed: int
) -> Beats:
    found = np.zeros(len(times[0]), BEAT)
    found["start"], found["peak"], found["release"], found["end"] = times
    found["size"], found["seed"] = np.stack(np.broadcast_arrays(*sizes), axis=-1), seed
    return found


def _of_talk(
    inputs: EngineInput, view: Viewpoint, motion: MotionSettings, seeds: Ints
) -> Iterator[Beats]:
    speaking, (listening, pauses) = view.scene.speaking[:, 0], _heard(inputs, view, motion.earshot)
    if not (speaking.any() or listening.any()):
        return
    keyed = inputs.parameters.keyed.get("stress", {}).get(view.row)
    stress = np.zeros(len(speaking)) if keyed is None else keyed[: len(speaking)] * speaking
    for seed in np.unique(seeds).tolist():
        chance = _Chance(seed, view.scene.times, view.clock / view.fps)
        own = np.concatenate(
            [
                *_accents(chance, *_stresses(chance, speaking, stress, view.fps)),
                _sways(chance, speaking + LISTENING_SWAY * listening),
                *_nods(
                    chance, listening, pauses, np.broadcast_to(motion.nodding.ravel(), len(pauses))
                ),
            ]
        )
        # A beat fades out after the last look with its seed.
        used = where(seeds == seed)[[0, -1]] / view.fps
        yield own[(own["end"] > used[0]) & (own["start"] < used[1] + 1)]


@dataclass(frozen=True)
class _Chance:
    """Random numbers for one seed, drawn by the time of a frame."""

    seed: int
    times: Floats
    clock: Floats  # The same, but for time that has been put in or taken out.

    def draw(self, purpose: str, frames: Ints) -> Floats:
        slots = (self.clock[frames] * 10 + 1e-6).astype(int)
        return noise.draw(np.array([self.seed]), purpose, slots)

    def signed(self, purpose: str, frames: Ints) -> Floats:
        return 2 * self.draw(purpose, frames) - 1

    def habit(self, purpose: str) -> float:
        """A factor near 1 that is fixed for the seed, since some people move more than others."""
        return 1.3 ** float(noise.signed(np.array([self.seed]), purpose)[0])

    def events(self, purpose: str, period: float) -> Bools:
        count = noise.event_count(np.array([self.seed]), purpose, self.clock, period)[:, 0]
        return count != shifted(count, -1)


def _heard(inputs: EngineInput, view: Viewpoint, earshot: Floats) -> tuple[Bools, Bools]:
    """Two arrays (F,): when the character listens, and when the nearest voice has just stopped."""
    scene, others = view.scene, where(inputs.hears[view.row])
    others = others[scene.voices[:, others].any(axis=0)]
    if not (len(others) and inputs.parameters.constant["use_conversation"][view.row]):
        return np.zeros(len(scene.times), bool), np.zeros(len(scene.times), bool)
    distance = length(view.offsets(others, slice(None)))
    heard = (
        scene.voices[:, others]
        & scene.present[:, others]
        & (distance * scene.units_per_metre <= earshot)
    )
    heard &= ~inputs.ignored(view.row, scene.times)[:, others] & ~scene.speaking
    listening, nearest = heard.any(axis=1), np.where(heard, distance.round(4), np.inf).argmin(1)
    goes_on = scene.voices[np.arange(len(heard)), others[shifted(nearest, -1)]]
    return listening, shifted(listening, -1) & ~goes_on & ~scene.speaking[:, 0]


def _stresses(chance: _Chance, speaking: Bools, stress: Floats, fps: float) -> tuple[Ints, Floats]:
    """The frame and the strength of each accent: from keyed stress, or else in a loose rhythm."""
    every = np.arange(len(stress))
    peaks = (stress > shifted(stress, -1)) & (stress >= shifted(stress, 1))
    began = np.maximum.accumulate(np.where(speaking, 0, every))
    counts = np.cumsum(peaks)
    is_keyed = shifted(counts, int(STRESS_LOOKAHEAD * fps)) > counts[began]
    in_rhythm = chance.events("rhythm", RHYTHM) & (chance.draw("skipped", every) > SKIPPED)
    frames = where(peaks | (in_rhythm & speaking & ~is_keyed))
    return frames, np.where(peaks[frames], stress[frames], chance.draw("stress", frames) ** 1.6)


def _accents(chance: _Chance, frames: Ints, strength: Floats) -> Iterator[Beats]:
    peak, size = chance.times[frames], mix(ACCENT[0], ACCENT[1], strength) * chance.habit("beats")
    size *= mix(0.75, 1.2, chance.draw("accent size", frames))
    rise, fall = mix(*RISE, chance.draw("rise", frames)), mix(*FALL, chance.draw("fall", frames))
    is_sideways = chance.draw("sideways", frames) < SIDEWAYS
    way, aside = 2 * np.pi * chance.draw("way", frames), np.where(is_sideways, 0.9, 0.3) * size
    dip = np.where(is_sideways, 0.4, 1) * size
    turn = aside * np.cos(way), -dip, aside * np.sin(way), 0
    yield _beats((peak - rise, peak, peak, peak + fall), turn, chance.seed)
    # The head comes up a little before it dips.
    top = peak - rise
    yield _beats((top - 0.25, top, top, peak), (0, 0.35 * dip * strength, 0, 0), chance.seed)
    lifts = chance.draw("brows", frames) < mix(0.05, 1.1, strength)
    held, lift = peak + 0.25 * chance.draw("brows held", frames), mix(0.25, 0.65, strength)
    yield _beats((peak - 0.2, peak, held, held + 0.4), (0, 0, 0, lift), chance.seed)[lifts]


def _sways(chance: _Chance, amount: Floats) -> Beats:
    frames = where(chance.events("phrase", PHRASE) & (amount > 0))
    start, size = chance.times[frames], amount[frames] * chance.habit("sways")
    peak = start + mix(0.4, 0.8, chance.draw("sway rise", frames))
    turn = [most * size * chance.signed(f"sway {at}", frames) for at, most in enumerate(SWAY)]
    return _beats((start, peak, peak, start + 1.6), (*turn, 0), chance.seed)


def _nods(chance: _Chance, listening: Bools, pauses: Bools, amount: Floats) -> Iterator[Beats]:
    """A listener's nods. Each has up to three dips, which die away."""
    frames = where(pauses | (listening & chance.events("murmur", SLIGHT_NOD_PERIOD)))
    frames = frames[chance.draw("nods", frames) < NOD_CHANCE * np.sqrt(amount[frames])]
    size = mix(NOD[0], NOD[1], chance.draw("nod size", frames)) * chance.habit("nodder")
    size *= np.where(pauses[frames], 1, 0.4) * amount[frames] ** 0.7
    half = mix(0.19, 0.26, chance.draw("nod pace", frames))
    first = chance.times[frames] + 0.2 * chance.draw("nod delay", frames) + half
    dips, roll = chance.draw("dips", frames), 0.2 * chance.signed("nod roll", frames)
    for count, share in enumerate((1, 0.65, 0.25)):
        peak, dip = first + 2 * count * half, size * 0.6**count
        times = peak - half, peak, peak, peak + 1.3 * half
        yield _beats(times, (0, -dip, roll * dip, 0), chance.seed)[dips < share]
