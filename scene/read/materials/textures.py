"""Color that varies over a surface: images and color attributes, read at scattered points."""

from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Image, Mesh
from mathutils import Matrix
from numpy.typing import NDArray

SAMPLES = 1024
_THUMBNAIL_SIDE = 256
_READ_WHOLE = 60_000  # A longer array is read item by item, only where it is needed.
_TRIANGLES_OF_A_HUGE_MESH = 2048


def scatter(count: int) -> NDArray:
    """(count, 2) points that cover the unit square evenly, on no grid that stripes could match."""
    return np.outer(np.arange(1, count + 1), (0.7548776662466927, 0.5698402909980532)) % 1


class ImageCache:
    """A small copy of each image, so that its pixels are read once."""

    def __init__(self) -> None:
        self._thumbnails: dict[int, NDArray | None] = {}
        self.trouble: dict[int, set[str]] = {}  # By object: the images that could not be read.

    def thumbnail(self, image: Image) -> NDArray | None:
        """(rows, columns, 3) in linear RGB, or None for an image that cannot be read."""
        original: Any = image.original
        if original.session_uid not in self._thumbnails:
            self._thumbnails[original.session_uid] = _read_thumbnail(original)
        return self._thumbnails[original.session_uid]

    def forget(self, session_uid: int) -> None:
        self._thumbnails.pop(session_uid, None)


def _read_thumbnail(image: Any) -> NDArray | None:
    was_loaded = image.has_data
    width, height = image.size
    if not width * height:
        return None
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    is_linear = image.is_float or image.colorspace_settings.is_data
    is_linear = is_linear or image.colorspace_settings.name.startswith("Linear")
    if not was_loaded:
        image.buffers_free()
    # One pixel from somewhere in each cell: an average would turn a fine, vivid pattern grey.
    rows, columns = min(height, _THUMBNAIL_SIDE), min(width, _THUMBNAIL_SIDE)
    jitter = scatter(rows * columns).reshape(rows, columns, 2)
    y = (np.arange(rows)[:, None] + jitter[..., 0]) * height / rows
    x = (np.arange(columns) + jitter[..., 1]) * width / columns
    picked = pixels[y.astype(int), x.astype(int)]
    rgb = picked[..., :3] if picked.shape[2] >= 3 else picked[..., [0, 0, 0]]
    rgb = np.nan_to_num(rgb).clip(0.0, 1e4)
    if not is_linear:
        rgb = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return rgb.astype(np.float16)


def look_up(thumbnail: NDArray, uv: NDArray, extension: str) -> NDArray:
    """The colors at (n, 2) coordinates, continued past the edges as an Image Texture node does."""
    uv = np.nan_to_num(uv, posinf=0.0, neginf=0.0)
    if extension == "REPEAT":
        uv = uv % 1
    elif extension == "MIRROR":
        uv = 1 - abs(uv % 2 - 1)
    size = np.array(thumbnail.shape[1::-1])
    x, y = (uv * size).clip(0, size - 1).astype(int).T
    colors = thumbnail[y, x].astype(float)
    if extension == "CLIP":
        colors[((uv < 0) | (uv > 1)).any(axis=1)] = 0.0
    return colors


class Surface:
    """SAMPLES points on a mesh that has faces, each standing for an equal share of its area."""

    def __init__(self, mesh: Mesh, matrix: Matrix) -> None:
        self._mesh: Any = mesh
        count = len(mesh.loop_triangles)
        triangles = np.arange(count)
        if count > _READ_WHOLE:
            triangles = np.sort(scatter(_TRIANGLES_OF_A_HUGE_MESH)[:, 0] * count).astype(int)
        vertices = _read(mesh.loop_triangles, "vertices", triangles, 3, np.int32)
        points = _read(mesh.vertices, "co", vertices, 3) @ np.array(matrix)[:3, :3].T
        normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
        area = np.cumsum(np.nan_to_num(np.linalg.norm(normals, axis=1)))
        chosen = np.searchsorted(area, (np.arange(SAMPLES) + 0.5) / SAMPLES * area[-1])
        self._triangles = triangles[chosen]
        self._vertices = vertices[chosen]

    def material_indices(self) -> NDArray:
        triangles = self._mesh.loop_triangles
        return _read(triangles, "material_index", self._triangles, 1, np.int32)[:, 0]

    def uv(self, name: str = "") -> NDArray | None:
        """(SAMPLES, 2) from a UV map: by default, the one that renders."""
        layers = self._mesh.uv_layers
        layer = layers.get(name) or next((each for each in layers if each.active_render), None)
        return self._blend(_read(layer.uv, "vector", self._corners, 2)) if layer else None

    def colors(self, name: str) -> NDArray | None:
        """(SAMPLES, 3) in linear RGB from a color attribute: by default, the one that renders."""
        attributes = self._mesh.color_attributes
        attribute = attributes.get(name or attributes.default_color_name)
        if attribute is None:
            return None
        indices = self._vertices if attribute.domain == "POINT" else self._corners
        return self._blend(_read(attribute.data, "color", indices, 4))[:, :3]

    @cached_property
    def _corners(self) -> NDArray:
        return _read(self._mesh.loop_triangles, "loops", self._triangles, 3, np.int32)

    @staticmethod
    def _blend(at_corners: NDArray) -> NDArray:
        # Two cuts of the unit interval make three weights, uniform over a triangle.
        weights = np.diff(np.sort(scatter(SAMPLES), axis=1), prepend=0.0, append=1.0)
        return np.einsum("sc,scv->sv", weights, at_corners)


def _read(items: Any, name: str, indices: NDArray, width: int, dtype: type = np.float32) -> NDArray:
    """A property of the items at `indices`, along one more axis of `width`."""
    if len(items) > _READ_WHOLE:
        picked = [getattr(items[index], name) for index in indices.ravel().tolist()]
        return np.array(picked, dtype).reshape(*indices.shape, width)
    values = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values[indices]
