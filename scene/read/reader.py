"""Reading a scene's description. Only its instances need other frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ... import compat
from ...engine.arrays import Bools
from ...errors import AttentionError, Problem
from ..properties import seeds, settings
from ..rig.model import BoneMapping
from . import characters, index, limits, sounds
from .body import carried, wearing
from .body.rig_problems import rig_problems
from .characters import Character
from .description import SceneDescription
from .face import shape_keys
from .face.blink_problems import blink_problems
from .frame_range import FrameRange
from .index import SceneIndex
from .notes import NoteReader, is_in
from .sampling.dependencies import DependencyIndex
from .sampling.probes import TransformProbe
from .sampling.readings import Readings
from .sampling.temp_scene import SamplingSetup
from .sight import blockers
from .things.instances import Instances
from .things.targets import Target, Targets


@dataclass(frozen=True)
class _Read:
    """One armature, as it was when it had these settings."""

    settings: Any
    character: Character | None  # None if it is broken.
    problems: list[Problem]


class SceneReader:
    """Describes one scene, and keeps the parts that an edit to a setting leaves as they are."""

    def __init__(
        self,
        scene: Scene,
        setup_of: Callable[[SceneIndex, list[Character], list[Object]], SamplingSetup],
    ) -> None:
        self._scene, self._setup_of = scene, setup_of
        self.guesses: dict[int, BoneMapping | None] = {}
        self.readings = Readings()

    def describe(self) -> SceneDescription:
        """Raises AttentionError past the limits. One character's trouble is a problem."""
        self._range = FrameRange.of(self._scene)
        self._index, new_seeds = SceneIndex(self._scene, DependencyIndex()), seeds.duplicates()
        everyone = index.characters(self._scene)
        self._armatures = {obj: self._read(obj, new_seeds.get(obj)) for obj in everyone}
        working, broken = self._working_and_broken()
        bodies = {each.obj: each.sampled_body for each in working}
        setup = partial(self._setup_of, self._index, working, broken)
        instances = Instances(self._index, self._range, list(bodies.values()), setup, self.readings)
        self._tagged = Targets(self._index, bodies, self.guesses, instances)
        self._blockers = cache(partial(blockers.read, self._index, setup, self.readings))
        return self._with_notes(None)

    def revise(self, old: SceneDescription, moved: set[int]) -> SceneDescription | None:
        """After edits to characters' settings, and to where the `moved` objects stand.

        None if that changes what is sampled, and the scene must be described anew.
        """
        if moved and self._index.instancers:
            return None
        edited = [
            obj
            for obj, read in self._armatures.items()
            if read.settings != compat.stored_values(obj, "attention")
            or (read.character and any(e.uid in moved for e in read.character.objects.values()))
        ]
        if not (edited or (moved and self._reads_places)) and old.physics == _physics(self._scene):
            return old
        new_seeds, are_alike = seeds.duplicates() if edited else {}, True
        for obj in edited:
            stored, before = self._armatures[obj].settings, self._armatures[obj].character
            self._armatures[obj] = self._read(obj, new_seeds.get(obj))
            if not (before and (now := self._armatures[obj].character)):
                return None
            if before.sampled_body != now.sampled_body or [*before.probes()] != [*now.probes()]:
                return None
            are_alike &= self._armatures[obj].settings.get("perceives") == stored.get("perceives")
            are_alike &= before.speaking == now.speaking
        new = self._with_notes(old if are_alike else None)
        return new if new.targets == old.targets and new.surroundings == old.surroundings else None

    def _read(self, obj: Object, new_seed: int | None) -> _Read:
        stored, problems = compat.stored_values(obj, "attention"), []
        try:
            return _Read(stored, _character(obj, self._index, new_seed, problems), problems)
        except AttentionError as error:
            return _Read(stored, None, [*problems, _repair(obj, str(error))])

    def _working_and_broken(self) -> tuple[list[Character], list[Object]]:
        working = [read.character for read in self._armatures.values() if read.character]
        return working, [obj for obj, read in self._armatures.items() if not read.character]

    def _with_notes(self, alike: SceneDescription | None) -> SceneDescription:
        """In `alike`, the same characters perceive the same things."""
        scene, frame_range, scene_index = self._scene, self._range, self._index
        (working, broken), targets = self._working_and_broken(), self._tagged.copy()
        problems = [each for read in self._armatures.values() for each in read.problems]

        def is_used(name: str) -> bool:
            return any(each.parameters[name] for each in working)

        # A voice is heard whether or not its owner is tagged.
        voices = [targets.of_object(each.obj) for each in working if each.speaking != 0.0]
        perceivable, is_heard = len(targets.all), is_used("use_sounds")
        heard = sounds.read(scene_index, frame_range, targets, problems) if is_heard else ()
        if working and not is_heard and settings.sounds(scene):
            message = "No character turns to sounds. Switch on Sounds under Settings > Reflexes."
            problems.append(Problem(message, ""))
        readers = [
            NoteReader(
                e.obj, e.parameters["seed"], frame_range, scene_index, targets, len(targets.all)
            )
            for e in working
        ]
        notes = [reader.read() for reader in readers]
        self._reads_places = any(reader.reads_places for reader in readers)
        limits.check_size(frame_range.frames, len(working), len(targets.all) - 1)
        if alike:
            perceives, hears = alike.perceives, alike.hears
        else:
            perceives, hears = _relations(working, targets.all[:perceivable], voices)
        problems += targets.problems
        for reader in readers:
            problems += _kept_problems(reader)
        is_blocked = is_used("use_occlusion") and (perceives.any() or is_used("follow_gaze"))
        return SceneDescription(
            frame_range=frame_range,
            characters=working,
            targets=targets.all,
            cameras=_cameras(scene, scene_index) if is_used("avoid_camera") else [],
            blockers=self._blockers() if is_blocked else [],
            physics=_physics(scene),
            perceives=perceives,
            hears=hears,
            on_chest=carried.on_chest(working, targets.all),
            sounds=heard,
            notes=notes,
            ignores=[reader.ignores for reader in readers],
            cue_faults=[reader.cue_faults for reader in readers],
            broken=broken,
            problems=list(dict.fromkeys(problems)),
            index=scene_index,
        )


def _kept_problems(reader: NoteReader) -> Iterator[Problem]:
    """Those outside the range are simply not in use."""
    name, rows = reader.armature.name, settings.character(reader.armature).kept_looks
    for at, fault in reader.kept_faults.items():
        if is_in(row := rows[at], reader.frame_range):
            frames = f"frames {row.start} to {row.end}"
            message = f"The kept look of '{name}' on {frames} is skipped. {fault}"
            yield Problem(message, name, "attention.release_skipped", "Release Skipped Looks")


def _character(
    obj: Object, scene_index: SceneIndex, new_seed: int | None, problems: list[Problem]
) -> Character:
    if settings.is_linked(obj):
        raise AttentionError(settings.linked_message(obj))
    count = len(problems)
    keys = shape_keys.usable(obj, scene_index.meshes_of_armature.get(obj, []), problems)
    has_told = len(problems) > count
    found = characters.character(obj, keys, scene_index, new_seed)
    problems += blink_problems(found, scene_index.meshes_of_armature.get(obj, []), has_told)
    problems += rig_problems(found)
    return found


def _repair(obj: Object, message: str) -> Problem:
    if settings.is_linked(obj):
        return Problem(message, obj.name, "attention.make_override", "Make Library Override")
    if settings.character(obj).format > settings.FORMAT:
        return Problem(message, obj.name)
    return Problem(message, obj.name, "attention.find_bones", "Find Bones")


def _relations(
    everyone: list[Character], targets: list[Target], voices: list[int]
) -> tuple[Bools, Bools]:
    allowed = np.ones((len(everyone), len(targets)), bool)
    rows = {each.obj: row for row, each in enumerate(everyone)}
    for column, target in enumerate(targets):
        for member in target.members:
            if member in rows:
                allowed[rows[member], column] = False
            for each in wearing.on_characters(member):
                row = rows.get(each.armature)
                if row is not None and wearing.is_worn(each, everyone[row].sampled_body.body):
                    allowed[row, column] = False
    inside_limit = {}
    for row, each in enumerate(everyone):
        if collection := settings.character(each.obj).perceives:
            if collection not in inside_limit:
                inside = set(collection.all_objects)
                inside_limit[collection] = [not inside.isdisjoint(t.members) for t in targets]
            allowed[row] &= inside_limit[collection]
    tagged = np.array([target.is_tagged for target in targets])
    company = tagged & np.array([target.sampled_body is not None for target in targets])
    company[voices] = True
    return allowed & tagged, allowed & company


def _physics(scene: Any) -> str:
    if not (world := scene.rigidbody_world):
        return ""
    cache = world.point_cache
    solver = (world.enabled, world.time_scale, world.substeps_per_frame, world.solver_iterations)
    return repr((scene.use_gravity, scene.gravity[:], solver, cache.frame_start, cache.frame_end))


def _cameras(scene: Scene, scene_index: SceneIndex) -> list[tuple[float, TransformProbe]]:
    markers = [m for m in scene.timeline_markers if m.camera and not m.camera.hide_render]
    markers.sort(key=lambda marker: marker.frame)
    cuts: list[tuple[float, Any]] = [(marker.frame, marker.camera) for marker in markers]
    if not cuts and scene.camera:
        cuts = [(0.0, scene.camera)]
    return [(frame, scene_index.place(camera)) for frame, camera in cuts]
