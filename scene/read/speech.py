"""When someone speaks in a recording, judged by loudness, and which syllables are stressed."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene
from numpy.typing import NDArray

from ... import compat
from ...errors import AttentionError
from . import sound_files
from .stress import stresses

Span = tuple[float, float]

_WINDOW = 0.02  # Seconds, as are the next two.
_LONGEST_PAUSE = 0.4  # A breath between words does not end a speaker's turn.
_SHORTEST_SPEECH = 0.1  # Anything shorter is a click or a knock.
_SILENCE = -65.0  # Decibels, as are the next two.
_RANGE_OF_A_VOICE = 30.0
_LEAST_CONTRAST = 6.0


@dataclass(frozen=True)
class Speech:
    spans: list[Span]
    accents: list[tuple[float, float]]  # The frame and the strength of each.

    def moved(self, offset: float, scale: float = 1.0) -> "Speech":
        spans = [(start * scale + offset, end * scale + offset) for start, end in self.spans]
        return Speech(spans, [(at * scale + offset, strength) for at, strength in self.accents])

    def within(self, left: float, right: float) -> "Speech":
        cut = [(float(max(start, left)), float(min(end, right))) for start, end in self.spans]
        spans = [(start, end) for start, end in cut if start < end]
        return Speech(spans, [e for e in self.accents if any(a <= e[0] <= b for a, b in spans)])


def file_speech(path: str | Path, fps: float) -> Speech:
    """In frames from the sound's start."""
    file = Path(bpy.path.abspath(str(path)))
    if not file.is_file():
        raise AttentionError(f"There is no sound file at '{file}'. Choose one that exists.")
    samples, rate = sound_files.decode(file)
    levels, window = _loudness(samples, rate)
    if not (levels > _SILENCE).any():
        raise AttentionError(f"'{file.name}' is silent. Choose a recording of the voice.")
    spans = [(start * window, end * window) for start, end in _loud_runs(levels)]
    spans = [(start, end) for start, end in spans if end - start >= _SHORTEST_SPEECH]
    if not spans:
        raise AttentionError(
            f"No sound in '{file.name}' is long enough to be speech. "
            "Choose a recording of the voice."
        )
    accents = stresses(samples, rate, window).tolist()
    return Speech(spans, accents).moved(0, fps).within(0, np.inf)


def sound_strips(scene: Scene) -> list[tuple[Scene, str]]:
    """The scene and name of each sound strip in the file, the likeliest for this scene first.

    From Blender 5 the sequencer has a scene of its own, and each workspace may show another.
    """
    shown = [getattr(each, "sequencer_scene", None) for each in bpy.data.workspaces]
    scenes = [scene, getattr(bpy.context, "sequencer_scene", None), *shown, *bpy.data.scenes]
    return [(each, name) for each in dict.fromkeys(scenes) if each for name in _sound_strips(each)]


def strip_speech(scene: Scene, strip_name: str, edit: Scene | None = None) -> Speech:
    """What a sound strip of `edit`, or of any scene, plays in `scene`."""
    holders = [
        each for each, name in sound_strips(scene) if name == strip_name and edit in (None, each)
    ]
    if not holders:
        raise AttentionError(
            f"{f'Scene {edit.name!r}' if edit else 'The file'} has no sound strip named "
            f"'{strip_name}'. Add one in the Video Sequencer, or choose a sound file."
        )
    edit, strip = holders[0], _sound_strips(holders[0])[strip_name]
    left, right, origin = compat.strip_extent(strip)
    origin += getattr(strip, "sound_offset", 0.0) * _fps(edit)
    played = _sound_speech(strip.sound, _fps(edit)).moved(origin).within(left, right)
    if not played.spans:
        raise AttentionError(
            f"All the speech in strip '{strip_name}' is trimmed off. Drag its handles outward."
        )
    if not (heard := _in_frames_of(scene, edit, played)).spans:
        raise AttentionError(
            f"Strip '{strip_name}' has no speech while '{edit.name}' shows scene '{scene.name}'. "
            "Move it under that scene's strip, or choose another."
        )
    return heard


def _in_frames_of(scene: Scene, edit: Scene, speech: Speech) -> Speech:
    """Through the strips that show the scene. With none, the two run side by side."""
    shots = [
        s
        for s in compat.all_sequencer_strips(edit)
        if s.type == "SCENE" and s.scene == scene and not s.mute
    ]
    if edit == scene or not shots:
        return speech.moved(0, _fps(scene) / _fps(edit))
    parts = [
        speech.within(left, right).moved(scene.frame_start - origin)
        for left, right, origin in map(compat.strip_extent, shots)
    ]
    return Speech([e for p in parts for e in p.spans], [e for p in parts for e in p.accents])


def _fps(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def _sound_strips(scene: Scene) -> dict[str, Any]:
    return {
        strip.name: strip
        for strip in compat.all_sequencer_strips(scene)
        if strip.type == "SOUND" and strip.sound
    }


def _sound_speech(sound: Any, fps: float) -> Speech:
    path = Path(bpy.path.abspath(sound.filepath, library=sound.library))
    if not sound.packed_file:
        return file_speech(path, fps)
    with TemporaryDirectory() as folder:
        unpacked = Path(folder, path.name or "sound")
        unpacked.write_bytes(sound.packed_file.data)
        return file_speech(unpacked, fps)


def _loudness(samples: NDArray, rate: int) -> tuple[NDArray, float]:
    """The level of each window in decibels, and a window's exact length in seconds."""
    size = round(rate * _WINDOW)
    windows = samples[: len(samples) // size * size].reshape(-1, size)
    return 10 * np.log10(np.nan_to_num(windows.var(axis=1)) + 1e-12), size / rate


def _loud_runs(levels: NDArray) -> list[tuple[int, int]]:
    """(first, past the last) windows that stand out from the room's noise, pauses bridged."""
    # Digital silence is left out, or padding would make the room's noise seem loud.
    audible = levels[levels > _SILENCE]
    noise, voice = np.percentile(audible, 5), np.sort(audible)[-5:][0]
    threshold = _SILENCE
    if voice - noise > _LEAST_CONTRAST:
        threshold = max(noise + 0.3 * (voice - noise), voice - _RANGE_OF_A_VOICE)
    loud = np.flatnonzero(levels > threshold)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > _LONGEST_PAUSE / _WINDOW) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs]
