"""Moods: presets that are keyed."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from bpy.types import Object

from ..errors import AttentionError
from ..scene.bake import filling
from ..scene.keys import setting_keys, splicing
from ..scene.live import scheduler
from ..scene.properties import settings
from ..scene.read.frame_range import FrameRange
from . import checks
from .checks import Armatures

LONGEST_BLEND = 600.0


def set_mood(armatures: Armatures, preset: str, frame: int, blend: float = 0.5) -> None:
    """Key a preset's settings, blending in over `blend` seconds from `frame` on."""
    rigs, mood = checks.characters(armatures), checks.preset(preset)
    if not (isinstance(blend, Real) and 0 <= blend <= LONGEST_BLEND):
        raise AttentionError(f"blend cannot be {blend!r}. Give 0 to {LONGEST_BLEND:g} seconds.")
    for rig in rigs:
        checks.frame_in(FrameRange.of(checks.scene_of(rig)), "frame", frame)
        setting_keys.check(rig, mood)
    for rig in rigs:
        scene, stored = checks.scene_of(rig), settings.character(rig)
        frame_range = FrameRange.of(scene)
        start = frame * frame_range.stretch
        end = start + max(round(blend * frame_range.fps), 1) * frame_range.stretch
        with setting_keys.editing(scene, rig, list(mood), filling.fill) as edited:
            for curve, (name, value) in zip(edited, mood.items(), strict=True):
                splicing.blend(curve, getattr(stored, name), value, start, end)
    scheduler.changed()


def set_before_moods(rig: Object, values: Mapping[str, Any]) -> None:
    """A mood keys the value that a setting had until then, which would hide a new one."""
    if names := setting_keys.with_moods(rig, values):
        with setting_keys.editing(checks.scene_of(rig), rig, names, filling.fill) as edited:
            for curve, name in zip(edited, names, strict=True):
                first = curve.keyframe_points[0]
                first.co_ui = first.co.x, values[name]
