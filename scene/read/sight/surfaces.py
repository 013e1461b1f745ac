"""What an evaluated object has that can be seen, and that blocks sight."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ....engine.arrays import Bools, Floats, Ints
from ..materials.shader_opacity import OPAQUE, Opacity, ShaderOpacity

FAINTEST = 0.05  # Below this alpha a surface is not seen,
CLEAR = 0.5  # and up to this one it is seen through.
LIGHT_RADIUS = 0.1  # A light with no size of its own counts as a bulb this large.
HAVE_FACES = {"MESH", "CURVE", "FONT", "SURFACE", "META"}


def opacities(obj: Any, instancer: Any = None) -> list[Opacity]:
    """By material slot. An instance has the object color of its instancer."""
    shaders = (ShaderOpacity(instancer or obj, slot.material) for slot in obj.material_slots)
    return [each.opacity for each in shaders] or [OPAQUE]


def shows_itself(obj: Any) -> bool:
    """Whether it renders beside what it instances."""
    is_optional = obj.instance_type in {"VERTS", "FACES"} or obj.particle_systems
    return obj.show_instancer_for_render or not is_optional


def is_seen(obj: Any) -> bool:
    if obj.type == "LIGHT":
        return obj.data.energy != 0 and max(obj.data.color) > 0
    if obj.type not in HAVE_FACES:
        return True
    shown = np.array([each.shown >= FAINTEST for each in opacities(obj)])
    with _mesh(obj) as mesh:
        if not (mesh and mesh.vertices):
            return False
        if shown.all() or not mesh.polygons:
            return bool(shown.any())
        return bool(shown[_slots(mesh.polygons, len(shown))].any())


def blocking_slots(obj: Any, instancer: Any = None) -> Bools:
    return np.array([each.stops > CLEAR for each in opacities(obj, instancer)])


def face_count(obj: Any) -> int:
    with _mesh(obj) as mesh:
        return len(mesh.polygons) if mesh else 0


def blocking_triangles(obj: Any) -> tuple[Floats, Ints]:
    """Points in its own space, and the corners of each triangle that is not seen through."""
    blocks = blocking_slots(obj)
    with _mesh(obj) as mesh:
        if not mesh:
            return np.zeros((0, 3)), np.zeros((0, 3), int)
        corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", corners.ravel())
        return _points(mesh), corners[blocks[_slots(mesh.loop_triangles, len(blocks))]]


def bounds(obj: Any) -> Floats:
    """The lowest and the highest corner, in its own space and without what it instances."""
    if obj.type in {"CURVE", "FONT", "SURFACE"}:
        # Blender pads a curve's own bounds by its points' radius, which need not show.
        with _mesh(obj) as mesh:
            corners = _points(mesh) if mesh and mesh.vertices else np.zeros((1, 3))
    elif obj.type == "EMPTY":
        corners = np.outer((-1.0, 1.0), np.full(3, obj.empty_display_size))
    elif obj.type in {"LIGHT", "CAMERA", "SPEAKER"}:
        corners = np.outer((-1.0, 1.0), np.full(3, LIGHT_RADIUS))
    else:
        corners = np.array(obj.bound_box)
    return np.array([corners.min(axis=0), corners.max(axis=0)])


@contextmanager
def _mesh(obj: Any) -> Iterator[Any]:
    if obj.type == "MESH" or obj.type not in HAVE_FACES:
        yield obj.data if obj.type == "MESH" else None
        return
    try:
        yield obj.to_mesh()
    finally:
        obj.to_mesh_clear()


def _points(mesh: Any) -> Floats:
    points = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    return points


def _slots(faces: Any, count: int) -> Ints:
    slots = np.zeros(len(faces), np.int32)
    if count > 1:
        faces.foreach_get("material_index", slots)
    return slots.clip(0, count - 1)
