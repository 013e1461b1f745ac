"""Correcting which bones and shape keys were found."""

from bpy.types import UILayout

from ..operators.context import selection
from ..operators.context.selection import Context
from ..scene.properties import settings
from ..scene.properties.settings import CharacterSettings, ShapeKeySettings
from ..scene.rig.lid_model import SIDES, MeasuredFace
from ..scene.rig.links import split_path
from .base import CharacterSubpanel, PlainList, editable_list, fields

_BONES = (
    ("head_bone", "neck_bone", "chest_bone"),
    ("left_eye_bone", "right_eye_bone"),
    ("left_lid_bone", "right_lid_bone"),
    ("left_brow_bone", "right_brow_bone"),
)


class RigPanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_rig"
    bl_label = "Rig"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        rig = selection.character(context)
        for group in _BONES:
            column = layout.column(align=True)
            for name in group:
                column.prop_search(stored, name, rig.pose, "bones")
            layout.separator(factor=0.5)
        if not (stored.left_eye_bone and stored.right_eye_bone):
            fields(layout, stored, "left_eye_object", "right_eye_object")
        layout.prop(stored, "body")
        _say_what_is_missing(layout, stored)
        layout.operator("attention.find_bones", icon="VIEWZOOM")
        layout.operator("attention.face_cursor", icon="CURSOR")
        layout.prop(settings.scene_settings(context.scene), "show_face", text="Show Face Direction")


def _say_what_is_missing(layout: UILayout, stored: CharacterSettings) -> None:
    motions = {each.motion for each in stored.shape_keys}
    eyes = (getattr(stored, f"{s}_eye_{kind}") for s in SIDES for kind in ("bone", "object"))
    if not (any(eyes) or motions - {"BLINK", "BROW"}):
        layout.label(text="No eyes were found: the head aims", icon="INFO")
    sliders = MeasuredFace.loads(stored.measured_face).sliders
    for each in sliders:
        layout.label(
            text=f"Blinks by {split_path(each.path)[1]}", icon="PROPERTIES", translate=False
        )
    if not (stored.left_lid_bone or stored.right_lid_bone or sliders or "BLINK" in motions):
        layout.label(text="No lids were found: it does not blink", icon="INFO")


class FacePanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_face"
    bl_parent_id = RigPanel.bl_idname
    bl_label = "Face"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        fields(layout, stored, face_forward="Forward")
        fields(layout, stored, face_up="Up")
        fields(layout, stored, "eye_offset")
        layout.prop(stored, "stature")


class ShapeKeyList(PlainList):
    bl_idname = "ATTENTION_UL_shape_keys"

    def draw_item(
        self,
        _context: Context,
        layout: UILayout,
        _data: object,
        item: ShapeKeySettings,
        _icon: int,
        _at: object,
        _name: str,
    ) -> None:
        layout.label(text=item.key or "(None)", icon="SHAPEKEY_DATA", translate=False)


class ShapeKeysPanel(CharacterSubpanel):
    bl_idname = "ATTENTION_PT_shape_keys"
    bl_parent_id = RigPanel.bl_idname
    bl_label = "Shape Keys"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        if chosen := editable_list(layout, ShapeKeyList, stored, "shape_key"):
            layout.separator(factor=0.5)
            layout.prop(chosen, "mesh")
            if keys := chosen.mesh and getattr(chosen.mesh.data, "shape_keys", None):
                layout.prop_search(chosen, "key", keys, "key_blocks")
            else:
                layout.prop(chosen, "key")
            layout.prop(chosen, "motion")
