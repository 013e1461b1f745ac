"""Reading a scene's description. Only its instances need other frames."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ... import compat
from ...engine.arrays import Bools
from ...engine.notes.value import Notes
from ...errors import AttentionError, Problem
from ..properties import note_lists, seeds, settings
from ..rig.model import BoneMapping
from . import characters, index, limits, sounds
from .body import carried, wearing
from .body.rig_problems import rig_problems
from .characters import Character, Needs
from .description import SceneDescription
from .face import shape_keys
from .face.blink_problems import blink_problems, lid_problems
from .frame_range import FrameRange
from .index import SceneIndex
from .notes import NoteChecker
from .sampling.dependencies import DependencyIndex
from .sampling.probes import AnimatedValue, TransformProbe
from .sampling.readings import Readings
from .sampling.temp_scene import SamplingSetup
from .sight import blockers
from .things.instances import Instances
from .things.targets import Target, Targets


@dataclass(frozen=True)
class _Read:
    """One armature, as it was when it had these settings and notes."""

    settings: dict[str, object]
    notes: Notes
    character: Character | None  # None if it is broken.
    problems: list[Problem]


@dataclass(frozen=True)
class Revision:
    """A description after edits that leave the same things to be sampled."""

    description: SceneDescription
    renoted: set[int] | None  # If nothing has changed but notes: the rows whose notes have.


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
        return self._assemble(None)

    def revise(self, old: SceneDescription, edited: set[int], moved: set[int]) -> Revision | None:
        """Take in edits to characters, and to where objects stand. The sets are of session_uid.

        None if they change what is sampled, and the scene must be described anew.
        """
        if moved and self._index.instancers:
            return None
        changed, renoted = [], set()
        for obj, read in self._armatures.items():
            uid, eyeballs = obj.session_uid, read.character.objects if read.character else {}
            if any(each.uid in moved for each in eyeballs.values()):
                changed.append(obj)
            elif uid in moved and read.character and self._has_another_face(read.character):
                return None
            elif uid in edited or not read.character:
                notes = note_lists.read(obj)
                if read.settings != _settings_of(obj) or Needs.of(notes) != Needs.of(read.notes):
                    changed.append(obj)
                elif notes != read.notes and read.character:
                    self._armatures[obj] = replace(read, notes=notes)
                    renoted.add(old.rows[uid])
        reads_places = moved and any(each.reads_places for each in old.notes)
        if changed or reads_places or old.physics != _physics(self._scene):
            new = self._with_settings(old, changed)
            return new and Revision(new, None)
        notes, count = list(old.notes), len(self._checker.targets.all)
        for row in renoted:
            character = old.characters[row]
            notes[row] = self._checker.check(character, self._armatures[character.obj].notes)
        if len(self._checker.targets.all) > count:
            return None
        return Revision(replace(old, notes=notes) if renoted else old, renoted)

    def _has_another_face(self, character: Character) -> bool:
        return character.own_face != characters.own_face_of(character, self._index)

    def _with_settings(
        self, old: SceneDescription, edited: list[Object]
    ) -> SceneDescription | None:
        new_seeds, are_alike = seeds.duplicates() if edited else {}, True
        for obj in edited:
            stored, before = self._armatures[obj].settings, self._armatures[obj].character
            self._armatures[obj] = self._read(obj, new_seeds.get(obj))
            if not (before and (now := self._armatures[obj].character)):
                return None
            if before.sampled_body != now.sampled_body or [*before.probes()] != [*now.probes()]:
                return None
            are_alike &= self._armatures[obj].settings.get("perceives") == stored.get("perceives")
            are_alike &= (before.speaking, before.has_given_head) == (
                now.speaking,
                now.has_given_head,
            )
        new = self._assemble(old if are_alike else None)
        is_same = (new.targets, new.hidden) == (old.targets, old.hidden)
        return new if is_same and new.surroundings == old.surroundings else None

    def _read(self, obj: Object, new_seed: int | None) -> _Read:
        stored, notes, problems = _settings_of(obj), note_lists.read(obj), []
        try:
            found = _character(obj, Needs.of(notes), self._index, new_seed, problems)
            return _Read(stored, notes, found, problems)
        except AttentionError as error:
            return _Read(stored, notes, None, [*problems, _repair(obj, str(error))])

    def _working_and_broken(self) -> tuple[list[Character], list[Object]]:
        working = [read.character for read in self._armatures.values() if read.character]
        return working, [obj for obj, read in self._armatures.items() if not read.character]

    def _assemble(self, alike: SceneDescription | None) -> SceneDescription:
        """`alike` is an earlier description in which the same characters perceive the same."""
        scene, frame_range, scene_index = self._scene, self._range, self._index
        (working, broken), targets = self._working_and_broken(), self._tagged.copy()
        problems = [each for read in self._armatures.values() for each in read.problems]

        def is_used(name: str) -> bool:
            return any(each.parameters[name] for each in working)

        # A voice is heard whether or not its owner is tagged.
        voices = [targets.of_object(each.obj) for each in working if each.speaking != 0.0]
        # A head that is animated may turn to any other character.
        has_given = any(each.has_given_head for each in working)
        faces = [targets.of_object(each.obj) for each in working if has_given and working[1:]]
        perceivable, is_heard = len(targets.all), is_used("use_sounds")
        heard = sounds.read(scene_index, frame_range, targets, problems) if is_heard else ()
        if working and not is_heard and settings.sounds(scene):
            message = "No character turns to sounds. Switch on Sounds under Settings > Reflexes."
            problems.append(Problem(message, ""))
        is_followed = is_used("follow_gaze")
        self._checker = NoteChecker(
            frame_range, scene_index, targets, len(targets.all), is_followed
        )
        notes = [self._checker.check(each, self._armatures[each.obj].notes) for each in working]
        limits.check_size(frame_range.frames, len(working), len(targets.all) - 1)
        if alike:
            perceives, hears = alike.perceives, alike.hears
        else:
            perceives, hears = _relations(working, targets.all[:perceivable], voices, faces)
        problems += targets.problems
        is_blocked = is_used("use_occlusion") and (perceives.any() or is_followed or faces)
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
            hidden=[_hidden(each.obj, scene_index) for each in working] if is_followed else [],
            broken=broken,
            problems=list(dict.fromkeys(problems)),
            index=scene_index,
        )


def _settings_of(armature: Object) -> dict[str, object]:
    """All that is stored on a character but its notes."""
    stored = compat.stored_values(armature, "attention")
    return {name: stored[name] for name in stored.keys() - note_lists.PROPERTIES}


def _hidden(armature: Object, scene_index: SceneIndex) -> tuple[AnimatedValue, ...]:
    solids = scene_index.meshes_of_armature.get(armature) or [armature]
    return tuple(scene_index.hidden(each, with_instances=True, follow=False) for each in solids)


def _character(
    obj: Object,
    needs: Needs,
    scene_index: SceneIndex,
    new_seed: int | None,
    problems: list[Problem],
) -> Character:
    if settings.is_linked(obj):
        raise AttentionError(settings.linked_message(obj))
    count = len(problems)
    keys = shape_keys.usable(obj, scene_index.meshes_of_armature.get(obj, []), problems)
    has_told = len(problems) > count
    found = characters.character(obj, needs, keys, scene_index, new_seed)
    problems += blink_problems(found, scene_index.meshes_of_armature.get(obj, []), has_told)
    problems += lid_problems(found, needs)
    problems += rig_problems(found)
    return found


def _repair(obj: Object, message: str) -> Problem:
    if settings.is_linked(obj):
        return Problem(message, obj.name, "attention.make_override", "Make Library Override")
    if settings.character(obj).format > settings.FORMAT:
        return Problem(message, obj.name)
    return Problem(message, obj.name, "attention.find_bones", "Find Bones")


def _relations(
    everyone: list[Character], targets: list[Target], voices: list[int], faces: list[int]
) -> tuple[Bools, Bools]:
    allowed = np.ones((len(everyone), len(targets)), bool)
    rows = {obj: row for row, each in enumerate(everyone) for obj in (each.obj, each.twin) if obj}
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
    company = np.tile(company, (len(everyone), 1))
    company[np.ix_([row for row, each in enumerate(everyone) if each.has_given_head], faces)] = True
    return allowed & tagged, allowed & company


def _physics(scene: Scene) -> str:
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
