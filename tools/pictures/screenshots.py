"""Remake the screenshots: `python tools/pictures/screenshots.py BLENDER MANNEQUINY.GLB`.

Needs xvfb-run and ImageMagick. Blender then runs this same file, to stage the pictures.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parents[2] / "docs"
TABS = 23  # Pixels at the sidebar's right.
PANELS = {
    "perceivables": ("perceivables", "object", "collection"),
    "bake": ("bake", "bake_options"),
    "look": ("current_look", "style"),
    "why": ("current_look", "answers"),
    "direction": ("direction", "cue_style"),
    "take": ("direction", "take", "looks"),
    "rig": ("rig", "face", "shape_keys"),
}


def main(blender: str, rig: str) -> None:
    sys.path.insert(0, str(DOCS.parent / "tests/helpers/window"))
    from launching import launch

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = Path(blender).absolute(), __file__, folder, Path(rig).absolute()
        notes, log = launch(*paths, size=(1400, 1000), seconds=500)
        if not notes.pop("finished", False) or "Traceback" in log:
            sys.exit(log)
        for picture, (left, top, width, height) in notes.items():
            crop = ["-crop", f"{width}x{height}+{left}+{top}", "+repage"]
            if picture.startswith("panel"):
                crop += ["-shave", "3x3", "-fuzz", "2%", "-trim", "+repage"]
            small = ["-alpha", "off", "+dither", "-colors", "255", "-strip"]
            source, output = folder / f"{picture}.xwd", DOCS / "images" / f"{picture}.png"
            subprocess.run(["convert", source, *crop, *small, f"PNG8:{output}"], check=True)


def stage() -> Iterator[Any]:
    import bpy
    import driving as d

    def take(name: str, part: Any = None, cut: int = 0) -> Iterator[Any]:
        yield from d.settle()
        d.screenshot(name)
        x, y, shown = (part.x, part.y, part) if part else (0, 0, d.window())
        d.notes[name] = (x, d.window().height - y - shown.height, shown.width - cut, shown.height)

    def take_panel(name: str) -> Iterator[Any]:
        yield from take(f"panel-{name}", d.region("UI"), TABS)

    bpy.context.preferences.system.use_region_overlap = False
    yield from d.install()
    api, ops, scene = d.module("api"), bpy.ops.attention, d.scene()
    bpy.data.batch_remove(list(scene.objects))
    yield from take_panel("start")

    rig = d.import_rig()
    rig.name = "Mannequiny"
    d.area().spaces.active.overlay.show_bones = False
    d.area().spaces.active.overlay.show_relationship_lines = False
    d.press(ops.add_character, head="FREE")
    ball = d.add_ball("Ball", (0.8, -0.9, 1.8), (0.9, 0.25, 0.02))
    lamp = d.add_ball("Lamp", (-0.8, -0.9, 1.9), (0.85, 0.7, 0.02))
    stone = d.add_ball("Stone", (-0.6, -1.1, 1.0), (0.1, 0.1, 0.1))
    d.select(ball, lamp, stone)
    d.press(ops.tag)
    d.select(rig)
    d.view_from((0, -0.5, 1.2), 3.2, 1.4, 0.1)
    api.add_cue(rig, ball, 150, 185)
    scene.frame_set(160)
    yield from d.make_timeline_taller(50)
    yield from d.event("MOUSEMOVE", "NOTHING", (500, 600))
    yield from take("overview")
    api.lock(rig, 25)
    api.keep(rig, 70, 125)
    api.add_blink(rig, 140)
    api.edit_look(rig, 240, start=220, end=250, target=d.add_ball("Gone", (0, -2, 1), (0, 0, 0)))
    bpy.data.objects.remove(bpy.data.objects["Gone"])
    yield from take("timeline", d.area("DOPESHEET_EDITOR"))
    api.unlock(rig)
    api.release(rig)
    scene.attention.show_view = True
    scene.frame_set(122)  # In mid-turn, when the gaze line trails the target line.
    d.view_from((0, -0.6, 1.4), 3.4, 1.15, 0.1)
    yield from take("overlays", d.region())

    scene.frame_set(160)
    yield from d.show_panels("character")
    head, rig.attention.head_bone = rig.attention.head_bone, "skull"
    yield from take_panel("problem")
    rig.attention.head_bone = head

    api.lock(rig, 40)
    api.add_blink(rig, 160)
    api.add_cue(rig, lamp, 60, 90, kind="IGNORE")
    api.add_cue(rig, lamp, 400, 420)
    props = bpy.data.collections["Collection"]
    api.add_perceivable(props)
    for name, panels in PANELS.items():
        d.select(ball if name == "perceivables" else rig)
        if name == "direction":
            rig.attention.active_cue = 0
        if name == "take":
            rig.attention.cues.clear()
        if name == "bake":
            api.remove_perceivable(props)
            d.press(ops.bake)
            yield from d.until(lambda: d.module("operators.bakes").Bake.progress is None)
            d.press(ops.new_take)
        yield from d.show_panels(*panels)
        yield from take_panel(name)
        api.remove_bake(rig)
    yield from d.show_panels()  # The add-on expects to find them all when Blender quits.


if "--enable-event-simulate" in sys.argv:
    import driving

    driving.run(stage())
elif len(sys.argv) == 3:
    main(*sys.argv[1:])
else:
    sys.exit(__doc__)
