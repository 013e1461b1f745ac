"""When someone speaks in a recording, judged by loudness, and which syllables are stressed."""

from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Scene

from ... import compat
from ...engine.arrays import Floats
from ...errors import AttentionError
from . import sound_files
from .stress import stresses

Span = tuple[float, float]

_WINDOW = 0.02  # Seconds, as are the next three.
_CONTEXT = 1.5  # Pauses and stresses at a strip's ends are judged with this much from beyond them.
_LONGEST_PAUSE = 0.4  # A breath between words does not end a speaker's turn.
_SHORTEST_SPEECH = 0.1  # Anything shorter is a click or a knock.
_SILENCE = -65.0  # Decibels, as are the next two.
_RANGE_OF_A_VOICE = 30.0
_LEAST_CONTRAST = 6.0


@dataclass(frozen=True)
class Speech:
    heard: list[Span]  # When the sound plays, whether anyone speaks or not.
    spans: list[Span]  # When someone speaks.
    accents: list[tuple[float, float]]  # The frame and the strength of each.

    @classmethod
    def joined(cls, parts: list["Speech"]) -> "Speech":
        return cls(
            [span for part in parts for span in part.heard],
            [span for part in parts for span in part.spans],
            [accent for part in parts for accent in part.accents],
        )

    def moved(self, offset: float, scale: float = 1.0) -> "Speech":
        heard, spans = (
            [(start * scale + offset, end * scale + offset) for start, end in each]
            for each in (self.heard, self.spans)
        )
        return Speech(heard, spans, [(at * scale + offset, size) for at, size in self.accents])

    def within(self, left: float, right: float) -> "Speech":
        heard, spans = (
            [
                (max(start, left), min(end, right))
                for start, end in e
                if start < right and end > left
            ]
            for e in (self.heard, self.spans)
        )
        accents = [each for each in self.accents if any(a <= each[0] <= b for a, b in spans)]
        return Speech(heard, spans, accents)


def file_speech(path: str | Path, fps: float) -> Speech:
    """Frames count from the sound's start."""
    file = Path(bpy.path.abspath(str(path)))
    samples = sound_files.mix_file(file)
    if not (found := _speech(samples, _threshold(samples, file.name), fps)).spans:
        raise AttentionError(
            f"No sound in '{file.name}' is long enough to be speech. "
            "Choose a recording of the voice."
        )
    return found


def sound_strips(scene: Scene) -> list[tuple[Scene, str]]:
    """The scene and name of each sound strip in the file, the likeliest for this scene first.

    From Blender 5 the sequencer has a scene of its own, and each workspace may show another.
    """
    shown = [getattr(each, "sequencer_scene", None) for each in bpy.data.workspaces]
    scenes = [scene, getattr(bpy.context, "sequencer_scene", None), *shown, *bpy.data.scenes]
    return [(each, name) for each in dict.fromkeys(scenes) if each for name in _sound_strips(each)]


def strips_of(edit: Scene, which: str | int) -> list[compat.Strip]:
    """The sound strip of this name, or those on this channel that are not muted, in order."""

    def is_wanted(strip: compat.Strip) -> bool:
        if isinstance(which, str):
            return strip.name == which
        while strip.parent_meta() and not strip.mute:
            strip = strip.parent_meta()
        return strip.channel == which and not strip.mute

    return sorted(filter(is_wanted, _sound_strips(edit).values()), key=compat.strip_extent)


def edit_with(scene: Scene, which: str | int, edit: Scene | None) -> Scene:
    """The scene whose Sequencer has the strip or the channel: `edit`, or else the likeliest."""
    holders = dict.fromkeys(each for each, _ in sound_strips(scene) if edit in (None, each))
    if found := next((each for each in holders if strips_of(each, which)), None):
        return found
    what = f"named '{which}'" if isinstance(which, str) else f"on channel {which}"
    raise AttentionError(
        f"{f'Scene {edit.name!r}' if edit else 'The file'} has no sound strip {what}. "
        "Add one in the Video Sequencer, or choose a sound file."
    )


def strips_speech(scene: Scene, edit: Scene, which: str | int) -> Speech:
    """What strips of `edit` play in `scene`. On a channel, some of them may have no speech."""
    parts, errors = [], []
    for strip in strips_of(edit, which):
        try:
            parts.append(_strip_speech(scene, edit, strip))
        except AttentionError as error:
            errors.append(error)
    if errors and not parts:
        raise errors[0]
    return Speech.joined(parts)


def _strip_speech(scene: Scene, edit: Scene, strip: compat.Strip) -> Speech:
    strip_name = strip.name
    # The whole recording tells the voice from the room's noise. A trimmed part may have only one.
    threshold = _threshold(sound_files.mix_sound(strip.sound), strip.sound.name)
    samples, start, ends = sound_files.mix_strip(edit, strip_name, round(_CONTEXT * _fps(edit)))
    played = _speech(samples, threshold, _fps(edit)).moved(start).within(*ends)
    if not played.spans:
        raise AttentionError(
            f"All the speech in strip '{strip_name}' is trimmed off. Drag its handles outward."
        )
    if not (heard := in_frames_of(scene, edit, played)).spans:
        raise AttentionError(
            f"Strip '{strip_name}' has no speech while '{edit.name}' shows scene '{scene.name}'. "
            "Move it under that scene's strip, or choose another."
        )
    return heard


def in_frames_of(scene: Scene, edit: Scene, speech: Speech) -> Speech:
    """Go through the strips that show the scene. With none, the two scenes run side by side."""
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
    return Speech.joined(parts)


def _fps(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def _sound_strips(scene: Scene) -> dict[str, compat.Strip]:
    return {
        strip.name: strip
        for strip in compat.all_sequencer_strips(scene)
        if strip.type == "SOUND" and strip.sound
    }


def _levels(samples: Floats) -> Floats:
    """The loudness of each window, in decibels."""
    size = round(sound_files.RATE * _WINDOW)
    windows = samples[: len(samples) // size * size].reshape(-1, size)
    return 10 * np.log10(windows.var(axis=1) + 1e-12)


def _threshold(samples: Floats, name: str) -> float:
    """The level above which a window stands out from the room's noise."""
    levels = _levels(samples)
    # Digital silence is left out, or padding would make the room's noise seem loud.
    if not len(audible := levels[levels > _SILENCE]):
        raise AttentionError(f"'{name}' is silent. Choose a recording of the voice.")
    noise, voice = float(np.percentile(audible, 5)), np.sort(audible)[-5:][0]
    if voice - noise <= _LEAST_CONTRAST:
        return _SILENCE
    return max(noise + 0.3 * (voice - noise), voice - _RANGE_OF_A_VOICE)


def _speech(samples: Floats, threshold: float, fps: float) -> Speech:
    loud = np.flatnonzero(_levels(samples) > threshold)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > _LONGEST_PAUSE / _WINDOW) + 1)
    spans = [(int(run[0]) * _WINDOW, int(run[-1] + 1) * _WINDOW) for run in runs if len(run)]
    spans = [(start, end) for start, end in spans if end - start >= _SHORTEST_SPEECH]
    accents = stresses(samples, sound_files.RATE, _WINDOW).tolist() if spans else []
    whole = (0, len(samples) / sound_files.RATE)
    return Speech([whole], spans, accents).within(*whole).moved(0, fps)
