"""Looks and blinks that are stored, in the place of those that the character would choose."""

from collections.abc import Sequence
from dataclasses import replace

from ..looks import SHORTEST, Blink, Look, Source, lay_over, visible_parts

CROWDED = 0.3  # A placed blink stands in for automatic ones within these seconds.


def overlay(looks: Sequence[Look], kept: Sequence[Look], fps: float) -> list[Look]:
    parts = visible_parts(kept, looks[-1].stop)
    laid = [replace(look, start=start, stop=stop) for look, start, stop in parts]
    return lay_over(looks, laid, SHORTEST * fps)


def with_reflex_blinks(
    automatic: Sequence[Blink], more: Sequence[Blink], fps: float
) -> list[Blink]:
    near = CROWDED * fps
    free = [e for e in automatic if all(abs(e.frame - other.frame) > near for other in more)]
    return [*free, *more]


def overlay_blinks(
    automatic: Sequence[Blink], stored: Sequence[Blink], gaps: Sequence[tuple[int, int]], fps: float
) -> list[Blink]:
    """`gaps` are ranges of frames, each without its stop, that have no automatic blinks."""
    near = round(CROWDED * fps)
    placed = (
        (e.frame, round((e.count - 1 + (e.side != "BOTH")) * e.duration * fps))
        for e in stored
        if e.source == Source.CUE
    )
    barred = [*gaps, *((frame - near, frame + more + near + 1) for frame, more in placed)]
    free = [blink for blink in automatic if not any(a <= blink.frame < b for a, b in barred)]
    by_frame = {blink.frame: blink for blink in (*free, *stored)}
    return [by_frame[frame] for frame in sorted(by_frame)]
