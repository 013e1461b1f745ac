"""The gaze layer: an action of offsets, played on each bone by an Action constraint.

The constraint is first on its bone and adds in local space, just as a key would. So the user's own
constraints see the same pose live and baked, and their channels are never written to. Only
a constraint that copies a capture comes before it, since that would replace it. An eyeball object,
or an empty that eyes track, has a layer of its own.
"""

from collections.abc import Iterable, Iterator
from typing import cast

import bpy
import numpy as np
from bpy.types import Action, ActionConstraint, FCurve, Object

from ... import compat
from ...engine import geometry as geo
from ...engine.arrays import Floats
from ...engine.motion.skeleton import Channels
from ..keys import curves, rotations
from ..properties import settings
from ..read.characters import Character, Layer, LayeredJoint
from ..read.frame_range import FrameRange
from ..rig.links import LAYER_NAME
from . import channel_drivers, property_drivers

# A custom property on the action, which says what it was built for.
MARK = "visual_attention_layer"


def _layout(owner: Object, layer: Layer) -> Iterator[tuple[str, str, int]]:
    """Role, data path and index of each curve."""
    for role, each in layer.items():
        posed = each.on(owner)
        for channel in (rotations.path_of(posed.rotation_mode), each.shifted)[: 1 + each.shifts]:
            path = posed.path_from_id(channel)
            yield from ((role, path, index) for index in range(len(getattr(posed, channel))))


def _signature(owner: Object, layer: Layer, frame_range: FrameRange) -> str:
    modes = [(role, each.bone, each.on(owner).rotation_mode) for role, each in layer.items()]
    shifting = sorted(role + " scale" * each.scales for role, each in layer.items() if each.shifts)
    return repr((frame_range.start, frame_range.end, frame_range.stretch, modes, shifting))


def _progress(frame_range: FrameRange) -> str:
    length = max(frame_range.frames - 1, 1)
    return f"(frame / {frame_range.stretch!r} - {frame_range.start}) / {length}"


def intact(character: Character, frame_range: FrameRange) -> bool:
    return all(_intact(*each, frame_range) for each in character.layers.items())


def _intact(owner: Object, layer: Layer, frame_range: FrameRange) -> ActionConstraint | None:
    """One of its constraints, if the layer is whole, fits the character and is nobody else's."""
    found = [placed for each in layer.values() if (placed := _in_place(owner, each))]
    if len(found) < len(layer) or not (action := found[0].action):
        return None
    timed = all(
        compat.find_driver(owner, each.path_from_id("eval_time"))
        if each.use_eval_time
        else each.target
        for each in found
    )
    own = action.users == len(found) and not action.library
    own = own and all(each.action == action for each in found)
    if not (timed and own and action.get(MARK) == _signature(owner, layer, frame_range)):
        return None
    # Blender 4.2 renames curves in here when a bone of that name is renamed on another rig.
    played = compat.curve_list(action, compat.slot_of(found[0]))
    posed = (each.on(owner) for each in layer.values())
    paths = (each.path_from_id(rotations.path_of(each.rotation_mode)) for each in posed)
    return found[0] if all(played.find(path) for path in paths) else None


def _in_place(owner: Object, joint: LayeredJoint) -> ActionConstraint | None:
    stack = joint.on(owner).constraints
    place = stack.find(joint.retarget) + 1 if joint.retarget else 0
    found = cast(ActionConstraint, stack[place]) if stack.find(LAYER_NAME) == place else None
    is_in_space = found and (joint.bone or _space(owner) == _space_of(found))
    return found if is_in_space else None


def _space(obj: Object) -> tuple[Object | None, str]:
    """An object's Local Space leaves out a parent bone, so the parent is named instead."""
    return obj.parent, obj.parent_bone if obj.parent and obj.parent_type == "BONE" else ""


def _space_of(constraint: ActionConstraint) -> tuple[Object | None, str]:
    return constraint.space_object, constraint.space_subtarget


def add(character: Character, frame_range: FrameRange) -> None:
    """With no gaze in it yet."""
    for owner, layer in character.layers.items():
        _build(owner, layer, frame_range)


def write(character: Character, frame_range: FrameRange, channels: Channels) -> None:
    for owner, layer in character.layers.items():
        write_one(owner, layer, frame_range, channels)


def write_one(
    owner: Object, layer: Layer, frame_range: FrameRange, channels: Channels
) -> ActionConstraint:
    """Returns one of its constraints."""
    constraint = _intact(owner, layer, frame_range) or _build(owner, layer, frame_range)
    channel_drivers.update(owner, channel_drivers.layered_bones({owner: layer}))
    if overwrite(owner, layer, constraint, channels):
        owner.update_tag(refresh={"DATA" if owner.pose else "OBJECT"})
    return constraint


def overwrite(
    owner: Object, layer: Layer, constraint: ActionConstraint, channels: Channels
) -> bool:
    """Returns whether any value differs."""
    found = compat.curve_list(constraint.action, compat.slot_of(constraint))
    values = {role: _values(owner, each, channels[role]) for role, each in layer.items()}
    changed = [
        curves.overwrite(
            found.find(path, index=index),
            values[role][path.endswith(layer[role].shifted)][:, index],
        )
        for role, path, index in _layout(owner, layer)
    ]
    if any(changed):
        constraint.action.update_tag()
    return any(changed)


def read(character: Character, frame_range: FrameRange) -> Channels:
    """What an intact layer has."""
    channels = {}
    for owner, layer in character.layers.items():
        constraint = _intact(owner, layer, frame_range)
        found = compat.curve_list(constraint.action, compat.slot_of(constraint))
        columns: dict[str, list[Floats]] = {}
        for role, path, index in _layout(owner, layer):
            columns.setdefault(role, []).append(curves.get(found.find(path, index=index))[:, 1])
        for role, each in layer.items():
            channels[role] = _offsets(owner, each, np.stack(columns[role], axis=1).astype(float))
    return channels


def _values(owner: Object, joint: LayeredJoint, offsets: Floats) -> tuple[Floats, Floats]:
    # The constraint splits the bone's matrix anew, and counts a negative scale as a half turn.
    offsets = joint.own(offsets)
    turns = offsets[:, :3] * np.array(joint.signs) * np.prod(joint.signs) * joint.turns
    rotation = rotations.to_channels(geo.quat_from_rotvec(turns), joint.on(owner).rotation_mode)
    return rotation, offsets[:, 3:] @ _to_parent(owner, joint).T + joint.scales


def _offsets(owner: Object, joint: LayeredJoint, values: Floats) -> Floats:
    rotation = values[:, :-3] if joint.shifts else values
    turns = geo.rotvec_from_quat(rotations.from_channels(rotation, joint.on(owner).rotation_mode))
    shifts = (
        (values[:, -3:] - joint.scales)
        @ geo.matrix_inverse(_to_parent(owner, joint)).T
        * joint.shifts
    )
    turns *= np.array(joint.signs) * np.prod(joint.signs)
    return joint.own(np.concatenate([turns, shifts], axis=1), back=True)


def _to_parent(owner: Object, joint: LayeredJoint) -> Floats:
    """From the space of its location to that of its constraint."""
    is_same = joint.bone or not owner.parent
    return np.eye(3) if is_same else np.array(owner.matrix_parent_inverse)[:3, :3]


def _build(owner: Object, layer: Layer, frame_range: FrameRange) -> ActionConstraint:
    remove(owner)
    action = bpy.data.actions.new(f"{LAYER_NAME} {owner.name}")
    action[MARK] = _signature(owner, layer, frame_range)
    slot = compat.add_slot(action, owner)
    frames = np.arange(frame_range.frames, dtype=float)
    for role, path, index in _layout(owner, layer):
        rest = path.endswith("scale") or (path.endswith("quaternion") and index == 0)
        curve = compat.add_curve(action, slot, path, index, layer[role].bone)
        curves.append(curve, frames, np.full(frame_range.frames, float(rest)))
    if not owner.pose:
        # Blender plays an object's action on a blank one, whose delta quaternion is all zeros.
        curve = compat.add_curve(action, slot, "delta_rotation_quaternion", 0, "")
        curves.append(curve, frames[:1], np.ones(1))
    # An override does not save drivers of its own, so there an empty tells the time.
    timer = _timer(frame_range) if owner.override_library else None
    if timer:
        action["timer"] = timer  # A constraint alone does not count as a user, or get it saved.
    constraints = [_attach(owner, each, frame_range, timer) for each in layer.values()]
    for constraint in constraints:
        compat.play(constraint, action, slot)
    return constraints[0]


def _attach(
    owner: Object, joint: LayeredJoint, frame_range: FrameRange, timer: Object | None
) -> ActionConstraint:
    stack = joint.on(owner).constraints
    layer = cast(ActionConstraint, stack.get(LAYER_NAME) or stack.new("ACTION"))
    layer.name, layer.show_expanded, layer.mix_mode = LAYER_NAME, False, "AFTER_SPLIT"
    layer.owner_space = "LOCAL" if joint.bone else "CUSTOM" if owner.parent else "WORLD"
    if not joint.bone:
        layer.space_object, layer.space_subtarget = _space(owner)
    layer.frame_start, layer.frame_end = 0, max(frame_range.frames - 1, 1)
    layer.use_eval_time = not timer
    if timer:
        layer.target, layer.transform_channel, layer.min, layer.max = timer, "LOCATION_X", 0, 1
    else:
        _drive(cast(FCurve, layer.driver_add("eval_time")), _progress(frame_range))
    others = [each.name for each in stack if each != layer]
    place = others.index(joint.retarget) + 1 if joint.retarget else 0
    if stack.find(LAYER_NAME) != place:
        stack.move(stack.find(LAYER_NAME), place)
    return layer


def _timer(frame_range: FrameRange) -> Object:
    timer = bpy.data.objects.new(f"{LAYER_NAME} Time", None)
    _drive(cast(FCurve, timer.driver_add("location", 0)), _progress(frame_range))
    return timer


def _drive(curve: FCurve, expression: str) -> None:
    # The keys that Blender gives a new driver would round values near them.
    curve.keyframe_points.clear()
    curve.driver.expression = expression


def remove(*owners: Object) -> None:
    # Each deletion searches the whole file, so the actions are deleted together.
    _discard({action for owner in owners for action in _detach(owner) if action})


def _detach(owner: Object) -> list[Action | None]:
    played = []
    for posed in owner.pose.bones if owner.pose else [owner]:
        if isinstance(layer := posed.constraints.get(LAYER_NAME), ActionConstraint):
            played.append(layer.action)
            if owner.override_library and layer.is_override_data:
                # It is the linked file's, and would come back on reopening: empty it instead.
                layer.action = layer.target = None
            else:
                layer.driver_remove("eval_time")
                posed.constraints.remove(layer)
    property_drivers.remove(owner)
    if played:
        channel_drivers.update(owner)
        compat.tidy(owner)
    return played


def layered_objects(objects: Iterable[Object]) -> list[Object]:
    """Those that have a layer and are no character: eyeballs, empties and bodies."""

    def has_layer(obj: Object) -> bool:
        is_body = obj.pose and not settings.is_character(obj)
        return any(LAYER_NAME in e.constraints for e in (obj.pose.bones if is_body else [obj]))

    return [obj for obj in objects if has_layer(obj) and not obj.library]


def _discard(layers: Iterable[Action]) -> None:
    unused = [each for each in layers if not each.users and MARK in each and not each.library]
    if unused:
        bpy.data.batch_remove([*unused, *filter(None, (each.get("timer") for each in unused))])


def remove_orphans() -> None:
    """Delete the layers of armatures that have been deleted."""
    _discard(bpy.data.actions)
