"""Saved files, opened as a farm does: in other processes, without the add-on, with scripts off."""

import bpy
import numpy as np
import pytest

from measure import busy_set, gap, over, poses, scene
from processes import bare_blender, save
from visual_attention import api
from visual_attention.demos import catalogue, props

WORKER = """
import bpy, numpy as np
bpy.ops.wm.open_mainfile(filepath={blend!r}, use_scripts=False)
assert not hasattr(bpy.types.Object, "attention")
scene, poses = bpy.context.scene, []
rigs = [bpy.data.objects[name] for name in {rigs!r}]
for frame in {frames!r}:
    scene.frame_set(frame)
    poses.append([(r.matrix_world @ b.matrix).to_3x3() for r in rigs for b in r.pose.bones])
np.save({blend!r} + ".npy", poses)
scene.frame_set({rendered})
scene.render.filepath = {blend!r} + ".png"
bpy.ops.render.render(write_still=True)
"""


def on_the_farm(blend, rigs, frames, rendered):
    """The poses on `frames`, and the picture of the frame `rendered`."""
    names = [rig.name for rig in rigs]
    bare_blender(WORKER.format(blend=str(blend), rigs=names, frames=frames, rendered=rendered))
    return np.load(f"{blend}.npy"), pixels(f"{blend}.png")


def pixels(path):
    return np.array(bpy.data.images.load(str(path)).pixels[:])


def rendered_here(frame, path):
    scene().frame_set(frame)
    scene().render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return pixels(path)


def difference(a, b):
    return np.abs(a - b).mean()


def use_tiny_cycles():
    output, cycles = scene().render, scene().cycles
    output.engine, output.resolution_x, output.resolution_y = "CYCLES", 48, 48
    cycles.samples, cycles.use_denoising = 8, False


@pytest.fixture
def close_up():
    """A face that fills the picture, with a cue that has it turning fast on frame 26."""
    rig = busy_set(end=48)
    api.add_cue(rig, (3, -2, 1.6), 8, 22)
    api.add_cue(rig, (-3, -2, 1.6), 32, 40)
    props.add_camera(scene(), (0, -1, 1.62), (0, 0, 1.62), 90)
    scene().world = props.new_scene("Sky", 1).world
    use_tiny_cycles()
    return rig


@pytest.mark.parametrize("baked", [False, True])
def test_a_saved_file_has_the_same_poses_and_picture_without_the_add_on(close_up, tmp_path, baked):
    frames = [48, 1, 33, 12, 26, 20, 41]
    unbaked = save(tmp_path / "unbaked.blend")  # Before any frame has been visited.
    live, picture = poses(close_up, frames), rendered_here(20, tmp_path / "live.png")
    if baked:
        api.bake(close_up)
    blend = save(tmp_path / "baked.blend") if baked else unbaked
    farmed, farmed_picture = on_the_farm(blend, [close_up], frames, 20)
    api.remove_character(close_up)
    without_gaze = difference(rendered_here(20, tmp_path / "none.png"), picture)
    assert gap(farmed, live) < 0.05
    assert difference(farmed_picture, picture) < without_gaze / 50


def test_an_unbaked_render_has_the_motion_blur_of_a_baked_one(close_up, tmp_path):
    scene().render.use_motion_blur, scene().render.motion_blur_shutter = True, 1.0
    live = rendered_here(26, tmp_path / "live.png")
    _, farmed = on_the_farm(save(tmp_path / "shot.blend"), [close_up], [26], 26)
    api.bake(close_up)
    baked = rendered_here(26, tmp_path / "baked.png")
    scene().render.use_motion_blur = False
    blur = difference(rendered_here(26, tmp_path / "sharp.png"), baked)
    assert difference(live, baked) < blur / 10
    assert difference(farmed, baked) < blur / 10


@pytest.mark.model
def test_a_baked_crowd_is_rendered_in_separate_processes(tmp_path):
    blank, _ = scene(), catalogue.build("tennis")
    bpy.data.scenes.remove(blank)
    scene().frame_end = 24
    use_tiny_cycles()
    rigs = api.characters_in(scene())
    assert len(rigs) >= 150
    live = over(
        [12, 24],
        lambda: [(r.matrix_world @ bone.matrix).to_3x3() for r in rigs for bone in r.pose.bones],
    )
    api.bake(rigs)
    blend = save(tmp_path / "tennis.blend")
    for frame, expected in zip([12, 24], live, strict=True):
        farmed, picture = on_the_farm(blend, rigs, [frame], frame)
        assert gap(farmed[0], expected) < 0.05
        assert difference(picture, rendered_here(frame, tmp_path / f"{frame}.png")) < 1e-4
        bpy.data.batch_remove(bpy.data.images)
