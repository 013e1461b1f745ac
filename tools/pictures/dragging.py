"""Record a cue being dragged in the Timeline: `python tools/pictures/dragging.py BLENDER`.

Needs xvfb-run and FFmpeg. Blender then runs this same file, to do the dragging.
"""

import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from math import cos, pi
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parents[2] / "docs"
FPS = 20
PLAYHEAD = 60
# Where the mouse takes the cue's middle, and in how many pictures.
MOVES = ((101, 2), (90, 8), (68, 32), (68, 8), (90, 26), (70, 22))


def main(blender: str) -> None:
    sys.path.insert(0, str(DOCS.parent / "tests/helpers/window"))
    import gif
    from launching import launch

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        notes, log = launch(Path(blender).absolute(), __file__, folder, "", size=(860, 620))
        if not notes.get("finished") or "Traceback" in log:
            sys.exit(log)
        gif.write(folder / "%d.xwd", FPS, "dragging", "crop={}:{}:{}:{}".format(*notes["crop"]))


def set_up() -> Iterator[Any]:
    import bpy
    import driving as d

    for kind in ("OUTLINER", "PROPERTIES"):
        with bpy.context.temp_override(window=d.window(), area=d.area(kind)):
            bpy.ops.screen.area_close()
        yield from d.pause()
    yield from d.install()
    api, scene, space = d.module("api"), d.scene(), d.area().spaces.active
    bpy.data.batch_remove(list(scene.objects))
    scene.frame_end = 130
    rig = d.module("demos.mannequin").add_mannequin("Ada")
    lamp = d.add_ball("Lamp", (-0.33, -0.42, 1.68), (0.9, 0.7, 0.02), 0.04)
    ball = d.add_ball("Ball", (0.33, -0.42, 1.54), (0.8, 0.02, 0.02), 0.04)
    api.add_character(rig, seed=1)
    api.add_perceivable(lamp, never_tires=True)
    api.add_cue(rig, ball, 86, 116, turn_time=0.9)
    d.select(rig)
    space.show_region_ui = space.show_region_toolbar = space.show_gizmo_navigate = False
    for name in ("bones", "text", "floor", "axis_x", "axis_y", "cursor", "relationship_lines"):
        setattr(space.overlay, f"show_{name}", False)
    scene.attention.show_salience = False
    d.view_from((0, 0, 1.6), 1.25, pi / 2, 0)
    scene.frame_set(PLAYHEAD)
    yield from d.make_timeline_taller(80)
    with d.in_timeline():
        bpy.ops.action.view_all()
    yield from d.settle()


def stage() -> Iterator[Any]:
    import driving as d

    def record(frame: float, pictures: int = 1) -> Iterator[Any]:
        at = d.in_lane(frame)
        d.window().cursor_warp(round(at.x), round(at.y))  # A simulated event moves no pointer.
        yield from d.event("MOUSEMOVE", "NOTHING", at)
        yield from d.settle()
        for _ in range(pictures):
            d.screenshot(str(next(numbers)))

    yield from set_up()
    numbers, frame = count(), MOVES[0][0]
    yield from record(frame, 10)
    yield from d.event("LEFTMOUSE", "PRESS", d.in_lane(frame))
    for goal, pictures in MOVES:
        for step in range(1, pictures + 1):
            yield from record(frame + (goal - frame) * (1 - cos(pi * step / pictures)) / 2)
        frame = goal
    yield from d.event("LEFTMOUSE", "RELEASE", d.in_lane(frame))
    yield from record(frame, 20)
    view, timeline = d.area(), d.area("DOPESHEET_EDITOR")
    top = view.y + view.height - 54  # Below the viewport's two headers.
    d.notes["crop"] = view.width, top - timeline.y, view.x, d.window().height - top


if "--enable-event-simulate" in sys.argv:
    import driving

    driving.run(stage())
elif len(sys.argv) == 2:
    main(sys.argv[1])
else:
    sys.exit(__doc__)
