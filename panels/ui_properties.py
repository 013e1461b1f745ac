# pyright: reportInvalidTypeForm=false
"""Properties that exist only to be drawn. None of them is saved in the file."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatVectorProperty, IntProperty, PointerProperty
from bpy.types import LayerCollection, PropertyGroup, Scene, WindowManager

from ..errors import AttentionError
from ..operators import target
from ..operators.bakes import BakeOptions
from ..operators.context import cached_results, selection
from ..scene.properties import settings


def _get_target(scene: Scene) -> Sequence[float]:
    rig = selection.character_if_any(selection.current())
    aim = rig and cached_results.aim(scene, rig)
    return aim[0][:] if aim else (0.0, 0.0, 0.0)


def _set_target(_scene: Scene, point: Sequence[float]) -> None:
    with suppress(AttentionError):  # The fields are greyed out whenever it would be refused.
        target.aim_at(selection.current(), tuple(point))


def _get_see_through(_scene: Scene) -> bool:
    obj = selection.current().view_layer.objects.active
    return bool(obj and (stored := settings.stored_perceivable(obj)) and stored.see_through)


def _set_see_through(_scene: Scene, value: bool) -> None:
    context = selection.current()
    for obj in {context.view_layer.objects.active, *selection.objects(context)}:
        if obj and not obj.library:
            settings.perceivable(obj).see_through = value


def _get_object(_group: PropertyGroup) -> int:
    obj = selection.current().view_layer.objects.active
    return selection.current().scene.objects.find(obj.name) if obj else -1


def _set_object(_group: PropertyGroup, index: int) -> None:
    if selection.current().mode in {"OBJECT", "POSE"}:
        selection.select_only(selection.current(), selection.current().scene.objects[index])


def _get_collection(_group: PropertyGroup) -> int:
    return bpy.data.collections.find(selection.current().collection.name)


def _set_collection(_group: PropertyGroup, index: int) -> None:
    view_layer = selection.current().view_layer
    for layer in _layers(view_layer.layer_collection):
        if layer.collection == bpy.data.collections[index]:
            view_layer.active_layer_collection = layer


def _layers(parent: LayerCollection) -> Iterator[LayerCollection]:
    for child in parent.children:
        yield child
        yield from _layers(child)


class PanelState(BakeOptions, PropertyGroup):
    active_object: IntProperty(name="Perceivable", get=_get_object, set=_set_object)
    active_collection: IntProperty(name="Collection", get=_get_collection, set=_set_collection)


def state() -> PanelState:
    manager: Any = selection.current().window_manager
    return manager.attention


# Those that edit the file are on the scene: Blender makes no undo step for the window manager's.
PROPERTIES = (
    (WindowManager, "attention", PointerProperty(type=PanelState)),
    (
        Scene,
        "attention_target",
        FloatVectorProperty(
            name="Target",
            description="Where the character looks. A change makes a short cue on this frame",
            subtype="TRANSLATION",
            precision=3,
            options=set(),
            get=_get_target,
            set=_set_target,
        ),
    ),
    (
        Scene,
        "attention_see_through",
        BoolProperty(
            name="See-Through",
            description="The selected objects block nobody's sight, as with glass",
            options=set(),
            get=_get_see_through,
            set=_set_see_through,
        ),
    ),
)
