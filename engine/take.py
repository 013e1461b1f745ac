"""A take: the looks that attention chose, with every overlay on them, ready for motion."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from . import blinks, gestures
from .arrays import Bools, Ints, shifted
from .body_motion import BodyMotion
from .given_head import looks as given_looks
from .given_head import own_face
from .inputs import EngineInput, frames_needed
from .looks import SHORTEST, Blink, Look, Reason, during, lay_over
from .motion import arrival, jumps, planning
from .motion.blinks import frames_of
from .motion.goals import Goals
from .motion.turns import by_frame
from .overlays import conversation, cues, following, kept_looks, loops, reaching, retakes, sounds
from .overlays.cues import CuedLook
from .overlays.retakes import Retake
from .overlays.viewpoint import Viewpoint
from .settings import AttentionSettings, MotionSettings
from .turn_timing import TURN_OVER

# Seconds of looks, past a frame, that bear on its pose.
CHOICE_LOOKAHEAD = arrival.LONGEST_LEAD + SHORTEST + 0.3
PAST_THE_END = SHORTEST + 0.1  # No cue arrives past the range, so there this is enough.
SPARE_FRAMES = 2  # A speed is taken from the frames on either side.


@dataclass(frozen=True)
class Direction:
    """One character's notes in the engine's terms, with frames counted from the take's start."""

    retakes: tuple[Retake, ...] = ()
    kept: tuple[Look, ...] = ()
    cues: tuple[CuedLook, ...] = ()
    blinks: tuple[Blink, ...] = ()
    blink_gaps: tuple[tuple[int, int], ...] = ()
    placed: tuple[gestures.Gesture, ...] = ()
    delays: tuple[tuple[int, int], ...] = ()  # From each frame on, chance comes these frames later.
    loop: loops.Loop | None = None
    locked: tuple[Look, ...] = ()  # What neighbours see it look at, on frames that are locked.

    def clock(self, frames: int) -> Ints:
        every = np.arange(frames)
        return every - sum((by * (every >= frame) for frame, by in self.delays), 0)


@dataclass(frozen=True)
class Take:
    looks: list[Look]
    uncued: list[Look]  # The same, with what lies under the cues.
    blinks: list[Blink]
    turn_list: planning.TurnList
    beats: gestures.Beats

    @property
    def frames(self) -> int:
        return self.looks[-1].stop

    def frames_on(self, targets: Ints) -> Bools:
        """(F,): when the goal is one of these targets."""
        turns = self.turn_list.turns
        return np.repeat(
            np.isin(turns["target"], targets), np.diff(turns["frame"], append=self.frames)
        )


def frames_to_choose(stop: int, frames: int, fps: float) -> int:
    """How far the looks must go to settle the poses before `stop`, in a range of `frames`."""
    return min(stop + int(CHOICE_LOOKAHEAD * fps), frames + int(PAST_THE_END * fps)) + SPARE_FRAMES


Chosen = Callable[[int, int], list[Look]]  # Attention's looks, for a character and a seed.


@dataclass(frozen=True)
class Unkept:
    """One character's looks before what is kept or cued is laid on."""

    view: Viewpoint
    looks: list[Look]
    blinks: list[Blink]  # Those that reflexes bring.
    motion: MotionSettings
    wide_turns: Ints  # The frames on which a given head sets off on one.


def unkept(
    inputs: EngineInput,
    directions: Mapping[int, Direction],
    chosen: Chosen,
    frames: int,
    follows: Mapping[int, list[Look]] | None,
) -> Iterator[Unkept]:
    """Lay conversation, reflexes and retakes over the looks that attention chose.

    `follows` has the looks with which each follows a neighbour. None leaves out those and the
    looks that lead the hands, which gives the looks that neighbours react to.
    """
    fps, stop = inputs.fps, frames_needed(frames / inputs.fps, inputs.fps)
    for rows in map(np.array, inputs.travelling_together(directions)):
        scene = inputs.scene_for(rows, 0, stop)
        body, motion = BodyMotion.of(scene), inputs.parameters.motion(rows, stop, fps)
        attention = inputs.parameters.attention(rows, stop)
        reflexes = inputs.parameters.reflexes(rows, stop)
        for at, row in enumerate(rows.tolist()):
            one = slice(at, at + 1)
            clock = directions[row].clock(stop)
            view = Viewpoint(row, frames, scene.cut(0, stop, one), body.only(one), clock)
            heard = sounds.reactions(inputs, view, int(reflexes.seed[at]), reflexes.use_sounds[at])
            contacts = [] if follows is None else reaching.contacts(inputs, view)
            loop = directions[row].loop
            laid = loops.wrapped_round(heard.looks, loop, fps) if loop else heard.looks
            laid = [*laid, *(follows or {}).get(row, ())]
            settings = attention.only(one), motion.only(one)
            own = partial(_with_seed, inputs, view, *settings, chosen, laid, contacts)
            looks, wide_turns = own(int(attention.seed[at]))
            for retake in directions[row].retakes:
                looks = retakes.overlay(looks, retake, own(retake.seed)[0], fps)
            yield Unkept(view, looks, heard.blinks, settings[1], wide_turns)


def _with_seed(
    inputs: EngineInput,
    view: Viewpoint,
    settings: AttentionSettings,
    motion: MotionSettings,
    chosen: Chosen,
    reflex_looks: list[Look],
    contacts: list[reaching.Contact],
    seed: int,
) -> tuple[list[Look], Ints]:
    settings, shortest = replace(settings, seed=np.array([seed])), SHORTEST * view.fps
    if inputs.has_given_head(view.row):
        # Whether it turns to a voice or a sound has been decided by its animation.
        looks, wide_turns = given_looks.read(inputs, view, settings, motion.darts)
    else:
        looks = conversation.overlay(chosen(view.row, seed), inputs, view, settings, motion)
        looks = lay_over(looks, during(reflex_looks, 0, view.frames), shortest)
        wide_turns = np.zeros(0, int)
    reaches = list(reaching.looks_at(contacts, looks, view, seed))
    return lay_over(looks, during(reaches, 0, view.frames), shortest), wide_turns


def followers(
    inputs: EngineInput, batches: Sequence[Mapping[int, Direction]], chosen: Chosen, frames: int
) -> dict[int, list[Look]]:
    """The looks with which each follows a neighbour. The batches must have everyone."""
    everyone = {}
    for batch in batches:
        for each in unkept(inputs, batch, chosen, frames, None):
            own = batch[each.view.row]
            looks = _cued(each.looks, own, each, inputs)
            everyone[each.view.row] = following.neighbour(looks, own.kept, own.locked, each.view)
    settings = inputs.parameters.reflexes(np.arange(len(everyone)), frames)
    return following.waves(inputs, everyone, settings, frames)


def direct(inputs: EngineInput, each: Unkept, own: Direction) -> Take:
    view, frames, fps = each.view, each.view.frames, inputs.fps
    uncued = kept_looks.overlay(each.looks, own.kept, fps)
    if view.row in inputs.own_eyes:
        uncued = given_looks.with_own_eyes(uncued, inputs, view.row)
    looks = _cued(uncued, own, each, inputs)
    goals = Goals(view.scene, view.body, each.motion)
    turn_list = planning.plan(
        [_sparing_chest(e, inputs, view.row) for e in looks], goals, view.clock, inputs.is_face
    )

    seeds = by_frame(turn_list.turns, np.arange(frames))["seed"]
    rate, speaking = goals.settings.blink_rate, view.scene.speaking[:frames, 0]
    heard = view.scene.voices[:frames, inputs.hears[view.row].nonzero()[0]]
    talk = speaking | heard.any(axis=1)
    pauses = shifted(talk, -1) & ~talk | shifted(speaking, -1) & ~speaking
    shifts = turn_list.shifts * (not inputs.has_given_head(view.row))
    automatic = blinks.automatic(seeds, rate, shifts, speaking, pauses, fps)
    automatic = blinks.with_turns(automatic, each.wide_turns, seeds, rate, fps)
    automatic = kept_looks.with_reflex_blinks(automatic, each.blinks, fps)
    if view.row in inputs.own_lids:
        has_own = own_face.lids_blink(inputs, view.row)
        automatic = [blink for blink in automatic if not has_own.take(blink.frame, mode="clip")]
    every = kept_looks.overlay_blinks(automatic, own.blinks, own.blink_gaps, fps)
    beats = gestures.beats(inputs, view, each.motion, seeds, each.blinks, own.placed)
    return Take(looks, uncued, every, turn_list, beats)


def _cued(looks: list[Look], own: Direction, each: Unkept, inputs: EngineInput) -> list[Look]:
    view = each.view
    # A given head comes round to its first frame by itself, and the eyes with it.
    loop = None if inputs.has_given_head(view.row) else own.loop
    closing = loops.closing_cues(looks, own.cues, loop, view.fps) if loop else []
    return cues.overlay(looks, [*own.cues, *closing], view, each.motion)


def _sparing_chest(look: Look, inputs: EngineInput, row: int) -> Look:
    """The chest cannot turn toward what it carries, and would take a hand off its mark."""
    is_spared = inputs.on_chest[look.target] == row or look.reason == Reason.REACHING
    if not is_spared or look.style.chest_share is not None:
        return look
    return replace(look, style=replace(look.style, chest_share=0.0))


def changed_frames(old: Take, new: Take, frames: int, fps: float) -> Bools:
    """(frames,): where the two may give different poses."""
    size = max(old.frames, new.frames, frames)
    goals, (a, b) = np.zeros(size, bool), (old.turn_list, new.turn_list)
    for own, other in ((a.turns, b.turns), (b.turns, a.turns)):
        known, stops = {turn.tobytes() for turn in other}, [*own["frame"][1:], size]
        for turn, stop in zip(own, stops, strict=True):
            if turn.tobytes() not in known:
                goals[turn["frame"] : stop] = True
    shared = min(old.frames, new.frames)
    goals[:shared] |= a.sides[:shared] != b.sides[:shared]
    goals[:shared] |= a.clock[:shared] != b.clock[:shared]
    goals[shared:] = True
    changed = reach_of(goals, old, fps) | reach_of(goals, new, fps)
    for blink in set(old.blinks) ^ set(new.blinks):
        moved = frames_of(blink, fps)
        changed[max(moved.start, 0) : max(moved.stop, 0)] = True
    return changed[:frames] | gestures.changed_frames(old.beats, new.beats, frames, fps)


def reach_of(goals: Bools, take: Take, fps: float) -> Bools:
    """The frames whose pose depends on the goal on any of the given ones."""
    turns = take.turn_list.turns
    after = TURN_OVER + np.nanmax(turns["turn_time"], initial=0)
    after += planning.LINGERING
    after += arrival.LONGEST_LEAD if turns["arrives"].any() else 0
    counts, frames = np.append(0, np.cumsum(goals)), np.arange(len(goals))
    first = frames - int(after * fps) - SPARE_FRAMES
    last = frames + int(jumps.HURRY * fps) + SPARE_FRAMES + 1
    return counts.take(last, mode="clip") > counts.take(first, mode="clip")
