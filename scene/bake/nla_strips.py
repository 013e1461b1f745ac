"""The two strips that a bake may add: the user's action pushed down, and the gaze on top of it."""

from collections.abc import Sequence
from typing import Any

from bpy.types import Action

from ... import compat
from ..keys import actions, curves

BODY_TRACK, GAZE_TRACK = "Body (under gaze)", "Gaze"
PLAYBACK = {"action_blend_type": "REPLACE", "action_influence": 1.0, "action_extrapolation": "HOLD"}
_TIMING = ("frame_start", "frame_end", "action_frame_start", "action_frame_end", "scale", "repeat")
_STRENGTH = ("mute", "blend_in", "blend_out")


def playback_of(owner: Any) -> dict[str, Any]:
    animation = owner.animation_data
    return {name: getattr(animation, name, value) for name, value in PLAYBACK.items()}


def set_playback(owner: Any, playback: dict[str, Any]) -> None:
    for name, value in playback.items():
        setattr(owner.animation_data, name, value)


def replaces(owner: Any) -> bool:
    """Whether a key in the active action is the final value of its channel, on every frame."""
    return not compat.uses_nla(owner) or playback_of(owner) == PLAYBACK


def track_of(owner: Any, strip: Any) -> Any:
    """None for a strip inside a meta strip."""
    return next((t for t in owner.animation_data.nla_tracks if strip in t.strips.values()), None)


def signature(owner: Any, strip: Any) -> list[Any]:
    """All that decides how a strip plays its action."""
    track = track_of(owner, strip)
    return [
        [round(getattr(strip, name), 3) for name in _TIMING],
        [getattr(strip, name) for name in (*_STRENGTH, "blend_type", "extrapolation")],
        [strip.use_reverse, strip.use_animated_time, len(strip.modifiers), not track or track.mute],
        [strip.use_animated_influence and curves.digest(curve) for curve in strip.fcurves],
    ]


def top_body_strip(owner: Any, gaze: Sequence[Any] = ()) -> Any:
    """The strip that a bake pushed down, if nothing but the `gaze` plays beside it or above it."""
    tracks = [t for t in owner.animation_data.nla_tracks if not t.mute]
    tracks = [track for track in tracks if any(each not in gaze for each in track.strips)]
    strips: Any = tracks[-1].strips if tracks else ()
    is_body = len(strips) == 1 and strips[0].name.startswith(BODY_TRACK) and strips[0].action
    return strips[0] if is_body else None


def plays_like_an_action(strip: Any) -> bool:
    """Whether it is neither retimed nor faded."""
    is_retimed = (
        strip.use_reverse or strip.use_animated_time or (strip.scale, strip.repeat) != (1, 1)
    )
    is_moved = abs(strip.frame_start - strip.action_frame_start) > 1e-3
    is_faded = strip.mute or strip.blend_in or strip.blend_out or strip.modifiers
    return not (is_retimed or is_moved or is_faded)


def push_down(owner: Any, first: float, last: float) -> Any:
    """Move the active action into a strip that plays the same, and return that if there is one."""
    animation, strip = owner.animation_data, None
    playback = playback_of(owner) if compat.uses_nla(owner) else PLAYBACK
    if action := animation.action:
        slot, (start, end) = compat.slot_of(animation), action.frame_range
        if playback["action_extrapolation"] != "NOTHING":
            end = max(end, last + 1)
        if playback["action_extrapolation"] == "HOLD":
            start = min(start, first - 1)
        below = top_body_strip(owner)
        if below and playback == PLAYBACK and _can_take_more(owner, below, first, last):
            # One strip holds both, or each round of keying and baking would add a track.
            action, slot = actions.merged(below, animation)
            start, end = min(start, below.frame_start), max(end, below.frame_end)
            remove(owner, below)
        strip = add(owner, BODY_TRACK, action, slot, start, end)
        strip.blend_type = playback["action_blend_type"]
        strip.extrapolation = playback["action_extrapolation"]
        if playback["action_influence"] < 1:
            strip.influence = playback["action_influence"]
            strip.use_animated_influence = True
    animation.action, animation.use_nla = None, True
    set_playback(owner, PLAYBACK)
    return strip


def _can_take_more(owner: Any, strip: Any, first: float, last: float) -> bool:
    return (
        plays_like_an_action(strip)
        and (strip.blend_type, strip.use_animated_influence) == ("REPLACE", False)
        and strip.frame_start <= first <= last <= strip.frame_end
        and (not compat.HAS_SLOTS or strip.action_slot is not None)
        and not is_linked(owner, strip)
    )


def add(owner: Any, name: str, action: Action, slot: Any, start: float, end: float) -> Any:
    tracks = owner.animation_data.nla_tracks
    track = tracks.new(prev=tracks[-1] if tracks else None)
    track.name = name
    strip = track.strips.new(name, int(start), action)
    compat.play(strip, action, slot)
    strip.name, strip.use_sync_length = name, False  # Blender 4.3 names it after the action.
    end = max(end, start + 1)
    for _ in range(2):  # Each end is clamped by where the other is at the time.
        strip.action_frame_start, strip.action_frame_end = start, end
    strip.frame_start_ui = start
    return strip


def strength_of(owner: Any, strip: Any) -> dict[str, Any]:
    """How much of a strip plays, as values that outlast it."""
    track, keyed = track_of(owner, strip), strip.fcurves.find("influence")
    strength = {name: getattr(strip, name) for name in _STRENGTH}
    strength["mute"] |= bool(track and track.mute)
    if keyed and strip.use_animated_influence:
        strength |= {"influence": strip.influence, "keys": curves.read(keyed)}
    return strength


def set_strength(strip: Any, strength: dict[str, Any]) -> None:
    for name in _STRENGTH:
        setattr(strip, name, strength[name])
    if "keys" in strength:
        strip.influence, strip.use_animated_influence = strength["influence"], True
        curves.write(strip.fcurves.find("influence"), strength["keys"])


def is_linked(owner: Any, strip: Any) -> bool:
    """Whether it is the linked file's, and so would be back on reopening if it were removed."""
    track, override = track_of(owner, strip), owner.override_library
    linked = override and override.reference.animation_data
    return (
        bool(track and linked)
        and track in owner.animation_data.nla_tracks[: len(linked.nla_tracks)]
    )


def remove(owner: Any, strip: Any) -> None:
    if not (track := track_of(owner, strip)):
        strip.action, strip.mute = None, True  # Python cannot take a strip out of a meta strip.
    elif is_linked(owner, strip):
        track.mute = True
    else:
        track.strips.remove(strip)
        if not track.strips:
            owner.animation_data.nla_tracks.remove(track)
