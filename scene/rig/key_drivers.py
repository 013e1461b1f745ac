"""What the drivers of shape keys read, and which drivers read shape keys."""

import re
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import FCurve, Object

from ... import compat

# A driver of ours maps the frame through its keys. It hides the value that the shape key had, so
# that is kept in the expression, where it follows the driver through renaming and copying.
OWN_EXPRESSION = re.compile(r"frame \+ 0 \* (-?\d+\.?\d*(?:e[-+]\d+)?)")
_NAME = r'\["((?:[^"\\]|\\.)*)"\]'
_KEY_PATH = re.compile(rf"key_blocks{_NAME}\.value$")
_BONE_PATH = re.compile(rf"pose\.bones{_NAME}\.")


def users_driver(mesh: Any, key: str) -> FCurve | None:
    keys = mesh.data.shape_keys
    curve = compat.find_driver(keys, keys.key_blocks[key].path_from_id("value"))
    return None if not curve or OWN_EXPRESSION.fullmatch(curve.driver.expression) else curve


def _targets(curve: FCurve) -> Iterator[Any]:
    return (t for variable in curve.driver.variables for t in variable.targets if t.id)


def bones_read(curve: FCurve, armature: Object) -> Iterator[str]:
    for target in (each for each in _targets(curve) if each.id == armature):
        match = _BONE_PATH.match(target.data_path)
        name = bpy.utils.unescape_identifier(match[1]) if match else target.bone_target
        if name in armature.pose.bones:
            yield name


def keys_read(curve: FCurve) -> Iterator[tuple[Any, Any]]:
    """Each of its targets that is a shape key's value, with that key."""
    for target in _targets(curve):
        if _KEY_PATH.search(target.data_path):
            try:
                yield target, target.id.path_resolve(target.data_path.removesuffix(".value"))
            except ValueError:  # The key has been deleted.
                continue


def rotation_drivers(armature: Any, bone: str) -> list[FCurve]:
    animation, posed = armature.animation_data, armature.pose.bones.get(bone)
    if not (animation and posed):
        return []
    paths = (posed.path_from_id(f"rotation_{e}") for e in ("euler", "quaternion", "axis_angle"))
    found = (animation.drivers.find(path, index=index) for path in paths for index in range(4))
    return [each for each in found if each and not each.mute]
