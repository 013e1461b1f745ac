"""Which of an armature's bones the samples depend on. When in doubt, a bone counts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import bpy
from bpy.types import ID, DriverTarget, Object, PoseBone, bpy_struct

from .... import compat
from ...properties import settings
from ...rig.links import LAYER_NAME, driver_links, links, links_of
from ..graphs import reachable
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
    """For each armature, the bones that are sampled or that another sampled object depends on."""
    found: dict[Object, set[str]] = defaultdict(set)
    readers: dict[ID, bool] = {}  # True where the shape is sampled, so that modifiers count.
    for probe in probes:
        if isinstance(probe, BonesProbe):
            found[probe.obj].update(probe.bones)
        is_shape = type(probe) not in {TransformProbe, BonesProbe, PropertyProbe, ColorProbe}
        readers[probe.obj] = is_shape or readers.get(probe.obj, False)
    for obj, is_shape in list(readers.items()):
        for root in (obj, *(index.sources(obj) if is_shape else ())):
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


def with_sources(armature: Object, wanted: frozenset[str]) -> frozenset[str]:
    """These bones and all that can move them. "" is the object itself."""
    bones, sources = armature.pose.bones, defaultdict(list)
    if not settings.is_character(armature):
        # The edit filter does not ask what hangs from other rigs, so any of their bones may matter.
        wanted |= {EVERY_BONE}
    for curve in (*compat.drivers(armature), *compat.drivers(armature.data)):
        targets = (each for variable in curve.driver.variables for each in variable.targets)
        sources[bone_in(curve.data_path)] += [(each, "id") for each in targets]
    solvers = defaultdict(list)
    for bone in bones:
        for each in bone.constraints:
            if each.type in {"IK", "SPLINE_IK"}:
                chain, count = [bone, *bone.parent_recursive], each.path_resolve("chain_count")
                for link in chain[: count + 1] if count else chain:
                    solvers[link.name].append(bone.name)

    def direct(name: str) -> Iterator[str]:
        if name and name not in bones:
            return
        posed = bones[name] if name else armature
        users = (each for each in posed.constraints if each.name != LAYER_NAME)
        for holder, field in (*sources[name], *(link for each in users for link in links_of(each))):
            if getattr(holder, field) == armature:
                yield _bone_of(holder, field)
        if name:
            yield from solvers[name]
            yield from (each.name for each in _shaping(bones[name]) if each)

    found = frozenset(reachable(wanted | {""}, direct))
    return found.union(bones.keys()) if EVERY_BONE in found else found


def _shaping(bone: PoseBone) -> list[PoseBone | None]:
    """Its parent, and for a Bendy Bone the bones that bend it."""
    if bone.bone.bbone_segments == 1:
        return [bone.parent]
    handles = (bone.bbone_custom_handle_start, bone.bbone_custom_handle_end, bone.child)
    return [bone.parent, *handles]


def _bone_of(holder: bpy_struct, name: str) -> str:
    """The bone that a link to an armature reads."""
    if isinstance(holder, Object):
        return {"OBJECT": "", "BONE": holder.parent_bone}.get(holder.parent_type, EVERY_BONE)
    if not isinstance(holder, DriverTarget):
        return getattr(holder, _BONE_FIELDS.get(name, "subtarget"), EVERY_BONE)
    # A driver variable keeps its old bone and path when its type is changed, so both are checked.
    path = holder.data_path
    if path.startswith("attention"):
        return SETTINGS
    named = {holder.bone_target, bone_in(path)} - {""}
    is_clear = len(named) < 2 and (bone_in(path) or not path.startswith("pose"))
    return next(iter(named), "") if is_clear else EVERY_BONE
