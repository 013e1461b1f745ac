# pyright: reportInvalidTypeForm=false
"""Settings for a whole scene."""

from bpy.props import IntProperty, IntVectorProperty
from bpy.types import Collection, Object, PropertyGroup

from .declare import collection, number, pointer, record, setting, switch, vector


class SoundSettings(PropertyGroup):
    enabled: switch("Enabled", "Off, it stays in the list and is not heard", True)
    frame: setting(IntProperty, "Frame", "The frame on which it sounds")
    loudness: number(
        "Loudness", "At 1 it turns heads within some 12 m", 1, 0, 1000, keyable=False, soft_max=5
    )
    source: pointer("Source", "The object that makes the sound, which need not be tagged", Object)
    use_point: switch("At a Point", "It comes from a place, and not from an object")
    point: vector("Point", "The place that it comes from", subtype="TRANSLATION")


class SceneSettings(PropertyGroup):
    sounds: collection(SoundSettings)
    active_sound: record(IntProperty, name="Active Sound")
    take_range: record(IntVectorProperty, size=2)  # See `take_range`.
    blockers: pointer(
        "Blockers", "Only this collection blocks sight. Empty: all that renders", Collection
    )
    show_target: switch("Target", "Show the target as a red cross, which can be dragged", True)
    show_target_line: switch("Target Line", "Show a red line to the target", True)
    show_gaze_line: switch("Gaze Line", "Show a green line along the actual gaze", True)
    show_view: switch("Field of View", "Show the edges of the field of view in blue")
    show_face: switch(
        "Face Direction",
        "Show the face's direction as an arrow to drag. It shows anyway while the rig is in doubt",
    )
    show_salience: switch("Salience", "Show each perceivable's salience and certainty", True)
    show_strip: switch("Timeline Lanes", "Show the looks and blinks in the Timeline", True)
