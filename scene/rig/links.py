"""The places where one object points at another: its parent, constraints, modifiers and drivers."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import cast

import bpy
from bpy.types import ID, Constraint, ConstraintTarget, DriverTarget, FCurve, Object, bpy_struct

from ... import compat

LAYER_NAME = "Gaze Layer"  # The name of our own constraint, which is no part of the user's rig.
QUOTED_NAME = r'\["((?:[^"\\]|\\.)*)"\]'  # Matches ["name"] in a data path, with its escapes.
_BONE_PATH = re.compile(rf"pose\.bones{QUOTED_NAME}")

Link = tuple[bpy_struct, str]  # A struct, and the name of its property that points at an ID.


def split_bone_path(path: str) -> tuple[str, str]:
    """The pose bone that a data path starts with, and the rest of it; or two empty strings."""
    match = _BONE_PATH.match(path)
    return (bpy.utils.unescape_identifier(match[1]), path[match.end() :]) if match else ("", "")


def assign(owner: ID, path: str, value: object) -> None:
    """Set the property at a data path, which may be a custom one."""
    holder, name = split_path(path)
    setattr(owner.path_resolve(holder) if holder else owner, name, value)


def split_path(path: str) -> tuple[str, str]:
    """The path of what has the property, and the property's own."""
    if custom := re.search(f"{QUOTED_NAME}$", path):
        return path[: custom.start()], custom[0]
    holder, _, name = path.rpartition(".")
    return holder, name


def links(obj: Object) -> Iterator[Link]:
    """Each place where an object points at another ID."""
    yield obj, "parent"
    bones = obj.pose.bones if obj.pose else ()
    for holder in (*obj.constraints, *obj.modifiers, *(c for b in bones for c in b.constraints)):
        if holder.name != LAYER_NAME:
            yield from links_of(holder)
    yield from driver_links(obj)


def links_of(holder: bpy_struct) -> Iterator[Link]:
    """The links of one constraint or modifier."""
    yield from ((holder, name) for name in _object_pointers(type(holder)))
    yield from ((each, "target") for each in getattr(holder, "targets", ()))


@cache
def _object_pointers(kind: type[bpy_struct]) -> list[str]:
    pointers = (e for e in kind.bl_rna.properties if isinstance(e, bpy.types.PointerProperty))
    pointers = (each for each in pointers if not each.is_readonly)
    return [each.identifier for each in pointers if each.fixed_type.identifier == "Object"]


def targets_of(constraint: Constraint) -> Sequence[ConstraintTarget]:
    """An Armature constraint lists its targets. Others have `target` and `subtarget` themselves."""
    return cast(Sequence[ConstraintTarget], getattr(constraint, "targets", [constraint]))


def driver_targets(curve: FCurve) -> Iterator[DriverTarget]:
    return (target for variable in curve.driver.variables for target in variable.targets)


def driver_links(owner: ID | None) -> Iterator[tuple[DriverTarget, str]]:
    animation = getattr(owner, "animation_data", None)
    for curve in animation.drivers if animation else ():
        yield from ((target, "id") for target in driver_targets(curve))


def has_rigging(armature: Object) -> bool:
    """Whether it has any constraint or driver, the gaze layer's aside."""
    stacks = (armature.constraints, *(bone.constraints for bone in armature.pose.bones))
    return any(each.name != LAYER_NAME for stack in stacks for each in stack) or any(
        LAYER_NAME not in curve.data_path for curve in compat.drivers(armature)
    )


def follows(obj: Object, armature: Object) -> bool:
    """Whether the object depends on the armature, through any chain of links."""
    found = [obj]
    for each in found:
        if each == armature:
            return True
        targets = dict.fromkeys(getattr(holder, name) for holder, name in links(each))
        found += [other for other in targets if isinstance(other, Object) and other not in found]
    return False


def relink(holder: bpy_struct, name: str, target: ID | None) -> None:
    """Point a link elsewhere, without Blender resetting a parent's or a hook's inverse matrix."""
    inverse = "matrix_parent_inverse" if name == "parent" else "matrix_inverse"
    matrix = getattr(holder, inverse).copy() if hasattr(holder, inverse) else None
    setattr(holder, name, target)
    if matrix:
        setattr(holder, inverse, matrix)
