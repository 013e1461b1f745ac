"""A note changes only its own stretch: from 2 seconds before it to 3 seconds after."""

import math
import random

import bpy
import numpy as np
import pytest

from measure import (
    around,
    changed_frames,
    face_poses,
    frames,
    matrix,
    over,
    scene,
    shot,
    skeleton,
    story,
)
from visual_attention import api
from visual_attention.scene.live import scheduler

pytestmark = pytest.mark.model

END = 300
BEFORE, AFTER = 48, 72


class Director:
    """Each note returns the frames that it is about."""

    def __init__(self, armature, chance):
        self.armature, self.chance = armature, chance

    def frame(self):
        return self.chance.randrange(20, END - 60)

    def target(self):
        things = api.perceivables_in(scene())
        others = [each for each in things if each != self.armature]
        return self.chance.choice([*others, around(self.chance.uniform(-70, 70))])

    def style(self):
        draw = self.chance.uniform
        styles = {
            "turn_time": draw(0.2, 2),
            "chest_share": draw(0, 1),
            "offset": (draw(-0.2, 0.2), draw(-0.3, 0.1)),
            "tilt": draw(-0.3, 0.3),
            "parts": self.chance.choice(["HEAD", "BOTH"]),
        }
        return dict(self.chance.sample(sorted(styles.items()), 2))

    def look(self):
        return self.chance.choice([e for e in api.looks(self.armature)[1:] if e.end - e.start > 9])

    def cue(self):
        start = self.frame()
        end = start + self.chance.randrange(1, 40)
        api.add_cue(self.armature, self.target(), start, end, **self.style())
        return start, end

    def move_cue(self):
        cue = self.chance.choice(self.armature.attention.cues)
        old, shift = (cue.start, cue.end), self.chance.choice([-8, 5, 14])
        cue.start, cue.end = cue.start + shift, cue.end + shift
        return *old, cue.start, cue.end

    def remove_cue(self):
        cue = self.armature.attention.cues[0]
        old = cue.start, cue.end
        api.remove_cue(self.armature, 0)
        return old

    def restyle(self):
        look = self.look()
        api.edit_look(self.armature, look.start, **self.style())
        return look.start, look.end

    def retarget(self):
        look = self.look()
        api.edit_look(self.armature, look.start, target=self.target())
        return look.start, look.end

    def retime(self):
        look = self.look()
        start = max(look.start + self.chance.choice([-8, 6]), 1)
        api.edit_look(self.armature, look.start, start=start)
        return start, look.start, look.end

    def remove_look(self):
        look = self.look()
        api.remove_look(self.armature, look.start)
        return look.start, look.end

    def blink(self):
        frame = self.frame()
        api.add_blink(
            self.armature, frame, self.chance.uniform(0.4, 1), self.chance.uniform(0.2, 1)
        )
        return (frame,)

    def remove_blink(self):
        frame = self.chance.choice(api.blinks(self.armature)).frame
        api.remove_blinks(self.armature, frame, frame)
        return (frame,)

    def eyes_only(self):
        """Last, since the head then stays wherever the look before it has it."""
        look = self.look()
        api.edit_look(self.armature, look.start, head_share=0)
        return look.start, look.end


NOTES = (
    "cue cue restyle move_cue retarget blink retime remove_cue remove_look remove_blink eyes_only"
)


def both(pair, during=None):
    bones = [(each, name) for each in pair for name in ("head", "eye.L", "lid.L")]
    return over(during or frames(), lambda: [matrix(*bone).to_3x3() for bone in bones])


@pytest.mark.parametrize(("seed", "preset"), [(1, "NATURAL"), (2, "SLEEPY"), (3, "NERVOUS")])
def test_no_note_reaches_past_its_stretch_on_this_character_or_its_partner(seed, preset):
    armature = shot(END, seed, preset=preset)
    partner = skeleton(end=END, name="Partner", place=(0.4, -1.6, 0), turn=math.pi, seed=seed + 9)
    api.add_perceivable(armature, partner)
    api.set_speech(armature, [(150, 200)])
    api.set_speech(partner, [(60, 130)])
    director, before = Director(armature, random.Random(seed)), both([armature, partner])
    effective = 0
    for note in NOTES.split():
        about = getattr(director, note)()
        after = both([armature, partner])
        changed = changed_frames(before, after)
        stretch = range(min(about) - BEFORE, max(about) + AFTER + 1)
        assert [frame for frame in changed if frame not in stretch] == [], (note, about)
        effective, before = effective + bool(changed), after
    assert effective >= 9
    scheduler.forget()
    assert np.array_equal(both([armature, partner]), before)


@pytest.mark.parametrize("seed", range(2))
def test_a_new_take_in_a_range_changes_only_that_range_and_not_what_is_kept(seed):
    armature = shot(seed=seed)
    kept = next(look for look in api.looks(armature) if look.start > 170)
    api.keep_look(armature, kept.start)
    before = face_poses(armature)
    api.new_take(armature, start=100, end=300)
    after = face_poses(armature)
    changed = changed_frames(before, after)
    assert len(changed) > 40
    assert min(changed) >= 100
    assert max(changed) <= 300
    assert kept in api.looks(armature)
    api.new_take(armature, start=100, end=300)
    assert len(changed_frames(after, face_poses(armature))) > 40


def test_a_note_reads_no_frame_of_the_scene_again():
    armature = shot(120)
    armature.keyframe_insert("location", frame=1)
    told, visits = story(armature), []

    def count(*_):
        visits.append(1)

    bpy.app.handlers.frame_change_post.append(count)
    try:
        api.add_cue(armature, around(20), 40, 50)
        api.edit_look(armature, 90, turn_time=0.5)
        api.add_blink(armature, 30)
        assert story(armature) != told
        assert not visits
        api.refresh()
        assert visits
    finally:
        bpy.app.handlers.frame_change_post.remove(count)
