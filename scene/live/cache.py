"""One scene's gaze, as a chain of stages: description, samples, choices, takes and motion.

Each stage knows how much of its own result is still true. This file passes an edit down the chain,
telling each stage what the edit puts in doubt, and `solve` fills them again.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...engine import take
from ...engine.arrays import Bools
from ...engine.inputs import SCENE_LOOKAHEAD, EngineInput, frames_needed
from ...engine.motion.arrival import LONGEST_LEAD
from ...engine.take import Take
from ..bake import removal
from ..layer import pose_backup
from ..properties import note_lists, settings
from ..read import sounds
from ..read.characters import Character
from ..read.description import SceneDescription
from ..read.engine_inputs import SceneArrays
from ..read.frame_range import FrameRange
from ..read.index import SceneIndex
from ..read.reader import Revision, SceneReader
from ..read.sampling.probes import Probe
from ..read.sampling.samples import SampleCache
from ..read.sampling.temp_scene import SamplingSetup
from . import invalidation
from .attention_cache import AttentionCache
from .edit_filter import EditFilter
from .invalidation import Changes, Edits
from .motion_cache import MotionCache
from .sight_cache import SightCache
from .take_cache import TakeCache


@dataclass
class Upkeep:
    """What is still to be done to the file, which the cache itself never changes."""

    is_tidy: bool = False  # The file has been cleared of layers that no longer fit.
    unlayered: list[int] = field(default_factory=list)  # The rows that this left with no layer.
    # Poses that the animator has not keyed, from before our writes played over them.
    poses: dict[Object, pose_backup.Pose] = field(default_factory=dict)
    # By session_uid: gaze that was found in a character's own keys, to be marked on its action.
    keyed_gaze: dict[int, str] = field(default_factory=dict)


class GazeCache:
    description: SceneDescription
    samples: SampleCache
    arrays: SceneArrays
    inputs: EngineInput
    attention: AttentionCache
    takes: TakeCache
    motion: MotionCache

    def __init__(self, scene: Scene) -> None:
        self.scene, self.edits, self.upkeep = scene, Edits(), Upkeep()
        self.revision = 0  # Goes up whenever the gaze may have changed.
        self.is_edited = False  # Whether any take has been put in doubt since the first was made.
        self.edit_filter, self._reader = EditFilter(), SceneReader(scene, _setup)
        self._describe(None)

    @property
    def rows(self) -> dict[int, int]:
        return self.description.rows

    @property
    def all_frames(self) -> range:
        return range(self.description.frame_range.frames)

    @property
    def is_behind(self) -> bool:
        """Whether there are edits to take in, including those that Blender does not report."""
        if self.edits.any or self.description.frame_range != FrameRange.of(self.scene):
            return True
        try:
            is_same = (self._list_lengths, self._sounds) == (self._lengths(), _sounds(self.scene))
        except ReferenceError:  # A character has been deleted, which is not reported yet.
            return True
        return not is_same or bool(self.description.index.rebaked())

    def frames_to_choose(self, stop: int) -> int:
        frame_range = self.description.frame_range
        return take.frames_to_choose(stop, frame_range.frames, frame_range.fps)

    def frames_to_sample(self, stop: int) -> int:
        fps = self.description.frame_range.fps
        # Whether a face has its own blinks and eye motion is judged from the whole shot.
        stop = self.all_frames.stop if self.description.has_own_faces else stop
        return frames_needed(self.frames_to_choose(stop) / fps, fps)

    def has_takes(self, stop: int) -> bool:
        """Whether the takes are true as far as the poses before `stop` need them."""
        return self.has_samples(stop) and self.takes.covers(self.frames_to_choose(stop))

    def has_samples(self, stop: int) -> bool:
        samples = self.samples
        return not samples.changes and samples.valid_frames >= self.frames_to_sample(stop)

    def sampling_setup(self) -> SamplingSetup:
        return _setup_for(self.description)

    def filter_edits(self) -> None:
        """Add the edits that Blender does not report, and drop those that changed nothing."""
        edits, old = self.edits, self.description
        edits.moved |= (rebaked := old.index.rebaked())
        edits.is_unknown |= bool(rebaked) or old.frame_range != FrameRange.of(self.scene)
        edits.is_unknown |= self._sounds != _sounds(self.scene)
        self.edit_filter.apply(edits)

    def prepare_for_edits(self) -> None:
        if self.takes.latest(0) and not self.edits.any:
            self.edit_filter.learn(self.description)

    def apply_edits(self) -> None:
        """Take in the edits since the last call. They must have been filtered."""
        edits, self.edits = self.edits, Edits(unwatched=self.edits.unwatched)
        if edits.reshaped_data:
            self._reader.guesses.clear()
        for uid in edits.images:
            self.samples.images.forget(uid)
        if self._sight.invalidate_shapes(edits.touches):
            self._choose_again(0)
        if revision := not edits.is_unknown and self._revision(edits):
            self._revise(revision)
        else:
            self._reader.readings.begin(edits.moved, edits.images)
            self._describe(self.description)
        if edits.moved or edits.is_unknown:
            self._doubt_samples(edits.touches, edits.shape_keys)

    def apply_sample_changes(self) -> None:
        """Take in what has turned out different on sampling again."""
        changes, self.samples.changes = self.samples.changes, {}
        if not changes:
            return
        first, fps = min(changes.values()), self.description.frame_range.fps
        rows, targets = invalidation.moved_by(self.description, changes)
        self.arrays.rewind(first, rows, targets)
        self._sight.invalidate_places()
        self._choose_again(first)
        reached = max(first - int(max(SCENE_LOOKAHEAD, LONGEST_LEAD) * fps) - take.SPARE_FRAMES, 0)
        self.motion.invalidate(rows, slice(reached, None))
        self._invalidate_looks_at(targets, reached)

    def apply_new_take(self, row: int, old: Take | None) -> None:
        """Only the frames near a difference from the old take are animated again."""
        frame_range, character = self.description.frame_range, self.description.characters[row]
        if old:
            changed = take.changed_frames(old, self.takes[row], frame_range.frames, frame_range.fps)
            self.motion.invalidate(row, changed)
        # With these, what is shown on a frame also depends on looks and blinks on other frames.
        if character.loop or character.lock or character.saved_take:
            self.motion.mark_unwritten(row)
        self.revision += 1

    def _revision(self, edits: Edits) -> Revision | None:
        lengths = zip(self.rows, self._list_lengths, self._lengths(), strict=True)
        resized = {uid for uid, before, now in lengths if before != now}
        edited = edits.characters | edits.listed | resized
        return self._reader.revise(self.description, edited, edits.moved)

    def _revise(self, revision: Revision) -> None:
        old, new = self.description, revision.description
        self._list_lengths = self._lengths()
        if new is old:
            return
        self.description, self.revision = new, self.revision + 1
        if revision.renoted is None:
            self.upkeep.is_tidy &= new.characters == old.characters
            self._apply_changes(invalidation.between(old, new))
        else:
            self._apply_changes(invalidation.of_notes(old, new, revision.renoted))

    def _describe(self, old: SceneDescription | None) -> None:
        self.description = new = self._reader.describe()
        self.upkeep.is_tidy, self.revision = False, self.revision + 1
        self._list_lengths, self._sounds = self._lengths(), _sounds(self.scene)
        self.edits.unwatched = new.unwatched
        self.edit_filter.describe_again()
        frames = new.frame_range.frames
        if old is None or old.frame_range != new.frame_range:
            self.samples = SampleCache(new.frame_range.start, self.frames_to_sample(frames))
            self._sight = SightCache(self.samples, _setup_for)
        self.samples.watch(new.probes())
        self._sight.describe(new)
        if old and old.physics != new.physics:
            self.samples.invalidate(lambda probe: probe.dependencies.needs_scene)
        if old and (old.frame_range, old.rows) == (new.frame_range, new.rows):
            self._apply_changes(invalidation.between(old, new))
            return
        self.arrays = SceneArrays(new, self.samples, self.frames_to_sample(frames))
        self.attention = AttentionCache(self.frames_to_choose(frames))
        self.takes, self.motion = TakeCache(len(new.rows)), MotionCache(frames, len(new.rows))
        self.is_edited = old is not None
        self._set_inputs(set())

    def _apply_changes(self, changes: Changes) -> None:
        new = self.description
        self.is_edited |= bool(changes.takes)
        if changes.are_only_notes or self.arrays.fits(new):
            self.arrays.description = new
        else:
            self.arrays = SceneArrays(
                new, self.samples, self.frames_to_sample(self.all_frames.stop)
            )
        self.takes.invalidate(changes.takes, keep_own_looks=changes.are_only_notes)
        self._invalidate_looks_at(changes.targets, 0)
        for row in changes.motion:
            self.motion.clear(row)
        if not changes.are_only_notes:
            self._set_inputs(changes.attention)

    def _set_inputs(self, choosing_again: set[int]) -> None:
        if (new := self.description).characters:
            self.inputs = self.arrays.inputs(self._sight.blocked)
            wanted = (
                (row, seed)
                for row, (each, notes) in enumerate(zip(new.characters, new.notes, strict=True))
                for seed in (each.parameters["seed"], *(e.seed for e in notes.direction.retakes))
                if not each.has_given_head
            )
            self.attention.set_members(self.inputs, wanted, choosing_again)

    def _doubt_samples(self, is_suspect: Callable[[Probe], bool], shape_keys: bool) -> None:
        self.samples.invalidate(is_suspect)
        for row, each in enumerate(self.description.characters):
            # A limit that the pose without gaze never meets can change and leave the samples alone.
            is_simple = each.sampled_body.body.is_simple_chain
            if not is_simple and any(map(is_suspect, each.pose_probes())):
                self.motion.invalidate(row)
            # The layer of a shape key has the user's own keys worked into it.
            if shape_keys and each.shape_keys:
                self.motion.mark_unwritten(row)

    def _choose_again(self, frame: int) -> None:
        self.attention.rewind(frame)
        self.takes.invalidate(self.rows.values())
        self.is_edited, self.revision = True, self.revision + 1

    def _invalidate_looks_at(self, targets: Bools, first: int) -> None:
        frame_range = self.description.frame_range
        for row in self.rows.values() if targets.any() else ():
            if not (own := self.takes.latest(row)):
                continue
            looking = own.frames_on(np.flatnonzero(targets))
            if looking[first:].any():
                looking[:first] = False
                looking = np.append(looking, np.zeros(frame_range.frames, bool))
                reached = take.reach_of(looking, own, frame_range.fps)
                self.motion.invalidate(row, reached[: frame_range.frames])
                self.takes.invalidate([row])

    def _lengths(self) -> list[list[int]]:
        return [note_lists.lengths(each.obj) for each in self.description.characters]


def _sounds(scene: Scene) -> list[object]:
    """Blender reports neither a sound that is removed from the list, nor a speaker's volume."""
    return [len(settings.sounds(scene)), *map(sounds.volume_of, bpy.data.speakers)]


def _setup_for(description: SceneDescription) -> SamplingSetup:
    return _setup(description.index, description.characters, description.broken)


def _setup(index: SceneIndex, characters: list[Character], broken: list[Object]) -> SamplingSetup:
    armatures = [each.obj for each in characters]
    objects = [joint.obj for each in characters for joint in each.objects]
    objects += [each.twin for each in characters if each.twin]
    baked = filter(settings.is_baked, armatures + objects)
    return SamplingSetup(
        index.scene,
        index.dependency_index,
        layered=[*filter(settings.may_change, armatures + broken), *objects],
        copies=dict.fromkeys(baked, removal.take_off_copy),
        clear_keys=removal.take_off_copy,
    )
