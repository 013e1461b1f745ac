"""The line across a body from side to side: from names, limbs, eyes or the mesh."""

from dataclasses import dataclass

import numpy as np

from . import names
from .skeleton import Array, Skeleton, degrees_between, length, unit

SQUARE = 3  # Within this many degrees, the line is taken to be an axis of the armature.
HEAD_TURNED = 10  # If the line of the eyes is this many degrees from the body's, the eyes' is used.
MIRRORED = 0.01  # A joint is within this share of the skeleton's size of its mirror image.
FEWEST_JOINTS, MOST_JOINTS = 4, 0.8  # A mirror needs this many joints, and this share to match.
FEWEST_POINTS = 50
CLEARLY_BETTER = 0.75  # The best mirror's error must be under this share of the next one's.
SAME_LINE = 0.9  # Directions within this cosine count as the same.


@dataclass(frozen=True)
class Symmetry:
    across: Array  # It may point to either side, and is zero if nothing shows it.
    named_left: Array  # The direction of the bones that are named left, or zero.
    is_paired: bool  # Bones show the line, and not the mesh alone.
    is_head_turned: bool

    @property
    def is_square(self) -> bool:
        """Whether the body is mirrored across an axis of the armature."""
        return is_along_axis(self.across)


def is_along_axis(direction: Array) -> bool:
    return bool(np.abs(direction).max() > np.cos(np.radians(SQUARE)))


def find_symmetry(skeleton: Skeleton, points: Array, eyes: list[int], spine: Array) -> Symmetry:
    """`spine` is the line along the body, which cannot also be the line across it."""
    named_left = _named_left(skeleton)
    across = named_left if named_left.any() else _across_joints(skeleton)
    across = across if across.any() else _across_limbs(skeleton)
    is_turned = False
    if len(eyes) > 1:
        between = unit(skeleton.joints[eyes[0]] - skeleton.joints[eyes[1]])
        apart = min(degrees_between(between, across), degrees_between(-between, across))
        if between.any() and apart > HEAD_TURNED:
            across, is_turned = between, bool(named_left.any())
    if across.any():
        return Symmetry(across, named_left, True, is_turned)
    return Symmetry(_across_mesh(points, spine), named_left, False, False)


def _named_left(skeleton: Skeleton) -> Array:
    """Left by the bones' names. Pairs are preferred, so that a sword on one side tilts nothing."""
    twins: dict[tuple[str, ...], dict[int, int]] = {}
    sides: dict[int, list[int]] = {1: [], -1: []}
    for i in skeleton.body_bones:
        if side := names.side(name := skeleton.names[i]):
            words = (w.replace("left", "").replace("right", "") for w in names.words(name))
            twins.setdefault(tuple(w for w in words if w not in names.SIDES), {})[side] = i
            sides[side].append(i)
    pairs = [pair for pair in twins.values() if len(pair) == 2]
    left, right = ([pair[side] for pair in pairs] or sides[side] for side in (1, -1))
    if not left or not right:
        return np.zeros(3)
    if not pairs:
        return unit(skeleton.joints[left].mean(0) - skeleton.joints[right].mean(0))
    # The median passes over a few bones that were posed, or put on the wrong side.
    lines = skeleton.joints[left] - skeleton.joints[right]
    lines /= np.linalg.norm(lines, axis=1, keepdims=True) + 1e-4 * skeleton.size
    line = np.median(lines, axis=0)
    return unit(line) if length(line) > 0.5 else np.zeros(3)


def _across_joints(skeleton: Skeleton) -> Array:
    """The axis of the armature across which nearly every joint has a mirror image."""
    joints = skeleton.joints[skeleton.body_bones] / skeleton.size
    found = []
    for axis in np.eye(3):
        aside = joints[np.abs(joints @ axis) > MIRRORED]
        if len(aside) >= FEWEST_JOINTS:
            gaps = _gaps(aside - 2 * np.outer(aside @ axis, axis), aside)
            found += [axis] * bool((gaps < MIRRORED).mean() > MOST_JOINTS)
    return found[0] if len(found) == 1 else np.zeros(3)


def _gaps(points: Array, others: Array) -> Array:
    """The distance from each point to the nearest of the others."""
    squares = (points**2).sum(1)[:, None] + (others**2).sum(1) - 2 * points @ others.T
    return np.sqrt(np.abs(squares.min(1)))


def _across_limbs(skeleton: Skeleton) -> Array:
    body = set(skeleton.body_bones)
    limbs = [pair for pair in skeleton.limbs if not body.isdisjoint(skeleton.branch(pair.roots[0]))]
    if not limbs:
        return np.zeros(3)
    spread = np.array([pair.across * pair.count for pair in limbs])
    return np.linalg.eigh(spread.T @ spread)[1][:, -1]


def _across_mesh(points: Array, spine: Array) -> Array:
    """The best mirror for the vertices, among the armature's axes and their own principal axes."""
    if len(points) < FEWEST_POINTS:
        return np.zeros(3)
    points = points - points.mean(0)
    noise = 1e-3 * float(points.std())

    def error(axis: Array) -> float:
        depths = points @ axis
        centred = points - axis * (depths.max() + depths.min()) / 2
        mirrored = centred - 2 * np.outer(centred @ axis, axis)
        return float(_gaps(mirrored, centred).mean()) + noise

    axes = [*np.eye(3)]
    axes += [a for a in np.linalg.eigh(points.T @ points)[1].T if np.abs(a).max() < SAME_LINE]
    ranked = sorted((error(a), n) for n, a in enumerate(axes) if abs(a @ unit(spine)) < 0.5)
    if not ranked:
        return np.zeros(3)
    best = axes[ranked[0][1]]
    rivals = [miss for miss, n in ranked if abs(axes[n] @ best) < 0.5]
    return best if not rivals or ranked[0][0] < CLEARLY_BETTER * rivals[0] else np.zeros(3)
