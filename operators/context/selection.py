"""Who a button or a drawing is about. A mesh stands for its armature."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, Protocol

import bpy
from bpy.types import Object, Scene

from ...scene.live import scheduler
from ...scene.properties import settings, twins
from ...scene.read import index


class Context(Protocol):
    """What is used of `bpy.types.Context`. The type stubs declare its members as methods."""

    area: bpy.types.Area
    collection: bpy.types.Collection
    mode: str
    preferences: bpy.types.Preferences
    region: bpy.types.Region
    region_data: bpy.types.RegionView3D
    scene: Scene
    screen: bpy.types.Screen
    selected_objects: list[Object]
    space_data: Any  # Its type goes by the editor.
    temp_override: Callable[..., AbstractContextManager]
    view_layer: bpy.types.ViewLayer
    window: bpy.types.Window
    window_manager: bpy.types.WindowManager
    workspace: bpy.types.WorkSpace


def current() -> Context:
    """For the callbacks that are given none."""
    context: Any = bpy.context
    return context


def armature_of(obj: Object | None) -> Object | None:
    while obj and obj.type != "ARMATURE":
        obj = (obj.type == "MESH" and obj.find_armature()) or obj.parent
    return obj and twins.face_of(obj)


def objects(context: Context) -> list[Object]:
    """The selection, with the active object first."""
    chosen = context.view_layer.objects
    return sorted(filter(None, chosen.selected), key=lambda obj: obj != chosen.active)


def armatures(context: Context) -> list[Object]:
    """Those that are selected, or else the active one."""
    for candidates in (objects(context), [context.view_layer.objects.active]):
        if found := list(dict.fromkeys(filter(None, map(armature_of, candidates)))):
            return found
    return []


def cast(scene: Scene) -> list[Object]:
    """Every character. The cache spares each redraw a walk through a large set."""
    if (cache := scheduler.cache_if_any(scene)) and not cache.edits.any:
        with suppress(ReferenceError):
            known = [
                *(each.obj for each in cache.description.characters),
                *cache.description.broken,
            ]
            return [obj for obj in known if settings.is_character(obj)]
    return index.characters(scene) if bpy.data.armatures else []


def characters(context: Context) -> list[Object]:
    """Those that are selected. A scene's only character needs no selecting."""
    if rigs := armatures(context):
        return [rig for rig in rigs if settings.is_character(rig)]
    everyone = cast(context.scene)
    return everyone if len(everyone) == 1 else []


def character(context: Context) -> Object:
    """For code that runs only while there is one on show."""
    rig = character_if_any(context)
    assert rig
    return rig


def character_if_any(context: Context) -> Object | None:
    """The one whose settings are on show."""
    rig = armature_of(context.view_layer.objects.active)
    if rig and settings.is_character(rig) and rig.select_get():
        return rig
    return next(iter(characters(context)), None)


def select_only(context: Context, obj: Object) -> None:
    chosen = context.view_layer.objects
    if obj in chosen.values():
        for other in objects(context):
            other.select_set(False)
        obj.select_set(True)
        chosen.active = obj


def ui_scale() -> float:
    """Blender gives 0 until it has opened a window."""
    return current().preferences.system.ui_scale or 1.0
