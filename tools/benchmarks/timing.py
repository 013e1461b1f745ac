"""What every row needs: a clock, and a scene with its gaze set up."""

import resource
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import bpy
from bpy.types import Object

from visual_attention import api


class Figure(NamedTuple):
    what: str
    value: float
    target: float
    remark: str


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def play(frames: range) -> float:
    """Seconds a frame."""
    return timed(lambda: [bpy.context.scene.frame_set(frame) for frame in frames]) / len(frames)


def set_up(armatures: Sequence[Object], things: Sequence[Object]) -> None:
    for armature in armatures:
        api.add_character(armature)
    api.add_perceivable(*things)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
