"""Applying modifiers and shape keys' vertex groups, for formats that have neither.

The exporters either leave a modifier out, or apply it and drop the shape keys, and so the blinks.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bmesh
import bpy
import numpy as np
from numpy.typing import NDArray

from ..scene.read.sampling import temp_scene

# These leave the mesh itself as it is, or are exported as they are.
_LEFT = {"ARMATURE", "COLLISION", "PARTICLE_SYSTEM"}


def apply_modifiers(objects: Iterable[Any]) -> list[str]:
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


def _modifiers(obj: Any) -> list[Any]:
    """One that only renders counts too: the FBX exporter drops the shape keys for it."""
    shown = (each for each in obj.modifiers if each.show_viewport or each.show_render)
    return [each for each in shown if each.type not in _LEFT]


def _blocks(mesh: Any) -> list[Any]:
    return list(mesh.shape_keys.key_blocks) if mesh.shape_keys else []


def _is_masked(obj: Any) -> bool:
    return any(block.vertex_group in obj.vertex_groups for block in _blocks(obj.data))


def _modified(obj: Any) -> tuple[Any, bool]:
    """A new mesh, and whether the modifiers could be applied to it."""
    shapes = list(_shapes(obj))
    with _stand_in(obj) as (stand_in, graph):

        def evaluated(shape: NDArray | None) -> Any:
            if shape is not None:
                stand_in.data.vertices.foreach_set("co", shape.ravel())
                stand_in.data.update()
            graph.update()
            return stand_in.evaluated_get(graph)

        modified = [_positions(evaluated(shape).data.vertices) for shape in shapes]
        fits = len({len(shape) for shape in modified}) <= 1
        # A copy, for other objects may share the mesh. It keeps the shape keys' animation.
        mesh = obj.data.copy()
        if fits:
            base = evaluated(shapes[0] if shapes else None)
            _replace_geometry(mesh, base.to_mesh(preserve_all_data_layers=True, depsgraph=graph))
    blocks = _blocks(mesh)
    for block, shape in zip(blocks, modified if fits else shapes, strict=True):
        block.vertex_group, block.relative_key = "", blocks[0]
        block.data.foreach_set("co", shape.ravel())
    return mesh, fits


def _shapes(obj: Any) -> Iterator[NDArray]:
    """The mesh with each shape key alone at 1, the basis first."""
    blocks = _blocks(obj.data)
    for block in blocks:
        change = _positions(block.data) - _positions(block.relative_key.data)
        if group := obj.vertex_groups.get(block.vertex_group):
            change *= [
                [sum(each.weight for each in vertex.groups if each.group == group.index)]
                for vertex in obj.data.vertices
            ]
        yield _positions(blocks[0].data) + change * (block != blocks[0])


def _positions(points: Any) -> NDArray:
    positions = np.empty((len(points), 3), np.float32)
    points.foreach_get("co", positions.ravel())
    return positions


def _replace_geometry(mesh: Any, modified: Any) -> None:
    """Through BMesh, which resizes the shape keys to match."""
    geometry = bmesh.new()
    geometry.from_mesh(modified)
    geometry.to_mesh(mesh)
    geometry.free()
    for material in modified.materials[len(mesh.materials) :]:  # Geometry nodes can add some.
        mesh.materials.append(material and material.original)


@contextmanager
def _stand_in(obj: Any) -> Iterator[tuple[Any, Any]]:
    """A copy with no skinning or shape keys, and the graph of a scene that holds only it."""
    shown: Any = bpy.context.scene
    scene, copy = bpy.data.scenes.new(temp_scene.NAME), obj.copy()
    copy.data = obj.data.copy()
    try:
        copy.shape_key_clear()
        copy.hide_viewport = False
        for modifier in [each for each in copy.modifiers if each.type in _LEFT]:
            modifier.show_viewport = False
        scene.frame_current = shown.frame_current
        scene.collection.objects.link(copy)
        scene.view_layers[0].update()
        yield copy, scene.view_layers[0].depsgraph
    finally:
        bpy.data.batch_remove([scene, copy, copy.data])


@contextmanager
def _at_rest(armatures: Iterable[Any]) -> Iterator[None]:
    """A lattice or a hook that a bone moves must not leave that frame's pose in the mesh."""
    with ExitStack() as undo:
        for armature in armatures:
            undo.callback(setattr, armature, "pose_position", armature.pose_position)
            armature.pose_position = "REST"
        yield
