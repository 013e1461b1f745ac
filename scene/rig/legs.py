"""The ground that a body stands on, and its legs: the hind ones, if it has four."""

import re
from dataclasses import dataclass

import numpy as np

from .skeleton import Array, Limbs, Skeleton, length, unit
from .symmetry import Symmetry

LEG = re.compile(r"leg|thigh|shin|calf|ankle|foot|toe|hoof|paw|足")
# Up in Blender's own rigs, and in those from programs that have Y up.
UPS = np.array(((0.0, 0, 1), (0, 1, 0)))
ON_GROUND, NEAR_GROUND = 0.1, 0.2  # These are shares of the head's height above the origin.
OFF_CENTRE, TOUCHING = 0.01, 0.02  # These are shares of the skeleton's size.
BESIDE_NECK = 0.4  # Limbs that start within this share of their length from the neck are arms.


@dataclass(frozen=True)
class Legs:
    limbs: Limbs
    hips: Array  # This and the next two are points midway between the two legs.
    middle: Array
    feet: Array
    toes: Array  # The sum of the directions in which the two legs end.


def find_ground(skeleton: Skeleton, points: Array, head: int, symmetry: Symmetry) -> Array:
    """The armature's axis along which the body rises from the origin, or zero."""
    bones = skeleton.body_bones
    # Root bones lie at the origin wherever the body is.
    joints = skeleton.joints[bones]
    off_centre = np.abs((joints - skeleton.joints[head]) @ symmetry.across)
    bones = np.array(bones)[off_centre > OFF_CENTRE * skeleton.size]
    for up in UPS:
        height = skeleton.joints[head] @ up
        if height > 0 and abs(up @ symmetry.across) < 0.1:
            for part in (points, skeleton.joints[bones], skeleton.tails[bones]):
                if len(part) and abs((part @ up).min()) < ON_GROUND * height:
                    return up
    return np.zeros(3)


def find_legs(
    skeleton: Skeleton, head: int, neck: int, symmetry: Symmetry, ground: Array
) -> Legs | None:
    """The legs by name, or else the limbs that reach the ground or end farthest from the head."""
    joints, chains = skeleton.joints, None
    if named := skeleton.body_bones_named(LEG):
        chains = _chains_from(skeleton, named, head, symmetry.across)
    if not chains and ground.any():
        lows = np.minimum(joints @ ground, skeleton.tails @ ground)
        low = [i for i in skeleton.body_bones if lows[i] < NEAR_GROUND * joints[head] @ ground]
        chains = _chains_from(skeleton, low, head, symmetry.across)
        if chains and _are_arms(skeleton, neck, chains):
            chains = None
    if not (chains := chains or _farthest_limbs(skeleton, head, neck)):
        return None
    roots, tips = (chains[0][-1], chains[1][-1]), (chains[0][0], chains[1][0])
    ends = [joints[chain[0]] if chain[1:] else skeleton.tails[chain[0]] for chain in chains]
    hips, feet = joints[list(roots)].mean(0), (ends[0] + ends[1]) / 2
    # Toes lie ahead of the line on which a body stands.
    shafts = [i for chain in chains for i in chain[1:]]
    toes = [unit(joints[chain[0]] - joints[chain[1]]) for chain in chains if len(chain) > 3]
    across = joints[chains[0]].mean(0) - joints[chains[1]].mean(0)
    limbs = Limbs(
        skeleton.parents[roots[0]], roots, tips, length(hips - feet), len(chains[0]), across
    )
    middle = joints[shafts].mean(0) if shafts else (hips + feet) / 2
    return Legs(limbs, hips, middle, feet, sum(toes, np.zeros(3)))


def _chains_from(
    skeleton: Skeleton, tips: list[int], head: int, across: Array
) -> list[list[int]] | None:
    """For each side, the longest and farthest chain of bones from one of `tips` to the trunk."""
    if not tips or not across.any():
        return None
    joints, chains = skeleton.joints, []

    def extent(chain: list[int]) -> float:
        return skeleton.distance(chain[0], head) + skeleton.distance(chain[0], chain[-1])

    # The middle is taken between the feet, because a head may be held to one side.
    sideways = joints @ across
    sideways -= (sideways[tips].max() + sideways[tips].min()) / 2
    for sign in (1, -1):
        side = [i for i in skeleton.body_bones if sign * sideways[i] > OFF_CENTRE * skeleton.size]
        links = _links(skeleton, side)
        options = [_follow(links, tip) for tip in tips if tip in links]
        if not options:
            return None
        # A foot that hangs from the root, for IK, is no leg by itself.
        options = [chain for chain in options if chain[1:]] or options
        chains.append(max(options, key=extent))
    return chains


def _links(skeleton: Skeleton, bones: list[int]) -> dict[int, int]:
    """The bone before each one in its limb, or -1. On a control rig it need not be the parent."""
    links = dict.fromkeys(bones, -1)
    for bone in bones:
        if (parent := skeleton.parents[bone]) in links:
            links[bone] = parent
            continue
        gaps = ((skeleton.tails[bones] - skeleton.joints[bone]) ** 2).sum(1)
        near = [bones[n] for n in np.flatnonzero(gaps < (TOUCHING * skeleton.size) ** 2)]
        near = [i for i in near if skeleton.distance(i, bone) > TOUCHING * skeleton.size]
        ancestors = (i for i in skeleton.ancestors(bone) if i in links)
        links[bone] = near[0] if near else next(ancestors, -1)
    return links


def _follow(links: dict[int, int], tip: int) -> list[int]:
    chain = [tip]
    while (before := links[chain[-1]]) >= 0 and before not in chain:
        chain.append(before)
    return chain


def _are_arms(skeleton: Skeleton, neck: int, chains: list[list[int]]) -> bool:
    shoulders = skeleton.joints[[chain[-1] for chain in chains]].mean(0)
    reach = skeleton.distance(chains[0][0], chains[0][-1])
    return length(shoulders - skeleton.joints[neck]) < BESIDE_NECK * reach


def _farthest_limbs(skeleton: Skeleton, head: int, neck: int) -> list[list[int]] | None:
    body, options = set(skeleton.body_bones), []
    for pair in skeleton.limbs:
        chains = [
            [i for i in (tip, *skeleton.ancestors(tip)) if i >= root and i in body]
            for root, tip in zip(pair.roots, pair.tips, strict=True)
        ]
        if pair.parent in skeleton.branch(neck) or not all(chains):
            continue
        if pair.parent != skeleton.parents[neck] or not _are_arms(skeleton, neck, chains):
            feet = skeleton.joints[list(pair.tips)].mean(0)
            options.append((length(feet - skeleton.joints[head]) + pair.reach, chains))
    return max(options)[1] if options else None
