"""Which control turns an eyeball that is not keyed itself, by what it does to that eyeball."""

import numpy as np
from bpy.types import Object

from . import controls
from .controls import Wiring
from .effects import SLIDE, TURN, effects_of
from .model import EyeControl
from .skeleton import Array, Skeleton, length, unit
from .trial import Trial

AHEAD = 0.9  # The least cosine between the line of sight and the way to a control that it tracks.


def find(skeleton: Skeleton, trial: Trial, ball: int, skull: int, face: Array) -> EyeControl | None:
    """The control of the eye bone `ball`; None if it is its own control, or nothing turns it."""
    armature, name, wiring = skeleton.armature, skeleton.names[ball], Wiring(skeleton.armature)
    is_own = controls.prominence(armature, name) and controls.can_turn(armature, name)
    if track := controls.tracking_constraint(armature.pose.bones[name]):
        is_bone = track.target == armature and track.subtarget in skeleton.index
        return EyeControl(name, track.subtarget, is_target=True) if is_bone else None
    if is_own and not wiring.acting_on(name):
        return None
    of_head = set(wiring.upstream([skeleton.names[skull]]))
    candidates = (each for each in wiring.upstream([name]) if each not in of_head)
    options = [each for each in candidates if controls.prominence(armature, each)]
    steps = np.repeat([TURN, SLIDE * skeleton.size], 3)
    tried = [(each, i) for each in options for i in range(6) if _is_free(armature, each, i)]
    effects = effects_of(trial, [{each: np.eye(6)[i] * steps} for each, i in tried])
    # For each control: how far each of its channels turns the eye about the face's left and up.
    responses = {each: np.zeros((2, 6)) for each in options}
    for (each, i), effect in zip(tried, effects, strict=True):
        turn = face[[0, 2]] @ effect.turns[ball]
        leaves_socket = length(effect.shifts[ball]) > 0.01 * skeleton.size * length(turn)
        responses[each][:, i] = 0 if leaves_socket else turn
    found = filter(None, (_control(skeleton, ball, e, responses[e], steps, face) for e in options))
    best = max(found, key=lambda each: controls.prominence(armature, each.bone), default=None)
    return None if best and best.bone == name and not best.response else best


def _is_free(armature: Object, name: str, channel: int) -> bool:
    posed = armature.pose.bones[name]
    is_locked = (*posed.lock_rotation, *posed.lock_location)[channel]
    return not is_locked and (channel < 3 or controls.can_slide(armature, name))


def _control(
    skeleton: Skeleton, ball: int, name: str, response: Array, steps: Array, face: Array
) -> EyeControl | None:
    """How the bone `name` controls the eye; None unless it can turn it both sideways and up."""
    index, eye = skeleton.index[name], skeleton.names[ball]
    by_turning, by_sliding = response[:, :3], response[:, 3:]
    if np.abs(by_turning / TURN - face[[0, 2]] @ skeleton.axes(index).T).max() < 0.1:
        return EyeControl(eye, name)
    way = skeleton.joints[index] - skeleton.joints[ball]
    strengths = np.linalg.svd(by_sliding, compute_uv=False)
    as_target = strengths * length(way) / steps[3]
    if unit(way) @ face[1] > AHEAD and np.abs(as_target - 1).max() < 0.2:
        return EyeControl(eye, name, is_target=True)
    for channels in (np.arange(6) >= 3, np.arange(6) < 3):
        if np.linalg.svd(response * channels, compute_uv=False).min() > 0.002:
            offsets = np.linalg.pinv(response * channels, 0.01) * steps[:, None]
            return EyeControl(eye, name, response=tuple(offsets.ravel().tolist()))
    return None
