"""Looks, blinks and gestures as lanes in the Timeline. Color and a mark tell their source."""

import colorsys
import zlib
from collections import defaultdict
from itertools import groupby

from bpy.types import Scene

from ...engine.looks import Blink, Source
from ...engine.notes.value import BlinkNote, GestureNote, LookNote, Note
from ...operators.context import cached_results, lane_layout, note_selection, playhead, selection
from ...operators.context.cached_results import ShownLook, SkippedLook
from ...operators.context.lane_layout import LaneLayout, Part
from ...operators.lane_drag import LaneDrag
from ...operators.lane_selection import BoxSelectNotes
from ...scene.read.frame_range import FrameRange
from . import drawing
from .drawing import Color, Point

FILLS: dict[Source | None, Color] = {
    Source.FREE: (0.36, 0.37, 0.39, 1.0),
    Source.KEPT: (0.16, 0.42, 0.72, 1.0),
    Source.CUE: (0.62, 0.22, 0.58, 1.0),  # Not orange, which is for selected keys.
    None: (0.13, 0.13, 0.14, 1.0),  # Locked, or played as it was saved.
}
BLINKS: dict[Source, Color] = {
    Source.FREE: (0.58, 0.59, 0.61, 1.0),
    Source.KEPT: (0.35, 0.64, 1.0, 1.0),
    Source.CUE: (0.92, 0.42, 0.86, 1.0),
}
UNPLAYED_BLINK: Color = (0.3, 0.3, 0.32, 0.6)
GESTURE: Color = (0.1, 0.45, 0.38, 1.0)
DAYDREAM: Color = (0.26, 0.27, 0.28, 1.0)
SKIPPED: Color = (0.78, 0.11, 0.11, 1.0)
HATCH: Color = (0.27, 0.27, 0.29, 1.0)
BACKDROP: Color = (0.0, 0.0, 0.0, 0.35)
SELECTED: Color = (1.0, 0.75, 0.2, 1.0)
NAME: Color = (0.08, 0.08, 0.08, 0.85)
DIM_TEXT: Color = (0.6, 0.6, 0.6, 1.0)
FAINT_TEXT: Color = (0.8, 0.8, 0.8, 1.0)


def draw() -> None:
    context = selection.current()
    lanes = lane_layout.lanes_in(context)
    for lane in lanes:
        picture = _Picture(lane, context.region.width)
        is_active = lane.rig == selection.character(context)
        _draw_lane(picture, context.scene, lane, is_active)
        for note in note_selection.notes_of(lane.rig):
            picture.add_selected(note)
        picture.flush()
        if (count := len(selection.characters(context))) > 1 and not lane.is_thin:
            unshown = count - len(lanes) if lane is lanes[-1] else 0
            picture.add_name(lane.rig.name + f"  (+{unshown} not shown)" * (unshown > 0), is_active)
        picture.flush()
    if lanes and (box := BoxSelectNotes.box):
        drawing.box(*box, (1, 1, 1, 0.15))


def _draw_lane(picture: "_Picture", scene: Scene, layout: LaneLayout, is_active: bool) -> None:
    rig, frame_range = layout.rig, FrameRange.of(scene)
    looks, blinks = cached_results.looks(scene, rig), cached_results.blinks(scene, rig)
    look = blink = gesture = None
    if LaneDrag.held and LaneDrag.held[0] == rig:
        _, frame, part = LaneDrag.held
        is_blink, is_gesture = part == Part.BLINK, part == Part.GESTURE
        gesture = playhead.gesture(scene, rig, frame) if is_gesture else None
        look = None if is_blink or is_gesture else playhead.look_on(looks, frame)
        blink = next((each for each in blinks if is_blink and each.frame == frame), None)
    elif is_active:
        look, blink = playhead.look(scene, rig), playhead.blink(scene, rig)
        gesture = playhead.gesture(scene, rig)

    picture.add_backdrop(frame_range.start, frame_range.end)
    # In the order in which they outrank each other.
    # Neighbours that are at the same thing, such as listening and then speaking, have one label.
    runs = [
        list(run)
        for _, run in groupby(looks, key=lambda each: (each.name, each.source, each.manner))
    ]
    on_top = [run for run in runs if run[0].source in {Source.CUE, None}]
    for run in (each for each in runs if each[0].source not in {Source.CUE, None}):
        picture.add_looks(run)
    picture.flush()
    for each in cached_results.skipped(scene, rig):
        picture.add_skipped(each)
    picture.flush()
    for run in on_top:
        picture.add_looks(run)
    for each in playhead.gestures(scene, rig) if layout.has_blinks else ():
        picture.add_gesture(each, each == gesture)
    picture.flush()
    for each in cached_results.played_otherwise(scene, rig):
        picture.add_played(each)
    played = {each.frame: each for each in cached_results.played_blinks(scene, rig)}
    for each in blinks if layout.has_blinks else ():
        color = BLINKS[each.source] if played.pop(each.frame, None) else UNPLAYED_BLINK
        picture.add_blink(each, drawing.WHITE if each == blink else color, frame_range.fps)
    for each in played.values() if layout.has_blinks else ():
        picture.add_blink(each, BLINKS[Source.FREE], frame_range.fps)
    if look:
        picture.add_outline(look.start, look.end, layout.bottom, layout.middle, drawing.WHITE)


def _target_color(name: str) -> Color:
    """A thing keeps its color wherever it is looked at."""
    return (*colorsys.hsv_to_rgb(zlib.crc32(name.encode()) % 360 / 360, 0.55, 0.9), 1.0)


class _Picture:
    """Gathers shapes by color, so that thousands of looks take a few calls to draw."""

    def __init__(self, layout: LaneLayout, width: int) -> None:
        self._layout, self._width, self._unit = layout, width, selection.ui_scale()
        # The second is drawn over the first.
        self._fills: dict[Color, list[Point]] = defaultdict(list)
        self._marks: dict[Color, list[Point]] = defaultdict(list)
        self._labels: list[tuple[str, float, float, Color]] = []

    def flush(self) -> None:
        for shapes in (self._fills, self._marks):
            for color, points in shapes.items():
                drawing.triangles(points, color)
            shapes.clear()
        for words, x, y, color in self._labels:
            drawing.text(words, x, y - 3.5 * self._unit, color)
        self._labels.clear()

    def add_backdrop(self, start: int, end: int) -> None:
        if span := self._span(start, end):
            layout = self._layout
            self._fills[BACKDROP] += drawing.corners(span[0], layout.bottom, span[1], layout.top)

    def add_looks(self, run: list[ShownLook]) -> None:
        for at, look in enumerate(run):
            self._add_look(look, None if at and look.source != Source.CUE else run[-1].end)

    def _add_look(self, look: ShownLook, label_end: int | None) -> None:
        if not (span := self._span(look.start, look.end)):
            return
        (left, right), unit = span, self._unit
        bottom, top = self._layout.bottom, self._layout.middle
        is_free = look.source == Source.FREE
        fill = DAYDREAM if is_free and not look.has_target else FILLS[look.source]
        self._fills[fill] += drawing.corners(left, bottom, right, top)
        if look.source is None:
            self._hatch(left, right, top)
        if self._layout.is_thin:
            return
        if look.has_target:
            underline = drawing.corners(left, bottom, right, bottom + round(2 * unit))
            self._marks[_target_color(look.name)] += underline
        x, y = left + 4 * unit, (bottom + top) / 2 + unit / 2
        if look.source in {Source.KEPT, Source.CUE} and right - left > 12 * unit:
            arrow = [(x, y - 4 * unit), (x + 6 * unit, y), (x, y + 4 * unit)]
            square = drawing.corners(x, y - 2.5 * unit, x + 5 * unit, y + 2.5 * unit)
            self._marks[drawing.WHITE] += arrow if look.source == Source.CUE else square
            x += 9 * unit
        is_faint = is_free or look.source is None
        if label_end is not None:
            right = right if look.source == Source.CUE else self._layout.x_of(label_end + 1)
            words = f"{look.name}: {look.manner}" if look.manner else look.name
            self._label(words, x, right, FAINT_TEXT if is_faint else drawing.WHITE)

    def add_selected(self, note: Note) -> None:
        layout = self._layout
        if isinstance(note, LookNote):
            self.add_outline(note.start, note.end, layout.bottom, layout.middle, SELECTED)
        elif isinstance(note, BlinkNote | GestureNote) and layout.has_blinks:
            self.add_outline(note.frame - 1, note.frame, layout.middle, layout.top, SELECTED)

    def add_name(self, name: str, is_active: bool) -> None:
        """At the right, where the frames after the shot usually are."""
        layout, margin = self._layout, 6 * self._unit
        right = self._width - 3 * margin
        left = right - min(drawing.width_of(name), 190 * self._unit) - 2 * margin
        self._fills[NAME] += drawing.corners(left, layout.bottom, right, layout.middle - 1)
        self._label(name, left + margin, right, drawing.WHITE if is_active else DIM_TEXT)

    def add_played(self, look: ShownLook) -> None:
        """What is on show in place of the looks that can be edited, over their lower half."""
        if span := self._span(look.start, look.end):
            (left, right), layout = span, self._layout
            top = layout.top if layout.is_thin else (layout.bottom + layout.middle) / 2 + self._unit
            self._fills[FILLS[None]] += drawing.corners(left, layout.bottom, right, top)
            self._hatch(left, right, top)
            if not layout.is_thin:
                x, y = left + 4 * self._unit, (layout.bottom + top) / 2
                self._label(look.name, x, right, FAINT_TEXT, y)

    def add_skipped(self, skipped: SkippedLook) -> None:
        if span := self._span(skipped.start, skipped.end):
            (left, right), layout = span, self._layout
            self._fills[SKIPPED] += drawing.corners(left, layout.bottom, right, layout.middle)
            if not layout.is_thin:
                self._label("! Skipped", left + 4 * self._unit, right, drawing.WHITE)

    def add_blink(self, blink: Blink, color: Color, fps: float) -> None:
        """A wedge: as wide as the blink is long, and deeper the more the lids close.

        A wink is half of one, and a flutter is a row of them.
        """
        layout, unit = self._layout, self._unit
        x, top = layout.x_of(blink.frame), layout.top - unit
        half = max(blink.duration * fps * layout.frame_width / 2, 3 * unit)
        if -half < x < self._width + half:
            tip = top - (0.3 + 0.7 * blink.amount) * (top - layout.middle)
            wedge = [(x - half, top), (x, tip), (x + half, top)]
            if blink.side != "BOTH":
                wedge[0 if blink.side == "RIGHT" else 2] = (x, top)
            for at in range(blink.count):
                self._marks[color] += [(left + 2 * half * at, y) for left, y in wedge]

    def add_gesture(self, gesture: playhead.ShownGesture, is_selected: bool) -> None:
        if span := self._span(gesture.start, gesture.end):
            (left, right), bottom, top = span, self._layout.middle + 1, self._layout.top
            self._fills[GESTURE] += drawing.corners(left, bottom, right, top)
            for x in (left, right - 2 * self._unit) if is_selected else ():
                self._marks[drawing.WHITE] += drawing.corners(x, bottom, x + 2 * self._unit, top)
            x, y = left + 4 * self._unit, (bottom + top) / 2
            self._label(gesture.name, x, right, drawing.WHITE, y)

    def add_outline(self, start: int, end: int, bottom: int, top: int, color: Color) -> None:
        if (span := self._span(start, end)) and not self._layout.is_thin:
            (left, right), line = span, max(round(self._unit), 1)
            for edge in (
                (left, bottom, right, bottom + line),
                (left, top - line, right, top),
                (left, bottom, left + 2 * line, top),
                (right - 2 * line, bottom, right, top),
            ):
                self._marks[color] += drawing.corners(*edge)

    def _span(self, start: int, end: int) -> tuple[int, int] | None:
        """A pixel is left between neighbours. None if it is out of sight."""
        left, right = round(self._layout.x_of(start)), round(self._layout.x_of(end + 1))
        if right <= 0 or left >= self._width:
            return None
        return max(left, -2), min(max(right - 1, left + 1), self._width + 2)

    def _hatch(self, left: float, right: float, top: float) -> None:
        bottom, step = self._layout.bottom, round(7 * self._unit)
        slant, line = (top - bottom) / 2, 1.5 * self._unit
        for x in range(round(left), round(right - slant - line), step):
            a, b, c, d = (x, bottom), (x + line, bottom), (x + slant + line, top), (x + slant, top)
            self._marks[HATCH] += (a, b, c, a, c, d)

    def _label(self, words: str, x: float, right: float, color: Color, y: float = 0) -> None:
        """Cut to fit, or left out if too little of it would show."""
        room = right - x - 2 * self._unit
        if room < 14 * self._unit:
            return
        shown, count = words, len(words)
        while count > 1 and drawing.width_of(shown) > room:
            count -= 1
            shown = f"{words[:count]}…"
        if count > 1 or shown == words:
            y = y or (self._layout.bottom + self._layout.middle) / 2
            self._labels.append((shown, x, y, color))
