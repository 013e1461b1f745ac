"""Setting up an opened file as the flags ask: its range, characters and perceivables."""

from argparse import Namespace
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from bpy.types import ID, Object, Scene

from .. import api
from ..api import checks
from ..scene.properties.settings import character
from ..scene.read.sight.surfaces import HAVE_FACES
from ..scene.rig.attachments import attachments
from . import files

_Named = TypeVar("_Named", bound=ID)


def prepare(options: Namespace) -> tuple[list[Object], list[str]]:
    """Open the file. Returns the characters to work on, and warnings."""
    # Frames that are given or printed must not depend on the file.
    counts_frames = (options.start, options.end) != (None, None) or "clip" not in options
    files.read(options.file, options.allow_scripts, options.fps or (24 if counts_frames else None))
    scene = files.open_scene()
    armatures = sorted((o for o in scene.objects if o.type == "ARMATURE"), key=lambda o: o.name)
    if not armatures:
        raise api.AttentionError(f"'{options.file}' has no armature. Give a rigged character.")
    _set_range(scene, options.start, options.end)

    existing = api.characters_in(scene)
    values: dict[str, Any] = dict(options.set) | ({"loop": True} if options.loop else {})
    flags = {"preset": options.preset, "seed": options.seed}
    flags["parts"] = "EYES" if options.eyes_only else None
    values |= {name: value for name, value in flags.items() if value is not None}
    if options.character:
        rigs, warnings = _named(options.character, armatures, "armature"), []
    elif existing:
        rigs, warnings = [rig for rig in armatures if rig in existing], []
    else:
        rigs, warnings = _add_where_possible(armatures, values)
    api.add_characters(rigs, **values)
    rigs = checks.characters(rigs)  # A body and its face are one.
    # Narrowing the range keeps the saved take, but a loop has to close within the new range.
    if (options.start, options.end) != (None, None) and any(character(e).loop for e in rigs):
        api.fit_take(scene)

    if options.perceivable:
        things = [*scene.objects, *scene.collection.children_recursive]
        api.add_perceivable(_named(options.perceivable, things, "object or collection"))
    elif not existing and not api.perceivables_in(scene):
        api.add_perceivable(rigs if rigs[1:] else [], list(filter(_is_prop, scene.objects)))
    return rigs, warnings


def _set_range(scene: Scene, start: int | None, end: int | None) -> None:
    first = scene.frame_start if start is None else start
    last = scene.frame_end if end is None else end
    if last < first:
        raise api.AttentionError(
            f"Frames {first} to {last} are an empty range. Give an --end after the --start."
        )
    scene.frame_start, scene.frame_end = first, last
    # The gaze would cover a preview range too.
    scene.use_preview_range &= start is None and end is None


def _add_where_possible(
    armatures: list[Object], values: dict[str, Any]
) -> tuple[list[Object], list[str]]:
    """A rigged door or car has no head, and should not stop the people from being baked."""
    rigs, refusals = [], []
    head = {name: values[name] for name in values.keys() & {"head_bone"}}
    for armature in armatures:
        try:
            api.add_character(armature, **head)
            rigs.append(armature)
        except api.AttentionError as error:
            refusals.append(str(error))
    if not rigs:
        raise api.AttentionError(refusals[0])
    return rigs, refusals


def _named(patterns: Sequence[str], things: Sequence[_Named], kind: str) -> list[_Named]:
    found = []
    for pattern in patterns:
        # An exact name comes first, since names may hold brackets and stars themselves.
        matches = [each for each in things if each.name == pattern] or [
            each for each in things if fnmatchcase(each.name, pattern)
        ]
        if not matches:
            raise api.AttentionError(f"The scene has no {kind} named '{pattern}'. Check the name.")
        found += matches
    return list(dict.fromkeys(found))


def _is_prop(obj: Object) -> bool:
    shown = obj.type in HAVE_FACES and obj.visible_get() and not obj.hide_render
    return shown and not obj.library and not any(a.is_lasting for a in attachments(obj))
