"""Heads on the same armature that the gaze does not turn."""

import re

from bpy.types import Bone, Object

from . import names
from .body_parts import is_on_head, sideways
from .model import Anatomy
from .skeleton import data_of

HEAD = re.compile("head|頭", re.IGNORECASE)
# Words by which the copies of a bone differ, besides numbers, letters and sides.
COPIES = {"dupli", "copy", "mid", "middle", "center", "centre", "front", "back", "second"}
HELPERS = {"end", "tip", "top", "nub", "target", "aim", "look", "ik", "pole", "track", "ref"}
FACE_PARTS = {"eye", "jaw"}
BESIDE, FAR = 0.02, 0.2  # These distances from the main head are shares of the body's height.


def other_heads(armature: Object, body: Anatomy) -> list[str]:
    """One bone for each other head. Names are checked first, so one head costs little."""
    bones, found = data_of(armature).bones, []
    for name in filter(HEAD.search, bones.keys()):
        if name == body.head:
            continue
        bone = bones[name]
        is_far = (bone.head_local - bones[body.head].head_local).length > FAR * body.height
        is_apart = is_far or abs(sideways(armature, body, bone)) > BESIDE * body.height
        if is_apart and _is_head(bone, body.head) and not is_on_head(armature, body, bone):
            found.append(bone)
    carriers = set(bones[body.head].parent_recursive) if found else set()
    heads: list[Bone] = []
    for bone in found:
        is_known = any(
            each in bone.parent_recursive
            or (each.head_local - bone.head_local).length < BESIDE * body.height
            for each in heads
        )
        if not is_known and bone not in carriers:
            heads.append(bone)
    return [bone.name for bone in heads]


def _is_head(bone: Bone, first: str) -> bool:
    """Whether it is named like the `first` head, or has a neck or a face, as a hammer has not."""
    words = _meaning(bone.name)
    if words.isdisjoint({"head", "頭"}) or not words.isdisjoint(HELPERS):
        return False
    if words <= _meaning(first) | {"head"}:
        return True
    on_neck = bone.use_deform and bone.parent and "neck" in names.words(bone.parent.name)
    return bool(on_neck) or _has_face(bone)


def _has_face(bone: Bone) -> bool:
    """This avoids `children_recursive`, which goes through every bone of the rig."""
    return any(
        not FACE_PARTS.isdisjoint(names.words(child.name)) or _has_face(child)
        for child in bone.children
    )


def _meaning(name: str) -> set[str]:
    words = set(names.words(name.rpartition(":")[2])) - names.FILLERS - COPIES - set(names.SIDES)
    return {word for word in words if not word.isdigit() and (len(word) > 1 or not word.isascii())}
