"""What a working character's rig cannot do, or may have wrong."""

from collections.abc import Iterator

from ....errors import Problem
from ...properties import bone_mapping, settings
from ...rig import eye_objects
from ...rig.links import follows
from ...rig.other_heads import other_heads
from ..characters import Character


def rig_problems(character: Character) -> Iterator[Problem]:
    obj, stored = character.obj, settings.character(character.obj)
    if doubt := stored.doubt:
        yield Problem(doubt, obj.name, "attention.face_cursor", "Face Points at 3D Cursor")
    for eyeball in filter(None, (stored.left_eye_object, stored.right_eye_object)):
        if not eye_objects.is_centred(eyeball):
            message = (
                f"The eyeball '{eyeball.name}' cannot turn, as its origin is not in its middle. "
                "Use Set Origin > Origin to Geometry on it."
            )
            yield Problem(message, eyeball.name)
    if character.has_given_head and not character.parameters["has_eyes"]:
        message = (
            f"'{obj.name}' has no eyes to move, and Eyes Only leaves its head alone. "
            "Choose its eyes under Rig, or set Look With to Head and Eyes."
        )
        yield Problem(message, obj.name)
    if stored.use_hand_eye and not character.hands:
        message = f"'{obj.name}' has no hands that can be found. Put 'hand' in those bones' names."
        yield Problem(message, obj.name)
    if stored.rides and follows(stored.rides, obj):
        message = (
            f"'{obj.name}' cannot ride on '{stored.rides.name}', which follows it. Clear Rides."
        )
        yield Problem(message, obj.name)
    if bone_mapping.head_was_turned(obj):
        message = f"The head bone of '{obj.name}' was edited, so its face may be off. Find it."
        yield Problem(message, obj.name, "attention.find_bones", "Find Bones")
    body = character.sampled_body.body
    for name in other_heads(obj, body):
        message = (
            f"'{obj.name}' has another head, '{name}', and only '{body.head}' looks. "
            "Key it by hand, or give it an armature of its own and add that as a character."
        )
        yield Problem(message, obj.name)
    if obj.data.pose_position == "REST":  # pyright: ignore[reportAttributeAccessIssue]
        message = (
            f"'{obj.name}' is in Rest Position, which shows no gaze. Switch it to Pose Position."
        )
        yield Problem(message, obj.name)
