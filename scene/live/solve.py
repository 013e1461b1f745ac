"""Filling the cache: sample, choose, lay the overlays on, and move.

Each function yields now and then, with how much of its job is done. `time_budget` is the seconds
of sampling between yields.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from ...engine.motion import aim_correction
from ...engine.motion.animate import CharacterMotion, animate
from ...engine.motion.skeleton import PosedSkeleton
from . import measuring
from .cache import GazeCache

POSES_AT_ONCE = 65_000  # Characters times frames; this bounds the memory in use.
FRAMES_AT_ONCE, FEWEST_FRAMES = 2000, 16
MEASURED_AT_ONCE = 48  # For rigs that need correcting, when someone is waiting.
SAMPLED, CHOSEN, SOLVED = 0.3, 0.6, 0.9  # How much of the job is done after each stage.

Work = Iterator[float]


def finish(work: Work) -> None:
    for _ in work:
        pass


def choose_looks(cache: GazeCache, stop: int, time_budget: float = math.inf) -> Work:
    """Bring the takes up to date, as far as the poses before the frame `stop` need them."""
    if not cache.rows or (
        cache.has_takes(stop) and cache.arrays.done >= cache.frames_to_sample(stop)
    ):
        return
    # Samples that are still true cost nothing, so a note does not shorten a take that was whole.
    everything = cache.all_frames.stop
    is_chosen = cache.attention.covers(cache.frames_to_choose(everything))
    stop = everything if is_chosen and cache.has_samples(everything) else stop
    frames, to_sample = cache.frames_to_choose(stop), cache.frames_to_sample(stop)
    for done in cache.samples.advance(cache.sampling_setup(), to_sample, time_budget):
        yield SAMPLED * done / to_sample
    cache.apply_sample_changes()
    for _ in cache.arrays.advance(to_sample):
        yield SAMPLED
    for done in cache.attention.advance(frames):
        yield SAMPLED + (CHOSEN - SAMPLED) * done

    directions = [each.direction for each in cache.description.notes]
    chosen = partial(cache.attention.looks, frames=frames)
    for row, old in cache.takes.advance(cache.inputs, directions, chosen, frames):
        cache.apply_new_take(row, old)
        yield CHOSEN


def solve(
    cache: GazeCache,
    frames: range | None = None,
    time_budget: float = math.inf,
    is_preview: bool = False,
) -> Work:
    """Work out every character's channels on these frames, or on all.

    A preview is of the current frame alone, and may evaluate the user's scene.
    """
    frames, everyone = frames or cache.all_frames, cache.description.characters
    if not everyone:
        return
    yield from choose_looks(cache, frames.stop, time_budget)
    at_once = min(max(POSES_AT_ONCE // len(everyone), FEWEST_FRAMES), FRAMES_AT_ONCE)
    if time_budget < math.inf and not all(e.sampled_body.body.is_simple_chain for e in everyone):
        at_once = min(at_once, MEASURED_AT_ONCE)
    for block in list(cache.motion.unsolved_blocks(frames, at_once, is_preview)):
        for _ in _move(cache, block, is_preview):
            yield CHOSEN + (SOLVED - CHOSEN) * (block.start - frames.start) / len(frames)


def _move(cache: GazeCache, block: slice, is_preview: bool) -> Iterator[None]:
    lacking = cache.motion.lacking(block, is_preview).any(axis=0)
    # Eyes aim at another's face as its own gaze has turned it.
    faces = np.flatnonzero(np.append(lacking, False)[cache.inputs.person])
    for row in np.flatnonzero(~lacking) if len(faces) else ():
        lacking[row] = cache.takes[row].frames_on(faces)[block].any()
    rows = np.flatnonzero(lacking).tolist()
    cache.motion.invalidate(rows, block)

    def skeleton_of(row: int) -> tuple[PosedSkeleton, np.ndarray]:
        return cache.arrays.skeleton(row, block), cache.arrays.influence(row, block)

    takes = {row: (e.turn_list, e.blinks, e.beats) for row in rows for e in [cache.takes[row]]}
    frames, face_shifts = range(block.start, block.stop), cache.motion.face_shifts[block]
    for result in animate(cache.inputs, takes, frames, skeleton_of, face_shifts):
        if result:
            _store_motion(cache, block, *result, is_preview)
        yield
    cache.revision += 1


def _store_motion(
    cache: GazeCache, block: slice, row: int, motion: CharacterMotion, is_preview: bool
) -> None:
    character = cache.description.characters[row]
    for role, lift in character.brow_lifts.items():
        motion.channels[role] = motion.channels["brows"] * (0, 0, 0, *lift)
    is_measured = not character.sampled_body.body.is_simple_chain
    is_preview = is_preview and is_measured and measuring.can_be_in_place(cache, block, row)
    if is_preview:
        measure = partial(measuring.in_place, cache, block, row)
        motion.channels["resisted"] = aim_correction.correct(motion, measure)
    elif is_measured:
        with measuring.on_a_copy(cache, block, row, motion.channels) as measure:
            motion.channels["resisted"] = aim_correction.correct(motion, measure)
    cache.motion.store(row, block, motion.channels, is_preview)
