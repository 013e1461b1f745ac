"""Directing: cues, the manual target, and locking approved frames."""

import math
from collections.abc import Sequence
from typing import Any

from bpy.types import Object

from ..errors import AttentionError
from ..scene.live import layers, scheduler, shown, solve
from ..scene.live.results import Results
from ..scene.properties import lock as locks
from ..scene.properties import settings
from ..scene.properties.settings import CueSettings
from ..scene.read.frame_range import FrameRange
from . import checks
from .checks import Armatures

GLANCE = 0.6  # Seconds that a manual target is held.


def add_cue(
    armature: Armatures,
    target: Object | Sequence[float] | None = None,
    start: int | None = None,
    end: int | None = None,
    **values: Any,
) -> CueSettings:
    """Have the gaze on `target`, an object or a point, by `start` and through `end`.

    Also takes `kind`, `bone`, `stagger` and any style. Given several characters, it returns the
    last one's cue.
    """
    rigs = checks.characters(armature)
    scene = checks.scene_of(rigs[0])
    start = scene.frame_current if start is None else checks.frame("start", start)
    end = start + round(FrameRange.of(scene).fps) if end is None else checks.frame("end", end)
    if end < start:
        raise AttentionError(
            f"The cue ends on frame {end}, before it starts on {start}. Swap them."
        )
    if target is None or isinstance(target, Object | str):
        values = {"kind": "LOOK_AT" if target else "LOOK_AHEAD", "target": target} | values
    else:
        values = {"kind": "LOOK_AT_POINT", "point": target} | values
    values = checks.style(values)
    aim, bone = values.get("target"), values.get("bone")
    if values["kind"] in {"LOOK_AT", "IGNORE"} and not aim:
        raise AttentionError(f"A {values['kind']} cue needs an object as its target. Pass one.")
    if bone and not (aim and aim.pose and bone in aim.pose.bones):
        raise AttentionError(f"The target has no bone '{bone}'. Choose one of its bones.")
    with scheduler.writing_notes():
        cues = [_new_cue(rig, values | {"start": start, "end": end}) for rig in rigs]
    return cues[-1]


def _new_cue(rig: Object, values: dict[str, Any]) -> CueSettings:
    stored = settings.character(rig)
    cue = stored.cues.add()
    checks.assign(cue, values)
    stored.active_cue = len(stored.cues) - 1
    return cue


def remove_cue(armature: Object, index: int) -> None:
    rig = checks.character(armature)
    stored = settings.character(rig)
    if index not in range(len(stored.cues)):
        raise AttentionError(f"'{rig.name}' has {len(stored.cues)} cues. Count them from 0.")
    try:
        stored.cues.remove(int(index))
    except TypeError:
        raise AttentionError(
            "That cue comes from the linked file. Switch it off instead."
        ) from None
    stored.active_cue = min(stored.active_cue, len(stored.cues) - 1)
    scheduler.changed(only_settings=True)


def set_target(armature: Object, point: Sequence[float], frame: int | None = None) -> CueSettings:
    """Glance at a point: a short cue, or a change to the one that is already at that frame."""
    rig = checks.character(armature)
    scene = checks.scene_of(rig)
    frame = scene.frame_current if frame is None else checks.frame("frame", frame)
    for cue in reversed(settings.character(rig).cues):
        if (
            cue.is_manual
            and not cue.rides_along
            and cue.kind == "LOOK_AT_POINT"
            and cue.enabled
            and cue.start <= frame <= cue.end
        ):
            with scheduler.writing_notes():
                checks.assign(cue, checks.values(CueSettings, {"point": point}))
            return cue
    cue = add_cue(rig, point, frame, frame + round(GLANCE * FrameRange.of(scene).fps))
    cue.is_manual = True
    return cue


def lock(armature: Armatures, frame: int | None = None) -> None:
    """Keep the gaze up to and including `frame` as it is now, whatever is changed later."""
    rigs, approved = checks.characters(armature), []
    with scheduler.working(checks.scene_of(rigs[0])) as cache:
        frame_range = cache.description.frame_range
        last = checks.frame_in(
            frame_range, "frame", cache.scene.frame_current if frame is None else frame
        )
        rows = [checks.row_of(cache, rig) for rig in rigs]
        solve.finish(layers.update_layers(cache, cache.all_frames))
        count = frame_range.index(last) + math.ceil(locks.FADE * frame_range.fps) + 2
        results = Results(cache)
        for row in rows:
            channels = {role: values[:count] for role, values in shown.channels(cache, row).items()}
            looks = [
                (n, a, min(b, last), why) for n, a, b, why in results.named_looks(row) if a <= last
            ]
            targets = {
                e.look.target.name: e.look.target for e in results.looks(row) if e.look.target
            }
            text = locks.dumps(locks.Lock(frame_range.start, last, channels, looks))
            approved.append((text, {name: targets[name] for name, *_ in looks if name}))
    for rig, each in zip(rigs, approved, strict=True):
        _set_lock(rig, *each)


def unlock(armature: Armatures) -> None:
    for rig in checks.characters(armature):
        _set_lock(rig, "", {})


def _set_lock(rig: Object, text: str, targets: dict[str, Any]) -> None:
    stored = settings.character(rig)
    stored.lock = text
    locks.store_targets(stored.lock_targets, targets)
    rig.update_tag()
    scheduler.changed()
