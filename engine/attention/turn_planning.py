"""From a choice to a turn: when one begins, where an idle gaze goes, and how far the head has got.

The head here is only an estimate, used to centre the view and to tell when a look has arrived.
"""

import numpy as np

from .. import joint_limits, noise, turn_timing
from ..arrays import Bools, Floats, clamp, length, mix, some
from ..inputs import NOTHING
from ..looks import Reason
from ..settings import AttentionSettings, Parts
from . import daydream
from .decisions import TICK, Decisions
from .state import State
from .tick_inputs import TickInputs

CLOSE = np.radians(10)  # A look has arrived when the head is within this angle of its goal.
CLOSE_WITH_EYES = np.radians(20)  # Eyes get there while the head is still on its way.
EYES_ALONE = np.radians(6)  # A smaller shift leaves the head where it is.
# The head leaves a share of each turn to the eyes, up to an angle. Where that share lies in its
# range depends half on the turn, and half on the character.
UNDERSHOOT, MOST_UNDERSHOOT = (0.08, 0.34), np.radians(11)
PATH_WANDER = 0.12  # A walker's gaze wanders about the path by this share of a daydream's jump.
SETTLED = 0.5  # The share of a turn's time after which a daydream may jump again.

# How much of a turn remains, by the share of its time: for classic turns, then human ones.
_SHARES = np.linspace(0, 1, 33)
_REMAINS = [1 - turn_timing.progress(_SHARES, 1.0, turn_timing.TYPICAL, h) for h in (False, True)]


class TurnPlanner:
    def __init__(self, state: State, block: TickInputs) -> None:
        self.state, self.block = state, block
        self.rows = np.arange(len(state.head))
        settings = block.settings
        self._with_eyes = settings.has_eyes & (settings.parts != Parts.HEAD)
        self._close = np.where(self._with_eyes, CLOSE_WITH_EYES, CLOSE)
        self._eye_mover = noise.draw(settings.seed, "eye mover")

    def step(self, decision: Decisions, index: int, settings: AttentionSettings) -> Bools:
        """Start turns where the look has changed, and advance. Returns who is on target."""
        state, block, tick = self.state, self.block, int(self.block.ticks[index])
        last, target, reason = state.decision, decision["target"], decision["reason"]
        idle = target == NOTHING
        begins = (target != last["target"]) | (idle & (reason != last["reason"])) | (tick == 0)
        gaze = block.measures.angles[index, self.rows, target]
        if some(idle):
            on_path = (reason == int(Reason.PATH))[:, None]
            ahead = np.where(on_path, block.path[index], block.ahead[index])
            begins |= self._wander(decision, idle, begins, ahead, index)
            gaze[idle] = (ahead + decision["aim"])[idle]

        yaw, side = gaze[:, 0], decision["side"]
        if some(across := yaw * side < 0):
            crosses = across & (begins | (np.abs(yaw) < joint_limits.CROSSED_BEHIND))
            side[crosses] *= -1
            begins |= crosses & (np.abs(yaw) > np.pi / 2)
            gaze = joint_limits.over_shoulder(gaze, side)
        if starting := some(begins):
            self._begin(decision, begins, gaze, index)
        goal = clamp(gaze + decision["eye_offset"], block.reach.low[index], block.reach.high[index])
        if starting:
            state.lag[begins] = (state.head - goal)[begins]
            state.lag[settings.start_settled & (tick == 0)] = 0
            speed = decision["speed_factor"], decision["idle_share"]
            turn_time = turn_timing.duration(length(state.lag), *speed, settings)
            state.turn_time[begins] = turn_time[begins]
        share = (tick + 1 - decision["turn_tick"]) * TICK / state.turn_time
        classic, human = (np.interp(share, _SHARES, remains) for remains in _REMAINS)
        lag = state.lag * np.where(settings.use_human_turns, human, classic)[:, None]
        state.head, state.gaze = goal + lag, gaze
        # The lag is from a goal within the neck's reach, so that every look arrives in the end.
        return (length(lag) < self._close) & ~idle

    def _wander(
        self, decision: Decisions, idle: Bools, begins: Bools, ahead: Floats, index: int
    ) -> Bools:
        """Give a new aim to those with no target who are due for one. Returns who they are."""
        state, draws, zone = self.state, self.block.idle_draws, self.block.camera_zone
        tick = self.block.ticks[index]
        settled = (tick - decision["turn_tick"]) * TICK > SETTLED * state.turn_time
        jumps = begins | (draws.due[index] & settled)
        if zone:
            jumps |= zone.catches(index, ahead + decision["aim"])
        jumps &= idle
        if not some(jumps):
            return jumps

        on_path = (decision["reason"] == int(Reason.PATH))[:, None]
        dream = daydream.destination(state.gaze - ahead, draws, index)
        gaze = ahead + np.where(on_path, PATH_WANDER * draws.jump[index], dream) if tick else ahead
        if zone:
            gaze = zone.escape(index, gaze)
        depth = clamp(decision["depth"] * draws.depth_factor[index], *daydream.DEPTHS)
        decision["aim"][jumps], decision["depth"][jumps] = (gaze - ahead)[jumps], depth[jumps]
        return jumps

    def _begin(self, decision: Decisions, begins: Bools, gaze: Floats, index: int) -> None:
        """Draw the speed and the curve of each new turn, and the part left to the eyes."""
        draws, human = self.block.idle_draws, self.block.settings.use_human_turns
        dreaming = decision["reason"] == int(Reason.DAYDREAM)
        to_head = self.state.head - gaze
        size = length(to_head)
        share = mix(*UNDERSHOOT, (draws.idle_share[index] + self._eye_mover) / 2)
        undershoot = np.minimum(share, MOST_UNDERSHOOT / np.maximum(size, EYES_ALONE))
        left_to_eyes = np.where(self._with_eyes, np.where(size < EYES_ALONE, 1.0, undershoot), 0)
        speed_factor = np.where(dreaming, 0, np.where(human, draws.speed_factor[index], 1))
        decision["turn_tick"][begins] = self.block.ticks[index]
        decision["eye_offset"][begins] = (to_head * left_to_eyes[:, None])[begins]
        decision["speed_factor"][begins] = speed_factor[begins]
        decision["idle_share"][begins] = draws.idle_share[index, begins]
        curvature = np.where(dreaming | human, draws.curvature[index], 0)
        decision["curvature"][begins] = curvature[begins]
