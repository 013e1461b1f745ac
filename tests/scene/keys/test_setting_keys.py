"""Speech and moods play when asked, on that character alone, and change nothing else."""

import bpy
import numpy as np
import pytest

from measure import gap, interpolate, key, over, own_curves, poses, scene, skeleton
from visual_attention import api, compat
from visual_attention.errors import AttentionError
from visual_attention.presets import PRESETS

FRAMES = np.arange(1, 73)
ARM = "upper_arm.L"


def actor():
    """Its arm and its droop are keyed on frames 10 to 30, and it speaks on 14 to 18."""
    rig = skeleton(end=72, drift=0.25)
    rig.pose.bones[ARM].rotation_mode = "XYZ"
    key(rig.pose.bones[ARM], "rotation_euler", f10=(0.3, 0, 0), f30=(0.8, 0, 0))
    key(rig.attention, "droop", f10=0.1, f20=0.3, f30=0.2)
    api.set_speech(rig, [(14, 18)])
    return rig


def strip_of(rig, action=None, start=10, **values):
    """Push the action down, or add a strip of another."""
    animation = rig.animation_data_create()
    track = animation.nla_tracks.new()
    strip = track.strips.new("Clip", start, action or animation.action)
    if not action:
        animation.action = None
    for name, value in values.items():
        setattr(strip, name, value)
    return track, strip


def over_a_base(**playback):
    def arrange(rig):
        base = rig.animation_data.action.copy()
        track, strip = strip_of(rig, base, 1, scale=3)
        for curve in compat.curves(base, compat.slot_of(strip)):
            if curve.data_path.startswith("attention"):
                compat.curve_list(base, compat.slot_of(strip)).remove(curve)
        track.mute = playback.get("mute", False)
        for name in playback.keys() - {"mute"}:
            setattr(rig.animation_data, name, playback[name])

    return arrange


def tweaked(**values):
    def arrange(rig):
        track, strip = strip_of(rig, **values)
        rig.animation_data.nla_tracks.active, track.select, strip.select = track, True, True
        rig.animation_data.use_tweak_mode = True
        assert rig.animation_data.action == strip.action

    return arrange


def solo(rig, mute=False):
    track, _ = strip_of(rig, start=15)
    track.is_solo, track.mute = True, mute


def on_droop(change):
    return lambda rig: change(next(c for c in own_curves(rig) if "droop" in c.data_path))


def mute_groups(rig):
    api.set_mood(rig, "CALM", 2)
    for curve in own_curves(rig):
        if curve.group and curve.data_path.startswith("attention"):
            curve.group.mute = True
    rig.animation_data.action.update_tag()


def cycle(rig):
    action = rig.animation_data.action
    action.use_frame_range = action.use_cyclic = True
    action.frame_start, action.frame_end = 10, 30
    for curve in own_curves(rig):
        curve.modifiers.new("CYCLES")


def remap(_rig):
    scene().render.frame_map_old = 50


IN_THE_ACTION = {
    "plain": lambda rig: None,
    "pushed down": strip_of,
    "in a moved and repeated strip": lambda rig: strip_of(rig, start=3, repeat=1.5, scale=0.7),
    "NLA off": over_a_base(use_nla=False),
    "eased": lambda rig: interpolate(rig, "SINE"),
    "time remapped": remap,
}
ELSEWHERE = {
    "nothing": over_a_base(action_extrapolation="NOTHING"),
    "hold forward": over_a_base(action_extrapolation="HOLD_FORWARD"),
    "combine": over_a_base(action_blend_type="COMBINE"),
    "multiply": over_a_base(action_blend_type="MULTIPLY"),
    "half influence": over_a_base(action_influence=0.4),
    "muted track": over_a_base(mute=True, action_extrapolation="NOTHING"),
    "tweak moved": tweaked(start=25),
    "tweak reversed": tweaked(use_reverse=True, scale=1.5),
    "tweak repeated": tweaked(repeat=3),
    "solo": solo,
    "muted solo": lambda rig: solo(rig, mute=True),
    "muted curve": on_droop(lambda curve: setattr(curve, "mute", True)),
    "muted groups": mute_groups,
    "noise": on_droop(lambda curve: setattr(curve.modifiers.new("NOISE"), "strength", 0.1)),
    "cycled": cycle,
}


def played(rig):
    def read():
        stored = rig.evaluated_get(bpy.context.evaluated_depsgraph_get()).attention
        return stored.speaking, stored.droop, stored.drift

    return over(FRAMES.tolist(), read)


def arm(rig):
    return poses(rig, FRAMES[::3].tolist(), [ARM]) if rig.attention.influence == 0 else None


def direct(rig):
    """Key speech and a mood, check what plays, and return it."""
    api.configure(rig, influence=0)
    before, body = played(rig), arm(rig)
    api.set_speech(rig, [(50, 60)])
    api.set_mood(rig, "SLEEPY", 24, blend=0.5)
    after = played(rig)
    assert FRAMES[after[:, 0] > 1e-4].tolist() == list(range(50, 61))
    assert after[:24, 1:] == pytest.approx(before[:24, 1:], abs=1e-5)
    assert after[35, 1] == pytest.approx(PRESETS["SLEEPY"]["droop"], abs=1e-5)
    assert after[35:, 2] == pytest.approx(PRESETS["SLEEPY"]["drift"], abs=1e-5)
    assert gap(arm(rig), body) < 1e-3
    return after


@pytest.mark.parametrize("case", IN_THE_ACTION | ELSEWHERE)
def test_speech_and_a_mood_play_on_their_frames_and_move_no_arm(case):
    rig = actor()
    (IN_THE_ACTION | ELSEWHERE)[case](rig)
    direct(rig)
    if case in IN_THE_ACTION:
        assert {"attention.speaking", "attention.drift"} <= {c.data_path for c in own_curves(rig)}
    assert len(bpy.data.scenes) == 1


def test_the_gaze_hears_speech_that_is_keyed_under_a_solo_track():
    rig = actor()
    solo(rig)
    silent = poses(rig, range(52, 60), ["head"])
    api.set_speech(rig, [(40, 70)])
    assert gap(poses(rig, range(52, 60), ["head"]), silent) > 0.5


@pytest.mark.parametrize("mode", ["solo", "tweak"])
def test_keys_that_a_mode_silences_play_after_it_and_all_return_to_the_action(mode):
    rig = actor()
    before, animation = played(rig), rig.animation_data
    over_a_base()(rig)
    animation.nla_tracks.active = track = animation.nla_tracks[0]
    track.select = track.strips[0].select = True
    switch = (track, "is_solo") if mode == "solo" else (animation, "use_tweak_mode")
    setattr(*switch, True)
    api.set_mood(rig, "SLEEPY", 40, blend=0)
    setattr(*switch, False)
    assert played(rig)[:40] == pytest.approx(before[:40], abs=1e-5)
    api.set_mood(rig, "NATURAL", 60, blend=0)
    assert played(rig)[[19, 50, 65], 1] == pytest.approx([0.3, 0.4, 0], abs=1e-5)
    assert not [c for c in animation.drivers if c.data_path.startswith("attention")]


@pytest.mark.parametrize("how", ["active", "strip", "muted strip", "bake", "length"])
def test_another_character_with_the_same_action_is_left_alone(how):
    rig, other = actor(), skeleton(end=72, name="Other", place=(50, 0, 0), influence=0)
    other.pose.bones[ARM].rotation_mode = "XYZ"
    action, slot = rig.animation_data.action, compat.slot_of(rig.animation_data)
    if "strip" in how:
        strip_of(other, action, action_frame_end=72)
    else:
        compat.play(other.animation_data_create(), action, slot)
    if how == "length" and compat.HAS_SLOTS:
        other.animation_data.action_slot = compat.add_slot(action, other)
        key(other.pose.bones[ARM], "rotation_euler", f10=(0.5, 0, 0))
        strip_of(other, bpy.data.actions.new("Empty"))
        other.animation_data.action_extrapolation = "NOTHING"
    before, body = played(other), arm(other)
    if how == "bake":
        api.bake(other)
    for track in other.animation_data.nla_tracks:
        track.mute = how == "muted strip"
    direct(rig)
    if how == "bake":
        api.remove_bake(other)
    for track in other.animation_data.nla_tracks:
        track.mute = False
    assert played(other) == pytest.approx(before)
    assert gap(arm(other), body) < 1e-3


@pytest.mark.parametrize("mode", ["ACTION", "NLA"])
@pytest.mark.parametrize("case", ["plain", "pushed down", "nothing", "cycled"])
def test_keys_made_while_baked_outlast_baking_again_and_remove_bake(case, mode):
    rig = actor()
    (IN_THE_ACTION | ELSEWHERE)[case](rig)
    api.configure(rig, influence=0)
    api.bake(rig, mode=mode)
    keyed = direct(rig)
    api.bake(rig, mode=mode)
    assert played(rig) == pytest.approx(keyed, abs=1e-5)
    api.remove_bake(rig)
    assert played(rig) == pytest.approx(keyed, abs=1e-5)


def overridden(folder):
    actor()
    bpy.ops.wm.save_as_mainfile(filepath=(library := str(folder / "library.blend")))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.objects = ["Viewer"]
    scene().collection.objects.link(linked.objects[0])
    scene().frame_end = 72
    return api.make_override(linked.objects[0])


@pytest.mark.parametrize("case", ["plain", "over a strip"])
def test_keys_on_an_override_with_a_linked_action_are_saved(case, tmp_path):
    rig = overridden(tmp_path)
    if case != "plain":
        strip_of(rig)
        key(rig.pose.bones[ARM], "location", f10=(0, 0, 0), f20=(0, 0.1, 0))
        rig.animation_data.action_extrapolation = "NOTHING"
    keyed = direct(rig)
    assert len(rig.animation_data.nla_tracks) == (0 if case == "plain" else 2)
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path / "shot.blend")))
    bpy.ops.wm.open_mainfile(filepath=path)
    assert played(scene().objects["Viewer"]) == pytest.approx(keyed, abs=1e-5)


def test_an_override_under_a_solo_track_is_refused_since_it_saves_no_driver(tmp_path):
    solo(rig := overridden(tmp_path))
    with pytest.raises(AttentionError, match=r"solo track\. Switch that off"):
        api.set_speech(rig, [(50, 60)])
    assert not rig.animation_data.action


def test_a_driver_on_one_character_refuses_the_mood_for_all():
    first, second = actor(), skeleton(name="Other")
    second.driver_add("attention.drift").driver.expression = "0.5"
    count = len(own_curves(first))
    with pytest.raises(AttentionError, match="drift of 'Other' has a driver"):
        api.set_mood([first, second], "SLEEPY", 24)
    assert len(own_curves(first)) == count
