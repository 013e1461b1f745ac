"""The demos' poses. After a deliberate change to the model, run this file to pin them anew."""

import json

import bpy
import numpy as np
import pytest

import visual_attention
from measure import frames, gap, poses, scene
from support import ROOT
from visual_attention import api
from visual_attention.demos import catalogue

pytestmark = pytest.mark.two_versions

PINNED = ROOT / "tests" / "data" / "golden_poses.json"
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
    PINNED.write_text(json.dumps(pinned) + "\n")
