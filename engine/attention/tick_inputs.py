"""All that can be worked out for a block of ticks at once, before any choice is made."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .. import noise
from ..arrays import Bools, Floats, Ints, sample
from ..body_motion import STRAIN, BodyMotion
from ..camera_avoidance import CameraZone
from ..inputs import SCENE_LOOKAHEAD, EngineInput, frames_needed
from ..joint_limits import CHEST_MOST, Limits
from ..settings import AttentionSettings, integral
from . import choice, daydream, perception
from .decisions import TICK
from .perception import Verdict

LAPSES = 0.25  # At a Variation of 1, for up to this share of the time.


@dataclass(frozen=True)
class TickInputs:
    """The inputs of K ticks. Arrays have shape (K, C) unless another is given."""

    ticks: Ints
    settings: AttentionSettings
    measures: perception.TargetMeasures
    ranks: Floats  # (K, C, T)
    turn_costs: Floats  # (K, C, T)
    ahead: Floats  # (K, C, 2)
    path: Floats  # (K, C, 2)
    walking: Bools
    is_new: Bools  # (K, T): the target has appeared within the last second.
    free: Bools  # The character is not busy watching its path, and its attention has not lapsed.
    reach: Limits  # How far the head can turn with the chest's help.
    idle_draws: daydream.IdleDraws
    camera_zone: CameraZone | None
    to_world: Floats | None  # (K, 3, 4): as in `SceneFrames`, on the frame nearest to each tick.


def _lapses(settings: AttentionSettings, times: Floats) -> Bools:
    """In a crowd, each loses interest now and then, even in what it never tires of."""
    share = LAPSES * settings.variation * noise.draw(settings.seed, "lapses")
    return noise.random_intervals(settings.seed, "lapse", times / 2, share) & (share > 0.05)


def precompute(
    inputs: EngineInput, rows: Ints, seeds: Ints, ticks: Ints, at_once: int
) -> Iterator[TickInputs]:
    """Yields blocks of at most `at_once` ticks, since their arrays are large."""
    (start, end), fps = ticks[[0, -1]] * TICK, inputs.fps
    first, stop = max(0, int((start - SCENE_LOOKAHEAD) * fps) - 2), frames_needed(end, fps)
    scene = inputs.scene_for(rows, first, stop, slice(inputs.perceives.shape[1]))
    all_settings = replace(inputs.parameters.attention(rows, stop), seed=seeds)
    periods = integral(all_settings.restlessness / daydream.PERIOD, stop, fps)
    body, all_speeds = BodyMotion.of(scene), perception.speeds(scene, ticks * TICK)

    def block(ticks: Ints, speeds: Floats) -> TickInputs:
        times = ticks * TICK
        frames = scene.frames_at(times)
        settings = all_settings.at(scene.first + frames)
        measures = perception.perceive(scene, times, settings, inputs.perceives[rows], speeds)
        zone = CameraZone.of(scene, times, settings)
        walking, path = body.walking[frames] & settings.use_walking, scene.at(body.path, times)

        exclusion = measures.exclusion
        if walking.any():
            strains = walking[..., None] & (
                np.abs(measures.angles[..., 0] - path[..., :1]) > STRAIN
            )
            exclusion[(exclusion == Verdict.OPEN) & strains] = Verdict.STRAIN
        if zone:
            near_camera = zone.covers(measures.offset)
            exclusion[(exclusion == Verdict.OPEN) & near_camera] = Verdict.NEAR_CAMERA
        for at, row in enumerate(rows):
            if inputs.ignores[row]:
                exclusion[:, at][inputs.ignored(row, times)] = Verdict.IGNORED

        limits = Limits.of(settings, scene.at(body.pose, times))
        chest = CHEST_MOST * settings.chest_amount[..., None] * np.array([1.0, 0.0])
        nearest = np.round(times * fps).astype(int)
        periods_so_far = sample(periods, np.append(ticks[0] - 1, ticks) * TICK * fps)
        return TickInputs(
            ticks=ticks,
            settings=settings,
            measures=measures,
            ranks=choice.ranks(measures, settings),
            turn_costs=choice.turn_costs(measures, settings),
            ahead=scene.at(body.ahead, times),
            path=path,
            walking=walking,
            is_new=scene.present[frames] & ~scene.present[scene.frames_at(times - 1)],
            free=(~walking | body.may_glance(scene, times, seeds)) & ~_lapses(settings, times),
            reach=Limits(limits.low - chest, limits.high + chest),
            idle_draws=daydream.idle_draws(ticks, seeds, periods_so_far, settings.use_human_turns),
            camera_zone=zone,
            to_world=None if scene.to_world is None else scene.to_world[nearest - scene.first],
        )

    for at in range(0, len(ticks), at_once):
        yield block(ticks[at : at + at_once], all_speeds[at : at + at_once])
