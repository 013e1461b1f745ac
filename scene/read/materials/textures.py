"""Color that varies over a surface: images and color attributes, read at scattered points."""

from collections import Counter
from functools import cached_property
from typing import TypeAlias, cast

import numpy as np
from bpy.types import Image, Mesh, MeshUVLoopLayer, bpy_prop_collection
from mathutils import Matrix
from numpy.typing import NDArray

Items: TypeAlias = "bpy_prop_collection"  # The vertices, faces or corners of a mesh.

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
        self.edits = Counter[int]()  # How often each image has been edited, by session_uid.
        self.trouble: dict[
            int, set[str]
        ] = {}  # The unreadable images of each object's session_uid.

    def thumbnail(self, image: Image) -> NDArray | None:
        """(height, width, 4) in linear RGB and alpha, or None for an image that cannot be read."""
        original = cast(Image, image.original)
        if original.session_uid not in self._thumbnails:
            self._thumbnails[original.session_uid] = _read_thumbnail(original)
        return self._thumbnails[original.session_uid]

    def forget(self, session_uid: int) -> None:
        self._thumbnails.pop(session_uid, None)
        self.edits[session_uid] += 1


def _read_thumbnail(image: Image) -> NDArray | None:
    was_loaded = image.has_data
    width, height = image.size
    if not width * height:
        return None
    pixels = np.empty((height, width, image.channels), np.float32)
    image.path_resolve("pixels").foreach_get(pixels.ravel())
    is_linear = image.is_float or image.colorspace_settings.is_data
    is_linear = is_linear or image.colorspace_settings.name.startswith("Linear")
    if not was_loaded:
        image.buffers_free()
    # One pixel from somewhere in each cell: an average would turn a fine, vivid pattern grey.
    down, across = min(height, _THUMBNAIL_SIDE), min(width, _THUMBNAIL_SIDE)
    jitter = scatter(down * across).reshape(down, across, 2)
    y = (np.arange(down)[:, None] + jitter[..., 0]) * height / down
    x = (np.arange(across) + jitter[..., 1]) * width / across
    picked = pixels[y.astype(int), x.astype(int)]
    rgb = picked[..., :3] if picked.shape[2] >= 3 else picked[..., [0, 0, 0]]
    rgb = np.nan_to_num(rgb).clip(0.0, 1e4)
    if not is_linear:
        rgb = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    alpha = picked[..., 3] if picked.shape[2] == 4 else np.ones(picked.shape[:2])
    return np.dstack([rgb, np.nan_to_num(alpha).clip(0, 1)]).astype(np.float16)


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
        self._mesh = mesh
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
        layer = uv_layer(self._mesh, name)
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


def uv_layer(mesh: Mesh, name: str) -> MeshUVLoopLayer | None:
    """The UV map of this name, or else the one that renders."""
    layers = mesh.uv_layers
    return layers.get(name) or next((each for each in layers if each.active_render), None)


def read_all(items: Items, name: str, width: int, dtype: type = np.float32) -> NDArray:
    """(items, width): a property of every item."""
    values = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values


def _read(items: Items, name: str, at: NDArray, width: int, dtype: type = np.float32) -> NDArray:
    """A property of the items whose indices are in `at`, along one more axis of `width`."""
    if len(items) <= _READ_WHOLE:
        return read_all(items, name, width, dtype)[at]
    picked = [getattr(items[index], name) for index in at.ravel().tolist()]
    return np.array(picked, dtype).reshape(*at.shape, width)
