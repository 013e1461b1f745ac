"""What a character wears or carries, however it is attached."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bpy.types import Object

from ...properties import settings
from ...rig.attachments import Attachment, attachments
from ...rig.body_parts import is_on_head, is_on_trunk
from ...rig.model import Anatomy


def on_characters(thing: Object, seen: tuple[Object, ...] = ()) -> Iterator[Attachment]:
    """Through any rig between, such as that of a pair of glasses."""
    if settings.is_character(thing):
        return  # A rider is not a part of the horse.
    for each in attachments(thing):
        if settings.is_character(each.armature):
            yield each
        elif each.armature not in seen:
            for onward in on_characters(each.armature, (*seen, thing)):
                yield replace(onward, is_lasting=onward.is_lasting and each.is_lasting)


def is_worn(attachment: Attachment, body: Anatomy) -> bool:
    """Skinned, or fixed to the head or trunk; not held in a hand, nor only for a while."""
    armature: Any = attachment.armature
    if attachment.is_skinned or not attachment.is_lasting:
        return attachment.is_lasting
    bone = armature.data.bones.get(attachment.bone)
    return bool(bone) and (is_on_head(armature, body, bone) or is_on_trunk(armature, body, bone))
