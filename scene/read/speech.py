"""The speech in a sound file, or in what strips play, on a scene's frames."""

from dataclasses import dataclass
from pathlib import Path

import bpy
from bpy.types import Scene

from ... import compat
from ...engine.arrays import Floats
from ...errors import AttentionError
from . import sound_files, voice
from .stress import stresses

Span = tuple[float, float]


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
    if not samples.any():
        raise AttentionError(f"'{file.name}' is silent. Choose a recording of the voice.")
    if not (found := _speech(samples, fps)).spans:
        raise AttentionError(f"No voice can be heard in '{file.name}'. Choose a recording of one.")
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
    """What is heard of strips of `edit`, on the frames of `scene`."""
    parts = []
    for strip in strips_of(edit, which):
        samples, start = sound_files.mix_strip(edit, strip.name)
        parts.append(_speech(samples, _fps(edit)).moved(start))
    return in_frames_of(scene, edit, Speech.joined(parts))


def require_speech(found: Speech, scene: Scene, edit: Scene, which: str | int) -> None:
    what = f"strip '{which}'" if isinstance(which, str) else f"channel {which}"
    if not found.heard and edit != scene:
        raise AttentionError(
            f"There is no speech in {what} while '{edit.name}' shows scene '{scene.name}'. "
            "Move it under that scene's strip, or choose another."
        )
    if not found.spans:
        raise AttentionError(
            f"No voice can be heard in {what}. It may be trimmed off, muted or turned down, or "
            "its file may be missing. Make it play, or choose another."
        )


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


def _speech(samples: Floats, fps: float) -> Speech:
    spans = voice.spans(samples, sound_files.RATE)
    accents = stresses(samples, sound_files.RATE, voice.WINDOW).tolist() if spans else []
    whole = (0, len(samples) / sound_files.RATE)
    return Speech([whole], spans, accents).within(*whole).moved(0, fps)
