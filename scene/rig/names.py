"""What rig families call their bones."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import NamedTuple


class RigFamily(NamedTuple):
    """Patterns for the end of a bone's name as `stems` gives it. A side and a number may follow."""

    head: str
    neck: str
    eye: str = ""
    lid: str = ""  # The upper lid.


FAMILIES = {
    "Plain": RigFamily("head", "neck", "eye|eyeball", "(upper|up|top)(eye)?lid|lid(upper|up|top)?"),
    "Mixamo": RigFamily("head", "neck", "eye"),
    "Unreal": RigFamily("head", "neck", "eye", "eyelidupper[ab]?"),
    "Character Creator": RigFamily("head", "necktwist", "eye"),
    "Daz": RigFamily("head", "neck(lower|upper)?", "eye", "eyelidupper"),
    "VRM": RigFamily("head", "neck", "faceeye"),
    "MMD": RigFamily("頭", "首", "目", "上?(まぶた|瞼)"),
    "Biped": RigFamily("head", "neck", "eye", "eyeblinktop"),
    "Auto-Rig Pro": RigFamily("head", "(sub)?neck(twist)?", "eye", "eyelidtop"),
    "Other languages": RigFamily(
        "kopf|tete|tête|cabeza|testa|头", "hals|cou|cuello|collo|颈", "auge|ojo"
    ),
    "Skull": RigFamily("skull|cranium", "neck"),
    "Rigify": RigFamily("spine0(0[6-9]|1[01])", "spine00[45]", "eye", "lidt"),
}
# A generator marks its armatures with a custom property. Bones with these prefixes are not to key.
MECHANISMS = {"rig_id": ("MCH-", "ORG-", "DEF-", "VIS_")}  # Rigify, and those built on it.
# These words mark a control for finishing touches, or one that the rig moves by itself.
MINOR = frozenset(("tweak", "twk", "str", "toon", "twist", "bend", "curve", "stretch", "pole"))
MINOR |= {"hng", "hinge", "mch", "dsp"}
CONTROLS = {("fk",), ("ctrl",), ("ctl",)}  # A name that starts with one of these is a control's.

# Words that say what kind of bone it is, and nothing of the part.
FILLERS = frozenset(
    re.findall(r"\w+", "def org mch jnt joint bone bind bn sk jj j x m c fk ctrl ctl")
)
SIDES = {"l": 1, "left": 1, "lf": 1, "左": 1, "r": -1, "right": -1, "rt": -1, "右": -1}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zà-ÿ]+|\d+|[左右]|[^\W\d_A-Za-z左右]+")


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(unicodedata.normalize("NFKC", name)))


def side(name: str) -> int:
    """1 for a name that says left, -1 for right, else 0."""
    for word in reversed(words(name)):
        if word in SIDES:
            return SIDES[word]
    return ("left" in name.lower()) - ("right" in name.lower())


def stems(names: list[str]) -> list[str]:
    """Names in lower case, less separators, fillers and the words that most of them share."""
    split = [words(name.rpartition(":")[2]) for name in names]
    counts = Counter(word for name in split for word in set(name))
    most = max(0.6 * len(names), 2)
    skipped = FILLERS | {w for w, n in counts.items() if n > most and w not in ("neck", "spine")}
    return ["".join(word for word in name if word not in skipped) for name in split]


def ending(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!fore)(?:{pattern})\d*(?:{'|'.join(SIDES)})?\d*$")


def _in_any_family(part: str) -> re.Pattern[str]:
    return ending("|".join(filter(None, (getattr(family, part) for family in FAMILIES.values()))))


_HEAD_NAMES = dict.fromkeys(family.head for family in FAMILIES.values())
HEADS = tuple(map(ending, _HEAD_NAMES))
EYE = _in_any_family("eye")
NECK = re.compile("neck|首|颈|hals|cuello|collo")
TRUNK = re.compile("spine|chest|torso|body")
PELVIS = re.compile("hip|pelvis|root")
LID = _in_any_family("lid")
# This matches the words of any bone of either lid. MakeHuman numbers the muscle round the eye.
_ANY_LID = re.compile(
    r"(\b|eye|up|upper|top|low|lower|bot|bottom)lid|blink|orbicularis 0?[34]|まぶた|瞼"
)
UPPER = re.compile(r"up|top|lidt[lr\d]|orbicularis0?3|上")
LOWER = re.compile(r"low|bot|under|down|btm|lidb[lr\d]|orbicularis0?4|下")


@lru_cache(maxsize=8192)
def is_lid(name: str) -> bool:
    return bool(_ANY_LID.search(" ".join(words(name))) or LID.search("".join(words(name))))


@lru_cache
def neck_pattern(head: str) -> re.Pattern[str]:
    """What the neck is called in the families that have this stem for the head."""
    necks = (family.neck for family in FAMILIES.values() if ending(family.head).search(head))
    return ending("|".join(["neck", *necks]))
