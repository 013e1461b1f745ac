"""Finding the neck, head, eyes and face of a rig. Reads Blender data, never writes it."""

from .controls import LAYER_NAME
from .resolving import facing, resolve
from .search import find
from .skin import bodies

__all__ = ["LAYER_NAME", "bodies", "facing", "find", "resolve"]
