import math

import bpy
import numpy as np
import pytest

from measure import (
    EYE_LEVEL,
    Sight,
    around,
    ball,
    busy_set,
    gap,
    inventory,
    key,
    misses,
    poses,
    scene,
    viewer,
)
from visual_attention import api
from visual_attention.scene.properties import settings
from visual_attention.scene.read import limits

pytestmark = pytest.mark.two_versions


def boneless():
    obj = bpy.data.objects.new("Empty Rig", bpy.data.armatures.new("Empty Rig"))
    scene().collection.objects.link(obj)
    return obj


def deleted():
    bpy.data.objects.remove(obj := bpy.data.objects.new("Gone", None))
    return obj


WRONG_CALLS = {
    "Expected an armature": lambda a, b: api.add_character(None),
    "not an armature": lambda a, b: api.add_character(scene().objects["Left"]),
    "Use its armature": lambda a, b: api.add_character(a.children[0]),
    "bone": lambda a, b: api.add_character(b),
    "not a character": lambda a, b: api.bake(a, b),
    "deleted": lambda a, b: api.add_perceivable(a, deleted()),
    "no preset": lambda a, b: api.configure(a, preset="LOUD"),
    "Did you mean 'max_distance'": lambda a, b: api.configure(a, seed=4, max_distanse=3),
    "in radians": lambda a, b: api.configure(a, seed=4, fov_horizontal=190),
    "cannot be nan": lambda a, b: api.configure(a, influence=math.nan),
    "whole number": lambda a, b: api.configure(a, seed=1.5),
    "no bone 'skull'": lambda a, b: api.configure(a, seed=4, head_bone="skull"),
    "not below the head": lambda a, b: api.configure(a, seed=4, neck_bone="hand.L"),
    "before it starts": lambda a, b: api.add_cue(a, around(0), 20, 10),
    "3 numbers": lambda a, b: api.add_cue(a, (1, 2), 10, 20),
    "empty range": lambda a, b: api.bake(a, start=20, end=10),
    "outside the range": lambda a, b: api.bake(a, end=500),
    "no option": lambda a, b: api.bake(a, sparse=True),
    "No armature": lambda a, b: api.bake(),
    "Expected a scene": lambda a, b: api.problems(a),
    "Expected an object": lambda a, b: api.add_cue(a, "Left", 10, 20),
    "Scene Collection": lambda a, b: api.edit_look(a, 5, target=scene().collection),
    "no sound file": lambda a, b: api.speech_from_sound(a, "missing.wav"),
    "not a span": lambda a, b: api.set_speech(a, [(30, 10)]),
    "not a list of spans": lambda a, b: api.set_speech(a, None),
    "Give \\(first frame": lambda a, b: api.set_speech(a, [(1, (2, 3))]),
}


@pytest.mark.parametrize("words", WRONG_CALLS)
def test_a_wrong_call_says_what_to_do_and_changes_nothing(words):
    armature, other = busy_set(end=30), boneless()
    shown, before = poses(armature), inventory()
    with pytest.raises(api.AttentionError, match=words):
        WRONG_CALLS[words](armature, other)
    assert inventory() == before
    assert gap(poses(armature), shown) == 0


def test_a_row_is_removed_by_any_whole_number():
    armature = viewer()
    api.add_cue(armature, around(0), 10, 20)
    api.add_sound(around(0), 10)
    api.remove_cue(armature, 0.0)
    api.remove_sound(0.0)
    assert not armature.attention.cues
    assert not scene().attention.sounds


def test_bake_takes_every_option_of_bake_in_steps():
    api.bake(armature := viewer(end=5), patience=1)
    assert settings.is_baked(armature)


def test_a_renamed_bone_gives_a_problem_with_a_fix_and_stops_nobody_else():
    armature, other = busy_set(), viewer(name="Other", place=(1, 0, 0), seed=2)
    own, others = poses(armature, bones=["eye.L"]), poses(other)
    armature.data.bones["head"].name = "skull"
    (problem,) = api.problems()
    assert (problem.subject, problem.fix) == ("Viewer", "attention.find_bones")
    assert gap(poses(other), others) < 0.01
    with pytest.raises(api.AttentionError, match="Choose the head bone again"):
        api.bake(armature)
    api.find_bones(armature)
    assert gap(poses(armature, bones=["eye.L"]), own) < 0.01


def test_deleting_things_leaves_no_litter():
    armature, other = busy_set(), viewer(name="Other", seed=2)
    poses(armature)
    bpy.data.objects.remove(scene().objects["Right"])
    bpy.data.objects.remove(other)
    assert np.isfinite(poses(armature)).all()
    assert "Gaze Layer Other" not in bpy.data.actions


def test_a_deleted_layer_comes_back():
    armature = busy_set()
    shown = poses(armature)
    stack = armature.pose.bones["neck"].constraints
    stack.remove(stack[0])
    assert gap(poses(armature), shown) < 0.01
    assert len(armature.animation_data.drivers) == 8


def test_zero_scale_and_a_thing_at_the_eyes_are_flagged_and_give_no_nan():
    armature = busy_set()
    scene().objects["Left"].scale = (0, 0, 0)
    api.add_perceivable(mote := ball((0, -0.081, EYE_LEVEL), "Mote"))
    api.add_cue(armature, mote, 1, 20)
    key(armature, "scale", f40=(1, 1, 1), f50=(0, 0, 0), f60=(1, 1, 1))
    assert np.isfinite(poses(armature)).all()
    messages = " ".join(problem.message for problem in api.problems())
    assert all(
        words in messages for words in ("scaled to zero", "'Left' has no size", "right at the eyes")
    )
    api.bake(armature)
    assert np.isfinite(poses(armature)).all()


def test_a_character_that_can_see_nothing_tagged_says_so():
    busy_set(max_distance=0.5)
    assert "Raise its Distance" in api.problems()[0].message


def test_a_range_of_one_frame_works():
    armature = viewer(end=1)
    api.add_cue(armature, around(30), 1, 1)
    for _ in ("live", "baked"):
        assert misses(Sight.of(armature), around(30)).max() < 2
        api.bake(armature, tolerance_degrees=0.5)


def test_a_scene_past_the_limits_is_refused_with_the_number_to_lower():
    armature = busy_set(end=limits.MOST_FRAMES + 1)
    with pytest.raises(api.AttentionError, match="Shorten the frame range"):
        api.bake(armature)
    scene().frame_set(5)
    assert "Too large" in api.problems()[0].message
    scene().frame_end = 50
    assert not api.problems()


def test_a_character_from_a_newer_format_is_left_untouched():
    armature = busy_set()
    shown = poses(armature)
    armature.attention.format = settings.FORMAT + 1
    before = inventory()
    scene().objects["Right"].location.x += 1
    assert "newer" in api.problems()[0].message
    with pytest.raises(api.AttentionError, match="Update the add-on"):
        api.remove_character(armature)
    assert inventory() == before
    assert gap(poses(armature), shown) == 0


def test_a_missing_image_is_a_problem_and_no_more():
    armature = busy_set()
    tree = scene().objects["Right"].material_slots[0].material.node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("Poster", 1, 1)
    texture.image.source, texture.image.filepath = "FILE", "//missing.png"
    scene().objects["Right"].data.uv_layers.new()
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    tree.links.new(texture.outputs[0], shader.inputs["Base Color"])
    assert "'Poster' cannot be read" in api.problems()[0].message
    assert api.explain(armature, 1)[0].color == pytest.approx(1)
