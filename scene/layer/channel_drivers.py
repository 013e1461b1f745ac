"""Letting the rig's drivers see the gaze layer on the controls of eyes, lids and brows.

A driver that reads a bone's own channels sees keys but no constraint, so it would move in a bake
and not before. While there is a layer, it reads the bone's Local Space, which holds the same values
and the layer's too. Its old data path is saved in `data_path`, which Local Space ignores.
"""

import re
from collections.abc import Collection
from typing import cast

import bpy
from bpy.types import DriverTarget, DriverVariable, Key, Object

from ... import compat
from ..read.characters import Layer
from ..rig.links import LAYER_NAME

_SAVED = f"{LAYER_NAME}:"
_CHANNEL = re.compile(r'pose\.bones\["(.*)"\](\.(location|rotation_euler)(?:\[(\d)\]|\.([xyz])))')


def face_controls(layer: Layer) -> list[str]:
    roles = ("eye", "lid", "brow")
    return [e.bone for role, e in layer.items() if role.startswith(roles) and e.bone]


def update(
    owner: Object | Key, armature: Object | None = None, bones: Collection[str] = ()
) -> None:
    """Have the owner's drivers see the layer on these bones, and on no others."""
    for curve in compat.drivers(owner):
        for variable in curve.driver.variables:
            target = variable.targets[0]
            if target.data_path.startswith(_SAVED):
                if target.id != armature or target.bone_target not in bones:
                    _put_back(variable, target)
            elif bones and target.id == armature:
                _see_layer(variable, target, bones)


def _see_layer(variable: DriverVariable, target: DriverTarget, bones: Collection[str]) -> None:
    match = _CHANNEL.fullmatch(target.data_path) if variable.type == "SINGLE_PROP" else None
    is_raw = variable.type == "TRANSFORMS" and target.transform_space == "TRANSFORM_SPACE"
    bone = bpy.utils.unescape_identifier(match[1]) if match else target.bone_target
    if not ((match or is_raw) and bone in bones):
        return
    # Any other constraint would come to show as well.
    stack = cast(Object, target.id).pose.bones[bone].constraints
    if not all(each.name == LAYER_NAME or each.type.startswith("LIMIT") for each in stack):
        return
    if match:
        axis = "XYZ"[int(match[4])] if match[4] else match[5].upper()
        variable.type, target.bone_target = "TRANSFORMS", bone
        target.transform_type = f"{match[3][:3].upper()}_{axis}"  # pyright: ignore
    target.transform_space, target.data_path = "LOCAL_SPACE", _SAVED + (match[2] if match else "")


def _put_back(variable: DriverVariable, target: DriverTarget) -> None:
    channel = target.data_path.removeprefix(_SAVED)
    target.transform_space, target.data_path = "TRANSFORM_SPACE", ""
    if channel:
        bone, target.bone_target = bpy.utils.escape_identifier(target.bone_target), ""
        variable.type, target.data_path = "SINGLE_PROP", f'pose.bones["{bone}"]{channel}'
