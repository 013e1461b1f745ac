"""Applying modifiers and shape keys' vertex groups, for formats that have neither.

The exporters either leave a modifier out, or apply it and drop the shape keys, and so the blinks.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import cast

import bmesh
import bpy
import numpy as np
from bpy.types import (
    Armature,
    Depsgraph,
    Mesh,
    Modifier,
    Object,
    Scene,
    ShapeKey,
    bpy_prop_collection,
)
from numpy.typing import NDArray

from ..scene.read.sampling import temp_scene

# These leave the mesh itself as it is, or are exported as they are.
_LEFT = {"ARMATURE", "COLLISION", "PARTICLE_SYSTEM"}


def apply_modifiers(objects: Iterable[Object]) -> list[str]:
    """Returns the names of the meshes that stay plain, since their shape keys would not fit."""
    due = [obj for obj in objects if obj.type == "MESH" and (_modifiers(obj) or _is_masked(obj))]
    with _at_rest(bpy.data.armatures if due else ()):
        # All are made before any is used, since one mesh's modifier may read another mesh.
        made = {obj: _modified(obj) for obj in due}
    for obj, (mesh, _) in made.items():
        original, name = obj.data, obj.data.name
        obj.data = mesh
        if not (original.users or original.library):
            original.name, mesh.name = f"{name} (plain)", name
        for modifier in _modifiers(obj):
            modifier.show_viewport = modifier.show_render = False
    return [obj.name for obj, (_, fits) in made.items() if not fits]


def _mesh(obj: Object) -> Mesh:
    return cast(Mesh, obj.data)


def _modifiers(obj: Object) -> list[Modifier]:
    """Those to apply. The FBX exporter drops the shape keys even for a render-only one."""
    shown = (each for each in obj.modifiers if each.show_viewport or each.show_render)
    return [each for each in shown if each.type not in _LEFT]


def _blocks(mesh: Mesh) -> list[ShapeKey]:
    return list(mesh.shape_keys.key_blocks) if mesh.shape_keys else []


def _is_masked(obj: Object) -> bool:
    return any(block.vertex_group in obj.vertex_groups for block in _blocks(_mesh(obj)))


def _modified(obj: Object) -> tuple[Mesh, bool]:
    """A new mesh, and whether the modifiers could be applied to it."""
    shapes = list(_shapes(obj))
    with _stand_in(obj) as (stand_in, graph):

        def evaluated(shape: NDArray | None) -> Object:
            if shape is not None:
                _mesh(stand_in).vertices.foreach_set("co", shape.ravel())
                _mesh(stand_in).update()
            graph.update()
            return stand_in.evaluated_get(graph)

        modified = [_positions(_mesh(evaluated(shape)).vertices) for shape in shapes]
        fits = len({len(shape) for shape in modified}) <= 1
        # A copy, for other objects may share the mesh. It keeps the shape keys' animation.
        mesh = _mesh(obj).copy()
        if fits:
            base = evaluated(shapes[0] if shapes else None)
            _replace_geometry(mesh, base.to_mesh(preserve_all_data_layers=True, depsgraph=graph))
    blocks = _blocks(mesh)
    for block, shape in zip(blocks, modified if fits else shapes, strict=True):
        block.vertex_group, block.relative_key = "", blocks[0]
        block.data.foreach_set("co", shape.ravel())
    return mesh, fits


def _shapes(obj: Object) -> Iterator[NDArray]:
    """The mesh with each shape key alone at 1, the basis first."""
    blocks = _blocks(_mesh(obj))
    for block in blocks:
        change = _positions(block.data) - _positions(block.relative_key.data)
        if group := obj.vertex_groups.get(block.vertex_group):
            change *= [
                [sum(each.weight for each in vertex.groups if each.group == group.index)]
                for vertex in _mesh(obj).vertices
            ]
        yield _positions(blocks[0].data) + change * (block != blocks[0])


def _positions(points: bpy_prop_collection) -> NDArray:
    positions = np.empty((len(points), 3), np.float32)
    points.foreach_get("co", positions.ravel())
    return positions


def _replace_geometry(mesh: Mesh, modified: Mesh) -> None:
    """Through BMesh, which resizes the shape keys to match."""
    geometry = bmesh.new()
    geometry.from_mesh(modified)
    geometry.to_mesh(mesh)
    geometry.free()
    for material in modified.materials[len(mesh.materials) :]:  # Geometry nodes can add some.
        mesh.materials.append(material and material.original)


@contextmanager
def _stand_in(obj: Object) -> Iterator[tuple[Object, Depsgraph]]:
    """A copy with no skinning or shape keys, and the graph of a scene that holds only it."""
    scene, copy = bpy.data.scenes.new(temp_scene.NAME), obj.copy()
    copy.data = obj.data.copy()
    try:
        copy.shape_key_clear()
        copy.hide_viewport = False
        for modifier in [each for each in copy.modifiers if each.type in _LEFT]:
            modifier.show_viewport = False
        scene.frame_current = cast(Scene, bpy.context.scene).frame_current
        scene.collection.objects.link(copy)
        scene.view_layers[0].update()
        yield copy, cast(Depsgraph, scene.view_layers[0].depsgraph)
    finally:
        bpy.data.batch_remove([scene, copy, copy.data])


@contextmanager
def _at_rest(armatures: Iterable[Armature]) -> Iterator[None]:
    """A lattice or a hook that a bone moves must not leave that frame's pose in the mesh."""
    with ExitStack() as undo:
        for armature in armatures:
            undo.callback(setattr, armature, "pose_position", armature.pose_position)
            armature.pose_position = "REST"
        yield
