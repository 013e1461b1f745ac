"""Registering the saved properties, and typed access to them."""

from typing import Any

from bpy.props import PointerProperty
from bpy.types import ID, Collection, Key, Object, Scene

from ...compat import register_classes_factory
from .bake import BakeRecord, Owner, records
from .character import FORMAT as FORMAT
from .character import CharacterSettings, ShapeKeySettings
from .cue import CueSettings
from .declare import record
from .look import (
    BlinkGap,
    BlinkSettings,
    DelayRecord,
    GestureSettings,
    KeptLookSettings,
    NamedTarget,
    RetakeRecord,
)
from .perceivable import PerceivableSettings
from .scene import SceneSettings, SoundSettings

CLASSES = (
    CueSettings,
    KeptLookSettings,
    BlinkSettings,
    BlinkGap,
    GestureSettings,
    RetakeRecord,
    DelayRecord,
    NamedTarget,
    ShapeKeySettings,
    CharacterSettings,
    PerceivableSettings,
    BakeRecord,
    SoundSettings,
    SceneSettings,
)
POINTERS = (
    (Object, "attention", CharacterSettings),
    (Object, "attention_perceivable", PerceivableSettings),
    (Collection, "attention_perceivable", PerceivableSettings),
    (Object, "attention_bake", BakeRecord),
    (Key, "attention_bake", BakeRecord),
    (Scene, "attention", SceneSettings),
)
_register_classes, _unregister_classes = register_classes_factory(CLASSES)


def register() -> None:
    _register_classes()
    for owner, name, cls in POINTERS:
        setattr(owner, name, record(PointerProperty, type=cls))


def unregister() -> None:
    for owner, name, _ in POINTERS:
        delattr(owner, name)
    _unregister_classes()


# Merely reading a group stores it in the file, so the tests below ask first whether it is there.


def character(armature: Any) -> CharacterSettings:
    return armature.attention


def is_character(obj: Any) -> bool:
    return obj.type == "ARMATURE" and obj.is_property_set("attention") and obj.attention.format > 0


def is_linked(obj: Object) -> bool:
    return bool(obj.library or (obj.override_library and obj.override_library.is_system_override))


def may_change(obj: Object) -> bool:
    return not is_linked(obj) and character(obj).format <= FORMAT


def linked_message(obj: Object) -> str:
    return f"'{obj.name}' is linked and cannot be changed. Make a library override of it first."


def newer_message(armature: Object) -> str:
    return (
        f"'{armature.name}' was set up by a newer Visual Attention, and is left as it is. "
        "Update the add-on to work on it."
    )


def perceivable(owner: Any) -> PerceivableSettings:
    return owner.attention_perceivable


def stored_perceivable(owner: ID) -> PerceivableSettings | None:
    return perceivable(owner) if owner.is_property_set("attention_perceivable") else None


def is_tagged(owner: ID) -> bool:
    return bool((settings := stored_perceivable(owner)) and settings.is_tagged)


def bake_record(owner: Any) -> BakeRecord:
    return owner.attention_bake


def is_baked(owner: Owner) -> bool:
    return bool(records(owner))


def scene_settings(scene: Any) -> SceneSettings:
    return scene.attention


def sounds(scene: Any) -> Any:
    return scene.attention.sounds if scene.is_property_set("attention") else ()
