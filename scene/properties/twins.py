"""One person on two armatures: a face, and a body with the same neck and head but no eyes.

The face is the character, and names the body in its settings.
"""

from collections.abc import Sequence
from functools import lru_cache

import bpy
from bpy.types import Object

from ..rig import head_and_neck, names, skin
from ..rig.skeleton import Skeleton, data_of
from . import settings

SAME_PLACE = 0.05  # Of the body's size.


def face_of(armature: Object) -> Object:
    """The character whose body this is, or else the armature itself."""
    if settings.is_character(armature):
        return armature
    return next((e for e in bpy.data.objects if skin.body_of(e) == armature), armature)


def pairs(armatures: Sequence[Object]) -> dict[Object, Object | None]:
    """By the armature that is to be the character, the body that goes with it."""
    found: dict[Object, Object | None] = {}
    free = [
        e for e in bpy.data.objects if e.pose and e.users_scene and not settings.is_character(e)
    ]
    faces = {body: each for each in bpy.data.objects if (body := skin.body_of(each))}
    by_count: dict[int, list[Object]] = {}  # The two never have the same bones, as a crowd has.
    for each in (each for each in free if each not in faces and each.pose.bones):
        by_count.setdefault(len(each.pose.bones), []).append(each)
    for rig in (faces.get(each, each) for each in armatures):
        own = None if settings.is_character(rig) or not rig.pose else len(rig.pose.bones)
        others = (e for count in by_count if own and count != own for e in by_count[count])
        both = (pair for other in others for pair in ((rig, other), (other, rig)))
        face, body = next((pair for pair in both if _are_one(*pair)), (rig, None))
        found[face] = body
    return found


@lru_cache(maxsize=64)
def _has_eye_names(bones: tuple[str, ...]) -> bool:
    return any(map(names.EYE.search, names.stems(list(bones))))


def _are_one(face: Object, body: Object) -> bool:
    shared = set(face.pose.bones.keys()).intersection(body.pose.bones.keys())
    if not _has_eye_names(tuple(face.pose.bones.keys())) or _has_eye_names(
        tuple(body.pose.bones.keys())
    ):
        return False
    if not shared or set(face.users_scene).isdisjoint(body.users_scene):
        return False
    found = []
    for rig in (face, body):
        skeleton = Skeleton(rig)
        heads = head_and_neck.heads_by_name(skeleton, skin.sample(skeleton, []))
        if not heads or skeleton.names[heads[0]] not in shared:
            return False
        found.append(skeleton)
        bpy.context.evaluated_depsgraph_get()  # A script may just have moved it.
        found.append(rig.matrix_world @ data_of(rig).bones[heads[0]].head_local)
    of_face, face_head, of_body, body_head = found
    if (face_head - body_head).length > SAME_PLACE * of_body.size * body.matrix_world.median_scale:
        return False
    # A capture that a whole character copies is no body: it has no skin, and no more limbs.
    return len(of_body.limbs) > len(of_face.limbs) or bool(skin.meshes_of(body))
