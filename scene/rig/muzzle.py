"""How far an animal's face points up or down: by its eyes, its muzzle and its head bone."""

import re
from math import atan2, cos, degrees, radians, sin

import numpy as np

from .skeleton import Array, Skeleton, cross

NOSE = re.compile(r"nose|snout|muzzle|beak|\bbill\b")
FEWEST_SKULL_POINTS = 10
MUZZLE_TIP = 0.1  # The tip of a muzzle is the foremost tenth of the skull's depth.
AHEAD = 0.8  # An eye bone within this cosine of forward is taken to lie along its line of sight.
STEEPEST = 65  # No face is pitched more than this. These constants are in degrees.
ALONG_BONE = 6  # A muzzle this near to an axis of the head bone is taken to lie along it.
NEARLY_LEVEL = 12  # A muzzle this near to level is taken to be level.
ASKEW = 15  # A head bone or a muzzle that points further aside than this is not trusted.
AGREEING = 25  # A muzzle further than this from the result puts it in doubt.


def animal_face(
    skeleton: Skeleton, head: int, eyes: list[int], skull: Array, body: Array
) -> tuple[Array, bool]:
    """The body's left, forward and up, pitched to the face; and whether the evidence agrees."""
    left, forward, up = body

    def pitch_of(line: Array) -> float:
        return degrees(atan2(line @ up, line @ forward))

    line = _muzzle_line(skeleton, head, skull, body)
    muzzle = None if line is None else pitch_of(line)
    axes = skeleton.axes(head)
    along = pitch_of(axes[1]) if abs(axes[1] @ left) < sin(radians(ASKEW)) else 180.0
    sights = [skeleton.axes(eye)[1] for eye in eyes]
    if sights and all(sight @ forward > AHEAD for sight in sights):
        pitch = pitch_of(sum(sights, np.zeros(3)))
    elif muzzle is None:
        # A head bone that rises ends at the top of the skull, and not at the nose.
        pitch = along if -STEEPEST < along < ALONG_BONE else 0.0
    elif abs(muzzle) > STEEPEST:
        pitch = along if abs(along) < STEEPEST else 0.0
    elif abs(along) < STEEPEST:
        pitch = sorted((muzzle, along, 0.0))[1]
    else:
        in_plane = [a for a in (*axes, *-axes) if abs(a @ left) < sin(radians(ALONG_BONE))]
        near = [p for p in map(pitch_of, in_plane) if abs(p - muzzle) < ALONG_BONE]
        pitch = near[0] if near else muzzle if abs(muzzle) > NEARLY_LEVEL else 0.0

    agrees = muzzle is None or abs(muzzle - pitch) < AGREEING
    if line is not None:
        agrees = agrees and abs(degrees(atan2(line @ left, line @ forward))) < ASKEW
    ahead = forward * cos(radians(pitch)) + up * sin(radians(pitch))
    return np.array((left, ahead, cross(ahead, left))), agrees


def _muzzle_line(skeleton: Skeleton, head: int, skull: Array, body: Array) -> Array | None:
    """The line from the head's joint to its foremost skin, or else its foremost nose bone."""
    _, forward, up = body
    joint = skeleton.joints[head]
    if len(skull) > FEWEST_SKULL_POINTS:
        points, start = skull, (skull @ up).mean()
    elif nose := skeleton.body_bones_named(NOSE):
        points = np.concatenate([skeleton.joints[nose], joint[None]])
        start = (skeleton.joints[nose] @ up).mean()
    else:
        return None
    depths = points @ forward
    tip = points[depths >= depths.max() - MUZZLE_TIP * np.ptp(depths)]
    # Sideways, use the middle of the tip's extent, since the sample may be denser on one side.
    local = (tip - joint) @ body.T
    line = local.mean(0)
    line[0] = (local[:, 0].max() + local[:, 0].min()) / 2
    if line[2] > 0:
        # On a steep neck the joint is under the skull, and a level beak is above it.
        line[2] = min(line[2], max(0.0, line[2] + joint @ up - start))
    return line @ body
