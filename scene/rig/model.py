"""What is known of a character's body: the mapping that is saved, and what follows from it."""

import json
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Literal, Self

from bpy.types import Object

from .lid_model import Lid, frozen

Triple = tuple[float, float, float]

# Left and right are the character's own.
Side = Literal["LEFT", "RIGHT", "BOTH"]
Motion = Literal["BLINK", "UP", "DOWN", "LEFT", "RIGHT"]
# TURN: the head's control is turned. CARRY: it is moved as well, and the neck bends to reach it.
# TARGET: it is only moved, and the head points at it.
HeadMotion = Literal["TURN", "CARRY", "TARGET"]


@dataclass(frozen=True)
class Morph:
    """A shape key that closes an eye, or turns it one way."""

    mesh: str  # The object's name.
    key: str
    motion: Motion


@dataclass(frozen=True)
class EyeControl:
    """A control that turns an eyeball. Unless the fields say otherwise, the eye copies its turn."""

    ball: str
    bone: str
    is_target: bool = False  # The eye points at it.
    # For a slider, a flat (6, 2) matrix: the control's turn and shift that turn the eye by a
    # radian about the face's left, and about its up.
    response: tuple[float, ...] = ()


@dataclass(frozen=True)
class Measured:
    """What the controls were seen to do. It is saved as JSON, and is empty in format 1 files."""

    skull: str = ""  # The head's deforming bone, on a rig that has controls.
    trunk: str = ""  # The deforming bone under the neck, on such a rig.
    necks: tuple[str, ...] = ()  # From the lowest up.
    is_neck_keyed: bool = True  # If not, `necks` are deforming bones that bend to reach the head.
    spine: tuple[str, ...] = ()  # From the lowest up to the chest.
    head_motion: HeadMotion = "TURN"
    head_follows_chest: bool = True
    is_upright: bool = True
    eyes: tuple[EyeControl, ...] = ()
    loose_targets: tuple[str, ...] = ()  # The eyes' targets that do not move with the head.

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    @lru_cache(maxsize=64)
    def loads(cls, text: str) -> Self:
        values = {name: frozen(value) for name, value in json.loads(text or "{}").items()}
        eyes = ({name: frozen(value) for name, value in e.items()} for e in values.pop("eyes", ()))
        return cls(**values, eyes=tuple(EyeControl(**each) for each in eyes))


@dataclass(frozen=True)
class BoneMapping:
    """What is found once, and saved in settings of the same names for the user to correct.

    Lengths are in units of the skeleton's own size, so that they outlive Apply Scale.
    """

    head_bone: str
    neck_bone: str  # The lowest one, or "" without a neck.
    chest_bone: str
    left_eye_bone: str
    right_eye_bone: str
    left_lid_bone: str
    right_lid_bone: str
    face_forward: Triple  # Unit vectors in the head bone's space.
    face_up: Triple
    eye_offset: Triple  # From the head joint to between the eyes, in the head bone's space.
    stature: float  # Height at rest.
    bulk: float  # Volume of the box around the body at rest.
    doubt: str  # What the search was unsure of, as a sentence for the user, or "".
    morphs: tuple[Morph, ...]
    measured: str = ""  # See `Measured`.
    left_eye_object: Object | None = None  # An eyeball that is an object, in place of a bone.
    right_eye_object: Object | None = None
    left_eye_sight: Triple = (0, 0, 0)  # The line of sight, in that object's space.
    right_eye_sight: Triple = (0, 0, 0)
    measured_face: str = ""  # See `lid_model.MeasuredFace`.


@dataclass(frozen=True)
class ObjectJoint:
    """An object that is posed as a bone is: an eyeball, or an empty that eyes track."""

    obj: Object = field(compare=False)
    uid: int


Joint = str | ObjectJoint  # A bone goes by its name.


@dataclass(frozen=True)
class Eye:
    ball: Joint  # The bone or object that turns with the eyeball, about its own joint.
    forward: Triple  # The line of sight, in the ball's space.
    control: Joint  # The bone or object that is keyed. The next two are as in `EyeControl`.
    is_target: bool = False
    response: tuple[float, ...] = ()
    is_loose: bool = False  # The eye's target does not move with the head.

    @property
    def slides(self) -> bool:
        return self.is_target or any(self.response[6:])


@dataclass(frozen=True)
class Anatomy:
    """The bones that take part in a look. Lengths are in armature space."""

    trunk: str  # The bone under the neck, which is read and never keyed; "" for the object itself.
    spine: tuple[str, ...]  # The bones to turn for a wide look, up to the chest.
    necks: tuple[str, ...]  # From the trunk up.
    is_neck_keyed: bool
    head: str  # The deforming bone, on which the aim is judged.
    head_control: str
    head_motion: HeadMotion
    head_follows_chest: bool
    is_upright: bool
    arms: tuple[tuple[str, str], ...]  # Limbs to hold still, each with the neck bone it hangs from.
    forward: Triple  # Orthonormal, in the head bone's space.
    up: Triple
    eye_point: Triple  # In the head bone's space.
    height: float
    volume: float
    eyes: tuple[Eye, ...]
    lids: tuple[Lid, ...]
    # True if each bone passes its whole turn on to the next by parenting alone, with no constraint
    # or driver of the user's. Other rigs have their aim measured and corrected.
    is_simple_chain: bool

    @property
    def chest(self) -> str:
        return self.spine[-1] if self.spine else ""

    @property
    def eyes_share_control(self) -> bool:
        """Whether two different eyeballs have one control."""
        return len({e.control for e in self.eyes}) < len({e.ball for e in self.eyes})
