"""Ada reads a letter, hears a knock, thinks, and answers Ben: a close-up, directed in ten notes."""

from math import pi, radians

from bpy.types import Scene

from .. import api
from . import motion
from .mannequin import add_mannequin
from .materials import plain
from .props import SHIRTS, add_box, add_camera, frame_at


def close_up(scene: Scene) -> None:
    ada = add_mannequin("Ada", color=SHIRTS[0], scene=scene)
    ben = add_mannequin("Ben", (-0.42, -1.15, 0), pi - radians(20), SHIRTS[1], scene=scene)
    for seed, person in enumerate((ada, ben), 1):
        motion.idle(person, 1, scene.frame_end, seed)
        api.add_character(person, seed=seed)
    api.add_perceivable(ada, ben)
    for bone, pitch, roll in (("upper_arm", -0.55, 0.0), ("forearm", -1.45, 0.22)):
        for side, sign in (("L", 1), ("R", -1)):
            motion.key_turn(ada, f"{bone}.{side}", 1, pitch, 0, roll * sign)
    letter = add_box(
        scene, "Letter", (0, -0.37, 1.37), (0.21, 0.002, 0.26), plain("Paper", (0.9, 0.88, 0.8))
    )
    letter.rotation_euler.x = radians(38)
    add_camera(scene, (0.02, -2.0, 1.68), (-0.05, 0, 1.55), 95)

    def cue(target: object, start: float, end: float, **style: object) -> None:
        api.add_cue(ada, target, frame_at(start), frame_at(end), **style)  # pyright: ignore[reportArgumentType]

    api.set_speech(ben, [(frame_at(6.4), frame_at(8.2))])
    api.set_speech(ada, [(frame_at(11.6), frame_at(13.4)), (frame_at(14), frame_at(16))])
    cue(letter, 0, 3.4, manner="READ", chest_share=0)
    cue(letter, 3.5, 4.3, lids=-0.45, chest_share=0)
    api.add_sound((2.0, -2.0, 1.5), frame_at(4.3), 1.5, scene)
    cue((2.0, -2.0, 1.6), 4.8, 6.1, lids=0.8)
    cue(ben, 6.9, 7.6, manner="FACE")
    cue(ben, 7.7, 8.4, feature="MOUTH", lids=-0.25)
    cue(ben, 9, 11, manner="THINK")
    api.add_blink(ada, frame_at(11.2), duration=0.5)
    cue(ben, 11.4, 16, kind="TALK_TO")
    api.add_gesture(ada, "NOD", frame_at(16.3), 0.6)
