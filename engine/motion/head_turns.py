"""The timing and the shape of the head's turns, from the looks and the ways of turning."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import turn_timing
from ..arrays import Bools, Floats, Ints, clamp, ease, length, mix, shifted
from ..turn_timing import LONGEST, TURN_OVER, WIND_UP_TIME
from .jumps import Jumps
from .looks_per_frame import LookFrames
from .ways_of_turning import HeadSteps, TurnShape, WayOfTurning, in_use

CATCH_UP = np.radians(25)  # Catching up with a fast target takes as long as a turn of this size.
HEAD_DELAY = (0.0, 0.09)  # The head sets off between these many seconds after the eyes.
WIDE = np.radians(30)  # Past this size the delay dwindles, since the eyes cannot get there alone.
# At a setting of 1, as shares of the turn: the sizes of the wind-up and of the overshoot.
WIND_UP, OVERSHOOT = 0.22, 0.28
LARGEST_EXAGGERATED = np.radians(50)  # A larger turn winds up and overshoots no further than this.


@dataclass(frozen=True)
class HeadTurns:
    """N turns. Each begins a look, changes shoulders, or catches up with a fast target."""

    frames: Ints
    rows: Ints
    starts: Floats
    durations: Floats
    deadlines: Floats
    sizes: Floats
    is_fixed: Bools  # The animator or a cue set the duration, so it is not cut short.
    shape: TurnShape
    ways: list[tuple[WayOfTurning, Bools]]

    @classmethod
    def of(
        cls, looks: LookFrames, frames: Ints, rows: Ints, angles: Floats, velocity: Floats
    ) -> Self:
        """`angles` and the target's `velocity` are as in `HeadSteps`."""
        turns, begins = looks.turns[frames, rows], looks.begins[frames, rows]
        settings, times = looks.goals.settings.pick(frames, rows), looks.goals.scene.times[frames]
        sizes = np.maximum(length(angles), CATCH_UP * ~begins)
        speed_factor = np.where(begins, turns["speed_factor"], 1)
        usual = turn_timing.duration(sizes, speed_factor, turns["idle_share"], settings)
        delay = mix(*HEAD_DELAY, np.abs(turns["curvature"])) * (1 - ease(sizes / WIDE - 1))
        starts = np.where(begins, turns["time"] + delay * turns["with_eyes"], times)

        arrives, has_time = begins & turns["arrives"], begins & ~np.isnan(turns["turn_time"])
        head_arrives = arrives & turns["head_arrives"]
        durations = np.where(has_time, turns["turn_time"], usual)
        # However slow it was asked to be, a turn ends soon after its look does.
        cut_off = np.where(has_time, looks.next_look_times(frames, rows) + TURN_OVER, np.inf)

        ways, shape = in_use(settings), np.zeros((len(TurnShape._fields), len(frames)))
        steps = HeadSteps(turns, settings, angles, velocity, shifted(looks.begins, 1)[frames, rows])
        for way, applies in ways:
            for values, asked in zip(shape, way.shape(steps), strict=True):
                np.copyto(values, asked, where=begins & applies & (np.abs(asked) > np.abs(values)))
        shape = TurnShape(*shape)
        # An overshoot would take the face off a cue, unless the eyes can make up for it.
        may_overshoot = (turns["with_eyes"] | ~turns["is_cued"]) & ~head_arrives
        return cls(
            frames=frames,
            rows=rows,
            starts=np.where(arrives, turns["head_time"], starts),
            durations=np.where(arrives, turns["head_duration"], durations),
            deadlines=np.minimum(looks.deadlines_of(frames, rows), cut_off),
            sizes=sizes,
            is_fixed=has_time | head_arrives,
            shape=shape._replace(overshoot=shape.overshoot * may_overshoot),
            ways=ways,
        )

    @property
    def lengths(self) -> Floats:
        """The durations, with the tails of slow turns cut off."""
        return np.where(self.is_fixed, self.durations, np.minimum(self.durations, LONGEST))

    def jumps(self, steps: Floats) -> Jumps:
        return Jumps(self.frames, self.rows, steps, self.starts, self.lengths, self.deadlines)

    def plain_progress(self, elapsed: Floats, which: Ints) -> Floats:
        """The share that is done of the turns `which`, without wind-up or overshoot."""
        durations, sizes = self.durations[which], self.sizes[which]
        done = ease(elapsed / durations)
        for way, applies in self.ways:
            own = way.progress(done, elapsed, durations, sizes)
            done = np.where((applies & ~self.is_fixed)[which], own, done)
        return done

    def progress(self, elapsed: Floats, which: Ints) -> Floats:
        """The same with them: it is below 0 in the wind-up, and above 1 in the overshoot."""
        wind_up, overshoot = (
            np.take(e, which) for e in (self.shape.anticipation, self.shape.overshoot)
        )
        lengths, late = self.lengths[which], WIND_UP_TIME * wind_up
        # The turn itself starts after the wind-up, and goes faster to leave time for both.
        hurried = np.maximum(elapsed - late * lengths, 0) * (1 + overshoot) / (1 - late)
        share = elapsed / lengths
        extra = OVERSHOOT * overshoot * _bump((share - 0.2 - late / 2) / (0.65 - late / 2))
        extra -= WIND_UP * wind_up * _bump(share / (1.6 * WIND_UP_TIME))
        extra *= LARGEST_EXAGGERATED / np.maximum(self.sizes[which], LARGEST_EXAGGERATED)
        return self.plain_progress(hurried, which) + extra


def _bump(share: Floats) -> Floats:
    """Rises from 0 to 1 and falls again, as `share` goes from 0 to 1."""
    return np.sin(np.pi * clamp(share, 0, 1)) ** 2
