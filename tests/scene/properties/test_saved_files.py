"""A file saved by a release opens whole in every later one."""

import json

import bpy
import numpy as np
import pytest

from measure import (
    Sight,
    around,
    ball,
    changed_frames,
    empty,
    face_poses,
    frames,
    gap,
    misses,
    over,
    poses,
    reopen,
    scene,
    shot,
    skeleton,
    stored_values,
    story,
    switched_off,
)
from support import ROOT
from visual_attention import api
from visual_attention.engine.attention import daydream, memory
from visual_attention.scene.live import saved_takes

UPGRADED = {"Live.attention.format": 3, "Baked.attention.format": 3}
DATA = ROOT / "tests" / "data"


def test_a_format_1_file_saved_by_blender_4_2_opens_whole():
    expected = json.loads((DATA / "format_1.json").read_text())
    bpy.ops.wm.open_mainfile(filepath=str(DATA / "format_1.blend"), load_ui=False)
    found = stored_values()
    expected["settings"] |= UPGRADED
    assert {name: found.get(name) for name in expected["settings"]} == expected["settings"]
    live, baked = scene().objects["Live"], scene().objects["Baked"]
    assert gap(poses(live, [10, 25], ["head", "eye.L"]), np.array(expected["locked"])) < 0.01
    assert gap(poses(baked, [10, 100], ["head", "eye.L"]), np.array(expected["baked"])) < 0.01
    assert not api.bake_is_edited(baked)
    api.configure(live, influence=1)
    assert misses(Sight.of(live, eyes=(0, -0.08, 1.67)), around(-30), [60])[0] < 2

    api.remove_bake(baked)
    api.remove_character(baked)
    nod = poses(baked, [1, 50], ["head"])
    assert 11 < gap(nod[0], nod[1]) < 12


def test_a_format_2_file_saved_by_blender_4_2_opens_whole():
    expected = json.loads((DATA / "format_2.json").read_text())
    bpy.ops.wm.open_mainfile(filepath=str(DATA / "format_2.blend"), load_ui=False)
    scene().frame_set(215)
    found = stored_values()
    expected["settings"] |= UPGRADED
    assert not expected["settings"].pop("Live.attention.saved_take")  # It is made on opening.
    assert {name: found.get(name) for name in expected["settings"]} == expected["settings"]
    for name in ("Live", "Baked"):
        played = poses(scene().objects[name], range(5, 240, 30), ["head", "eye.L"])
        assert gap(played, np.array(expected[name])) < 0.05
    baked = scene().objects["Baked"]
    assert api.bake_is_edited(baked)
    api.remove_character(baked)
    assert 11 < gap(*poses(baked, [1, 50], ["head"])) < 12
    assert not scene().objects["Look"].animation_data


def test_a_format_3_file_saved_by_blender_4_2_opens_whole():
    expected = json.loads((DATA / "format_3.json").read_text())
    live = open_file("format_3.blend")
    scene().frame_set(215)
    found = stored_values()
    assert {name: found.get(name) for name in expected["settings"]} == expected["settings"]
    for name in ("Live", "Baked", "Captured"):
        played = poses(scene().objects[name], range(5, 240, 30), ["head", "eye.L"])
        assert gap(played, np.array(expected[name])) < 0.05
    assert [each.side for each in api.blinks(live) if each.frame == 70] == ["LEFT"]
    baked = scene().objects["Baked"]
    assert api.bake_is_edited(baked)
    api.remove_character(baked)
    assert 11 < gap(*poses(baked, [1, 50], ["head"])) < 12


def open_file(name):
    bpy.ops.wm.open_mainfile(filepath=str(DATA / name), load_ui=False)
    return scene().objects["Live"]


def pose_and_blink(armature):
    graph, keys = bpy.context.evaluated_depsgraph_get, scene().objects["Face"].data.shape_keys
    blink = over(frames(), lambda: keys.evaluated_get(graph()).key_blocks["Blink"].value)
    return poses(armature, None, ["head", "eye.L"]), blink


def plays_as_saved():
    return any("as it was saved" in problem.message for problem in api.problems())


def test_a_format_1_take_plays_as_saved_until_something_that_it_depends_on_is_edited(tmp_path):
    with switched_off():
        saved, saved_blink = pose_and_blink(open_file("format_1.blend"))
    assert not open_file("format_1.blend").attention.start_settled
    empty((9, 9, 0), "Unrelated")
    scene().objects["Cup"].name = "Mug"
    for _ in range(2):
        played, blink = pose_and_blink(scene().objects["Live"])
        assert changed_frames(saved, played) == []
        assert blink == pytest.approx(saved_blink, abs=1e-3)
        assert plays_as_saved()
        reopen(tmp_path)
    scene().objects["Live"].attention.cues[2].point = around(-50)
    assert not plays_as_saved()
    assert len(changed_frames(saved, pose_and_blink(scene().objects["Live"])[0])) > 30


def retune(monkeypatch):
    monkeypatch.setattr(daydream, "LARGE_SHARE", 0.9)
    monkeypatch.setattr(memory, "LONGEST_LOOK", 0.9)
    monkeypatch.setattr(saved_takes, "MODEL", saved_takes.MODEL + 1)


def test_retuning_the_model_changes_no_saved_take(tmp_path, monkeypatch):
    armature = shot(200)
    saved, told = face_poses(armature), story(armature)
    reopen(tmp_path)
    assert not plays_as_saved()
    retune(monkeypatch)
    bpy.ops.wm.revert_mainfile()
    armature = scene().objects["Viewer"]
    assert changed_frames(saved, face_poses(armature)) == []
    assert story(armature) == told
    assert plays_as_saved()
    api.update_take(armature)
    assert story(armature) != told
    assert len(changed_frames(saved, face_poses(armature))) > 100


def test_a_take_that_plays_as_saved_can_be_locked_but_not_kept(tmp_path, monkeypatch):
    armature = shot(200)
    saved = face_poses(armature)
    reopen(tmp_path)
    retune(monkeypatch)
    bpy.ops.wm.revert_mainfile()
    armature = scene().objects["Viewer"]
    with pytest.raises(api.AttentionError, match="Update Take"):
        api.keep(armature)
    assert not armature.attention.kept_looks
    api.lock(armature, 200)
    api.new_take(armature)
    assert changed_frames(saved, face_poses(armature)) == []


def save_props(path, first, second):
    """A library with two tagged props, on these bearings."""
    bpy.ops.wm.read_homefile(use_empty=True)
    props = bpy.data.collections.new("Props")
    scene().collection.children.link(props)
    for name, yaw in (("Cup", first), ("Jug", second)):
        props.objects.link(prop := ball(around(yaw), name))
        api.add_perceivable(prop)
    bpy.ops.wm.save_as_mainfile(filepath=str(path))


@pytest.mark.parametrize("is_retuned", [False, True])
@pytest.mark.parametrize("bearings", [(-35, 35), (10, -35)], ids=["swapped", "moved"])
def test_a_cue_follows_a_prop_that_was_moved_in_its_library(
    tmp_path, monkeypatch, bearings, is_retuned
):
    save_props(tmp_path / "props.blend", 35, -35)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "props.blend"), link=True) as (_, wanted):
        wanted.collections = ["Props"]
    scene().collection.children.link(wanted.collections[0])
    api.add_cue(skeleton(end=60, darts=0), bpy.data.objects["Cup"], 20, 50)
    reopen(tmp_path)
    save_props(tmp_path / "props.blend", *bearings)
    if is_retuned:
        retune(monkeypatch)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    eye = Sight.of(scene().objects["Viewer"], "eye.L")
    assert misses(eye, around(bearings[0]), [40])[0] < 1
    assert not plays_as_saved()
