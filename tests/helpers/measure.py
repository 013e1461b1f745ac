"""Small sets, and gaze as it is measured on Blender's evaluated pose."""

import random
from contextlib import contextmanager
from dataclasses import dataclass
from math import cos, degrees, radians, sin

import bpy
import numpy as np
from mathutils import Vector

import visual_attention
from support import import_rig
from visual_attention import api, compat
from visual_attention.demos import materials, props
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.scene.layer.gaze_layer import MARK

EYE_LEVEL = 1.622
RED, GREY = (1.0, 0.0, 0.0), (0.1, 0.1, 0.1)


def scene():
    return bpy.context.scene


def frames():
    return range(scene().frame_start, scene().frame_end + 1)


def around(yaw, distance=3.0, height=EYE_LEVEL):
    """A place seen from a mannequin at the origin: `yaw` degrees to its left."""
    return Vector((distance * sin(radians(yaw)), -distance * cos(radians(yaw)), height))


def ball(place, name="Ball", radius=0.15, color=RED):
    return props.add_ball(scene(), name, tuple(place), radius, color)


def box(place, size, name="Wall", color=GREY):
    return props.add_box(scene(), name, tuple(place), size, materials.plain(name, color))


def empty(place, name="Mark"):
    obj = bpy.data.objects.new(name, None)
    obj.location, obj.empty_display_size = place, 0.1
    scene().collection.objects.link(obj)
    return obj


def key(owner, path, **values):
    """key(cube, "location", f1=a, f20=b)"""
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=int(frame[1:]))


def own_curves(owner):
    animation = owner.animation_data
    return compat.curves(animation.action, compat.slot_of(animation))


def interpolate(owner, kind):
    for curve in own_curves(owner):
        for point in curve.keyframe_points:
            point.interpolation = kind
        curve.update()


def viewer(preset="NATURAL", end=96, name="Viewer", place=(0, 0, 0), turn=0.0, **settings):
    scene().frame_end = end
    armature = add_mannequin(name, place, turn)
    api.add_character(armature, preset=preset, **{"seed": 1} | settings)
    return armature


def busy_set(preset="NATURAL", end=96, **settings):
    """A mannequin that nods and leans, with a still thing on each side and one that crosses."""
    armature = viewer(preset, end, **settings)
    for name, turn in (("head", (0.98, 0.15, 0.1, 0.05)), ("spine", (0.99, 0.05, -0.1, 0.05))):
        bone = armature.pose.bones[name]
        bone.rotation_mode = "QUATERNION"
        key(bone, "rotation_quaternion", f1=(1, 0, 0, 0), f30=turn, f70=(1, 0, 0, 0))
    mover = ball(around(60), "Mover")
    key(mover, "location", f40=around(60), f80=around(-30))
    api.add_perceivable(ball(around(35), "Left", color=GREY), ball(around(-45), "Right"), mover)
    return armature


def scatter(count, seed):
    chance = random.Random(seed)
    for number in range(count):
        place = around(chance.uniform(-90, 90), chance.uniform(1.5, 5), chance.uniform(0.6, 2.4))
        color = [chance.random() for _ in "rgb"]
        api.add_perceivable(ball(place, f"Ball {number}", chance.uniform(0.05, 0.3), tuple(color)))


def skeleton(*arguments, **settings):
    """A `viewer` without its mesh, which plays several times as fast."""
    armature = viewer(*arguments, **settings)
    bpy.data.objects.remove(armature.children[0])
    return armature


def shot(end=360, seed=1, **settings):
    """A character among things that keep it busy to the end."""
    armature = skeleton(end=end, seed=seed, **{"memory_span": 5} | settings)
    scatter(6, seed)
    return armature


def play_body_action(file, end=72):
    """A shared rig, looping its walk if it has one."""
    armature, truth = import_rig(file)
    scene().frame_start, scene().frame_end = 2, end
    if truth["body_action"]:
        named = bpy.data.actions
        action = named.get(truth["body_action"]) or named[truth["body_action_4_2"]]
        slots = [s for s in getattr(action, "slots", ()) if s.target_id_type == "OBJECT"]
        own = [slot for slot in slots if slot.name_display == armature.name] or slots
        compat.play(armature.animation_data, action, own[0] if own else None)
        for curve in own_curves(armature) if file.endswith("glb") else ():
            curve.modifiers.new("CYCLES")
    return armature, truth


def matrix(armature, bone):
    evaluated = armature.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return evaluated.matrix_world @ evaluated.pose.bones[bone].matrix


def place_of(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world.translation.copy()


@dataclass
class Sight:
    """A ray that rides on a bone."""

    armature: bpy.types.Object
    bone: str
    forward: Vector
    origin: Vector

    @classmethod
    def of(cls, armature, bone="head", eyes=None):
        """For a rig that faces -Y at rest. `eyes` is the ray's start, in armature space."""
        rest = armature.data.bones[bone].matrix_local
        if eyes is None and bone == "head":
            eyes = (0, -0.081, EYE_LEVEL)
        origin = rest.inverted() @ Vector(eyes) if eyes else Vector()
        return cls(armature, bone, rest.to_3x3().inverted() @ Vector((0, -1, 0)), origin)

    def direction(self):
        return (matrix(self.armature, self.bone).to_3x3() @ self.forward).normalized()

    def start(self):
        return matrix(self.armature, self.bone) @ self.origin

    def miss(self, target):
        """Degrees between the ray and the way to an object, a point or another's eyes."""
        point = target.start() if isinstance(target, Sight) else target
        point = place_of(point) if isinstance(point, bpy.types.Object) else Vector(point)
        a, b = self.direction(), (point - self.start()).normalized()
        return degrees(np.arctan2(a.cross(b).length, a.dot(b)))


def over(frames, measure):
    values = []
    for frame in frames:
        scene().frame_set(frame)
        values.append(measure())
    return np.array(values)


def misses(sight, target, during=None):
    return over(during or frames(), lambda: sight.miss(target))


def poses(armature, during=None, bones=None):
    """(frames, bones, 3, 3): the evaluated bones' axes."""
    names = bones or armature.pose.bones.keys()
    return over(during or frames(), lambda: [matrix(armature, name).to_3x3() for name in names])


def gap(a, b):
    """The largest angle, in degrees, between two sets of poses."""
    a, b = (each / np.linalg.norm(each, axis=-2, keepdims=True) for each in (a, b))
    chord = np.linalg.norm(a - b, axis=(-1, -2)).max() / np.sqrt(8)
    return degrees(2 * np.arcsin(min(chord, 1)))


def face_poses(armature, during=None):
    return poses(armature, during, ["head", "eye.L", "lid.L"])


def changed_frames(before, after):
    """Those of the scene's range on which two sets of poses differ by more than 0.05 degrees."""
    chords = np.linalg.norm(before - after, axis=(-1, -2)).max(axis=1)
    return (np.flatnonzero(chords > radians(0.05) * np.sqrt(2)) + scene().frame_start).tolist()


def bearing(sight):
    """Degrees to the left of -Y, and up."""
    x, y, z = sight.direction()
    return np.degrees([np.arctan2(x, -y), np.arcsin(z)])


def closure(armature, during=None):
    """How far a mannequin's lids are shut, from 0 to 1, while its eyes are level."""
    lid, head = Sight.of(armature, "lid.L"), Sight.of(armature)
    return over(during or frames(), lambda: lid.direction().angle(head.direction())) / radians(60)


def steps(directions):
    """Degrees from each direction to the next."""
    return np.degrees(2 * np.arcsin(np.linalg.norm(np.diff(directions, axis=0), axis=-1) / 2))


def story(armature):
    return [
        (look.target and look.target.name, look.start, look.end) for look in api.looks(armature)
    ]


def seen(armature):
    return [look.target.name for look in api.looks(armature) if look.target]


def faced(armature, things):
    """The names of those that the evaluated eyes rest on, in order."""
    eye = Sight.of(armature, "eye.L")
    on = over(frames(), lambda: [eye.miss(each) for each in things]) < 2.5
    rests = np.lib.stride_tricks.sliding_window_view(on, 6, axis=0).all(axis=-1)
    return list(dict.fromkeys(things[column].name for column in np.nonzero(rests)[1]))


def cold(armature, during=None):
    api.refresh()
    return poses(armature, during)


def reopen(tmp_path):
    path = str(tmp_path / "shot.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)


@contextmanager
def switched_off():
    visual_attention.unregister()
    try:
        yield
    finally:
        visual_attention.register()


def curves_in(action):
    def keys(curve):
        for point in curve.keyframe_points:
            yield (*point.co, *point.handle_left, *point.handle_right, point.interpolation)

    return [
        (curve.data_path, curve.array_index, len(curve.modifiers), *keys(curve))
        for slot in getattr(action, "slots", [None])
        for curve in compat.curves(action, slot)
    ]


def inventory():
    """All of the user's that gaze could harm, or leave litter in."""

    def animation(owner):
        data = owner.animation_data
        return data and (
            data.action and data.action.name,
            data.action and compat.slot_name(data),
            (data.action_blend_type, data.action_influence, data.action_extrapolation),
            [curve.data_path for curve in data.drivers],
            [
                (track.name, [(s.action.name, s.frame_start, s.frame_end) for s in track.strips])
                for track in data.nla_tracks
            ],
        )

    def bone(each):
        channels = np.round(each.matrix_basis, 5).tolist()
        return (
            each.name,
            each.rotation_mode,
            [(c.name, c.influence) for c in each.constraints],
            channels,
        )

    scene().frame_set(scene().frame_start)
    return {
        "scenes": bpy.data.scenes.keys(),
        "actions": {a.name: MARK in a or curves_in(a) for a in bpy.data.actions},
        "objects": {obj.name: animation(obj) for obj in bpy.data.objects},
        "bones": [bone(each) for obj in bpy.data.objects if obj.pose for each in obj.pose.bones],
        "keys": [
            (animation(k), [round(b.value, 5) for b in k.key_blocks]) for k in bpy.data.shape_keys
        ],
    }


def _flatten(group, path):
    for each in group.bl_rna.properties:
        name, value = f"{path}.{each.identifier}", getattr(group, each.identifier)
        if each.type == "COLLECTION":
            for index, row in enumerate(value):
                yield from _flatten(row, f"{name}[{index}]")
        elif each.identifier in {"rna_type", "name", "lock"}:
            continue
        elif each.type == "POINTER":
            yield name, value and value.name
        else:
            yield (
                name,
                np.round(value[:], 5).tolist() if getattr(each, "array_length", 0) else value,
            )


def stored_values():
    return {
        name: value
        for owner in (*bpy.data.objects, *bpy.data.collections, scene())
        for group in ("attention", "attention_perceivable", "attention_bake")
        if hasattr(type(owner), group) and owner.is_property_set(group)
        for name, value in _flatten(getattr(owner, group), f"{owner.name}.{group}")
    }
