"""Which controls shut a lid, and how far they go, by what they do to its edges."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from bpy.types import Depsgraph, FCurve

from . import controls, names
from .key_drivers import driven_key, rotation_drivers
from .lid_edges import Edges, Spot
from .lid_model import LidControl
from .links import driver_targets
from .skeleton import Array, Skeleton, cross, length, unit
from .trial import Pose, Trial

STEP = 0.2  # A control is first moved by this share of the gap between the lids.
BONES_TO_POSE = 35_000  # The most poses times bones to try, which bounds the time of the search.
# A rig need not be linear, so these multiples of the move that the first step predicts are tried.
RAMP = np.array([0, 0.5, 0.75, 0.9, 1, 1.15, 1.4, 2])
SLIT = 0.1  # An opening under this share of the gap is not worth keying another control for.
ENOUGH = 0.6  # A control that closes less of the gap than this is not for blinking.

Move = tuple[str, Array]  # A control, and its rotation vector and shift.


@dataclass(frozen=True)
class Search:
    edges: Edges
    ball: int | None
    options: list[str]  # The controls that act on the lid, the nearest first.
    chosen: str = ""  # The control that the user wants for the upper lid.


@dataclass(frozen=True)
class _Posed:
    """The rig in some poses, of which the first is at rest."""

    skeleton: Skeleton
    matrices: Array
    values: dict[FCurve, Array]  # The value of each shape key's driver in each pose.

    def places(self, spot: Spot) -> Array:
        points = np.tile(spot.point, (len(self.matrices), 1))
        for driver, shift in spot.by_keys.items():
            points += self.values[driver][:, None] * shift
        found, points = np.zeros_like(points), np.pad(points, ((0, 0), (0, 1)), constant_values=1)
        for bone, weight in spot.weights.items():
            rest = np.array(self.skeleton.bones[bone].matrix_local.inverted())
            found += weight * np.einsum("pij,pj->pi", self.matrices[:, bone, :3] @ rest, points)
        return found

    def falls(self, edges: Edges, spot: Spot) -> Array:
        """How far a point of a lid has come down in each pose, as a share of the gap."""
        pitches = edges.pitch(self.places(spot))
        return (pitches[0] - pitches) / edges.gap

    def gaps(self, edges: Edges, upper: Spot, lower: Spot) -> Array:
        return (edges.pitch(self.places(upper)) - edges.pitch(self.places(lower))) / edges.gap


@dataclass(frozen=True)
class _Task:
    """A control's part in a blink: to close a share of the gap between two points."""

    search: int
    upper: Spot
    lower: Spot
    share: float
    move: Move  # The move that should do it, going by the first step.


def find(skeleton: Skeleton, trial: Trial, searches: Sequence[Search]) -> list[list[LidControl]]:
    """For each search, the control of the upper lid and then any others that are needed."""
    tried = _first_steps(skeleton, searches)
    if not tried:
        return [[] for _ in searches]
    spots = [spot for each in searches for spot in (each.edges.upper, each.edges.lower)]
    drivers = list(dict.fromkeys(driver for spot in spots for driver in spot.by_keys))
    run = _runner(skeleton, trial, drivers)
    posed = run([dict(filter(None, moves)) for moves in tried])
    tasks = [
        task
        for at, search in enumerate(searches)
        for task in _tasks(posed, at, search, [moves[at] for moves in tried])
    ]
    # Both eyes are tried in the same poses, and the controls of one eye one after another.
    rounds = list(zip_longest(*([t for t in tasks if t.search == at] for at in range(2))))
    found: list[list[LidControl]] = [[] for _ in searches]
    if not rounds:
        return found
    posed = run([_scaled(each, factor) for each in rounds for factor in RAMP[1:]])
    for count, each in enumerate(rounds):
        poses = [0, *range(1 + count * (len(RAMP) - 1), 1 + (count + 1) * (len(RAMP) - 1))]
        for task in filter(None, each):
            gaps = posed.gaps(searches[task.search].edges, task.upper, task.lower)[poses]
            factor = _factor((1 - gaps / gaps[0]) / task.share)
            if factor and (found[task.search] or not count):
                # Driven keys may not be at 0 at rest, which counts as the animator's own closing.
                move = task.move[1] * factor / (gaps[0] if drivers else 1)
                move[3:] /= skeleton.size
                found[task.search].append(LidControl(task.move[0], move=tuple(move.tolist())))
    return found


def _scaled(tasks: Sequence[_Task | None], factor: float) -> Pose:
    # A control for both eyes goes as far as the first one needs.
    return {task.move[0]: task.move[1] * factor for task in reversed(tasks) if task}


def _factor(done: Array) -> float:
    """Where along the ramp the lids meet, or the control comes to its end; 0 if they stay apart."""
    if done.max() < 1:
        return float(RAMP[np.argmax(done > done.max() - 0.005)]) * (done.max() > ENOUGH)
    past = int(np.argmax(done >= 1))
    return float(np.interp(1, done[past - 1 : past + 1], RAMP[past - 1 : past + 1]))


def _runner(
    skeleton: Skeleton, trial: Trial, drivers: list[FCurve]
) -> Callable[[Sequence[Pose]], _Posed]:
    """A function that tries poses. It reads copies of the drivers, so no mesh is evaluated."""
    holder = trial.add_empty()
    for at, curve in enumerate(drivers):
        holder[str(at)] = 0.0
        copy = holder.animation_data_create().drivers.from_existing(src_driver=curve)
        copy.data_path = f'["{at}"]'
        for target in driver_targets(copy):
            if target.id == skeleton.armature:
                target.id = trial.copy
    blocks = [driven_key(each) for each in drivers]

    def run(poses: Sequence[Pose]) -> _Posed:
        results = []

        def read_drivers(graph: Depsgraph) -> None:
            results.append([holder.evaluated_get(graph)[str(at)] for at in range(len(drivers))])

        matrices = trial.run([{}, *poses], read_drivers)
        every = zip(drivers, blocks, np.array(results).T, strict=True)
        values = {each: v.clip(block.slider_min, block.slider_max) for each, block, v in every}
        return _Posed(skeleton, matrices, values)

    return run


def _first_steps(skeleton: Skeleton, searches: Sequence[Search]) -> list[list[Move | None]]:
    """For each pose, a move for each eye. A control that both eyes have is moved alone."""
    shared = set(searches[0].options) & set(searches[-1].options) if searches[1:] else set()
    own, both = [], []
    for at, search in enumerate(searches):
        moves = sorted(_moves(skeleton, search), key=lambda each: each[0])
        own.append([each for each in moves if each[1][0] not in shared])
        both += [(rank, [m, m]) for rank, m in moves if m[0] in shared and not at]
    paired = [
        (min(e[0] for e in pair if e), [each and each[1] for each in pair])
        for pair in zip_longest(*own)
    ]
    ranked = sorted(paired + both, key=lambda each: each[0])
    return [moves for _, moves in ranked[: max(BONES_TO_POSE // len(skeleton.names), 12)]]


def _moves(skeleton: Skeleton, search: Search) -> Iterator[tuple[tuple[int, ...], Move]]:
    """The first steps to try for one eye, each with a rank. The likeliest has the lowest."""
    edges, armature = search.edges, skeleton.armature
    down = edges.lower.point - edges.upper.point
    for name in dict.fromkeys(filter(None, [search.chosen, *search.options])):
        posed = armature.pose.bones[name]
        free = ~np.array([*posed.lock_rotation, *posed.lock_location])
        free[:3] &= not rotation_drivers(armature, name)
        free[3:] &= controls.can_slide(armature, name)
        axes = skeleton.axes(skeleton.index[name])
        steps = STEP * np.repeat([0.5, length(down)], 3)
        turn, slide = axes @ cross(edges.up, edges.out), axes @ unit(down)
        natural = [np.r_[0, 0, 0, slide] * free, np.r_[turn, 0, 0, 0] * free]
        single = [sign * axis for axis in np.eye(6)[free] for sign in (1, -1)]
        rank = -controls.prominence(armature, name), not names.is_lid(name)
        is_vague = free.sum() > 2 and name != search.chosen
        rank = (-100, 0) if name == search.chosen else rank
        # Sliding a lid that is hinged in the middle of the eye would push it into the eyeball.
        gap = length(skeleton.joints[skeleton.index[name]] - edges.centre)
        if gap < 0.2 * length(edges.upper.point - edges.centre) and length(natural[1]) > 0.5:
            natural, single = natural[1:], [each for each in single if each[:3].any()]
        if free.sum() > 2:
            for way in (each for each in natural if length(each) > 0.5):
                yield (0, *rank), (name, unit(way) * steps)
        for way in single:
            yield (int(is_vague), *rank), (name, way * steps)


def _tasks(posed: _Posed, at: int, search: Search, moves: list[Move | None]) -> list[_Task]:
    """Share one eye's blink among its controls, from the first steps that were tried."""
    edges = search.edges
    tried = {pose: move for pose, move in enumerate(moves, 1) if move}
    tried = {pose: move for pose, move in tried.items() if _spares_eye(posed, search, pose)}
    fall, rise = posed.falls(edges, edges.upper), -posed.falls(edges, edges.lower)
    beside = [posed.falls(edges, spot) for spot, _ in edges.beside]

    def task(upper: Spot, lower: Spot, share: float, pose: int) -> _Task:
        (name, step), gaps = tried[pose], posed.gaps(edges, upper, lower)
        return _Task(
            at, upper, lower, share, (name, step * share * gaps[0] / (gaps[0] - gaps[pose]))
        )

    wanted = {pose: move for pose, move in tried.items() if search.chosen in ("", move[0])}
    if not (main := _best(posed.skeleton, wanted, fall, rise, beside)):
        return []
    found = [task(edges.upper, edges.lower, 1, main)]
    if edges.lower_share and (pose := _best(posed.skeleton, tried, rise, fall, [])):
        shares = ((1 - edges.lower_share, main), (edges.lower_share, pose))
        found = [task(edges.upper, edges.lower, *each) for each in shares]
    else:
        # What the main control leaves open at the sides is closed by others like it, if any.
        def prominence(pose: int) -> int:
            return controls.prominence(posed.skeleton.armature, tried[pose][0])

        for (upper, lower), own in zip(edges.beside, beside, strict=True):
            gaps = posed.gaps(edges, upper, lower)
            left = gaps[0] - (gaps[0] - gaps[main]) / (fall + rise)[main]
            apart = (pose for pose in tried if abs(fall[pose]) < 0.1 * own[pose])
            peers = {pose: tried[pose] for pose in apart if prominence(pose) >= prominence(main)}
            pose = _best(posed.skeleton, peers, own, -posed.falls(edges, lower), [])
            if pose and gaps[0] > 0.25 and left > SLIT:
                found.append(task(upper, lower, left / gaps[0], pose))
    names_so_far = [each.move[0] for each in found]
    return [each for i, each in enumerate(found) if each.move[0] not in names_so_far[:i]]


def _spares_eye(posed: _Posed, search: Search, pose: int) -> bool:
    if search.ball is None:
        return True
    change = np.abs(posed.matrices[pose, search.ball] - posed.matrices[0, search.ball])
    span = length(search.edges.upper.point - search.edges.lower.point)
    return change[:3, :3].max() < 0.01 and change[:3, 3].max() < 0.01 * span


def _best(
    skeleton: Skeleton, tried: dict[int, Move], own: Array, other: Array, beside: list[Array]
) -> int:
    """The pose that best brings one edge toward the other, or 0. The arrays are falls by pose."""
    fits = (own > 0.005) & (other > -0.3 * own) & (own > 0.5 * other)
    for each in beside:  # This rules out a control of the eye's corner, or of the brow.
        fits &= each < 2 * own
    if not (poses := [pose for pose in tried if fits[pose]]):
        return 0
    # A main control takes the rest of the lid along, while a tweak control moves one point of it.
    breadth = 1 + sum((np.clip(each[poses] / own[poses], 0, 1) for each in beside), 0 * own[poses])

    def rank(pose: int) -> tuple[float, ...]:
        name = tried[pose][0]
        is_firm = own[pose] > 0.5 * max(own[each] for each in poses if tried[each][0] == name)
        is_broad = breadth[poses.index(pose)] > 0.6 * breadth.max()
        prominence = controls.prominence(skeleton.armature, name)
        strength = round(float(own[pose] / own[poses].max()), 1)
        return is_firm, is_broad, prominence, "blink" in name.lower(), strength, -pose

    return max(poses, key=rank)
