"""Random sequences of what users do."""

import random

import bpy
import pytest

from baked import actor, face_keys, linked, override
from measure import around, ball, cold, curves_in, gap, key, poses, reopen, scene, switched_off
from panel_drawing import draw_every_panel
from visual_attention import api
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.scene.properties import settings
from visual_attention.scene.read import index

VISITS = (40, 3, 25)


def nod():
    return bpy.data.actions["Nod"]


class User:
    def __init__(self, seed, tmp_path):
        self.chance, self.tmp_path = random.Random(seed), tmp_path

    def pick(self, things):
        return self.chance.choice(sorted(things, key=lambda each: each.name)) if things else None

    def anywhere(self):
        return around(self.chance.uniform(-80, 80), self.chance.uniform(1.5, 4))

    def someone(self):
        return self.pick(index.characters(scene()))

    def something(self):
        return self.pick(
            [obj for obj in scene().objects if not obj.parent and "Gaze" not in obj.name]
        )

    def add(self):
        armature = add_mannequin("Actor", (self.chance.uniform(-2, 2), 0, 0))
        armature.animation_data_create().action = action = bpy.data.actions["Nod"]
        if hasattr(action, "slots"):
            armature.animation_data.action_slot = action.slots[0]
        api.add_character(armature, self.chance.choice(["CLASSIC", "NATURAL"]))

    def tag(self):
        api.add_perceivable(ball(self.anywhere()), self.something())

    def move(self):
        self.something().location.x += 0.4

    def configure(self):
        api.configure(
            self.someone(),
            self.chance.choice(["CLASSIC", "NERVOUS"]),
            loop=self.chance.random() < 0.3,
        )

    def cue(self):
        api.add_cue(self.someone(), self.something(), 20, 30)

    def act(self):
        api.configure(armature := self.someone(), parts=self.chance.choice(["EYES", "BOTH"]))
        manner = self.chance.choice(["SCAN", "READ", "THINK"])
        api.add_cue(armature, self.anywhere(), 2, 26, manner=manner, lids=-0.4)
        api.add_blink(armature, 25, side="LEFT")

    def key_the_head(self):
        bpy.context.view_layer.objects.active = armature = self.someone()
        if armature.animation_data and armature.animation_data.action == nod():
            armature.animation_data.action = None
        if armature.override_library:  # Blender brings back one that was deleted, as read-only.
            armature.override_library.is_system_override = False
        bpy.ops.object.mode_set(mode="POSE")
        key(armature.pose.bones["head"], "rotation_quaternion", f9=(1, 0.1, 0.1, 0))
        draw_every_panel()
        bpy.ops.object.mode_set(mode="OBJECT")

    def lock(self):
        api.lock(self.someone(), self.chance.randrange(1, 40))

    def rename(self):
        self.something().name = self.chance.choice(['a "b"', "猫", "c\\d"])

    def duplicate(self):
        copy = self.something().copy()
        copy.location.y += 0.7
        scene().collection.objects.link(copy)

    def delete(self):
        if (obj := self.something()) and len(scene().objects) > 3:
            used = [action for action in bpy.data.actions if action.users]
            bpy.data.objects.remove(obj)
            bpy.data.batch_remove([action for action in used if not action.users])

    def undo(self):
        bpy.ops.ed.undo_push()
        self.chance.choice([self.move, self.bake, self.cue])()
        scene().frame_set(30)
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()

    def bake(self):
        api.bake(self.someone(), mode=self.chance.choice(["ACTION", "NLA"]))

    def remove_bake(self):
        api.remove_bake(self.someone())

    def reopen(self):
        reopen(self.tmp_path)

    def disable_and_enable(self):
        with switched_off():
            self.move()
            scene().frame_set(12)


DEEDS = [name for name in vars(User) if name[0] != "_"][4:]


def link_a_character(tmp_path):
    """Its mesh has a corrective driver, so the mesh is overridden too."""
    armature = actor(face=True, name="Linked")
    armature.animation_data_clear()
    driver = face_keys(armature).key_blocks["Smile"].driver_add("value").driver
    driver.type, variable = "AVERAGE", driver.variables.new()
    variable.type, variable.targets[0].id = "TRANSFORMS", armature
    linked(tmp_path)
    bpy.context.view_layer.objects.active = override()


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_gives_the_cold_pose_and_leaves_nothing_behind(seed, tmp_path):
    if seed % 2:
        link_a_character(tmp_path)
    scene().frame_end = 40
    first = add_mannequin("First")
    first.pose.bones["head"].rotation_mode = "QUATERNION"
    key(first.pose.bones["head"], "rotation_quaternion", f1=(1, 0, 0, 0), f30=(1, 0.2, 0, 0))
    first.animation_data.action.name = "Nod"
    nod().use_fake_user = True
    keys, user = curves_in(nod()), User(seed, tmp_path)
    for deed in ["add", "tag", *user.chance.sample(DEEDS * 2, 2 * len(DEEDS))]:
        getattr(user, deed if user.someone() else "add")()
        draw_every_panel()
        if armature := user.someone():
            armature.select_set(True)
            bpy.context.view_layer.objects.active = armature
            assert gap(poses(armature, VISITS), cold(armature, VISITS)) < 0.01, deed
            assert draw_every_panel() > 15
        assert curves_in(bpy.data.actions["Nod"]) == keys
        assert bpy.data.scenes.keys() == ["Scene"]

    api.remove_character(index.characters(scene()))
    assert not [action.name for action in bpy.data.actions if "Gaze" in action.name]
    for obj in bpy.data.objects:
        assert obj.users_collection or obj.users or obj.override_library
        assert not settings.is_baked(obj)
        if obj.pose and not (obj.library or obj.override_library):
            animation = obj.animation_data
            assert not (animation and (animation.drivers or "Gaze" in animation.nla_tracks))
            assert not any(bone.constraints for bone in obj.pose.bones)
