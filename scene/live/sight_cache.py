"""What blocks sight. A blocker's mesh is read only once a sight line meets its bounds."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...engine.arrays import Bools, Floats, Ints
from ..read.description import SceneDescription
from ..read.sampling.probes import Probe
from ..read.sampling.samples import SampleCache
from ..read.sampling.temp_scene import SamplingSetup
from ..read.sight import occlusion


class SightCache:
    def __init__(
        self, samples: SampleCache, setup_of: Callable[[SceneDescription], SamplingSetup]
    ) -> None:
        self._samples, self._setup_of = samples, setup_of
        self._shapes: occlusion.Shapes = {}
        self._occlusion: occlusion.Occlusion | None = None

    def describe(self, description: SceneDescription) -> None:
        """Keep the shapes of what still blocks."""
        self._description, blocking = description, {e.place.uid for e in description.blockers}
        self._shapes = {uid: each for uid, each in self._shapes.items() if uid in blocking}
        self.invalidate_places()

    def invalidate_places(self) -> None:
        self._occlusion = None

    def invalidate_shapes(self, is_suspect: Callable[[Probe], bool]) -> bool:
        """Returns whether any of them had been read, and so may have borne on a choice."""
        bounds = (each.bounds for each in self._description.blockers)
        reshaped = [each.uid for each in bounds if each.uid in self._shapes and is_suspect(each)]
        for uid in reshaped:
            del self._shapes[uid]
            self.invalidate_places()
        return bool(reshaped)

    def blocked(self, frame: int, targets: Ints, *lines: Floats) -> Bools:
        description = self._description
        if not description.blockers:
            return np.zeros(len(targets), bool)
        if self._occlusion is None:
            setup = partial(self._setup_of, description)
            self._occlusion = occlusion.Occlusion(
                description.blockers, description.targets, self._samples, self._shapes, setup
            )
        return self._occlusion.blocked(frame, targets, *lines)
