"""Build the extension's zip and validate it."""

import argparse
import subprocess
import sys
import tomllib
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parent.parent


def build(folder: Path) -> Path:
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    archive = folder / f"{manifest['id']}-{manifest['version']}.zip"
    scripts = Path(bpy.utils.system_resource("SCRIPTS"))  # pyright: ignore[reportAttributeAccessIssue]
    tool = [sys.executable, scripts / "addons_core/bl_pkg/cli/blender_ext.py"]
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run([*tool, "build", "--source-dir", ROOT, "--output-filepath", archive], check=True)
    subprocess.run([*tool, "validate", archive], check=True)
    return archive


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist")
    print(build(parser.parse_args().folder))
