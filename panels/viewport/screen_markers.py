"""Marks of a fixed size on the screen: the target's cross, perceivables' rings, and handles."""

from collections.abc import Sequence

from bpy.types import Gizmo
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ...operators.context import cached_results, selection
from ...operators.context.selection import Context
from ...scene.properties import settings
from . import drawing, world_lines

CROSS = 9  # Pixels.
RING = 15
HANDLE = 11
MOST_RINGS = 40  # The most salient; more would hide the scene.


def on_screen(context: Context, point: drawing.Point) -> Vector | None:
    region = context.region
    at = location_3d_to_region_2d(region, context.region_data, point)
    return at if at and 0 <= at.x <= region.width and 0 <= at.y <= region.height else None


class PointHandle(Gizmo):
    """A gizmo's round handle on a point in the world."""

    def world_point(self, context: Context) -> Vector | None:
        raise NotImplementedError

    def draw(self, context: Context) -> None:
        if self.is_highlight and not self.is_modal and (at := self._on_screen(context)):
            drawing.lines(drawing.arc(at, HANDLE * selection.ui_scale()), drawing.WHITE, 2)

    def test_select(self, context: Context, location: Sequence[int]) -> int:
        at = self._on_screen(context)
        return 0 if at and (at - Vector(location)).length <= HANDLE * selection.ui_scale() else -1

    def _on_screen(self, context: Context) -> Vector | None:
        point = self.world_point(context)
        return None if point is None else on_screen(context, point)


def draw() -> None:
    context = selection.current()
    if not world_lines.is_shown(context):
        return
    shown = settings.scene_settings(context.scene)
    if shown.show_salience and (rig := selection.character_if_any(context)):
        _draw_rings(context, cached_results.answers(context.scene, rig))
    if shown.show_target:
        _draw_crosses(context)


def _draw_crosses(context: Context) -> None:
    reach, ends = CROSS * selection.ui_scale(), []
    for rig in selection.characters(context):
        aim = cached_results.aim(context.scene, rig)
        if aim and (at := on_screen(context, aim[0])):
            x, y = at
            ends += ((x - reach, y), (x + reach, y), (x, y - reach), (x, y + reach))
    drawing.lines(ends, (1, 1, 1, 0.8), 4.5)  # Or it would vanish on a red ball.
    drawing.lines(ends, drawing.RED, 2.5)


def _draw_rings(context: Context, answers: list) -> None:
    radius, placed = RING * selection.ui_scale(), []
    # The chosen one comes first, so that it is never the one to give way.
    for _, answer in sorted(answers, key=lambda each: each[1].verdict != "chosen"):
        at = on_screen(context, answer.point)
        if at is None or any((at - other).length < 2 * radius for other in placed):
            continue
        color = {"chosen": drawing.GOLD, "outranked": drawing.WHITE}.get(
            answer.verdict, (0.7, 0.7, 0.7, 1)
        )
        drawing.lines(drawing.arc(at, radius), drawing.SHADE, 4)
        drawing.lines(drawing.arc(at, radius, answer.certainty), color, 2.5)
        label, pad = f"{answer.salience:.2f}", 3 * selection.ui_scale()
        half, bottom = drawing.width_of(label) / 2, at.y + radius + pad
        drawing.box(at.x - half - pad, bottom, at.x + half + pad, bottom + 5 * pad, drawing.SHADE)
        drawing.text(label, at.x - half, bottom + pad, color)
        placed.append(at)
        if len(placed) == MOST_RINGS:
            break
