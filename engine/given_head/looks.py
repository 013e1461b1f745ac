"""A look for each fixation: at the thing that the head has turned to, or else at a point."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .. import noise
from ..arrays import Bools, Floats, Ints, ease, length, runs, smooth, unit, where
from ..attention import perception
from ..attention.perception import TargetMeasures, Verdict
from ..attention.simulation import PAIRS_AT_ONCE, TickExplanation
from ..body_motion import STRIDE
from ..camera_avoidance import CameraZone
from ..geometry import affine_inverse, affine_product, angle_between, transform
from ..inputs import NOTHING, EngineInput, SceneFrames, frames_needed
from ..looks import Details, Look, Reason, during, lay_over
from ..overlays.viewpoint import Viewpoint
from ..settings import AttentionSettings
from . import fixations, own_face
from .fixations import Fixations

NEAR = np.radians(17)  # The eyes are on a thing if the head turns to within this angle of it.
GLANCED = np.radians(25)  # In a long rest they may glance at another within this angle,
GLANCE_CHANCE, GLANCE = 0.15, 0.5  # at this share of their jumps, for this many seconds.
RESTING = np.radians(4)  # A head rests if it has moved less than this in two seconds.
BOUNCE = 0.005  # Metres.
DEPTH = 3.0  # Metres to a point that is held. It is further off for a body that travels,
DEPTH_TIME = 10.0  # by the way that it goes in these seconds, so that the body does not pass it.


def read(
    inputs: EngineInput, view: Viewpoint, settings: AttentionSettings, darts: Floats
) -> tuple[list[Look], Ints]:
    """The looks, and the frames on which the eyes set off for the head's wide turns."""
    scene, fps, seed = view.scene, view.fps, int(settings.seed[0])
    axes = unit((scene.trunk[:, 0, :, :3] @ scene.face[:, 0]).swapaxes(1, 2))
    darts = np.broadcast_to(darts.ravel(), len(axes))
    found = fixations.read(
        axes[:, 0], axes[:, 2], _walking(view), darts, settings.seed, scene.times, fps
    )
    starts = np.ceil(found.times * fps - 1e-6).astype(int)
    early = (starts / fps - found.times).astype(np.float32).tolist()
    slots = np.round(scene.times[starts] * fixations.RATE).astype(int)
    chance = noise.draw(settings.seed, "glance", slots)
    glances = (chance < GLANCE_CHANCE * np.minimum(darts[starts], 1)) & (found.rested < RESTING)
    glances &= found.times > 2
    targets, others = _targets(inputs, view, settings, found, glances)
    points, rides = _points(scene, found), scene.vehicle is not None

    looks: list[Look] = []
    for at, (start, stop) in enumerate(zip(starts, [*starts[1:], len(axes)], strict=True)):
        look = Look(int(start), int(stop), Reason.WITH_HEAD, Details(seed, early[at]))
        if others[at] and stop - start > 2 * GLANCE * fps:
            back = look.start + round(GLANCE * fps)
            looks.append(replace(look, stop=back, target=others[at]))
            look = replace(look, start=back, details=Details(seed))
        if not targets[at]:
            looks.append(replace(look, point=tuple(points[at]), rides=rides))
        elif looks and looks[-1].target == targets[at]:
            looks[-1] = replace(looks[-1], stop=look.stop)
        else:
            looks.append(replace(look, target=targets[at]))
    return during(looks, 0, view.frames), starts[found.opens_wide_turn & (starts < view.frames)]


def with_own_eyes(looks: list[Look], inputs: EngineInput, row: int) -> list[Look]:
    """Where the eyes are animated already, that takes the place of looks that go with the head."""
    is_own, seeds = np.zeros(looks[-1].stop, bool), inputs.parameters.constant["seed"]
    for look in looks:
        is_own[look.start : look.stop] = look.reason == Reason.WITH_HEAD
    is_own &= own_face.eyes_move(inputs, row)[: len(is_own)]
    own = (run for run in runs(is_own) if is_own[run[0]])
    return lay_over(looks, [Look(*e, Reason.ANIMATED, Details(int(seeds[row]))) for e in own], 0)


def _walking(view: Viewpoint) -> Floats:
    """From 0 to 1. A walk on the spot is known by how the body rises and falls."""
    scene, reach = view.scene, STRIDE * view.fps
    height = scene.trunk[:, 0, 2, 3]
    bounce = smooth(np.abs(height - smooth(height, reach)), reach) / scene.units_per_metre[:, 0]
    return np.maximum(view.body.walking[:, 0], ease(bounce / BOUNCE))


def _points(scene: SceneFrames, found: Fixations) -> list[list[float]]:
    """In the world, or in the space of the character's vehicle."""
    start, end = (scene.at(scene.eyes[:, 0], e) for e in (found.times, found.head_times[:, 1]))
    speed = length(end - start) / np.maximum(found.head_times[:, 1] - found.times, 0.1)
    frames = scene.frames_at(found.times)
    depth = DEPTH * scene.units_per_metre[frames, 0] + DEPTH_TIME * speed
    points = (start + end) / 2 + found.directions * depth[:, None]
    if scene.to_world is not None and scene.vehicle is not None:
        in_world = transform(scene.to_world[frames], points)
        points = transform(affine_inverse(scene.vehicle[frames]), in_world)
    # Blender stores single precision, so rounding now means that keeping a look changes nothing.
    return points.astype(np.float32).tolist()


def _targets(
    inputs: EngineInput,
    view: Viewpoint,
    settings: AttentionSettings,
    found: Fixations,
    glances: Bools,
) -> tuple[list[int], list[int]]:
    """For each fixation: what the head points at, and what else is glanced at."""
    targets, others, scene = [NOTHING] * len(glances), [NOTHING] * len(glances), view.scene
    columns = where((inputs.perceives | inputs.hears)[view.row])
    at_once = max(PAIRS_AT_ONCE // max(len(columns), 1), 1)
    for first in range(0, len(glances) if len(columns) else 0, at_once):
        block = slice(first, first + at_once)
        times, frames = found.head_times[block, 0], scene.frames_at(found.head_times[block])
        ways = scene.points[frames[..., None], columns] - scene.eyes[frames]
        apart = angle_between(ways, found.heads[block, :, None]).max(axis=1)
        is_near = apart < np.where(glances[block], GLANCED, NEAR)[:, None]
        near = columns[is_near.any(axis=0)]
        apart = np.where(is_near, apart, np.inf)[:, is_near.any(axis=0)]
        measures = _perceive(inputs, scene, view.row, settings, times, near)
        apart[measures.exclusion[:, 0] != Verdict.OPEN] = np.inf
        for at in where(np.isfinite(apart).any(axis=1)).tolist():
            options = apart[at].argsort(kind="stable")[: np.isfinite(apart[at]).sum()]
            seen = _in_sight(inputs, scene, settings, frames[at, 0], near[options])
            best = next(seen, NOTHING)
            if best and apart[at, near.searchsorted(best)] < NEAR:
                targets[first + at] = best
                best = next(seen, NOTHING) if glances[first + at] else NOTHING
            others[first + at] = best
    return targets, others


def _perceive(
    inputs: EngineInput,
    scene: SceneFrames,
    row: int,
    settings: AttentionSettings,
    times: Floats,
    columns: Ints,
) -> TargetMeasures:
    settings = settings.at(scene.first + scene.frames_at(times))
    scene = scene.cut(scene.first, scene.first + len(scene.eyes), slice(None), columns)
    allowed = (inputs.perceives | inputs.hears)[[row]][:, columns]
    speeds = np.zeros((len(times), len(columns)))
    measures = perception.perceive(scene, times, settings, allowed, speeds)
    if zone := CameraZone.of(scene, times, settings):
        is_covered = (measures.exclusion == Verdict.OPEN) & zone.covers(measures.offset)
        measures.exclusion[is_covered] = Verdict.NEAR_CAMERA
    measures.exclusion[:, 0][inputs.ignored(row, times)[:, columns]] = Verdict.IGNORED
    return measures


def _in_sight(
    inputs: EngineInput, scene: SceneFrames, settings: AttentionSettings, at: int, targets: Ints
) -> Iterator[int]:
    """Those that are not behind something. A ray is cast only when the next is asked for."""
    for target in targets[:, None]:
        eyes, points = (scene.in_world(e, at) for e in (scene.eyes[at], scene.points[at, target]))
        boxes, metres = scene.boxes[at, target], scene.units_per_metre[at]
        boxes = boxes if scene.to_world is None else affine_product(scene.to_world[at], boxes)
        if not (
            settings.use_occlusion[0]
            and inputs.blocked(scene.first + int(at), target, eyes, points, boxes, metres)[0]
        ):
            yield int(target[0])


def explain(inputs: EngineInput, row: int, frame: int) -> TickExplanation:
    rows, time = np.array([row]), frame / inputs.fps
    stop, columns = frames_needed(time, inputs.fps), np.arange(inputs.perceives.shape[1])
    scene, settings = inputs.scene_for(rows, frame, stop), inputs.parameters.attention(rows, stop)
    measures = _perceive(inputs, scene, row, settings, np.array([time]), columns)
    verdicts = measures.exclusion[0, 0]
    is_aside = angle_between(measures.offset[0, 0], scene.face[0, 0, :, 0]) > NEAR
    verdicts[(verdicts == Verdict.OPEN) & is_aside] = Verdict.HEAD_ELSEWHERE
    near = where(verdicts == Verdict.OPEN)
    verdicts[np.setdiff1d(near, list(_in_sight(inputs, scene, settings, 0, near)))] = (
        Verdict.BLOCKED
    )
    salience, size, color = (e[0, 0] for e in (measures.salience, measures.size, measures.color))
    return TickExplanation(verdicts, salience, size, color, np.zeros(len(columns)))
