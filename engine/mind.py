"""One tick of attention, for all characters at once: perceive, choose, turn, learn."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Self

import numpy as np

from . import choice, daydream, neck, perception, turns
from .arrays import Bools, Floats, Ints, clamp, length
from .conversation import Partners
from .memory import Memory
from .perception import Verdict
from .shot import NOTHING, TICK, CueKind, Parts, Shot
from .situation import Situation
from .thoughts import THOUGHT, Reason, Thoughts

CLOSE = np.radians(10)
CLOSE_WITH_EYES = np.radians(20)  # The eyes are there while the head is still on its way.
EYES_ALONE = np.radians(6)  # A smaller shift leaves the head where it is.
UNDERSHOOT, MOST_UNDERSHOOT = 0.12, np.radians(6)
CROSSED_BEHIND = np.radians(160)  # A target this far round the other side changes shoulders.
LOOK_AWAY = np.radians(30)  # The least that a cue to look away keeps from its target.


@dataclass
class State:
    """All that is carried from tick to tick. The first axis is the character."""

    thought: Thoughts
    memory: Memory
    awareness: choice.Awareness
    partners: Partners
    cue: Ints  # The number of the cue being obeyed, or 0.
    gaze: Floats  # (C, 2): the line of sight.
    head: Floats  # (C, 2): where the head has got to, near enough to centre the view on it.
    lag: Floats  # (C, 2): from the head's goal to the head, when the latest turn began.
    turn_time: Floats

    @classmethod
    def blank(cls, shape: tuple[int, int]) -> Self:
        count = shape[0]
        thought = np.zeros(count, THOUGHT)
        thought["target"], thought["side"], thought["depth"] = NOTHING, 1, 3.0
        thought["pace"] = thought["idle_speed"] = 1.0
        return cls(
            thought,
            Memory.blank(shape),
            choice.Awareness.blank(shape),
            Partners.blank(count),
            np.zeros(count, int),
            *np.zeros((3, count, 2)),
            turn_time=np.ones(count),
        )

    def only(self, rows: Ints) -> Self:
        """A copy, of these characters."""
        return _take(self, rows)


def _take(value: Any, rows: Ints) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{f.name: _take(getattr(value, f.name), rows) for f in fields(value)}
        )
    return value[rows]


class Mind:
    def __init__(self, shot: Shot, characters: Ints, state: State) -> None:
        self.shot, self.state = shot, state
        self.traits = shot.traits.only(characters)
        self.rows = np.arange(len(characters))
        self.seen = self.ready = np.zeros_like(state.memory.known)

    def step(self, now: Situation, index: int) -> Thoughts:
        state, traits, percepts = self.state, self.traits, now.percepts
        if now.ticks[index] == 0:
            state.head, state.gaze = now.rest[index].copy(), now.rest[index].copy()
        self.seen = perception.in_view(percepts, index, state.head, traits)
        self.seen &= percepts.barred[index] == 0
        state.memory.fade(traits)
        state.memory.compare(self.seen, percepts, index)

        thought = state.thought.copy()
        thought["target"], thought["reason"] = self._choose(now, index)
        thought["parts"], thought["deadline"] = traits.parts, now.orders["deadline"][index]
        shunned = self._converse(thought, now, index)
        new_cue = self._obey(thought, shunned, now, index)
        self._turn(thought, shunned, new_cue, now, index)
        state.thought = thought
        return thought

    def verdicts(self, now: Situation, index: int) -> Ints:
        """(C, T): what the latest step made of each target."""
        state, barred = self.state, now.percepts.barred[index]
        reasons = {
            Verdict.OUT_OF_VIEW: ~self.seen,
            Verdict.KNOWN: state.memory.known,
            Verdict.BLOCKED: state.awareness.hidden_until > now.ticks[index],
            Verdict.NOTICING: ~self.ready,
        }
        verdicts = np.where(barred, barred, np.select(list(reasons.values()), list(reasons)))
        verdicts[self.rows, state.thought["target"]] = Verdict.CHOSEN
        return verdicts

    def _choose(self, now: Situation, index: int) -> tuple[Ints, Ints]:
        """The classic choice, among what is in view and not yet known."""
        state, traits, percepts, rows = self.state, self.traits, now.percepts, self.rows
        held, tick, moving = state.thought["target"], int(now.ticks[index]), percepts.moving[index]
        wanted = self.seen & ~state.memory.known
        self.ready = state.awareness.notice(wanted, moving, traits)
        self.ready[rows, held] = wanted[rows, held]
        ready = self.ready & now.free[index, :, None]
        score = choice.scores(now.ranks[index], ready, held, state.gaze, percepts, index, traits)

        def blocked(rows: Ints, targets: Ints) -> Bools:
            return self.shot.blocked(
                round(tick * TICK * self.shot.fps),
                targets,
                percepts.eyes[index, rows],
                percepts.points[index, targets],
                percepts.boxes[index, targets],
            )

        best = choice.first_visible(
            score, held, state.awareness, tick, traits.use_occlusion, blocked
        )
        idle = now.walking[index] * int(Reason.PATH)
        return best, np.where(best == NOTHING, idle, moving[rows, best] + int(Reason.STATIC))

    def _converse(self, thought: Thoughts, now: Situation, index: int) -> Ints:
        """Look at the partner, or pointedly not. Returns the target that each is looking off."""
        if not now.talk:
            return np.full(len(self.rows), NOTHING)
        partners = self.state.partners
        engaged = partners.follow(now.talk, now.percepts.distance[index], index, now.ticks[index])
        engaged &= now.free[index]
        contact = engaged & ~now.talk.away[index]
        speaking = now.talk.speaking[index, contact]
        thought["target"][contact] = partners.partner[contact]
        thought["reason"][contact] = np.where(speaking, Reason.SPEAKING, Reason.LISTENING)
        idle = (thought["target"] == NOTHING) | (thought["target"] == partners.partner)
        averted = engaged & ~contact & idle
        thought["target"][averted], thought["reason"][averted] = NOTHING, Reason.AVERTED
        return np.where(averted, partners.partner, NOTHING)

    def _obey(self, thought: Thoughts, shunned: Ints, now: Situation, index: int) -> Bools:
        """Take up each cue just in time to arrive. Returns who has begun one."""
        state, traits, order = self.state, self.traits, now.orders[index]
        if not order["number"].any():
            state.cue = order["number"]
            return np.zeros(len(self.rows), bool)
        at = order["kind"] == CueKind.LOOK_AT
        angles = now.percepts.angles[index, self.rows, order["target"]]
        goal = neck.reach(np.where(at[:, None], angles, now.rest[index]), traits)
        size = length(goal - state.head) + LOOK_AWAY * (order["kind"] == CueKind.LOOK_AWAY)
        needed = turns.duration(size, traits.object_speed, size + 1, traits.use_human_turns)
        # The last of a human turn's tail is too slow to see.
        needed *= np.where(traits.use_human_turns, 0.8, 1.0)
        due = order["arrival"] - now.ticks[index] * TICK <= needed + 3 * TICK
        on = (order["number"] > 0) & (due | (order["number"] == state.cue))
        begun = on & (order["number"] != state.cue)
        state.cue = order["number"] * on
        thought["target"][on] = np.where(at, order["target"], NOTHING)[on]
        thought["reason"][on], thought["parts"][on] = Reason.CUE, order["parts"][on]
        shunned[on] = np.where(at, NOTHING, order["target"])[on]
        return begun

    def _turn(
        self, thought: Thoughts, shunned: Ints, new_cue: Bools, now: Situation, index: int
    ) -> None:
        """Start a turn where the look has changed, move the head along, and learn."""
        state, traits, rows, tick = self.state, self.traits, self.rows, now.ticks[index]
        last, target, reason = state.thought, thought["target"], thought["reason"]
        idle = target == NOTHING
        begins = new_cue | (target != last["target"]) | (tick == 0)
        begins |= (reason != last["reason"]) & (idle | (last["reason"] == int(Reason.CUE)))
        gaze = now.percepts.angles[index, rows, target]
        if idle.any():
            ahead = np.where(
                (reason == int(Reason.PATH))[:, None], now.ahead[index], now.rest[index]
            )
            begins |= self._wander(thought, idle, begins, ahead, shunned, now, index)
            gaze[idle] = (ahead + thought["aim"])[idle]

        yaw, side = gaze[:, 0], thought["side"]
        crosses = (yaw * side < 0) & (begins | (np.abs(yaw) < CROSSED_BEHIND))
        side[crosses] *= -1
        begins |= crosses & (np.abs(yaw) > np.pi / 2)
        gaze = neck.over_shoulder(gaze, side)
        with_eyes = traits.has_eyes & (thought["parts"] != int(Parts.HEAD))
        if begins.any():
            self._begin(thought, begins, gaze, with_eyes, now, index)
        goal = neck.reach(gaze + thought["slack"], traits)
        eyes_only = with_eyes & (thought["parts"] == int(Parts.EYES))
        goal[eyes_only] = now.face[index, eyes_only]
        if begins.any():
            state.lag[begins] = (state.head - goal)[begins]
            state.turn_time = turns.duration(
                length(state.lag), thought["pace"], thought["idle_speed"], traits.use_human_turns
            )
        size, share = length(state.lag), (tick + 1 - thought["turn"]) * TICK / state.turn_time
        remains = 1 - turns.progress(share, size, traits.use_human_turns)
        state.head, state.gaze = goal + state.lag * remains[:, None], gaze

        # Judged against what the neck can reach, so that nothing holds the gaze for ever.
        close = size * remains < np.where(with_eyes, CLOSE_WITH_EYES, CLOSE)
        learns = np.flatnonzero(close & ~idle & ~self.shot.never_tires[target])
        state.memory.study(learns, target[learns], now.percepts, index, traits)

    def _wander(
        self,
        thought: Thoughts,
        idle: Bools,
        begins: Bools,
        ahead: Floats,
        shunned: Ints,
        now: Situation,
        index: int,
    ) -> Bools:
        """Give a new aim to those with no target who are due for one. Returns who they are."""
        state, whims, reason = self.state, now.whims, thought["reason"]
        gaze, cued = ahead + thought["aim"], reason == int(Reason.CUE)
        settled = (now.ticks[index] - thought["turn"]) * TICK > 0.5 * state.turn_time
        jumps = begins | (whims.due[index] & settled & ~cued)
        subject = now.percepts.angles[index, self.rows, shunned]
        if cued.any():
            jumps |= cued & (shunned != NOTHING) & (daydream.separation(gaze, subject) < LOOK_AWAY)
        if now.lens:
            jumps |= now.lens.catches(index, gaze) & ~cued
        jumps &= idle
        if not jumps.any():
            return jumps

        gaze = ahead + daydream.destination(state.gaze - ahead, whims, index)
        away = cued & (now.orders["kind"][index] == CueKind.LOOK_AWAY)
        subject = np.where((shunned == NOTHING)[:, None], state.gaze, subject)
        step = whims.aversion[index].copy()
        step[:, 0] += np.sign(step[:, 0]) * LOOK_AWAY * away
        averted = away | (reason == int(Reason.AVERTED))
        gaze[averted] = daydream.aside(subject, step)[averted]
        on_path = reason == int(Reason.PATH)
        gaze[on_path] = (ahead + 0.12 * whims.jump[index])[on_path]
        if now.ticks[index] == 0:
            gaze[~averted] = ahead[~averted]
        if now.lens:
            gaze = now.lens.escape(index, gaze)
        straight = cued & ~away
        gaze[straight] = ahead[straight]
        thought["aim"][jumps] = (gaze - ahead)[jumps]
        thought["depth"][jumps] = clamp(thought["depth"] * whims.depth[index], *daydream.DEPTHS)[
            jumps
        ]
        return jumps

    def _begin(
        self,
        thought: Thoughts,
        begins: Bools,
        gaze: Floats,
        with_eyes: Bools,
        now: Situation,
        index: int,
    ) -> None:
        """Settle how a new turn will go."""
        traits, whims = self.traits, now.whims
        dreaming = thought["reason"] == int(Reason.DAYDREAM)
        cued = thought["reason"] == int(Reason.CUE)
        short = self.state.head - gaze
        size = length(short)
        undershoot = np.minimum(UNDERSHOOT, MOST_UNDERSHOOT / np.maximum(size, EYES_ALONE))
        left_to_eyes = np.where(size < EYES_ALONE, 1.0, undershoot) * (with_eyes & ~cued)
        pace = traits.object_speed * np.where(traits.use_human_turns & ~cued, whims.pace[index], 1)
        thought["turn"][begins] = now.ticks[index]
        thought["slack"][begins] = (short * left_to_eyes[:, None])[begins]
        thought["pace"][begins] = (pace * ~dreaming)[begins]
        thought["idle_speed"][begins] = whims.speed[index, begins]
        thought["bend"][begins] = (whims.bend[index] * (dreaming | traits.use_human_turns))[begins]
