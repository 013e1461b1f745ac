"""Three people take turns to speak, and one is cued to look at a vase."""

from bpy.types import Scene

from .. import api
from .materials import plain
from .modelling import Sculpture, column
from .props import TABLE_HEIGHT, add_camera, add_circle_of_people, add_table, frame_at, put

# In seconds.
_TURNS = {"Ada": ((0.5, 6), (19, 23.5)), "Ben": ((6.5, 12),), "Cleo": ((12.5, 18.5),)}
_PROFILE = ((0.22, 0.04), (0.18, 0.028), (0.13, 0.06), (0.08, 0.072), (0.03, 0.06), (0, 0.04))


def conversation(scene: Scene) -> None:
    people = add_circle_of_people(scene, list(_TURNS), 0.9, 75)
    add_table(scene, 0, -0.35, 0.6, 0.6)
    pot = Sculpture()
    pot.add(
        column([(0, 0, z, r, r) for z, r in _PROFILE], 20), plain("Vase", (0.03, 0.1, 0.5), 0.2)
    )
    vase = put(scene, pot.to_object("Vase"), (0, -0.35, TABLE_HEIGHT))
    add_camera(scene, (0, -3.4, 1.65), (0, 0.4, 1.35), 48)
    for seed, (person, turns) in enumerate(zip(people, _TURNS.values(), strict=True), 1):
        api.add_character(person, preset="NATURAL", seed=seed)
        api.set_speech(person, [(frame_at(start), frame_at(end)) for start, end in turns])
    api.add_perceivable(*people, vase)
    api.add_cue(people[2], vase, start=frame_at(14.5), end=frame_at(16))
