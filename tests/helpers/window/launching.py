"""Run a driver script in a windowed Blender, on a virtual screen, with the built zip installed."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]


def launch(blender, driver, folder, rig, size=(1280, 900), seconds=600):
    """Returns what the driver noted, and all that Blender printed."""
    build = [sys.executable, ROOT / "tools/build_zip.py", folder]
    subprocess.run(build, check=True, capture_output=True, timeout=120)
    width, height = map(str, size)
    setup = f"import sys; sys.dont_write_bytecode = True; sys.path.insert(0, {str(HERE)!r})"
    command = [
        *("xvfb-run", "-a", "-s", f"-screen 0 {width}x{height}x24 -fbdir {folder}"),
        *("timeout", "-k", "5", str(seconds), blender),
        *("--factory-startup", "--enable-event-simulate", "-p", "0", "0", width, height),
        *("--python-expr", setup, "--python", driver, "--", folder, rig),
    ]
    (folder / "user").mkdir(exist_ok=True)
    # Blender has its own Python, which must not find this one's packages.
    clean = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    clean = {n: value for n, value in clean.items() if n == "BLENDER_SUITE" or n[:8] != "BLENDER_"}
    log = folder / "log.txt"
    with log.open("w") as output:
        subprocess.run(
            command,
            cwd=ROOT,
            env=clean | {"BLENDER_USER_RESOURCES": str(folder / "user")},
            stdout=output,
            stderr=subprocess.STDOUT,
            check=False,
        )
    notes = folder / "notes.json"
    return json.loads(notes.read_text()) if notes.exists() else {}, log.read_text(errors="replace")
