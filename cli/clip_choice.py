"""Which clips of the open file are baked and exported."""

from argparse import Namespace
from collections.abc import Sequence
from fnmatch import fnmatchcase

import bpy
from bpy.types import Object, Scene

from .. import api, compat
from ..scene.bake import clips
from ..scene.bake.clips import Clip
from ..scene.keys.actions import Played
from ..scene.properties import settings
from ..scene.properties.bake import records
from .importing import STILL


def chosen(options: Namespace, scene: Scene, rigs: Sequence[Object]) -> tuple[bool, list[Clip]]:
    """Whether the scene as it plays is wanted, and which clips are wanted besides."""
    is_blend, known = bool(bpy.data.filepath), clips.stashed(scene)
    if is_blend:
        actions = {action: rig for rig in rigs for action in clips.fitting(rig)}
        known = [clips.with_action(action, rig, scene, known) for action, rig in actions.items()]
    if options.clip:
        named = {each.name: each for name in options.clip for each in _named(name, known)}
        return False, list(named.values())
    if options.output.suffix.lower() == ".blend" and (is_blend or len(known) < 2):
        return True, []
    if (options.start, options.end) != (None, None) or options.shot:
        return True, []
    if not is_blend:
        moves = any(end - start > STILL for start, end in (each.frames for each in known))
        return not moves, known if moves else []
    owners = clips.owners_in(scene)
    if any(map(compat.uses_nla, owners)):
        return True, []
    in_use = {Played.by(compat.animation_of(each)).action for each in owners}
    in_use |= {each.source for rig in rigs for each in records(rig)}
    others = [e for e in known if any(own.action not in in_use for own in e.parts.values())]
    # Where all are stashed, as an importer leaves them, the one that plays is a clip like the rest.
    if others and {each.name for each in known} <= {each.name for each in clips.stashed(scene)}:
        return False, known
    return True, others


def _named(pattern: str, known: list[Clip]) -> list[Clip]:
    exact = [each for each in known if each.name == pattern]
    if not (found := exact or [each for each in known if fnmatchcase(each.name, pattern)]):
        names = ", ".join(each.name for each in known[:20]) or "none"
        raise api.AttentionError(f"There is no clip named '{pattern}'. The file has: {names}.")
    return found


def as_it_plays(scene: Scene, rigs: Sequence[Object], name: str) -> Clip:
    """The baked scene as a clip, named after its first character's action if it has one."""
    parts = {e: Played.by(compat.animation_of(e)) for e in clips.owners_in(scene)}
    parts = {owner: each for owner, each in parts.items() if each.action}
    for each in parts.values():
        each.action.use_fake_user = True
    source = settings.bake_record(rigs[0]).source
    return Clip(source.name if source else name, parts, (scene.frame_start, scene.frame_end))
