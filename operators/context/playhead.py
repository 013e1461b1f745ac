"""The look, blink and gesture at the playhead. They are the selection, which stores nothing."""

from bisect import bisect_right
from dataclasses import dataclass

from bpy.types import Object, Scene

from ...engine.looks import Blink, Source
from ...scene.properties import recordings, settings
from ...scene.properties.cue import CueFields
from ...scene.read.frame_range import FrameRange
from . import cached_results
from .cached_results import ShownLook

NEAR = 0.25  # Seconds from the playhead, within which a blink counts as on it.


@dataclass(frozen=True)
class ShownGesture:
    name: str
    start: int
    end: int
    index: int  # In the character's list.


def gestures(scene: Scene, rig: Object) -> list[ShownGesture]:
    fps, items = FrameRange.of(scene).fps, settings.character(rig).gestures
    found = (
        ShownGesture(e.kind.replace("_", " ").title(), e.frame, e.frame + int(e.duration * fps), at)
        for at, e in enumerate(items)
        if e.enabled
    )
    return sorted(found, key=lambda each: each.start)


def gesture(scene: Scene, rig: Object, frame: int | None = None) -> ShownGesture | None:
    """The gesture on a frame, or at the playhead. Of several, it is the last to begin."""
    frame = scene.frame_current if frame is None else frame
    return next((e for e in reversed(gestures(scene, rig)) if e.start <= frame <= e.end), None)


def look_on(looks: list[ShownLook], frame: int) -> ShownLook | None:
    at = bisect_right(looks, frame, key=lambda look: look.start) - 1
    return looks[at] if at >= 0 and frame <= looks[at].end else None


def look(scene: Scene, rig: Object) -> ShownLook | None:
    return look_on(cached_results.looks(scene, rig), scene.frame_current)


def blink(scene: Scene, rig: Object) -> Blink | None:
    return nearest_blink(scene, cached_results.blinks(scene, rig))


def nearest_blink(scene: Scene, blinks: list[Blink]) -> Blink | None:
    frame, reach = scene.frame_current, NEAR * FrameRange.of(scene).fps
    near = (blink for blink in blinks if abs(blink.frame - frame) <= reach)
    return min(near, key=lambda blink: abs(blink.frame - frame), default=None)


def stored_item(rig: Object, item: tuple[str, int] | None) -> CueFields | None:
    """A look's cue or kept look, if it has one. The cache may be an edit behind the lists."""
    items = getattr(settings.character(rig), item[0]) if item else ()
    return items[item[1]] if item and item[1] < len(items) else None


def unlocked_around(scene: Scene, rig: Object, frame: int) -> tuple[int, int]:
    """The first and the last frame to which something on this one can be moved."""
    frame_range, locks = FrameRange.of(scene), recordings.loads(settings.character(rig).lock)
    first = max([frame_range.start, *(each.last + 1 for each in locks if each.first <= frame)])
    return first, min([frame_range.end, *(each.first - 1 for each in locks if each.first > frame)])


def why_fixed(scene: Scene, rig: Object, frame: int) -> str:
    """Why the gaze on a frame cannot be edited, with the remedy; "" if it can."""
    frame_range = FrameRange.of(scene)
    if not settings.may_change(rig):
        is_linked = settings.is_linked(rig)
        return (settings.linked_message if is_linked else settings.newer_message)(rig)
    if not frame_range.start <= frame <= frame_range.end:
        return f"Move the playhead to a frame from {frame_range.start} to {frame_range.end}."
    if recordings.covers(settings.character(rig).lock, frame):
        return "These frames are locked. Unlock them first."
    shown = look_on(cached_results.current_looks(scene, rig), frame)
    if shown and shown.source is None:
        return "The take plays as it was saved. Press Update Take first."
    return ""


def why_look_is_fixed(scene: Scene, rig: Object, frame: int) -> str:
    shown = look_on(cached_results.current_looks(scene, rig), frame)
    if shown and shown.source == Source.CUE and shown.note is None:
        items = settings.character(rig).gestures
        during = (e for e in gestures(scene, rig) if e.start <= shown.end and shown.start <= e.end)
        if any(items[each.index].kind == "DOUBLE_TAKE" for each in during):
            return "This look is part of a double take. Edit that under Gesture."
        return "This look closes the loop. Add a cue over it, or switch Loop off."
    return why_fixed(scene, rig, frame)
