"""Where the keys of speech and moods go, so that they play as keyed and change nothing else.

A setting gets one curve that has the last word on every frame, in the scene's own time. That curve
starts as what the setting played before, so an edit to it changes only the edited frames.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import cast

import bpy
from bpy.types import ID, Action, AnimData, FCurve, NlaStrip, Object, Scene

from ... import compat
from ...errors import AttentionError
from ..properties import settings
from . import curves, played_settings
from .actions import Played
from .stamps import stamp

TRACK = "Speech and Moods"
_LAYOUT = "visual_attention_strip"  # A custom property on that track's action. See `_layout`.
_IN_FULL = {"action_blend_type": "REPLACE", "action_extrapolation": "HOLD", "action_influence": 1}
_MOOD = "Mood"  # The group of the curves that a mood has added.
_SPEECH = {"attention.speaking", "attention.stress"}

Home = Callable[[Object, str], FCurve]  # Finds or makes the curve of a path in one kind of place.
# A strip bake fills each new curve of the action once. Given the paths, it does so before the edit.
Fill = Callable[[Scene, Object, list[str]], bool]


def path_of(name: str) -> str:
    return f"attention.{name}"


def check(armature: Object, names: Iterable[str]) -> None:
    """Raise if keys on one of these settings could not play."""
    for name in names:
        _home(armature, path_of(name))


def with_moods(armature: Object, names: Iterable[str]) -> list[str]:
    """Those of the settings that a mood has keyed in the action."""
    found = Played.by(armature.animation_data).curves
    every = ((name, found.get((path_of(name), 0))) for name in names)
    return [
        name for name, e in every if e and e.group and e.group.name == _MOOD and curves.plays(e)
    ]


@contextmanager
def editing(scene: Scene, armature: Object, names: list[str], fill: Fill) -> Iterator[list[FCurve]]:
    """Give a curve to edit for each setting. It has no keys if the setting was not animated."""
    paths = [path_of(name) for name in names]
    homes = {path: _home(armature, path) for path in paths}
    if in_action := [path for path in paths if homes[path] is _in_action]:
        own_action(armature)
    fill(scene, armature, [])
    hidden = [path for path in paths if not _is_in_place(armature, path, homes[path])]
    played = played_settings.as_keys(scene, armature, hidden)
    fill(scene, armature, in_action)
    animation = armature.animation_data or armature.animation_data_create()
    found = {path: homes[path](armature, path) for path in paths}
    for path in hidden:
        found[path].keyframe_points.clear()
        curves.clear_modifiers(found[path])
        found[path].mute, found[path].extrapolation = False, "CONSTANT"
        if path in played:
            curves.write(found[path], played[path])
    yield list(found.values())
    if _in_strip in homes.values():
        _fit(animation.nla_tracks[-1].strips[0])
    for curve in found.values():
        curve.update()
        stamp(curve)
        curve.id_data.update_tag()
    armature.update_tag(refresh={"OBJECT", "TIME"})


def _home(armature: Object, path: str) -> Home:
    """Choose the action if keys can play there, since the Dope Sheet then shows them."""
    if not (animation := armature.animation_data):
        return _in_action
    driver, own = animation.drivers.find(path), _action_curve(animation, path)
    if driver and not _is_clock(driver):
        raise AttentionError(
            f"{path.partition('.')[2]} of '{armature.name}' has a driver, which would hide its "
            "keys. Remove it first."
        )
    linked = armature.override_library and compat.animation_of(armature.override_library.reference)
    # An override gets its drivers from the linked file each time that it is opened.
    if linked and linked.drivers.find(path):
        obstacle, remedy = f"its linked file drives {path}", "Remove that driver there"
    elif played_settings.is_isolated(animation):
        obstacle, remedy = "its NLA is in tweak mode or has a solo track", "Switch that off"
    elif own and not played_settings.is_plain(own):
        obstacle, remedy = f"its curve of {path} is muted or modified", "Delete or reset the curve"
    elif _plays_in_full(animation) and _will_play_in_full(armature):
        return _in_action
    elif linked and not own and compat.uses_nla(armature):
        return _in_strip
    else:
        obstacle = "its action does not play in full"
        remedy = "Push the action down, or set it to Replace and Hold with an Influence of 1"
    if linked:
        raise AttentionError(
            f"Keys cannot play on the override '{armature.name}', because {obstacle}. "
            f"{remedy}, and try again."
        )
    return _in_driver


def _plays_in_full(animation: AnimData) -> bool:
    """Whether the active action replaces what is below it on every frame, however long it is."""
    is_usual = {name: getattr(animation, name) for name in _IN_FULL} == _IN_FULL
    return is_usual or not any(track.strips for track in animation.nla_tracks)


def _will_play_in_full(armature: Object) -> bool:
    """Removing a strip bake moves new keys to the user's action, which then plays as it used to."""
    before = settings.bake_record(armature).notes if settings.is_baked(armature) else "{}"
    return json.loads(before or "{}").get("playback", _IN_FULL) == _IN_FULL


def _is_in_place(armature: Object, path: str, home: Home) -> bool:
    """Whether the curve that plays the setting now is the one that will be edited."""
    if compat.find_driver(armature, path):
        return home is _in_driver
    own = armature.animation_data and _action_curve(armature.animation_data, path)
    return home is _in_action and bool(own and own.keyframe_points)


def _action_curve(player: compat.Player, path: str) -> FCurve | None:
    return compat.curves_by_channel(player.action, compat.slot_of(player)).get((path, 0))


def _curve_in(player: compat.Player, action: Action, armature: Object, path: str) -> FCurve:
    if not (slot := compat.slot_of(player)):
        slot = compat.add_slot(action, armature)
    compat.play(player, action, slot)
    if not (curve := _action_curve(player, path)):
        curve = compat.add_curve(action, slot, path, 0, "" if path in _SPEECH else _MOOD)
        if curves.is_muted(curve):
            curve.group = None
    return curve


def _in_action(armature: Object, path: str) -> FCurve:
    animation = armature.animation_data_create()
    if animation.drivers.find(path):
        armature.driver_remove(path)
    action = animation.action or bpy.data.actions.new(f"{armature.name}Action")
    return _curve_in(animation, action, armature, path)


def own_action(armature: Object) -> None:
    """Give it a copy of its action, if keys in that would reach others or could not be saved."""
    if (animation := armature.animation_data) and (action := animation.action):
        is_linked = action.library or action.override_library
        users = bpy.data.user_map(subset=[action])[action] if action.users > 1 else ()
        if is_linked or any(_is_reached(each, animation) for each in users if each != armature):
            slot = compat.slot_name(animation)
            compat.play(animation, copy := action.copy(), compat.find_slot(copy, slot))


def _is_reached(user: ID, keyed: AnimData) -> bool:
    """Whether new keys would change another user of the action, by their values or its length."""
    players = [each for each in compat.players(user) if each.action == keyed.action]
    if not players:
        return isinstance(user, Object)  # It holds the action to play later, as a bake does.
    return any(
        compat.slot_of(each) == compat.slot_of(keyed)
        or (isinstance(each, AnimData) and not _plays_in_full(each))
        for each in players
    )


def _in_driver(armature: Object, path: str) -> FCurve:
    """A driver of `frame` plays its keys as an action would, whatever the NLA does."""
    if not (curve := compat.find_driver(armature, path)):
        curve = cast("FCurve", armature.driver_add(path))
        curve.driver.expression = "frame"
    return curve


def _is_clock(curve: FCurve) -> bool:
    is_frame = curve.driver.type == "SCRIPTED" and curve.driver.expression == "frame"
    return is_frame and bool(curve.keyframe_points) and played_settings.is_plain(curve)


def _in_strip(armature: Object, path: str) -> FCurve:
    """Use the top track if it is ours and untouched, and else add one."""
    tracks = armature.animation_data.nla_tracks
    strip = tracks[-1].strips[0] if len(tracks[-1].strips) == 1 else None
    action = strip.action if strip and not tracks[-1].mute else None
    is_ours = action and action.users == 1 and not action.library
    if not (strip and action and is_ours and action.get(_LAYOUT) == _layout(strip)):
        track, action = tracks.new(prev=tracks[-1]), bpy.data.actions.new(TRACK)
        track.name, strip = TRACK, track.strips.new(TRACK, 0, action)
        strip.blend_type, strip.extrapolation = "REPLACE", "HOLD"
        action[_LAYOUT] = _layout(strip)
    return _curve_in(strip, action, armature, path)


def _fit(strip: NlaStrip) -> None:
    """Make the strip play each key on its own frame."""
    action = cast("Action", strip.action)
    start, end = action.frame_range
    for _ in range(2):  # Each end is clamped by where the other is at the time.
        strip.action_frame_start, strip.action_frame_end = start, max(end, start + 1)
    strip.frame_start_ui = start
    action[_LAYOUT] = _layout(strip)


def _layout(strip: NlaStrip) -> str:
    """The settings that decide how a strip plays, to tell later whether the user changed any."""
    names = "frame_start frame_end action_frame_start action_frame_end blend_in blend_out mute "
    names += "blend_type extrapolation use_reverse use_animated_time use_animated_influence"
    return repr([getattr(strip, name) for name in names.split()] + [len(strip.modifiers)])
