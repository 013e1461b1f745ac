"""Keeping the changes that the user has made to animated properties, and has not keyed yet."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import bpy
from bpy.types import ID, Scene

from .... import compat

Value = float | str | ID | tuple[float, ...] | None


@contextmanager
def kept(scene: Scene) -> Iterator[None]:
    """Put the scene's frame back afterwards, and then the values that a change of frame drops."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    graphs = [layer.depsgraph for layer in scene.view_layers if layer.depsgraph]
    # During a change of frame the values are still the last frame's, and are not to be kept.
    is_changing = graphs and all(each.scene_eval.frame_current != frame for each in graphs)
    # A marker that is bound to a camera sets the scene's camera just as a key would.
    paths = () if is_changing else dict.fromkeys([(scene, "camera"), *_keyed_paths()])
    before: list[tuple[ID, str, Value]] = []
    for owner, path in paths:
        with suppress(ValueError):  # A curve can outlive its property.
            before.append((owner, path, _get(owner, path)))
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        for owner, path, value in before:
            if _get(owner, path) != value:
                _set(owner, path, value)


def _keyed_paths() -> Iterator[tuple[ID, str]]:
    kinds = (each.identifier for each in bpy.data.bl_rna.properties if each.type == "COLLECTION")
    for block in (each for kind in kinds for each in getattr(bpy.data, kind)):
        # The node tree of a material, a light or a world is in none of the file's lists.
        for owner in (block, getattr(block, "node_tree", None)):
            if owner and getattr(owner, "animation_data", None):
                curves = compat.played_curves(owner)
                yield from ((owner, each.data_path) for each in curves if not each.driver)


def _get(owner: ID, path: str) -> Value:
    value = owner.path_resolve(path)
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value


def _set(owner: ID, path: str, value: Value) -> None:
    is_custom = path.endswith('"]')
    holder_path, _, name = path.rpartition('["' if is_custom else ".")
    holder = owner.path_resolve(holder_path) if holder_path else owner
    if is_custom:
        holder[bpy.utils.unescape_identifier(name.removesuffix('"]'))] = value
        owner.update_tag()  # Blender does not notice that a custom property has been set.
    else:
        setattr(holder, name, value)
