"""The `demo` command's files and its progress, on demos that are cut short."""

import io
import struct
from dataclasses import replace

import bpy
import numpy as np
import pytest

from processes import command
from visual_attention import compat
from visual_attention.cli.console import Console
from visual_attention.demos import catalogue

FRAMES = 6


def box(data, kind):
    """The contents of an MP4's last box of this kind."""
    at = data.rindex(kind)
    return data[at + 4 : at - 4 + struct.unpack_from(">I", data, at - 4)[0]]


def decoded(movie, frame, folder):
    """(height, width, 3) in sRGB, from the top down."""
    scene = bpy.context.scene
    strips = compat.sequencer_strips(scene)
    if not strips:
        strips.new_movie("Video", str(movie), 1, 1)
    scene.render.resolution_x, scene.render.resolution_y = strips[0].elements[0].orig_width, 360
    scene.view_settings.view_transform, scene.frame_current = "Standard", frame
    scene.render.filepath = str(folder / f"{frame}.png")
    bpy.ops.render.render(write_still=True)
    pixels = np.array(bpy.data.images.load(scene.render.filepath).pixels[:])
    return pixels.reshape(360, -1, 4)[::-1, :, :3]


def test_a_demo_is_saved_baked_beside_a_clean_video_for_browsers(tmp_path, monkeypatch):
    short = replace(catalogue.DEMOS["bouncing-ball"], seconds=FRAMES / 24)
    monkeypatch.setitem(catalogue.DEMOS, "bouncing-ball", short)
    results, messages = command("demo", "bouncing-ball", "-o", folder := tmp_path / "new #1")
    blend, movie = folder / "bouncing-ball.blend", folder / "bouncing-ball.mp4"
    assert results.splitlines() == [str(blend), str(movie)]
    assert set(folder.iterdir()) == {blend, movie}
    assert "Rendering bouncing-ball: 100%" in messages

    data = movie.read_bytes()
    assert data[4:12] == b"ftypisom"
    assert box(data, b"avcC")[1] == 100  # H.264's High profile, which is 8 bits and 4:2:0.
    assert struct.unpack_from(">I", box(data, b"stsz"), 8) == (FRAMES,)
    ticks, duration = struct.unpack_from(">2I", box(data, b"mdhd"), 12)
    assert duration / ticks == pytest.approx(FRAMES / 24, abs=0.05)

    bpy.ops.wm.read_homefile(use_empty=True)
    first, last = (decoded(movie, frame, tmp_path) for frame in (1, FRAMES))
    ball = [np.argwhere(each[..., 0] - each[..., 1] > 0.5).mean(0) for each in (first, last)]
    assert ball[1][0] - ball[0][0] > 20  # Pixels that it has fallen.
    floor = first[150:250, 500:]
    assert floor.mean() > 0.3
    assert floor.std((0, 1)).max() < 0.005

    bpy.ops.wm.open_mainfile(filepath=str(blend))
    rig = bpy.data.objects["Viewer"]
    assert bpy.context.scene.name == "Bouncing Ball"
    assert rig.attention_bake.action == rig.animation_data.action
    assert "EMISSION" not in {node.type for node in bpy.data.materials["Ball"].node_tree.nodes}


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_one_line_with_a_bar_that_grows():
    Console(io.StringIO(), terminal := Terminal()).follow("Work", [0.1, 0.101, 0.5, 0.4, 1.0])
    drawn = terminal.getvalue()
    assert [line.count("#") for line in drawn.split("\r")[1:]] == [0, 3, 15, 30]
    assert drawn.endswith("100%\n")
    assert drawn.count("\n") == 1


def test_an_error_does_not_share_the_line_of_the_bar():
    def work():
        yield 0.5
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Console(io.StringIO(), terminal := Terminal()).follow("Work", work())
    assert terminal.getvalue().endswith(" 50%\n")
