"""Heads whose eyeballs and lids are surfaces, and how much of an eyeball Blender would show."""

from math import acos, degrees

import bpy
import numpy as np
from mathutils import Vector

import skeletons
from faces import EYES, RADIUS, add_bones, on_eye
from measure import scene

UPPER, LOWER = 20, -18
YAWS = range(-80, 81, 10)


class Head:
    """Each upper lid is skinned to `lid`.L or .R, which is hinged `above` the eye's centre."""

    def __init__(self, lid="Flap", above=0.0, lining=False, eyes=True):
        scene().frame_end = 30
        self.rig, self.parts = skeletons.human(), {}
        joints = {side: EYES[side] + Vector((0, 0, above * RADIUS)) for side in EYES}
        rows = [(f"{lid}.{s}", "head", joints[s], joints[s] - Vector((0, 0, RADIUS))) for s in EYES]
        add_bones(self.rig, rows if lid else [])
        self.points, self.faces = [], []
        for side in EYES:
            ball = [(pitch, 1) for pitch in range(-90, 91, 10)]
            self.band(side, "ball", ball, range(-180, 181, 10), f"eye.{side}" if eyes else "head")
            # A lining folds back from the lid's edge, and ends inside the eyeball.
            upper = [(UPPER + 40, 0.6), (-30, 0.5)] * lining
            upper += [(pitch, 1.08) for pitch in range(UPPER, 111, 10)]
            self.band(side, "upper", upper, YAWS, f"{lid}.{side}" if lid else "head")
            self.band(side, "lower", [(e, 1.12) for e in range(LOWER, -89, -10)], YAWS, "head")
        self.mesh = mesh = bpy.data.objects.new("Face", bpy.data.meshes.new("Face"))
        mesh.data.from_pydata(self.points, [], self.faces)
        mesh.parent = mesh.modifiers.new("Armature", "ARMATURE").object = self.rig
        scene().collection.objects.link(mesh)
        for vertices, bone in self.parts.values():
            group = mesh.vertex_groups.get(bone) or mesh.vertex_groups.new(name=bone)
            group.add(vertices, 1, "REPLACE")

    def band(self, side, part, rows, yaws, bone):
        first, width = len(self.points), len(yaws)
        self.points += [on_eye(side, p, yaw, r * RADIUS) for p, r in rows for yaw in yaws]
        corners = (first + r * width + c for r in range(len(rows) - 1) for c in range(width - 1))
        self.faces += [(at, at + 1, at + width + 1, at + width) for at in corners]
        self.parts[side, part] = list(range(first, len(self.points))), bone

    def add_key(self, name, sides="LR", degrees=UPPER - LOWER):
        """It brings the upper lid down."""
        if not self.mesh.data.shape_keys:
            self.mesh.shape_key_add(name="Basis")
        block = self.mesh.shape_key_add(name=name, from_mix=False)
        block.value = 0
        for side, at in ((s, at) for s in sides for at in self.parts[s, "upper"][0]):
            x, y, z = block.data[at].co - EYES[side]
            pitch, yaw = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(x, -y)])
            block.data[at].co = on_eye(side, pitch - degrees, yaw, 1.08 * RADIUS)
        return block

    def seen(self, frame, side="L"):
        """The share of rays from the front, through the open eye, that meet the eyeball first."""
        scene().frame_set(frame)
        graph = bpy.context.evaluated_depsgraph_get()
        head = self.rig.evaluated_get(graph).pose.bones["head"]
        posed, mesh = (
            head.matrix @ head.bone.matrix_local.inverted(),
            self.mesh.evaluated_get(graph),
        )
        hits, ball = [], self.parts[side, "ball"][0]
        for pitch in np.linspace(LOWER + 3, UPPER - 3, 12):
            start = posed @ on_eye(side, pitch, 3, 4 * RADIUS)
            *_, face = mesh.ray_cast(start, posed @ EYES[side] - start)
            hits.append(mesh.data.polygons[face].vertices[0] in ball)
        return np.mean(hits)

    def lid_turn(self, frame, bone):
        scene().frame_set(frame)
        bones = self.rig.evaluated_get(bpy.context.evaluated_depsgraph_get()).pose.bones
        own, rest = (
            (getattr(of(bones["head"]), name).inverted() @ getattr(of(bones[bone]), name))
            for of, name in ((lambda e: e, "matrix"), (lambda e: e.bone, "matrix_local"))
        )
        return degrees(2 * acos(min(abs(rest.to_quaternion().dot(own.to_quaternion())), 1)))
