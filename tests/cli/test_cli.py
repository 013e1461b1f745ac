import json
import sys
from pathlib import Path

import bpy
import pytest

import skeletons
from baked import baked_curve, nudge
from measure import Sight, around, ball, gap, key, own_curves, poses, scene, story, viewer
from measure import shot as shot_with_looks
from processes import command, needs_wheel, run, save, visual_attention
from support import shared
from visual_attention import api
from visual_attention.cli import files
from visual_attention.demos.mannequin import add_mannequin

pytestmark = pytest.mark.two_versions


def targets(*words):
    report = json.loads(command("looks", *words)[0])
    return {
        character["name"]: {look["target"] for look in character["looks"]} - {None}
        for character in report["characters"]
    }


def reopened(path, name="Ann"):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.data.objects[name]


@pytest.fixture
def shot(tmp_path):
    """A mannequin and two balls, with nothing set up."""
    scene().frame_end = 96
    add_mannequin("Ann")
    ball(around(30), "Ball [1]")
    ball(around(-30), "Cup")
    return save(tmp_path / "shot.blend")


@needs_wheel
@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_looks_prints_only_json_although_the_importer_chatters(monkeypatch, flags):
    # With this set, as it is in studios, Blender prints as soon as it is loaded.
    config = Path(bpy.utils.system_resource("DATAFILES"), "colormanagement/config.ocio")
    monkeypatch.setenv("OCIO", str(config))
    done = visual_attention("looks", shared("rigs/fox.glb"), *flags)
    report = json.loads(done.stdout)
    (fox,) = report["characters"]
    assert (report["start"], report["end"]) == (0, 82)
    assert (fox["looks"][0]["start"], fox["looks"][-1]["end"]) == (0, 82)
    assert "Looking: 100%" in done.stderr
    assert ("glTF import" in done.stderr) == ("config.ocio" in done.stderr) == bool(flags)


# Python's streams as they are on a Windows console: they fail once their descriptor has moved.
ON_A_WINDOWS_CONSOLE = """
import io, os, sys
from visual_attention.cli import main

class Screen(io.FileIO):
    def write(self, data):
        if not os.path.sameopenfile(self.fileno(), self.console):
            raise OSError("[WinError 6] The handle is invalid")
        return super().write(data)

for descriptor, name in ((1, "stdout"), (2, "stderr")):
    screen = Screen(descriptor, "w", closefd=False)
    screen.console = os.dup(descriptor)
    setattr(sys, name, io.TextIOWrapper(screen, write_through=True))
sys.exit(main())
"""


@needs_wheel
def test_an_exporter_can_print_in_a_windows_console(shot, tmp_path):
    words = ("bake", shot, "-o", out := tmp_path / "out.fbx", "--end", 3)
    assert run(sys.executable, "-c", ON_A_WINDOWS_CONSOLE, *words).stdout == f"{out}\n"


@needs_wheel
@pytest.mark.parametrize("suffix", files.FORMATS)
def test_a_damaged_file_gives_one_line_and_no_output(shot, tmp_path, suffix):
    files.write(damaged := tmp_path / f"damaged{suffix}")
    damaged.write_bytes(damaged.read_bytes()[:3000])
    done = visual_attention("bake", damaged, "-o", tmp_path / "out.glb", check=False)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert "damaged;" in line
    assert not (tmp_path / "out.glb").exists()


@needs_wheel
def test_help_is_on_standard_output_and_says_what_is_tagged_by_default():
    assert "every visible object" in " ".join(visual_attention("bake", "--help").stdout.split())


@needs_wheel
def test_a_bad_flag_gives_one_line_and_exit_code_two(shot):
    done = visual_attention("looks", shot, "--seed", "lucky", check=False)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert "--seed" in line


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("bake missing.glb -o out.glb", "no file 'missing.glb'"),
        ("bake empty.blend -o out.glb", "has no armature"),
        ("bake shot.blend", "No output"),
        ("bake shot.blend -o out.obj", "unknown kind"),
        ("bake shot.blend -o shot.blend/out.glb", "Cannot write"),
        ("bake shot.blend -o ./shot.blend", "is the input"),
        ("bake shot.blend -o link.blend", "is the input"),
        ("bake shot.blend -o out.glb --preset GRUMPY", "no preset"),
        ("bake shot.blend -o out.glb --tolerance nan", "tolerance"),
        ("bake shot.blend -o out.glb --start 50 --end 10", "empty range"),
        ("looks shot.blend --start -5", "whole number"),
        ("looks shot.blend --perceivable Bowl", "named 'Bowl'"),
        ("looks shot.blend --character Cup", "no armature named 'Cup'"),
        ("looks shot.blend --set max_distanse=3", "Did you mean"),
        ("looks shot.blend --set head_bone=Skull", "no bone 'Skull'"),
        ("demo juggling", "invalid choice"),
    ],
)
def test_a_wrong_call_is_explained_and_writes_nothing(shot, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    files.start_empty()
    save(tmp_path / "empty.blend")
    (tmp_path / "link.blend").symlink_to(shot)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(api.AttentionError, match=message):
        command(*words.split())
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_plain_file_is_baked_to_look_at_its_props_and_is_left_alone(shot, tmp_path):
    before = shot.read_bytes()
    _, messages = command("bake", shot, "-o", tmp_path / "out.blend", "--preset", "classic")
    rig = reopened(tmp_path / "out.blend")
    look = next(look for look in api.looks(rig) if look.target)
    scene().frame_set(look.end)
    assert Sight.of(rig).miss(look.target) < 2
    assert not rig.pose.bones["head"].constraints
    assert "Baking: 100%" in messages
    assert shot.read_bytes() == before


def test_overwrite_bakes_in_place(shot):
    command("bake", shot, "--overwrite")
    assert reopened(shot).attention_bake.action


def test_flags_choose_the_perceivables(shot):
    assert targets(shot, "--end", 300) == {"Ann": {"Ball [1]", "Cup"}}
    assert targets(shot, "--perceivable", "Ball [1]") == {"Ann": {"Ball [1]"}}
    assert targets(shot, "--perceivable", "C*") == {"Ann": {"Cup"}}


def test_each_armature_with_a_head_becomes_a_character_that_notices_the_others(tmp_path):
    add_mannequin("Ann")
    add_mannequin("Bob", (0, -2, 0), turn=3.14)
    skeletons.build([], "Door")
    path = save(tmp_path / "pair.blend")
    assert targets(path) == {"Ann": {"Bob"}, "Bob": {"Ann"}}
    assert "Door" in command("looks", path)[1]
    assert targets(path, "--character", "Bob").keys() == {"Bob"}


def test_flags_choose_the_seed_range_loop_and_any_setting(shot, tmp_path):
    flags = "--seed 7 --start 10 --end 60 --loop --set max_distance=4.5 --set parts=head"
    command("bake", shot, "-o", tmp_path / "out.blend", *flags.split())
    rig = reopened(tmp_path / "out.blend")
    stored = rig.attention
    assert (stored.seed, stored.loop, stored.max_distance, stored.parts) == (7, True, 4.5, "HEAD")
    assert (scene().frame_start, scene().frame_end) == (10, 60)


def test_flags_choose_how_it_is_baked(shot, tmp_path):
    out = tmp_path / "out.blend"
    command("bake", shot, "-o", out, "--tolerance", 0.5)
    assert max(len(curve.keyframe_points) for curve in own_curves(reopened(out))) < 60
    command("bake", shot, "-o", out, "--mode", "nla", "--target-empty")
    assert reopened(out).animation_data.nla_tracks[-1].strips[0].blend_type == "COMBINE"
    assert "Ann Gaze Target" in scene().objects


def test_a_file_that_is_set_up_keeps_its_gaze(tmp_path):
    rig = viewer(name="Ann", seed=5, end=60)
    add_mannequin("Extra", (1, -2, 0))
    api.add_perceivable(ball(around(30)))
    ball(around(-20), "Untagged")
    told, live = story(rig), poses(rig)
    path = save(tmp_path / "shot.blend")
    (ann,) = json.loads(command("looks", path)[0])["characters"]
    assert [(look["target"], look["start"], look["end"]) for look in ann["looks"]] == told
    command("bake", path, "-o", tmp_path / "out.blend")
    assert gap(poses(reopened(tmp_path / "out.blend")), live) < 0.05


@needs_wheel
def test_a_files_scripts_run_only_when_allowed(shot, tmp_path):
    script, mark = bpy.data.texts.new("startup.py"), tmp_path / "mark"
    script.write(f"open({str(mark)!r}, 'w').close()")
    script.use_module = True
    save(shot)
    assert "--allow-scripts" in visual_attention("looks", shot).stderr
    assert not mark.exists()
    visual_attention("looks", shot, "--allow-scripts")
    assert mark.exists()


@pytest.mark.parametrize("suffix", [".glb", ".gltf", ".fbx"])
def test_an_exchanged_file_keeps_its_range_and_its_moving_props(shot, tmp_path, suffix):
    key(bpy.data.objects["Cup"], "location", f0=around(-30), f40=around(10))
    scene().frame_start, scene().frame_end = 0, 40
    files.write(source := tmp_path / f"in{suffix}")
    command("bake", source, "-o", out := tmp_path / "new" / f"out{suffix}", "--preset", "CLASSIC")
    files.read(out, allow_scripts=False, fps=24)
    assert (scene().frame_start, scene().frame_end) == (0, 40)
    assert {file.stem for file in out.parent.iterdir()} == {"out"}
    scene().frame_set(40)
    assert (bpy.data.objects["Cup"].location - around(10)).length < 1e-3
    assert Sight.of(bpy.data.objects["Ann"]).miss(around(10)) < 6


def test_a_range_is_of_the_first_clip_and_the_loss_of_the_others_is_announced(tmp_path):
    fox = shared("rigs/fox.glb")
    assert "only the first" in command("bake", fox, "--end", "30", "-o", tmp_path / "fox.glb")[1]
    assert "only the first" not in command("bake", tmp_path / "fox.glb", "--overwrite")[1]


def test_a_saved_take_loops_over_the_range_that_the_flags_give(tmp_path):
    shot_with_looks(120)
    saved, output = save(tmp_path / "shot.blend"), tmp_path / "loop.blend"
    command("bake", saved, "-o", output, "--loop", "--start", "31", "--end", "90")
    first, middle, last = poses(reopened(output, "Viewer"), [31, 60, 90])
    assert gap(first, last) < 0.01 < gap(first, middle)


@pytest.mark.parametrize("flags", [[], ["--discard-edits"]])
def test_polish_is_baked_again_unless_the_flag_discards_it(tmp_path, flags):
    armature = shot_with_looks(30)
    api.bake(armature)
    nudge(baked_curve(armature, "head", 1), 10, 14, 0.1)
    command("bake", save(tmp_path / "shot.blend"), "--overwrite", *flags)
    assert api.bake_is_edited(reopened(tmp_path / "shot.blend", "Viewer")) == (not flags)
