"""A character that blinks on a known frame."""

import pytest

from measure import around, curves_in, scene
from visual_attention import api

BLINK, OPEN = 20, 5
SHUT = pytest.approx(0, abs=0.03)


def blinking(rig, cue=None, **settings):
    scene().frame_start, scene().frame_end = 1, 30
    api.add_character(rig, blink_rate=0, darts=0, **settings)
    api.add_cue(rig, cue or around(0, 30, 1.67), 1, 30)
    api.add_blink(rig, BLINK)


def messages():
    return " ".join(problem.message for problem in api.problems())


def keyed_bones(rig):
    paths = (row[0] for row in curves_in(rig.animation_data.action))
    return {path.split('"')[1] for path in paths if path.startswith("pose.bones")}
