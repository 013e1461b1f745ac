"""Baking and playing, against a Damped Track constraint and Bake Action."""

import statistics
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import bpy
import numpy as np
import sets
from bpy.types import Object
from timing import Figure, play, set_up, timed

from visual_attention import api, compat
from visual_attention.scene.keys import curves
from visual_attention.scene.keys.actions import Played

Build = Callable[[], sets.Cast]


def aim(armatures: Sequence[Object], target: Object) -> None:
    for armature in armatures:
        armature.pose.bones["head"].constraints.new("DAMPED_TRACK").target = target


def yardstick(build: Build) -> float:
    armatures, things = build()
    # Or each would write its keys over the others'.
    for armature in armatures[1:]:
        armature.animation_data.action = armature.animation_data.action.copy()
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in armatures)
    bpy.context.view_layer.objects.active = armatures[0]
    bpy.ops.object.mode_set(mode="POSE")
    for bone in (bone for armature in armatures for bone in armature.pose.bones):
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name == "head"

    def work() -> None:
        aim(armatures, things[0])
        end = bpy.context.scene.frame_end
        bpy.ops.nla.bake(frame_end=end, only_selected=True, visual_keying=True, bake_types={"POSE"})

    return timed(work)


def ours(build: Build) -> float:
    armatures, things = build()
    bpy.context.view_layer.update()
    return timed(lambda: (set_up(armatures, things), api.bake(*armatures)))


def floor(build: Build) -> float:
    """What Blender takes to copy the actions and write the same keys."""
    armatures, things = build()
    set_up(armatures, things)
    api.bake(armatures)
    played = [Played.by(each.animation_data) for each in armatures]
    keys = [[curves.shape(e) for e in each.curves.values() if not e.modifiers] for each in played]
    armatures, _ = build()

    def write() -> None:
        for armature, own in zip(armatures, keys, strict=True):
            action, slot = Played.by(armature.animation_data).copy()
            for at, each in enumerate(own):
                curves.write(compat.add_curve(action, slot, "new", at, ""), each)

    return timed(write)


def against_yardstick(what: str, build: Build, target: float, runs: int) -> list[Figure]:
    pairs = [(ours(build), yardstick(build)) for _ in range(runs)]
    mine, theirs = map(statistics.median, zip(*pairs, strict=True))
    remark = f"{mine:.2f} s against {theirs:.2f} s; Blender alone {floor(build) / theirs:.3f}"
    return [Figure(what, mine / theirs, target, remark)]


def shot() -> list[Figure]:
    return against_yardstick("Bake a shot", sets.shot, 0.2, 5)


def rigify() -> list[Figure]:
    return against_yardstick("Bake Rigify", sets.rigify_shot, 0.7, 3)


def crowd() -> list[Figure]:
    def with_own_actions() -> sets.Cast:
        armatures, things = sets.crowd_shot()
        for each in armatures[1:]:
            each.animation_data.action = each.animation_data.action.copy()
        return armatures, things

    return [
        *against_yardstick("Bake a crowd", sets.crowd_shot, 0.4, 3),
        *against_yardstick("Bake a crowd, each with its own action", with_own_actions, 0.4, 3),
    ]


def removal() -> list[Figure]:
    def seconds(characters: int) -> float:
        armatures, things = sets.crowd_shot(characters, 5, 30)
        set_up(armatures, things)
        api.bake(armatures, target_empty=True)
        return timed(lambda: api.remove_bake(armatures))

    few, many = statistics.median(seconds(20) for _ in range(3)), seconds(200)
    remark = f"{many:.2f} s against {few:.2f} s"
    return [Figure("Remove the bakes of ten times the characters", many / few, 12, remark)]


def given_head() -> list[Figure]:
    """The same shot with Eyes Only, and with a free head."""

    def seconds(parts: str) -> tuple[float, float]:
        armatures, things = sets.shot()
        set_up(armatures, things)
        api.configure(armatures, parts=parts)
        scrubbing = play(range(1, 1001, 3))
        api.configure(armatures, seed=5)
        return scrubbing, timed(lambda: api.bake(armatures))

    given, free = np.median([[seconds("EYES"), seconds("BOTH")] for _ in range(5)], axis=0)
    return [
        Figure(f"{job} Eyes Only, against a free head", a / b, 1, f"{a:.4f} s against {b:.4f} s")
        for job, a, b in zip(("Scrub", "Bake"), given, free, strict=True)
    ]


def heavy() -> list[Figure]:
    def build() -> sets.Cast:
        cast = sets.shot(250)
        sets.heavy_mesh()
        return cast

    build()
    return against_yardstick(
        f"Bake beside {play(range(2, 6)) * 1000:.0f} ms a frame", build, 0.01, 1
    )


def playback() -> list[Figure]:
    """Two scenes take turns, so that a change in the machine's load falls on both."""
    with tempfile.TemporaryDirectory() as folder:
        armatures, things = sets.shot()
        aim(armatures, things[0])
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder, "theirs.blend")))
        set_up(*sets.shot())
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder, "mine.blend")))
        times: dict[str, list[float]] = {"theirs": [], "mine": []}
        for name in list(times) * 7:
            bpy.ops.wm.open_mainfile(filepath=str(Path(folder, f"{name}.blend")))
            api.refresh()
            times[name].append(play(range(1, 1001)))
    theirs, mine = (statistics.median(each) * 1000 for each in times.values())
    return [Figure("Play a shot", mine / theirs, 1.1, f"{mine:.2f} ms against {theirs:.2f} ms")]
