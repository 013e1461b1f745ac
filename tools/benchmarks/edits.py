"""From an edit to the right evaluated pose on frame 245, in frames of playing the same scene."""

import statistics
from collections.abc import Callable
from itertools import count

import bpy
import sets
from bpy.types import Object
from timing import Figure, play, set_up, timed

import visual_attention
from visual_attention import api, compat
from visual_attention.scene.keys import curves
from visual_attention.scene.live import scheduler
from visual_attention.scene.rig.links import LAYER_NAME

PLAYHEAD, REPEATS = 245, 7
Edit = Callable[[int], object]  # Takes how many times it has been done.


def edits_of(armature: Object, things: list[Object], limb: str) -> dict[str, Edit]:
    stored, posed = armature.attention, armature.pose.bones[limb]
    api.add_cue(armature, things[2], 240, 248)
    api.edit_look(armature, 225, start=215, end=235, target=things[3])

    def key_limb(step: int) -> None:
        posed.location.x = 0.01 * step
        posed.keyframe_insert("location", frame=PLAYHEAD)

    key_limb(0)
    return {
        "move a cue": lambda step: setattr(stored.cues[0], "start", 236 + step % 5),
        "move a kept look": lambda step: api.edit_look(armature, 225, start=215 + step % 5),
        "a motion setting": lambda step: setattr(stored, "eye_speed", 0.5 + 0.01 * step),
        "move a still prop": lambda step: setattr(things[2], "location", (0.1 * step, -3, 1.5)),
        "key a limb": key_limb,
    }


def measure(name: str, cast: sets.Cast, limb: str, targets: list[float]) -> list[Figure]:
    scene, (armatures, things), steps = bpy.context.scene, cast, count(1)
    set_up(armatures, things)
    figures = []
    edits = edits_of(armatures[len(armatures) // 2], things, limb)
    for (what, edit), target in zip(edits.items(), targets, strict=True):
        runs = []
        for _ in range(REPEATS):
            scheduler.complete(scene)
            # In turns, so that a change in the machine's load falls on both.
            frame = play(range(PLAYHEAD - 60, PLAYHEAD + 1))
            delay = timed(lambda edit=edit: (edit(next(steps)), bpy.context.view_layer.update()))
            runs.append((delay / frame, delay, timed(lambda: scheduler.complete(scene))))
        ratio, delay, rest = map(statistics.median, zip(*runs, strict=True))
        remark = f"{delay * 1000:.0f} ms, and the rest of the range {rest * 1000:.0f} ms"
        figures.append(Figure(f"{name}: {what}", ratio, target, remark))
    return [*figures, Figure(f"{name}: Blender alone", floor(armatures[0]), 15, "")]


def floor(armature: Object) -> float:
    """What it costs to write the layer's keys and evaluate the pose, with the add-on off."""
    layer = next(
        c for bone in armature.pose.bones for c in bone.constraints if c.name == LAYER_NAME
    )
    visual_attention.unregister()

    def write() -> None:
        for curve in compat.curves(layer.action, compat.slot_of(layer)):
            curves.overwrite(curve, curves.get(curve)[:, 1] + 1e-4)
        layer.action.update_tag()
        armature.update_tag(refresh={"DATA"})
        bpy.context.view_layer.update()

    return statistics.median(timed(write) / play(range(1, 61)) for _ in range(REPEATS))


def edit_plain() -> list[Figure]:
    return measure("Plain rig", sets.shot(), "hand.l", [15, 15, 25, 40, 10])


def edit_rigify() -> list[Figure]:
    return measure("Rigify", sets.rigify_shot(), "hand_ik.L", [15, 15, 25, 30, 10])


def edit_crowd() -> list[Figure]:
    return measure("One of 100", sets.crowd_shot(100), "foot.L", [15, 15, 25, 70, 10])


def unrelated() -> list[Figure]:
    set_up(*sets.crowd_shot(100))
    scene = bpy.context.scene
    lamp = bpy.data.objects.new("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    scene.collection.objects.link(lamp)
    scheduler.complete(scene)

    def move() -> None:
        lamp.location.x += 0.1
        bpy.context.view_layer.update()

    pairs = [(play(range(1, 61)), timed(move)) for _ in range(REPEATS)]
    ratio = statistics.median(delay / frame for frame, delay in pairs)
    return [Figure("One of 100: move a lamp", ratio, 1, f"{pairs[-1][1] * 1000:.1f} ms")]
