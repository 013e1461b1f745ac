# pyright: reportInvalidTypeForm=false
"""Adding and removing blinks."""

from typing import Any

from bpy.props import IntProperty, StringProperty
from bpy.types import Event

from .. import api
from ..api import checks
from ..scene.live import listing
from .base import INTERNAL_OPTIONS, POSABLE, Command
from .context import cached_results, playhead, selection
from .context.selection import Context
from .takes import RangeCommand

NO_BLINK = "No blink is near the playhead. Click one in the Timeline"


def why_fixed(context: Context) -> str:
    scene = context.scene
    return playhead.why_fixed(scene, selection.character(context), scene.frame_current)


def _may_have_blink(context: Context) -> bool:
    scene, rig = context.scene, selection.character(context)
    return bool(playhead.blink(scene, rig)) or not cached_results.is_current(scene, rig)


class AddBlink(Command):
    """Have the selected characters blink, with the lids most shut on this frame"""

    bl_idname = "attention.add_blink"
    bl_label = "Add Blink"
    needs = (*POSABLE, why_fixed)
    side: StringProperty(
        name="Side", description="BOTH, LEFT or RIGHT", default="BOTH", options=INTERNAL_OPTIONS
    )
    count: IntProperty(
        name="Count", description="How many in a row", default=1, options=INTERNAL_OPTIONS
    )

    def run(self, context: Context) -> None:
        rigs, frame = selection.characters(context), context.scene.frame_current
        api.add_blink(rigs, frame, side=self.side, count=self.count)


class RemoveBlink(Command):
    """Remove the blink at the playhead"""

    bl_idname = "attention.remove_blink"
    bl_label = "Remove Blink"
    needs = (*POSABLE, why_fixed, (_may_have_blink, NO_BLINK))

    def run(self, context: Context) -> None:
        rig = selection.character(context)
        with checks.solved(rig) as (cache, row):
            blink = playhead.nearest_blink(context.scene, listing.editable_blinks(cache, row))
        if not blink:
            raise api.AttentionError(f"{NO_BLINK}.")
        api.remove_blinks(rig, blink.frame, blink.frame)


class RemoveBlinks(RangeCommand):
    """Have the selected characters not blink on these frames"""

    bl_idname = "attention.remove_blinks"
    bl_label = "Remove Blinks"

    def invoke(self, context: Context, event: Event) -> Any:
        self.use_range = True
        return super().invoke(context, event)

    def run(self, context: Context) -> None:
        api.remove_blinks(selection.characters(context), **self.frames(context))
