"""What a character wears is its own, and a second head is reported."""

import math
import time

import bpy
import pytest
from mathutils import Matrix, Vector

import skeletons
from measure import around, ball, box, empty, key, scene, seen, viewer
from support import CONTROL_RIGS, RIG_FILES, import_rig, open_control_rig
from visual_attention import api
from visual_attention.cli.scene_setup import _is_prop
from visual_attention.scene.read.body.wearing import is_worn
from visual_attention.scene.rig import detect, skin
from visual_attention.scene.rig.attachments import Attachment
from visual_attention.scene.rig.model import Anatomy
from visual_attention.scene.rig.other_heads import other_heads
from visual_attention.scene.rig.resolve import resolve

pytestmark = pytest.mark.two_versions

WAYS = ("CHILD_OF", "COPY_TRANSFORMS", "ARMATURE", "vertex", "surface", "empties", "prop rig")


def constrain(thing, kind, target, bone=""):
    constraint = thing.constraints.new(kind)
    link = constraint.targets.new() if kind == "ARMATURE" else constraint
    link.target, link.subtarget = target, bone
    return constraint


def patch(armature, bone):
    """A skin that one bone moves, and that is nobody's child."""
    skin = box((0, 0.3, 1), (0.01, 0.01, 0.01), "Patch")
    skin.modifiers.new("", "ARMATURE").object = armature
    skin.vertex_groups.new(name=bone).add(range(len(skin.data.vertices)), 1, "REPLACE")
    return skin


def attach(thing, way, armature, bone):
    """It stays where it is."""
    bpy.context.view_layer.update()
    before = thing.matrix_world.copy()
    if way == "vertex":
        thing.parent, thing.parent_type = patch(armature, bone), "VERTEX"
    elif way == "surface":
        modifier = thing.modifiers.new("Bind", "SURFACE_DEFORM")
        modifier.target = patch(armature, bone)
        with bpy.context.temp_override(object=thing):
            bpy.ops.object.surfacedeform_bind(modifier="Bind")
    elif way == "empties":
        first, thing.parent = empty((0, 0, 0), "First"), empty((0, 0, 0), "Second")
        constrain(first, "CHILD_OF", armature, bone)
        constrain(thing.parent, "COPY_TRANSFORMS", first)
    elif way == "prop rig":
        thing.parent = skeletons.build([("hinge", "", (0, 0, 0))], "Prop Rig")
        constrain(thing.parent, "CHILD_OF", armature, bone)
    else:
        constrain(thing, way, armature, bone)
    bpy.context.view_layer.update()
    thing.data.transform(thing.matrix_world.inverted() @ before)


def visor(kind="MESH"):
    if kind == "MESH":
        return box((0, -0.4, 1.6), (3, 0.02, 3), "Visor")
    curve = bpy.data.curves.new("Visor", "CURVE")
    curve.extrude, spline = 1.5, curve.splines.new("POLY")
    spline.points.add(1)
    spline.points[0].co, spline.points[1].co = (-1.5, 0, 0, 1), (1.5, 0, 0, 1)
    thing = bpy.data.objects.new("Visor", curve)
    scene().collection.objects.link(thing)
    thing.location = 0, -0.4, 1.6
    return thing


@pytest.mark.parametrize("way", WAYS)
def test_a_visor_does_not_blind_its_wearer_and_is_no_prop(way):
    armature = viewer(end=48)
    attach(thing := visor(), way, armature, "head")
    api.add_perceivable(ball(around(10)))
    assert seen(armature) == ["Ball"]
    assert not _is_prop(thing)


def test_nor_does_one_that_is_no_mesh():
    armature, thing = viewer(end=48), visor("CURVE")
    api.add_perceivable(ball(around(10)))
    assert seen(armature) == []
    constrain(thing, "ARMATURE", armature, "head")
    bpy.context.view_layer.update()
    assert seen(armature) == ["Ball"]


@pytest.mark.parametrize("how", ["tracking", "switched off"])
def test_a_screen_that_is_not_carried_still_blocks(how):
    armature, thing = viewer(end=48), visor()
    if how == "tracking":
        constrain(thing, "DAMPED_TRACK", armature, "head").track_axis = "TRACK_Y"
    else:
        constrain(thing, "CHILD_OF", armature, "head").influence = 0
    api.add_perceivable(ball(around(10)))
    assert seen(armature) == []
    assert _is_prop(thing)


@pytest.mark.parametrize("way", WAYS)
def test_it_ignores_what_is_on_its_head_or_trunk_but_not_what_it_holds(way):
    armature = viewer("CLASSIC", 200, fov_vertical=math.pi)
    things = {"head": "Lure", "chest": "Tray", "hand.L": "Cup"}
    for (bone, name), yaw in zip(things.items(), (0, -20, 20), strict=True):
        attach(ball(around(yaw, 0.8), name, 0.05), way, armature, bone)
    api.add_perceivable([bpy.data.objects[name] for name in things.values()])
    # What bends with the skin is clothing, wherever it is.
    assert set(seen(armature)) == (set() if way == "surface" else {"Cup"})


@pytest.mark.parametrize("frame", [1, 48])
def test_a_hat_that_is_put_on_later_is_noticed_whichever_frame_is_shown(frame):
    armature, hat = viewer(end=48), ball(around(10), "Hat")
    key(constrain(hat, "ARMATURE", armature, "head"), "influence", f40=0.0, f41=1.0)
    scene().frame_set(frame)
    api.add_perceivable(hat)
    assert seen(armature) == ["Hat"]
    assert hat not in skin.bodies(bpy.data.objects)[armature]


def test_things_that_hold_each_other_are_worn_by_nobody():
    first, second = ball((0, 0, 0)), ball((0, 0, 1))
    constrain(first, "CHILD_OF", second)
    second.modifiers.new("", "SURFACE_DEFORM").target = first
    assert skin.bodies([first, second]) == {}
    bpy.data.objects.remove(first)


def test_a_hat_held_by_a_constraint_is_measured_at_rest():
    armature = skeletons.human(eyes=False)
    attach(hat := ball((0, 0, 1.7)), "CHILD_OF", armature, "head")
    assert skin.bodies(bpy.data.objects)[armature] == [hat]
    before = detect.find(armature, [hat])
    armature.pose.bones["spine"].matrix_basis = Matrix.Rotation(1, 4, "X")
    bpy.context.view_layer.update()
    after = detect.find(armature, [hat])
    assert after.eye_offset == pytest.approx(before.eye_offset, abs=1e-4)


def anatomy(armature, head, height):
    """Of a rig that faces -Y, moved by this head bone."""
    to_head = armature.data.bones[head].matrix_local.to_3x3().transposed()
    known = {"head": head, "height": height, "trunk": "", "spine": (), "necks": ()}
    known |= {"forward": to_head @ Vector((0, -1, 0)), "up": to_head @ Vector((0, 0, 1))}
    return Anatomy(**dict.fromkeys(Anatomy.__dataclass_fields__) | known)


@pytest.mark.parametrize(
    ("name", "control", "worn", "held"),
    [
        ("arp_human", "c_head.x", "head.x neck.x spine_02.x root.x", "hand.l foot.l"),
        ("blenrig_biped", "head_fk", "head_def_3 forehead_def_1_L spine_2_def", "hand_def_L"),
        ("m2m_fox", "DRV_Head.001", "Head Ear_L Spine_2", "Front_Leg_Foot_L Tail_End"),
        ("rigify", "head", "DEF-spine.006 DEF-spine.003 DEF-spine", "DEF-hand.L hand_ik.R"),
    ],
)
def test_on_a_control_rig_the_deforming_head_and_trunk_wear_things(name, control, worn, held):
    armature = skeletons.rigify(False) if name == "rigify" else open_control_rig(name)[0]
    body = anatomy(armature, control, 1.75)
    bones = [armature.data.bones[bone].name for bone in f"{worn} {held}".split()]
    assert [bone for bone in bones if is_worn(Attachment(armature, bone), body)] == worn.split()


def test_a_bone_that_follows_the_head_by_a_constraint_wears_things_unless_it_is_a_hand():
    rows = skeletons.chain("", hips=(0, 0, 1), head=(0, 0, 1.6))
    armature = skeletons.build([*rows, ("ear", "", (0.1, 0, 1.7)), ("hand", "", (0.7, 0, 1.4))])
    body = anatomy(armature, "head", 1.75)
    for name in ("ear", "hand"):
        assert not is_worn(Attachment(armature, name), body)
        constrain(armature.pose.bones[name], "ARMATURE", armature, "head")
        assert is_worn(Attachment(armature, name), body) == (name == "ear")


def two_headed(neck, head):
    rows = skeletons.chain("", hips=(0, 0, 1), chest=(0, 0, 1.3), neck=(0.1, 0, 1.5))
    rows += skeletons.chain("neck", head=(0.15, 0, 1.6), head_end=(0.15, 0, 1.8))
    joints = {neck: (-0.1, 0, 1.5), head: (-0.15, 0, 1.6), "head_end.001": (-0.15, 0, 1.8)}
    rows += skeletons.chain("chest", **joints)
    rows += skeletons.chain("head", **{"head.L": (0.25, 0, 1.7)})
    rows += skeletons.both_sides("chest", arm=(0.2, 0, 1.4), hand=(0.7, 0, 1.4))
    rows += skeletons.both_sides("hips", thigh=(0.1, 0, 0.95), foot=(0.1, 0, 0.05))
    return skeletons.build(rows + skeletons.chain("hand.R", hammer_head=(-0.7, -0.5, 1.4)))


@pytest.mark.parametrize(
    ("neck", "head"),
    [("b", "head.001"), ("b", "Head2"), ("b", "head.R"), ("goat_neck", "goat_head")],
)
def test_a_second_head_is_named_with_the_remedy(neck, head):
    api.add_character(two_headed(neck, head), head_bone="head")
    (message,) = (each.message for each in api.problems() if "another head" in each.message)
    assert f"'{head}'" in message
    assert "armature of its own" in message


@pytest.mark.parametrize("name", [*RIG_FILES, *CONTROL_RIGS, "rigify"])
def test_no_real_rig_has_a_second_head_whichever_of_its_head_bones_is_used(name):
    if name == "rigify":
        armature, joint = skeletons.rigify(True, True), "head"
    else:
        armature, truth = import_rig(name) if name in RIG_FILES else open_control_rig(name)
        joint = truth["head_bone"].replace("head_def_3", "head_def_1")
    height = resolve(armature, detect.find(armature, [], joint)).height
    bones = armature.data.bones
    for bone in bones:
        if (bone.head_local - bones[joint].head_local).length < 1e-4 * height:
            body, start = anatomy(armature, bone.name, height), time.process_time()
            assert other_heads(armature, body) == []
            assert time.process_time() - start < 0.05
