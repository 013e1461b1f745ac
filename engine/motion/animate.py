"""A block of frames, acted out: turns and blinks in, channels out.

Besides the bones' offsets, each character's channels hold:

    blink   (F, 2)  the left and the right eye, from open to shut
    wide, squint, lid_up  (F, 2)  the values of those shape keys
    brows   (F, 1)  from at rest to fully lifted
    shut    (F, 2)  how far the animator has shut the left and the right eye
    near    (F, 1)  one over the distance at which the eyes meet, for shape keys
    look    (F, 2)  the eyes' yaw and pitch in the head, for shape keys
    taken   (F, 1)  how much of the animator's own look shape keys is taken out
    target  (F, 3)  what it means to look at, in the world
    gaze    (F, 3)  where it is looking, in the world
    miss    (F, 1)  the angle between the two
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from .. import camera_avoidance
from .. import geometry as geo
from ..arrays import Floats, Ints, length, mix
from ..body_motion import BodyMotion
from ..gestures import Beats
from ..inputs import EngineInput, frames_needed
from ..looks import Blink
from ..settings import MotionSettings, Parts
from . import blinks, eye_offsets, eyes, gestures, head, head_offsets, lid_offsets, manners
from .arrival import LONGEST_LEAD
from .batches import for_each
from .goals import Goals
from .looks_per_frame import LookFrames
from .planning import TurnList
from .skeleton import Channels, PosedSkeleton, RigidMotion

MOTION_HISTORY = 5.5  # No pose depends on a turn that began more than these seconds before it.
# Each `Feature`, ahead, left and up from between the eyes, in halves of their spacing. Without eyes
# to measure, that is this many metres.
FEATURES, HALF_SPACING = np.array([(0, 0, 0), (0, 1, 0), (0, -1, 0), (0.6, 0, -2.2)]), 0.032
POSES_IN_A_STEP = 15_000  # Characters times frames, so that arrays fit the processor's cache.

Signals = TypeVar("Signals", head.Head, eyes.Gaze)


@dataclass(frozen=True)
class Turned:
    """One character, with its head turned and its eyes still to come."""

    skeleton: PosedSkeleton  # The pose without any gaze.
    influence: Floats
    settings: MotionSettings
    head: head.Head
    gaze: eyes.Gaze
    targets: Ints
    features: Floats  # As from `manners.features`.
    channels: Channels
    motion: RigidMotion  # How the turn moves the head.
    chest: RigidMotion


@dataclass(frozen=True)
class CharacterMotion:
    """One character's channels, and what they are meant to achieve, in trunk space."""

    channels: Channels
    face: Floats  # (F, 4): the orientation that the face should have.
    sights: tuple[Floats, ...]  # For each eye, (F, 3): the point that it should look at.
    own_angles: list[Floats]  # For each eye: the part of that which is the animator's.
    turned: Turned  # The aim correction needs this to keep within the joints' limits.
    lids: lid_offsets.LidMotion


def animate(
    inputs: EngineInput,
    takes: Mapping[int, tuple[TurnList, Sequence[Blink], Beats]],
    frames: range,
    skeleton_of: Callable[[int], tuple[PosedSkeleton, Floats]],
    face_shifts: Floats,
) -> Iterator[tuple[int, CharacterMotion] | None]:
    """Yields each row with its motion, and None wherever the caller may pause the work.

    `skeleton_of` gives a row's skeleton and influence. `face_shifts`, (frames, C + 1, 4, 3), is the
    way in the world to each `Feature` of a turned face, from between its unturned eyes. It is
    filled in for these characters, and read for those that they look at.
    """
    turned: dict[int, Turned] = {}
    most = max(POSES_IN_A_STEP // (len(frames) + int(MOTION_HISTORY * inputs.fps)), 1)
    for together in inputs.travelling_together(takes):
        for rows in (together[at : at + most] for at in range(0, len(together), most)):
            lists, beats = [takes[row][0] for row in rows], [takes[row][2] for row in rows]
            turned |= _turn_heads(inputs, rows, lists, beats, frames, skeleton_of)
            yield None
    world, shown = inputs.scene, slice(frames.start, frames.stop)
    for row, each in turned.items():
        face_shifts[:, row] = geo.apply_matrix(world.trunk[shown, row, None], _features(each))

    for row, each in turned.items():
        to_trunk, target = world.to_trunk[shown, row], each.targets
        places = face_shifts[np.arange(len(target)), inputs.person[target]]
        shift = geo.apply_matrix(to_trunk, (places * each.features[..., None]).sum(axis=1))
        if (is_carried := inputs.on_chest[target] == row).any():
            place = each.gaze.goal_point
            shift += (each.chest(place) - place) * is_carried[:, None]
        camera = None
        if world.camera is not None and each.settings.avoid_camera:
            camera = geo.transform(to_trunk, world.camera[shown])
        result = _with_eyes(each, shift, blinks.closure(takes[row][1], frames, inputs.fps), camera)
        for name in ("target", "gaze"):
            offsets = geo.apply_matrix(world.trunk[shown, row], result.channels[name])
            result.channels[name] = world.eyes[shown, row] + offsets
        yield row, result


def _turn_heads(
    inputs: EngineInput,
    rows: list[int],
    lists: list[TurnList],
    beats: list[Beats],
    frames: range,
    skeleton_of: Callable[[int], tuple[PosedSkeleton, Floats]],
) -> dict[int, Turned]:
    """Turn the heads of characters who travel together, all in one array."""
    fps, first = inputs.fps, max(0, frames.start - int(MOTION_HISTORY * inputs.fps))
    planned = min(len(turns.sides) for turns in lists)
    stop = frames_needed(min(frames.stop / fps + LONGEST_LEAD, planned / fps), fps)
    scene = inputs.scene_for(np.array(rows), first, stop)
    settings = inputs.parameters.motion(np.array(rows), stop, fps).at(slice(first, None))
    looks = LookFrames.of(lists, Goals(scene, BodyMotion.of(scene), settings))
    shown = slice(frames.start - first, frames.stop - first)
    goal = looks.goals.gaze(looks.turns, looks.frames, sides=looks.sides)
    for_eyes, for_head = manners.offsets(looks, goal)
    heads, gazes = head.move(looks, for_head), eyes.move(looks, goal, for_eyes)
    settings, features = settings.at(shown), manners.features(looks, goal)[shown]
    posed, columns = list(map(skeleton_of, rows)), range(len(rows))
    acted = [
        gestures.move(_column(heads, shown, at), beats[at], looks, shown, at) for at in columns
    ]
    given = [
        (replace(skeleton, eyes=(), lids=(), trunk=None), own, influence)
        for (skeleton, influence), (own, _) in zip(posed, acted, strict=True)
    ]
    turned = {}
    for at, moved in enumerate(for_each(head_offsets.turn_head, given)):
        (skeleton, influence), (own, brows) = posed[at], acted[at]
        moved[0]["brows"] = (brows * influence)[:, None]
        gaze, targets = _column(gazes, shown, at), looks.turns["target"][shown, at].copy()
        turned[rows[at]] = Turned(
            skeleton, influence, settings.only(at), own, gaze, targets, features[:, at], *moved
        )
    return turned


def _features(turned: Turned) -> Floats:
    """(F, 4, 3): the places of the turned face's features. A face is sized by its eyes' spacing."""
    eyes = turned.skeleton.eyes
    half = (
        length(eyes[0].ball.joint - eyes[-1].ball.joint)[:, None, None] / 2
        if eyes[1:]
        else HALF_SPACING
    )
    places = geo.quat_rotate(turned.skeleton.face[:, None], FEATURES) * half
    return geo.quat_rotate(turned.motion.rotation[:, None], places) + turned.motion.shift[:, None]


def _with_eyes(
    turned: Turned, shift: Floats, blink: Floats, camera: Floats | None
) -> CharacterMotion:
    """Add eyes and lids. `shift` is how far the target has been moved by anyone's gaze."""
    skeleton, motion, settings = turned.skeleton, turned.motion, turned.settings
    gaze = turned.gaze
    goal = gaze.goal_point + shift
    meant = (
        geo.direction_of(gaze.goal[:, :2] + gaze.in_manner) / gaze.inverse_distance[:, None] + shift
    )
    if shift.any():
        gaze = _moved(gaze, shift)
    head_yaw = turned.head.angles[:, 0]
    angles, focus = eye_offsets.eyes_in_head(skeleton, gaze, motion, head_yaw, settings.eye_limit)
    if camera is not None:
        in_head = geo.quat_rotate(geo.quat_conjugate(skeleton.face), motion.undo(camera))
        margin = mix(camera_avoidance.MARGIN / 2, camera_avoidance.MARGIN / 16, gaze.avoids_camera)
        radius = (settings.camera_angle + margin) * (1 - gaze.cued)
        angles = camera_avoidance.dodge(angles, geo.angles_of(in_head), radius)
        angles = eye_offsets.within_limit(skeleton, angles, focus, settings.eye_limit)

    def point_at(angles: Floats) -> Floats:
        return geo.quat_rotate(skeleton.face, geo.direction_of(angles)) * focus[:, None]

    weight = turned.influence * gaze.weight
    # A given head may have captured eyes. A look then takes their place, and is not added to them.
    adds = float(settings.parts != Parts.EYES)
    own = eye_offsets.own_angles(skeleton, adds, adds * (1 - gaze.cued[:, None]))
    sights = [
        eye_offsets.sight_point(eye, point_at(angles + each), weight)
        for eye, each in zip(skeleton.eyes, own, strict=True)
    ]
    channels = turned.channels | eye_offsets.aim_eyes(skeleton, sights)
    look = angles * weight[:, None]
    # Shape keys that turn the eyes bring the lids along by themselves.
    pitch = look[:, 1] if skeleton.eyes else np.zeros(len(look))
    amount = turned.influence
    lids, lid_motion = lid_offsets.close_lids(
        skeleton, blink * amount[:, None], settings.droop * amount, gaze.lids * amount, pitch
    )
    point = motion(point_at(look))
    channels |= lids | {
        "near": (weight / focus)[:, None],
        "look": look,
        "taken": (weight * (1 - adds))[:, None],
        "target": goal,
        "gaze": point,
        "miss": geo.angle_between(meant - motion.shift, point - motion.shift)[:, None],
    }
    face = geo.compose(motion.rotation, skeleton.face)
    return CharacterMotion(channels, face, tuple(map(motion, sights)), own, turned, lid_motion)


def _column(signals: Signals, frames: slice, at: int) -> Signals:
    """One character's signals. They are copied, so that the whole block can be freed."""
    return type(signals)(*(each[frames, at].copy() for each in vars(signals).values()))


def _moved(gaze: eyes.Gaze, shift: Floats) -> eyes.Gaze:
    point = geo.direction_of(gaze.angles) / gaze.inverse_distance[:, None] + shift
    change = (geo.angles_of(point) - gaze.angles + np.pi) % (2 * np.pi) - np.pi
    inverse_distance = 1 / np.maximum(length(point), 1e-6)
    return replace(gaze, angles=gaze.angles + change, inverse_distance=inverse_distance)
