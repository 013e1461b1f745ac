"""Moving a scene's keys, strips and markers when time is put into the shot or taken out."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, NlaStrip, Scene

from ... import compat
from ...engine.notes.time_edits import Cut
from ..read.graphs import reachable
from . import curves
from .actions import Played, Player
from .stamps import stamp, stamps_of

SETTINGS = "attention."  # The start of the paths of speech and moods.
_NEAR = 1e-3  # Of a frame.


@dataclass
class _Recut:
    """The parts of `move` that share their state."""

    cut: Cut  # In the time of actions.
    own: bool  # Whether the user's keys and strips are moved.
    settings: Callable[[FCurve], bool]  # Whether a curve of speech or a mood is moved.
    undo: ExitStack | None = None
    left: set[str] = field(default_factory=set)  # The names of what could not be moved.

    def animation(self, owners: Iterable[ID], outside: set[Action]) -> None:
        """Those who need one action cut in different places, or not at all, are given copies."""
        needs: dict[Played, dict[Cut | None, list[Player]]] = {}
        for owner in owners:
            if not (animation := compat.animation_of(owner)):
                continue
            if owner.library:
                self.left.add(owner.name)
                continue
            self._curves(
                (e for e in animation.drivers if e.data_path.startswith(SETTINGS)), self.cut
            )
            strips = [e for track in animation.nla_tracks if not track.mute for e in track.strips]
            # The later ones make room first, or the earlier ones when time is taken out.
            strips.sort(key=lambda strip: -self.cut.frames * strip.frame_start)
            for player, need in [(animation, self.cut), *((e, self._strip(e)) for e in strips)]:
                if player.action:
                    needs.setdefault(Played.by(player), {}).setdefault(need, []).append(player)
            for track in animation.nla_tracks if self.own and not self.undo else ():
                for strip in [each for each in track.strips if each.name.endswith(_GONE)]:
                    track.strips.remove(strip)
        for played, by_cut in needs.items():
            self._action(played, by_cut, None in by_cut or played.action in outside)

    def _action(self, played: Played, by_cut: dict[Cut | None, list[Player]], stays: bool) -> None:
        assert played.action
        cuts = [e for e in by_cut if e and any(self._reached(played.curves.values(), e))]
        for at, cut in reversed(list(enumerate(cuts))):
            own = played
            if at or stays or played.action.library:
                own = played.copy()
                if self.undo and own.action:
                    self.undo.callback(bpy.data.actions.remove, own.action)
                for player in by_cut[cut]:
                    self._restore_later(player, played)
                    compat.play(player, *own)
            self._curves(own.curves.values(), cut)
            if own.action.use_frame_range and own.action.frame_end >= cut.frame and not self.undo:
                own.action.frame_end += cut.frames

    def _restore_later(self, player: Player, played: Played) -> None:
        if self.undo:
            self.undo.callback(compat.play, player, *played)

    def _strip(self, strip: NlaStrip) -> Cut | None:
        """Move the strip. Returns the cut that its action needs, if it plays across ours."""
        cut, start, end = self.cut, strip.frame_start, strip.frame_end
        is_ours = any(path.startswith(SETTINGS) for path, _ in Played.by(strip).curves)
        if end < cut.frame or not (self.own or (is_ours and strip.name.startswith("Speech"))):
            return None
        if strip.type == "TRANSITION":
            return None
        if cut.removes(start, end - _NEAR):
            self._set(strip, name=strip.name[:50] + _GONE, mute=True)
            return None
        self._curves(strip.fcurves, cut)
        if start >= cut.resumes - _NEAR:
            self._set(strip, frame_start_ui=start + cut.frames)
            return None
        if strip.repeat != 1 or strip.use_reverse or strip.use_animated_time or not strip.action:
            self.left.add(strip.name)
            return None
        first = max(cut.frame, start)
        frames = cut.frames if cut.frames > 0 else first - min(cut.resumes, end)
        at = strip.action_frame_start + (first - start) / strip.scale
        self._set(strip, action_frame_end=strip.action_frame_end + frames / strip.scale)
        self._set(strip, frame_start_ui=min(start, cut.frame))
        return Cut(round(at, 3), frames / strip.scale)

    def _set(self, thing: object, **values: object) -> None:
        for name, value in values.items():
            if self.undo:
                self.undo.callback(setattr, thing, name, getattr(thing, name))
            setattr(thing, name, value)

    def _reached(self, found: Iterable[FCurve], cut: Cut) -> Iterator[FCurve]:
        for curve in found:
            is_wanted = self.settings(curve) if curve.data_path.startswith(SETTINGS) else self.own
            # Blender moves the keys of a Sequencer strip together with the strip.
            if not is_wanted or curve.data_path.startswith("sequence_editor"):
                continue
            if any(each.type == "CYCLES" and not each.mute for each in curve.modifiers):
                self.left.add(curve.id_data.name)
            elif len(points := curve.keyframe_points) > 1 and points[-1].co.x > cut.frame - _NEAR:
                yield curve

    def _curves(self, found: Iterable[FCurve], cut: Cut) -> None:
        for curve in list(self._reached(found, cut)):
            keys = curves.read(curve)
            if self.undo:
                self.undo.callback(_write, curve, keys)
            _write(curve, _recut_keys(curve, keys, cut))

    def markers(self, scene: Scene, cut: Cut) -> None:
        """One in time that is taken out stays, on the cut, since it may switch the camera."""
        for marker in scene.timeline_markers if self.own else ():
            self._set(marker, frame=cut.start_of(marker.frame))


_GONE = " (removed)"


def _write(curve: FCurve, keys: curves.Keys) -> None:
    curves.write(curve, keys)
    curve.id_data.update_tag()


def _recut_keys(curve: FCurve, keys: curves.Keys, cut: Cut) -> curves.Keys:
    frames = keys["co"][:, 0]
    is_later = frames > cut.frame - _NEAR
    gone = np.flatnonzero(is_later & (frames < cut.resumes - _NEAR))
    rows, places = [], []
    if len(gone):
        # A key after the cut has what the removed ones had led to. Speech must not blend into it.
        ends = [(gone[-1], cut.resumes)]
        ends += [(max(gone[0] - 1, 0), cut.frame - 1)] * curve.data_path.startswith(SETTINGS)
        for row, frame in (each for each in ends if np.abs(frames - each[1]).min() > _NEAR):
            rows.append(row)
            places.append((frame, curve.evaluate(frame)))
    keys = curves.select(keys, np.append(np.delete(np.arange(len(frames)), gone), rows).astype(int))
    shifts = np.zeros_like(keys["co"])
    if rows:
        shifts[-len(rows) :] = np.array(places) - keys["co"][-len(rows) :]
    shifts[:, 0] += cut.frames * (keys["co"][:, 0] + shifts[:, 0] > cut.frame - _NEAR)
    keys |= {name: keys[name] + shifts for name in ("co", "handle_left", "handle_right")}
    return curves.select(keys, keys["co"][:, 0].argsort())


def owners_in(scene: Scene) -> tuple[list[ID], set[Action]]:
    """All that the scene uses, and the actions that anything else plays too."""
    users, used = bpy.data.user_map(), {}
    for each, its_users in users.items():
        for user in its_users if not isinstance(each, Scene) else ():
            used.setdefault(user, []).append(each)
    owners: list[ID] = reachable([scene], lambda each: used.get(each, ()))
    trees = (getattr(each, "node_tree", None) for each in owners)
    owners += [each for each in trees if each and each.is_embedded_data]
    inside, actions = set(owners), (each for each in owners if isinstance(each, Action))
    outside = {e for e in actions if any(compat.players(user) for user in users[e] - inside)}
    return owners, outside


def move(scene: Scene, cut: Cut, stretch: float, own: bool) -> set[str]:
    """Move speech and moods, and with `own` all other keys. Returns the names of what is left."""
    in_actions, (owners, outside) = Cut(cut.frame * stretch, cut.frames * stretch), owners_in(scene)
    recut = _Recut(in_actions, own, lambda curve: own or not _has_moved(curve, in_actions))
    recut.animation(owners, outside)
    recut.markers(scene, cut)
    for curve in (e for owner in owners if not owner.library for e in compat.played_curves(owner)):
        if curve.data_path.startswith(SETTINGS) and np.isfinite(stamps_of(curve)).any():
            stamp(curve)
    return recut.left


def _has_moved(curve: FCurve, cut: Cut) -> bool:
    """Whether the user has moved it along with their own keys, as the Dope Sheet readily does."""
    were = stamps_of(curve)
    shifts = (curves.get(curve)[:, 0] - were)[were > cut.resumes + _NEAR]
    return bool(len(shifts)) and np.allclose(shifts, cut.frames, atol=_NEAR)


@contextmanager
def moved_back(scene: Scene, cut: Cut, stretch: float) -> Iterator[None]:
    """Inside this block, the keys that the user has moved for a cut are where they were before."""
    with ExitStack() as undo:
        in_actions = Cut(cut.frame * stretch, cut.frames * stretch)
        recut = _Recut(in_actions.undone, True, lambda curve: _has_moved(curve, in_actions), undo)
        recut.animation(*owners_in(scene))
        recut.markers(scene, cut.undone)
        yield


def move_sequencer(scene: Scene, cut: Cut) -> dict[str, str]:
    """A strip that plays across the cut is split. Returns the names of the later parts."""
    strips, pieces = compat.sequencer_strips(scene), {}

    def placed() -> list[tuple[compat.Strip, int, int, float]]:
        # An effect goes with the strips that it is on.
        return [(e, *compat.strip_extent(e)) for e in strips if not getattr(e, "input_count", 0)]

    for frame in sorted({round(cut.frame), round(cut.resumes)}):
        for strip, left, right, _ in placed():
            if left < frame < right:
                pieces[strip.name] = strip.split(frame, "SOFT").name
    for strip, left, right, _ in sorted(placed(), key=lambda each: -cut.frames * each[1]):
        if cut.removes(left, right - 1):
            strips.remove(strip)
        elif left >= cut.frame:
            compat.move_strip(strip, round(cut.frames))
    return pieces
