"""The sidebar's Attention tab. Drawing starts no work, and changes nothing."""

import bpy

from . import bakes, behaviour, character, direction, looks, overlays, perceivables, proxies, rig

CLASSES = (
    proxies.PanelState,
    character.PresetsPanel,
    character.CharacterPanel,
    perceivables.TaggedList,
    perceivables.PerceivablesPanel,
    perceivables.ObjectPanel,
    perceivables.CollectionPanel,
    bakes.BakePanel,
    bakes.BakeOptionsPanel,
    direction.CueList,
    direction.DirectionPanel,
    direction.TargetPanel,
    looks.LooksPanel,
    looks.AnswersPanel,
    behaviour.StripsMenu,
    behaviour.SettingsPanel,
    behaviour.SightPanel,
    behaviour.InterestPanel,
    behaviour.HeadPanel,
    behaviour.EyesPanel,
    behaviour.ConversationPanel,
    rig.ShapeKeyList,
    rig.RigPanel,
    rig.FacePanel,
    rig.ShapeKeysPanel,
    overlays.OverlaysPanel,
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    for owner, name, declaration in proxies.PROPERTIES:
        setattr(owner, name, declaration)


def unregister() -> None:
    for owner, name, _ in proxies.PROPERTIES:
        delattr(owner, name)
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
