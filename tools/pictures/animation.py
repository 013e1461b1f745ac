"""Remake the README's opening animation: `python tools/pictures/animation.py`. It needs FFmpeg."""

import tempfile
from pathlib import Path

import bpy
import gif

import visual_attention
from visual_attention import api
from visual_attention.demos import draft_shading, motion, props, video
from visual_attention.demos.mannequin import add_mannequin

SECONDS = 8
SIZE = 704, 288
# The ball's flight: second, and place.
FLIGHT = (
    (0.6, (1.0, -0.7, 1.8)),
    (1.7, (0.36, -0.6, 1.72)),
    (2.7, (0.08, -0.55, 1.46)),
    (3.7, (-0.02, -0.42, 1.76)),
    (4.7, (-0.4, -0.6, 1.5)),
    (5.6, (-0.75, -0.9, 1.7)),
)


def build() -> None:
    """Nobody is directed: there are two characters and one tag."""
    scene = bpy.context.window.scene = props.new_scene("Animation", SECONDS)
    bpy.data.objects.remove(scene.objects["Floor"])
    props.add_camera(scene, (0, -3, 1.6), (0, 0, 1.58), 92)
    people = [
        add_mannequin(name, (x, 0, 0), turn, shirt, scene=scene)
        for name, x, turn, shirt in zip(
            ("Ada", "Ben"), (-0.29, 0.29), (0.12, -0.12), props.SHIRTS, strict=False
        )
    ]
    for seed, person in enumerate(people):
        motion.idle(person, 1, scene.frame_end, seed)
        person.children[0].modifiers.new("Smooth", "SUBSURF").render_levels = 1
    ball = props.add_ball(scene, "Ball", FLIGHT[0][1], 0.028, (0.9, 0.62, 0.02))
    for second, ball.location in FLIGHT:
        ball.keyframe_insert("location", frame=props.frame_at(second))
    for second, ball.hide_render in ((0, True), (FLIGHT[0][0], False), (FLIGHT[-1][0], True)):
        ball.keyframe_insert("hide_render", frame=props.frame_at(second))
    api.add_characters(people, seed=3, loop=True)
    api.add_perceivable(ball, never_tires=True)


def render(folder: str) -> None:
    scene = bpy.context.scene
    draft_shading.apply(scene)
    video.set_up_cycles(scene)
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.render.filepath, scene.cycles.samples = f"{folder}/", 8
    bpy.ops.render.render(animation=True)


if __name__ == "__main__":
    visual_attention.register()
    build()
    with tempfile.TemporaryDirectory() as folder:
        render(folder)
        gif.write(Path(folder, "%04d.bmp"), props.FPS, "opening")
