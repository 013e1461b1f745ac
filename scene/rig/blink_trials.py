"""Trying what is meant to shut an eye, and if the eyeball can still be seen, finding what does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Quaternion

from ... import compat
from . import controls, names
from .controls import Wiring
from .eye_view import EyeView
from .key_drivers import bones_read, rotation_drivers, users_driver
from .key_edges import KeyedMesh
from .lid_edges import Edges, Spot
from .lid_model import LidControl, Slider
from .links import driver_links, links, split_path
from .skeleton import Array, cross, length, mesh_of, unit
from .trial import Pose

# Shares of the eyeball that are still seen.
SHUT, NEARLY_SHUT, MOSTLY_SHUT, USELESS = 0.03, 0.15, 0.25, 0.9
EARLY = 0.85  # A blink that has shut the eye by this share of its way goes too far.
RAMP = np.array([0.2, 0.35, 0.5, 0.7, 1, 1.3, 1.7, 2.2, 3, 4])  # Multiples of a first try.
TURN, MOST_TURN = np.radians(30), np.radians(150)
FURTHEST = 2.2  # In heights of the opening. A brow can hide an eye too, but has further to go.
MOST_TRIES, MOST_KEYS, FINALISTS = 240, 40, 5

Key = tuple[Object, str]


@dataclass(frozen=True)
class Blinker:
    """What shuts one eye."""

    controls: tuple[LidControl, ...] = ()
    slider: Slider | None = None
    seen: float = 1.0  # How much of the eyeball it leaves.
    rises: bool = False  # It is a lower lid.

    @property
    def way(self) -> tuple[bool, bool]:
        """Whether its first control scales, and whether it does more than turn."""
        return self.controls[0].scales, any(self.controls[0].move[3:])

    def scaled(self, factor: float) -> "Blinker":
        own = (
            replace(e, angle=e.angle * factor, move=tuple(v * factor for v in e.move))
            for e in self.controls
        )
        slider = self.slider
        return Blinker(tuple(own), slider and slider.at(factor))


class BlinkTrials:
    def __init__(self, view: EyeView, up: Array, skull: int, turners: set[str]) -> None:
        """`turners` are the bones that aim the eye."""
        self.view, self._up, self._skull = view, up, skull
        self._skeleton, self._turners = view.surface.skeleton, turners
        self._height = float(np.ptp(view.starts @ up))
        keys = (mesh_of(mesh).shape_keys for mesh in view.surface.copies)
        curves = (curve for each in keys for curve in compat.drivers(each))
        self._key_drivers = [
            e for curve in curves for e in bones_read(curve, self._skeleton.armature)
        ]

    def best(self, proposed: Blinker, pivot: Array, chosen: str) -> Blinker:
        """`proposed` itself if it is right. It turns about `pivot`."""
        best = proposed
        if proposed.controls:
            early, seen = self._seen([proposed.scaled(EARLY), proposed], pivot)
            if seen <= SHUT and early > seen:
                return replace(proposed, seen=seen)
            best = self._fitted(proposed, RAMP[:7], pivot)
        if best.seen <= NEARLY_SHUT / 2:
            return best
        tries = list(self._tries(chosen))[:MOST_TRIES]
        seen = self._seen(tries, self.view.centre)
        helping = [tries[at] for at in np.argsort(seen, kind="stable") if seen[at] < 0.97]
        finalists = {each.slider or each.controls[0].bone: None for each in helping}
        finalists = list(finalists)[:FINALISTS]
        helping = [e for e in helping if (e.slider or e.controls[0].bone) in finalists]
        found = [self._fitted(each, RAMP, self.view.centre) for each in helping[: 3 * FINALISTS]]
        fitted, best = best, min([best, *found], key=self._rank)
        if best.controls and not chosen:
            best = self._with_helpers(best, [each for each in found if each.controls])
        return best if best.seen <= NEARLY_SHUT or chosen else fitted

    def _with_helpers(self, best: Blinker, others: list[Blinker]) -> Blinker:
        """Other bones of the same lid, and then the other lid, close what the first one leaves."""
        rises, way = best.rises, best.way

        def unlike(other: Blinker) -> tuple[float, ...]:
            return other.rises != rises, other.way != way, other.seen

        for other in sorted(others, key=unlike):
            if best.seen <= (SHUT if other.rises == rises else NEARLY_SHUT / 2):
                break
            if other.controls[0].bone not in {each.bone for each in best.controls}:
                both = Blinker(
                    best.controls + other.scaled(1 if other.rises == rises else 0.5).controls
                )
                both = self._fitted(both, np.array([0.4, 0.55, 0.7, 0.85, 1]), self.view.centre)
                best = both if both.seen < best.seen - SHUT else best
        return best

    def _rank(self, blinker: Blinker) -> tuple[float, ...]:
        """Of those that all but shut the eye, an upper lid wins, then a control, then a turn."""
        start = max(blinker.seen, MOSTLY_SHUT), blinker.rises
        if not blinker.controls:
            return *start, -100
        prominence = controls.prominence(self._skeleton.armature, blinker.controls[0].bone)
        return *start, -prominence, *blinker.way, max(blinker.seen, SHUT)

    def _fitted(self, blinker: Blinker, factors: Array, pivot: Array) -> Blinker:
        """Scaled to where it first hides as much as it ever does."""
        factors = np.linspace(0, 1, 9)[1:] if blinker.slider else factors
        turns = [length(np.r_[e.angle, e.move[:3]]) for e in blinker.controls]
        factors = np.append(0, factors[factors * max(turns, default=0) <= MOST_TURN])
        least, factor = 1.0, 0.0
        for _ in range(2):
            seen = self._seen([blinker.scaled(each) for each in factors], pivot)
            least = min(least, *seen)
            at = int(np.argmax(np.array(seen) <= least + SHUT / 6))
            factor, factors = factors[at], np.linspace(factors[max(at - 1, 0)], factors[at], 9)
        blinker = blinker.scaled(float(factor))
        (points,) = self.view.surface.posed([self._pose(blinker, pivot)])
        return replace(blinker, seen=least, rises=bool(self.view.travel(points) @ self._up > 0))

    def _seen(self, blinkers: Sequence[Blinker], pivot: Array) -> list[float]:
        view, furthest = self.view, FURTHEST * self._height + 0.3 * self.view.radius
        posed = view.surface.posed([self._pose(each, pivot) for each in blinkers])
        return [
            view.seen(points)
            if length(view.travel(points)) < furthest * (1 + self._is_a_lid(each))
            else 1.0
            for each, points in zip(blinkers, posed, strict=True)
        ]

    def _is_a_lid(self, blinker: Blinker) -> bool:
        """Whether it was made to shut an eye, and so is trusted to move the skin further."""
        return all(names.is_lid(e.bone) or e.bone in self._key_drivers for e in blinker.controls)

    def _pose(self, blinker: Blinker, pivot: Array) -> Pose:
        skeleton, axis = self._skeleton, cross(self._up, self.view.out)
        found = {blinker.slider.path: np.array([blinker.slider.shut])} if blinker.slider else {}
        for each in blinker.controls:
            if each.scales:
                found[each.bone] = np.r_[np.zeros(6), each.move[3:]]
            elif each.move:
                found[each.bone] = np.array(each.move) * np.repeat([1, skeleton.size], 3)
            else:
                at = skeleton.index[each.bone]
                arm, turn = skeleton.joints[at] - pivot, Quaternion(axis.tolist(), each.angle)
                moves = np.array([axis * each.angle, np.array(turn.to_matrix()) @ arm - arm])
                found[each.bone] = (moves @ skeleton.axes(at).T).ravel()
        return found

    def _tries(self, chosen: str) -> Iterator[Blinker]:
        """The likeliest first."""
        bones = [
            self._skeleton.armature.pose.bones[e] for e in ([chosen] if chosen else self._options())
        ]
        yield from () if chosen else (Blinker(slider=each) for each in self._sliders())
        for moves in (self._usual_moves, self._single_moves):
            yield from (Blinker((each,)) for bone in bones for each in moves(bone))

    def _options(self) -> list[str]:
        """The controls that have any effect on the skin round the eye, and none on the head."""
        skeleton, view, surface = self._skeleton, self.view, self.view.surface
        armature, wiring = skeleton.armature, Wiring(skeleton.armature)
        sources = [*filter(names.is_lid, skeleton.names), *self._key_drivers]
        for at in view.near.tolist():
            if at in surface.owners and length(surface.rest[at] - view.centre) < 1.6 * view.radius:
                sources += [skeleton.names[each] for each in surface.owners[at][1]]
        for mesh in surface.copies:
            sources += wiring.behind_modifiers(mesh)
        barred = {*wiring.upstream([skeleton.names[self._skull]]), *self._turners}
        left = cross(self._up, view.out)

        def rank(name: str) -> tuple[float, ...]:
            way = skeleton.joints[skeleton.index[name]] - view.centre
            is_other = names.side(name) == (-1, 1)[view.side] and abs(way @ left) > view.radius
            return (
                is_other,
                not names.is_lid(name),
                -controls.prominence(armature, name),
                length(way),
            )

        found = (each for each in wiring.upstream(sources) if each not in barred)
        return sorted((each for each in found if controls.prominence(armature, each)), key=rank)

    def _usual_moves(self, bone: PoseBone) -> Iterator[LidControl]:
        """Round the eye, and down or up."""
        axes, is_free = self._skeleton.axes(self._skeleton.index[bone.name]), self._free(bone)
        is_hinged = (
            length(np.array(bone.bone.head_local) - self.view.centre) < 0.2 * self.view.radius
        )
        for sign in (1, -1):
            if is_free[:3].all() and (is_hinged or is_free[3:6].all()) and not bone.constraints:
                yield LidControl(bone.name, sign * TURN)
            if is_free[:3].all() and not is_hinged:
                turn = axes @ cross(self._up, self.view.out) * sign * TURN
                yield LidControl(bone.name, move=(*turn.tolist(), 0, 0, 0))
            if is_free[3:6].all() and not is_hinged:
                shift = axes @ self._up * -sign * self._height / 2 / self._skeleton.size
                yield LidControl(bone.name, move=(0, 0, 0, *shift.tolist()))

    def _single_moves(self, bone: PoseBone) -> Iterator[LidControl]:
        """Each channel alone. A slider on a board goes by its own size, and not by the eye's."""
        is_free, size = self._free(bone), self._skeleton.size
        slides = {self._height / 2 / size, bone.length / 2 / size}
        for channel in np.flatnonzero(is_free).tolist():
            steps = ({TURN}, slides, {0.6})[channel // 3]
            for step in (sign * each for each in sorted(steps) for sign in (1, -1)):
                move = np.eye(6)[channel - 3 * (channel > 5)] * step
                yield LidControl(bone.name, move=tuple(move.tolist()), scales=channel > 5)

    def _free(self, bone: PoseBone) -> Array:
        armature = self._skeleton.armature
        free = ~np.array([*bone.lock_rotation, *bone.lock_location, *bone.lock_scale])
        free[:3] &= not rotation_drivers(armature, bone.name)
        free[3:6] &= not bone.bone.use_connect
        return free

    def _sliders(self) -> Iterator[Slider]:
        """The rig's custom properties that a driver reads, taken to each end of their range."""
        armature, meshes = self._skeleton.armature, self.view.surface.copies
        followed = (getattr(holder, name) for mesh in meshes for holder, name in links(mesh))
        owners = [armature, *meshes, *followed, *(mesh_of(each).shape_keys for each in meshes)]
        targets = (target for each in dict.fromkeys(owners) for target, _ in driver_links(each))
        paths = {e.data_path for e in targets if e.id == armature and e.data_path.endswith('"]')}
        copy = self.view.surface.trial.copy
        for path in sorted(paths, key=lambda each: (not names.is_lid(each), each))[:MOST_KEYS]:
            holder, name = split_path(path)
            try:
                value, owner = (
                    copy.path_resolve(path),
                    copy.path_resolve(holder) if holder else copy,
                )
                limits = owner.id_properties_ui(bpy.utils.unescape_identifier(name[2:-2])).as_dict()
            except (ValueError, KeyError, TypeError):  # The driver reads what is not there.
                continue
            if isinstance(value, float) and not compat.find_driver(copy, path):
                ends = (limits["soft_max"], limits["soft_min"])
                for end in (e if abs(e) <= 1000 else np.sign(e) for e in ends if e != value):
                    yield Slider(path, value, float(end), (self.view.side,))

    def shape_key(self) -> Key | None:
        """Of the free keys that shut the eye, the one that does least to the rest of the face."""
        view, found = self.view, []
        for key in self._moving_keys():
            points = view.surface.with_keys([key])
            if view.seen(points) <= NEARLY_SHUT:
                found.append((np.abs(points - view.surface.rest).sum(), key))
        return min(found, key=lambda each: each[0])[1] if found else None

    def _moving_keys(self) -> list[Key]:
        skeleton, found = self._skeleton, []
        for mesh in (each for each in self.view.surface.copies if mesh_of(each).shape_keys):
            axes = np.array([cross(self._up, self.view.out), self.view.out, self._up])
            keyed = KeyedMesh(skeleton.armature, mesh, self.view.centre, axes)
            near = np.linalg.norm(keyed.points, axis=1) < 1.6 * self.view.radius
            for key in keyed.blocks.keys()[1:] if near.any() else ():
                rise = np.abs(keyed.shifts(key)[near, 2]).max()
                if rise > 0.4 * self._height and not users_driver(mesh, key):
                    found.append((mesh, key))
        return found[:MOST_KEYS]

    def edges(self, blinker: Blinker, pivot: Array) -> tuple[Edges, bool]:
        """The lid's leading point and where it lands, and whether its bones alone take it there."""
        view, surface = self.view, self.view.surface
        pose = self._pose(blinker, pivot)
        (points,), (_, matrices) = surface.posed([pose]), surface.trial.run([{}, pose])
        near = [at for at in view.near.tolist() if at in surface.owners]
        falls = (surface.rest[near] - points[near]) @ self._up
        top = view.starts[np.argmax((view.starts - view.centre) @ (self._up + view.out))]
        away = np.linalg.norm(surface.rest[near] - top, axis=1)
        at = near[int(np.where(np.abs(falls) > 0.7 * np.abs(falls).max(), away, np.inf).argmin())]
        weights = surface.owners[at][1] or {self._skull: 1.0}
        weights = {bone: each / sum(weights.values()) for bone, each in weights.items()}
        by_bones = sum(
            each
            * matrices[bone]
            @ np.linalg.solve(
                np.array(self._skeleton.bones[bone].matrix_local), np.r_[surface.rest[at], 1]
            )
            for bone, each in weights.items()
        )
        is_by_bones = length(np.array(by_bones)[:3] - points[at]) < 0.1 * self._height
        ends = [Spot(surface.rest[at], weights), Spot(points[at], {self._skull: 1.0})]
        ends.sort(key=lambda each: -unit(each.point - pivot) @ self._up)
        return Edges(pivot, view.out, self._up, ends[0], ends[1]), is_by_bones
