"""Which way the face points at rest, from limbs, feet, eyes, muzzle, skin and the ground."""

import re
from dataclasses import dataclass

import numpy as np

from .legs import OFF_CENTRE, UPS, Legs, find_ground, find_legs
from .muzzle import FEWEST_SKULL_POINTS, NOSE, animal_face
from .skeleton import Array, Limbs, Skeleton, cross, degrees_between, length, square_to, unit
from .skin import Skin
from .symmetry import Symmetry, find_symmetry, is_along_axis

# Left, forward and up as Blender's own rigs have them.
DEFAULT_AXES = np.array(((1.0, 0, 0), (0, -1, 0), (0, 0, 1)))
MOUTH = re.compile(rf"{NOSE.pattern}|jaw|\bchin\b|mouth|\blips?\b|teeth|tongue")
TAIL, ARM = re.compile(r"\btail|\bfins?\b|\bwing"), re.compile(r"arm\b|hand")

# Each kind of evidence has this weight in the vote on which side of the body the face is.
NAMES_WEIGHT, DEFAULT_WEIGHT, EYES_WEIGHT, MOUTH_WEIGHT, SKULL_WEIGHT = 1.5, 0.2, 2.0, 1.5, 0.7
MAJORITY = 0.5  # If the vote is won by less than this, the user is asked to check the result.
DISSENT = 1.2  # The user is also asked if one vote against has this much weight.
EYES_AHEAD = 0.3  # Eyes or a mouth give a full vote if they are ahead of the joint by this sine.
SKULL_AHEAD = 0.1  # The skull's vertices do if they crowd forward by this share of its depth.
FEET_AHEAD = 0.02  # The feet do if they are ahead of the shins by this share of the height.
FEET, SHINS = 0.06, (0.1, 0.3)  # The feet and the shins are at these shares of the height.
FEWEST_BODY_POINTS, FEW_BONES = 50, 10
NEAR_AXIS, ALONG_AXIS = 0.75, 0.9  # These are cosines. The constants below are in degrees.
STOOPED, LEVEL_BACK = 35, 45  # A back that leans this far is in doubt, and then is an animal's.
ROUGHLY = 25  # The legs of an animal in the air may be this far from its up.
IN_LINE = 20  # Within this angle, legs, eyes or a mouth carry on the line of the back.
# Within these angles, a direction is snapped to an axis of the armature or of the head bone.
SNAP_ANIMAL, SNAP_ARMATURE, SNAP_HEAD, SNAP_UP, SNAP_ROLL = 40, 12, 10, 8, 2
ARMATURE_FAVOUR = 4  # The armature's axes win over the head's even if they are this much further.


@dataclass(frozen=True)
class FaceDirection:
    face: Array  # (3, 3): the face's left, forward and up, in armature space.
    body: Array  # The body's axes. They differ from the face's where a muzzle points down.
    legs: Limbs | None
    upright: bool
    sure: bool


@dataclass(frozen=True)
class _Evidence:
    skeleton: Skeleton
    points: Array
    head: int
    eyes: list[int]
    skull: Array
    symmetry: Symmetry
    ground: Array  # The direction up from the ground, or zero if there is no ground.
    legs: Legs | None
    to_eyes: Array  # These two are directions from the head's joint, or zero.
    to_mouth: Array

    def flat(self, vector: Array) -> Array:
        """The vector's direction as seen from the side of the body."""
        return square_to(vector, self.symmetry.across)


def find_face_direction(
    skeleton: Skeleton, skin: Skin, head: int, neck: int, eyes: list[int], skull: Array
) -> FaceDirection:
    """`head` and `neck` are deforming bones, and `skull` holds the vertices of the head."""
    joints = skeleton.joints
    spine = _spine(skeleton, head)
    symmetry = find_symmetry(skeleton, skin.points, eyes, spine)
    ground = find_ground(skeleton, skin.points, head, symmetry)
    legs = find_legs(skeleton, head, neck, symmetry, ground)
    to_eyes, to_mouth = (
        square_to(joints[bones].mean(0) - joints[head], symmetry.across) if bones else np.zeros(3)
        for bones in (eyes, skeleton.body_bones_named(MOUTH))
    )
    seen = _Evidence(
        skeleton, skin.points, head, eyes, skull, symmetry, ground, legs, to_eyes, to_mouth
    )
    return _with_legs(seen, legs, neck) if legs else _without_legs(seen, seen.flat(spine))


def _spine(skeleton: Skeleton, head: int) -> Array:
    """The vector from the start of the body to the head."""
    body = set(skeleton.body_bones)
    start = next((i for i in reversed(skeleton.ancestors(head)) if i in body), None)
    joints = skeleton.joints
    return joints[head] - (joints[skeleton.body_bones].mean(0) if start is None else joints[start])


def _with_legs(seen: _Evidence, legs: Legs, neck: int) -> FaceDirection:
    joints = seen.skeleton.joints
    stance, back = seen.flat(legs.hips - legs.feet), seen.flat(joints[neck] - legs.hips)
    line = seen.flat(joints[seen.head] - legs.middle)
    ground = seen.flat(seen.ground)
    # Legs in line with the back say nothing of the ground: the whole body may lean, or fly.
    if degrees_between(stance, back) < IN_LINE:
        if degrees_between(line, ground) > STOOPED and _lies_along(seen, line):
            return _lying(seen, back)
        return _upright(seen, line, True)
    on_ground = min(degrees_between(ground, each) for each in (stance, back)) < LEVEL_BACK
    up = ground if on_ground else stance
    lean = degrees_between(up, back)
    if not on_ground and lean < LEVEL_BACK and _lies_along(seen, back):
        return _lying(seen, back)
    if IN_LINE < lean < LEVEL_BACK:
        # A bird's thighs start well under its spine, which is more level than it seems from them.
        from_spine = seen.flat(joints[neck] - _spine_near(seen, legs, neck))
        lean = max(lean, degrees_between(up, from_spine))
    if lean < LEVEL_BACK or lean > 180 - IN_LINE:
        return _upright(seen, up if on_ground else line, lean < STOOPED)
    body = _frame(square_to(back, up), up)
    if seen.symmetry.is_square:
        body = _nearest(np.eye(3), body, SNAP_ANIMAL)
    # Legs that hang in the air tell up only roughly, unless the armature's axes agree with them.
    return _animal(seen, body, on_ground or degrees_between(up, body[2]) < ROUGHLY)


def _spine_near(seen: _Evidence, legs: Legs, neck: int) -> Array:
    """The joint on the body's middle line that is nearest to the hips."""
    skeleton = seen.skeleton
    offsets = skeleton.joints[[i for i in skeleton.body_bones if i != neck]] - legs.hips
    offsets = offsets[np.abs(offsets @ seen.symmetry.across) < OFF_CENTRE * skeleton.size]
    return legs.hips + min(offsets, key=length, default=0.0)


def _without_legs(seen: _Evidence, spine: Array) -> FaceDirection:
    if _lies_along(seen, spine):
        return _lying(seen, spine)
    # A neck leans, and in a rig of a few bones nothing says that the whole body does.
    axis = int(np.abs(spine).argmax())
    if len(seen.skeleton.body_bones) < FEW_BONES and abs(spine[axis]) > NEAR_AXIS:
        spine = seen.flat(np.eye(3)[axis] * np.sign(spine[axis]))
    return _upright(seen, spine, bool((UPS @ spine).max() > NEAR_AXIS))


def _lies_along(seen: _Evidence, line: Array) -> bool:
    """Whether a straight body goes head first, like a fish or a bird in flight."""
    parts = seen.to_eyes + seen.to_mouth
    if degrees_between(parts, line) < IN_LINE:
        return True
    # Importers make rigs that stand along -Y, so that alone proves nothing.
    is_aligned = seen.symmetry.is_square or not seen.symmetry.across.any()
    if not is_aligned or abs(line[1]) < NEAR_AXIS:
        return False
    named = seen.skeleton.body_bones_named
    if named(TAIL) and not named(ARM):
        return True
    return bool(line[1] < 0 and not seen.legs and not seen.skeleton.limbs)


def _lying(seen: _Evidence, forward: Array) -> FaceDirection:
    usual = next(up for up in UPS if abs(up @ forward) < NEAR_AXIS)
    up = unit(cross(forward, seen.symmetry.across))
    if not up.any():
        up = square_to(usual, forward)
    elif (seen.symmetry.named_left @ cross(up, forward) or up @ usual) < 0:
        up = -up
    body = _nearest(np.eye(3), _frame(forward, up), SNAP_ANIMAL if seen.symmetry.is_square else 0)
    return _animal(seen, body, bool(seen.symmetry.across.any() and body[2] @ usual > NEAR_AXIS))


def _animal(seen: _Evidence, body: Array, sure: bool) -> FaceDirection:
    face, agrees = animal_face(seen.skeleton, seen.head, seen.eyes, seen.skull, body)
    behind = min(seen.to_eyes @ body[1], seen.to_mouth @ body[1]) < -EYES_AHEAD
    mirrored = seen.symmetry.named_left @ body[0] < 0
    sure = sure and agrees and not (behind or mirrored or seen.symmetry.is_head_turned)
    return FaceDirection(face, body, seen.legs and seen.legs.limbs, False, sure)


def _upright(seen: _Evidence, up: Array, sure: bool) -> FaceDirection:
    across = seen.symmetry.across
    sure = sure and bool(up.any() and across.any()) and not seen.symmetry.is_head_turned
    if not up.any():
        up = seen.flat(DEFAULT_AXES[2])
    forward = unit(cross(across, up))
    if not forward.any():
        # The body is a bare line, so it faces -Y as is usual in Blender, unless it lies along Y.
        up = up if up.any() else DEFAULT_AXES[1]
        forward = square_to(DEFAULT_AXES[1 if abs(up[1]) < ALONG_AXIS else 2], up)
    votes = _votes(seen, forward, up)
    if votes.sum() < 0:
        forward, votes = -forward, -votes
    lead = MAJORITY if seen.symmetry.is_paired else SKULL_WEIGHT + DEFAULT_WEIGHT
    sure = sure and bool(votes.sum() > lead + 1e-6 and votes.min() > -DISSENT)
    face = _snap(_frame(forward, up), seen.skeleton.axes(seen.head))
    return FaceDirection(face, face, seen.legs and seen.legs.limbs, True, sure)


def _votes(seen: _Evidence, forward: Array, up: Array) -> Array:
    """Each vote is positive if the face points along `forward`, and negative if against it."""
    votes = [
        NAMES_WEIGHT * seen.symmetry.named_left @ cross(up, forward),
        DEFAULT_WEIGHT * forward @ DEFAULT_AXES[1],
        EYES_WEIGHT * _vote(seen.to_eyes @ forward, EYES_AHEAD),
        MOUTH_WEIGHT * _vote(seen.to_mouth @ forward, EYES_AHEAD),
    ]
    if len(seen.skull) > FEWEST_SKULL_POINTS:
        # A face takes more vertices than the back of a head.
        depths = seen.skull @ forward
        middle = (depths.max() + depths.min()) / 2
        enough = SKULL_AHEAD * float(np.ptp(depths)) or 1
        votes.append(SKULL_WEIGHT * _vote(float(np.median(depths) - middle), enough))
    if seen.legs:
        votes += [seen.legs.toes @ forward, _foot_mesh_vote(seen.points, forward, up)]
    return np.array(votes)


def _frame(forward: Array, up: Array) -> Array:
    return np.array((cross(up, forward), forward, up))


def _vote(evidence: float | Array, enough: float) -> float:
    return max(-1.0, min(1.0, float(evidence) / enough))


def _foot_mesh_vote(points: Array, forward: Array, up: Array) -> float:
    """A vote: feet stick out in front of the shins."""
    if len(points) < FEWEST_BODY_POINTS:
        return 0.0
    heights, depths = points @ up, points @ forward
    heights, height = heights - heights.min(), float(np.ptp(heights))
    feet = depths[heights < FEET * height]
    shins = depths[(heights > SHINS[0] * height) & (heights < SHINS[1] * height)]
    if not len(feet) or not len(shins):
        return 0.0
    return _vote((feet.max() + feet.min()) / 2 - np.median(shins), FEET_AHEAD * height)


def _nearest(axes: Array, frame: Array, degrees: float) -> Array:
    """The frame snapped to these axes if it is within `degrees` of them, or else as it is."""
    cosines = frame @ axes.T
    close = np.abs(cosines).max(1).min() > np.cos(np.radians(degrees))
    return np.round(cosines) @ axes if close else frame


def _snap(frame: Array, head_axes: Array) -> Array:
    """Snap to the armature's or the head bone's axes, which riggers line up better than joints."""

    def error(axes: Array) -> float:
        return np.degrees(np.arccos(min(1.0, np.abs(frame @ axes.T).max(1).min())))

    lean = np.degrees(np.arccos(np.clip(head_axes[1] @ frame[2], -1, 1)))
    is_closer = error(np.eye(3)) < min(SNAP_UP, error(head_axes), lean) + ARMATURE_FAVOUR
    if is_along_axis(frame[0]) and is_closer:
        return _nearest(np.eye(3), frame, SNAP_ARMATURE)
    # A head bone's roll may be anything, so its other axes count only if they are close.
    sideways = np.abs(head_axes @ frame[0])
    if sideways.max() > np.cos(np.radians(SNAP_ROLL)):
        return _nearest(head_axes, frame, SNAP_ROLL if sideways.argmax() == 1 else SNAP_HEAD)
    up = unit(head_axes[1] - frame[0] * (head_axes[1] @ frame[0]))
    is_near = up @ frame[2] > np.cos(np.radians(SNAP_UP))
    return _frame(cross(frame[0], up), up) if is_near else frame
