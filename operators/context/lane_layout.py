"""Where the lanes of looks and blinks lie in a Timeline, and what is under the mouse in them."""

from dataclasses import dataclass
from enum import Enum, auto
from math import floor
from typing import Any

from bpy.types import Region, Scene

from ...engine.looks import Source
from ...scene.properties import settings
from . import cached_results, playhead, selection
from .cached_results import ShownLook
from .selection import Context

# Pixels, at an interface scale of 1. The first five are Blender's own.
RULER = 23
SCROLLBAR = 14
MARKERS = 42
KEY_ROW = 33  # From the top of the view to the middle of the summary's keys.
KEY_RADIUS = 7
LOOK_LANE, BLINK_LANE = 22, 12
LOWEST_LOOK_LANE, LOWEST_BLINK_LANE = 14, 8
THIN = 4  # Without room for both lanes, there is a band that only shows the looks.
GRIP = 5  # To either side of a boundary or a blink.


class Part(Enum):
    START = auto()
    END = auto()
    LOOK = auto()
    BLINK = auto()
    GESTURE = auto()
    BLINK_LANE = auto()


@dataclass(frozen=True)
class Hit:
    part: Part
    frame: int  # Under the mouse, and inside the look; or the blink's or the gesture's own.
    look: ShownLook | None = None

    @property
    def is_in_blink_lane(self) -> bool:
        return self.look is None


@dataclass(frozen=True)
class LaneLayout:
    """In a region's pixels. Looks lie from `bottom` to `middle`, and blinks from there to `top`."""

    bottom: int
    middle: int
    top: int
    origin: float  # Where frame 0 is.
    frame_width: float

    @property
    def is_thin(self) -> bool:
        return self.middle == self.top

    def x_of(self, frame: float) -> float:
        return self.origin + frame * self.frame_width

    def frame_at(self, x: float) -> float:
        return (x - self.origin) / self.frame_width


def layout_in(context: Context) -> LaneLayout | None:
    """None where there are no lanes."""
    space, region, scene = context.space_data, context.region, context.scene
    if not (region and region.type == "WINDOW" and _shows_lanes(scene, space)):
        return None
    heights = _heights(scene, space, region) if selection.character_if_any(context) else None
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    if not heights or right <= left:
        return None
    frame_width = region.width / (right - left)
    return LaneLayout(*heights, -left * frame_width, frame_width)


def why_thin(context: Context) -> str:
    """What to do if every Timeline on the screen lacks the room to edit in; else ""."""
    scene, remedy = context.scene, ""
    for area in context.screen.areas:
        space: Any = area.spaces.active
        if _shows_lanes(scene, space):
            region = next(each for each in area.regions if each.type == "WINDOW")
            if (heights := _heights(scene, space, region)) and heights[1] < heights[2]:
                return ""
            is_expanded = space.dopesheet.show_expanded_summary
            remedy = (
                "Collapse the Timeline's Summary" if is_expanded else "Make the Timeline taller"
            )
    return remedy and f"{remedy} to drag looks in it."


def _shows_lanes(scene: Scene, space: Any) -> bool:
    if not (space and space.type == "DOPESHEET_EDITOR" and space.mode == "TIMELINE"):
        return False
    if hasattr(space, "overlays") and not space.overlays.show_overlays:  # From Blender 5.
        return False
    return cached_results.has_gaze(scene) and settings.scene_settings(scene).show_strip


def _heights(scene: Scene, space: Any, region: Region) -> tuple[int, int, int] | None:
    """Between the keys and the markers if there is room, or else just under the frame numbers."""
    unit = selection.ui_scale()
    ruler = region.height - round(RULER * unit)
    keys = region.view2d.view_to_region(0, -KEY_ROW * unit, clip=False)[1]
    bottom = round((MARKERS if space.show_markers and scene.timeline_markers else SCROLLBAR) * unit)
    room = min((min(keys - KEY_RADIUS * unit, ruler) - bottom) / unit, LOOK_LANE + BLINK_LANE)
    # With the summary expanded, there may be keys at any height.
    if room >= LOWEST_LOOK_LANE + LOWEST_BLINK_LANE and not space.dopesheet.show_expanded_summary:
        looks = room * LOOK_LANE / (LOOK_LANE + BLINK_LANE)
        return bottom, bottom + round(looks * unit), bottom + int(room * unit)
    bottom = ruler - round(THIN * unit)
    return (bottom, ruler, ruler) if bottom >= 0 else None


def hit(context: Context, x: float, y: float) -> Hit | None:
    layout = layout_in(context)
    # The thin band lies against the frame numbers, where a scrub would often land on it.
    if layout is None or layout.is_thin or not layout.bottom <= y < layout.top:
        return None
    scene, rig = context.scene, selection.character(context)
    looks, frame = cached_results.looks(scene, rig), layout.frame_at(x)
    grip = GRIP * selection.ui_scale() / layout.frame_width
    if y < layout.middle:
        return _hit_look(looks, frame, grip)
    blinks = cached_results.blinks(scene, rig)
    blink = min(blinks, key=lambda each: abs(each.frame - frame), default=None)
    if blink and abs(blink.frame - frame) <= max(grip * 1.5, 0.5):
        return Hit(Part.BLINK, blink.frame)
    if gesture := playhead.gesture(scene, rig, floor(frame)):
        return Hit(Part.GESTURE, gesture.start)
    return Hit(Part.BLINK_LANE, round(frame)) if playhead.look_on(looks, round(frame)) else None


def _hit_look(looks: list[ShownLook], frame: float, grip: float) -> Hit | None:
    look = playhead.look_on(looks, floor(frame))
    if look is None:
        return None
    inside = min(round(frame), look.end)
    grip = min(grip, (look.end + 1 - look.start) / 3)  # A short look can still be dragged whole.
    if frame - look.start <= grip:
        return Hit(Part.START, inside, look)
    return Hit(Part.END if look.end + 1 - frame <= grip else Part.LOOK, inside, look)


def handle_of(found: Hit, looks: list[ShownLook]) -> Hit:
    """What a drag moves. A boundary with a cue is the cue's, so that the other look stays free."""
    if found.look and found.part != Part.LOOK and found.look.source != Source.CUE:
        is_start = found.part == Part.START
        frame = found.look.start - 1 if is_start else found.look.end + 1
        other = playhead.look_on(looks, frame)
        if other and other.source == Source.CUE and other.note is not None:
            return Hit(Part.END if is_start else Part.START, frame, other)
    return found
