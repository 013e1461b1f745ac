"""What the drivers of shape keys read, and which drivers read shape keys."""

import re
from collections.abc import Iterator
from typing import cast

from bpy.types import DriverTarget, FCurve, Object, ShapeKey

from ... import compat
from .links import QUOTED_NAME, driver_targets, split_bone_path
from .skeleton import mesh_of

# Our driver on a shape key maps the frame through its keyframes. That hides the value that the key
# had, so the value is stored in the expression, where it survives renaming and copying.
OWN_EXPRESSION = re.compile(r"frame \+ 0 \* (-?\d+\.?\d*(?:e[-+]\d+)?)")
_KEY_PATH = re.compile(rf"key_blocks{QUOTED_NAME}\.value$")


def users_driver(mesh: Object, key: str) -> FCurve | None:
    """The driver on a shape key, unless it is ours."""
    keys = mesh_of(mesh).shape_keys
    curve = compat.find_driver(keys, keys.key_blocks[key].path_from_id("value"))
    return None if not curve or OWN_EXPRESSION.fullmatch(curve.driver.expression) else curve


def driven_key(curve: FCurve) -> ShapeKey:
    return cast(ShapeKey, curve.id_data.path_resolve(curve.data_path.removesuffix(".value")))


def bones_read(curve: FCurve, armature: Object) -> Iterator[str]:
    for target in (each for each in driver_targets(curve) if each.id == armature):
        bone, rest = split_bone_path(target.data_path)
        name = bone if rest.startswith(".") else target.bone_target
        if name in armature.pose.bones:
            yield name


def keys_read(curve: FCurve) -> Iterator[tuple[DriverTarget, ShapeKey]]:
    """Each target of the driver that reads a shape key's value, with that key."""
    for target in driver_targets(curve):
        if target.id and _KEY_PATH.search(target.data_path):
            try:
                path = target.data_path.removesuffix(".value")
                yield target, cast(ShapeKey, target.id.path_resolve(path))
            except ValueError:  # The key has been deleted.
                continue


def rotation_drivers(armature: Object, bone: str) -> list[FCurve]:
    animation, posed = armature.animation_data, armature.pose.bones.get(bone)
    if not (animation and posed):
        return []
    paths = (posed.path_from_id(f"rotation_{e}") for e in ("euler", "quaternion", "axis_angle"))
    found = (animation.drivers.find(path, index=index) for path in paths for index in range(4))
    return [each for each in found if each and not each.mute]
