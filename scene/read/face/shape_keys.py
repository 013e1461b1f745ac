"""Which of a character's shape keys the gaze may move."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import bpy
from bpy.types import FCurve, Key, Object

from ....engine.geometry import HEIGHT
from ....engine.joint_limits import EYE_RANGE
from ....errors import Problem
from ...properties import settings
from ...rig.key_drivers import OWN_EXPRESSION, keys_read, rotation_drivers, users_driver
from ...rig.lid_model import MeasuredFace
from ...rig.shape_keys import key_names, named_blinks

FULL_LOOK = math.radians(30)  # The turn of the eyes that a look key stands for, unless measured.


@dataclass(frozen=True)
class ShapeKey:
    mesh: Object = field(compare=False)
    uid: int  # The session_uid of the mesh's data.
    name: str
    motion: str
    sides: tuple[int, ...] = (0, 1)  # The eyes that a blink key shuts: 0 for the left.
    amount: float = 1.0  # The value at which the lids meet, or the most that a look key takes.
    eye: str = ""  # The bone that a look key turns through a driver.
    angle: float = FULL_LOOK  # How far, at a value of 1.
    offset: float = 0.0  # How far left of the middle that eye is, in trunk space.
    # For a blink key, whether a squint key helps it. For a wide one, whether it is for looking up.
    has_help: bool = False

    @property
    def is_look(self) -> bool:
        return self.motion in {"LEFT", "RIGHT", "UP", "DOWN"}


def expression(resting: float) -> str:
    return f"frame + 0 * {resting!r}"


def resting_value(driver: FCurve) -> float | None:
    """The value that the key had before our driver, or None for a driver of the user's."""
    match = OWN_EXPRESSION.fullmatch(driver.driver.expression)
    return float(match[1]) if match else None


def keys_of(obj: Object) -> Key | None:
    return getattr(obj.data, "shape_keys", None)


def block_of(key: ShapeKey) -> bpy.types.ShapeKey:
    return keys_of(key.mesh).key_blocks[key.name]


def is_local(mesh: Object) -> bool:
    """An override of a mesh does not save drivers that are added to its shape keys."""
    return not (mesh.data.library or mesh.data.override_library)


def local_keys(meshes: Iterable[Object]) -> list[Key]:
    """The shape keys of the local meshes, once each."""
    found = (keys_of(mesh) for mesh in meshes if is_local(mesh))
    return list(dict.fromkeys(filter(None, found)))


def usable(
    armature: Object, meshes: Sequence[Object], problems: list[Problem]
) -> tuple[ShapeKey, ...]:
    """The keys that blink or look. Each that cannot be moved adds to `problems`."""
    stored, listed = settings.character(armature), {}
    for row in stored.shape_keys:
        # A copy of the armature still points at the original's mesh: find the key on its own.
        options = [row.mesh] if row.mesh in meshes else meshes
        mesh = next((each for each in options if _has_key(each, row.key)), None)
        if mesh is None:
            if row.key and meshes:
                name = armature.name
                message = f"'{name}' has no shape key '{row.key}'. Choose it again under Rig."
                problems.append(Problem(message, name, "attention.find_bones", "Find Again"))
            continue
        listed[mesh, row.key] = row.motion
    face = MeasuredFace.loads(stored.measured_face)
    others = _on_other_meshes(listed, meshes, face) if stored.measured else {}
    found: dict[tuple[int, str], ShapeKey] = {}
    for (mesh, name), motion in (listed | others).items():
        key = ShapeKey(mesh, mesh.data.session_uid, name, motion)
        if driver := users_driver(mesh, name):
            sources = {(block.id_data, block.name) for _, block in keys_read(driver)}
            follows = any((keys_of(each), own) in sources for each, own in listed | others)
            if follows or (mesh, name) in others:
                continue  # Its driver already moves it with the others.
        if problem := obstacle(armature, key):
            problems.append(problem)
        else:
            found[key.uid, key.name] = _with_turn(armature, key, face)
    return tuple(found.values())


def _on_other_meshes(
    listed: dict[tuple[Object, str], str], meshes: Sequence[Object], face: MeasuredFace
) -> dict[tuple[Object, str], str]:
    """The matching keys on lashes, brows and so on, which may be newer than the `listed` ones."""
    motions, found = {name: motion for (_, name), motion in listed.items()}, {}
    blinks = "BLINK" in motions.values() or face.awaits_keys
    for mesh in meshes if motions or blinks else ():
        if not (keys := keys_of(mesh)):
            continue
        own = {motion for (owner, _), motion in listed.items() if owner == mesh}
        same = {n: m for n, m in motions.items() if n in keys.key_blocks and m not in own}
        if blinks and "BLINK" not in {*own, *same.values()}:
            same |= {e: "BLINK" for e in named_blinks(key_names(mesh)) if e not in face.rejected}
        found |= {(mesh, name): motion for name, motion in same.items()}
    return found


def _with_turn(armature: Object, key: ShapeKey, face: MeasuredFace) -> ShapeKey:
    """A look key with its measured angle, for as long as it drives an eye."""
    turns = [each for each in face.turns if each.key == key.name and key.motion != "BLINK"]
    if not (turns and rotation_drivers(armature, turns[0].bone)):
        return key
    angle, offset = (sum(getattr(e, n) for e in turns) / len(turns) for n in ("angle", "offset"))
    offset *= HEIGHT / settings.character(armature).stature
    most = block_of(key).slider_max
    return replace(key, eye=turns[0].bone, angle=angle, offset=offset, amount=most)


def eye_reach(keys: Sequence[ShapeKey]) -> float:
    """The widest eye limit that keys which turn eye bones can fill."""
    spans = {"LEFT": 0, "RIGHT": 0, "UP": 1, "DOWN": 1}
    return min(float(e.angle * e.amount / EYE_RANGE[spans[e.motion]]) for e in keys if e.eye)


def _has_key(mesh: Object, name: str) -> bool:
    return bool((keys := keys_of(mesh)) and name in keys.key_blocks)


def obstacle(armature: Object, key: ShapeKey) -> Problem | None:
    """Why the gaze cannot move this key, if it cannot."""
    data, name = key.mesh.data, key.mesh.name
    if not is_local(key.mesh):
        message = f"The shape keys of '{name}' are linked and cannot move. Make its mesh local."
        return Problem(message, armature.name)
    if data.users - data.use_fake_user > 1:
        message = f"'{name}' shares its mesh, so its shape keys cannot blink or look on their own."
        return Problem(
            message, armature.name, "attention.make_face_single_user", "Make Single User"
        )
    if users_driver(key.mesh, key.name):
        message = (
            f"Shape key '{key.name}' has a driver, and is left alone. "
            "Choose another key, or lid bones, under Rig."
        )
        return Problem(message, armature.name)
    return None
