"""Skeletons built by code."""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import bpy
from mathutils import Vector


def build(bones, name="Rig"):
    """An armature from rows of (name, parent, joint). Every bone is short and points up."""
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    made = armature.data.edit_bones
    for bone_name, parent, joint in bones:
        bone = made.new(bone_name)
        bone.head, bone.tail = joint, Vector(joint) + Vector((0, 0, 0.1))
        bone.parent = made[parent] if parent else None
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def chain(parent, **joints):
    names = list(joints)
    return list(zip(names, [parent, *names], joints.values(), strict=False))


def both_sides(parent, **joints):
    """A chain on the left, at +X, and its mirror image."""
    return [
        row
        for suffix, sign in ((".L", 1), (".R", -1))
        for row in chain(
            parent, **{n + suffix: (sign * x, y, z) for n, (x, y, z) in joints.items()}
        )
    ]


def human(eyes=True):
    """1.75 m tall, facing -Y."""
    rows = chain(
        "", hips=(0, 0, 1), spine=(0, 0, 1.1), chest=(0, 0, 1.3), neck=(0, 0, 1.5), head=(0, 0, 1.6)
    )
    rows += both_sides("chest", arm=(0.18, 0, 1.45), forearm=(0.45, 0, 1.45), hand=(0.7, 0, 1.45))
    rows += both_sides(
        "hips", thigh=(0.1, 0, 0.95), shin=(0.1, 0, 0.5), foot=(0.1, 0, 0.1), toe=(0.1, -0.12, 0.02)
    )
    return build(rows + (both_sides("head", eye=(0.03, -0.08, 1.67)) if eyes else []))


def giraffe():
    """A quadruped with four neck bones and a long tail, facing -Y."""
    necks = {f"neck{i}": (0, -0.7 - 0.2 * i, 2.1 + 0.45 * i) for i in range(4)}
    rows = chain(
        "", hips=(0, 0.6, 1.9), spine=(0, 0.1, 2), chest=(0, -0.4, 2), **necks, head=(0, -1.5, 3.9)
    )
    rows += chain("hips", **{f"tail{i}": (0, 0.8 + 0.3 * i, 1.9 - 0.2 * i) for i in range(6)})
    rows += both_sides("hips", thigh=(0.2, 0.6, 1.8), shin=(0.2, 0.7, 1), hoof=(0.2, 0.6, 0.1))
    rows += both_sides("chest", arm=(0.2, -0.5, 1.8), knee=(0.2, -0.5, 1), paw=(0.2, -0.5, 0.1))
    return build(rows)


GENERATE = """
import os, bpy
bpy.ops.preferences.addon_enable(module="rigify")
bpy.ops.object.armature_{metarig}_metarig_add()
if {upgraded}:
    bpy.ops.pose.rigify_upgrade_face()
bpy.ops.pose.rigify_generate()
bpy.ops.object.mode_set(mode="OBJECT")
bpy.data.libraries.write({path!r}, {{bpy.data.objects["rig"]}})
os._exit(0)
"""


@cache
def generated(face, upgraded):
    """Made in another process: once Rigify has run, the bpy module hangs or crashes on exit."""
    folder = tempfile.TemporaryDirectory()
    path = str(Path(folder.name, "rig.blend"))
    code = GENERATE.format(metarig="human" if face else "basic_human", upgraded=upgraded, path=path)
    blender = [bpy.app.binary_path, "--background", "--factory-startup", "--python-expr"]
    command = blender if bpy.app.binary_path else [sys.executable, "-c"]
    subprocess.run([*command, code], check=True, timeout=120)
    return path, folder


def rigify(face, upgraded=False):
    """A generated Rigify rig; `upgraded` chooses the newer, modular face."""
    with bpy.data.libraries.load(generated(face, upgraded)[0]) as (_, wanted):
        wanted.objects = ["rig"]
    (rig,) = wanted.objects
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.context.view_layer.update()
    return rig
