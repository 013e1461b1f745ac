"""Adding, changing and removing characters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Object
from mathutils import Vector

from ..engine.geometry import HEIGHT
from ..errors import AttentionError
from ..presets import CLASSIC_MODEL, is_classic
from ..scene.bake import baking
from ..scene.layer import gaze_layer, shape_key_drivers
from ..scene.live import scheduler
from ..scene.properties import bone_mapping, seeds, settings, twins
from ..scene.properties.settings import CharacterSettings
from ..scene.rig import detect, skin
from ..scene.rig.model import BoneMapping
from ..scene.rig.resolve import facing, resolve
from . import checks, moods
from .checks import Armatures

Values = dict[str, Any]  # By a setting's property name.

SIGHT, EARSHOT = 25.0, 4.0  # Metres, for a character of the usual height.
# Settings that `copy_settings` leaves alone.
_PERSONAL = {
    "seed",
    "influence",
    "speaking",
    "stress",
    "rides",
    "is_driver",
    "body",
    "left_brow_bone",
    "right_brow_bone",
    *bone_mapping.MAPPING_SETTINGS,
}


def add_character(
    armature: Object, preset: str | None = None, seed: int | None = None, **values: Any
) -> None:
    """Find the bones and start the gaze. Takes any setting by its property name."""
    add_characters([armature], preset, seed, **values)


def add_characters(
    armatures: Armatures, preset: str | None = None, seed: int | None = None, **values: Any
) -> None:
    """The same for many. Their seeds count up from `seed`, or are unused ones."""
    pairs = twins.pairs([checks.armature(each) for each in checks.flatten(armatures)])
    rigs = list(pairs)
    new = dict.fromkeys(rig for rig in rigs if not settings.is_character(rig))
    values = _checked(preset, values | ({} if seed is None else {"seed": seed}))
    bodies = _bodies(rigs)
    found = {rig: _checked_mapping(rig, bodies.get(rig, []), values) for rig in rigs}
    for rig in new:
        if 0 in rig.scale[:] and not rig.animation_data:
            raise AttentionError(f"'{rig.name}' is scaled to zero. Give it a size first.")
    if len(new) < len(rigs):
        seeds.reseed_duplicates()
    unused = seeds.unused_seeds()
    for count, rig in enumerate(rigs):
        stored = settings.character(rig)
        if rig in new:
            bone_mapping.store_found(rig, found[rig], bodies.get(rig, []))
            checks.assign(stored, _with_preset(rig, "NATURAL", {}))
            height = resolve(rig, found[rig]).height * _world_scale(rig)
            stored.max_distance, stored.seed = SIGHT * height / HEIGHT, next(unused)
            stored.body = pairs[rig]
            stored.earshot = EARSHOT * height / HEIGHT
            stored.identity, stored.format = seeds.new_identity(), settings.FORMAT
        own_seed = {} if seed is None else {"seed": (seed + count) % 2**31}
        _assign(rig, _with_preset(rig, preset, values | own_seed))
    scheduler.changed()


def _bodies(rigs: Sequence[Object]) -> dict[Object, list[Object]]:
    if len(rigs) == 1:
        return {rigs[0]: skin.meshes_of(rigs[0])}
    return skin.bodies(bpy.data.objects)


def _world_scale(obj: Object) -> float:
    # Multiplied out, because matrix_world lags behind a script's latest edits.
    scale = abs(obj.matrix_basis.determinant()) ** (1 / 3) or 1.0
    if not obj.parent:
        return scale
    inverse = abs(obj.matrix_parent_inverse.determinant()) ** (1 / 3)
    return scale * inverse * _world_scale(obj.parent)


def configure(armature: Armatures, preset: str | None = None, **values: Any) -> None:
    """Change settings of one character, or of a list of them. The preset is applied first."""
    rigs, values = checks.characters(armature), _checked(preset, values)
    if values.keys() & set(bone_mapping.MAPPING_SETTINGS):
        bodies = _bodies(rigs)
        for rig in rigs:
            _checked_mapping(rig, bodies.get(rig, []), values)
    if "seed" in values:
        seeds.reseed_duplicates()
    for rig in rigs:
        _assign(rig, _with_preset(rig, preset, values))
    scheduler.changed(only_settings=True)


def _with_preset(rig: Object, preset: str | None, values: Values) -> Values:
    """The preset's settings, with `values` on top."""
    if preset is None:
        return values
    stored, declared = settings.character(rig), checks.declared(CharacterSettings)
    model = {}
    if preset.upper() == "CLASSIC":
        model = CLASSIC_MODEL
    elif is_classic(stored):
        model = {name: declared[name].default for name in CLASSIC_MODEL}
    if stored.parts == "EYES":  # No preset may take the head from a capture.
        model = {name: value for name, value in model.items() if name != "parts"}
    return checks.preset(preset) | model | values


def _checked(preset: str | None, values: Values) -> Values:
    if preset is not None:
        checks.preset(preset)
    return checks.values(CharacterSettings, values)


def _checked_mapping(rig: Object, meshes: Sequence[Object], values: Values) -> BoneMapping:
    """What the rig's bones will be with these values. Raises if they do not fit it."""
    head = values.get("head_bone", "")
    if head and head not in rig.pose.bones:
        raise AttentionError(
            f"'{rig.name}' has no bone '{head}'. Choose one of its bones as the head."
        )
    if settings.is_character(rig) and head in {"", settings.character(rig).head_bone}:
        mapping = bone_mapping.stored_mapping(rig)
    else:
        mapping = detect.find(rig, meshes, head)
    given = {name: values[name] for name in values.keys() & set(bone_mapping.MAPPING_SETTINGS)}
    resolve(rig, replace(mapping, **given))
    return mapping


def _assign(rig: Object, values: Values) -> None:
    stored, values = settings.character(rig), dict(values)
    # First, because a new head brings its own neck and face.
    if (head := values.pop("head_bone", stored.head_bone)) != stored.head_bone:
        stored.head_bone = head
    if "face_forward" in values:
        stored.doubt = ""
        bone_mapping.store_head_rest(rig)
    checks.assign(stored, values)
    moods.set_before_moods(rig, values)


def remove_character(*armatures: Armatures) -> None:
    """Take off the gaze, its bake and its settings. Keys of speech and moods stay in the action."""
    rigs = checks.characters(armatures)
    bodies = _bodies(rigs)
    baking.remove(rigs, for_good=True)
    layered = gaze_layer.layered_objects(bpy.data.objects)
    for rig in rigs:
        for obj in (rig, *(each for each in layered if bone_mapping.is_for_eyes(rig, each))):
            gaze_layer.remove(obj)
        shape_key_drivers.remove(bodies.get(rig, []))
        settings.character(rig).seed = settings.character(rig).format = 0  # The seed is free again.
        rig.property_unset("attention")
        rig.update_tag()
    scheduler.changed()


def find_bones(armature: Object) -> None:
    """Find the neck, head, eyes and face again, as after renaming bones."""
    rig = checks.character(armature)
    meshes = skin.meshes_of(rig)
    bone_mapping.store_found(rig, detect.find(rig, meshes), meshes)
    scheduler.changed()


def face_point(armature: Object, point: Sequence[float]) -> None:
    """Say that the face, in the pose on show, points at this place in the world."""
    rig = checks.character(armature)
    place = checks.values(settings.CueSettings, {"point": point})["point"]
    bone_mapping.store_mapping(rig, facing(rig, bone_mapping.stored_mapping(rig), Vector(place)))
    scheduler.changed()


def copy_settings(source: Object, *armatures: Armatures) -> None:
    """Copy how `source` behaves. Each keeps its own bones, seed, influence, speech and notes."""
    stored = settings.character(checks.character(source))
    names = checks.declared(CharacterSettings).keys() - _PERSONAL
    configure(checks.characters(armatures), **{name: getattr(stored, name) for name in names})
