"""The buttons, and what panels and overlays read, without a window."""

import re
import wave
from math import degrees, radians

import bpy
import numpy as np
import pytest
from mathutils import Vector

import visual_attention
from measure import (
    Sight,
    around,
    ball,
    busy_set,
    gap,
    inventory,
    own_curves,
    poses,
    reopen,
    scene,
    viewer,
)
from support import ROOT
from visual_attention import api, operators, panels
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.operators import presets
from visual_attention.operators.context import cached_results, selection
from visual_attention.panels.character import preset_name
from visual_attention.panels.viewport import world_lines
from visual_attention.presets import PRESETS
from visual_attention.scene.live import scheduler
from visual_attention.scene.properties import settings
from visual_attention.scene.properties.cue import OPTIONAL_STYLE

ops = bpy.ops.attention


def select(*objects):
    layer = bpy.context.view_layer
    layer.update()
    for obj in layer.objects:
        obj.select_set(obj in objects)
    layer.objects.active = objects[0] if objects else None


def crowd(count=3):
    rigs = [viewer(name=f"Fan {n}", place=(n, 0, 0), seed=n, end=48) for n in range(count)]
    select(*rigs)
    return rigs


def press_the_fix():
    select()
    problem = next(each for each in api.problems() if each.fix)
    getattr(ops, problem.fix.removeprefix("attention."))(subject=problem.subject)


def test_one_press_adds_every_selected_rig_even_by_its_mesh():
    first, second, left_out = (add_mannequin(name, (n, 0, 0)) for n, name in enumerate("ABC"))
    select(first.children[0], second)
    ops.add_character()
    assert [settings.is_character(rig) for rig in (first, second, left_out)] == [True, True, False]
    assert first.attention.seed != second.attention.seed


def test_a_crowd_is_configured_cued_and_baked_at_once_and_leaves_no_trace():
    rigs = [add_mannequin(name, (n, 0, 0)) for n, name in enumerate("ABC")]
    mark, scene().frame_end = ball(around(20)), 48
    before = inventory()
    select(*rigs, mark)
    ops.add_character()
    ops.apply_preset(preset="CLASSIC")
    scene().frame_set(20)
    ops.add_cue()
    ops.bake()
    assert all(map(settings.is_baked, rigs))
    assert max(Sight.of(rig).miss(mark) for rig in rigs) < 2
    ops.remove_bake()
    assert not any(map(settings.is_baked, rigs))
    ops.remove_character()
    assert inventory() == before


def test_only_a_lone_character_is_meant_without_being_selected():
    rig, thing = viewer(), ball(around(0))
    select(thing)
    assert selection.characters(bpy.context) == [rig]
    other = add_mannequin("Other", (2, 0, 0))
    select(other)
    assert selection.characters(bpy.context) == []
    api.add_character(other)
    select(thing)
    assert selection.characters(bpy.context) == []


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("add_character", "a character already"),
        ("remove_bake", "No selected character is baked"),
        ("unlock", "No frames are locked"),
        ("remove_cue", "no cues"),
        ("copy_settings", "Select other characters"),
        ("release", "Nothing is kept"),
        ("untag", "Nothing that is selected is tagged"),
        ("tag_collection", "Click a collection"),
        ("speech_from_strip", "Add a sound strip"),
    ],
)
def test_a_greyed_button_says_why(name, reason):
    select(viewer())
    with pytest.raises(RuntimeError, match=reason):
        getattr(ops, name)()


def test_in_an_empty_scene_no_button_fails_without_a_reason():
    for cls in operators.CLASSES:
        try:
            getattr(ops, cls.bl_idname.removeprefix("attention."))()
        except RuntimeError as error:
            assert re.search("Select|Click|Add a character", str(error)), cls
        else:
            assert cls.bl_label in {
                "Insert Time",
                "Load Demo",
                "Jump to Look",
                "Fit Take to Range",
                "Add Sound",
            }
            bpy.ops.wm.read_homefile(use_empty=True)


def test_a_refusal_is_reported_in_the_words_of_the_api():
    select(rig := viewer())
    with pytest.raises(api.AttentionError) as expected:
        api.bake(rig, start=30, end=10)
    with pytest.raises(RuntimeError) as reported:
        ops.bake(use_range=True, start=30, end=10)
    assert str(reported.value).strip() == f"Error: {expected.value}"


def test_the_options_reach_the_bake():
    select(rig := busy_set())
    ops.bake(use_range=True, start=10, end=50, mode="NLA", tolerance_degrees=1, target_empty=True)
    assert rig.animation_data.nla_tracks
    keys = [point.co.x for point in own_curves(rig.attention_bake.target)[0].keyframe_points]
    assert (keys[0], keys[-1]) == (10, 50)


def test_a_skinned_mesh_is_tagged_and_untagged_as_its_armature():
    rig, thing = add_mannequin("Other"), ball(around(0))
    select(rig.children[0], thing)
    ops.tag()
    assert set(filter(settings.is_tagged, bpy.data.objects)) == {rig, thing}
    ops.untag()
    assert not any(map(settings.is_tagged, bpy.data.objects))


def test_the_active_collection_is_tagged_and_untagged():
    scene().collection.children.link(props := bpy.data.collections.new("Props"))
    bpy.context.window_manager.attention.active_collection = 0
    ops.tag_collection()
    assert settings.is_tagged(props)
    ops.untag_collection()
    assert not settings.is_tagged(props)


def test_reading_see_through_stores_nothing_and_setting_it_needs_no_tag():
    select(glass := ball(around(0)))
    assert not scene().attention_see_through
    assert settings.stored_perceivable(glass) is None
    scene().attention_see_through = True
    assert glass.attention_perceivable.see_through
    assert not settings.is_tagged(glass)


def test_settings_are_copied_from_the_active_character_and_takes_are_new():
    rigs = crowd()
    select(rigs[1], *rigs)
    rigs[1].attention.blink_rate = 5
    ops.copy_settings()
    assert [rig.attention.blink_rate for rig in rigs] == [5, 5, 5]
    ops.new_take()
    assert len({0, 1, 2, *(rig.attention.seed for rig in rigs)}) == 6


def test_a_cue_added_without_a_target_is_flagged_until_it_has_one():
    select(rig := viewer())
    ops.add_cue(kind="LOOK_AT")
    assert list(api.cue_problems(rig)) == [0]
    rig.attention.cues[0].target = ball(around(5))
    assert api.cue_problems(rig) == {}
    ops.remove_cue()
    assert not rig.attention.cues


def test_a_look_is_jumped_to_and_kept():
    select(rig := busy_set())
    look = next(each for each in api.looks(rig) if each.target)
    ops.jump_to_look(frame=look.start)
    ops.keep_look()
    assert rig.attention.kept_looks[0].target == look.target


def test_locked_frames_and_their_gaze_line_outlast_an_edit_until_unlocked():
    select(rig := busy_set())
    scene().frame_set(30)
    ops.lock()
    before, aim = poses(rig, [30]), cached_results.aim(scene(), rig)
    api.remove_perceivable(list(bpy.data.objects))
    assert gap(poses(rig, [30]), before) < 0.01
    assert (cached_results.aim(scene(), rig)[1] - aim[1]).length < 1e-3
    ops.unlock()
    assert gap(poses(rig, [30]), before) > 5


def test_the_target_is_set_by_operator_or_by_its_fields_as_one_cue():
    select(rig := viewer("CLASSIC"))
    scene().frame_set(50)
    ops.set_target(point=around(30))
    scene().attention_target.x *= -1
    assert len(rig.attention.cues) == 1
    assert Sight.of(rig).miss(around(-30)) < 2


@pytest.mark.parametrize("name", PRESETS)
def test_the_menu_names_the_preset_until_a_setting_is_changed(name):
    select(rig := viewer())
    ops.apply_preset(preset=name)
    assert preset_name(rig.attention) == name.title()
    rig.attention.darts = 2.9
    assert preset_name(rig.attention) == "Custom"


def test_a_saved_preset_is_applied_to_a_crowd_and_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", str(tmp_path))
    rigs = crowd()
    api.configure(rigs[0], "CLASSIC", restlessness=3.0)
    select(rigs[0].children[0])
    ops.save_preset(name="Shifty Guard")
    (file,) = presets.saved()
    assert file.is_relative_to(tmp_path)
    select(*rigs[1:])
    ops.apply_preset(filepath=str(file))
    assert {(rig.attention.restlessness, rig.attention.parts) for rig in rigs} == {(3, "HEAD")}
    ops.save_preset(name="Shifty Guard", remove_name=True)
    assert presets.saved() == []


def test_classic_is_named_by_its_model_and_not_by_its_mood_alone():
    rig = viewer(**PRESETS["CLASSIC"])
    assert preset_name(rig.attention) == "Custom"
    api.configure(rig, "CALM", use_walking=False)
    assert preset_name(rig.attention) == "Calm"


def test_a_saved_mood_leaves_walking_alone_but_ends_the_classic_model(tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", str(tmp_path))
    source, sitter, classic = crowd()
    api.configure(source, restlessness=3.0)
    api.configure(sitter, use_walking=False)
    api.configure(classic, "CLASSIC")
    select(source)
    ops.save_preset(name="Shifty")
    select(sitter, classic)
    ops.apply_preset(filepath=str(presets.saved()[0]))
    assert (sitter.attention.restlessness, sitter.attention.use_walking) == (3, False)
    assert (classic.attention.restlessness, classic.attention.parts) == (3, "BOTH")


def test_of_two_characters_the_active_one_is_cued_to_look_at_the_other():
    one, other = crowd(2)
    ops.add_cue(kind="LOOK_AT")
    assert [[cue.target for cue in rig.attention.cues] for rig in (one, other)] == [[other], []]


def test_a_mood_is_keyed_from_the_playhead():
    select(rig := viewer())
    scene().frame_set(40)
    ops.set_mood(preset="SLEEPY", blend=1)
    droop = next(curve for curve in own_curves(rig) if curve.data_path == "attention.droop")
    assert [droop.evaluate(frame) for frame in (40, 52, 64)] == pytest.approx([0, 0.2, 0.4])


def test_every_operator_and_field_has_tooltips_and_edits_can_be_undone():
    changes_nothing = {
        "export",
        "box_select_notes",
        "refresh",
        "jump_to_look",
        "hover_over_lane",
        "save_preset",
    }
    calls_others = {"edit_notes", "open_lane_menu", "key_in_lane"}
    for cls in operators.CLASSES:
        name = cls.bl_idname.removeprefix("attention.")
        declared = getattr(ops, name).get_rna_type()
        own = [each for each in declared.properties[1:] if not each.is_hidden]
        assert all(each.description for each in (declared, *own)), name
        assert "UNDO" in cls.bl_options or name in changes_nothing | calls_others
    for owner, name, _ in panels.PROPERTIES:
        assert owner.bl_rna.properties[name].description or name == "attention"


def test_a_script_is_told_that_a_local_rig_needs_no_override():
    with pytest.raises(api.AttentionError, match="not a linked rig"):
        api.make_override(viewer())


def test_speech_is_keyed_from_a_file_and_from_a_strip(tmp_path):
    if not bpy.app.build_options.audaspace:
        pytest.skip("no audio in this build")
    times = np.arange(3 * 16000) / 16000
    with wave.open(path := str(tmp_path / "voice.wav"), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes((np.sin(1400 * times) * (abs(times - 1.5) < 0.5) * 9000).astype("<i2"))
    select(rig := viewer())
    editor = scene().sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strips.new_sound("Voice", path, 1, 41)
    ops.speech_from_file(filepath=path)
    assert [own_curves(rig)[0].evaluate(frame) for frame in (36, 76)] == [1, 0]
    ops.speech_from_strip(strip="Voice")
    assert [own_curves(rig)[0].evaluate(frame) for frame in (36, 56, 76)] == [1, 0, 1]


def test_the_button_of_a_lost_bone_finds_it():
    rig, _ = crowd(2)
    rig.data.bones["head"].name = "Skull"
    press_the_fix()
    assert rig.attention.head_bone == "Skull"


def test_the_button_of_a_doubtful_face_points_it_at_the_cursor():
    rig = viewer(influence=0.0)
    rig.attention.doubt, scene().cursor.location = "Which way does it face?", around(180)
    press_the_fix()
    ahead = rig.data.bones["head"].matrix_local.to_3x3() @ Vector(rig.attention.face_forward)
    assert ahead.y > 0.95
    assert api.problems() == []


def test_the_button_of_a_shared_face_gives_it_its_own_mesh():
    select(rig := viewer())
    face = rig.children[0]
    for name in ("Basis", "Shut"):
        face.shape_key_add(name=name)
    ops.add_shape_key()
    row = rig.attention.shape_keys[-1]
    row.mesh, row.key = face, "Shut"
    twin = add_mannequin("Twin", (2, 0, 0), like=rig)
    press_the_fix()
    assert face.data != twin.children[0].data
    assert api.problems() == []
    ops.remove_shape_key()
    assert "Shut" not in [each.key for each in rig.attention.shape_keys]


@pytest.mark.parametrize("is_character", [False, True])
@pytest.mark.parametrize("way", ["objects", "collection", "instance"])
def test_a_linked_rig_is_overridden_with_its_mesh_and_then_looks(tmp_path, way, is_character):
    rig = viewer() if is_character else add_mannequin("Viewer")
    asset = bpy.data.collections.new("Asset")
    for obj in (rig, *rig.children):
        asset.objects.link(obj)
    bpy.data.libraries.write(path := str(tmp_path / "asset.blend"), {asset})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.collections = ["Asset"]
    (asset,) = wanted.collections
    if way == "instance":
        bpy.ops.object.collection_instance_add(collection="Asset")
    else:
        if way == "collection":
            scene().collection.children.link(asset)
        for obj in asset.objects if way == "objects" else ():
            scene().collection.objects.link(obj)
        select(asset.objects["Viewer"])

    ops.make_override()
    mesh, rig = sorted(scene().objects, key=lambda obj: obj.type, reverse=True)
    assert mesh.find_armature() == rig == bpy.context.active_object
    if not is_character:
        ops.add_character()
    ops.apply_preset(preset="CLASSIC")
    scene().frame_set(50)
    ops.set_target(point=around(40))
    reopen(tmp_path)
    mesh, rig = sorted(scene().objects, key=lambda obj: obj.type, reverse=True)
    assert mesh.find_armature() == mesh.parent == rig
    assert Sight.of(rig).miss(around(40)) < 2


def test_the_field_of_view_is_drawn_past_180_degrees_around_the_turned_head():
    rig = viewer("CLASSIC", fov_horizontal=radians(270), max_distance=7.0)
    api.add_cue(rig, around(40), 40, 60)
    scene().frame_set(50)
    sight, body = (
        Sight.of(rig),
        scheduler.cache_if_any(scene()).description.characters[0].sampled_body.body,
    )
    rays = [end - sight.start() for end in world_lines.view_edges(rig, body)]
    far = [ray for ray in rays if ray.length > 2]
    assert [ray.length for ray in far] == pytest.approx([7] * len(far), abs=0.03)
    angles = [degrees(ray.angle(sight.direction())) for ray in far]
    assert (min(angles), max(angles)) == pytest.approx((45, 135), abs=1)


def test_readings_follow_edits_and_survive_a_deleted_object():
    rig = busy_set()
    api.refresh()
    assert "Right" in {look.name for look in cached_results.looks(scene(), rig)}
    bpy.data.objects.remove(bpy.data.objects["Right"])
    assert "Right" not in dict(cached_results.answers(scene(), rig))
    api.refresh()
    assert "Right" not in {look.name for look in cached_results.looks(scene(), rig)}
    assert dict(cached_results.answers(scene(), rig)).keys() == {"Left", "Mover"}


def test_a_scene_whose_only_character_is_broken_still_lists_the_problem():
    rig = viewer()
    rig.attention.head_bone = "nothing"
    scene().frame_set(2)
    assert [each.fix for each in cached_results.problems(scene())] == ["attention.find_bones"]


def test_every_setting_has_a_field_and_every_button_an_operator():
    drawn = "".join(file.read_text() for file in (ROOT / "panels").glob("*.py"))
    names = {name for group in settings.CLASSES for name in api.checks.declared(group)}
    missing = {name for name in names if not re.search(rf'{name}["=]', drawn)}
    # Each switch of a style is drawn beside its value. Rides Along is a button.
    assert missing == {"is_tagged", "rides_along", *(f"use_{name}" for name in OPTIONAL_STYLE)}
    sources = drawn + "".join(file.read_text() for file in (ROOT / "scene").rglob("*.py"))
    named = set(re.findall(r'"attention\.(\w+)"', sources))
    assert {"release_skipped", "update_take"} < named
    assert named - set(dir(ops)) - names == set()


def test_unregistering_leaves_nothing_behind():
    visual_attention.unregister()
    try:
        assert not any(cls.is_registered for cls in (*operators.CLASSES, *panels.CLASSES))
        for owner in (bpy.types.Scene, bpy.types.WindowManager, bpy.types.Object):
            assert not [each for each in owner.bl_rna.properties if "attention" in each.identifier]
    finally:
        visual_attention.register()
