"""Scenes and measurements that tests share."""

import importlib.util
import json
import os
import sys
from pathlib import Path

import bpy
import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
CONTROL_RIGS = ("arp_human", "arp_dog", "blenrig_biped", "m2m_fox", "m2m_bird", "yofrankie_sheep")
RIG_FILES = (
    "rocketbox_female_facial.fbx",
    "godette_vrm0.vrm",
    "fox.glb",
    "cesium_man.glb",
    "robot_expressive.glb",
    "kaykit_rogue.glb",
    "mannequiny.glb",
    "cmu_01_01.bvh",
)


def shared(name):
    """A file from the folder beside the checkout. Without it, the test skips, or in CI fails."""
    path = SHARED / name
    if not path.exists():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"needs ../shared/{name}")
    return path


def shared_module(name, monkeypatch):
    spec = importlib.util.spec_from_file_location(Path(name).stem, shared(name))
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    spec.loader.exec_module(module)
    return module


def import_rig(file):
    """Import one of the shared rigs; returns its armature and its entry in rigs.json."""
    rigs = json.loads(shared("rigs/rigs.json").read_text())
    truth = next(rig for rig in rigs if rig["file"] == file)
    module, operator = truth["importer"].split(".")
    before = set(bpy.data.objects)
    getattr(getattr(bpy.ops, module), operator)(filepath=str(shared(f"rigs/{file}")))
    armature = next(o for o in bpy.data.objects if o not in before and o.type == "ARMATURE")
    return armature, truth


def open_control_rig(name):
    rigs = json.loads(shared("control-rigs/rigs.json").read_text())
    truth = next(rig for rig in rigs if rig["file"] == f"{name}.blend")
    path = str(shared(f"control-rigs/{name}.blend"))
    bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
    return bpy.data.objects[truth["armature"]], truth
