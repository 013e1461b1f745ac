"""What is known of a character's body: the mapping that is saved, and what follows from it."""

import json
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any, Literal, Self

from bpy.types import Object

from .lid_model import Lid

Triple = tuple[float, float, float]

# Left and right are the character's own.
Side = Literal["LEFT", "RIGHT", "BOTH"]
Motion = Literal["BLINK", "UP", "DOWN", "LEFT", "RIGHT"]


@dataclass(frozen=True)
class Morph:
    """A shape key that closes an eye, or turns it one way."""

    mesh: str  # The object's name.
    key: str
    motion: Motion


@dataclass(frozen=True)
class EyeControl:
    """A control that turns an eyeball. By default it does so by being turned as far itself."""

    ball: str
    bone: str
    is_target: bool = False  # The eye points at it.
    # For a slider: (6, 2), its turn and its shift for a radian of the eye about the face's left,
    # and about its up.
    response: tuple[float, ...] = ()


@dataclass(frozen=True)
class Measured:
    """What the controls were seen to do. It is saved as JSON, and is empty in format 1 files."""

    skull: str = ""  # The deforming bones, where they are not the controls themselves.
    trunk: str = ""
    necks: tuple[str, ...] = ()  # From the lowest up.
    is_neck_keyed: bool = True  # If not, they are deforming bones that bend to reach the head.
    spine: tuple[str, ...] = ()  # From the lowest up to the chest.
    # The head's control is turned; or is carried as well, and the neck bends to reach it; or is
    # only carried, and the head points at it.
    head_motion: Literal["TURN", "CARRY", "TARGET"] = "TURN"
    head_follows_chest: bool = True
    is_upright: bool = True
    eyes: tuple[EyeControl, ...] = ()
    loose_targets: tuple[str, ...] = ()  # Eyes' targets that do not go along with the head.

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    @lru_cache(maxsize=64)
    def loads(cls, text: str) -> Self:
        def frozen(values: dict[str, Any]) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}

        values = frozen(json.loads(text or "{}"))
        values["eyes"] = tuple(EyeControl(**frozen(each)) for each in values.get("eyes", ()))
        return cls(**values)


@dataclass(frozen=True)
class BoneMapping:
    """What is found once, saved under the same names, and open to correction.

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
    left_eye_object: Object | None = None  # In place of a bone.
    right_eye_object: Object | None = None
    left_eye_sight: Triple = (0, 0, 0)  # In that object's space.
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
    ball: Joint  # Turns with the eyeball, about its own joint.
    forward: Triple  # The line of sight, in the ball's space.
    control: Joint  # What is keyed. The two below are as in `EyeControl`.
    is_target: bool = False
    response: tuple[float, ...] = ()
    is_loose: bool = False  # Its target stays behind when the head turns.

    @property
    def slides(self) -> bool:
        return self.is_target or any(self.response[6:])


@dataclass(frozen=True)
class Anatomy:
    """The bones that take part in a look. Lengths are in armature space."""

    trunk: str  # What the neck stands on, read and never keyed; "" for the object itself.
    spine: tuple[str, ...]  # The bones to turn for a wide look, up to the chest.
    necks: tuple[str, ...]  # From the trunk up.
    is_neck_keyed: bool
    head: str  # The deforming bone, on which the aim is judged.
    head_control: str
    head_motion: str  # These three are as in `Measured`.
    head_follows_chest: bool
    is_upright: bool
    arms: tuple[tuple[str, str], ...]  # (bone, neck bone that it hangs from): to be held still.
    forward: Triple  # Orthonormal, in the head bone's space.
    up: Triple
    eye_point: Triple  # In the head bone's space.
    height: float
    volume: float
    eyes: tuple[Eye, ...]
    lids: tuple[Lid, ...]
    # Each bone passes its whole turn on to the next, through parenting alone, and none has a
    # constraint or driver of the user's. Other rigs are measured, and their aim corrected.
    is_simple_chain: bool

    @property
    def chest(self) -> str:
        return self.spine[-1] if self.spine else ""

    @property
    def eyes_share_control(self) -> bool:
        """One bone that is chosen for both eyes is a mistake, and not this."""
        return len({e.control for e in self.eyes}) < len({e.ball for e in self.eyes})
