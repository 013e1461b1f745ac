"""Small characters for tests of baking, and what they show."""

import bpy
import numpy as np

from measure import around, ball, key, matrix, own_curves, scene
from visual_attention import api
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.scene.bake import state

END = 32
# Blender takes the arc cosine of each Combine quaternion in 32 bits, which costs 0.04° a bone.
EQUAL = {"ACTION": 0.05, "NLA": 0.12}
TURNED, STILL = (0.98, 0.1, 0.15, 0.05), (1, 0, 0, 0)


def add_face(armature):
    """A mesh with a shape key for blinks, and one for the animator."""
    face = bpy.data.objects.new("Face", bpy.data.meshes.new("Face"))
    face.data.from_pydata([(0, 0, 1.6), (0.05, 0, 1.7), (-0.05, 0, 1.7)], [], [(0, 1, 2)])
    face.parent = armature
    scene().collection.objects.link(face)
    for name in ("Basis", "Blink", "Smile"):
        face.shape_key_add(name=name).value = 0
    row = armature.attention.shape_keys.add()
    row.mesh, row.key = face, "Blink"


def actor(face=False, name="Actor", **settings):
    """It leans, nods and waves by the action "Body", looks at a ball, and blinks on frame 20."""
    scene().frame_end = END
    armature = add_mannequin(name)
    for mesh in armature.children:
        bpy.data.objects.remove(mesh)  # Deforming it would take most of the time.
    for bone in armature.pose.bones:
        bone.rotation_mode = "QUATERNION"
    for bone in ("hips", "spine", "chest", "head", "upper_arm.L"):
        turn(armature, bone, f1=STILL, f16=(0.995, 0.05, -0.05, 0.03), f32=STILL)
    armature.animation_data.action.name = "Body"
    api.add_character(armature, **{"seed": 1, "chest_amount": 0.3} | settings)
    api.add_cue(armature, ball(around(35)), 14, END)
    api.add_blink(armature, 20)
    if face:
        add_face(armature)
    return armature


def turn(armature, bone, **values):
    key(armature.pose.bones[bone], "rotation_quaternion", **values)


def face_keys(armature):
    return next(o.data.shape_keys for o in armature.children if o.data and o.data.shape_keys)


def shown(armature, bones=None, frames=None):
    """Poses as `measure.poses` gives them, and the shape keys' values. Frames need not be whole."""
    names = bones or armature.pose.bones.keys()
    keys = [o.data.shape_keys for o in armature.children if o.data and o.data.shape_keys]
    poses, values = [], []
    for frame in range(1, END + 1) if frames is None else frames:
        scene().frame_set(int(frame), subframe=frame % 1)
        graph = bpy.context.evaluated_depsgraph_get()
        poses.append([matrix(armature, name).to_3x3() for name in names])
        values.append([b.value for each in keys for b in each.evaluated_get(graph).key_blocks[1:]])
    return np.array(poses), np.array(values)


def pose(armature, *bones):
    return shown(armature, bones)[0]


def baked_curve(owner, name, index=0):
    """The curve of the baked action for the bone or the shape key of this name."""
    found = state.curves_of(owner, state.load(owner))
    return next(c for (path, i), c in found.items() if f'"{name}"' in path and i == index)


def nudge(curve, first, last, amount):
    for point in curve.keyframe_points:
        if first <= point.co.x <= last:
            point.co_ui.y += amount
    curve.update()
    curve.id_data.update_tag()


def retime(owner, move):
    """Move every key of the active action as the Dope Sheet does, merging those that meet."""
    for curve in own_curves(owner):
        points = curve.keyframe_points
        for point in points:
            old = point.co.x
            for each in (point.co, point.handle_left, point.handle_right):
                each.x = move(old) + (each.x - old) * (move(old + 100) - move(old + 50)) / 50
        for index in reversed(range(1, len(points))):
            if points[index].co.x == points[index - 1].co.x:
                points.remove(points[index - 1], fast=True)
        curve.update()
    owner.animation_data.action.update_tag()


def push_down(owner):
    animation = owner.animation_data
    strip = animation.nla_tracks.new().strips.new("Pushed", 1, animation.action)
    if hasattr(strip, "action_slot"):
        strip.action_slot = animation.action_slot
    animation.action = None
    return strip


def tracks(owner):
    return [track.name for track in owner.animation_data.nla_tracks]


def linked(tmp_path, editable=True):
    """Save the scene as a library, and begin a shot with overrides of all that is in it."""
    asset = bpy.data.collections.new("Asset")
    for obj in scene().objects:
        asset.objects.link(obj)
    bpy.data.libraries.write(path := str(tmp_path / "library.blend"), {asset})
    bpy.ops.wm.read_homefile(use_empty=True)
    scene().frame_end = END
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.collections = ["Asset"]
    add_override(wanted.collections[0], editable)
    override().override_library.is_system_override = False


def add_override(collection, editable=False):
    children = scene().collection.children
    children.link(collection)  # Blender 5.3 overrides only what is in the scene.
    layer = bpy.context.view_layer
    made = collection.override_hierarchy_create(scene(), layer, do_fully_editable=editable)
    if collection in children.values():
        children.unlink(collection)
    assert made in children.values()


def override():
    return next(obj for obj in scene().objects if obj.override_library and obj.pose)
