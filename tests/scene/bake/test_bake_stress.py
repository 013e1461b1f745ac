"""Random work on a baked character. Baking and removing the bake never change that work."""

import os
import random

import bpy
import numpy as np
import pytest

from baked import END, actor, face_keys, linked, nudge, override, push_down, retime, shown, turn
from measure import around, gap, key, over, reopen, scene
from panel_drawing import draw_every_panel
from visual_attention import api, compat
from visual_attention.scene.bake import state
from visual_attention.scene.properties import settings
from visual_attention.scene.properties.bake import MARK

VISITS = (3, 12, 21, 29)
SEEN = ("spine", "chest", "head", "eye.L")
SEEDS = range(int(os.environ.get("BAKE_STRESS_SEEDS", "2")))


class Animator:
    def __init__(self, seed, mode, tmp_path):
        self._chance, self._mode, self._tmp_path = random.Random(f"{seed} {mode}"), mode, tmp_path

    def _rig(self):
        return next(o for o in scene().objects if o.pose and o.name == "Actor")

    def _frame(self):
        return self._chance.randrange(1, END + 1)

    def _owner(self):
        rig = self._rig()
        return rig if rig.override_library else self._chance.choice([rig, rig, face_keys(rig)])

    def _key(self, bone):
        values = (1, *(self._chance.uniform(-0.15, 0.15) for _ in "xyz"))
        animation = self._rig().animation_data
        if not (animation.action and animation.action.library):
            turn(self._rig(), bone, **{f"f{self._frame()}": values})

    def _work(self):
        """The bones and the shape key that the gaze never moves."""
        rig = self._rig()
        bones = [b for b in rig.pose.bones if b.name == "hips" or "upper_arm" in b.name]
        turns = over(VISITS, lambda: [bone.matrix_basis.to_3x3() for bone in bones])
        return turns, shown(rig, SEEN, VISITS)[1][:, 1]

    def _keeping_work(self, step):
        turns, smile = self._work()
        step()
        turns_after, smile_after = self._work()
        assert gap(turns_after, turns) < 0.01
        assert smile_after == pytest.approx(smile, abs=1e-4)

    def _keeping_all(self, step):
        poses, values = shown(self._rig(), SEEN, VISITS)
        self._keeping_work(step)
        poses_after, values_after = shown(self._rig(), SEEN, VISITS)
        assert gap(poses_after, poses) < 0.15
        assert values_after == pytest.approx(values, abs=2e-3)

    def key_the_body(self):
        self._key(self._chance.choice(["hips", "spine", "upper_arm.R", "chest"]))

    def _own(self, later=0):
        """The user's own pose, on a copy that is a character no more."""
        scene().collection.objects.link(copy := self._rig().copy())
        api.remove_character(copy)
        turns = shown(copy, (*SEEN, "neck"), np.add(VISITS, later).tolist())[0]
        bpy.data.objects.remove(copy)
        return turns

    def key_without_moving(self):
        """On a frame that is not looked at, so it changes next to nothing that is."""
        api.bake(rig := self._rig(), mode=self._mode)
        animation, own = rig.animation_data, self._own()
        if not (animation.action and animation.action.library):
            poses = shown(rig, SEEN, VISITS)[0]
            scene().frame_set(16)
            rig.pose.bones[self._chance.choice(SEEN)].keyframe_insert("rotation_quaternion")
            assert gap(shown(rig, SEEN, VISITS)[0], poses) < 0.1
            assert gap(self._own(), own) < 0.1

    def key_a_mood(self):
        def droops():
            return over(range(1, frame + 1, 3), lambda: self._rig().attention.droop)

        frame = self._frame()
        before = droops()
        # In a strip of the user's, as without a bake, earlier moods are hidden by a new action.
        is_plain = all(s.name.startswith(("Body", "Gaze")) for s in compat.strips(self._rig()))
        api.set_mood(self._rig(), self._chance.choice(["SLEEPY", "NERVOUS"]), frame, blend=0.1)
        assert droops() == pytest.approx(before, abs=1e-4) or not is_plain

    def move_all_keys(self):
        """Without strips, the user's own pose then comes that much later."""
        api.bake(rig := self._rig())
        own = self._own()
        retime(rig, lambda frame: frame + 5)
        if not compat.uses_nla(rig):
            assert gap(self._own(later=5), own) < 0.01
        self._keeping_work(lambda: api.bake(rig, mode=self._mode))

    def change_a_rotation_mode(self):
        if self._rig().override_library:
            return  # On opening, Blender converts an override's rotation anew.
        api.bake(rig := self._rig(), mode=self._mode)
        own = self._own()
        scene().frame_set(self._frame())
        neck = rig.pose.bones["neck"]
        neck.rotation_mode = "XYZ" if neck.rotation_mode == "QUATERNION" else "QUATERNION"
        assert gap(self._own(), own) < 0.01

    def copy_the_action(self):
        animation = self._rig().animation_data
        if animation.action and not self._rig().override_library:
            played = animation.action.copy(), compat.slot_name(animation)
            self._keeping_all(lambda: compat.play(animation, played[0], compat.find_slot(*played)))
        assert not [each for each in api.problems() if "twice" in each.message]

    def key_the_head(self):
        self._key("head")

    def key_the_face(self):
        if not self._rig().override_library:
            block = face_keys(self._rig()).key_blocks[self._chance.choice([1, 2])]
            key(block, "value", **{f"f{self._frame()}": self._chance.random()})

    def polish(self):
        if settings.is_baked(owner := self._owner()):
            found = state.curves_of(owner, state.load(owner))
            nudge(
                self._chance.choice(list(found.values())), start := self._frame(), start + 4, 0.05
            )

    def push_down(self):
        animation = (owner := self._owner()).animation_data
        if animation and animation.action:
            push_down(owner)

    def move_a_strip(self):
        if strips := [s for s in compat.strips(self._owner()) if s.blend_type != "COMBINE"]:
            self._chance.choice(strips).frame_start_ui += 2

    def rename_a_bone(self):
        rig = self._rig()
        if not rig.override_library:
            bone = next(b for b in rig.data.bones if b.name.startswith("upper_arm.L"))
            bone.name += '"'

    def give_a_note(self):
        api.add_cue(
            self._rig(), around(self._chance.uniform(-50, 50)), start := self._frame(), start
        )

    def bake_a_range(self):
        start, end = sorted((self._frame(), self._frame()))
        options = {"mode": self._mode, "tolerance_degrees": self._chance.choice([0, 0.5])}
        self._keeping_work(lambda: api.bake(self._rig(), start=start, end=end, **options))

    def bake_twice(self):
        mode = self._chance.choice([self._mode, self._mode, "ACTION", "NLA"])
        self._keeping_work(lambda: api.bake(self._rig(), mode=mode, target_empty=True))
        assert not api.bake_is_out_of_date(self._rig())
        self._keeping_all(lambda: api.bake(self._rig(), mode=self._mode))

    def remove_the_bake(self):
        self._keeping_work(lambda: api.remove_bake(self._rig()))
        live = shown(self._rig(), SEEN, VISITS)[0]
        self._keeping_work(lambda: api.bake(self._rig(), mode=self._mode))
        assert gap(shown(self._rig(), SEEN, VISITS)[0], live) < 0.1

    def cancel_a_bake(self):
        def step():
            job = api.bake_in_steps(self._rig(), mode=self._mode, discard_edits=True)
            assert any(done >= 0.75 for done in job)
            job.close()

        self._keeping_all(step)

    def copy_and_remove(self):
        def step():
            scene().collection.objects.link(copy := self._rig().copy())
            api.bake(copy, mode=self._mode)
            api.remove_character(copy)
            bpy.data.objects.remove(copy)

        self._keeping_all(step)

    def reopen(self):
        self._keeping_all(lambda: reopen(self._tmp_path))

    def _leave(self):
        self._keeping_work(lambda: api.remove_character(self._rig()))


DEEDS = [name for name in vars(Animator) if name[0] != "_"]


@pytest.mark.parametrize("mode", ["ACTION", "NLA"])
@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_done_to_a_baked_character_is_lost(seed, mode, tmp_path):
    """Odd seeds work on a library override."""
    key(face_keys(actor(face=True)).key_blocks["Smile"], "value", f1=0.0, f30=1.0)
    if seed % 2:
        linked(tmp_path)
    user = Animator(seed, mode, tmp_path)
    api.bake(override() if seed % 2 else scene().objects["Actor"], mode=mode)
    for deed in random.Random(seed).sample([*DEEDS, *DEEDS[:6]], len(DEEDS) + 6):
        print(deed)
        getattr(user, deed)()
        assert draw_every_panel()
    user._leave()
    playing = [
        p.action for o in (*scene().objects, *bpy.data.shape_keys) for p in compat.players(o)
    ]
    assert not [action.name for action in playing if action and MARK in action]
    assert bpy.data.scenes.keys() == ["Scene"]
    assert not [
        each.name for each in (*bpy.data.objects, *bpy.data.actions) if "temporary" in each.name
    ]
    assert np.isfinite(shown(user._rig(), SEEN, VISITS)[0]).all()
