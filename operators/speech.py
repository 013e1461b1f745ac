# pyright: reportInvalidTypeForm=false
"""Keying when a character speaks, from sound."""

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Event

from .. import api
from ..scene.read import speech
from .base import INTERNAL_OPTIONS, POSABLE, Command, Fix
from .context import selection
from .context.selection import Context


class SpeechFromFile(Command):
    """Key Speaking wherever a sound file is loud. Other frames keep their keys"""

    bl_idname = "attention.speech_from_file"
    bl_label = "From Sound File"
    filepath: StringProperty(name="File", description="The voice", subtype="FILE_PATH")
    start: IntProperty(
        name="Start Frame", description="Where the sound begins", options={"SKIP_SAVE"}
    )
    # The file browser reads these by name.
    filter_sound: BoolProperty(default=True, options=INTERNAL_OPTIONS)
    filter_folder: BoolProperty(default=True, options=INTERNAL_OPTIONS)

    def invoke(self, context: Context, _event: Event) -> set[str]:
        self.start = context.scene.frame_start
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> None:
        start = self.start if self.properties.is_property_set("start") else None
        path = bpy.path.abspath(self.filepath)
        api.speech_from_sound(selection.character(context), path, start=start)


class SpeechFromStrip(Command):
    """Key Speaking wherever this sound strip is loud. Other frames keep their keys"""

    bl_idname = "attention.speech_from_strip"
    bl_label = "From Sound Strip"
    needs = (
        *POSABLE,
        (
            lambda context: speech.sound_strips(context.scene),
            "Add a sound strip in the Video Sequencer first",
        ),
    )
    strip: StringProperty(
        name="Strip", description="A sound strip's name", options=INTERNAL_OPTIONS
    )
    channel: IntProperty(
        name="Channel", description="In place of one strip, all on this", options=INTERNAL_OPTIONS
    )
    strip_scene: StringProperty(
        name="Scene", description="The name of the scene that holds it", options=INTERNAL_OPTIONS
    )

    def run(self, context: Context) -> None:
        holder = bpy.data.scenes.get(self.strip_scene)
        if self.strip_scene and not holder:
            raise api.AttentionError(f"There is no scene '{self.strip_scene}'. Check the name.")
        rig, channel = selection.character(context), self.channel or None
        api.speech_from_sound(rig, strip=self.strip, channel=channel, strip_scene=holder)


class FollowSpeech(Fix):
    """Key the speech again from the sound strips that have moved"""

    bl_idname = "attention.follow_speech"
    bl_label = "Follow the Strips"

    def run(self, context: Context) -> None:
        for rig in self.subjects(context):
            api.follow_speech(rig)
