"""Facts about a scene's objects, each worked out once, and the probes that sample them."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import bpy
from bpy.types import Collection, LayerCollection, Material, Object, Scene, ViewLayer

from ... import compat
from ..properties import settings
from ..rig import skin
from ..rig.attachments import holders
from .graphs import reachable
from .materials import color
from .materials.shader_opacity import OPAQUE, Opacity, ShaderOpacity
from .sampling import modifiers
from .sampling.dependencies import Dependencies, DependencyIndex
from .sampling.probes import (
    AnimatedValue,
    BoundsProbe,
    ColorProbe,
    ObjectPoseProbe,
    PropertyProbe,
    TransformProbe,
)
from .sight import surfaces, visibility
from .sight.visibility import BlockingProbe, SeenProbe, SwitchesProbe


def characters(scene: Scene) -> list[Object]:
    return [obj for obj in scene.objects if settings.is_character(obj)]


def in_strips() -> list[Scene]:
    """The scenes that any scene strip shows."""
    strips = (strip for each in bpy.data.scenes for strip in compat.all_sequencer_strips(each))
    return list(dict.fromkeys(e.scene for e in strips if e.type == "SCENE" and e.scene))


def with_backgrounds(scene: Scene) -> list[Scene]:
    return reachable([scene], lambda each: [each.background_set] if each.background_set else [])


def tagged(scene: Scene) -> list[Object | Collection]:
    every = with_backgrounds(scene)
    owners = (e for each in every for e in (*each.objects, *each.collection.children_recursive))
    return [owner for owner in dict.fromkeys(owners) if settings.is_tagged(owner)]


class OpacityState(NamedTuple):
    """What may let an object or its instances be seen through."""

    state: tuple[Hashable, ...]  # It is only for comparing, and is empty for an opaque object.
    varies: bool
    masked: tuple[int, ...]  # The session_uid of each material whose opacity an image decides.


@dataclass
class SceneIndex:
    scene: Scene
    dependency_index: DependencyIndex
    # The empties that eyes track, each with the first character to claim it.
    moved_by_gaze: dict[Object, Object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._opacities: dict[Object, OpacityState] = {}
        self.keyed = cache(_keyed_paths)
        self._bakes = {obj: state for obj in self.objects if (state := modifiers.bakes(obj))}

    def rebaked(self) -> set[int]:
        """The session_uid of objects whose simulation was baked or freed. Blender reports none."""
        found = set()
        for obj, state in self._bakes.items():
            with suppress(ReferenceError):  # It has been deleted.
                found |= {obj.session_uid} if modifiers.bakes(obj) != state else set()
        return found

    @cached_property
    def objects(self) -> dict[Object, None]:
        """An ordered set."""
        return dict.fromkeys(obj for each in with_backgrounds(self.scene) for obj in each.objects)

    @cached_property
    def meshes_of_armature(self) -> dict[Object, list[Object]]:
        return skin.bodies(list(self.objects))

    @cached_property
    def armature_of_mesh(self) -> dict[Object, Object]:
        return {
            mesh: armature
            for armature, meshes in self.meshes_of_armature.items()
            for mesh in meshes
        }

    @cached_property
    def in_rendered_collection(self) -> set[Object]:
        layers = [layer for layer in self.scene.view_layers if layer.use] or self.scene.view_layers
        layers = [*layers, *self._background_layers]
        return {obj for layer in layers for obj in _contents(layer.layer_collection, True)}

    @cached_property
    def hidden_in_viewport(self) -> set[Object]:
        layers = (e.layer_collection for e in (self.scene.view_layers[0], *self._background_layers))
        shown = {obj for each in layers for obj in _contents(each, False) if not obj.hide_viewport}
        return self.objects.keys() - shown

    @property
    def _background_layers(self) -> list[ViewLayer]:
        """Blender shows a background scene through its first layer that renders."""
        layers = (each.view_layers for each in with_backgrounds(self.scene)[1:])
        return [next((e for e in each if e.use), each[0]) for each in layers]

    @cached_property
    def may_have_sounds(self) -> bool:
        sources = (obj.type == "SPEAKER" or obj.rigid_body for obj in self.objects)
        return bool(settings.sounds(self.scene)) or any(sources)

    def place(self, obj: Object) -> TransformProbe:
        dependencies = self.dependency_index.of(obj)
        return TransformProbe(obj, dependencies, obj.session_uid, dependencies.varies)

    def object_pose(self, obj: Object) -> ObjectPoseProbe:
        # Always as varying, since a gaze layer makes it so.
        return ObjectPoseProbe(obj, self.dependency_index.of(obj), obj.session_uid, True)

    def bounds(self, obj: Object, follow: bool, with_instances: bool = True) -> BoundsProbe:
        """Without `follow`, the shape on the first frame stands for all frames."""
        varies = follow and self.dependency_index.deforms(obj)
        has_nodes = any(each.type == "NODES" for each in obj.modifiers)
        return BoundsProbe(
            obj,
            self.dependency_index.of_shape(obj),
            obj.session_uid,
            varies,
            obj.type == "MESH" and not self.dependency_index.sources(obj),
            obj.empty_display_size,
            modifiers.rendered(obj),
            with_instances and (has_nodes or obj in self.instancers),
        )

    @cached_property
    def instancers(self) -> dict[Object, None]:
        """An ordered set of the objects that may have instances."""
        return dict.fromkeys(filter(modifiers.may_instance, self.objects))

    @property
    def unwatched_instancers(self) -> set[int]:
        """Instancers that are hidden, or whose source is. Blender reports no edits to those."""

        def is_missed(obj: Object) -> bool:
            sources = self.dependency_index.sources(obj) if obj.instance_type != "NONE" else ()
            return any(getattr(each, "hide_viewport", False) for each in sources)

        return {
            e.session_uid for e in self.instancers if e in self.hidden_in_viewport or is_missed(e)
        }

    def source_objects(self, obj: Object) -> tuple[Object, ...]:
        return tuple(e for e in self.dependency_index.sources(obj) if isinstance(e, Object))

    def materials(self, obj: Object) -> list[Material]:
        """The materials of the object and of what it instances."""
        owners = (obj, *self.source_objects(obj))
        found = [slot.material for each in owners for slot in each.material_slots]
        found += [e for e in self.dependency_index.sources(obj) if isinstance(e, Material)]
        return list(filter(None, dict.fromkeys(found)))

    def opacity(self, obj: Object) -> OpacityState:
        if obj not in self._opacities:
            shaders = {each.session_uid: ShaderOpacity(obj, each) for each in self.materials(obj)}
            # A keyed opacity depends on the current frame, so True is stored in its place.
            values = ((uid, each.is_animated() or each.opacity) for uid, each in shaders.items())
            state: list[tuple[Hashable, Opacity | bool]] = [e for e in values if e[1] != OPAQUE]
            for each in self.source_objects(obj) if obj.instance_type != "NONE" else ():
                if (is_keyed := "hide_render" in self.keyed(each)) or each.hide_render:
                    state.append((each.session_uid, is_keyed))
            state += [(_slots(obj), False)] if state else []
            varies = any(value is True for _, value in state)
            masked = tuple(uid for uid, each in shaders.items() if each.mask)
            self._opacities[obj] = OpacityState(tuple(state), varies, masked)
        return self._opacities[obj]

    def color(self, obj: Object) -> ColorProbe:
        varies = color.color_is_animated(obj)
        paint = (*_slots(obj), *(() if varies else obj.color))
        dependencies = self.appearance(obj) if varies else self.dependency_index.of(obj)
        return ColorProbe(obj, dependencies, obj.session_uid, varies, obj.type == "MESH", paint)

    def appearance(self, obj: Object) -> Dependencies:
        """What its shape depends on, and whether a driver in its materials reads the scene."""
        shape = self.dependency_index.of_shape(obj)
        paint = (e for owner in (obj, *self.source_objects(obj)) for e in color.paint_of(owner))
        is_driven = any(self.dependency_index.of(each).needs_scene for each in paint)
        return replace(shape, needs_scene=True) if is_driven else shape

    def descendants(self, obj: Object) -> Iterator[Object]:
        for child in self._children.get(obj, ()):
            yield child
            yield from self.descendants(child)

    @cached_property
    def _children(self) -> dict[Object | None, list[Object]]:
        children: dict[Object | None, list[Object]] = {}
        for obj in self.objects:
            children.setdefault(obj.parent, []).append(obj)
        return children

    def held_by(self, holder: Object) -> list[Object]:
        """What it carries by parenting or constraints, to any depth but not past an armature."""

        def held(obj: Object) -> list[Object]:
            return self._held.get(obj, []) if obj == holder or obj.type != "ARMATURE" else []

        return reachable([holder], held)[1:]

    @cached_property
    def _held(self) -> dict[Object, list[Object]]:
        held: dict[Object, list[Object]] = {}
        for obj in self.objects:
            for holder, _ in holders(obj):
                held.setdefault(holder, []).append(obj)
        return held

    def value(self, obj: Object, path: str) -> PropertyProbe:
        return PropertyProbe(obj, self.dependency_index.of(obj), obj.session_uid, True, path)

    def signal(self, obj: Object, path: str) -> AnimatedValue:
        """A probe of the property if it is keyed or driven, and otherwise its value."""
        return self.value(obj, path) if path in self.keyed(obj) else float(obj.path_resolve(path))

    def keyed_settings(self, obj: Object, names: Sequence[str]) -> dict[str, AnimatedValue]:
        paths = ((name, f"attention.{name}") for name in names)
        keyed = self.keyed(obj)
        return {name: self.signal(obj, path) for name, path in paths if path in keyed}

    def switched_off(self, obj: Object) -> SwitchesProbe | float:
        """Whether it is hidden by its switches, by its collections or by its parent."""
        names = ("hide_render",) if visibility.has_no_surface(obj) else visibility.SWITCHES
        keyed = tuple(name for name in names if name in self.keyed(obj))
        if (
            obj not in self.in_rendered_collection
            # Only the instances of such a child render.
            or (obj.parent and obj.parent.instance_type in {"VERTS", "FACES"})
            or any(getattr(obj, e) == visibility.SWITCHES[e] for e in names if e not in keyed)
        ):
            return 1.0
        if not keyed:
            return 0.0
        return SwitchesProbe(obj, self.dependency_index.of(obj), obj.session_uid, True, "", keyed)

    def hidden(self, obj: Object, with_instances: bool, follow: bool) -> AnimatedValue:
        """Whether nothing of it is seen. Without `follow`, its geometry is taken to stay."""
        if (off := self.switched_off(obj)) == 1.0:
            return off
        paint, varies, _ = self.opacity(obj)
        if obj.type == "LIGHT":
            if not (varies := any(compat.played_curves(obj.data))):
                return off if surfaces.is_seen(obj) else 1.0
        elif follow and self._may_be_empty(obj):
            varies |= self.dependency_index.deforms(obj)
        elif not paint:
            return off
        keyed = off.keyed if isinstance(off, SwitchesProbe) else ()
        shape, varies = self.appearance(obj), varies or bool(keyed)
        with_instances &= bool(obj.modifiers) or obj in self.instancers
        paint += modifiers.rendered(obj)
        return SeenProbe(obj, shape, obj.session_uid, varies, "", keyed, paint, with_instances)

    def _may_be_empty(self, obj: Object) -> bool:
        has_nodes = any(each.type == "NODES" for each in obj.modifiers)
        return (
            obj in self.instancers
            or modifiers.may_remove_geometry(obj)
            or (has_nodes and self.dependency_index.deforms(obj))
        )

    def blocking(
        self, obj: Object, off: AnimatedValue, thins: bool, followed: BoundsProbe | None
    ) -> AnimatedValue:
        """Whether it is switched off, as `off` says, and which of its faces block if not all do.

        With `thins`, its faces come and go. `followed` has its bounds if it is read as it deforms.
        """
        paint, varies, masked = self.opacity(obj)
        if not (paint or masked or thins or followed):
            return off
        keyed = off.keyed if isinstance(off, SwitchesProbe) else ()
        varies = bool(varies or thins or followed or keyed)
        return BlockingProbe(
            *(obj, self.appearance(obj), obj.session_uid, varies),
            path="",
            keyed=keyed,
            paint=(paint, masked, modifiers.rendered(obj)),
            counts_faces=thins,
            follows_shape=bool(followed),
            with_instances=bool(followed and followed.with_instances),
            sources=self.source_objects(obj),
        )


def _keyed_paths(obj: Object) -> set[str]:
    """The paths of its properties that have keys or drivers."""
    return {curve.data_path for curve in compat.played_curves(obj)}


def _slots(obj: Object) -> tuple[int | None, ...]:
    return tuple(slot.material and slot.material.session_uid for slot in obj.material_slots)


def _contents(layer: LayerCollection, in_render: bool) -> Iterator[Object]:
    """The objects that are enabled in the render, or else in the viewport."""
    if not (layer.collection.hide_render if in_render else layer.collection.hide_viewport):
        if not (layer.exclude or (in_render and (layer.holdout or layer.indirect_only))):
            yield from layer.collection.objects
        elif not layer.exclude:
            yield from (obj for obj in layer.collection.objects if visibility.has_no_surface(obj))
        for child in layer.children:
            yield from _contents(child, in_render)
