"""One scene's gaze, from samples to channels, and how much of each stage is still true.

Samples and choices hold for a number of frames from the start, since each choice follows from the
last. A take holds or not as a whole, and is cheap. Motion holds frame by frame.
"""

import weakref
from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...engine import take
from ...engine.arrays import Bools, Floats, Ints
from ...engine.inputs import SCENE_LOOKAHEAD, EngineInput, frames_needed
from ...engine.motion.arrival import LONGEST_LEAD
from ...engine.take import Take
from ..bake import removal
from ..properties import settings
from ..read import sounds
from ..read.characters import Character
from ..read.description import SceneDescription
from ..read.engine_inputs import SceneArrays
from ..read.frame_range import FrameRange
from ..read.index import SceneIndex
from ..read.reader import SceneReader
from ..read.sampling.samples import SampleCache
from ..read.sampling.temp_scene import SamplingSetup
from ..read.sight import occlusion
from . import invalidation
from .attention_cache import AttentionCache
from .edit_filter import EditFilter
from .invalidation import Edits
from .motion_cache import MotionCache

_LISTS = ("cues", "kept_looks", "blinks", "blink_gaps", "gestures", "retakes", "shape_keys")


class GazeCache:
    """Nothing here changes the file. `solve` fills it, and `layers` writes it out."""

    description: SceneDescription
    samples: SampleCache
    arrays: SceneArrays
    inputs: EngineInput
    attention: AttentionCache
    takes: dict[int, Take]  # By row.
    stale_takes: set[int]  # Each is kept until it is replaced, to tell which frames changed.
    chosen: int  # How many frames the shortest of them covers.
    last_unkept: take.Unkept | None  # Notes come one after another, on one character.
    motion: MotionCache

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.edits = Edits()
        self.revision = 0  # Goes up whenever the gaze may have changed.
        self.is_edited = False  # Since it was made.
        self.is_tidy = False  # Whether the file has been cleared of what no longer fits.
        self.unlayered: list[int] = []  # The live characters that this left with no layer.
        self.edit_filter, self._reader = EditFilter(), SceneReader(scene, _setup)
        self._shapes: occlusion.Shapes = {}
        self._occlusion: occlusion.Occlusion | None = None
        self._set_description(self._reader.describe(), None)

    @property
    def rows(self) -> dict[int, int]:
        return self.description.rows

    @property
    def all_frames(self) -> range:
        return range(self.description.frame_range.frames)

    @property
    def is_behind(self) -> bool:
        """Whether there are edits to take in. Those to lists and speakers are not announced."""
        if self.edits.any or self.description.frame_range != FrameRange.of(self.scene):
            return True
        try:
            return self._last_unannounced != self._unannounced() or bool(
                self.description.index.rebaked()
            )
        except ReferenceError:  # A character has been deleted, which is not announced yet.
            return True

    def frames_to_choose(self, stop: int) -> int:
        frame_range = self.description.frame_range
        return take.frames_to_choose(stop, frame_range.frames, frame_range.fps)

    def frames_to_sample(self, stop: int) -> int:
        fps = self.description.frame_range.fps
        return frames_needed(self.frames_to_choose(stop) / fps, fps)

    def has_takes(self, stop: int) -> bool:
        """Whether they are true as far as the poses before `stop` need them."""
        return not (
            self.stale_takes
            or self.samples.changes
            or self.chosen < self.frames_to_choose(stop)
            or self.samples.valid_frames < self.frames_to_sample(stop)
        )

    def sampling_setup(self) -> SamplingSetup:
        description = self.description
        return _setup(description.index, description.characters, description.broken)

    def filter_edits(self) -> None:
        """Keep only those that changed something."""
        edits, old = self.edits, self.description
        edits.moved |= (rebaked := old.index.rebaked())
        edits.is_unknown |= bool(rebaked) or old.frame_range != FrameRange.of(self.scene)
        edits.is_unknown |= self._last_unannounced[1] != self._sounds_unannounced()
        self.edit_filter.apply(edits)

    def prepare_for_edits(self) -> None:
        if self.takes and not self.edits.any:
            self.edit_filter.learn(self.description)

    def apply_edits(self) -> None:
        """Take in the edits since the last call, once they are filtered."""
        edits, self.edits = self.edits, Edits(unwatched=self.edits.unwatched)
        if edits.reshaped_data:
            self._reader.guesses.clear()
        for uid in edits.images:
            self.samples.images.forget(uid)
        blockers = (each.bounds for each in self.description.blockers)
        if reshaped := [e.uid for e in blockers if e.uid in self._shapes and edits.touches(e)]:
            for uid in reshaped:
                del self._shapes[uid]
            self._rewind(0)
        old = self.description
        if not edits.is_unknown and (new := self._reader.revise(old, edits.moved)):
            self._revise_description(new, old)
        else:
            self._reader.readings.begin(edits.moved, edits.images)
            self._set_description(self._reader.describe(), old)
        if not (edits.moved or edits.is_unknown):
            return
        self.samples.invalidate(edits.touches)
        everyone = list(enumerate(self.description.characters))
        for row, each in everyone:
            # A limit that the pose without gaze never meets can change and leave the samples alone.
            is_simple = each.sampled_body.body.is_simple_chain
            if not is_simple and any(map(edits.touches, each.pose_probes())):
                self.motion.invalidate(row)
        if edits.shape_keys:
            self.motion.written[:, [row for row, each in everyone if each.shape_keys]] = False

    def apply_sample_changes(self) -> None:
        """Take in what has turned out different on sampling again."""
        changes, self.samples.changes = self.samples.changes, {}
        if not changes:
            return
        first, fps = min(changes.values()), self.description.frame_range.fps
        rows, targets = invalidation.moved_by(self.description, changes)
        self.arrays.rewind(first, rows, targets)
        self._occlusion = None
        self._rewind(first)
        reached = max(first - int(max(SCENE_LOOKAHEAD, LONGEST_LEAD) * fps) - take.SPARE_FRAMES, 0)
        self.motion.invalidate(rows, slice(reached, None))
        self._invalidate_looks_at(targets, reached)

    def set_take(self, row: int, new: Take) -> None:
        if old := self.takes.get(row):
            frame_range = self.description.frame_range
            self.motion.invalidate(
                row, take.changed_frames(old, new, frame_range.frames, frame_range.fps)
            )
        self.takes[row] = new
        self.stale_takes.discard(row)
        self.revision += 1

    def _set_description(self, new: SceneDescription, old: SceneDescription | None) -> None:
        self.description, self.is_tidy = new, False
        self._occlusion = self.last_unkept = None
        self.revision += 1
        self._last_unannounced, self.edits.unwatched = self._unannounced(), new.unwatched
        self.edit_filter.describe_again()
        frames = new.frame_range.frames
        if old is None or old.frame_range != new.frame_range:
            self.samples = SampleCache(new.frame_range.start, self.frames_to_sample(frames))
            self._shapes.clear()
        self.samples.watch(new.probes())
        if old and old.physics != new.physics:
            self.samples.invalidate(lambda probe: probe.dependencies.needs_scene)
        blocking = {each.place.uid for each in new.blockers}
        self._shapes = {uid: each for uid, each in self._shapes.items() if uid in blocking}

        if old is None or (old.frame_range, old.rows) != (new.frame_range, new.rows):
            self.arrays = SceneArrays(new, self.samples, self.frames_to_sample(frames))
            self.attention = AttentionCache(self.frames_to_choose(frames))
            self.takes, self.stale_takes, self.chosen = {}, set(new.rows.values()), 0
            self.motion, changed = MotionCache(frames, len(new.characters)), set()
            self.is_edited = old is not None
        else:
            changed = self._apply_changes(old, new)
        self._set_inputs(changed)

    def _revise_description(self, new: SceneDescription, old: SceneDescription) -> None:
        """For one that has the same things sampled."""
        if new is not old:
            self.description = new
            self.revision += 1
            self._last_unannounced = self._unannounced()
            self.is_tidy &= new.characters == old.characters
            self._set_inputs(self._apply_changes(old, new))

    def _set_inputs(self, changed: set[int]) -> None:
        if (new := self.description).characters:
            self.inputs = self.arrays.inputs(_weakly(self._blocked))
            wanted = (
                (row, seed)
                for row, (each, notes) in enumerate(zip(new.characters, new.notes, strict=True))
                for seed in (each.parameters["seed"], *(retake.seed for retake in notes.retakes))
            )
            self.attention.set_members(self.inputs, wanted, changed)

    def _apply_changes(self, old: SceneDescription, new: SceneDescription) -> set[int]:
        """Returns the rows whose attention must start again."""
        changes = invalidation.between(old, new)
        self.is_edited |= bool(changes.takes)
        if self.arrays.fits(new):
            self.arrays.description = new
        else:
            self.arrays = SceneArrays(new, self.samples, len(self.arrays.zero_scaled))
        self.stale_takes |= changes.takes
        self.last_unkept = self.last_unkept if changes.are_only_notes else None
        self._invalidate_looks_at(changes.targets, 0)
        for row in changes.motion:
            self.motion.clear(row)
        return changes.attention

    def _rewind(self, frame: int) -> None:
        self.attention.rewind(frame)
        self.last_unkept = None
        self.stale_takes, self.is_edited = set(self.rows.values()), True
        self.revision += 1

    def _invalidate_looks_at(self, targets: Bools, first: int) -> None:
        frame_range = self.description.frame_range
        for row, own in self.takes.items() if targets.any() else ():
            looking = own.frames_on(np.flatnonzero(targets))
            if looking[first:].any():
                looking[:first] = False
                looking = np.append(looking, np.zeros(frame_range.frames, bool))
                reached = take.reach_of(looking, own, frame_range.fps)
                self.motion.invalidate(row, reached[: frame_range.frames])
                self.stale_takes.add(row)

    def _unannounced(self) -> tuple[list[int], list[float]]:
        stored = (settings.character(each.obj) for each in self.description.characters)
        lengths = [len(getattr(each, name)) for each in stored for name in _LISTS]
        return lengths, self._sounds_unannounced()

    def _sounds_unannounced(self) -> list[float]:
        return [len(settings.sounds(self.scene)), *map(sounds.volume_of, bpy.data.speakers)]

    def _blocked(self, frame: int, targets: Ints, *lines: Floats) -> Bools:
        if not self.description.blockers:
            return np.zeros(len(targets), bool)
        if self._occlusion is None:
            blockers, things = self.description.blockers, self.description.targets
            self._occlusion = occlusion.Occlusion(
                blockers, things, self.samples, self._shapes, _weakly(self.sampling_setup)
            )
        return self._occlusion.blocked(frame, targets, *lines)


def _setup(index: SceneIndex, characters: list[Character], broken: list[Object]) -> SamplingSetup:
    armatures = [each.obj for each in characters]
    objects = [joint.obj for each in characters for joint in each.objects]
    baked = filter(settings.is_baked, armatures + objects)
    return SamplingSetup(
        index.scene,
        index.dependency_index,
        layered=[*filter(settings.may_change, armatures + broken), *objects],
        copies=dict.fromkeys(baked, removal.take_off_copy),
    )


def _weakly(method: Callable) -> Callable:
    """So that a cache's large arrays are freed as soon as it is dropped."""
    reference = weakref.WeakMethod(method)
    return lambda *arguments: reference()(*arguments)  # pyright: ignore[reportOptionalCall]
