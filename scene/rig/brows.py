"""Finding, by name, the shape keys or the bones that lift the brows."""

import re
from collections.abc import Collection
from functools import lru_cache

from bpy.types import Object, PoseBone

from . import names
from .controls import Wiring, can_slide, prominence
from .links import LAYER_NAME
from .model import Joint
from .shape_keys import LEVEL

# Patterns for the end of a key's name, without case or separators. The first that matches wins.
RAISERS = (
    "brow(inner|outer)up",  # ARKit
    "browraise(inner|outer)",  # Character Creator
    "brwsurprised?",  # VRoid
    "(inner|outer)browraiser",  # FACS
    "brows?(up|raised?|lift)|(raise|lift)(eye)?brows?|^眉?上",
)
_BROW = re.compile(r"\b(eye)?brows?\b|眉")
# A brow bone with one of these words carries the fold of the lid, and is not lifted.
_UNDER = frozenset(("b", "bot", "bottom", "low", "lower", "under"))


@lru_cache(maxsize=256)
def brow_keys(keys: tuple[str, ...]) -> list[str]:
    plain = {key: LEVEL.sub("", key) for key in keys}
    words = {
        key: names.words(each) for key, each in plain.items() if each == key or each not in keys
    }
    stems = {key: "".join(w for w in each if w not in names.SIDES) for key, each in words.items()}
    for pattern in RAISERS:
        if found := [key for key, stem in stems.items() if re.search(f"({pattern})$", stem)]:
            # A key for both brows is left out where each has its own, or the lift would double.
            sided = [words[key] for key in found if names.side(key)]
            halved = {tuple(w for w in each if w not in names.SIDES) for each in sided}
            return [key for key in found if words[key] not in halved]
    return []


def brow_bones(armature: Object, taken: Collection[Joint]) -> list[str]:
    """The brow controls that are free to slide, leaving out any that follows another of them."""
    named = [each for each in armature.pose.bones if _is_brow(each.name) and each.name not in taken]
    ranks = {e.name: prominence(armature, e.name) for e in named if _slides(armature, e)}
    best = [name for name, rank in ranks.items() if rank == max(ranks.values()) > 0]
    wiring = Wiring(armature)
    return [name for name in best if len(set(wiring.upstream([name])) & set(best)) == 1]


@lru_cache(maxsize=8192)
def _is_brow(name: str) -> bool:
    words = names.words(name)
    return bool(_BROW.search(" ".join(words))) and _UNDER.isdisjoint(words[1:])


def _slides(armature: Object, posed: PoseBone) -> bool:
    is_free = all(e.name == LAYER_NAME or e.type.startswith("LIMIT") for e in posed.constraints)
    return is_free and can_slide(armature, posed.name)
