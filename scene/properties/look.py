# pyright: reportInvalidTypeForm=false
"""The parts of a take that are stored: kept looks, blinks, gestures and retakes."""

from bpy.props import (
    BoolProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Object, PropertyGroup

from .cue import CueFields, NoteFields
from .declare import choice, factor, number, pointer, record, setting

GESTURES = (
    ("NOD", "Nod", "Dip the head twice, for yes"),
    ("SHAKE", "Shake", "Turn the head from side to side, for no"),
    ("DOUBLE_TAKE", "Double Take", "Glance at something, look away, and snap back to it"),
)


class KeptLookSettings(CueFields, PropertyGroup):
    collection: record(PointerProperty, type=Collection)  # A target that counts as one thing.
    instance: record(StringProperty)  # Which of the target's instances, if it is one.
    # The rest are the fields of `engine.looks.Look` and `Details`.
    reason: record(IntProperty)
    aim: record(FloatVectorProperty, size=2)
    seed: record(IntProperty)
    early: record(FloatProperty)
    speed_factor: record(FloatProperty, default=1)
    idle_share: record(FloatProperty, default=0.5)
    curvature: record(FloatProperty)
    eye_offset: record(FloatVectorProperty, size=2)
    depth: record(FloatProperty, default=3)
    settle_time: record(FloatProperty)
    is_sudden: record(BoolProperty)


class BlinkSettings(NoteFields, PropertyGroup):
    frame: setting(IntProperty, "Frame", "The frame on which the lids are most shut")
    amount: factor("Amount", "How far the lids close", 1, keyable=False)
    duration: number("Duration", "Seconds from open to open", 0.27, 0.04, 3, keyable=False)
    side: choice(
        "Side",
        "Which eyes shut",
        ("BOTH", "Both", "A blink"),
        ("LEFT", "Left", "A wink of the character's left eye"),
        ("RIGHT", "Right", "A wink of the character's right eye"),
    )
    count: setting(IntProperty, "Count", "Several in a row are a flutter", default=1, min=1, max=8)
    is_kept: record(BoolProperty)  # It was the character's own.


class GestureSettings(NoteFields, PropertyGroup):
    kind: choice("Gesture", "What the head does", *GESTURES)
    frame: setting(IntProperty, "Frame", "The frame on which it begins")
    amount: factor("Amount", "How large it is", 1, 3, keyable=False)
    duration: number(
        "Duration",
        "Seconds that it lasts. A new shake has 1.1, and a new double take 2.2",
        0.8,
        0.2,
        10,
        keyable=False,
    )
    target: pointer("Target", "What a double take is at. Empty: whatever is looked at", Object)


class BlinkGap(NoteFields, PropertyGroup):
    """Frames that have no automatic blinks."""

    start: record(IntProperty)
    end: record(IntProperty)


class RetakeRecord(NoteFields, PropertyGroup):
    """See `engine.notes.value.RetakeNote`."""

    seed: record(IntProperty)
    start: record(IntProperty)
    end: record(IntProperty)
    settled: record(IntProperty)


class DelayRecord(NoteFields, PropertyGroup):
    """See `engine.notes.value.Delay`."""

    frame: record(IntProperty)
    by: record(IntProperty)


class NamedTarget(PropertyGroup):
    """The target that a recorded look names by this item's name."""

    enabled: record(BoolProperty, default=True)
    object: record(PointerProperty, type=Object)
    collection: record(PointerProperty, type=Collection)
