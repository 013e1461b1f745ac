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
from ..scene.read.body import wearing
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


def _sharing(context: Context) -> list[Object]:
    return look_edits.sharing(selection.character(context), context.scene.frame_current)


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
        api.split_look(_sharing(context), context.scene.frame_current)


class RemoveLook(Command):
    """Take out the look on this frame. A neighbour closes the gap; a cue leaves what is under it"""

    bl_idname = "attention.remove_look"
    bl_label = "Remove Look"
    needs = EDITABLE_LOOK

    def run(self, context: Context) -> None:
        api.remove_look(_sharing(context), context.scene.frame_current)


# Blender does not copy the strings of an enum's items, so they must outlive the call.
_target_items: list[tuple[str, str, str, str, int]] = []


def _choices(context: Context) -> Iterator[tuple[str, str, str, str]]:
    """The likeliest first: other characters, what is tagged, what is selected, and the rest."""
    scene, rig = context.scene, selection.character_if_any(context)
    yield "AWAY", "Away", "Look away from what this look is at", "LOOP_BACK"
    yield "AHEAD", "Straight Ahead", "Look at nothing", "FORWARD"
    look = rig and playhead.look(scene, rig)
    is_cue, cast = look and look.source == Source.CUE, selection.cast(scene)
    for each in (*cast, *index.tagged(scene), None, *selection.objects(context), *scene.objects):
        if each is None:
            yield "CURSOR", "3D Cursor", "Look at the place where the 3D cursor is now", "CURSOR"
        elif not isinstance(each, Object):
            if settings.perceivable(each).as_one and not is_cue:
                yield f"COLLECTION:{each.name}", each.name, "", "OUTLINER_COLLECTION"
        elif each != rig and (settings.is_tagged(each) or not _is_worn(each)):
            icon = "OUTLINER_OB_ARMATURE" if each in cast else "OBJECT_DATA"
            yield f"OBJECT:{each.name}", each.name, "", icon


def _is_worn(obj: Object) -> bool:
    """Whether it is a character's skin, teeth, hat or the like, and no prop in its hand."""
    for each in wearing.on_characters(obj):
        body = cached_results.anatomy(selection.current().scene, each.armature)
        if body and wearing.is_worn(each, body):
            return True
    return False


def _list_targets(_operator: object, _context: object) -> list[tuple[str, str, str, str, int]]:
    choices = dict.fromkeys(_choices(selection.current()))
    items = [(*each, number) for number, each in enumerate(choices)]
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
        description="AWAY, AHEAD, CURSOR, or OBJECT: or COLLECTION: and a name",
        items=_list_targets,
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, _event: Event) -> set[str]:
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def run(self, context: Context) -> None:
        scene, (kind, _, name) = context.scene, self.target.partition(":")
        if kind == "AWAY":
            api.edit_look(_sharing(context), scene.frame_current, kind="LOOK_AWAY")
            return
        target = {
            "AHEAD": None,
            "CURSOR": scene.cursor.location[:],
            "OBJECT": scene.objects.get(name),
            "COLLECTION": bpy.data.collections.get(name),
        }[kind]
        changes = {"kind": "LOOK_AT"} if isinstance(target, Object) else {}
        api.edit_look(_sharing(context), scene.frame_current, target=target, **changes)
