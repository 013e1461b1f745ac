"""Fields for the look, blink and gesture at the playhead. They store nothing themselves.

A free look is in no list, so these read the cache and write through the api. They are on the
scene, because Blender makes no undo step for the window manager's.
"""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import Object, Scene

from .. import api
from ..api import look_edits
from ..engine.looks import Blink
from ..operators.context import playhead, selection
from ..operators.context.cached_results import ShownLook
from ..scene.live import scheduler
from ..scene.properties import settings
from ..scene.properties.cue import OPTIONAL_STYLE, STYLE, CueFields
from ..scene.properties.declare import owner_of
from ..scene.properties.look import BlinkSettings, GestureSettings
from ..scene.read.frame_range import FrameRange

LOOK, BLINK, GESTURE = "attention_look_", "attention_blink_", "attention_gesture_"
BLINK_FIELDS = ("frame", "amount", "duration", "side", "count")


def _rig() -> Object | None:
    return selection.character_if_any(selection.current())


def _look(scene: Scene) -> ShownLook | None:
    return (rig := _rig()) and playhead.look(scene, rig)


def _blink(scene: Scene) -> Blink | None:
    return (rig := _rig()) and playhead.blink(scene, rig)


def _item(scene: Scene) -> CueFields | None:
    return (rig := _rig()) and (look := _look(scene)) and playhead.stored_item(rig, look.item)


def _unlocked_around(scene: Scene, frame: int) -> tuple[int, int]:
    return playhead.unlocked_around(scene, selection.character(selection.current()), frame)


def _edit(scene: Scene, edit: Callable[..., None], frame: int, /, **changes: object) -> None:
    try:
        rig = selection.character(selection.current())
        edit(look_edits.sharing(rig, frame) if edit is api.edit_look else rig, frame, **changes)
    except api.AttentionError as error:
        if bpy.app.background:
            raise
        message = str(error)  # A field has no operator to report for it.
        selection.current().window_manager.popup_menu(
            lambda menu, _context: menu.layout.label(text=message), title="Error", icon="ERROR"
        )
    scheduler.show(scene)  # At once, or the field would spring back while it is dragged.


def _stand_in(group: type, name: str, get: Callable, set_: Callable) -> Any:
    """Declared as the stored field is, so that the two have the same tooltip and limits."""
    declared = group.__annotations__[name]
    options = {k: v for k, v in declared.keywords.items() if k not in {"update", "override"}}
    return declared.function(**options, get=get, set=set_)


def _style_field(name: str) -> Any:
    declared = CueFields.__annotations__[name].keywords
    items = [item[0] for item in declared.get("items", ())]

    def get(scene: Scene) -> Any:
        if not (item := _item(scene)):
            return 0 if items else declared["default"]
        return items.index(getattr(item, name)) if items else getattr(item, name)

    def set_(scene: Scene, value: Any) -> None:
        _edit(scene, api.edit_look, scene.frame_current, **{name: items[value] if items else value})

    return _stand_in(CueFields, name, get, set_)


def _style_switch(name: str) -> Any:
    def get(scene: Scene) -> bool:
        return bool((item := _item(scene)) and getattr(item, f"use_{name}"))

    def set_(scene: Scene, is_on: bool) -> None:
        value = getattr(scene, LOOK + name) if is_on else None
        _edit(scene, api.edit_look, scene.frame_current, **{name: value})

    return _stand_in(CueFields, f"use_{name}", get, set_)


def _frame_field(name: str) -> Any:
    def get(scene: Scene) -> int:
        return getattr(look, name) if (look := _look(scene)) else 0

    def set_(scene: Scene, frame: int) -> None:
        if not (look := _look(scene)):
            return
        first, last = _unlocked_around(scene, look.start)
        if name == "start":
            start, end = min(max(frame, first), look.end), look.end
        else:
            start, end = look.start, min(max(frame, look.start), last)
        if (start, end) != (look.start, look.end):
            # The playhead goes along, or the fields would turn to the neighbour in mid-drag.
            scene.frame_current = min(max(scene.frame_current, start), end)
            _edit(scene, api.edit_look, look.start, **{name: start if name == "start" else end})

    return _stand_in(CueFields, name, get, set_)


def _get_bone(scene: Scene) -> str:
    return item.bone if (item := _item(scene)) else ""


def _set_bone(scene: Scene, bone: str) -> None:
    _edit(scene, api.edit_look, scene.frame_current, bone=bone)


def _blink_field(name: str) -> Any:
    items = [item[0] for item in BlinkSettings.__annotations__[name].keywords.get("items", ())]

    def get(scene: Scene) -> float:
        if not (blink := _blink(scene)):
            return 0
        return items.index(getattr(blink, name)) if items else getattr(blink, name)

    def set_(scene: Scene, value: Any) -> None:
        if not (blink := _blink(scene)):
            return
        if name == "frame":
            first, last = _unlocked_around(scene, blink.frame)
            scene.frame_current = value = min(max(value, first), last)
        _edit(scene, api.edit_blink, blink.frame, **{name: items[value] if items else value})

    return _stand_in(BlinkSettings, name, get, set_)


def _gesture_field(name: str) -> Any:
    def item_at(scene: Scene) -> GestureSettings | None:
        shown = (rig := _rig()) and playhead.gesture(scene, rig)
        return rig and shown and settings.character(rig).gestures[shown.index]

    def get(scene: Scene) -> float:
        return getattr(item, name) if (item := item_at(scene)) else 0

    def set_(scene: Scene, value: Any) -> None:
        if not (item := item_at(scene)):
            return
        # The playhead stays on it, or the fields would go in mid-drag.
        if name == "frame":
            first, last = _unlocked_around(scene, item.frame)
            scene.frame_current = value = min(max(value, first), last)
            if any(each.start == value for each in playhead.gestures(scene, owner_of(item))):
                scene.frame_current = item.frame
                return
        elif name == "duration":
            end = item.frame + int(value * FrameRange.of(scene).fps)
            scene.frame_current = min(scene.frame_current, end)
        _edit(scene, api.edit_gesture, item.frame, **{name: value})

    return _stand_in(GestureSettings, name, get, set_)


_FIELDS = (
    {LOOK + name: _style_field(name) for name in STYLE}
    | {f"{LOOK}use_{name}": _style_switch(name) for name in OPTIONAL_STYLE}
    | {LOOK + name: _frame_field(name) for name in ("start", "end")}
    | {LOOK + "bone": _stand_in(CueFields, "bone", _get_bone, _set_bone)}
    | {BLINK + name: _blink_field(name) for name in BLINK_FIELDS}
    | {GESTURE + name: _gesture_field(name) for name in ("frame", "amount", "duration")}
)
PROPERTIES = tuple((Scene, name, declaration) for name, declaration in _FIELDS.items())
