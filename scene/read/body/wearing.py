"""What a character wears or carries, however it is attached."""

from collections.abc import Iterator
from dataclasses import replace

from bpy.types import Object

from ...properties import settings
from ...rig.attachments import Attachment, attachments
from ...rig.body_parts import is_on_head, is_on_trunk
from ...rig.model import Anatomy


def on_characters(thing: Object, seen: tuple[Object, ...] = ()) -> Iterator[Attachment]:
    """How it is attached to characters, also through a rig of its own, as glasses may have."""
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
    armature = attachment.armature
    if attachment.is_skinned or not attachment.is_lasting:
        return attachment.is_lasting
    if not (posed := armature.pose.bones.get(attachment.bone)):
        return False
    return is_on_head(armature, body, posed.bone) or is_on_trunk(armature, body, posed.bone)
