"""The scene as one character has it, for overlays that need to know where things lie."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..body_motion import BodyMotion
from ..geometry import angles_of, transform
from ..inputs import NOTHING, SceneFrames
from ..looks import Look, Reason


@dataclass(frozen=True)
class Viewpoint:
    """From the first frame of the range. Arrays keep their axis of characters, with one in it."""

    row: int
    frames: int  # How many the looks cover.
    scene: SceneFrames
    body: BodyMotion
    # (F,): the frame by which chance is drawn. It differs where time has been put in or taken out.
    clock: Ints

    @property
    def fps(self) -> float:
        return self.scene.fps

    def offsets(self, targets: Ints | list[int], frames: slice) -> Floats:
        """(F, targets, 3): from the eyes, in trunk space."""
        return transform(self.scene.to_trunk[frames], self.scene.points[frames, targets])

    def line_of_sight(self, look: Look, frame: int) -> Floats:
        if look.point is None and look.target == NOTHING:
            ahead = self.body.path if look.reason == Reason.PATH else self.body.ahead
            return ahead[frame, 0] + look.aim
        point = self.scene.points[frame, look.target]
        if look.point:
            point = self.scene.from_world(np.array([[look.point]]), [frame], look.rides)[0, 0]
        return angles_of(transform(self.scene.to_trunk[frame, 0], point))
