"""The Sequencer strips that a character's speech was keyed from, and whether they have moved."""

import json
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import bpy
from bpy.types import Object, Scene

from ... import compat
from ...engine.notes.time_edits import Cut
from ..properties import settings
from . import speech
from .speech import Span


class Source(NamedTuple):
    edit: str  # The name of the scene that has the strips.
    which: str | int  # A strip's name, or a channel.
    heard: list[Span]  # The frames of the character's scene on which they played.
    offsets: list[float]  # For each strip, how much of its sound was trimmed from its start.

    def edit_for(self, scene: Scene) -> Scene:
        return bpy.data.scenes.get(self.edit) or scene

    def now(self, scene: Scene) -> "Source":
        return of(scene, self.edit_for(scene), self.which)


def of(scene: Scene, edit: Scene, which: str | int) -> Source:
    extents = [compat.strip_extent(each) for each in speech.strips_of(edit, which)]
    heard = speech.Speech([(left, right) for left, right, _ in extents], [], [])
    heard = speech.in_frames_of(scene, edit, heard).heard
    return Source(edit.name, which, heard, [left - origin for left, _, origin in extents])


def stored(armature: Object) -> list[Source]:
    found = json.loads(settings.character(armature).speech_sources or "[]")
    return [
        Source(edit, which, [*map(tuple, heard)], offsets) for edit, which, heard, offsets in found
    ]


def store(armature: Object, sources: list[Source]) -> None:
    latest = {(each.edit, each.which): each for each in sources if each.heard}
    settings.character(armature).speech_sources = json.dumps([*latest.values()]) if latest else ""


def moved(armature: Object, scene: Scene) -> Iterator[Source]:
    """A strip that was read by name and has since been deleted leaves its keys as they are."""
    for each in stored(armature):
        now = each.now(scene)
        if (now.heard, now.offsets) != (each.heard, each.offsets) and now.offsets:
            yield each


def recut(
    armature: Object, scene: Scene, cut: Cut, pieces: dict[str, str], is_current: bool
) -> None:
    """Note where the keys now are. `pieces` names the later part of each strip that was split."""
    found = []
    for each in stored(armature):
        whole = speech.Speech(each.heard, [], [])
        later = whole.within(cut.resumes, inf).moved(cut.frames)
        heard = sorted([*whole.within(-inf, cut.frame).heard, *later.heard])
        names = [each.which]
        while names[-1] in pieces:
            names.append(pieces[str(names[-1])])
        now = [of(scene, each.edit_for(scene), name) for name in names]
        has_followed = is_current and heard == sorted(span for e in now for span in e.heard)
        found += now if has_followed else [each._replace(heard=heard)]
    store(armature, found)
