"""Finding what shuts each eye and how far it has to go."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from . import controls, lid_controls, names
from .blink_trials import NEARLY_SHUT, USELESS, Blinker, BlinkTrials, Key
from .controls import Wiring
from .eye_view import EyeView, Surface, ways_out
from .key_drivers import bones_read, rotation_drivers, users_driver
from .key_edges import KeyedMesh
from .lid_edges import Edges, Face, Socket, Spot
from .lid_model import SIDES, USUAL_TRAVEL, Lid, LidControl, Mark, MeasuredFace, Slider, usual_edges
from .model import BoneMapping, Measured, Morph
from .shape_keys import find_morphs, key_names, named_blinks
from .skeleton import Array, Skeleton, cross, length, mesh_of, unit
from .skin import placement
from .trial import Trial, trial_of

# Lids are modelled to overlap a little, so a travel this far short of the usual is rounded up.
OVERLAP = np.radians(2.5)
# Shape keys move lids straight. About a centre this many gaps behind, that is nearly a turn.
FAR = 20
HALF_SHUT = 0.5  # Shape keys that leave more of the eyeball to be seen are no blink.


def with_lids(
    skeleton: Skeleton,
    meshes: Sequence[Object],
    trial: Trial,
    mapping: BoneMapping,
    chosen: Sequence[str] | None = None,
) -> BoneMapping:
    """The mapping with its lids found, or with the `chosen` left and right ones measured."""
    measured = Measured.loads(mapping.measured)
    skull = skeleton.index[measured.skull or mapping.head_bone]
    face = Face(skeleton, meshes, skull, _axes(skeleton, mapping), measured.is_upright)
    blinks = _blink_keys(meshes, mapping.morphs)
    sockets = {each.side: each for each in face.sockets(_eyes(skeleton, mapping))}
    driven = [each for each in blinks if users_driver(*each)]
    free = [each for each in blinks if each not in driven]
    surface = Surface(skeleton, meshes if sockets else (), trial, [*sockets.values()])
    views = [
        view
        for each in (sockets.values() if surface.copies else ())
        if (
            view := EyeView.of(
                surface, each, ways_out(each, face.axes, measured.is_upright), face.axes[2]
            )
        )
    ]
    by_keys = surface.with_keys(free) if views and free else surface.rest
    # With no eyeball to judge by, lid bones win over a key that is not named as a blink.
    is_keyed = bool(free) and (
        min(each.seen(by_keys) for each in views) < HALF_SHUT
        if views
        else bool(named_blinks(tuple(key for _, key in free))) or not _has_bones(face, sockets)
    )
    finder = _Finder(face, measured, [] if is_keyed else driven)
    for side in (0, 1):
        wanted = chosen[side] if chosen else "" if is_keyed else None
        finder.add(side, sockets.get(side), wanted)
    lids, sliders, keys = {each.side: each for each in finder.finish(trial)}, [], []
    for view in views:
        wanted = chosen[view.side] if chosen else ""
        if wanted or not (is_keyed or any(chosen or ())):
            lid, slider, key = finder.judged(
                view, sockets.values(), lids.pop(view.side, None), wanted, chosen is None
            )
            lids |= {view.side: lid} if lid else {}
            sliders, keys = sliders + [slider] * bool(slider), keys + [key] * bool(key)

    bones = chosen or [lids[side].bone if side in lids else "" for side in (0, 1)]
    morphs, record = mapping.morphs, MeasuredFace.loads(mapping.measured_face)
    if (any(bones) or sliders or keys) and not is_keyed:
        morphs = tuple(each for each in morphs if each.motion != "BLINK")
        morphs += tuple(Morph(mesh.name, key, "BLINK") for mesh, key in dict.fromkeys(keys))
    if len(sliders) == 2 and sliders[0].path == sliders[1].path:
        sliders = [replace(max(sliders, key=lambda e: abs(e.shut - e.open)), sides=(0, 1))]
    record = replace(record, lids=tuple(lids[e] for e in sorted(lids)), sliders=tuple(sliders))
    if not chosen:
        every = (named_blinks(key_names(mesh)) for mesh in meshes)
        rejected = {key for each in every for key in each} - {each.key for each in morphs}
        record = replace(record, awaits_keys=not blinks, rejected=tuple(sorted(rejected)))
    return replace(
        mapping,
        left_lid_bone=bones[0],
        right_lid_bone=bones[1],
        morphs=morphs,
        measured_face=record.dumps(),
    )


def _has_bones(face: Face, sockets: dict[int, Socket]) -> bool:
    return any(each.uppers and face.moves_skin(each) for each in sockets.values())


def measure_chosen(armature: Object, meshes: Sequence[Object], mapping: BoneMapping) -> str:
    """The `measured_face` that goes with the mapping's lid bones."""
    skeleton = Skeleton(armature)
    skull = Measured.loads(mapping.measured).skull or mapping.head_bone
    if not {skull, mapping.head_bone} <= skeleton.index.keys():
        return mapping.measured_face
    chosen = [getattr(mapping, f"{side}_lid_bone") for side in SIDES]
    chosen = [name if name in skeleton.index else "" for name in chosen]
    morphs = find_morphs(
        armature, meshes, skeleton.joints[skeleton.index[skull]], _axes(skeleton, mapping), False
    )
    with trial_of(armature) as trial:
        found = with_lids(skeleton, meshes, trial, replace(mapping, morphs=morphs), chosen)
    return found.measured_face


def _axes(skeleton: Skeleton, mapping: BoneMapping) -> Array:
    """The face's left, forward and up."""
    head = skeleton.axes(skeleton.index[mapping.head_bone])
    forward, up = np.array([mapping.face_forward, mapping.face_up]) @ head
    left = cross(up, forward)
    return np.array([unit(each) for each in (left, forward, cross(forward, left))])


def _blink_keys(meshes: Sequence[Object], morphs: Sequence[Morph]) -> list[tuple[Object, str]]:
    by_name = {mesh.name: mesh for mesh in meshes}
    return [(by_name[each.mesh], each.key) for each in morphs if each.motion == "BLINK"]


def _eyes(skeleton: Skeleton, mapping: BoneMapping) -> list[tuple[int | Object, Array] | None]:
    """The left and the right eyeball, as a bone's index or an object, each with its centre."""
    found = []
    for side in SIDES:
        if (ball := skeleton.index.get(getattr(mapping, f"{side}_eye_bone"))) is not None:
            found.append((ball, skeleton.joints[ball]))
        elif obj := getattr(mapping, f"{side}_eye_object"):
            found.append((obj, placement(skeleton.armature, obj)[0][:3, 3]))
        else:
            found.append(None)
    return found


class _Finder:
    """Finds the lids of each eye. Those that need controls tried out are tried together."""

    def __init__(self, face: Face, measured: Measured, driven: list[tuple[Object, str]]) -> None:
        self._face, self._skeleton, self._measured = face, face.skeleton, measured
        self._driven, self._wiring = driven, Wiring(face.skeleton.armature)
        self._skull = face.skeleton.names[face.skull]
        self._lids: list[Lid] = []
        self._searches: list[tuple[Lid, lid_controls.Search, list[LidControl]]] = []

    def add(self, side: int, socket: Socket | None, wanted: str | None) -> None:
        """`wanted` is the lid bone to use. None finds any, and "" measures without a bone."""
        skeleton, wiring = self._skeleton, self._wiring
        edges, sources = self._by_bones(socket, wanted) if socket else (None, [])
        keyed, read = self._by_keys(side)
        behind_keys = set(wiring.upstream(read)) - set(wiring.upstream([self._skull]))
        # Keys that go along with the lid's bones are correctives.
        drives_keys = bool(keyed) and behind_keys.isdisjoint(wiring.upstream(sources))
        if wanted and keyed:
            drives_keys = wanted in behind_keys and (drives_keys or not self._moves_skin(socket))
        if drives_keys:
            edges, sources = keyed, read
        if not edges:
            return
        ball = socket.ball if socket and isinstance(socket.ball, int) else None
        upstream, of_eye = wiring.upstream(sources), self._turners(ball)
        lid = self._lid(side, wanted or "", edges, not of_eye.isdisjoint(upstream), drives_keys)
        if wanted == "":
            self._lids.append(lid)
            return
        of_head = set(wiring.upstream([self._skull, *of_eye]))
        own = [name for name in upstream if name not in of_head]
        turned = [] if drives_keys else self._turned(edges, wanted)
        is_rigged = any(set(wiring.acting_on(name)) - of_head for name in own)
        if turned and not is_rigged:
            self._lids.append(replace(lid, bone=turned[0].bone, controls=tuple(turned)))
            return
        if not drives_keys:
            more = wiring.upstream(skeleton.names[i] for e, _ in edges.beside for i in e.weights)
            own = [name for name in dict.fromkeys(own + more) if name not in of_head]
        options = [
            name
            for name in own
            if controls.prominence(skeleton.armature, name)
            and not rotation_drivers(skeleton.armature, name)
        ]
        search = lid_controls.Search(edges, ball, options, wanted or "")
        self._searches.append((lid, search, turned))

    def finish(self, trial: Trial) -> list[Lid]:
        searches = [search for _, search, _ in self._searches]
        found = lid_controls.find(self._skeleton, trial, searches) if searches else []
        for (lid, _, turned), moved in zip(self._searches, found, strict=True):
            # A bone with constraints of its own may not respond to its keys.
            moved = moved or [each for each in turned if not self._wiring.acting_on(each.bone)]
            bone = lid.bone or (moved[0].bone if moved else "")
            self._lids.append(replace(lid, bone=bone, controls=tuple(moved)))
        return sorted(self._lids, key=lambda each: each.side)

    def judged(
        self,
        view: EyeView,
        sockets: Iterable[Socket],
        lid: Lid | None,
        wanted: str,
        may_use_keys: bool,
    ) -> tuple[Lid | None, Slider | None, Key | None]:
        """What was found from names and weights stays only if it is seen to shut the eye."""
        skeleton, skull = self._skeleton, self._face.skull
        balls = (each.ball for each in sockets if isinstance(each.ball, int))
        turners = {name for ball in balls for name in self._turners(ball)}
        trials, proposed = (
            BlinkTrials(view, self._face.axes[2], skull, turners),
            lid and lid.controls,
        )
        best = trials.best(Blinker(proposed or ()), view.centre, wanted)
        if lid and proposed and (best.controls == proposed or best.seen > USELESS):
            return lid, None, None
        bare = lid and replace(lid, bone=wanted, controls=())
        if best.seen > NEARLY_SHUT and may_use_keys and (key := trials.shape_key()):
            return bare, None, key
        if best.seen > (USELESS if wanted or proposed else NEARLY_SHUT):
            return bare, None, None
        if best.slider:
            return None, best.slider, None
        if lid and lid.drives_keys and best.controls[0].bone == lid.bone:
            return replace(lid, controls=best.controls), None, None
        edges, is_by_bones = trials.edges(best, view.centre)
        moving = [skeleton.names[i] for e in (edges.upper, edges.lower) for i in e.weights]
        follows_eye = not turners.isdisjoint(self._wiring.upstream(moving))
        found = self._lid(
            view.side, wanted or best.controls[0].bone, edges, follows_eye, not is_by_bones
        )
        return replace(found, controls=best.controls), None, None

    def _by_bones(self, socket: Socket, wanted: str | None) -> tuple[Edges | None, list[str]]:
        """The edges, and the bones that move the upper one."""
        socket = self._with_chosen(socket, wanted)
        edges = self._face.edges(socket)
        if not (wanted or self._moves_skin(replace(socket, uppers=(edges or socket).uppers))):
            return None, []
        if not (edges := edges or (None if wanted == "" else self._usual(socket))):
            return None, []
        return edges, [self._skeleton.names[i] for i in edges.upper.weights if i in edges.uppers]

    def _moves_skin(self, socket: Socket | None) -> bool:
        return bool(socket and socket.uppers and self._face.moves_skin(socket))

    def _with_chosen(self, socket: Socket, wanted: str | None) -> Socket:
        """A chosen bone that moves no bone with a lid's name is the lid itself."""
        skeleton = self._skeleton
        if not wanted or wanted in self._wiring.upstream(skeleton.names[i] for i in socket.uppers):
            return socket
        branch = list(skeleton.branch(skeleton.index[wanted]))
        is_lid = any(skeleton.bones[i].use_deform for i in branch)
        return replace(socket, uppers=branch) if is_lid else socket

    def _turners(self, ball: int | None) -> set[str]:
        """The eyeball's bone, and the control that turns it."""
        if ball is None:
            return set()
        name, armature = self._skeleton.names[ball], self._skeleton.armature
        found = {name, *(each.bone for each in self._measured.eyes if each.ball == name)}
        track = controls.tracking_constraint(armature.pose.bones[name])
        is_own = track and track.target == armature and track.subtarget in self._skeleton.index
        return found | {track.subtarget} if is_own else found

    def _usual(self, socket: Socket) -> Edges | None:
        """Typical edges for a lid that cannot be measured, moved by the bone over the pupil."""
        if not socket.uppers:
            return None
        skeleton, (left, forward, up) = self._skeleton, self._face.axes
        bone = min(socket.uppers, key=lambda i: abs((skeleton.joints[i] - socket.centre) @ left))
        radius = max(length(skeleton.joints[bone] - socket.centre), 0.2 * socket.reach)
        upper, lower = (socket.centre + each * radius for each in usual_edges(forward, up))
        spots = Spot(upper, {bone: 1.0}), Spot(lower, {self._face.skull: 1.0})
        return Edges(socket.centre, forward, up, *spots, socket.uppers)

    def _turned(self, edges: Edges, wanted: str | None) -> list[LidControl]:
        """The upper lid's own bones, to be turned about the eye: the middle one first."""
        skeleton, armature = self._skeleton, self._skeleton.armature
        radius = length(edges.upper.point - edges.centre)

        def can_orbit(i: int) -> bool:
            name, distance = skeleton.names[i], length(skeleton.joints[i] - edges.centre)
            is_free = distance < 0.2 * radius or not skeleton.bones[i].use_connect
            is_free = is_free and (name == wanted or not rotation_drivers(armature, name))
            return is_free and (name == wanted or not controls.is_mechanism(armature, name))

        weights = {
            i: sum(w for bone, w in edges.upper.weights.items() if bone in skeleton.branch(i))
            for i in edges.uppers
            if set(skeleton.ancestors(i)).isdisjoint(edges.uppers) and can_orbit(i)
        }
        if not any(weights.values()):
            return []
        main = max(weights, key=weights.__getitem__)
        if wanted and skeleton.index[wanted] not in weights:
            main = skeleton.index[wanted]
            weight = sum(w for i, w in edges.upper.weights.items() if i in skeleton.branch(main))
            if not weight:
                return []
            weights = {main: weight}
        main = skeleton.index[wanted] if wanted else main
        others = [
            i
            for i in weights
            if i != main
            and (weights[i] or names.UPPER.search(skeleton.stems[i]))
            and not self._wiring.acting_on(skeleton.names[i])
        ]
        angle = edges.gap / max(sum(weights[i] for i in (main, *others)), 0.3)
        angle = USUAL_TRAVEL if 0 <= USUAL_TRAVEL - angle < OVERLAP else angle
        return [LidControl(skeleton.names[i], angle) for i in (main, *others)]

    def _by_keys(self, side: int) -> tuple[Edges | None, list[str]]:
        """The edges that driven blink keys move, and the bones that their drivers read."""
        skeleton, (_, forward, up) = self._skeleton, self._face.axes
        joint, axes = skeleton.joints[self._face.skull], self._face.axes
        meshes = dict.fromkeys(mesh for mesh, _ in self._driven)
        for mesh in sorted(meshes, key=lambda each: -len(mesh_of(each).vertices)):
            keyed = KeyedMesh(skeleton.armature, mesh, joint, axes)
            keys = [key for owner, key in self._driven if owner == mesh]
            if not (found := keyed.edges(keys, side)):
                continue
            drivers = {
                key: curve
                for key in keyed.blocks.keys()[1:]
                if (curve := users_driver(mesh, key)) and abs(keyed.closing(key, found)) > 0.02
            }
            sources = [b for e in drivers.values() for b in bones_read(e, skeleton.armature)]
            if not sources:
                continue
            start = keyed.points[found.upper].mean(axis=0)
            end = keyed.points[found.lower].mean(axis=0) if len(found.lower) else start.copy()
            end[2] = start[2] - found.gap
            upper, lower = (
                Spot(
                    joint + place @ axes,
                    {self._face.skull: 1.0},
                    {curve: up * keyed.shift_of(key, at)[2] for key, curve in drivers.items()},
                )
                for place, at in ((start, found.upper), (end, found.lower))
            )
            moves = (
                [keyed.shift_of(key, at)[2] for at in (found.lower, found.upper)] for key in keys
            )
            rise = sum(low for low, high in moves if low > 2 * abs(high))
            centre = (upper.point + lower.point) / 2 - forward * FAR * found.gap
            share = float(rise * found.amount / found.gap)
            return Edges(centre, forward, up, upper, lower, lower_share=share), sources
        return None, []

    def _lid(self, side: int, bone: str, edges: Edges, follows_eye: bool, drives_keys: bool) -> Lid:
        skeleton, skull = self._skeleton, self._face.skull

        def local(i: int, point: Array) -> tuple[float, ...]:
            return tuple((skeleton.axes(i) @ (point - skeleton.joints[i]) / skeleton.size).tolist())

        def mark(spot: Spot) -> Mark:
            return tuple(
                (skeleton.names[i], weight, local(i, spot.point))
                for i, weight in spot.weights.items()
            )

        out, up = (tuple((skeleton.axes(skull) @ e).tolist()) for e in (edges.out, edges.up))
        pivot = local(skull, edges.centre)
        marks = mark(edges.upper), mark(edges.lower)
        return Lid(side, bone, (), pivot, out, up, *marks, edges.gap, follows_eye, drives_keys)
