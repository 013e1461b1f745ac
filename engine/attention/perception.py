"""What each character can perceive of each target. Only `in_view` depends on the head's turn."""

import itertools
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..arrays import TINY, Bools, Floats, Ints, length, shifted
from ..geometry import affine_product, angles_of, apply_matrix, transform
from ..inputs import SceneFrames
from ..settings import AttentionSettings
from . import salience

MOVING_SPEED = 0.05  # A target is moving if it goes faster than this many metres a second.
MOVING_TIME = 0.25  # Speed is averaged over these seconds, so the top of a bounce is not a stop.
AT_THE_EYES = 0.02  # A target within this many metres of the eyes cannot be looked at.
LARGE = np.radians(6)  # Past this angular radius, a sphere is too rough a stand-in for the box.
BOX_POINTS = np.array([(*point, 1.0) for point in itertools.product((-1, 0, 1), repeat=3)])


class Verdict(IntEnum):
    """Why a target is, or is not, being looked at."""

    OPEN = 0  # Nothing stands in the way; if it is not chosen, it is outranked.
    CHOSEN = 1
    NOT_PERCEIVED = 2
    NOT_RENDERED = 3
    UNIMPORTANT = 4
    TOO_FAR = 5
    SURROUNDS = 6
    IGNORED = 7
    NEAR_CAMERA = 8
    STRAIN = 9
    OUT_OF_VIEW = 10
    KNOWN = 11
    BLOCKED = 12
    NOTICING = 13
    HEAD_ELSEWHERE = 14


@dataclass(frozen=True)
class TargetMeasures:
    """Arrays have shape (K, C, T) and are in trunk space, unless their comment says otherwise."""

    offset: Floats  # (K, C, T, 3), from the eyes.
    angles: Floats  # (K, C, T, 2)
    distance: Floats
    radius: Floats  # The angle around the point within which its bounds lie.
    moving: Bools
    size: Floats
    color: Floats
    salience: Floats
    exclusion: Ints  # The `Verdict` that rules the target out, or OPEN.
    to_trunk: Floats  # (K, C, 3, 4)
    eyes: Floats  # (K, C, 3), in the world.
    points: Floats  # (K, T, 3), in the world.
    boxes: Floats  # (K, T, 3, 4), in the world.
    units_per_metre: Floats  # (K, C)
    # (K, T, 1 or 2, 3): the points, and for a character on a vehicle also their places on the
    # ground. A target that keeps still in either of the two has not moved.
    places: Floats


def perceive(
    scene: SceneFrames, times: Floats, settings: AttentionSettings, perceives: Bools, speeds: Floats
) -> TargetMeasures:
    signals = scene.to_trunk, scene.eyes, scene.points, scene.boxes, scene.units_per_metre
    to_trunk, eyes, points, boxes, units_per_metre = (scene.at(each, times) for each in signals)
    frames = scene.frames_at(times)
    # NumPy is quicker with the longest axis, the targets, innermost in memory.
    across = np.ascontiguousarray(points.swapaxes(-1, -2))
    offset = (to_trunk[..., :3] @ (across[:, None] - eyes[..., None])).swapaxes(-1, -2)
    distance = length(offset)
    world_distance = distance * units_per_metre[..., None]
    reach = length(length(boxes[..., :3])) + length(boxes[..., 3] - points)
    radius = np.arcsin(np.minimum(reach[:, None] / (world_distance + TINY), 1))
    within_reach = reach[:, None] > world_distance
    radius[within_reach] = np.pi
    size = salience.size_term(boxes, distance, units_per_metre, settings)
    color = salience.color_term(scene.colors[frames], settings)
    importance = scene.importance[frames]

    exclusion = np.zeros(distance.shape, np.int8)
    exclusion[distance < AT_THE_EYES] = Verdict.SURROUNDS
    index, row, target = np.nonzero(within_reach & perceives)
    inside = _contains(boxes[index, target], eyes[index, row])
    exclusion[index[inside], row[inside], target[inside]] = Verdict.SURROUNDS
    exclusion[world_distance > settings.max_distance[..., None]] = Verdict.TOO_FAR
    np.copyto(exclusion, np.int8(Verdict.UNIMPORTANT), where=importance[:, None] <= 0)
    np.copyto(exclusion, np.int8(Verdict.NOT_RENDERED), where=~scene.present[frames][:, None])
    np.copyto(exclusion, np.int8(Verdict.NOT_PERCEIVED), where=~perceives)
    places = points[:, :, None]
    if scene.to_world is not None:
        on_ground = scene.at(transform(scene.to_world[:, None], scene.points), times)
        places = np.stack([points, on_ground], axis=2)
    return TargetMeasures(
        offset=offset,
        angles=angles_of(offset),
        distance=distance,
        radius=radius,
        moving=speeds[:, None] > MOVING_SPEED * units_per_metre[..., None],
        size=size,
        color=color,
        salience=salience.combine(size, color, importance, settings),
        exclusion=exclusion,
        to_trunk=to_trunk,
        eyes=eyes,
        points=points,
        boxes=boxes,
        units_per_metre=units_per_metre,
        places=places,
    )


def _contains(boxes: Floats, points: Floats) -> Bools:
    sides = boxes[..., :3].swapaxes(-1, -2)
    return (np.abs(apply_matrix(sides, points - boxes[..., 3])) < length(sides) ** 2).all(axis=-1)


def speeds(scene: SceneFrames, times: Floats) -> Floats:
    """(K, T): how fast the bounds move, spin or grow, against vehicle or ground if that is less."""
    found = _speeds(scene, scene.boxes, times)
    if scene.to_world is None:
        return found
    on_ground = affine_product(scene.to_world[:, None], scene.boxes)
    return np.minimum(found, _speeds(scene, on_ground, times))


def _speeds(scene: SceneFrames, boxes: Floats, times: Floats) -> Floats:
    steps = length((boxes - shifted(boxes, -1)).swapaxes(-1, -2))
    path = np.cumsum(steps[..., 3] + steps[..., :3].max(axis=-1), axis=0)
    until = np.maximum(times, MOVING_TIME)
    return (scene.at(path, until) - scene.at(path, until - MOVING_TIME)) / MOVING_TIME


def in_view(
    measures: TargetMeasures, index: int, head: Floats, settings: AttentionSettings
) -> Bools:
    """(C, T): whether any part of the bounds is in the field of view."""
    (cy, cp), (sy, sp) = np.cos(head.T), np.sin(head.T)
    axes = (cp * cy, -sy, -sp * cy, cp * sy, cy, -sp * sy, sp, 0 * sp, cp)
    to_head, half = np.concatenate(axes).reshape(3, 3, -1).transpose(2, 0, 1), settings.half_view
    x, y, z = (to_head.swapaxes(1, 2) @ measures.offset[index].swapaxes(1, 2)).swapaxes(0, 1)
    across, up = np.arctan2(np.abs(y), x), np.arctan2(np.abs(z), np.sqrt(x * x + y * y))
    past_edge = np.maximum(across - half[..., 0], up - half[..., 1])
    seen = past_edge <= measures.radius[index]
    rows, targets = (seen & (past_edge > LARGE)).nonzero()
    if len(rows):
        boxes = affine_product(measures.to_trunk[index, rows], measures.boxes[index, targets])
        points = BOX_POINTS @ (boxes.swapaxes(-1, -2) @ to_head[rows])
        seen[rows, targets] = (np.abs(angles_of(points)) <= half[rows]).all(axis=-1).any(axis=-1)
    return seen
