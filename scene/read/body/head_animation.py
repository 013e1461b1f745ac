"""Whether an armature that is not a character yet has a head that moves on its body."""

from bpy.types import Object

from ....errors import AttentionError
from ...rig import controls, detect, skin
from ...rig.resolve import resolve
from ..face.own_face import changing_curves


def has_animated_head(armature: Object) -> bool:
    """By keys on its neck or its head, or by a constraint that copies a capture onto them."""
    if not (armature.animation_data or any(bone.constraints for bone in armature.pose.bones)):
        return False
    try:
        body = resolve(armature, detect.find(armature, skin.meshes_of(armature)))
    except AttentionError:
        return False  # Adding it will say what is wrong.
    bones = (body.head_control, *body.necks)
    paths = (armature.pose.bones[bone].path_from_id() for bone in bones)
    is_copied = any(controls.retarget_of(armature, bone) for bone in bones)
    return is_copied or any(changing_curves(armature, paths))
