"""What is drawn over the 3D Viewport and the Timeline. Nothing is added to the scene."""

from typing import Any

from bpy.types import SpaceDopeSheetEditor, SpaceView3D

from ...compat import register_classes_factory
from . import face_gizmo, screen_markers, target_gizmo, timeline_keymap, timeline_lanes, world_lines

CLASSES: Any = (
    target_gizmo.TargetHandle,
    target_gizmo.TargetGizmo,
    face_gizmo.FaceHandle,
    face_gizmo.FaceGizmo,
)
DRAWINGS = (
    (SpaceView3D, world_lines.draw, "POST_VIEW"),
    (SpaceView3D, screen_markers.draw, "POST_PIXEL"),
    (SpaceView3D, face_gizmo.draw, "POST_PIXEL"),
    (SpaceDopeSheetEditor, timeline_lanes.draw, "POST_PIXEL"),
)
_handles = []
_register_classes, _unregister_classes = register_classes_factory(CLASSES)


def register() -> None:
    _register_classes()
    timeline_keymap.register()
    for space, draw, stage in DRAWINGS:
        _handles.append((space, space.draw_handler_add(draw, (), "WINDOW", stage)))


def unregister() -> None:
    while _handles:
        space, handle = _handles.pop()
        space.draw_handler_remove(handle, "WINDOW")
    timeline_keymap.unregister()
    _unregister_classes()
