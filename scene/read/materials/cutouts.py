"""Holes that an image cuts in a surface, as its alpha does for a leaf or a fence."""

from dataclasses import dataclass, field
from typing import Self, cast

from bpy.types import Image, Material, Object, ShaderNodeTexImage

from ....engine.arrays import Floats
from .shader_nodes import UVSource, uv_source
from .shader_opacity import CLEAR, ShaderOpacity
from .textures import ImageCache, look_up


@dataclass(frozen=True)
class Cutout:
    """The image that decides where a material is seen through. Its pixels are read when needed."""

    image: Image = field(repr=False)
    name: str
    is_alpha: bool  # Otherwise the image's brightness decides.
    extension: str
    uv: UVSource
    stops: tuple[float, float]  # How much of the view is stopped where the image has 0, and 1.

    @classmethod
    def of(cls, obj: Object, material: Material | None) -> Self | None:
        if not (mask := ShaderOpacity(obj, material).mask):
            return None
        output, groups = mask
        node = cast(ShaderNodeTexImage, output.node)
        low, high = (ShaderOpacity(obj, material, texel).opacity.stops for texel in (0.0, 1.0))
        if min(low, high) > CLEAR or not (uv := uv_source(node, groups)):
            return None
        image, is_alpha = cast(Image, node.image.original), output.identifier == "Alpha"
        return cls(image, image.name_full, is_alpha, node.extension, uv, (low, high))

    def is_hole(self, uv: Floats, images: ImageCache) -> bool:
        """Whether sight passes at this place in the UV map."""
        if (thumbnail := images.thumbnail(self.image)) is None:
            return False
        (texel,) = look_up(thumbnail, self.uv.mapped(uv[None]), self.extension)
        value = texel[3] if self.is_alpha else texel[:3].mean()
        return self.stops[0] + value * (self.stops[1] - self.stops[0]) <= CLEAR
