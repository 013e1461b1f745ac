"""Lines in the scene: to the target, along the gaze, and around the field of view."""

from collections.abc import Iterator
from math import ceil, cos, radians, sin

from bpy.types import Object
from mathutils import Matrix, Vector

from ...operators.context import cached_results, selection
from ...operators.context.selection import Context
from ...scene.properties import settings
from ...scene.rig.model import Anatomy
from . import drawing

NEAR = 0.3  # In heights: a small copy of the field's rim, since the far one is seldom on screen.
CLEAR = (
    0.2  # In heights: the lines start this far from the eyes, so that they leave the face clear.
)
STEP = radians(6)
MOST_FIELDS = 6  # More are a blue thicket, and slow to draw.


def is_shown(context: Context) -> bool:
    space = context.space_data
    return bool(space.overlay.show_overlays and cached_results.has_gaze(context.scene))


def _drawn(context: Context) -> Iterator[tuple[Object, Anatomy]]:
    for rig in selection.characters(context):
        body = cached_results.anatomy(context.scene, rig)
        if body and body.head in rig.pose.bones:
            yield rig, body


def rim(horizontal: float, vertical: float) -> list[list[Vector]]:
    """The four sides of the field as unit vectors: X ahead, Y left and Z up."""
    h, v = horizontal / 2, vertical / 2
    corners = [Vector(each) for each in ((-h, -v), (h, -v), (h, v), (-h, v))]
    sides = []
    for first, last in zip(corners, [*corners[1:], corners[0]], strict=True):
        steps = ceil((last - first).length / STEP)
        angles = (first.lerp(last, step / steps) for step in range(steps + 1))
        sides.append([Vector((cos(p) * cos(y), cos(p) * sin(y), sin(p))) for y, p in angles])
    return sides


def view_edges(rig: Object, body: Anatomy) -> list[Vector]:
    stored, head = settings.character(rig), rig.matrix_world @ rig.pose.bones[body.head].matrix
    eyes = head @ Vector(body.eye_point)
    ahead, up = ((head.to_3x3() @ Vector(axis)).normalized() for axis in (body.forward, body.up))
    axes = Matrix((ahead, up.cross(ahead), up)).transposed()  # pyright: ignore[reportArgumentType]
    far = stored.max_distance
    near = min(NEAR * body.height * rig.matrix_world.median_scale, far)
    ends = []
    for side in rim(stored.fov_horizontal, stored.fov_vertical):
        directions = [axes @ each for each in side]
        ends += (eyes, eyes + directions[0] * far)
        for distance in (near, far):
            ends += drawing.segments([eyes + each * distance for each in directions])
    return ends


def _beyond(eyes: Vector, point: Vector, clear: float) -> tuple[Vector, ...]:
    """The ends of the line from the eyes to the point, without the part near the face."""
    return (
        (eyes + (point - eyes).normalized() * clear, point) if (point - eyes).length > clear else ()
    )


def draw() -> None:
    context = selection.current()
    if not is_shown(context):
        return
    shown = settings.scene_settings(context.scene)
    edges, to_targets, gazes = [], [], []
    for count, (rig, body) in enumerate(_drawn(context)):
        if shown.show_view and count < MOST_FIELDS:
            edges += view_edges(rig, body)
        if aim := cached_results.aim(context.scene, rig):
            eyes = rig.matrix_world @ rig.pose.bones[body.head].matrix @ Vector(body.eye_point)
            clear = CLEAR * body.height * rig.matrix_world.median_scale
            to_targets += _beyond(eyes, aim[0], clear) * shown.show_target_line
            gazes += _beyond(eyes, aim[1], clear) * shown.show_gaze_line
    drawing.lines(edges, drawing.BLUE, 1.5)
    # The red line is the wider, so that both show while the gaze is on its target.
    drawing.lines(to_targets, drawing.RED, 5)
    drawing.lines(gazes, drawing.GREEN, 2)
