"""One launch of a windowed Blender, with the zip installed. `window/animator.py` does the work."""

import shutil
from itertools import combinations
from math import dist

import pytest

from support import shared
from window.launching import HERE, launch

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
    assert len(seen["overlays"]) == 7
    assert min(seen["overlays"].values()) > 100, seen["overlays"]


def test_show_overlays_hides_them_all(seen):
    assert seen["overlays off"] == 0


def test_dragging_the_cross_makes_one_cue_and_turns_the_head(seen):
    assert seen["drag"]["cues"] == 1
    assert seen["drag"]["turned"] > CLEARLY
    assert seen["drag"]["pixels off"] < 3


def test_the_faces_arrow_shows_by_itself_only_while_there_is_a_doubt(seen):
    assert seen["face"]["in doubt"] > 30
    assert seen["face"]["hidden"] == seen["face"]["corrected"] == 0


def test_dragging_the_arrow_points_the_face_at_the_mouse_and_ends_the_doubt(seen):
    assert seen["face"]["dragged"]["changed"] > CLEARLY
    assert seen["face"]["dragged"]["turned"] > CLEARLY / 2
    assert not seen["face"]["dragged"]["doubt"]
    assert seen["face"]["pixels off"] < 3


@pytest.mark.parametrize("when", ["meanwhile", "cancelled", "undone"])
def test_the_head_is_as_it_was_during_that_drag_after_esc_and_after_one_undo(seen, when):
    assert max(seen["face"][when]["changed"], seen["face"][when]["turned"]) < SAME
    assert seen["face"][when]["doubt"]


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


def test_polish_is_baked_again_and_is_removed_only_after_asking(seen):
    assert seen["edits kept"]
    assert seen["warned"]
    assert seen["edits discarded"]


def test_f12_shows_the_gaze_as_a_bake_does(seen):
    assert seen["render"]["no gaze"] > 0.03
    assert seen["render"]["baked"] < 0.002


def test_a_render_started_right_after_an_edit_waits_for_the_gaze(seen):
    assert seen["render"]["hasty"] < 0.002


def test_a_playblast_straight_after_an_edit_shows_the_edit(seen):
    assert seen["playblast"]["edit"] > CLEARLY
    assert max(seen["playblast"]["off"]) < SAME


def test_a_scene_strip_renders_its_shots_current_gaze(seen):
    before, straight_after = seen["strip"]
    assert straight_after < 0.002 < 0.02 < before


def test_adding_an_animated_head_offers_to_keep_it(seen):
    assert seen["kept head"] == "EYES"


def test_a_demo_opens_in_its_own_scene_and_can_be_undone(seen):
    assert seen["demo"] == ["Group", True]
    assert seen["demo undone"] == "Scene"


def test_disabling_the_add_on_leaves_no_classes(seen):
    assert seen["left behind"] == []


def test_a_short_timeline_has_a_thin_band_between_the_frame_numbers_and_the_keys(seen):
    first, last = seen["thin"]["below the top"]
    assert 23 < first <= last < 29
    assert not seen["thin"]["takes clicks"]
    assert "taller" in seen["thin"]["hint"]


def test_the_lanes_lie_between_the_keys_and_the_markers(seen):
    bottom, top = seen["picture"]["lanes"]
    assert seen["picture"]["marker"] < bottom < top - 20
    assert top < seen["picture"]["key"]


def test_each_state_of_a_look_has_its_own_color(seen):
    colors = seen["picture"]["colors"]
    assert len(colors) == 5
    assert min(dist(a, b) for a, b in combinations(colors.values(), 2)) > 40, colors


def test_a_click_selects_a_look_and_stores_nothing(seen):
    assert seen["click"]["playhead"] == 120
    assert not seen["click"]["changed"]


def test_clicks_outside_the_lanes_scrub_and_select_keys(seen):
    assert seen["outside"] == {"playhead": 100, "key selected": [False, True], "changed": False}


@pytest.mark.parametrize(
    ("gesture", "looks"),
    [
        ("boundary", [["Left", 1, 54], ["Right", 55, 110]]),
        ("whole", [["Left", 1, 50], ["Right", 51, 90], ["Left", 91, 149]]),
        ("cue", [["Left", 111, 139], ["Right", 140, 170]]),
        ("split", [["Left", 1, 67], ["Left", 68, 70]]),
        ("delete", [["Right", 1, 110]]),
        ("target", [["Right", 1, 70]]),
        ("menu", [["Right", 1, 70]]),
    ],
)
def test_an_edit_in_a_lane_is_one_undo_step(seen, gesture, looks):
    assert [look for look in seen[gesture]["looks"] if look in looks] == looks
    assert seen[gesture]["undone"]


@pytest.mark.parametrize(
    ("gesture", "blinks"), [("blink", [50]), ("blink added", [40, 90]), ("blink deleted", [])]
)
def test_an_edit_to_a_blink_is_one_undo_step(seen, gesture, blinks):
    assert seen[gesture]["blinks"] == blinks
    assert seen[gesture]["undone"]


def test_a_nod_is_dragged_onto_the_playhead_and_deleted_in_one_undo_step_each(seen):
    assert (seen["nod"]["gestures"], seen["nod deleted"]["gestures"]) == ([63], [])
    assert seen["nod"]["turned meanwhile"] > 8
    assert seen["nod"]["undone"]
    assert seen["nod deleted"]["undone"]


@pytest.mark.parametrize("gesture", ["boundary", "whole"])
def test_the_pose_follows_a_drag_before_the_button_is_let_go(seen, gesture):
    assert seen[gesture]["playhead"] == 68
    assert seen[gesture]["turned meanwhile"] > 15
    assert seen[gesture]["turned meanwhile"] == pytest.approx(seen[gesture]["turned"], abs=SAME)


@pytest.mark.parametrize("way", ["esc", "right click", "free cancelled"])
def test_a_cancelled_drag_leaves_the_pose_and_the_file_as_they_were(seen, way):
    assert seen[way]["turned meanwhile"] > 5
    assert seen[way]["turned"] < SAME
    assert not seen[way]["changed"]


def test_a_style_typed_in_the_panel_shows_and_is_one_undo_step(seen):
    assert seen["tilt"]["turned"] > 15
    assert seen["tilt"]["undone"]


def test_notes_of_two_lanes_are_selected_moved_duplicated_and_pasted_by_the_usual_keys(seen):
    cast = seen["cast"]
    assert cast["grabbed"] == [[160], [110]]
    assert cast["undone"] == cast["deleted"] == cast["cancelled"] == [[150], [100]]
    assert cast["duplicated"] == [[150, 80], [100, 30]]
    assert cast["pasted"] == [[150, 20], [100]]


def test_one_undo_takes_inserted_time_back(seen):
    assert seen["cast"]["inserted"] == [[160, 20], [110]]
    assert (seen["cast"]["taken back"], seen["cast"]["end"]) == ([[150, 20], [100]], 200)


def test_the_export_button_writes_a_file_from_the_installed_extension(seen):
    assert seen["cast"]["exported"] > 10_000
