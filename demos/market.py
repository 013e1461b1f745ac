"""A walk down a street of stalls and round a corner, where a wall hides what lies ahead."""

from math import pi

import bpy
import numpy as np
from bpy.types import Material, Object, Scene

from .. import api
from .mannequin import add_mannequin
from .materials import Triple, color_from, plain
from .modelling import Sculpture, ellipsoid
from .motion import travel, walk
from .props import WOOD, add_box, add_camera, put

_CORNER = ((0, -13), (0, -17), (4, -17))
_CAMERA_LEAD = 7.0
_CREAM = (0.85, 0.8, 0.65)

# Name, place, the way it faces as a turn from -Y, and colour.
_STALLS = (
    ("Tomato", (-2.4, -4.0), pi / 2, (0.8, 0.03, 0.02)),
    ("Lemon", (2.4, -7.5), -pi / 2, (0.85, 0.65, 0.03)),
    ("Plum", (-2.4, -11.5), pi / 2, (0.22, 0.03, 0.35)),
    ("Lime", (2.0, -19.4), pi, (0.15, 0.5, 0.03)),
    ("Orange", (7.5, -14.6), 0.0, (0.9, 0.25, 0.01)),
    ("Berry", (11.5, -19.4), pi, (0.03, 0.12, 0.6)),
    ("Peach", (16.0, -14.6), 0.0, (0.9, 0.3, 0.2)),
)
# Opposite corners of each. They only touch, as faces that overlap would render black.
_WALLS = (
    ((-3.8, -20.5), (-3.5, 6)),
    ((-3.8, -20.8), (24, -20.5)),
    ((3.5, -13.2), (3.8, 6)),
    ((3.5, -13.5), (24, -13.2)),
)


def market_walk(scene: Scene) -> None:
    plaster = plain("Plaster", (0.7, 0.58, 0.44), 1.0)
    for (x0, y0), (x1, y1) in _WALLS:
        size = (x1 - x0, y1 - y0, 2.8)
        add_box(scene, "Wall", ((x0 + x1) / 2, (y0 + y1) / 2, size[2] / 2), size, plaster)
    wares = [each for stall in _STALLS for each in _add_stall(scene, *stall)]
    walker = add_mannequin("Walker", scene=scene)
    walk(walker, [(0, 0), *_CORNER, (14, -17)], scene.frame_start, scene.frame_end)
    # The camera backs away along the same path, far enough ahead to show the stalls that come next.
    camera = add_camera(scene, (0, 0, 1.7), (0, 1, 1.7), 38)
    ahead = [(0, -_CAMERA_LEAD), *_CORNER, (14 + _CAMERA_LEAD, -17)]
    travel(camera, ahead, scene.frame_start, scene.frame_end)
    aim = camera.constraints.new("TRACK_TO")
    aim.target, aim.subtarget = walker, "neck"  # pyright: ignore[reportAttributeAccessIssue]
    api.add_character(walker, preset="NATURAL", seed=1)
    api.add_perceivable(*wares)


def _add_stall(
    scene: Scene, name: str, place: tuple[float, float], turn: float, color: Triple
) -> tuple[Object, Object]:
    """Returns what is worth a look: the banner and the fruit."""
    cloth, wood = _striped(f"{name} Stripes", color), plain("Wood", WOOD)
    stall = add_box(scene, f"{name} Stall", (*place, 0.45), (2.0, 0.8, 0.9), wood)
    stall.rotation_euler.z = turn
    banner = add_box(scene, f"{name} Banner", (0, 0.42, 1.15), (1.5, 0.02, 0.7), cloth)
    awning = add_box(scene, f"{name} Awning", (0, -0.05, 1.85), (2.2, 1.2, 0.04), cloth)
    awning.rotation_euler.x = 0.25
    posts = [
        add_box(scene, f"{name} Post", (x, 0.36, 1.2), (0.06, 0.06, 1.5), wood) for x in (-0.9, 0.9)
    ]
    heap, peel = Sculpture(), plain(name, color, 0.4)
    for layer in range(3):
        for across, along in np.ndindex(7 - layer, 3 - layer):
            x, y = 0.16 * (across + layer / 2 - 3), 0.16 * (along + layer / 2 - 1.5)
            heap.add(ellipsoid((x, y, 0.11 * layer), (0.08,) * 3, sides=10), peel)
    fruit = put(scene, heap.to_object(f"{name} Fruit"), (0, 0, 0.53))
    for part in (banner, awning, fruit, *posts):
        part.parent = stall
    return banner, fruit


def _striped(name: str, color: Triple) -> Material:
    stripes = np.array([(*color, 1.0), (*_CREAM, 1.0)] * 4, np.float32) ** (1 / 2.2)
    image = bpy.data.images.new(name, 64, 64)
    image.pixels = np.tile(stripes.repeat(8, axis=0), (64, 1)).ravel().tolist()
    image.pack()
    material = plain(name, color, 0.9)
    color_from(material, "ShaderNodeTexImage").image = image
    return material
