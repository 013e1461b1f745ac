"""What the eyes do within a look: manners, and the features of a face."""

from math import pi, radians

import numpy as np
import pytest
from mathutils import Euler

from measure import (
    EYE_LEVEL,
    Sight,
    around,
    ball,
    bearing,
    box,
    changed_frames,
    face_poses,
    misses,
    over,
    shot,
    skeleton,
    steps,
)
from visual_attention import api

pytestmark = pytest.mark.model
DURING = range(30, 270)


def gaze_with(manner):
    """Degrees from the target on each frame, and the shifts of over a degree in a second."""
    armature = skeleton(end=270)
    api.add_cue(armature, ball(around(0, 2), radius=0.25), 1, 270, manner=manner)
    angles = over(DURING, lambda: bearing(Sight.of(armature, "eye.L")))
    moves = np.linalg.norm(np.diff(angles, axis=0), axis=1) > 0.5
    return angles, np.count_nonzero(moves[1:] & ~moves[:-1]) / 10


@pytest.mark.parametrize(
    ("manner", "spread", "shifts"),
    [
        (None, (0.1, 1.6), (0, 0.6)),
        ("HOLD", (0.1, 1.6), (0, 0.6)),
        ("SCAN", (5, 13), (1, 2.4)),
        ("SEARCH", (35, 50), (2, 3.4)),
        ("THINK", (0.1, 1.6), (0, 0.4)),
    ],
)
def test_each_manner_has_its_own_spread_and_pace(manner, spread, shifts):
    angles, pace = gaze_with(manner)
    assert spread[0] < np.ptp(angles[:, 0]) < spread[1]
    assert shifts[0] <= pace <= shifts[1]
    yaw, pitch = np.abs(angles.mean(axis=0))
    assert (yaw > 10 and pitch > 7) == (manner == "THINK")


def on_page(armature, page, during):
    """Where the left eye's ray meets the page's XZ plane, in the page's space."""
    eye = Sight.of(armature, "eye.L")

    def hit():
        to_page = page.matrix_world.inverted()
        start, way = to_page @ eye.start(), to_page.to_3x3() @ eye.direction()
        return (start - way * start.y / way.y).xz

    return over(during, hit)


@pytest.mark.parametrize("turn", [(0, 0, 0), (40, 0, 0), (35, 30, 0), (20, -25, 25), (30, 0, 180)])
def test_reading_follows_the_lines_however_the_page_is_held(turn):
    armature, page = skeleton(end=270), box((0, -0.45, 1.4), (0.21, 0.002, 0.28), "Page")
    page.rotation_euler = Euler([radians(each) for each in turn])
    api.add_cue(armature, page, 1, 270, manner="READ")
    hits = on_page(armature, page, DURING) * np.array(page.scale.xz)
    # The reader's left is +X.
    along, down = -hits[:, 0] * np.sign(np.cos(radians(turn[2]))), -hits[:, 1]
    assert (np.abs(hits).max(axis=0) < (0.105, 0.14)).all()
    moves, falls = np.diff(along), np.diff(down)
    forward, back = moves > 0.004, moves < -0.03
    assert forward.sum() > 4 * back.sum() > 12
    assert np.abs(falls[forward]).max() < 0.008
    assert np.median(falls[back]) > 0.008


def test_a_character_reads_a_page_by_itself_but_holds_on_it_under_a_cue():
    armature, page = skeleton(end=270), box((0, -0.5, 1.45), (0.21, 0.002, 0.28), "Page")
    api.add_perceivable(page, never_tires=True)
    assert np.ptp(on_page(armature, page, DURING)[:, 0]) * page.scale.x > 0.12
    api.add_cue(armature, page, 1, 270)
    assert np.ptp(on_page(armature, page, DURING)[:, 0]) * page.scale.x < 0.02


def pair():
    ada = skeleton(end=270)
    ben = skeleton(end=270, name="Ben", place=(0, -0.8, 0), turn=pi, seed=2)
    api.add_cue(ben, ada, 1, 270)
    return ada, ben


def feature_of(ben, name):
    if name == "MOUTH":
        return Sight.of(ben, eyes=(0, -0.105, EYE_LEVEL - 0.088))
    return Sight.of(ben) if name == "EYES" else Sight.of(ben, f"eye.{name[0]}")


@pytest.mark.parametrize("feature", ["EYES", "LEFT_EYE", "RIGHT_EYE", "MOUTH"])
def test_a_feature_is_found_on_a_face_that_is_turned_and_tilted(feature):
    ada, ben = pair()
    api.add_cue(ben, (1.5, 2, 1.9), 100, 270, tilt=radians(15))
    api.configure(ada, darts=0)
    api.add_cue(ada, ben, 1, 270, feature=feature)
    assert misses(Sight.of(ada, "eye.L"), feature_of(ben, feature), DURING).max() < 0.7


def test_the_face_manner_goes_from_eye_to_eye_to_mouth():
    ada, ben = pair()
    api.add_cue(ada, ben, 1, 270, manner="FACE")
    for name in ("LEFT_EYE", "RIGHT_EYE", "MOUTH"):
        assert (misses(Sight.of(ada, "eye.L"), feature_of(ben, name), DURING) < 1).mean() > 0.08


def test_only_a_character_has_features():
    with pytest.raises(api.AttentionError, match="Only a character has a feature"):
        api.add_cue(skeleton(), ball(around(0)), 1, 20, feature="MOUTH")


def test_thinking_unfocuses_the_eyes():
    armature, thing = skeleton(), ball(around(0, 0.5), radius=0.03)
    api.add_cue(armature, thing, 1, 40)
    api.add_cue(armature, thing, 50, 96, manner="THINK")
    eyes = [Sight.of(armature, f"eye.{side}") for side in "LR"]
    held, thinking = over((30, 90), lambda: steps([each.direction() for each in eyes])[0])
    assert held > 5 > 1 > thinking


@pytest.mark.parametrize("style", [{"manner": "SEARCH"}, {"manner": "THINK"}, {"lids": -0.6}])
def test_a_style_changes_only_its_own_look(style):
    armature = shot()
    look = next(e for e in api.looks(armature) if e.start > 100 and e.end - e.start > 12)
    before = face_poses(armature)
    api.edit_look(armature, look.start, **style)
    changed = changed_frames(before, face_poses(armature))
    assert look.start - 12 <= changed[0] <= look.start + 4
    assert changed[-1] <= look.end + 48


def test_a_manner_moves_with_its_cue():
    armature, found = skeleton(end=200, drift=0), []
    api.add_cue(armature, around(0), 1, 200)
    api.add_cue(armature, around(10), 40, 100, manner="SEARCH")
    for by in (0, 37):
        api.move_notes(armature, 40, 40, by)
        found.append(over(range(65 + by, 90 + by), Sight.of(armature, "eye.L").direction))
    assert np.degrees(np.abs(found[0] - found[1]).max()) < 0.3
