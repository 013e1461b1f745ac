# pyright: reportInvalidTypeForm=false
"""A cue: what a character is told to do over a range of frames, and in what style."""

from math import radians
from typing import Any

from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from .declare import (
    angle,
    choice,
    edited,
    factor,
    number,
    pointer,
    record,
    setting,
    switch,
    text,
    vector,
)

PARTS = (
    ("BOTH", "Head and Eyes", "The eyes lead and the head follows"),
    (
        "EYES",
        "Eyes Only",
        "The eyes alone turn. As a character's setting, it keeps the head's animation",
    ),
    ("HEAD", "Head Only", "Leave the eyes as they are animated"),
)
KINDS = (
    ("LOOK_AT", "Look At", "Look at an object, or one of its bones"),
    ("LOOK_AT_POINT", "Look at Point", "Look at a place in the world"),
    ("LOOK_AHEAD", "Look Ahead", "Look straight ahead"),
    ("LOOK_AWAY", "Look Away", "Look away from the target, or from whatever it was looking at"),
    ("IGNORE", "Ignore", "Do not choose the target"),
    ("TALK_TO", "Talk To", "Address the target, looking away and back as a speaker does"),
)
MANNERS = (
    ("DEFAULT", "Default", "A cue holds. Otherwise the character picks what fits"),
    ("HOLD", "Hold", "Stay on one point, with tiny darts"),
    ("SCAN", "Scan", "Look the thing over"),
    ("READ", "Read", "Step along its lines, and sweep back"),
    ("SEARCH", "Search", "Look quickly and widely around it"),
    ("THINK", "Think", "Aside and up from it, unfocused and nearly still"),
    ("FACE", "Face", "Go from eye to eye, and to the mouth"),
)
FEATURES = (
    ("DEFAULT", "Default", "The face as a whole"),
    ("EYES", "Eyes", "Between the eyes"),
    ("LEFT_EYE", "Left Eye", "The other character's left eye"),
    ("RIGHT_EYE", "Right Eye", "The other character's right eye"),
    ("MOUTH", "Mouth", "The other character's mouth"),
)
LIDS = "From -1, narrowed to a slit, to 1, wide"
# Each of these counts only while its `use_` switch is on. Otherwise the character decides.
OPTIONAL_STYLE = ("turn_time", "head_share", "chest_share", "tilt", "lids")
STYLE = ("parts", "manner", "feature", *OPTIONAL_STYLE, "offset")


def _switches_on(name: str) -> dict[str, Any]:
    def update(item: Any, _context: Context) -> None:
        setattr(item, f"use_{name}", True)

    return {"update": update, "keyable": False}


def _sets_kind(name: str, kind: str) -> Any:
    """A kept daydream that is given a target or a point is meant to look there."""

    def update(item: Any, context: Context) -> None:
        stays = item.kind in {"LOOK_AWAY", "IGNORE", "TALK_TO"}
        if hasattr(item, "collection") and not stays and getattr(item, name):
            item.kind, item.collection = kind, None
        if name == "target" and hasattr(item, "instance"):
            item.instance = ""
        edited(item, context)

    return update


def _start_set(item: Any, context: Context) -> None:
    """With a start of its own, a cue is no longer the later part of another."""
    if getattr(item, "cut_off", 0):
        item.cut_off = 0
    edited(item, context)


class NoteFields:
    """What every note has."""

    id: record(IntProperty)  # See `engine.notes.value.Note`.
    enabled: switch("Enabled", "Off, it stays in the list and does nothing", True)


class CueFields(NoteFields):
    """What cues and kept looks both have."""

    kind: choice("Kind", "What the character is told to do", *KINDS)
    target: pointer(
        "Target",
        "The object, which need not be tagged",
        Object,
        update=_sets_kind("target", "LOOK_AT"),
    )
    bone: text("Bone", "A bone of the target to look at, in place of its face")
    point: vector(
        "Point",
        "The place to look at",
        subtype="TRANSLATION",
        update=_sets_kind("point", "LOOK_AT_POINT"),
    )
    rides_along: switch("Rides Along", "The point is in the space of the character's vehicle")
    start: setting(
        IntProperty,
        "Start",
        "The first frame of the look. A cue has arrived by then",
        default=1,
        update=_start_set,
    )
    end: setting(IntProperty, "End", "The last frame on which the gaze is held", default=25)
    parts: choice(
        "Look With", "What turns", ("DEFAULT", "Default", "As the character does"), *PARTS
    )
    is_manual: record(BoolProperty)  # Made by dragging or typing the target.

    use_turn_time: switch("Set Turn Time", "Give the turn's time, in place of the character's own")
    turn_time: number(
        "Turn Time", "Seconds that the head's turn takes", 1, 0.04, 4, **_switches_on("turn_time")
    )
    use_head_share: switch("Set Head Share", "Say how much of the turn the head makes")
    head_share: factor(
        "Head Share",
        "At 0 the head stays where it was and the eyes alone turn. At 1 it faces the target",
        1,
        **_switches_on("head_share"),
    )
    use_chest_share: switch("Set Chest Share", "Say how much of the turn the chest makes")
    chest_share: factor(
        "Chest Share",
        "How much of the head's turn, up to 45 degrees, the chest makes",
        0,
        **_switches_on("chest_share"),
    )
    offset: vector(
        "Offset",
        "Cheat the eyeline: to the character's left, and up",
        (0, 0),
        size=2,
        unit="ROTATION",
        step=50,
        min=-radians(90),
        max=radians(90),
    )
    use_tilt: switch("Set Tilt", "Give the head's tilt, in place of the one that comes with a turn")
    tilt: angle(
        "Tilt",
        "Roll the head toward its left shoulder",
        0,
        -85,
        85,
        step=50,
        **_switches_on("tilt"),
    )
    use_lids: switch("Set Lids", "Give the lids for this look, in place of the character's setting")
    lids: number("Lids", LIDS, 0, -1, 1, subtype="FACTOR", **_switches_on("lids"))
    manner: choice("Manner", "What the eyes do within the look", *MANNERS)
    feature: choice("Feature", "The part of another character's face to look at", *FEATURES)


class CueSettings(CueFields, PropertyGroup):
    cut_off: record(IntProperty)  # For these two, see `engine.notes.value.Cue`.
    group: record(StringProperty)
    stagger: number(
        "Stagger",
        "A cue arrives up to these seconds after its start, by the character's seed",
        0,
        0,
        60,
        keyable=False,
    )
