"""A voice among hiss, music and knocks."""

import wave

import bpy
import numpy as np
import pytest

from visual_attention.errors import AttentionError
from visual_attention.scene.read.speech import file_speech

pytestmark = pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="no audio")
RATE = 16000
TIME = np.arange(10 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(size=len(TIME))
LINE = [pytest.approx((5, 7), abs=0.1)]


def at_level(samples, decibels):
    return samples * 10 ** (decibels / 20) / samples[samples != 0].std()


def voice(decibels, glide=25, start=5):
    phase = 2 * np.pi * np.cumsum(130 + glide * np.sin(2 * np.pi * 1.3 * TIME)) / RATE
    syllables = (0.6 + 0.4 * np.cos(2 * np.pi * 4 * TIME)) * (np.abs(TIME - start - 1) < 1)
    return at_level(sum(np.sin(n * phase) / n for n in range(1, 12)) * syllables, decibels)


def chords(decibels, overtones=1):
    root = 2 * np.pi * TIME * np.array([220, 174.6, 261.6, 196])[TIME.astype(int) % 4]
    notes = (root * 2 ** (step / 12) for step in (0, 4, 7))
    tones = sum(np.sin(n * each) / n for each in notes for n in range(1, overtones + 1))
    return at_level(tones * np.exp(-(TIME % 1)), decibels)


def slam(thud):
    return (0.2 * NOISE + thud * np.sin(520 * TIME)) * np.exp(-12 * np.abs(TIME - 2)) * (TIME > 2)


def heard(folder, *sides):
    with wave.open(str(path := folder / "sound.wav"), "wb") as file:
        file.setparams((len(sides), 2, RATE, 0, "NONE", ""))
        file.writeframes((np.stack(sides, axis=1).clip(-1, 1) * 32767).astype("<i2").tobytes())
    return file_speech(path, 1).spans


@pytest.mark.parametrize("glide", [25, 0], ids=["lively", "monotone"])
@pytest.mark.parametrize(
    ("level", "other"),
    [
        (-20, lambda: chords(-40)),
        (-20, lambda: chords(-40, 5)),
        (-44, lambda: slam(0)),
        (-44, lambda: slam(0.7) + at_level(NOISE, -70)),
        (-35, lambda: at_level(NOISE, -55)),
        (-30, lambda: at_level(np.sin(2 * np.pi * 100 * TIME), -50)),
        (-20, lambda: at_level(np.sin(2000 * TIME - 120 * np.cos(4 * TIME)), -40)),
    ],
    ids=["chords", "rich chords", "slam", "thud", "hiss", "hum", "siren"],
)
def test_a_line_is_found_among_other_sounds(tmp_path, glide, level, other):
    assert heard(tmp_path, voice(level, glide) + other()) == LINE


@pytest.mark.parametrize(
    "sound",
    [
        lambda: at_level(NOISE, -55),
        lambda: at_level(NOISE, -20) * (TIME > 2),
        lambda: chords(-20),
        lambda: slam(0.7),
        lambda: at_level(np.sin(2 * np.pi * 100 * TIME), -40),
    ],
    ids=["hiss", "rain", "chords", "slam", "hum"],
)
def test_other_sounds_alone_are_no_speech(tmp_path, sound):
    with pytest.raises(AttentionError, match="No voice"):
        heard(tmp_path, sound())


def test_a_soft_line_is_found_beside_a_loud_one(tmp_path):
    found = heard(tmp_path, voice(-36) + voice(-14, start=1))
    assert found == [pytest.approx((1, 3), abs=0.1), *LINE]


def test_sides_of_opposite_polarity_do_not_cancel(tmp_path):
    assert heard(tmp_path, voice(-20), -voice(-20)) == LINE


def test_a_word_that_starts_at_once_and_dies_away_is_no_knock(tmp_path):
    phase = 2 * np.pi * np.cumsum(150 + 60 * (TIME - 2).clip(0, 1)) / RATE
    word = 0.2 * np.sin(phase) * np.exp(-3 * np.abs(TIME - 2)) * (np.abs(TIME - 2.2) < 0.2)
    assert heard(tmp_path, voice(-20) + word) == [pytest.approx((2, 2.4), abs=0.1), *LINE]


def test_a_drum_well_under_the_line_adds_nothing(tmp_path):
    beat = np.sin(2 * np.pi * 180 * TIME) * (TIME % 0.5 < 0.2)
    assert heard(tmp_path, voice(-20) + at_level(beat, -40)) == [pytest.approx((5, 7), abs=0.3)]
