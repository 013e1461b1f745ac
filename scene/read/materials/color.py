"""How vivid an object looks: the color term of salience."""

from bpy.types import ID, Light, Object

from .... import compat
from ..graphs import reachable
from ..sight import surfaces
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
    with surfaces.as_mesh(obj) as mesh:
        paint = ShaderColor(obj, mesh, images if textures else None)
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

    def trees(owner: ID) -> list[ID | None]:
        return [getattr(each, "node_tree", None) for each in getattr(owner, "nodes", [owner])]

    return reachable(found, trees)
