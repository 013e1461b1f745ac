"""The armatures that an object is attached to, by chains of parents, constraints or modifiers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bpy.types import Constraint, Object

from ... import compat
from .links import targets_of
from .skeleton import mesh_of

# These constraints carry an object along. One that only turns it, or limits a distance, does not.
CARRYING = {"CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION", "ARMATURE"}
# These modifiers bend a mesh along with another object, which the given property points at.
BINDING = {"ARMATURE": "object", "SURFACE_DEFORM": "target", "MESH_DEFORM": "object"}


@dataclass(frozen=True)
class Attachment:
    armature: Object
    bone: str = ""  # It is empty for a skinned mesh, and for a child of the armature object.
    is_skinned: bool = False
    is_lasting: bool = True  # False if it is keyed on and off, as for a prop that is picked up.


class _Link(NamedTuple):
    holder: Object
    part: str  # The holder's bone or vertex group.
    bends: bool = False  # The holder deforms the object, and does not just carry it.
    lasts: bool = True


def attachments(thing: Object) -> list[Attachment]:
    """The first armature along each chain of links from the object."""
    found: dict[Attachment, None] = {}
    # A step is an object, the part of it that holds `thing` (None if `thing` bends with all of
    # it), and whether the links so far last.
    steps: list[tuple[Object, str | None, bool]] = [(thing, None, True)]
    for obj, held, has_lasted in steps:
        for link in _links(obj):
            lasts, part = link.lasts and has_lasted, held if link.bends else link.part
            if link.holder.type != "ARMATURE":
                if (step := (link.holder, part, lasts)) not in steps:
                    steps.append(step)
            elif link.holder != thing:
                found[Attachment(link.holder, part or "", part is None, lasts)] = None
    return list(found)


def holders(thing: Object) -> list[tuple[Object, str]]:
    """The objects and bones that carry it directly and always, the last evaluated first."""
    return [(e.holder, e.part) for e in reversed(list(_links(thing))) if e.lasts and not e.bends]


def _links(thing: Object) -> Iterator[_Link]:
    if parent := thing.parent:
        kind = thing.parent_type
        part = thing.parent_bone if kind == "BONE" else ""
        if kind.startswith("VERTEX") and parent.type == "MESH":
            part = _strongest_bone(parent, thing.parent_vertices[0])
        yield _Link(parent, part, bends=kind == "ARMATURE")
    for modifier in thing.modifiers:
        if modifier.type in BINDING and (holder := getattr(modifier, BINDING[modifier.type])):
            yield _Link(holder, "", bends=True)
    for constraint in filter(_carries, thing.constraints):
        # Keyed values are not read, or the answer would depend on the frame.
        path = constraint.path_from_id()
        is_keyed = any(curve.data_path.startswith(path) for curve in compat.played_curves(thing))
        if is_keyed or (constraint.enabled and constraint.influence > 0):
            for each in targets_of(constraint):
                if each.target and (is_keyed or getattr(each, "weight", 1) > 0):
                    yield _Link(each.target, each.subtarget, lasts=not is_keyed)


def _carries(constraint: Constraint) -> bool:
    if constraint.type == "COPY_LOCATION":
        return all(getattr(constraint, f"use_{axis}") for axis in "xyz")
    return constraint.type in CARRYING


def _strongest_bone(mesh: Object, vertex: int) -> str:
    """The bone that has the most weight on a vertex, or ""."""
    rig, vertices = mesh.find_armature(), mesh_of(mesh).vertices
    if not rig or vertex >= len(vertices):
        return ""
    names = {group.index: group.name for group in mesh.vertex_groups}
    shares = [(each.weight, names.get(each.group, "")) for each in vertices[vertex].groups]
    return max((each for each in shares if each[1] in rig.pose.bones), default=(0, ""))[1]
