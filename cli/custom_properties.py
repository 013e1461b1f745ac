"""Custom properties, put where an exporter finds them and in a form that it can write."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from bpy.types import ID, Bone, Object, PoseBone, Scene

from .. import compat

Owner = ID | Bone | PoseBone


def fit_for_gltf(scene: Scene, objects: list[Object]) -> list[str]:
    """Returns the names of those that became text."""
    # Animators' properties are on pose bones, and the exporter reads only bones.
    for bone in _pose_bones(objects):
        for name, value in _custom(bone):
            bone.bone[name] = bone[name] if isinstance(bone[name], ID) else value
    return [
        _make_text(owner, name, value)
        for owner in (scene, *_owners(objects))
        for name, value in _custom(owner)
        if not _is_json(value)
    ]


def fit_for_fbx(objects: list[Object]) -> list[str]:
    """Returns the names of those that became text."""
    texts = []
    for owner in _owners(objects):
        for name, value in _custom(owner):
            if isinstance(value, list) and len(value) == 3 and all(map(_is_number, value)):
                _replace(owner, name, [float(each) for each in value])  # It fails on whole numbers.
            elif isinstance(value, str):
                _replace(owner, name, value)
            elif not _is_number(value):
                texts.append(_make_text(owner, name, value))
    return texts


def names_on(owners: Iterable[Owner]) -> list[str]:
    return [name for owner in owners for name, _ in _custom(owner)]


def _pose_bones(objects: list[Object]) -> list[PoseBone]:
    return [bone for obj in objects if obj.pose for bone in obj.pose.bones]


def _owners(objects: list[Object]) -> list[Owner]:
    bones = _pose_bones(objects)
    materials = [slot.material for obj in objects for slot in obj.material_slots]
    found = (*objects, *(obj.data for obj in objects), *materials, *bones, *(b.bone for b in bones))
    return list(filter(None, dict.fromkeys(found)))


def _custom(owner: Owner) -> Iterator[tuple[str, Any]]:
    """As plain values. Before Blender 5, add-ons' settings are stored among them."""
    for name, value in list(owner.items()):
        known = owner.bl_rna.properties.get(name)
        if not (known and known.is_runtime):
            yield name, json.loads(json.dumps(value, default=_plain))


def _plain(value: object) -> object:
    if isinstance(value, ID):
        return value.name
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return compat.plain_value(value)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _is_json(value: object) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        return False
    return True


def _make_text(owner: Owner, name: str, value: object) -> str:
    _replace(owner, name, json.dumps(value))
    return name


def _replace(owner: Owner, name: str, value: object) -> None:
    del owner[name]  # A property may refuse a value of another type.
    owner[name] = value
