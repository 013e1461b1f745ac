"""What every demo is built from: a lit scene, a camera, simple props and a bounce."""

from collections.abc import Callable, Sequence
from itertools import product
from math import atan2, cos, radians, sin

import bpy
from bpy.types import Material, Object, Scene
from mathutils import Vector

from .mannequin import add_mannequin
from .materials import Triple, plain
from .modelling import Sculpture, ellipsoid
from .motion import idle

FPS = 24
TABLE_HEIGHT = 0.95
WOOD = (0.42, 0.27, 0.15)

_SKY = (0.62, 0.7, 0.8)
SHIRTS = ((0.05, 0.3, 0.42), (0.62, 0.16, 0.08), (0.7, 0.47, 0.07), (0.17, 0.33, 0.12))
_BOX_FACES = ((1, 0, 2, 3), (4, 5, 7, 6), (0, 1, 5, 4), (3, 2, 6, 7), (2, 0, 4, 6), (1, 3, 7, 5))


def frame_at(seconds: float) -> int:
    return 1 + round(seconds * FPS)


def new_scene(name: str, seconds: float) -> Scene:
    scene = bpy.data.scenes.new(name)
    scene.render.fps = FPS
    scene.frame_end = round(seconds * FPS)
    scene.view_settings.view_transform = "Standard"  # pyright: ignore[reportAttributeAccessIssue]
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = _SKY
    for node in scene.world.node_tree.nodes if scene.world.node_tree else ():
        if node.type == "BACKGROUND":
            node.inputs[0].default_value = (*_SKY, 1.0)  # pyright: ignore[reportAttributeAccessIssue]
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.color = 2.2, (1.0, 0.92, 0.8)  # pyright: ignore[reportAttributeAccessIssue]
    sun.rotation_euler = (0.85, 0.0, 0.5)
    put(scene, sun, (0, 0, 12))
    add_box(scene, "Floor", (0, 0, -0.05), (200, 200, 0.1), plain("Floor", (0.4, 0.39, 0.37), 1.0))
    return scene


def add_camera(scene: Scene, location: Triple, subject: Triple, lens: float) -> Object:
    data = bpy.data.cameras.new("Camera")
    data.lens = lens
    camera = scene.camera = put(scene, bpy.data.objects.new("Camera", data), location)
    camera.rotation_euler = (Vector(subject) - camera.location).to_track_quat("-Z", "Y").to_euler()
    return camera


def add_circle_of_people(
    scene: Scene, names: Sequence[str], radius: float, spacing: float
) -> list[Object]:
    """Mannequins `spacing` degrees apart who face the origin, leaving a gap toward -Y."""
    people: list[Object] = []
    for index, name in enumerate(names):
        angle = radians(spacing) * (index - (len(names) - 1) / 2)
        x, y = radius * sin(angle), radius * cos(angle)
        like = people[0] if people else None
        people.append(add_mannequin(name, (x, y, 0), atan2(-x, y), SHIRTS[index], like, scene))
        idle(people[-1], scene.frame_start, scene.frame_end, seed=index)
    return people


def add_ball(scene: Scene, name: str, centre: Triple, radius: float, color: Triple) -> Object:
    ball = Sculpture()
    ball.add(ellipsoid((0, 0, 0), (radius,) * 3, 0, range(0, 181, 15), 24), plain(name, color, 0.4))
    return put(scene, ball.to_object(name), centre)


def add_box(scene: Scene, name: str, centre: Triple, size: Triple, material: Material) -> Object:
    mesh = bpy.data.meshes.new(name)
    corners = product(*((-side / 2, side / 2) for side in reversed(size)))
    mesh.from_pydata([corner[::-1] for corner in corners], [], _BOX_FACES)
    mesh.shade_flat()
    mesh.uv_layers.new()
    mesh.materials.append(material)
    return put(scene, bpy.data.objects.new(name, mesh), centre)


def add_table(scene: Scene, x: float, y: float, width: float, depth: float) -> Object:
    """It brings small things up to where a level head can see them."""
    wood = plain("Wood", WOOD)
    top = add_box(scene, "Table", (x, y, TABLE_HEIGHT - 0.02), (width, depth, 0.04), wood)
    for across, along in product((-1, 1), repeat=2):
        centre = (across * (width / 2 - 0.05), along * (depth / 2 - 0.05), 0.01 - TABLE_HEIGHT / 2)
        add_box(scene, "Table Leg", centre, (0.05, 0.05, TABLE_HEIGHT - 0.02), wood).parent = top
    return top


def key_path(obj: Object, start: float, end: float, place: Callable[[float], Vector]) -> None:
    """Key on every frame where an object is at each time, in seconds."""
    for frame in range(frame_at(start), frame_at(end) + 1):
        obj.location = place((frame - 1) / FPS)
        obj.keyframe_insert("location", frame=frame)


def bounce(
    ball: Object, shift: Triple, start: float, end: float, height: float, second: float = 0.88
) -> None:
    """Drop a ball from `height` above its place, to bounce until `end` while moving by `shift`.

    The first bounce keeps the share `second` of the height, and the later ones die away slowly.
    """
    ground = ball.location.copy()
    hops = [(-_fall_time(height), height)]  # When each leaves the ground, and how high it goes.
    while (landing := hops[-1][0] + 2 * _fall_time(hops[-1][1])) < end - start:
        hops.append((landing, max(hops[-1][1] * (0.88 if hops[1:] else second), 0.05)))

    def place(time: float) -> Vector:
        share = (time - start) / (end - start)
        # Stretched a little, so that the last hop lands exactly at the end.
        leaves, top = max(hop for hop in hops if hop[0] <= share * landing)
        from_top = (share * landing - leaves) / _fall_time(top) - 1
        return ground + Vector(shift) * share + Vector((0, 0, top * (1 - from_top**2)))

    key_path(ball, start, end, place)


def _fall_time(height: float) -> float:
    return (2 * height / 9.81) ** 0.5


def put(scene: Scene, obj: Object, location: Triple = (0, 0, 0)) -> Object:
    obj.location = location
    scene.collection.objects.link(obj)
    return obj
