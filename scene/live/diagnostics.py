"""What is wrong, as far as the cache has got. None of it starts any work, or changes anything."""

import math
from collections.abc import Iterator

import numpy as np

from ...engine.arrays import Bools, length
from ...engine.attention.perception import AT_THE_EYES
from ...engine.geometry import angle_between
from ...engine.given_head import own_face
from ...engine.inputs import NOTHING
from ...engine.looks import Reason
from ...engine.notes.value import Cue, KeptLook
from ...errors import Problem
from ..bake import status
from ..properties import settings, take_range
from ..read import speech_sources
from ..read.frame_range import FrameRange
from . import keyed_gaze, shown
from .cache import GazeCache

MISSED = math.radians(3)
OUT_OF_REACH = math.radians(8)
RESISTED = math.radians(5)


def cue_faults(cache: GazeCache, row: int) -> dict[int, str]:
    """By place in the list: why a cue is skipped, or cannot be met."""
    faults, cues = _faults_by_id(cache, row), cache.description.notes[row].notes.cues
    return {index: faults[cue.id] for index, cue in enumerate(cues) if cue.id in faults}


def _faults_by_id(cache: GazeCache, row: int) -> dict[int, str]:
    faults, frame_range = dict(cache.description.notes[row].faults), cache.description.frame_range
    solved, character = cache.motion.solved(row), cache.description.characters[row]
    if not solved.any() or not cache.has_takes(1):
        return faults
    turns = cache.takes[row].turn_list.turns
    misses = solved & (cache.motion.channels(row)["miss"][:, 0] > MISSED)
    misses &= cache.arrays.influence(row, slice(frame_range.frames)) > 0.99
    in_seam = _moved_by_loop(cache, row)
    for look in cache.takes[row].looks:
        has_place = look.target != NOTHING or look.point
        if look.reason != Reason.CUE or look.note is None or look.note in faults or not has_place:
            continue
        if look.style.head_share not in (None, 1) and not character.parameters["has_eyes"]:
            continue  # It was asked to turn only part of the way.
        first = look.start + round(look.details.settle_time * frame_range.fps)
        # The turn to the next cue may take the last of its frames.
        following = turns["frame"][turns["frame"] > look.start]
        missed = np.flatnonzero(misses[first : min([look.stop, *following[:1]])])
        if in_seam[look.start : look.stop].any():
            faults[look.note] = (
                "Loop turns the gaze back to the first frame's before it ends. "
                "End it sooner, or hold the same target on the first frame."
            )
        elif len(missed):
            is_held = look.style.head_share is not None or look.style.parts is not None
            remedy = "Raise its Head Share, move" if is_held else "Turn the body, move"
            faults[look.note] = (
                f"On frame {frame_range.start + first + missed[0]} its target is beyond the joint "
                f"limits, or too fast. {remedy} the target or widen the limits."
            )
    return faults


def skipped(cache: GazeCache, row: int) -> list[tuple[Cue | KeptLook, str]]:
    """The notes that cannot be played, with why. Those outside the range are simply not in use."""
    checked, frame_range = cache.description.notes[row], cache.description.frame_range
    return [
        (note, checked.faults[note.id])
        for note in (*checked.notes.kept_looks, *checked.notes.cues)
        if note.id in checked.faults and note.overlaps(frame_range.start, frame_range.end)
    ]


def _moved_by_loop(cache: GazeCache, row: int) -> Bools:
    solved = cache.motion.solved(row)
    if not (cache.description.characters[row].loop and solved.all()):
        return np.zeros(len(solved), bool)
    eyes = cache.arrays.all_frames.eyes[: len(solved), row]
    before, after = cache.motion.channels(row), shown.model_channels(cache, row)
    return angle_between(before["gaze"] - eyes, after["gaze"] - eyes) > MISSED


def problems(cache: GazeCache) -> list[Problem]:
    found = list(cache.description.problems)
    for row, character in enumerate(cache.description.characters):
        for note, fault in skipped(cache, row):
            if isinstance(note, KeptLook):
                name, frames = character.obj.name, f"frames {note.start} to {note.end}"
                message = f"The kept look of '{name}' on {frames} is skipped. {fault}"
                found.append(
                    Problem(message, name, "attention.release_skipped", "Release Skipped Looks")
                )
    if cache.rows and cache.has_takes(1) and cache.arrays.done:
        frames = slice(min(cache.arrays.done, cache.all_frames.stop))
        for row in cache.rows.values():
            found += _of_character(cache, row, frames)
        found += _of_targets(cache, frames)
    return list(dict.fromkeys(found))


def _of_character(cache: GazeCache, row: int, frames: slice) -> Iterator[Problem]:
    description, scene = cache.description, cache.arrays.all_frames
    name = description.characters[row].obj.name
    if shown.saved_take(cache, row):
        yield Problem(
            f"'{name}' plays its take as it was saved, by another version. "
            "An edit that changes its gaze brings in this version's take.",
            name,
            "attention.update_take",
            "Update Take",
        )
    if description.characters[row].loop and take_range.is_narrowed(cache.scene):
        first, last = take_range.of(cache.scene)
        message = f"'{name}' loops over frames {first} to {last}. Fit the take to loop over fewer."
        yield Problem(message, name, "attention.fit_take", "Fit Take to Range")
    if description.characters[row].own_face:
        yield from _left_alone(cache, row)
    if any(speech_sources.moved(description.characters[row].obj, cache.scene)):
        message = f"A sound strip has moved since the speech of '{name}' was keyed from it."
        yield Problem(message, name, "attention.follow_speech", "Follow the Strips")
    yield from _missed_sounds(cache, row)
    if keyed_gaze.is_doubled(cache, row):
        yield keyed_gaze.problem(description.characters[row].obj)
    yield from status.problems(description.characters[row].obj)
    if cache.arrays.zero_scaled[frames, row].any():
        yield Problem(
            f"'{name}' is scaled to zero, and has no gaze while it is. Give it a size.", name
        )
    resisted = cache.motion.channels(row).get("resisted")
    worst = () if resisted is None else resisted[cache.motion.solved(row)].max(0, initial=0)
    for part, error in zip(("head", "eyes"), worst, strict=False):
        if error > RESISTED:
            yield Problem(
                f"A constraint or driver keeps the {part} of '{name}' from turning, by up to "
                f"{math.degrees(error):.0f}°. Mute or ease it, or choose the control under Rig.",
                name,
            )
    columns = np.flatnonzero(description.perceives[row])
    distances = length(scene.points[0, columns] - scene.eyes[0, row])
    is_idle = all(look.target == NOTHING for look in cache.takes[row].looks)
    sight = description.characters[row].parameters["max_distance"]
    if len(columns) and is_idle and isinstance(sight, float) and distances.min() > sight:
        yield Problem(
            f"All that is tagged is too far for '{name}' to see. Raise its Distance.", name
        )
    for column in columns[distances < AT_THE_EYES * scene.units_per_metre[0, row]]:
        other = description.targets[column].owner.name
        yield Problem(f"'{other}' is right at the eyes of '{name}'. Move it away.", other)


def _missed_sounds(cache: GazeCache, row: int) -> Iterator[Problem]:
    solved, character = cache.motion.solved(row), cache.description.characters[row]
    for look in cache.takes[row].looks if solved.all() else ():
        misses = cache.motion.channels(row)["miss"][look.start : look.stop]
        is_whole = len(misses) > cache.description.frame_range.fps
        if look.reason == Reason.SOUND and is_whole and misses.min() > OUT_OF_REACH:
            if cache.arrays.influence(row, slice(look.start, look.stop)).min() < 0.99:
                continue
            frame, name = cache.description.frame_range.start + look.start, character.obj.name
            yield Problem(
                f"On frame {frame}, '{name}' cannot turn far enough to see a sound, by "
                f"{math.degrees(misses.min()):.0f}°. Turn the body, or widen the limits.",
                name,
            )
            return


def _left_alone(cache: GazeCache, row: int) -> Iterator[Problem]:
    frame_range, name = cache.description.frame_range, cache.description.characters[row].obj.name
    for what, found, remedy in (
        ("eye motion", own_face.eyes_move, "A cue still takes the eyes."),
        ("blinks", own_face.lids_blink, "You can still add one."),
    ):
        frames = np.flatnonzero(found(cache.inputs, row)[: frame_range.frames]) + frame_range.start
        if len(frames):
            message = (
                f"'{name}' has its own {what} between frames {frames[0]} and {frames[-1]}. "
                f"That is left alone, and none is added to it. {remedy}"
            )
            yield Problem(message, name, is_notice=True)


def _of_targets(cache: GazeCache, frames: slice) -> Iterator[Problem]:
    targets, boxes = cache.description.targets, cache.arrays.all_frames.boxes[frames]
    for column, target in enumerate(targets):
        if target.is_tagged and target.parts and not boxes[:, column, :, :3].any():
            name = target.owner.name
            yield Problem(f"'{name}' has no size. Give it a scale, or untag it.", name)
    sampled = {probe.uid for target in targets for probe in target.probes()}
    trouble = cache.samples.images.trouble
    if images := sorted({name for uid in sampled for name in trouble.get(uid, ())}):
        others = f" and {len(images) - 1} more" if images[1:] else ""
        message = f"Image '{images[0]}'{others} cannot be read, so the material's color is used."
        yield Problem(message, "", "file.find_missing_files", "Find Missing Files")


def is_bake_out_of_date(cache: GazeCache, row: int) -> bool:
    """A bake counts as current until the cache has covered the whole range."""
    character = cache.description.characters[row]
    if not (settings.is_baked(character.obj) and cache.motion.solved(row).all()):
        return False
    channels, frame_range = shown.channels(cache, row), cache.description.frame_range
    return not status.is_current(character, channels, frame_range, FrameRange.shown(cache.scene))
