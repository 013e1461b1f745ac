"""Taking out jumps of the body from one frame to the next, as at a cut, which are not travel."""

import numpy as np

from .arrays import Floats, length, shifted, unit
from .geometry import affine_product, transform

JUMP = 0.3  # A cut moves the body by more than this many metres in one frame.
SUDDEN = 4  # It also moves it this many times as far as any frame nearby does.
NEARBY = 0.1  # Seconds. This is long enough that animation on twos or threes has no cuts.
ARM = 0.8  # A turn counts by how far it moves a point at this many metres.


def without_cuts(trunk: Floats, units_per_metre: Floats, fps: float) -> Floats:
    """(F, C, 3, 4): the trunks as if each carried on across its cuts; `trunk` itself if none."""
    moves, ahead = trunk[..., 3] - shifted(trunk[..., 3], -1), unit(trunk[..., 0])
    steps = length(moves) / units_per_metre + ARM * length(ahead - shifted(ahead, -1))
    if steps.max() <= JUMP:
        return trunk
    reach = max(round(NEARBY * fps + 0.2), 2)
    padded = np.pad(steps, ((reach, reach), (0, 0)))
    around = [padded[at : at + len(steps)] for at in range(2 * reach + 1) if at != reach]
    is_cut = (steps > JUMP) & (steps > SUDDEN * np.max(around, axis=0))
    joined = trunk.copy()
    for frame, row in zip(*np.nonzero(is_cut), strict=True):
        earlier, before, after = joined[[max(frame - 2, 0), frame - 1, frame], row]
        yaw = 2 * _yaw(before) - _yaw(earlier) - _yaw(after)
        cosine, sine = np.cos(yaw), np.sin(yaw)
        back = np.array([[cosine, -sine, 0, 0], [sine, cosine, 0, 0], [0, 0, 1, 0]])
        back[:, 3] = 2 * before[:, 3] - earlier[:, 3] - transform(back, after[:, 3])
        joined[frame:, row] = affine_product(back, joined[frame:, row])
    return joined


def _yaw(trunk: Floats) -> float:
    """It is read from the line of the shoulders, which stays level when the body bows."""
    return np.arctan2(trunk[1, 1], trunk[0, 1])
