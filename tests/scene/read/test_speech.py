import wave

import bpy
import numpy as np
import pytest

from measure import key, over, own_curves, skeleton, viewer
from visual_attention import api
from visual_attention.errors import AttentionError
from visual_attention.scene.read.speech import (
    edit_with,
    file_speech,
    require_speech,
    sound_strips,
    strips_speech,
)

RATE = 22050
needs_audio = pytest.mark.skipif(
    not bpy.app.build_options.audaspace, reason="no audio in this build"
)


def record(folder, spans, voice=0.5, noise=0.0, seconds=6, channels=1):
    """A WAV with four syllables a second during the spans, which are in seconds."""
    time = np.arange(RATE * seconds) / RATE
    speaking = sum((start <= time) & (time < end) for start, end in spans)
    syllables = 0.65 + 0.35 * np.cos(2 * np.pi * 4 * time)
    samples = voice * speaking * syllables * np.sin(2 * np.pi * 200 * time)
    samples += np.random.default_rng(0).normal(0, noise, len(time))
    path = folder / "line.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples.repeat(channels) * 32767).astype("<i2").tobytes())
    return path


def speech_spans(path, fps):
    return file_speech(path, fps).spans


def strip_spans(scene, name):
    edit = edit_with(scene, name, None)
    require_speech(found := strips_speech(scene, edit, name), scene, edit, name)
    return found.spans


def frames(*spans):
    return [pytest.approx(span, abs=1) for span in spans]


def strips_of(scene):
    editor = scene.sequence_editor_create()
    return editor.strips if hasattr(editor, "strips") else editor.sequences


def add_strip(path, start, scene=None):
    return strips_of(scene or bpy.context.scene).new_sound("Line", str(path), 1, start)


def spoken(rig):
    (curve,) = (each for each in own_curves(rig) if each.data_path == "attention.speaking")
    return [point.co.x for point in curve.keyframe_points if point.co.y]


@needs_audio
@pytest.mark.parametrize(
    "recording", [{}, {"voice": 0.01}, {"noise": 0.03}, {"channels": 2}], ids=str
)
def test_speech_is_found_in_loud_quiet_noisy_and_stereo_recordings(tmp_path, recording):
    path = record(tmp_path, [(1, 2), (3.5, 5)], **recording)
    assert speech_spans(path, 30) == frames((30, 60), (105, 150))


@needs_audio
def test_a_short_pause_is_bridged_and_a_click_is_ignored(tmp_path):
    path = record(tmp_path, [(1, 2), (2.25, 3), (5, 5.03)])
    assert speech_spans(path, 24) == frames((24, 72))


@needs_audio
def test_speech_without_a_pause_is_one_span(tmp_path):
    assert speech_spans(record(tmp_path, [(0, 6)]), 24) == frames((0, 144))


@needs_audio
@pytest.mark.parametrize("seconds", [0, 2])
def test_a_silent_or_empty_file_is_refused(tmp_path, seconds):
    with pytest.raises(AttentionError, match=r"is silent|cannot be read"):
        speech_spans(record(tmp_path, [], seconds=seconds), 24)


@needs_audio
def test_a_file_that_is_not_sound_is_refused(tmp_path):
    path = tmp_path / "notes.wav"
    path.write_text("not a sound")
    with pytest.raises(AttentionError, match=r"notes\.wav.*cannot be read"):
        speech_spans(path, 24)
    assert (len(bpy.data.scenes), len(bpy.data.sounds)) == (1, 0)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(AttentionError, match="no sound file"):
        speech_spans(tmp_path / "gone.wav", 24)


@pytest.mark.skipif(bpy.app.build_options.audaspace, reason="this build has audio")
def test_a_build_without_audio_says_so(tmp_path):
    with pytest.raises(AttentionError, match="no audio"):
        speech_spans(record(tmp_path, [(1, 2)]), 24)


def test_a_missing_strip_is_refused():
    assert sound_strips(bpy.context.scene) == []
    with pytest.raises(AttentionError, match="no sound strip named 'Line'"):
        strip_spans(bpy.context.scene, "Line")


@needs_audio
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_strips_place_and_trimming_are_honoured(tmp_path):
    scene = bpy.context.scene
    strip = add_strip(record(tmp_path, [(1, 2), (3.5, 5)]), 100)
    assert sound_strips(scene) == [(scene, "Line")]
    assert strip_spans(scene, "Line") == frames((124, 148), (184, 220))
    strip.animation_offset_start = 12
    strip.frame_start = 100  # Blender 5 moves a strip as it trims it, and Blender 4 does not.
    assert strip_spans(scene, "Line") == frames((112, 136), (172, 208))
    strip.frame_final_start, strip.frame_final_end = 140, 200
    assert strip_spans(scene, "Line") == frames((172, 200))
    strip.frame_final_end = 160
    with pytest.raises(AttentionError, match="trimmed off"):
        strip_spans(scene, "Line")


@needs_audio
def test_a_packed_sound_needs_no_file(tmp_path):
    path = record(tmp_path, [(1, 2)])
    add_strip(path, 1).sound.pack()
    path.unlink()
    assert strip_spans(bpy.context.scene, "Line") == frames((25, 49))


@needs_audio
def test_a_strip_in_another_scene_is_heard_at_the_same_time_whatever_its_frame_rate(tmp_path):
    bpy.context.view_layer.objects.active = rig = viewer()
    rig.select_set(True)
    edit = bpy.data.scenes.new("Edit")
    edit.render.fps = 48
    add_strip(record(tmp_path, [(1, 2)]), 20, edit)
    bpy.ops.attention.speech_from_strip(strip="Line")
    assert spoken(rig) == pytest.approx([34, 58], abs=1)


@needs_audio
def test_of_strips_with_one_name_the_chosen_scenes_is_used_and_else_the_characters(tmp_path):
    bpy.context.view_layer.objects.active = rig = viewer()
    rig.select_set(True)
    add_strip(path := record(tmp_path, [(1, 2)]), 1)
    add_strip(path, 31, bpy.data.scenes.new("Edit"))
    api.speech_from_sound(rig, strip="Line")
    assert spoken(rig) == pytest.approx([25, 49], abs=1)
    api.set_speech(rig, [])
    bpy.ops.attention.speech_from_strip(strip="Line", strip_scene="Edit")
    assert spoken(rig) == pytest.approx([55, 79], abs=1)
    with pytest.raises(RuntimeError, match="no scene 'Cut'"):
        bpy.ops.attention.speech_from_strip(strip="Line", strip_scene="Cut")
    with pytest.raises(AttentionError, match="not a scene"):
        api.speech_from_sound(rig, strip="Line", strip_scene="Edit")


@needs_audio
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_speech_in_an_edit_lands_on_the_frames_of_the_shot_that_play_over_it(tmp_path):
    scene, edit = bpy.context.scene, bpy.data.scenes.new("Edit")
    scene.frame_start, scene.frame_end = 1001, 1100
    add_strip(record(tmp_path, [(1, 2), (3.5, 5)]), 200, edit)
    shot = strips_of(edit).new_scene("Shot", scene, 2, 210)
    assert strip_spans(scene, "Line") == frames((1015, 1039), (1075, 1101))
    shot.frame_final_start = 260
    assert strip_spans(scene, "Line") == frames((1075, 1101))
    shot.frame_start = 600
    with pytest.raises(AttentionError, match="while 'Edit' shows"):
        strip_spans(scene, "Line")


def voice(rig):
    return over(range(1, 161), lambda: (rig.attention.speaking, rig.attention.stress))


@needs_audio
@pytest.mark.parametrize("pushed_down", [False, True])
def test_a_second_line_replaces_only_its_own_frames(tmp_path, pushed_down):
    rig, path = skeleton(end=160), record(tmp_path, [(0.5, 1.5), (0.9, 1.1)], 0.3, seconds=2)
    api.speech_from_sound(rig, path, start=1)
    first, keys = voice(rig), spoken(rig)
    assert first.any(axis=0).all()
    if pushed_down:
        rig.animation_data.nla_tracks.new().strips.new("Line", 12, rig.animation_data.action)
        rig.animation_data.action = None
    api.speech_from_sound(rig, path, start=101)
    assert voice(rig) == pytest.approx(first + np.roll(first, 100, axis=0))
    assert spoken(rig) == [*keys, *np.add(keys, 100)]
    # Its silence counts too, and it cuts into a line without moving the rest of that.
    api.speech_from_sound(rig, path, start=25)
    expected = np.concatenate([first[:24], first[:76], first[:60]])
    assert voice(rig) == pytest.approx(expected)


@needs_audio
def test_a_line_leaves_the_shape_of_keys_made_by_hand_around_it(tmp_path):
    rig = skeleton(end=160)
    key(rig.attention, "speaking", f1=0.0, f20=0.3, f140=1.0, f160=0.2)
    before = voice(rig)
    api.speech_from_sound(rig, record(tmp_path, [(0.5, 1.5)], seconds=2), start=51)
    outside = np.r_[0:50, 98:160]
    assert voice(rig)[outside] == pytest.approx(before[outside], abs=1e-5)


@needs_audio
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_retimed_strip_is_read_at_its_speed(tmp_path):
    strip = add_strip(record(tmp_path, [(1, 2), (3.5, 5)]), 100)
    scene, area = bpy.context.scene, bpy.context.screen.areas[0]
    scene.sequence_editor.active_strip, strip.select, area.type = strip, True, "SEQUENCE_EDITOR"
    if bpy.app.version >= (5, 0):
        bpy.context.workspace.sequencer_scene = scene
    with bpy.context.temp_override(area=area):
        bpy.ops.sequencer.retiming_segment_speed_set(speed=200)
    assert strip_spans(scene, "Line") == frames((112, 124), (142, 160))
    strip.frame_final_start = 148
    assert strip_spans(scene, "Line") == frames((148, 160))


@needs_audio
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_strip_is_read_with_its_sound_offset_and_through_a_trimmed_meta_strip(tmp_path):
    scene = bpy.context.scene
    strip = add_strip(record(tmp_path, [(1, 2), (3.5, 5)]), 100)
    strip.sound_offset = 0.5
    assert strip_spans(scene, "Line") == frames((136, 160), (196, 232))
    strip.move_to_meta(meta := strips_of(scene).new_meta("Both", 3, 100))
    meta.frame_final_end, meta.frame_final_start = 210, 150
    assert strip_spans(scene, "Line") == frames((150, 160), (196, 210))
    meta.frame_final_start, meta.frame_final_end = 100, 130
    with pytest.raises(AttentionError, match="trimmed off"):
        strip_spans(scene, "Line")


@needs_audio
def test_only_what_blender_plays_is_spoken(tmp_path):
    scene = bpy.context.scene
    strip = add_strip(record(tmp_path, [(1, 2), (3.5, 5)]), 100)
    key(strip, "volume", f160=1.0, f161=0.0)
    assert strip_spans(scene, "Line") == frames((124, 148))
    for thing in (strip, scene.sequence_editor.channels[1]):
        thing.mute = True
        with pytest.raises(AttentionError, match="muted"):
            strip_spans(scene, "Line")
        thing.mute = False


@needs_audio
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_strip_that_is_trimmed_to_the_rooms_noise_has_no_speech(tmp_path):
    add_strip(record(tmp_path, [(1, 2)], noise=0.02), 1).frame_final_start = 60
    with pytest.raises(AttentionError, match="trimmed off"):
        strip_spans(bpy.context.scene, "Line")


@needs_audio
def test_a_strip_is_heard_alone_and_its_scene_is_left_as_it_was(tmp_path):
    scene, path = bpy.context.scene, record(tmp_path, [(1, 2)])
    line, music = add_strip(path, 1), strips_of(scene).new_sound("Music", str(path), 2, 60)
    key(music, "volume", f1=1.0, f50=0.5)
    line.volume, scene.use_audio = 0.5, False
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.rigidbody.object_add()
    cube = bpy.context.object

    def state():
        fall = over(range(1, 9), lambda: cube.matrix_world.translation.z).tolist()
        data = [len(each) for each in (bpy.data.scenes, bpy.data.sounds, bpy.data.actions)]
        return fall, data, music.sound, music.volume, line.mute, line.volume, scene.frame_end

    before = state()
    assert strip_spans(scene, "Line") == frames((25, 49))
    assert state() == before
