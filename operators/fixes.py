# pyright: reportInvalidTypeForm=false
"""The buttons that stand beside problems."""

from bpy.props import StringProperty
from bpy.types import Event, Object

from .. import api
from ..scene.properties import settings
from ..scene.read.face.shape_keys import keys_of
from ..scene.rig.lid_model import SIDES
from .base import OBJECT_MODE, Fix
from .context import selection
from .context.selection import Context


class FindBones(Fix):
    """Find the neck, head, eyes, lids and face again, as after renaming bones"""

    bl_idname = "attention.find_bones"
    bl_label = "Find Bones"

    def run(self, context: Context) -> None:
        for rig in self.subjects(context):
            api.find_bones(rig)


class ChooseFaceParts(Fix):
    """Choose the bones of the eyes, lids and brows, or a shape key that blinks"""

    bl_idname = "attention.choose_face_parts"
    bl_label = "Choose by Hand"
    mesh: StringProperty(name="Mesh", description="The object that has the blink key")
    key: StringProperty(name="Blink Key", description="A shape key that shuts one eye or both")

    def invoke(self, context: Context, _event: Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)  # pyright: ignore[reportReturnType]

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, self.subjects(context)[0]
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in (f"{s}_{part}_bone" for part in ("eye", "lid", "brow") for s in SIDES):
            layout.prop_search(settings.character(rig), name, rig.pose, "bones")
        layout.prop_search(self, "mesh", context.scene, "objects")
        if keys := (mesh := context.scene.objects.get(self.mesh)) and keys_of(mesh):
            layout.prop_search(self, "key", keys, "key_blocks")

    def run(self, context: Context) -> None:
        rig = self.subjects(context)[0]
        if self.key:
            row = settings.character(rig).shape_keys.add()
            row.mesh, row.key = context.scene.objects.get(self.mesh), self.key


class FaceCursor(Fix):
    """Put the 3D cursor straight in front of the face, then press this to correct its direction"""

    bl_idname = "attention.face_cursor"
    bl_label = "Face Points at 3D Cursor"

    def run(self, context: Context) -> None:
        api.face_point(self.subjects(context)[0], context.scene.cursor.location[:])


class MakeFaceSingleUser(Fix):
    """Give the character its own copy of each mesh that blinks or looks by shape keys"""

    bl_idname = "attention.make_face_single_user"
    bl_label = "Make Single User"
    needs = (OBJECT_MODE,)

    def run(self, context: Context) -> None:
        api.make_face_single_user(self.subjects(context))


def linked_rig(context: Context) -> Object | None:
    """The active armature if it is linked, or an instance of a linked collection that has one."""
    obj = context.view_layer.objects.active
    instanced = obj and obj.instance_type == "COLLECTION" and obj.instance_collection
    if obj and instanced and instanced.library:
        return obj if any(each.type == "ARMATURE" for each in instanced.all_objects) else None
    rig = selection.armature_of(obj)
    return rig if rig and settings.is_linked(rig) else None


class MakeOverride(Fix):
    """Make a library override of the linked rig, so that it can be given a gaze"""

    bl_idname = "attention.make_override"
    bl_label = "Make Library Override"
    needs = (OBJECT_MODE,)

    def run(self, context: Context) -> None:
        obj = self.subjects(context)[0] if self.subject else linked_rig(context)
        if obj is None:
            raise api.AttentionError("That is not a linked rig. Select one, or its instance.")
        if rig := api.make_override(obj):
            selection.select_only(context, rig)


class ReleaseSkipped(Fix):
    """Forget the kept looks that cannot be played, as when their target has been deleted"""

    bl_idname = "attention.release_skipped"
    bl_label = "Release Skipped Looks"

    def run(self, context: Context) -> None:
        api.release_skipped(self.subjects(context))


class UpdateTake(Fix):
    """Stop playing the take that another version saved, and play this version's"""

    bl_idname = "attention.update_take"
    bl_label = "Update Take"

    def run(self, context: Context) -> None:
        api.update_take(self.subjects(context))
