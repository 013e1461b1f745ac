"""Which instances can be looked at: those that a tag reaches, up to a limit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Collection, Modifier, Object

from ....engine import take
from ....engine.arrays import Floats, length, unit
from ....engine.geometry import transform
from ....engine.inputs import frames_needed
from ...properties import settings
from ...rig import skin
from ...rig.model import Anatomy
from .. import limits
from ..characters import SampledBody
from ..frame_range import FrameRange
from ..index import SceneIndex
from ..materials import color
from ..sampling import modifiers, samples
from ..sampling.readings import Readings
from ..sampling.temp_scene import SamplingSetup
from . import simulations
from .instance_keys import InstanceKey
from .survey import Changes, Source, Survey

MOST_INSTANCES = 200  # One instancer gives at most this many things to look at.
MOST_VIEWS = 32  # They are chosen as seen by this many characters, at this many moments.
AHEAD = 4  # The higher this power, the more an instance in front of a face is preferred.

Tag = Object | Collection
FaceOf = Callable[[Object, list[Object]], Anatomy | None]  # It takes an armature and its meshes.


class Instances:
    """Reads each instancer of a scene once. A source is an object that is instanced."""

    def __init__(
        self,
        scene: SceneIndex,
        frame_range: FrameRange,
        bodies: Sequence[SampledBody],
        setup: Callable[[], SamplingSetup],
        readings: Readings,
    ) -> None:
        self._scene, self._range, self._bodies = scene, frame_range, bodies
        self._setup, self._readings = setup, readings
        self._surveys: dict[Object, Survey] = {}

    def has_tagged_source(self, instancer: Object) -> bool:
        return any(self._tag_of(each) for each in self._scene.source_objects(instancer))

    def survey(self, obj: Object, tag: Tag | None, face_of: FaceOf) -> Survey:
        """The instancer over the whole take. Instances whose source has no tag get `tag`."""
        if obj not in self._surveys:
            limits.check_size(self._range.frames, len(self._bodies), 1)
            fps, start = self._range.fps, self._range.start
            chosen = take.frames_to_choose(self._range.frames, self._range.frames, fps)
            sources = dict(self._sources(self._scene.source_objects(obj), tag, face_of))
            frames = range(start, start + frames_needed(chosen / fps, fps))
            self._surveys[obj] = self._read(obj, sources, frames)
        return self._surveys[obj]

    def _read(self, obj: Object, sources: Mapping[int, Source], frames: range) -> Survey:
        scene, images = self._scene, self._readings.images
        shown = (obj, *scene.source_objects(obj))
        is_painted, opacity = any(map(color.color_is_animated, shown)), scene.opacity(obj)
        varies = is_painted or opacity.varies or scene.dependency_index.deforms(obj)
        place, dependencies = scene.place(obj), scene.appearance(obj)
        changes = Changes(varies, is_painted, dependencies.needs_scene)
        # Blender does not report edits to these, so they are a part of the key.
        unreported = (opacity.state, modifiers.rendered(obj), *(each.color[:] for each in shown))
        return self._readings.get(
            (place, self._range, frames, varies, *sources.items(), unreported),
            dependencies.ids | {each.session_uid for each in scene.materials(obj)},
            lambda: Survey(self._setup(), place, sources, frames, changes, images),
        )

    def find(self, survey: Survey, text: str) -> int | None:
        """The thing that a kept look's `instance` names, or None if that cannot be told."""
        key = InstanceKey.parse(text)
        if key is None or key.frame is None:
            return key and survey.thing_with(key.id)
        then = survey
        if not survey.has_read(key.frame):
            then = self._read(survey.place.obj, survey.sources, range(key.frame, key.frame + 1))
        lineup = then.lineup(key.frame)
        piece = lineup and lineup.find(key)
        return None if piece is None else survey.thing_with(piece)

    def candidates(self, survey: Survey) -> list[int]:
        """The tagged things, or the most prominent of them if there are too many."""
        if len(survey.tagged) <= MOST_INSTANCES:
            return survey.tagged.tolist()
        views = self._views()
        return self._readings.get(
            (survey, views.tobytes()),
            frozenset(),
            lambda: _most_prominent(survey, views, self._step),
        )

    def unbaked(self, obj: Object) -> Iterator[str]:
        """The object's simulations that are not baked, in words for a message."""
        ids = self._scene.dependency_index.of_shape(obj).ids

        def is_baked(modifier: Modifier) -> bool:
            key = (obj.session_uid, modifier.name, self._range)
            return self._readings.get(
                key, ids, lambda: simulations.has_bake(self._setup(), modifier, self._range)
            )

        return simulations.unbaked(obj, is_baked)

    def _sources(
        self, objects: Sequence[Object], fallback: Tag | None, face_of: FaceOf
    ) -> Iterator[tuple[int, Source]]:
        """The Source of each object, by session_uid. The one at 0 is for plain geometry."""
        yield 0, Source(None, fallback, fallback.session_uid if fallback else 0)
        bodies = skin.bodies(objects)
        armatures = {mesh: armature for armature, meshes in bodies.items() for mesh in meshes}
        for obj in objects:
            root = armatures.get(obj, obj)
            tag = (
                obj if _tags_instances(obj) else self._tag_of(root) or self._tag_of(obj) or fallback
            )
            while root.parent in objects:
                root = root.parent
            if isinstance(tag, Collection) and settings.perceivable(tag).as_one:
                root = tag
            stored, look_at = settings.stored_perceivable(obj), None
            bone = stored.bone if stored and obj.pose and stored.bone in obj.pose.bones else ""
            if stored and (bone or stored.use_point):
                look_at = bone, tuple(stored.point) if stored.use_point else (0.0, 0.0, 0.0)
            elif obj in bodies and (body := face_of(obj, bodies[obj])):
                look_at = body.head, body.eye_point
            uid, name = tag.session_uid if tag else 0, obj.data.name if obj.data else ""
            yield obj.session_uid, Source(obj, tag, uid, root.session_uid, look_at, name, obj.name)

    def _tag_of(self, source: Object) -> Tag | None:
        return source if _tags_instances(source) else self._collection_tags.get(source)

    @cached_property
    def _collection_tags(self) -> dict[Object, Collection]:
        """A collection that is instanced need not be in the scene. The innermost tag wins."""
        tagged = sorted(
            filter(_tags_instances, bpy.data.collections), key=lambda e: -len(e.all_objects)
        )
        return {obj: each for each in tagged for obj in each.all_objects}

    @property
    def _step(self) -> int:
        """The frames between two views: a second, or more in a long take."""
        return max(round(self._range.fps), -(-self._range.frames // MOST_VIEWS))

    def _views(self) -> Floats:
        """(moments, characters, 2, 3): the eyes and the way they face, without gaze."""
        bodies = self._bodies[:: -(-len(self._bodies) // MOST_VIEWS)]
        probes = [probe for each in bodies for probe in (each.place, each.pose)]
        # Rigid bodies must be played through every frame.
        step = 1 if any(each.dependencies.needs_scene for each in probes) else self._step

        def read() -> Floats:
            frames = range(self._range.start, self._range.end + 1, step)
            tables = samples.read(self._setup(), probes, frames, self._readings.images)
            views = []
            for each, place, pose in zip(bodies, tables[::2], tables[1::2], strict=True):
                head = place.reshape(-1, 4, 4) @ each.bone(pose, each.body.head)
                ahead = unit(head[:, :3, :3] @ np.reshape(each.face_axes, (3, 3))[:, 0])
                views.append([transform(head, np.array(each.body.eye_point)), ahead])
            # Rounded, since taking a bake off a copy leaves the last digits different.
            return np.array(views).transpose(2, 0, 1, 3)[:: self._step // step].round(3)

        ids = frozenset().union(*(each.dependencies.ids for each in probes))
        return self._readings.get((*bodies, self._range), ids, read)


def _tags_instances(owner: Tag) -> bool:
    return settings.is_tagged(owner) and settings.perceivable(owner).use_instances


def _most_prominent(survey: Survey, views: Floats, step: int) -> list[int]:
    """The things that at some moment look largest to a character, favouring what is ahead."""
    best = np.zeros(len(survey.ids))
    for frame, table in survey.tables.items():
        boxes = table.boxes()
        sizes = length(length(boxes[..., :3])) * table.of_each("is_seen")
        things = survey.thing_of[np.searchsorted(survey.ids, table.ids)]
        moment = min((frame - survey.frames.start) // step, len(views) - 1)
        then = views if survey.is_local else views[moment]
        then, score = np.unique(then.reshape(-1, 6), axis=0), np.zeros(len(sizes))
        for view in then[:: -(-len(then) // (2 * MOST_VIEWS))]:
            offsets = boxes[..., 3] - view[:3]
            distances = length(offsets) + 1e-9
            facing = (1 + offsets @ view[3:] / distances) / 2
            score = np.maximum(score, sizes / distances * facing**AHEAD)
        np.maximum.at(best, things, score)
    ranked = np.argsort(-best[survey.tagged], kind="stable")
    return np.sort(survey.tagged[ranked[:MOST_INSTANCES]]).tolist()
