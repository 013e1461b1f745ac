"""What has been edited, and which results that puts in doubt."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import cast

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...engine.arrays import Bools
from ..read.characters import Character
from ..read.description import SceneDescription
from ..read.sampling.probes import BoundsProbe, ColorProbe, Probe
from ..read.sight.visibility import BlockingProbe, SeenProbe
from ..read.things.targets import Target

_PAINT = {"MATERIAL", "NODETREE", "IMAGE", "LIGHT", "TEXTURE"}
_BEYOND_OBJECTS = _PAINT | {"MESH", "KEY", "COLLECTION", "SCENE"}


@dataclass
class Edits:
    """What Blender and the api have reported. The sets are of session_uid."""

    any: bool = False
    is_unknown: bool = False  # Anything in the description may have changed.
    characters: set[int] = field(default_factory=set)  # The api has changed notes or settings.
    listed: set[int] = field(default_factory=set)  # The dependency graph has named them at all.
    moved: set[int] = field(default_factory=set)
    reshaped: set[int] = field(default_factory=set)
    images: set[int] = field(default_factory=set)
    painted: bool = False
    reshaped_data: bool = False
    shape_keys: bool = False
    # Blender says nothing of what is hidden in the viewport, so any edit may have been to these.
    unwatched: frozenset[int] = frozenset()

    def add(self, depsgraph: Depsgraph) -> None:
        self.any = True
        updated = cast("Callable[[str], bool]", depsgraph.id_type_updated)
        for update in depsgraph.updates:
            block = update.id.original
            self.listed.add(block.session_uid)
            # Adding any object lists others too, but with neither flag.
            flagged = update.is_updated_transform or update.is_updated_geometry
            if flagged or not isinstance(block, Object | Scene):
                self.moved.add(block.session_uid)
            if update.is_updated_geometry:
                self.reshaped.add(block.session_uid)
            if block.id_type == "IMAGE":
                self.images.add(block.session_uid)
        self.is_unknown |= not depsgraph.updates or any(map(updated, _BEYOND_OBJECTS))
        self.painted |= any(updated(kind) for kind in _PAINT)
        self.reshaped_data |= updated("ARMATURE") or updated("MESH")
        self.shape_keys |= updated("KEY") or updated("ACTION")
        if updated("OBJECT") or updated("ACTION"):
            self.moved |= self.unwatched
            self.listed |= self.unwatched
        if updated("MESH"):
            self.reshaped |= self.unwatched

    def touches(self, probe: Probe) -> bool:
        if self.painted and isinstance(probe, ColorProbe | SeenProbe | BlockingProbe):
            return True
        if isinstance(probe, BoundsProbe | ColorProbe) and probe.is_mesh and not probe.varies:
            return probe.uid in self.reshaped  # Moving a heavy mesh does not read it again.
        return not self.moved.isdisjoint(probe.dependencies.ids)


@dataclass(frozen=True)
class Changes:
    """Between two descriptions with the same characters and range. The sets are of rows."""

    attention: set[int]
    takes: set[int]
    motion: set[int]
    targets: Bools  # By the old description's columns.
    are_only_notes: bool  # And none that the character's own looks depend on, as on an Ignore.


def between(old: SceneDescription, new: SceneDescription) -> Changes:
    rows = set(range(len(new.characters)))
    attention = {row for row in rows if old.attention_of(row) != new.attention_of(row)}
    motion = {row for row in rows if old.characters[row] != new.characters[row]}
    # Columns past the shorter list belong to notes, which are compared themselves.
    for before, after in zip(old.on_chest.tolist(), new.on_chest.tolist(), strict=False):
        motion |= {before, after} & rows if before != after else set()
    takes = attention | motion
    if old.surroundings != new.surroundings:
        attention = takes = rows
    if old.cameras != new.cameras:
        motion |= avoiding_camera(new)
    voices = ([each.speaking for each in description.characters] for description in (old, new))
    if next(voices) != next(voices) or not np.array_equal(old.hears, new.hears):
        takes = rows
    if (old.sounds, old.hidden) != (new.sounds, new.hidden) or any(
        old.targets[e.target] != new.targets[e.target] for e in new.sounds
    ):
        takes = rows
    targets = np.array([[each] != new.targets[at : at + 1] for at, each in enumerate(old.targets)])
    takes = takes | {row for row in rows if old.notes[row] != new.notes[row]}
    return Changes(attention, takes, motion, targets, are_only_notes=False)


def of_notes(old: SceneDescription, new: SceneDescription, rows: set[int]) -> Changes:
    """The changes when nothing differs but the notes of these characters."""
    pairs = [(row, old.notes[row], new.notes[row]) for row in rows]
    attention = {row for row, before, now in pairs if before.ignores != now.ignores}
    are_retaken = any(
        (a.notes.retakes, a.notes.delays) != (b.notes.retakes, b.notes.delays) for _, a, b in pairs
    )
    return Changes(attention, rows, set(), np.zeros(0, bool), not (attention or are_retaken))


def avoiding_camera(description: SceneDescription) -> set[int]:
    everyone = enumerate(description.characters)
    return {row for row, each in everyone if each.parameters["avoid_camera"]}


def moved_by(
    description: SceneDescription, changes: Mapping[Probe, int]
) -> tuple[list[int], Bools]:
    """The characters' rows and the targets' columns whose samples are among those changed."""

    def is_changed(owner: Character | Target) -> bool:
        return any(probe in changes for probe in owner.probes())

    rows = {row for row, each in enumerate(description.characters) if is_changed(each)}
    if any(place in changes for _, place in description.cameras):
        rows |= avoiding_camera(description)
    return list(rows), np.array([is_changed(target) for target in description.targets])
