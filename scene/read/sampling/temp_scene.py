"""A scene of our own, in which other frames are read while the user's scene stays where it is.

It holds one empty, whose constraints and drivers name what is wanted. Blender then evaluates just
those bones and transforms, and no mesh that has not been asked for.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import cast

import bpy
from bpy.types import (
    ID,
    Collection,
    CopyLocationConstraint,
    Depsgraph,
    DriverTarget,
    FCurve,
    Key,
    Mesh,
    NodesModifier,
    Object,
    Scene,
)

from .... import compat
from ...rig.links import LAYER_NAME, driver_links, has_rigging, links, relink
from . import modifiers, pieces, unkeyed
from .dependencies import DependencyIndex
from .pieces import Measure, Pieces
from .trimmed_actions import TrimmedActions

NAME = "Visual Attention (temporary)"


@dataclass(frozen=True)
class SamplingSetup:
    """How to show the scene without gaze."""

    scene: Scene
    dependency_index: DependencyIndex
    layered: Sequence[Object]  # Objects whose gaze layer is to be muted.
    # Objects to read from a copy. The function changes the copy, and returns the data that it adds.
    copies: Mapping[Object, Callable[[Object], list[ID]]] = field(default_factory=dict)
    # Takes the gaze off a copy of some shape keys, and returns the data that it adds.
    clear_keys: Callable[[Key], list[ID]] = lambda _keys: []


class TempScene:
    def __init__(self, setup: SamplingSetup, scene: Scene, made: list[ID], frames: int) -> None:
        self._setup, self._scene, self._made = setup, scene, made
        self._linked = set(scene.objects)
        self._copies: dict[Object, Object] = {}
        self._trimmed = TrimmedActions(frames, made)
        self._copied = {each.session_uid for each in setup.copies}
        self._anchor = bpy.data.objects.new(NAME, None)
        made.append(self._anchor)
        scene.collection.objects.link(self._anchor)
        self._pieces: dict[Measure, dict[int, Pieces]] = {}
        self._shapes: dict[Object, Object] = {}

    def request_transform(self, obj: Object, bones: Sequence[str] = ("",)) -> Object:
        """Have these bones evaluated. Every request returns the object to pass to `evaluated`."""
        sampled = self._sampled_object(obj)
        if sampled == obj and any(bones):
            sampled = self._without_layer(obj)
        obj = self._trimmed.player(sampled, bones)
        for bone in bones:
            link = cast(CopyLocationConstraint, self._anchor.constraints.new("COPY_LOCATION"))
            # Blender searches long for a free name if the default one is taken.
            link.name = str(len(self._anchor.constraints))
            link.target, link.subtarget, link.influence = obj, bone, 0
        return obj

    def _without_layer(self, armature: Object) -> Object:
        """A copy with no gaze layer, if the armature has no other constraints or drivers.

        Even a muted constraint rounds a bone's matrix, differently at each place in the world.
        """
        if not any(bone.constraints for bone in armature.pose.bones) or has_rigging(armature):
            return armature
        self._made.append(copy := armature.copy())
        for curve in list(compat.drivers(copy)):
            copy.animation_data.drivers.remove(curve)
        for bone in copy.pose.bones:
            for layer in list(bone.constraints):
                bone.constraints.remove(layer)
        return copy

    def request_shape(self, obj: Object) -> Object:
        """Have its geometry and its instances evaluated, as they render."""
        if obj in self._shapes:
            return self._shapes[obj]
        if changes := _changes_to_render(obj):
            sampled = self._copy(obj)
            for path, value in changes.items():
                _drive(sampled, path, obj, value)
        else:
            sampled = self._sampled_object(obj)
        collection = obj.instance_collection if obj.instance_type == "COLLECTION" else None
        if collection and _has_parts_that_only_render(collection):
            sampled = self._copy(obj)
            sampled.instance_collection = self._in_viewport(collection)
        self._shapes[obj] = sampled
        if sampled not in self._linked:
            self._linked.add(sampled)
            self._scene.collection.objects.link(sampled)
        for child in obj.children if obj.instance_type in {"VERTS", "FACES"} else ():
            if sampled != obj:
                relink(self._copy(child), "parent", sampled)
                self._shapes.pop(child, None)
                self._copied.add(child.session_uid)
            self.request_shape(child)
        return sampled

    def _in_viewport(self, collection: Collection) -> Collection:
        """A stand-in with the same objects in the same order, none of them disabled."""
        self._made.append(shown := bpy.data.collections.new(NAME))
        shown.instance_offset = collection.instance_offset
        for each in collection.all_objects:
            if each.hide_viewport:
                _drive(each := self._copy(each), "hide_viewport", each, False)
            shown.objects.link(each)
        return shown

    def without_gaze_on_keys(self, obj: Object) -> Object:
        """An object with a copy of the mesh, whose shape keys play only the user's animation."""
        mesh = cast(Mesh, obj.data).copy()
        self._made += [mesh, copy := bpy.data.objects.new(NAME, mesh)]
        self._made += self._setup.clear_keys(cast(Key, mesh.shape_keys))
        return copy

    def _with_own_keys(self, obj: Object) -> Object:
        """The object, with a copy of its mesh if drivers there read what is read from a copy."""

        def stale(each: Object) -> list[DriverTarget]:
            targets = (e for e, _ in driver_links(getattr(each.data, "shape_keys", None)))
            return [
                e for e in targets if isinstance(e.id, Object) and e.id.session_uid in self._copied
            ]

        if not stale(obj):
            return self._sampled_object(obj)
        if (copy := self._copy(obj)).data == obj.data:
            copy.data = obj.data.copy()
            self._made.append(copy.data)
            for target in stale(copy):
                target.id = self._copy(cast(Object, target.id))
        return copy

    def request_value(self, obj: Object, path: str) -> Object:
        """Have one of its properties evaluated."""
        obj = self._with_own_keys(obj) if path.startswith("data.") else self._sampled_object(obj)
        curve = cast(FCurve, self._anchor.driver_add("empty_display_size"))
        curve.driver.type = "SUM"
        variable = curve.driver.variables.new()
        variable.name = f"value{len(curve.driver.variables)}"
        variable.targets[0].id, variable.targets[0].data_path = obj, path
        return obj

    def go_to(self, frame: float) -> None:
        self._pieces.clear()
        self._scene.frame_set(int(frame // 1), subframe=frame % 1)

    @property
    def depsgraph(self) -> Depsgraph:
        return cast(Depsgraph, self._scene.view_layers[0].depsgraph)

    def evaluated(self, obj: Object) -> Object:
        return obj.evaluated_get(self.depsgraph)

    def original(self, evaluated: Object) -> Object:
        """The user's object that this stands for."""
        obj = cast(Object, evaluated.original)
        return next((each for each, copy in self._copies.items() if copy == obj), obj)

    def pieces(self, obj: Object, measure: Measure) -> Pieces | None:
        """What an evaluated object instances on this frame."""
        if measure not in self._pieces:
            self._pieces[measure] = pieces.read(self.depsgraph, measure)
        return self._pieces[measure].get(obj.original.session_uid)

    def _sampled_object(self, obj: Object) -> Object:
        """The object, or a copy if it is, or depends on, an object that is read from a copy."""
        follows = self._copied & self._setup.dependency_index.of(obj).ids
        return self._copy(obj) if follows else obj

    def _copy(self, obj: Object) -> Object:
        if obj not in self._copies:
            self._copies[obj] = copy = obj.copy()
            self._made.append(copy)
            for own, copied in zip(obj.modifiers, copy.modifiers, strict=False):
                if directory := getattr(own, "bake_directory", ""):  # Blender 4.2 clears it.
                    cast(NodesModifier, copied).bake_directory = directory
            for holder, name in list(links(copy)):
                target = getattr(holder, name)
                is_other = isinstance(target, Object) and target != copy
                if is_other and (sampled := self._sampled_object(target)) != target:
                    relink(holder, name, sampled)
            if prepare := self._setup.copies.get(obj):
                self._made += prepare(copy)
        return self._copies[obj]


def _has_parts_that_only_render(collection: Collection) -> bool:
    parts = (collection, *collection.children_recursive, *collection.all_objects)
    return any(each.hide_viewport and not each.hide_render for each in parts)


def _changes_to_render(obj: Object) -> dict[str, str | bool]:
    """What makes the viewport show it as it renders: for each path, a value or a path to copy."""
    keyed = {curve.data_path for curve in compat.played_curves(obj)}
    changes: dict[str, str | bool] = {}
    if obj.hide_viewport or "hide_viewport" in keyed:
        changes["hide_viewport"] = False
    for each in obj.modifiers:
        viewport, render = each.path_from_id("show_viewport"), each.path_from_id("show_render")
        differs = each.show_viewport != each.show_render or keyed & {viewport, render}
        # An unbaked simulation depends on the frames that were played, so it is switched off.
        # Simulation nodes are always read from a copy, which has only what has been baked.
        has_simulation = modifiers.has_node(each, "Simulation")
        if modifiers.unbaked(each):
            changes[viewport] = False
        elif has_simulation or (each.type in modifiers.DECISIVE and differs):
            changes[viewport] = render if render in keyed else each.show_render
    return changes


def _drive(copy: Object, path: str, source: Object, value: str | bool) -> None:
    """Set a switch on a copy. If it is keyed this takes a driver, as the action is shared."""
    holder, _, name = path.rpartition(".")
    setattr(copy.path_resolve(holder) if holder else copy, name, bool(value))
    if isinstance(value, str) or any(e.data_path == path for e in compat.played_curves(copy)):
        copy.driver_remove(path)
        driver = cast(FCurve, copy.driver_add(path)).driver
        driver.expression = "var" if isinstance(value, str) else str(int(value))
        if isinstance(value, str):
            target = driver.variables.new().targets[0]
            target.id, target.data_path = source, value


@contextmanager
def temp_scene(setup: SamplingSetup, frames: int = 1, whole: bool = False) -> Iterator[TempScene]:
    """Set up for reading about `frames` frames. With `whole`, the user's own scene is played.

    Only that scene runs its rigid bodies, and only its frame is seen by drivers that name it.
    """
    made: list[ID] = []
    with ExitStack() as cleanup:
        cleanup.callback(bpy.data.batch_remove, made)
        if whole:
            cleanup.enter_context(unkeyed.kept(scene := setup.scene))
        else:
            made.append(scene := bpy.data.scenes.new(NAME))
            for name in ("fps", "fps_base", "frame_map_old", "frame_map_new"):
                setattr(scene.render, name, getattr(setup.scene.render, name))
        for obj in setup.layered:
            for posed in obj.pose.bones if obj.pose else [obj]:
                if layer := posed.constraints.get(LAYER_NAME):
                    cleanup.callback(setattr, layer, "influence", layer.influence)
                    layer.influence = 0
        if world := scene.rigidbody_world:
            for frame in range(world.point_cache.frame_start, scene.frame_start):
                scene.frame_set(frame)
        yield TempScene(setup, scene, made, frames)
