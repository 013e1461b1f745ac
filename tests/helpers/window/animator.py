"""An animator's work, from installing the zip to F12. It notes what happens, for `test_window`."""

from functools import partial
from math import degrees

import bpy
import driving as d
import face_drag
import lane_edits
import numpy as np
from driving import notes
from mathutils import Vector

ops = bpy.ops.attention
FRAME = 100


def rig():
    return bpy.data.objects["root"]


def ball():
    return bpy.data.objects["Ball"]


def head():
    """As the window last evaluated it. Asking for the dependency graph could hide a stale pose."""
    return (rig().matrix_world @ rig().pose.bones["head"].matrix).to_quaternion()


def turned(since):
    angle = degrees(since.rotation_difference(head()).angle)
    return min(angle, 360 - angle)


def cues():
    return len(rig().attention.cues)


def target():
    return Vector(d.scene().attention_target)


def is_baking():
    return d.module("operators.bakes").Bake.progress is not None


def is_baked():
    return d.module("scene.properties.settings").is_baked(rig())


def contents():
    return [
        each.keys() for each in (bpy.data.objects, bpy.data.scenes)
    ], rig().animation_data.action


def checkpoint():
    yield from d.settle()
    d.press(bpy.ops.ed.undo_push, message="Checkpoint")


def undo(**held):
    yield from d.tap("Z", ctrl=True, **held)
    yield from d.settle()


def set_up():
    yield from d.install()
    d.select(d.import_rig().children[0])
    yield from d.event("MOUSEMOVE", "NOTHING", (400, 500))
    d.press(ops.add_character)
    yield from d.pause()
    d.screenshot("add")
    yield from d.tap("RET")
    notes["kept head"] = rig().attention.parts
    d.press(ops.remove_character, "EXEC_DEFAULT")
    d.press(ops.add_character, head="FREE")
    d.select(d.add_ball("Ball", (1, -1.3, 1.7), (0.3, 0.3, 0.3)))
    d.press(ops.tag)
    ball().attention_perceivable.never_tires = True
    d.select(rig())
    d.view_from((0, -0.5, 1.3), 5, 1.4, 0)
    d.scene().frame_end, rig().attention.influence = 150, 0
    yield from d.settle()
    before = head()
    rig().attention.influence = 1
    d.scene().frame_set(FRAME)
    yield from checkpoint()
    notes["scrub"] = turned(before)


def overlays():
    shown = d.scene().attention
    switches = [name for name in shown.bl_rna.properties.keys() if name.startswith("show_")]  # noqa: SIM118

    def only(*names):
        for name in switches:
            setattr(shown, name, name in names)
        yield from d.settle()
        view = d.pixels(d.region())[:, 70 : -d.region("UI").width]
        return np.concatenate([view.ravel(), d.pixels(d.area("DOPESHEET_EDITOR")).ravel()])

    bare, notes["overlays"] = (yield from only()), {}
    for name in switches:
        notes["overlays"][name] = int(((yield from only(name)) != bare).sum())
    d.area().spaces.active.overlay.show_overlays = False
    bare = yield from only("show_strip")
    notes["overlays off"] = int(((yield from only(*switches)) != bare).sum())
    d.area().spaces.active.overlay.show_overlays = True
    yield from checkpoint()


def drags():
    before, start, end = head(), d.pixel_of(target()), d.pixel_of((-0.8, -1.3, 1.7))
    yield from d.drag(start, end, finish="ESC")
    yield from d.settle()
    notes["drag cancelled"] = {"cues": cues(), "turned": turned(before)}
    yield from d.drag(start, end)
    yield from d.settle()
    off = (d.pixel_of(target()) - end).length
    notes["drag"] = {"cues": cues(), "turned": turned(before), "pixels off": off}
    yield from undo()
    notes["drag undone"] = {"cues": cues(), "turned": turned(before)}
    yield from undo(shift=True)
    notes["drag redone"] = {"cues": cues(), "turned": turned(before)}
    yield from undo()

    d.press(bpy.ops.screen.animation_play)
    yield from d.drag(start, end)
    notes["drag playing"] = {"cues": cues(), "playing": d.window().screen.is_animation_playing}
    with d.in_viewport():
        bpy.ops.screen.animation_cancel()
    yield from undo()
    notes["drag playing undone"] = cues()
    d.scene().frame_set(FRAME)
    yield from checkpoint()


def typing():
    yield from d.show_panels("direction", "target")
    before = head()
    at = yield from d.hover_over("attention_target")
    yield from d.tap("LEFTMOUSE", at)
    yield from d.type_text("-1", at)
    yield from d.settle()
    notes["typed"] = {"cues": cues(), "turned": turned(before), "x": target().x}
    yield from undo()
    notes["typed undone"] = {"cues": cues(), "turned": turned(before)}


def edits():
    before = head()
    ball().location.x = -1
    yield from d.settle()
    notes["edit"] = turned(before)

    d.select(ball())
    for key in ("G", "X"):
        yield from d.tap(key)
    yield from d.event("TWO", "PRESS", (400, 500), unicode="2")
    yield from d.settle()
    notes["grabbing"] = {"x": ball().location.x, "turned": turned(before)}
    yield from d.tap("ESC")
    d.select(rig())

    ball().keyframe_insert("location", frame=1)
    ball().location.z += 0.2
    ball().keyframe_insert("location", frame=140)
    rig().keyframe_insert("location", frame=1)
    d.scene().frame_set(FRAME)
    yield from d.settle()
    arm = rig().pose.bones["upperarm.l"]
    ball().location.y, rig().location.y, arm.rotation_quaternion = -2, 0.25, (0, 1, 0, 0)
    yield from d.settle()
    rig().attention.seed += 1
    yield from d.settle()
    notes["unkeyed"] = [ball().location.y, rig().location.y, arm.rotation_quaternion.x]
    d.scene().frame_set(FRAME + 1)
    d.scene().frame_set(FRAME)
    yield from checkpoint()


def every_panel():
    drawn, api = set(), d.module("api")

    def watched(cls, draw):
        def watching(self, context):
            draw(self, context)
            drawn.add(cls.__name__)

        return watching

    for cls in d.sidebar_panels():
        cls.draw = watched(cls, cls.draw)
    for kind in ("LOOK_AT", "LOOK_AT_POINT", "LOOK_AHEAD", "LOOK_AWAY", "IGNORE"):
        d.press(ops.add_cue, kind=kind)
    d.press(ops.add_shape_key)
    d.press(ops.lock)
    api.add_perceivable(bpy.data.collections["Collection"], rig())
    yield from d.show_panels()
    for name in ("PT_presets", "MT_sound_strips", "MT_look", "MT_blink"):
        d.press(
            bpy.ops.wm.call_panel if "PT" in name else bpy.ops.wm.call_menu,
            name=f"ATTENTION_{name}",
        )
        yield from d.pause()
        yield from d.tap("ESC")
    # Drawn before the timer can take the deletion in.
    bpy.data.objects.remove(bpy.data.objects["Light"])
    d.scene().frame_current += 1
    with d.in_viewport():
        bpy.ops.wm.redraw_timer(type="DRAW_WIN", iterations=1)
    yield from d.settle()
    notes["undrawn"] = sorted({cls.__name__ for cls in d.sidebar_panels()} - drawn)
    api.remove_perceivable(bpy.data.collections["Collection"], rig())
    api.unlock(rig())
    rig().attention.cues.clear()
    d.scene().frame_set(FRAME)
    yield from checkpoint()


def render(name, start=None):
    ended = []
    bpy.app.handlers.render_complete.append(lambda *_: ended.append(True))
    if start:
        start()
    else:
        yield from d.tap("F12")
    yield from d.until(lambda: ended and not bpy.app.is_job_running("RENDER"))
    bpy.data.images["Render Result"].save_render(path := str(d.FOLDER / f"{name}.png"))
    return np.array(bpy.data.images.load(path).pixels)


def set_up_render():
    scene = d.scene()
    bpy.context.preferences.view.render_display_type = "NONE"
    scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "OFF"
    scene.render.resolution_x = scene.render.resolution_y = 96
    d.module("demos.props").add_camera(scene, (0, -1.2, 1.6), (0, 0, 1.6), 80)
    yield from d.settle()


def bakes():
    yield from set_up_render()
    live_picture, before, had = (yield from render("live")), head(), contents()

    # A frame a step, over a long range, keeps the bake running until it is cancelled.
    module = d.module("operators.bakes")
    usual, module.SLICE, d.scene().frame_end = module.SLICE, 0, 3000
    d.press(ops.bake)
    yield from d.tap("RIGHT_ARROW")
    running = is_baking()
    yield from d.tap("ESC")
    module.SLICE, d.scene().frame_end = usual, 150
    yield from d.settle()
    notes["bake cancelled"] = {
        "was running": running,
        "running": is_baking(),
        "baked": is_baked(),
        "frame": d.scene().frame_current,
        "unchanged": contents() == had and turned(before) < 0.1,
    }

    d.press(ops.bake)
    yield from d.until(lambda: not is_baking())
    yield from d.settle()
    notes["bake"] = {"baked": is_baked(), "turned": turned(before)}
    baked_picture = yield from render("baked")
    yield from undo()
    notes["bake undone"] = {"baked": is_baked(), "turned": turned(before)}
    yield from undo(shift=True)

    state = d.module("scene.bake.state")
    curves = state.curves_of(rig(), state.load(rig()))
    curves['pose.bones["head"].rotation_quaternion', 1].keyframe_points[9].co.y += 0.05
    d.press(ops.bake)
    yield from d.until(lambda: not is_baking())
    notes["edits kept"] = d.module("api").bake_is_edited(rig())
    d.press(ops.remove_bake)
    yield from d.pause()
    notes["warned"] = is_baked()
    yield from d.tap("D")
    notes["edits discarded"] = not is_baked()

    rig().attention.influence = 0
    yield from d.settle()
    pictures = {"baked": baked_picture, "no gaze": (yield from render("still"))}

    def edit_and_render():
        rig().attention.influence = 1
        d.press(bpy.ops.render.render)

    pictures["hasty"] = yield from render("hasty", edit_and_render)
    notes["render"] = {k: float((abs(v - live_picture) > 0.05).mean()) for k, v in pictures.items()}


def playblast():
    """Started in the same breath as an edit, over more frames than one slice of work covers."""
    scene, name, shown = d.scene(), d.scene().name, {}

    def note_head(scene, graph):
        if scene.name == name:
            posed = rig().evaluated_get(graph)
            matrix = posed.matrix_world @ posed.pose.bones["head"].matrix
            shown.setdefault(scene.frame_current, matrix.to_quaternion())

    scene.frame_end, scene.frame_step = 1500, 100
    scene.render.filepath = str(d.FOLDER / "playblast")
    yield from d.settle()
    before = head()
    bpy.app.handlers.frame_change_post.append(note_head)
    d.module("api").add_cue(rig(), (3, -2, 1.7), 1, 1500)
    d.press(bpy.ops.render.opengl, animation=True)
    yield from d.until((d.FOLDER / "playblast1401.png").exists)
    yield from d.until(lambda: FRAME in shown and not bpy.app.is_job_running("RENDER"))
    bpy.app.handlers.frame_change_post.remove(note_head)
    yield from d.settle()
    notes["playblast"] = {"edit": turned(before), "off": []}
    for frame in range(1, 1500, 100):
        scene.frame_set(frame)
        notes["playblast"]["off"].append(turned(shown[frame]))
    rig().attention.cues.clear()
    scene.frame_end, scene.frame_step = 150, 1
    scene.frame_set(FRAME)
    yield from checkpoint()


def scene_strip():
    """The shot is edited and left at once, and the edit renders a frame far from its playhead."""
    shot, edit, cue = d.scene(), bpy.data.scenes.new("Edit"), (3, -2, 1.7)
    shot.frame_end = edit.frame_end = 1500
    edit.render.resolution_x = edit.render.resolution_y = 96
    edit.frame_current = 1200
    d.module("compat").sequencer_strips(edit).new_scene("Shot", shot, 1, 1)
    yield from d.settle()

    def render_edit(change=lambda: None):
        change()
        d.window().scene = edit
        d.press(bpy.ops.render.render)

    pictures = []
    for change in (
        lambda: None,
        lambda: d.module("api").add_cue(rig(), cue, 1100, 1300),
        lambda: None,
    ):
        pictures.append((yield from render(f"strip{len(pictures)}", partial(render_edit, change))))
        d.window().scene = shot
        yield from d.settle()
    notes["strip"] = [float((abs(each - pictures[2]) > 0.05).mean()) for each in pictures[:2]]
    bpy.data.scenes.remove(edit)
    rig().attention.cues.clear()
    shot.frame_end = 150
    yield from checkpoint()


def demo():
    d.press(ops.load_demo, demo="group")
    yield from d.settle()
    notes["demo"] = [
        d.scene().name,
        d.module("scene.live.scheduler").cache_if_any(d.scene()) is not None,
    ]
    yield from undo()
    notes["demo undone"] = d.scene().name


def switch_off():
    with d.in_viewport():
        bpy.ops.preferences.addon_disable(module=d.PACKAGE)
    yield from d.pause()
    notes["left behind"] = [name for name in dir(bpy.types) if name.startswith("ATTENTION_")]
    keymaps = bpy.context.window_manager.keyconfigs.addon.keymaps
    items = (item.idname for keymap in keymaps for item in keymap.keymap_items)
    notes["left behind"] += [name for name in items if "attention" in name.lower()]


def work():
    yield from set_up()
    yield from overlays()
    yield from face_drag.work()
    for part in (drags, typing, edits, every_panel, bakes, playblast, scene_strip, demo):
        yield from part()
    yield from lane_edits.work()
    yield from switch_off()


d.run(work())
