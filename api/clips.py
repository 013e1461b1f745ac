"""Giving each of a game character's clips its gaze."""

import math
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from bpy.types import Action, Object

from ..errors import AttentionError
from ..scene.bake import baking, clips
from ..scene.bake.clips import Clip
from ..scene.keys.actions import Played
from ..scene.live import scheduler, solve
from ..scene.properties import settings
from ..scene.properties.bake import MARK
from . import bakes, checks


def bake_clips(
    armature: Object,
    actions: Iterable[Action] | None = None,
    loop: bool | None = None,
    **options: Any,
) -> list[Action]:
    """Make a copy of each action with gaze over its own length, and return the copies.

    Without `actions`, all that fit the rig. Without `loop`, the gaze loops where the clip does.
    """
    rig = checks.character(armature)
    given = clips.fitting(rig) if actions is None else checks.flatten(actions)
    for action in given:
        if not clips.played_by(checks.require_id(action, Action, "an action"), rig):
            raise AttentionError(f"'{action.name}' moves no bones of '{rig.name}'. Leave it out.")
        if MARK in action:
            raise AttentionError(f"'{action.name}' has gaze already. Give the original.")
    if not given:
        raise AttentionError(f"There is no action for '{rig.name}'. Import or key a clip first.")
    scene, baked = checks.scene_of(rig), []
    known = clips.stashed(scene)
    wanted = [clips.with_action(action, rig, scene, known) for action in given]
    solve.finish(bake_each([rig], wanted, loop, baked, **options))
    return [action for clip in baked if (action := clip.parts[rig].action)]


def bake_each(
    rigs: Sequence[Object],
    wanted: Sequence[Clip],
    loop: bool | None,
    baked: list[Clip],
    **options: Any,
) -> Generator[float, None, None]:
    """Yields the progress, and adds the clips with gaze to `baked`. The rigs are left live."""
    for rig in rigs:
        if settings.is_baked(rig):
            raise AttentionError(
                f"'{rig.name}' is baked. Remove the bake, and then bake its clips."
            )
        if rig.animation_data and rig.animation_data.use_tweak_mode:
            raise AttentionError(f"'{rig.name}' is in NLA tweak mode. Leave that first.")
    scene, options = checks.scene_of(rigs[0]), {"patience": math.inf, **options, "mode": "ACTION"}
    with ExitStack() as undo:
        undo.callback(scheduler.show, scene)
        undo.callback(scheduler.forget)
        switch = undo.enter_context(clips.switching(scene, wanted, baking.owners_of(rigs)))
        for stored in map(settings.character, rigs):
            # These are recordings of the shot, and of no clip.
            for name in ("lock", "saved_take", "saved_inputs"):
                undo.callback(setattr, stored, name, getattr(stored, name))
                setattr(stored, name, "")
            undo.callback(setattr, stored, "loop", stored.loop)
        for count, clip in enumerate(wanted):
            switch.play(clips.with_earlier_bake(clip, switch.owners))
            for rig in rigs:
                settings.character(rig).loop = clip.loops(rig) if loop is None else bool(loop)
            switch.fit_range(clip)
            scheduler.forget()
            for done in bakes.bake_in_steps(rigs, **options):
                yield (count + done) / len(wanted)
            owners = filter(settings.is_baked, baking.owners_of(rigs))
            parts = {owner: Played.by(owner.animation_data) for owner in owners}
            baked.append(replace(clip, parts={**clip.parts, **parts}))
            clips.remember(baked[-1], parts)
            bakes.remove_bake(rigs)
