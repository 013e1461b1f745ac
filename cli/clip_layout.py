"""Laying clips out in the NLA as each exporter needs them. It changes the scene for good."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import bpy
from bpy.types import ID, NlaStrip, NlaTrack, Scene

from .. import compat
from ..scene.bake import clips
from ..scene.bake.clips import Clip
from ..scene.keys.actions import Played


@contextmanager
def for_gltf(scene: Scene, every: Sequence[Clip]) -> Iterator[None]:
    """The exporter makes one clip of all the tracks that have the same name.

    It plays one object's track at a time. That object may follow another, so a handler has the rest
    play their part of the same clip.
    """
    with _cleared(scene, every) as switch:
        tracks = [
            (owner, clip, _add_track(owner, clip, played)[0])
            for clip in every
            for owner, played in clip.parts.items()
        ]
        playing = []

        def put_on(*_: object) -> None:
            due = [(owner, clip) for owner, clip, track in tracks if not track.mute]
            if due != playing:
                playing[:] = due
                parts = due[0][1].parts if len(due) == 1 else {}
                for owner in switch.owners:
                    is_played = parts and owner in parts and owner != due[0][0]
                    compat.play(
                        compat.animation_of(owner), *(parts[owner] if is_played else Played())
                    )

        with on_each_frame(put_on):
            yield


@contextmanager
def on_each_frame(handler: Callable[..., None]) -> Iterator[None]:
    bpy.app.handlers.frame_change_pre.append(handler)
    try:
        yield
    finally:
        bpy.app.handlers.frame_change_pre.remove(handler)


@contextmanager
def for_fbx(scene: Scene, every: Sequence[Clip]) -> Iterator[None]:
    """The exporter plays the scene once for each strip of an object, with the others muted.

    It cannot pair strips on several objects, or on shape keys. So one object has a strip for
    each clip, and a handler puts the whole clip on when that strip's turn comes.
    """
    with _cleared(scene, every) as switch:
        holder = next(each for each in switch.owners if each.id_type == "OBJECT")
        marker = Played(action := bpy.data.actions.new("Clip"), compat.add_slot(action, holder))
        strips, playing = [_add_track(holder, clip, marker)[1] for clip in every], []

        def put_on(*_: object) -> None:
            due = [clip for clip, strip in zip(every, strips, strict=True) if not strip.mute]
            if len(due) == 1 and (due != playing or not compat.animation_of(holder).action):
                playing[:] = due
                switch.play(due[0])

        for track in compat.animation_of(holder).nla_tracks:
            track.mute = False
        with on_each_frame(put_on):
            yield


@contextmanager
def _cleared(scene: Scene, every: Sequence[Clip]) -> Iterator[clips.Switch]:
    owners = [each for each in clips.owners_in(scene) if compat.players(each)]
    with clips.switching(scene, every, owners) as switch:
        switch.play(Clip("", {}, (0, 0)))
        for animation in filter(None, map(compat.animation_of, switch.owners)):
            animation.use_nla = True
            for track in list(animation.nla_tracks):
                animation.nla_tracks.remove(track)
        yield switch


def _add_track(owner: ID, clip: Clip, played: Played) -> tuple[NlaTrack, NlaStrip]:
    assert played.action
    track, (start, end) = compat.animation_of(owner).nla_tracks.new(), clip.frames
    strip = track.strips.new(clip.name, start, played.action)
    track.name, track.mute, strip.name = clip.name, True, clip.name
    compat.play(strip, *played)
    for _ in range(2):  # Each end is clamped by where the other is at the time.
        strip.action_frame_start, strip.action_frame_end = start, end
    strip.frame_start_ui = start
    return track, strip
