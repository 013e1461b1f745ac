"""Where the lanes of looks and blinks lie in a Timeline, and what is under the mouse in them."""

from dataclasses import dataclass
from enum import Enum, auto
from math import floor
from typing import Any

from bpy.types import Object, Region, Scene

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
MOST_LANES = 12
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
    rig: Object
    part: Part
    frame: int  # Under the mouse, and inside the look; or the blink's or the gesture's own.
    look: ShownLook | None = None

    @property
    def is_in_blink_lane(self) -> bool:
        return self.part in {Part.BLINK, Part.GESTURE, Part.BLINK_LANE}


@dataclass(frozen=True)
class LaneLayout:
    """In a region's pixels. Looks lie from `bottom` to `middle`, and blinks from there to `top`."""

    rig: Object
    bottom: int
    middle: int
    top: int
    origin: float  # Where frame 0 is.
    frame_width: float
    is_thin: bool

    @property
    def has_blinks(self) -> bool:
        return self.middle < self.top

    def x_of(self, frame: float) -> float:
        return self.origin + frame * self.frame_width

    def frame_at(self, x: float) -> float:
        return (x - self.origin) / self.frame_width


def lanes_in(context: Context) -> list[LaneLayout]:
    """From the top down: as many of the selected characters as fit, the active one among them."""
    space, region, scene = context.space_data, context.region, context.scene
    if not (region and region.type == "WINDOW" and _shows_lanes(scene, space)):
        return []
    active, unit = selection.character_if_any(context), selection.ui_scale()
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    if not active or right <= left:
        return []
    scale, (bottom, room) = region.width / (right - left), _room(scene, space, region)
    if not room:
        top = region.height - round(RULER * unit)
        bottom = top - round(THIN * unit)
        return [LaneLayout(active, bottom, top, top, -left * scale, scale, True)] * (bottom >= 0)
    # By name, so that a lane stays where it is when it is clicked.
    others = sorted({*selection.characters(context)} - {active}, key=lambda rig: rig.name)
    fitting = min(int(room / LOWEST_LOOK_LANE), MOST_LANES)
    rigs = sorted([active, *others[: fitting - 1]], key=lambda rig: rig.name)
    height = min(room / len(rigs), LOOK_LANE + BLINK_LANE)
    has_blinks = height >= LOWEST_LOOK_LANE + LOWEST_BLINK_LANE
    looks = height * LOOK_LANE / (LOOK_LANE + BLINK_LANE) if has_blinks else height
    found = []
    for at, rig in enumerate(reversed(rigs)):
        edges = (bottom + round((at * height + each) * unit) for each in (0, looks, height))
        found.append(LaneLayout(rig, *edges, -left * scale, scale, False))  # pyright: ignore[reportCallIssue]
    return found[::-1]


def why_thin(context: Context) -> str:
    """What to do if every Timeline on the screen lacks the room to edit in; else ""."""
    scene, remedy = context.scene, ""
    for area in context.screen.areas:
        space: Any = area.spaces.active
        if _shows_lanes(scene, space):
            region = next(each for each in area.regions if each.type == "WINDOW")
            if _room(scene, space, region)[1]:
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


def _room(scene: Scene, space: Any, region: Region) -> tuple[int, float]:
    """The pixel above the markers, and the height from there to the keys; 0 if too little."""
    unit = selection.ui_scale()
    keys = region.view2d.view_to_region(0, -KEY_ROW * unit, clip=False)[1]
    bottom = round((MARKERS if space.show_markers and scene.timeline_markers else SCROLLBAR) * unit)
    room = (min(keys - KEY_RADIUS * unit, region.height - RULER * unit) - bottom) / unit
    # With the summary expanded, there may be keys at any height.
    fits = (
        room >= LOWEST_LOOK_LANE + LOWEST_BLINK_LANE and not space.dopesheet.show_expanded_summary
    )
    return bottom, room * fits


def hit(context: Context, x: float, y: float) -> Hit | None:
    lane = next((each for each in lanes_in(context) if each.bottom <= y < each.top), None)
    # The thin band lies against the frame numbers, where a scrub would often land on it.
    if lane is None or lane.is_thin:
        return None
    scene, rig = context.scene, lane.rig
    looks, frame = cached_results.looks(scene, rig), lane.frame_at(x)
    grip = GRIP * selection.ui_scale() / lane.frame_width
    if y < lane.middle:
        return _hit_look(rig, looks, frame, grip)
    blinks = cached_results.blinks(scene, rig)
    blink = min(blinks, key=lambda each: abs(each.frame - frame), default=None)
    if blink and abs(blink.frame - frame) <= max(grip * 1.5, 0.5):
        return Hit(rig, Part.BLINK, blink.frame)
    if gesture := playhead.gesture(scene, rig, floor(frame)):
        return Hit(rig, Part.GESTURE, gesture.start)
    is_inside = playhead.look_on(looks, round(frame))
    return Hit(rig, Part.BLINK_LANE, round(frame)) if is_inside else None


def _hit_look(rig: Object, looks: list[ShownLook], frame: float, grip: float) -> Hit | None:
    look = playhead.look_on(looks, floor(frame))
    if look is None:
        return None
    inside = min(round(frame), look.end)
    grip = min(grip, (look.end + 1 - look.start) / 3)  # A short look can still be dragged whole.
    if frame - look.start <= grip:
        return Hit(rig, Part.START, inside, look)
    return Hit(rig, Part.END if look.end + 1 - frame <= grip else Part.LOOK, inside, look)


def handle_of(found: Hit, looks: list[ShownLook]) -> Hit:
    """What a drag moves. A boundary with a cue is the cue's, so that the other look stays free."""
    if found.look and found.part != Part.LOOK and found.look.source != Source.CUE:
        is_start = found.part == Part.START
        frame = found.look.start - 1 if is_start else found.look.end + 1
        other = playhead.look_on(looks, frame)
        if other and other.source == Source.CUE and other.note is not None:
            return Hit(found.rig, Part.END if is_start else Part.START, frame, other)
    return found
