"""The sidebar's Attention tab. Drawing starts no work, and changes nothing."""

from bl_ui.space_dopesheet import DOPESHEET_HT_header

from ..compat import register_classes_factory
from . import (
    bakes,
    blinks_and_gestures,
    character,
    current_look,
    direction,
    look_properties,
    looks,
    menus,
    perceivables,
    rig,
    settings,
    sounds,
    take,
    ui_properties,
    viewport_display,
)

CLASSES = (
    ui_properties.PanelState,
    character.PresetsPanel,
    character.CharacterPanel,
    current_look.CurrentLookPanel,
    current_look.StylePanel,
    looks.AnswersPanel,
    bakes.BakePanel,
    bakes.BakeOptionsPanel,
    perceivables.TaggedList,
    perceivables.PerceivablesPanel,
    perceivables.ObjectPanel,
    perceivables.CollectionPanel,
    sounds.SoundList,
    sounds.SoundsPanel,
    direction.CueList,
    direction.DirectionPanel,
    direction.CueStylePanel,
    direction.TargetPanel,
    blinks_and_gestures.BlinkPanel,
    blinks_and_gestures.GesturePanel,
    take.TakePanel,
    looks.LooksPanel,
    settings.StripsMenu,
    settings.SettingsPanel,
    settings.SightPanel,
    settings.InterestPanel,
    settings.HeadPanel,
    settings.EyesPanel,
    settings.ConversationPanel,
    settings.ReflexesPanel,
    settings.TravelPanel,
    viewport_display.DisplayPanel,
    rig.ShapeKeyList,
    rig.RigPanel,
    rig.FacePanel,
    rig.ShapeKeysPanel,
    menus.LookMenu,
    menus.BlinkMenu,
)
PROPERTIES = (*ui_properties.PROPERTIES, *look_properties.PROPERTIES)
_register_classes, _unregister_classes = register_classes_factory(CLASSES)


def register() -> None:
    _register_classes()
    for owner, name, declaration in PROPERTIES:
        setattr(owner, name, declaration)
    DOPESHEET_HT_header.append(menus.draw_in_header)


def unregister() -> None:
    DOPESHEET_HT_header.remove(menus.draw_in_header)
    for owner, name, _ in PROPERTIES:
        delattr(owner, name)
    _unregister_classes()
