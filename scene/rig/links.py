"""The places where one object points at another: its parent, constraints, modifiers and drivers."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from bpy.types import Object

from ... import compat

LAYER_NAME = "Gaze Layer"  # Our own constraint, which is no part of the user's rig.


def links(obj: Any) -> Iterator[tuple[Any, str]]:
    """Each place where an object points at another ID, as a holder and a property's name."""
    yield obj, "parent"
    bones = obj.pose.bones if obj.pose else ()
    for holder in (*obj.constraints, *obj.modifiers, *(c for b in bones for c in b.constraints)):
        if holder.name != LAYER_NAME:
            yield from links_of(holder)
    yield from driver_links(obj)


def links_of(holder: Any) -> Iterator[tuple[Any, str]]:
    """Those of one constraint or modifier."""
    yield from ((holder, name) for name in _object_pointers(type(holder)))
    yield from ((each, "target") for each in getattr(holder, "targets", ()))


@cache
def _object_pointers(kind: Any) -> list[str]:
    pointers = (each for each in kind.bl_rna.properties if each.type == "POINTER")
    pointers = (each for each in pointers if not each.is_readonly)
    return [each.identifier for each in pointers if each.fixed_type.identifier == "Object"]


def driver_links(owner: Any) -> Iterator[tuple[Any, str]]:
    animation = getattr(owner, "animation_data", None)
    for curve in animation.drivers if animation else ():
        for variable in curve.driver.variables:
            yield from ((target, "id") for target in variable.targets)


def has_rigging(armature: Any) -> bool:
    """Whether it has any constraint or driver, the gaze layer's aside."""
    stacks = (armature.constraints, *(bone.constraints for bone in armature.pose.bones))
    return any(each.name != LAYER_NAME for stack in stacks for each in stack) or any(
        LAYER_NAME not in curve.data_path for curve in compat.drivers(armature)
    )


def follows(obj: Object, armature: Object) -> bool:
    """Whether the armature has a say in the object, at any remove."""
    found = [obj]
    for each in found:
        if each == armature:
            return True
        targets = dict.fromkeys(getattr(holder, name) for holder, name in links(each))
        found += [other for other in targets if isinstance(other, Object) and other not in found]
    return False


def relink(holder: Any, name: str, target: Any) -> None:
    """Blender would work out the inverse matrix of a parent or a hook anew."""
    inverse = "matrix_parent_inverse" if name == "parent" else "matrix_inverse"
    matrix = getattr(holder, inverse).copy() if hasattr(holder, inverse) else None
    setattr(holder, name, target)
    if matrix:
        setattr(holder, inverse, matrix)
