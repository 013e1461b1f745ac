"""Notes that follow the edit: inserted time, moved and copied notes, and a cue for many."""

import wave

import bpy
import numpy as np
import pytest

from measure import (
    Sight,
    around,
    ball,
    curves_in,
    empty,
    face_poses,
    gap,
    interpolate,
    key,
    misses,
    over,
    own_curves,
    place_of,
    reopen,
    scene,
    skeleton,
    steps,
    stored_values,
)
from visual_attention import api, compat
from visual_attention.operators import looks
from visual_attention.scene.live import saved_takes

pytestmark = pytest.mark.two_versions

END, CUT = 400, 130
LATER = range(CUT + 24 + 72, END + 1, 2)


def dialogue(**settings):
    ada = skeleton(end=END, name="Ada", **settings)
    ben = skeleton(end=END, name="Ben", place=(0, -2, 0), turn=np.pi, seed=2, **settings)
    cup = ball(around(40, 1.5, 1.2), "Cup")
    key(cup, "location", f250=cup.location[:], f300=around(-40, 1.5, 1.3))
    key(
        ada.pose.bones["spine"],
        "location",
        f1=(0, 0, 0),
        f100=(0, 0, 0),
        f260=(0, 0, 0),
        f290=(0.02, 0, 0),
    )
    api.add_perceivable(cup, ada, ben)
    api.set_speech(ada, [(20, 90), (240, 300)])
    api.set_speech(ben, [(100, 230), (310, 380)])
    api.add_cue(ada, cup, 110, 270)
    api.add_cue(ben, ada, 280, 310, kind="LOOK_AWAY")
    api.add_cue(ben, cup, 135, 145)
    api.add_gesture(ada, "NOD", 330)
    api.add_blink(ben, 350)
    api.add_sound((3, 0, 1.5), 340, 2)
    api.set_mood(ben, "NERVOUS", 320)
    return ada, ben


def both(rigs, during):
    return np.array([face_poses(rig, during) for rig in rigs])


def later_by(frames):
    return [frame + frames for frame in LATER]


@pytest.mark.parametrize("frames", [24, 7, -24])
def test_later_frames_of_a_dialogue_keep_their_poses(frames, tmp_path):
    rigs = dialogue()
    early, late = both(rigs, range(1, CUT - 50, 3)), both(rigs, LATER)
    report = api.insert_time(scene(), CUT, frames)
    assert "kept" in report and ("removed" in report) == (frames < 0)
    assert scene().frame_end == END + frames
    assert [(cue.start, cue.end) for cue in rigs[0].attention.cues] == [(110, 270 + frames)]
    assert len(rigs[1].attention.cues) == (1 if frames < 0 else 2)
    reopen(tmp_path)
    rigs = [bpy.data.objects[name] for name in ("Ada", "Ben")]
    assert gap(both(rigs, later_by(frames)), late) < 0.05
    assert gap(both(rigs, range(1, CUT - 50, 3)), early) < 0.05
    assert steps(over(range(CUT - 5, CUT + 30), Sight.of(rigs[0]).direction)).max() < 1.2


@pytest.mark.parametrize("with_speech", [False, True])
def test_keys_that_the_user_has_moved_already_stay_and_the_poses_follow(with_speech):
    rigs, cup = dialogue(), bpy.data.objects["Cup"]
    api.insert_time(scene(), 10, 2)
    late = both(rigs, LATER)
    for curve in (curve for owner in (cup, *rigs) for curve in own_curves(owner)):
        is_moved = with_speech or "attention" not in curve.data_path
        for point in list(curve.keyframe_points)[::-1] if is_moved else ():
            if point.co.x >= CUT:
                point.co_ui.x += 24
        curve.update()
        curve.id_data.update_tag()
    moved = curves_in(cup.animation_data.action)
    api.insert_time(scene(), CUT, 24, keys=False)
    assert curves_in(cup.animation_data.action) == moved
    assert gap(both(rigs, later_by(24)), late) < 0.05


@pytest.mark.parametrize("frames", [24, -24])
def test_a_lock_and_a_polished_bake_go_with_the_shot(frames):
    ada, ben = rigs = dialogue()
    api.lock(ada, 300)
    api.new_take(ada)
    api.bake(ben)
    for curve in (each for each in own_curves(ben) if '"head"' in each.data_path):
        for point in (each for each in curve.keyframe_points if 320 < each.co.x < 340):
            point.co.y += 0.03
    ben.animation_data.action.update_tag()
    api.bake(ben)  # The eyes then make up for the polish.
    late = both(rigs, LATER)
    api.insert_time(scene(), CUT, frames)
    assert gap(both(rigs, later_by(frames)), late) < 0.05
    api.bake(ben)
    assert gap(both(rigs, later_by(frames)), late) < 0.1


@pytest.mark.parametrize("end", range(110, 200, 20))
def test_a_fresh_bake_of_a_shortened_shot_can_be_recut(end):
    ada = skeleton(end=END)
    scene().frame_set(2)
    scene().frame_end = end
    api.bake(ada)
    before = face_poses(ada, range(90, end))
    api.insert_time(scene(), 20, 24)
    assert gap(before, face_poses(ada, range(114, end + 24))) < 0.05


def test_a_strip_bake_is_refused_before_anything_changes():
    ada, _ = dialogue()
    api.bake(ada, mode="NLA")
    before = stored_values()
    with pytest.raises(api.AttentionError, match="Remove the bake"):
        api.insert_time(scene(), CUT, 24)
    assert (stored_values(), scene().frame_end) == (before, END)


def test_a_take_from_another_version_is_locked_and_moved(tmp_path, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("visual_attention.engine.attention.daydream.PERIOD", 1)
        older.setattr(saved_takes, "MODEL", 2)
        late = face_poses(skeleton(end=END), LATER)
        reopen(tmp_path)
    bpy.ops.wm.revert_mainfile()
    assert "locked" in api.insert_time(scene(), CUT, 24)
    assert gap(face_poses(bpy.data.objects["Viewer"], later_by(24)), late) < 0.05


@pytest.mark.parametrize("frames", [20, -20])
def test_strips_markers_and_shared_actions_go_with_the_shot(frames):
    scene().frame_end = END
    things = [empty((0, 0, 0), name) for name in ("Active", "Across", "Later", "Elsewhere")]
    key(things[0], "location", f1=(0, 0, 0), f60=(1, 0, 0), f140=(2, 0, 0), f200=(5, 0, 0))
    interpolate(things[0], "LINEAR")
    action = things[0].animation_data.action
    for thing, start in zip(things[1:3], (51, 180), strict=True):
        thing.animation_data_create().nla_tracks.new().strips.new("Strip", start, action)
    compat.play(things[3].animation_data_create(), action, compat.slot_of(things[0].animation_data))
    scene().collection.objects.unlink(things[3])
    bpy.data.scenes.new("Other").collection.objects.link(things[3])
    marker, own = scene().timeline_markers.new("Hit", frame=200), curves_in(action)

    def places(during):
        return over(during, lambda: [place_of(each).x for each in things[:3]])

    before = places(range(190, 380, 9))
    api.insert_time(scene(), CUT, frames)
    assert np.allclose(places(range(190 + frames, 380 + frames, 9)), before, atol=1e-4)
    assert marker.frame == 200 + frames
    assert curves_in(things[3].animation_data.action) == own


def test_speech_that_starts_in_removed_time_starts_on_the_cut():
    api.set_speech(rig := skeleton(end=200), [(10, 20), (80, 130)])
    api.insert_time(scene(), 70, -20)
    speaking = over(range(1, 181), lambda: rig.attention.speaking) >= 0.5
    assert (np.flatnonzero(speaking) + 1).tolist() == [*range(10, 21), *range(70, 111)]


def test_notes_that_begin_in_a_range_are_moved_and_copied():
    ada, ben = dialogue()
    api.add_cue(ada, ben, 320, 340, tilt=0.1)
    api.move_notes(ada, 300, 335, 20)
    assert [(cue.start, cue.end) for cue in ada.attention.cues] == [(110, 270), (340, 360)]
    assert [each.frame for each in api.gestures(ada)] == [350]
    api.copy_notes(ada, [ben], 340, 360, 40)
    assert (ben.attention.cues[-1].start, ben.attention.cues[-1].use_tilt) == (40, True)
    assert misses(Sight.of(ben, "eye.L"), Sight.of(ada), range(40, 61)).max() < 2.5
    assert [each.frame for each in api.gestures(ben)] == [50]


def test_a_cue_for_many_is_edited_as_one_until_one_of_them_is_edited_alone():
    rigs = [skeleton(end=120, name=f"Fan {n}", place=(n, 0, 0), seed=n) for n in range(4)]
    api.add_cue(rigs, cup := ball(around(30)), 40, 90)

    def values(name):
        return [getattr(rig.attention.cues[0], name) for rig in rigs]

    rigs[0].attention.cues[0].stagger = 1
    assert values("stagger") == [1] * 4 and not any(values("use_tilt"))
    starts = [next(e.start for e in api.looks(rig) if e.target == cup) for rig in rigs]
    assert len(set(starts)) > 2
    api.edit_look(rigs, min(starts), turn_time=0.5)
    assert values("turn_time") == [0.5] * 4 and not any(e.attention.kept_looks for e in rigs)
    api.edit_look(rigs[3], 80, end=85)
    rigs[1].attention.cues[0].end = 100
    assert values("end") == [100, 100, 100, 85]
    api.split_look(rigs, 75)
    api.remove_look(rigs, 80)
    assert values("end") == [74] * 4 and {len(rig.attention.cues) for rig in rigs} == {1}


def test_a_list_of_free_looks_is_edited_for_all_or_for_none():
    rigs = [skeleton(end=120, name=f"Fan {n}", place=(n, 0, 0), seed=n) for n in range(2)]
    api.lock(rigs[1], 60)
    with pytest.raises(api.AttentionError, match="locked"):
        api.edit_look(rigs, 30, target=around(20))
    assert not rigs[0].attention.kept_looks
    api.edit_look(rigs, 100, target=around(20), start=90, end=120)
    assert all(misses(Sight.of(rig, "eye.L"), around(20), [118]) < 3 for rig in rigs)


@pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="no audio in this build")
def test_a_channel_is_read_whole_and_followed_when_a_strip_moves(tmp_path):
    times = np.arange(2 * 16000) / 16000
    with wave.open(path := str(tmp_path / "line.wav"), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes((np.sin(1400 * times) * (abs(times - 1) < 0.5) * 9000).astype("<i2"))
    rig, strips = skeleton(end=300), compat.sequencer_strips(scene())
    for channel, start in ((2, 1), (2, 101), (3, 201)):
        strips.new_sound(f"Line {start}", path, channel, start)

    def lines():
        speaking = over(range(1, 301), lambda: rig.attention.speaking) >= 0.5
        return pytest.approx((np.flatnonzero(np.diff(speaking * 1) == 1) + 2).tolist(), abs=1)

    api.speech_from_sound(rig, channel=2)
    assert lines() == [13, 113] and not api.problems()
    api.insert_time(scene(), 80, 10)
    assert lines() == [13, 123] and not api.problems()
    compat.move_strip(strips["Line 101"], 60)
    (problem,) = api.problems()
    bpy.ops.attention.follow_speech(subject=problem.subject)
    assert lines() == [13, 183] and not api.problems()
    compat.move_strip(strips["Line 101"], -40)
    api.insert_time(scene(), 80, 60)
    api.follow_speech(rig)
    assert lines() == [13, 203] and not api.problems()

    # Time that is put into a line is silent, also when its strip is read again.
    api.speech_from_sound(rig, strip="Line 1")
    api.insert_time(scene(), 25, 30)
    assert lines() == [13, 55, 233] and not api.problems()
    api.speech_from_sound(rig, strip="Line 1")
    assert lines() == [13, 55, 233]


def test_away_is_offered_first_and_no_part_of_a_character_is():
    ada, _ = dialogue()
    teeth = ball((0, -0.05, 1.55), "Teeth", 0.02)
    teeth.parent, teeth.parent_type, teeth.parent_bone = ada, "BONE", "head"
    ada.select_set(True)
    scene().frame_set(200)
    offered = [each[0] for each in looks._list_targets(None, None)]
    assert offered[:4] == ["AWAY", "AHEAD", "OBJECT:Ben", "OBJECT:Cup"]
    assert "OBJECT:Teeth" not in offered
    bpy.ops.attention.set_look_target(target="AWAY")
    assert misses(Sight.of(ada, "eye.L"), bpy.data.objects["Cup"], [200]) > 28
