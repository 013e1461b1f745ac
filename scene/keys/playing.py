"""The values of keyed properties as Blender itself plays them, with strips and their blending."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import bpy
import numpy as np
from bpy.types import Key, Object, Scene

from ...engine.arrays import Floats
from ..read.frame_range import FrameRange
from ..read.sampling.dependencies import DependencyIndex
from ..read.sampling.temp_scene import NAME, SamplingSetup, temp_scene
from . import key_reduction
from .keyed_properties import KeyedProperty


@contextmanager
def played(
    scene: Scene, owner: Object | Key, every: Sequence[KeyedProperty]
) -> Iterator[Callable[[KeyedProperty, Floats], Floats]]:
    """Gives a function from one of the properties, and frames of the action, to its values."""
    stretch, ends = FrameRange.of(scene).stretch, np.cumsum([len(e.channels) for e in every])
    columns = {e: slice(end - len(e.channels), end) for e, end in zip(every, ends, strict=True)}
    with ExitStack() as cleanup:
        if isinstance(owner, Key):
            obj, path = bpy.data.objects.new(NAME, owner.user), f"data.shape_keys.{every[0].path}"
            cleanup.callback(bpy.data.objects.remove, obj)
        else:
            obj, path = owner, every[0].path + "[0]"
        temp = cleanup.enter_context(temp_scene(SamplingSetup(scene, DependencyIndex(), ())))
        temp.request_value(obj, path)

        def on_frame(frame: float) -> Floats:
            temp.go_to(frame / stretch)
            evaluated = owner.evaluated_get(temp.depsgraph)
            return np.concatenate(
                [np.array(evaluated.path_resolve(e.path), ndmin=1) for e in every]
            )

        table = key_reduction.remembering(lambda at: np.array(list(map(on_frame, at.tolist()))))
        yield lambda keyed, frames: table(frames)[:, columns[keyed]].astype(float)
