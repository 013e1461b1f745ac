"""The layout of the code, and the names that users' scripts rely on."""

import ast
import graphlib
import inspect
import json
import runpy
import sys
from dataclasses import fields
from functools import cache

import bpy

from support import ROOT
from visual_attention import api
from visual_attention.demos.mannequin import add_mannequin
from visual_attention.engine.looks import REASON_NAMES
from visual_attention.scene.live import answers
from visual_attention.scene.properties import settings

# Each may import only itself and those before it.
LAYERS = (
    *("errors", "presets", "compat", "engine"),
    *(f"scene.{each}" for each in ("rig", "properties", "read", "keys", "layer", "bake", "live")),
    *("api", "demos", "cli", "operators", "panels", "registration"),
)
SHIPPED_WITH_BLENDER = {"numpy", "bpy", "bpy_extras", "bl_operators", "bl_ui", "mathutils", "bmesh"}
SHIPPED_WITH_BLENDER |= {"gpu", "gpu_extras", "blf", *sys.stdlib_module_names}


@cache
def modules():
    """By the dotted name of each of our modules: those of ours that it imports, and all others."""
    tops = {layer.split(".")[0] for layer in LAYERS}
    paths = [e for top in tops for e in (*ROOT.glob(f"{top}/**/*.py"), *ROOT.glob(f"{top}.py"))]
    names = {
        ".".join(e.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): e
        for e in paths
    }
    found = {}
    for name, path in names.items():
        own, others = found[name] = set(), set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                others |= {each.name.split(".")[0] for each in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                others.add(node.module.split(".")[0])
            elif isinstance(node, ast.ImportFrom):
                base = [*path.relative_to(ROOT).parts[: -node.level], *filter(None, [node.module])]
                full = (".".join([*base, each.name]) for each in node.names)
                own |= {each if each in names else ".".join(base) for each in full}
        own.discard("")  # The command line calls the package's own `register`.
    return found


def layer_of(module):
    return next(at for at, layer in enumerate(LAYERS) if f"{module}.".startswith(f"{layer}."))


def test_imports_run_one_way_and_use_only_what_blender_ships():
    assert len(modules()) > 100
    for name, (own, others) in modules().items():
        assert [each for each in own if layer_of(each) > layer_of(name)] == [], name
        assert others <= SHIPPED_WITH_BLENDER, name


def test_no_modules_import_each_other_in_a_ring():
    graphlib.TopologicalSorter({name: own for name, (own, _) in modules().items()}).prepare()


def test_the_engine_needs_only_numpy():
    for name, (own, others) in modules().items():
        if name.startswith("engine"):
            assert all(each.startswith("engine") for each in own), name
            assert others - sys.stdlib_module_names <= {"numpy"}, name


def properties_of(struct):
    return [each for each in struct.properties if each.identifier not in {"rna_type", "name"}]


def public_names():
    """Everything that a script can name, with the order of arguments and of enum items."""
    names = set()
    for name in api.__all__:
        thing = getattr(api, name)
        names.add(f"api.{name}")
        parameters = (
            () if name == "AttentionError" else inspect.signature(thing).parameters.values()
        )
        for place, each in enumerate(parameters):
            if each.kind not in {each.VAR_KEYWORD, each.VAR_POSITIONAL}:
                position = "" if each.kind == each.KEYWORD_ONLY else f"@{place}"
                names.add(f"api.{name}({each.name}{position})")
    structs = {cls.__name__: cls.bl_rna for cls in settings.CLASSES}
    for name in dir(bpy.ops.attention):
        structs[f"attention.{name}"] = getattr(bpy.ops.attention, name).get_rna_type()
    for owner, struct in structs.items():
        names.add(owner)
        for each in properties_of(struct):
            names.add(f"{owner}.{each.identifier}")
            items = getattr(each, "enum_items", ())
            names |= {f"{owner}.{each.identifier}={item.identifier}@{item.value}" for item in items}
    names |= {f"{owner.__name__}.{name}" for owner, name, _ in settings.POINTERS}
    for path in [*ROOT.glob("cli/*.py"), *ROOT.glob("cli.py")]:
        texts = (
            getattr(node, "value", "") for node in ast.walk(ast.parse(path.read_text("utf-8")))
        )
        names |= {
            text for text in texts if isinstance(text, str) and text[:2] == "--" and " " not in text
        }
    return names


def test_every_released_name_is_still_there():
    """Add new names to the file when they are released. INTERNAL operators are not among them."""
    released = json.loads((ROOT / "tests" / "data" / "public_names.json").read_text())
    assert len(released) > 200
    assert set(released) - public_names() == set()


def test_the_released_records_and_their_strings_are_still_there():
    assert [each.name for each in fields(api.Look)][:4] == ["target", "start", "end", "reason"]
    assert [each.name for each in fields(api.Blink)][:3] == ["frame", "amount", "duration"]
    reasons = "daydream, salient, moving, path, listening, speaking, looking away, cue"
    assert set(reasons.split(", ")) <= set(REASON_NAMES.values())
    verdicts = (
        "outranked, chosen, not perceived, not rendered, no importance, too far, around the eyes, "
        "ignored by a cue, near the camera, off the path, out of view, already known, "
        "behind something, not yet noticed"
    )
    assert set(verdicts.split(", ")) <= set(answers.VERDICTS.values())
    arguments = list(inspect.signature(add_mannequin).parameters)
    assert arguments[:6] == ["name", "location", "turn", "color", "like", "scene"]


def test_attention_and_motion_never_import_each_other():
    for own, other in (("attention", "motion"), ("motion", "attention")):
        for path in ROOT.glob(f"engine/{own}/*.py"):
            assert f"..{other}" not in path.read_text(encoding="utf-8"), path


def test_every_setting_has_a_tooltip_and_is_in_the_manual():
    manual = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    for cls in settings.CLASSES:
        for each in properties_of(cls.bl_rna):
            if not each.is_hidden and each.type != "COLLECTION":
                assert each.description, each.identifier
                assert f"`{each.identifier}`" in manual


def test_the_page_of_settings_is_up_to_date():
    tool = runpy.run_path(str(ROOT / "tools" / "write_settings.py"))
    written = tool["PAGE"].read_text(encoding="utf-8")
    assert written == tool["page"](), "Run python tools/write_settings.py"
