"""The things that can be looked at: perceivables, speakers, and whatever a cue names."""

import copy
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace

from bpy.types import Collection, Object

from ....errors import AttentionError, Problem
from ...properties import settings
from ...rig import detect
from ...rig.model import Anatomy, BoneMapping, Triple
from ...rig.resolve import resolve
from .. import characters, index
from ..characters import SampledBody
from ..index import SceneIndex
from ..materials import shader_color
from ..sampling.probes import (
    AnimatedValue,
    BonesProbe,
    BoundsProbe,
    ColorProbe,
    Probe,
    TransformProbe,
)
from .instances import Instances, Tag
from .survey import Survey, Track


@dataclass(frozen=True)
class LookAtPoint:
    """A point that rides on an object, or on one of its bones."""

    place: TransformProbe
    pose: BonesProbe | None
    offset: Triple


@dataclass(frozen=True)
class Target:
    # What the user calls it. It is None for the first target, which stands for nothing.
    owner: Object | Collection | None = field(default=None, compare=False)
    members: tuple[Object, ...] = field(default=(), compare=False)
    # The members and their children, which do not hide it.
    own_object_ids: frozenset[int] = frozenset()
    parts: tuple[tuple[TransformProbe, BoundsProbe], ...] = ()
    sampled_body: SampledBody | None = None  # In place of parts: a body, looked at in the face.
    look_at_point: LookAtPoint | None = None
    colors: tuple[ColorProbe, ...] | float = 0.0
    hidden: tuple[AnimatedValue, ...] = (0.0,)  # It is unseen when all of these are on.
    importance: AnimatedValue = 1.0
    never_tires: bool = False
    is_tagged: bool = False
    lands: bool = False  # It is a rigid body, which makes a sound when it falls on something.
    track: Track | None = None  # In place of parts: one of the owner's instances.

    @property
    def bone(self) -> str:
        point = self.look_at_point
        return point.pose.bones[0] if point and point.pose and not self.is_tagged else ""

    @property
    def instance(self) -> str:
        return self.track.key if self.track else ""

    def probes(self) -> Iterator[Probe]:
        found: list[object] = [self.importance, self.track and self.track.place, *self.hidden]
        found += (probe for part in self.parts for probe in part)
        for posed in filter(None, (self.sampled_body, self.look_at_point)):
            found += (posed.place, posed.pose)
        found += self.colors if isinstance(self.colors, tuple) else ()
        return (each for each in found if isinstance(each, Probe))


class Targets:
    """Builds the list, with each thing in it once."""

    def __init__(
        self,
        scene: SceneIndex,
        sampled_bodies: dict[Object, SampledBody],
        guesses: dict[int, BoneMapping | None],
        instances: Instances,
    ) -> None:
        """`guesses` remembers the bones that were found on armatures that are not characters."""
        self._scene_index, self._sampled_bodies = scene, sampled_bodies
        self._guesses, self._instances = guesses, instances
        self.problems: list[Problem] = []
        self.all = [Target()]
        self._index: dict[Hashable, int] = {}
        # Instancers whose instances are things of their own, each with the owner of its tag.
        self._split: dict[Object, Tag] = {}
        owners = index.tagged(scene.scene)
        for owner in owners:
            if isinstance(owner, Object):
                self._add_object(owner, owner)
        for owner in owners:
            if isinstance(owner, Collection):
                self._add_collection(owner)
        for obj in scene.instancers if sampled_bodies else ():
            if obj in self._split or (self._may_split(obj) and instances.has_tagged_source(obj)):
                self._flag_simulation(obj)
                survey = self._survey(obj)
                for track in survey.tracks(instances.candidates(survey)):
                    self._add((obj, None, track.key), self._instance(obj, track, True))

    def copy(self) -> "Targets":
        """A list that can be added to without changing this one."""
        other = copy.copy(self)
        other.all, other._index, other.problems = [*self.all], {**self._index}, [*self.problems]
        return other

    def of_instance(self, obj: Object, key: str) -> int | None:
        """The index of one of the object's instances, or None if it has no such instance."""
        if (thing := self._instances.find(survey := self._survey(obj), key)) is None:
            return None
        (track,) = survey.tracks([thing])
        if (place := (obj, None, track.key)) not in self._index:
            self._add(place, self._instance(obj, track, False))
        return self._index[place]

    def of_object(self, obj: Object, bone: str = "") -> int:
        key = (obj, bone) if bone else obj
        if key not in self._index:
            self._add(key, self._object(obj, None, bone))
        return self._index[key]

    def of_collection(self, collection: Collection) -> int:
        """The index of the collection as one thing."""
        if collection not in self._index:
            self._add(collection, self._whole(collection, None))
        return self._index[collection]

    def _add(self, key: Hashable, target: Target) -> None:
        self._index[key] = len(self.all)
        self.all.append(target)

    def _add_object(self, obj: Object, tag: Tag) -> None:
        reaches = tag == obj or settings.perceivable(tag).use_instances
        if reaches and obj in self._scene_index.instancers and self._may_split(obj):
            self._split[obj] = tag
            if not len((survey := self._survey(obj)).ids):
                del self._split[obj]
            elif not survey.has_own:
                return
        self._add(obj, self._object(obj, tag))

    def _may_split(self, obj: Object) -> bool:
        stored = settings.stored_perceivable(obj)
        is_one = stored and (stored.as_one or stored.use_point)
        return not is_one and self._scene_index.switched_off(obj) != 1.0

    def _survey(self, obj: Object) -> Survey:
        return self._instances.survey(obj, self._split.get(obj), self._anatomy)

    def _instance(self, obj: Object, track: Track, is_tagged: bool) -> Target:
        sources = filter(None, (each.obj for each in track.sources))
        target = Target(obj, (obj, *sources), track=track)
        if not (is_tagged and (tag := track.sources[0].tag)):
            return target
        return self._with_tag(target, tag, (), (self._scene_index.switched_off(obj),))

    def _add_collection(self, collection: Collection) -> None:
        inside = set(collection.all_objects)
        # A character is one thing, however many meshes it is made of.
        rigs = self._scene_index.armature_of_mesh
        members = [each for each in collection.all_objects if rigs.get(each) not in inside]
        if not settings.perceivable(collection).as_one:
            for obj in members:
                if obj not in self._index and obj not in self._split and obj.type != "CAMERA":
                    self._add_object(obj, collection)
        elif inside:
            self._add(collection, self._whole(collection, collection))

    def _whole(self, collection: Collection, tag: Collection | None) -> Target:
        every = tuple(collection.all_objects)
        solid = tuple(o for o in every if o.type not in {"ARMATURE", "CAMERA", "EMPTY", "LIGHT"})
        return self._target(collection, tag, every, solid or every)

    def _object(self, obj: Object, tag: Tag | None, bone: str = "") -> Target:
        meshes = tuple(self._scene_index.meshes_of_armature.get(obj, ()))
        stored = settings.stored_perceivable(obj)
        offset = tuple(stored.point) if stored and stored.use_point and not bone else None
        bone = bone or (stored.bone if stored and obj.pose else "")
        if bone and bone not in obj.pose.bones:
            message = f"'{obj.name}' has no bone '{bone}' to look at. Choose it again."
            self.problems.append(Problem(message, obj.name))
            bone = ""
        place, look_at_point = self._scene_index.place(obj), None
        if bone or offset:
            pose = BonesProbe(obj, place.dependencies, place.uid, place.varies, (bone,))
            look_at_point = LookAtPoint(place, pose if bone else None, offset or (0.0, 0.0, 0.0))
        return self._target(
            obj, tag, (obj, *meshes), meshes or (obj,), self._sampled_body(obj), look_at_point
        )

    def _target(
        self,
        owner: Object | Collection,
        tag: Tag | None,
        members: tuple[Object, ...],
        solids: tuple[Object, ...],
        sampled_body: SampledBody | None = None,
        look_at_point: LookAtPoint | None = None,
    ) -> Target:
        scene = self._scene_index
        # The instances of an object that is split are things of their own.
        whole = [(o, owner != o or o not in self._split) for o in solids]
        parts = () if sampled_body else whole
        parts = tuple((scene.place(o), scene.bounds(o, True, is_whole)) for o, is_whole in parts)
        for obj in () if sampled_body else solids:
            self._flag_simulation(obj)
        own = frozenset(o.session_uid for top in members for o in (top, *scene.descendants(top)))
        target = Target(owner, members, own, parts, sampled_body, look_at_point)
        if tag is None:
            return target
        colors = tuple(scene.color(obj) for obj in solids)
        hidden = tuple(scene.hidden(o, is_whole, not sampled_body) for o, is_whole in whole)
        return self._with_tag(target, tag, colors, hidden)

    def _with_tag(
        self,
        target: Target,
        tag: Tag,
        colors: tuple[ColorProbe, ...],
        hidden: tuple[AnimatedValue, ...],
    ) -> Target:
        stored = settings.perceivable(tag)
        importance = stored.importance
        if isinstance(tag, Object):
            importance = self._scene_index.signal(tag, "attention_perceivable.importance")
        return replace(
            target,
            colors=shader_color.term_of(stored.color) if stored.use_color else colors,
            hidden=hidden,
            importance=importance,
            never_tires=stored.never_tires,
            is_tagged=True,
            lands=any(e.rigid_body and e.rigid_body.type == "ACTIVE" for e in target.members),
        )

    def _sampled_body(self, obj: Object) -> SampledBody | None:
        if obj.type != "ARMATURE" or obj in self._sampled_bodies:
            return self._sampled_bodies.get(obj)
        body = self._anatomy(obj, self._scene_index.meshes_of_armature.get(obj, []))
        return body and characters.sampled_body(obj, body, self._scene_index)

    def _anatomy(self, obj: Object, meshes: list[Object]) -> Anatomy | None:
        if obj in self._sampled_bodies:
            return self._sampled_bodies[obj].body
        if obj.session_uid not in self._guesses:
            try:
                found = detect.find(obj, meshes, with_controls=False)
            except AttentionError:
                found = None
            self._guesses[obj.session_uid] = found
        mapping = self._guesses[obj.session_uid]
        return mapping and resolve(obj, mapping)

    def _flag_simulation(self, obj: Object) -> None:
        for each in (obj, *self._scene_index.source_objects(obj)):
            for kind in self._instances.unbaked(each) if each.modifiers else ():
                message = (
                    f"'{each.name}' has {kind}, which the gaze can follow only when baked. "
                    "Bake the simulation, or tag an empty that moves with it."
                )
                self.problems.append(Problem(message, each.name))
