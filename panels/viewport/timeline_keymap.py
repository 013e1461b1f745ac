"""The lanes' shortcuts. Each lets the event through unless the mouse is over a lane."""

from typing import Any

from ...operators import lanes
from ...operators.context import selection

# Blender tries this keymap before the Dope Sheet's own, and scrubs by it with right-click select.
KEYMAP = "Animation"
SHORTCUTS: Any = (
    (lanes.DragInLane, {"type": "LEFTMOUSE"}, None),
    (lanes.OpenLaneMenu, {"type": "RIGHTMOUSE"}, None),
    (lanes.HoverOverLane, {"type": "MOUSEMOVE", "value": "ANY"}, None),
    (lanes.KeyInLane, {"type": "X"}, "REMOVE"),
    (lanes.KeyInLane, {"type": "DEL"}, "REMOVE"),
    (lanes.KeyInLane, {"type": "K"}, "SPLIT"),
    (lanes.KeyInLane, {"type": "T"}, "TARGET"),
    (lanes.KeyInLane, {"type": "LEFTMOUSE", "ctrl": True}, "BLINK"),
)
_added = []


def register() -> None:
    if config := selection.current().window_manager.keyconfigs.addon:
        keymap: Any = config.keymaps.new(name=KEYMAP)
        for operator, event, action in SHORTCUTS:
            item = keymap.keymap_items.new(operator.bl_idname, **{"value": "PRESS"} | event)
            if action:
                item.properties.action = action
            _added.append((keymap, item))


def unregister() -> None:
    while _added:
        keymap, item = _added.pop()
        keymap.keymap_items.remove(item)
