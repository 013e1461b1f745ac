"""Rounded shapes, gathered into one mesh that may be skinned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import cos, pi, radians, sin, tau

import bpy
from bpy.types import Material, Object
from mathutils import Matrix, Vector

from .materials import Triple

Weights = dict[str, float]
# A bone's name, or the weights at a point.
Skinning = str | Callable[[Vector], Weights]
Rings = list[list[Vector]]


def ellipsoid(
    centre: Triple | Vector,
    radii: Sequence[float],
    tilt: float = 0.0,
    latitudes: Sequence[float] = range(0, 181, 30),
    sides: int = 12,
) -> Rings:
    """Rings at angles from the pole, which leans from +Z toward -Y by `tilt`. All in degrees."""
    shape = Matrix.Diagonal(radii) @ Matrix.Rotation(radians(tilt), 3, "X")
    return [
        [
            Vector(centre[:]) + shape @ Vector((sin(down) * x, sin(down) * y, cos(down)))
            for x, y in _circle(sides)
        ]
        for down in map(radians, latitudes)
    ]


def column(sections: Sequence[Sequence[float]], sides: int = 12) -> Rings:
    """Level rings from the top down, each given as (x, y, z, half width, half depth)."""
    return [
        [Vector((x + width * across, y + depth * along, z)) for across, along in _circle(sides)]
        for x, y, z, width, depth in sections
    ]


def stroke(points: Sequence[Vector], radius: float) -> Rings:
    """A line that runs toward +X and tapers to both ends, as a brush draws it."""
    return [
        [
            point + Vector((0, y, z)) * radius * abs(sin(pi * index / (len(points) - 1))) ** 0.4
            for z, y in _circle(6)
        ]
        for index, point in enumerate(points)
    ]


def _circle(sides: int) -> list[tuple[float, float]]:
    return [(cos(tau * side / sides), sin(tau * side / sides)) for side in range(sides)]


@dataclass
class Sculpture:
    points: list[Vector] = field(default_factory=list)
    weights: list[Weights] = field(default_factory=list)
    faces: list[list[int]] = field(default_factory=list)
    face_materials: list[Material] = field(default_factory=list)

    def add(self, rings: Rings, material: Material, skinning: Skinning = lambda _: {}) -> None:
        """Stretch a surface over rings. A ring of no size closes it."""
        above: list[int] = []
        for ring in rings:
            points = ring if (ring[0] - ring[1]).length > 1e-6 else ring[:1]
            below = [len(self.points) + side % len(points) for side in range(len(ring))]
            self.points += points
            self.weights += [
                {skinning: 1.0} if isinstance(skinning, str) else skinning(point)
                for point in points
            ]
            for side in range(len(above)):
                corners = (above[side - 1], below[side - 1], below[side], above[side])
                self.faces.append(list(dict.fromkeys(corners)))
                self.face_materials.append(material)
            above = below

    def to_object(self, name: str) -> Object:
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata([point[:] for point in self.points], [], self.faces)
        materials = list(dict.fromkeys(self.face_materials))
        for material in materials:
            mesh.materials.append(material)
        mesh.polygons.foreach_set("material_index", list(map(materials.index, self.face_materials)))
        mesh.shade_smooth()
        obj = bpy.data.objects.new(name, mesh)
        for index, weights in enumerate(self.weights):
            for bone, weight in weights.items():
                group = obj.vertex_groups.get(bone) or obj.vertex_groups.new(name=bone)
                group.add([index], weight, "REPLACE")
        return obj
