"""The meshes of a body, and a sample of their vertices at rest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import ArmatureModifier, Object
from mathutils import Matrix

from ... import compat
from ...engine.arrays import Ints
from .attachments import attachments
from .key_drivers import keys_read
from .skeleton import Array, Skeleton, coordinates, data_of, mesh_of


def bodies(objects: Iterable[Object]) -> dict[Object, list[Object]]:
    """For each armature, the meshes that are its body or that it wears or carries."""
    found: dict[Object, list[Object]] = {}
    for thing in objects:
        if thing.type == "ARMATURE":
            found.setdefault(thing, [])
        elif thing.type == "MESH":
            for owner in dict.fromkeys(_owners(thing)):
                found.setdefault(owner, []).append(thing)
    for rig, meshes in found.items():
        meshes += found.get(body, []) if (body := body_of(rig)) else []
    for meshes in found.values() if bpy.data.shape_keys else ():
        for mesh in meshes:  # It grows, since a slider's keys may be driven too.
            meshes += [each for each in _sliders_of(mesh) if each not in meshes]
    return found


def body_of(obj: Object) -> Object | None:
    """The second armature that a character names as its body."""
    is_set = obj.type == "ARMATURE" and obj.is_property_set("attention")
    body = is_set and obj.path_resolve("attention").body
    return body if body and body != obj and body.pose else None


def _sliders_of(mesh: Object) -> list[Object]:
    """The loose meshes whose shape keys drive this one's, as in MMD."""
    drivers = compat.drivers(mesh_of(mesh).shape_keys)
    read = {block.id_data for curve in drivers for _, block in keys_read(curve)}
    if not (read := read - {mesh_of(mesh).shape_keys}):
        return []
    users = (each for each in bpy.data.objects if getattr(each.data, "shape_keys", None) in read)
    return [each for each in users if not any(_owners(each))]


def meshes_of(armature: Object) -> list[Object]:
    """The meshes of one armature in the whole file, as in `bodies`, but found more quickly."""

    def is_anothers(mesh: Object) -> bool:
        rig = mesh.parent
        if (
            not rig
            or rig in (armature, body_of(armature))
            or rig.type != "ARMATURE"
            or rig.parent
            or mesh.constraints
        ):
            return False
        return all(isinstance(e, ArmatureModifier) and e.object == rig for e in mesh.modifiers)

    meshes = [each for each in bpy.data.objects if each.type == "MESH" and not is_anothers(each)]
    return bodies([armature, *meshes])[armature]


def _owners(thing: Object) -> Iterator[Object]:
    for each in attachments(thing):
        link = each.armature if each.is_lasting else None
        # A rig's own constraints are not followed: they may lead to a capture that it copies.
        while link:
            yield from [link] if link.type == "ARMATURE" else deformers(link)
            link = link.parent


def deformers(thing: Object) -> list[Object]:
    return [m.object for m in thing.modifiers if isinstance(m, ArmatureModifier) and m.object]


def placement(armature: Object, mesh: Object) -> tuple[Array, str]:
    """The mesh's matrix in the armature's space at rest, and the bone that carries it, if any."""
    matrix, link = Matrix.Identity(4), mesh
    while link.parent:
        matrix = link.matrix_parent_inverse @ link.matrix_basis @ matrix
        if link.parent == armature:
            bone = data_of(armature).bones.get(link.parent_bone)
            if link.parent_type != "BONE" or not bone:
                return np.array(matrix), ""
            if not bone.use_relative_parent:
                matrix = bone.matrix_local @ Matrix.Translation((0, bone.length, 0)) @ matrix
            return np.array(matrix), bone.name
        link = link.parent
    matrix = armature.matrix_world.inverted_safe() @ mesh.matrix_world
    for each in attachments(mesh):
        if each.armature == armature and (posed := armature.pose.bones.get(each.bone)):
            matrix = posed.bone.matrix_local @ posed.matrix.inverted_safe() @ matrix
            return np.array(matrix), posed.name
    return np.array(matrix), ""


@dataclass(frozen=True)
class Skin:
    points: Array  # In armature space.
    bones: Ints  # The bone that moves each point most, or -1.
    weights: Array  # That bone's weight.

    def on(self, branch: range) -> Array:
        return self.points[(self.bones >= branch.start) & (self.bones < branch.stop)]


def sample(skeleton: Skeleton, meshes: Sequence[Object], budget: int = 600) -> Skin:
    """A sample of about `budget` vertices, because weights can be read only one at a time."""
    total = sum(len(mesh_of(mesh).vertices) for mesh in meshes)
    points, bones, weights = [np.empty((0, 3))], [], []
    for mesh in meshes:
        vertices = mesh_of(mesh).vertices
        count = min(len(vertices), 4 + budget * len(vertices) // max(total, 1))
        # Steps of the golden ratio do not line up with the loops of a regular mesh.
        picks = (np.arange(count) * 0.6180339887 % 1 * len(vertices)).astype(int)
        if count == len(vertices):
            picks = np.arange(count)
        matrix, carrier = placement(skeleton.armature, mesh)
        points.append(coordinates(vertices)[picks] @ matrix[:3, :3].T + matrix[:3, 3])
        rigid = (1.0, skeleton.index.get(carrier, -1))
        skinned = skeleton.armature in deformers(mesh)
        groups = {g.index: skeleton.index.get(g.name, -1) for g in mesh.vertex_groups if skinned}
        for pick in picks.tolist():
            bound = vertices[pick].groups if groups else ()
            shares = [(g.weight, bone) for g in bound if (bone := groups.get(g.group, -1)) >= 0]
            weight, bone = max(shares, default=rigid)
            bones.append(bone)
            weights.append(weight)
    return Skin(np.concatenate(points), np.array(bones, int), np.array(weights))
