"""Write the manual's page of settings from the properties: `python tools/write_settings.py`."""

from collections.abc import Iterator
from math import degrees
from pathlib import Path
from typing import Any

import visual_attention
from visual_attention.api.checks import declared
from visual_attention.scene.properties.character import CharacterSettings, ShapeKeySettings
from visual_attention.scene.properties.cue import CueSettings
from visual_attention.scene.properties.look import BlinkSettings, GestureSettings
from visual_attention.scene.properties.perceivable import PerceivableSettings
from visual_attention.scene.properties.scene import SceneSettings, SoundSettings

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"

_OPENING = """\
<!-- Written by tools/write_settings.py. Edit the tooltips in scene/properties/, and run that. -->

# Settings

Defaults are those of the Natural preset. Scripts use the property names, with angles in radians.
◆ marks what can be keyed. The panel shortens a few names.
"""
_GROUPS = (
    ("Character", CharacterSettings, "`object.attention`"),
    ("Shape key", ShapeKeySettings, "each row of `object.attention.shape_keys`"),
    ("Cue and kept look", CueSettings, "each row of `object.attention.cues` and `kept_looks`"),
    ("Blink", BlinkSettings, "each row of `object.attention.blinks`"),
    ("Gesture", GestureSettings, "each row of `object.attention.gestures`"),
    ("Perceivable", PerceivableSettings, "`attention_perceivable` of an object or a collection"),
    ("Sound", SoundSettings, "each row of `scene.attention.sounds`"),
    ("Scene", SceneSettings, "`scene.attention`"),
)
# A character has too many for one table. Each of these begins another.
_HEADINGS = {
    "fov_horizontal": "Sight and interest",
    "use_walking": "Conversation, reflexes and travel",
    "object_speed": "Head",
    "eye_speed": "Eyes",
    "head_bone": "Rig",
}
_HEADER = "| Setting | Property | Default | Range | What it does |\n|---|---|---|---|---|"
_UNBOUNDED = 1e6


def page() -> str:
    """The add-on must be registered."""
    return "\n".join([_OPENING, *(line for group in _GROUPS for line in _section(*group))])


def _section(title: str, group: Any, place: str) -> Iterator[str]:
    yield f"## {title}\n\nThese are on {place}.\n\n{_HEADER}"
    for key, each in declared(group).items():
        if heading := _HEADINGS.get(key):
            yield f"\n### {heading}\n\n{_HEADER}"
        name = f"{each.name} ◆" if each.is_animatable else each.name
        yield f"| {name} | `{key}` | {_default(each)} | {_range(each)} | {_meaning(each)} |"
    yield ""


def _default(setting: Any) -> str:
    if setting.type == "BOOLEAN":
        return "On" if setting.default else "Off"
    if setting.type == "ENUM":
        return setting.enum_items[setting.default].name
    # Frames and seeds are given when the row or the character is made.
    is_number = setting.type == "FLOAT" and not setting.is_array
    return _number(setting, setting.default) if is_number else ""


def _range(setting: Any) -> str:
    if setting.type != "FLOAT" or setting.hard_max >= _UNBOUNDED:
        return ""
    return f"{_number(setting, setting.hard_min)} to {_number(setting, setting.hard_max)}"


def _number(setting: Any, value: float) -> str:
    return f"{degrees(value):.4g}°" if setting.unit == "ROTATION" else f"{value:.4g}"


def _meaning(setting: Any) -> str:
    items = ", ".join(f"`{item.identifier}`" for item in getattr(setting, "enum_items", ()))
    return f"{setting.description}: {items}" if items else setting.description


if __name__ == "__main__":
    visual_attention.register()
    PAGE.write_text(page(), encoding="utf-8")
