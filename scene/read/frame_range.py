"""The frames that the gaze covers."""

from dataclasses import dataclass
from typing import Self

from bpy.types import Scene

from ..properties import take_range


@dataclass(frozen=True)
class FrameRange:
    start: int
    end: int
    fps: float
    stretch: float  # Time Stretching: how many frames of an action play in one of the scene.

    @classmethod
    def of(cls, scene: Scene) -> Self:
        """The take's frames."""
        return cls._around(scene, *take_range.of(scene))

    @classmethod
    def shown(cls, scene: Scene) -> Self:
        """The scene's range as it is now, which may be narrower than the take's."""
        return cls._around(scene, scene.frame_start, scene.frame_end)

    @classmethod
    def _around(cls, scene: Scene, start: int, end: int) -> Self:
        if scene.use_preview_range:
            start, end = min(start, scene.frame_preview_start), max(end, scene.frame_preview_end)
        render = scene.render
        fps = render.fps / render.fps_base
        return cls(start, end, fps, render.frame_map_old / render.frame_map_new)

    @property
    def frames(self) -> int:
        return self.end - self.start + 1

    def index(self, frame: float) -> int:
        """Frames from the start, kept inside the range."""
        return min(max(int(frame) - self.start, 0), self.frames - 1)
