# pyright: reportInvalidTypeForm=false
"""Baking, with progress and Esc, and taking a bake off."""

import math
import time
from collections.abc import Generator

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import Event, Object

from .. import api
from ..scene.properties import settings
from .base import POSABLE, Command, DiscardsBake, Fix, redraw
from .context import selection
from .context.selection import Context

SLICE = 0.25  # Seconds of baking between redraws.


class BakeOptions:
    """Shared by the operator and by the panel's fields."""

    use_range: BoolProperty(name="Frame Range", description="Bake only some of the frames")
    start: IntProperty(name="Start", description="The first frame to bake", default=1)
    end: IntProperty(name="End", description="The last frame to bake", default=250)
    mode: EnumProperty(
        name="Into",
        description="Where the keys go",
        items=(
            ("ACTION", "Action Copy", "A copy of the action, with the gaze in it"),
            ("NLA", "NLA Strip", "A strip of its own, added on top of the animation"),
        ),
    )
    tolerance_degrees: FloatProperty(
        name="Tolerance (°)",
        description="Degrees that the pose may be off, for fewer keys. At 0, a key on every frame",
        min=0,
        soft_max=5,
        max=45,
    )
    target_empty: BoolProperty(
        name="Target Empty", description="Also animate an empty at the place that is looked at"
    )
    discard_edits: BoolProperty(
        name="Discard Edits",
        description="Drop your edits to the baked gaze, instead of adding them to the new bake",
        options={"SKIP_SAVE"},
    )


class Bake(BakeOptions, Command):
    """Turn the gaze of the selected characters into plain keyframes"""

    bl_idname = "attention.bake"
    bl_label = "Bake"
    progress: float | None = None  # Of the bake that is running, for the panel.

    def _steps(self, context: Context, patience: float) -> Generator[float, None, None]:
        return api.bake_in_steps(
            selection.characters(context),
            start=self.start if self.use_range else None,
            end=self.end if self.use_range else None,
            mode=self.mode,
            tolerance_degrees=self.tolerance_degrees,
            target_empty=self.target_empty,
            discard_edits=self.discard_edits,
            patience=patience,
        )

    def run(self, context: Context) -> None:
        for _ in self._steps(context, math.inf):
            pass

    def invoke(self, context: Context, event: Event) -> set[str]:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._job = self._steps(context, SLICE)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("WAIT")
        Bake.progress = 0.0
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        """Every other event is swallowed: the scene must not be edited under a bake."""
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, "Bake cancelled. Nothing has changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"RUNNING_MODAL"}
        try:
            unfinished = self._work_a_slice()
        except Exception as error:
            self.cancel(context)
            if isinstance(error, api.AttentionError):
                return self.refuse(error)
            raise
        if unfinished:
            context.workspace.status_text_set(f"Baking the gaze: {Bake.progress:.0%}. Esc cancels")
            redraw(context)
            return {"RUNNING_MODAL"}
        self.cancel(context)
        return {"FINISHED"}

    def _work_a_slice(self) -> bool:
        deadline = time.perf_counter() + SLICE
        for done in self._job:
            Bake.progress = max(done, Bake.progress or 0)
            if time.perf_counter() > deadline:
                return True
        return False

    def cancel(self, context: Context) -> None:
        """Blender also calls this, when the window closes or a file is opened."""
        Bake.progress = None
        context.window_manager.event_timer_remove(self._timer)
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
        self._job.close()
        redraw(context)


def _baked(context: Context) -> list[Object]:
    return list(filter(settings.is_baked, selection.characters(context)))


class RemoveBake(DiscardsBake):
    """Take off the baked gaze and bring back the live gaze. Your other keys stay"""

    bl_idname = "attention.remove_bake"
    bl_label = "Remove Bake"
    needs = (*POSABLE, (_baked, "No selected character is baked"))

    def run(self, context: Context) -> None:
        api.remove_bake(_baked(context))


class RemoveKeyedGaze(Fix):
    """Take the gaze out of the keys that Bake Action has made, so that it is applied only once"""

    bl_idname = "attention.remove_keyed_gaze"
    bl_label = "Take Gaze out of Keys"

    def run(self, context: Context) -> None:
        api.remove_keyed_gaze(self.subjects(context))
