"""Editing in the Timeline by mouse. It notes what happens, for `test_window`."""

from math import degrees

import bpy
import driving as d
from driving import notes

PLAYHEAD = 68
KEY = 30  # The frame of the user's own key.


def rig():
    return bpy.data.objects["Ann"]


def api():
    return d.module("api")


def head():
    """As the window last evaluated it."""
    return rig().pose.bones["head"].matrix.to_quaternion()


def turned(since):
    angle = degrees(since.rotation_difference(head()).angle)
    return min(angle, 360 - angle)


def stored():
    """Every value of every note."""
    return [repr(note) for note in d.module("scene.properties.note_lists").read(rig())]


def shown():
    """What the lanes have, without making the cache catch up as the api would."""
    results = d.module("operators.context.cached_results")
    return {
        "looks": [[e.name, e.start, e.end] for e in results.looks(d.scene(), rig())],
        "blinks": [blink.frame for blink in results.blinks(d.scene(), rig())],
        "gestures": [
            e.start for e in d.module("operators.context.playhead").gestures(d.scene(), rig())
        ],
        "playhead": d.scene().frame_current,
    }


def checkpoint():
    yield from d.settle()
    with d.in_timeline():
        bpy.ops.ed.undo_push(message="Checkpoint")


def edit(name, gesture, undo=True):
    """Note what a gesture does, and whether one undo takes all of it back."""
    before, pose = stored(), head()
    yield from gesture
    yield from d.settle()
    note = notes.setdefault(name, {})
    note |= shown() | {"turned": turned(pose), "changed": stored() != before}
    if undo:
        yield from d.tap("Z", ctrl=True)
        yield from d.settle()
        note["undone"] = stored() == before and turned(pose) < 0.01


def drag(name, start, end, lane="looks", finish="LEFTMOUSE"):
    pose = head()

    def meanwhile():
        notes[name] = {"turned meanwhile": turned(pose)}

    gesture = d.drag(d.in_lane(start, lane), d.in_lane(end, lane), finish, meanwhile)
    yield from edit(name, gesture, undo=finish == "LEFTMOUSE")


def set_up():
    d.window().scene = scene = bpy.data.scenes.new("Lanes")
    yield from d.pause()
    scene.frame_end = 200
    api().add_character(d.module("demos.mannequin").add_mannequin("Ann"), seed=1, blink_rate=0.0)
    left, right = (
        d.add_ball(n, (x, -1.5, 1.6), (1, 0, 0)) for n, x in (("Left", 1), ("Right", -1))
    )
    api().add_perceivable(left, right)
    rig().keyframe_insert("location", frame=KEY)
    d.select(rig())
    scene.frame_set(PLAYHEAD)
    yield from d.settle()


def free_take():
    """Nothing is stored yet."""
    with d.in_timeline():
        layouts = d.module("operators.context.lane_layout")
        under_mouse = layouts.hit(bpy.context, 300, d.lanes().bottom + 1)
        notes["thin"] = {"takes clicks": bool(under_mouse), "hint": layouts.why_thin(bpy.context)}
    bare, drawn = yield from switched(d.scene().attention, "show_strip")
    rows = (bare != drawn).any(axis=(1, 2)).nonzero()[0]
    notes["thin"]["below the top"] = [len(bare) - int(row) for row in (rows.max(), rows.min())]
    yield from d.make_timeline_taller()
    yield from checkpoint()
    yield from edit("click", d.tap("LEFTMOUSE", d.in_lane(120)), undo=False)
    # The look at a ball is drawn out over the playhead, whatever the character chose.
    _, _, end = next(look for look in shown()["looks"] if look[0] != "Daydream")
    d.scene().frame_set(end + 30)
    yield from d.settle()
    yield from drag("free cancelled", end + 0.5, end + 40.5, finish="ESC")


def lay_out():
    """Left from 1, Right from 71, Left from 111, a cue from 150 to 170, a blink and a nod."""
    left, right = bpy.data.objects["Left"], bpy.data.objects["Right"]
    api().edit_look(rig(), 1, start=1, end=200, target=left)
    for frame in (71, 111):
        api().split_look(rig(), frame)
    api().edit_look(rig(), 71, target=right)
    api().add_cue(rig(), right, 150, 170)
    api().remove_blinks(rig(), 1, 200)
    api().add_blink(rig(), 40)
    api().add_gesture(rig(), "NOD", 120)
    d.scene().frame_set(PLAYHEAD)
    yield from checkpoint()


def drags():
    yield from drag("boundary", 71.5, 55.5)
    yield from drag("whole", 90, 70)
    yield from drag("cue", 149.5, 139.5)
    yield from drag("blink", 40, 50, "blinks")
    yield from drag("nod", 128, 71, "blinks")
    yield from drag("esc", 90, 70, finish="ESC")
    yield from drag("right click", 71.5, 55.5, finish="RIGHTMOUSE")


def keys():
    at = d.in_lane(50)

    def pick(*opening):
        for key in opening:
            yield from d.tap(key, at)
        yield from d.type_text("rig", at)

    yield from edit("split", d.tap("K", at))
    yield from edit("delete", d.tap("X", at))
    yield from edit("target", pick("T"))
    yield from edit("menu", pick("RIGHTMOUSE", "P"))
    yield from edit("blink added", d.tap("LEFTMOUSE", d.in_lane(90, "blinks"), ctrl=True))
    yield from d.tap("LEFTMOUSE", d.in_lane(40, "blinks"))
    yield from edit("blink deleted", d.tap("X", d.in_lane(40, "blinks")))
    yield from d.tap("LEFTMOUSE", d.in_lane(128, "blinks"))
    yield from edit("nod deleted", d.tap("X", d.in_lane(128, "blinks")))


def outside():
    shown_in, before = d.timeline(), stored()
    top = shown_in.y + shown_in.height
    yield from d.tap("LEFTMOUSE", (d.in_lane(100).x, top - 10))
    (key,) = (
        d.module("compat")
        .curves(rig().animation_data.action, d.module("compat").slot_of(rig().animation_data))[0]
        .keyframe_points
    )
    selected = []
    for frame in (KEY + 20, KEY):
        yield from d.tap("LEFTMOUSE", (d.in_lane(frame).x, top - 34))
        selected.append(key.select_control_point)
    notes["outside"] = {
        "playhead": d.scene().frame_current,
        "key selected": selected,
        "changed": stored() != before,
    }


def switched(path, name):
    """The Timeline's pixels with a switch off, and then on."""
    pictures = []
    for value in (False, True):
        setattr(path, name, value)
        yield from d.settle()
        pictures.append(d.pixels(d.timeline()).astype(int))
    return pictures


def pictures():
    scene, shown_in = d.scene(), d.timeline()
    api().release(rig(), 171, 200)
    api().lock(rig(), 20)
    api().edit_look(rig(), 120, target=(gone := d.add_ball("Gone", (0, -2, 1), (1, 0, 0))))
    bpy.data.objects.remove(gone)
    scene.timeline_markers.new("Hit", frame=60)
    scene.frame_set(PLAYHEAD)
    bare, drawn = yield from switched(scene.attention, "show_strip")
    rows = (bare != drawn).any(axis=(1, 2)).nonzero()[0]
    # The rows of the user's key and of the marker are those that differ from an empty frame's.
    x = {frame: round(d.in_lane(frame).x) - shown_in.x for frame in (12, KEY, 104, 143, 169, 197)}
    is_key = (abs(bare[:, x[KEY]] - bare[:, x[KEY] + 9]) > 40).any(axis=1)
    is_key[: d.module("operators.context.lane_layout").SCROLLBAR] = False
    scene.timeline_markers.clear()
    scene.timeline_markers.new("Hit", frame=-500)
    unmarked, _ = yield from switched(scene.attention, "show_strip")
    is_marker = (bare != unmarked).any(axis=2).sum(axis=1) > 2  # Its line crosses every row.
    y = d.lanes().middle - 3
    notes["picture"] = {
        "lanes": [int(rows.min()), int(rows.max())],
        "key": int(is_key.nonzero()[0].min()),
        "marker": int(is_marker.nonzero()[0].max()),
        "colors": {
            name: drawn[y, x[frame]].tolist()
            for name, frame in (
                ("locked", 12),
                ("kept", 104),
                ("skipped", 143),
                ("cue", 169),
                ("free", 197),
            )
        },
    }
    d.screenshot("lanes")


def cast():
    """Two characters' lanes: select, grab, duplicate, copy, paste, and insert time."""
    bob = d.module("demos.mannequin").add_mannequin("Bob", (1, 1, 0))
    api().add_character(bob, seed=2)
    api().unlock(rig())
    api().release(rig())
    api().add_cue(bob, rig(), 100, 120)
    d.scene().timeline_markers.clear()
    d.select(rig(), bob)
    yield from checkpoint()

    def step(name, *keys):
        for each in keys:
            yield from each
        yield from d.settle()
        everyone = (bpy.data.objects[each].attention.cues for each in ("Ann", "Bob"))
        notes.setdefault("cast", {})[name] = [[cue.start for cue in each] for each in everyone]

    def click(frame):
        return d.tap("LEFTMOUSE", d.in_lane(frame))

    box = d.drag(d.in_lane(90), d.in_lane(160, at=1))
    yield from step(
        "grabbed", d.tap("B", d.in_lane(90)), box, d.tap("G", d.in_lane(90)), click(100)
    )
    d.screenshot("cast")
    yield from step("undone", d.tap("Z", ctrl=True))
    typing = d.type_text("-70", d.in_lane(90))
    yield from step("duplicated", d.tap("D", d.in_lane(90), shift=True), typing)
    yield from step("deleted", d.tap("X", d.in_lane(90)))
    yield from step(
        "cancelled",
        d.tap("A", d.in_lane(90)),
        d.tap("G", d.in_lane(90)),
        d.tap("ESC", d.in_lane(20)),
    )
    copy = d.tap("C", d.in_lane(90, at=1), ctrl=True)
    yield from step("copied", d.tap("LEFTMOUSE", d.in_lane(110, at=1)), copy)
    d.scene().frame_set(20)
    yield from step("pasted", d.tap("V", d.in_lane(90), ctrl=True))
    d.scene().frame_set(60)
    yield from checkpoint()
    with d.in_timeline():
        bpy.ops.attention.insert_time("EXEC_DEFAULT", True, frames=10)
    yield from step("inserted")
    yield from step("taken back", d.tap("Z", ctrl=True))
    notes["cast"]["end"] = d.scene().frame_end
    with d.in_timeline():
        bpy.ops.attention.export(filepath=str(d.FOLDER / "cast.glb"))
    notes["cast"]["exported"] = (d.FOLDER / "cast.glb").stat().st_size
    d.select(rig())


def panel():
    def type_tilt():
        field = yield from d.hover_over("attention_look_tilt")
        yield from d.tap("LEFTMOUSE", field)
        yield from d.type_text("20", field)

    d.scene().frame_set(100)  # Where the turn of its look is over.
    yield from d.show_panels("current_look", "style")
    yield from checkpoint()
    yield from edit("tilt", type_tilt())
    yield from d.show_panels()  # The add-on expects to find them all when it is disabled.


def work():
    # Drawing the other editors without a graphics card would take most of the time.
    others = {
        each: each.type for each in d.window().screen.areas if each.type != "DOPESHEET_EDITOR"
    }
    for each in others:
        each.type = "INFO"
    for part in (set_up, free_take, lay_out, drags, keys, outside, pictures, cast):
        yield from part()
    next(each for each, kind in others.items() if kind == "VIEW_3D").type = "VIEW_3D"
    d.area().spaces.active.shading.type = "WIREFRAME"
    yield from panel()
