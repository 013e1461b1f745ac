"""What goes out is what came in, plus gaze: nodes, rest pose, visibility, scenes and lengths."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from io_scene_fbx import parse_fbx

from measure import around, ball, key, scene
from processes import command, save
from support import RIG_FILES, import_rig, shared
from visual_attention import api
from visual_attention.cli import fbx_document, files, gltf_document
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.scene.bake import clips

pytestmark = pytest.mark.two_versions


def nodes_of(path):
    """Sorted rows of a node's name, its parent's, its scenes, and whether it is visible."""
    if path.suffix == ".fbx":
        parts = {each.id: each.elems for each in parse_fbx.parse(str(path))[0].elems}
        models = {each.props[0]: each for each in parts[b"Objects"] if each.id == b"Model"}
        names = {at: each.props[1].split(b"\0")[0].decode() for at, each in models.items()}
        links = (each.props[1:3] for each in parts[b"Connections"])
        parents = {child: names[parent] for child, parent in links if parent in models}
        rows = []
        for at, model in models.items():
            values = next(each.elems for each in model.elems if each.id == b"Properties70")
            is_shown = all(each.props[4] for each in values if each.props[0] == b"Visibility")
            rows.append((names[at], parents.get(at, ""), (0,), is_shown))
        return sorted(rows)
    document, rows = gltf_document.load(path), []
    nodes = document["nodes"]
    parents = {child: at for at, each in enumerate(nodes) for child in each.get("children", ())}
    for at, node in enumerate(nodes):
        root = at
        while root in parents:
            root = parents[root]
        scenes = [n for n, each in enumerate(document["scenes"]) if root in each.get("nodes", ())]
        parent = nodes[parents[at]].get("name", "") if at in parents else ""
        mark = node.get("extensions", {}).get("KHR_node_visibility", {})
        rows.append((node.get("name", ""), parent, tuple(scenes), mark.get("visible", True)))
    return sorted(rows)


def opened(path):
    """Each bone's parent and its place at rest, each clip's seconds, and the meshes on show."""
    files.read(path, False, 120)
    bpy.context.view_layer.update()
    bones = [(rig, bone) for rig in scene().objects if rig.pose for bone in rig.data.bones]
    rate = scene().render.fps / scene().render.fps_base
    actions = {e.name: next(iter(e.parts.values())).action for e in clips.stashed(scene())}
    return (
        {bone.name: bone.parent and bone.parent.name for _, bone in bones},
        {bone.name: (rig.matrix_world @ bone.head_local)[:] for rig, bone in bones},
        {name: np.ptp(action.frame_range) / rate for name, action in actions.items()},
        sum(e.type == "MESH" and not (e.hide_render or e.hide_viewport) for e in scene().objects),
    )


def assert_alike(source, output, with_clips=True, seconds=0.005):
    if source.suffix == output.suffix:
        assert nodes_of(output) == nodes_of(source)
    (parents, rest, lengths, shown), after = opened(source), opened(output)
    assert after[0] == parents
    size = np.ptp(list(rest.values()))
    assert np.abs([np.subtract(after[1][name], rest[name]) for name in rest]).max() < 0.002 * size
    assert after[3] == shown
    if with_clips and max(lengths.values(), default=0) > 0.1:
        assert {name: after[2][name] for name in lengths} == pytest.approx(lengths, abs=seconds)


def as_input(file, folder):
    """A VRM is a .glb. A BVH gives an FBX of bones alone, whose top node is a joint."""
    path = shared(file)
    if path.suffix == ".vrm":
        (copy := folder / "in.glb").write_bytes(path.read_bytes())
        return copy
    if path.suffix != ".bvh":
        return path
    rig, _ = import_rig(path.name)
    rig.rotation_euler.x, scene().frame_end = np.pi / 2, 40
    bpy.ops.export_scene.fbx(
        filepath=str(copy := folder / "in.fbx"),
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        apply_scale_options="FBX_SCALE_UNITS",
    )
    fbx_document.drop_holders(copy, {rig.name})
    assert ("Hips", "", (0,), True) in nodes_of(copy)
    return copy


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.parametrize("file", [*(f"rigs/{each}" for each in RIG_FILES), "faces/fiona.gltf"])
def test_a_shared_rig_comes_out_as_it_went_in(file, suffix, tmp_path):
    source, output = as_input(file, tmp_path), tmp_path / f"out{suffix}"
    is_long = any(
        each in file for each in ("kaykit", "rocketbox", "godette", "fiona", "mannequiny")
    )
    command("bake", source, "-o", output, *["--start", 1, "--end", 4] * is_long)
    assert_alike(source, output, with_clips=not is_long)


def blend_with_props():
    rig, scene().frame_end = add_mannequin("Ann"), 10
    key(rig.pose.bones["spine"], "location", f1=(0, 0, 0), f10=(0, 0.01, 0))
    return rig, *(ball(around(20 * at), name) for at, name in enumerate(("A", "B", "C")))


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_other_scenes_unused_nodes_and_hidden_ones_stay_out_of_sight(suffix, tmp_path):
    blend_with_props()
    bpy.ops.export_scene.gltf(filepath=str(source := tmp_path / "in.glb"))
    document = gltf_document.load(source)
    index = {each["name"]: at for at, each in enumerate(document["nodes"])}
    document["scenes"] = [
        {"name": "Spare", "nodes": [index["A"]]},
        {"name": "Main", "nodes": [index["Ann"], index["C"]]},
    ]
    document["scene"], document["extensionsUsed"] = 1, ["KHR_node_visibility"]
    document["nodes"][index["C"]]["extensions"] = {"KHR_node_visibility": {"visible": False}}
    gltf_document.save(source, document)
    _, messages = command("bake", source, "-o", output := tmp_path / f"out{suffix}")
    assert_alike(source, output)
    assert ("other scenes: 'Spare'" in messages) == (suffix == ".fbx")


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_what_does_not_render_is_hidden_or_named(suffix, tmp_path):
    rig, hidden, shape, _ = blend_with_props()
    hidden.hide_render = shape.hide_render = True
    rig.pose.bones["head"].custom_shape = shape
    _, messages = command("bake", save(tmp_path / "in.blend"), "-o", out := tmp_path / f"o{suffix}")
    found = {row[0]: row[3] for row in nodes_of(out) if len(row[0]) == 1}
    assert found == ({"A": False, "C": True} if suffix == ".fbx" else {"C": True})
    assert ("hidden objects, which it would show: 'A'." in messages) == (suffix == ".glb")


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.parametrize(("fps", "base"), [(30, 1.001), (25, 2)])
def test_a_frame_rate_base_gives_the_same_seconds(fps, base, suffix, tmp_path):
    blend_with_props()
    scene().render.fps, scene().render.fps_base, scene().frame_end = fps, base, 301
    command("bake", save(tmp_path / "in.blend"), "-o", output := tmp_path / f"out{suffix}")
    assert list(opened(output)[2].values()) == [pytest.approx(300 * base / fps, abs=0.004)]


def test_the_button_gives_the_clip_that_plays_its_own_length(tmp_path):
    source = shared("rigs/fox.glb")
    api.add_character(import_rig(source.name)[0])
    bpy.ops.attention.export(filepath=str(output := tmp_path / "fox.fbx"))
    assert_alike(source, output, seconds=0.5 / 24)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_not_called_success(tmp_path):
    (tmp_path / "out.blend@").symlink_to("/dev/full")
    with pytest.raises(api.AttentionError, match=r"room|space"):
        files.write(tmp_path / "out.blend")
