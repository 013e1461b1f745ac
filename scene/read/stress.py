"""The stressed syllables in a recording: those that are louder or higher than the ones around."""

import numpy as np

from ...engine.arrays import Floats, Ints, shifted, smooth

_VOICE, _VOWELS = (70, 500), (700, 3000)  # Hertz.
_PITCH_WINDOW = 0.05  # Seconds, as are the next three.
_SYLLABLE = 0.08  # Each way from its loudest.
_AROUND = 1.2
_APART = 0.27
_VOICED = 0.45  # How like itself a vowel is, a period later.
_FAINTEST = 18.0  # Decibels below the loudest syllable around.
_LOUDER, _HIGHER = 4.0, 2.5  # Decibels and semitones that each count as 1.
_LEAST, _FULL = 0.15, 1.7


def stresses(samples: Floats, rate: int, window: float) -> Floats:
    """(N, 2): the time of each, and its strength up to 1."""
    levels = _vowel_levels(samples, rate, round(rate * window))
    peaks, pitch = _syllables(samples, rate, levels, window)
    times, loudness = (peaks + 0.5) * window, levels[peaks]
    # A level vowel is loudest anywhere, so take the middle of its loud part.
    near = peaks[:, None] + np.arange(-4, 5)
    weights = 10 ** (levels.take(near, mode="clip") / 5)
    middles = ((near * weights).sum(axis=1) / weights.sum(axis=1) + 0.5) * window

    def within(seconds: float) -> list[slice]:
        ends = times.searchsorted(times - seconds), times.searchsorted(times + seconds)
        return list(map(slice, *ends))

    scores = np.zeros(len(peaks))
    for at, around in enumerate(within(_AROUND)):
        usual = loudness[around][loudness[around] > loudness[around].max() - _FAINTEST].mean()
        higher = np.clip(pitch[at] - np.median(pitch[around]), -5, 5)
        scores[at] = (loudness[at] - usual) / _LOUDER + higher / _HIGHER
    best = [at for at, e in enumerate(within(_APART)) if e.start + scores[e].argmax() == at]
    found = np.column_stack([middles, np.minimum(scores / _FULL, 1)])[best]
    return found[scores[best] > _LEAST]


def _vowel_levels(samples: Floats, rate: int, size: int) -> Floats:
    """Each window's decibels, with the hum of an m and the hiss of an s turned down."""
    windows, hertz = samples[: len(samples) // size * size], np.fft.rfftfreq(size, 1 / rate)
    weights = hertz**2 / (hertz**2 + _VOWELS[0] ** 2) / (1 + (hertz / _VOWELS[1]) ** 4)
    parts = np.array_split(windows.reshape(-1, size), len(windows) // 2**20 + 1)
    power = [np.abs(np.fft.rfft(each * np.hanning(size))) ** 2 @ weights for each in parts]
    return 10 * np.log10(np.nan_to_num(np.concatenate(power)) + 1e-12)


def _syllables(samples: Floats, rate: int, levels: Floats, window: float) -> tuple[Ints, Floats]:
    """The window in which each vowel is loudest, and its pitch in semitones."""
    power, reach = smooth(10 ** (levels / 10), 3), round(_SYLLABLE / window)
    highest = np.max([shifted(power, by) for by in range(-reach, reach + 1)], axis=0)
    peaks = np.flatnonzero((power == highest) & (power > shifted(power, -1)))
    size, lags = int(_PITCH_WINDOW * rate), np.arange(rate // _VOICE[1], rate // _VOICE[0])
    periods = np.zeros(len(peaks))
    for at, peak in enumerate(peaks):
        first = int((peak + 0.5) * window * rate) - size // 2
        piece = samples.take(np.arange(first, first + size), mode="clip").astype(float)
        spectrum = np.fft.rfft(np.nan_to_num(piece - piece.mean()), 2 * size)
        likeness = np.fft.irfft(np.abs(spectrum) ** 2)
        # It falls with the lag, which favours a period over its multiples.
        crests = likeness[lags] * (likeness[lags] > likeness[lags - 1])
        if crests.max() > _VOICED * likeness[0]:
            periods[at] = lags[crests.argmax()]
    return peaks[periods > 0], -12 * np.log2(periods[periods > 0])
