"""The manual's scripts, run as they are written."""

import math
import re

import bpy
import numpy as np
import pytest
from mathutils import Vector

from measure import (
    Sight,
    ball,
    box,
    frames,
    gap,
    key,
    misses,
    over,
    play_body_action,
    poses,
    scene,
    steps,
)
from support import ROOT, import_rig
from visual_attention import api
from visual_attention.demos import catalogue, materials

pytestmark = pytest.mark.two_versions


def scripts(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_scripting_page_runs_from_top_to_bottom():
    names = {}
    for script in scripts("docs/scripting.md"):
        exec(script, names)
    assert any(look.target for look in names["looks"])
    assert not names["hero"].animation_data or not names["hero"].animation_data.drivers


def test_a_dialogue_takes_notes_and_keeps_its_approved_frames():
    ada, truth = import_rig("rocketbox_female_facial.fbx")
    ben, _ = play_body_action("mannequiny.glb")
    ada.name, ben.name = "Ada", "Ben"
    ben.location, ben.rotation_mode, ben.rotation_euler = (0, -1.8, 0), "XYZ", (0, 0, math.pi)
    scene().frame_start, scene().frame_end = 1, 400
    cup = ball((0.5, -0.8, 1.1), "Cup", 0.05)
    bpy.ops.object.camera_add(location=(-2, -2, 1.6))
    camera = scene().camera = bpy.context.object
    set_up, notes, prop = scripts("docs/how-to-dialogue.md")
    names = {}
    exec(set_up + notes, names)
    approved = [poses(each, range(1, 101, 3)) for each in (ada, ben)]
    vase = ball((-0.3, -1.0, 1.5), "Vase")
    key(vase, "hide_render", f1=True, f260=False)
    exec(prop, names)

    for each, before in zip((ada, ben), approved, strict=True):
        assert gap(poses(each, range(1, 101, 3)), before) < 0.05
    eye = Sight(ada, "Bip01 LEye", Vector(truth["eye_forward_in_eye"]["Bip01 LEye"]), Vector())
    assert misses(eye, cup, range(112, 141)).max() < 2
    resting = steps(over(frames(), eye.direction)) < 1
    assert misses(eye, camera)[1:][resting].min() > 15
    assert vase in [
        look.target for rig in (ada, ben) for look in api.looks(rig) if look.start > 100
    ]


def test_a_close_up_takes_its_notes():
    bpy.context.window.scene = catalogue.build("close-up")
    ada = bpy.data.objects["Ada"]
    ada.attention.cues.clear()
    exec(*scripts("docs/how-to-close-up.md"), {})
    assert 4 < misses(Sight.of(ada, "eye.L"), bpy.data.objects["Letter"], range(1, 80)).max() < 25
    assert not (api.problems() or api.cue_problems(ada))


def test_a_captured_walk_through_a_market_renders_unbaked_with_motion_blur():
    walker, truth = play_body_action("cmu_01_01.bvh", 900)
    walker.name, scene().render.fps = "Walker", 120
    stalls = bpy.data.collections.new("Stalls")
    scene().collection.children.link(stalls)
    for number in range(6):
        stall = box((22 * (-1) ** number, -14 * number, 22), (6, 6, 6), f"Stall {number}")
        stall.data.uv_layers.new()
        texture = materials.color_from(stall.data.materials[0], "ShaderNodeTexImage")
        texture.image = bpy.data.images.new("Stripes", 8, 8)
        texture.image.pixels = [1, 0, 0, 1, 0, 1, 1, 1] * 32
        stalls.objects.link(stall)
    stalls.objects.link(hidden := ball((-60, -40, 22), "Behind the wall", 6))
    box((-40, -30, 20), (1, 300, 80))
    mask = ball((0, 0, 0), "Mask", 2)
    mask.parent, mask.parent_type, mask.parent_bone = walker, "BONE", "Head"
    bpy.ops.object.camera_add(location=(0, -200, 20), rotation=(math.pi / 2, 0, 0))
    scene().camera = bpy.context.object
    render = scene().render
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", 32, 32
    scene().cycles.samples, scene().cycles.use_denoising = 1, False
    exec(scripts("docs/how-to-walk.md")[0], {})

    def rendered_face(_scene, graph):
        if graph.mode == "RENDER":
            head = walker.evaluated_get(graph).pose.bones["Head"]
            seen.append(head.matrix.to_3x3() @ Vector(truth["face_forward_in_head"]))

    seen = []
    bpy.app.handlers.frame_change_post.append(rendered_face)
    scene().frame_current = 700
    bpy.ops.render.render()
    bpy.app.handlers.frame_change_post.remove(rendered_face)
    looks = api.looks(walker)
    assert render.use_motion_blur
    assert {look.reason for look in looks} >= {"path", "salient"}
    assert hidden not in [look.target for look in looks]
    api.bake(walker)
    scene().frame_set(700)
    baked = walker.pose.bones["Head"].matrix.to_3x3() @ Vector(truth["face_forward_in_head"])
    assert np.array(seen[0]) == pytest.approx(np.array(baked), abs=1e-3)


def test_the_cafe_is_set_up_from_its_page():
    bpy.context.window.scene = catalogue.build("cafe")
    api.remove_character(api.characters_in(scene()))
    api.remove_sound(0)
    names = {}
    exec(*scripts("docs/how-to-cafe.md"), names)
    reasons = {look.reason for guest in names["guests"] for look in api.looks(guest)}
    assert reasons >= {"sound", "following", "reaching"}


def test_a_capture_is_given_eyes_and_one_turn_of_the_head():
    actor, truth = play_body_action("mannequiny.glb", 170)
    actor.name, cup = "Actor", ball((2, -2, 1.5), "Cup")
    before = poses(actor, range(2, 70, 9), ["head"])
    exec(scripts("docs/how-to-capture.md")[0], {})
    assert gap(before, poses(actor, range(2, 70, 9), ["head"])) < 0.01
    assert (
        misses(Sight(actor, "head", Vector(truth["face_forward_in_head"]), Vector()), cup, [145])
        < 10
    )
