"""Why a character that has a face does not blink."""

from collections.abc import Iterator, Sequence

from bpy.types import Object

from ....errors import Problem
from ...properties import settings
from ...rig import controls
from ..characters import Character, Needs
from .shape_keys import keys_of

CHOOSE = ("attention.choose_face_parts", "Choose by Hand")


def blink_problems(
    character: Character, meshes: Sequence[Object], has_told: bool
) -> Iterator[Problem]:
    """With `has_told`, a problem with its shape keys has already given the reason."""
    name, lids, values = character.obj.name, character.sampled_body.body.lids, character.parameters
    if not (values["blink_rate"] or values["droop"] or settings.character(character.obj).blinks):
        return
    keyed = [key.mesh for key in character.shape_keys if key.motion == "BLINK"]
    for lid in (each for each in lids if each.bone and not each.controls):
        message = f"Bone '{lid.bone}' of '{name}' shuts no lid. Choose another under Rig, or none."
        has_told = True
        yield Problem(message, name, *CHOOSE)
    for bone in dict.fromkeys(each.bone for lid in lids for each in lid.controls if not each.move):
        if ruler := controls.overruling(character.obj, bone):
            message = (
                f"'{ruler.name}' keeps the lid '{bone}' of '{name}' from shutting. Mute or ease it."
            )
            yield Problem(message, name)
    can_blink = keyed or character.sliders or any(lid.controls for lid in lids)
    if (values["has_eyes"] or lids) and not (can_blink or has_told):
        yield Problem(
            f"'{name}' cannot blink: nothing was found that shuts its eyes. "
            "Choose lid bones or shape keys under Rig, or set Blinks to 0.",
            name,
            *CHOOSE,
        )
    if any(lid.drives_keys for lid in lids):
        keyed += [e for e in meshes if (keys := keys_of(e)) and keys.animation_data]
    for mesh in (each for each in keyed if each.show_only_shape_key):
        yield Problem(
            f"'{mesh.name}' shows only one shape key, so it cannot blink. "
            "Switch off the pin under its list of shape keys.",
            mesh.name,
        )


def lid_problems(character: Character, needs: Needs) -> Iterator[Problem]:
    """Lids and winks that have been asked for, and that the rig cannot do."""
    name, setting = character.obj.name, character.parameters["lids"]
    controls = [{each.bone for each in lid.controls} for lid in character.sampled_body.body.lids]
    motions = {key.motion for key in character.shape_keys} | {"BLINK" for _ in character.sliders}
    if (needs.acting_lids or needs.winks or setting != 0.0) and not (
        any(controls) or "BLINK" in motions
    ):
        yield Problem(
            f"'{name}' has no lids to act with. Choose lid bones or shape keys under Rig.", name
        )
        return
    may_widen = needs.wide_lids or not isinstance(setting, float) or setting > 0
    if may_widen and not (any(controls) or "WIDE" in motions):
        yield Problem(
            f"'{name}' can narrow its eyes, but cannot widen them: it has no lid bones, and no "
            "free shape key such as eyeWideLeft. Add one, or keep Lids at 0 or less.",
            name,
        )
    blinks = [key for key in character.shape_keys if key.motion == "BLINK"]
    has_sides = any(len(each.sides) == 1 for each in (*blinks, *character.sliders))
    if needs.winks and not (
        has_sides or (all(controls) and controls[1:] and controls[0] != controls[1])
    ):
        message = (
            f"'{name}' cannot wink, as one control shuts both eyes. Choose one for each under Rig."
        )
        yield Problem(message, name)
