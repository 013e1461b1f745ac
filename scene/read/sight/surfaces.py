"""What an evaluated object has that can be seen, and that blocks sight."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from bpy.types import Light, Mesh, Object

from ....engine.arrays import Bools, Floats, Ints
from ..materials.cutouts import Cutout
from ..materials.shader_opacity import CLEAR, FAINTEST, OPAQUE, Opacity, ShaderOpacity
from ..materials.textures import Items, read_all

LIGHT_RADIUS = 0.1  # A light with no size of its own counts as a bulb this large.
HAVE_FACES = {"MESH", "CURVE", "FONT", "SURFACE", "META"}


def opacities(obj: Object, instancer: Object | None = None) -> list[Opacity]:
    """The opacity of each material slot. An instance has the object color of its instancer."""
    shaders = (ShaderOpacity(instancer or obj, slot.material) for slot in obj.material_slots)
    return [each.opacity for each in shaders] or [OPAQUE]


def blocking_slots(obj: Object, instancer: Object | None = None) -> Bools:
    return np.array([each.stops > CLEAR for each in opacities(obj, instancer)])


def cutouts(obj: Object) -> dict[int, Cutout]:
    """The cutout of each material slot that has one."""
    found = enumerate(Cutout.of(obj, slot.material) for slot in obj.material_slots)
    return {slot: cutout for slot, cutout in found if cutout}


def shows_itself(obj: Object) -> bool:
    """Whether the object renders beside what it instances."""
    is_optional = obj.instance_type in {"VERTS", "FACES"} or obj.particle_systems
    return obj.show_instancer_for_render or not is_optional


def is_seen(obj: Object) -> bool:
    if isinstance(obj.data, Light):
        return obj.data.path_resolve("energy") != 0 and max(obj.data.color[:]) > 0
    if obj.type not in HAVE_FACES:
        return True
    shown = np.array([each.shown >= FAINTEST for each in opacities(obj)])
    with as_mesh(obj) as mesh:
        if not (mesh and mesh.vertices):
            return False
        if shown.all() or not mesh.polygons:
            return bool(shown.any())
        return bool(shown[slots_of(mesh.polygons, len(shown))].any())


def face_count(obj: Object) -> int:
    with as_mesh(obj) as mesh:
        return len(mesh.polygons) if mesh else 0


def vertices(obj: Object) -> Floats:
    with as_mesh(obj) as mesh:
        return points(mesh) if mesh else np.zeros((0, 3))


def bounds(obj: Object) -> Floats:
    """The lowest and the highest corner, in its own space and without what it instances."""
    if obj.type in {"CURVE", "FONT", "SURFACE"}:
        # Blender pads a curve's own bounds by its points' radius, which need not show.
        corners = found if len(found := vertices(obj)) else np.zeros((1, 3))
    elif obj.type == "EMPTY":
        corners = np.outer((-1.0, 1.0), np.full(3, obj.empty_display_size))
    elif obj.type in {"LIGHT", "CAMERA", "SPEAKER"}:
        corners = np.outer((-1.0, 1.0), np.full(3, LIGHT_RADIUS))
    else:
        corners = np.array(obj.bound_box)
    return np.array([corners.min(axis=0), corners.max(axis=0)])


@contextmanager
def as_mesh(obj: Object) -> Iterator[Mesh | None]:
    """The object's mesh. That of a curve, a text or a metaball is freed afterwards."""
    if isinstance(obj.data, Mesh) or obj.type not in HAVE_FACES:
        yield obj.data if isinstance(obj.data, Mesh) else None
        return
    try:
        yield obj.to_mesh()
    finally:
        obj.to_mesh_clear()


def points(mesh: Mesh) -> Floats:
    return read_all(mesh.vertices, "co", 3)


def slots_of(faces: Items, count: int) -> Ints:
    """The material slot of each face, on an object that has `count` slots."""
    if count == 1:
        return np.zeros(len(faces), np.int32)
    return read_all(faces, "material_index", 1, np.int32)[:, 0].clip(0, count - 1)
