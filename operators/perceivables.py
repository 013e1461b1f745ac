"""Tagging what characters notice."""

from bpy.types import Object

from .. import api
from ..scene.properties import settings
from .base import Command, PollCondition
from .context import selection
from .context.selection import Context

SELECTION: PollCondition = (selection.objects, "Select the objects first")
COLLECTION: PollCondition = (
    lambda context: not context.collection.is_embedded_data,
    "Click a collection in the Outliner first",
)


def _things(context: Context) -> list[Object]:
    """The selection. A skinned mesh is tagged as its armature, and so looked at in the face."""
    chosen = selection.objects(context)
    return [(obj.type == "MESH" and obj.find_armature()) or obj for obj in chosen]


def _tagged(context: Context) -> list[Object]:
    return list(filter(settings.is_tagged, {*selection.objects(context), *_things(context)}))


class Tag(Command):
    """Have characters notice the selected objects"""

    bl_idname = "attention.tag"
    bl_label = "Tag"
    needs = (SELECTION,)

    def run(self, context: Context) -> None:
        api.add_perceivable(_things(context))


class Untag(Command):
    """Have characters take no notice of the selected objects"""

    bl_idname = "attention.untag"
    bl_label = "Untag"
    needs = (SELECTION, (_tagged, "Nothing that is selected is tagged"))

    def run(self, context: Context) -> None:
        api.remove_perceivable(_tagged(context))


class TagCollection(Command):
    """Have characters notice everything in the active collection"""

    bl_idname = "attention.tag_collection"
    bl_label = "Tag Collection"
    needs = (COLLECTION,)

    def run(self, context: Context) -> None:
        api.add_perceivable(context.collection)


class UntagCollection(Command):
    """Take the tag off the active collection"""

    bl_idname = "attention.untag_collection"
    bl_label = "Untag Collection"
    needs = (
        COLLECTION,
        (lambda context: settings.is_tagged(context.collection), "This collection is not tagged"),
    )

    def run(self, context: Context) -> None:
        api.remove_perceivable(context.collection)
