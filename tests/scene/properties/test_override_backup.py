"""An override keeps all that the add-on stores, though a Blender without it saves the file."""

import bpy
import pytest

import visual_attention
from measure import around, ball, face_poses, gap, key, scene, viewer
from processes import bare_blender, save
from visual_attention import api
from visual_attention.demos.mannequin import add_mannequin


def stored(path, value):
    if isinstance(value, bpy.types.PropertyGroup):
        for name in set(value.bl_rna.properties.keys()) - {"rna_type"}:
            yield from stored(f"{path}.{name}", getattr(value, name))
    elif isinstance(value, bpy.types.ID | str | int | float | None):
        yield path, getattr(value, "name_full", value)
    else:
        for at, item in enumerate(value):
            yield from stored(f"{path}[{at}]", item)


def everything():
    rig, prop = (bpy.data.objects[name, None] for name in ("Viewer", "Prop"))
    found = stored("", (rig.attention, rig.attention_bake, prop.attention_perceivable))
    return {
        path: value for path, value in found if "saved_inputs" not in path
    }  # Opening clears it.


def shot_with_override(folder, is_character):
    rig = viewer(end=48, droop=0.2) if is_character else add_mannequin("Viewer")
    prop = ball(around(30), "Prop")
    if is_character:
        api.add_cue(rig, prop, 5, 10)
        api.add_perceivable(prop)
    asset = bpy.data.collections.new("Asset")
    for obj in list(scene().objects):
        asset.objects.link(obj)
        scene().collection.objects.unlink(obj)
    scene().collection.children.link(asset)
    library = save(folder / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.collections = ["Asset"]
    scene().collection.children.link(linked.collections[0])
    scene().frame_end = 48
    rig = api.make_override(linked.collections[0].objects["Viewer"])
    api.add_character(rig, seed=5, droop=0, parts="HEAD", use_walking=False)
    api.add_perceivable(bpy.data.objects["Prop", None], importance=2, color=(0, 1, 0))
    api.add_cue(rig, ball(around(-40), "Local"), 20, 30)
    if is_character:
        rig.attention.cues[0].enabled = False
    api.keep(rig)
    api.add_blink(rig, 12)
    api.lock(rig, 15)
    return rig


def save_without_the_add_on(path):
    script = "import bpy, os; bpy.ops.wm.open_mainfile(filepath=os.environ['SHOT'])"
    bare_blender(f"{script}; bpy.ops.wm.save_mainfile()", SHOT=path)


@pytest.mark.parametrize("is_character", [False, True], ids=["plain rig", "linked character"])
def test_settings_notes_tags_and_the_bake_come_back(tmp_path, is_character):
    rig = shot_with_override(tmp_path, is_character)
    key(rig.pose.bones["upper_arm.L"], "location", f1=(0, 0, 0), f20=(0, 0.1, 0))
    if not is_character:
        api.bake(rig)
    path = save(tmp_path / "shot.blend")
    assert not bpy.data.texts
    before, poses = everything(), face_poses(rig)
    save_without_the_add_on(path)
    for _ in range(2):  # What was given back is saved like any other change, and not added twice.
        bpy.ops.wm.open_mainfile(filepath=str(path))
        assert everything() == before
        assert gap(face_poses(bpy.data.objects["Viewer", None]), poses) < 0.01
        assert not bpy.data.texts
        save(path)


def test_they_come_back_when_the_add_on_is_enabled_later_with_new_edits_to_the_library(tmp_path):
    shot_with_override(tmp_path, is_character=True)
    path = save(tmp_path / "shot.blend")
    save_without_the_add_on(path)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.data.objects["Viewer"].attention.darts = 2
    save(tmp_path / "library.blend")
    visual_attention.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path))
    finally:
        visual_attention.register()
    settings = bpy.data.objects["Viewer", None].attention
    assert (settings.seed, settings.darts, len(settings.cues)) == (5, 2, 2)


@pytest.mark.parametrize("is_character", [False, True], ids=["plain rig", "linked character"])
def test_enabling_the_add_on_after_opening_loses_nothing_and_doubles_nothing(
    tmp_path, is_character
):
    shot_with_override(tmp_path, is_character)
    path, before = save(tmp_path / "shot.blend"), everything()
    visual_attention.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path))
    finally:
        visual_attention.register()
    assert everything() == before


@pytest.mark.parametrize("is_character", [False, True], ids=["plain rig", "linked character"])
def test_notes_survive_edits_between_saves(tmp_path, is_character):
    rig, path = shot_with_override(tmp_path, is_character), tmp_path / "shot.blend"
    api.unlock(rig)
    for number in range(6):
        api.add_cue(rig, around(10 * number), 40 - 5 * number, 42 - 5 * number)
        api.add_blink(rig, 45 - 7 * number)
        api.add_gesture(rig, "NOD", 3 + 6 * number)
        if number % 3 == 2:
            api.remove_cue(rig, 2)
            api.insert_time(scene(), 20, 5)
        before = everything()
        bpy.ops.wm.open_mainfile(filepath=str(save(path))) if number % 2 else save(path)
        rig = bpy.data.objects["Viewer", None]
        assert everything() == before
