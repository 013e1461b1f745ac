# pyright: reportInvalidTypeForm=false
"""Putting time into the shot, or taking it out."""

from typing import Any

from bpy.props import BoolProperty, IntProperty
from bpy.types import Event

from .. import api
from .base import OUT_OF_EDIT_MODE, Command
from .context.selection import Context


class InsertTime(Command):
    """Put frames in at the playhead, or take some out. Notes, speech and keys go with the shot"""

    bl_idname = "attention.insert_time"
    bl_label = "Insert Time"
    needs = (OUT_OF_EDIT_MODE,)
    frame: IntProperty(
        name="From Frame", description="The first frame to move", options={"SKIP_SAVE"}
    )
    frames: IntProperty(
        name="Frames",
        description="How many to put in. A negative number takes them out",
        default=24,
    )
    use_keys: BoolProperty(
        name="Keys, Strips and Markers",
        description="Move your own animation too. Switch this off if you have moved it already",
        default=True,
    )

    def invoke(self, context: Context, _event: Event) -> Any:
        self.frame = context.scene.frame_current
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Context) -> None:
        is_given = self.properties.is_property_set("frame")
        frame = self.frame if is_given else context.scene.frame_current
        self.report({"INFO"}, api.insert_time(context.scene, frame, self.frames, self.use_keys))
