"""What is tagged, and how each thing is perceived."""

from typing import Any

import bpy
from bpy.types import ID, Object, UILayout, UIList, bpy_struct

from ..operators.context import selection
from ..operators.context.selection import Context
from ..scene.properties import settings
from ..scene.properties.settings import PerceivableSettings
from ..scene.read.sampling import modifiers
from . import ui_properties
from .base import Sidebar, paragraph


class TaggedList(UIList):
    """Of the scene's objects, or of collections."""

    bl_idname = "ATTENTION_UL_tagged"

    def filter_items(
        self, _context: Context, data: bpy_struct, name: str
    ) -> tuple[list[int], list[int]]:
        wanted = self.filter_name.lower()
        shown = (settings.is_tagged(e) and wanted in e.name.lower() for e in getattr(data, name))
        return [self.bitflag_filter_item * each for each in shown], []

    def draw_filter(self, _context: Context, layout: UILayout) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")

    def draw_item(
        self,
        _context: Context,
        layout: Any,
        _data: object,
        item: ID,
        _icon: int,
        _at: object,
        _name: str,
    ) -> None:
        if stored := settings.stored_perceivable(item):
            icon = f"OUTLINER_OB_{item.type}" if isinstance(item, Object) else "OUTLINER_COLLECTION"
            known = icon in UILayout.bl_rna.functions["label"].parameters["icon"].enum_items  # pyright: ignore[reportAttributeAccessIssue]
            row = layout.split(factor=0.72)
            row.label(text=item.name, icon=icon if known else "OBJECT_DATA", translate=False)
            row.prop(stored, "importance", text="", emboss=False)


class PerceivablesPanel(Sidebar):
    bl_idname = "ATTENTION_PT_perceivables"
    bl_label = "Perceivables"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(selection.cast(context.scene))

    def draw(self, context: Context) -> None:
        layout, scene = self.column(), context.scene
        row = layout.row(align=True)
        row.operator("attention.tag", icon="ADD")
        row.operator("attention.untag", icon="REMOVE")
        layout.separator(factor=0.5)
        has_objects = _draw_list(layout, scene, "objects", "active_object")
        has_collections = _draw_list(layout, bpy.data, "collections", "active_collection")
        if not (has_objects or has_collections):
            paragraph(layout, "Select what characters should notice, and press Tag.")


def _draw_list(layout: UILayout, data: bpy_struct, name: str, active: str) -> bool:
    if some := any(map(settings.is_tagged, getattr(data, name))):
        layout.template_list(
            TaggedList.bl_idname, name, data, name, ui_properties.state(), active, rows=2, maxrows=5
        )
    return some


class ObjectPanel(Sidebar):
    bl_idname = "ATTENTION_PT_object"
    bl_parent_id = PerceivablesPanel.bl_idname
    bl_label = "Active Object"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, obj = self.column(), context.view_layer.objects.active
        if obj is None:
            paragraph(layout, "Click an object, in the list or in the scene.")
            return
        layout.label(text=obj.name, icon="OBJECT_DATA", translate=False)
        if settings.is_tagged(obj):
            stored = settings.perceivable(obj)
            _draw_settings(layout, stored, keyable=True)
            if obj.pose:
                layout.prop_search(stored, "bone", obj.pose, "bones")
            layout.prop(stored, "use_point")
            if stored.use_point:
                layout.prop(stored, "point")
            if stored.as_one or modifiers.may_instance(obj):
                layout.prop(stored, "as_one")
        row = layout.row()
        row.enabled = not obj.library
        row.prop(context.scene, "attention_see_through")


class CollectionPanel(Sidebar):
    bl_idname = "ATTENTION_PT_collection"
    bl_parent_id = PerceivablesPanel.bl_idname
    bl_label = "Active Collection"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, collection = self.column(), context.collection
        layout.label(text=collection.name, icon="OUTLINER_COLLECTION", translate=False)
        row = layout.row(align=True)
        row.operator("attention.tag_collection", text="Tag", icon="ADD")
        row.operator("attention.untag_collection", text="Untag", icon="REMOVE")
        if settings.is_tagged(collection):
            layout.separator(factor=0.5)
            stored = settings.perceivable(collection)
            _draw_settings(layout, stored, keyable=False)
            layout.prop(stored, "as_one")


def _draw_settings(layout: UILayout, stored: PerceivableSettings, keyable: bool) -> None:
    column = layout.column()
    column.use_property_decorate = keyable
    column.prop(stored, "importance")
    row = layout.row(heading="Color")
    row.prop(stored, "use_color", text="")
    swatch = row.row()
    swatch.active = stored.use_color
    swatch.prop(stored, "color", text="")
    layout.prop(stored, "never_tires")
    layout.prop(stored, "use_instances")
