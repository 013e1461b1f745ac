# pyright: reportInvalidTypeForm=false
"""Cues, the lock, and jumping to a look."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Object

from .. import api
from ..api import notes
from ..scene.properties import settings
from ..scene.properties.cue import KINDS, CueSettings
from ..scene.properties.declare import active_item
from ..scene.properties.shared_cues import copies
from ..scene.read.body.vehicles import carrier_of, matrix_of
from ..scene.read.index import SceneIndex
from ..scene.read.sampling.dependencies import DependencyIndex
from .base import INTERNAL_OPTIONS, POSABLE, Command
from .context import selection
from .context.selection import Context


def cue_target(context: Context) -> Object | None:
    """A selected object that is no part of a character."""
    for obj in selection.objects(context):
        rig = selection.armature_of(obj)
        if not (rig and settings.is_character(rig)):
            return obj
    return None


class AddCue(Command):
    """Direct the selected characters for a second, from this frame"""

    bl_idname = "attention.add_cue"
    bl_label = "Add Cue"
    kind: EnumProperty(name="Kind", description="What they are told to do", items=KINDS)

    def run(self, context: Context) -> None:
        rigs, target = selection.characters(context), cue_target(context)
        if self.kind in {"LOOK_AT", "TALK_TO"} and len(rigs) == 2 and not target:
            active = selection.character(context)
            api.add_cue(active, next(each for each in rigs if each != active), kind=self.kind)
        elif self.kind == "LOOK_AT_POINT":
            api.add_cue(rigs, context.scene.cursor.location[:])
        elif target and self.kind != "LOOK_AHEAD":
            api.add_cue(rigs, target, kind=self.kind)
        else:
            # The api wants a target at once. Here it is picked afterwards, and flagged until then.
            api.add_cue(rigs)
            for rig in rigs:
                settings.character(rig).cues[-1].kind = self.kind


class RemoveCue(Command):
    """Remove the cue that is highlighted in the list"""

    bl_idname = "attention.remove_cue"
    bl_label = "Remove Cue"
    needs = (
        *POSABLE,
        (
            lambda context: settings.character(selection.character(context)).cues,
            "There are no cues",
        ),
    )

    def run(self, context: Context) -> None:
        rig = selection.character(context)
        stored = settings.character(rig)
        group = (cue := active_item(stored.cues, stored.active_cue)) and cue.group
        api.remove_cue(rig, stored.active_cue)
        others = [each for each, _ in copies(group) if settings.may_change(each)] if group else []
        notes.edit(others, lambda old: old.remove(lambda e: getattr(e, "group", "") == group))


def _point_cue(context: Context) -> CueSettings | None:
    stored = settings.character(selection.character(context))
    cue = active_item(stored.cues, stored.active_cue)
    return cue if cue and cue.kind == "LOOK_AT_POINT" else None


class RideAlong(Command):
    """Fix the cue's point to the character's vehicle where it is on this frame, or to the world"""

    bl_idname = "attention.ride_along"
    bl_label = "Rides Along"
    needs = (*POSABLE, (_point_cue, "Choose a cue on a point"))

    def run(self, context: Context) -> None:
        cue, scene_index = _point_cue(context), SceneIndex(context.scene, DependencyIndex())
        obj, bone = carrier_of(selection.character(context), scene_index)
        if not (obj or cue.rides_along):
            raise api.AttentionError("The character is on no vehicle. Name one under Rides.")
        if obj:
            matrix = matrix_of(obj, bone)
            cue.point = (matrix if cue.rides_along else matrix.inverted_safe()) @ cue.point
        cue.rides_along = not cue.rides_along


class Lock(Command):
    """Hold the gaze up to this frame exactly as it shows, whatever is changed later"""

    bl_idname = "attention.lock"
    bl_label = "Lock up to Here"

    def run(self, context: Context) -> None:
        api.lock(selection.characters(context))


def _locked(context: Context) -> list[Object]:
    return [rig for rig in selection.characters(context) if settings.character(rig).lock]


class Unlock(Command):
    """Let the locked frames follow the scene again"""

    bl_idname = "attention.unlock"
    bl_label = "Unlock"
    needs = (*POSABLE, (_locked, "No frames are locked"))

    after_playhead: BoolProperty(
        name="After Playhead", description="Only the later frames", options=INTERNAL_OPTIONS
    )

    def run(self, context: Context) -> None:
        api.unlock(
            _locked(context), context.scene.frame_current + 1 if self.after_playhead else None
        )


class JumpToLook(Command):
    """Go to the frame on which this look starts"""

    bl_idname = "attention.jump_to_look"
    bl_label = "Jump to Look"
    bl_options = {"INTERNAL"}
    needs = ()
    frame: IntProperty(name="Frame", description="The frame to go to", options=INTERNAL_OPTIONS)
    summary: StringProperty(name="Summary", description="For the tooltip", options=INTERNAL_OPTIONS)

    @classmethod
    def description(cls, _context: Context, properties: Any) -> str:
        return f"{properties.summary}\nGo to frame {properties.frame}".strip()

    def run(self, context: Context) -> None:
        context.scene.frame_set(self.frame)
