"""What speech does to the head and the brows, turn taking, and gestures that are placed."""

import math
import wave

import bpy
import numpy as np
import pytest

import skeletons
from measure import (
    Sight,
    around,
    ball,
    bearing,
    changed_frames,
    cold,
    empty,
    face_poses,
    frames,
    gap,
    key,
    matrix,
    misses,
    over,
    poses,
    reopen,
    scene,
    shot,
    skeleton,
    steps,
    stored_values,
)
from support import import_rig
from visual_attention import api
from visual_attention.errors import AttentionError
from visual_attention.scene.rig.brows import brow_keys

pytestmark = pytest.mark.two_versions

RATE = 16000
STRESSED = (1.125, 2.375, 3.125, 4.625)  # Seconds.
needs_audio = pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="no audio")


def held(end=144, yaw=0, **settings):
    """A character that is cued to one mark throughout, so that only gestures move its head."""
    armature = skeleton(end=end, drift=0, darts=0, **settings)
    api.add_cue(armature, mark := empty(around(yaw)), 1, end)
    return armature, mark


def head_angles(armature):
    head = Sight.of(armature)
    angles = over(frames(), lambda: bearing(head))
    return (angles - angles[0]).T


def pair(end, **settings):
    ada = skeleton(end=end, name="Ada", **settings)
    return ada, skeleton(end=end, name="Ben", place=(0, -1.5, 0), turn=math.pi, seed=2, **settings)


def line(folder, louder, higher):
    """Four syllables a second, of which a few are stressed."""
    time = np.arange(6 * RATE) / RATE
    is_stressed = sum(np.abs(time - each) < 0.125 for each in STRESSED)
    phase = 2 * np.pi * np.cumsum(140 * higher**is_stressed) / RATE
    level = 0.15 * louder**is_stressed * np.sin(4 * np.pi * time) ** 2 * (abs(time - 3) < 2.5)
    with wave.open(str(path := folder / "line.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        voice = level * (np.sin(phase) + 0.5 * np.sin(2 * phase))
        file.writeframes((voice * 32767).astype("<i2").tobytes())
    return path


@needs_audio
@pytest.mark.parametrize(("louder", "higher"), [(2.2, 1), (0.75, 1.35)])
def test_the_head_dips_on_loud_or_high_syllables_with_the_sound_gone(tmp_path, louder, higher):
    armature, _ = held()
    api.speech_from_sound(armature, path := line(tmp_path, louder, higher))
    path.unlink()
    reopen(tmp_path)
    armature = bpy.data.objects["Viewer"]
    api.refresh()
    bend = np.diff(head_angles(armature)[1], 2)
    stress = over(frames(), lambda: armature.attention.stress)
    wanted = [round(each * 24) for each in STRESSED]
    assert np.flatnonzero(stress).tolist() == pytest.approx(wanted, abs=1)
    # The bottom of a dip is where the pitch bends upward most.
    assert all(np.abs(np.array(wanted) - at - 1).min() <= 2 for at in np.argsort(-bend)[:3])
    api.set_speech(armature, [(12, 130)])
    assert not over(frames(), lambda: armature.attention.stress).any()


def test_a_talking_head_is_seldom_still_and_its_eyes_stay_on_target():
    armature, mark = held(end=300)
    api.set_speech(armature, [(25, 264)])
    head = Sight.of(armature)
    speed = steps(over(frames(), head.direction)) * 24
    assert (speed[30:260] < 3).mean() < 0.2
    assert speed.max() < 70
    assert speed[:10].max() < 0.1
    yaw, pitch = head_angles(armature)
    assert pitch.min() < -3 < -pitch.max()
    assert np.ptp(yaw) > 2
    assert misses(Sight.of(armature, "eye.L"), mark).max() < 0.2


def test_expression_scales_accents_down_to_none_and_leaves_a_placed_nod():
    armature, _ = held(end=200)
    api.set_speech(armature, [(25, 100)])
    api.add_gesture(armature, "NOD", 160)
    usual = head_angles(armature)[1]
    for expression in (0, 2):
        api.configure(armature, expression=expression)
        pitch = head_angles(armature)[1]
        assert pitch[:150] == pytest.approx(expression * usual[:150], abs=0.1)
        assert pitch[150:] == pytest.approx(usual[150:], abs=0.05)
    key(armature.attention, "expression", f60=0, f70=1)
    pitch = head_angles(armature)[1]
    assert np.abs(pitch[:59]).max() < 0.05
    assert pitch[70:] == pytest.approx(usual[70:], abs=0.1)


@pytest.mark.parametrize(("parts", "bone", "style"), [("HEAD", "head", {}), ("BOTH", "eye.L", 0)])
def test_accents_give_way_where_the_eyes_cannot_make_up_for_them(parts, bone, style):
    armature, mark = skeleton(end=144, parts=parts, darts=0, drift=0), empty(around(33))
    api.add_cue(armature, mark, 1, 144, **{"head_share": 0} if style == 0 else {})
    api.set_speech(armature, [(1, 144)])
    assert misses(Sight.of(armature, bone), mark).max() < 0.5


def test_a_listener_nods_at_pauses():
    ada, ben = pair(600, drift=0)
    api.add_cue(ada, empty((0, -1.5, 1.6)), 1, 600)
    ends = range(60, 600, 72)
    api.set_speech(ben, [(end - 40, end) for end in ends])
    pitch = head_angles(ada)[1]
    assert sum(pitch[end : end + 16].min() < -2.5 for end in ends) >= 4
    assert all(pitch[end - 30 : end].min() > -3.5 for end in ends)


def test_three_take_turns():
    places = [(0, 0.9, 0), (-0.8, -0.45, 0), (0.8, -0.45, 0)]
    people = [
        skeleton(end=1300, name=f"P{at}", place=place, turn=at * math.tau / 3, seed=at + 1)
        for at, place in enumerate(places)
    ]
    api.add_perceivable(people)
    turns = [(at % 3, 12 + 216 * at, 220 + 216 * at) for at in range(6)]
    for at, each in enumerate(people):
        api.set_speech(each, [turn[1:] for turn in turns if turn[0] == at])
    eyes, faces = [Sight.of(e, "eye.L") for e in people], [Sight.of(e) for e in people]
    on = over(frames(), lambda: [[eye.miss(face) for face in faces] for eye in eyes]) < 8
    on &= ~np.eye(3, dtype=bool)
    assert sum(not on[a + 8 : a + 20, who].any() for who, a, _ in turns) >= 4
    assert all(on[b - 12, who].any() for who, _, b in turns)
    assert all((on[a + 24 : b - 8, who].sum(axis=0) > 10).sum() == 2 for who, a, b in turns)
    assert all(on[a + 8, :, who].sum() == 2 for who, a, _ in turns[1:])
    assert all(not on[a + 2, (who + 1) % 3, who - 1] for who, a, _ in turns[1:])
    speaking = np.concatenate([on[a:b, who].any(axis=1) for who, a, b in turns])
    listening = np.concatenate([on[a:b, :, who].sum(axis=1) / 2 for who, a, b in turns])
    assert (speaking.mean(), listening.mean()) == pytest.approx((0.41, 0.75), abs=0.08)


@pytest.mark.parametrize(("kind", "axis"), [("NOD", 1), ("SHAKE", 0)])
def test_a_nod_or_a_shake_moves_its_own_frames_and_leaves_the_eyes_on_target(kind, axis):
    armature, mark = held(end=96)
    before = face_poses(armature)
    api.add_gesture(armature, kind, 20, duration=1)
    api.edit_gesture(armature, 20, frame=40)
    assert api.gestures(armature) == [api.Gesture(kind, 40, 1, 1, None)]
    assert changed_frames(before, face_poses(armature)) == list(range(41, 64))
    angles = head_angles(armature)
    assert angles[axis].min() == pytest.approx(-11, abs=1)
    assert np.ptp(angles[1 - axis]) < 0.5
    assert misses(Sight.of(armature, "eye.L"), mark).max() < 0.2
    api.remove_gestures(armature, 40, 40)
    assert gap(before, face_poses(armature)) < 0.01


def test_a_double_take_glances_looks_away_and_snaps_back():
    armature, thing = shot(end=220), ball(around(50), "Thing")
    before = face_poses(armature)
    api.add_gesture(armature, "DOUBLE_TAKE", 70, target=thing)
    miss = misses(Sight.of(armature, "eye.L"), thing, [70, 76, 90, 104, 120])
    assert (miss < 1.5).tolist() == [True, True, False, True, True]
    assert miss[2] > 30
    changed = changed_frames(before, face_poses(armature))
    assert 70 - 48 <= changed[0] <= changed[-1] <= 123 + 72


def test_a_double_take_without_a_target_is_at_what_is_looked_at():
    armature, thing = skeleton(end=96), ball(around(40), "Thing")
    api.edit_look(armature, 1, end=96, target=thing)
    api.add_gesture(armature, "DOUBLE_TAKE", 30)
    miss = misses(Sight.of(armature, "eye.L"), thing, [32, 50, 70])
    assert (miss < 2).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "WINK"}, "NOD or SHAKE"),
        ({"frame": 500}, "outside the range"),
        ({"amount": -1}, "from 0 to 3"),
        ({"duration": math.nan}, "from 0.2 to 10"),
        ({"target": "Cup"}, "Pass one from bpy.data"),
    ],
)
def test_a_wrong_gesture_is_refused_and_changes_nothing(change, message):
    api.add_gesture(armature := skeleton(), "NOD", 10)
    before = stored_values()
    with pytest.raises(AttentionError, match=message):
        api.add_gesture(armature, **{"kind": "NOD", "frame": 10} | change)
    with pytest.raises(AttentionError, match=message):
        api.edit_gesture(armature, 10, **change)
    assert stored_values() == before


def test_the_panel_places_moves_and_removes_a_gesture():
    bpy.context.view_layer.objects.active = armature = skeleton()
    armature.select_set(True)
    scene().frame_set(20)
    bpy.ops.attention.add_gesture(kind="SHAKE")
    scene().attention_gesture_frame, scene().attention_gesture_amount = 50, 2
    assert [(e.kind, e.frame, e.amount) for e in api.gestures(armature)] == [("SHAKE", 50, 2)]
    bpy.ops.attention.remove_gesture()
    assert api.gestures(armature) == []


def test_a_dialogue_is_the_same_however_it_is_reached_when_kept_and_round_its_loop():
    ada, ben = pair(300, loop=True)
    api.set_speech(ada, [(1, 90), (210, 300)])
    api.set_speech(ben, [(100, 200)])
    scene().frame_set(150)
    api.add_gesture(ada, "NOD", 280)
    before = poses(ada)
    assert gap(before[0], before[-1]) < 0.01
    api.new_take(ada, start=110, end=240)
    after = poses(ada)
    changed = changed_frames(before, after)
    assert 110 <= changed[0] < changed[-1] <= 240
    assert gap(after, cold(ada)) < 0.01
    api.keep([ada, ben])
    assert gap(after, poses(ada)) < 0.01


def test_brows_lift_by_shape_keys_live_and_baked_and_the_mouth_is_left_alone():
    armature, _ = import_rig("rocketbox_female_facial.fbx")
    scene().frame_end = 96
    api.add_character(armature, seed=1, blink_rate=0.0)
    (keys,) = bpy.data.shape_keys

    def values():
        return over(frames()[::2], lambda: [block.value for block in keys.key_blocks])

    api.set_speech(armature, [(1, 96)])
    live = values()
    moved = {keys.key_blocks[at].name for at in np.flatnonzero(np.ptp(live, axis=0)).tolist()}
    brows = {"AK_03_BrowInnerUp", "AK_04_BrowOuterUpLeft", "AK_05_BrowOuterUpRight"}
    assert {name for name in moved if "Eye" not in name} == brows
    api.bake(armature)
    assert not api.bake_is_out_of_date(armature)
    assert values() == pytest.approx(live, abs=0.03)


def test_brow_bones_lift_on_a_startling_sound_live_and_baked():
    rig = skeletons.rigify(face=True, upgraded=True)
    scene().frame_end = 60
    api.add_character(rig, seed=1)
    api.add_sound((0.5, -2, 1.8), 10, loudness=2)

    def lift():
        def brow():
            return (matrix(rig, "DEF-spine.006").inverted() @ matrix(rig, "DEF-brow.T.L.002")).col[
                3
            ]

        places = over([1, 24, 60], brow)
        return np.linalg.norm(places - places[0], axis=1).tolist()

    assert lift() == pytest.approx([0, 0.009, 0], abs=0.002)
    api.bake(rig)
    assert lift() == pytest.approx([0, 0.009, 0], abs=0.002)
    api.remove_bake(rig)
    api.configure(rig, expression=0)
    assert lift() == pytest.approx([0, 0, 0], abs=1e-4)


@pytest.mark.parametrize(
    "raisers",
    [
        ["browInnerUp", "browOuterUpLeft", "browOuterUpRight"],
        ["Brow_Raise_Inner_L", "Brow_Raise_Inner_R", "Brow_Raise_Outer_L", "Brow_Raise_Outer_R"],
        ["Face.M_F00_000_00_Fcl_BRW_Surprised"],
        ["BrowsUp_Left", "BrowsUp_Right"],
    ],
)
def test_only_the_keys_that_raise_brows_are_found(raisers):
    others = ("browDownLeft", "Brow_Drop_L", "Fcl_ALL_Surprised", "mouthUpperUpLeft", "BrowsUp")
    assert brow_keys((*others, *raisers)) == raisers
