"""How vivid an object looks: the color term of salience."""

from typing import Any

import numpy as np
from bpy.types import Object

from .... import compat
from .shader_color import ShaderColor, term_of
from .textures import SAMPLES, ImageCache


def color_term(
    obj: Object, images: ImageCache, textures: bool = True
) -> tuple[float, tuple[str, ...]]:
    """The color term of an evaluated object, and the names of images that could not be read.

    Without `textures`, images and color attributes are ignored.
    """
    if obj.type == "LIGHT":
        return term_of(obj.data.color[:]), ()  # pyright: ignore[reportAttributeAccessIssue]
    paint = ShaderColor(obj, images, textures)
    materials = [slot.material for slot in obj.material_slots] or [None]
    if len(materials) == 1 or paint.surface is None:
        terms = paint.terms(materials[0])
    else:
        slots = paint.surface.material_indices().clip(0, len(materials) - 1)
        terms = np.empty(SAMPLES)
        for slot in np.unique(slots):
            np.copyto(terms, paint.terms(materials[slot]), where=slots == slot)
    if paint.made_mesh:
        obj.to_mesh_clear()
    return float(terms.mean()) if isinstance(terms, np.ndarray) else terms, tuple(paint.unreadable)


def color_is_animated(obj: Object) -> bool:
    """Whether keys or drivers may change an original object's color from frame to frame."""
    owners: list[Any] = [slot.material for slot in obj.material_slots if slot.material]
    if obj.type == "LIGHT":
        owners.append(obj.data)
    for owner in owners:  # Grows as node trees and their groups are found.
        if any(True for _ in compat.played_curves(owner)):
            return True
        users = getattr(owner, "nodes", [owner])
        trees = {getattr(user, "node_tree", None) for user in users}
        owners += [tree for tree in trees if tree and tree not in owners]
    return any(curve.data_path == "color" for curve in compat.played_curves(obj))
