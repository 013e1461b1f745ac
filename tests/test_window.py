"""One launch of a windowed Blender, with the zip installed. `window/animator.py` does the work."""

import shutil

import pytest
from window.launching import HERE, launch

from support import shared

pytestmark = pytest.mark.window

SAME, CLEARLY = 0.1, 30  # Degrees that the head has turned.


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    blender, rig = shared("bin/blender"), shared("rigs/mannequiny.glb")
    if not shutil.which("xvfb-run"):
        pytest.skip("needs xvfb-run")
    return launch(blender, HERE / "animator.py", tmp_path_factory.mktemp("window"), rig)


@pytest.fixture
def seen(visit):
    notes, log = visit
    assert notes.get("finished"), log
    return notes


def test_every_panel_draws_and_nothing_prints_an_error(visit, seen):
    assert seen["undrawn"] == []
    for sign in ("Traceback", "rna_uiItem", "unknown operator", "Dependency cycle", "not found"):
        assert sign not in visit[1], visit[1]


def test_the_head_looks_about_after_add_tag_and_scrub(seen):
    assert seen["scrub"] > 20


def test_each_overlay_has_its_own_switch(seen):
    assert len(seen["overlays"]) == 6
    assert min(seen["overlays"].values()) > 100, seen["overlays"]


def test_show_overlays_hides_them_all(seen):
    assert seen["overlays off"] == 0


def test_dragging_the_cross_makes_one_cue_and_turns_the_head(seen):
    assert seen["drag"]["cues"] == 1
    assert seen["drag"]["turned"] > CLEARLY
    assert seen["drag"]["pixels off"] < 3


def test_typing_the_target_does_too(seen):
    assert seen["typed"]["cues"] == 1
    assert seen["typed"]["turned"] > CLEARLY
    assert seen["typed"]["x"] == pytest.approx(-1, abs=1e-3)


@pytest.mark.parametrize("way", ["drag undone", "drag cancelled", "typed undone"])
def test_one_undo_or_esc_takes_the_manual_target_back(seen, way):
    assert seen[way]["cues"] == 0
    assert seen[way]["turned"] < SAME


def test_redo_brings_the_drag_back(seen):
    assert seen["drag redone"]["turned"] == pytest.approx(seen["drag"]["turned"], abs=SAME)


def test_a_drag_during_playback_is_one_undo_step(seen):
    assert seen["drag playing"]["playing"]
    assert seen["drag playing"]["cues"] >= 1
    assert seen["drag playing undone"] == 0


def test_an_edit_while_paused_shows_by_itself(seen):
    assert seen["edit"] > CLEARLY


def test_the_head_follows_an_object_that_is_still_being_moved(seen):
    assert seen["grabbing"]["x"] == pytest.approx(1)
    assert seen["grabbing"]["turned"] < 2


def test_unkeyed_moves_of_keyed_things_outlast_the_background_work(seen):
    assert seen["unkeyed"] == pytest.approx([-2, 0.25, 1])


def test_a_running_bake_swallows_keys_and_esc_leaves_the_scene_as_it_was(seen):
    assert seen["bake cancelled"] == {
        "was running": True,
        "running": False,
        "baked": False,
        "frame": 100,
        "unchanged": True,
    }


def test_a_bake_from_the_button_keeps_the_pose_and_is_one_undo_step(seen):
    assert seen["bake"]["baked"]
    assert not seen["bake undone"]["baked"]
    assert max(seen["bake"]["turned"], seen["bake undone"]["turned"]) < SAME


def test_edits_to_a_bake_are_discarded_only_after_asking(seen):
    assert seen["warned"] == [True, True]
    assert seen["edits discarded"]


def test_f12_shows_the_gaze_as_a_bake_does(seen):
    assert seen["render"]["no gaze"] > 0.03
    assert seen["render"]["baked"] < 0.002


def test_a_render_started_right_after_an_edit_waits_for_the_gaze(seen):
    assert seen["render"]["hasty"] < 0.002


def test_a_demo_opens_in_its_own_scene_and_can_be_undone(seen):
    assert seen["demo"] == ["Group", True]
    assert seen["demo undone"] == "Scene"


def test_disabling_the_add_on_leaves_no_classes(seen):
    assert seen["left behind"] == []
