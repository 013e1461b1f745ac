import subprocess
import sys
import time
from math import radians

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Vector

from skeletons import both_sides, build, chain, giraffe, human
from support import CONTROL_RIGS, RIG_FILES, import_rig, open_control_rig
from visual_attention.scene.rig.face_direction import find_face_direction
from visual_attention.scene.rig.skeleton import Skeleton, degrees_between
from visual_attention.scene.rig.skin import bodies, placement, sample

pytestmark = pytest.mark.model

# The head and the lowest neck bone.
RIGIFY = {
    "bird": ("head", "neck.001"),
    "cat": ("spine.006", "spine.004"),
    "wolf": ("spine.011", "spine.009"),
    "horse": ("head", "neck.001"),
    "shark": ("spine.007", "spine.006"),
}
GENERATED = ("bird", "horse", "shark")  # The faces of the others are slow to generate.
GENERATE = """
import os, bpy
bpy.ops.preferences.addon_enable(module="rigify")
made = set()
for animal in {animals}:
    getattr(bpy.ops.object, f"armature_{{animal}}_metarig_add")()
    made.add(metarig := bpy.context.object)
    metarig.name = animal
    if animal in {generated}:
        bpy.ops.pose.rigify_generate()
        bpy.ops.object.mode_set(mode="OBJECT")
        made.add(rig := metarig.data.rigify_target_rig)
        rig.name = "generated " + animal
    for obj in made:
        for collection in obj.users_collection:
            collection.objects.unlink(obj)
bpy.data.libraries.write({path!r}, made)
os._exit(0)
"""


def direction(armature, head="head", neck="neck", eyes=()):
    skeleton = Skeleton(armature)
    skin = sample(skeleton, bodies(bpy.data.objects)[armature])
    head, neck, *eyes = (skeleton.index[name] for name in (head, neck, *eyes))
    return find_face_direction(skeleton, skin, head, neck, eyes, skin.on(skeleton.branch(head)))


def error(found, forward=(0, -1, 0), up=(0, 0, 1)):
    pairs = zip(found.face[1:], (forward, up), strict=True)
    return max(degrees_between(axis, np.array(true, float)) for axis, true in pairs)


@pytest.mark.parametrize("name", [*RIG_FILES, *CONTROL_RIGS])
def test_the_face_of_a_real_rig_is_found_without_doubt_with_two_eyes_one_or_none(name):
    armature, truth = import_rig(name) if name in RIG_FILES else open_control_rig(name)
    head, eyes = truth["head_bone"], list(truth["eye_forward_in_eye"] or ())
    rest = armature.data.bones[head].matrix_local.to_3x3()
    forward, up = (rest @ Vector(truth[f"face_{axis}_in_head"]) for axis in ("forward", "up"))
    for count in range(len(eyes) + 1):
        start = time.process_time()
        found = direction(armature, head, [*truth["neck_bones"], head][0], eyes[:count])
        assert time.process_time() - start < 0.5
        assert error(found, forward, up) < truth["face_tolerance_deg"]
        assert found.sure
        assert found.legs
        assert found.upright != any(kind in name for kind in ("fox", "dog", "bird", "sheep"))


@pytest.mark.parametrize("name", ["arp_dog", "m2m_fox", "m2m_bird", "yofrankie_sheep"])
def test_an_animal_on_a_control_rig_needs_no_names(name):
    armature, truth = open_control_rig(name)
    head, neck = (
        armature.data.bones[each]
        for each in (truth["head_bone"], [*truth["neck_bones"], truth["head_bone"]][0])
    )
    for number, bone in enumerate(list(armature.data.bones)):
        bone.name = f"Bone.{number:03}"
    found = direction(armature, head.name, neck.name)
    forward = head.matrix_local.to_3x3() @ Vector(truth["face_forward_in_head"])
    assert degrees_between(found.face[1], np.array(forward)) < truth["face_tolerance_deg"]
    assert not found.upright


@pytest.mark.parametrize("name", ["arp_dog", "m2m_fox", "m2m_bird", "yofrankie_sheep"])
@pytest.mark.parametrize("angles", [(-90, 0, 0), (0, 0, 90), (0, 0, 180), (0, 0, 37), (90, 0, 0)])
def test_an_animal_that_was_built_along_other_axes_is_right_or_in_doubt(name, angles):
    armature, truth = open_control_rig(name)
    turn = Euler([radians(angle) for angle in angles]).to_matrix().to_4x4()
    armature.data.transform(turn)
    for mesh in bodies(bpy.data.objects)[armature]:
        place = Matrix(placement(armature, mesh)[0].tolist())
        mesh.data.transform(place.inverted() @ turn @ place)
    head = truth["head_bone"]
    found = direction(
        armature, head, [*truth["neck_bones"], head][0], list(truth["eye_forward_in_eye"])
    )
    forward = armature.data.bones[head].matrix_local.to_3x3() @ Vector(
        truth["face_forward_in_head"]
    )
    miss = degrees_between(found.face[1], np.array(forward))
    assert miss < truth["face_tolerance_deg"] or not found.sure
    assert found.sure or angles[0], "A turn about the vertical leaves the ground where it was."
    assert not found.upright


@pytest.fixture(scope="module")
def animals(tmp_path_factory):
    """Made in another process: once Rigify has run, the bpy module hangs or crashes on exit."""
    path = str(tmp_path_factory.mktemp("rigify") / "animals.blend")
    code = GENERATE.format(animals=list(RIGIFY), generated=GENERATED, path=path)
    blender = [bpy.app.binary_path, "--background", "--factory-startup", "--python-expr"]
    command = blender if bpy.app.binary_path else [sys.executable, "-c"]
    subprocess.run([*command, code], check=True, timeout=240)
    return path


@pytest.mark.parametrize("name", [*RIGIFY, *(f"generated {name}" for name in GENERATED)])
def test_rigifys_animals_face_ahead_and_only_the_horses_steep_muzzle_is_a_doubt(animals, name):
    with bpy.data.libraries.load(animals) as (_, wanted):
        wanted.objects = [name]
    (armature,) = wanted.objects
    bones = [
        next(each for each in (f"DEF-{bone}", f"ORG-{bone}", bone) if each in armature.data.bones)
        for bone in (*RIGIFY[name.split()[-1]], "eye.L", "eye.R")
    ]
    found = direction(armature, *bones[:2], bones[2:])
    assert error(found) < (15 if "horse" in name else 2)
    assert not found.upright
    assert found.sure != ("horse" in name)


def trunk(neck, head):
    return chain("", hips=(0, 0, 1), neck=neck, head=head)


def legs(**joints):
    standing = {"thigh": (0.1, 0, 0.95), "shin": (0.1, 0, 0.5), "foot": (0.1, 0, 0.08)}
    return both_sides("hips", **(joints or standing | {"toe": (0.1, -0.12, 0.02)}))


def test_a_stooping_body_looks_along_the_ground():
    found = direction(build(trunk((0, -0.28, 1.45), (0, -0.42, 1.5)) + legs()))
    assert (error(found) < 1, found.upright, found.sure) == (True, True, True)


def test_a_seated_body_is_no_animal():
    rows = chain("", hips=(0, 0, 0.5), neck=(0, 0, 1), head=(0, 0, 1.1))
    rows += legs(thigh=(0.1, 0, 0.5), shin=(0.1, -0.45, 0.5), foot=(0.1, -0.5, 0.05))
    found = direction(build(rows))
    assert (error(found) < 1, found.upright) == (True, True)


@pytest.mark.parametrize(
    "sign", [chain("head", beak=(0, -0.8, 1)), both_sides("hips", wing=(0.3, -0.3, 1))]
)
def test_a_bird_in_flight_goes_head_first(sign):
    trailing = legs(thigh=(0.1, 0.1, 0.98), shin=(0.1, 0.3, 0.96), foot=(0.1, 0.5, 0.95))
    found = direction(build(trunk((0, -0.5, 1), (0, -0.6, 1)) + trailing + sign))
    assert (error(found) < 1, found.upright, found.sure) == (True, False, True)


def test_controls_that_lie_anywhere_change_nothing():
    controls = both_sides("hips", leg_pole=(0.5, -3, 2), leg_target=(0.5, -6, 3))
    armature = build(trunk((0, 0, 1.5), (0, 0, 1.6)) + legs() + controls)
    for name, _, _ in controls:
        armature.data.bones[name].use_deform = False
    found = direction(armature)
    assert (error(found) < 1, found.upright, found.sure) == (True, True, True)


@pytest.mark.parametrize(("part", "eyes"), [("eye", ["eye"]), ("jaw", [])])
def test_one_eye_or_a_jaw_tells_front_from_back(part, eyes):
    rows = trunk((0, 0, 1.5), (0, 0, 1.6)) + chain("head", **{part: (0, 0.08, 1.62)})
    rows += chain("hips", a=(0.2, 0, 1.4), b=(0.7, 0, 1.4))
    rows += chain("hips", c=(-0.2, 0, 1.4), d=(-0.7, 0, 1.4))
    found = direction(build(rows), eyes=eyes)
    assert (error(found, (0, 1, 0)) < 1, found.sure) == (True, True)


@pytest.mark.parametrize("make", [human, giraffe])
def test_left_and_right_named_the_wrong_way_round_are_a_doubt(make):
    armature = make()
    neck, eyes = ("neck", ["eye.L", "eye.R"]) if make is human else ("neck0", [])
    assert direction(armature, neck=neck, eyes=eyes).sure
    armature.data.transform(Matrix.Scale(-1, 4, (1, 0, 0)))
    found = direction(armature, neck=neck, eyes=eyes)
    assert (error(found) < 1, found.sure) == (True, False)


def test_a_head_that_is_turned_at_rest_follows_its_eyes_with_a_doubt():
    turn = Matrix.Rotation(radians(30), 3, "Z")
    eyes = [(n, "head", turn @ Vector(at)) for n, _, at in both_sides("", eye=(0.03, -0.08, 1.67))]
    armature = build(trunk((0, 0, 1.5), (0, 0, 1.6)) + legs() + eyes)
    found = direction(armature, eyes=["eye.L", "eye.R"])
    assert (error(found, turn @ Vector((0, -1, 0))) < 3, found.sure) == (True, False)


def test_the_symmetry_of_the_mesh_shows_the_sides_of_a_rig_without_limbs():
    armature = build(chain("", neck=(0, 0, -1.5), head=(0, 0, -0.5)))
    bpy.ops.mesh.primitive_monkey_add(rotation=(0, 0, radians(90)))
    monkey = bpy.context.object
    monkey.parent = armature
    monkey.modifiers.new("", "ARMATURE").object = armature
    monkey.vertex_groups.new(name="head").add(range(len(monkey.data.vertices)), 1, "REPLACE")
    assert error(direction(armature), (1, 0, 0)) < 1
