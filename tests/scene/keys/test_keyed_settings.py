"""Settings that change during a shot, and presets that are keyed as moods."""

import bpy
import numpy as np
import pytest

from measure import (
    Sight,
    around,
    changed_frames,
    face_poses,
    frames,
    interpolate,
    key,
    over,
    own_curves,
    shot,
    skeleton,
    steps,
    stored_values,
)
from visual_attention import api
from visual_attention.api import checks
from visual_attention.scene.properties.settings import CharacterSettings

pytestmark = pytest.mark.two_versions

# From the declarations, since the class is not registered while tests are collected.
NUMBERS = [
    name
    for name, each in CharacterSettings.__annotations__.items()
    if each.function is bpy.props.FloatProperty
    and name not in {"stature", "bulk", "speaking", "stress"}
]


def test_a_key_on_any_number_leaves_earlier_frames_and_acts_on_later_ones():
    armature = shot(120, avoid_camera=True)
    before, unused = face_poses(armature), set()
    assert len(NUMBERS) > 25
    for name in NUMBERS:
        declared = checks.declared(CharacterSettings)[name]
        value = getattr(armature.attention, name)
        other = declared.hard_min if value > declared.hard_min else declared.hard_max
        key(armature.attention, name, f59=value, f60=other)
        visits = [1, 30, 45, 52, 56, 58, 59, 70, 85, 100, 120]
        after = face_poses(armature, visits)
        changed = changed_frames(before[np.array(visits) - 1], after)
        assert not [at for at in changed if visits[at - 1] < 60], name
        unused |= set() if changed else {name}
        armature.animation_data.action = None
        setattr(armature.attention, name, value)
    assert not unused & {"influence", "drift", "darts", "droop", "max_distance", "yaw_limit"}


@pytest.mark.parametrize("name", sorted(set(NUMBERS) - {"influence"}))
def test_a_setting_keyed_to_one_value_plays_as_that_value(name):
    armature = shot(96)
    declared, stored = checks.declared(CharacterSettings)[name], armature.attention
    value = max(0.4 * getattr(stored, name), declared.hard_min) or 0.6
    visits, default = frames()[::5], getattr(stored, name)
    setattr(stored, name, value)
    constant = face_poses(armature, visits)
    key(stored, name, f1=value, f500=value, f501=default)
    api.refresh()
    assert changed_frames(constant, face_poses(armature, visits)) == []


@pytest.mark.parametrize(
    ("name", "value"), [("drift", 4), ("chest_amount", 0), ("yaw_limit", 0.2), ("droop", 1)]
)
def test_nothing_jumps_at_a_constant_key(name, value):
    armature = skeleton(blink_rate=0, darts=0, chest_amount=float(name != "yaw_limit"))
    api.add_cue(armature, around(60), 1, 96)
    key(armature.attention, name, f1=getattr(armature.attention, name), f50=value)
    interpolate(armature, "CONSTANT")
    poses = face_poses(armature)
    for bone in (0, 2):
        forward = poses[:, bone, :, 2]
        whole = steps(forward[[45, 70]])[0]
        assert steps(forward).max() < max(whole / 4, 0.5)


def test_a_mood_blends_in_from_its_frame_and_leaves_what_came_before():
    armature = shot(720, use_walking=False)
    before = face_poses(armature, range(1, 242))
    api.set_mood(armature, "NERVOUS", 240, blend=1)
    nervous = face_poses(armature, range(1, 482))
    assert min(changed_frames(before, nervous[:241]), default=241) > 240
    api.set_mood(armature, "SLEEPY", 480)
    assert min(changed_frames(nervous, face_poses(armature, range(1, 482))), default=481) > 480
    rates = over([240, 252, 264, 480, 492], lambda: armature.attention.blink_rate)
    assert rates == pytest.approx([17, 23, 29, 29, 22], abs=0.01)
    speeds = steps(over(frames(), Sight.of(armature).direction))
    assert speeds[264:480].max() > 1.5 * speeds[530:].max()
    assert not armature.attention.use_walking


def test_a_mood_leaves_the_curve_of_a_setting_as_it_was_before_its_frame():
    armature = shot(120)
    key(armature.attention, "drift", f1=0.0, f40=3.0, f120=0.0)
    before = face_poses(armature)
    api.set_mood(armature, "CALM", 70)
    assert min(changed_frames(before, face_poses(armature))) > 70
    assert len(own_curves(armature)) > 10


def test_a_preset_sets_the_frames_before_the_first_mood():
    api.set_mood(armature := shot(120), "SLEEPY", 80)
    api.configure(armature, preset="NERVOUS")
    assert over([1, 80, 110], lambda: armature.attention.blink_rate) == pytest.approx([29, 29, 22])


def test_a_preset_sets_only_the_mood():
    armature = skeleton(use_walking=False, parts="EYES", yaw_limit=0.5, keep_pose=1, loop=True)
    before = stored_values()
    api.configure(armature, preset="NERVOUS")
    assert stored_values() != before
    api.configure(armature, preset="NATURAL")
    assert stored_values() == before
