"""Reading and writing many keys at once."""

import zlib
from functools import cache
from typing import cast

import numpy as np
from bpy.types import FCurve, FModifier, FModifierEnvelopeControlPoint, NlaStrip, bpy_struct

from ...engine.arrays import Bools, Floats, Ints

Keys = dict[str, np.ndarray]  # By the name of a Keyframe's property, its values for all keys.

CONSTANT, LINEAR, BEZIER, ELASTIC = 0, 1, 2, 7  # Keyframe.interpolation. Above 2 it is an easing.
FREE, ALIGNED = 0, 3  # Keyframe.handle_left_type
_FIELDS = {
    "co": (2, np.float32),
    "handle_left": (2, np.float32),
    "handle_right": (2, np.float32),
    "interpolation": (1, np.int32),
    "handle_left_type": (1, np.int32),
    "handle_right_type": (1, np.int32),
    "type": (1, np.int32),
    "easing": (1, np.int32),
    "back": (1, np.float32),
    "amplitude": (1, np.float32),
    "period": (1, np.float32),
}
_HANDLES, _EASING = ("handle_left", "handle_right"), ("easing", "back", "amplitude", "period")
_SAME_FRAME = 0.005


def get(curve: FCurve, name: str = "co") -> Floats:
    width, kind = _FIELDS[name]
    values = np.empty((len(curve.keyframe_points), width), kind)
    curve.keyframe_points.foreach_get(name, values.ravel())
    return values


def read(curve: FCurve) -> Keys:
    return {name: get(curve, name) for name in _FIELDS}


def shape(curve: FCurve) -> Keys:
    """Only what decides the curve's values, which is quicker to read and smaller to store."""
    kinds = get(curve, "interpolation")
    names = ["co"]
    if (kinds == BEZIER).any():
        names += _HANDLES
    if (kinds > BEZIER).any():
        names += _EASING
    return {"interpolation": kinds} | {name: get(curve, name) for name in names}


def write(curve: FCurve, keys: Keys) -> None:
    """Replace all keys. Handles that come without a type stay where they are put."""
    points, count = curve.keyframe_points, len(keys["co"])
    if "handle_left" in keys:
        keys = {f"{side}_type": np.full((count, 1), FREE) for side in _HANDLES} | keys
    points.clear()
    points.add(count)
    for name, values in keys.items():
        points.foreach_set(name, values.astype(_FIELDS[name][1]).ravel())
    curve.update()


def append(curve: FCurve, frames: Floats, values: Floats) -> None:
    """Add keys that are joined by straight lines."""
    replace_between(curve, joined(frames, values, np.full(len(frames), LINEAR)))


def joined(frames: Floats, values: Floats, kinds: Ints, slopes: Floats | None = None) -> Keys:
    """Keys with these interpolations, and with handles along the slopes if there are any."""
    keys: Keys = {"co": np.stack([frames, values], axis=1), "interpolation": kinds[:, None]}
    if slopes is not None:
        gaps = np.diff(frames, prepend=frames[0] - 1, append=frames[-1] + 1)[:, None] / 3
        along = np.stack([np.ones(len(frames)), slopes], axis=1)
        keys["handle_left"] = keys["co"] - along * gaps[:-1]
        keys["handle_right"] = keys["co"] + along * gaps[1:]
        keys["handle_left_type"] = keys["handle_right_type"] = np.full((len(frames), 1), ALIGNED)
    return keys


def replace_between(curve: FCurve, keys: Keys) -> None:
    """Put these keys in place of those from their first frame to their last."""
    frames, (first, last) = get(curve)[:, 0], keys["co"][[0, -1], 0]
    if within(frames, first, last).all():
        write(curve, keys)
        return
    old = read(curve)
    write(curve, keys)
    new = read(curve)
    # Where a key is replaced at either end, the curve beyond it keeps its shape.
    for end, names in ((0, ["handle_left"]), (-1, ["handle_right", "interpolation", *_EASING])):
        for index in np.flatnonzero(np.abs(frames - new["co"][end, 0]) < _SAME_FRAME):
            new["handle_left_type"][end] = new["handle_right_type"][end] = FREE
            for name in names:
                new[name][end] = old[name][index]
    write(curve, spliced(old, new, first, last))


def within(frames: Floats, first: float, last: float) -> Bools:
    return (frames > first - _SAME_FRAME) & (frames < last + _SAME_FRAME)


def spliced(outer: Keys, inner: Keys, first: float, last: float) -> Keys:
    """The keys of `inner` between two frames, and those of `outer` elsewhere."""
    outside, inside = (within(keys["co"][:, 0], first, last) for keys in (outer, inner))
    both = {name: np.concatenate([outer[name][~outside], inner[name][inside]]) for name in outer}
    return select(both, both["co"][:, 0].argsort())


def select(keys: Keys, indices: Ints) -> Keys:
    return {name: values[indices] for name, values in keys.items()}


def overwrite(curve: FCurve, values: Floats) -> bool:
    """Give new values to the first of a curve's straight-line keys. Returns whether any differ."""
    keys = get(curve)
    values = values.astype(np.float32)
    if np.array_equal(keys[: len(values), 1], values):
        return False
    keys[: len(values), 1] = values
    curve.keyframe_points.foreach_set("co", keys.ravel())
    return True


def evaluate(curve: FCurve, frames: Floats) -> Floats:
    return np.fromiter(map(curve.evaluate, frames.tolist()), float, len(frames))


def is_muted(curve: FCurve) -> bool:
    return bool(curve.mute or (curve.group and curve.group.mute))


def plays(curve: FCurve) -> bool:
    has_values = curve.keyframe_points or curve.sampled_points or curve.modifiers
    return bool(has_values) and not is_muted(curve)


def settings_of(curve: FCurve) -> str:
    """Whatever decides the curve's values apart from its keys."""
    modifiers = [
        (_values(each), [_values(point) for point in getattr(each, "control_points", ())])
        for each in curve.modifiers
    ]
    return repr((is_muted(curve), curve.extrapolation, modifiers))


def digest(curve: FCurve, keys: Keys | None = None) -> int:
    """A checksum of all that decides the curve's values. `keys` is its `shape`, if at hand."""
    total = zlib.crc32(settings_of(curve).encode())
    for values in (keys or shape(curve)).values():
        total = zlib.crc32(values.tobytes(), total)
    return total


def _values(struct: FModifier | FModifierEnvelopeControlPoint) -> dict[str, str | float | tuple]:
    found = {name: getattr(struct, name) for name in _setting_names(type(struct))}
    return {n: v if isinstance(v, str | int | float) else tuple(v) for n, v in found.items()}


@cache
def _setting_names(kind: type[bpy_struct]) -> list[str]:
    names = (each.identifier for each in kind.bl_rna.properties if not each.is_readonly)
    return [name for name in names if name not in {"active", "show_expanded", "name"}]


def copy(source: FCurve, copy: FCurve) -> None:
    copy.auto_smoothing = source.auto_smoothing
    write(copy, read(source))
    copy_settings(source, copy)


def copy_settings(source: FCurve, copy: FCurve) -> None:
    copy.extrapolation, copy.mute = source.extrapolation, is_muted(source)
    copy_modifiers(source, copy)


def copy_modifiers(source: FCurve | NlaStrip, copy: FCurve | NlaStrip) -> None:
    clear_modifiers(copy)
    for modifier in source.modifiers:
        twin = cast(FCurve, copy).modifiers.new(modifier.type)
        for _ in range(2):  # Each end of a range is clamped by where the other is at the time.
            for name, value in _values(modifier).items():
                setattr(twin, name, value)
        for point in getattr(modifier, "control_points", ()):
            added = twin.path_resolve("control_points", False).add(point.frame)
            added.min, added.max = point.min, point.max


def clear_modifiers(curve: FCurve | NlaStrip) -> None:
    for modifier in list(curve.modifiers):
        cast(FCurve, curve).modifiers.remove(modifier)
