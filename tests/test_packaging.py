"""Each way of installing, tried outside the checkout."""

import json
import shutil
import sys
import tomllib
import zipfile

import bpy
import pytest

from measure import Sight, around, ball, misses, scene
from processes import bare_blender, needs_wheel, run, save
from support import ROOT, shared
from visual_attention.demos.mannequin import add_mannequin

pytestmark = needs_wheel

UV = (sys.executable, "-m", "uv")
THROUGH_THE_EXTENSION = """
import bpy, sys
bpy.ops.extensions.package_install_files(
    filepath={archive!r}, repo="user_default", enable_on_install=True
)
from bl_ext.user_default.visual_attention import api
bpy.ops.wm.open_mainfile(filepath={shot!r})
api.add_character(bpy.data.objects["Ann"], preset="CLASSIC")
api.add_perceivable(bpy.data.objects["Ball"])
api.bake(bpy.data.objects["Ann"])
bpy.ops.wm.save_as_mainfile(filepath={out!r})
assert "visual_attention" not in sys.modules
"""


def toml(name):
    return tomllib.loads((ROOT / name).read_text())


def assert_baked_to_look_at_the_ball(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    rig = bpy.data.objects["Ann"]
    assert not rig.pose.bones["head"].constraints
    assert misses(Sight.of(rig), bpy.data.objects["Ball"]).min() < 2


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The command fails unless Blender's validator accepts the zip."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, ROOT / "tools/build_zip.py", folder)
    (built,) = folder.iterdir()
    return built


@pytest.fixture
def shot(tmp_path):
    scene().frame_end = 48
    add_mannequin("Ann")
    ball(around(35))
    return save(tmp_path / "shot.blend")


@pytest.fixture
def resources(tmp_path):
    (folder := tmp_path / "resources").mkdir()
    return {"BLENDER_USER_RESOURCES": folder}


def test_the_manifest_and_the_package_agree():
    manifest, project = toml("blender_manifest.toml"), toml("pyproject.toml")["project"]
    assert manifest["version"] == project["version"]
    assert manifest["license"] == [f"SPDX:{project['license']}"]


def test_the_zip_holds_every_package_and_nothing_for_developers(archive):
    names = zipfile.ZipFile(archive).namelist()
    packages = {
        ".".join(["visual_attention", *name.split("/")[:-1]]) for name in names if name[-1] != "/"
    }
    assert packages == set(toml("pyproject.toml")["tool"]["setuptools"]["packages"])
    others = {name for name in names if not name.endswith((".py", "/"))}
    assert others == {"CHANGELOG.md", "LICENSE", "README.md", "blender_manifest.toml"}


def test_the_zip_installs_and_bakes(archive, shot, tmp_path, resources):
    out = tmp_path / "out.blend"
    code = THROUGH_THE_EXTENSION.format(archive=str(archive), shot=str(shot), out=str(out))
    bare_blender(code, **resources)
    assert_baked_to_look_at_the_ball(out)


@pytest.mark.packaging
def test_a_real_blender_runs_the_commands_from_the_installed_zip(archive, tmp_path, resources):
    def blender(*words, check=True):
        return run(shared("bin/blender"), "--command", *words, check=check, **resources)

    source, out = shutil.copy(shared("rigs/cesium_man.glb"), tmp_path), tmp_path / "out.blend"
    blender("extension", "install-file", "--repo", "user_default", "--enable", archive)
    blender("visual_attention", "bake", source, "-o", out, "--seed", 4)
    (character,) = json.loads(blender("visual_attention", "looks", out).stdout)["characters"]
    bpy.ops.wm.open_mainfile(filepath=str(out))
    rig = bpy.data.objects[character["name"]]
    assert (rig.attention.seed, rig.attention_bake.action) == (4, rig.animation_data.action)

    failed = blender("visual_attention", "looks", tmp_path / "missing.glb", check=False)
    assert failed.returncode == 1
    assert failed.stderr.splitlines()[-1].startswith("visual-attention: error: There is no file")


@pytest.mark.packaging
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_pip_install_brings_bpy_and_bakes(shot, tmp_path, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        # From a copy, since building leaves files beside the source.
        ignored = shutil.ignore_patterns(".*", "build", "dist", "out", "*.egg-info")
        copy = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
        run(*UV, "build", "--wheel", "--out-dir", tmp_path, copy)
        (requirement,) = tmp_path.glob("*.whl")
    venv, out = tmp_path / "venv", tmp_path / "out.blend"
    run(*UV, "venv", "--python", sys.executable, venv)
    # A constraint installs nothing by itself; it picks the bpy that is in the cache already.
    (pins := tmp_path / "pins.txt").write_text("bpy=={}.{}.{}".format(*bpy.app.version))
    run(*UV, "pip", "install", "--python", venv, "--constraint", pins, requirement)
    flags = ["-o", out, "--preset", "CLASSIC"]
    run(venv / "bin/visual-attention", "bake", shot, *flags, cwd=tmp_path)
    assert_baked_to_look_at_the_ball(out)
