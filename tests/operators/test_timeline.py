"""Editing looks and blinks by buttons, fields and drags, without a window."""

from math import radians

import bpy
import pytest

from measure import Sight, around, ball, gap, poses, reopen, scene, story, viewer
from support import ROOT
from visual_attention import api
from visual_attention.engine.looks import Source
from visual_attention.operators.context import cached_results, lane_layout, playhead
from visual_attention.operators.context.lane_layout import Hit, Part
from visual_attention.operators.lane_drag import LaneDrag
from visual_attention.scene.properties import note_lists

pytestmark = pytest.mark.two_versions

ops = bpy.ops.attention


@pytest.fixture
def rig():
    """With a free take."""
    rig = viewer(end=120)
    api.add_perceivable(ball(around(35), "Left"), ball(around(-35), "Right"))
    api.refresh()
    return rig


@pytest.fixture
def kept(rig):
    """Left from frame 1, Right from 41 and Left from 81."""
    api.edit_look(rig, 1, start=1, end=120, target=bpy.data.objects["Left"])
    api.split_look(rig, 41)
    api.split_look(rig, 81)
    api.edit_look(rig, 41, target=bpy.data.objects["Right"])
    scene().frame_set(70)
    return rig


def stored(rig):
    return list(note_lists.read(rig))


def shown(rig):
    api.looks(rig)
    return cached_results.looks(scene(), rig)


def grab(rig, frame, part=Part.LOOK):
    hit = Hit(rig, part, frame, playhead.look_on(shown(rig), frame))
    return LaneDrag(scene(), rig, lane_layout.handle_of(hit, shown(rig)))


def test_reading_every_field_stores_nothing(rig):
    before = scene().keys()
    fields = [name for name in dir(scene()) if name.startswith(("attention_look", "attention_bl"))]
    for frame in (1, 60, api.blinks(rig)[0].frame, 500):
        scene().frame_set(frame)
        assert len([str(getattr(scene(), name)) for name in fields]) > 12
    assert stored(rig) == []
    assert list(scene().keys()) == list(before)


def test_a_style_field_keeps_a_free_look_and_its_switch_hands_the_style_back(rig):
    look = next(each for each in shown(rig) if each.has_target)
    scene().frame_set(look.end)
    before = poses(rig, [look.end], ["head"])
    scene().attention_look_tilt = radians(25)
    assert playhead.look(scene(), rig).source == Source.KEPT
    assert scene().attention_look_use_tilt
    assert scene().attention_look_tilt == pytest.approx(radians(25))
    assert gap(poses(rig, [look.end], ["head"]), before) > 15
    scene().attention_look_use_tilt = False
    assert gap(poses(rig, [look.end], ["head"]), before) < 0.05


def test_the_fields_edit_a_cue_as_a_cue(rig):
    cue = api.add_cue(rig, around(20), 40, 70)
    scene().frame_set(60)
    scene().attention_look_parts = "EYES"
    scene().attention_look_offset[1] = -0.2
    scene().attention_look_use_turn_time = True
    assert (cue.parts, cue.use_turn_time) == ("EYES", True)
    assert cue.offset[:] == pytest.approx((0, -0.2))
    assert scene().attention_look_parts == "EYES"
    assert not rig.attention.kept_looks


def test_the_playhead_stays_on_a_look_whose_frames_are_typed(kept):
    scene().attention_look_end = 60
    assert scene().frame_current == 60
    scene().attention_look_start = 500
    assert story(kept) == [("Left", 1, 59), ("Right", 60, 60), ("Left", 61, 120)]


def test_a_blink_is_added_changed_and_removed_at_the_playhead(rig):
    ops.remove_blinks()
    scene().frame_set(50)
    with pytest.raises(RuntimeError, match="No blink is near"):
        ops.remove_blink()
    ops.add_blink()
    scene().frame_set(52)
    scene().attention_blink_amount, scene().attention_blink_duration = 0.5, 1
    scene().attention_blink_frame = 80
    assert api.blinks(rig) == [api.Blink(80, 0.5, 1)]
    ops.remove_blink()
    assert api.blinks(rig) == []


def test_a_range_is_kept_and_released_and_so_is_the_whole_take(rig):
    def kept_frames():
        looks = (each for each in shown(rig) if each.source == Source.KEPT)
        return {frame for look in looks for frame in range(look.start, look.end + 1)}

    ops.keep(start=40, end=70)
    assert set(range(40, 71)) <= kept_frames() <= set(range(30, 81))
    ops.keep()
    assert len(kept_frames()) == 120
    scene().use_preview_range, scene().frame_preview_start, scene().frame_preview_end = True, 1, 60
    ops.release(use_range=True)
    assert not kept_frames() & set(range(1, 50))
    assert set(range(61, 121)) <= kept_frames()
    ops.release()
    assert stored(rig) == []


def test_a_new_take_in_a_range_leaves_the_seed_and_the_earlier_looks(rig):
    before = story(rig)
    ops.new_take(start=70, end=120)
    assert rig.attention.seed == 1
    assert story(rig) != before
    assert story(rig)[0] == before[0]


def test_the_look_at_the_playhead_is_split_removed_and_released(kept):
    ops.split_look()
    assert story(kept)[1:3] == [("Right", 41, 69), ("Right", 70, 80)]
    scene().frame_set(50)
    ops.remove_look()
    assert story(kept)[0] == ("Left", 1, 69)
    ops.release_look()
    assert [(row.start, row.end) for row in kept.attention.kept_looks] == [(81, 120), (70, 80)]


@pytest.mark.parametrize(("choice", "yaw"), [("OBJECT:Left", 35), ("CURSOR", 10), ("AHEAD", 0)])
def test_a_picked_target_is_looked_at(kept, choice, yaw):
    scene().cursor.location = around(10)
    kept.attention.darts = 0  # With nothing to look at, the eyes would roam.
    ops.set_look_target(target=choice)
    scene().frame_set(70)
    assert Sight.of(kept, "eye.L").miss(around(yaw)) < 4


@pytest.mark.parametrize(
    ("frame", "name", "reason"),
    [
        (10, "split_look", "locked. Unlock"),
        (10, "add_blink", "locked. Unlock"),
        (500, "remove_look", "Move the playhead to a frame from 1 to 120"),
        (41, "split_look", "starts here already"),
        (50, "keep_look", "kept already"),
        (100, "keep_look", "is a cue"),
        (100, "release_look", "Remove it instead"),
    ],
)
def test_a_greyed_button_of_a_look_says_why(kept, frame, name, reason):
    api.lock(kept, 20)
    api.add_cue(kept, around(0), 95, 110)
    scene().frame_set(frame)
    with pytest.raises(RuntimeError, match=rf"poll\(\).*{reason}"):
        getattr(ops, name)()


def test_what_a_drag_passes_over_comes_back(kept):
    drag = grab(kept, 60)
    for offset in (40, -40, 5):
        drag.move(offset)
    drag.finish()
    assert story(kept) == [("Left", 1, 45), ("Right", 46, 85), ("Left", 86, 120)]


def test_a_cancelled_drag_restores_every_stored_value(kept):
    api.edit_look(kept, 1, tilt=0.2, target=around(5))
    api.edit_look(kept, 1, tilt=None)
    api.add_cue(kept, around(0), 90, 100, turn_time=0.5)
    api.add_blink(kept, 30)
    before, pose = stored(kept), poses(kept, range(1, 120, 17))
    for drag in (grab(kept, 60), LaneDrag(scene(), kept, Hit(kept, Part.BLINK, 30))):
        for offset in (-40, 15):
            drag.move(offset)
            assert stored(kept) != before
        drag.cancel()
        assert stored(kept) == before
    assert gap(poses(kept, range(1, 120, 17)), pose) < 0.01


def test_a_drag_stops_at_the_range_at_a_lock_and_at_the_other_end_of_the_look(kept):
    api.lock(kept, 20)
    for part, offset, frames in (
        (Part.LOOK, 900, (81, 120)),
        (Part.LOOK, -900, (21, 60)),
        (Part.START, 900, (80, 80)),
        (Part.END, -900, (41, 41)),
    ):
        drag = grab(kept, 60, part)
        drag.move(offset)
        assert ("Right", *frames) in story(kept)
        drag.cancel()
    with pytest.raises(api.AttentionError, match="locked"):
        grab(kept, 10)


def test_a_boundary_with_a_cue_moves_the_cue_and_keeps_nothing(rig):
    cue = api.add_cue(rig, around(0), 60, 90)
    drag = grab(rig, 59, Part.END)
    drag.move(-8)
    drag.finish()
    assert (cue.start, cue.end) == (52, 90)
    assert not rig.attention.kept_looks


@pytest.mark.parametrize(
    ("frame", "offset", "other"), [(100, -3, ("Left", 1, 49)), (20, 3, ("Left", 61, 120))]
)
def test_a_drag_of_one_piece_of_a_look_that_a_cue_cuts_leaves_the_other(rig, frame, offset, other):
    api.edit_look(rig, 1, start=1, end=120, target=bpy.data.objects["Left"])
    api.add_cue(rig, None, 50, 60)
    api.edit_look(rig, frame, target=bpy.data.objects["Right"])
    drag = grab(rig, frame)
    drag.move(offset)
    drag.finish()
    assert other in story(rig)


def test_a_drag_is_cancelled_on_a_library_override(kept, tmp_path):
    bpy.data.libraries.write(path := str(tmp_path / "asset.blend"), {kept})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(path, link=True) as (found, wanted):
        wanted.objects = found.objects
    for obj in wanted.objects:
        scene().collection.objects.link(obj)
    scene().frame_end = 120
    rig = api.make_override(bpy.data.objects["Viewer"])
    before = story(rig)
    drag = grab(rig, 60)
    drag.move(-40)
    assert story(rig)[0] == ("Right", 1, 40)
    drag.cancel()
    reopen(tmp_path)
    assert story(scene().objects["Viewer"]) == before


def test_a_kept_look_whose_target_is_deleted_is_shown_until_it_is_released(kept):
    bpy.data.objects.remove(bpy.data.objects["Right"])
    (problem,) = api.problems()
    assert [(each.start, each.end) for each in cached_results.skipped(scene(), kept)] == [(41, 80)]
    ops.release_skipped(subject=problem.subject)
    assert api.problems() == []
    assert cached_results.skipped(scene(), kept) == []


def test_a_take_that_plays_as_it_was_saved_is_edited_only_after_its_update():
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/data/format_1.blend"))
    name = next(each.subject for each in api.problems() if each.fix == "attention.update_take")
    rig, last = scene().objects[name], scene().frame_end
    assert "Update Take" in playhead.why_fixed(scene(), rig, last)
    ops.update_take(subject=name)
    assert name not in {each.subject for each in api.problems() if each.fix}
    assert playhead.why_fixed(scene(), rig, last) == ""


@pytest.mark.parametrize(("start", "end"), [(1, 30), (90, 120), (60, 75)])
def test_the_whole_look_at_the_playhead_is_released_in_a_narrowed_range(kept, start, end):
    scene().frame_start, scene().frame_end = start, end
    scene().frame_set(70)
    ops.release_look()
    left = sorted((row.start, row.end) for row in kept.attention.kept_looks)
    assert left == [(1, 40), (81, 120)]


def test_a_blink_outside_a_narrowed_range_is_changed_and_removed(rig):
    ops.remove_blinks()
    api.add_blink(rig, 70)
    scene().frame_end = 30
    scene().frame_set(70)
    api.edit_blink(rig, 70, amount=0.5)
    assert [row.amount for row in rig.attention.blinks] == [0.5]
    ops.remove_blink()
    assert not rig.attention.blinks
