"""Eyes Only on a capture that has a face of its own, and on rigs of other kinds."""

from math import radians

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector

from faces import EYES, Face
from given_heads import head_and_gaze, holds_and_turns, key_frames, key_turns, keyed_head, turns_of
from measure import (
    Sight,
    around,
    closure,
    curves_in,
    frames,
    gap,
    key,
    misses,
    over,
    play_body_action,
    poses,
    reopen,
    scene,
)
from visual_attention import api
from visual_attention.scene.live import saved_takes

pytestmark = pytest.mark.two_versions

YAW = holds_and_turns([0, 30, -20, 25, 0])[0]
WANDER = 20 * np.sin(np.arange(len(YAW)) // 7)
BLINKS = np.isin(np.arange(len(YAW)), (110, 111, 200, 201)) * 1.0
LOOKS = {"eyeLookOutLeft": ("L", 1), "eyeLookInLeft": ("L", -1)}
LOOKS |= {"eyeLookInRight": ("R", 1), "eyeLookOutRight": ("R", -1)}


def messages():
    return " ".join(each.message for each in api.problems())


def captured_face():
    """Its eyeballs turn by bones, and by ARKit's keys as well."""
    face = Face()
    scene().frame_end = len(YAW)
    key_turns(face.rig, "head", turns_of(YAW))
    for side, name in (("L", "eyeBlinkLeft"), ("R", "eyeBlinkRight")):
        face.add_key(name, side, upper=1)
    for name, (side, way) in LOOKS.items():
        block, turn = face.add_key(name, ""), Quaternion((0, 0, 1), way * radians(30))
        for point, (own, part, _, _) in zip(block.data, face.vertices, strict=True):
            if (own, part) == (side, "ball"):
                point.co = EYES[side] + turn @ (point.co - EYES[side])
    return face, face.mesh.data.shape_keys.key_blocks


def play_look_keys(blocks):
    for name, (_, way) in LOOKS.items():
        key_frames(blocks[name], "value", (way * WANDER / 30).clip(0))


def pupil(face, during=None):
    """(frames, 2, 3): the left eye's centre and its pupil, on the evaluated mesh."""
    at = face.vertices.index(("L", "ball", 0, 0))

    def measure():
        graph = bpy.context.evaluated_depsgraph_get()
        centre = face.rig.evaluated_get(graph).pose.bones["eye.L"].head
        return centre.copy(), face.mesh.evaluated_get(graph).data.vertices[at].co.copy()

    return over(during or frames(), measure)


def pupil_misses(face, target, during):
    pairs = ((Vector(b - a), target - Vector(a)) for a, b in pupil(face, during))
    return np.degrees([sight.angle(way) for sight, way in pairs])


@pytest.mark.parametrize("mode", ["ACTION", "NLA"])
@pytest.mark.parametrize("tolerance", [0, 3])
def test_a_bake_leaves_the_keys_of_the_body_bit_for_bit(mode, tolerance):
    armature, _ = play_body_action("mannequiny.glb") if mode == "NLA" else (keyed_head(YAW), None)
    api.add_character(armature, parts="EYES")
    own = curves_in(armature.animation_data.action)
    api.bake(armature, mode=mode, tolerance_degrees=tolerance)
    baked = curves_in(armature.attention_bake.action)
    body = [each for each in baked if not any(part in each[0] for part in ("eye", "lid"))]
    assert body == ([] if mode == "NLA" else own)
    assert not api.bake_is_out_of_date(armature)


def test_keyed_eye_bones_are_left_alone_until_a_cue_takes_them():
    armature = keyed_head(YAW)
    scene().frame_set(5)
    for bone in ("eye.L", "eye.R"):
        key_turns(armature, bone, turns_of(WANDER))
    given = poses(armature, bones=["eye.L"])
    assert "its own eye motion" in messages() and "blinks" not in messages()
    assert closure(armature).max() > 0.9
    api.configure(armature, influence=0)
    assert gap(given, poses(armature, bones=["eye.L"])) < 0.01
    api.configure(armature, influence=1)
    api.add_cue(armature, around(15), 60, 80)
    assert misses(Sight.of(armature, "eye.L"), around(15), range(60, 81)).max() < 1.5


def test_one_keyed_glance_is_respected_and_the_rest_of_the_shot_has_eyes():
    armature = keyed_head(np.tile(YAW, 2))
    before = head_and_gaze(armature)[1]
    for bone in ("eye.L", "eye.R"):
        key_turns(
            armature, bone, turns_of(np.interp(range(100), (58, 60, 75, 77), (0, -25, -25, 0)))
        )
    head, gaze = head_and_gaze(armature)
    assert np.degrees(np.arccos(head[68] @ gaze[68])) == pytest.approx(25, abs=0.1)
    assert np.allclose(gaze[110:], before[110:], atol=1e-3)


@pytest.mark.parametrize("is_in_strip", [False, True])
def test_captured_blinks_are_kept_and_none_is_added(is_in_strip):
    face, blocks = captured_face()
    for name in ("eyeBlinkLeft", "eyeBlinkRight"):
        key_frames(blocks[name], "value", BLINKS)
    if is_in_strip:
        animation = blocks.id_data.animation_data
        animation.nla_tracks.new().strips.new("Face", 1, animation.action)
        animation.action = None
    api.add_character(face.rig, parts="EYES", blink_rate=40)
    for _ in ("live", "baked"):
        is_shut = [face.opening("L", frame) < 0.5 for frame in frames()]
        assert is_shut == (BLINKS > 0).tolist()
        assert "its own blinks" in messages() and "eye motion" not in messages()
        api.bake(face.rig)
        assert not api.bake_is_out_of_date(face.rig)


@pytest.mark.parametrize("parts", ["EYES", "BOTH"])
def test_pupils_that_a_capture_turns_by_shape_keys_reach_a_cue(parts):
    face, blocks = captured_face()
    play_look_keys(blocks)
    own = pupil(face)
    api.add_character(face.rig, parts=parts)
    if parts == "EYES":
        assert np.allclose(pupil(face), own, atol=1e-5)
    api.add_cue(face.rig, around(18), 55, 80)
    for _ in ("live", "baked"):
        assert pupil_misses(face, around(18), range(55, 81)).max() < 1.5
        api.bake(face.rig)


def test_eyes_that_are_shape_keys_lead_the_head_and_leave_a_capture_alone():
    face, blocks = captured_face()
    for way in ("Up", "Down"):
        for side in ("Left", "Right"):
            face.add_key(f"eyeLook{way}{side}", "")
    api.add_character(face.rig, parts="EYES", left_eye_bone="", right_eye_bone="")
    for name, motion in zip(LOOKS, ("LEFT", "RIGHT", "LEFT", "RIGHT"), strict=True):
        row = face.rig.attention.shape_keys.add()
        row.mesh, row.key, row.motion = face.mesh, name, motion
    assert pupil_misses(face, around(30), [41]) < 8  # The head is only a quarter of the way.
    api.configure(face.rig, influence=0)
    play_look_keys(blocks)
    own = pupil(face)
    api.configure(face.rig, influence=1)
    assert np.allclose(pupil(face), own, atol=1e-5)
    api.add_cue(face.rig, around(18), 55, 80)
    for _ in ("live", "baked"):
        assert pupil_misses(face, around(18), range(55, 81)).max() < 2.5
        api.bake(face.rig)


def test_a_rig_with_no_eyes_is_told_so_and_keeps_its_head():
    armature, _ = play_body_action("cesium_man.glb", 30)
    own = poses(armature)
    api.add_character(armature, parts="EYES")
    assert "has no eyes" in messages()
    assert gap(own, poses(armature)) < 0.01


def test_the_button_keeps_only_the_heads_that_are_animated():
    moving, still = keyed_head(YAW), keyed_head(0 * YAW)
    key(still, "location", f1=(0, 0, 0), f9=(1, 0, 0))
    for options, wanted in (({}, "BOTH"), ({"head": "KEEP"}, "EYES")):
        api.remove_character(moving, still)
        for each in (moving, still):
            each.select_set(True)
        bpy.ops.attention.add_character(**options)
        assert (moving.attention.parts, still.attention.parts) == (wanted, "BOTH")


def test_eyes_only_from_another_version_plays_as_saved_until_it_is_edited(tmp_path, monkeypatch):
    armature = keyed_head(YAW)
    now = poses(armature)
    with monkeypatch.context() as older:
        older.setattr("visual_attention.engine.given_head.fixations.REACH", 0.1)
        older.setattr(saved_takes, "MODEL", 2)
        api.refresh()
        saved = poses(armature)
        reopen(tmp_path)
    bpy.ops.wm.revert_mainfile()
    armature = bpy.data.objects["Actor"]
    assert gap(poses(armature), saved) < 0.01 < 5 < gap(saved, now)
    api.update_take(armature)
    assert gap(poses(armature), now) < 0.01


def test_a_cue_that_turns_the_head_does_not_make_its_other_keys_the_bakes():
    armature = keyed_head(YAW)
    api.add_cue(armature, around(-40), 20, 30, parts="BOTH")
    own = poses(armature, range(110, 220), ["head"])
    api.bake(armature, tolerance_degrees=2)
    assert gap(own, poses(armature, range(110, 220), ["head"])) < 0.001
    key(armature.pose.bones["head"], "rotation_quaternion", f150=(0.9, 0, 0.4, 0))
    edited = poses(armature, [150], ["head"])
    assert api.bake_is_out_of_date(armature)
    api.remove_character(armature)
    assert gap(edited, poses(armature, [150], ["head"])) < 0.05


def test_a_loop_leaves_the_eyes_with_the_head_until_its_last_frames():
    armature = keyed_head(np.interp(range(120), (20, 32, 107, 119), (0, 40, 40, 0)))
    free = poses(armature, range(1, 108))
    api.configure(armature, loop=True)
    assert gap(free, poses(armature, range(1, 108))) < 0.01
    assert gap(*poses(armature, [1, 120])) < 0.01


def test_eyes_that_are_keyed_after_keeping_are_left_alone_too():
    api.keep(armature := keyed_head(YAW))
    for bone in ("eye.L", "eye.R"):
        key_turns(armature, bone, turns_of(np.interp(range(99), (58, 60, 75, 77), (0, 17, 17, 0))))
    head, gaze = head_and_gaze(armature, [68])
    assert np.degrees(np.arccos(head[0] @ gaze[0])) == pytest.approx(17, abs=0.1)


def test_no_preset_and_no_eyes_only_cue_takes_the_head():
    armature = keyed_head(YAW)
    own = poses(armature, bones=["head"])
    api.add_cue(armature, around(-10), 60, 70, parts="EYES", head_share=1)
    for preset in ("CLASSIC", "CALM"):
        api.configure(armature, preset)
    assert gap(own, poses(armature, bones=["head"])) < 0.001
