"""A blink is what hides the eyeball, whatever it is called and however it is made."""

import bpy
import numpy as np
import pytest
from mathutils import Vector

from baked import linked, override
from blinking import BLINK, OPEN, blinking, messages
from faces import EYES, RADIUS, Face, add_bones, drive, value_of
from heads import LOWER, UPPER, Head
from measure import around, inventory, matrix, over, reopen, scene
from support import shared
from visual_attention import api
from visual_attention.scene.rig.brows import brow_keys

SHUTS = np.radians(UPPER - LOWER)


def assert_blinks(head, mode="ACTION"):
    before = inventory()
    blinking(head.rig, drift=0)
    for _ in ("live", "baked", "baked again"):
        assert [head.seen(OPEN, side) for side in "LR"] == [1, 1]
        assert [head.seen(BLINK, side) for side in "LR"] == [0, 0]
        assert not messages()
        api.bake(head.rig, mode=mode)
        assert not api.bake_is_out_of_date(head.rig)
    api.remove_character(head.rig)
    assert inventory() == before


def add_control(head, name="Board", locks=(True,) * 9):
    add_bones(head.rig, [(name, "head", Vector((0.2, 0, 1.7)), Vector((0.2, 0, 1.75)))])
    bone = head.rig.pose.bones[name]
    bone.bone.use_deform = False
    bone.lock_location, bone.lock_rotation, bone.lock_scale = np.reshape(locks, (3, 3)).tolist()
    return bone


def drive_lids(head, path, expression):
    for side in "LR":
        lid = head.rig.pose.bones[f"Flap.{side}"]
        lid.rotation_mode = "XYZ"
        way = np.sign(lid.bone.matrix_local[0][0])
        drive(lid, "rotation_euler", 0, f"{way * SHUTS} * ({expression})", (head.rig, path))


@pytest.mark.parametrize("lid", ["upper_lid", "Flap"])
def test_a_lining_in_the_socket_is_not_taken_for_the_edge(lid):
    head = Head(lid, lining=True)
    blinking(head.rig, drift=0)
    assert head.seen(BLINK) == 0
    assert head.lid_turn(BLINK, f"{lid}.L") == pytest.approx(UPPER - LOWER, abs=5)


@pytest.mark.parametrize("named", [True, pytest.param(False, marks=pytest.mark.two_versions)])
def test_fionas_lids_turn_as_far_as_her_own_blink(named):
    bpy.ops.import_scene.gltf(filepath=str(shared("faces/fiona.gltf")))
    rig = next(each for each in scene().objects if each.pose)
    upper = rig.data.bones["char:def_l_upperLid1"]
    for number, bone in enumerate(() if named else rig.data.bones):
        bone.name = f"joint{number}" if "Lid" in bone.name else bone.name
    blinking(rig, drift=0)
    bones = (rig.attention.head_bone, upper.name)
    turns = over((OPEN, BLINK), lambda: matrix(rig, bones[0]).inverted() @ matrix(rig, bones[1]))
    cosine = (np.trace(turns[0, :3, :3].T @ turns[1, :3, :3]) - 1) / 2
    assert np.degrees(np.arccos(cosine)) == pytest.approx(45, abs=5)


def test_lids_over_eyeballs_that_have_no_bones_blink():
    head = Head("eyelid", eyes=False)
    bpy.ops.object.mode_set(mode="EDIT")
    for side in "LR":
        head.rig.data.edit_bones.remove(head.rig.data.edit_bones[f"eye.{side}"])
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_blinks(head)


@pytest.mark.parametrize("mode", ["ACTION", "NLA"])
def test_a_lid_that_shuts_by_scale(mode):
    head = Head("eyelid", above=1.1)
    for side in "LR":
        bone = head.rig.pose.bones[f"eyelid.{side}"]
        bone.lock_location = bone.lock_rotation = (True,) * 3
        for at in head.parts[side, "upper"][0]:  # A flat blind, which hangs before the eye.
            head.mesh.data.vertices[at].co.y = EYES[side].y - 1.15 * RADIUS
    assert_blinks(head, mode)


@pytest.mark.parametrize("channel", ["location[0]", "scale[1]"])
def test_lids_behind_a_control_on_a_board(channel):
    head, free = Head(), 0 if "location" in channel else 7
    add_control(head, locks=[at != free for at in range(9)])
    drive_lids(head, f'pose.bones["Board"].{channel}', "a / 0.04" if not free else "1 - a")
    assert_blinks(head)


def test_a_control_that_drives_a_lid_key_bakes_the_same_each_time():
    head = Head("")
    add_control(head, locks=[at != 1 for at in range(9)])
    path = 'pose.bones["Board"].location[1]'
    drive(head.add_key("Blink"), "value", -1, "-a / 0.02", (head.rig, path))
    assert_blinks(head)


def with_property(on_bone, open_value, by_keys):
    head = Head("" if by_keys else "Flap")
    owner = add_control(head) if on_bone else head.rig
    owner["瞬き.x"] = open_value
    owner.id_properties_ui("瞬き.x").update(min=0, max=1, soft_min=0, soft_max=1)
    path, amount = 'pose.bones["Board"]' * on_bone + '["瞬き.x"]', "1 - a" if open_value else "a"
    if by_keys:
        drive(head.add_key("Key 7"), "value", -1, amount, (head.rig, path))
    else:
        drive_lids(head, path, amount)
    head.rig.update_tag()
    return head, owner


@pytest.mark.parametrize("mode", ["ACTION", "NLA"])
@pytest.mark.parametrize("case", [(True, 0.0, False), (False, 1.0, True), (True, 0.0, True)])
def test_a_custom_property_that_shuts_the_eyes(case, mode):
    head, owner = with_property(*case)
    assert_blinks(head, mode)
    assert owner["瞬き.x"] == case[1]


def test_the_users_keys_on_that_property_play_on(tmp_path):
    head, owner = with_property(True, 0.0, False)
    for frame, value in ((1, 0.0), (4, 0.5), (30, 0.5)):
        owner["瞬き.x"] = value
        owner.keyframe_insert('["瞬き.x"]', frame=frame)
    scene().frame_set(1)
    blinking(head.rig, drift=0)
    for step in (lambda: reopen(tmp_path), lambda: api.bake(head.rig), lambda: None):
        turns = [head.lid_turn(frame, "Flap.L") / (UPPER - LOWER) for frame in (OPEN, BLINK)]
        assert turns == pytest.approx([0.5, 1], abs=0.06)
        name = head.rig.name
        step()
        head.rig = bpy.data.objects[name]


@pytest.mark.parametrize("case", [(True, 0.0, False), (False, 1.0, True)])
def test_that_property_blinks_on_a_library_override(tmp_path, case):
    head, owner = with_property(*case)
    owner.property_overridable_library_set('["瞬き.x"]', True)
    linked(tmp_path)
    blinking(override(), drift=0)
    for step in (lambda: None, lambda: reopen(tmp_path), lambda: api.bake(override())):
        step()
        head.rig = override()
        head.mesh = next(each for each in scene().objects if each.type == "MESH")
        assert [head.seen(OPEN), head.seen(BLINK)] == [1, 0]


def test_a_key_on_a_hidden_slider_mesh_beside_the_rig():
    head = Head("")
    slider = bpy.data.objects.new(".placeholder", bpy.data.meshes.new("Sliders"))
    scene().collection.objects.link(slider)
    for name in ("Basis", "まばたき"):
        slider.shape_key_add(name=name).value = 0
    slider.hide_viewport = slider.hide_render = True
    drive(head.add_key("まばたき"), "value", -1, "a", value_of(slider, "まばたき"))
    assert_blinks(head)


@pytest.mark.parametrize("name", ["MouthClosed", "head_lod0_mesh__eye_blink_L", "Blink"])
def test_a_key_that_is_only_named_like_a_blink_is_left_alone(name):
    head = Head("upper_lid")
    block = head.add_key(name, "LR" if "eye" in name else "", 2)
    block.data[0].co.z += 0.0 if "eye" in name else 0.003
    blinking(head.rig, drift=0)
    assert head.seen(BLINK) == 0
    assert block.value == 0


def test_a_key_with_any_name_that_hides_the_eyeball_blinks():
    head = Head("")
    head.add_key("Key 1", degrees=15)
    head.add_key("Key 2")
    assert_blinks(head)


def test_a_brow_that_could_be_dragged_over_the_eye_is_no_lid():
    head = Head("brow")
    for side in "LR":
        vertices = head.parts[side, "upper"][0]
        head.mesh.vertex_groups[f"brow.{side}"].add(vertices[:34], 0.15, "REPLACE")
        head.mesh.vertex_groups["head"].add(vertices[:34], 0.85, "REPLACE")
        head.rig.pose.bones[f"brow.{side}"].lock_rotation = (True,) * 3
    for at in (at for side in "LR" for at in head.parts[side, "upper"][0][34:]):
        head.mesh.data.vertices[at].co.z += 3 * RADIUS
    blinking(head.rig)
    (problem,) = api.problems()
    assert "cannot blink" in problem.message
    head.add_key("By Hand")
    getattr(bpy.ops.attention, problem.fix.split(".")[1])(mesh="Face", key="By Hand")
    assert not api.problems()


def without_eye_bones():
    face = Face()
    for side in "LR":
        face.mesh.vertex_groups[f"eye.{side}"].name = f"unused.{side}"
    face.mesh.shape_key_add(name="Basis")
    return face


def add_look_key(face, name, side, shift):
    block = face.mesh.shape_key_add(name=name, from_mix=False)
    for point, each in zip(block.data, face.vertices, strict=True):
        point.co += Vector(shift) * (each[:2] == (side, "ball"))
    block.value = 0
    return block


def test_look_keys_are_known_by_what_they_do_to_the_pupils():
    face, blocks = without_eye_bones(), {}
    for side, word in (("L", "Left"), ("R", "Right")):
        face.add_key(f"Close_Eye.{side}", side, 1)
        for way, x in (("Left", 0.004), ("Right", -0.004)):
            blocks[side, way] = add_look_key(face, f"{word}Eyeturn{way}", side, (x, 0, 0))
    blinking(face.rig, around(20, 30, 1.67), parts="EYES")
    scene().frame_set(OPEN)
    assert {key for key, e in blocks.items() if e.value > 0.3} == {("L", "Left"), ("R", "Left")}
    assert [face.opening(side, OPEN) for side in "LR"] == pytest.approx([1, 1], abs=0.05)


def test_dazs_brows_are_known():
    keys = ("facs_bs_BrowInnerUpLeft_div2", "facs_bs_BrowInnerUpRight_div2", "facs_bs_Jaw_div2")
    assert brow_keys(keys) == list(keys[:2])


@pytest.mark.parametrize("by", ["bone", "key"])
def test_a_brow_can_be_chosen_by_hand(by):
    head = Head("upper_lid")
    add_control(head, "Thing", (False,) * 9)
    block = head.add_key("Other", degrees=-2)
    blinking(head.rig, drift=0, **{"left_brow_bone": "Thing"} if by == "bone" else {})
    if by == "key":
        row = head.rig.attention.shape_keys.add()
        row.mesh, row.key, row.motion = head.mesh, "Other", "BROW"
    scene().frame_end = 70
    api.add_gesture(head.rig, "DOUBLE_TAKE", 3)

    def lifts():
        return (
            matrix(head.rig, "head").inverted() @ matrix(head.rig, "Thing")
        ).translation.y, block.value

    assert (np.ptp(over(range(1, 71), lifts), axis=0) > 0.003).tolist() == [
        by == "bone",
        by == "key",
    ]
