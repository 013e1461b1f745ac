"""How much each thing draws the eye. A new term goes here."""

import numpy as np

from ..arrays import TINY, Floats, length
from ..settings import AttentionSettings

THINNEST_SIDE = 0.05  # A side counts as at least this share of the longest, so a poster is seen.
NEAREST = 0.1  # Metres.


def size_term(
    boxes: Floats, distance: Floats, units_per_metre: Floats, settings: AttentionSettings
) -> Floats:
    """(K, C, T): volume over distance and the character's own volume."""
    sides = 2 * length(boxes[..., :3].swapaxes(-1, -2))
    volume = np.maximum(sides, THINNEST_SIDE * sides.max(axis=-1, keepdims=True)).prod(axis=-1)
    own = units_per_metre**3 * settings.volume + TINY**3
    return volume[:, None] / (np.maximum(distance, NEAREST) * own[..., None])


def color_term(colors: Floats, settings: AttentionSettings) -> Floats:
    return np.where(settings.use_textures[..., None], colors[:, None, :, 1], colors[:, None, :, 0])


def combine(size: Floats, color: Floats, importance: Floats, settings: AttentionSettings) -> Floats:
    mean = (size * settings.size_weight[..., None] + color * settings.color_weight[..., None]) / 2
    return np.maximum(mean * importance[:, None], 1e-6)
