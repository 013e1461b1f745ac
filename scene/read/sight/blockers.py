"""Which objects block sight, and which of those are followed as they change shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from bpy.types import Material, Object

from ...properties import settings
from ...rig import names
from ..body import wearing
from ..frame_range import FrameRange
from ..index import SceneIndex
from ..sampling import modifiers
from ..sampling.probes import AnimatedValue, BoundsProbe, TransformProbe
from ..sampling.readings import Readings
from ..sampling.temp_scene import SamplingSetup, temp_scene
from . import surfaces, visibility

# A blocker that is followed is evaluated on every frame. Their sizes, in vertices, add up to at
# most this, and each counts as at least LEAST_SIZE.
MOST_FOLLOWED = 50_000
LEAST_SIZE = 1000


@dataclass(frozen=True)
class Blocker:
    place: TransformProbe
    bounds: BoundsProbe
    hidden: AnimatedValue


def read(
    scene: SceneIndex, setup: Callable[[], SamplingSetup], readings: Readings
) -> list[Blocker]:
    candidates = dict(_candidates(scene))
    deforming = dict.fromkeys(filter(scene.dependency_index.deforms, candidates))
    rigs = {obj: rig for obj in deforming if (rig := scene.armature_of_mesh.get(obj))}
    # A crowd of extras is treated like characters, who see round one another.
    has_head = cache(_has_head)
    props = [obj for obj in deforming if not (obj in rigs and has_head(rigs[obj]))]
    followed, found = _smallest(props, scene, setup, readings), []
    for obj, off in candidates.items():
        is_followed = obj in followed
        if obj in rigs and not is_followed:
            continue  # Its bones may take it far from where it is on the first frame.
        thins = obj in deforming and modifiers.may_remove_geometry(obj)
        bounds = scene.bounds(obj, thins or is_followed, _has_lasting_instances(obj, scene))
        hidden = scene.blocking(obj, off, thins, bounds if is_followed else None)
        found.append(Blocker(scene.place(obj), bounds, hidden))
    return found


def _candidates(scene: SceneIndex) -> Iterator[tuple[Object, AnimatedValue]]:
    """Each object that may block sight, and whether it is switched off."""
    stored = scene.scene.is_property_set("attention") and settings.scene_settings(scene.scene)
    only = set(stored.blockers.all_objects) if stored and stored.blockers else None
    for obj in scene.objects:
        is_solid = obj.type in surfaces.HAVE_FACES or obj.instance_collection
        if is_solid and (only is None or obj in only) and not _is_exempt(obj):
            # A collection of blockers may hold stand-ins that do not render.
            off = 0.0 if only else scene.switched_off(obj)
            if off != 1.0:
                yield obj, off


def _is_exempt(obj: Object) -> bool:
    if (stored := settings.stored_perceivable(obj)) and stored.see_through:
        return True
    if obj.material_slots and all(_is_fog(slot.material) for slot in obj.material_slots):
        return True
    # People see round one another, and so one more spectator changes nobody's gaze.
    return any(wearing.on_characters(obj))


def _is_fog(material: Material | None) -> bool:
    output = material and material.node_tree and material.node_tree.get_output_node("ALL")
    return bool(
        output and output.inputs["Volume"].is_linked and not output.inputs["Surface"].is_linked
    )


def _has_head(armature: Object) -> bool:
    stems = names.stems(armature.pose.bones.keys())
    return any(pattern.search(stem) for pattern in names.HEADS for stem in stems)


def _has_lasting_instances(obj: Object, scene: SceneIndex) -> bool:
    """Instances that come and go, such as rain or sparks, do not block."""
    thins = modifiers.may_remove_geometry(obj) and scene.dependency_index.deforms(obj)
    return not thins and all(each.settings.type == "HAIR" for each in obj.particle_systems)


def _smallest(
    objects: list[Object], scene: SceneIndex, setup: Callable[[], SamplingSetup], readings: Readings
) -> set[Object]:
    """As many as MOST_FOLLOWED allows, by their size on the first frame."""
    frame = FrameRange.of(scene.scene).start

    def measure(obj: Object) -> int:
        with temp_scene(setup()) as temp:
            sampled = temp.request_shape(obj)
            temp.go_to(frame)
            with_instances = _has_lasting_instances(obj, scene)
            return visibility.geometry(temp, temp.evaluated(sampled), with_instances).size

    def size(obj: Object) -> int:
        # A mesh that is too large before its modifiers is not evaluated to find that out.
        if (own := len(getattr(obj.data, "vertices", ()))) > MOST_FOLLOWED:
            return own
        ids = scene.dependency_index.of_shape(obj).ids
        return max(readings.get((obj.session_uid, frame), ids, partial(measure, obj)), LEAST_SIZE)

    sizes = {obj: size(obj) for obj in objects if not modifiers.may_simulate(obj)}
    found, total = set(), 0
    for obj in sorted(sizes, key=lambda each: (sizes[each], each.name)):
        if (total := total + sizes[obj]) <= MOST_FOLLOWED:
            found.add(obj)
    return found
