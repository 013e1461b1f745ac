"""Letting the rig's drivers see the gaze layer.

A driver that reads a bone's own channels sees keys but no constraint, so it would move in a bake
and not before. While there is a layer, it reads the bone's Local Space, which holds the same values
and the layer's too. Its old data path is saved in `data_path`, which Local Space ignores.
"""

import re
from collections.abc import Collection, Mapping
from typing import cast

import bpy
from bpy.types import ID, DriverTarget, DriverVariable, Key, Object

from ... import compat
from ..read.characters import Layer
from ..rig.links import LAYER_NAME

_SAVED = f"{LAYER_NAME}:"
_CHANNEL = re.compile(
    r'pose\.bones\["(.*)"\](\.(location|scale|rotation_euler|rotation_quaternion)(?:\[(\d)\]|\.(\w)))'
)

Bones = Collection[tuple[ID | None, str]]  # Each with its armature.


def layered_bones(layers: Mapping[Object, Layer]) -> Bones:
    return {(owner, e.bone) for owner, layer in layers.items() for e in layer.values() if e.bone}


def update(owner: Object | Key, bones: Bones = ()) -> None:
    """Have the owner's drivers see the layer on these bones, and on no others."""
    for curve in compat.drivers(owner):
        for variable in curve.driver.variables:
            target = variable.targets[0]
            if not target.data_path.startswith(_SAVED):
                _see_layer(variable, target, bones)
            elif (target.id, target.bone_target) not in bones:
                _put_back(variable, target)


def _see_layer(variable: DriverVariable, target: DriverTarget, bones: Bones) -> None:
    match = _CHANNEL.fullmatch(target.data_path) if variable.type == "SINGLE_PROP" else None
    is_raw = variable.type == "TRANSFORMS" and target.transform_space == "TRANSFORM_SPACE"
    bone = bpy.utils.unescape_identifier(match[1]) if match else target.bone_target
    if not ((match or is_raw) and (target.id, bone) in bones):
        return
    # Any other constraint would come to show as well.
    stack = cast(Object, target.id).pose.bones[bone].constraints
    if not all(each.name == LAYER_NAME or each.type.startswith("LIMIT") for each in stack):
        return
    if match:
        is_quaternion = match[3] == "rotation_quaternion"
        axis = "WXYZ"[int(match[4]) + (not is_quaternion)] if match[4] else match[5].upper()
        target.rotation_mode = "QUATERNION" if is_quaternion else "AUTO"
        variable.type, target.bone_target = "TRANSFORMS", bone
        target.transform_type = f"{match[3][: 5 if match[3] == 'scale' else 3].upper()}_{axis}"  # pyright: ignore
    target.transform_space, target.data_path = "LOCAL_SPACE", _SAVED + (match[2] if match else "")


def _put_back(variable: DriverVariable, target: DriverTarget) -> None:
    channel = target.data_path.removeprefix(_SAVED)
    target.transform_space, target.data_path = "TRANSFORM_SPACE", ""
    if channel:
        bone, target.bone_target = bpy.utils.escape_identifier(target.bone_target), ""
        variable.type, target.data_path = "SINGLE_PROP", f'pose.bones["{bone}"]{channel}'
