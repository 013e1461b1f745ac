# pyright: reportInvalidTypeForm=false
"""Editing the look at the playhead."""

from collections.abc import Callable, Iterator

import bpy
from bpy.props import EnumProperty
from bpy.types import Event, Object

from .. import api
from ..api import look_edits
from ..engine.looks import Source
from ..scene.properties import settings
from ..scene.read import index
from .base import POSABLE, Command
from .context import cached_results, playhead, selection
from .context.cached_results import ShownLook
from .context.selection import Context


def _why_fixed(context: Context) -> str:
    scene = context.scene
    return playhead.why_look_is_fixed(scene, selection.character(context), scene.frame_current)


EDITABLE_LOOK = (*POSABLE, _why_fixed)


def _known_look(context: Context) -> ShownLook | None:
    """None while the cache is behind. The button then stays on, and the api has the last word."""
    looks = cached_results.current_looks(context.scene, selection.character(context))
    return playhead.look_on(looks, context.scene.frame_current)


def _is_not(*sources: Source) -> Callable[[Context], bool]:
    return lambda context: not ((look := _known_look(context)) and look.source in sources)


class KeepLook(Command):
    """Store the look on this frame, so that later edits leave it in place"""

    bl_idname = "attention.keep_look"
    bl_label = "Keep This Look"
    needs = (
        *EDITABLE_LOOK,
        (_is_not(Source.CUE), "This look is a cue, and stays as it is already"),
        (_is_not(Source.KEPT), "This look is kept already"),
    )

    def run(self, context: Context) -> None:
        api.keep_look(selection.character(context))


class ReleaseLook(Command):
    """Hand the look on this frame, and the blinks during it, back to the character"""

    bl_idname = "attention.release_look"
    bl_label = "Release This Look"
    needs = (
        *EDITABLE_LOOK,
        (_is_not(Source.CUE), "This look is a cue. Remove it instead"),
        (_is_not(Source.FREE), "This look is not kept"),
    )

    def run(self, context: Context) -> None:
        editor = look_edits.LookEditor(selection.character(context), None)
        api.release(editor.rig, editor.piece.start, editor.piece.end)


def _is_past_start(context: Context) -> bool:
    look = _known_look(context)
    return not (look and look.start == context.scene.frame_current)


class SplitLook(Command):
    """Make two looks of the one at the playhead, the second starting on this frame"""

    bl_idname = "attention.split_look"
    bl_label = "Split Look"
    needs = (*EDITABLE_LOOK, (_is_past_start, "A look starts here already. Move the playhead"))

    def run(self, context: Context) -> None:
        api.split_look(selection.character(context), context.scene.frame_current)


class RemoveLook(Command):
    """Take out the look on this frame. A neighbour closes the gap; a cue leaves what is under it"""

    bl_idname = "attention.remove_look"
    bl_label = "Remove Look"
    needs = EDITABLE_LOOK

    def run(self, context: Context) -> None:
        api.remove_look(selection.character(context), context.scene.frame_current)


# Blender does not copy the strings of an enum's items, so they must outlive the call.
_target_items: list[tuple[str, str, str, str, int]] = []


def _choices(context: Context) -> Iterator[tuple[str, str, str, str]]:
    """The likeliest first: what is selected, what is tagged, other characters, and the rest."""
    scene, rig = context.scene, selection.character_if_any(context)
    yield "AHEAD", "Straight Ahead", "Look at nothing", "FORWARD"
    yield "CURSOR", "3D Cursor", "Look at the place where the 3D cursor is now", "CURSOR"
    look = rig and playhead.look(scene, rig)
    is_cue = look and look.source == Source.CUE
    things = (*selection.objects(context), *index.tagged(scene), *selection.cast(scene))
    for each in dict.fromkeys((*things, *scene.objects)):
        if isinstance(each, Object):
            if rig is None or selection.armature_of(each) != rig or _is_held(each, rig):
                yield f"OBJECT:{each.name}", each.name, "", "OBJECT_DATA"
        elif settings.perceivable(each).as_one and not is_cue:
            yield f"COLLECTION:{each.name}", each.name, "", "OUTLINER_COLLECTION"


def _is_held(obj: Object, rig: Object) -> bool:
    """A prop on the rig, and not the rig itself or its skin."""
    return obj != rig and obj.find_armature() != rig


def _list_targets(_operator: object, _context: object) -> list[tuple[str, str, str, str, int]]:
    items = [(*each, number) for number, each in enumerate(_choices(selection.current()))]
    if items != _target_items:
        _target_items[:] = items
    return _target_items


class SetLookTarget(Command):
    """Choose what the look on this frame is at. The look is then kept"""

    bl_idname = "attention.set_look_target"
    bl_label = "Pick Target"
    bl_property = "target"
    needs = EDITABLE_LOOK
    target: EnumProperty(
        name="Target",
        description="AHEAD, CURSOR, or OBJECT: or COLLECTION: and a name",
        items=_list_targets,
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, _event: Event) -> set[str]:
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def run(self, context: Context) -> None:
        scene, (kind, _, name) = context.scene, self.target.partition(":")
        target = {
            "AHEAD": None,
            "CURSOR": scene.cursor.location[:],
            "OBJECT": scene.objects.get(name),
            "COLLECTION": bpy.data.collections.get(name),
        }[kind]
        api.edit_look(selection.character(context), scene.frame_current, target=target)
