"""Finding the head and the neck: by name, or else by the skeleton's shape."""

import numpy as np

from ...errors import AttentionError
from . import names
from .controls import passes_turns_on
from .skeleton import Limbs, Skeleton, length, unit
from .skin import Skin

SAME_HEAD = 0.4  # Head bones within this share of the skeleton's size are parts of one head.


def heads_by_name(skeleton: Skeleton, skin: Skin) -> list[int]:
    """The bones whose names best fit a head, the likeliest first. Deforming bones are preferred."""
    stems = skeleton.stems
    named = [
        (family, i)
        for family, pattern in enumerate(names.HEADS)
        for i, stem in enumerate(stems)
        if pattern.search(stem)
    ]

    def rank(candidate: tuple[int, int]) -> tuple[float, ...]:
        family, i = candidate
        # An exported Rigify head has no name of its own: it is the last bone of the spine.
        order = -i if "spine" in stems[i] else i
        has_no_skin = not len(skin.on(skeleton.branch(i)))
        letters = len(stems[i].rstrip("0123456789"))
        is_root = skeleton.parents[i] < 0
        return has_no_skin, family, not skeleton.bones[i].use_deform, is_root, letters, order

    if not named:
        return []
    best, *others = sorted(named, key=rank)
    return [best[1]] + [
        i
        for family, i in others
        if rank((family, i))[1:-1] == rank(best)[1:-1]
        and "spine" not in stems[i]
        and skeleton.distance(i, best[1]) < SAME_HEAD * skeleton.size
    ]


def head_by_shape(skeleton: Skeleton, skin: Skin) -> int:
    """The end of the unpaired chain that goes on past the arms or the front legs."""
    in_limbs = {i for pair in skeleton.limbs for root in pair.roots for i in skeleton.branch(root)}
    shoulders = _shoulders(skeleton, in_limbs)
    joints = skeleton.joints
    if shoulders:
        bone = shoulders.parent
        hips = [p.roots for p in skeleton.limbs if p.parent in skeleton.ancestors(bone)]
        start = joints[list(hips[-1])].mean(0) if hips else joints[max(skeleton.parents[bone], 0)]
        onward = unit(joints[list(shoulders.roots)].mean(0) - start)
        progress = joints @ onward
    else:
        bone = -1
        progress = np.linalg.norm(joints - joints[0], axis=1)

    chain: list[int] = []
    while central := [child for child in skeleton.children[bone] if child not in in_limbs]:
        bone = max(central, key=lambda child: progress[child : skeleton.ends[child]].max())
        chain.append(bone)
        forks = len(skeleton.children[bone])
        if shoulders and forks > (2 if len(skin.points) else 1):
            break  # The chain forks into eyes, jaw, ears and hair, so this is the head.
    if not chain:
        raise AttentionError(
            f'No bone of "{skeleton.armature.name}" looks like a head. Choose the head bone.'
        )
    counts = [int((skin.bones == i).sum()) for i in chain]
    if any(counts):
        return [i for i, count in zip(chain, counts, strict=True) if count >= max(counts) / 2][-1]
    if len(chain) > 2 and not skeleton.children[chain[-1]]:
        neck, head, last = chain[-3:]
        if skeleton.distance(last, head) > 1.3 * skeleton.distance(head, neck):
            return head  # The last one only marks the top of the skull.
    return chain[-1]


def _shoulders(skeleton: Skeleton, in_limbs: set[int]) -> Limbs | None:
    pairs = [
        pair
        for pair in skeleton.limbs
        if pair.parent >= 0 and not in_limbs.issuperset(skeleton.children[pair.parent])
    ]
    parents = {pair.parent for pair in skeleton.limbs}
    upper = [pair for pair in pairs if not parents.isdisjoint(skeleton.ancestors(pair.parent))]
    return max(upper or pairs, key=lambda pair: pair.count * length(pair.across), default=None)


def lowest_neck(skeleton: Skeleton, head: int) -> int | None:
    ancestors = skeleton.ancestors(head)
    pattern = names.neck_pattern(skeleton.stems[head])
    named = [i for i in ancestors if pattern.search(skeleton.stems[i])]
    if named and skeleton.stems[named[-1]] not in ("spine004", "spine005"):
        return named[-1]
    carried = {pair.parent: pair for pair in reversed(skeleton.limbs)}
    parent = next((i for i in ancestors if i in carried), None)
    necks = ancestors[: ancestors.index(parent)] if parent is not None else []
    if named and (parent is None or named[-1] in necks):
        return named[-1]
    if parent is None or (parent == ancestors[-1] and len(necks) > 1):
        # Without arms, nothing marks where the back ends.
        return ancestors[0] if ancestors[1:] and not _is_body(skeleton, ancestors[0]) else None
    if _stands_above(skeleton, carried[parent], head):
        return parent
    necks = [i for i in necks if not _is_body(skeleton, i)]
    return necks[-1] if necks else None


def _is_body(skeleton: Skeleton, bone: int) -> bool:
    return any(word in skeleton.stems[bone] for word in ("chest", "torso", "body"))


def _stands_above(skeleton: Skeleton, arms: Limbs, head: int) -> bool:
    """Whether the bone that carries the arms is a neck, as in a Biped."""
    joints, bone = skeleton.joints, arms.parent
    parent = skeleton.parents[bone]
    if parent < 0 or skeleton.distance(bone, head) > skeleton.distance(bone, parent):
        return False
    rise = (joints[bone] - joints[list(arms.roots)].mean(0)) @ unit(joints[bone] - joints[parent])
    return bool(rise > 0.04 * skeleton.size)


def spine_below(skeleton: Skeleton, neck: int, legs: Limbs | None) -> list[int]:
    """On a rig without controls: the bones from above the hips to the one under the neck."""
    spine = []
    for bone in skeleton.ancestors(neck)[:-1]:
        has_legs = legs and legs.roots[0] in skeleton.branch(bone)
        # Where the legs are not known, nothing but its name tells the spine from the hips.
        is_unknown = spine and not legs and not names.TRUNK.search(skeleton.stems[bone])
        is_rigged = spine and not passes_turns_on(skeleton.armature, {skeleton.names[bone]})
        if has_legs or is_unknown or is_rigged or names.PELVIS.search(skeleton.stems[bone]):
            break
        spine.insert(0, bone)
    return spine
