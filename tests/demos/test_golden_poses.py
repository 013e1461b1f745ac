"""The demos' poses, pinned for each number of the model.

After a deliberate change to the model, raise `engine.MODEL` and run this file. Saved takes play
on only if that number has changed.
"""

import json

import bpy
import numpy as np
import pytest

import visual_attention
from measure import frames, gap, poses, scene
from support import ROOT
from visual_attention import api
from visual_attention.demos import catalogue
from visual_attention.engine import MODEL

pytestmark = pytest.mark.two_versions

PINNED = ROOT / "tests" / "data" / f"poses_of_model_{MODEL}.json"
DEMOS = [name for name in catalogue.DEMOS if name != "tennis"]


def poses_of(demo):
    bpy.context.window.scene = catalogue.build(demo)
    armature = min(api.characters_in(scene()), key=lambda each: each.name)
    return poses(armature, frames()[::20], ["head", "eye.L"])


@pytest.mark.parametrize("demo", DEMOS)
def test_a_demo_plays_as_pinned(demo):
    assert gap(poses_of(demo), np.array(json.loads(PINNED.read_text())[demo])) < 0.05


if __name__ == "__main__":
    visual_attention.register()
    pinned = {}
    for name in DEMOS:
        bpy.ops.wm.read_homefile(use_empty=True)
        pinned[name] = poses_of(name).round(5).tolist()
    with PINNED.open("x") as file:
        print(json.dumps(pinned), file=file)
