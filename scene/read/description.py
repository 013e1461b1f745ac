"""Everything about a scene that bears on gaze."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bpy.types import Object

from ...engine.arrays import Bools, Ints
from ...engine.inputs import Sound
from ...errors import Problem
from . import characters
from .characters import Character
from .frame_range import FrameRange
from .index import SceneIndex
from .notes import CheckedNotes
from .sampling.probes import AnimatedValue, Probe, TransformProbe
from .sight.blockers import Blocker
from .things.targets import Target


@dataclass(frozen=True)
class SceneDescription:
    """Lists go by a character's row, or by a target's column."""

    frame_range: FrameRange
    characters: list[Character]
    targets: list[Target]  # A blank, then what can be seen or heard, then what only notes name.
    cameras: list[tuple[float, TransformProbe]]  # Each from the frame on which it is cut to.
    blockers: list[Blocker]
    physics: str  # The settings of the rigid body world.
    perceives: Bools  # As in `EngineInput`.
    hears: Bools
    on_chest: Ints
    sounds: tuple[Sound, ...]
    notes: list[CheckedNotes]
    # A character is unseen when all of its values are on. Only if anyone follows another's gaze.
    hidden: list[tuple[AnimatedValue, ...]]
    broken: list[Object]
    problems: list[Problem]
    index: SceneIndex

    @cached_property
    def rows(self) -> dict[int, int]:
        """By session_uid."""
        return {each.sampled_body.place.uid: row for row, each in enumerate(self.characters)}

    @cached_property
    def surroundings(self) -> tuple[Any, ...]:
        """What every character's attention depends on, for comparing."""
        return (self.targets[: self.perceives.shape[1]], self.cameras, self.blockers, self.physics)

    @cached_property
    def has_own_faces(self) -> bool:
        return any(each.own_face for each in self.characters)

    def attention_of(self, row: int) -> tuple[Any, ...]:
        """What else one character's attention depends on."""
        each = self.characters[row]
        values = [each.parameters[name] for name in characters.ATTENTION_SETTINGS]
        values += (each.vehicle, each.drives)
        return (each.sampled_body, values, self.notes[row].ignores, self.perceives[row].tobytes())

    @cached_property
    def unwatched(self) -> frozenset[int]:
        """The sampled objects that are hidden from the viewport's dependency graph."""
        hidden = self.index.hidden_in_viewport
        sampled = (probe.obj for probe in self.probes())
        return (
            frozenset(obj.session_uid for obj in sampled if obj in hidden)
            | self.index.unwatched_instancers
        )

    def probes(self) -> Iterator[Probe]:
        found: list[Any] = [place for _, place in self.cameras]
        found += (value for values in self.hidden for value in values)
        for blocker in self.blockers:
            found += (blocker.place, blocker.bounds, blocker.hidden)
        yield from (each for each in found if isinstance(each, Probe))
        for each in (*self.characters, *self.targets):
            yield from each.probes()
