# pyright: reportInvalidTypeForm=false
"""Keeping, releasing and retaking a range of frames, or all of them."""

from typing import Any

from bpy.props import BoolProperty, IntProperty
from bpy.types import Event

from .. import api
from ..scene.properties import settings
from ..scene.read.frame_range import FrameRange
from .base import INTERNAL_OPTIONS, POSABLE, Command, Fix
from .context import playhead, selection
from .context.selection import Context


class RangeCommand(Command):
    """With Frame Range on, a button asks for the frames."""

    use_range: BoolProperty(
        name="Frame Range", description="Only on some of the frames", options=INTERNAL_OPTIONS
    )
    start: IntProperty(name="Start", description="The first frame", options={"SKIP_SAVE"})
    end: IntProperty(name="End", description="The last frame", options={"SKIP_SAVE"})

    def invoke(self, context: Context, _event: Event) -> Any:
        if not self.use_range:
            return self.execute(context)
        self.start, self.end = self.frames(context).values()
        return context.window_manager.invoke_props_dialog(self, confirm_text=self.bl_label)

    def frames(self, context: Context) -> dict[str, Any]:
        """As the api's keywords. Giving either end is asking for a range."""
        given = {
            n: getattr(self, n) for n in ("start", "end") if self.properties.is_property_set(n)
        }
        return (_offered_range(context) if self.use_range else {"start": None, "end": None}) | given


def _offered_range(context: Context) -> dict[str, int]:
    """The preview range, or else the look at the playhead."""
    scene = context.scene
    if scene.use_preview_range:
        return {"start": scene.frame_preview_start, "end": scene.frame_preview_end}
    found = playhead.look(scene, selection.character(context)) or FrameRange.of(scene)
    return {"start": found.start, "end": found.end}


class Keep(RangeCommand):
    """Store the looks and blinks of the selected characters, so that later edits leave them"""

    bl_idname = "attention.keep"
    bl_label = "Keep"

    def run(self, context: Context) -> None:
        api.keep(selection.characters(context), **self.frames(context))


def _has_kept(context: Context) -> bool:
    stored = map(settings.character, selection.characters(context))
    return any(each.kept_looks or each.blinks or each.blink_gaps for each in stored)


class Release(RangeCommand):
    """Hand kept and edited looks and blinks back to the selected characters. Cues stay"""

    bl_idname = "attention.release"
    bl_label = "Release"
    needs = (*POSABLE, (_has_kept, "Nothing is kept"))

    def run(self, context: Context) -> None:
        api.release(selection.characters(context), **self.frames(context))


class NewTake(RangeCommand):
    """Have the selected characters choose again. Cues and kept looks stay"""

    bl_idname = "attention.new_take"
    bl_label = "New Take"

    def run(self, context: Context) -> None:
        api.new_take(selection.characters(context), **self.frames(context))


class FitTake(Fix):
    """Start and end every character's take with the scene's range. This gives another take"""

    bl_idname = "attention.fit_take"
    bl_label = "Fit Take to Range"

    def run(self, context: Context) -> None:
        api.fit_take(context.scene)
