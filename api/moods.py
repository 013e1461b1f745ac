"""Keying a preset."""

from numbers import Real

from bpy.types import Object

from .. import compat
from ..errors import AttentionError
from ..scene.bake import filling
from ..scene.keys import setting_keys
from ..scene.live import scheduler, solve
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
        filling.fill(checks.scene_of(rig), rig)
    for rig, (frame_range, before) in [(rig, _settings_on(rig, frame, mood)) for rig in rigs]:
        setting_keys.own_action(rig)
        filling.fill(checks.scene_of(rig), rig, [f"attention.{name}" for name in mood])
        start = frame * frame_range.stretch
        end = start + max(round(blend * frame_range.fps), 1) * frame_range.stretch
        stored = settings.character(rig)
        shown = {name: getattr(stored, name) for name in mood}
        for name, value in mood.items():
            setting_keys.key_blend(rig, name, before[name], value, start, end)
        checks.assign(stored, shown)
        rig.animation_data.action.update_tag()
    scheduler.changed()


def _settings_on(
    rig: Object, frame: int, mood: dict[str, float]
) -> tuple[FrameRange, dict[str, float]]:
    if driven := [name for name in mood if compat.find_driver(rig, f"attention.{name}")]:
        raise AttentionError(
            f"{driven[0]} of '{rig.name}' has a driver, which would hide its keys. Remove it first."
        )
    with checks.cached(rig) as (cache, row):
        frame_range = cache.description.frame_range
        index = frame_range.index(checks.frame_in(frame_range, "frame", frame))
        solve.finish(solve.choose_looks(cache, index + 1))
        stored, keyed = settings.character(rig), cache.arrays.keyed
        curves = {name: keyed[name][row] for name in mood if row in keyed.get(name, {})}
        return frame_range, {
            name: curves[name][index] if name in curves else getattr(stored, name) for name in mood
        }
