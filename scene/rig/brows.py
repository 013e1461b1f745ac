"""Finding, by name, the shape keys or the bones that lift the brows."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from . import names
from .controls import Wiring, can_slide, offer
from .links import LAYER_NAME

# Patterns for the end of a key's name, as in `shape_keys`. The first row with a match wins.
RAISERS = (
    "brow(inner|outer)up",  # ARKit
    "browraise(inner|outer)",  # Character Creator
    "brwsurprised?",  # VRoid
    "(inner|outer)browraiser",  # FACS
    "brows?(up|raised?|lift)|(raise|lift)(eye)?brows?|^眉?上",
)
_BROW = re.compile(r"\b(eye)?brows?\b|眉")
_UNDER = frozenset(("b", "bot", "bottom", "low", "lower", "under"))  # These carry the lid's fold.


@lru_cache(maxsize=256)
def brow_keys(keys: tuple[str, ...]) -> list[str]:
    stems = {key: "".join(w for w in names.words(key) if w not in names.SIDES) for key in keys}
    for row in RAISERS:
        if found := [key for key, stem in stems.items() if re.search(f"({row})$", stem)]:
            # A key for both brows would double the two that are for one each.
            sided = [names.words(key) for key in found if names.side(key)]
            halved = {tuple(w for w in each if w not in names.SIDES) for each in sided}
            return [key for key in found if names.words(key) not in halved]
    return []


def brow_bones(armature: Any, taken: Collection[Any]) -> list[str]:
    """The brows' controls that are free to slide, less those that go along with another."""
    named = [each for each in armature.pose.bones if _is_brow(each.name)]
    offers = {e: offer(armature, e.name) for e in named if e.name not in taken and _slides(e)}
    best = [each.name for each, value in offers.items() if value == max(offers.values()) > 0]
    if not best:
        return []
    wiring = Wiring(armature)
    return [name for name in best if len({name, *wiring.upstream([name])} & set(best)) == 1]


@lru_cache(maxsize=8192)
def _is_brow(name: str) -> bool:
    words = names.words(name)
    return bool(_BROW.search(" ".join(words))) and _UNDER.isdisjoint(words[1:])


def _slides(posed: Any) -> bool:
    is_free = all(e.name == LAYER_NAME or e.type.startswith("LIMIT") for e in posed.constraints)
    return is_free and can_slide(posed.id_data, posed.name)
