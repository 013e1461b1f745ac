"""The one way in which the api changes notes: for all the characters of a call, or for none."""

from collections.abc import Callable, Iterable, Mapping

from bpy.types import Object

from ..engine.notes.shared_cues import regrouped
from ..engine.notes.value import Notes
from ..errors import AttentionError
from ..scene.live import scheduler
from ..scene.properties import note_lists, settings
from ..scene.read import limits


def edit(rigs: Iterable[Object], change: Callable[[Notes], Notes]) -> None:
    """Make the same change to the notes of each."""
    store({rig: change(note_lists.read(rig)) for rig in rigs})


def store(new: Mapping[Object, Notes]) -> None:
    for rig, notes in new.items():
        require_room(rig, notes)
    for rig, notes in new.items():
        is_shared = any(cue.group for cue in notes.cues)
        scheduler.set_notes(rig, regrouped(note_lists.read(rig), notes) if is_shared else notes)


def require_room(rig: Object, notes: Notes) -> None:
    shorter = "Keep a shorter range, release some, or bake."
    for name, most, what, remedy in (
        ("kept_looks", limits.MOST_KEPT, "kept looks", shorter),
        ("blinks", limits.MOST_KEPT, "blinks", shorter),
        ("gestures", limits.MOST_KEPT, "gestures", "Remove some, or bake."),
        (
            "retakes",
            limits.MOST_RETAKES,
            "ranges with a take of their own",
            "Keep the whole take and press New Take, which clears them.",
        ),
    ):
        # A list that is too long already may still be shortened.
        if len(getattr(notes, name)) > max(most, len(getattr(settings.character(rig), name))):
            raise AttentionError(f"'{rig.name}' would have more than {most:,} {what}. {remedy}")
