"""A rigged mannequin, 1.75 m tall, that faces -Y."""

import bpy
from bpy.types import Armature, Object, Scene
from mathutils import Vector

from .mannequin_mesh import EYE, SIDES, build_figure
from .materials import Triple

HIP_HEIGHT = 0.92
ANKLE_HEIGHT = 0.08
_KNEE = (0.085, 0.0, (HIP_HEIGHT + ANKLE_HEIGHT) / 2)
_AHEAD_OF_EYE = (EYE[0], EYE[1] - 0.04, EYE[2])

# Name, parent, joint and tip. A name that ends in a dot is the left one of a pair.
_BONES = (
    ("hips", "", (0, 0, HIP_HEIGHT), (0, 0, 1.05)),
    ("spine", "hips", (0, 0, 1.05), (0, 0, 1.22)),
    ("chest", "spine", (0, 0, 1.22), (0, 0, 1.45)),
    ("neck", "chest", (0, 0, 1.45), (0, 0, 1.54)),
    ("head", "neck", (0, 0, 1.54), (0, 0, 1.75)),
    ("eye.", "head", EYE, _AHEAD_OF_EYE),
    ("lid.", "head", EYE, (EYE[0], EYE[1] - 0.03, EYE[2] + 0.02)),
    ("upper_arm.", "chest", (0.18, 0.003, 1.37), (0.216, 0.014, 1.13)),
    ("forearm.", "upper_arm.", (0.216, 0.014, 1.13), (0.235, -0.02, 0.9)),
    ("hand.", "forearm.", (0.235, -0.02, 0.9), (0.238, -0.028, 0.77)),
    ("thigh.", "hips", (0.085, 0, HIP_HEIGHT), _KNEE),
    ("shin.", "thigh.", _KNEE, (0.085, 0, ANKLE_HEIGHT)),
    ("foot.", "shin.", (0.085, 0, ANKLE_HEIGHT), (0.085, -0.16, 0.02)),
)


def add_mannequin(
    name: str,
    location: Triple = (0.0, 0.0, 0.0),
    turn: float = 0.0,
    color: Triple = (0.05, 0.3, 0.42),
    like: Object | None = None,
    scene: Scene | None = None,
) -> Object:
    """Add an armature with its skinned mesh as a child, and return the armature.

    `turn` is in radians about Z, and `color` is the shirt's, in linear RGB. With `like`, the new
    mannequin shares that one's armature data and mesh.
    """
    if like:
        armature = bpy.data.objects.new(name, like.data)
        armature.data = like.data  # Assigning it builds the pose, with no update of the scene.
        body = bpy.data.objects.new(f"{name} Body", like.children[0].data)
    else:
        armature = _build_skeleton(name)
        body = build_figure(f"{name} Body", color)
    armature.location = location
    armature.rotation_euler.z = turn
    body.parent = armature
    body.modifiers.new("Armature", "ARMATURE").object = armature  # pyright: ignore[reportAttributeAccessIssue]
    collection = (scene or bpy.context.scene).collection  # pyright: ignore[reportAttributeAccessIssue]
    for obj in (armature, body):
        obj.color = (*color, 1.0)
        collection.objects.link(obj)
    return armature


def _build_skeleton(name: str) -> Object:
    skeleton = bpy.data.armatures.new(name)
    skeleton.display_type = "STICK"
    armature = bpy.data.objects.new(name, skeleton)
    # Bones are made in Edit Mode. A scene of its own spares the user's mode and selection.
    workshop = bpy.data.scenes.new("Workshop")
    workshop.collection.objects.link(armature)
    layer = workshop.view_layers[0]
    layer.objects.active = armature
    with bpy.context.temp_override(
        scene=workshop, view_layer=layer, active_object=armature, object=armature
    ):
        bpy.ops.object.mode_set(mode="EDIT")
        _add_bones(skeleton)
        bpy.ops.object.mode_set(mode="OBJECT")
    bpy.data.scenes.remove(workshop)
    return armature


def _add_bones(skeleton: Armature) -> None:
    for name, parent, joint, tip in _BONES:
        for sign, side in SIDES if name.endswith(".") else ((1, ""),):
            bone = skeleton.edit_bones.new(name + side)
            bone.head, bone.tail = (Vector((sign * x, y, z)) for x, y, z in (joint, tip))
            bone.parent = skeleton.edit_bones.get(parent + side if parent.endswith(".") else parent)
            # Every bone's X is the body's left, so a turn about +X nods, closes or swings back.
            bone.align_roll((0.0, -bone.vector.z, bone.vector.y))
