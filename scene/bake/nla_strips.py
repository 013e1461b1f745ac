"""The two strips that a bake may add: the user's action pushed down, and the gaze on top of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from bpy.types import NlaStrip, NlaTrack

from ... import compat
from ..keys import actions, curves
from ..keys.actions import Played, Player
from ..properties.bake import Owner

BODY_TRACK, GAZE_TRACK = "Body (under gaze)", "Gaze"
PLAYBACK = {"action_blend_type": "REPLACE", "action_influence": 1.0, "action_extrapolation": "HOLD"}
_TIMING = ("frame_start", "frame_end", "action_frame_start", "action_frame_end", "scale", "repeat")
_STRENGTH = ("mute", "blend_in", "blend_out")

Playback = dict[str, str | float]
Signature = list[list[str | float]]  # All that decides how a strip plays its action.


def playback_of(owner: Owner) -> Playback:
    animation = owner.animation_data
    return {name: getattr(animation, name, value) for name, value in PLAYBACK.items()}


def set_playback(owner: Owner, playback: Playback) -> None:
    for name, value in playback.items():
        setattr(owner.animation_data, name, value)


def replaces(owner: Owner) -> bool:
    """Whether a key in the active action is the final value of its channel, on every frame."""
    return not compat.uses_nla(owner) or playback_of(owner) == PLAYBACK


def track_of(owner: Owner, strip: NlaStrip) -> NlaTrack | None:
    """None for a strip inside a meta strip."""
    return next((t for t in owner.animation_data.nla_tracks if strip in t.strips.values()), None)


def signature(owner: Owner, strip: NlaStrip) -> Signature:
    track = track_of(owner, strip)
    return [
        [round(getattr(strip, name), 3) for name in _TIMING],
        [getattr(strip, name) for name in (*_STRENGTH, "blend_type", "extrapolation")],
        [strip.use_reverse, strip.use_animated_time, len(strip.modifiers), not track or track.mute],
        [strip.use_animated_influence and curves.digest(curve) for curve in strip.fcurves],
    ]


def top_body_strip(owner: Owner, gaze: Sequence[Player] = ()) -> NlaStrip | None:
    """The strip that a bake pushed down, if nothing but the `gaze` plays beside it or above it."""
    tracks = [t for t in owner.animation_data.nla_tracks if not t.mute]
    tracks = [track for track in tracks if any(each not in gaze for each in track.strips)]
    strips = list(tracks[-1].strips) if tracks else []
    is_body = len(strips) == 1 and strips[0].name.startswith(BODY_TRACK) and strips[0].action
    return strips[0] if is_body else None


def plays_like_an_action(strip: NlaStrip) -> bool:
    """Whether it is neither retimed nor faded."""
    is_retimed = (
        strip.use_reverse or strip.use_animated_time or (strip.scale, strip.repeat) != (1, 1)
    )
    is_moved = abs(strip.frame_start - strip.action_frame_start) > 1e-3
    is_faded = strip.mute or strip.blend_in or strip.blend_out or strip.modifiers
    return not (is_retimed or is_moved or is_faded)


def is_opaque(strip: NlaStrip) -> bool:
    """Whether it hides what is below it."""
    return strip.blend_type == "REPLACE" and not strip.use_animated_influence


def push_down(owner: Owner, first: float, last: float) -> NlaStrip | None:
    """Move any active action into a strip that plays the same, at least between these frames."""
    animation, strip = owner.animation_data, None
    playback = playback_of(owner) if compat.uses_nla(owner) else PLAYBACK
    if action := (played := Played.by(animation)).action:
        (start, end), holds = actions.active_range(action), playback["action_extrapolation"]
        keys = action.curve_frame_range
        if holds != "NOTHING" or math.isinf(end):
            end = max(keys[1], last + 1)
        if holds == "HOLD" or math.isinf(start):
            start = min(keys[0], first - 1)
        below = top_body_strip(owner)
        if below and playback == PLAYBACK and _can_take_more(owner, below, first, last):
            # One strip holds both, or each round of keying and baking would add a track.
            played = _merged(Played.by(below), played)
            start, end = min(start, below.frame_start), max(end, below.frame_end)
            remove(owner, below)
        strip = add(owner, BODY_TRACK, played, start, end)
        if playback != PLAYBACK:
            strip.blend_type = animation.action_blend_type
            strip.extrapolation = animation.action_extrapolation
            strip.influence = animation.action_influence
            strip.use_animated_influence = animation.action_influence < 1
    animation.action, animation.use_nla = None, True
    set_playback(owner, PLAYBACK)
    return strip


def _can_take_more(owner: Owner, strip: NlaStrip, first: float, last: float) -> bool:
    return (
        plays_like_an_action(strip)
        and is_opaque(strip)
        and strip.frame_start <= first <= last <= strip.frame_end
        and (not compat.HAS_SLOTS or strip.action_slot is not None)
        and not is_linked(owner, strip)
    )


def _merged(below: Played, above: Played) -> Played:
    """A new action that plays as one of these does over the other. Both stay in the file."""
    merged = below.copy()
    merged.copy_in(above.curves)
    for each in (below.action, above.action):
        if each.users == 1:
            actions.keep(each)
    return merged


def add(owner: Owner, name: str, played: Played, start: float, end: float) -> NlaStrip:
    assert played.action
    tracks = owner.animation_data.nla_tracks
    track = tracks.new(prev=tracks[-1] if tracks else None)
    track.name = name
    strip = track.strips.new(name, int(start), played.action)
    compat.play(strip, *played)
    strip.name, strip.use_sync_length = name, False  # Blender 4.3 names it after the action.
    end = max(end, start + 1)
    for _ in range(2):  # Each end is clamped by where the other is at the time.
        strip.action_frame_start, strip.action_frame_end = start, end
    strip.frame_start_ui = start
    return strip


@dataclass(frozen=True)
class Strength:
    """How much of a strip plays, as values that outlast the strip."""

    settings: dict[str, float]
    influence: curves.Keys | None

    @classmethod
    def of(cls, owner: Owner, strip: NlaStrip) -> "Strength":
        track, keyed = track_of(owner, strip), strip.fcurves.find("influence")
        names = (*_STRENGTH, "influence", "use_animated_influence")
        settings = {name: getattr(strip, name) for name in names}
        settings["mute"] |= bool(track and track.mute)
        return cls(settings, curves.read(keyed) if keyed and strip.use_animated_influence else None)

    def give_to(self, strip: NlaStrip) -> None:
        for name, value in self.settings.items():
            setattr(strip, name, value)
        if self.influence and (curve := strip.fcurves.find("influence")):
            curves.write(curve, self.influence)


def is_linked(owner: Owner, strip: NlaStrip) -> bool:
    """Whether it is the linked file's, and so would be back on reopening if it were removed."""
    track, override = track_of(owner, strip), owner.override_library
    linked = override and cast(Owner, override.reference).animation_data
    return (
        bool(track and linked)
        and track in owner.animation_data.nla_tracks[: len(linked.nla_tracks)]
    )


def remove(owner: Owner, strip: NlaStrip) -> None:
    if not (track := track_of(owner, strip)):
        strip.action, strip.mute = None, True  # Python cannot take a strip out of a meta strip.
    elif is_linked(owner, strip):
        track.mute = True
    else:
        track.strips.remove(strip)
        if not track.strips:
            owner.animation_data.nla_tracks.remove(track)
