"""Every clip of a game character gets its gaze, and comes out under its own name and length."""

import bpy
import numpy as np
import pytest

from measure import curves_in, gap, inventory, key, own_curves, poses, scene
from processes import command
from support import import_rig, shared
from visual_attention import api, compat
from visual_attention.cli import files, gltf_document
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.scene.bake import clips
from visual_attention.scene.keys.actions import Played

pytestmark = pytest.mark.two_versions


def game_character():
    """With a loop of 73 frames, and a fall of 40 that alone keys the chest."""
    rig = add_mannequin("Hero")
    for name, bone, keys in (
        ("Fall", "chest", {"f1": (0, 0, 0), "f40": (0.5, 0, 0)}),
        ("Idle", "spine", {"f1": (0, 0, 0), "f30": (0.1, 0.1, 0), "f73": (0, 0, 0)}),
    ):
        rig.animation_data_create().action = None
        rig.pose.bones[bone].rotation_mode = "XYZ"
        key(rig.pose.bones[bone], "rotation_euler", **keys)
        rig.pose.bones[bone].rotation_euler = (0, 0, 0)
        rig.animation_data.action.name, rig.animation_data.action.use_fake_user = name, True
    api.add_character(rig, seed=3, restlessness=3)
    return rig


def lengths(path):
    document = gltf_document.load(path)
    return {
        clip["name"]: max(document["accessors"][e["input"]]["max"][0] for e in clip["samplers"])
        for clip in document["animations"]
    }


def test_each_clip_gets_gaze_over_its_own_length_and_the_rest_stays_as_it_was():
    rig = game_character()
    before, live = inventory(), poses(rig, range(1, 250, 20))
    fall, idle = api.bake_clips(rig)
    assert [each.name for each in (fall, idle)] == ["Fall + Gaze", "Idle + Gaze"]
    assert [each.frame_range[:] for each in (fall, idle)] == [(1, 40), (1, 73)]
    after = inventory()
    del after["actions"][fall.name], after["actions"][idle.name]
    assert after == before and gap(live, poses(rig, range(1, 250, 20))) < 0.01

    api.remove_character(rig)
    for action, end, loops in ((idle, 73, True), (fall, 40, False)):
        compat.play(rig.animation_data, action, compat.find_slot(action, None))
        eyes = np.array(
            [
                [e.evaluate(f) for f in range(1, end + 1)]
                for e in own_curves(rig)
                if "eye.L" in e.data_path
            ]
        )
        assert np.ptp(eyes, axis=1).max() > 0.01
        assert np.allclose(eyes[:, 0], eyes[:, -1], atol=1e-4) == loops


def test_baking_clips_again_replaces_them_and_keeps_their_polish():
    rig, idle = game_character(), bpy.data.actions["Idle"]
    own = curves_in(idle)

    def eye_curve(action):
        found = Played(action, compat.find_slot(action, None)).curves
        return found['pose.bones["eye.L"].rotation_quaternion', 1]

    (first,) = api.bake_clips(rig, [idle])
    point = eye_curve(first).keyframe_points[20]
    point.co.y = polished = point.co.y + 0.1
    (second,) = api.bake_clips(rig, [idle])
    assert eye_curve(second).evaluate(21) == pytest.approx(polished, abs=0.01)
    assert [each.name for each in bpy.data.actions if "+" in each.name] == ["Idle + Gaze"]
    assert curves_in(idle) == own


@pytest.mark.parametrize("file", ["fox.glb", "robot_expressive.glb"])
def test_the_command_keeps_every_clip_of_a_gltf(file, tmp_path):
    source, output = shared(f"rigs/{file}"), tmp_path / "out.glb"
    command("bake", source, "-o", output)
    assert lengths(output) == pytest.approx(lengths(source), abs=0.005)

    def last_clip(path):
        files.read(path, False, 24)
        rig, every = next(e for e in scene().objects if e.pose), clips.stashed(scene())
        clip = next(each for each in every if each.name in {"Walk", "Walking"})
        with clips.switching(scene(), every, ()) as switch:
            switch.play(clip)
            legs = sorted(e.name for e in rig.pose.bones if "leg" in e.name.lower())
            head = [e.name for e in rig.pose.bones if "head" in e.name.lower()][:1]
            return [poses(rig, range(0, 16, 3), bones) for bones in (legs, head)]

    (legs, head), (own_legs, own_head) = last_clip(output), last_clip(source)
    assert gap(legs, own_legs) < 0.5 < gap(head, own_head)


def test_clips_are_picked_by_name_and_come_back_from_fbx(tmp_path):
    source, first, second = shared("rigs/fox.glb"), tmp_path / "a.fbx", tmp_path / "b.glb"
    command("bake", source, "--clip", "Walk", "Sur*", "-o", first)
    command("bake", first, "-o", second)
    wanted = {name: lengths(source)[name] for name in ("Walk", "Survey")}
    assert lengths(second) == pytest.approx(wanted, abs=0.005)
    with pytest.raises(api.AttentionError, match="no clip named 'Fly'"):
        command("bake", source, "--clip", "Fly", "-o", first)


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_the_export_button_writes_every_clip_and_leaves_the_file_alone(suffix, tmp_path):
    rig = game_character()
    scene().frame_end = 73
    before, live = (
        inventory(),
        poses(rig, [20], ["head"]) @ np.linalg.inv(poses(rig, [1], ["head"])),
    )
    bpy.ops.attention.export(filepath=str(tmp_path / "hero"), format=suffix.upper())
    assert inventory() == before and not bpy.data.filepath
    files.read(tmp_path / f"hero.{suffix}", False, 24)
    every = {each.name: each for each in clips.stashed(scene())}
    assert {name: np.ptp(each.frames) for name, each in every.items()} == {"Idle": 72, "Fall": 39}
    with clips.switching(scene(), list(every.values()), ()) as switch:
        switch.play(every["Idle"])
        first, later = poses(bpy.data.objects["Hero"], [0, 19], ["head"])
    assert gap(later @ np.linalg.inv(first), live[0]) < 0.5


def test_the_button_bakes_every_clip():
    bpy.context.view_layer.objects.active = game_character()
    bpy.ops.attention.bake_clips()
    assert {"Idle + Gaze", "Fall + Gaze"} <= set(bpy.data.actions.keys())


def test_a_shape_key_blink_is_in_each_clip(tmp_path):
    rig, _ = import_rig("godette_vrm0.vrm")
    bone = rig.pose.bones[0]
    for name in ("One", "Two"):
        rig.animation_data_create().action = None
        key(bone, "location", f1=(0, 0, 0), f50=(0, 0, 0.01))
        rig.animation_data.action.name, rig.animation_data.action.use_fake_user = name, True
    api.add_character(rig)
    api.add_blink(rig, 20)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"))
    command("bake", tmp_path / "hero.blend", "--clip", "*", "-o", tmp_path / "hero.glb")
    files.read(tmp_path / "hero.glb", False, 24)
    for clip in (every := clips.stashed(scene())):
        keyed = (
            e
            for owner, played in clip.parts.items()
            if owner.id_type == "KEY"
            for e in played.curves.values()
        )
        assert max(curve.evaluate(19) for curve in keyed) > 0.9
    assert len(every) == 2
