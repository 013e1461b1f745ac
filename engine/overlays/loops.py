"""The looks that let a take loop: its end must lead back to its first frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..looks import SHORTEST, Details, Look, Reason, Source
from .cues import CuedLook

SHORTEST_LOOP = 3.0  # A loop longer than these seconds goes back to its first look,
RETURN = 0.9  # this long before its end,
CLEAR = 1.5  # unless a cue or a turn to a sound ends this near to that.
TOO_LATE = 0.3  # Seconds before the end, after which there is no time to turn to a sound.


@dataclass(frozen=True)
class Loop:
    frames: int
    seed: int
    starts_settled: bool


def wrapped_round(heard: Sequence[Look], loop: Loop, fps: float) -> list[Look]:
    """The looks at sounds, with what the loop's end cuts off them played at its start."""
    found, shortest = [], round(SHORTEST * fps) + 1
    for look in (each for each in heard if each.start < loop.frames + shortest):
        if look.start > loop.frames - TOO_LATE * fps:
            # The first frame is also the last, so it must not be turned to the sound yet.
            found.append(replace(look, start=shortest, stop=shortest + look.stop - look.start))
        elif look.stop > loop.frames - shortest:
            found.append(replace(look, start=0, stop=max(look.stop - loop.frames, shortest)))
            found.append(replace(look, stop=max(look.stop, loop.frames + shortest)))
        else:
            found.append(look)
    return found


def closing_cues(
    looks: Sequence[Look], cues: Sequence[CuedLook], loop: Loop, fps: float
) -> list[CuedLook]:
    """A cue back to the first look, if there is room for one."""
    last = loop.frames - 1
    ends = [each.stop for each in _at_sounds(looks, loop)] + [each.look.stop for each in cues]
    is_clear = all(end <= last - CLEAR * fps for end in ends)
    if last <= SHORTEST_LOOP * fps or not is_clear or any(e.look.start <= 0 for e in cues):
        return []
    frames = last - round(RETURN * fps), last + round(fps)
    look = Look(*frames, Reason.CUE, Details(loop.seed), source=Source.CUE)
    return [CuedLook(look, repeats=0 if loop.starts_settled else None)]


def last_heard(looks: Sequence[Look], loop: Loop) -> list[int]:
    """For each look at a sound, the frame before which the seam must not begin."""
    # One that runs to the end goes on at the start, so only the turn to it is in the seam's way.
    return [e.stop - 1 if e.stop < loop.frames else e.start for e in _at_sounds(looks, loop)]


def _at_sounds(looks: Sequence[Look], loop: Loop) -> list[Look]:
    return [each for each in looks if each.reason == Reason.SOUND and each.start < loop.frames]
