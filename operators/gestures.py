# pyright: reportInvalidTypeForm=false
"""Adding and removing gestures."""

from bpy.props import EnumProperty

from .. import api
from ..scene.properties.look import GESTURES
from .base import POSABLE, Command
from .blinks import why_fixed
from .context import playhead, selection
from .context.selection import Context

NO_GESTURE = "No gesture is at the playhead. Click one in the Timeline"


def _gesture(context: Context) -> playhead.ShownGesture | None:
    return playhead.gesture(context.scene, selection.character(context))


class AddGesture(Command):
    """Have the selected characters begin a gesture on this frame"""

    bl_idname = "attention.add_gesture"
    bl_label = "Add Gesture"
    needs = (*POSABLE, why_fixed)
    kind: EnumProperty(name="Gesture", description="What the head does", items=GESTURES)

    def run(self, context: Context) -> None:
        api.add_gesture(selection.characters(context), self.kind, context.scene.frame_current)


class RemoveGesture(Command):
    """Remove the gesture at the playhead"""

    bl_idname = "attention.remove_gesture"
    bl_label = "Remove Gesture"
    needs = (*POSABLE, why_fixed, (_gesture, NO_GESTURE))

    def run(self, context: Context) -> None:
        if gesture := _gesture(context):
            api.remove_gestures(selection.character(context), gesture.start, gesture.start)
