"""Where Blender versions differ: chiefly actions, which have had slots since 4.4."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import bpy
from bpy.types import ID, Action, ActionConstraint, AnimData, FCurve, Material, NlaStrip, Scene

if TYPE_CHECKING:
    from bpy.types import ActionSlot

HAS_SLOTS = bpy.app.version >= (4, 4)

Player = AnimData | NlaStrip | ActionConstraint  # Whatever plays an action.
Slot: TypeAlias = "ActionSlot | None"
Strip = Any  # A Sequencer strip. Its class and its properties have other names in each version.

# The type stubs say that it returns nothing.
register_classes_factory: Any = bpy.utils.register_classes_factory


def uses_nodes(material: Material) -> bool:
    return bpy.app.version >= (5, 0) or material.use_nodes


def modifier_inputs(modifier: Any) -> list[Any]:
    """The values that a Geometry Nodes modifier gives its group. Up to 5.1 they are its items."""
    if not (properties := getattr(modifier, "properties", None)):
        return list(modifier.values())
    names = (getattr(each, "identifier", "") for each in modifier.node_group.interface.items_tree)
    return [getattr(getattr(properties.inputs, name, None), "value", None) for name in names]


def stored_values(owner: ID, group: str) -> Any:
    """What has been set in one of the add-on's groups of properties, as plain values."""
    stored = owner.bl_system_properties_get() if bpy.app.version >= (5, 0) else owner  # pyright: ignore[reportAttributeAccessIssue]
    return plain_value(stored.get(group)) if stored is not None else None


def plain_value(value: Any) -> Any:
    """A copy of a custom property's value."""
    if hasattr(value, "to_dict"):
        return value.to_dict()
    return value.to_list() if hasattr(value, "to_list") else value


def sequencer_strips(scene: Scene) -> Any:
    editor = scene.sequence_editor_create()
    return editor.strips if bpy.app.version >= (4, 4) else editor.sequences


def strip_extent(strip: Strip) -> tuple[int, int, float]:
    """A sequencer strip's two ends, and the frame on which its sound would begin."""
    if hasattr(strip, "left_handle"):  # Renamed during Blender 5.
        return strip.left_handle, strip.right_handle, strip.content_start - strip.content_trim_start
    origin = strip.frame_start - strip.animation_offset_start
    return strip.frame_final_start, strip.frame_final_end, origin


def move_strip(strip: Strip, frames: int) -> None:
    name = "content_start" if hasattr(strip, "left_handle") else "frame_start"
    setattr(strip, name, getattr(strip, name) + frames)


def all_sequencer_strips(scene: Scene) -> Any:
    """Those inside meta strips too."""
    editor = scene.sequence_editor
    if editor is None:
        return ()
    return editor.strips_all if bpy.app.version >= (4, 4) else editor.sequences_all


def output_video(image_settings: Any) -> None:
    if bpy.app.version >= (5, 0):
        image_settings.media_type = "VIDEO"
    image_settings.file_format = "FFMPEG"


def slot_of(player: Player | None) -> Slot:
    return player.action_slot if HAS_SLOTS and player else None


def slot_name(player: Player | None) -> str | None:
    """Empty for no slot, and None before there were slots."""
    if not HAS_SLOTS:
        return None
    return slot.identifier if (slot := slot_of(player)) else ""


def find_slot(action: Action, name: str | None) -> Slot:
    """An action from an older Blender, or whose slot has been renamed, gives its only one."""
    if not HAS_SLOTS or name == "":
        return None
    return action.slots.get(name or "") or (action.slots[0] if len(action.slots) == 1 else None)


def add_slot(action: Action | None, owner: ID) -> Slot:
    """Make the action fit to animate `owner`."""
    if not HAS_SLOTS:
        action.id_root = owner.id_type
        return None
    return action.slots.new(owner.id_type, owner.name)


def keep_only(action: Action | None, slot: Slot) -> None:
    for other in [each for each in action.slots if each != slot] if HAS_SLOTS else ():
        action.slots.remove(other)


def play(player: Player | None, action: Action | None, slot: Slot) -> None:
    player.action = action
    if HAS_SLOTS and action:
        player.action_slot = slot


def curves(action: Action | None, slot: Slot) -> list[FCurve]:
    if not action:
        return []
    if not HAS_SLOTS:
        return list(action.fcurves)
    keyed: Any = (strip for layer in action.layers for strip in layer.strips)
    bags = (strip.channelbag(slot) for strip in keyed if slot)
    return [curve for bag in bags if bag for curve in bag.fcurves]


def curves_by_channel(action: Action | None, slot: Slot) -> dict[tuple[str, int], FCurve]:
    return {(curve.data_path, curve.array_index): curve for curve in curves(action, slot)}


def curve_list(action: Any, slot: Slot) -> Any:
    """The slot's collection of curves, for editing."""
    return _holder(action, slot).fcurves


def add_curve(action: Action, slot: Slot, path: str, index: int, group: str) -> FCurve:
    holder = _holder(action, slot)
    curve = holder.fcurves.new(path, index=index)
    if group:
        curve.group = holder.groups.get(group) or holder.groups.new(group)
    return curve


def _holder(action: Any, slot: Slot) -> Any:
    if not HAS_SLOTS:
        return action
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(slot, ensure=True)


def animation_of(owner: ID | None) -> AnimData | None:
    return getattr(owner, "animation_data", None)


def strips(owner: ID | None, with_muted: bool = False) -> list[NlaStrip]:
    """The NLA strips of the tracks that are not muted, inside meta strips too."""
    tracks = animation.nla_tracks if (animation := animation_of(owner)) else ()
    found = [
        s for each in tracks if with_muted or each.is_solo or not each.mute for s in each.strips
    ]
    for strip in found:
        found.extend(strip.strips)
    return found


def players(owner: ID | None) -> list[Any]:
    """The animation data and all its strips, muted or not."""
    return (
        [animation, *strips(owner, with_muted=True)] if (animation := animation_of(owner)) else []
    )


def uses_nla(owner: ID | None) -> bool:
    """If not, Blender plays the active action in full, whatever its blending and influence."""
    return bool((animation := animation_of(owner)) and animation.use_nla and strips(owner))


def drivers(owner: ID | None) -> Sequence[FCurve]:
    return animation.drivers[:] if (animation := animation_of(owner)) else ()


def find_driver(owner: ID | None, path: str) -> FCurve | None:
    return animation.drivers.find(path) if (animation := animation_of(owner)) else None


def played_curves(owner: ID | None) -> Iterator[FCurve]:
    """Every curve that can change `owner`: its drivers, its action's and its strips'."""
    if animation := animation_of(owner):
        yield from animation.drivers
        for player in (animation, *strips(owner)):
            yield from curves(player.action, slot_of(player))


def curves_behind_tweak(owner: ID) -> list[FCurve]:
    """The curves of the active action that tweak mode has put aside."""
    if not ((animation := animation_of(owner)) and animation.use_tweak_mode):
        return []
    action = animation.action_tweak_storage
    return [c for slot in getattr(action, "slots", [None]) for c in curves(action, slot)]


def tidy(owner: ID) -> None:
    """Drop animation data that has nothing left in it."""
    animation = animation_of(owner)
    if owner.override_library and animation_of(owner.override_library.reference):
        return  # The linked file's would come back on reopening.
    if animation and not (animation.action or animation.drivers or animation.nla_tracks):
        owner.animation_data_clear()
