"""A lock holds what was on show, and the queries tell what the pose does."""

import numpy as np
import pytest

from measure import (
    Sight,
    around,
    ball,
    changed_frames,
    closure,
    face_poses,
    gap,
    over,
    scene,
    shot,
    steps,
)
from visual_attention import api

pytestmark = pytest.mark.two_versions


def test_locking_more_after_the_range_has_moved_keeps_the_frames_that_were_locked():
    armature = shot(240)
    before = face_poses(armature, range(1, 201))
    api.lock(armature, 200)
    scene().frame_start, scene().frame_end = 101, 340
    api.fit_take()
    later = face_poses(armature, range(201, 301))
    api.lock(armature, 300)
    api.new_take(armature)
    scene().frame_start = 1
    assert gap(np.concatenate([before, later]), face_poses(armature, range(1, 301))) < 0.05


def test_locking_an_earlier_frame_lets_nothing_go_but_unlocking_from_there_does():
    armature = shot(160)
    before = face_poses(armature)
    api.lock(armature, 160)
    api.lock(armature, 60)
    api.new_take(armature)
    assert changed_frames(before, face_poses(armature)) == []
    api.unlock(armature, start=61)
    assert min(changed_frames(before, face_poses(armature))) in range(61, 80)


def test_locking_a_baked_character_holds_the_bake_and_not_the_take_that_nobody_has_seen():
    armature = shot(120)
    api.bake(armature)
    baked, told = face_poses(armature), api.looks(armature)
    api.add_cue(armature, around(-70), 40, 70)
    api.add_perceivable(ball(around(5, 1), "New", 0.3), importance=5)
    assert api.looks(armature) == told
    with pytest.raises(api.AttentionError, match="bake again"):
        api.keep(armature)
    api.lock(armature, 120)
    api.remove_bake(armature)
    assert changed_frames(baked, face_poses(armature)) == []


def test_the_head_turns_into_a_lock_that_begins_after_the_take_does():
    armature = shot(260)
    scene().frame_start = 150
    api.add_cue(armature, around(60), 150, 200)
    locked = face_poses(armature)
    api.lock(armature, 260)
    api.remove_cue(armature, 0)
    scene().frame_start = 1
    api.add_cue(armature, around(-40), 60, 110)
    assert steps(over(range(100, 160), Sight.of(armature).direction)).max() < 12
    assert gap(locked, face_poses(armature, range(150, 261))) < 0.05


@pytest.mark.parametrize("held_by", ["lock", "bake", "no influence"])
def test_the_blinks_that_are_listed_are_those_that_the_lids_make(held_by):
    armature = shot(240, parts="HEAD", blink_rate=50)
    if held_by == "lock":
        api.lock(armature, 150)
    elif held_by == "bake":
        api.bake(armature)
    else:
        for frame, influence in ((119, 1), (120, 0)):
            armature.attention.influence = influence
            armature.keyframe_insert("attention.influence", frame=frame)
    api.new_take(armature)
    shut = closure(armature)
    is_peak = (shut[1:-1] > 0.5) & (shut[1:-1] >= shut[:-2]) & (shut[1:-1] > shut[2:])
    listed = [each.frame for each in api.blinks(armature) if 1 < each.frame < 240]
    assert len(listed) > 2
    assert listed == pytest.approx(np.flatnonzero(is_peak) + 2, abs=1)
