"""Looking at whoever is talked with, breaking eye contact, and taking turns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import noise
from ..arrays import Bools, Floats, Ints, clamp, length, mix, runs, shifted
from ..attention import daydream, decisions
from ..body_motion import STRAIN
from ..camera_avoidance import CameraZone
from ..geometry import angles_of
from ..inputs import NOTHING, EngineInput
from ..looks import SHORTEST, Details, Look, Reason, during, lay_over, rounded, without_short
from ..settings import AttentionSettings, MotionSettings
from .viewpoint import Viewpoint

AWAY_LISTENING, AWAY_SPEAKING = 0.26, 0.56  # Shares of the time, in the middle of a turn.
HEARING_DELAY = 0.2
FORESIGHT = (0.05, 0.35)  # Seconds by which a listener expects the next speaker.
GREETING = 0.9  # Seconds for which a new speaker is then looked at.
LONG_TURN = 1.25  # Seconds. No more than `SCENE_LOOKAHEAD`.
OPENING, OPENING_CHANCE = (1.0, 2.2), 0.88  # How long, and how often, such a turn starts averted.
CLOSING = (0.8, 1.25)  # Seconds before its end at which the speaker is back.
CIRCLE = 2.0  # A speaker shares its gaze among those up to this many times as far as its partner,
IN_FRONT = np.radians(80)  # and no further round than this.
PAUSE = 1.0  # A speaker who begins within these seconds of the last word is expected.
LONGEST_PAUSE = 1.3  # Seconds within one speech.
BEAT, LAPSE = 1.8, 3.0  # Seconds after the last word: they hold each other's eyes, and they stay.
SHY = 0.1  # Under this Eye Contact, it meets nobody's eyes. As near to 1, it never leaves them.
AVERSION = np.radians((16, 30))  # How far aside eye contact is broken to,
AVERSION_PITCH = (-0.55, 0.15)  # and how far down or up, as a share of that.
TO_ONE_SIDE = np.radians(20)  # From a partner further round than this, it is toward the front.
LEFT_TO_EYES = (0.25, 0.8)  # The share of that step which the head does not make.


def overlay(
    looks: Sequence[Look],
    inputs: EngineInput,
    view: Viewpoint,
    settings: AttentionSettings,
    motion: MotionSettings,
) -> list[Look]:
    """`settings` has the seed that `looks` were chosen with."""
    frames, contact = slice(view.frames), _contact(view, motion)
    settings, times = settings.at(frames), view.scene.times[frames]
    zone = CameraZone.of(view.scene, times, settings)
    if (contact < SHY).any():
        shy = (e for e in looks if inputs.is_face[e.target] and contact[e.start] < SHY)
        looks = lay_over(looks, [new for e in shy for new in _averted(e, e.target, view, zone)], 0)
    others = np.flatnonzero(inputs.hears[view.row])
    if not view.scene.speaking.any():  # Only to save work: those who are silent change nothing.
        others = others[view.scene.voices[:, others].any(axis=0)]
    if not (len(others) and settings.use_conversation[0]):
        return list(looks)
    talk = _Talk.of(view, others, motion.earshot)
    partner, away = _partners(inputs, view, others, settings, talk, contact)

    laid: list[Look] = []
    for start, stop in _spells(np.stack([partner, away.astype(int)], axis=1), view.fps):
        if (other := int(partner[start])) == NOTHING:
            continue
        if away[start]:
            for look in without_short(during(looks, start, stop), view.fps):
                is_free = look.target == NOTHING or inputs.hears[view.row, look.target]
                laid += _averted(look, other, view, zone) if is_free else [look]
        else:
            details = _details(int(settings.seed[0]), start / view.fps, settings.use_human_turns[0])
            for first, last in runs(talk.speaking[start:stop]):
                reason = Reason.SPEAKING if talk.speaking[start + first] else Reason.LISTENING
                laid.append(rounded(Look(start + first, start + last, reason, details, other)))
    return lay_over(looks, laid, SHORTEST * view.fps)


def addressing(cue: Look, view: Viewpoint, motion: MotionSettings) -> Iterator[Look]:
    """The looks of a cue to talk to someone: at them, away and back."""
    speaking = _without_pauses(view.scene.speaking[:, 0], np.zeros(len(view.clock), bool), view.fps)
    away = _away(view, cue.details.seed, speaking, _contact(view, motion))[: view.frames]
    zone = CameraZone.of(view.scene, view.scene.times, motion)
    for start, stop in _spells(away[cue.start : cue.stop].astype(int), view.fps):
        start, stop = cue.start + start, cue.start + stop
        details = _details(cue.details.seed, view.clock[start] / view.fps, True)
        look = replace(
            cue, start=start, stop=stop, reason=Reason.SPEAKING, details=details, arrival=None
        )
        for each in _averted(look, cue.target, view, zone) if away[start] else [look]:
            style = cue.style if each is look else replace(cue.style, manner=None)
            yield replace(each, source=cue.source, note=cue.note, style=style)


def _contact(view: Viewpoint, motion: MotionSettings) -> Floats:
    return np.broadcast_to(motion.eye_contact.ravel(), len(view.clock))


@dataclass(frozen=True)
class _Talk:
    """Who has the turn. A pause within a speech does not end that."""

    speaking: Bools  # (F,)
    voices: Bools  # (F, others): of those who are within earshot.

    @classmethod
    def of(cls, view: Viewpoint, others: Ints, earshot: Floats) -> "_Talk":
        scene = view.scene
        distance = length(view.offsets(others, slice(None))) * scene.units_per_metre
        voices, speaking = scene.voices[:, others] & (distance <= earshot), scene.speaking[:, 0]
        anyone = voices.any(axis=1) | speaking
        for at in np.flatnonzero(voices.any(axis=0)):
            voices[:, at] = _without_pauses(voices[:, at], anyone, view.fps)
        return cls(_without_pauses(speaking, anyone, view.fps), voices)


def _without_pauses(speaking: Bools, anyone: Bools, fps: float) -> Bools:
    """A gap is a pause if it is short, and nobody else speaks in it."""
    found = speaking.copy()
    for start, stop in runs(speaking)[1:-1]:
        found[start:stop] |= stop - start < LONGEST_PAUSE * fps and not anyone[start:stop].any()
    return found


def _partners(
    inputs: EngineInput,
    view: Viewpoint,
    others: Ints,
    settings: AttentionSettings,
    talk: _Talk,
    contact: Floats,
) -> tuple[Ints, Bools]:
    """(F,) each: the partner, and whether it is looked away from.

    That is whoever speaks, or to a speaker each listener in turn. NOTHING outside a conversation.
    """
    scene, body, frames = view.scene, view.body, slice(view.frames)
    offsets, times = view.offsets(others, frames), scene.times[frames]
    distance, walking = length(offsets), body.walking[frames] & settings.use_walking
    possible = distance * scene.units_per_metre[frames] <= settings.max_distance
    possible &= scene.present[frames, others] & (scene.importance[frames, others] > 0)
    possible &= ~inputs.ignored(view.row, times)[:, others]
    possible &= ~walking | (np.abs(angles_of(offsets)[..., 0] - body.path[frames, :, 0]) <= STRAIN)

    delay = round((HEARING_DELAY + decisions.phase(settings.seed)[0]) * view.fps)
    heard: Bools = shifted(talk.voices[frames], -delay) & possible
    speaking, seed = talk.speaking[frames], int(settings.seed[0])
    lead = round(float(mix(*FORESIGHT, noise.draw(settings.seed, "foresight")[0])) * view.fps)
    expected = shifted(talk.voices, lead)[frames] & possible
    is_under_way = _since(heard.any(axis=1) | speaking) < PAUSE * view.fps
    heard = np.where((is_under_way & expected.any(axis=1))[:, None], expected, heard)
    options = np.where(heard.any(axis=1)[:, None], heard, possible & speaking[:, None])
    chosen, latest = np.zeros(view.frames, int), None
    for start, stop in runs(options):
        if options[start].any() and (latest is None or not options[start, latest]):
            # Rounded, so that of two who stand equally near, rounding does not pick one.
            latest = np.where(options[start], distance[start].round(4), np.inf).argmin()
        chosen[start:stop] = latest or 0

    every = np.arange(view.frames)
    is_new = (heard & ~shifted(heard, -1))[every, chosen] & ~speaking
    is_over = (_since(options.any(axis=1)) > 0) & (_since(options.any(axis=1)) < BEAT * view.fps)
    meets = (_since(is_new) < GREETING * view.fps) | is_over
    away = _away(view, seed, talk.speaking, contact)[frames] & ~(meets & (contact[frames] >= SHY))

    near = distance.round(4) <= CIRCLE * distance[every, chosen, None].round(4)
    circle = possible & near & (np.abs(angles_of(offsets)[..., 0]) < IN_FRONT)
    has_floor = _since(speaking) < _since(heard.any(axis=1))
    for start, stop in runs(has_floor):
        if has_floor[start] and circle[start].sum() > 1:
            # It comes back from each look away to the next listener.
            listeners, own = np.flatnonzero(circle[start]), slice(start, stop)
            returns = np.cumsum((shifted(away, -1) & ~away & speaking)[own])
            turn = listeners[(listeners.searchsorted(chosen[start]) + returns) % len(listeners)]
            chosen[own] = np.where(possible[every[own], turn], turn, chosen[own])

    engaged = (_since(options.any(axis=1)) < LAPSE * view.fps) & possible[every, chosen]
    engaged &= (~walking | body.may_glance(scene, times, settings.seed))[:, 0]
    return np.where(engaged, others[chosen], NOTHING), away & engaged


def _away(view: Viewpoint, seed: int, speaking: Bools, contact: Floats) -> Bools:
    """(F,): by chance, but a speaker begins a long turn looking away, and ends it looking back."""
    fps, usual = view.fps, np.where(speaking, AWAY_SPEAKING, AWAY_LISTENING)
    share = np.where(contact < 0.5, mix(1.0, usual, 2 * contact), usual * (2 - 2 * contact))
    times = view.clock / fps
    away = noise.random_intervals(np.array([seed]), "contact", times, share[:, None])[:, 0]
    for start, stop in (each for each in runs(speaking) if speaking[each[0]]):
        opens, opening, closing = _draws(seed, times[start], "opens", "opening", "closing")
        chance = OPENING_CHANCE * min(2 - 2 * contact[start], 1)
        if stop - start > LONG_TURN * fps and opens < chance:
            away[start : min(start + int(mix(*OPENING, np.array(opening)) * fps), stop)] = True
        back = max(stop - int(mix(*CLOSING, np.array(closing)) * fps), start)
        away[back : stop + int(SHORTEST * fps)] = False
    return (away | (contact < SHY)) & (contact < 1 - SHY)


def _since(events: Bools) -> Floats:
    """(F,): the frames since the last, or infinity."""
    every = np.arange(len(events))
    return every - np.maximum.accumulate(np.where(events, every, -np.inf))


def _spells(state: Ints, fps: float) -> list[tuple[int, int]]:
    """The runs of one state. A short one is added to the one before."""
    found: list[tuple[int, int]] = []
    for start, stop in runs(state):
        is_short = stop - start < SHORTEST * fps
        if found and (is_short or (state[start] == state[found[-1][0]]).all()):
            start = found.pop()[0]
        found.append((start, stop))
    return found


def _draws(seed: int, time: float, *purposes: str) -> list[float]:
    slot = round(time / decisions.TICK)
    return [float(noise.draw(np.array([seed]), purpose, slot)[0]) for purpose in purposes]


def _details(seed: int, time: float, human: bool) -> Details:
    speed, curvature = (2 * each - 1 for each in _draws(seed, time, "pace", "bend"))
    if not human:
        return Details(seed)
    return Details(seed, speed_factor=daydream.SPEED_SPREAD**speed, curvature=curvature)


def _averted(look: Look, partner: int, view: Viewpoint, zone: CameraZone | None) -> Iterator[Look]:
    """In place of `look`: a step aside from the partner, and another if the camera comes there."""
    start, seed, ahead = look.start, look.details.seed, view.body.ahead
    while start < look.stop:
        size, side, tilt, eyes = _draws(
            seed, view.clock[start] / view.fps, "size", "side", "tilt", "eyes"
        )
        subject = angles_of(view.offsets([partner], slice(start, start + 1)))[0, 0]
        way = -np.sign(subject[0]) if abs(subject[0]) > TO_ONE_SIDE else np.sign(side - 0.5)
        step: Floats = np.array([way, mix(*AVERSION_PITCH, np.array(tilt))])
        step *= mix(AVERSION[0], AVERSION[1], np.array(size))
        gaze, stop = subject + step, look.stop
        gaze[0] = clamp(gaze[0], -daydream.RANGE[0], daydream.RANGE[0])
        if zone:
            gaze = zone.escape(start, gaze[None])[0]
            later = slice(start + 1, stop)
            caught = zone.catches(later, ahead[later] + gaze - ahead[start])[:, 0]
            stop = start + 1 + int(caught.argmax()) if caught.any() else stop
        details = replace(
            _details(seed, view.clock[start] / view.fps, True),
            eye_offset=tuple(-mix(*LEFT_TO_EYES, np.array(eyes)) * step),
        )
        yield rounded(Look(start, stop, Reason.AVERTED, details, aim=tuple(gaze - ahead[start, 0])))
        start = stop
