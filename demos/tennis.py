"""A stand of 150 spectators follows a rally."""

from colorsys import hsv_to_rgb
from math import pi
from random import Random

from bpy.types import Object, Scene
from mathutils import Vector

from .. import api
from .mannequin import add_mannequin
from .materials import plain
from .motion import idle, key_turn
from .props import FPS, add_ball, add_box, add_camera, frame_at, key_path

_ROWS, _SEATS = 6, 25
_COURT_Y, _HALF_LENGTH, _HALF_WIDTH = -4.6, 6.0, 2.4
_BALL_RADIUS = 0.11  # Far too large, so that it shows in a small picture.
_STROKE = 1.5  # Seconds from one racket to the other.
_BOUNCE = 0.7  # The share of a stroke that is over when the ball lands.


def tennis(scene: Scene) -> None:
    chance = Random(0)
    _add_court(scene)
    players = _add_players(scene)
    ball = _add_rally(scene, players, chance)
    spectators = _add_spectators(scene, players[0], chance)
    add_camera(scene, (0, -15.5, 4.2), (0, -2.0, 1.5), 25)
    api.add_characters([*spectators, *players], preset="NATURAL", variation=0.5)
    api.add_perceivable(ball, importance=3.0, never_tires=True)


def _add_court(scene: Scene) -> None:
    length, width = 2 * _HALF_LENGTH, 2 * _HALF_WIDTH
    clay, chalk = plain("Clay", (0.45, 0.14, 0.06), 1.0), plain("Chalk", (0.85, 0.85, 0.85))
    add_box(scene, "Court", (0, _COURT_Y, 0), (length + 3, width + 2, 0.01), clay)
    for side in (-1, 1):
        centre = (0, _COURT_Y + side * _HALF_WIDTH, 0)
        add_box(scene, "Side Line", centre, (length, 0.06, 0.02), chalk)
        for x in (side * _HALF_LENGTH, side * _HALF_LENGTH / 2):
            add_box(scene, "Cross Line", (x, _COURT_Y, 0), (0.06, width, 0.022), chalk)
    for height in (0.2, 0.4, 0.6, 0.8):
        add_box(scene, "Net", (0, _COURT_Y, height), (0.03, width, 0.04), chalk)
    for side in (-1, 1):
        centre = (0, _COURT_Y + side * _HALF_WIDTH, 0.45)
        add_box(scene, "Net Post", centre, (0.08, 0.08, 0.9), chalk)


def _add_players(scene: Scene) -> list[Object]:
    white = (0.85, 0.85, 0.85)
    first = add_mannequin("Player 1", (-_HALF_LENGTH - 0.4, 0, 0), pi / 2, white, None, scene)
    second = add_mannequin("Player 2", (_HALF_LENGTH + 0.4, 0, 0), -pi / 2, white, first, scene)
    for player in (first, second):
        racket = add_ball(scene, f"{player.name} Racket", (0, 0.15, 0), 0.17, (0.05, 0.05, 0.06))
        racket.scale = (0.9, 1.3, 0.1)
        racket.parent, racket.parent_type, racket.parent_bone = player, "BONE", "hand.R"
    return [first, second]


def _add_rally(scene: Scene, players: list[Object], chance: Random) -> Object:
    seconds = scene.frame_end / FPS
    hits = [
        Vector((-_HALF_LENGTH * (-1) ** stroke, _COURT_Y + chance.uniform(-0.9, 0.9), 1.1))
        for stroke in range(int(seconds / _STROKE) + 2)
    ]
    for stroke, hit in enumerate(hits):
        player, frame = players[stroke % 2], frame_at(stroke * _STROKE)
        player.location.y = hit.y + 0.8 * (-1) ** stroke
        player.keyframe_insert("location", frame=frame)
        for delay, swing in ((-8, 0.7), (0, -0.5), (6, -1.5), (24, -0.3)):
            key_turn(player, "upper_arm.R", frame + delay, swing, lean=-0.9 if delay < 24 else -0.2)

    def place(time: float) -> Vector:
        stroke, share = divmod(time / _STROKE, 1)
        point = hits[int(stroke)].lerp(hits[int(stroke) + 1], share)
        # Two parabolas that meet on the ground.
        from_bounce = 1 - share / _BOUNCE if share < _BOUNCE else (share - _BOUNCE) / (1 - _BOUNCE)
        arch = 5.4 if share < _BOUNCE else 1.0
        point.z = _BALL_RADIUS + from_bounce * (point.z - _BALL_RADIUS + arch * (1 - from_bounce))
        return point

    ball = add_ball(scene, "Ball", (0, 0, 0), _BALL_RADIUS, (0.75, 0.9, 0.02))
    key_path(ball, 0, seconds, place)
    return ball


def _add_spectators(scene: Scene, like: Object, chance: Random) -> list[Object]:
    concrete = plain("Concrete", (0.3, 0.32, 0.34), 1.0)
    spectators: list[Object] = []
    for row in range(_ROWS):
        y, floor = 0.8 * row, 0.2 + 0.55 * row
        add_box(scene, "Terrace", (0, y, floor / 2), (0.66 * _SEATS + 1, 0.8, floor), concrete)
        for seat in range(_SEATS):
            # Rows are staggered, so that each sees between the heads in front.
            x = 0.66 * (seat - _SEATS / 2 + 0.25 + row % 2 / 2) + chance.uniform(-0.05, 0.05)
            shirt = hsv_to_rgb(chance.random(), chance.uniform(0.5, 0.9), chance.uniform(0.15, 0.7))
            name = f"Spectator {len(spectators) + 1:03}"
            spectator = add_mannequin(name, (x, y, floor), -0.06 * x, shirt, like, scene)
            spectator.scale = (chance.uniform(0.92, 1.04),) * 3
            idle(spectator, scene.frame_start, scene.frame_end, seed=len(spectators))
            spectators.append(spectator)
    return spectators
