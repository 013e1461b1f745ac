"""What the panels share."""

from collections.abc import Iterator
from typing import Any

from bpy.types import Panel, UILayout, UIList, bpy_struct

from ..operators.context import selection
from ..operators.context.selection import Context
from ..scene.properties import settings
from ..scene.properties.declare import active_item
from ..scene.properties.settings import CharacterSettings
from .viewport import drawing

MARGINS = 88  # Pixels of a sidebar that tabs, padding, a box and an icon take from the text.
_OPTIONAL_LABELS = {
    "turn_time": "Turn Time",
    "head_share": "Head Share",
    "chest_share": "Chest Share",
    "tilt": "Tilt",
    "lids": "Lids",
}


class Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Attention"
    is_keyable = False  # Whether to leave room for keyframe decorators.

    def column(self) -> UILayout:
        self.layout.use_property_split = True
        self.layout.use_property_decorate = self.is_keyable
        return self.layout.column()


class PlainList(UIList):
    def draw_filter(self, _context: Context, _layout: UILayout) -> None:
        """The items have no names to filter by."""


class CharacterSubpanel(Sidebar):
    """A closed panel about the character on show."""

    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return selection.character_if_any(context) is not None

    def draw(self, context: Context) -> None:
        self.draw_for(self.column(), context, settings.character(selection.character(context)))

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        raise NotImplementedError


def fields(layout: UILayout, owner: object, *names: str, **labels: str) -> UILayout:
    """A group of fields. Keywords give shorter labels, where the names would be cut off."""
    column = layout.column(align=True)
    for name in names:
        column.prop(owner, name)
    for name, label in labels.items():
        column.prop(owner, name, text=label)
    layout.separator(factor=0.5)
    return column


def style_fields(layout: UILayout, owner: bpy_struct, prefix: str = "") -> None:
    """Of a cue; or, with their prefix, the scene's stand-ins for the look at the playhead."""
    for name in ("manner", "feature", "parts"):
        layout.prop(owner, prefix + name)
    for name, label in _OPTIONAL_LABELS.items():
        row = layout.row(heading=label, align=True)
        row.prop(owner, f"{prefix}use_{name}", text="")
        value = row.row()
        value.active = getattr(owner, f"{prefix}use_{name}")
        value.prop(owner, f"{prefix}{name}", text="")
    column = layout.column(align=True)
    column.prop(owner, f"{prefix}offset", index=0, text="Offset Left")
    column.prop(owner, f"{prefix}offset", index=1, text="Up")


def paragraph(layout: UILayout, message: str, icon: Any = "INFO") -> None:
    column = layout.column(align=True)
    column.scale_y = 0.8
    for index, line in enumerate(_wrapped(message)):
        column.label(text=line, icon="BLANK1" if index else icon, translate=False)


def _wrapped(message: str) -> Iterator[str]:
    room, line = selection.current().region.width - MARGINS * selection.ui_scale(), ""
    for word in message.split():
        if line and drawing.width_of(f"{line} {word}") > room:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
    yield line


def editable_list(layout: UILayout, view: type[UIList], owner: bpy_struct, noun: str) -> Any:
    """The list `<noun>s` with its buttons to add and remove. Returns the active item, or None."""
    row, items, active = layout.row(), f"{noun}s", f"active_{noun}"
    row.template_list(view.bl_idname, "", owner, items, owner, active, rows=2)
    buttons = row.column(align=True)
    buttons.operator(f"attention.add_{noun}", text="", icon="ADD")
    buttons.operator(f"attention.remove_{noun}", text="", icon="REMOVE")
    return active_item(getattr(owner, items), getattr(owner, active))
