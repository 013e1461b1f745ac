"""Changing a stretch of a curve while the rest keeps its shape."""

from bpy.types import FCurve, Keyframe

_SAME_FRAME = 0.01


def replace(curve: FCurve, keys: dict[float, float]) -> None:
    """Put these keys, in order and joined by straight lines, in place of the curve between them.

    The first and the last must lie on the curve. They are left out where it is level anyway.
    """
    first, *_, last = keys
    points = curve.keyframe_points
    added = [at for at in (first, last) if not any(_is_on(point, at) for point in points)]
    _cut(curve, first, keys[first])
    _cut(curve, last, keys[last])
    _remove(curve, first, last - 2 * _SAME_FRAME)
    for at in list(keys)[:-1]:
        _insert(curve, at, keys[at])
    for at in added:
        index = next(index for index, point in enumerate(points) if _is_on(point, at))
        near = points[max(index - 1, 0) : index + 2]
        is_level = len(near) > 1 and len({each.co.y for each in near}) == 1
        if is_level and all(each.interpolation != "BEZIER" for each in near[:-1]):
            points.remove(points[index])


def blend(curve: FCurve, resting: float, value: float, start: float, end: float) -> None:
    """Go to `value` between two frames, and stay there until the curve's next change.

    A curve that has no keys starts from `resting`.
    """
    points = curve.keyframe_points
    before, old = (curve.evaluate(at) if points else resting for at in (start, end))
    _cut(curve, start, before)
    _remove(curve, start, end)
    # A key that only held the old value for a later blend must now hold the new one.
    following = next((point for point in points if point.co.x > end), None)
    if following and abs(following.co.y - old) < 1e-6:
        points.insert(following.co.x, value)
    _insert(curve, start, before)
    _insert(curve, end, value)


def _cut(curve: FCurve, frame: float, value: float) -> None:
    """Add a key on the curve without changing the curve on any frame."""
    points = curve.keyframe_points
    _fix_handles(curve)
    if not points or frame < points[0].co.x - _SAME_FRAME:
        _insert(curve, frame, value)
        return
    index = sum(point.co.x < frame + _SAME_FRAME for point in points) - 1
    if _is_on(previous := points[index], frame):
        return
    if index == len(points) - 1:
        previous.interpolation = "LINEAR"
        _insert(curve, frame, value)
    elif previous.interpolation in {"CONSTANT", "LINEAR", "BEZIER"}:
        kind = previous.interpolation
        points.insert(frame, value).interpolation = kind
        _fix_handles(curve)
    else:  # Blender cannot divide an easing, so each of its frames gets a key.
        start, end = previous.co.x, points[index + 1].co.x
        frames = [start, frame, *range(int(start) + 1, int(end))]
        for at, eased in [(at, curve.evaluate(at)) for at in frames]:
            _insert(curve, at, eased)


def _fix_handles(curve: FCurve) -> None:
    """Automatic handles would reshape a Bézier curve when any key near them changes."""
    if any(point.interpolation == "BEZIER" for point in curve.keyframe_points):
        for point in curve.keyframe_points:
            point.handle_left_type = point.handle_right_type = "FREE"


def _remove(curve: FCurve, after: float, last: float) -> None:
    points = curve.keyframe_points
    for index in reversed(range(len(points))):
        if after + _SAME_FRAME < points[index].co.x < last + _SAME_FRAME:
            points.remove(points[index], fast=True)


def _insert(curve: FCurve, frame: float, value: float) -> None:
    curve.keyframe_points.insert(frame, value, options={"FAST"}).interpolation = "LINEAR"


def _is_on(point: Keyframe, frame: float) -> bool:
    return abs(point.co.x - frame) < _SAME_FRAME
