"""Where a bake writes: never over a file that its input needs, and with ordinary permissions."""

from contextlib import suppress

import bpy
import pytest

from measure import scene
from processes import command, save
from visual_attention import api
from visual_attention.cli import files, gltf_document
from visual_attention.demos import materials


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hero():
    """A head, and a cube with a texture. Returns the texture's node."""
    scene().frame_end = 3
    bpy.ops.object.armature_add()
    bpy.context.object.data.bones[0].name = "head"
    bpy.ops.mesh.primitive_cube_add(location=(0, -4, 0))
    bpy.context.object.data.materials.append(material := materials.plain("Skin", (1, 1, 1)))
    node = materials.color_from(material, "ShaderNodeTexImage")
    node.image = bpy.data.images.new("skin", 2, 2)
    node.image.pack()
    return node


def link(place, target):
    with suppress(OSError):
        place.symlink_to(target, target.is_dir())
    if not place.is_symlink():
        pytest.skip("this system lets no user make symbolic links")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def side_files(path):
    sides = gltf_document.side_files(gltf_document.load(path))
    return [path.parent / name for _, name in sides]


def point_buffer_at(path, uri):
    document = gltf_document.load(path)
    document["buffers"][0]["uri"] = uri
    gltf_document.save(path, document)


@pytest.mark.parametrize("way", ["name", "symbolic link", "linked folder", "letter case"])
def test_a_renamed_gltf_keeps_its_side_files_when_baked_to_its_old_name(tmp_path, way):
    hero()
    files.write(out := tmp_path / "my hero.gltf")
    old, buffer = out.rename(tmp_path / "old.gltf"), tmp_path / "my hero.bin"
    if way == "symbolic link":
        link(tmp_path / "link.bin", buffer)
        point_buffer_at(old, "link.bin")
    elif way == "linked folder":
        link(tmp_path / "here", tmp_path)
        out = tmp_path / "here" / out.name
    elif way == "letter case":
        out = tmp_path / "MY HERO.gltf"
    before = contents(tmp_path)
    _, messages = command("bake", old, "-o", out, "--end", 5)
    assert {file: file.read_bytes() for file in before} == before
    assert f"The input needs '{out.stem}.bin'" in messages
    assert side_files(out)[0].name.lower() != buffer.name
    files.read(out, allow_scripts=False, fps=24)
    assert (scene().frame_end, bpy.data.images["skin"].size[0]) == (4, 2)


def test_a_gltf_baked_in_place_leaves_its_old_side_files_whole(tmp_path):
    hero()
    files.write(path := tmp_path / "hero.gltf")
    before = {file: file.stat().st_ino for file in side_files(path)}
    command("bake", path, "--overwrite", "--end", 5)
    assert {file: file.stat().st_ino for file in before} == before
    assert [file in before for file in side_files(path)] == [False, True]


@pytest.mark.parametrize("source", ["FILE", "SEQUENCE"])
def test_a_blends_textures_are_not_replaced_by_the_outputs(tmp_path, source):
    node = hero()
    node.image.name = "skin2"
    (textures := tmp_path / "hero_textures").mkdir()
    for number in (1, 2):
        (textures / f"skin{number}.png").write_bytes(b"the painter's")
    other = bpy.data.images.load(str(textures / ("skin2.png" if source == "FILE" else "skin1.png")))
    other.source, other.use_fake_user = source, True
    command("bake", save(tmp_path / "shot.blend"), "-o", out := tmp_path / "hero.gltf")
    assert (textures / "skin2.png").read_bytes() == b"the painter's"
    assert side_files(out)[1].read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("output", ["set.blend", "SET.blend", "link.blend", "props.blend"])
def test_an_output_that_would_replace_a_linked_library_is_refused(tmp_path, output):
    # The second is linked through the first, and is what Blender calls a backup of `props.blend`.
    library, indirect = tmp_path / "set.blend", tmp_path / "props.blend1"
    bpy.data.libraries.write(str(indirect), {bpy.data.meshes.new("Cup")})
    with bpy.data.libraries.load(str(indirect), link=True) as (_, linked):
        linked.meshes = ["Cup"]
    bpy.data.libraries.write(str(library), {bpy.data.objects.new("Cup", linked.meshes[0])})
    files.start_empty()
    save(tmp_path / "props.blend")
    hero()
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.objects = ["Cup"]
    scene().collection.objects.link(linked.objects[0])
    save(tmp_path / "shot.blend")
    if output == "link.blend":
        link(tmp_path / output, library)
    before = contents(tmp_path)
    with pytest.raises(api.AttentionError, match="which the input needs"):
        command("bake", "shot.blend", "-o", output, "--overwrite")
    assert contents(tmp_path) == before


def test_an_export_is_made_in_an_ordinary_folder_whose_permissions_windows_hands_down(tmp_path):
    def note(*_):
        modes.update(each.stat().st_mode for each in (tmp_path / "out").glob(".*"))

    hero()
    modes = set()
    bpy.app.handlers.frame_change_post.append(note)
    files.write(tmp_path / "out" / "hero.gltf")
    bpy.app.handlers.frame_change_post.remove(note)
    assert modes == {(tmp_path / "out").stat().st_mode}
    assert not list((tmp_path / "out").glob(".*"))
