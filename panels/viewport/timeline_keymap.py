"""The lanes' shortcuts. Each lets the event through unless the mouse is over a lane."""

from typing import Any

from ...operators import lane_selection, lanes
from ...operators.context import selection

# Blender tries this keymap before the Dope Sheet's own, and scrubs by it with right-click select.
KEYMAP = "Animation"
SHORTCUTS: Any = (
    (lanes.DragInLane, {"type": "LEFTMOUSE"}, {}),
    (lanes.OpenLaneMenu, {"type": "RIGHTMOUSE"}, {}),
    (lanes.HoverOverLane, {"type": "MOUSEMOVE", "value": "ANY"}, {}),
    (lanes.KeyInLane, {"type": "X"}, {"action": "REMOVE"}),
    (lanes.KeyInLane, {"type": "DEL"}, {"action": "REMOVE"}),
    (lanes.KeyInLane, {"type": "K"}, {"action": "SPLIT"}),
    (lanes.KeyInLane, {"type": "T"}, {"action": "TARGET"}),
    (lanes.KeyInLane, {"type": "LEFTMOUSE", "ctrl": True}, {"action": "BLINK"}),
    (lane_selection.BoxSelectNotes, {"type": "B"}, {}),
    (lane_selection.GrabNotes, {"type": "G"}, {}),
    (lane_selection.GrabNotes, {"type": "D", "shift": True}, {"duplicate": True}),
    (lane_selection.EditNotes, {"type": "A"}, {"action": "ALL"}),
    (lane_selection.EditNotes, {"type": "A", "alt": True}, {"action": "NONE"}),
    (lane_selection.EditNotes, {"type": "C", "ctrl": True}, {"action": "COPY"}),
    (lane_selection.EditNotes, {"type": "V", "ctrl": True}, {"action": "PASTE"}),
)
_added = []


def register() -> None:
    if config := selection.current().window_manager.keyconfigs.addon:
        keymap: Any = config.keymaps.new(name=KEYMAP)
        for operator, event, values in SHORTCUTS:
            item = keymap.keymap_items.new(operator.bl_idname, **{"value": "PRESS"} | event)
            for name, value in values.items():
                setattr(item.properties, name, value)
            _added.append((keymap, item))


def unregister() -> None:
    while _added:
        keymap, item = _added.pop()
        keymap.keymap_items.remove(item)
