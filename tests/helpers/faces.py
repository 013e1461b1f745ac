"""Faces built by code, whose lids and eyes are known exactly."""

from math import cos, radians, sin

import bpy
from mathutils import Matrix, Vector

import skeletons
from measure import scene

RADIUS = 0.012
EYES = {"L": Vector((0.03, -0.08, 1.67)), "R": Vector((-0.03, -0.08, 1.67))}
UPPER, LOWER = 20, -15  # Where the edges of the lids stand, in degrees above the line of sight.
ROWS = {"upper": (UPPER, 40, 60), "lower": (LOWER, -35, -55), "ball": (-30, -10, 0, 10, 30)}
YAWS = (-30, 0, 30)


def on_eye(side, pitch, yaw=0, radius=1.1 * RADIUS):
    pitch, yaw = radians(pitch), radians(yaw)
    return EYES[side] + radius * Vector((sin(yaw), -cos(yaw) * cos(pitch), cos(yaw) * sin(pitch)))


def add_bones(armature, rows):
    """Rows of (name, parent, joint, tip)."""
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    made = armature.data.edit_bones
    for name, parent, joint, tip in rows:
        bone = made.new(name)
        bone.head, bone.tail, bone.parent = joint, tip, made[parent]
    bpy.ops.object.mode_set(mode="OBJECT")


class Face:
    """A skeleton with eyeballs and lids. `upper` and `lower` name the lids' bones, if any."""

    def __init__(self, upper="", lower=""):
        scene().frame_end = 30
        self.rig = skeletons.human()
        self.vertices = [
            (s, p, pitch, y) for s in EYES for p in ROWS for pitch in ROWS[p] for y in YAWS
        ]
        named = {"upper": upper, "lower": lower}
        rows = [
            (f"{name}.{side}", "head", EYES[side], on_eye(side, ROWS[part][0]))
            for part, name in named.items()
            for side in EYES
            if name
        ]
        add_bones(self.rig, rows)
        self.bones = {**named, "ball": "eye"}
        self.mesh = self.add_mesh("Face")

    def add_mesh(self, name):
        points = [
            on_eye(side, pitch, yaw, RADIUS * (1 if part == "ball" else 1.1))
            for side, part, pitch, yaw in self.vertices
        ]
        # Each is joined to the next, but for the eyeball's.
        edges = [(i, i + 1) for i, each in enumerate(self.vertices[1:]) if each[1] != "ball"]
        edges = [pair for pair in edges if self.vertices[pair[0]][1] != "ball"]
        edges += [(self.index(side, "upper"), self.index(side, "lower")) for side in EYES]
        mesh = bpy.data.objects.new(name, bpy.data.meshes.new(name))
        mesh.data.from_pydata(points, edges, [])
        mesh.parent = mesh.modifiers.new("Armature", "ARMATURE").object = self.rig
        scene().collection.objects.link(mesh)
        for at, (side, part, _, _) in enumerate(self.vertices):
            bone = f"{self.bones[part]}.{side}" if self.bones[part] else "head"
            group = mesh.vertex_groups.get(bone) or mesh.vertex_groups.new(name=bone)
            group.add([at], 1, "REPLACE")
        return mesh

    def index(self, side, part):
        return self.vertices.index((side, part, ROWS[part][0], 0))

    def add_key(self, name, sides, upper=0.0, lower=0.0, mesh=None):
        """It brings each lid this share of the way to the other."""
        mesh = mesh or self.mesh
        if not mesh.data.shape_keys:
            mesh.shape_key_add(name="Basis")
        block = mesh.shape_key_add(name=name, from_mix=False)
        block.value = 0
        for point, (side, part, pitch, yaw) in zip(block.data, self.vertices, strict=True):
            if side in sides and part != "ball" and pitch == ROWS[part][0]:
                way = on_eye(side, LOWER, yaw) - on_eye(side, UPPER, yaw)
                point.co += way * (upper if part == "upper" else -lower)
        return block

    def opening(self, side, frame, mesh=None):
        """What is left of the gap in the evaluated mesh: 1 at rest, and negative past shut."""
        scene().frame_set(frame)
        graph = bpy.context.evaluated_depsgraph_get()
        head = self.rig.evaluated_get(graph).pose.bones["head"]
        to_rest = Matrix(head.bone.matrix_local @ head.matrix.inverted())
        points = (mesh or self.mesh).evaluated_get(graph).data.vertices
        upper, lower = (to_rest @ points[self.index(side, p)].co for p in ("upper", "lower"))
        return (upper.z - lower.z) / (on_eye(side, UPPER).z - on_eye(side, LOWER).z)


def drive(owner, path, index, expression, *sources):
    """Each source is an ID and a path, read as a, b and so on."""
    curve = owner.driver_add(path, index)
    curve.keyframe_points.clear()
    curve.driver.expression = expression
    for name, (source, source_path) in zip("abcd", sources, strict=False):
        variable = curve.driver.variables.new()
        variable.name, variable.targets[0].id_type = name, source.id_type
        variable.targets[0].id, variable.targets[0].data_path = source, source_path


def value_of(mesh, key):
    return mesh.data, f'shape_keys.key_blocks["{key}"].value'
