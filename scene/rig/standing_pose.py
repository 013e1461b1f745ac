"""The skeleton as its animation stands it up, for a capture whose rest pose is no body."""

from collections.abc import Iterator
from copy import copy

import numpy as np

from ... import compat
from .skeleton import Skeleton
from .trial import Trial

FLAT = 0.12  # Joints that spread less than this share across their main axis are no body.
SAMPLES = 7


def is_a_line(skeleton: Skeleton) -> bool:
    """Whether a skeleton with branches lies along one axis, or each bone on from its parent."""
    joints, parents = skeleton.joints, np.array(skeleton.parents)
    if not any(len(each) > 1 for each in skeleton.children.values()):
        return False
    offsets = (joints - joints[parents])[parents >= 0]
    spreads = np.linalg.svd(offsets, compute_uv=False)
    return len(spreads) > 1 and bool(spreads[1] < FLAT * spreads[0])


def posed(skeleton: Skeleton, trial: Trial) -> Iterator[Skeleton]:
    """On some frames of its action, whatever the current frame is."""
    player = next((each for each in compat.players(skeleton.armature) if each.action), None)
    if player is None:
        return
    first, last = player.action.frame_range
    frames = np.unique(np.linspace(first, last, SAMPLES + 1)[1:].round().astype(int))
    for matrices in trial.run_action((player.action, compat.slot_of(player)), frames.tolist()):
        found = copy(skeleton)
        found.__dict__.pop("limbs", None)
        axes = matrices[:, :3, :3].swapaxes(1, 2)
        found.joints = matrices[:, :3, 3]
        found.turned = axes / (np.linalg.norm(axes, axis=2, keepdims=True) + 1e-12)
        found.tails = found.joints + axes[:, 1] * [[each.length] for each in skeleton.bones]
        yield found
