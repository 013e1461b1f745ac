"""Wide and narrowed lids, winks and flutters, judged on the evaluated mesh."""

import bpy
import numpy as np
import pytest

from blinking import BLINK, OPEN, SHUT, blinking, messages
from faces import Face
from measure import around, key, scene
from support import import_rig
from visual_attention import api, cli


def with_keys(*more):
    face = Face()
    for side, name in (("L", "Left"), ("R", "Right")):
        face.add_key(f"eyeBlink{name}", side, 1)
        for stem, upper, lower in more:
            face.add_key(f"{stem}{name}", side, upper, lower)
    return face


def arkit():
    return with_keys(("eyeWide", -0.3, 0), ("eyeSquint", 0, 0.22), ("eyeLookUp", -0.25, 0))


FACES = pytest.mark.parametrize("build", [lambda: Face("lid_upper"), arkit], ids=["bones", "keys"])


def live_and_baked(face):
    yield
    api.bake(face.rig)
    yield


@FACES
@pytest.mark.parametrize(("lids", "least", "most"), [(-1, 0.2, 0.42), (1, 1.2, 1.4)])
def test_lids_narrow_and_widen_and_a_blink_still_shuts_them(build, lids, least, most):
    face = build()
    blinking(face.rig, lids=lids, drift=0)
    for _ in live_and_baked(face):
        for side in "LR":
            assert least < face.opening(side, OPEN) < most
            assert face.opening(side, BLINK) == SHUT
    assert not messages()


@FACES
def test_a_looks_own_lids_win_over_the_keyed_setting(build):
    face = build()
    blinking(face.rig, drift=0)
    scene().frame_end = 120
    api.add_cue(face.rig, around(0, 30, 1.67), 31, 120)
    key(face.rig.attention, "lids", f1=0, f40=-1)
    api.add_cue(face.rig, around(0, 30, 1.67), 60, 80, lids=1)
    at_rest, narrow, wide, again = (face.opening("L", frame) for frame in (1, 45, 70, 110))
    assert at_rest == pytest.approx(1, abs=0.03)
    assert max(narrow, again) < 0.42 < 1.2 < wide


@FACES
@pytest.mark.parametrize(("side", "other"), [("LEFT", "R"), ("RIGHT", "L")])
def test_a_wink_shuts_one_eye(build, side, other):
    face = build()
    blinking(face.rig, drift=0)
    api.edit_blink(face.rig, BLINK, side=side)
    for _ in live_and_baked(face):
        assert face.opening(side[0], BLINK) == SHUT
        assert face.opening(other, BLINK) > 0.95
    assert [each.side for each in api.blinks(face.rig)] == [side]


@FACES
def test_a_flutter_is_several_blinks_in_a_row(build):
    face = build()
    blinking(face.rig, drift=0)
    api.remove_blinks(face.rig, 1, 30)
    api.add_blink(face.rig, 8, count=3)
    for _ in live_and_baked(face):
        shut = np.array([face.opening("L", frame) for frame in range(1, 31)]) < 0.1
        assert np.count_nonzero(shut[1:] & ~shut[:-1]) == 3


@pytest.mark.parametrize(
    "build", [lambda: Face("lid_upper"), arkit, lambda: with_keys(("eyeWide", -0.3, 0))]
)
def test_lids_follow_the_eyes_upward(build):
    face = build()
    blinking(face.rig, around(0, 3, 2.9), parts="EYES")
    for _ in live_and_baked(face):
        assert face.opening("L", OPEN) > 1.12
        assert face.opening("L", BLINK) == SHUT


def test_a_rig_says_what_its_lids_cannot_do():
    face = Face()
    face.add_key("Blink", "LR", 1)
    blinking(face.rig, lids=-1)
    assert not messages()
    api.configure(face.rig, lids=1)
    api.edit_blink(face.rig, BLINK, side="LEFT")
    assert "cannot widen" in messages()
    assert "cannot wink" in messages()
    assert face.opening("R", BLINK) > 0.95


def test_a_wink_and_wide_eyes_are_exported(tmp_path):
    armature, _ = import_rig("rocketbox_female_facial.fbx")
    blinking(armature, lids=1)
    api.edit_blink(armature, BLINK, side="LEFT")
    source, output = str(tmp_path / "shot.blend"), str(tmp_path / "shot.glb")

    def values():
        scene().frame_set(BLINK)
        blocks = (block for keys in bpy.data.shape_keys for block in keys.key_blocks)
        return {e.name: pytest.approx(e.value, abs=0.02) for e in blocks if e.value > 0.05}

    live = values()
    assert any("BlinkLeft" in name for name in live)
    assert any("WideRight" in name for name in live)
    bpy.ops.wm.save_as_mainfile(filepath=source)
    assert cli.main(["bake", source, "--output", output]) == 0
    fps = scene().render.fps
    bpy.ops.wm.read_homefile(use_empty=True)
    scene().render.fps = fps
    bpy.ops.import_scene.gltf(filepath=output)
    assert {name: each.expected for name, each in values().items()} == live
