"""How cost grows with size, and the largest scenes."""

import time
import tracemalloc
from itertools import pairwise
from pathlib import Path

import bpy
import sets
from bakes import ours
from timing import Figure, peak_megabytes, play, set_up, timed

from visual_attention import api

BLENRIG = Path(__file__).resolve().parents[3] / "shared/control-rigs/blenrig_biped.blend"
BASE = {"characters": 20, "perceivables": 20, "frames": 250, "cues": 5, "kept": 5}


def bake_crowd(cast: sets.Cast, cues: int, kept: int) -> None:
    (armatures, things), frames = cast, bpy.context.scene.frame_end
    set_up(armatures, things)
    for count in range(cues):
        start = 1 + count * frames // cues
        api.add_cue(armatures, things[count % len(things)], start, start + 2)
    for count in range(kept):
        start = 1 + count * frames // kept
        api.keep(armatures[0], start, start + 2)
        api.edit_look(armatures[0], start, start=start, end=start + 2, tilt=0.1)
    api.bake(*armatures)


def cost(cues: int, kept: int, **sizes: int) -> tuple[float, int]:
    """Seconds, and the peak of what Python and NumPy allocate."""
    cast = sets.crowd_shot(**sizes)
    seconds = timed(lambda: bake_crowd(cast, cues, kept))
    cast = sets.crowd_shot(**sizes)
    tracemalloc.start()
    bake_crowd(cast, cues, kept)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def scaling() -> list[Figure]:
    (seconds, peak), figures = cost(**BASE), []
    for name, size in BASE.items():
        more_seconds, more_peak = cost(**BASE | {name: 10 * size})
        what = f"Ten times the {name.replace('kept', 'kept looks')}"
        figures += [
            Figure(f"{what}: time", more_seconds / seconds, 12, f"{more_seconds:.2f} s"),
            Figure(f"{what}: memory", more_peak / peak, 12, f"{more_peak / 1e6:.0f} MB"),
        ]
    return figures


def adding() -> list[Figure]:
    def one_by_one(count: int) -> float:
        armatures = sets.crowd_shot(count)[0]
        return timed(lambda: [api.add_character(each) for each in armatures])

    few, many = map(min, zip(*((one_by_one(100), one_by_one(1000)) for _ in range(3)), strict=True))
    return [Figure("Add 1,000 one by one, against 100", many / few, 12, f"{many:.2f} s")]


def thousand() -> list[Figure]:
    sets.begin(250)
    armatures = sets.crowd(1000)
    began = time.perf_counter()
    api.add_characters(armatures)
    api.add_perceivable(*armatures)
    moments = [time.perf_counter()]
    moments += [time.perf_counter() for _ in api.bake_in_steps(armatures)]
    last_step = time.perf_counter() - moments[-1]
    what = "1,000 who see each other"
    return [
        Figure(f"{what}: seconds", time.perf_counter() - began, 51, ""),
        Figure(f"{what}: GB", peak_megabytes() / 1000, 1, ""),
        Figure(
            f"{what}: wait for Esc",
            max(b - a for a, b in pairwise(moments)),
            0.5,
            f"then {last_step:.1f} s to put the keys on",
        ),
    ]


def scatter() -> list[Figure]:
    figures = []
    for what, spins, target in (("still", False, 5), ("moving", True, 20)):
        sets.begin(250)
        hero, field = sets.hero(), sets.scatter(100_000, spins)
        seconds = ours(lambda cast=([hero], [field]): cast)
        seen = len({look.instance for look in api.looks(hero) if look.target})
        cue = timed(lambda rig=hero: (api.add_cue(rig, (1, -2, 1), 50, 60), api.looks(rig)))
        remark = f"{seen} looked at; a cue then takes {cue * 1000:.0f} ms"
        figures.append(Figure(f"100,000 instances, {what}: seconds", seconds, target, remark))
    return figures


def rig_set_up() -> list[Figure]:
    bpy.ops.wm.open_mainfile(filepath=str(BLENRIG), use_scripts=False)
    rig = bpy.data.objects["biped_blenrig"]
    rig.pose.bones["master"].keyframe_insert("location", frame=1)
    frame, seconds = play(range(1, 21)), timed(lambda: api.add_character(rig))
    remark = f"{seconds / frame:.0f} played frames"
    return [Figure("Set-up of BlenRig: seconds", seconds, 5, remark)]


def copies() -> list[Figure]:
    def seconds(count: int) -> float:
        def build() -> sets.Cast:
            armatures, things = sets.crowd_shot(20, 100)
            for thing in things * (count - 1):
                things.append(copy := thing.copy())
                bpy.context.scene.collection.objects.link(copy)
            return armatures, things

        return min(ours(build) for _ in range(2))

    one, ten = seconds(1), seconds(10)
    return [Figure("Ten copies of each thing, in its place", ten / one, 12, f"{ten:.2f} s")]


def capture() -> list[Figure]:
    def seconds(minutes: int) -> float:
        armature = sets.capture(minutes * 1440)
        return timed(lambda: (api.add_character(armature, parts="EYES"), api.bake(armature)))

    one, ten = seconds(1), seconds(10)
    return [Figure("Eyes for ten minutes of capture, against one", ten / one, 12, f"{ten:.2f} s")]


def inserting() -> list[Figure]:
    def seconds(frames: int) -> float:
        set_up(*sets.crowd_shot(2, 20, frames))
        api.refresh()
        return timed(lambda: api.insert_time(bpy.context.scene, 100, 24))

    short, long = seconds(500), seconds(5000)
    return [Figure("Insert time in 5,000 frames, against 500", long / short, 12, f"{long:.2f} s")]


def clips() -> list[Figure]:
    def seconds(count: int) -> float:
        sets.begin(100)
        hero = sets.hero()
        actions = [hero.animation_data.action.copy() for _ in range(count)]
        api.add_character(hero)
        return timed(lambda: api.bake_clips(hero, actions))

    few, many = seconds(5), seconds(50)
    return [Figure("Fifty clips, against five", many / few, 12, f"{many:.2f} s")]
