"""The demos by name."""

from collections.abc import Callable
from dataclasses import dataclass

import bpy
from bpy.types import Scene

from .. import api
from . import scenarios
from .cafe import cafe
from .close_up import close_up
from .conversation import conversation
from .market import market_walk
from .props import new_scene
from .tennis import tennis


@dataclass(frozen=True)
class Demo:
    title: str
    description: str
    seconds: float
    build: Callable[[Scene], None]  # Fills a scene that has only a floor and light.


DEMOS = {
    "bouncing-ball": Demo(
        "Bouncing Ball",
        "Tracks a ball until sure of it, daydreams, and glances back when it stops",
        12,
        scenarios.bouncing_ball,
    ),
    "field-of-view": Demo(
        "Field of View",
        "Daydreams until a ball bounces into view from behind",
        11,
        scenarios.field_of_view,
    ),
    "size": Demo("Size", "A small, near sphere comes before a big, far cube", 8, scenarios.size),
    "two-movers": Demo(
        "Two Movers",
        "A huge falling ball takes the gaze from a small one, and holds it",
        13,
        scenarios.two_movers,
    ),
    "colour": Demo(
        "Colour",
        "Long looks at the red and yellow spheres, then a glance at each dull one",
        12,
        scenarios.color,
    ),
    "group": Demo("Group", "Four characters look at each other's faces", 14, scenarios.group),
    "conversation": Demo(
        "Conversation",
        "Listeners turn to whoever speaks, and speakers look away and back",
        24,
        conversation,
    ),
    "market-walk": Demo(
        "Market Walk",
        "Watches the path, glances at stalls, and looks into a turn",
        30,
        market_walk,
    ),
    "tennis": Demo("Tennis", "150 spectators follow a rally, each in their own way", 10, tennis),
    "cafe": Demo(
        "Café",
        "A waiter drops a tray, heads turn in a wave, and a guest reaches for a cup",
        13,
        cafe,
    ),
    "close-up": Demo(
        "Close-up", "Reads a letter, hears a knock, thinks, and answers a partner", 18, close_up
    ),
}


def build(name: str) -> Scene:
    """Build a demo in a new scene. The window stays on the scene that it was showing."""
    if name not in DEMOS:
        raise api.AttentionError(
            f"There is no demo named '{name}'. Choose from {', '.join(DEMOS)}."
        )
    demo = DEMOS[name]
    scene = new_scene(demo.title, demo.seconds)
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        demo.build(scene)
    return scene
