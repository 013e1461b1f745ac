"""One drag of a look, a boundary, a blink or a gesture, apart from the mouse that drives it."""

from bpy.types import Object, Scene

from .. import api
from ..api import look_edits, notes
from ..scene.live import scheduler
from ..scene.properties import note_lists
from .context import playhead
from .context.lane_layout import Hit, Part


class LaneDrag:
    """Each step starts again from the notes as they were, so what is dragged over comes back."""

    # For drawing: whose lane is being dragged in, the frame of what is dragged, and its part.
    held: tuple[Object, int, Part] | None = None

    def __init__(self, scene: Scene, rig: Object, handle: Hit) -> None:
        why = playhead.why_look_is_fixed if handle.look else playhead.why_fixed
        if reason := why(scene, rig, handle.frame):
            raise api.AttentionError(reason)
        self._scene, self._rig, self._handle = scene, rig, handle
        sharing = look_edits.sharing(rig, handle.look.start) if handle.look else [rig]
        self._notes = {each: note_lists.read(each) for each in sharing}
        # Made once, so that a step need not work out the original take again.
        self._editor = handle.look and look_edits.LookEditor(rig, handle.look.start, sharing)
        self.offset = 0

    def move(self, offset: int) -> None:
        """To this many frames from where it began, or as near as it can go."""
        offset = self._clamped(offset)
        if offset != self.offset:
            # A look's editor starts from the original notes by itself.
            if self.offset and not (offset and self._editor):
                for rig, own in self._notes.items():
                    scheduler.set_notes(rig, own)
            self.offset = offset
            if offset:
                self._edit()
            scheduler.show(self._scene)
        start, end = self._frames(self.offset)
        LaneDrag.held = (
            self._rig,
            end if self._handle.part == Part.END else start,
            self._handle.part,
        )

    def finish(self) -> None:
        LaneDrag.held = None

    def cancel(self) -> None:
        self.move(0)
        self.finish()

    def summary(self) -> str:
        (start, end), look = self._frames(self.offset), self._handle.look
        name = look.name if look else self._handle.part.name.title()
        place = f"{name}: frames {start} to {end}" if look else f"{name}: frame {start}"
        return f"{place} ({self.offset:+d})"

    def _frames(self, offset: int) -> tuple[int, int]:
        look, part = self._handle.look, self._handle.part
        start, end = (look.start, look.end) if look else (self._handle.frame,) * 2
        return start + offset * (part != Part.END), end + offset * (part != Part.START)

    def _clamped(self, offset: int) -> int:
        (start, end), part = self._frames(0), self._handle.part
        first, last = playhead.unlocked_around(self._scene, self._rig, start)
        earliest = start - end if part == Part.END else first - start
        latest = end - start if part == Part.START else last - end
        return min(max(offset, min(earliest, 0)), latest)

    def _edit(self) -> None:
        start, end = self._frames(self.offset)
        if self._editor:
            # A look that runs into or out of a lock is longer than it is shown.
            changes = {"start": start} if self._handle.part != Part.END else {}
            changes |= {"end": end} if self._handle.part != Part.START else {}
            notes.store(self._editor.for_all(self._editor.changed(**changes)))
        elif self._handle.part == Part.GESTURE:
            api.edit_gesture(self._rig, self._handle.frame, frame=start)
        else:
            api.edit_blink(self._rig, self._handle.frame, frame=start)
