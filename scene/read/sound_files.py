"""Having Blender mix a sound file or a sound strip down to samples, in a temporary scene."""

import time
import wave
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import numpy as np
from bpy.types import Scene

from ... import compat
from ...engine.arrays import Floats
from ...errors import AttentionError
from .sampling import temp_scene

RATE = 48_000  # Samples a second. This is what the mixdown operator gives by default.
_PATIENCE = 20.0  # Seconds to wait for a mixdown whose file has stopped growing.


def mix_file(file: Path) -> Floats:
    if not file.is_file():
        raise AttentionError(f"There is no sound file at '{file}'. Choose one that exists.")
    if not bpy.app.build_options.audaspace:  # pyright: ignore[reportAttributeAccessIssue]
        raise AttentionError(
            "This build of Blender has no audio. Use one that has, or key Speaking by hand."
        )
    # A new strip may share a sound that the user's own strips play.
    theirs, scene = set(bpy.data.sounds), bpy.data.scenes.new(temp_scene.NAME)
    try:
        strip = compat.sequencer_strips(scene).new_sound("Voice", str(file), 1, 1)
        left, right, _ = compat.strip_extent(strip)
        if right - left <= 1:
            raise AttentionError(
                f"'{file.name}' cannot be read as sound. Convert it to WAV, FLAC, Ogg or MP3."
            )
        return _mix(scene, left, right)
    finally:
        bpy.data.scenes.remove(scene)
        bpy.data.batch_remove(list(set(bpy.data.sounds) - theirs))


def mix_strip(edit: Scene, name: str) -> tuple[Floats, int]:
    """What Blender plays of one strip, and the frame on which that begins."""
    scene = edit.copy()
    try:
        _remove_objects(scene)
        strips = compat.all_sequencer_strips(scene)
        # Removing the other strips would delete their keys, which the copy shares with the user.
        for other in (each for each in strips if each.name != name and each.type != "META"):
            other.mute = True
            if other.type == "SOUND":
                other.sound = None  # Keys may switch its mute off again.
        left, right, _ = compat.strip_extent(strips[name])
        left = max(left, 0)  # Blender plays no sound before frame 0.
        return _mix(scene, left, right) if left < right else np.zeros(0), left
    finally:
        bpy.data.scenes.remove(scene)


def _remove_objects(scene: Scene) -> None:
    """Speakers would be heard, and the mixdown would evaluate every object on every frame."""
    if scene.rigidbody_world:  # Evaluating a copy of it would take the original's bodies.
        with bpy.context.temp_override(scene=scene):
            bpy.ops.rigidbody.world_remove()
    scene.background_set = scene.camera = None
    for child in list(scene.collection.children):
        scene.collection.children.unlink(child)
    for obj in list(scene.collection.objects):
        scene.collection.objects.unlink(obj)


def _mix(scene: Scene, left: int, right: int) -> Floats:
    """Return mono samples of the frames from `left` to just before `right`."""
    scene.frame_start, scene.frame_end, scene.use_preview_range = left, right - 1, False
    scene.use_audio, scene.audio_volume, scene.render.use_lock_interface = True, 1, False
    scene.render.frame_map_old = scene.render.frame_map_new = 100
    scene.render.ffmpeg.audio_mixrate, scene.render.ffmpeg.audio_channels = RATE, "STEREO"
    scene.render.ffmpeg.audio_volume = 1
    context = bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0])
    with context, TemporaryDirectory() as folder:
        path = Path(folder, "voice.wav")
        bpy.ops.sound.mixdown(filepath=str(path), container="WAV", codec="PCM", format="S16")
        _wait_for(path)
        with wave.open(str(path)) as mix:
            samples = np.frombuffer(mix.readframes(mix.getnframes()), "<i2")
            sides = samples.reshape(-1, mix.getnchannels()).T.astype(np.float32) / 2**16
    # Two sides of opposite polarity would cancel.
    mono = sides[0] + sides[-1] * (-1 if sides[0] @ sides[-1] < 0 else 1)
    return mono[: round((right - left) * RATE * scene.render.fps_base / scene.render.fps)]


def _wait_for(path: Path) -> None:
    """Blender 5.2.0 mixes in the background. A WAV file gets its length when it is complete."""
    size, grown = 0, time.monotonic()
    while time.monotonic() < grown + _PATIENCE:
        if path.exists():
            if path.stat().st_size > size:
                size, grown = path.stat().st_size, time.monotonic()
            with path.open("rb") as file:
                if int.from_bytes(file.read(8)[4:], "little") + 8 == size > 44:
                    return
        time.sleep(0.01)
    raise AttentionError("Blender did not mix the sound. Let other renders finish, and try again.")
