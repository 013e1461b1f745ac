"""One tick of attention, for all characters at once: perceive, choose, turn, learn."""

import numpy as np

from ..arrays import Bools, Ints, some, where
from ..geometry import affine_product, transform
from ..inputs import NOTHING, EngineInput
from ..looks import Reason
from ..settings import AttentionSettings, Parts
from . import choice, perception
from .decisions import TICK, Decisions
from .perception import Verdict
from .state import State
from .tick_inputs import TickInputs
from .turn_planning import TurnPlanner

FADE_TICKS = 4  # Forgetting is slow, so it is worked out only once in this many ticks.
ARRIVED = 0.55  # The eyes have been on a target for a moment after this share of the turn's time.
SHORTEST_TICKS = 4  # A look lasts at least this many ticks, unless something catches the eye.


class AttentionStep:
    """Steps `state` through a block of ticks. An `index` counts from the block's first."""

    def __init__(self, inputs: EngineInput, block: TickInputs, state: State) -> None:
        self.inputs, self.block, self.state = inputs, block, state
        self.planner = TurnPlanner(state, block)
        self.rows = self.planner.rows
        self.seen = self.ready = np.zeros_like(state.memory.known)

    def step(self, index: int) -> Decisions:
        state, block, measures = self.state, self.block, self.block.measures
        settings = block.settings.at(index)
        if block.ticks[index] == 0:
            state.head, state.gaze = block.ahead[index].copy(), block.ahead[index].copy()
            state.awareness.settle(settings.start_settled, measures.moving[index])
        self.seen = perception.in_view(measures, index, state.head, settings)
        self.seen &= measures.exclusion[index] == int(Verdict.OPEN)
        if block.ticks[index] % FADE_TICKS == 0:
            state.memory.fade(FADE_TICKS * TICK, settings)
        state.memory.compare(self.seen, measures, index)

        decision = state.decision.copy()
        decision["target"], decision["reason"] = self._choose(index, settings)
        decision["is_sudden"] = self._is_sudden(index, decision["target"])
        arrived = self.planner.step(decision, index, settings)
        state.decision, target = decision, decision["target"]
        if len(learning := where(arrived & ~self.inputs.never_tires[target])):
            state.memory.gain_certainty(learning, target[learning], measures, index, settings)
        return decision

    def verdicts(self, index: int) -> Ints:
        """(C, T): what the latest step made of each target."""
        state, exclusion = self.state, self.block.measures.exclusion[index]
        reasons = {
            Verdict.OUT_OF_VIEW: ~self.seen,
            Verdict.KNOWN: state.memory.known,
            Verdict.BLOCKED: state.awareness.hidden_until > self.block.ticks[index],
            Verdict.NOTICING: ~self.ready,
        }
        verdicts = np.where(exclusion, exclusion, np.select(list(reasons.values()), list(reasons)))
        verdicts[self.rows, state.decision["target"]] = Verdict.CHOSEN
        return verdicts

    def _is_sudden(self, index: int, targets: Ints) -> Bools:
        """Whether each target has just appeared, or come out from behind something."""
        hidden_until = self.state.awareness.hidden_until[self.rows, targets]
        was_hidden = hidden_until > max(int(self.block.ticks[index]) - SHORTEST_TICKS, 0)
        return was_hidden | self.block.is_new[index, targets]

    def _choose(self, index: int, settings: AttentionSettings) -> tuple[Ints, Ints]:
        """Each character's target and reason, chosen among what is in view and not yet known."""
        state, block, measures, rows = self.state, self.block, self.block.measures, self.rows
        held, tick, moving = (
            state.decision["target"],
            int(block.ticks[index]),
            measures.moving[index],
        )
        wanted = self.seen & ~state.memory.known
        self.ready = state.awareness.notice(wanted, moving, settings)
        self.ready[rows, held] = wanted[rows, held]
        ready = self.ready & block.free[index, :, None]
        angles, costs = measures.angles[index], block.turn_costs[index]
        score = choice.scores(block.ranks[index], ready, (rows, held), state.gaze, angles, costs)

        def blocked(rows: Ints, targets: Ints) -> Bools:
            eyes, points = measures.eyes[index, rows], measures.points[index, targets]
            boxes, metres = measures.boxes[index, targets], measures.units_per_metre[index, rows]
            if block.to_world is not None:
                eyes, points = (transform(block.to_world[index], each) for each in (eyes, points))
                boxes = affine_product(block.to_world[index], boxes)
            frame = round(tick * TICK * self.inputs.fps)
            return self.inputs.blocked(frame, targets, eyes, points, boxes, metres)

        best = choice.first_visible(
            score, held, state.awareness, tick, settings.use_occlusion, blocked
        )
        idle = np.where(block.walking[index], int(Reason.PATH), int(Reason.DAYDREAM))
        drawn = np.where(moving[rows, best], int(Reason.MOVING), int(Reason.STATIC))
        reason = np.where(best == NOTHING, idle, drawn)
        # A look that was given up at once would be a twitch, unless something caught the eye.
        arriving = ARRIVED * state.turn_time * ((held != NOTHING) & (settings.parts != Parts.HEAD))
        shortest = np.maximum(arriving / TICK, SHORTEST_TICKS)
        stays = (tick - state.decision["turn_tick"] < shortest) & (best != held)
        if tick and some(stays):
            stays &= settings.use_human_turns & ~(moving[rows, best] | self._is_sudden(index, best))
            stays &= (held == NOTHING) | (measures.exclusion[index, rows, held] == Verdict.OPEN)
            best = np.where(stays, held, best)
            reason = np.where(stays, state.decision["reason"], reason)
        return best, reason
