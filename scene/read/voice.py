"""When someone speaks in a recording, judged by what a voice is and not by what is loudest.

A voice has a pitch that slides, and a spectrum that keeps changing. Hiss has no pitch, a chord
stays the same, and a knock begins at once and only dies away.
"""

import numpy as np

from ...engine.arrays import Bools, Floats, runs, shifted

WINDOW = 0.02  # Seconds from one measurement to the next. The counts below are of these.
_PIECE = 0.064  # Seconds that each measurement covers.
_PITCH, _BAND = (70, 500), (60, 4000)  # Hertz.
_PITCHED = 0.6  # How like itself a vowel is, a period later.
_UNCHANGED = 0.93  # How like itself the spectrum of a held note is,
_LATER = 5  # this long before or after.
_SHORTEST, _CONSONANT, _WORD, _PAUSE, _KNOCK, _DRONE = 4, 12, 20, 20, 8, 200
_SLIDE, _SMOOTHLY = 1.2, 2.0  # Semitones: over a vowel, and at the most from window to window.
_SILENCE = -85.0  # Decibels, as are the rest.
_RANGE_OF_A_VOICE, _RANGE_OF_A_NOTE, _CONTRAST, _SUDDEN = 30.0, 12.0, 8.0, 15.0


def spans(samples: Floats, rate: int) -> list[tuple[float, float]]:
    """In seconds. A breath between words does not end one."""
    if len(samples) < _PIECE * rate:
        return []
    level, pitch, has_root, is_held = _measured(samples, rate)
    is_pitched, glides = np.isfinite(pitch), _gliding(pitch)
    audible = (level > _SILENCE) & ~_knocks(level, (is_pitched & ~is_held) | glides)
    # A syllable stands out from the quiet around it. Music goes on at much the same level.
    stands_out = level - np.min([shifted(level, by) for by in range(-_WORD, _WORD + 1)], axis=0)
    room, loud = np.percentile(level, (10, 90))
    is_clear = level > room + _SUDDEN
    may_be_all_voice = len(level) < _DRONE or np.median(stands_out[level >= loud]) > _CONTRAST

    lively = _lasting(audible & is_pitched & ~is_held & (stands_out > _CONTRAST))
    spoken = lively & (stands_out > np.where(glides, _RANGE_OF_A_NOTE, _SUDDEN))
    sung = audible & is_pitched & has_root
    options = (
        lively * (spoken.sum() > 2 * _SHORTEST),
        _not_droning(_lasting((sung | lively) & (is_clear | may_be_all_voice)), level),
        _not_droning(_lasting(audible & ~is_held & is_clear), level),  # A whisper.
    )
    if (likeliest := next((each for each in options if each.any()), None)) is None:
        return []

    # A level pitch counts only if it is about as loud as the voice, which music is not.
    under = np.sort(level[likeliest])[-_SHORTEST] - level
    is_as_loud = under < _RANGE_OF_A_NOTE
    found = _lasting((likeliest | _not_droning(sung & is_clear, level)) & is_as_loud)
    found |= _lasting(lively & glides & (under < _RANGE_OF_A_VOICE))
    is_consonant = audible & (is_as_loud | (stands_out > _CONTRAST + _CONTRAST * is_held))
    for _ in range(_CONSONANT):
        found |= is_consonant & (shifted(found, 1) | shifted(found, -1))
    for start, stop in runs(found)[1:-1]:
        found[start:stop] |= stop - start < _PAUSE
    return [(start * WINDOW, stop * WINDOW) for start, stop in runs(found) if found[start]]


def _measured(samples: Floats, rate: int) -> tuple[Floats, Floats, Bools, Bools]:
    """For each window: its decibels, its pitch or NaN, whether that sounds, and if it is held."""
    step, size = round(WINDOW * rate), round(_PIECE * rate)
    count, taper = len(samples) // step, np.hanning(size)
    level = 10 * np.log10(samples[: count * step].reshape(-1, step).var(axis=1) + 1e-12)
    padded = np.pad(samples, ((size - step) // 2, size))
    pieces = np.lib.stride_tricks.sliding_window_view(padded, size)[::step][:count]
    hertz = np.fft.rfftfreq(2 * size, 1 / rate)
    parts = np.array_split(pieces, count // 2000 + 1)
    low = hertz <= _BAND[1]
    power = np.concatenate([np.abs(np.fft.rfft(e * taper, 2 * size)[:, low]) ** 2 for e in parts])
    power = (power * (hertz[low] > _BAND[0]) + 1e-20).astype(np.float32)
    power /= power.sum(axis=1, keepdims=True)

    periods = 1 / np.geomspace(*_PITCH, 400)
    waves = np.cos(2 * np.pi * np.outer(hertz[low], periods)).astype(np.float32)
    # The taper alone makes a longer period seem less alike, which favours one over its multiples.
    likeness = power @ waves
    crests = np.where(likeness[:, 1:-1] > np.maximum(likeness[:, :-2], likeness[:, 2:]), 1, 0)
    likeness = likeness[:, 1:-1] * crests
    pitch = 1 / periods[1:-1][likeness.argmax(axis=1)]
    # The notes of a chord have a period in common, but none of them sounds at it.
    has_root = (power * (hertz[low] < 2.3 * pitch[:, None])).sum(axis=1) > 0.05
    shape = np.sqrt(power)
    same = [(shape * shifted(shape, by)).sum(axis=1) for by in (-_LATER, _LATER)]
    tapered = np.exp(-6.6 * (1 / pitch / _PIECE) ** 2)
    pitch[likeness.max(axis=1) < _PITCHED * tapered] = np.nan
    return level, pitch, has_root, np.maximum(*same) > _UNCHANGED


def _gliding(pitch: Floats) -> Bools:
    """The vowels over which the pitch slides, as it does in speech."""
    steps = 12 * np.log2(pitch / shifted(pitch, -1))
    found = np.abs(steps) < _SMOOTHLY
    for start, stop in runs(found):
        way = np.cumsum(steps[start:stop].clip(-_SLIDE / 3, _SLIDE / 3))
        slides = (np.abs(steps[start:stop]) > _SLIDE / 10).mean() > 0.4
        found[start:stop] &= stop - start >= _SHORTEST and slides and np.ptp(way) > _SLIDE
    return found


def _knocks(level: Floats, is_lively: Bools) -> Bools:
    found, falls = np.zeros(len(level), bool), shifted(level, 1) < level + 3
    for start in np.flatnonzero(level - shifted(level, -2) > _SUDDEN):
        stop = start + 1 + int(np.append(falls[start + 1 : start + 100], False).argmin())
        later = level[start + _KNOCK : stop]
        dies = len(later) and later[0] < level[start : start + 2].max() - 3
        if dies and level[start + 2 : stop].max() <= level[start : start + 2].max():
            found[max(start - 1, 0) : stop] |= is_lively[start : start + _KNOCK].mean() < 0.7
    return found


def _lasting(windows: Bools) -> Bools:
    found = windows.copy()
    for start, stop in runs(windows):
        found[start:stop] &= stop - start >= _SHORTEST
    return found


def _not_droning(windows: Bools, level: Floats) -> Bools:
    """Without what goes on for longer than a breath, and has no syllables."""
    found = windows.copy()
    for start, stop in runs(windows):
        if stop - start > _DRONE:
            found[start:stop] &= np.ptp(np.percentile(level[start:stop], (15, 85))) > 5
    return found
