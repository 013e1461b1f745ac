"""Inside the window: a driver is a generator, and Blender's event loop runs at each `yield`."""

import importlib
import json
import shutil
import struct
import sys
import time
import traceback
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Vector

FOLDER, RIG = map(Path, sys.argv[sys.argv.index("--") + 1 :])
PACKAGE = "bl_ext.user_default.visual_attention"
PATIENCE = 90  # Seconds.

notes = {}


def run(driver):
    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.view.show_tooltips = False
    bpy.context.preferences.view.smooth_view = 0

    def step():
        try:
            next(driver)
            return 0.05
        except StopIteration:
            notes["finished"] = True
        except Exception:
            traceback.print_exc()
            screenshot("failure")
        finally:
            (FOLDER / "notes.json").write_text(json.dumps(notes))
        bpy.ops.wm.quit_blender()
        return None

    bpy.app.timers.register(step, first_interval=1, persistent=True)


def module(name):
    return importlib.import_module(f"{PACKAGE}.{name}")


def window():
    return bpy.context.window_manager.windows[0]


def scene():
    return window().scene


def area(kind="VIEW_3D"):
    return next(each for each in window().screen.areas if each.type == kind)


def region(kind="WINDOW", editor="VIEW_3D"):
    return next(each for each in area(editor).regions if each.type == kind)


def timeline():
    return region(editor="DOPESHEET_EDITOR")


def in_timeline():
    editor = area("DOPESHEET_EDITOR")
    return bpy.context.temp_override(window=window(), area=editor, region=timeline())


def lanes(at=0):
    with in_timeline():
        return module("operators.context.lane_layout").lanes_in(bpy.context)[at]


def in_lane(frame, lane="looks", at=0):
    """The pixel of a frame, by Blender's own reckoning, in the lane of looks or of blinks."""
    shown, layout = timeline(), lanes(at)
    y = layout.middle + (layout.bottom if lane == "looks" else layout.top)
    return Vector((shown.x + shown.view2d.view_to_region(frame, 0, clip=False)[0], shown.y + y / 2))


def make_timeline_taller(pixels=90):
    editor = area("DOPESHEET_EDITOR")
    edge = Vector((400, editor.y + editor.height + 1))
    yield from drag(edge, edge + Vector((0, pixels)))
    yield from settle()


def in_viewport():
    return bpy.context.temp_override(window=window(), area=area(), region=region())


def press(operator, how="INVOKE_DEFAULT", **values):
    """As a button does, with an undo step."""
    with in_viewport():
        return operator(how, True, **values)


def pause(turns=3):
    yield from range(turns)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        yield


def settle():
    """Until the work in the background is done and drawn."""
    yield from pause(2)
    yield from until(
        lambda: not bpy.app.timers.is_registered(module("scene.live.scheduler")._work_a_slice)
    )
    for each in window().screen.areas:
        each.tag_redraw()
    yield from pause(2)


def install():
    (archive,) = FOLDER.glob("*.zip")
    with in_viewport():
        bpy.ops.extensions.package_install_files(
            filepath=str(archive), repo="user_default", enable_on_install=True
        )
    bpy.data.batch_remove([bpy.data.objects["Cube"]])
    area().spaces.active.show_region_ui = True
    yield from pause()
    yield from show_tab()


def show_tab():
    yield from settle()
    region("UI").active_panel_category = "Attention"
    yield from settle()


def select(*objects):
    layer = window().view_layer
    layer.update()  # Or objects that were just added are not in it yet.
    for obj in layer.objects:
        obj.select_set(obj in objects)
    layer.objects.active = objects[0] if objects else None


def import_rig():
    with in_viewport():
        bpy.ops.import_scene.gltf(filepath=str(RIG))
    rig = next(obj for obj in scene().objects if obj.type == "ARMATURE")
    rig.animation_data.action = next(a for a in bpy.data.actions if a.name.startswith("idle"))
    return rig


def add_ball(name, place, color, radius=0.13):
    return module("demos.props").add_ball(scene(), name, place, radius, color)


def view_from(place, distance, tilt, turn):
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", place, distance
    view.view_rotation = Euler((tilt, 0, turn)).to_quaternion()


def pixel_of(point):
    shown = region()
    at = location_3d_to_region_2d(shown, area().spaces.active.region_3d, point)
    return at + Vector((shown.x, shown.y))


def event(kind, value, at, **held):
    window().event_simulate(kind, value, x=round(at[0]), y=round(at[1]), **held)
    yield from pause(2)


def tap(kind, at=(400, 500), **held):
    yield from event("MOUSEMOVE", "NOTHING", at)
    yield from event(kind, "PRESS", at, **held)
    yield from event(kind, "RELEASE", at)


def drag(start, end, finish="LEFTMOUSE", meanwhile=None):
    """`meanwhile` is called before the button is let go."""
    for at in (start + Vector((2, 2)), start):
        yield from event("MOUSEMOVE", "NOTHING", at)
    yield from event("LEFTMOUSE", "PRESS", start)
    for share in (0.3, 0.6, 1):
        yield from event("MOUSEMOVE", "NOTHING", start.lerp(end, share))
    if meanwhile:
        meanwhile()
    if finish != "LEFTMOUSE":
        yield from event(finish, "PRESS", end)
        yield from event(finish, "RELEASE", end)
    yield from event("LEFTMOUSE", "RELEASE", end)


def type_text(text, at):
    """Into the field or the search that is open, and then Enter."""
    digits = ("ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")
    keys = {"-": "MINUS", ".": "PERIOD", **dict(zip("0123456789", digits, strict=True))}
    for letter in text:
        yield from event(keys.get(letter, letter.upper()), "PRESS", at, unicode=letter)
    yield from event("RET", "PRESS", at)
    yield from event("RET", "RELEASE", at)


def hover_over(name, index=None):
    """Move the mouse down the sidebar until it is on a field of this property."""
    sidebar = region("UI")
    for y in range(sidebar.y + sidebar.height - 30, sidebar.y, -18):
        at = (sidebar.x + 0.7 * sidebar.width, y)
        yield from event("MOUSEMOVE", "NOTHING", at)
        with bpy.context.temp_override(window=window(), area=area(), region=sidebar):
            if (under := bpy.context.property) and under[1] == name and index in (None, under[2]):
                return at
    raise LookupError(name)


def sidebar_panels():
    return [cls for cls in module("panels").CLASSES if hasattr(cls, "bl_category")]


def show_panels(*names):
    """Only these panels, opened. Blender remembers by id which are closed, so they get new ids."""
    for cls in reversed(sidebar_panels()):
        if cls.is_registered:
            bpy.utils.unregister_class(cls)
    for cls in sidebar_panels():
        cls.bl_idname += "X"
        if hasattr(cls, "bl_parent_id"):
            cls.bl_parent_id += "X"
        cls.bl_options = set()
        if not names or cls.bl_idname.removeprefix("ATTENTION_PT_").rstrip("X") in names:
            bpy.utils.register_class(cls)
    yield from show_tab()


def screenshot(name):
    """From the virtual screen's memory: Blender's own screenshots are black on it."""
    shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / f"{name}.xwd")


def pixels(part):
    """(height, width, 3): red, green and blue as they are on the screen, in a region or area."""
    dump = (FOLDER / "Xvfb_screen0").read_bytes()
    width, height = struct.unpack(">2I", dump[16:24])
    screen = np.frombuffer(dump[-4 * width * height :], np.uint8).reshape(height, width, 4)
    return screen[::-1][part.y : part.y + part.height, part.x : part.x + part.width, 2::-1]
