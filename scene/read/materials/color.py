"""How vivid an object looks: the color term of salience."""

from contextlib import ExitStack

from bpy.types import ID, Light, Object

from .... import compat
from .shader_color import ShaderColor, term_of
from .textures import ImageCache


def color_term(
    obj: Object, images: ImageCache, textures: bool = True
) -> tuple[float, tuple[str, ...]]:
    """The color term of an evaluated object, and the names of images that could not be read.

    Without `textures`, images, procedural textures and color attributes are ignored.
    """
    if isinstance(obj.data, Light):
        return term_of(obj.data.color[:]), ()
    with ExitStack() as cleanup:
        paint = ShaderColor(obj, images if textures else None, cleanup)
        return paint.term(), tuple(paint.unreadable)


def color_is_animated(obj: Object) -> bool:
    """Whether keys or drivers may change an original object's color from frame to frame."""
    return any(any(compat.played_curves(each)) for each in paint_of(obj)) or any(
        curve.data_path == "color" for curve in compat.played_curves(obj)
    )


def paint_of(obj: Object) -> list[ID]:
    """The object's materials or its light, with all their node trees and groups."""
    found: list[ID] = [slot.material for slot in obj.material_slots if slot.material]
    if isinstance(obj.data, Light):
        found.append(obj.data)
    for owner in found:  # The list grows as node trees are found.
        users = getattr(owner, "nodes", [owner])
        trees = {getattr(user, "node_tree", None) for user in users}
        found += [tree for tree in trees if tree and tree not in found]
    return found
