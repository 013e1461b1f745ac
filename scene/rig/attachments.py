"""Which armatures an object is fixed to, by parents, constraints or modifiers, at any remove."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bpy.types import Object

from ... import compat

# Those that carry a thing along. One that only turns it, or keeps it at a distance, does not.
CARRYING = {"CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION", "ARMATURE"}
# Each with the property that names what it follows.
BINDING = {"ARMATURE": "object", "SURFACE_DEFORM": "target", "MESH_DEFORM": "object"}


@dataclass(frozen=True)
class Attachment:
    armature: Object
    bone: str = ""  # Empty for the object itself, or for a skin.
    is_skinned: bool = False
    is_lasting: bool = True  # Not so if it is keyed on and off, as for a prop that is picked up.


def attachments(thing: Object) -> list[Attachment]:
    """The first armature along each of its links."""
    found: dict[Attachment, None] = {}
    # Each with the part of it that is held, or None while the thing bends with it.
    steps: list[tuple[Object, str | None, bool]] = [(thing, None, True)]
    seen = set(steps)
    for obj, held, has_lasted in steps:
        for holder, part, is_bound, lasts in _links(obj):
            lasts, grip = lasts and has_lasted, held if is_bound else part
            if holder.type != "ARMATURE":
                if (step := (holder, grip, lasts)) not in seen:
                    seen.add(step)
                    steps.append(step)
            elif holder != thing:
                found[Attachment(holder, grip or "", grip is None, lasts)] = None
    return list(found)


def holders(thing: Object) -> list[tuple[Object, str]]:
    """What carries it directly and all the time, each with its bone. The ruling one is first."""
    links = reversed(list(_links(thing)))
    return [(holder, part) for holder, part, is_bound, lasts in links if lasts and not is_bound]


def _links(thing: Any) -> Iterator[tuple[Object, str, bool, bool]]:
    """What it follows; which bone or vertex group of that; whether it bends with it; and lasts."""
    if parent := thing.parent:
        kind = thing.parent_type
        part = thing.parent_bone if kind == "BONE" else ""
        if kind.startswith("VERTEX") and parent.type == "MESH":
            part = _strongest_group(parent, thing.parent_vertices[0])
        yield parent, part, kind == "ARMATURE", True
    for modifier in thing.modifiers:
        if modifier.type in BINDING and (holder := getattr(modifier, BINDING[modifier.type])):
            yield holder, "", True, True
    for constraint in thing.constraints:
        if constraint.type not in CARRYING or not _moves_every_way(constraint):
            continue
        # Keyed values are not read, or the answer would depend on the frame.
        is_keyed = _is_switched(thing, constraint)
        if is_keyed or (constraint.enabled and constraint.influence > 0):
            for each in getattr(constraint, "targets", [constraint]):
                if each.target and (is_keyed or getattr(each, "weight", 1) > 0):
                    yield each.target, each.subtarget, False, not is_keyed


def _moves_every_way(constraint: Any) -> bool:
    return constraint.type != "COPY_LOCATION" or (
        constraint.use_x and constraint.use_y and constraint.use_z
    )


def _is_switched(thing: Object, constraint: Any) -> bool:
    path = constraint.path_from_id()
    return any(curve.data_path.startswith(path) for curve in compat.played_curves(thing))


def _strongest_group(mesh: Any, vertex: int) -> str:
    """Of those that are named after a bone."""
    rig = mesh.find_armature()
    if not rig or vertex >= len(mesh.data.vertices):
        return ""
    names = {group.index: group.name for group in mesh.vertex_groups}
    shares = [
        (each.weight, names.get(each.group, "")) for each in mesh.data.vertices[vertex].groups
    ]
    return max((each for each in shares if each[1] in rig.data.bones), default=(0, ""))[1]
