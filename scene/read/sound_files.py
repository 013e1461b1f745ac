"""Decoding a sound file."""

import wave
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ... import compat
from ...errors import AttentionError
from .sampling import temp_scene

_RATE = 16_000


def decode(file: Path) -> tuple[NDArray, int]:
    """Mono samples and their rate."""
    with suppress(ModuleNotFoundError):
        return _read(file, import_module("aud"))
    # Debian's Blender 4 has audio but no `aud`. In Blender 5 a mixdown cannot be waited for.
    if bpy.app.build_options.audaspace and bpy.app.version < (5, 0):  # pyright: ignore[reportAttributeAccessIssue]
        return _mix_down(file)
    raise AttentionError(
        "This build of Blender has no audio. Use one that has, or key Speaking by hand."
    )


def _unreadable(file: Path) -> AttentionError:
    return AttentionError(
        f"'{file.name}' cannot be read as sound. Convert it to WAV, FLAC, Ogg or MP3."
    )


def _read(file: Path, aud: Any) -> tuple[NDArray, int]:
    try:
        sound = aud.Sound(str(file))
        rate, channels = sound.specs
        return sound.rechannel(1).data()[:, 0] / channels, round(rate)
    except aud.error as error:
        raise _unreadable(file) from error


def _mix_down(file: Path) -> tuple[NDArray, int]:
    # A new strip may share a sound that the user's own strips play.
    theirs, scene = set(bpy.data.sounds), bpy.data.scenes.new(temp_scene.NAME)
    try:
        strips = compat.sequencer_strips(scene)
        left, right, _ = compat.strip_extent(strips.new_sound("Voice", str(file), 1, 1))
        if right - left <= 1:
            raise _unreadable(file)
        scene.frame_end, scene.render.ffmpeg.audio_mixrate = right - 1, _RATE
        context = bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0])
        with context, TemporaryDirectory() as folder:
            path = str(Path(folder, "voice.wav"))
            bpy.ops.sound.mixdown(filepath=path, container="WAV", codec="PCM", format="S16")
            with wave.open(path) as mix:
                samples = np.frombuffer(mix.readframes(mix.getnframes()), "<i2")
                channels = samples.reshape(-1, mix.getnchannels())
                return channels.mean(axis=1, dtype=np.float32) / 2**15, mix.getframerate()
    finally:
        bpy.data.batch_remove([scene, *set(bpy.data.sounds) - theirs])
