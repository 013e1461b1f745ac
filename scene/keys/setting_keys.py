"""Keys on a character's settings. They live in the armature's own action."""

from typing import Any

from bpy.types import FCurve

from ... import compat


def own_action(armature: Any) -> None:
    """Give it a copy of its action, if keys in that would reach others or could not be saved."""
    animation = armature.animation_data
    if (
        animation
        and (action := animation.action)
        and (action.library or compat.is_shared(armature))
    ):
        slot = compat.slot_name(animation)
        compat.play(animation, copy := action.copy(), compat.find_slot(copy, slot))


def curve_of(armature: Any, name: str) -> FCurve | None:
    animation, path = armature.animation_data, f"attention.{name}"
    curves = compat.curves(animation.action, compat.slot_of(animation)) if animation else ()
    return next((curve for curve in curves if curve.data_path == path), None)


def key_blend(
    armature: Any, name: str, before: float, after: float, start: float, end: float
) -> None:
    """Go from `before` to `after` between two frames, and stay there until the next change."""
    if existing := curve_of(armature, name):
        _fix_handles(existing, start)
    _insert(armature, name, start, before).interpolation = "LINEAR"
    curve: Any = curve_of(armature, name)
    _fix_handles(curve, start)
    points, old = curve.keyframe_points, curve.evaluate(end)
    for index in reversed(range(len(points))):
        if start + 0.01 < points[index].co.x <= end:
            points.remove(points[index])
    # A key that only held the old value for a later blend must now hold the new one.
    following = next((point for point in points if point.co.x > end), None)
    if following and abs(following.co.y - old) < 1e-6:
        _insert(armature, name, following.co.x, after)
    _insert(armature, name, end, after).interpolation = "LINEAR"


def _fix_handles(curve: FCurve, frame: float) -> None:
    """Automatic handles would reshape the curve before `frame` as keys are added after it."""
    for point in curve.keyframe_points:
        point.handle_left_type = point.handle_right_type = "FREE"
        if point.co.x > frame:
            break


def _insert(armature: Any, name: str, frame: float, value: float) -> Any:
    """Blender's own keying allows for the NLA's blending."""
    setattr(armature.attention, name, value)
    armature.keyframe_insert(f"attention.{name}", frame=frame, group="Mood")
    return min(curve_of(armature, name).keyframe_points, key=lambda point: abs(point.co.x - frame))
