"""Which of an armature's bones the samples depend on. A doubt counts as a yes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.types import ID, Object

from ...properties import settings
from ...rig.links import LAYER_NAME, driver_links, links, links_of
from .dependencies import DependencyIndex
from .probes import BonesProbe, ColorProbe, Probe, PropertyProbe, TransformProbe

EVERY_BONE = "\0all"  # No bone can have these names.
SETTINGS = "\0settings"  # A driver reads the character's settings.
_BONE_PATH = re.compile(r'(?:pose\.)?bones\["((?:[^"\\]|\\.)*)"\]')
_BONE_FIELDS = {"pole_target": "pole_subtarget", "space_object": "space_subtarget"}


def bone_in(path: str) -> str:
    """The bone that a data path goes through, or ""."""
    found = _BONE_PATH.match(path)
    return bpy.utils.unescape_identifier(found[1]) if found else ""


def read_by(probes: Iterable[Probe], index: DependencyIndex) -> dict[Object, frozenset[str]]:
    """By armature: the bones that are sampled, or that something else which is sampled reads."""
    found: dict[Any, set[str]] = defaultdict(set)
    readers: dict[ID, bool] = {}  # With whether its modifiers count.
    for probe in probes:
        if isinstance(probe, BonesProbe):
            found[probe.obj].update(probe.bones)
        is_shape = type(probe) not in {TransformProbe, BonesProbe, PropertyProbe, ColorProbe}
        readers[probe.obj] = is_shape or readers.get(probe.obj, False)
    for obj, is_shape in list(readers.items()):
        for root in (obj, *(index.sources(obj) if is_shape else ())):  # pyright: ignore[reportArgumentType]
            readers |= {each: True for each in index.upstream(root) if each != obj}
    for reader, is_shape in readers.items():
        for holder, name in links(reader) if isinstance(reader, Object) else driver_links(reader):
            target = getattr(holder, name)
            is_read = is_shape or not isinstance(holder, bpy.types.Modifier)
            if getattr(target, "pose", None) and is_read and not _is_part_of(target, reader):
                found[target].add(_bone_of(holder, name))
    return {armature: frozenset(bones) for armature, bones in found.items()}


def _is_part_of(armature: Object, owner: ID) -> bool:
    return owner == armature or (owner == armature.data and owner.users == 1)


def with_sources(armature: Any, wanted: frozenset[str]) -> frozenset[str]:
    """These bones and all that have a say in them. "" is the object itself."""
    bones, sources = armature.pose.bones, defaultdict(list)
    if not settings.is_character(armature):
        # The edit filter does not ask what hangs from other rigs, so any of their bones may matter.
        wanted |= {EVERY_BONE}
    animations = filter(None, (armature.animation_data, armature.data.animation_data))
    for curve in (each for animation in animations for each in animation.drivers):
        targets = (each for variable in curve.driver.variables for each in variable.targets)
        sources[bone_in(curve.data_path)] += [(each, "id") for each in targets]
    solvers = defaultdict(list)
    for bone in bones:
        for each in bone.constraints:
            if each.type in {"IK", "SPLINE_IK"}:
                chain = [bone, *bone.parent_recursive]
                for link in chain[: each.chain_count + 1] if each.chain_count else chain:
                    solvers[link.name].append(bone.name)

    def direct(name: str) -> Iterator[str]:
        if name and name not in bones:
            return
        posed = bones[name] if name else armature
        ours = (each for each in posed.constraints if each.name != LAYER_NAME)
        for holder, field in (*sources[name], *(link for each in ours for link in links_of(each))):
            if getattr(holder, field) == armature:
                yield _bone_of(holder, field)
        if name:
            yield from solvers[name]
            yield from (each.name for each in _shaping(posed) if each)

    found = [*(wanted | {""})]
    seen = set(found)
    for name in found:
        found += (new := set(direct(name)) - seen)
        seen |= new
    return frozenset(seen | set(bones.keys()) if EVERY_BONE in seen else seen)


def _shaping(bone: Any) -> list[Any]:
    if bone.bone.bbone_segments == 1:
        return [bone.parent]
    handles = (bone.bbone_custom_handle_start, bone.bbone_custom_handle_end, bone.child)
    return [bone.parent, *handles]


def _bone_of(holder: Any, name: str) -> str:
    """The bone that a link to an armature reads."""
    if name == "parent":
        return {"OBJECT": "", "BONE": holder.parent_bone}.get(holder.parent_type, EVERY_BONE)
    if name != "id":
        return getattr(holder, _BONE_FIELDS.get(name, "subtarget"), EVERY_BONE)
    # A variable keeps the bone and the path that it had under another type.
    path = holder.data_path
    if path.startswith("attention"):
        return SETTINGS
    named = {holder.bone_target, bone_in(path)} - {""}
    is_clear = len(named) < 2 and (bone_in(path) or not path.startswith("pose"))
    return next(iter(named), "") if is_clear else EVERY_BONE
