"""Recorded frames held in place of the live take, with a blend at each end."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Bools, Floats, ease, mix
from ..looks import Blink, Source
from .blinks import frames_of
from .loop_seam import moves_lids
from .skeleton import Channels

FADE = 0.75  # Seconds of the blend. A recording goes on for this long past its last held frame.


@dataclass(frozen=True)
class Hold:
    """Each array has a value for every frame of the take."""

    first: int  # The frame of the take on which the recording starts.
    is_held: Bools
    body: Floats  # The recording's share of the pose, from 0 to 1.
    lids: Floats

    @classmethod
    def of(
        cls,
        held: range,
        frames: int,
        fps: float,
        cues: Iterable[range],
        unshared_blinks: Collection[Blink],
    ) -> Self:
        """The blends keep clear of `cues`, and of blinks that only one of the two takes has."""
        first, last, fade_in, fade_out = held.start, held.stop - 1, FADE * fps, FADE * fps
        for cue in cues:
            fade_out = min(fade_out, cue.start - last) if cue.start > last else fade_out
            fade_in = min(fade_in, first - cue.stop + 1) if cue.stop <= first else fade_in
        spans = [(e.start, e.stop - 1) for e in (frames_of(e, fps) for e in unshared_blinks)]
        placed = [each.frame for each in unshared_blinks if each.source == Source.CUE]
        lids_last, lids_out = _between_blinks(last, fade_out, spans, placed)
        # The start is the same problem with time reversed.
        mirrored = [(-end, -start) for start, end in spans], [-frame for frame in placed]
        lids_first, lids_in = _between_blinks(-first, fade_in, *mirrored)
        at = np.arange(frames)

        def share(first: int, last: int, fade_in: float, fade_out: float) -> Floats:
            return 1 - ease(np.maximum((first - at) / fade_in, (at - last) / fade_out))

        body = share(first, last, fade_in, fade_out)
        lids = share(-lids_first, lids_last, lids_in, lids_out)
        return cls(first, (at >= first) & (at <= last), body, lids)

    def recorded(self, recording: Channels, role: str, like: Floats) -> Floats:
        """A recorded channel on the take's frames. A bone that it does not have is not turned."""
        if role not in recording:
            return np.zeros(like.shape)
        return recording[role].take(np.arange(len(like)) - self.first, axis=0, mode="clip")


def blended(channels: Channels, holds: Sequence[tuple[Hold, Channels]]) -> Channels:
    """The channels with the recordings in place, and faded in and out."""
    found = dict(channels)
    for hold, recording in holds:
        for role, values in found.items():
            share = hold.lids if moves_lids(role) else hold.body
            found[role] = mix(values, hold.recorded(recording, role, values), share[:, None])
    return put_back(found, holds)  # One recording's blend may have reached into the next.


def put_back(channels: Channels, holds: Sequence[tuple[Hold, Channels]]) -> Channels:
    """The channels with the held frames exactly as they were recorded, and no blend."""
    found = dict(channels)
    for hold, recording in holds:
        for role, values in found.items():
            recorded = hold.recorded(recording, role, values)
            found[role] = np.where(hold.is_held[:, None], recorded, values)
    return found


def blinks_in(closure: Floats, fps: float) -> list[Blink]:
    """The blinks in a curve of how far the lids are shut, for a recording that lists none."""
    found, reach = [], max(round(0.25 * fps), 1)
    is_peak = (np.diff(closure, prepend=np.inf) > 1e-4) & (np.diff(closure, append=0) <= 1e-4)
    for frame in np.flatnonzero(is_peak).tolist():
        # Lids may droop or follow the eyes, so a blink is measured from where they were before.
        hanging = max(closure[max(frame - reach, 0) : frame].min(), 0)
        if closure[frame] - hanging > 0.3 * (1 - hanging) > 0:
            found.append(Blink(frame, min(float((closure[frame] - hanging) / (1 - hanging)), 1)))
    return found


def _between_blinks(
    last: int, fade: float, blinks: Sequence[tuple[int, int]], placed: Iterable[int]
) -> tuple[int, float]:
    """The last frame on which the lids are held, and their fade, so that no blink is cut in half.

    `blinks` are first and last frames. One that is under way is finished first, unless the
    animator has placed another there.
    """
    finished = max([last, *(end for start, end in blinks if start <= last)])
    finished = min([finished, *(frame - 1 for frame in placed if frame > last)])
    free = (start - finished for start, end in blinks if start > last and end > finished)
    return finished, max(min([fade - (finished - last), *free]), 1)
