"""The scenes that are measured."""

import math
import random
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from visual_attention import compat
from visual_attention.demos import materials, props
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.scene.keys import curves

MANNEQUINY = Path(__file__).resolve().parents[3] / "shared" / "rigs" / "mannequiny.glb"
# In a process of its own: once Rigify has run, the bpy module hangs or crashes on exit.
GENERATE_RIGIFY = """
import os, sys, bpy
bpy.ops.preferences.addon_enable(module="rigify")
bpy.ops.object.armature_human_metarig_add()
bpy.ops.pose.rigify_generate()
bpy.data.libraries.write(sys.argv[1], {bpy.data.objects["rig"]})
os._exit(0)
"""
TWELVE_BONES = (
    ("hips", "", (0, 0, 1.0)),
    ("spine", "hips", (0, 0, 1.15)),
    ("chest", "spine", (0, 0, 1.3)),
    ("neck", "chest", (0, 0, 1.5)),
    ("head", "neck", (0, 0, 1.6)),
    ("arm.L", "chest", (0.2, 0, 1.45)),
    ("arm.R", "chest", (-0.2, 0, 1.45)),
    ("leg.L", "hips", (0.1, 0, 0.95)),
    ("leg.R", "hips", (-0.1, 0, 0.95)),
    ("foot.L", "leg.L", (0.1, -0.05, 0.05)),
    ("foot.R", "leg.R", (-0.1, -0.05, 0.05)),
    ("head_top", "head", (0, 0, 1.75)),
)

Cast = tuple[list[Object], list[Object]]  # Armatures, and things to look at.


def shot(frames: int = 1000) -> Cast:
    begin(frames)
    return [hero()], things(20, 4)


def rigify_shot() -> Cast:
    begin(250)
    return [rigify()], things(20, 4)


def crowd_shot(characters: int = 200, perceivables: int = 100, frames: int = 250) -> Cast:
    begin(frames)
    return crowd(characters), things(perceivables, 8)


def begin(frames: int) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = frames


def repeat(obj: Object) -> None:
    animation = obj.animation_data
    for curve in compat.curves(animation.action, compat.slot_of(animation)):
        curve.modifiers.new("CYCLES")


def hero() -> Object:
    """The GDQuest mannequin, looping its idle."""
    bpy.ops.import_scene.gltf(filepath=str(MANNEQUINY))
    armature = bpy.data.objects["root"]
    action = bpy.data.actions.get("idle") or bpy.data.actions["idle_root"]
    compat.play(armature.animation_data, action, next(iter(getattr(action, "slots", [None]))))
    repeat(armature)
    return armature


@cache
def _rigify_folder() -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory()
    subprocess.run([sys.executable, "-c", GENERATE_RIGIFY, f"{folder.name}/rig.blend"], check=True)
    return folder


def rigify() -> Object:
    """Rigify's human with its face, swaying."""
    with bpy.data.libraries.load(f"{_rigify_folder().name}/rig.blend") as (_, wanted):
        wanted.objects = ["rig"]
    (rig,) = wanted.objects
    bpy.context.scene.collection.objects.link(rig)
    sway(rig, "torso")
    return rig


def sway(armature: Object, bone: str) -> None:
    for frame, lean in ((1, 0.0), (40, 0.04), (80, 0.0)):
        armature.pose.bones[bone].rotation_quaternion = (1, 0, 0, lean)
        armature.pose.bones[bone].keyframe_insert("rotation_quaternion", frame=frame)
    repeat(armature)


def capture(frames: int) -> Object:
    """A mannequin whose head has a key on every frame."""
    begin(frames)
    armature, chance = add_mannequin("Actor"), random.Random(0)
    head = armature.pose.bones["head"]
    head.rotation_mode = "XYZ"
    head.keyframe_insert("rotation_euler", frame=1)
    times, animation = np.arange(1.0, frames + 1), armature.animation_data
    for curve in compat.curves(animation.action, compat.slot_of(animation)):
        turns = np.repeat([chance.gauss(0, 0.3) for _ in range(frames // 40)], 40)
        curves.append(curve, times, np.convolve(turns, np.hanning(14) / 6.5, "same"))
    return armature


def things(count: int, spread: float) -> list[Object]:
    """Boxes scattered in front of the origin; every fourth goes to and fro."""
    chance, made = random.Random(0), []
    for number in range(count):
        place = (
            chance.uniform(-spread, spread),
            -chance.uniform(2, 2 + spread),
            chance.uniform(0.6, 2.4),
        )
        paint = materials.plain(
            f"Paint {number}", (chance.random(), chance.random(), chance.random())
        )
        thing = props.add_box(bpy.context.scene, f"Thing {number}", place, (0.3, 0.3, 0.3), paint)
        if number % 4 == 0:
            for frame, step in ((1, 0), (40 + number % 30, 2), (100, -2)):
                thing.location.x += step
                thing.keyframe_insert("location", frame=frame)
            repeat(thing)
        made.append(thing)
    return made


def heavy_mesh() -> None:
    """A rippling sheet off to one side, which is worked out afresh on every frame."""
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=750, y_subdivisions=750, location=(15, 0, 0))
    bpy.context.object.modifiers.new("Wave", "WAVE")
    bpy.context.object.modifiers.new("Smooth", "SMOOTH").iterations = 11


def scatter(count: int, spins: bool) -> Object:
    """Apples on a square of 100 m around the origin, by Geometry Nodes."""
    apple = props.add_ball(bpy.context.scene, "Apple", (0, 0, -5), 0.05, (0.8, 0.05, 0.05))
    chance, field = random.Random(0), bpy.data.objects.new("Field", bpy.data.meshes.new("Field"))
    places = [(chance.uniform(-50, 50), chance.uniform(-50, 50), 0.5) for _ in range(count)]
    field.data.from_pydata(places, [], [])
    bpy.context.scene.collection.objects.link(field)
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints")
    start, source, spread, end = map(tree.nodes.new, (*kinds, "NodeGroupOutput"))
    source.inputs["Object"].default_value = apple
    tree.links.new(start.outputs[0], spread.inputs["Points"])
    tree.links.new(source.outputs["Geometry"], spread.inputs["Instance"])
    tree.links.new(spread.outputs[0], end.inputs[0])
    if spins:
        clock = tree.nodes.new("GeometryNodeInputSceneTime")
        tree.links.new(clock.outputs["Seconds"], spread.inputs["Rotation"])
    field.modifiers.new("Scatter", "NODES").node_group = tree
    return field


def crowd(count: int) -> list[Object]:
    """Twelve-bone skeletons in a block, sharing their bones and a swaying action."""
    first = bpy.data.objects.new("Extra", bpy.data.armatures.new("Extra"))
    bpy.context.scene.collection.objects.link(first)
    bpy.context.view_layer.objects.active = first
    bpy.ops.object.mode_set(mode="EDIT")
    for name, parent, joint in TWELVE_BONES:
        bone = first.data.edit_bones.new(name)
        bone.head, bone.tail = joint, (joint[0], joint[1], joint[2] + 0.1)
        bone.parent = first.data.edit_bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    sway(first, "spine")
    everyone, across = [first, *(first.copy() for _ in range(count - 1))], math.isqrt(count) + 1
    for number, each in enumerate(everyone):
        each.location = (number % across - across / 2, number // across, 0)
        if number:
            bpy.context.scene.collection.objects.link(each)
    return everyone
