"""One person on two armatures: a face, and a body with the same neck and head but no eyes.

The face is the character, and names the body in its settings.
"""

from collections.abc import Sequence
from functools import lru_cache

import bpy
from bpy.types import Armature, Object

from ..rig import head_and_neck, names, skin
from ..rig.skeleton import Skeleton, data_of
from . import settings

SAME_PLACE = 0.05  # Of the body's size.


def face_of(armature: Object) -> Object:
    """The character whose body this is, or else the armature itself."""
    # A character that names it is one user, and its collection another.
    if settings.is_character(armature) or armature.users < 2:
        return armature
    return next((e for e in bpy.data.objects if skin.body_of(e) == armature), armature)


def pairs(armatures: Sequence[Object]) -> dict[Object, Object | None]:
    """By the armature that is to be the character, the body that goes with it."""
    found: dict[Object, Object | None] = {}
    by_count: dict[int, list[Armature]] = {}  # The two never have the same bones, as a crowd has.
    for data in bpy.data.armatures:
        by_count.setdefault(len(data.bones), []).append(data)
    for rig in map(face_of, armatures):
        twin = None
        if rig.pose and not settings.is_character(rig):
            own = data_of(rig)
            others = (e for count in by_count if count != len(own.bones) for e in by_count[count])
            twin = _twin(rig, {each for each in others if _has_eyes(each) != _has_eyes(own)})
        face, body = (twin, rig) if twin and _has_eyes(data_of(twin)) else (rig, twin)
        found[face] = body
    return found


def _has_eyes(data: Armature) -> bool:
    return _has_eye_names(tuple(data.bones.keys()))


@lru_cache(maxsize=64)
def _has_eye_names(bones: tuple[str, ...]) -> bool:
    return any(map(names.EYE.search, names.stems(list(bones))))


def _head(rig: Object) -> str:
    skeleton = Skeleton(rig)
    heads = head_and_neck.heads_by_name(skeleton, skin.sample(skeleton, []))
    return skeleton.names[heads[0]] if heads else ""


def _twin(rig: Object, kinds: set[Armature]) -> Object | None:
    """The armature of one of these kinds that has its head where this one has."""
    if not kinds or not (head := _head(rig)):
        return None
    bpy.context.evaluated_depsgraph_get()  # A script may just have moved it.

    def distance(other: Object) -> float:
        one, two = (e.matrix_world @ data_of(e).bones[head].head_local for e in (rig, other))
        return (one - two).length

    beside = (each for scene in rig.users_scene for each in scene.objects)
    kinds = {each for each in kinds if head in each.bones}
    other = min((each for each in beside if each.data in kinds), key=distance, default=None)
    if not other or not other.pose or settings.is_character(other) or face_of(other) != other:
        return None
    face, body = (rig, other) if _has_eyes(data_of(rig)) else (other, rig)
    of_face, of_body = Skeleton(face), Skeleton(body)
    if distance(other) > SAME_PLACE * of_body.size * body.matrix_world.median_scale:
        return None
    # A capture that a whole character copies is no body: it has no skin, and no more limbs.
    is_body = len(of_body.limbs) > len(of_face.limbs) or skin.meshes_of(body)
    return other if is_body else None
