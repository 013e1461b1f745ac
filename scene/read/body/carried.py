"""What a character carries in its hands, which its own chest moves along as it turns."""

from collections.abc import Sequence

import numpy as np

from ....engine.arrays import Ints
from ....engine.inputs import NOBODY
from ...rig.attachments import Attachment, attachments
from ...rig.controls import Wiring
from ..characters import Character
from ..things.targets import Target


def on_chest(everyone: Sequence[Character], targets: Sequence[Target]) -> Ints:
    """For each target, the row of the character whose chest carries it, or NOBODY."""
    rows = {each.obj: row for row, each in enumerate(everyone) if "chest" in each.joints}
    found = np.full(len(targets), NOBODY)
    for column, target in enumerate(targets):
        point = target.look_at_point
        if point and point.pose:
            holders = [Attachment(point.pose.obj, point.pose.bones[0])]
        else:
            holders = attachments(target.members[0]) if rows and target.members else []
        for each in holders:
            if each.armature in rows:
                row = rows[each.armature]
                found[column] = row if _hangs_from_chest(everyone[row], each.bone) else NOBODY
    return found


def _hangs_from_chest(character: Character, name: str) -> bool:
    armature, chest = character.obj, character.sampled_body.body.chest
    return name in armature.pose.bones and chest in Wiring(armature).upstream([name])
