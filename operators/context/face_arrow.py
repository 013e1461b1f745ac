"""Where the arrow is that shows the direction of a face."""

from bpy.types import Object, Scene
from mathutils import Vector

from ...scene.properties import settings
from . import cached_results

LENGTH = 0.25  # In heights.


def ends(scene: Scene, rig: Object) -> tuple[Vector, Vector] | None:
    """Between the eyes, and the tip, in the pose on show. None while the arrow is hidden."""
    if not (settings.scene_settings(scene).show_face or settings.character(rig).doubt):
        return None
    body = cached_results.anatomy(scene, rig)
    if not body or body.head not in rig.pose.bones:
        return None
    head = rig.matrix_world @ rig.pose.bones[body.head].matrix
    eyes = Vector(body.eye_point)
    return head @ eyes, head @ (eyes + Vector(body.forward) * LENGTH * body.height)
